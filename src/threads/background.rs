//! Work that goes on while its owner does something else.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::queue::spin_until;
use super::{Task, TaskKind, Threads, lock};

/// Something that owns all that it needs to run.
pub(crate) trait Work: Send + 'static {
    fn run(&mut self);
}

pub(super) trait Run: Send + Sync {
    fn run_if_due(&self);
}

/// Work that is run once for each start, by another thread or by the owner, whoever comes first.
#[derive(Default)]
pub(crate) struct Background<W>(Arc<Shared<W>>);

#[derive(Default)]
struct Shared<W> {
    work: Mutex<W>,
    /// From a start until the run has ended. It changes only while `work` is locked.
    is_due: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl<W: Work> Run for Shared<W> {
    fn run_if_due(&self) {
        let mut work = lock(&self.work);
        if self.is_due.load(Ordering::Relaxed) {
            *lock(&self.panic) = catch_unwind(AssertUnwindSafe(|| work.run())).err();
            self.is_due.store(false, Ordering::Relaxed);
        }
    }
}

impl<W: Work> Background<W> {
    /// The work itself. This waits if another thread is running it.
    pub(crate) fn get(&self) -> MutexGuard<'_, W> {
        lock(&self.0.work)
    }

    pub(crate) fn start(&self, threads: &Threads) {
        let work = self.get();
        self.0.is_due.store(true, Ordering::Relaxed);
        drop(work);
        (threads.spawn)(Task(TaskKind::Run(self.0.clone())));
    }

    /// Whether it is unfinished and another thread has it in hand.
    pub(crate) fn is_busy(&self) -> bool {
        self.0.is_due.load(Ordering::Relaxed) && Arc::strong_count(&self.0) > 1
    }

    /// Runs the work, or helps the thread that is running it.
    pub(crate) fn finish(&self, threads: &Threads) {
        let is_running = || self.is_busy() && self.0.work.try_lock().is_err();
        while is_running() && spin_until(|| threads.queue.help(|| ()) || !self.is_busy()) {}
        self.0.run_if_due();
        if let Some(panic) = lock(&self.0.panic).take() {
            resume_unwind(panic);
        }
    }

    /// Gives up a run that has not begun, or waits for the end of one that has.
    pub(crate) fn cancel(&self) {
        let _work = self.get();
        self.0.is_due.store(false, Ordering::Relaxed);
    }
}
