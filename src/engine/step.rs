//! The engine's part in a step whose damage may be dealt on the device.
//!
//! A step is planned, and then either evaluated, or dealt and ended.

use std::time::Duration;

use super::ring::Ring;
use super::{Blocking, Delivery, Engine, Side};
use crate::backend::gpu::{Break, DeviceSums};
use crate::damage::{DamageJob, FamilyId};
use crate::plan::Job;
use crate::{Backend, Fault, FrameStats, Hits, Incident, Query, Result, Scene};

const SLOT: usize = Ring::IMMEDIATE;

impl Engine {
    /// The frame's work, and whether it is one of those to verify.
    pub(crate) fn plan_step(&mut self, scene: &Scene, queries: &[Query]) -> Result<(&Job, bool)> {
        self.plan(SLOT, scene, queries)?;
        Ok((self.planned_step(), self.ring.slots[SLOT].is_checked))
    }

    pub(crate) fn planned_step(&self) -> &Job {
        &self.ring.slots[SLOT].job
    }

    pub(crate) fn evaluate_step(&mut self) -> Result<&Hits> {
        self.start(SLOT, Delivery::Host);
        self.finish(SLOT)
    }

    pub(crate) fn evaluate_step_on_cpu(&mut self) -> Result<&Hits> {
        self.finish(SLOT)
    }

    pub(crate) fn end_step(&mut self) {
        self.ring.slots[SLOT].job.clear();
    }

    /// Retires a GPU whose damage differed from the host's.
    pub(crate) fn reject_step(&mut self) {
        let (frame, fault) = (self.ring.slots[SLOT].frame, Fault::WrongResult);
        self.offload.incidents.record(Incident::Fallback { frame, fault: fault.clone() });
        self.offload.retire(&fault);
    }

    pub(crate) fn choose_damage_side(&mut self, work: usize) -> Side {
        let fixed = if self.offload.is_open() { Side::Gpu } else { Side::Cpu };
        self.offload.routers().map_or(fixed, |routers| routers.damage.choose(work))
    }

    pub(crate) fn record_damage_cost(&mut self, side: Side, work: usize, cost: Duration) {
        if let Some(routers) = self.offload.routers() {
            routers.damage.record(side, work, cost);
        }
    }

    /// Whether `sums` are on the GPU that the engine has now.
    pub(crate) fn holds(&self, sums: &DeviceSums) -> bool {
        self.offload.device.as_ref().is_some_and(|device| device.runner.holds(sums))
    }

    /// See [`Runner::deal`](crate::backend::gpu::Runner::deal). `None` after a fault.
    pub(crate) fn deal<'a>(
        &mut self,
        damage_job: &DamageJob,
        sums: &mut Option<DeviceSums>,
        on_host: impl Fn(FamilyId) -> Option<&'a [u32]>,
    ) -> Option<Vec<Break>> {
        let slot = &self.ring.slots[SLOT];
        self.offload.release(SLOT, Blocking::Yes);
        self.offload.expect(SLOT, slot.frame);
        let (breaks, stats) = self.offload.attempt(SLOT, |runner, flight| {
            let sums = sums.get_or_insert_with(|| runner.new_sums());
            runner.deal(damage_job, sums, on_host, flight)
        })?;
        self.offload.release(SLOT, Blocking::No);
        let pairs = slot.job.pairs.len();
        self.stats = FrameStats { backend: Backend::Gpu, pairs, device: Some(stats) };
        Some(breaks)
    }

    /// Shows `take` each family's sums, or returns false because the device no longer has them.
    pub(crate) fn read_sums(
        &mut self,
        sums: &mut DeviceSums,
        families: &mut [FamilyId],
        take: impl FnMut(FamilyId, &[u32]),
    ) -> bool {
        let Some(device) = self.offload.device.as_mut().filter(|d| d.runner.holds(sums)) else {
            return false;
        };
        let outcome = device.runner.read_sums(sums, families, take);
        outcome.map_err(|fault| self.offload.retire(&fault)).is_ok()
    }
}
