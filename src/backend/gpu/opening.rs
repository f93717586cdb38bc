//! A GPU that opens while the engine works on the CPU.

use std::fmt;

use super::task::{Task, now_or_never};
use super::{Gpu, GpuOptions, adapter};
use crate::{Error, Result};

/// Dropping it waits for its thread, as a process that exits during a driver call may crash.
pub(crate) struct Opening(Option<Task<Gpu>>);

impl Opening {
    /// Without `allow_software`, it takes only what [`Backend::Auto`](crate::Backend::Auto) may.
    pub fn start(options: &GpuOptions, allow_software: bool) -> Self {
        Self(Some(adapter::open_best(options, allow_software)))
    }

    /// The outcome, once, as soon as there is one. It never waits.
    pub fn poll(&mut self) -> Option<Result<Gpu>> {
        let outcome = now_or_never(&mut self.0.as_mut()?.outcome)?;
        self.0 = None;
        Some(outcome.map_err(Error::Unavailable))
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(Task::join);
    }
}

impl fmt::Debug for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Opening").finish_non_exhaustive()
    }
}
