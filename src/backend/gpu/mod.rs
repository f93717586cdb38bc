//! The GPU backend: the only code that calls wgpu.

mod adapter;
mod batch;
mod buffers;
mod context;
mod damage;
mod graphs;
mod heap;
mod input;
mod layout;
mod masks;
mod order;
mod pipelines;
mod probe;
mod runner;
mod self_test;
mod shaders;
mod stages;
mod sums;
#[cfg(test)]
pub(crate) mod tests;
mod timer;
pub(crate) mod wgpu30;

use std::fmt;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

pub use adapter::{Adapter, DeviceReport, devices};
use context::Context;
pub(crate) use damage::Break;
use pipelines::{Compiler, Pipelines};
pub use probe::Arithmetic;
pub(crate) use runner::{Flight, Runner};
use shaders::Shader;
pub(crate) use sums::DeviceSums;

use crate::{Error, Fault, Result};

const HARDWARE_TIME_LIMIT: Duration = Duration::from_secs(5);
const SOFTWARE_TIME_LIMIT: Duration = Duration::from_secs(120);

/// How to use a GPU.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// The only arithmetic to accept. By default the probe picks the fastest that is exact.
    pub arithmetic: Option<Arithmetic>,
    /// How long the device may take to answer before the CPU takes over. By default 5 seconds, or
    /// 2 minutes on a software adapter.
    pub time_limit: Option<Duration>,
    /// Whether to time each stage, if the device has timestamp queries. Off by default.
    pub timestamps: bool,
}

impl GpuOptions {
    /// Sets [`Self::arithmetic`].
    #[must_use]
    pub fn with_arithmetic(self, arithmetic: Arithmetic) -> Self {
        Self { arithmetic: Some(arithmetic), ..self }
    }

    /// Sets [`Self::time_limit`].
    #[must_use]
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit: Some(time_limit), ..self }
    }

    /// Sets [`Self::timestamps`].
    #[must_use]
    pub fn with_timestamps(self, timestamps: bool) -> Self {
        Self { timestamps, ..self }
    }
}

/// What the start-up probe found on a device that passed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// The arithmetic in use.
    pub arithmetic: Arithmetic,
    /// Why: what it passed, or what the faster one failed.
    pub reason: String,
    /// How long a trivial frame took, from submitting it to reading its hits.
    pub round_trip: Duration,
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} arithmetic: {}", self.arithmetic, self.reason)
    }
}

/// A device with the shaders compiled and found exact on it. Clones share both.
#[derive(Clone)]
pub struct Gpu {
    compiled: Arc<Compiled>,
    adapter: Adapter,
    probe: Probe,
    time_limit: Duration,
    timestamps: bool,
}

struct Compiled {
    context: Context,
    pipelines: Pipelines,
}

impl Gpu {
    /// Opens the best adapter that passes the probe, a software one if there is no other.
    /// `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` narrow the choice.
    ///
    /// # Errors
    /// No adapter can be used. The message gives the reason for each.
    pub fn open(options: &GpuOptions) -> Result<Self> {
        adapter::open_best(options, true).map_err(Error::Unavailable)
    }

    pub(crate) fn open_hardware(options: &GpuOptions) -> Result<Self> {
        adapter::open_best(options, false).map_err(Error::Unavailable)
    }

    /// The adapter that the device is on.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The arithmetic in use, and why.
    pub fn probe(&self) -> &Probe {
        &self.probe
    }

    /// Takes the first arithmetic that passes both the probe and the self-test.
    fn start(
        device: wgpu::Device,
        queue: wgpu::Queue,
        options: &GpuOptions,
        source: &dyn Fn(&Shader) -> String,
    ) -> Result<Self, String> {
        adapter::check_limits(&device.limits())?;
        let is_software = Adapter::new(&device.adapter_info()).is_software;
        let usual_limit = if is_software { SOFTWARE_TIME_LIMIT } else { HARDWARE_TIME_LIMIT };
        let context = Context::new(device, queue, options.time_limit.unwrap_or(usual_limit));
        let compiler = Compiler { context: &context, source };
        let outcome = Self::choose_arithmetic(&compiler, options);
        if let Err(fault) = &outcome {
            discard(context, fault);
        }
        outcome.map_err(|fault| fault.to_string())?
    }

    fn choose_arithmetic(
        compiler: &Compiler,
        options: &GpuOptions,
    ) -> Result<Result<Self, String>, Fault> {
        let sums = probe::sums();
        // The fenced arithmetic leans on the integer one, so that must pass in any case.
        if let Some(error) = probe::first_error(compiler, Arithmetic::Integer, &sums)? {
            return Ok(Err(error));
        }
        let reason = if options.arithmetic == Some(Arithmetic::Integer) {
            "it was asked for".into()
        } else {
            let fenced = match probe::first_error(compiler, Arithmetic::Fenced, &sums)? {
                Some(error) => Err(error),
                None => {
                    let passed = "exact on ties, fusion, subnormals, division and square root";
                    Self::compile(compiler, options, Arithmetic::Fenced, passed.into())?
                        .self_test()?
                }
            };
            match fenced {
                Err(error) if options.arithmetic.is_none() => error,
                settled => return Ok(settled),
            }
        };
        Self::compile(compiler, options, Arithmetic::Integer, reason)?.self_test()
    }

    fn compile(
        compiler: &Compiler,
        options: &GpuOptions,
        arithmetic: Arithmetic,
        reason: String,
    ) -> Result<Self, Fault> {
        let time_limit = compiler.context.time_limit;
        let context = compiler.context.fork(time_limit);
        let pipelines = context.guarded(|| Ok(Pipelines::new(compiler, arithmetic)))?;
        let has_timestamps = context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        Ok(Self {
            adapter: Adapter::new(&context.device.adapter_info()),
            probe: Probe { arithmetic, reason, round_trip: Duration::ZERO },
            time_limit,
            timestamps: options.timestamps && has_timestamps,
            compiled: Arc::new(Compiled { context, pipelines }),
        })
    }

    fn self_test(mut self) -> Result<Result<Self, String>, Fault> {
        Ok(match self_test::run(&self)? {
            Ok(round_trip) => {
                self.probe.round_trip = round_trip;
                Ok(self)
            }
            Err(error) => {
                Err(format!("{} arithmetic fails a test frame: {error}", self.probe.arithmetic))
            }
        })
    }

    fn context(&self) -> &Context {
        &self.compiled.context
    }

    fn pipelines(&self) -> &Pipelines {
        &self.compiled.pipelines
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("adapter", self.adapter()).field("probe", &self.probe).finish()
    }
}

/// Drops the owner of a failed device's queue. That waits for the device, and may panic.
pub(crate) fn discard(owner: impl Send + 'static, fault: &Fault) {
    let owner = ManuallyDrop::new(owner);
    let drop_it = move || drop(ManuallyDrop::into_inner(owner));
    if *fault == Fault::TimedOut {
        // The wait may never end. If no thread can be had for it, the owner leaks.
        _ = std::thread::Builder::new().spawn(drop_it);
    } else {
        _ = catch_unwind(AssertUnwindSafe(drop_it));
    }
}
