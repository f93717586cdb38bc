use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// More threads than this would be a typing mistake, and starting them would stall the process.
const MOST_THREADS: usize = 256;
/// How long the caller polls for the helpers before it sleeps: roughly 100 µs.
const SPINS: usize = 4000;

/// The calling thread and a pool of helpers.
#[derive(Debug, Clone)]
pub(crate) struct Threads {
    helpers: Option<Arc<ThreadPool>>,
}

impl Threads {
    /// Zero means one thread for each core. Where threads cannot start, the caller works alone.
    pub(crate) fn new(threads: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = if threads == 0 { cores() } else { threads }.min(MOST_THREADS);
        let helpers = (threads > 1).then(|| {
            let builder = ThreadPoolBuilder::new().num_threads(threads - 1);
            let pool = builder.thread_name(|index| format!("shockfront-{index}")).build();
            pool.inspect_err(|error| log::warn!("running on one thread: {error}")).ok()
        });
        Self { helpers: helpers.flatten().map(Arc::new) }
    }

    pub(crate) fn size(&self) -> usize {
        1 + self.helpers.as_deref().map_or(0, ThreadPool::current_num_threads)
    }

    /// [`Self::share`] for work that cannot fail.
    pub(crate) fn share_all<M: Send, T>(
        &self,
        members: impl ExactSizeIterator<Item = M>,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut M, T) + Sync,
    ) {
        let Ok(()) = self.share(members, tasks, |member, task| {
            work(member, task);
            Ok::<_, Infallible>(())
        });
    }

    /// Gives each member's state a thread, and has each take tasks until none is left or one fails.
    /// With one member it neither locks nor allocates.
    pub(crate) fn share<M: Send, T, E: Send + Sync>(
        &self,
        mut members: impl ExactSizeIterator<Item = M>,
        mut tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut M, T) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let Some(mut own) = members.next() else { return Ok(()) };
        let Some(helpers) = self.helpers.as_ref().filter(|_| members.len() > 0) else {
            return tasks.try_for_each(|task| work(&mut own, task));
        };
        let (tasks, failure) = (Mutex::new(tasks), OnceLock::new());
        let next_task = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = |member: &mut M| {
            while let Some(task) = next_task().filter(|_| failure.get().is_none()) {
                if let Err(error) = work(member, task) {
                    failure.get_or_init(|| error);
                }
            }
        };
        let busy = AtomicUsize::new(members.len());
        helpers.in_place_scope(|scope| {
            for mut member in members {
                let (drain, busy) = (&drain, &busy);
                scope.spawn(move |_| {
                    drain(&mut member);
                    busy.fetch_sub(1, Ordering::Relaxed);
                });
            }
            drain(&mut own);
            // Being put to sleep and woken takes longer than a helper's last task.
            for _ in (0..SPINS).take_while(|_| busy.load(Ordering::Relaxed) > 0) {
                std::hint::spin_loop();
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}
