//! Lists the adapters in order of preference, and checks their limits.

use std::fmt;
use std::panic::catch_unwind;

use wgpu::{Backends, DeviceType};

use crate::backend::gpu::passes::{BIND_GROUPS, STORAGE_BUFFERS, WORKGROUP_BYTES, WORKGROUP_SIZE};

/// The self-test's graph must fit.
const MIN_BINDING: u64 = 16 << 10;

/// A graphics adapter, as its driver describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// The product's name.
    pub name: String,
    /// `vulkan`, `metal`, `dx12`, `gl` or `webgpu`.
    pub api: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it is a CPU imitating a GPU. Its times say nothing about a GPU's.
    pub is_software: bool,
}

impl Adapter {
    pub(super) fn new(info: &wgpu::AdapterInfo) -> Self {
        // Most browsers keep the name from a page.
        let name = if info.name.is_empty() { "an unnamed adapter" } else { &info.name };
        Self {
            name: name.into(),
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

/// The adapters of these APIs that wgpu's environment variables allow, most preferred first.
pub async fn candidates(apis: Backends) -> Vec<wgpu::Adapter> {
    let mut apis = apis.intersection(wgpu::Instance::enabled_backend_features());
    apis &= Backends::from_env().unwrap_or(Backends::all());
    // wgpu would panic, which ends a browser's program.
    let has_webgpu = wgpu::util::is_browser_webgpu_supported().await;
    let mut adapters = Vec::new();
    if has_webgpu && apis.contains(Backends::BROWSER_WEBGPU) {
        // A browser lists only its default, which on a laptop is the weaker GPU.
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        adapters.extend(instance(Backends::BROWSER_WEBGPU).request_adapter(&options).await);
    }
    // An instance each, so that a panic in one API costs no other.
    for api in apis - Backends::BROWSER_WEBGPU {
        if let Ok(found) = catch_unwind(|| instance(api).enumerate_adapters(api)) {
            adapters.extend(found.await);
        }
    }
    if let Ok(wanted) = std::env::var("WGPU_ADAPTER_NAME") {
        adapters.retain(|one| one.get_info().name.to_lowercase().contains(&wanted.to_lowercase()));
    }
    adapters.sort_by_cached_key(preference);
    adapters
}

fn instance(api: Backends) -> wgpu::Instance {
    let from_env = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends: api, ..from_env });
    if api == Backends::GL {
        // The last OpenGL instance to go terminates its EGL display, which may be the game's too.
        static KEEP_ONE: std::sync::Once = std::sync::Once::new();
        KEEP_ONE.call_once(|| std::mem::forget(instance.clone()));
    }
    instance
}

pub fn is_software(adapter: &wgpu::Adapter) -> bool {
    adapter.get_info().device_type == DeviceType::Cpu
}

/// A key that sorts the best adapter first.
pub fn preference(adapter: &wgpu::Adapter) -> (bool, bool, u8) {
    let info = adapter.get_info();
    let class = match info.device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other | DeviceType::Cpu => 2,
    };
    (is_software(adapter), info.backend == wgpu::Backend::Gl, class)
}

/// Names the first limit that is too low. All are within WebGPU's defaults.
pub fn check_limits(limits: &wgpu::Limits) -> Result<(), String> {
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
        max_storage_buffer_binding_size >= MIN_BINDING,
        max_buffer_size >= 2 * MIN_BINDING,
    }
    Ok(())
}
