//! Times a level's queries, with no damage done.

use std::time::{Duration, Instant};

use shockfront::level::Level;
use shockfront::{Backend, Engine};

use super::measurement::{Counts, Measurement, Timings};
use crate::failure::Outcome;
use crate::options::check_incidents;
use crate::play;

/// One pass warms the engine up and hashes the hits. Timed passes follow until `budget` is spent.
pub fn measure(
    (name, level): (&str, &Level),
    (backend, engine): (Backend, &mut Engine),
    budget: Duration,
) -> Outcome<Measurement> {
    let mut counts = Counts::default();
    play::each_frame(level, engine, Some(backend), |_, scene, hits| {
        counts.hash = counts.hash.rotate_left(7) ^ hits.hash();
        counts.add_hits(hits, scene)
    })?;

    let start = level.scene()?;
    // A scene builds its broadphase on first use, which is loading and not a frame's work.
    if backend != Backend::Reference {
        engine.evaluate(&start, level.frames.first().map_or(&[], |frame| &frame.queries))?;
    }
    let has_moves = level.frames.iter().any(|frame| !frame.moves.is_empty());
    let mut scene = start.clone();
    let timings = Timings::of_passes(budget, |timings| {
        for frame in &level.frames {
            for &(object, placement) in &frame.moves {
                scene.move_object(object, placement)?;
            }
            let handed_over = Instant::now();
            std::hint::black_box(engine.evaluate(&scene, &frame.queries)?);
            timings.add_frame(handed_over.elapsed(), engine);
        }
        if has_moves {
            scene = start.clone();
        }
        check_incidents(engine, Some(backend))
    })?;
    Ok(Measurement::new((name, level), (backend, engine), &counts, timings))
}
