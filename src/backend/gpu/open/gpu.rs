//! Compiles the shaders on a device, and finds the fastest arithmetic that is exact on it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::adapter::{Adapter, check_limits};
use super::lazy::LazyStages;
use super::options::{GpuOptions, Probe};
use super::{probe, self_test};
use crate::Fault;
use crate::backend::gpu::context::{Context, Owner};
use crate::backend::gpu::guard::discard;
use crate::backend::gpu::memory::CAN_WAIT;
use crate::backend::gpu::passes::{Arithmetic, Compiler, Pipelines};
use crate::backend::gpu::shaders::Shader;
use crate::backend::gpu::submit::Compiled;

const HARDWARE_TIME_LIMIT: Duration = Duration::from_secs(5);
const SOFTWARE_TIME_LIMIT: Duration = Duration::from_secs(120);

/// A device with the shaders compiled and found exact on it. Clones share both.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) compiled: Compiled,
    pub(crate) lazy: Arc<LazyStages>,
    pub(crate) adapter: Adapter,
    pub(crate) probe: Probe,
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("adapter", self.adapter()).field("probe", &self.probe).finish()
    }
}

impl Gpu {
    /// The adapter that the device is on.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The arithmetic in use, and why.
    pub fn probe(&self) -> &Probe {
        &self.probe
    }

    /// Takes the first arithmetic that passes both the probe and the self-test.
    ///
    /// It waits for the device wherever a thread can, and is pending only in a browser.
    pub(crate) async fn start(
        (device, queue): (wgpu::Device, wgpu::Queue),
        owner: Owner,
        options: &GpuOptions,
        source: &dyn Fn(&Shader) -> String,
    ) -> Result<Self, String> {
        check_limits(&device.limits())?;
        let is_software = Adapter::new(&device.adapter_info()).is_software;
        let usual_limit = if is_software { SOFTWARE_TIME_LIMIT } else { HARDWARE_TIME_LIMIT };
        let time_limit = options.time_limit.unwrap_or(usual_limit);
        let context =
            Context::new(device, queue, owner, time_limit, options.stress_bytes.unwrap_or(1 << 30));
        let compiler = Compiler { context: &context, source };
        let outcome = Self::choose_arithmetic(&compiler, options).await;
        if let Ok(Ok(gpu)) = &outcome {
            if options.cover || !CAN_WAIT {
                gpu.lazy.prepare_cover(&gpu.compiled).await;
            }
            if options.stress || !CAN_WAIT {
                gpu.lazy.prepare_stress(&gpu.compiled).await;
            }
            if options.rubble || !CAN_WAIT {
                gpu.lazy.prepare_rubble(&gpu.compiled).await;
            }
        }
        context.resume_game_panic();
        if let Err(fault) = &outcome {
            discard(context, fault);
        }
        outcome.map_err(|fault| fault.to_string())?
    }

    async fn choose_arithmetic(
        compiler: &Compiler<'_>,
        options: &GpuOptions,
    ) -> Result<Result<Self, String>, Fault> {
        let sums = probe::sums();
        // The fenced arithmetic leans on the integer one, so that must pass in any case.
        if let Some(error) = probe::first_error(compiler, Arithmetic::Integer, &sums).await? {
            return Ok(Err(error));
        }
        let reason = if options.arithmetic == Some(Arithmetic::Integer) {
            "it was asked for".into()
        } else {
            let fenced = match probe::first_error(compiler, Arithmetic::Fenced, &sums).await? {
                Some(error) => Err(error),
                None => {
                    let passed = "exact on ties, fusion, subnormals, division and square root";
                    Self::compile(compiler, options, Arithmetic::Fenced, passed.into())
                        .await?
                        .self_test()
                        .await?
                }
            };
            match fenced {
                Err(error) if options.arithmetic.is_none() => error,
                settled => return Ok(settled),
            }
        };
        Self::compile(compiler, options, Arithmetic::Integer, reason).await?.self_test().await
    }

    pub(crate) async fn compile(
        compiler: &Compiler<'_>,
        options: &GpuOptions,
        arithmetic: Arithmetic,
        reason: String,
    ) -> Result<Self, Fault> {
        let context = Arc::new(compiler.context.fork());
        let pipelines = context.compiled(|| Pipelines::new(compiler, arithmetic)).await?;
        let has_timestamps = context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let timestamps = options.timestamps && has_timestamps;
        Ok(Self {
            adapter: Adapter::new(&context.device.adapter_info()),
            probe: Probe { arithmetic, reason, round_trip: Duration::ZERO },
            lazy: Arc::new(LazyStages::new(compiler, arithmetic)),
            compiled: Compiled { context, pipelines: Arc::new(pipelines), timestamps },
        })
    }

    async fn self_test(mut self) -> Result<Result<Self, String>, Fault> {
        Ok(match self_test::run(&self.compiled).await? {
            Ok(round_trip) => {
                self.probe.round_trip = round_trip;
                Ok(self)
            }
            Err(error) => {
                Err(format!("{} arithmetic fails a test frame: {error}", self.probe.arithmetic))
            }
        })
    }
}
