//! What a frame or a step costs on the device, by counting.

use shockfront::gpu::Arithmetic;
use shockfront::{Backend, Engine, Material, ObjectId, Placement, Query, Scene, World};

use crate::device::{device_stats, engine_on, tiny_limits, turn};
use crate::equality::alone;
use crate::support::{assert_equal_to_reference, brute_force, engine, scenes, structures};

/// A batch's header with the end of its runs, a query, and what a step sends for each object that it
/// reaches and for each pair.
const HEADER_BYTES: u64 = 96 + 20;
const QUERY_BYTES: u64 = 52;
const TARGET_BYTES: u64 = 32;
const PAIR_BYTES: u64 = 2;
/// An object that has moved or changed.
const RECORD_BYTES: u64 = 88;

/// Copies of a chain, all in one place.
fn chains(engine: Engine, copies: usize, fragments: u32) -> (World, Vec<ObjectId>) {
    let mut scene = Scene::new();
    let graph = scene.add_graph(scenes::chain(fragments)).unwrap();
    let objects = (0..copies).map(|_| scene.add_object(graph, Placement::IDENTITY).unwrap());
    let objects = objects.collect();
    let mut world = World::from_scene(engine, scene);
    world.set_material(Material::toughness(1e6)).unwrap();
    (world, objects)
}

fn everywhere() -> [Query; 1] {
    [Query::radial([0.0; 3], 1e5, 1e5)]
}

#[test]
fn a_steady_step_uploads_its_queries_and_what_changed_in_one_submission() {
    let Some(turn) = turn() else { return };
    let (mut world, objects) = chains(turn.engine(), 20, 3201);
    for &object in &objects {
        world.sever(object, 0).unwrap();
        for bond in 100..600 {
            world.set_bond_material(object, bond, Material::toughness(2e6)).unwrap();
        }
    }
    let step = |world: &mut World| {
        world.step(&[everywhere()[0]; 5]).unwrap();
        let stats = device_stats(world.engine());
        assert_eq!(stats.submissions, 1);
        let steady = HEADER_BYTES + 5 * QUERY_BYTES + 20 * (TARGET_BYTES + 5 * PAIR_BYTES);
        (stats.bytes_uploaded - steady, stats.resources_created)
    };
    for _ in 0..3 {
        step(&mut world);
    }
    assert_eq!(step(&mut world), (0, 0));

    world.damage_bond(objects[3], 50, 1.0).unwrap();
    assert_eq!(step(&mut world).0, 24);
    world.sever(objects[7], 1).unwrap();
    // The cut is made after this step's queries, and the new mask has a header and 100 blocks.
    assert_eq!([0; 3].map(|_| step(&mut world).0), [0, 404, 0]);

    for moves in 1..=30 {
        let moved = &objects[..moves % 20];
        let to = Placement::at([moves as f32, 0.0, 0.0]);
        moved.iter().for_each(|&object| world.move_object(object, to).unwrap());
        assert_eq!(step(&mut world), (moved.len() as u64 * RECORD_BYTES, 0));
    }
}

#[test]
fn bond_materials_override_only_the_fields_that_they_set() {
    let Some(turn) = turn() else { return };
    let materials = [
        Material::toughness(0.6),
        Material::toughness_per_area(0.4),
        Material::toughness_per_area(f32::INFINITY),
        Material::default().with_threshold(0.0),
        Material::toughness(3.0).with_threshold(0.75),
        Material::default(),
    ];
    let [on_gpu, on_cpu] = [turn.engine(), engine(Backend::Cpu)].map(|engine| {
        let (mut world, objects) = chains(engine, 1, 200);
        for (bond, material) in (0..199).zip(materials.iter().cycle()) {
            world.set_bond_material(objects[0], bond, *material).unwrap();
        }
        // The same table serves under each of the world's materials.
        let hashes = [Material::toughness_per_area(9.0), Material::toughness(2.5)].map(|base| {
            world.set_material(base.with_threshold(0.25)).unwrap();
            let events = world.step(&[Query::radial([0.0; 3], 0.0, 220.0)]).unwrap().to_vec();
            (events, world.state_hash().unwrap())
        });
        assert_eq!(world.engine_mut().take_incidents(), []);
        hashes
    });
    assert!(on_gpu == on_cpu && !on_cpu[0].0.is_empty());
}

#[test]
fn masks_that_change_in_every_step_do_not_grow_memory() {
    let Some(turn) = turn() else { return };
    let (mut world, objects) = chains(turn.engine(), 1, 32_769);
    let (mut bonds, blast) = (0.., [Query::radial([2e3, 0.0, 0.0], 9.0, 9.0).with_damage(0.0)]);
    let mut play = |steps| {
        for bond in bonds.by_ref().take(steps) {
            world.sever(objects[0], bond).unwrap();
            world.evaluate(&blast).unwrap();
            world.step(&[]).unwrap();
        }
        world.evaluate(&blast).unwrap();
        device_stats(world.engine()).bytes_held
    };
    // Each mask has at least 4 KiB, and a few hundred fill the space that they are given.
    assert_eq!(play(300), play(600));
}

#[test]
fn batches_that_run_again_keep_their_masks_while_later_ones_evict_them() {
    let Some(turn) = turn() else { return };
    let (mut world, objects) = chains(engine(Backend::Cpu), 700, 129);
    for (bond, &object) in (0..128).cycle().zip(&objects) {
        world.sever(object, bond).unwrap();
    }
    world.step(&[]).unwrap();
    let (scene, mut engine) = (world.scene(), engine_on(turn.gpu_with(tiny_limits())));
    let frames = [everywhere(), [Query::radial([99.0, 0.0, 0.0], 9.0, 50.0)]];
    let tickets = frames.map(|queries| engine.submit(scene, &queries).unwrap());
    for (ticket, queries) in tickets.into_iter().zip(&frames) {
        assert_eq!(engine.wait(ticket).unwrap(), &brute_force(scene, queries));
        assert!(device_stats(&engine).reruns > 10);
    }
}

#[test]
fn a_long_spread_takes_many_short_submissions_and_the_next_short_ones_take_one() {
    let Some(turn) = turn() else { return };
    let (scene, object) = alone(scenes::chain(100_000));
    let mut engines = [turn.engine()];
    let mut run = |radius| {
        let spread = Query::spread(object, [0.0; 3], 1.0, radius);
        assert_equal_to_reference(&mut engines, &scene, &[spread]);
        device_stats(&engines[0])
    };
    let long = run(2e5);
    assert!(long.submissions > long.reruns + 1 && long.dispatches <= 9 * long.submissions);
    assert_eq!([0; 6].map(|_| run(9.0).submissions)[5], 1);
}

#[test]
fn the_integer_pass_is_dispatched_only_while_frames_need_it() {
    let Some(turn) = turn().filter(|turn| turn.gpu.probe().arithmetic == Arithmetic::Fenced) else {
        return;
    };
    let ((scene, _), mut engines) = (alone(scenes::chain(9)), [turn.engine()]);
    let mut run = |offset| {
        let blast = Query::radial([0.5, offset, 0.0], 0.0, 9.0);
        assert_equal_to_reference(&mut engines, &scene, &[blast]);
        device_stats(&engines[0])
    };
    let ordinary = run(0.1).dispatches;
    let [first, second] = [0; 2].map(|_| run(1e-21));
    assert_eq!((first.reruns, second.reruns, second.dispatches), (1, 0, ordinary + 1));
    assert_eq!((0..300).map(|_| run(0.1).dispatches).last(), Some(ordinary));
}

#[test]
fn a_step_s_figures_count_its_solves_and_are_the_cpu_s_if_it_sent_nothing() {
    let Some(turn) = turn() else { return };
    let (tower, material) = (structures::tower([4, 8, 4]), structures::strength(1e9));
    let bonds = tower.bonds().len() as u64;
    let (mut world, _) = structures::standing(turn.engine(), tower, material);
    world.step(&[]).unwrap();
    let stats = device_stats(world.engine());
    assert_eq!((world.engine().stats().backend, stats.submissions), (Backend::Gpu, 1));
    assert!(stats.dispatches > 2 && stats.bytes_read_back > 0, "{stats:?}");
    assert!((4 * bonds..stats.bytes_held).contains(&stats.bytes_uploaded), "{stats:?}");

    let far_away = [Query::radial([1e3; 3], 1.0, 2.0)];
    let is_on_cpu = |engine: &Engine| {
        let stats = engine.stats();
        (stats.backend, &stats.device, stats.solves) == (Backend::Cpu, &None, 0)
    };
    world.step(&far_away).unwrap();
    assert!(is_on_cpu(world.engine()));
    world.evaluate(&far_away).unwrap();
    assert!(is_on_cpu(world.engine()));
}

#[test]
fn a_step_s_figures_count_its_hits_on_fragments() {
    let Some(turn) = turn() else { return };
    let [plain, pushing] = [0.0, 1.0].map(|impulse| {
        let (mut world, _) = chains(turn.engine(), 3, 99);
        (0..2).for_each(|_| _ = world.step(&[everywhere()[0].with_impulse(impulse)]).unwrap());
        device_stats(world.engine())
    });
    assert_eq!((plain.submissions, pushing.submissions), (1, 2));
    assert!(pushing.bytes_uploaded > plain.bytes_uploaded && pushing.dispatches > plain.dispatches);
}
