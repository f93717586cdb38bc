//! The adapter that GPU tests run on.
#![allow(dead_code, reason = "the crate's own tests use another part of this")]

use std::io::Write;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use shockfront::gpu::wgpu30::wgpu;
use shockfront::gpu::{Arithmetic, Gpu, GpuOptions};
use shockfront::{Backend, DeviceStats, Engine};

/// One test's turn on the adapter. GL allows a context to only one thread at a time.
pub struct Turn {
    pub gpu: Gpu,
    _lock: MutexGuard<'static, ()>,
}

/// `None`, with a visible note, if there is no adapter; a failure if one is required.
pub fn turn() -> Option<Turn> {
    static LOCK: Mutex<()> = Mutex::new(());
    static GPU: OnceLock<shockfront::Result<Gpu>> = OnceLock::new();
    let lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    match GPU.get_or_init(|| Gpu::open(&GpuOptions::default())) {
        Ok(gpu) => Some(Turn { gpu: gpu.clone(), _lock: lock }),
        Err(error) => {
            let required = std::env::var("SHOCKFRONT_REQUIRE_GPU").is_ok_and(|value| value == "1");
            assert!(!required, "SHOCKFRONT_REQUIRE_GPU is set, but {error}");
            let test = std::thread::current().name().unwrap_or("a GPU test").to_owned();
            // Written directly, as the harness hides what `eprintln!` prints.
            _ = writeln!(std::io::stderr(), "SKIPPED {test}: {error}");
            None
        }
    }
}

impl Turn {
    pub fn engine(&self) -> Engine {
        engine_on(self.gpu.clone())
    }

    /// An engine for the probe's arithmetic, and one for integers.
    pub fn both_arithmetics(&self) -> [Engine; 2] {
        static INTEGER: OnceLock<Gpu> = OnceLock::new();
        let options = GpuOptions::default().with_arithmetic(Arithmetic::Integer);
        [self.engine(), engine_on(INTEGER.get_or_init(|| Gpu::open(&options).unwrap()).clone())]
    }

    /// A new device on the same adapter, as a game would make it.
    pub fn game_device(&self, limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let instance = wgpu::Instance::new(descriptor);
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let wanted = self.gpu.adapter();
        let adapter = adapters.iter().find(|adapter| {
            let info = adapter.get_info();
            info.name == wanted.name && info.backend.to_str() == wanted.api
        });
        let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
        pollster::block_on(adapter.unwrap().request_device(&descriptor)).unwrap()
    }

    pub fn gpu_with(&self, limits: wgpu::Limits) -> Gpu {
        let (device, queue) = self.game_device(limits);
        Gpu::from_wgpu30(device, queue, &GpuOptions::default()).unwrap()
    }
}

pub fn engine_on(gpu: Gpu) -> Engine {
    Engine::with_gpu(Backend::Gpu, gpu).unwrap()
}

/// The last frame's figures. It must have run on the GPU.
pub fn device_stats(engine: &Engine) -> DeviceStats {
    engine.stats().device.clone().expect("the frame did not run on the GPU")
}

/// WebGPU's default limits, but with bindings of 16 KiB and dispatches of 3 workgroups.
pub fn tiny_limits() -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffer_binding_size: 16 << 10,
        max_buffer_size: 32 << 10,
        max_compute_workgroups_per_dimension: 3,
        ..Default::default()
    }
}
