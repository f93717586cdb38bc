//! Makes a runner's device fail at a chosen step.

use std::sync::Mutex;

use crate::Fault;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    /// The step reports this fault.
    Report(Fault),
    /// The device is really destroyed.
    Destroy,
    /// No answer ever arrives again.
    Silence,
}

#[derive(Debug, Default)]
pub(crate) struct Sabotage {
    /// The failure, and the steps that pass before it.
    planned: Mutex<Option<(Failure, usize)>>,
    struck: Mutex<Option<Failure>>,
}

impl Sabotage {
    pub fn plan(&self, failure: Failure, after_steps: usize) {
        *self.planned.lock().unwrap() = Some((failure, after_steps));
    }

    /// Called at the start of each step.
    pub fn strike(&self, device: &wgpu::Device) -> Result<(), Fault> {
        let mut planned = self.planned.lock().unwrap();
        let Some((failure, steps)) = planned.take() else { return Ok(()) };
        if steps > 0 {
            *planned = Some((failure, steps - 1));
            return Ok(());
        }
        *self.struck.lock().unwrap() = Some(failure.clone());
        match failure {
            Failure::Report(fault) => return Err(fault),
            Failure::Destroy => device.destroy(),
            Failure::Silence => {}
        }
        Ok(())
    }

    pub fn is_silent(&self) -> bool {
        *self.struck.lock().unwrap() == Some(Failure::Silence)
    }
}
