//! The compiled stages and their bindings.

use std::fmt;

use wgpu::{BindGroupLayout, BufferBindingType, ComputePipeline};

use crate::backend::gpu::context::Context;
use crate::backend::gpu::shaders;
use crate::backend::gpu::shaders::Shader;

pub const BIND_GROUPS: u32 = 4;
pub const STORAGE_BUFFERS: u32 = 8;
pub const WORKGROUP_SIZE: u32 = 128;
pub const WORKGROUP_BYTES: u32 = 2048;
/// A device with less workgroup memory leaves frames with cover to the CPU.
pub const COVER_WORKGROUP_BYTES: u32 = 11264;
/// A device with less labels the islands of only small graphs.
pub const ISLANDS_WORKGROUP_BYTES: u32 = 16352;

/// How the shaders compute. Both ways give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arithmetic {
    /// Hardware floats that the driver can neither fuse nor reorder, with extreme values redone in
    /// integers.
    Fenced,
    /// Binary32 done in integers throughout: slower, but exact however the driver rounds.
    Integer,
}

impl fmt::Display for Arithmetic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fenced => "fenced",
            Self::Integer => "integer",
        })
    }
}

pub struct Compiler<'a> {
    pub context: &'a Context,
    /// [`Shader::source`], or a test's altered copy.
    pub source: &'a dyn Fn(&Shader) -> String,
}

impl Compiler<'_> {
    /// With no `groups`, the layout is derived from the shader.
    pub fn pipeline(&self, shader: Shader, groups: &[&BindGroupLayout]) -> ComputePipeline {
        let (device, label) = (&self.context.device, Some(shader.name));
        let source = wgpu::ShaderSource::Wgsl((self.source)(&shader).into());
        let layout = (!groups.is_empty()).then(|| {
            device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &groups.iter().copied().map(Some).collect::<Vec<_>>(),
                immediate_size: 0,
            })
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: layout.as_ref(),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: Some(shader.entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                // Each stage writes its workgroup memory before reading it.
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        })
    }

    fn group(&self, bindings: &[BufferBindingType]) -> BindGroupLayout {
        let entries: Vec<_> = (0..)
            .zip(bindings)
            .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty,
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            })
            .collect();
        let descriptor =
            wgpu::BindGroupLayoutDescriptor { label: Some("shockfront"), entries: &entries };
        self.context.device.create_bind_group_layout(&descriptor)
    }
}

/// The pipelines that read solids, in the order that they run.
#[derive(Clone, Debug)]
pub struct CoverStage {
    pub surfaces: ComputePipeline,
    pub cover: ComputePipeline,
}

/// The pipelines of the stress solver.
#[derive(Clone, Debug)]
pub struct StressStage {
    pub begin: ComputePipeline,
    /// They set each level up, in this order.
    pub by_level: Vec<ComputePipeline>,
    pub iterate: ComputePipeline,
    /// They follow the iterations, in this order.
    pub overloads: [ComputePipeline; 2],
}

/// The pipelines of rubble, in the order that they run, and their one bind group.
#[derive(Clone, Debug)]
pub struct RubblePipelines {
    pub group: BindGroupLayout,
    pub stages: [ComputePipeline; shaders::RUBBLE.len()],
}

impl RubblePipelines {
    pub fn new(compiler: &Compiler) -> Self {
        let [read, write] = [true, false].map(|read_only| BufferBindingType::Storage { read_only });
        let bindings = [&[BufferBindingType::Uniform][..], &[read; 4], &[write; 4]].concat();
        let group = compiler.group(&bindings);
        Self { stages: shaders::RUBBLE.map(|shader| compiler.pipeline(shader, &[&group])), group }
    }
}

#[derive(Debug)]
pub struct Pipelines {
    pub batch_group: BindGroupLayout,
    /// The same, with tables that can be written.
    pub islands_group: BindGroupLayout,
    pub scratch_group: BindGroupLayout,
    /// One buffer that is only read: a page of graphs or of models.
    pub read_group: BindGroupLayout,
    /// One buffer that is written: a page of sums or of solves, a summary, or the counter.
    pub write_group: BindGroupLayout,
    pub match_blasts: ComputePipeline,
    pub make_pairs: ComputePipeline,
    pub measure: ComputePipeline,
    pub choose: ComputePipeline,
    pub walk: ComputePipeline,
    /// Absent when the driver is only trusted with integers.
    pub mark_fenced: Option<ComputePipeline>,
    /// By kind.
    pub mark_integer: [ComputePipeline; shaders::MARK_INTEGER.len()],
    pub count: ComputePipeline,
    pub scan: ComputePipeline,
    pub emit: ComputePipeline,
    pub damage: ComputePipeline,
    pub direct: ComputePipeline,
    pub islands: ComputePipeline,
    pub completion_counter: ComputePipeline,
}

impl Pipelines {
    pub fn new(compiler: &Compiler, arithmetic: Arithmetic) -> Self {
        let read = BufferBindingType::Storage { read_only: true };
        let write = BufferBindingType::Storage { read_only: false };
        let batch_group = compiler.group(&[BufferBindingType::Uniform, read, read, read, write]);
        let islands_group = compiler.group(&[BufferBindingType::Uniform, read, read, write, write]);
        let scratch_group = compiler.group(&[write, write]);
        let read_group = compiler.group(&[read]);
        let write_group = compiler.group(&[write]);
        let [batch, scratch, graphs, output] =
            [&batch_group, &scratch_group, &read_group, &write_group];
        let packing = |shader| compiler.pipeline(shader, &[batch, scratch, output]);
        let paged = |shader| compiler.pipeline(shader, &[batch, scratch, graphs]);
        let workgroup_bytes = compiler.context.device.limits().max_compute_workgroup_storage_size;
        let islands = match workgroup_bytes >= ISLANDS_WORKGROUP_BYTES {
            true => shaders::ISLANDS,
            false => shaders::SMALL_ISLANDS,
        };
        Self {
            match_blasts: compiler.pipeline(shaders::MATCH, &[batch, scratch]),
            make_pairs: compiler.pipeline(shaders::MAKE_PAIRS, &[batch, scratch]),
            measure: paged(shaders::MEASURE),
            choose: paged(shaders::CHOOSE),
            walk: paged(shaders::WALK),
            mark_fenced: (arithmetic == Arithmetic::Fenced).then(|| paged(shaders::MARK_FENCED)),
            mark_integer: shaders::MARK_INTEGER.map(paged),
            count: packing(shaders::COUNT),
            scan: packing(shaders::SCAN),
            emit: packing(shaders::EMIT),
            damage: compiler.pipeline(shaders::DAMAGE, &[batch, scratch, graphs, output]),
            // Group 2 is unused, but must not be a gap: wgpu would not bind group 3 again after
            // `damage`, and where bindings are numbered in one run its number would have moved.
            direct: compiler.pipeline(shaders::DIRECT, &[batch, scratch, output, output]),
            islands: compiler.pipeline(islands, &[&islands_group, scratch, graphs, output]),
            completion_counter: compiler.pipeline(shaders::COMPLETION_COUNTER, &[batch, output]),
            batch_group,
            islands_group,
            scratch_group,
            read_group,
            write_group,
        }
    }
}
