//! Numbers that tell one version of a value from every other: the keys of copies on a device.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

const STAMPS_AT_ONCE: u64 = 1024;

static NEXT: AtomicU64 = AtomicU64::new(1);

/// A stamp above zero, and above every one that this function has returned in this process.
pub(crate) fn next_stamp() -> u64 {
    next_stamps(1)
}

/// The first of so many stamps in a row.
pub(crate) fn next_stamps(count: usize) -> u64 {
    NEXT.fetch_add(count as u64, Ordering::Relaxed)
}

/// One thread's supply of stamps, so that threads do not meet at the counter.
#[derive(Debug, Default)]
pub(crate) struct Stamps(Range<u64>);

impl Stamps {
    pub(crate) fn take(&mut self) -> u64 {
        self.0.next().unwrap_or_else(|| {
            let first = NEXT.fetch_add(STAMPS_AT_ONCE, Ordering::Relaxed);
            self.0 = first + 1..first + STAMPS_AT_ONCE;
            first
        })
    }
}
