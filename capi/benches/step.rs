//! What a step through the C interface costs beside the same step in Rust, in processor time on one thread.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::time::Duration;

use cpu_time::ThreadTime;
use shockfront::bench::{Harness, breakable_level};
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Config, Engine, Query, Result, World};
use shockfront_c::*;

const PASSES: usize = 101;

#[track_caller]
fn check(status: ShockStatus) {
    assert_eq!(status, ShockStatus::Ok);
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = ThreadTime::now();
    work();
    start.elapsed()
}

/// Prints the median, over passes made in turn, of C's time over Rust's.
fn compare(name: &str, level: &Level, repeats: usize) -> Result<()> {
    let engine = || Engine::new(Config::from(Backend::Cpu).with_threads(1));
    let (mut trial, mut frames) = (level.world(engine()?)?, Vec::<Vec<Query>>::new());
    let save = trial.save()?;
    for frame in &level.frames {
        // A query on an object that has been crushed is left out.
        let is_live = |query: &&Query| query.object.is_none_or(|id| trial.scene().contains(id));
        frames.push(frame.queries.iter().filter(is_live).copied().collect());
        trial.step(&frames[frames.len() - 1])?;
    }
    let c_frames = frames.iter().map(|queries| queries.iter().map(ShockQuery::from).collect());
    let c_frames: Vec<Vec<ShockQuery>> = c_frames.collect();

    let mut world = World::new(engine()?);
    world.load(&save)?;
    let start = world.snapshot()?;
    let (mut c_world, mut c_start, mut c_hash) = (ShockWorld::default(), Default::default(), 0);
    // SAFETY: a zeroed definition is the default, and each pointer is to a local.
    unsafe {
        let backend = MaybeUninit::new(ShockBackend::Cpu);
        let def = ShockWorldDef { backend, threads: 1, ..std::mem::zeroed() };
        check(shock_world_create(&def, &mut c_world));
        check(shock_world_load(c_world, save.as_ptr(), save.len(), std::ptr::null(), 0));
        check(shock_world_snapshot(c_world, &mut c_start));
    }

    // Through a pointer, as into a shared library.
    let step: unsafe extern "C" fn(_, _, _) -> _ = black_box(shock_world_step);
    let [rust, c] = Harness::passes(PASSES).compare([
        &mut || {
            world.restore(&start);
            let all = frames.iter().cycle().take(repeats * frames.len());
            timed(|| all.for_each(|queries| assert!(world.step(queries).is_ok())))
        },
        &mut || {
            check(shock_world_restore(c_world, c_start));
            let all = c_frames.iter().cycle().take(repeats * frames.len());
            timed(|| {
                // SAFETY: the pointer and the length are a vector's.
                all.for_each(|list| check(unsafe { step(c_world, list.as_ptr(), list.len()) }))
            })
        },
    ]);
    // SAFETY: the pointer is to a local.
    check(unsafe { shock_world_state_hash(c_world, &mut c_hash) });
    assert_eq!(c_hash, world.state_hash()?);
    check(shock_snapshot_destroy(c_start));
    check(shock_world_destroy(c_world));

    let mut ratios =
        Vec::from_iter(c.0.iter().zip(&rust.0).map(|(c, rust)| c.div_duration_f64(*rust)));
    ratios.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| ratios[quarter * ratios.len() / 4]);
    let [rust, c] =
        [rust, c].map(|times| 1e3 * times.median_ms() / (repeats * frames.len()) as f64);
    println!(
        "{name}: {rust:.2} µs in Rust, {c:.2} through C: {median:.3} (quartiles {low:.3}, {high:.3})"
    );
    Ok(())
}

fn main() -> Result<()> {
    for standard in [Standard::Skirmish, Standard::City, Standard::District] {
        compare(&standard.to_string(), &breakable_level(standard)?, 1)?;
    }
    let mut empty = Level::default();
    empty.frames.push(Default::default());
    compare("an empty step", &empty, 10_000)
}
