//! Times one level on one engine.

use std::time::{Duration, Instant};

use serde::Serialize;
use shockfront::level::Level;
use shockfront::{Backend, Engine};

use crate::failure::Outcome;
use crate::options::check_incidents;
use crate::play;

/// Counts are means over the level's frames.
#[derive(Serialize)]
pub struct Measurement {
    pub level: String,
    pub backend: String,
    pub description: String,
    pub passes: usize,
    pub hits: usize,
    /// The median pass, where a pass is the mean over the level's frames.
    pub frame_ms: f64,
    pub best_frame_ms: f64,
    /// Over single frames.
    pub p99_frame_ms: f64,
    /// All the bonds of each object that a query hit, over the median time.
    pub bonds_per_second: f64,
    pub hash: String,
}

/// One pass warms the engine up and hashes the hits. Timed passes follow until `budget` is spent.
pub fn measure(
    (name, level): (&str, &Level),
    (backend, engine): (Backend, &mut Engine),
    budget: Duration,
) -> Outcome<Measurement> {
    let (mut hits, mut bonds, mut hash) = (0, 0, 0_u64);
    play::each_frame(level, engine, Some(backend), |_, scene, found| {
        hits += found.len();
        hash = hash.rotate_left(7) ^ found.hash();
        for reach in found.reaches() {
            bonds += scene.graph(scene.graph_of(reach.object())?)?.bonds().len();
        }
        Ok(())
    })?;

    let frames = level.frames.len().max(1);
    let (mut frame_times, mut pass_times) = (Vec::new(), Vec::new());
    let start = level.scene()?;
    // A scene builds its broadphase on first use, which is loading and not a frame's work.
    engine.evaluate(&start, level.frames.first().map_or(&[], |frame| &frame.queries))?;
    let has_moves = level.frames.iter().any(|frame| !frame.moves.is_empty());
    let mut scene = start.clone();
    let began = Instant::now();
    while pass_times.is_empty() || (began.elapsed() < budget && frame_times.len() < 1_000_000) {
        let mut pass = 0.0;
        for frame in &level.frames {
            for &(object, placement) in &frame.moves {
                scene.move_object(object, placement)?;
            }
            let handed_over = Instant::now();
            std::hint::black_box(engine.evaluate(&scene, &frame.queries)?);
            let milliseconds = handed_over.elapsed().as_secs_f64() * 1e3;
            frame_times.push(milliseconds);
            pass += milliseconds;
        }
        pass_times.push(pass / frames as f64);
        check_incidents(engine, Some(backend))?;
        if level.frames.is_empty() {
            break;
        } else if has_moves {
            scene = start.clone();
        }
    }

    let frame_ms = percentile(&mut pass_times, 50);
    Ok(Measurement {
        level: name.to_owned(),
        backend: backend.to_string(),
        description: engine.description().to_owned(),
        passes: pass_times.len(),
        hits: hits / frames,
        frame_ms,
        best_frame_ms: percentile(&mut pass_times, 0),
        p99_frame_ms: percentile(&mut frame_times, 99),
        bonds_per_second: if bonds == 0 { 0.0 } else { (bonds / frames) as f64 * 1e3 / frame_ms },
        hash: format!("{hash:016x}"),
    })
}

fn percentile(times: &mut [f64], percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get(times.len() * percent / 100).copied().unwrap_or(0.0)
}
