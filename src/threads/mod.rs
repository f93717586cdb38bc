//! Shares work among threads: the library's own, or a game's.

mod background;
mod meter;
mod queue;
mod workers;

use std::convert::Infallible;
use std::fmt;
use std::num::NonZeroUsize;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) use background::{Background, Runnable};
pub(crate) use meter::Meter;
use queue::{JobQueue, WakeRequest};
use workers::Workers;

use crate::math::float_mode;

/// More threads than this would be a typing mistake, and starting them would stall the process.
const MAX_THREADS: usize = 256;

/// The threads that an engine works on. Clones are the same threads, so engines can share them.
///
/// The calling thread always takes part, and never waits for a [`Task`] that has not begun.
///
/// ```
/// use shockfront::{Backend, Config, Engine, Threads};
///
/// let threads = Threads::from_spawner(4, |task| _ = std::thread::spawn(move || task.run()));
/// let config = Config::from(Backend::Cpu).with_pool(threads);
/// let (server, client) = (Engine::new(config.clone())?, Engine::new(config)?);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone)]
pub struct Threads {
    count: usize,
    queue: Arc<JobQueue>,
    /// Returns whether a thread will get the task.
    spawn: Arc<dyn Fn(Task) -> bool + Send + Sync>,
    /// Set only by a benchmark.
    pub(crate) meter: Option<Arc<Meter>>,
}

impl Threads {
    /// Starts threads of the library's own. `count` includes the caller's, and 0 means one for each
    /// core. Where threads cannot start, the caller works alone.
    pub fn new(count: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let count = if count == 0 { cores() } else { count }.min(MAX_THREADS);
        let workers = Workers::start(count - 1);
        let count = 1 + workers.count();
        let spawn = Arc::new(move |task| workers.push(task));
        Self { count, queue: Arc::default(), spawn, meter: None }
    }

    /// Uses a game's task system. `spawn` hands a task to one of its threads, and `count` is how
    /// many threads may work on one call, the caller's included.
    pub fn from_spawner(count: usize, spawn: impl Fn(Task) + Send + Sync + 'static) -> Self {
        let spawn = Arc::new(move |task| {
            spawn(task);
            true
        });
        Self { count: count.clamp(1, MAX_THREADS), queue: Arc::default(), spawn, meter: None }
    }

    /// Uses a rayon pool, with as many threads to a call as the pool has.
    pub fn from_rayon(pool: Arc<rayon::ThreadPool>) -> Self {
        Self::from_spawner(pool.current_num_threads(), move |task| pool.spawn(move || task.run()))
    }

    /// How many threads may work on one call, the caller's included.
    pub fn count(&self) -> usize {
        self.count
    }

    /// [`Self::share`] for work that cannot fail.
    pub(crate) fn share_all<M: Send, T>(
        &self,
        members: impl ExactSizeIterator<Item = M> + Send,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut M, T) + Sync,
    ) {
        let Ok(()) = self.share(members, tasks, |member, task| {
            work(member, task);
            Ok::<_, Infallible>(())
        });
    }

    /// Gives each member's state a thread, and has each take tasks until none is left or one fails.
    /// With one member it takes no lock.
    pub(crate) fn share<M: Send, T, E: Send + Sync>(
        &self,
        mut members: impl ExactSizeIterator<Item = M> + Send,
        mut tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut M, T) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let Some(mut first) = members.next() else { return Ok(()) };
        let seats = members.len().min(self.count - 1);
        if seats == 0 {
            return tasks.try_for_each(|task| work(&mut first, task));
        }
        let (members, tasks, failure) = (Mutex::new(members), Mutex::new(tasks), OnceLock::new());
        let next_task = || lock(&tasks).next().filter(|_| failure.get().is_none());
        let drain = |member: &mut M| {
            while let Some(task) = next_task() {
                if let Err(error) = work(member, task) {
                    failure.get_or_init(|| error);
                }
            }
        };
        let help = || {
            let member = lock(&members).next();
            match (member, &self.meter) {
                (Some(mut member), Some(meter)) => meter.add_help(|| drain(&mut member)),
                (Some(mut member), None) => drain(&mut member),
                (None, _) => {}
            }
        };
        self.queue.offer(&help, seats, || {
            for _ in self.queue.idle_helpers()..seats {
                (self.spawn)(Task(TaskKind::Help(WakeRequest::new(&self.queue))));
            }
            drain(&mut first);
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

impl fmt::Debug for Threads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Threads").field("count", &self.count).finish_non_exhaustive()
    }
}

// A panic leaves nothing half done here, and a `Config` has always been unwind safe.
impl UnwindSafe for Threads {}
impl RefUnwindSafe for Threads {}

/// Work for one of a game's threads. If it runs late or is dropped, the caller does the work.
pub struct Task(TaskKind);

enum TaskKind {
    Help(WakeRequest),
    Run(Arc<dyn background::Run>),
}

impl Task {
    /// Does the work, unless this thread's floating-point mode would change the results.
    pub fn run(self) {
        if float_mode::require_default().is_ok() {
            match self.0 {
                TaskKind::Help(request) => request.answer(),
                TaskKind::Run(work) => work.run_if_due(),
            }
        }
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").finish_non_exhaustive()
    }
}

/// Locks without minding poison: the panic that caused it has reached the caller already.
#[inline]
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_member_works_at_the_same_time_and_each_task_runs_once() {
        let threads = Threads::new(3);
        for _ in 0..50 {
            let (mut sums, together) = ([0; 3], Barrier::new(3));
            threads.share_all(sums.iter_mut(), 1..=100, |sum, task| {
                if **sum == 0 {
                    together.wait();
                }
                **sum += task;
            });
            assert_eq!(sums.iter().sum::<u32>(), 5050);
        }
    }

    #[test]
    fn the_threads_have_ended_once_they_are_dropped_even_with_work_in_the_background() {
        use std::cell::Cell;

        #[derive(Default)]
        struct Work {
            _threads: Option<Threads>,
        }
        impl Runnable for Work {
            fn run(&mut self) {}
        }
        thread_local!(static HELD: Cell<Option<Arc<()>>> = const { Cell::new(None) });
        for _ in 0..20 {
            let (threads, together, token) = (Threads::new(2), Barrier::new(2), Arc::new(()));
            threads.share_all([false, true].into_iter(), 0..2, |is_helper, _| {
                HELD.set(is_helper.then(|| Arc::clone(&token)));
                together.wait();
            });
            let mut work = Background::<Work>::default();
            *work.get() = Work { _threads: Some(threads.clone()) };
            work.start(&threads);
            assert_eq!(Arc::strong_count(&token), 2);
            drop((threads, work));
            assert_eq!(Arc::strong_count(&token), 1);
        }
    }

    #[test]
    fn a_meter_adds_up_the_time_of_the_caller_and_its_helpers() {
        use std::cell::Cell;
        use std::time::Duration;

        thread_local!(static SPENT: Cell<Duration> = const { Cell::new(Duration::ZERO) });
        let (meter, together) = (Arc::new(Meter::new(|| SPENT.get())), Barrier::new(3));
        let threads = Threads { meter: Some(Arc::clone(&meter)), ..Threads::new(3) };
        threads.share_all(0..3, [1, 10, 100].into_iter(), |_, seconds| {
            together.wait();
            SPENT.set(SPENT.get() + Duration::from_secs(seconds));
        });
        assert_eq!(meter.total(), Duration::from_secs(111));
    }

    #[test]
    fn a_helper_s_panic_reaches_the_caller_and_the_threads_go_on() {
        let (threads, together) = (Threads::new(2), Barrier::new(2));
        let share = |fails: bool| {
            threads.share_all([false, fails].into_iter(), 0..2, |fails, _| {
                together.wait();
                assert!(!*fails);
            });
        };
        assert!(std::panic::catch_unwind(|| share(true)).is_err());
        share(false);
    }
}
