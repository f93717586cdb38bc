//! The tests' seeded runs, whose hashes are the same on every backend and machine.

use anyhow::{Context, Result};
use serde_json::json;
use shockfront::Engine;
use wasm_bindgen::prelude::*;

use crate::host::{AbortSignal, Outcome, hex, record, until};
use crate::processor::Processor;
use crate::scenes::{self, Dice};
use crate::tally::{Tally, evaluate, step};
use crate::{rubble, solids, structures, worlds};

#[derive(Clone, Copy)]
enum Run {
    Queries,
    Cover,
    Steps,
    Collapse,
    Rubble,
}

struct Check {
    name: &'static str,
    run: Run,
    golden: u64,
    /// A state hash sees only what a device broke. Verification also reads back its sums of damage
    /// and its forces, and compares them with the reference's.
    is_verified: bool,
}

const fn check(name: &'static str, run: Run, golden: u64) -> Check {
    Check { name, run, golden, is_verified: false }
}

const STEPS: Check = check("steps", Run::Steps, worlds::GOLDEN_STATE_HASH);
const COLLAPSE: Check = check("collapse", Run::Collapse, structures::GOLDEN_COLLAPSE_HASH);
const CHECKS: [Check; 7] = [
    check("queries", Run::Queries, scenes::GOLDEN_HASH),
    check("cover", Run::Cover, solids::GOLDEN_COVER_HASH),
    STEPS,
    COLLAPSE,
    check("rubble", Run::Rubble, rubble::GOLDEN_RUBBLE_HASH),
    Check { name: "steps, verified", is_verified: true, ..STEPS },
    Check { name: "collapse, verified", is_verified: true, ..COLLAPSE },
];

#[wasm_bindgen(js_name = checkNames)]
pub fn check_names() -> Vec<String> {
    CHECKS.iter().map(|check| check.name.into()).collect()
}

#[wasm_bindgen(js_name = runCheck)]
pub async fn run_check(
    name: &str,
    processor: &Processor,
    signal: &AbortSignal,
) -> Outcome<JsValue> {
    let check = CHECKS.iter().find(|check| check.name == name).context("there is no such check")?;
    let engine = processor.engine_verifying_every(check.is_verified.into())?;
    let mut tally = Tally::default();
    let hash = match check.run {
        Run::Queries => queries(engine, &mut tally, signal).await?,
        Run::Cover => cover(engine, &mut tally).await?,
        Run::Steps => steps(engine, &mut tally, signal).await?,
        Run::Collapse => collapse(engine, &mut tally, signal).await?,
        Run::Rubble => heaps(engine, &mut tally, signal).await?,
    };
    record(&json!({
        "name": name,
        "backend": processor.backend().to_string(),
        "hash": hex(hash),
        "golden": hex(check.golden),
        "passed": hash == check.golden && tally.ran_on(processor.backend()),
        "tally": tally,
    }))
}

async fn queries(mut engine: Engine, tally: &mut Tally, signal: &AbortSignal) -> Result<u64> {
    let mut hashes = Vec::new();
    for (scene, queries) in scenes::golden_frames() {
        hashes.push(evaluate(&mut engine, &scene, &queries).await?.hash());
        tally.add(&mut engine);
        signal.pause().await?;
    }
    Ok(scenes::fold_hashes(hashes))
}

async fn cover(mut engine: Engine, tally: &mut Tally) -> Result<u64> {
    let (scene, queries, rays) = solids::golden_cover_frame();
    let hash = evaluate(&mut engine, &scene, &queries).await?.hash();
    tally.add(&mut engine);
    Ok(solids::hash_with_rays(hash, &mut engine, &scene, &rays))
}

async fn steps(engine: Engine, tally: &mut Tally, signal: &AbortSignal) -> Result<u64> {
    let (mut world, dice) = (worlds::town(engine, 1), &mut Dice::new(1));
    for _ in 0..12 {
        let queries = worlds::disturb(&mut world, dice);
        step(&mut world, &queries).await?;
        tally.add(world.engine_mut());
        signal.pause().await?;
    }
    Ok(world.state_hash()?)
}

async fn collapse(engine: Engine, tally: &mut Tally, signal: &AbortSignal) -> Result<u64> {
    let (mut world, dice) = (structures::site(engine, 1), &mut Dice::new(1));
    for frame in 0..20 {
        let blast = structures::collapse_blast(&mut world, dice, frame);
        step(&mut world, blast.as_slice()).await?;
        tally.add(world.engine_mut());
        signal.pause().await?;
    }
    Ok(world.state_hash()?)
}

async fn heaps(engine: Engine, tally: &mut Tally, signal: &AbortSignal) -> Result<u64> {
    let mut world = rubble::yard(engine);
    for _ in 0..rubble::YARD_STEPS {
        // Reading the pieces has a GPU send back the next step's. The host would otherwise replay them.
        world.rubble()?;
        let queries = rubble::yard_step(&mut world);
        step(&mut world, &queries).await?;
        until(|| world.poll_rubble()).await;
        tally.add(world.engine_mut());
        signal.pause().await?;
    }
    Ok(rubble::hash(&mut world))
}
