//! Finding adapters, and saying which would be used.

use std::fmt;
use std::panic::catch_unwind;

use wgpu::DeviceType;

use super::pipelines::{BIND_GROUPS, STORAGE_BUFFERS, WORKGROUP_BYTES, WORKGROUP_SIZE};
use super::{Gpu, GpuOptions, Probe};

/// The self-test's graph must fit.
const LEAST_BINDING: u64 = 16 << 10;

/// A graphics adapter, as its driver describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// The product's name.
    pub name: String,
    /// `vulkan`, `metal`, `dx12` or `gl`.
    pub api: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it is a CPU imitating a GPU. Its times say nothing about a GPU's.
    pub is_software: bool,
}

impl Adapter {
    pub(super) fn new(info: &wgpu::AdapterInfo) -> Self {
        Self {
            name: info.name.clone(),
            api: info.backend.to_str(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
            is_software: info.device_type == DeviceType::Cpu,
        }
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_software { "software" } else { "hardware" };
        write!(f, "{} ({kind}, {})", self.name, self.api)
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
            Ok(_) if self.used_by_gpu => {
                "used by the gpu backend only: auto never takes a software adapter".into()
            }
            Ok(_) => "not used: it works, but another adapter is preferred".into(),
        }
    }
}

/// Opens and probes every adapter, most preferred first. It takes as long as [`Gpu::open`] on each.
pub fn devices(options: &GpuOptions) -> Vec<DeviceReport> {
    let mut taken = false;
    let report = |adapter: wgpu::Adapter| {
        let probe = open(&adapter, options).map(|gpu| gpu.probe().clone());
        let adapter = Adapter::new(&adapter.get_info());
        let used_by_gpu = probe.is_ok() && !std::mem::replace(&mut taken, true);
        DeviceReport {
            used_by_auto: used_by_gpu && !adapter.is_software,
            adapter,
            probe,
            used_by_gpu,
        }
    };
    candidates().into_iter().map(report).collect()
}

/// The first adapter that works, or the reason against each.
pub(super) fn open_best(options: &GpuOptions, allow_software: bool) -> Result<Gpu, String> {
    let mut reasons = Vec::new();
    for candidate in candidates() {
        let adapter = Adapter::new(&candidate.get_info());
        if adapter.is_software && !allow_software {
            reasons.push(format!("{} is a software adapter", adapter.name));
            continue;
        }
        match open(&candidate, options) {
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

/// The adapters that wgpu's environment variables allow, most preferred first.
pub(super) fn candidates() -> Vec<wgpu::Adapter> {
    let enumerate = || {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        pollster::block_on(
            wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::all()),
        )
    };
    // wgpu panics if it was built with no backend for this platform.
    let mut adapters = catch_unwind(enumerate).unwrap_or_default();
    if let Ok(wanted) = std::env::var("WGPU_ADAPTER_NAME") {
        adapters.retain(|one| one.get_info().name.to_lowercase().contains(&wanted.to_lowercase()));
    }
    adapters.sort_by_cached_key(|adapter| {
        let info = adapter.get_info();
        let class = match info.device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        };
        (class, info.backend == wgpu::Backend::Gl)
    });
    adapters
}

fn open(adapter: &wgpu::Adapter, options: &GpuOptions) -> Result<Gpu, String> {
    let (device, queue) = request_device(adapter, options)?;
    Gpu::start(device, queue, options, &super::shaders::Shader::source)
}

pub(super) fn request_device(
    adapter: &wgpu::Adapter,
    options: &GpuOptions,
) -> Result<(wgpu::Device, wgpu::Queue), String> {
    if !adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS) {
        return Err("it has no compute shaders".into());
    }
    let wanted =
        if options.timestamps { wgpu::Features::TIMESTAMP_QUERY } else { wgpu::Features::empty() };
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("shockfront"),
        required_features: adapter.features() & wanted,
        required_limits: adapter.limits(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| error.to_string())
}

/// Names the first limit that is too low. All are within WebGPU's defaults.
pub(super) fn check_limits(limits: &wgpu::Limits) -> Result<(), String> {
    macro_rules! require {
        ($($name:ident >= $least:expr,)+) => {$(
            if limits.$name < $least {
                let (name, has) = (stringify!($name), limits.$name);
                return Err(format!("its `{name}` is {has}, and {} is needed", $least));
            }
        )+};
    }
    require! {
        max_compute_workgroups_per_dimension >= 1,
        max_compute_invocations_per_workgroup >= WORKGROUP_SIZE,
        max_compute_workgroup_size_x >= WORKGROUP_SIZE,
        max_compute_workgroup_storage_size >= WORKGROUP_BYTES,
        max_bind_groups >= BIND_GROUPS,
        max_storage_buffers_per_shader_stage >= STORAGE_BUFFERS,
        max_storage_buffer_binding_size >= LEAST_BINDING,
        max_buffer_size >= 2 * LEAST_BINDING,
    }
    Ok(())
}
