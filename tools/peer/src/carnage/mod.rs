//! Queries with `bevy_carnage` and with shockfront's CPU backend.

mod calls;

use std::hint::black_box;

use bevy_carnage::BondGraph;
use calls::Call;
use serde_json::{Value, json};
use shockfront::bench::timed;
use shockfront::level::{Level, Standard};
use shockfront::{Engine, Scene};

use crate::{HARNESS, Result, engine, levels};

const LEVELS: [Standard; 5] =
    [Standard::Skirmish, Standard::City, Standard::Metropolis, Standard::Barrage, Standard::Towers];

pub fn compare(files: &[String]) -> Result<Vec<Value>> {
    let levels = levels(files, &LEVELS)?;
    eprintln!(
        "level         pairs       hits  carnage ms   1 thread ms  (ratio)  2 threads ms  (ratio)"
    );
    levels.iter().map(|(name, level)| race(name, level)).collect()
}

fn race(name: &str, level: &Level) -> Result<Value> {
    let graphs = level.graphs.iter().map(|entry| calls::graph(&entry.graph));
    let graphs = graphs.collect::<serde_json::Result<Vec<_>>>()?;
    let (calls, scene, frames) = (calls::calls(level), level.scene()?, level.frames.len().max(1));
    let (mut one, mut two) = (engine(1)?, engine(2)?);
    require_agreement(level, &scene, &mut one, &calls, &graphs)?;
    let hits = require_agreement(level, &scene, &mut two, &calls, &graphs)? / frames;

    let play = |engine: &mut Engine| {
        level.frames.iter().for_each(|frame| _ = black_box(engine.evaluate(&scene, &frame.queries)))
    };
    let [theirs, one, two] = HARNESS
        .compare([
            &mut || timed(|| calls.iter().for_each(|call| _ = black_box(call.run(&graphs)))),
            &mut || timed(|| play(&mut one)),
            &mut || timed(|| play(&mut two)),
        ])
        .map(|times| times.median_ms() / frames as f64);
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
