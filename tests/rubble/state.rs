//! Rubble across backends, rollback, saves, steps in flight and remote copies.

use shockfront::{Backend, Config, Engine, Placement, Query, World};

use super::{BRICK, assert_near, steps, still, world_with};
use crate::support::rubble::*;
use crate::support::{cpu_engines, engine};

fn cpu_yard() -> World {
    yard(engine(Backend::Cpu))
}

#[test]
fn every_simd_level_and_thread_count_gives_the_references_bits() {
    let verified = Engine::new(Config::from(Backend::Cpu).with_verify_every(1)).unwrap();
    for engine in [engine(Backend::Reference), verified].into_iter().chain(cpu_engines()) {
        let name = engine.description();
        assert_eq!(golden_rubble_hash(engine), GOLDEN_RUBBLE_HASH, "{name}");
    }
}

#[test]
fn threads_share_a_large_heap_and_give_the_bits_of_one() {
    let [one, three] = [1, 3].map(|threads| {
        let engine = Engine::new(Config::from(Backend::Cpu).with_threads(threads)).unwrap();
        let mut world = empty(engine, still().with_burst(1.0));
        let graph = world.add_graph(bricks([10, 20, 20], BRICK)).unwrap();
        crumble(&mut world, graph, Placement::at([0.0, 1.6, 0.0]));
        steps(&mut world, 100);
        (hash(&mut world), world.rubble_landings().unwrap().to_vec())
    });
    assert_eq!(one, three);
}

#[test]
fn rubble_changes_nothing_that_breaks() {
    let (mut with, mut without) = (cpu_yard(), cpu_yard());
    without.set_rubble(None).unwrap();
    for _ in 0..150 {
        let [a, b] = [&mut with, &mut without].map(yard_step);
        assert_eq!(with.step(&a).unwrap(), without.step(&b).unwrap());
    }
    assert_eq!(with.state_hash(), without.state_hash());
    assert!(without.rubble().unwrap().is_none() && pieces(&mut with).len() > 300);
}

#[test]
fn a_save_or_a_snapshot_at_any_moment_goes_on_with_the_same_bits() {
    let mut world = cpu_yard();
    for moment in [1, 70, 131, 158, 200] {
        let due = moment - world.frame() as u32;
        play_yard(&mut world, due);
        // The moves that come before a step are part of what is saved.
        let queries = yard_step(&mut world);
        let (save, snapshot) = (world.save().unwrap(), world.snapshot().unwrap());
        let mut other = World::new(engine(Backend::Cpu));
        for is_loaded in [true, false] {
            if is_loaded {
                other.load(&save).unwrap()
            } else {
                other.restore(&snapshot)
            }
            assert!(other.save().unwrap() == save);
            other.step(&queries).unwrap();
            play_yard(&mut other, YARD_STEPS - moment - 1);
            assert_eq!(hash(&mut other), GOLDEN_RUBBLE_HASH, "{moment} {is_loaded}");
        }
        world.step(&queries).unwrap();
    }
}

#[test]
fn a_loaded_piece_still_gets_the_motion_that_its_parent_had() {
    let mut world = world_with(still());
    let graph = world.add_graph(bricks([1; 3], BRICK)).unwrap();
    let parent = world.add_object(graph, Placement::at([0.0, 5.0, 0.0])).unwrap();
    world.step(&[]).unwrap();
    world.move_object(parent, Placement::at([0.1, 5.0, 0.0])).unwrap();
    world.sever(parent, 0).unwrap();
    let save = world.save().unwrap();
    world.load(&save).unwrap();
    world.step(&[]).unwrap();
    assert_near(pieces(&mut world)[0].velocity[0], 6.0, 0.01);
}

#[test]
fn a_move_during_a_step_in_flight_counts_as_made_after_it() {
    let [blocking, flying] = [false, true].map(|is_in_flight| {
        let mut world = cpu_yard();
        let wall = world.scene().objects().nth(3).unwrap();
        for step in 0..120 {
            let queries = yard_step(&mut world);
            match is_in_flight {
                true => world.submit_step(&queries).unwrap(),
                false => _ = world.step(&queries).unwrap(),
            }
            world.move_object(wall, Placement::at([0.0, 0.6, step as f32 * 0.004 - 1.5])).unwrap();
            assert_eq!(world.finish_step().is_ok(), is_in_flight);
        }
        pieces(&mut world)
    });
    assert!(blocking == flying);
}

#[test]
fn a_remote_copy_grows_its_own_rubble_and_blasts_throw_it() {
    let (mut owner, mut copy) = (world_with(still()), World::new(engine(Backend::Cpu)));
    let graph = owner.add_graph(bricks([6, 6, 6], BRICK)).unwrap();
    owner.set_rubble(None).unwrap();
    owner.record_packets(true).unwrap();
    copy.load(&owner.save().unwrap()).unwrap();
    owner.set_rubble(Some(still().with_burst(2.0))).unwrap();
    crumble(&mut owner, graph, Placement::at([0.0, 1.0, 0.0]));
    let blast = [Query::radial([0.3, 0.0, 0.0], 1.0, 3.0).with_impulse(2000.0)];
    for step in 0..200 {
        owner.step(&blast[..usize::from(step == 150)]).unwrap();
        let packet = owner.packet().unwrap();
        assert!(step == 0 || packet.len() < 45, "{}", packet.len());
        copy.apply_packet(&packet).unwrap();
    }
    assert!(owner.rubble_in_motion().unwrap() > 100);
    assert!(pieces(&mut copy) == pieces(&mut owner));
}

#[test]
fn a_copy_can_have_rubble_that_its_owner_does_without() {
    let (mut owner, mut copy) = (world_with(still()), world_with(still()));
    let graph = owner.add_graph(bricks([1; 3], BRICK)).unwrap();
    owner.add_object(graph, Placement::at([0.0, 1.0, 0.0])).unwrap();
    owner.set_rubble(None).unwrap();
    owner.record_packets(true).unwrap();
    copy.load(&owner.save().unwrap()).unwrap();
    owner.step(&[Query::radial([-1.0, 1.0, 0.0], 2.0, 3.0).with_impulse(1500.0)]).unwrap();
    copy.apply_packet(&owner.packet().unwrap()).unwrap();
    assert!(pieces(&mut copy)[0].velocity[0] > 3.0);
}

#[test]
fn pieces_outlive_their_object_and_a_new_grid_but_not_their_graph() {
    let mut world = world_with(still());
    let graphs = [2, 3].map(|count| world.add_graph(bricks([count, 1, 1], BRICK)).unwrap());
    let objects =
        [0, 1].map(|at| crumble(&mut world, graphs[at], Placement::at([0.0, 1.0, at as f32])));
    settle(&mut world);
    objects.into_iter().for_each(|object| world.remove_object(object).unwrap());
    world.set_rubble(Some(still().with_cell(0.25).with_ground(-1.0))).unwrap();
    world.remove_graph(graphs[0]).unwrap();
    settle(&mut world);
    let left = pieces(&mut world);
    assert_eq!((left.len(), world.heap_height([0.0; 3])), (3, Ok(0.0)));
    assert!(left.iter().all(|it| it.source.graph == graphs[1] && it.position[1] < -0.7));
}
