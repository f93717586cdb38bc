//! How time, memory and readback scale, as ratios taken in one run.
//!
//! `cargo bench --bench scaling [-- DIR]` plays `DIR/NAME.json` in place of each generated level.

mod support;

use std::alloc::System;
use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use shockfront::bench::{Harness, LevelRun, Measurement, Timed, timed};
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Engine, Graph, Material, Placement, Query, Scene, World};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use support::{cpu, live_bytes, print_medians, print_ratio};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const HARNESS: Harness = Harness::passes(41);

fn level(standard: Standard) -> Level {
    match std::env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        Some(folder) => Level::load(Path::new(&folder).join(format!("{standard}.json"))).unwrap(),
        None => standard.generate(1).unwrap(),
    }
}

fn compare(title: &str, mut base: impl FnMut() -> Duration, mut other: impl FnMut() -> Duration) {
    print_medians(title, HARNESS.compare([&mut base, &mut other]));
}

/// Runs each pass twice and keeps the second, since the other contender has evicted the caches.
fn warmed(mut pass: impl FnMut() -> Duration) -> impl FnMut() -> Duration {
    move || {
        pass();
        pass()
    }
}

/// A level's mean frame.
fn frames(level: &Level, timed: Timed, threads: usize) -> impl FnMut() -> Duration {
    let mut run = LevelRun::new(level, cpu(threads), timed, HARNESS).unwrap();
    move || run.play_pass().unwrap()
}

fn query_frames(level: &Level, threads: usize) -> impl FnMut() -> Duration {
    warmed(frames(level, Timed::Queries, threads))
}

/// What `make` returns, and the bytes that it leaves allocated.
fn held_by<T>(make: impl FnOnce() -> T) -> (T, f64) {
    let before = live_bytes();
    let made = make();
    (made, (live_bytes() - before) as f64)
}

fn sizes(city: &Level, metropolis: &Level) {
    compare("metropolis / city", query_frames(city, 1), query_frames(metropolis, 1));
    let megabytes = [city, metropolis].map(|level| {
        let (scene, scene_bytes) = held_by(|| {
            let scene = level.scene().unwrap();
            cpu(1).evaluate(&scene, &level.frames[0].queries).unwrap();
            scene
        });
        let (_, engine_bytes) = held_by(|| {
            let mut engine = cpu(1);
            level
                .frames
                .iter()
                .for_each(|frame| _ = engine.evaluate(&scene, &frame.queries).unwrap());
            engine
        });
        println!("  {:.0} bytes an object", scene_bytes / level.objects.len() as f64);
        (scene_bytes + engine_bytes) / 1e6
    });
    print_ratio("metropolis / city, scene and engine", "MB", megabytes);

    let idle = |objects| {
        let mut level = metropolis.clone();
        level.objects.truncate(objects);
        let (scene, mut engine) = (level.scene().unwrap(), cpu(1));
        move || timed(|| (0..1000).for_each(|_| _ = black_box(engine.evaluate(&scene, &[]))))
    };
    compare("1,000 frames with no query: 100,000 objects / 100", idle(100), idle(100_000));
}

/// Every object walks its own way, 5 cm a frame, and turns back after 10 m.
fn motion(city: &Level) {
    let starts: Vec<_> =
        city.scene().unwrap().objects().zip(city.objects.iter().map(|o| o.placement)).collect();
    let mut frame = 0_i32;
    let mut move_all = |scene: &mut Scene| {
        frame += 1;
        let travelled = 0.05 * ((frame + 200) % 400 - 200).abs() as f32;
        for &(id, start) in &starts {
            let ([x, y, z], [_, east, _, north]) = (start.translation, start.rotation);
            let translation = [x + east * travelled, y, z + north * travelled];
            scene.move_object(id, Placement { translation, ..start }).unwrap();
        }
    };
    // The moves are part of the cost here, so these are not the harness's frames.
    let (mut scene, mut engine) = (city.scene().unwrap(), cpu(1));
    let mut pass = || {
        for frame in &city.frames {
            move_all(&mut scene);
            black_box(engine.evaluate(&scene, &frame.queries).unwrap());
        }
    };
    let moving = warmed(|| timed(&mut pass) / city.frames.len() as u32);
    compare("city: every object moving / still", query_frames(city, 1), moving);
}

fn bond_order(towers: &Level) {
    let reordered = |key: fn(usize, [f32; 3]) -> u64| {
        let mut level = towers.clone();
        let tower = &mut level.graphs[0].graph;
        let mut bonds: Vec<_> = tower.bonds().iter().copied().enumerate().collect();
        bonds.sort_by_key(|&(id, bond)| key(id, bond.centroid));
        let bonds: Vec<_> = bonds.into_iter().map(|(_, bond)| bond).collect();
        *tower = Graph::new(tower.fragments().to_vec(), bonds).unwrap();
        level
    };
    let shuffled = reordered(|id, _| xxhash_rust::xxh3::xxh3_64(&id.to_le_bytes()));
    compare(
        "towers: shuffled bonds / as given",
        query_frames(towers, 1),
        query_frames(&shuffled, 1),
    );
}

/// For the counts of a level's steps.
fn measure_steps(level: &Level, engine: Engine) -> Measurement {
    let backend = engine.backend();
    let run = LevelRun::new(level, engine, Timed::Steps, Harness::passes(1)).unwrap();
    run.play_all().unwrap().measurement("", backend)
}

fn with_toughness(level: &Level, toughness: f32) -> Level {
    let mut level = level.clone();
    level.material = Material::toughness(toughness);
    level
}

fn breaking(city: &Level) {
    let city = with_toughness(city, 0.975);
    let Measurement { hits, breaks, pieces, .. } = measure_steps(&city, cpu(1));
    let (share, pieces) = (100.0 * breaks.unwrap() as f64 / hits as f64, pieces.unwrap());
    println!(
        "city with damage: {share:.1}% of the reached bonds break, making {pieces} pieces a frame"
    );
    for threads in [1, 2] {
        let title = format!("city: step / query frame, on {threads} thread(s)");
        compare(&title, query_frames(&city, threads), frames(&city, Timed::Steps, threads));
    }

    let mut world = city.world(cpu(1)).unwrap();
    let bonds: usize = city.objects.iter().map(|o| city.graphs[o.graph].graph.bonds().len()).sum();
    let (_, bytes) = held_by(|| dent_everything(&mut world));
    println!(
        "  {:.2} bytes a bond with every bond damaged and one of each object broken",
        bytes / bonds as f64
    );
}

fn dent_everything(world: &mut World) {
    for id in world.scene().objects().collect::<Vec<_>>() {
        let at = world.scene().placement(id).unwrap().translation;
        let dent = Query::radial(at, 1e3, 1e3).on_object(id).with_damage(0.1);
        world.sever(id, 0).unwrap();
        world.step(&[dent]).unwrap();
    }
}

fn chipping(towers: &Level) {
    let towers = with_toughness(towers, 1.0);
    let tower = towers.graphs[0].graph.clone();
    let mut world = towers.world(cpu(1)).unwrap();
    let id = world.scene().objects().next().unwrap();
    let mut fragment = 0;
    let chip = || {
        fragment += 1;
        let touching =
            (0..).zip(tower.bonds()).filter(|(_, bond)| bond.a == fragment || bond.b == fragment);
        touching.for_each(|(bond, _)| world.sever(id, bond).unwrap());
        timed(|| _ = black_box(world.step(&[]).unwrap()))
    };
    compare(
        "tower: knocking a fragment off / walking all of it",
        || timed(|| _ = black_box(tower.islands())),
        chip,
    );
}

/// Bytes and breaks are counts, so a software adapter gives the same as any other.
fn readback(city: &Level) {
    for toughness in [1e3, 1.5, 0.975] {
        let Ok(engine) = Engine::new(Backend::Gpu) else {
            return println!("no GPU adapter, so readback is not measured");
        };
        let row = measure_steps(&with_toughness(city, toughness), engine);
        let (bytes, breaks) = (row.device.unwrap().bytes_read_back, row.breaks.unwrap());
        println!("city on the GPU: {bytes} bytes read back a step, for {breaks} broken bonds");
    }
}

/// A hundred objects move in each frame, and the rest stand still.
fn drawing(metropolis: &Level) {
    let updates = |objects| {
        let mut level = metropolis.clone();
        level.objects.truncate(objects);
        let mut world = World::from_scene(cpu(1), level.scene().unwrap());
        let (moving, mut height) = (Vec::from_iter(world.scene().objects().take(100)), 0.0);
        println!(
            "  {} bytes of table an object",
            4 * world.drawing().unwrap().words().len() / objects
        );
        move || {
            height += 1.0;
            for &object in &moving {
                world.move_object(object, Placement::at([0.0, height, 0.0])).unwrap();
            }
            timed(|| _ = black_box(world.drawing().unwrap()))
        }
    };
    compare("drawing 100 moves: 100,000 objects / 100", updates(100), updates(100_000));
}

fn main() {
    let [city, metropolis, towers] =
        [Standard::City, Standard::Metropolis, Standard::Towers].map(level);
    println!("{}", cpu(1).description());
    sizes(&city, &metropolis);
    motion(&city);
    bond_order(&towers);
    breaking(&city);
    chipping(&towers);
    drawing(&metropolis);
    readback(&city);
}
