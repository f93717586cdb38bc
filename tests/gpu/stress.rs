//! Structures solved on the device, against a world on the CPU.

use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Config, Engine, Fault, Incident, Material, Placement, Query, World};

use crate::device::{engine_on, turn};
use crate::support::scenes::{Dice, lattice};
use crate::twins::Twins;

/// Towers that stand, until [`undercut`].
fn towers(engine: Engine) -> World {
    let (mut world, dice) = (World::new(engine), &mut Dice::new(1));
    world.set_gravity(Some([0.0, -9.8, 0.0])).unwrap();
    let strengths = Material::toughness(1.0).with_compression(9.0).with_tension(3.0);
    world.set_material(strengths.with_shear(4.0)).unwrap();
    for (at, size) in [[5, 10, 5], [4, 6, 2], [4, 12, 3]].into_iter().enumerate() {
        let graph = lattice(dice, size, 0.05);
        let count = graph.fragments().len();
        let graph = world.add_graph(graph.with_volumes(vec![0.125; count]).unwrap()).unwrap();
        let foot = [9.0 * at as f32, 0.5 * (size[1] / 2) as f32, 0.0];
        let tower = world.add_object(graph, Placement::at(foot)).unwrap();
        let on_the_ground = (0..count as u32).filter(|id| id / size[0] % size[1] == 0);
        world.set_anchors(tower, on_the_ground).unwrap();
        world.set_safety_factor(tower, 1.5).unwrap();
    }
    world
}

fn undercut() -> [Query; 3] {
    [0.0, 9.0, 18.0].map(|x| Query::radial([x + 1.0, 0.5, 0.0], 1.1, 1.1))
}

fn overloads(twins: &mut Twins) -> usize {
    twins
        .both(|world| {
            world
                .changes()
                .iter()
                .filter(|event| matches!(event, shockfront::Event::BondOverloaded { .. }))
                .cloned()
                .collect::<Vec<_>>()
        })
        .len()
}

#[test]
fn a_collapse_matches_with_verification_steps_in_flight_and_rollback() {
    let Some(turn) = turn() else { return };
    let config = Config::from(Backend::Gpu).with_verify_every(2);
    let [_, integer] = turn.both_arithmetics();
    for engine in [Engine::with_gpu(config, turn.gpu.clone()).unwrap(), integer] {
        let mut twins = Twins::new(engine, towers);
        let objects: Vec<_> = twins.on_cpu.scene().objects().collect();
        twins.both(|world| world.stresses(&objects).unwrap());
        assert_eq!(twins.step(&[]), 0);
        twins.step(&undercut());
        let (snapshot, mut broken, mut solved) = (twins.on_gpu.snapshot().unwrap(), 0, 0);
        for step in 0..7 {
            twins.both(|world| {
                if step == 3 {
                    world.restore(&snapshot);
                }
                world.submit_step(&[]).unwrap();
                while !world.poll_step() {
                    std::thread::yield_now();
                }
                world.finish_step().unwrap().to_vec()
            });
            let stats = twins.on_gpu.engine().stats();
            assert_eq!(stats.solves_on_device, stats.solves);
            solved += stats.solves;
            broken += overloads(&mut twins);
        }
        assert!(solved > 7 && broken > 20, "{solved} solves broke {broken} bonds");
        assert_eq!(twins.finish(), []);
    }
}

#[test]
fn a_collapse_goes_on_when_the_device_is_lost() {
    let Some(turn) = turn() else { return };
    let (device, queue) = turn.game_device(Default::default());
    let options = GpuOptions::default().with_stress(true);
    let gpu = Gpu::from_wgpu30(device.clone(), queue, &options).unwrap();
    let mut twins = Twins::new(engine_on(gpu), towers);
    twins.step(&undercut());
    twins.step(&[]);
    assert!(twins.on_gpu.engine().stats().solves_on_device > 0);
    device.destroy();
    twins.step(&[]);
    assert!(overloads(&mut twins) > 0);
    assert!(matches!(twins.finish()[..], [Incident::Fallback { fault: Fault::DeviceLost, .. }]));
}
