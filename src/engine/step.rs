//! The engine's part in a step: where its damage is dealt, checkpoints, fallback and verification.
//!
//! A step is started, polled until no device owes it anything, run on the host, and ended.

use std::sync::Arc;
use std::time::Duration;

use super::check::Check;
use super::journal::FamilyGraph;
use super::offload::largest_graph;
use super::router::{Side, Workload};
use super::store::{DamageStore, distinct, graph_of, overwrite};
use super::{Claim, Dealing, Engine, FragmentHits, FragmentStep, FrameStats, StressBatch};
use crate::backend::{Blocking, Lane, Reports, reference};
use crate::clock::Instant;
use crate::cover::has_occluders;
use crate::handles::FamilyId;
use crate::math::stamp::next_stamp;
use crate::plan::Job;
use crate::{Backend, DeviceStats, Fault, Hits, Incident, Query, Result, Scene};

/// Up to this many steps, replaying the journal is a fair price for going back to the CPU.
const SHORT_JOURNAL: usize = 4;

/// One step, with buffers that the next one reuses.
#[derive(Debug, Default)]
pub(crate) struct Step {
    pub job: Job,
    pub dealing: Dealing,
    pub fragments: FragmentStep,
    pub stress: StressBatch,
    /// What a device broke.
    pub reports: Reports,
    /// Whether the caller will wait for it at once.
    pub blocking: Blocking,
    pub pairs: usize,
    /// An estimate of the cost of its queries, in blocks of bonds.
    pub work: usize,
    /// For how long it has held up the caller.
    pub cost: Duration,
    /// How much of that was for its solves, until it runs.
    stress_cost: Duration,
    frame: u64,
    /// The side whose router learns its cost, if it is a fair sample.
    sample_of: Option<Side>,
    device: Option<DeviceStats>,
    /// The families that it damages, ascending. They are listed only where a device or the journal
    /// needs them.
    touched: Vec<FamilyGraph>,
    checkpoint: Vec<FamilyGraph>,
    /// What the device sent for the checkpoint, by bond id.
    sums_read: Vec<(FamilyId, Vec<u32>)>,
    /// What the journal will keep if the device deals it, and its bytes.
    replay: Option<(Job, usize)>,
    check: Option<Check>,
}

impl Step {
    pub(crate) fn fragment_hits(&self) -> FragmentHits<'_> {
        FragmentHits { job: &self.job, found: &self.fragments }
    }

    /// Whether a device owes it anything.
    pub(crate) fn is_on_device(&self) -> bool {
        self.dealing == Dealing::Awaited || self.stress.is_awaited()
    }

    fn claim(&self) -> Claim {
        Claim { lane: Lane::Damage, stamp: self.job.stamp }
    }

    /// The job that the backend runs.
    fn backend_job(&self) -> &Job {
        self.check.as_ref().map_or(&self.job, |check| &check.job)
    }

    /// Does what needs no answer from the device, so that it takes none of the time after that.
    fn prepare_for_answer(&mut self) {
        let mut reports = std::mem::take(&mut self.reports);
        reports.reset(self.backend_job());
        self.reports = reports;
        let is_journalled = self.check.is_none() && !self.touched.is_empty();
        self.replay = is_journalled.then(|| self.job.for_replay());
    }

    /// Lets go of all that it holds but the job, the hits on fragments and the solves.
    pub(crate) fn clear(&mut self) {
        self.touched.clear();
        self.checkpoint.clear();
        self.sums_read.clear();
        (self.check, self.device, self.replay) = (None, None, None);
    }
}

impl Engine {
    /// Whether the next step is one of those to verify. Steps are counted apart from frames of hits,
    /// so that no rhythm of calls lets either kind go unchecked.
    pub(crate) fn checks_next_step(&self) -> bool {
        self.config.backend != Backend::Reference && self.is_turn_to_check(self.steps)
    }

    /// The reference's hits, for a step to deal. It counts as no frame.
    pub(crate) fn reference_hits(&mut self, scene: &Scene, queries: &[Query]) -> Result<&Hits> {
        if self.config.backend == Backend::Reference {
            self.planner.check(scene, queries)?;
            reference::brute_force(scene, queries, &mut self.hits)?;
        } else {
            reference::expected(scene, queries, &mut self.hits)?;
        }
        Ok(&self.hits)
    }

    /// A step's hits, to hold against the limits. It counts as no frame.
    pub(crate) fn cpu_hits(&mut self, scene: &Scene, queries: &[Query]) -> Result<&Hits> {
        if queries.iter().any(Query::needs_bodies) {
            let mut job = Job::default();
            self.planner.plan(scene, queries, &mut job)?;
            self.cpu.run(&job, &mut self.hits)?;
            job.complete(&mut self.hits);
        } else {
            self.cpu.stream(scene, queries, &mut self.hits)?;
        }
        Ok(&self.hits)
    }

    /// Starts a planned step. To verify it, `step` has the reference's hits as its job, and
    /// `to_check` is the job as planned.
    pub(crate) fn start_step(
        &mut self,
        step: &mut Step,
        store: &mut DamageStore,
        to_check: Option<Job>,
    ) {
        self.poll_opening();
        step.clear();
        (step.frame, step.dealing) = (self.frames, Dealing::Host);
        let forced = self.forced_side(step.blocking);
        self.start_stress(&mut step.stress, step.frame, to_check.is_some(), forced);
        step.stress_cost = step.stress.cost;
        (self.frames, self.steps) = (self.frames + 1, self.steps + 1);
        let mut age = store.begin_step();
        let job = to_check.as_ref().unwrap_or(&step.job);
        store.sums.reserve(job.family_count.max(step.job.family_count));
        let work = Workload::with_blocks(step.work, job);
        let mut side = forced.unwrap_or_else(|| self.offload.choose(Lane::Damage, work));
        if side == Side::Gpu || !store.journal.is_empty() {
            step.touched = distinct(job.families().map(|(id, graph)| (id, Arc::clone(graph))));
            step.touched.iter().for_each(|&(family, _)| store.sums.prefetch(family));
        }
        if let Some(job) = to_check {
            let both = job.families().chain(step.job.families()).map(|(family, _)| family);
            store.journal.replay(&mut self.cpu, &mut store.sums, both);
            step.check = Some(Check::new(job, store.sums.clone()));
        }

        if side == Side::Gpu && !self.offload.accepts(&step.touched) {
            self.offload.decline(step.frame, Fault::TooLarge);
            side = Side::Cpu;
        }
        step.sample_of = Some(side).filter(|_| step.check.is_none());
        // The CPU would have to wait for these sums or replay them. Instead the device deals once
        // more and hands them over, which is charged to neither.
        let is_owed = |(family, _): &FamilyGraph| {
            store.journal.is_behind(*family) && self.offload.holds(*family, &store.sums)
        };
        let hands_over = side == Side::Cpu
            && forced.is_none()
            && store.journal.len() > SHORT_JOURNAL
            && self.offload.accepts(&step.touched)
            && step.touched.iter().any(is_owed)
            && self.offload.is_ready_for(Lane::Damage, work);
        if hands_over {
            (side, step.sample_of, age) = (Side::Gpu, None, 0);
        }
        let due = store.journal.due(age);
        if side == Side::Gpu {
            self.start_on_device(step, store, due, hands_over);
        } else {
            store.journal.replay(&mut self.cpu, &mut store.sums, due.iter().map(|due| due.0));
        }
        if step.dealing == Dealing::Host {
            self.leave_to_host(step, store);
        } else {
            self.start_fragments(step, step.frame);
            step.prepare_for_answer();
        }
    }

    /// Says whether no device owes the step anything any more.
    pub(crate) fn poll_step(
        &mut self,
        step: &mut Step,
        store: &mut DamageStore,
        blocking: Blocking,
    ) -> bool {
        if !self.poll_stress(&mut step.stress, blocking) {
            return false;
        }
        step.stress_cost = step.stress.cost;
        if step.dealing != Dealing::Awaited {
            return true;
        }
        let claim = step.claim();
        if !self.poll_fragments(step, claim, blocking) || !self.offload.poll(claim, blocking) {
            return false;
        }
        self.take_from_device(step, store);
        if step.device.is_none() {
            self.leave_to_host(step, store);
        }
        true
    }

    /// Ends a step whose damage has been dealt.
    pub(crate) fn end_step(&mut self, step: &mut Step, store: &mut DamageStore) {
        // The store learns of a device's work only now, so that it reads as before while in flight.
        if step.device.is_some() {
            let start = Instant::now();
            if let Some((job, bytes)) = step.replay.take() {
                store.journal.record(job, bytes);
            }
            store.take_checkpoint(&step.checkpoint, &step.sums_read);
            step.cost += start.elapsed();
        }
        let backend = match (&step.device, self.config.backend) {
            (Some(_), _) => Backend::Gpu,
            (None, Backend::Reference) => Backend::Reference,
            (None, _) => Backend::Cpu,
        };
        let check = step.check.as_ref();
        if let Some(mismatch) = check.and_then(|check| check.mismatch(&step.job, &store.sums)) {
            self.offload.reject(Incident::Mismatch { frame: step.frame, backend, mismatch });
        }
        self.check_fragments(step, step.frame);
        if let Some(side) = step.sample_of {
            // The solves are routed apart. In flight, another thread does the host's share of them.
            let is_waited_for = step.blocking == Blocking::Yes;
            let solves = if is_waited_for { step.stress.cost } else { step.stress_cost };
            let work = Workload::with_blocks(step.work, &step.job);
            self.offload.record(Lane::Damage, side, work, step.cost.saturating_sub(solves));
        }
        self.stats = FrameStats::new(backend == Backend::Reference, step.pairs);
        self.stats.add_device(step.device.as_ref());
        self.stats.add_device(step.fragments.device.as_ref());
        self.end_stress(&step.stress);
        step.clear();
    }

    /// Gives up a step, wherever it is.
    pub(crate) fn abandon_step(&mut self, step: &mut Step) {
        self.offload.give_up(step.claim());
        self.abandon_fragments(&step.fragments);
        self.abandon_stress(&mut step.stress);
        step.clear();
    }

    fn leave_to_host(&mut self, step: &mut Step, store: &mut DamageStore) {
        // A device that began the step has its stamp on sums that may hold any share of it.
        self.offload.give_up(step.claim());
        (step.dealing, step.job.stamp) = (Dealing::Host, next_stamp());
        store.journal.replay(
            &mut self.cpu,
            &mut store.sums,
            step.touched.iter().map(|(family, _)| *family),
        );
        if let Some(check) = &mut step.check {
            check.deal_on(&mut self.cpu);
        }
    }

    fn start_on_device(
        &mut self,
        step: &mut Step,
        store: &mut DamageStore,
        due: Vec<FamilyGraph>,
        hands_over: bool,
    ) {
        let Self { offload, cpu, .. } = self;
        offload.with_residency(|residency, device| {
            residency.prepare(device, &store.sums, &step.touched)
        });
        let wanted = step.touched.iter().chain(&due).map(|(family, _)| *family);
        let behind = wanted.filter(|&family| store.journal.is_behind(family));
        let missing: Vec<_> =
            behind.filter(|&family| !offload.holds(family, &store.sums)).collect();
        store.journal.replay(cpu, &mut store.sums, missing.into_iter());

        let due = due.into_iter().filter(|(family, _)| store.journal.is_behind(*family));
        let all_touched = hands_over || step.check.is_some();
        step.checkpoint = distinct(due.chain(step.touched.iter().filter(|_| all_touched).cloned()));
        let read_back: Vec<_> = step.checkpoint.iter().map(|(family, _)| *family).collect();
        let on_host = &mut |family: FamilyId, by_id: &mut [u32]| {
            let sums = store.sums(family);
            if sums.is_empty() {
                return false;
            }
            if let Some(graph) = graph_of(&step.touched, family) {
                sums.write_by_id(graph, by_id);
            }
            true
        };
        // Even a step that fails may have changed the device's sums.
        offload.with_residency(|residency, _| residency.admit(&step.touched, step.job.stamp));
        let job = step.backend_job();
        // Under cover it may be the solids that do not fit.
        let largest = (!has_occluders(job.cover.as_deref())).then(|| largest_graph(&step.touched));
        if offload.start(step.claim(), step.frame, largest, |device| {
            device.start_damage(job, on_host, &read_back)
        }) {
            step.dealing = Dealing::Awaited;
        }
    }

    /// Changes nothing on the host unless the whole answer arrives.
    fn take_from_device(&mut self, step: &mut Step, store: &mut DamageStore) {
        let taken = self.offload.take(step.claim(), |device| {
            let taken = device.take_damage(&mut step.reports)?;
            let is_whole = taken.0.len() == step.checkpoint.len();
            is_whole.then_some(taken).ok_or_else(|| Fault::Driver("sums did not come back".into()))
        });
        let Some((mut read, mut stats)) = taken else { return };
        if stats.submissions > 0 {
            stats.bytes_read_back += self.offload.take_bytes_read();
        }
        step.device = Some(stats);
        for (family, _) in &step.touched {
            store.sums.set_version(*family, step.job.stamp);
        }

        if let Some(check) = &mut step.check {
            check.take_reports(&step.reports);
            overwrite(&mut check.sums, &step.touched, &read);
            read.retain(|(family, _)| graph_of(&step.touched, *family).is_none());
            step.dealing = Dealing::Host;
        } else {
            step.dealing = Dealing::Dealt;
        }
        step.sums_read = read;
    }
}
