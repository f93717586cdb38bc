//! Work that is done off the frame.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use bevy::platform::cell::SyncCell;

use crate::error::Error;

pub(crate) struct Job<T>(SyncCell<Receiver<Result<T, Error>>>);

impl<T: Send + 'static> Job<T> {
    /// It runs on rayon's threads, as Bevy's task pools have none without its `multi_threaded` feature.
    pub fn spawn(work: impl AsyncFnOnce() -> Result<T, Error> + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        let run = async move || _ = sender.send(work().await);
        #[cfg(not(target_family = "wasm"))]
        rayon::spawn(|| _ = catch_unwind(AssertUnwindSafe(|| bevy::tasks::block_on(run()))));
        #[cfg(target_family = "wasm")]
        bevy::tasks::AsyncComputeTaskPool::get().spawn(run()).detach();
        Self(SyncCell::new(receiver))
    }

    /// Its result, once. It is `None` while it runs, unless this `waits`.
    pub fn result(&mut self, waits: bool) -> Option<Result<T, Error>> {
        match self.0.get().try_recv() {
            Ok(result) => Some(result),
            Err(TryRecvError::Empty) if !waits || cfg!(target_family = "wasm") => None,
            Err(_) => Some(self.0.get().recv().unwrap_or(Err(Error::Panicked))),
        }
    }
}
