//! Fallback, the journal, checkpoints, routing and verification, on a fake device.

mod browser;
mod fake;
mod fake_rubble;
mod fragments;
mod routing;
mod rubble;
mod stress;

use std::time::Duration;

use fake::Remote;

use super::router::{Side, Workload};
use crate::backend::Lane;
use crate::hits::Element;
use crate::test_scenes::scenes::{self, Dice};
use crate::test_scenes::worlds;
use crate::{
    Backend, Config, Engine, Event, Fault, Incident, Material, ObjectId, Placement, Quantity,
    Query, World,
};

fn on_cpu() -> Engine {
    Engine::new(Config::from(Backend::Cpu).with_threads(1)).unwrap()
}

/// Chains side by side at the origin.
fn chains(engine: Engine, count: usize, fragments: u32, toughness: f32) -> (World, Vec<ObjectId>) {
    let mut world = World::new(engine);
    let graph = world.add_graph(scenes::chain(fragments)).unwrap();
    world.set_material(Material::toughness(toughness)).unwrap();
    let objects =
        (0..count).map(|_| world.add_object(graph, Placement::IDENTITY).unwrap()).collect();
    (world, objects)
}

/// Deals 1 to every bond.
fn blast() -> [Query; 1] {
    [Query::radial([0.0; 3], 1e6, 1e6)]
}

fn step_in_flight(world: &mut World, queries: &[Query]) -> Vec<Event> {
    world.submit_step(queries).unwrap();
    while !world.poll_step() {
        std::thread::yield_now();
    }
    world.finish_step().unwrap().to_vec()
}

/// Steps both ways, with a rollback, a change of material and a frame of hits among them.
fn story(engine: Engine) -> (World, impl PartialEq) {
    let (mut world, dice) = (worlds::town(engine, 5), &mut Dice::new(5));
    let mut events = worlds::play(&mut world, 1, 2);
    let snapshot = world.snapshot().unwrap();
    for round in 0..4 {
        let queries = worlds::disturb(&mut world, dice);
        events.push(step_in_flight(&mut world, &queries));
        match round {
            0 => world.restore(&snapshot),
            1 => world.set_material(Material::toughness(3.3)).unwrap(),
            _ => {}
        }
    }
    let queries = scenes::batch(dice, world.scene(), 5);
    let outcome = (events, world.evaluate(&queries).unwrap().clone(), world.save().unwrap());
    (world, outcome)
}

#[test]
fn a_fault_at_any_call_changes_no_result_and_is_reported_at_most_once() {
    let (expected, clean) = (story(on_cpu()).1, Remote::default());
    clean.get().latency = 1;
    assert!(story(clean.engine(Backend::Gpu)).1 == expected);
    let calls = clean.get().calls;
    assert!(calls > 20);
    let mut fallbacks = 0;
    for (call, fault) in
        (0..calls).flat_map(|call| [(call, Fault::DeviceLost), (call, Fault::TooLarge)])
    {
        let remote = Remote::default();
        *remote.get() = fake::Script {
            fails_after: Some((call, fault.clone())),
            latency: 1,
            ..Default::default()
        };
        let (mut world, outcome) = story(remote.engine(Backend::Gpu));
        assert!(outcome == expected, "{fault} at call {call}");
        let survivor = if fault == Fault::TooLarge { Backend::Gpu } else { Backend::Cpu };
        assert_eq!(world.engine().backend(), survivor);
        match &world.engine_mut().take_incidents()[..] {
            [Incident::Fallback { fault: reported, .. }] if *reported == fault => fallbacks += 1,
            // No frame was owed: it struck a readback.
            others => assert_eq!(others, []),
        }
    }
    assert!(fallbacks >= 2 * (calls - 2), "{fallbacks} of {calls}");
}

#[test]
fn a_snapshot_in_every_frame_and_rollbacks_never_wait_for_the_device() {
    let remote = Remote::default();
    remote.get().latency = 2;
    let [on_fake, expected] = [remote.engine(Backend::Gpu), on_cpu()].map(|engine| {
        let (mut world, dice) = (worlds::town(engine, 2), &mut Dice::new(2));
        let (mut snapshots, mut events) = (Vec::new(), Vec::new());
        for frame in 1..60 {
            snapshots.push(world.snapshot().unwrap());
            if frame % 7 == 0 {
                world.restore(&snapshots[snapshots.len() - 1 - dice.below(5)]);
            }
            let queries = worlds::disturb(&mut world, dice);
            events.push(step_in_flight(&mut world, &queries[..3]));
        }
        let waits = remote.get().waits;
        (events, world.state_hash(), waits)
    });
    assert!((&on_fake.0, &on_fake.1) == (&expected.0, &expected.1));
    assert_eq!((on_fake.2, remote.get().steps), (0, 59));
}

#[test]
fn checkpoints_ride_with_steps_a_share_at_a_time_and_empty_the_journal() {
    let remote = Remote::default();
    let (mut world, objects) = chains(remote.engine(Backend::Gpu), 40, 20_001, 1024.0);
    let corner = [Query::radial([0.0; 3], 9.0, 9.0)];
    (0..3).for_each(|_| assert!(world.step(&corner).unwrap().is_empty()));
    (0..260).for_each(|_| assert!(world.step(&[]).unwrap().is_empty()));
    assert!((200_000..300_000).contains(&remote.get().max_bonds_read_back));
    objects.iter().for_each(|&id| assert_eq!(world.damage(id, 0), Ok(Some(3.0))));
    let script = remote.get();
    assert_eq!((script.waits, script.uploads), (0, 0));
}

#[test]
fn a_rollback_uploads_only_the_families_that_it_changed_and_a_removal_frees_one() {
    let remote = Remote::default();
    let (mut world, objects) = chains(remote.engine(Backend::Gpu), 5, 9, 100.0);
    world.step(&blast()).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.step(&[blast()[0].on_object(objects[0])]).unwrap();
    world.restore(&snapshot);
    world.step(&blast()).unwrap();
    assert_eq!(remote.get().uploads, 1);
    objects.iter().for_each(|&id| assert_eq!(world.damage(id, 0), Ok(Some(2.0))));
    world.remove_object(objects[0]).unwrap();
    assert_eq!(remote.get().resident, 4);
}

#[test]
fn a_step_in_flight_survives_a_change_of_engine_and_two_worlds_can_swap_theirs() {
    let remote = Remote::default();
    remote.get().latency = 9;
    let [(mut a, objects), (mut b, _)] =
        [0; 2].map(|_| chains(remote.engine(Backend::Gpu), 2, 9, 100.0));
    a.step(&blast()).unwrap();
    b.step(&[blast()[0].with_damage(10.0)]).unwrap();
    [&mut a, &mut b].into_iter().for_each(|world| world.submit_step(&blast()).unwrap());
    std::mem::swap(a.engine_mut(), b.engine_mut());
    for (world, expected) in [(&mut a, 3.0), (&mut b, 12.0)] {
        world.finish_step().unwrap();
        world.step(&blast()).unwrap();
        assert_eq!(world.engine().stats().backend, Backend::Gpu);
        assert_eq!(world.damage(objects[1], 0), Ok(Some(expected)));
    }
}

#[test]
fn wrong_damage_is_a_mismatch_that_retires_the_device_and_changes_no_result() {
    for (loses_a_break, toughness, values) in
        [(true, 2.0, (f32::INFINITY, 2.0)), (false, 3.0, (2.0, 2.0))]
    {
        let remote = Remote::default();
        let config = Config::from(Backend::Gpu).with_verify_every(1);
        let [mut world, mut expected] =
            [remote.engine(config), on_cpu()].map(|e| chains(e, 1, 9, toughness).0);
        [&mut world, &mut expected]
            .into_iter()
            .for_each(|world| assert_eq!(world.step(&blast()).unwrap(), []));
        assert_eq!(world.engine_mut().take_incidents(), []);
        *remote.get() =
            fake::Script { loses_a_break, adds_a_unit: !loses_a_break, ..Default::default() };
        assert_eq!(step_in_flight(&mut world, &blast()), expected.step(&blast()).unwrap());
        assert_eq!(world.state_hash(), expected.state_hash());
        let incidents = world.engine_mut().take_incidents();
        let [Incident::Mismatch { frame: 1, backend: Backend::Gpu, mismatch }] = incidents[..]
        else {
            panic!("{incidents:?}")
        };
        assert_eq!((mismatch.quantity, mismatch.element), (Quantity::Damage, Element::Bond(0)));
        assert_eq!((mismatch.expected, mismatch.actual), values);
        assert_eq!(world.engine().backend(), Backend::Cpu);
    }
}

#[test]
fn wrong_islands_are_a_mismatch_that_retires_the_device_and_changes_no_result() {
    let faults = [
        (Element::Fragment(0), (0.0, -1.0)),
        (Element::Fragment(3), (1.0, -1.0)),
        (Element::Bond(0), (f32::INFINITY, -1.0)),
        (Element::Bond(98), (f32::INFINITY, -1.0)),
    ];
    for (list, (element, values)) in faults.into_iter().enumerate() {
        let remote = Remote::default();
        remote.get().cuts_short = Some(list);
        let config = Config::from(Backend::Gpu).with_verify_every(1);
        let [mut world, mut expected] = [remote.engine(config), on_cpu()].map(|engine| {
            let (mut world, objects) = chains(engine, 1, 100, 1.0);
            let cuts: &[u32] = if list == 3 { &[0, 3, 98] } else { &[0, 3] };
            cuts.iter().for_each(|&bond| world.damage_bond(objects[0], bond, 2.0).unwrap());
            world
        });
        assert_eq!(world.step(&[]).unwrap()[..], expected.step(&[]).unwrap()[..]);
        assert_eq!(world.state_hash(), expected.state_hash());
        let incidents = world.engine_mut().take_incidents();
        let [Incident::Mismatch { mismatch, .. }] = incidents[..] else { panic!("{incidents:?}") };
        assert_eq!((mismatch.quantity, mismatch.element), (Quantity::Island, element));
        assert_eq!((mismatch.expected, mismatch.actual), values);
        assert_eq!(world.engine().backend(), Backend::Cpu);
    }
}

#[test]
fn one_step_in_so_many_is_checked_whatever_other_calls_come_between() {
    let rhythms: [fn(&mut World); 2] = [
        |world| _ = world.step_with(&blast(), |hit| hit.severity).unwrap(),
        |world| {
            world.evaluate(&blast()).unwrap();
            world.step(&blast()).unwrap();
        },
    ];
    for rhythm in rhythms {
        let remote = Remote::default();
        let (mut world, _) =
            chains(remote.engine(Config::from(Backend::Gpu).with_verify_every(6)), 1, 9, 99.0);
        world.step(&blast()).unwrap();
        remote.get().adds_a_unit = true;
        let caught = (1..=6).map(|_| {
            rhythm(&mut world);
            world.engine_mut().take_incidents().len()
        });
        assert_eq!(caught.collect::<Vec<_>>(), [0, 0, 0, 0, 0, 1]);
    }
}

/// Makes the routers believe in one side, for frames of any size.
fn favour(engine: &mut Engine, side: Side) {
    for (work, each) in (0..30).flat_map(|class| [(1 << class, Side::Cpu), (1 << class, Side::Gpu)])
    {
        let cost = Duration::from_secs(if each == side { 1 } else { 1_000_000 });
        for _ in 0..400 {
            for (lane, has_cover) in [Lane::Damage, Lane::Hits(0), Lane::Stress]
                .into_iter()
                .flat_map(|lane| [(lane, false), (lane, true)])
            {
                engine.offload.record(lane, each, Workload { blocks: work, has_cover }, cost);
            }
        }
    }
}

#[test]
fn auto_goes_back_to_the_cpu_without_a_wait_or_a_long_replay() {
    let remote = Remote::default();
    let (mut world, objects) = chains(remote.engine(Backend::Auto), 3, 9, 99.0);
    let mut sides = Vec::new();
    for (side, steps) in [(Side::Gpu, 8), (Side::Cpu, 3)] {
        favour(world.engine_mut(), side);
        for _ in 0..steps {
            step_in_flight(&mut world, &blast());
            sides.push(world.engine().stats().backend);
        }
    }
    assert_eq!(sides, [&[Backend::Gpu; 9][..], &[Backend::Cpu; 2]].concat());
    assert_eq!(world.damage(objects[2], 0), Ok(Some(11.0)));
    let script = remote.get();
    assert_eq!((script.waits, script.max_bonds_read_back), (0, 24));
}

#[test]
fn auto_tries_a_graph_that_is_too_large_once() {
    let remote = Remote::default();
    remote.get().max_bonds = Some(100);
    let (mut world, objects) = chains(remote.engine(Backend::Auto), 1, 200, 99.0);
    favour(world.engine_mut(), Side::Gpu);
    for _ in 0..5 {
        world.step(&blast()).unwrap();
        assert_eq!(world.evaluate(&blast()).unwrap().len(), 199);
    }
    assert_eq!(
        world.engine_mut().take_incidents(),
        [Incident::Fallback { frame: 0, fault: Fault::TooLarge }]
    );
    assert_eq!(world.damage(objects[0], 0), Ok(Some(5.0)));
}

#[test]
fn auto_plans_a_large_frame_on_all_its_threads_as_the_cpu_backend_does() {
    let (mut engine, dice) =
        (Remote::default().engine(Config::default().with_threads(2)), &mut Dice::new(1));
    favour(&mut engine, Side::Cpu);
    let scene = scenes::town(dice, 30, [0.0; 3], 9.0);
    let queries = scenes::batch(dice, &scene, 100);
    assert!(
        engine.evaluate(&scene, &queries).unwrap() == on_cpu().evaluate(&scene, &queries).unwrap()
    );
    assert_eq!(engine.ring.slots[0].job.pairs.capacity(), 0, "one thread planned the whole job");
}
