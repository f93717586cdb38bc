//! Islands labelled on the device, against a world on the CPU.

use shockfront::{Backend, Budget, Config, Engine, Graph, Material, Placement, Query, Scene};

use crate::device::{device_stats, engine_on, tiny_limits, turn};
use crate::equality::alone;
use crate::support::scenes::{self, Dice};
use crate::twins::Twins;

/// Ladders of 20 fragments side by side, with their ids interleaved, and one fragment on its own.
fn ladders(count: u32) -> Graph {
    let centre = |id: u32| [(id / count / 2) as f32, (id / count % 2) as f32, (id % count) as f32];
    let all = 20 * count;
    let rails = (0..all - 2 * count).map(|id| (id, id + 2 * count));
    let rungs = (0..all).filter(|id| (id / count).is_multiple_of(2)).map(|id| (id, id + count));
    scenes::bonded((0..=all).map(centre).collect(), rails.chain(rungs))
}

/// Breaks a share of what is left of every object in each step. Returns how
/// many pieces of several fragments came off.
fn crumble(twins: &mut Twins, seed: u64) -> usize {
    let mut groups = 0;
    for step in 0..7 {
        twins.both(|world| {
            let dice = &mut Dice::new(seed + step);
            let all = world.evaluate(&[Query::radial([0.0; 3], 1e4, 1e4)]).unwrap().clone();
            for reach in all.reaches() {
                let percent = dice.pick(&[0, 5, 35, 60, 90]);
                for (bond, _) in reach.iter().filter(|_| dice.below(100) < percent) {
                    world.damage_bond(reach.object(), bond, 9.0).unwrap();
                }
            }
            let blast = Query::radial(dice.unit(), 0.4, 1.5).with_damage(3.0);
            (world.step(&[blast]).unwrap().to_vec(), world.state_hash().unwrap())
        });
        let pieces = twins.on_cpu.changes().pieces().iter();
        groups += pieces.filter(|piece| piece.fragment_count > 1).count();
        assert_eq!(twins.on_gpu.engine().stats().backend, Backend::Gpu);
    }
    assert_eq!(twins.finish(), []);
    groups
}

fn twins_of(engine: Engine, graphs: &[Graph], min_fragments: u32) -> Twins {
    let mut scene = Scene::new();
    for graph in graphs {
        let graph = scene.add_graph(graph.clone()).unwrap();
        (0..3).for_each(|_| _ = scene.add_object(graph, Placement::IDENTITY).unwrap());
    }
    let mut twins = Twins::of_scene(engine, &scene, Material::toughness(2.0));
    let budget = Budget::default().with_min_fragments(min_fragments);
    twins.both(|world| world.set_budget(budget).unwrap());
    // One object of each graph has anchors of its own.
    for id in scene.objects().step_by(3) {
        twins.both(|world| world.set_anchors(id, [1, 6]).unwrap());
    }
    twins
}

#[test]
fn objects_and_their_pieces_crumble_as_on_the_cpu_at_each_limit_of_a_workgroup() {
    let Some(turn) = turn() else { return };
    let dice = &mut Dice::new(1);
    let graphs = [
        scenes::lattice(dice, [2, 2, 2], 0.1),
        scenes::lattice(dice, [8, 8, 4], 0.1).with_anchors((0..256).step_by(37)).unwrap(),
        scenes::lattice(dice, [20, 20, 10], 0.1),
        scenes::chain(4001).with_anchors([2000]).unwrap(),
        ladders(15).with_anchors([200, 201]).unwrap(),
        ladders(16),
    ];
    let verifying = Config::from(Backend::Gpu).with_verify_every(2);
    let verifying = Engine::with_gpu(verifying, turn.gpu.clone()).unwrap();
    for (engine, min_fragments) in [(turn.engine(), 0), (turn.engine(), 2), (verifying, 3)] {
        let groups = crumble(&mut twins_of(engine, &graphs, min_fragments), min_fragments.into());
        assert!(groups > 1000, "{groups}");
    }
}

#[test]
fn a_device_with_small_bindings_and_little_workgroup_memory_gives_the_same_pieces() {
    let Some(turn) = turn() else { return };
    let mut limits = tiny_limits();
    limits.max_compute_workgroup_storage_size = 2048;
    let dice = &mut Dice::new(2);
    let graphs = [scenes::lattice(dice, [4, 4, 3], 0.1), scenes::chain(120), ladders(3)];
    assert!(crumble(&mut twins_of(engine_on(turn.gpu_with(limits)), &graphs, 2), 5) > 50);
}

#[test]
fn breaks_of_a_batch_that_ran_again_are_reported_by_the_later_ones() {
    let Some(turn) = turn() else { return };
    let gpu = turn.gpu_with(tiny_limits());
    let is_fenced = gpu.probe().arithmetic == shockfront::gpu::Arithmetic::Fenced;
    // With two graphs all the damage fits in the first batch.
    for graphs in [2, 8] {
        let mut twins = twins_of(engine_on(gpu.clone()), &vec![scenes::chain(99); graphs], 2);
        // A subnormal distance, which the fenced arithmetic declines.
        let blast = Query::radial([0.5, 1e-21, 0.0], 0.0, 9.0).with_damage(4.0);
        assert!(twins.step(&[blast]) > 12 * graphs);
        let stats = device_stats(twins.on_gpu.engine());
        assert!(stats.batches >= graphs && (stats.reruns > 0) == is_fenced, "{stats:?}");
        assert_eq!(twins.finish(), []);
    }
}

#[test]
fn a_chip_off_a_large_object_brings_back_only_the_words_that_changed() {
    let Some(turn) = turn() else { return };
    for fragments in [4000, 100_000] {
        let (scene, object) = alone(scenes::chain(fragments));
        let mut twins = Twins::of_scene(turn.engine(), &scene, Material::toughness(1.0));
        twins.both(|world| world.damage_bond(object, 0, 2.0).unwrap());
        assert_eq!(twins.step(&[]), 2);
        let stats = device_stats(twins.on_gpu.engine());
        assert!(stats.bytes_read_back < 600 && stats.submissions == 1, "{stats:?}");
    }
}

#[test]
fn pieces_that_have_not_moved_share_their_parents_record() {
    let Some(turn) = turn() else { return };
    let (scene, object) = alone(scenes::chain(202));
    let mut twins = Twins::of_scene(turn.engine(), &scene, Material::toughness(9.0));
    for bond in (1..200).step_by(2) {
        twins.both(|world| world.damage_bond(object, bond, 9.0).unwrap());
    }
    let mut upload = |moved_by: f32| {
        twins.both(|world| {
            for (id, at) in Vec::from_iter(world.scene().objects()).into_iter().zip(0..).skip(1) {
                world.move_object(id, Placement::at([0.0, moved_by * at as f32, 0.0])).unwrap();
            }
        });
        twins.step(&[Query::radial([0.0; 3], 9.0, 900.0)]);
        device_stats(twins.on_gpu.engine()).bytes_uploaded
    };
    let [_, new, again, moved] = [0.0, 0.0, 0.0, 1.0].map(&mut upload);
    // Each new piece has a list of one block, and its length. The device has kept the parent's mask.
    assert_eq!((new - again, moved - again), (100 * 12, 100 * 88));
    assert_eq!(twins.finish(), []);
}

/// Wears every bond of a chain, and knocks off its fragments up to this one. Returns the bytes uploaded.
fn chip(twins: &mut Twins, last: u32) -> u64 {
    let blow = Query::radial([0.0; 3], last as f32 + 0.75, last as f32 + 0.75).with_damage(1e3);
    let wear = Query::radial([0.0; 3], 1e4, 1e4);
    assert!(twins.step(&[blow, wear]) > 0);
    twins.both(|world| world.state_hash().unwrap());
    device_stats(twins.on_gpu.engine()).bytes_uploaded
}

#[test]
fn a_mask_that_the_device_worked_out_is_not_uploaded_unless_the_host_changed_it() {
    let Some(turn) = turn() else { return };
    let (scene, object) = alone(scenes::chain(3201));
    let mut twins = Twins::of_scene(turn.engine(), &scene, Material::toughness(99.0));
    chip(&mut twins, 1);
    let steady = chip(&mut twins, 40);
    assert!(steady < 400, "{steady}");
    assert_eq!([41, 90, 200].map(|last| chip(&mut twins, last)), [steady; 3]);

    // The device does not see a cut, so the mask that it keeps in that step is of no use.
    twins.both(|world| world.sever(object, 3199).unwrap());
    assert_eq!([300, 400, 500].map(|last| chip(&mut twins, last) - steady), [0, 404, 0]);

    // After a rollback the same blow must find its bonds again, however far the device had gone.
    for steps in 1..4 {
        let snapshots =
            [&mut twins.on_gpu, &mut twins.on_cpu].map(|world| world.snapshot().unwrap());
        (0..steps).for_each(|step| _ = chip(&mut twins, 1000 + 50 * step));
        twins.on_gpu.restore(&snapshots[0]);
        twins.on_cpu.restore(&snapshots[1]);
        chip(&mut twins, 500 + 50 * steps);
    }
    assert_eq!(twins.finish(), []);
}

#[test]
fn masks_that_only_the_device_has_outlive_the_growth_of_its_tables() {
    let Some(turn) = turn() else { return };
    let (scene, _) = alone(scenes::chain(500));
    let mut twins = Twins::of_scene(turn.engine(), &scene, Material::toughness(99.0));
    chip(&mut twins, 1);
    // The tables begin with 2 MiB, and each graph adds 16 kB.
    for graph in (0..140).map(|_| scenes::chain(4000)) {
        twins.both(|world| {
            let graph = world.add_graph(graph.clone()).unwrap();
            world.add_object(graph, Placement::at([9990.0, 0.0, 0.0])).unwrap()
        });
    }
    for last in [40, 80, 120] {
        chip(&mut twins, last);
    }
    assert_eq!(twins.finish(), []);
}
