//! The game's own threads

use std::ffi::c_void;

use shockfront::{Task, Threads};

use crate::ShockStatus;
use crate::boundary::pointers::UserData;
use crate::boundary::registry::Registry;
use crate::boundary::{Failure, Outcome, call, call_back};

/// As for a world's threads, more would be a typing mistake.
const MAX_AUTHORING_THREADS: u32 = 256;

/// Work for one of your threads. End it with `shock_task_run` or `shock_task_drop`, at any time, even
/// after its world is destroyed. If it runs late or is dropped, the calling thread does the work.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockTask {
    /// Never 0.
    pub id: u64,
}

/// Hands a task to one of your threads, and returns without waiting for it. It is called from the
/// threads that call the world and from those that run its tasks, perhaps by several at once.
pub type ShockSpawnFn = Option<unsafe extern "C" fn(user: *mut c_void, task: ShockTask)>;

static TASKS: Registry<Task> = Registry::new("task");

pub(crate) unsafe fn game_threads(
    count: usize,
    spawn: unsafe extern "C" fn(*mut c_void, ShockTask),
    user: UserData,
) -> Threads {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    Threads::from_spawner(if count == 0 { cores() } else { count }, move |task| {
        let task = ShockTask { id: TASKS.insert(task) };
        call_back(|| spawn(user.get(), task));
    })
}

/// Runs authoring on threads that end with the call. Rayon's global ones would stay for good.
pub(crate) fn on_authoring_threads<T: Send>(
    count: u32,
    work: impl FnOnce() -> Outcome<T> + Send,
) -> Outcome<T> {
    let mut started = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(count.min(MAX_AUTHORING_THREADS) as usize)
        .spawn_handler(|thread| {
            let builder = std::thread::Builder::new().name("shockfront-author".into());
            builder.spawn(|| thread.run()).map(|handle| started.push(handle))
        })
        .build();
    let outcome = match pool {
        Ok(pool) => pool.install(work),
        Err(error) => Err(Failure::new(ShockStatus::Unavailable, format_args!("threads: {error}"))),
    };
    for thread in started {
        _ = thread.join();
    }
    outcome
}

/// Does a task's work on this thread, and ends it.
#[unsafe(no_mangle)]
pub extern "C" fn shock_task_run(task: ShockTask) -> ShockStatus {
    call(|| TASKS.remove(task.id).map(Task::run))
}

/// Ends a task without running it, as when your threads shut down.
#[unsafe(no_mangle)]
pub extern "C" fn shock_task_drop(task: ShockTask) -> ShockStatus {
    call(|| TASKS.remove(task.id).map(drop))
}
