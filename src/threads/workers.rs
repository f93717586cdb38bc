//! The library's own threads.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::{Task, lock};

/// Dropping it waits for the threads to end, so that a game may then unload the library.
pub(super) struct Workers(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    wake: Condvar,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Task>,
    threads: Vec<JoinHandle<()>>,
    is_closed: bool,
}

impl Workers {
    pub(super) fn start(count: usize) -> Self {
        let workers = Self(Arc::default());
        let mut queue = lock(&workers.0.queue);
        queue.tasks.reserve(2 * count);
        if let Err(error) = (0..count).try_for_each(|_| workers.add_thread(&mut queue)) {
            log::warn!("running on {} threads: {error}", queue.threads.len() + 1);
        }
        drop(queue);
        workers
    }

    pub(super) fn count(&self) -> usize {
        lock(&self.0.queue).threads.len()
    }

    /// Returns whether a thread will get the task. An engine of one thread starts another here, for
    /// its first step in flight.
    pub(super) fn push(&self, task: Task) -> bool {
        let mut queue = lock(&self.0.queue);
        if queue.threads.is_empty() && self.add_thread(&mut queue).is_err() {
            return false;
        }
        queue.tasks.push_back(task);
        drop(queue);
        self.0.wake.notify_one();
        true
    }

    fn add_thread(&self, queue: &mut Queue) -> std::io::Result<()> {
        let shared = Arc::clone(&self.0);
        let builder = thread::Builder::new().name(format!("shockfront-{}", queue.threads.len()));
        let work = move || std::iter::from_fn(|| shared.next_task()).for_each(Task::run);
        queue.threads.push(builder.spawn(work)?);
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
        let mut queue = lock(&self.0.queue);
        queue.is_closed = true;
        let threads = std::mem::take(&mut queue.threads);
        drop(queue);
        self.0.wake.notify_all();
        for thread in threads {
            _ = thread.join();
        }
    }
}
