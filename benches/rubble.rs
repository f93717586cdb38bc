//! What rubble costs: as its pieces grow in number, at rest, in a fight, and to the host of a GPU.

mod support;

use std::alloc::System;
use std::hint::black_box;

use cpu_time::ThreadTime;
use shockfront::bench::{Harness, Times, rubble_level, timed};
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Budget, Config, Engine, Result, RubbleSettings, Snapshot, World};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use support::{cpu, live_bytes, print_medians, print_ratio};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const HARNESS: Harness = Harness::passes(3);
/// Those of the GPU's steps that are timed.
const HOST_STEPS: usize = 30;

fn main() -> Result<()> {
    let levels = [10_000, 100_000, 1_000_000].map(rubble_level);
    let [small, middle, large] =
        levels.each_ref().map(|level| level.as_ref().map_err(Clone::clone));
    let (small, middle, large) = (small?, middle?, large?);
    growth([small, middle, large])?;
    memory(middle)?;
    fight()?;
    host_time([small, large])
}

/// A world whose pieces have just left their blocks.
fn burst(level: &Level, engine: Engine) -> Result<World> {
    let mut world = level.world(engine)?;
    level.frames[0].step(&mut world)?;
    Ok(world)
}

fn growth(levels: [&Level; 3]) -> Result<()> {
    let mut cases: Vec<(World, Snapshot)> = Vec::new();
    for level in levels {
        let mut world = burst(level, cpu(1))?;
        let start = world.snapshot()?;
        cases.push((world, start));
    }
    let steps = levels[0].frames.len() as u32 - 1;
    let cases: &mut [_; 3] = cases.as_mut_slice().try_into().expect("three levels");
    let times = HARNESS.compare_cases(cases.each_mut(), |(world, start)| {
        world.restore(start);
        timed(|| (0..steps).try_for_each(|_| world.step(&[]).map(drop))) / steps
    });
    let [small, middle, large] = times.map(|times| times.median_ms());
    print_ratio("a step of 100,000 moving pieces, over 10,000", "ms", [small, middle]);
    print_ratio("a step of 1,000,000, over 100,000", "ms", [middle, large]);

    let (with, mut without) = (&mut cases[1].0, levels[1].world(cpu(1))?);
    while with.rubble_in_motion()? > 0 {
        with.step(&[])?;
    }
    without.set_rubble(None)?;
    let idle =
        |world: &mut &mut World| timed(|| (0..1000).try_for_each(|_| world.step(&[]).map(drop)));
    print_medians(
        "1,000 steps with 100,000 pieces at rest, over no rubble",
        HARNESS.compare_cases([&mut without, with], idle),
    );
    Ok(())
}

/// What is given back when the rubble goes, with few tiles under it and with all that it lands on.
fn memory(level: &Level) -> Result<()> {
    let held = |settings: RubbleSettings, steps: usize| -> Result<f64> {
        let mut world = level.world(cpu(1))?;
        world.set_rubble(Some(settings))?;
        level.frames[0].step(&mut world)?;
        (0..steps).try_for_each(|_| world.step(&[]).map(drop))?;
        let (count, before) = (world.rubble_slots().map_or(0, |it| it.count()), live_bytes());
        world.set_rubble(None)?;
        Ok((before - live_bytes()) as f64 / count as f64)
    };
    let settings = level.rubble.unwrap_or_default();
    let bytes = [held(settings.with_cell(100.0), 0)?, held(settings, 600)?];
    print_ratio("a piece at rest with its grid, over one with next to no grid", "B", bytes);
    Ok(())
}

fn fight() -> Result<()> {
    let mut level = Standard::Siege.generate(1)?;
    level.budget = Budget::default().with_min_fragments(8);
    level.graphs.iter().try_for_each(|entry| entry.graph.prepare_cover())?;
    let times =
        HARNESS.compare_cases([None, Some(RubbleSettings::default().with_ground(0.0))], |rubble| {
            let mut world = level.world(cpu(1)).expect("a generated level");
            world.set_rubble(*rubble).expect("valid settings");
            let play =
                || level.frames.iter().try_for_each(|frame| frame.step(&mut world).map(drop));
            timed(play) / level.frames.len() as u32
        });
    print_medians("a step of siege with rubble, over one without", times);
    Ok(())
}

/// The processor time of the calling thread, which has no helper. A software adapter shares its caches,
/// and empties them with a million pieces but not with ten thousand. So each size is timed again with
/// the caches emptied before every step, as the rest of a game's frame would leave them.
fn host_time(levels: [&Level; 2]) -> Result<()> {
    let (mut medians, mut filler) = ([[0.0; 2]; 2], vec![0_u8; 128 << 20]);
    for (size, level) in levels.into_iter().enumerate() {
        let Ok(engine) = Engine::new(Config::from(Backend::Gpu).with_threads(1)) else {
            println!("there is no adapter to time the host on");
            return Ok(());
        };
        let (mut world, mut times) = (burst(level, engine)?, [Times::default(), Times::default()]);
        for step in 0..2 * HOST_STEPS {
            if step % 2 == 1 {
                black_box(&mut filler).iter_mut().for_each(|byte| *byte = byte.wrapping_add(1));
            }
            let start = ThreadTime::now();
            world.step(&[])?;
            times[step % 2].0.push(start.elapsed());
        }
        (0..2).for_each(|kind| medians[kind][size] = times[kind].median_ms());
        let whole = timed(|| (0..10).try_for_each(|_| world.step(&[]).map(drop))) / 10;
        let (count, engine) = (world.rubble_in_motion()?, world.engine().description());
        println!("{count} moving pieces: {whole:?} a step on {engine}");
    }
    print_ratio("the host's time for 1,000,000 moving pieces, over 10,000", "ms", medians[0]);
    print_ratio("the same, with the caches emptied before each step", "ms", medians[1]);
    Ok(())
}
