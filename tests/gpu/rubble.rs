//! Rubble on the device.

use shockfront::gpu::wgpu30::wgpu;
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Config, Engine, Fault, Incident, Placement, RubbleSettings};

use crate::device::{device_stats, engine_on, tiny_limits, turn};
use crate::support::engine;
use crate::support::rubble::*;

#[test]
fn every_tick_gives_the_references_pieces_and_report() {
    let Some(turn) = turn() else { return };
    let verified = Config::from(Backend::Gpu).with_verify_every(1);
    for engine in [Engine::with_gpu(verified, turn.gpu.clone()).unwrap(), turn.engine()] {
        assert_eq!(golden_rubble_hash(engine), GOLDEN_RUBBLE_HASH);
    }
}

#[test]
fn landings_heaps_and_lost_pieces_are_the_cpus_with_no_piece_read_back() {
    let Some(turn) = turn() else { return };
    let (mut gpu, mut cpu) = (yard(turn.engine()), yard(engine(Backend::Cpu)));
    let (mut landings, mut deepest) = (0, 0.0_f32);
    for step in 0..700 {
        let [on_gpu, on_cpu] = [&mut gpu, &mut cpu].map(|world| {
            let queries = if step < YARD_STEPS { yard_step(world) } else { Vec::new() };
            world.step(&queries).unwrap();
            let heap = (step % 20 == 0).then(|| world.heap_height([0.0, 0.5, 1.0]).unwrap());
            let landings = world.rubble_landings().unwrap().to_vec();
            (landings, heap, world.rubble_in_motion(), world.rubble_slots().unwrap().count())
        });
        assert_eq!(on_gpu, on_cpu, "step {step}");
        (landings, deepest) = (landings + on_cpu.0.len(), deepest.max(on_cpu.1.unwrap_or(0.0)));
    }
    assert!(landings > 100 && deepest > 0.1 && gpu.rubble_slots().unwrap().count() < 400);
    assert!(gpu.rubble_buffer_wgpu30().is_some() && cpu.rubble_buffer_wgpu30().is_none());
    assert_eq!((hash(&mut gpu), gpu.engine_mut().take_incidents()), (hash(&mut cpu), vec![]));
}

#[test]
fn a_steady_tick_is_one_small_round_trip_and_rubble_at_rest_needs_none() {
    let Some(turn) = turn() else { return };
    let mut world =
        empty(turn.engine(), RubbleSettings::default().with_ground(0.0).with_burst(0.1));
    let graph = world.add_graph(bricks([20, 2, 50], [0.1; 3])).unwrap();
    crumble(&mut world, graph, Placement::at([0.0, 2.0, 0.0]));
    (0..10).for_each(|_| _ = world.step(&[]).unwrap());
    let stats = device_stats(world.engine());
    assert_eq!((stats.submissions, stats.resources_created, stats.bytes_uploaded), (1, 0, 64));
    // A report of a fixed size, with room for 256 landed pieces. All 2,000 would take 104 kB.
    assert!(stats.bytes_read_back < 20_000);
    settle(&mut world);
    world.step(&[]).unwrap();
    assert_eq!((world.rubble_in_motion(), &world.engine().stats().device), (Ok(0), &None));
}

#[test]
fn rubble_survives_a_lost_device_a_new_one_a_rollback_and_a_save() {
    let Some(turn) = turn() else { return };
    let (device, queue) = turn.game_device(wgpu::Limits::default());
    let gpu = Gpu::from_wgpu30(device.clone(), queue, &GpuOptions::default()).unwrap();
    let mut world = yard(engine_on(gpu));
    play_yard(&mut world, 40);
    let snapshot = world.snapshot().unwrap();
    play_yard(&mut world, 20);
    world.restore(&snapshot);
    play_yard(&mut world, 60);
    device.destroy();
    play_yard(&mut world, 20);
    let incidents = world.engine_mut().take_incidents();
    assert!(matches!(incidents[0], Incident::Fallback { fault: Fault::DeviceLost, .. }));
    world.engine_mut().set_gpu(turn.gpu.clone()).unwrap();
    play_yard(&mut world, 40);
    let save = world.save().unwrap();
    world.load(&save).unwrap();
    play_yard(&mut world, YARD_STEPS - 160);
    assert!(world.rubble_buffer_wgpu30().is_some());
    assert_eq!(
        (hash(&mut world), world.engine_mut().take_incidents()),
        (GOLDEN_RUBBLE_HASH, vec![])
    );
}

#[test]
fn rubble_that_is_too_large_for_the_device_runs_on_the_cpu() {
    let Some(turn) = turn() else { return };
    let mut world = yard(engine_on(turn.gpu_with(tiny_limits())));
    play_yard(&mut world, YARD_STEPS);
    let incidents = world.engine_mut().take_incidents();
    let is_too_large =
        |it: &Incident| matches!(it, Incident::Fallback { fault: Fault::TooLarge, .. });
    assert!(!incidents.is_empty() && incidents.iter().all(is_too_large), "{incidents:?}");
    assert_eq!((hash(&mut world), world.engine().backend()), (GOLDEN_RUBBLE_HASH, Backend::Gpu));
}
