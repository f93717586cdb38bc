//! Work that goes on while its owner does something else.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use super::queue::spin_until;
use super::{Task, TaskKind, Threads, lock};
use crate::clock::Instant;

/// About one frame.
const MAX_TIME_IN_QUEUE: Duration = Duration::from_millis(16);

/// Something that owns all that it needs to run.
pub(crate) trait Runnable: Default + Send + 'static {
    fn run(&mut self);
}

pub(super) trait Run: Send + Sync {
    fn run_if_due(&self);
}

/// Work that is run once for each start, by another thread or by the owner, whoever comes first.
#[derive(Default)]
pub(crate) struct Background<W: Runnable> {
    shared: Arc<Shared<W>>,
    /// When the owner first asked after this run.
    first_asked: Option<Instant>,
}

#[derive(Default)]
struct Shared<W> {
    work: Mutex<W>,
    /// From a start until the run has ended. It changes only while `work` is locked.
    is_due: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl<W: Runnable> Run for Shared<W> {
    fn run_if_due(&self) {
        let mut work = lock(&self.work);
        if self.is_due.load(Ordering::Relaxed) {
            *lock(&self.panic) = catch_unwind(AssertUnwindSafe(|| work.run())).err();
            self.is_due.store(false, Ordering::Relaxed);
        }
    }
}

impl<W: Runnable> Background<W> {
    /// The work itself. This waits if another thread is running it.
    pub(crate) fn get(&self) -> MutexGuard<'_, W> {
        lock(&self.shared.work)
    }

    pub(crate) fn start(&mut self, threads: &Threads) {
        self.first_asked = None;
        let work = self.get();
        self.shared.is_due.store(true, Ordering::Relaxed);
        drop(work);
        (threads.spawn)(Task(TaskKind::Run(self.shared.clone())));
    }

    /// Whether it is unfinished and another thread has it in hand, or is about to. A task that lies
    /// in a queue for long may be waiting for the very thread that asks, so it counts as dropped.
    pub(crate) fn is_busy(&mut self) -> bool {
        let is_recent =
            self.first_asked.get_or_insert_with(Instant::now).elapsed() < MAX_TIME_IN_QUEUE;
        self.is_handed_over() && (is_recent || self.is_locked())
    }

    fn is_handed_over(&self) -> bool {
        self.shared.is_due.load(Ordering::Relaxed) && Arc::strong_count(&self.shared) > 1
    }

    fn is_locked(&self) -> bool {
        matches!(self.shared.work.try_lock(), Err(TryLockError::WouldBlock))
    }

    /// Runs the work, or helps the thread that is running it.
    pub(crate) fn finish(&self, threads: &Threads) {
        let is_running = || self.is_handed_over() && self.is_locked();
        while is_running() && spin_until(|| threads.queue.help(|| ()) || !self.is_handed_over()) {}
        self.shared.run_if_due();
        if let Some(panic) = lock(&self.shared.panic).take() {
            resume_unwind(panic);
        }
    }

    /// Gives up a run that has not begun, or waits for the end of one that has.
    pub(crate) fn cancel(&self) {
        let _work = self.get();
        self.shared.is_due.store(false, Ordering::Relaxed);
    }
}

/// A task that is still queued must not keep the work, which may have the last handle to the threads:
/// one of them would then wait for its own end.
impl<W: Runnable> Drop for Background<W> {
    fn drop(&mut self) {
        self.cancel();
        let work = std::mem::take(&mut *self.get());
        drop(work);
    }
}
