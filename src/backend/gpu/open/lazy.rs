//! The stages of cover, stress and rubble, which are compiled and tested when they are first needed.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use wgpu::ComputePipeline;

use super::{rubble_test, self_test};
use crate::Fault;
use crate::backend::LateStage;
use crate::backend::gpu::context::BARRIERS_ARE_COHERENT;
use crate::backend::gpu::passes::{
    Arithmetic, COVER_WORKGROUP_BYTES, Compiler, CoverStage, Pipelines, RubblePipelines,
    StressStage,
};
use crate::backend::gpu::shaders;
use crate::backend::gpu::shaders::Shader;
use crate::backend::gpu::submit::Compiled;

/// A shader with the source that it is to be compiled from.
#[derive(Debug)]
struct Deferred {
    shader: Shader,
    source: String,
    pipeline: OnceLock<Result<ComputePipeline, Fault>>,
}

impl Deferred {
    async fn compile(&self, gpu: &Compiled, stage: LateStage) -> Result<ComputePipeline, Fault> {
        if let Some(known) = self.pipeline.get() {
            return known.clone();
        }
        let Compiled { context, pipelines, .. } = gpu;
        let Pipelines { batch_group, scratch_group, read_group, write_group, .. } = &**pipelines;
        let groups: &[_] = match stage {
            LateStage::Cover => &[batch_group, scratch_group, read_group],
            _ => &[batch_group, scratch_group, read_group, write_group],
        };
        let compiler = Compiler { context, source: &|_| self.source.clone() };
        let pipeline = context.compiled(|| compiler.pipeline(self.shader, groups)).await;
        self.pipeline.get_or_init(|| pipeline).clone()
    }
}

#[derive(Debug)]
pub struct LazyStages {
    /// The forms to try, in order.
    surface_forms: Vec<Deferred>,
    cover_forms: Vec<Deferred>,
    /// Each has an iteration, and then what sums stiffnesses ahead of the integers.
    stress_forms: Vec<Vec<Deferred>>,
    /// The stress shaders that have one form: those of its set-up, and then those of its overloads.
    stress_others: [Deferred; 5],
    cover: OnceLock<Result<CoverStage, Fault>>,
    stress: OnceLock<Result<StressStage, Fault>>,
    /// By entry point.
    rubble_sources: BTreeMap<&'static str, String>,
    untested_rubble: OnceLock<Result<RubblePipelines, Fault>>,
    rubble: OnceLock<Result<RubblePipelines, Fault>>,
}

impl LazyStages {
    pub fn new(compiler: &Compiler, arithmetic: Arithmetic) -> Self {
        let defer = |shader| {
            let mut source = (compiler.source)(&shader);
            if compiler.context.is_coherent && !BARRIERS_ARE_COHERENT {
                source = source.replace(shaders::COHERENT.0, shaders::COHERENT.1);
            }
            Deferred { shader, source, pipeline: OnceLock::new() }
        };
        let forms = |fenced, integer| {
            let fenced = (arithmetic == Arithmetic::Fenced).then_some(fenced);
            fenced.into_iter().chain([integer]).map(defer).collect()
        };
        let fenced_stress = (arithmetic == Arithmetic::Fenced)
            .then(|| [shaders::ITERATE_FENCED, shaders::SUM_STIFFNESSES_FENCED].map(defer).into());
        Self {
            surface_forms: forms(shaders::SURFACES_FENCED, shaders::SURFACES_INTEGER),
            cover_forms: forms(shaders::COVER_FENCED, shaders::COVER_INTEGER),
            stress_forms: fenced_stress
                .into_iter()
                .chain([vec![defer(shaders::ITERATE_INTEGER)]])
                .collect(),
            stress_others: [
                shaders::BEGIN_SOLVES,
                shaders::SUM_STIFFNESSES,
                shaders::FACTOR_SUMS,
                shaders::RATE,
                shaders::LIST_OVERLOADS,
            ]
            .map(defer),
            cover: OnceLock::new(),
            stress: OnceLock::new(),
            rubble_sources: shaders::RUBBLE.map(|it| (it.entry, (compiler.source)(&it))).into(),
            untested_rubble: OnceLock::new(),
            rubble: OnceLock::new(),
        }
    }

    /// Whether the stage has been compiled and tested.
    pub fn is_ready(&self, stage: LateStage) -> bool {
        match stage {
            LateStage::Cover => self.cover.get().is_some(),
            LateStage::Stress => self.stress.get().is_some(),
            LateStage::Rubble => self.rubble.get().is_some(),
        }
    }

    /// Compiles the stage's first form, and submits nothing. A failure is kept for its self-test.
    pub async fn compile_untested(&self, gpu: &Compiled, stage: LateStage) {
        let (form, others) = match stage {
            LateStage::Cover => (&self.cover_forms[..1], &self.surface_forms[..1]),
            LateStage::Stress => (&self.stress_forms[0][..], &self.stress_others[..]),
            LateStage::Rubble => return drop(self.untested_rubble(gpu).await),
        };
        for shader in form.iter().chain(others) {
            _ = shader.compile(gpu, stage).await;
        }
    }

    /// The first call waits, unless the stage was [prepared](Self::prepare_cover).
    pub fn cover_stage(&self, gpu: &Compiled) -> Result<CoverStage, Fault> {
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

    /// The first call waits, unless the stage was [prepared](Self::prepare_rubble).
    pub fn rubble_stage(&self, gpu: &Compiled) -> Result<RubblePipelines, Fault> {
        self.rubble.get_or_init(|| pollster::block_on(self.compile_rubble(gpu))).clone()
    }

    /// A failure is kept for the first step that needs the stage.
    pub async fn prepare_rubble(&self, gpu: &Compiled) {
        _ = self.rubble.set(self.compile_rubble(gpu).await);
    }

    async fn untested_rubble(&self, gpu: &Compiled) -> Result<RubblePipelines, Fault> {
        if let Some(known) = self.untested_rubble.get() {
            return known.clone();
        }
        let source = &|shader: &Shader| self.rubble_sources[shader.entry].clone();
        let compiler = Compiler { context: &gpu.context, source };
        let pipelines = gpu.context.compiled(|| RubblePipelines::new(&compiler)).await;
        self.untested_rubble.get_or_init(|| pipelines).clone()
    }

    async fn compile_rubble(&self, gpu: &Compiled) -> Result<RubblePipelines, Fault> {
        let pipelines = self.untested_rubble(gpu).await?;
        match rubble_test::moves_rubble(gpu, pipelines.clone()).await? {
            true => Ok(pipelines),
            false => Err(Fault::Driver("the rubble shaders fail a test tick".into())),
        }
    }

    async fn compile_cover(&self, gpu: &Compiled) -> Result<CoverStage, Fault> {
        if gpu.context.device.limits().max_compute_workgroup_storage_size < COVER_WORKGROUP_BYTES {
            return Err(Fault::TooLarge);
        }
        let mut failure = String::new();
        for (surfaces, form) in self.surface_forms.iter().zip(&self.cover_forms) {
            let stage = CoverStage {
                surfaces: surfaces.compile(gpu, LateStage::Cover).await?,
                cover: form.compile(gpu, LateStage::Cover).await?,
            };
            let Some(error) = self_test::cover_error(gpu, stage.clone()).await? else {
                return Ok(stage);
            };
            failure = format!("{} fails a test frame: {error}", form.shader.name);
            log::warn!("{failure}");
        }
        Err(Fault::Driver(failure))
    }

    async fn compile_stress(&self, gpu: &Compiled) -> Result<StressStage, Fault> {
        let [begin, sum, factor, rate, list] =
            self.stress_others.each_ref().map(|shader| shader.compile(gpu, LateStage::Stress));
        let (begin, by_level) = (begin.await?, [sum.await?, factor.await?]);
        let (overloads, mut failure) = ([rate.await?, list.await?], String::new());
        for (form, first_sums) in self.stress_forms.iter().filter_map(|form| form.split_first()) {
            let mut stage = StressStage {
                begin: begin.clone(),
                by_level: by_level.to_vec(),
                iterate: form.compile(gpu, LateStage::Stress).await?,
                overloads: overloads.clone(),
            };
            for shader in first_sums {
                stage.by_level.insert(0, shader.compile(gpu, LateStage::Stress).await?);
            }
            if self_test::solves_stress(gpu, stage.clone()).await? {
                return Ok(stage);
            }
            failure = format!("{} fails on a test structure", form.shader.name);
            log::warn!("{failure}");
        }
        Err(Fault::Driver(failure))
    }
}
