//! What scenes, frames and damage allocate. The counts are the whole process's, so this runs without
//! the test harness, whose threads would be counted too.

mod support;

use std::alloc::System;

use shockfront::{Backend, Config, Engine, Material, Placement, Query, Scene, World};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, Stats, StatsAlloc};
use support::scenes::{self, Dice};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn counted(work: impl FnOnce()) -> Stats {
    let region = Region::new(ALLOCATOR);
    work();
    region.change()
}

fn kept(work: impl FnOnce()) -> isize {
    let stats = counted(work);
    stats.bytes_allocated as isize - stats.bytes_deallocated as isize
}

fn one_thread() -> Engine {
    Engine::new(Config::from(Backend::Cpu).with_threads(1)).unwrap()
}

fn a_steady_frame_on_one_thread_does_not_allocate() {
    let dice = &mut Dice::new(1);
    let (mut scene, mut engine) = (scenes::town(dice, 500, [0.0; 3], 30.0), one_thread());
    let queries = scenes::batch(dice, &scene, 120);
    let jumps = [0; 2]
        .map(|_| Vec::from_iter(scene.objects().map(|id| (id, dice.placement([0.0; 3], 30.0)))));
    let mut frames = || {
        for moves in jumps.iter().cycle().take(6) {
            moves.iter().for_each(|&(id, placement)| scene.move_object(id, placement).unwrap());
            assert!(engine.evaluate(&scene, &queries).unwrap().len() > 1000);
        }
    };
    assert!(counted(&mut frames).allocations > 0);
    let steady = counted(&mut frames);
    assert_eq!((steady.allocations, steady.reallocations), (0, 0));
}

fn an_object_takes_at_most_256_bytes_whatever_its_graph() {
    // Just past a power of two, where the lists have the most spare room.
    let objects = 4097;
    let mut world = World::new(one_thread());
    let graph = world.add_graph(scenes::chain(20_000)).unwrap();
    let mut scene = world.scene().clone();
    let (mut engine, miss) = (one_thread(), [Query::radial([0.0, 9.0, 0.0], 1.0, 2.0)]);
    let in_scene = kept(|| {
        (0..objects).for_each(|_| _ = scene.add_object(graph, Placement::IDENTITY).unwrap());
        engine.evaluate(&scene, &miss).unwrap();
    });
    assert!(in_scene <= 256 * objects, "{} bytes", in_scene / objects);
    let in_world = kept(|| {
        (0..objects).for_each(|_| _ = world.add_object(graph, Placement::IDENTITY).unwrap());
        world.step(&miss).unwrap();
    });
    assert!(in_world - in_scene <= 96 * objects, "{} bytes more", (in_world - in_scene) / objects);
}

fn only_a_damaged_object_holds_state_for_its_bonds_and_at_most_5_bytes_each() {
    let graph = scenes::lattice(&mut Dice::new(2), [10, 10, 4], 0.1);
    let bonds = graph.bonds().len() as isize;
    let mut world = World::new(one_thread());
    let graph = world.add_graph(graph).unwrap();
    world.set_material(Material::toughness(10.0).with_threshold(1.0)).unwrap();
    let objects = [0; 3].map(|_| world.add_object(graph, Placement::IDENTITY).unwrap());
    let mut strike = |object, damage, sever| {
        kept(|| {
            if sever {
                world.sever(object, 0).unwrap();
            }
            world
                .step(&[Query::radial([0.0; 3], 9.0, 9.0).on_object(object).with_damage(damage)])
                .unwrap();
        })
    };
    strike(objects[0], 2.0, true);
    assert_eq!(strike(objects[1], 1.0, false), 0);
    assert!((4 * bonds..=5 * bonds).contains(&strike(objects[2], 2.0, true)));
}

fn ten_thousand_frames_of_adding_and_removing_do_not_grow_memory() {
    let (mut world, mut empty) = (World::new(one_thread()), Scene::new());
    world.set_material(Material::toughness(1.0)).unwrap();
    let mut frames = |count| {
        for _ in 0..count {
            let graph = world.add_graph(scenes::chain(12)).unwrap();
            world.add_object(graph, Placement::IDENTITY).unwrap();
            assert!(!world.step(&[Query::radial([5.0, 0.0, 0.0], 1.0, 3.0)]).unwrap().is_empty());
            world
                .scene()
                .objects()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|id| world.remove_object(id).unwrap());
            let unqueried = empty.add_graph(world.remove_graph(graph).unwrap()).unwrap();
            let object = empty.add_object(unqueried, Placement::IDENTITY).unwrap();
            empty.remove_object(object).unwrap();
            empty.remove_graph(unqueried).unwrap();
        }
    };
    frames(200);
    assert_eq!(kept(|| frames(10_000)), 0);
}

fn main() {
    a_steady_frame_on_one_thread_does_not_allocate();
    an_object_takes_at_most_256_bytes_whatever_its_graph();
    only_a_damaged_object_holds_state_for_its_bonds_and_at_most_5_bytes_each();
    ten_thousand_frames_of_adding_and_removing_do_not_grow_memory();
    println!("memory: 4 passed, 0 failed");
}
