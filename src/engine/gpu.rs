//! The engine's calls that name a GPU.

use super::{Claim, Engine};
use crate::backend::Delivery;
use crate::backend::gpu::{DeviceHits, Gpu, GpuDevice, Opening};
use crate::{Backend, Config, Error, Query, Result, Scene, Ticket};

impl Engine {
    /// Starts an engine on a GPU that is already open, such as a game's own.
    ///
    /// # Errors
    /// [`Backend::Gpu`] was asked for and the device has failed since it was opened. The other
    /// backends always start, and go without the GPU if they cannot use it.
    pub fn with_gpu(config: impl Into<Config>, gpu: Gpu) -> Result<Self> {
        Self::build(config.into(), |engine| engine.set_gpu(gpu))
    }

    /// The GPU, unless there is none, it is still opening, or it was retired.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.offload.device().map(|device: &GpuDevice| &device.gpu)
    }

    /// Whether a GPU is being opened [in the background](Config::opens_gpu_in_background). One that
    /// is ready is taken up by this call, or by the next frame.
    pub fn is_opening_gpu(&mut self) -> bool {
        self.poll_opening();
        self.opening.is_some()
    }

    /// Moves to another GPU, such as a game's new device after a loss. The scene needs nothing:
    /// graphs are uploaded as frames use them. Frames that are in flight finish on the CPU.
    ///
    /// # Errors
    /// The engine's backend cannot use this GPU.
    pub fn set_gpu(&mut self, gpu: Gpu) -> Result<()> {
        let (adapter, probe) = (gpu.adapter(), gpu.probe());
        let is_auto = self.is_auto()?;
        if is_auto && adapter.is_software {
            return Err(Error::Unavailable(format!("{} is a software adapter", adapter.name)));
        }
        let status = format!("gpu: {adapter}, {} arithmetic", probe.arithmetic);
        let round_trip = is_auto.then_some(probe.round_trip);
        let device = GpuDevice::new(gpu).map_err(|fault| Error::Unavailable(fault.to_string()))?;
        self.offload.adopt(Box::new(device), round_trip);
        (self.offload.status, self.opening) = (status, None);
        Ok(())
    }

    /// Opens a GPU as [`Engine::new`] does, and [moves to it](Self::set_gpu).
    ///
    /// # Errors
    /// There is none that the engine's backend can use.
    pub fn revive_gpu(&mut self) -> Result<()> {
        let (is_auto, options) = (self.is_auto()?, &self.config.gpu);
        if !self.config.opens_gpu_in_background {
            let gpu = if is_auto { Gpu::open_hardware(options) } else { Gpu::open(options) };
            return self.set_gpu(gpu?);
        }
        self.opening = Some(Opening::start(options, !is_auto));
        if !self.offload.is_open() {
            self.offload.status = "the GPU is opening".into();
        }
        Ok(())
    }

    /// Like [`submit`](Self::submit), but leaves the hits on the device for the caller's passes.
    ///
    /// Work submitted to the same queue while the ticket is held sees the complete hits. They are
    /// read back only if the ticket is polled or waited for. There are no buffers if the frame is
    /// not on the GPU, but [`wait`](Self::wait) still has its hits.
    ///
    /// It waits for the device only if a spread is on a graph of over about 4,000 fragments, or if
    /// a query with cover has several thousand solids near it.
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    pub fn submit_to_wgpu30(
        &mut self,
        scene: &Scene,
        queries: &[Query],
    ) -> Result<(Ticket, Option<Vec<DeviceHits>>)> {
        let slot = self.enqueue(scene, queries, Delivery::Device)?;
        let device =
            self.offload.device::<GpuDevice>().filter(|_| self.offload.has(Claim::hits(slot)));
        let on_device = device.and_then(|device| device.hits(slot, &self.ring.slots[slot].job));
        Ok((self.ring.ticket(slot), on_device))
    }

    /// Takes up a GPU that has finished opening.
    pub(super) fn poll_opening(&mut self) {
        let Some(opened) = self.opening.as_mut().and_then(Opening::poll) else { return };
        self.opening = None;
        if let Err(Error::Unavailable(reason)) = opened.and_then(|gpu| self.set_gpu(gpu))
            && !self.offload.is_open()
        {
            log::warn!("going on without a GPU: {reason}");
            self.offload.status = reason;
        }
    }

    /// Fails for a backend that uses no GPU.
    fn is_auto(&self) -> Result<bool> {
        match self.config.backend {
            Backend::Gpu => Ok(false),
            Backend::Auto => Ok(true),
            other => Err(Error::Unavailable(format!("the {other} backend uses no GPU"))),
        }
    }
}
