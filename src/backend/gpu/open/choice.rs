//! The ways to open a GPU: on the best adapter that works, or on a game's own device.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wgpu::Backends;

use super::adapter::{Adapter, candidates, is_software, preference};
use super::background::Background;
use super::gpu::Gpu;
use super::options::{GpuOptions, Probe};
use crate::backend::gpu::context::Owner;
use crate::backend::gpu::guard::{fault_of, now_or_never};
use crate::backend::gpu::memory::CAN_WAIT;
use crate::backend::gpu::shaders::Shader;
use crate::{Error, Fault, Result};

impl Gpu {
    /// Opens the best adapter that passes the probe, a software one if there is no other.
    /// `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` narrow the choice.
    ///
    /// # Errors
    /// No adapter can be used, and the message gives the reason for each. In a browser, which
    /// cannot wait, it always fails.
    pub fn open(options: &GpuOptions) -> Result<Self> {
        open_best(options, true).wait().map_err(Error::Unavailable)
    }

    /// [`open`](Self::open) without blocking, on any executor or in a browser.
    ///
    /// # Errors
    /// No adapter can be used. The message gives the reason for each.
    pub async fn open_async(options: &GpuOptions) -> Result<Self> {
        open_best(options, true).outcome.await.map_err(Error::Unavailable)
    }

    pub(crate) fn open_hardware(options: &GpuOptions) -> Result<Self> {
        open_best(options, false).wait().map_err(Error::Unavailable)
    }

    /// Compiles and probes the shaders on a game's own device, leaving its error and device-lost
    /// handlers alone. WebGPU's default limits are enough.
    ///
    /// # Errors
    /// The device's limits are too low, it fails the probe, or it is lost. In a browser, which
    /// cannot wait, it always fails.
    pub fn from_wgpu30(
        device: wgpu::Device,
        queue: wgpu::Queue,
        options: &GpuOptions,
    ) -> Result<Self> {
        if !CAN_WAIT {
            return Err(Error::Unavailable(Fault::WouldBlock.to_string()));
        }
        pollster::block_on(Self::start((device, queue), Owner::Game, options, &Shader::source))
            .map_err(Error::Unavailable)
    }

    /// [`from_wgpu30`](Self::from_wgpu30) without blocking, on any executor or in a browser.
    ///
    /// # Errors
    /// The device's limits are too low, it fails the probe, or it is lost.
    pub async fn from_wgpu30_async(
        device: wgpu::Device,
        queue: wgpu::Queue,
        options: &GpuOptions,
    ) -> Result<Self> {
        let options = options.clone();
        let task = Background::start(|| async move {
            Self::start((device, queue), Owner::Game, &options, &Shader::source).await
        });
        task.outcome.await.map_err(Error::Unavailable)
    }
}

/// A GPU that opens while the engine works on the CPU.
///
/// Dropping it waits for its thread, as a process that exits during a driver call may crash.
pub(crate) struct Opening(Option<Background<Gpu>>);

impl Opening {
    /// Without `allow_software`, it takes only what [`Backend::Auto`](crate::Backend::Auto) may.
    pub fn start(options: &GpuOptions, allow_software: bool) -> Self {
        Self(Some(open_best(options, allow_software)))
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
        if let Some(background) = &mut self.0 {
            background.join();
        }
    }
}

impl fmt::Debug for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Opening").finish_non_exhaustive()
    }
}

/// One adapter, and what would become of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceReport {
    /// The adapter.
    pub adapter: Adapter,
    /// What the start-up probe found, or why the adapter cannot be used at all.
    pub probe: Result<Probe, String>,
    /// Whether [`Backend::Gpu`](crate::Backend::Gpu) would take it.
    pub used_by_gpu: bool,
    /// Whether [`Backend::Auto`](crate::Backend::Auto) would take it.
    pub used_by_auto: bool,
}

impl DeviceReport {
    /// A sentence on whether the adapter would be used, and if not, why.
    pub fn verdict(&self) -> String {
        match &self.probe {
            Err(reason) => format!("not used: {reason}"),
            Ok(_) if self.used_by_auto => "used by the auto and gpu backends".into(),
            Ok(_) if self.used_by_gpu && !self.adapter.is_software => {
                "used by the gpu backend only: auto takes OpenGL only if asked to".into()
            }
            Ok(_) if self.used_by_gpu => {
                "used by the gpu backend only: auto never takes a software adapter".into()
            }
            Ok(_) => "not used: it works, but another adapter is preferred".into(),
        }
    }
}

/// Opens and probes every adapter, most preferred first. It takes as long as [`Gpu::open`] on each,
/// and lists none in a browser.
pub fn devices(options: &GpuOptions) -> Vec<DeviceReport> {
    let options = options.clone();
    Background::start(|| async move { Ok(report_all(&options).await) }).wait().unwrap_or_default()
}

async fn report_all(options: &GpuOptions) -> Vec<DeviceReport> {
    let opengl = if may_open_opengl(options, true) { Backends::GL } else { Backends::empty() };
    let mut reports: Vec<DeviceReport> = Vec::new();
    for candidate in candidates(Backends::PRIMARY | opengl).await {
        let probe = open(&candidate, options).await.map(|gpu| gpu.probe().clone());
        let info = candidate.get_info();
        let adapter = Adapter::new(&info);
        let used_by_gpu = probe.is_ok() && !reports.iter().any(|earlier| earlier.used_by_gpu);
        let suits_auto = !adapter.is_software
            && (info.backend != wgpu::Backend::Gl || may_open_opengl(options, false));
        let used_by_auto = used_by_gpu && suits_auto;
        reports.push(DeviceReport { adapter, probe, used_by_gpu, used_by_auto });
    }
    reports
}

/// The first adapter that works, or the reason against each.
///
/// It has a thread of its own, as merely listing OpenGL adapters unbinds a thread's context.
fn open_best(options: &GpuOptions, allow_software: bool) -> Background<Gpu> {
    let options = options.clone();
    Background::start(move || async move { first_that_works(&options, allow_software).await })
}

async fn first_that_works(options: &GpuOptions, allow_software: bool) -> Result<Gpu, String> {
    let mut reasons = Vec::new();
    let mut adapters = candidates(Backends::PRIMARY).await;
    let mut may_add_opengl = may_open_opengl(options, allow_software);
    loop {
        let has_hardware = adapters.first().is_some_and(|best| !is_software(best));
        if !has_hardware && std::mem::take(&mut may_add_opengl) {
            adapters.extend(candidates(Backends::GL).await);
            adapters.sort_by_cached_key(preference);
        }
        if adapters.is_empty() {
            break;
        }
        let candidate = adapters.remove(0);
        let adapter = Adapter::new(&candidate.get_info());
        if adapter.is_software && !allow_software {
            reasons.push(format!("{} is a software adapter", adapter.name));
            continue;
        }
        match open(&candidate, options).await {
            Ok(gpu) => return Ok(gpu),
            Err(reason) => reasons.push(format!("{adapter}: {reason}")),
        }
    }
    reasons.dedup();
    Err(if reasons.is_empty() {
        "no graphics adapter was found".into()
    } else {
        reasons.join("; ")
    })
}

/// `needs_gpu` is false if the CPU would do.
fn may_open_opengl(options: &GpuOptions, needs_gpu: bool) -> bool {
    let is_named = || Backends::from_env().is_some_and(|named| named.contains(Backends::GL));
    options.opengl.unwrap_or_else(|| needs_gpu || is_named())
}

async fn open(adapter: &wgpu::Adapter, options: &GpuOptions) -> Result<Gpu, String> {
    if !adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS) {
        return Err("it has no compute shaders".into());
    }
    let wanted =
        if options.timestamps { wgpu::Features::TIMESTAMP_QUERY } else { wgpu::Features::empty() };
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("shockfront"),
        required_features: adapter.features()
            & (wanted | wgpu::Features::MEMORY_DECORATION_COHERENT),
        required_limits: adapter.limits(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let request = catch_unwind(AssertUnwindSafe(|| adapter.request_device(&descriptor)))
        .map_err(|panic| fault_of(&*panic).to_string())?;
    let device = request.await.map_err(|error| error.to_string())?;
    Gpu::start(device, Owner::Library, options, &Shader::source).await
}
