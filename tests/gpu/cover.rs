//! Cover, shots and hits on fragments, against the reference.

use shockfront::gpu::wgpu30::wgpu;
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{
    Backend, Config, Engine, Fault, Graph, Incident, Material, Placement, Query, Scene, Solid,
};

use crate::device::{device_stats, engine_on, turn};
use crate::equality::alone;
use crate::support::scenes::{self, Dice};
use crate::support::solids::{
    GOLDEN_COVER_HASH, covered_batch, golden_cover_hash, solid_lattice, yard,
};
use crate::support::{assert_equal_to_reference, brute_force};
use crate::twins::Twins;

const FAR: [f32; 3] = [1e4, -1e4, 1e4];

fn level_geometry(solids: impl IntoIterator<Item = Solid>) -> Graph {
    Graph::new([[0.0; 3]], []).unwrap().with_solids(solids).unwrap()
}

fn add(scene: &mut Scene, graph: Graph, placement: Placement) {
    let graph = scene.add_graph(graph).unwrap();
    scene.add_object(graph, placement).unwrap();
}

/// Plates across x, 1/1024 thick and side by side from x = 1.
fn plates(count: usize) -> impl Iterator<Item = Solid> {
    let x = |at: usize| 1.0 + at as f32 / 1024.0;
    (0..count).map(move |at| Solid::cuboid(0, [x(at), -2.0, -2.0], [x(at + 1), 2.0, 2.0]))
}

/// A step of blasts, beams and shots that breaks some bonds.
fn volley(twins: &Twins, seed: u64) -> Vec<Query> {
    let dice = &mut Dice::new(seed);
    let queries = covered_batch(dice, twins.on_cpu.scene(), 10).into_iter();
    queries.map(|query| query.with_damage(dice.between(0.5, 3.0))).collect()
}

fn yards(engine: Engine) -> Twins {
    let scene = yard(&mut Dice::new(5), 12, [0.0; 3], 4.0);
    Twins::of_scene(engine, &scene, Material::toughness(1.5))
}

#[test]
fn the_golden_hash_of_cover_holds_in_both_arithmetics() {
    let Some(turn) = turn() else { return };
    for mut engine in turn.both_arithmetics() {
        assert_eq!(golden_cover_hash(&mut engine), GOLDEN_COVER_HASH, "{}", engine.description());
        assert_eq!(engine.take_incidents(), []);
        assert!(device_stats(&engine).dispatches > 0);
    }
}

#[test]
fn random_scenes_match_at_the_origin_and_ten_kilometres_out() {
    let Some(turn) = turn() else { return };
    let mut engines = turn.both_arithmetics();
    for (seed, around) in (0..4).zip([[0.0; 3], FAR].into_iter().cycle()) {
        let dice = &mut Dice::new(seed);
        let scene = yard(dice, 12, around, 4.0);
        let queries = covered_batch(dice, &scene, 20);
        assert!(assert_equal_to_reference(&mut engines, &scene, &queries) > 100);
    }
}

#[test]
fn lines_along_the_joints_of_a_wall_are_all_stopped() {
    let Some(turn) = turn() else { return };
    let mut engines = turn.both_arithmetics();
    let brick = |id: u32| {
        let (course, first) = ((id / 6) as f32, (id % 6) as f32 + (id / 6 % 2) as f32 / 2.0);
        let corner = |x, up: f32| [x, (course + up) * 0.1, (first + up) * 0.3];
        Solid::cuboid(0, corner(-0.1, 0.0), corner(0.1, 1.0))
    };
    for placement in
        [Placement::IDENTITY, Placement::at([1.0; 3]).with_rotation([0.1, 0.7, -0.1, 0.7])]
    {
        let mut scene = Scene::new();
        add(&mut scene, level_geometry((0..36).map(brick)), placement);
        // Bonds behind the wall, in the plane of a bed joint and level with the upright ones.
        let behind = (0..66).map(|at| [0.5 + (at / 6) as f32, 0.3, 0.6 + 0.15 * (at % 6) as f32]);
        let pairs = (6..66).map(|b| (b - 6, b));
        add(&mut scene, scenes::bonded(behind.collect(), pairs), placement);
        let blasts = [0.6, 0.75, 0.9].map(|z| placement.to_world([-2.0, 0.3, z]));
        let blasts = blasts.map(|at| Query::radial(at, 99.0, 99.0));
        for (penetration, hits) in [(0.19, 0), (2.0, 3 * 60)] {
            let blasts = blasts.map(|blast| blast.with_penetration(penetration));
            assert_eq!(assert_equal_to_reference(&mut engines, &scene, &blasts), hits);
        }
    }
}

#[test]
fn blasts_inside_a_solid_and_on_its_faces_edges_and_corners_match() {
    let Some(turn) = turn() else { return };
    let (scene, _) = alone(solid_lattice(&mut Dice::new(2), [5, 5, 5], true));
    let origins = [[0.0; 3], [0.1, 0.0, -0.2], [0.25, 0.0, 0.0], [0.25, 0.25, 0.0], [0.25; 3]];
    let blasts = origins.map(|at| Query::radial(at, 9.0, 9.0).with_penetration(1.0));
    let blasts = blasts.map(Query::with_fragments);
    let hits = assert_equal_to_reference(&mut turn.both_arithmetics(), &scene, &blasts);
    assert!((100..5 * 300).contains(&hits), "{hits}");
}

#[test]
fn subnormal_severities_and_extreme_scales_and_resistances_match() {
    let Some(turn) = turn() else { return };
    let (mut engines, dice, mut hits) = (turn.both_arithmetics(), &mut Dice::new(3), 0);
    let graph = solid_lattice(dice, [3, 3, 2], false);
    for scale in [1e-7, 1e-6, 1e-3, 1e3, 1e6, 1e7] {
        let mut scene = Scene::new();
        let graph = scene.add_graph(graph.clone()).unwrap();
        for resistance in [1e-42, 1.0, 1e30] {
            let id = scene.add_object(graph, dice.placement([0.0; 3], scale).with_scale(scale));
            scene.set_resistance(id.unwrap(), Some(resistance)).unwrap();
        }
        let queries = [1e-42, scale, 1e30].map(|penetration| {
            let ([a, b], radius) = ([0; 2].map(|_| dice.near([0.0; 3], scale)), 4.0 * scale);
            [
                Query::radial(a, 0.0, radius),
                Query::radial([1e-41; 3], 0.0, radius),
                Query::capsule(a, b, 0.0, radius),
                Query::directional(b, [1.0, 1e-40, 0.0], 0.0, radius),
            ]
            .map(|query| query.with_penetration(penetration))
        });
        let queries = queries.as_flattened().iter().map(|query| query.with_fragments());
        hits += assert_equal_to_reference(&mut engines, &scene, &Vec::from_iter(queries));
    }
    assert!(hits > 1000);
}

#[test]
fn the_surfaces_of_fragments_match_in_whole_objects_and_in_pieces() {
    let Some(turn) = turn() else { return };
    for (seed, engine) in (1..).zip(turn.both_arithmetics()) {
        let dice = &mut Dice::new(seed);
        let mut scene = yard(dice, 6, [0.0; 3], 3.0);
        // Large enough to be searched by place, and a slab that is turned within its graph.
        add(&mut scene, solid_lattice(dice, [9, 9, 7], true), Placement::IDENTITY);
        let turned = Placement::IDENTITY.with_rotation([0.1, 0.7, -0.1, 0.7]);
        let slab = Solid::cuboid(0, [-9.0, -0.1, -9.0], [9.0, 0.0, 9.0]).points.into_iter();
        let slab = level_geometry([Solid::new(0, slab.map(|point| turned.to_world(point)))]);
        add(&mut scene, slab, Placement::IDENTITY);
        let mut twins = Twins::of_scene(engine, &scene, Material::toughness(0.5));
        for round in 0..3 {
            let queries = volley(&twins, 9 * seed + round).into_iter();
            let queries = Vec::from_iter(queries.map(|it| it.with_fragments().with_impulse(5.0)));
            assert!(
                twins.both(|world| world.evaluate(&queries).unwrap().clone()).fragments().count()
                    > 50
            );
            assert!(twins.both(|world| world.step(&queries).unwrap().pushes().to_vec()).len() > 3);
        }
        assert!(twins.on_gpu.piece_count() > 5);
        assert_eq!(twins.finish(), []);
    }
}

#[test]
fn a_deep_tree_of_solids_and_hundreds_of_occluders_match() {
    let Some(turn) = turn() else { return };
    let (dice, mut scene) = (&mut Dice::new(4), Scene::new());
    add(&mut scene, solid_lattice(dice, [11, 11, 11], true), Placement::IDENTITY);
    let pebble = scene.add_graph(solid_lattice(dice, [1, 1, 1], true)).unwrap();
    for _ in 0..300 {
        scene.add_object(pebble, dice.placement([0.0; 3], 1.5).with_scale(0.2)).unwrap();
    }
    let queries = [
        Query::radial([0.1, 0.2, 0.3], 0.5, 1.6).with_penetration(3.0),
        Query::capsule([-7.0, 0.3, 0.1], [7.0, -0.4, 0.2], 0.2, 0.4).with_penetration(20.0),
    ];
    assert!(assert_equal_to_reference(&mut turn.both_arithmetics(), &scene, &queries) > 400);
}

#[test]
fn lines_through_too_many_solids_go_to_the_cpu_and_the_gpu_is_kept() {
    let Some(turn) = turn() else { return };
    let mut scene = Scene::new();
    let stack = scene.add_graph(level_geometry(plates(1000))).unwrap();
    add(&mut scene, scenes::chain(9), Placement::at([3.0, 0.0, 0.0]));
    let blast = [Query::radial([0.0; 3], 99.0, 99.0).with_penetration(99.0)];
    let mut engine = turn.engine();
    // The first take most of the loop iterations that a block of lines is allowed.
    for (stacks, backend) in [(20, Backend::Gpu), (8, Backend::Cpu)] {
        (0..stacks).for_each(|_| _ = scene.add_object(stack, Placement::IDENTITY).unwrap());
        assert_eq!(engine.evaluate(&scene, &blast).unwrap(), &brute_force(&scene, &blast));
        assert_eq!((engine.stats().backend, engine.backend()), (backend, Backend::Gpu));
    }
    let mut twins = Twins::of_scene(turn.engine(), &scene, Material::toughness(1.0));
    assert_eq!(twins.step(&blast), 0);
    assert!(twins.step(&blast) > 0);
    let incidents = [0, 1].map(|frame| Incident::Fallback { frame, fault: Fault::TooLarge });
    assert_eq!(twins.finish(), incidents);
}

#[test]
fn a_frame_with_cover_is_split_at_small_limits() {
    let Some(turn) = turn() else { return };
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 256 << 10,
        max_compute_workgroups_per_dimension: 24,
        ..Default::default()
    };
    let (mut engines, dice) = ([engine_on(turn.gpu_with(limits))], &mut Dice::new(6));
    let mut scene = Scene::new();
    // Together their solids are more than one binding holds.
    for x in 0..8 {
        let place = Placement::at([9.0 * x as f32, 0.0, 0.0]);
        add(&mut scene, solid_lattice(dice, [6, 6, 6], true), place);
    }
    let blast = |x| Query::radial([9.0 * x as f32, 0.1, 0.2], 1.0, 3.0).with_penetration(1.0);
    let blasts: Vec<_> = (0..16).map(|x| blast(x % 8)).collect();
    assert!(assert_equal_to_reference(&mut engines, &scene, &blasts) > 1000);
    assert!(device_stats(&engines[0]).batches >= 16);
}

#[test]
fn steps_match_as_holes_open_and_pieces_move_with_verification_flight_and_rollback() {
    let Some(turn) = turn() else { return };
    let config = Config::from(Backend::Gpu).with_verify_every(3);
    let verifying = Engine::with_gpu(config, turn.gpu.clone()).unwrap();
    let [_, integer] = turn.both_arithmetics();
    for engine in [verifying, integer] {
        let (mut twins, mut snapshots, mut events) = (yards(engine), Vec::new(), 0);
        for seed in 0..8 {
            snapshots.push(twins.on_gpu.snapshot().unwrap());
            if seed == 5 {
                twins.both(|world| world.restore(&snapshots[3]));
            }
            let queries = volley(&twins, seed);
            let broke = twins.both(|world| {
                let last = world.scene().objects().last().unwrap();
                world.move_object(last, Dice::new(seed).placement([0.0; 3], 3.0)).unwrap();
                world.submit_step(&queries).unwrap();
                world.finish_step().unwrap().to_vec()
            });
            events += broke.len();
            assert_eq!(twins.on_gpu.engine_mut().take_incidents(), []);
            assert_eq!(twins.on_gpu.engine().stats().backend, Backend::Gpu);
        }
        assert!(events > 100 && twins.on_gpu.piece_count() > 5, "{events}");
        assert_eq!(twins.finish(), []);
    }
}

#[test]
fn steps_under_cover_are_replayed_as_the_scene_then_stood_when_the_device_is_lost() {
    let Some(turn) = turn() else { return };
    let (device, queue) = turn.game_device(Default::default());
    let options = GpuOptions::default().with_cover(true);
    let mut twins = yards(engine_on(Gpu::from_wgpu30(device.clone(), queue, &options).unwrap()));
    for seed in 0..5 {
        if seed == 4 {
            device.destroy();
        }
        twins.step(&volley(&twins, seed));
    }
    assert_eq!(twins.finish(), [Incident::Fallback { frame: 4, fault: Fault::DeviceLost }]);
}

#[test]
fn cover_adds_one_dispatch_to_a_step_and_nothing_to_what_comes_back() {
    let Some(turn) = turn() else { return };
    let graph = solid_lattice(&mut Dice::new(7), [7, 7, 7], true);
    let blast = Query::radial([0.1; 3], 9.0, 9.0);
    let steady = |graph: Graph, query: Query| {
        let mut twins = Twins::of_scene(turn.engine(), &alone(graph).0, Material::toughness(99.0));
        (0..3).for_each(|_| assert_eq!(twins.step(&[query]), 0));
        let stats = device_stats(twins.on_gpu.engine());
        assert_eq!((twins.finish(), stats.submissions, stats.resources_created), (vec![], 1, 0));
        stats
    };
    let open = steady(graph.clone(), blast);
    let covered = steady(graph.clone(), blast.with_penetration(2.0));
    assert_eq!(covered.dispatches, open.dispatches + 1);
    assert_eq!(covered.bytes_read_back, open.bytes_read_back);
    assert!(covered.bytes_uploaded < open.bytes_uploaded + 256);
    assert_eq!(steady(graph.with_solids([]).unwrap(), blast), open, "unused solids cost nothing");
}
