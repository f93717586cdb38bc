//! A GPU as the engine sees it.

use super::wgpu30::{DeviceHits, device_hits};
use super::{DeviceSums, Flight, Gpu, Runner, discard};
use crate::backend::{Blocking, DamageOutput, Delivery, Device};
use crate::damage::{DamageJob, FamilyId};
use crate::plan::Job;
use crate::{DeviceStats, Fault, Hits};

#[derive(Debug)]
pub(crate) struct GpuDevice {
    runner: Runner,
    sums: DeviceSums,
    /// By slot.
    frames: Vec<Flight>,
    step: Option<Flight>,
    /// Steps that are over, whose buffers the device may still be using.
    past_steps: Vec<Flight>,
}

impl GpuDevice {
    pub fn new(gpu: Gpu) -> Result<Self, Fault> {
        let runner = Runner::new(gpu)?;
        let sums = runner.new_sums();
        Ok(Self { runner, sums, frames: Vec::new(), step: None, past_steps: Vec::new() })
    }

    pub fn gpu(&self) -> &Gpu {
        self.runner.gpu()
    }

    /// The buffers of a frame that was started with [`Delivery::Device`].
    pub fn hits(&self, slot: usize, job: &Job) -> Vec<DeviceHits> {
        device_hits(job, &self.frames[slot])
    }

    /// Ends the step, and takes back the buffers of all those that the device has finished with.
    fn end_step(&mut self, blocking: Blocking) -> Result<(), Fault> {
        self.past_steps.extend(self.step.take());
        while let Some(oldest) = self.past_steps.first_mut()
            && self.runner.release(oldest, blocking)?
        {
            self.past_steps.remove(0);
        }
        Ok(())
    }
}

impl Device for GpuDevice {
    fn start_hits(&mut self, slot: usize, job: &Job, delivery: Delivery) -> Result<(), Fault> {
        self.frames.resize_with(self.frames.len().max(slot + 1), Flight::default);
        self.runner.start(job, delivery, &mut self.frames[slot])
    }

    fn poll_hits(&mut self, slot: usize, job: &Job) -> Result<bool, Fault> {
        self.runner.advance(job, &mut self.frames[slot], Blocking::No)
    }

    fn take_hits(
        &mut self,
        slot: usize,
        job: &Job,
        hits: &mut Hits,
    ) -> Result<crate::Result<DeviceStats>, Fault> {
        self.runner.collect(job, &mut self.frames[slot], hits)
    }

    fn release(&mut self, slot: usize, blocking: Blocking) -> Result<bool, Fault> {
        self.frames.get_mut(slot).map_or(Ok(true), |flight| self.runner.release(flight, blocking))
    }

    fn start_damage(
        &mut self,
        job: &DamageJob,
        on_host: &mut dyn FnMut(FamilyId, &mut [u32]) -> bool,
        read_back: &[FamilyId],
    ) -> Result<(), Fault> {
        self.end_step(Blocking::No)?;
        self.runner.start_damage(
            job,
            &mut self.sums,
            on_host,
            read_back,
            self.step.insert(Flight::default()),
        )
    }

    fn poll_damage(&mut self, blocking: Blocking) -> Result<bool, Fault> {
        let step = self.step.as_mut();
        step.map_or(Ok(true), |step| self.runner.advance_damage(&self.sums, step, blocking))
    }

    fn take_damage(&mut self, job: &DamageJob, out: DamageOutput) -> Result<DeviceStats, Fault> {
        let step =
            self.step.as_mut().ok_or_else(|| Fault::Driver("a step was taken twice".into()))?;
        let stats = self.runner.take_damage(job, &self.sums, step, out.breaks, out.sums)?;
        self.end_step(Blocking::No).map(|()| stats)
    }

    fn read_sums(
        &mut self,
        families: &[FamilyId],
        take: &mut dyn FnMut(FamilyId, &[u32]),
    ) -> Result<(), Fault> {
        let nothing = &DamageJob::default();
        self.start_damage(nothing, &mut |_, _| false, families)?;
        self.take_damage(nothing, DamageOutput { breaks: &mut |_| (), sums: take }).map(drop)
    }

    fn evict(&mut self, family: FamilyId) {
        self.sums.remove(family);
    }

    fn close(&mut self) -> Result<(), Fault> {
        (0..self.frames.len()).try_for_each(|slot| self.release(slot, Blocking::Yes).map(drop))?;
        self.end_step(Blocking::Yes)
    }

    fn discard(self: Box<Self>, fault: &Fault) {
        discard(self, fault);
    }
}
