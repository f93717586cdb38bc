//! A faulty driver, made by editing the shaders before a real one compiles them.

use super::device::Turn;
use super::{Edit, edited};
use crate::backend::gpu::context::{Context, Owner};
use crate::backend::gpu::open::{Gpu, GpuOptions};
use crate::backend::gpu::passes::{Arithmetic, Compiler};
use crate::backend::gpu::shaders::Shader;

const HELPERS: &str = "
fn flushed(x: u32) -> u32 { return select(x, x & SIGN, biased_exponent(x) == 0u); }
fn flushed_float(x: u32) -> f32 { return bitcast<f32>(flushed(x)); }
fn flushed3(v: Vector) -> Vector { return Vector(flushed(v.x), flushed(v.y), flushed(v.z)); }
// Up to 24 ULP either way, depending on the bits.
fn skewed(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) + ((bitcast<u32>(x) * 2654435761u) >> 16u) % 49u - 24u);
}
";

/// The integer arithmetic, renamed and made to round toward zero.
fn chopping_arithmetic() -> String {
    let original = include_str!("../../../../shaders/arithmetic/soft.wgsl");
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let declared: Vec<_> = (original.lines())
        .filter_map(|line| {
            ["fn ", "struct ", "const ", "var<private> "].iter().find_map(|k| line.strip_prefix(k))
        })
        .filter_map(|rest| rest.split(|c| !is_word(c)).next())
        .collect();
    let rounding = " + 63u + ((aligned >> 7u) & 1u)";
    assert!(original.contains(rounding));
    let rename = |piece: &str| {
        let is_declared = declared.contains(&piece.trim_end_matches(|c| !is_word(c)));
        format!("{}{piece}", if is_declared { "chopped_" } else { "" })
    };
    original.replace(rounding, "").split_inclusive(|c| !is_word(c)).map(rename).collect()
}

pub struct Driver {
    pub context: Context,
    edits: Vec<Edit>,
    rewrite: fn(String) -> String,
}

impl Driver {
    pub fn new(turn: &Turn, habits: &[&[Edit]]) -> Self {
        Self {
            context: turn.gpu.compiled.context.fork(),
            edits: habits.concat(),
            rewrite: |source| source,
        }
    }

    /// Also passes each shader through `rewrite`.
    pub fn rewriting(self, rewrite: fn(String) -> String) -> Self {
        Self { rewrite, ..self }
    }

    pub fn source(&self, shader: &Shader) -> String {
        (self.rewrite)(edited(shader.source(), &self.edits)) + HELPERS + &chopping_arithmetic()
    }

    pub fn start(&self, options: &GpuOptions) -> Result<Gpu, String> {
        let Context { device, queue, .. } = &self.context;
        let source = &|shader: &Shader| self.source(shader);
        pollster::block_on(Gpu::start(
            (device.clone(), queue.clone()),
            Owner::Library,
            options,
            source,
        ))
    }

    /// With the fenced arithmetic, whatever the probe would say.
    pub fn unprobed(&self) -> Gpu {
        let compiler = Compiler { context: &self.context, source: &|shader| self.source(shader) };
        let options = &GpuOptions::default();
        pollster::block_on(Gpu::compile(&compiler, options, Arithmetic::Fenced, String::new()))
            .unwrap()
    }
}
