//! Stands in for `offload` in a build without a GPU backend: every frame is left to the CPU.

use std::time::Duration;

use super::incident::Incidents;
use crate::backend::{Blocking, Delivery};
use crate::plan::Job;
use crate::{Backend, Config, DeviceStats, Error, Fault, Hits, Result};

#[derive(Debug, Default)]
pub(crate) struct Offload {
    pub status: String,
    pub incidents: Incidents,
}

impl Offload {
    pub(super) fn open(&mut self, _: &Config) -> Result<()> {
        Err(Error::Unavailable("built without the `gpu` feature".into()))
    }

    pub(super) fn is_open(&self) -> bool {
        false
    }

    pub(super) fn start(&mut self, _: usize, _: u64, _: &Job, _: Delivery) {}

    pub(super) fn is_busy(&mut self, _: usize, _: &Job) -> bool {
        false
    }

    pub(super) fn collect(
        &mut self,
        _: usize,
        _: &Job,
        _: &mut Hits,
    ) -> Option<Result<DeviceStats>> {
        None
    }

    pub(super) fn release(&mut self, _: usize, _: Blocking) -> bool {
        true
    }

    pub(super) fn record_cost(&mut self, _: Backend, _: &Job, _: Duration) {}

    pub(super) fn retire(&mut self, _: &Fault) {}
}
