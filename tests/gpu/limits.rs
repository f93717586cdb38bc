//! Frames and scenes that are larger than the device's limits.

use shockfront::gpu::wgpu30::wgpu;
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Fault, Incident, Placement, Query, Scene};

use crate::device::{device_stats, engine_on, tiny_limits, turn};
use crate::equality::alone;
use crate::support::scenes::{self, Dice};
use crate::support::{assert_equal_to_reference, brute_force, engine};

const EVERYWHERE: f32 = 1e4;

#[test]
fn one_element_past_each_tiny_limit_starts_another_batch() {
    let Some(turn) = turn() else { return };
    let mut engines = [engine_on(turn.gpu_with(tiny_limits()))];
    let (scene, object) = alone(scenes::chain(33));
    // 64 pairs of 32 hits fill a binding exactly, and 3 spreads fill a dispatch.
    let blast = Query::radial([0.0; 3], 1.0, EVERYWHERE);
    for (query, most) in [(blast, 64), (Query::spread(object, [0.0; 3], 1.0, EVERYWHERE), 3)] {
        for (count, batches) in [(most, 1), (most + 1, 2), (2 * most, 2), (2 * most + 1, 3)] {
            let hits = assert_equal_to_reference(&mut engines, &scene, &vec![query; count]);
            assert_eq!((hits, device_stats(&engines[0]).batches), (32 * count, batches));
        }
    }

    // With room for more hits, 3 workgroups of 64 blocks are the limit.
    let limits = wgpu::Limits { max_compute_workgroups_per_dimension: 3, ..Default::default() };
    let mut engines = [engine_on(turn.gpu_with(limits))];
    for (count, batches) in [(192, 1), (193, 2)] {
        assert_equal_to_reference(&mut engines, &scene, &vec![blast; count]);
        assert_eq!(device_stats(&engines[0]).batches, batches);
    }
}

#[test]
fn a_scene_larger_than_a_binding_is_spread_over_pages_and_a_larger_graph_goes_to_the_cpu() {
    let Some(turn) = turn() else { return };
    let mut engines = [engine_on(turn.gpu_with(tiny_limits()))];
    let (dice, mut scene) = (&mut Dice::new(6), Scene::new());
    for _ in 0..24 {
        let size = dice.pick(&[[2, 2, 2], [3, 3, 3], [4, 4, 3]]);
        let graph = scene.add_graph(scenes::lattice(dice, size, 0.1)).unwrap();
        scene.add_object(graph, dice.placement([0.0; 3], 3.0)).unwrap();
    }
    let queries = scenes::batch(dice, &scene, 48);
    assert!(assert_equal_to_reference(&mut engines, &scene, &queries) > 5_000);
    assert!(device_stats(&engines[0]).bytes_uploaded > 4 * (16 << 10));

    // A chain of 191 fragments is the longest that fits in 16 KiB.
    let [engine] = &mut engines;
    let blast = [Query::radial([0.0; 3], 1.0, EVERYWHERE)];
    for (frame, (fragments, fits)) in (1..).zip([(191, true), (192, false), (191, true)]) {
        let (scene, _) = alone(scenes::chain(fragments));
        assert_eq!(engine.evaluate(&scene, &blast).unwrap(), &brute_force(&scene, &blast));
        assert_eq!(engine.stats().backend, if fits { Backend::Gpu } else { Backend::Cpu });
        let fallback = Incident::Fallback { frame, fault: Fault::TooLarge };
        assert_eq!(engine.take_incidents(), Vec::from_iter((!fits).then_some(fallback)));
    }
}

#[test]
fn more_than_65_535_pairs_or_spreads_fit_in_a_frame() {
    let Some(turn) = turn() else { return };
    let mut engines = [engine_on(turn.gpu_with(wgpu::Limits::default()))];
    let (scene, object) = alone(scenes::chain(4));
    let at = |index: usize| [index as f32 / 65_536.0, 0.0, 0.0];
    let blasts: Vec<_> = (0..65_536).map(|index| Query::radial(at(index), 0.1, 9.0)).collect();
    assert_eq!(assert_equal_to_reference(&mut engines, &scene, &blasts), 3 * 65_536);
    let spreads: Vec<_> =
        (0..65_536).map(|index| Query::spread(object, at(index), 0.1, 9.0)).collect();
    assert_eq!(assert_equal_to_reference(&mut engines, &scene, &spreads), 3 * 65_536);
    assert_eq!(device_stats(&engines[0]).batches, 2);
}

#[test]
fn a_barrage_of_more_hits_than_the_default_binding_holds_arrives_whole() {
    let Some(turn) = turn() else { return };
    let (dice, mut scene) = (&mut Dice::new(7), Scene::new());
    let graph = scene.add_graph(scenes::lattice(dice, [7, 7, 7], 0.1)).unwrap();
    for _ in 0..200 {
        scene.add_object(graph, Placement::at(dice.near([0.0; 3], 9.0))).unwrap();
    }
    let queries: Vec<_> =
        (0..100).map(|_| Query::radial(dice.near([0.0; 3], 5.0), 5.0, 40.0)).collect();
    let (mut gpu, mut cpu) = (engine_on(turn.gpu_with(Default::default())), engine(Backend::Cpu));
    let hits = gpu.evaluate(&scene, &queries).unwrap();
    assert!(8 * hits.len() > 128 << 20);
    assert_eq!(hits, cpu.evaluate(&scene, &queries).unwrap());
    assert_eq!(device_stats(&gpu).batches, 2);
}

#[test]
fn limits_that_are_too_low_are_named() {
    let Some(turn) = turn() else { return };
    for (limits, name) in [
        (wgpu::Limits::downlevel_defaults(), "max_storage_buffers_per_shader_stage"),
        (wgpu::Limits::downlevel_webgl2_defaults(), "max_compute_workgroups_per_dimension"),
    ] {
        let (device, queue) = turn.game_device(limits);
        let error = Gpu::from_wgpu30(device, queue, &GpuOptions::default()).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}
