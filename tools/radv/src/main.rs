//! Compiles every shader for an AMD chip, prints its size, and fails if exact code was fused.
//!
//! `RADV_FORCE_FAMILY=navi21 cargo run` needs Mesa's RADV driver but no card.

mod driver;
#[path = "../../../src/backend/gpu/shaders.rs"]
mod shaders;

use driver::{Binding, Compiled, Driver};
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shaders::{NO_CULLING, NO_FENCE, Shader};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const KINDS: [&str; 5] = ["RADIAL", "CAPSULE", "DIRECTIONAL", "BLADE", "SPREAD"];

fn main() -> Result<()> {
    let driver = Driver::open()?;
    println!("{}\n", driver.chip);
    println!("| shader | instructions | vector registers | fused outside culling |");
    println!("|---|---|---|---|");
    let mut total_fused = 0;
    for shader in shaders::ALL {
        let whole = compile(&driver, shader, &[])?;
        let culls = shader.source().contains(NO_CULLING.0);
        let fused =
            if culls { fused(&compile(&driver, shader, &[NO_CULLING])?) } else { fused(&whole) };
        let Compiled { instructions, vector_registers, .. } = whole;
        println!("| {} | {instructions} | {vector_registers} | {fused} |", shader.name);
        total_fused += fused;
    }

    println!("\n| mark (fenced), one kind only | instructions |\n|---|---|");
    for kind in KINDS {
        let edit = ("ONLY_KIND = NONE;", &*format!("ONLY_KIND = {kind};"));
        let fenced = compile(&driver, &shaders::MARK_FENCED, &[edit])?.instructions;
        println!("| {} | {fenced} |", kind.to_lowercase());
    }

    let unfenced = fused(&compile(&driver, &shaders::MARK_FENCED, &[NO_CULLING, NO_FENCE])?);
    println!("\nWithout the fence, mark has {unfenced} fused instructions.");
    if unfenced == 0 {
        return Err("nothing is fused even without the fence, so this check proves nothing".into());
    }
    if total_fused != 0 {
        return Err(format!("{total_fused} fused instructions on the result path").into());
    }
    Ok(())
}

fn compile(driver: &Driver, shader: &Shader, edits: &[(&str, &str)]) -> Result<Compiled> {
    let module = naga::front::wgsl::parse_str(&shader.edited(edits)?)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module)?;
    let options = spv::Options {
        lang_version: (1, 3),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    let entry = spv::PipelineOptions {
        shader_stage: naga::ShaderStage::Compute,
        entry_point: shader.entry.into(),
    };
    let spirv = spv::write_vec(&module, &info, &options, Some(&entry))?;
    let bindings: Vec<_> = module
        .global_variables
        .iter()
        .filter_map(|(_, variable)| {
            let place = variable.binding.as_ref()?;
            let uniform = variable.space == naga::AddressSpace::Uniform;
            Some(Binding { group: place.group, index: place.binding, uniform })
        })
        .collect();
    driver.compile(&spirv, shader.entry, &bindings)
}

/// Counts the float multiply-add instructions.
fn fused(compiled: &Compiled) -> usize {
    let opcodes = compiled.assembly.lines().filter_map(|line| line.split_whitespace().next());
    opcodes
        .filter(|opcode| ["v_fma", "v_mad", "v_mac"].iter().any(|stem| opcode.starts_with(stem)))
        .filter(|opcode| opcode.contains("f32"))
        .count()
}
