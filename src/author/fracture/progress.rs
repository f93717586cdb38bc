//! The share of a fracture that is done.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::threads::lock;

/// A stage reports about this many times.
const REPORTS: usize = 100;

pub(super) struct Progress<'a> {
    report: &'a (dyn Fn(f32) + Sync),
    reached: Mutex<f32>,
}

/// Some items of work that together take a range of the whole.
pub(super) struct Stage<'a> {
    progress: &'a Progress<'a>,
    range: Range<f32>,
    items: usize,
    done: AtomicUsize,
}

impl<'a> Progress<'a> {
    pub fn new(report: &'a (dyn Fn(f32) + Sync)) -> Self {
        Self { report, reached: Mutex::new(0.0) }
    }

    pub fn reach(&self, share: f32) {
        let mut reached = lock(&self.reached);
        if share > *reached {
            *reached = share;
            (self.report)(share);
        }
    }

    pub fn stage(&'a self, range: Range<f32>, items: usize) -> Stage<'a> {
        self.reach(range.start);
        Stage { progress: self, range, items, done: AtomicUsize::new(0) }
    }
}

impl Stage<'_> {
    /// Counts one item as done.
    pub fn advance(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if done.is_multiple_of(self.items.div_ceil(REPORTS)) {
            let Range { start, end } = self.range;
            self.progress.reach(start + (end - start) * (done as f32 / self.items as f32));
        }
    }
}
