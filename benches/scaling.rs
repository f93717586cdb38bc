//! How time, memory and readback scale, as ratios taken in one run.
//!
//! `cargo bench --bench scaling [-- DIR]` plays `DIR/NAME.json` in place of each generated level.

use std::alloc::System;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use shockfront::level::{Level, Standard};
use shockfront::{Backend, Config, Engine, Event, Graph, Material, Placement, Query, Scene, World};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn level(standard: Standard) -> Level {
    match std::env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        Some(folder) => Level::load(Path::new(&folder).join(format!("{standard}.json"))).unwrap(),
        None => standard.generate(1).unwrap(),
    }
}

fn cpu(threads: usize) -> Engine {
    Engine::new(Config::from(Backend::Cpu).with_threads(threads)).unwrap()
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Takes turns between the two, so that a busy moment slows both, and prints their medians.
fn compare(title: &str, mut base: impl FnMut() -> Duration, mut other: impl FnMut() -> Duration) {
    let (mut bases, mut others): (Vec<_>, Vec<_>) = (0..41).map(|_| (base(), other())).unzip();
    let [base, other] =
        [&mut bases, &mut others].map(|times| times.select_nth_unstable(20).1.as_secs_f64() * 1e3);
    println!("{title:62} {other:9.4} ms / {base:9.4} ms = {:5.2}", other / base);
}

/// A level's mean frame, with `prepare` counted in it. The pass before it warms the caches.
fn query_frames(
    level: &Level,
    threads: usize,
    mut prepare: impl FnMut(&mut Scene),
) -> impl FnMut() -> Duration {
    let (mut scene, mut engine) = (level.scene().unwrap(), cpu(threads));
    move || {
        let mut pass = || {
            for frame in &level.frames {
                prepare(&mut scene);
                black_box(engine.evaluate(&scene, &frame.queries).unwrap());
            }
        };
        pass();
        timed(pass) / level.frames.len() as u32
    }
}

fn held_by<T>(make: impl FnOnce() -> T) -> (T, f64) {
    let held = || {
        let stats = ALLOCATOR.stats();
        stats.bytes_allocated as f64 - stats.bytes_deallocated as f64
    };
    let before = held();
    let made = make();
    (made, held() - before)
}

fn sizes(city: &Level, metropolis: &Level) {
    compare(
        "metropolis / city",
        query_frames(city, 1, |_| ()),
        query_frames(metropolis, 1, |_| ()),
    );
    let [small, large] = [city, metropolis].map(|level| {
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
    println!(
        "{:62} {large:9.2} MB / {small:9.2} MB = {:5.2}",
        "metropolis / city, scene and engine",
        large / small
    );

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
    let move_all = |scene: &mut Scene| {
        frame += 1;
        let travelled = 0.05 * ((frame + 200) % 400 - 200).abs() as f32;
        for &(id, start) in &starts {
            let ([x, y, z], [_, east, _, north]) = (start.translation, start.rotation);
            let translation = [x + east * travelled, y, z + north * travelled];
            scene.move_object(id, Placement { translation, ..start }).unwrap();
        }
    };
    compare(
        "city: every object moving / still",
        query_frames(city, 1, |_| ()),
        query_frames(city, 1, move_all),
    );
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
        query_frames(towers, 1, |_| ()),
        query_frames(&shuffled, 1, |_| ()),
    );
}

/// The mean step over the level's frames, from an undamaged world each time.
fn steps(level: &Level, threads: usize) -> impl FnMut() -> Duration {
    let mut world = level.world(cpu(threads)).unwrap();
    world.evaluate(&level.frames[0].queries).unwrap();
    let start = world.snapshot().unwrap();
    move || {
        world.restore(&start);
        let pass = timed(|| {
            for frame in &level.frames {
                frame.prepare(&mut world).unwrap();
                black_box(world.step_flat(&frame.queries).unwrap());
            }
        });
        pass / level.frames.len() as u32
    }
}

fn breaking(city: &Level) {
    let mut city = city.clone();
    city.material = Material::toughness(0.975);
    let mut world = city.world(cpu(1)).unwrap();
    let (mut reached, mut broken) = (0, 0);
    for frame in &city.frames {
        reached += world.evaluate(&frame.queries).unwrap().len();
        let events = frame.step(&mut world).unwrap().iter();
        broken += events.filter(|event| matches!(event, Event::BondBroken { .. })).count();
    }
    let (share, pieces) =
        (100.0 * broken as f64 / reached as f64, world.piece_count() / city.frames.len());
    println!(
        "city with damage: {share:.1}% of the reached bonds break, making {pieces} pieces a frame"
    );
    for threads in [1, 2] {
        let title = format!("city: step / query frame, on {threads} thread(s)");
        compare(&title, query_frames(&city, threads, |_| ()), steps(&city, threads));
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
    let mut towers = towers.clone();
    towers.material = Material::toughness(1.0);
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

/// These are counts, so a software adapter gives the same as any other.
fn readback(city: &Level) {
    for toughness in [1e3, 1.5, 0.975] {
        let Ok(engine) = Engine::new(Backend::Gpu) else {
            return println!("no GPU adapter, so readback is not measured");
        };
        let mut world = city.world(engine).unwrap();
        world.set_material(Material::toughness(toughness)).unwrap();
        let (mut bytes, mut breaks) = (0, 0);
        for frame in &city.frames {
            breaks += frame
                .step(&mut world)
                .unwrap()
                .iter()
                .filter(|event| event.as_split().is_none())
                .count();
            bytes += world.engine().stats().device.as_ref().unwrap().bytes_read_back as usize;
        }
        let [bytes, breaks] = [bytes, breaks].map(|total| total / city.frames.len());
        println!("city on the GPU: {bytes} bytes read back a step, for {breaks} broken bonds");
    }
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
    readback(&city);
}
