//! `peer [LEVEL.json ...]` times `bevy_carnage` and shockfront's CPU backend on each level, or on the
//! five generated ones. It prints JSON for the charts, and a table on standard error.

mod carnage;

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use bevy_carnage::BondGraph;
use carnage::Call;
use serde_json::json;
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Config, Engine, Scene};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The contenders take turns, so that a busy moment on the machine slows them all.
const ROUNDS: usize = 9;
const SECONDS_A_TURN: f64 = 0.15;

fn main() -> Result<()> {
    let files: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let mut levels = Vec::new();
    for file in &files {
        levels
            .push((file.file_stem().unwrap_or_default().display().to_string(), Level::load(file)?));
    }
    for standard in Standard::ALL.iter().filter(|_| files.is_empty()) {
        levels.push((standard.to_string(), standard.generate(1)?));
    }
    eprintln!(
        "level         pairs       hits  carnage ms   1 thread ms  (ratio)  2 threads ms  (ratio)"
    );
    let rows = levels.iter().map(|(name, level)| race(name, level)).collect::<Result<Vec<_>>>()?;
    println!("{}", json!(rows));
    Ok(())
}

fn race(name: &str, level: &Level) -> Result<serde_json::Value> {
    let graphs = level.graphs.iter().map(|entry| carnage::graph(&entry.graph));
    let graphs = graphs.collect::<serde_json::Result<Vec<_>>>()?;
    let (calls, scene, frames) = (carnage::calls(level), level.scene()?, level.frames.len().max(1));
    let engine = |threads| Engine::new(Config::from(Backend::Cpu).with_threads(threads));
    let mut engines = [engine(1)?, engine(2)?];
    let mut hits = 0;
    for engine in &mut engines {
        hits = require_agreement(level, &scene, engine, &calls, &graphs)? / frames;
    }

    let mut passes = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        take_turn(&mut passes[0], || {
            calls.iter().for_each(|call| _ = black_box(call.run(&graphs)))
        });
        for (engine, passes) in engines.iter_mut().zip(&mut passes[1..]) {
            let frames = || level.frames.iter();
            take_turn(passes, || {
                frames().for_each(|frame| _ = black_box(engine.evaluate(&scene, &frame.queries)))
            });
        }
    }
    let [theirs, one, two] = passes.map(|mut passes| {
        passes.sort_by(f64::total_cmp);
        passes[passes.len() / 2] * 1e3 / frames as f64
    });
    let pairs = calls.len() / frames;
    eprintln!(
        "{name:11} {pairs:7} {hits:10} {theirs:11.3} {one:13.3} {:7.1}x {two:13.3} {:7.1}x",
        theirs / one,
        theirs / two
    );
    Ok(
        json!({"level": name, "pairs": pairs, "hits": hits, "bevy_carnage_ms": theirs, "one_thread_ms": one, "two_threads_ms": two}),
    )
}

fn take_turn(passes: &mut Vec<f64>, mut pass: impl FnMut()) {
    let turn = Instant::now();
    while turn.elapsed().as_secs_f64() < SECONDS_A_TURN {
        let start = Instant::now();
        pass();
        passes.push(start.elapsed().as_secs_f64());
    }
}

/// Every hit must be the same to the bit. Returns how many there are.
fn require_agreement(
    level: &Level,
    scene: &Scene,
    engine: &mut Engine,
    calls: &[Call],
    graphs: &[BondGraph],
) -> Result<usize> {
    let mut total = 0;
    for (index, frame) in level.frames.iter().enumerate() {
        let hits = engine.evaluate(scene, &frame.queries)?;
        let mut ours =
            hits.iter().map(|hit| (hit.query, hit.object.index(), hit.bond, hit.severity));
        for call in calls.iter().filter(|call| call.frame == index) {
            for (bond, severity) in call.run(graphs).iter() {
                let (theirs, ours) = ((call.query, call.object, bond.0, severity), ours.next());
                if ours != Some(theirs) {
                    return Err(format!(
                        "frame {index}: bevy_carnage has {theirs:?}, shockfront {ours:?}"
                    )
                    .into());
                }
            }
        }
        if let Some(extra) = ours.next() {
            return Err(format!("frame {index}: only shockfront has {extra:?}").into());
        }
        total += hits.len();
    }
    Ok(total)
}
