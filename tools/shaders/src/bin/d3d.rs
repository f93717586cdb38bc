//! Compiles every shader with FXC and DXC as wgpu would, times them, and checks the fence.
//!
//! `d3d FOLDER COMMAND...` works in `FOLDER`, where `COMMAND` runs `compile.c` beside both DLLs.

#[path = "../../../../src/backend/gpu/shaders.rs"]
mod shaders;

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use naga::back::hlsl;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shaders::{LAST_RESORTS, NO_CULLING, NO_FENCE, Shader};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// FXC is wgpu's default on Direct3D 12, and runs at every start.
const MAX_FXC_SECONDS: f64 = 5.0;
/// For [`LAST_RESORTS`], which a driver that rounds to nearest never needs.
const MAX_FXC_SECONDS_IN_LAST_RESORT: f64 = 30.0;

#[derive(Clone, Copy, Debug)]
enum Compiler {
    Fxc,
    Dxc,
}

struct Compiled {
    /// Of processor time.
    seconds: f64,
    /// Float operations that the compiler has merged, or that a driver would be free to.
    unfenced: usize,
}

struct Driver {
    folder: PathBuf,
    command: Vec<String>,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or("usage: d3d FOLDER COMMAND...")?.into();
    let driver = Driver { folder, command: arguments.collect() };
    let mut failures = Vec::new();
    println!("| shader | FXC, s | DXC, s | unfenced outside culling |\n|---|---|---|---|");
    for shader in shaders::ALL {
        let fxc = driver.measure(Compiler::Fxc, shader)?;
        let dxc = driver.measure(Compiler::Dxc, shader)?;
        let (name, unfenced) = (shader.name, fxc.unfenced + dxc.unfenced);
        println!("| {name} | {:.1} | {:.1} | {unfenced} |", fxc.seconds, dxc.seconds);
        let is_last_resort = LAST_RESORTS.iter().any(|shader| shader.name == name);
        let most = if is_last_resort { MAX_FXC_SECONDS_IN_LAST_RESORT } else { MAX_FXC_SECONDS };
        if fxc.seconds > most {
            failures.push(format!("FXC takes over {most} s on {name}"));
        }
        if unfenced != 0 {
            failures.push(format!("the fence of {name} does not survive"));
        }
    }
    println!();
    for compiler in [Compiler::Fxc, Compiler::Dxc] {
        let bare = driver.compile(compiler, &shaders::MARK_FENCED, &[NO_CULLING, NO_FENCE])?;
        println!("Without the fence, {compiler:?} has {} unfenced in mark.", bare.unfenced);
        if bare.unfenced == 0 {
            failures.push(format!("the check on {compiler:?} passes even without the fence"));
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("; ").into()) }
}

impl Driver {
    /// The time of the real shader, and the count of one that does not cull.
    fn measure(&self, compiler: Compiler, shader: &Shader) -> Result<Compiled> {
        let mut whole = self.compile(compiler, shader, &[])?;
        if shader.source().contains(NO_CULLING.0) {
            whole.unfenced = self.compile(compiler, shader, &[NO_CULLING])?.unfenced;
        }
        Ok(whole)
    }

    fn compile(
        &self,
        compiler: Compiler,
        shader: &Shader,
        edits: &[(&str, &str)],
    ) -> Result<Compiled> {
        let (name, model) = match compiler {
            Compiler::Fxc => ("fxc", hlsl::ShaderModel::V5_1),
            Compiler::Dxc => ("dxc", hlsl::ShaderModel::V6_0),
        };
        let (text, entry) = to_hlsl(&shader.edited(edits)?, shader.entry, model)?;
        fs::write(self.folder.join("shader.hlsl"), text)?;
        // To a file, as Wine's server inherits a pipe and keeps it open.
        let log = File::create(self.folder.join("log"))?;
        let (program, arguments) = self.command.split_first().ok_or("no command was given")?;
        let status = Command::new(program)
            .args(arguments)
            .args([name, "shader.hlsl", &entry, "listing"])
            .current_dir(&self.folder)
            .stdout(log.try_clone()?)
            .stderr(log)
            .status()?;
        let log = fs::read_to_string(self.folder.join("log"))?;
        let seconds = log.lines().find_map(|line| line.strip_prefix("seconds "));
        let Some(seconds) = seconds.filter(|_| status.success()) else {
            eprintln!("{log}");
            return Err(format!("{name} failed on {}", shader.name).into());
        };
        let listing = fs::read_to_string(self.folder.join("listing"))?;
        let unfenced = match compiler {
            Compiler::Fxc => fused_in_dxbc(&listing),
            Compiler::Dxc => chained_in_dxil(&listing),
        };
        Ok(Compiled { seconds: seconds.trim().parse()?, unfenced })
    }
}

/// The text, and the entry point's name in it.
fn to_hlsl(wgsl: &str, entry: &str, shader_model: hlsl::ShaderModel) -> Result<(String, String)> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module)?;
    let options = hlsl::Options {
        shader_model,
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    let entry_point = Some((naga::ShaderStage::Compute, entry.into()));
    let (mut text, pipeline) = (String::new(), hlsl::PipelineOptions { entry_point });
    let written = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None)?;
    let name = written.entry_point_names.into_iter().next().ok_or("no entry point")??;
    Ok((text, name))
}

/// Counts the float multiply-adds and dot products.
fn fused_in_dxbc(listing: &str) -> usize {
    let opcodes = listing.lines().filter_map(|line| line.split_whitespace().next());
    opcodes.filter(|opcode| ["mad", "dp2", "dp3", "dp4"].contains(opcode)).count()
}

/// DXIL leaves fusing to the driver, so this counts the float additions that directly take the
/// result of other float arithmetic.
fn chained_in_dxil(listing: &str) -> usize {
    let (mut results, mut chained) = (HashSet::new(), 0);
    for line in listing.lines() {
        let words: Vec<_> = line.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        if let [result, "=", opcode @ ("fadd" | "fsub" | "fmul"), operands @ ..] = &words[..] {
            let takes_result = operands.iter().any(|operand| results.contains(operand));
            chained += usize::from(takes_result && *opcode != "fmul");
            results.insert(*result);
        }
    }
    chained
}
