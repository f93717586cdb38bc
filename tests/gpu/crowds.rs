//! Blasts that the device matches to objects, against a world on the CPU.

use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{
    Backend, Config, Engine, Fault, Incident, Limits, Material, Placement, Query, World,
};

use crate::device::{device_stats, engine_on, turn};
use crate::support::scenes::Dice;
use crate::support::worlds::{barrage, field, shell};
use crate::twins::Twins;

fn twins(on_gpu: Engine) -> Twins {
    Twins::new(on_gpu, |engine| field(engine, Limits::default()))
}

#[test]
fn they_break_the_same_in_integers_under_verification_and_in_many_batches() {
    let Some(turn) = turn() else { return };
    let verifying =
        Engine::with_gpu(Config::from(Backend::Gpu).with_verify_every(2), turn.gpu.clone());
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 20, ..Default::default() };
    let [_, in_integers] = turn.both_arithmetics();
    let engines =
        [(in_integers, 1), (verifying.unwrap(), 1), (engine_on(turn.gpu_with(limits)), 5)];
    for (on_gpu, batches) in engines {
        let mut twins = twins(on_gpu);
        for _ in 0..3 {
            twins.both(shell);
            assert!(device_stats(twins.on_gpu.engine()).batches >= batches);
        }
        assert_eq!(twins.finish(), []);
    }
}

#[test]
fn a_step_uploads_nothing_for_a_pair() {
    let Some(turn) = turn() else { return };
    let mut world = field(turn.engine(), Limits::default());
    world.set_material(Material::toughness(1e6)).unwrap();
    // Each blast on the largest graph is a run of its own.
    for id in Vec::from_iter(world.scene().objects().skip(1).step_by(200)) {
        world.remove_object(id).unwrap();
    }
    let [near, far] = [20.0, 30.0].map(|radius| {
        let dice = &mut Dice::new(1);
        let blast = |_| {
            let [x, _, z] = dice.near([0.0; 3], 40.0);
            Query::radial([x, 0.0, z], 1.0, radius)
        };
        let blasts = Vec::from_iter((0..200).map(blast));
        (0..2).for_each(|_| _ = world.step(&blasts).unwrap());
        let stats = device_stats(world.engine());
        assert_eq!((stats.submissions, stats.resources_created), (1, 0));
        (world.engine().stats().pairs, stats.bytes_uploaded)
    });
    assert!(2 * far.0 > 3 * near.0 && far.1 == near.1, "{near:?} {far:?}");
}

#[test]
fn their_damage_survives_moves_in_flight_a_rollback_a_lost_device_and_a_save() {
    let Some(turn) = turn() else { return };
    let (device, queue) = turn.game_device(Default::default());
    let gpu = Gpu::from_wgpu30(device.clone(), queue, &GpuOptions::default()).unwrap();
    let mut twins = twins(engine_on(gpu));
    let fly = |world: &mut World| {
        let dice = &mut Dice::new(world.frame());
        world.submit_step(&barrage(dice)).unwrap();
        for id in Vec::from_iter(world.scene().objects().step_by(9)) {
            world.move_object(id, Placement::at([dice.between(-40.0, 40.0), 0.0, 0.0])).unwrap();
        }
        world.finish_step().unwrap().to_vec()
    };
    twins.both(fly);
    let snapshot = twins.on_gpu.snapshot().unwrap();
    twins.both(shell);
    twins.both(|world| world.restore(&snapshot));
    twins.both(fly);
    assert_eq!(twins.on_gpu.engine().stats().backend, Backend::Gpu);
    device.destroy();
    twins.both(fly);
    let save = twins.both(|world| world.save().unwrap());
    twins.on_gpu.engine_mut().set_gpu(turn.gpu.clone()).unwrap();
    twins.both(|world| world.load(&save).unwrap());
    twins.both(shell);
    assert!(matches!(twins.finish()[..], [Incident::Fallback { fault: Fault::DeviceLost, .. }]));
}
