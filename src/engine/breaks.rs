//! The breaks that a device found, sorted into the job's shards.

use std::ops::Range;

use crate::backend::Break;
use crate::plan::Job;

/// One shard's breaks.
#[derive(Debug, Default)]
pub(crate) struct Breaks {
    /// The position of the shard's first target in the job.
    first_target: u32,
    bonds: Vec<u32>,
    /// A target of the shard, and where some of its bonds are.
    runs: Vec<(u32, Range<u32>)>,
    gathered: Vec<u32>,
}

impl Breaks {
    /// Gives each of the job's shards an empty list.
    pub(super) fn reset(lists: &mut Vec<Self>, job: &Job) {
        lists.resize_with(job.shards.len(), Self::default);
        let mut first = 0;
        for (list, shard) in lists.iter_mut().zip(&job.shards) {
            list.first_target = first;
            list.bonds.clear();
            list.runs.clear();
            first += shard.targets.len() as u32;
        }
    }

    pub(super) fn add(lists: &mut [Self], breaks: &[Break]) {
        for run in breaks.chunk_by(|a, b| a.target == b.target) {
            let list =
                &mut lists[lists.partition_point(|list| list.first_target <= run[0].target) - 1];
            let start = list.bonds.len() as u32;
            list.bonds.extend(run.iter().map(|found| found.bond));
            list.runs.push((run[0].target - list.first_target, start..list.bonds.len() as u32));
        }
    }

    /// Must be called before [`Self::of`].
    pub(crate) fn sort(&mut self) {
        self.runs.sort_unstable_by_key(|(target, _)| *target);
    }

    /// The bonds of one of the shard's targets, in any order.
    pub(crate) fn of(&mut self, target: u32) -> &[u32] {
        let later = self.runs[self.runs.partition_point(|run| run.0 < target)..].iter();
        self.gathered.clear();
        for (_, run) in later.take_while(|run| run.0 == target) {
            self.gathered.extend_from_slice(&self.bonds[run.start as usize..run.end as usize]);
        }
        &self.gathered
    }
}
