//! The steps that a device has dealt and that the host's sums still lack.
//!
//! Every backend gives the same bits, so the host's sums and the journal together are the whole
//! damage. A snapshot keeps both and needs no readback, and a lost device loses nothing.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::backend::cpu::Cpu;
use crate::damage::Families;
use crate::graph::GraphLayout;
use crate::handles::FamilyId;
use crate::plan::Job;

/// Past this, every family is due for a checkpoint, whatever its age.
const MAX_BYTES: usize = 32 << 20;
/// The sums that one step reads back at most, so that checkpoints are spread over several.
const BONDS_PER_CHECKPOINT: usize = 1 << 18;

/// A family and its graph.
pub(crate) type FamilyGraph = (FamilyId, Arc<GraphLayout>);

#[derive(Debug, Clone)]
struct DealtStep {
    step: u64,
    job: Arc<Job>,
    bytes: usize,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Journal {
    /// Oldest first.
    entries: VecDeque<DealtStep>,
    /// By family, the first step that the host's sums lack; 0 if they lack none.
    first_lacking: Vec<u64>,
    /// The number of the current step.
    step: u64,
    bytes: usize,
}

impl Journal {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn begin_step(&mut self) {
        self.step += 1;
    }

    /// Whether the host's sums of this family lack a step.
    pub(super) fn is_behind(&self, family: FamilyId) -> bool {
        self.first_lacking(family) != 0
    }

    /// The jobs from the first that the host's sums of this family lack, oldest first.
    pub(super) fn lacking(&self, family: FamilyId) -> impl Iterator<Item = &Job> {
        let first = self.first_lacking(family);
        let entries = self.entries.iter().filter(move |entry| first != 0 && entry.step >= first);
        entries.map(|entry| &*entry.job)
    }

    /// Notes that a device has dealt the current step, from a [copy](Job::for_replay) of its job.
    pub(super) fn record(&mut self, job: Job, bytes: usize) {
        self.first_lacking.resize(job.family_count.max(self.first_lacking.len()), 0);
        for (family, _) in job.families() {
            let first = &mut self.first_lacking[family.index()];
            *first = if *first == 0 { self.step } else { *first };
        }
        self.entries.push_back(DealtStep { step: self.step, job: Arc::new(job), bytes });
        self.bytes += bytes;
    }

    /// Notes that the host's sums of this family are current, or are no longer wanted.
    pub(super) fn settle(&mut self, family: FamilyId) {
        if let Some(first) = self.first_lacking.get_mut(family.index()) {
            *first = 0;
        }
    }

    /// Drops the steps that no family lacks any more.
    pub(super) fn trim(&mut self) {
        while let Some(oldest) = self.entries.front()
            && self.begun_by(oldest).next().is_none()
        {
            self.bytes -= oldest.bytes;
            self.entries.pop_front();
        }
    }

    /// One step's share of the families that have been behind for `age` steps, oldest first.
    pub(super) fn due(&self, age: u64) -> Vec<FamilyGraph> {
        let excess = self.bytes / MAX_BYTES;
        let mut room = BONDS_PER_CHECKPOINT << (4 * excess).min(12);
        let old = self.entries.iter().take_while(|e| excess > 0 || self.step - e.step >= age);
        let mut due: Vec<FamilyGraph> = Vec::new();
        for (family, graph) in old.flat_map(|entry| self.begun_by(entry)) {
            if room == 0 {
                break;
            }
            if due.last().is_none_or(|last| last.0 != family) {
                room = room.saturating_sub(graph.bonds.len());
                due.push((family, Arc::clone(graph)));
            }
        }
        due
    }

    /// Brings the host's sums of these families up to date, on the CPU.
    pub(super) fn replay(
        &mut self,
        cpu: &mut Cpu,
        sums: &mut Families,
        families: impl Iterator<Item = FamilyId>,
    ) {
        let mut behind = families.filter(|&family| self.is_behind(family)).peekable();
        if behind.peek().is_none() {
            return;
        }
        let (mut from, mut earliest) = (vec![u64::MAX; self.first_lacking.len()], u64::MAX);
        for family in behind {
            from[family.index()] = self.first_lacking(family);
            earliest = earliest.min(from[family.index()]);
        }
        for DealtStep { step, job, .. } in
            self.entries.iter().filter(|entry| entry.step >= earliest)
        {
            // Their breaks were reported when the steps first ran.
            cpu.deal(job, sums, |family| from[family.index()] <= *step, |_, _| ());
        }
        for (first, from) in self.first_lacking.iter_mut().zip(from) {
            *first = if from == u64::MAX { *first } else { 0 };
        }
        self.trim();
    }

    fn first_lacking(&self, family: FamilyId) -> u64 {
        self.first_lacking.get(family.index()).copied().unwrap_or(0)
    }

    /// The families for which this is the first step that the host lacks.
    fn begun_by<'a>(
        &self,
        entry: &'a DealtStep,
    ) -> impl Iterator<Item = (FamilyId, &'a Arc<GraphLayout>)> {
        entry.job.families().filter(|&(family, _)| self.first_lacking(family) == entry.step)
    }
}
