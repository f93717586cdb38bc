//! Many queries on many objects, and what they break.

use std::io::Write;
use std::time::{Duration, Instant};

use shockfront::bench::Timed;
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Engine, Event, Material, World};

use crate::bench::Timing;
use crate::failure::{Failure, Outcome};
use crate::options::Options;
use crate::output::{self, grouped};
use crate::play;

#[derive(Default, PartialEq)]
struct Wreckage {
    bonds: usize,
    splits: usize,
    pieces: usize,
    state_hash: u64,
}

pub fn play(out: &mut impl Write, options: &Options) -> Outcome {
    let mut level = Standard::City.generate(1)?;
    level.limits = options.limits();
    level.material = Material::toughness(0.8).with_threshold(0.05);
    let frames = level.frames.len();
    let backend = options.backend().unwrap_or_default();
    let progress = output::progress("playing and checking", 4);

    let mut checked = progress.suspend(|| options.engine(true))?;
    let mut hits = 0;
    play::each_frame(&level, &mut checked, Some(backend), |_, _, found| {
        hits += found.len();
        Ok(())
    })?;
    progress.inc(1);
    let mut engine = Engine::new(options.config(backend))?;
    let timing = Timing { timed: Timed::Queries, budget: Duration::from_millis(300) }.measure(
        "city",
        &level,
        backend,
        &mut engine,
    )?;
    progress.inc(1);

    let (wreckage, step_time) = wreck(&level, level.world(engine)?, backend)?;
    progress.inc(1);
    let verifying = Engine::new(options.config(Backend::Cpu).with_verify_every(1))?;
    if wreck(&level, level.world(verifying)?, Backend::Cpu)?.0 != wreckage {
        return Err(Failure::Run(
            "what broke differs from the run checked against the reference".into(),
        ));
    }
    drop(progress);

    let bonds = level.objects.iter().map(|object| level.graphs[object.graph].graph.bonds().len());
    writeln!(
        out,
        "A city of {objects} pre-fractured crates, pillars, walls and slabs, held together by {bonds} bonds.\n\
         {frames} frames, each with {queries} blasts, shots and blades.\n\n  \
         reached   {each} bonds a frame, in {query_ms:.2} ms\n  \
         broke     {broken} bonds in all, in {step_ms:.2} ms a frame with the queries\n  \
         fell off  {pieces} pieces, in {splits} splits\n  \
         checked   all {hits} hits equal the plain reference, bit for bit\n  \
         state     {hash:016x}, the same on every backend and machine",
        objects = grouped(level.objects.len()),
        bonds = grouped(bonds.sum()),
        queries = level.frames[0].queries.len(),
        each = grouped(timing.hits),
        query_ms = timing.frame_ms,
        broken = grouped(wreckage.bonds),
        step_ms = step_time.as_secs_f64() * 1e3 / frames as f64,
        pieces = grouped(wreckage.pieces),
        splits = grouped(wreckage.splits),
        hits = grouped(hits),
        hash = wreckage.state_hash,
    )?;
    Ok(())
}

/// Plays the level with damage. Returns what broke, and how long that took.
fn wreck(level: &Level, mut world: World, backend: Backend) -> Outcome<(Wreckage, Duration)> {
    let mut wreckage = Wreckage::default();
    let start = Instant::now();
    play::each_step(level, &mut world, Some(backend), |_, events| {
        for event in events {
            match event {
                Event::ObjectSplit(split) => {
                    wreckage.splits += 1;
                    wreckage.pieces += split.pieces.len();
                }
                _ => wreckage.bonds += 1,
            }
        }
        Ok(())
    })?;
    let elapsed = start.elapsed();
    Ok((Wreckage { state_hash: world.state_hash()?, ..wreckage }, elapsed))
}
