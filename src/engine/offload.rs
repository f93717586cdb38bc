//! The engine's GPU: which frames it gets, and what happens to them when it fails.

use std::time::Duration;

use super::incident::Incidents;
use super::router::{Router, Side};
use super::{Blocking, Delivery, Engine};
use crate::backend::gpu::{Flight, Gpu, Runner, discard};
use crate::plan::Job;
use crate::{
    Backend, Config, DeviceStats, Error, Fault, Hits, Incident, Query, Result, Scene, Ticket,
};

#[derive(Debug, Default)]
struct FlightSlot {
    flight: Flight,
    /// The frame whose results are still to come from the device.
    awaited: Option<u64>,
}

#[derive(Debug)]
pub(super) struct Routers {
    hits: Router,
    pub damage: Router,
}

#[derive(Debug)]
pub(super) struct Device {
    pub runner: Runner,
    /// One for each of the ring's slots.
    slots: Vec<FlightSlot>,
    /// Only the `auto` backend has them.
    pub routers: Option<Routers>,
}

#[derive(Debug, Default)]
pub(crate) struct Offload {
    pub(super) device: Option<Device>,
    /// The device in use, or why there is none.
    pub status: String,
    pub incidents: Incidents,
}

impl Offload {
    pub(super) fn open(&mut self, config: &Config) -> Result<()> {
        let opened = match config.backend {
            Backend::Gpu => Gpu::open(&config.gpu),
            Backend::Auto => Gpu::open_hardware(&config.gpu),
            Backend::Cpu | Backend::Reference => Err(no_use_for_gpu(config.backend)),
        };
        self.adopt(opened?, config.backend)
    }

    fn adopt(&mut self, gpu: Gpu, backend: Backend) -> Result<()> {
        let (adapter, probe) = (gpu.adapter(), gpu.probe());
        let routers = match backend {
            Backend::Gpu => None,
            Backend::Auto if adapter.is_software => {
                return Err(Error::Unavailable(format!("{} is a software adapter", adapter.name)));
            }
            Backend::Auto => Some(Routers {
                hits: Router::new(probe.round_trip),
                damage: Router::new(probe.round_trip),
            }),
            Backend::Cpu | Backend::Reference => return Err(no_use_for_gpu(backend)),
        };
        let status = format!("gpu: {adapter}, {} arithmetic", probe.arithmetic);
        let runner = Runner::new(gpu).map_err(|fault| Error::Unavailable(fault.to_string()))?;
        self.close();
        self.device = Some(Device { runner, slots: Vec::new(), routers });
        self.status = status;
        Ok(())
    }

    pub(super) fn is_open(&self) -> bool {
        self.device.is_some()
    }

    /// Starts the job on the device, unless it is better left to the CPU.
    pub(super) fn start(&mut self, slot: usize, frame: u64, job: &Job, delivery: Delivery) {
        self.release(slot, Blocking::Yes);
        if let (Some(routers), Delivery::Host) = (self.routers(), delivery)
            && routers.hits.choose(job.work()) == Side::Cpu
        {
            return;
        }
        self.expect(slot, frame);
        self.attempt(slot, |runner, flight| runner.start(job, delivery, flight));
    }

    /// Notes that the device owes this frame, so that a fault is reported against it.
    pub(super) fn expect(&mut self, slot: usize, frame: u64) {
        if let Some(Device { slots, .. }) = &mut self.device {
            slots.resize_with(slots.len().max(slot + 1), FlightSlot::default);
            slots[slot].awaited = Some(frame);
        }
    }

    pub(super) fn routers(&mut self) -> Option<&mut Routers> {
        self.device.as_mut()?.routers.as_mut()
    }

    /// Whether the slot's frame is still waiting for the device.
    pub(super) fn is_busy(&mut self, slot: usize, job: &Job) -> bool {
        self.attempt(slot, |runner, flight| runner.advance(job, flight, Blocking::No))
            == Some(false)
    }

    /// Waits for the slot's frame. `None` leaves it to the CPU.
    pub(super) fn collect(
        &mut self,
        slot: usize,
        job: &Job,
        hits: &mut Hits,
    ) -> Option<Result<DeviceStats>> {
        let outcome = self.attempt(slot, |runner, flight| runner.collect(job, flight, hits));
        self.release(slot, Blocking::No);
        outcome
    }

    /// Gives up the slot's frame, and says whether the device has finished with it.
    pub(super) fn release(&mut self, slot: usize, blocking: Blocking) -> bool {
        let Some(Device { runner, slots, .. }) = &mut self.device else { return true };
        let Some(berth) = slots.get_mut(slot) else { return true };
        berth.awaited = None;
        runner.release(&mut berth.flight, blocking).unwrap_or_else(|fault| {
            self.retire(&fault);
            true
        })
    }

    pub(super) fn record_cost(&mut self, backend: Backend, job: &Job, cost: Duration) {
        if let Some(routers) = self.routers() {
            let side = if backend == Backend::Gpu { Side::Gpu } else { Side::Cpu };
            routers.hits.record(side, job.work(), cost);
        }
    }

    /// Stops using the device. The frames that it still owed run on the CPU.
    pub(super) fn retire(&mut self, fault: &Fault) {
        let Some(device) = self.device.take() else { return };
        let mut frames: Vec<u64> = device.slots.iter().filter_map(|berth| berth.awaited).collect();
        frames.sort_unstable();
        for frame in frames {
            self.incidents.record(Incident::Fallback { frame, fault: fault.clone() });
        }
        self.status = format!("the GPU was retired: {fault}");
        discard(device, fault);
    }

    /// Lets go of the device, waiting no longer than the time limit for the work that it has.
    fn close(&mut self) {
        for slot in 0..self.device.as_ref().map_or(0, |device| device.slots.len()) {
            self.release(slot, Blocking::Yes);
        }
        self.device = None;
    }

    /// One step of an awaited frame. `None` if there is no such frame, or it has just fallen back.
    pub(super) fn attempt<T>(
        &mut self,
        slot: usize,
        step: impl FnOnce(&mut Runner, &mut Flight) -> Result<T, Fault>,
    ) -> Option<T> {
        let Device { runner, slots, .. } = self.device.as_mut()?;
        let berth = slots.get_mut(slot)?;
        let frame = berth.awaited?;
        match step(runner, &mut berth.flight) {
            Ok(value) => return Some(value),
            Err(fault @ Fault::TooLarge) => {
                berth.awaited = None;
                self.incidents.record(Incident::Fallback { frame, fault });
            }
            Err(fault) => self.retire(&fault),
        }
        None
    }
}

impl Drop for Offload {
    fn drop(&mut self) {
        self.close();
    }
}

fn no_use_for_gpu(backend: Backend) -> Error {
    Error::Unavailable(format!("the {backend} backend uses no GPU"))
}

impl Engine {
    /// Starts an engine on a GPU that is already open, such as a game's own.
    ///
    /// # Errors
    /// [`Backend::Gpu`] was asked for and the device has failed since it was opened. The other
    /// backends always start, and go without the GPU if they cannot use it.
    pub fn with_gpu(config: impl Into<Config>, gpu: Gpu) -> Result<Self> {
        Self::build(config.into(), |offload, config| offload.adopt(gpu, config.backend))
    }

    /// The GPU, unless there is none or it was retired.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.offload.device.as_ref().map(|device| device.runner.gpu())
    }

    /// Moves to another GPU, such as a game's new device after a loss. The scene needs nothing:
    /// graphs are uploaded as frames use them. Frames that are in flight finish on the CPU.
    ///
    /// # Errors
    /// The engine's backend cannot use this GPU.
    pub fn set_gpu(&mut self, gpu: Gpu) -> Result<()> {
        self.offload.adopt(gpu, self.config.backend)
    }

    /// Opens a GPU as [`Engine::new`] does, and [moves to it](Self::set_gpu).
    ///
    /// # Errors
    /// There is none that the engine's backend can use.
    pub fn revive_gpu(&mut self) -> Result<()> {
        self.offload.open(&self.config)
    }

    pub(crate) fn submit_resident(
        &mut self,
        scene: &Scene,
        queries: &[Query],
    ) -> Result<(Ticket, Option<(&Job, &Flight)>)> {
        let slot = self.enqueue(scene, queries, Delivery::Device)?;
        let berth = self.offload.device.as_ref().map(|device| &device.slots[slot]);
        let flight = berth.filter(|berth| berth.awaited.is_some()).map(|berth| &berth.flight);
        Ok((self.ring.ticket(slot), flight.map(|flight| (&self.ring.slots[slot].job, flight))))
    }

    #[cfg(test)]
    pub(crate) fn runner(&self) -> &Runner {
        &self.offload.device.as_ref().unwrap().runner
    }
}
