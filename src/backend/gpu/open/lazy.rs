//! The stages of cover and stress, which are compiled and tested when they are first needed.

use std::sync::OnceLock;

use wgpu::{BindGroupLayout, ComputePipeline};

use super::self_test;
use crate::Fault;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::passes::{Arithmetic, COVER_WORKGROUP_BYTES, Compiler, StressStage};
use crate::backend::gpu::shaders;
use crate::backend::gpu::shaders::Shader;
use crate::backend::gpu::submit::Compiled;

/// A shader with the source that it is to be compiled from.
#[derive(Debug)]
struct Deferred(Shader, String);

impl Deferred {
    async fn compile(
        &self,
        context: &Context,
        groups: &[&BindGroupLayout],
    ) -> Result<ComputePipeline, Fault> {
        let compiler = Compiler { context, source: &|_| self.1.clone() };
        context.compiled(|| compiler.pipeline(self.0, groups)).await
    }
}

#[derive(Debug)]
pub struct LazyStages {
    /// The forms to try, in order.
    cover_forms: Vec<Deferred>,
    iterate_forms: Vec<Deferred>,
    overloads: [Deferred; 2],
    cover: OnceLock<Result<ComputePipeline, Fault>>,
    stress: OnceLock<Result<StressStage, Fault>>,
}

impl LazyStages {
    pub fn new(compiler: &Compiler, arithmetic: Arithmetic) -> Self {
        let defer = |shader| Deferred(shader, (compiler.source)(&shader));
        let forms = |fenced, integer| {
            let fenced = (arithmetic == Arithmetic::Fenced).then_some(fenced);
            fenced.into_iter().chain([integer]).map(defer).collect()
        };
        Self {
            cover_forms: forms(shaders::COVER_FENCED, shaders::COVER_INTEGER),
            iterate_forms: forms(shaders::ITERATE_FENCED, shaders::ITERATE_INTEGER),
            overloads: [shaders::RATE, shaders::LIST_OVERLOADS].map(defer),
            cover: OnceLock::new(),
            stress: OnceLock::new(),
        }
    }

    /// The first call waits, unless the stage was [prepared](Self::prepare_cover).
    pub fn cover_stage(&self, gpu: &Compiled) -> Result<ComputePipeline, Fault> {
        self.cover.get_or_init(|| pollster::block_on(self.compile_cover(gpu))).clone()
    }

    /// The first call waits, unless the stage was [prepared](Self::prepare_stress).
    pub fn stress_stage(&self, gpu: &Compiled) -> Result<StressStage, Fault> {
        self.stress.get_or_init(|| pollster::block_on(self.compile_stress(gpu))).clone()
    }

    /// A failure is kept for the first frame that needs the stage.
    pub async fn prepare_cover(&self, gpu: &Compiled) {
        _ = self.cover.set(self.compile_cover(gpu).await);
    }

    /// A failure is kept for the first step that needs the stage.
    pub async fn prepare_stress(&self, gpu: &Compiled) {
        _ = self.stress.set(self.compile_stress(gpu).await);
    }

    async fn compile_cover(&self, gpu: &Compiled) -> Result<ComputePipeline, Fault> {
        let Compiled { context, pipelines, .. } = gpu;
        if context.device.limits().max_compute_workgroup_storage_size < COVER_WORKGROUP_BYTES {
            return Err(Fault::TooLarge);
        }
        let (groups, mut failure) = (
            [&pipelines.batch_group, &pipelines.scratch_group, &pipelines.read_group],
            String::new(),
        );
        for form in &self.cover_forms {
            let pipeline = form.compile(context, &groups).await?;
            let Some(error) = self_test::cover_error(gpu, pipeline.clone()).await? else {
                return Ok(pipeline);
            };
            failure = format!("{} fails a test frame: {error}", form.0.name);
            log::warn!("{failure}");
        }
        Err(Fault::Driver(failure))
    }

    async fn compile_stress(&self, gpu: &Compiled) -> Result<StressStage, Fault> {
        let Compiled { context, pipelines, .. } = gpu;
        let groups = [
            &pipelines.batch_group,
            &pipelines.scratch_group,
            &pipelines.read_group,
            &pipelines.write_group,
        ];
        let [rate, list] = self.overloads.each_ref().map(|shader| shader.compile(context, &groups));
        let (overloads, mut failure) = ([rate.await?, list.await?], String::new());
        for form in &self.iterate_forms {
            let stage = StressStage {
                iterate: form.compile(context, &groups).await?,
                overloads: overloads.clone(),
            };
            if self_test::solves_stress(gpu, stage.clone()).await? {
                return Ok(stage);
            }
            failure = format!("{} fails on a test structure", form.0.name);
            log::warn!("{failure}");
        }
        Err(Fault::Driver(failure))
    }
}
