//! Slow work that must not hold up its caller: on a thread of its own, or in a browser as a future.

#[cfg(target_family = "wasm")]
pub use browser::Background;
#[cfg(not(target_family = "wasm"))]
pub use native::Background;

#[cfg(not(target_family = "wasm"))]
mod native {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::pin::Pin;
    use std::thread::{self, JoinHandle};

    /// Shader compilers recurse deeply, so they get what a main thread has.
    const STACK_BYTES: usize = 8 << 20;

    pub struct Background<T> {
        pub outcome: Pin<Box<dyn Future<Output = Result<T, String>> + Send + Sync>>,
        thread: Option<JoinHandle<()>>,
    }

    impl<T: Send + 'static> Background<T> {
        /// A panic in the work goes on to whoever takes the outcome.
        pub fn start<F>(work: impl FnOnce() -> F + Send + 'static) -> Self
        where
            F: Future<Output = Result<T, String>> + 'static,
        {
            let (send, receive) = futures_channel::oneshot::channel();
            let run = move || {
                _ = send.send(catch_unwind(AssertUnwindSafe(|| pollster::block_on(work()))))
            };
            let builder = thread::Builder::new().name("shockfront-open".into());
            let outcome = Box::pin(async {
                let ended = receive.await.map_err(|_| "no thread could be started for it")?;
                ended.unwrap_or_else(|panic| resume_unwind(panic))
            });
            Self { outcome, thread: builder.stack_size(STACK_BYTES).spawn(run).ok() }
        }

        /// Waits until the thread has ended.
        pub fn join(&mut self) {
            _ = self.thread.take().map(JoinHandle::join);
        }

        pub fn wait(mut self) -> Result<T, String> {
            self.join();
            pollster::block_on(self.outcome)
        }
    }
}

#[cfg(target_family = "wasm")]
mod browser {
    use std::pin::Pin;

    pub struct Background<T> {
        pub outcome: Pin<Box<dyn Future<Output = Result<T, String>>>>,
    }

    impl<T> Background<T> {
        pub fn start<F>(work: impl FnOnce() -> F) -> Self
        where
            F: Future<Output = Result<T, String>> + 'static,
        {
            Self { outcome: Box::pin(work()) }
        }

        pub fn join(&mut self) {}

        pub fn wait(self) -> Result<T, String> {
            Err(crate::Fault::WouldBlock.to_string())
        }
    }
}
