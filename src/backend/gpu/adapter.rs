//! StressResult adapters, and saying which would be used.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wgpu::{Backends, DeviceType};

use super::context::Owner;
use super::guard::fault_of;
use super::pipelines::{BIND_GROUPS, STORAGE_BUFFERS, WORKGROUP_BYTES, WORKGROUP_SIZE};
use super::shaders::Shader;
use super::task::Task;
use super::{Gpu, GpuOptions, Probe};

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
    Task::start(|| async move { Ok(report_all(&options).await) }).wait().unwrap_or_default()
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
pub(super) fn open_best(options: &GpuOptions, allow_software: bool) -> Task<Gpu> {
    let options = options.clone();
    Task::start(move || async move { first_that_works(&options, allow_software).await })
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

/// The adapters of these APIs that wgpu's environment variables allow, most preferred first.
async fn candidates(apis: Backends) -> Vec<wgpu::Adapter> {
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

fn is_software(adapter: &wgpu::Adapter) -> bool {
    adapter.get_info().device_type == DeviceType::Cpu
}

/// The least is the best.
fn preference(adapter: &wgpu::Adapter) -> (bool, bool, u8) {
    let info = adapter.get_info();
    let class = match info.device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other | DeviceType::Cpu => 2,
    };
    (is_software(adapter), info.backend == wgpu::Backend::Gl, class)
}

async fn open(adapter: &wgpu::Adapter, options: &GpuOptions) -> Result<Gpu, String> {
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
    let request = catch_unwind(AssertUnwindSafe(|| adapter.request_device(&descriptor)))
        .map_err(|panic| fault_of(&*panic).to_string())?;
    let device = request.await.map_err(|error| error.to_string())?;
    Gpu::start(device, Owner::Library, options, &Shader::source).await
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
        max_storage_buffer_binding_size >= MIN_BINDING,
        max_buffer_size >= 2 * MIN_BINDING,
    }
    Ok(())
}
