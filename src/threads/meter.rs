//! The processor time of the threads that help a caller, for benchmarks.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

#[derive(Debug)]
pub(crate) struct Meter {
    /// The processor time of whichever thread calls it.
    thread_clock: fn() -> Duration,
    helpers_ns: AtomicU64,
}

#[cfg_attr(not(feature = "level"), allow(dead_code))]
impl Meter {
    pub(crate) fn new(thread_clock: fn() -> Duration) -> Self {
        Self { thread_clock, helpers_ns: AtomicU64::new(0) }
    }

    /// The time of the calling thread, and of all the help that has ended.
    pub(crate) fn total(&self) -> Duration {
        (self.thread_clock)() + Duration::from_nanos(self.helpers_ns.load(Ordering::Relaxed))
    }

    pub(super) fn add_help(&self, work: impl FnOnce()) {
        let start = (self.thread_clock)();
        work();
        let time = (self.thread_clock)().saturating_sub(start);
        self.helpers_ns.fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
    }
}
