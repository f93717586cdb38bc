//! Buffers on their way into host memory.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wgpu::{Buffer, BufferView, MapMode, PollType, SubmissionIndex};

use crate::Fault;
use crate::backend::Blocking;
use crate::backend::gpu::context::Context;
use crate::clock::Instant;

/// A browser answers only after the caller has returned to it.
pub const CAN_WAIT: bool = cfg!(not(target_family = "wasm"));

#[derive(Debug)]
pub struct Mapping {
    succeeded: Arc<OnceLock<bool>>,
    requested: Instant,
    /// The last submission that uses the buffer, if that is known.
    submission: Option<SubmissionIndex>,
}

struct Callback(Arc<OnceLock<bool>>);

impl Callback {
    fn call(self, succeeded: bool) {
        _ = self.0.set(succeeded);
    }
}

impl Drop for Callback {
    /// If a game's callback panics, wgpu drops those after it uncalled, with their buffers mapped.
    fn drop(&mut self) {
        _ = self.0.set(true);
    }
}

impl Mapping {
    pub fn request(
        buffer: &Buffer,
        mode: MapMode,
        bytes: u64,
        submission: Option<SubmissionIndex>,
    ) -> Self {
        let succeeded = Arc::new(OnceLock::new());
        let callback = Callback(Arc::clone(&succeeded));
        buffer.map_async(mode, ..bytes, move |result| callback.call(result.is_ok()));
        Self { succeeded, requested: Instant::now(), submission }
    }

    /// Polls the device, and says whether the buffer is mapped.
    pub fn is_complete(&self, context: &Context, blocking: Blocking) -> Result<bool, Fault> {
        // On a shared device another thread may be the one that runs the callback, hence the loop.
        while !self.has_succeeded()? {
            let time_left = || {
                context.time_limit.saturating_sub(context.silent_since(self.requested).elapsed())
            };
            let left = time_left();
            context.poll(match blocking {
                Blocking::No => PollType::Poll,
                Blocking::Yes if !CAN_WAIT => return Err(Fault::WouldBlock),
                Blocking::Yes => PollType::Wait {
                    submission_index: self.submission.clone(),
                    // GL takes its timeout as 31 bits of nanoseconds.
                    timeout: Some(left.min(Duration::from_secs(1))),
                },
            })?;
            if self.has_succeeded()? {
                break;
            } else if left.is_zero() && time_left().is_zero() {
                return Err(Fault::TimedOut);
            } else if blocking == Blocking::No {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has_succeeded(&self) -> Result<bool, Fault> {
        match self.succeeded.get() {
            Some(false) => Err(Fault::DeviceLost),
            outcome => Ok(outcome.is_some()),
        }
    }
}

/// Part of a mapped buffer. In a browser it is a copy, so ask for no more than is needed.
pub fn view(buffer: &Buffer, bytes: Range<u64>) -> Result<BufferView, Fault> {
    buffer.get_mapped_range(bytes).map_err(|_| Fault::DeviceLost)
}

/// Repeats `advance` until it says that the device has answered. Where a thread can wait, it does.
pub async fn until_answered(
    queue: &wgpu::Queue,
    mut advance: impl FnMut(Blocking) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    while !advance(if CAN_WAIT { Blocking::Yes } else { Blocking::No })? {
        let (send, done) = futures_channel::oneshot::channel();
        queue.on_submitted_work_done(|| _ = send.send(()));
        _ = done.await;
    }
    Ok(())
}
