//! Works out the tests' golden hashes on every host backend, and fails if one differs.
//!
//! `.ci/full platforms` runs it under qemu and under node.

#[path = "../../../tests/author/golden.rs"]
mod fracture;
mod host;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/rubble.rs"]
mod rubble;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/scenes.rs"]
mod scenes;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/solids.rs"]
mod solids;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/structures.rs"]
mod structures;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/worlds.rs"]
mod worlds;

use std::process::ExitCode;

use shockfront::{Backend, Config, Engine, Result, SimdLevel, World};

fn check(name: &str, actual: u64, expected: u64) -> bool {
    let verdict = if actual == expected { "ok".into() } else { format!("NOT {expected:016x}") };
    host::print(&format!("  {name:12} {actual:016x} {verdict}"));
    actual == expected
}

fn check_backend(config: &Config) -> Result<bool> {
    let mut engine = Engine::new(config.clone())?;
    host::print(&format!("{} as {}", config.backend, engine.description()));
    let hits = scenes::golden_hash(&mut engine);
    let cover = solids::golden_cover_hash(&mut engine);
    let mut world = worlds::town(engine, 1);
    worlds::play(&mut world, 1, 12);
    let mut loaded = World::new(Engine::new(config.clone())?);
    loaded.load(&world.save()?)?;
    let collapse = structures::collapse_hash(Engine::new(config.clone())?);
    let heaps = rubble::golden_rubble_hash(Engine::new(config.clone())?);
    let incidents = world.engine_mut().take_incidents();
    incidents.iter().for_each(|incident| host::print(&format!("  {incident}")));
    Ok(check("hits", hits, scenes::GOLDEN_HASH)
        & check("cover", cover, solids::GOLDEN_COVER_HASH)
        & check("world", world.state_hash()?, worlds::GOLDEN_STATE_HASH)
        & check("loaded world", loaded.state_hash()?, worlds::GOLDEN_STATE_HASH)
        & check("collapse", collapse, structures::GOLDEN_COLLAPSE_HASH)
        & check("rubble", heaps, rubble::GOLDEN_RUBBLE_HASH)
        & incidents.is_empty())
}

fn main() -> Result<ExitCode> {
    host::show_panics();
    let mut configs =
        vec![Backend::Reference.into(), Config::from(Backend::Auto).with_verify_every(1)];
    for simd in SimdLevel::available() {
        let config = Config::from(Backend::Cpu).with_simd(simd);
        configs.extend([1, 3].map(|threads| config.clone().with_threads(threads)));
    }
    let mut all_equal = true;
    for config in &configs {
        all_equal &= check_backend(config)?;
    }
    host::print("authoring");
    all_equal &= check("fracture", fracture::fracture_hash(7), fracture::GOLDEN_FRACTURE_HASH);
    all_equal &= check("assembly", fracture::assembly_hash(), fracture::GOLDEN_ASSEMBLY_HASH);
    all_equal &= check("sections", fracture::section_hash(), fracture::GOLDEN_SECTION_HASH);
    all_equal &= check("mesh", fracture::mesh_hash(), fracture::GOLDEN_MESH_HASH);
    Ok(if all_equal { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
