//! What cover costs in `district`, as ratios taken in one run on one thread.

mod support;

use shockfront::author::Fracture;
use shockfront::bench::{Harness, Times, timed};
use shockfront::level::{Level, LevelObject, Standard};
use shockfront::{Placement, Query, Ray, Region, Scene, World};
use support::{cpu, print_ratio};

const HARNESS: Harness = Harness::passes(15);
const DISTANT: usize = 100_000;

/// The median microseconds for each of the `count` items in a pass.
fn micros_each(times: [Times; 2], count: usize) -> [f64; 2] {
    times.map(|times| times.median_ms() * 1e3 / count as f64)
}

/// The step of each grenade alone on the unbroken level, without cover and with it.
fn steps(world: &mut World, grenades: &[Query]) -> Vec<[f64; 2]> {
    world.evaluate(grenades).unwrap();
    let unbroken = world.snapshot().unwrap();
    let both = |&covered: &Query| {
        let mut open = covered;
        open.penetration = None;
        let times = HARNESS.compare_cases([open, covered], |&mut query| {
            world.restore(&unbroken);
            // The first step after a rollback brings the broadphase up to date.
            world.step(&[Query::shot([0.0, -9.0, 0.0], [0.0, -8.0, 0.0], 1.0)]).unwrap();
            timed(|| world.step(&[query]).map(drop).unwrap())
        });
        micros_each(times, 1)
    };
    grenades.iter().map(both).collect()
}

fn grenades(level: &Level, grenades: &[Query]) {
    let alone = steps(&mut level.world(cpu(1)).unwrap(), grenades);
    let mean = [0, 1].map(|at| alone.iter().map(|step| step[at]).sum::<f64>() / alone.len() as f64);
    let worst = alone.iter().max_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0]))).unwrap();
    print_ratio("a grenade's step: with cover / without", "µs", mean);
    print_ratio(&format!("the worst of {} grenades", alone.len()), "µs", *worst);

    let worlds = [0.0, 900.0].map(|impulse| (level.world(cpu(1)).unwrap(), impulse));
    let times = HARNESS.compare_cases(worlds, |(world, impulse)| {
        let harmless = grenades.iter().map(|it| it.with_damage(1e-3).with_impulse(*impulse));
        timed(|| harmless.for_each(|query| world.step(&[query]).map(drop).unwrap()))
    });
    let title = "one that breaks nothing: with an impulse / without";
    print_ratio(title, "µs", micros_each(times, grenades.len()));

    let mut larger = level.clone();
    let spot = |at: usize| [200.0 + 16.0 * (at % 300) as f32, 0.0, 16.0 * (at / 300) as f32];
    larger.objects.extend((0..DISTANT).map(|at| LevelObject::new(0, Placement::at(spot(at)))));
    let worlds = [level, &larger].map(|level| level.world(cpu(1)).unwrap());
    // Without damage nothing is to be undone, and a rollback would empty the larger world's caches.
    let harmless: Vec<_> = grenades.iter().map(|grenade| grenade.with_damage(1e-3)).collect();
    let times = HARNESS.compare_cases(worlds, |world| {
        timed(|| harmless.iter().for_each(|&query| world.step(&[query]).map(drop).unwrap()))
    });
    let title = format!("one that breaks nothing: with {DISTANT} distant buildings / none");
    print_ratio(&title, "µs", micros_each(times, harmless.len()));
}

fn shots(level: &Level, shots: &[Query]) {
    let (scene, mut engine) = (level.scene().unwrap(), cpu(1));
    let ray = |shot: &Query| match shot.region {
        Region::Shot { a, b } => Some(Ray::new(a, b)),
        _ => None,
    };
    let rays: Vec<Ray> = shots.iter().filter_map(ray).collect();
    let times = HARNESS.compare_cases([false, true], |&mut is_shot| match is_shot {
        false => timed(|| engine.cast_rays(&scene, &rays).map(drop).unwrap()),
        true => timed(|| engine.evaluate(&scene, shots).map(drop).unwrap()),
    });
    print_ratio("a shot's hits / a ray along it", "µs", micros_each(times, rays.len()));
}

/// The first shot at a tower that no line has come near, against preparing all of its solids.
fn first_shot(pieces: usize) {
    let tower = Fracture::cuboid([2.0, 12.0, 2.0]).with_pieces(pieces).build().unwrap();
    let (graph, shot) = (tower.graph(), Query::shot([0.3, 1.0, 9.0], [-0.3, 0.0, -9.0], 0.1));
    let times = Harness::passes(3).compare_cases([false, true], |&mut is_all| {
        let fresh = graph.clone().with_solids(graph.solids().to_vec()).unwrap();
        let (mut scene, mut engine) = (Scene::new(), cpu(1));
        let id = scene.add_graph(fresh.clone()).unwrap();
        scene.add_object(id, Placement::IDENTITY).unwrap();
        match is_all {
            false => timed(|| engine.evaluate(&scene, &[shot]).map(drop).unwrap()),
            true => timed(|| fresh.prepare_cover().unwrap()),
        }
    });
    let title = format!("{pieces} fragments: `prepare_cover` / the first shot without it");
    print_ratio(&title, "ms", times.map(|times| times.median_ms()));
}

fn main() {
    let level = Standard::District.generate(1).unwrap();
    let queries = level.frames.iter().flat_map(|frame| frame.queries.iter().copied());
    let (bullets, blasts): (Vec<_>, Vec<_>) =
        queries.partition(|query| matches!(query.region, Region::Shot { .. }));
    let preparing = timed(|| level.graphs[0].graph.prepare_cover().unwrap());
    println!("{:68} {:9.4} ms", "`prepare_cover` for the building", preparing.as_secs_f64() * 1e3);
    grenades(&level, &blasts);
    shots(&level, &bullets);
    first_shot(4000);
    first_shot(40_000);
}
