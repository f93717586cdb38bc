//! The one device that both draws the street and breaks it.

use anyhow::{Context, Result};
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Engine};

pub struct SharedDevice {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// `None` if the device is only to draw, or cannot run the library's shaders exactly.
    pub gpu: Option<Gpu>,
}

impl SharedDevice {
    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
        on_cpu: bool,
    ) -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .context("there is no graphics adapter to draw with")?;
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        if on_cpu {
            return Ok(Self { adapter, device, queue, gpu: None });
        }
        let gpu = Gpu::from_wgpu30(device.clone(), queue.clone(), &GpuOptions::default())
            .inspect_err(|error| eprintln!("warning: {error}"))
            .ok();
        Ok(Self { adapter, device, queue, gpu })
    }

    pub fn engine(&self) -> Result<Engine> {
        Ok(match self.gpu.clone() {
            Some(gpu) => Engine::with_gpu(Backend::Gpu, gpu)?,
            None => Engine::new(Backend::Cpu)?,
        })
    }
}
