//! A step's hits on fragments. Those of blasts are an ordinary job, which goes wherever the step's
//! damage does. Those of shots are known once the step is planned.

use super::ring::Ring;
use super::{Claim, Engine};
use crate::backend::cpu::Cpu;
use crate::backend::reference::{Skipping, shots};
use crate::backend::{Blocking, Delivery};
use crate::cover::ShotHit;
use crate::plan::Job;
use crate::{Backend, Hits, Incident, Mismatch, ObjectId, Query, Result, Scene, ShotPath};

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
    /// The job also has the batch's cover, which the step's damage shares.
    pub job: Job,
    hits: Hits,
    dealing: Dealing,
    /// The reference's answer, which stands if there is one.
    expected: Option<(Hits, Vec<ShotHit>)>,
    /// Not the engine's, since a step in flight runs away from the engine.
    cpu: Option<Cpu>,
    pub(super) bytes_read_back: u64,
}

impl FragmentStep {
    pub(crate) fn queries(&self) -> &[Query] {
        &self.job.queries[..self.job.batch_len]
    }

    /// The blasts' hits, once the step has [run](Self::run).
    pub(crate) fn hits(&self) -> &Hits {
        self.expected.as_ref().map_or(&self.hits, |(hits, _)| hits)
    }

    /// The shots' hits that are severe enough to count, ascending.
    pub(crate) fn shot_hits(&self) -> impl Iterator<Item = &ShotHit> {
        let planned = self.job.cover.as_ref().map(|cover| &cover.shot_hits);
        let all = self.expected.as_ref().map(|(_, shot_hits)| shot_hits).or(planned);
        all.into_iter().flatten().filter(|shot_hit| {
            shot_hit.severity > 0.0
                && shot_hit.severity >= self.queries()[shot_hit.query as usize].above
        })
    }

    pub(crate) fn shots(&self) -> &[ShotPath] {
        let planned = self.job.cover.as_ref().map_or(&[][..], |cover| &cover.paths);
        self.expected.as_ref().map_or(planned, |(hits, _)| hits.shots())
    }

    /// Each object whose fragments a query may hit, with that query. It is known before the step
    /// runs.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&Query, ObjectId)> {
        let Job { queries, targets, pairs, .. } = &self.job;
        let planned = pairs.iter().map(|pair| (pair.query, targets[pair.target as usize].id));
        let expected = self.expected.iter().flat_map(|(hits, _)| &hits.fragment_spans);
        (planned.chain(expected.map(|span| (span.query, span.object))))
            .chain(self.shot_hits().map(|shot_hit| (shot_hit.query, shot_hit.object)))
            .map(|(query, object)| (&queries[query as usize], object))
    }

    /// The most blocks of hits that the step can have.
    pub(crate) fn block_count(&self) -> usize {
        let Job { targets, pairs, .. } = &self.job;
        let blocks = pairs.iter().map(|pair| targets[pair.target as usize].block_count());
        blocks.fold(self.shot_hits().count(), usize::saturating_add)
    }

    /// Finds the hits, unless a device has.
    pub(crate) fn run(&mut self) {
        let Some(cpu) = self.cpu.as_mut().filter(|_| self.job.batch_len > 0) else { return };
        if self.dealing == Dealing::Host {
            // Its only error is a limit, which the step was held to when it was planned.
            _ = cpu.run(&self.job, &mut self.hits);
        }
        self.hits.separate_fragments(self.job.batch_len);
    }

    /// Empties the step, and keeps its buffers.
    pub(crate) fn clear(&mut self) {
        self.job.clear();
        self.hits.begin(0);
        (self.job.batch_len, self.bytes_read_back) = (0, 0);
        (self.dealing, self.expected) = (Dealing::Host, None);
    }
}

impl Engine {
    /// Finds what shields a step's queries, traces its shots, and plans its hits on fragments.
    pub(crate) fn plan_fragments(
        &mut self,
        fragments: &mut FragmentStep,
        scene: &Scene,
        queries: &[Query],
    ) -> Result<()> {
        fragments.clear();
        if !queries.iter().any(Query::needs_bodies) {
            return Ok(());
        }
        let (simd, threads) = (self.cpu.simd, self.cpu.threads.clone());
        match fragments.cpu.as_mut().filter(|cpu| cpu.threads.count() == threads.count()) {
            Some(cpu) => (cpu.simd, cpu.threads) = (simd, threads),
            None => fragments.cpu = Some(Cpu::new(simd, threads)),
        }
        self.planner.plan_fragments(scene, queries, &mut fragments.job)
    }

    /// Makes the [reference's hits](Self::reference_hits) on fragments those that stand.
    pub(crate) fn expect_fragments(&mut self, fragments: &mut FragmentStep, scene: &Scene) {
        if fragments.job.batch_len == 0 {
            return;
        }
        let mut skipping = Skipping::Yes;
        if self.config.backend == Backend::Reference {
            fragments.job.pairs.clear();
            skipping = Skipping::No;
        }
        let (mut hits, queries) = (std::mem::take(&mut self.hits), fragments.queries());
        hits.spans.clear();
        hits.fragment_spans.retain(|span| !queries[span.query as usize].is_shot());
        fragments.expected = Some((hits, shots::shot_hits(scene, queries, skipping)));
    }

    /// Starts the hits on fragments on the device that has the step's damage.
    pub(super) fn start_fragments(&mut self, fragments: &mut FragmentStep, frame: u64) {
        if !fragments.job.pairs.is_empty() {
            self.offload.start_hits(Ring::STEP, frame, &fragments.job, Delivery::Host);
            fragments.dealing = Dealing::Awaited;
        }
    }

    /// Says whether no device owes the hits on fragments any more. `damage` is their step's.
    pub(super) fn poll_fragments(
        &mut self,
        fragments: &mut FragmentStep,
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
        let FragmentStep { job, hits, .. } = fragments;
        if is_this_step
            && let Some(Ok(stats)) =
                self.offload.take(claim, |device| device.take_hits(Ring::STEP, job, hits))
        {
            (fragments.dealing, fragments.bytes_read_back) =
                (Dealing::Dealt, stats.bytes_read_back);
        }
        true
    }

    /// Holds the hits against the reference's, if the step is verified.
    pub(super) fn check_fragments(&mut self, fragments: &mut FragmentStep, frame: u64) {
        let is_reference = self.config.backend == Backend::Reference;
        let Some((expected, _)) = fragments.expected.as_ref().filter(|_| !is_reference) else {
            return;
        };
        fragments.job.complete(&mut fragments.hits);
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
