//! Damage dealt on the device, against a world on the CPU.

use shockfront::{
    Backend, Config, Engine, Error, Fault, Incident, Limits, Material, Placement, Query, Scene,
};

use crate::device::{device_stats, engine_on, tiny_limits, turn};
use crate::equality::alone;
use crate::support::scenes::{self, Dice};
use crate::support::{engine, worlds};
use crate::twins::Twins;

#[test]
fn the_golden_state_holds_in_both_arithmetics_and_under_verification() {
    let Some(turn) = turn() else { return };
    let verifying =
        Engine::with_gpu(Config::from(Backend::Gpu).with_verify_every(3), turn.gpu.clone());
    for on_gpu in turn.both_arithmetics().into_iter().chain([verifying.unwrap()]) {
        let mut twins = Twins::new(on_gpu, |engine| worlds::town(engine, 1));
        assert!(twins.play(1, 12) > 100);
        assert_eq!(twins.finish(), []);
        assert_eq!(twins.on_gpu.state_hash(), Ok(worlds::GOLDEN_STATE_HASH));
        assert!(device_stats(twins.on_gpu.engine()).dispatches > 0);
    }
}

#[test]
fn queries_on_broken_objects_and_pieces_match() {
    let Some(turn) = turn() else { return };
    let mut twins = Twins::new(turn.engine(), |engine| worlds::town(engine, 2));
    for round in 0..4 {
        twins.play(round, 3);
        let queries = scenes::batch(&mut Dice::new(round), twins.on_cpu.scene(), 60);
        let queries: Vec<_> =
            queries.iter().flat_map(|&query| [query, query.stop_at_broken()]).collect();
        assert!(twins.both(|world| world.evaluate(&queries).unwrap().clone()).len() > 1000);
    }
    assert!(twins.on_gpu.piece_count() > 50);
    assert_eq!(twins.finish(), []);
}

#[test]
fn extreme_toughness_thresholds_and_damage_give_the_same_sums() {
    let Some(turn) = turn() else { return };
    let dice = &mut Dice::new(3);
    let (scene, object) = alone(scenes::lattice(dice, [4, 4, 4], 0.1));
    let mut twins = Twins::of_scene(turn.engine(), &scene, Material::default());
    let fresh = [&mut twins.on_gpu, &mut twins.on_cpu].map(|world| world.snapshot().unwrap());
    let (mut events, mut hashes) = (0, std::collections::HashSet::new());
    for _ in 0..150 {
        let exponent = dice.pick(&[0, 1, 7, 30, 127, 200, 250]);
        let [toughness, threshold] = [exponent + 2, exponent].map(|e| dice.extreme(e).abs());
        let material =
            dice.pick(&[Material::toughness(toughness), Material::toughness_per_area(toughness)]);
        let material = material.with_threshold(dice.pick(&[0.0, 0.0, threshold]));
        let queries = [0; 3].map(|_| {
            Query::radial(dice.unit(), 0.2, 2.0).with_damage(dice.extreme(exponent).abs())
        });
        twins.on_gpu.restore(&fresh[0]);
        twins.on_cpu.restore(&fresh[1]);
        twins.both(|world| world.set_material(material).unwrap());
        let placement = Placement::IDENTITY.with_scale(dice.pick(&[1.0, 1.0, 0.6, 1e-9]));
        twins.both(|world| world.move_object(object, placement).unwrap());
        events += twins.step(&queries);
        hashes.insert(twins.both(|world| world.state_hash().unwrap()));
    }
    assert!(events > 1000 && hashes.len() > 100);
    assert_eq!(twins.finish(), []);
}

#[test]
fn mixed_materials_at_any_scale_give_the_same_sums() {
    let Some(turn) = turn() else { return };
    let mut twins = Twins::new(turn.engine(), |engine| worlds::mixed_materials(engine).0);
    for blast in worlds::mixed_materials(engine(Backend::Cpu)).1 {
        assert!(twins.step(&[blast]) > 0);
    }
    assert_eq!(twins.finish(), []);
}

#[test]
fn readback_grows_with_the_breaks_and_not_with_the_hits() {
    let Some(turn) = turn() else { return };
    let scene = scenes::town(&mut Dice::new(4), 40, [0.0; 3], 8.0);
    let mut twins = Twins::of_scene(turn.engine(), &scene, Material::toughness(100.0));
    let blast = Query::radial([0.0; 3], 1.0, 30.0);
    let [_, few, many, steady] = [1, 1, 20, 20].map(|blasts| {
        assert_eq!(twins.step(&vec![blast; blasts]), 0);
        device_stats(twins.on_gpu.engine())
    });
    assert!(few.bytes_read_back < 600 && many.bytes_read_back == few.bytes_read_back);
    assert_eq!(steady.resources_created, 0);

    let events = twins.step(&[blast.with_damage(100.0)]) as u64;
    let bytes = device_stats(twins.on_gpu.engine()).bytes_read_back;
    assert!(events > 1000 && (600..2 * events).contains(&bytes), "{bytes} for {events}");
    assert_eq!(twins.finish(), []);
}

#[test]
fn a_spread_that_needs_a_rerun_deals_its_damage_once() {
    let Some(turn) = turn() else { return };
    let (scene, object) = alone(scenes::chain(15_000));
    let mut twins = Twins::of_scene(turn.engine(), &scene, Material::toughness(3.0));
    let queries = [Query::spread(object, [0.0; 3], 1.0, 2e4), Query::radial([0.0; 3], 50.0, 99.0)];
    assert_eq!(twins.step(&queries), 0);
    assert_eq!(device_stats(twins.on_gpu.engine()).reruns, 1);
    assert_eq!(twins.on_gpu.damage(object, 0), Ok(Some(2.0)));
    assert_eq!(twins.finish(), []);
}

#[test]
fn sums_and_blows_beyond_one_binding_are_split_and_a_graph_beyond_it_goes_to_the_cpu() {
    let Some(turn) = turn() else { return };
    let gpu = turn.gpu_with(tiny_limits());
    let (dice, mut scene) = (&mut Dice::new(5), Scene::new());
    let graphs = [0; 4].map(|_| scene.add_graph(scenes::lattice(dice, [4, 4, 3], 0.1)).unwrap());
    for index in 0..90 {
        scene.add_object(graphs[index % 4], dice.placement([0.0; 3], 4.0)).unwrap();
    }
    let mut twins = Twins::of_scene(engine_on(gpu.clone()), &scene, Material::toughness(2.2));
    let blast = [Query::radial([0.0; 3], 1.0, 20.0)];
    assert_eq!(twins.step(&blast), 0);
    twins.both(|world| world.step_with(&blast, |hit| hit.severity).unwrap().len());
    assert!(device_stats(twins.on_gpu.engine()).batches >= 90 * 104 / 192);
    assert!(twins.step(&blast) > 100);
    assert_eq!(twins.finish(), []);

    let mut twins = Twins::new(engine_on(gpu), |engine| worlds::town(engine, 3));
    let on_gpu = (0..30).filter(|&seed| {
        twins.both(|world| {
            let queries = worlds::disturb(world, &mut Dice::new(seed));
            world.step(&queries[..1]).unwrap().to_vec()
        });
        twins.on_gpu.engine().stats().backend == Backend::Gpu
    });
    let (on_gpu, incidents) = (on_gpu.count(), twins.finish());
    assert!(on_gpu > 0 && (1..=30 - on_gpu).contains(&incidents.len()), "{on_gpu}");
    assert!(
        incidents.iter().all(|i| matches!(i, Incident::Fallback { fault: Fault::TooLarge, .. }))
    );
}

#[test]
fn rollback_saves_materials_and_changes_of_engine_keep_the_damage_exact() {
    let Some(turn) = turn() else { return };
    let mut twins = Twins::new(turn.engine(), |engine| worlds::town(engine, 5));
    twins.play(0, 2);
    let snapshot = twins.on_gpu.snapshot().unwrap();
    twins.play(1, 2);
    twins.both(|world| world.restore(&snapshot));
    twins.play(2, 2);
    twins.both(|world| world.set_material(Material::toughness(3.3)).unwrap());
    twins.play(3, 2);
    let save = twins.both(|world| world.save().unwrap());
    twins.play(4, 2);
    twins.both(|world| world.load(&save).unwrap());
    twins.play(5, 2);
    twins.on_gpu.engine_mut().set_gpu(turn.gpu.clone()).unwrap();
    twins.play(6, 2);
    for replacement in [engine(Backend::Cpu), turn.engine()] {
        *twins.on_gpu.engine_mut() = replacement;
        assert!(twins.play(twins.on_cpu.frame(), 2) > 0);
    }
    assert_eq!(twins.finish(), []);
}

#[test]
fn a_device_lost_after_a_checkpoint_replays_only_the_frames_since() {
    let Some(turn) = turn() else { return };
    let (device, queue) = turn.game_device(Default::default());
    let gpu =
        shockfront::gpu::Gpu::from_wgpu30(device.clone(), queue, &Default::default()).unwrap();
    let (scene, object) = alone(scenes::chain(1000));
    let mut twins = Twins::of_scene(engine_on(gpu), &scene, Material::toughness(512.0));
    let blast = [Query::radial([0.0; 3], 9.0, 2000.0)];
    let checkpoints = (0..300).filter(|_| {
        twins.step(&blast);
        device_stats(twins.on_gpu.engine()).bytes_read_back > 4 * 999
    });
    assert_eq!(checkpoints.collect::<Vec<_>>(), [256]);
    device.destroy();
    twins.step(&blast);
    twins.on_gpu.engine_mut().set_gpu(turn.gpu.clone()).unwrap();
    twins.step(&blast);
    assert_eq!(twins.on_gpu.damage(object, 0), Ok(Some(302.0)));
    assert_eq!(twins.finish(), [Incident::Fallback { frame: 300, fault: Fault::DeviceLost }]);
}

#[test]
fn a_step_over_the_limit_on_hits_changes_nothing() {
    let Some(turn) = turn() else { return };
    let mut limits = Limits::default();
    limits.hits = 300;
    let mut scene = Scene::with_limits(limits);
    let graph = scene.add_graph(scenes::chain(200)).unwrap();
    let object = scene.add_object(graph, Placement::IDENTITY).unwrap();
    let mut twins = Twins::of_scene(turn.engine(), &scene, Material::toughness(9.0));
    let [wide, narrow] = [999.0, 9.0].map(|radius| Query::radial([0.0; 3], radius, radius));
    twins.step(&[wide]);
    let refusal = twins.both(|world| world.step(&[wide; 2]).unwrap_err());
    assert_eq!(refusal, Error::Limit { name: "hits", limit: 300 });
    twins.step(&[narrow; 2]);
    twins.step(&[wide]);
    assert_eq!(twins.on_gpu.damage(object, 0), Ok(Some(4.0)));
    assert_eq!(twins.finish(), []);
}

#[test]
fn steps_in_flight_start_on_the_cpu_move_to_the_gpu_once_it_has_opened_and_survive_its_loss() {
    let Some(turn) = turn() else { return };
    let config = Config::from(Backend::Gpu).with_gpu_opened_in_background(true);
    let mut twins = Twins::new(Engine::new(config).unwrap(), |engine| worlds::town(engine, 4));
    assert!(twins.on_gpu.engine().description().ends_with("the GPU is opening"));
    let fly = |twins: &mut Twins, meanwhile: &dyn Fn()| {
        twins.both(|world| {
            let queries = worlds::disturb(world, &mut Dice::new(world.frame()));
            world.submit_step(&queries).unwrap();
            meanwhile();
            while !world.poll_step() {
                std::thread::yield_now();
            }
            world.finish_step().unwrap().to_vec()
        });
        twins.on_gpu.engine().stats().backend
    };
    fly(&mut twins, &|| ());
    while twins.on_gpu.engine_mut().is_opening_gpu() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert_eq!([0; 3].map(|_| fly(&mut twins, &|| ())), [Backend::Gpu; 3]);

    let (device, queue) = turn.game_device(Default::default());
    let gpu = shockfront::gpu::Gpu::from_wgpu30(device.clone(), queue, &Default::default());
    twins.on_gpu.engine_mut().set_gpu(gpu.unwrap()).unwrap();
    assert_eq!(fly(&mut twins, &|| ()), Backend::Gpu);
    // The step that is under way may have been answered already.
    fly(&mut twins, &|| device.destroy());
    assert_eq!(fly(&mut twins, &|| ()), Backend::Cpu);
    assert!(matches!(twins.finish()[..], [Incident::Fallback { fault: Fault::DeviceLost, .. }]));
}
