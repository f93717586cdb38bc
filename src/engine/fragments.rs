//! A step's hits on fragments. Those of blasts are its job's listed pairs, which go wherever its
//! damage does. Those of shots are known once the step is planned.

use super::ring::Ring;
use super::{Claim, Engine, Step};
use crate::backend::cpu::Cpu;
use crate::backend::reference::{Skipping, shots};
use crate::backend::{Blocking, Delivery};
use crate::cover::ShotHit;
use crate::math::stamp::next_stamp;
use crate::plan::Job;
use crate::{
    Backend, DeviceStats, Hits, Incident, Mismatch, ObjectId, Query, Result, Scene, ShotPath,
};

/// Who has a step's damage, or its hits on fragments.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Dealing {
    /// The host has yet to do the work.
    #[default]
    Host,
    /// A device is doing it.
    Awaited,
    /// A device has done it, and the step has the results.
    Dealt,
}

/// A step's hits on fragments. It is empty unless a query has cover or reaches fragments.
#[derive(Debug, Default)]
pub(crate) struct FragmentStep {
    is_needed: bool,
    hits: Hits,
    dealing: Dealing,
    /// The reference's answer, which stands if there is one.
    expected: Option<(Hits, Vec<ShotHit>)>,
    /// Not the engine's, since a step in flight runs away from the engine.
    cpu: Option<Cpu>,
    pub(super) device: Option<DeviceStats>,
}

/// A step's hits on fragments, with the job that they are of.
#[derive(Clone, Copy)]
pub(crate) struct FragmentHits<'a> {
    pub job: &'a Job,
    pub found: &'a FragmentStep,
}

impl<'a> FragmentHits<'a> {
    pub(crate) fn queries(self) -> &'a [Query] {
        self.job.batch()
    }

    /// The blasts' hits, once the step has [run](FragmentStep::run).
    pub(crate) fn hits(self) -> &'a Hits {
        self.found.expected.as_ref().map_or(&self.found.hits, |(hits, _)| hits)
    }

    /// The shots' hits that are severe enough to count, ascending.
    pub(crate) fn shot_hits(self) -> impl Iterator<Item = &'a ShotHit> {
        let planned = self.job.cover.as_ref().map(|cover| &cover.shot_hits);
        let all = self.found.expected.as_ref().map(|(_, shot_hits)| shot_hits).or(planned);
        all.into_iter().flatten().filter(move |shot_hit| {
            self.queries()[shot_hit.query as usize].is_hit(shot_hit.severity)
        })
    }

    pub(crate) fn shots(self) -> &'a [ShotPath] {
        let planned = self.job.cover.as_ref().map_or(&[][..], |cover| &cover.paths);
        self.found.expected.as_ref().map_or(planned, |(hits, _)| hits.shots())
    }

    /// Each object whose fragments a query may hit, with that query. It is known before the step
    /// runs.
    pub(crate) fn pairs(self) -> impl Iterator<Item = (&'a Query, ObjectId)> {
        let Job { queries, targets, pairs, .. } = self.job;
        let planned = pairs.iter().map(|pair| (pair.query, targets[pair.target as usize].id));
        let expected = self.found.expected.iter().flat_map(|(hits, _)| &hits.fragment_spans);
        (planned.chain(expected.map(|span| (span.query, span.object))))
            .chain(self.shot_hits().map(|shot_hit| (shot_hit.query, shot_hit.object)))
            .map(|(query, object)| (&queries[query as usize], object))
    }

    /// The most blocks of hits that the step can have.
    pub(crate) fn block_count(self) -> usize {
        let Job { targets, pairs, .. } = self.job;
        let blocks = pairs.iter().map(|pair| targets[pair.target as usize].block_count());
        blocks.fold(self.shot_hits().count(), usize::saturating_add)
    }
}

impl FragmentStep {
    /// Finds the hits, unless a device has.
    pub(crate) fn run(&mut self, job: &Job) {
        let Some(cpu) = self.cpu.as_mut().filter(|_| self.is_needed) else { return };
        if self.dealing == Dealing::Host {
            // Its only error is a limit, which the step was held to when it was planned.
            _ = cpu.run(job, &mut self.hits);
        }
        self.hits.separate_fragments(job.batch_len);
    }

    /// Empties the step, and keeps its buffers.
    pub(crate) fn clear(&mut self) {
        self.hits.begin(0);
        (self.is_needed, self.device) = (false, None);
        (self.dealing, self.expected) = (Dealing::Host, None);
    }
}

impl Engine {
    /// Begins a step's job: finds what shields its queries, traces its shots, and plans its hits on
    /// fragments.
    pub(crate) fn begin_job(
        &mut self,
        Step { job, fragments, .. }: &mut Step,
        scene: &Scene,
        queries: &[Query],
    ) -> Result<()> {
        self.planner.begin_step(scene, queries, job)?;
        job.stamp = next_stamp();
        fragments.is_needed = queries.iter().any(Query::needs_bodies);
        if !fragments.is_needed {
            return Ok(());
        }
        let (simd, threads) = (self.cpu.simd, self.cpu.threads.clone());
        match fragments.cpu.as_mut().filter(|cpu| cpu.threads.count() == threads.count()) {
            Some(cpu) => (cpu.simd, cpu.threads) = (simd, threads),
            None => fragments.cpu = Some(Cpu::new(simd, threads)),
        }
        Ok(())
    }

    /// Makes the [reference's hits](Self::reference_hits) on fragments those that stand.
    pub(crate) fn expect_fragments(
        &mut self,
        Step { job, fragments, .. }: &mut Step,
        scene: &Scene,
    ) {
        if !fragments.is_needed {
            return;
        }
        let mut skipping = Skipping::Yes;
        if self.config.backend == Backend::Reference {
            job.pairs.clear();
            skipping = Skipping::No;
        }
        let (mut hits, queries) = (std::mem::take(&mut self.hits), job.batch());
        hits.spans.clear();
        hits.fragment_spans.retain(|span| !queries[span.query as usize].is_shot());
        fragments.expected = Some((hits, shots::shot_hits(scene, queries, skipping)));
    }

    /// Starts the hits on fragments on the device that has the step's damage.
    pub(super) fn start_fragments(&mut self, Step { job, fragments, .. }: &mut Step, frame: u64) {
        if !job.pairs.is_empty() {
            self.offload.start_hits(Ring::STEP, frame, job, Delivery::Host);
            fragments.dealing = Dealing::Awaited;
        }
    }

    /// Says whether no device owes the hits on fragments any more. `damage` is their step's.
    pub(super) fn poll_fragments(
        &mut self,
        Step { job, fragments, .. }: &mut Step,
        damage: Claim,
        blocking: Blocking,
    ) -> bool {
        if fragments.dealing != Dealing::Awaited {
            return true;
        }
        // An engine that was swapped in meanwhile may have another world's step in that slot.
        let (is_this_step, claim) = (self.offload.has(damage), Claim::hits(Ring::STEP));
        if is_this_step && blocking == Blocking::No && !self.offload.poll(claim, blocking) {
            return false;
        }
        fragments.dealing = Dealing::Host;
        let hits = &mut fragments.hits;
        if is_this_step
            && let Some(Ok(stats)) =
                self.offload.take(claim, |device| device.take_hits(Ring::STEP, job, hits))
        {
            (fragments.dealing, fragments.device) = (Dealing::Dealt, Some(stats));
        }
        true
    }

    /// Holds the hits against the reference's, if the step is verified.
    pub(super) fn check_fragments(&mut self, Step { job, fragments, .. }: &mut Step, frame: u64) {
        let is_reference = self.config.backend == Backend::Reference;
        let Some((expected, _)) = fragments.expected.as_ref().filter(|_| !is_reference) else {
            return;
        };
        job.complete(&mut fragments.hits);
        if let Some(mismatch) = Mismatch::between(expected, &fragments.hits) {
            let backend =
                if fragments.dealing == Dealing::Dealt { Backend::Gpu } else { Backend::Cpu };
            self.offload.reject(Incident::Mismatch { frame, backend, mismatch });
        }
    }

    pub(super) fn abandon_fragments(&mut self, fragments: &FragmentStep) {
        if fragments.dealing == Dealing::Awaited {
            self.offload.give_up(Claim::hits(Ring::STEP));
        }
    }
}
