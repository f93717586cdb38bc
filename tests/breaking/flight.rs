//! Steps in flight, and a game's own threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use shockfront::{
    Backend, Config, Engine, Error, Event, Force, Material, Placement, Query, Task, Threads, World,
};

use crate::support::scenes::{self, Dice, chain};
use crate::support::{cpu_engines, engine, worlds};
use crate::{broken_bonds, cubes, hit, splits, world_of};

/// An engine whose tasks wait in a list until the test runs or drops them.
fn with_held_tasks(count: usize) -> (Engine, Arc<Mutex<Vec<Task>>>) {
    let tasks = Arc::new(Mutex::new(Vec::new()));
    let list = Arc::clone(&tasks);
    let threads = Threads::from_spawner(count, move |task| list.lock().unwrap().push(task));
    (Engine::new(Config::from(Backend::Cpu).with_pool(threads)).unwrap(), tasks)
}

/// Two steps that are worth several threads.
fn heavy_steps(engine: Engine) -> ([Vec<Event>; 2], u64) {
    let dice = &mut Dice::new(6);
    let mut world = World::from_scene(engine, scenes::town(dice, 200, [0.0; 3], 9.0));
    world.set_material(Material::toughness(2.0)).unwrap();
    let queries = scenes::batch(dice, world.scene(), 300);
    let first = world.step(&queries).unwrap().to_vec();
    // So that the second step's pieces reuse slots, and then need new ones.
    let pieces = splits(&first).into_iter().flat_map(|split| split.pieces).step_by(40);
    pieces.for_each(|piece| world.remove_object(piece.object.unwrap()).unwrap());
    world.submit_step(&queries).unwrap();
    ([first, world.finish_step().unwrap().to_vec()], world.state_hash().unwrap())
}

#[test]
fn calls_during_a_step_in_flight_count_as_made_straight_after_it() {
    let verifying = Engine::new(Config::from(Backend::Cpu).with_verify_every(2)).unwrap();
    for own in cpu_engines().into_iter().take(2).chain([engine(Backend::Reference), verifying]) {
        let (mut flying, mut blocking) =
            (worlds::town(own, 3), worlds::town(engine(Backend::Cpu), 3));
        for frame in 0..12 {
            let [queries, _] =
                [&mut flying, &mut blocking].map(|w| worlds::disturb(w, &mut Dice::new(frame)));
            let objects: Vec<_> = blocking.scene().objects().collect();
            let (before, last) = (blocking.structure_hash(), blocking.events().to_vec());
            flying.submit_step(&queries).unwrap();
            let expected = blocking.step(&queries).unwrap().to_vec();
            for world in [&mut flying, &mut blocking] {
                let dice = &mut Dice::new(frame);
                for &id in &objects {
                    world.move_object(id, dice.placement([0.0; 3], 9.0)).unwrap();
                    world.set_layers(id, dice.pick(&[1, 1, 3])).unwrap();
                    let bonds = worlds::bond_count(world, id);
                    (0..bonds.min(2)).for_each(|_| {
                        world.damage_bond(id, dice.below(bonds) as u32, 1.0).unwrap()
                    });
                }
                world.set_seed(frame);
            }
            assert!(flying.structure_hash() == before && flying.events() == last);
            if frame % 3 == 0 {
                [&mut flying, &mut blocking]
                    .into_iter()
                    .for_each(|w| w.remove_object(objects[0]).unwrap());
                assert_eq!(flying.structure_hash(), blocking.structure_hash());
            }
            assert!(flying.finish_step().unwrap() == expected);
            assert_eq!(flying.state_hash(), blocking.state_hash());
        }
        assert_eq!(flying.engine_mut().take_incidents(), []);
    }
}

#[test]
fn a_step_in_flight_is_done_by_another_thread_and_not_by_the_caller() {
    let (engine, tasks) = with_held_tasks(1);
    let (mut world, _) = world_of(chain(3));
    *world.engine_mut() = engine;
    world.submit_step(&[hit(0, 10.0)]).unwrap();
    assert!(!world.poll_step() && world.has_step_in_flight());
    let task = tasks.lock().unwrap().pop().unwrap();
    std::thread::spawn(|| task.run()).join().unwrap();
    assert!(world.poll_step());
    assert_eq!(broken_bonds(world.finish_step().unwrap()), [0]);

    world.submit_step(&[hit(1, 10.0)]).unwrap();
    tasks.lock().unwrap().clear();
    assert!(world.poll_step(), "a task that was dropped must not be waited for");
    assert_eq!(broken_bonds(world.finish_step().unwrap()), [1]);
}

#[test]
fn only_one_step_is_in_flight_and_a_snapshot_finishes_it_and_a_restore_gives_it_up() {
    let (mut world, object) = world_of(chain(3));
    assert_eq!(world.finish_step(), Err(Error::NoStepInFlight));
    assert!(world.submit_step(&[hit(0, f32::NAN)]).is_err() && !world.has_step_in_flight());
    world.submit_step(&[hit(0, 6.0), hit(1, 10.0)]).unwrap();
    let snapshot = world.snapshot().unwrap();
    assert_eq!(snapshot.frame(), 1);
    let refusals = [
        world.submit_step(&[]),
        world.step(&[]).map(drop),
        world.step_with(&[], |_| 1.0).map(drop),
        world.apply_packet(&[]).map(drop),
    ];
    assert!(refusals.iter().all(|refusal| *refusal == Err(Error::StepInFlight)));
    assert_eq!(broken_bonds(world.finish_step().unwrap()), [1]);

    world.submit_step(&[hit(0, 3.0)]).unwrap();
    world.restore(&snapshot);
    assert_eq!(world.finish_step(), Err(Error::NoStepInFlight));
    assert_eq!((world.damage(object, 0), world.frame()), (Ok(Some(6.0)), 1));
    world.submit_step(&[hit(0, 4.0)]).unwrap();
    world.move_object(object, Placement::at([9.0; 3])).unwrap();
    let piece = splits(world.finish_step().unwrap())[0].pieces[0].object.unwrap();
    assert_eq!(world.scene().placement(piece), Ok(Placement::IDENTITY));
    assert_eq!(world.scene().placement(object), Ok(Placement::at([9.0; 3])));
}

#[test]
fn a_game_s_threads_give_the_same_results_even_if_they_never_run_a_task() {
    let expected = heavy_steps(Engine::new(Config::from(Backend::Cpu).with_threads(1)).unwrap());
    assert!(splits(&expected.0[1]).iter().flat_map(|split| &split.pieces).count() > 100);
    let (starved, tasks) = with_held_tasks(16);
    assert!(heavy_steps(starved) == expected);
    assert!((2..=17).contains(&tasks.lock().unwrap().len()), "tasks piled up");

    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let config = Config::from(Backend::Cpu).with_pool(Threads::from_rayon(Arc::clone(&pool)));
    assert!(pool.install(|| heavy_steps(Engine::new(config).unwrap())) == expected);
}

#[test]
fn engines_share_threads_while_they_step_at_once() {
    static SPAWNED: AtomicUsize = AtomicUsize::new(0);
    let counted = Threads::from_spawner(3, |task| {
        SPAWNED.fetch_add(1, Ordering::Relaxed);
        std::thread::spawn(|| task.run());
    });
    let first = Engine::new(Config::from(Backend::Cpu).with_threads(3)).unwrap();
    let pools = [first.threads().clone(), first.threads().clone(), counted.clone(), counted];
    let runs = pools.map(|pool| {
        std::thread::spawn(|| {
            heavy_steps(Engine::new(Config::from(Backend::Cpu).with_pool(pool)).unwrap())
        })
    });
    let expected = heavy_steps(first);
    assert!(runs.into_iter().all(|run| run.join().unwrap() == expected));
    assert!(SPAWNED.load(Ordering::Relaxed) > 1);
}

/// Four cubes that hang sideways from an anchor.
fn beam(tension: f32) -> (World, shockfront::ObjectId) {
    let (mut world, object) = world_of(cubes(4).with_anchors([0]).unwrap());
    world.set_material(Material::toughness(10.0).with_tension(tension)).unwrap();
    world.set_gravity(Some([0.0, -1.0, 0.0])).unwrap();
    (world, object)
}

#[test]
fn a_shot_s_load_does_not_depend_on_a_change_of_scale_in_flight() {
    let hashes = [false, true].map(|is_in_flight| {
        let (mut world, object) = beam(1e6);
        let shot = Query::shot([2.3, 3.0, 0.2], [2.3, -3.0, 0.2], 0.5).with_impulse(5.0);
        world.submit_step(&[shot]).unwrap();
        if !is_in_flight {
            world.finish_step().unwrap();
        }
        world.move_object(object, Placement::IDENTITY.with_scale(3.0)).unwrap();
        world.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_world_is_not_at_rest_while_an_empty_step_would_break_something() {
    let (mut world, object) = beam(20.0);
    world.submit_step(&[]).unwrap();
    assert!(!world.is_at_rest());
    world.restore(&beam(20.0).0.snapshot().unwrap());
    for _ in 0..3 {
        world.apply_force(object, Force::at([2.0, 0.0, 0.0], [0.0, 3.0, 0.0])).unwrap();
        assert!(world.step(&[]).unwrap().is_empty() && !world.is_at_rest(), "it is only propped");
    }
    assert!((0..45).any(|_| !world.is_at_rest() && !world.step(&[]).unwrap().is_empty()));

    let (mut world, object) = world_of(chain(3));
    assert!(world.is_at_rest());
    world.sever(object, 0).unwrap();
    assert!(!world.is_at_rest());
}

#[test]
fn damage_reads_as_before_while_a_step_is_in_flight() {
    let (mut world, object) = world_of(chain(3));
    world.step(&[hit(0, 8.0), hit(1, 1.0)]).unwrap();
    world.set_material(Material::toughness(2.0)).unwrap();
    let before = world.damaged_bonds(object).unwrap();
    assert_eq!((before[0].damage, before[1].damage), (8.0, 1.0));
    world.submit_step(&[hit(1, 0.5)]).unwrap();
    while !world.poll_step() {}
    assert_eq!(world.damaged_bonds(object), Ok(before));
}

#[test]
fn a_policy_that_panics_leaves_the_world_as_it_was() {
    let (mut world, _) = world_of(chain(4));
    let (before, blast) = (world.state_hash(), [Query::radial([0.0; 3], 9.0, 9.0)]);
    let policy = |hit: shockfront::Hit| if hit.bond < 2 { 99.0 } else { panic!("the game's") };
    let step = std::panic::AssertUnwindSafe(|| _ = world.step_with(&blast, policy));
    assert!(std::panic::catch_unwind(step).is_err());
    assert_eq!(world.state_hash(), before);
    assert!(world.step(&[]).unwrap().is_empty());
}

#[test]
fn a_step_polled_from_the_only_thread_of_its_pool_becomes_ready() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let config = Config::from(Backend::Cpu).with_pool(Threads::from_rayon(Arc::clone(&pool)));
    pool.install(|| {
        let (mut world, _) = world_of(chain(3));
        *world.engine_mut() = Engine::new(config).unwrap();
        world.submit_step(&[hit(0, 10.0)]).unwrap();
        let pause = || std::thread::sleep(std::time::Duration::from_millis(5));
        assert!((0..1000).inspect(|_| pause()).any(|_| world.poll_step()));
        assert_eq!(broken_bonds(world.finish_step().unwrap()), [0]);
    });
}
