//! Calls to wgpu, made so that its errors become faults and a game's errors stay the game's.
//!
//! Polling and submitting run whatever callbacks the game has pending on a shared device. Both
//! therefore happen outside [`Context::guarded`], whose scopes would capture the callbacks' errors.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::task::{self, Poll, Waker};

use wgpu::{CommandBuffer, ErrorFilter, ErrorScopeGuard, PollType, SubmissionIndex};

use super::context::{Context, Owner};
use super::pause;
use crate::Fault;
use crate::threads::lock;

/// How wgpu's panic begins when the driver loses the device during a poll.
const LOST_IN_POLL: &str = "Error in Device::poll";

impl Context {
    /// Runs `work`, which must neither poll nor submit, and reports what wgpu objects to as a fault.
    ///
    /// Error scopes belong to the thread, so the handlers of a game's device stay untouched. A lost
    /// device raises no error here: it shows as a mapping that fails.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let [invalid, internal, memory] =
            [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
                .map(|filter| self.device.push_error_scope(filter));
        let result = catch_unwind(AssertUnwindSafe(work));
        self.close_scopes([memory, internal, invalid])?;
        result.unwrap_or_else(|panic| Err(fault_of(&*panic)))
    }

    /// [`Self::guarded`] for making pipelines. A browser compiles them after the call has returned.
    /// Awaiting its verdict gives the compiler's message, and keeps the time that it takes, which
    /// can be a minute, out of the first frame's time limit.
    pub async fn compiled<T>(&self, work: impl FnOnce() -> T) -> Result<T, Fault> {
        let (pipelines, verdict) = self.guarded(|| {
            let scope = self.device.push_error_scope(ErrorFilter::Validation);
            Ok((work(), scope.pop()))
        })?;
        self.require_no_error(verdict.await).map(|()| pipelines)
    }

    /// Submits commands that were finished without an error, and so need no validation scope.
    /// There is no index if a game's callback panicked.
    pub fn submit(&self, commands: CommandBuffer) -> Result<Option<SubmissionIndex>, Fault> {
        let [internal, memory] = [ErrorFilter::Internal, ErrorFilter::OutOfMemory]
            .map(|filter| self.device.push_error_scope(filter));
        let index = pause::when_allowed(|| self.with_callbacks(|| self.queue.submit([commands])));
        self.close_scopes([memory, internal])?;
        index
    }

    pub fn poll(&self, how: PollType) -> Result<(), Fault> {
        // A wait that times out is no fault yet: the caller keeps the time limit.
        self.with_callbacks(|| self.device.poll(how)).map(drop)
    }

    /// Lets the panic of a game's callback go on to the game.
    pub fn resume_game_panic(&self) {
        let panic = lock(&self.game_panic).take();
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    fn with_callbacks<T>(&self, call: impl FnOnce() -> T) -> Result<Option<T>, Fault> {
        let panic = match catch_unwind(AssertUnwindSafe(call)) {
            Ok(value) => return Ok(Some(value)),
            Err(panic) => panic,
        };
        match fault_of(&*panic) {
            Fault::Driver(_) if self.owner == Owner::Game => {
                lock(&self.game_panic).get_or_insert(panic);
                Ok(None)
            }
            fault => Err(fault),
        }
    }

    /// A browser gives its errors only later. There, work that was refused shows in the completion
    /// counter.
    fn close_scopes<const N: usize>(&self, scopes: [ErrorScopeGuard; N]) -> Result<(), Fault> {
        let errors = scopes.map(|scope| now_or_never(scope.pop()).flatten());
        self.require_no_error(errors.into_iter().flatten().next())
    }

    fn require_no_error(&self, error: Option<wgpu::Error>) -> Result<(), Fault> {
        match error {
            None => Ok(()),
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Fault::OutOfMemory),
            // Objects made on a lost device are invalid, and using them is an error of its own.
            Some(_) if self.is_lost() => Err(Fault::DeviceLost),
            Some(error) => Err(Fault::Driver(error.to_string())),
        }
    }

    fn is_lost(&self) -> bool {
        let _invalid = self.device.push_error_scope(ErrorFilter::Validation);
        let _memory = self.device.push_error_scope(ErrorFilter::OutOfMemory);
        self.staging("canary", 4).get_mapped_range_mut(..).is_err()
    }
}

/// What a panic in wgpu, or in this backend, means.
pub(super) fn fault_of(panic: &(dyn Any + Send)) -> Fault {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    match owned.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message") {
        message if message.starts_with(LOST_IN_POLL) => Fault::DeviceLost,
        message => Fault::Driver(format!("a panic: {message}")),
    }
}

/// Drops the owner of a failed device's queue. That waits for the device, and may panic.
pub(super) fn discard(owner: impl wgpu::WasmNotSend + 'static, fault: &Fault) {
    let owner = ManuallyDrop::new(owner);
    let drop_it = move || drop(ManuallyDrop::into_inner(owner));
    if *fault == Fault::TimedOut {
        // The wait may never end. If no thread can be had for it, the owner leaks.
        #[cfg(not(target_family = "wasm"))]
        return drop(std::thread::Builder::new().spawn(drop_it));
    }
    _ = catch_unwind(AssertUnwindSafe(drop_it));
}

pub(super) fn now_or_never<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => Some(value),
        Poll::Pending => None,
    }
}
