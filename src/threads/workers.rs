//! The library's own threads.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::{Task, lock};

/// Dropping it ends the threads.
pub(super) struct Workers(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    wake: Condvar,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Task>,
    threads: usize,
    is_closed: bool,
}

impl Workers {
    pub(super) fn start(count: usize) -> Self {
        let workers = Self(Arc::default());
        let mut queue = lock(&workers.0.queue);
        queue.tasks.reserve(2 * count);
        if let Err(error) = (0..count).try_for_each(|_| workers.add_thread(&mut queue)) {
            log::warn!("running on {} threads: {error}", queue.threads + 1);
        }
        drop(queue);
        workers
    }

    pub(super) fn count(&self) -> usize {
        lock(&self.0.queue).threads
    }

    /// Returns whether a thread will get the task. An engine of one thread starts another here, for
    /// its first step in flight.
    pub(super) fn push(&self, task: Task) -> bool {
        let mut queue = lock(&self.0.queue);
        if queue.threads == 0 && self.add_thread(&mut queue).is_err() {
            return false;
        }
        queue.tasks.push_back(task);
        drop(queue);
        self.0.wake.notify_one();
        true
    }

    fn add_thread(&self, queue: &mut Queue) -> std::io::Result<()> {
        let shared = Arc::clone(&self.0);
        let builder = std::thread::Builder::new().name(format!("shockfront-{}", queue.threads));
        builder.spawn(move || std::iter::from_fn(|| shared.next_task()).for_each(Task::run))?;
        queue.threads += 1;
        Ok(())
    }
}

impl Shared {
    fn next_task(&self) -> Option<Task> {
        let is_idle = |queue: &mut Queue| queue.tasks.is_empty() && !queue.is_closed;
        let queue = self.wake.wait_while(lock(&self.queue), is_idle);
        queue.unwrap_or_else(PoisonError::into_inner).tasks.pop_front()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        lock(&self.0.queue).is_closed = true;
        self.0.wake.notify_all();
    }
}
