//! A frame on the device: its batches, followed until everything has arrived.

use super::batch::{Batch, Frame};
use super::estimate::History;
use super::reads::HeapRead;
use super::shared::Shared;
use crate::backend::Blocking;
use crate::backend::gpu::passes::Goal;
use crate::{DeviceStats, Fault};

/// A frame on the device. Its runner must release it, whatever becomes of it.
#[derive(Debug, Default)]
pub struct Flight {
    pub goal: Goal,
    /// More results than this are counted, but never given memory.
    pub limit: Option<usize>,
    pub batches: Vec<Batch>,
    /// The sums or forces that come back with the last batch.
    pub reads: Vec<HeapRead>,
    pub stats: DeviceStats,
    /// In a step, what [`Reports::first_stamp`](crate::backend::Reports::first_stamp) will be.
    pub first_stamp: u64,
    /// Whether everything has been sent for, now that the counts are known.
    is_fetching: bool,
    has_reported_again: bool,
}

impl Flight {
    pub fn new(goal: Goal) -> Self {
        Self { goal, ..Self::default() }
    }

    pub fn count(&self) -> usize {
        self.batches.iter().map(|batch| batch.count() as usize).sum()
    }

    pub fn bytes_held(&self) -> u64 {
        let reads = self.reads.iter().map(|read| read.readback.bytes_held());
        self.batches.iter().map(Batch::bytes_held).chain(reads).sum()
    }

    pub fn launch(&mut self, shared: &mut Shared, history: &History) -> Result<(), Fault> {
        let frame = &mut Frame { shared, stats: &mut self.stats };
        let Some((last, earlier)) = self.batches.split_last_mut() else { return Ok(()) };
        for batch in earlier {
            batch.launch(frame, history.estimate(&batch.input), &mut [])?;
        }
        last.launch(frame, history.estimate(&last.input), &mut self.reads)
    }

    /// Moves the frame on, and says whether all has arrived.
    pub fn advance(&mut self, shared: &mut Shared, blocking: Blocking) -> Result<bool, Fault> {
        let mut is_counted = true;
        let frame = &mut Frame { shared, stats: &mut self.stats };
        for batch in &mut self.batches {
            is_counted &= batch.is_counted(frame, blocking)?;
        }
        if !is_counted || !self.has_answered(shared, blocking)? {
            return Ok(false);
        }
        if self.stats.reruns > 0 && !std::mem::replace(&mut self.has_reported_again, true) {
            // A batch that ran again dealt its damage after the later ones had reported.
            let frame = &mut Frame { shared, stats: &mut self.stats };
            for batch in self.batches.iter_mut().filter(|batch| batch.input.only_reports()) {
                batch.report_again(frame)?;
            }
            return self.advance(shared, blocking);
        }
        if self.limit.is_none_or(|limit| self.count() <= limit)
            && !std::mem::replace(&mut self.is_fetching, true)
        {
            // A batch that ran again did its work after the reads were copied.
            let stale = if self.stats.reruns > 0 { &mut self.reads[..] } else { &mut [] };
            let frame = &mut Frame { shared, stats: &mut self.stats };
            if let Some((last, earlier)) = self.batches.split_last_mut() {
                earlier.iter_mut().try_for_each(|batch| batch.fetch(frame, &mut []))?;
                last.fetch(frame, stale)?;
            }
        }
        self.has_answered(shared, blocking)
    }

    /// Whether the device has answered all that it has been asked so far.
    pub fn has_answered(
        &mut self,
        Shared { context, .. }: &Shared,
        blocking: Blocking,
    ) -> Result<bool, Fault> {
        for batch in &mut self.batches {
            if !batch.has_answered(context, blocking)? {
                return Ok(false);
            }
        }
        for read in &mut self.reads {
            if !read.readback.has_arrived(context, blocking)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
