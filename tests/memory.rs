//! What scenes, frames and damage allocate. The counts are the whole process's, so this runs without
//! the test harness, whose threads would be counted too.

mod support;

use std::alloc::System;

use shockfront::{
    Backend, Config, Engine, Error, Limits, Material, PacketError, Placement, Query, Scene, World,
};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, Stats, StatsAlloc};
use support::scenes::{self, Dice};
use support::worlds;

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
    let objects = [0; 4].map(|_| world.add_object(graph, Placement::IDENTITY).unwrap());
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
    // A step's job is kept until the next, so there are two sets of buffers to fill.
    strike(objects[0], 2.0, true);
    strike(objects[3], 2.0, true);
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

/// Adds a town, breaks it over three steps and clears it away, again and again. Returns what each
/// round's steps allocated.
fn allocations_by_round(
    threads: usize,
    step: fn(&mut World, &[Query]),
) -> impl Iterator<Item = usize> {
    let dice = &mut Dice::new(3);
    let town = scenes::town(dice, 200, [0.0; 3], 12.0);
    let batches = [0; 3].map(|_| {
        let unnamed = |query: &Query| query.object.is_none();
        Vec::from_iter(scenes::batch(dice, &town, 120).into_iter().filter(unnamed))
    });
    let engine = Engine::new(Config::from(Backend::Cpu).with_threads(threads)).unwrap();
    let mut world = World::from_scene(engine, town.clone());
    world.set_material(Material::toughness(1.0)).unwrap();
    std::iter::repeat_with(move || {
        let stats = counted(|| batches.iter().for_each(|queries| step(&mut world, queries)));
        assert!(world.piece_count() > 1000);
        // Backwards, so that each round gets the same slots.
        let objects = Vec::from_iter(world.scene().objects());
        objects.into_iter().rev().for_each(|id| world.remove_object(id).unwrap());
        for id in town.objects() {
            world.add_object(town.graph_of(id).unwrap(), town.placement(id).unwrap()).unwrap();
        }
        stats.allocations + stats.reallocations
    })
}

fn a_steady_step_does_not_allocate() {
    let blocking: fn(&mut World, &[Query]) = |world, queries| _ = world.step(queries).unwrap();
    let in_flight: fn(&mut World, &[Query]) = |world, queries| {
        world.submit_step(queries).unwrap();
        world.finish_step().unwrap();
    };
    for step in [blocking, in_flight] {
        let rounds = Vec::from_iter(allocations_by_round(1, step).take(9));
        assert!(rounds[0] > 0 && rounds[6..] == [0; 3], "{rounds:?}");
        // Each thread's scratch memory has to meet the largest object first.
        assert!(allocations_by_round(3, step).take(200).any(|count| count == 0));
    }
}

fn a_steady_step_whose_blasts_crowd_the_scene_does_not_allocate() {
    let mut world = worlds::field(one_thread(), Limits::default());
    let mut blasts = worlds::barrage(&mut Dice::new(1));
    blasts.retain(|blast| blast.penetration.is_none() && blast.impulse == 0.0);
    world.set_material(Material::toughness(1e6)).unwrap();
    let steps = [0; 4].map(|_| counted(|| _ = world.step(&blasts).unwrap()));
    assert!(steps[0].allocations > 0 && steps[3].allocations + steps[3].reallocations == 0);
}

fn a_small_blast_on_large_objects_takes_little_memory_and_so_does_its_save() {
    let graph = scenes::lattice(&mut Dice::new(2), [22, 22, 22], 0.1);
    let (bonds, face) = (graph.bonds().len() as isize, graph.bonds()[0].centroid);
    let mut world = World::new(one_thread());
    let graph = world.add_graph(graph).unwrap();
    world.set_material(Material::toughness(10.0)).unwrap();
    (0..1000).for_each(|_| _ = world.add_object(graph, Placement::IDENTITY).unwrap());
    let mut loaded = World::new(one_thread());
    let undamaged = world.save().unwrap();
    loaded.load(&undamaged).unwrap();
    let by_step = kept(|| _ = world.step(&[Query::radial(face, 0.1, 0.2)]).unwrap());
    let save = world.save().unwrap();
    assert!(save.len() > undamaged.len());
    let by_load = kept(|| loaded.load(&save).unwrap());
    assert!(by_step.max(by_load) < 1000 * bonds / 4, "{by_step} and {by_load} bytes");
}

fn bond_materials_cost_only_where_bonds_are_touched() {
    let allocated = |materials: u32| {
        let mut world = World::new(one_thread());
        let graph = world.add_graph(scenes::chain(8001)).unwrap();
        let object = world.add_object(graph, Placement::IDENTITY).unwrap();
        let material = Material::toughness(10.0);
        world.set_material(material).unwrap();
        (0..materials).for_each(|bond| world.set_bond_material(object, bond, material).unwrap());
        (3..8000).step_by(4).for_each(|bond| world.sever(object, bond).unwrap());
        world.step(&[]).unwrap();
        let on_pieces = counted(|| {
            world.step(&[Query::radial([0.0; 3], 1e4, 1e4)]).unwrap();
            world.set_material(Material::toughness(20.0)).unwrap();
        });
        let on_one_bond = counted(|| assert_eq!(world.damage(object, 0), Ok(Some(1.0))));
        [on_pieces, on_one_bond].map(|stats| stats.bytes_allocated)
    };
    assert_eq!(allocated(8000), allocated(1));
}

fn seal(mut body: Vec<u8>) -> Vec<u8> {
    body.extend((xxhash_rust::xxh3::xxh3_64(&body) as u32).to_le_bytes());
    body
}

fn a_packet_with_a_wrong_header_or_false_counts_is_refused_before_it_takes_memory() {
    let [mut owner, mut copy] = [0; 2].map(|_| World::new(one_thread()));
    owner.record_packets(true).unwrap();
    owner.step(&[]).unwrap();
    let header = owner.packet().unwrap()[..7].to_vec();
    // A one is the number 0. After the frame come 2²³ or more edits, or that many objects, all empty.
    for (zeros, seed) in [(0b11, 0), (0b1111, 0), (0b1111, 1)] {
        let packet = seal([&header[..], &[zeros, 0, 0], &vec![0xff; (4 << 20) - 20]].concat());
        copy.set_seed(seed);
        let refused =
            || assert_eq!(copy.apply_packet(&packet), Err(Error::Packet(PacketError::OtherWorld)));
        assert!(counted(refused).bytes_allocated < 100_000);
    }
}

fn a_refused_packet_gives_its_memory_back() {
    let [mut owner, mut copy] = [0; 2].map(|_| World::new(one_thread()));
    let graph = owner.add_graph(scenes::lattice(&mut Dice::new(2), [10, 10, 4], 0.1)).unwrap();
    owner.set_material(Material::toughness(1.0)).unwrap();
    owner.record_packets(true).unwrap();
    copy.load(&owner.save().unwrap()).unwrap();
    (0..200).for_each(|_| _ = owner.add_object(graph, Placement::IDENTITY).unwrap());
    owner.step(&[Query::radial([0.0; 3], 99.0, 99.0)]).unwrap();
    let packet = owner.packet().unwrap();
    let mut wrong_digest = packet[..packet.len() - 4].to_vec();
    wrong_digest[4] ^= 1;
    let too_long = [&packet[..packet.len() - 4], &[1]].concat();
    let [wrong_digest, too_long] = [wrong_digest, too_long].map(seal);
    let early = counted(|| assert!(copy.apply_packet(&wrong_digest).is_err())).bytes_allocated;
    for forged in [wrong_digest, too_long] {
        assert!(kept(|| assert!(copy.apply_packet(&forged).is_err())) < 20_000);
    }
    let mut limits = *copy.scene().limits();
    limits.objects = 1000;
    let mut small = World::from_scene(one_thread(), Scene::with_limits(limits));
    small.load(&copy.save().unwrap()).unwrap();
    let too_many = Err(Error::Limit { name: "objects", limit: 1000 });
    assert!(kept(|| assert_eq!(small.apply_packet(&packet), too_many)) < 20_000);
    assert!(20 * early < counted(|| _ = copy.apply_packet(&packet).unwrap()).bytes_allocated);
}

fn a_loaded_step_that_would_break_too_many_bonds_is_refused_before_it_takes_memory() {
    let requests: [fn(&mut World, shockfront::ObjectId) -> shockfront::Result<()>; 3] = [
        |world, id| world.sever(id, 0),
        |world, id| world.damage_bond(id, 0, 9.0),
        |world, id| world.remove_fragment(id, 0),
    ];
    for request in requests {
        let mut world = World::new(one_thread());
        let graph = world.add_graph(scenes::chain(100_000)).unwrap();
        world.set_material(Material::toughness(1.0)).unwrap();
        for _ in 0..30_000 {
            let object = world.add_object(graph, Placement::IDENTITY).unwrap();
            request(&mut world, object).unwrap();
        }
        let save = world.save().unwrap();
        world.load(&save).unwrap();
        let over = Err(Error::Limit { name: "step_bonds", limit: 2_000_000_000 });
        assert!(counted(|| assert_eq!(world.step(&[]), over)).bytes_allocated < 50 << 20);
    }
}

fn main() {
    a_packet_with_a_wrong_header_or_false_counts_is_refused_before_it_takes_memory();
    a_refused_packet_gives_its_memory_back();
    a_loaded_step_that_would_break_too_many_bonds_is_refused_before_it_takes_memory();
    a_steady_step_does_not_allocate();
    a_steady_step_whose_blasts_crowd_the_scene_does_not_allocate();
    a_small_blast_on_large_objects_takes_little_memory_and_so_does_its_save();
    bond_materials_cost_only_where_bonds_are_touched();
    a_steady_frame_on_one_thread_does_not_allocate();
    an_object_takes_at_most_256_bytes_whatever_its_graph();
    only_a_damaged_object_holds_state_for_its_bonds_and_at_most_5_bytes_each();
    ten_thousand_frames_of_adding_and_removing_do_not_grow_memory();
    println!("memory: 11 passed, 0 failed");
}
