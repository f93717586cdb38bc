use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use shockfront::gpu::{Arithmetic, GpuOptions, devices};
use shockfront::{Backend, Engine, Error, Graph, ObjectId, Placement, Query, Scene};

use crate::device::{device_stats, turn};
use crate::support::scenes::{self, Dice};
use crate::support::{assert_equal_to_reference, brute_force, engine};

/// Checks `property` on the same seeds each run.
fn for_seeds(cases: u32, property: impl FnMut(u64)) {
    let rng_seed = RngSeed::Fixed(2);
    let config =
        ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() };
    let property = std::cell::RefCell::new(property);
    let check = |seed| {
        property.borrow_mut()(seed);
        Ok(())
    };
    TestRunner::new(config).run(&any::<u64>().no_shrink(), check).unwrap();
}

pub fn alone(graph: Graph) -> (Scene, ObjectId) {
    let mut scene = Scene::new();
    let graph = scene.add_graph(graph).unwrap();
    let object = scene.add_object(graph, Placement::IDENTITY).unwrap();
    (scene, object)
}

#[cfg(feature = "level")]
#[test]
fn the_cases_give_the_answers_of_bevy_carnage() {
    let Some(turn) = turn() else { return };
    for mut engine in turn.both_arithmetics() {
        crate::support::cases::assert_gives_the_answers(&mut engine);
        assert_eq!((engine.stats().backend, engine.take_incidents()), (Backend::Gpu, vec![]));
    }
}

#[test]
fn the_golden_hash_holds_in_both_arithmetics() {
    let Some(turn) = turn() else { return };
    for mut engine in turn.both_arithmetics() {
        assert_eq!(
            scenes::golden_hash(&mut engine),
            scenes::GOLDEN_HASH,
            "{}",
            engine.description()
        );
        assert_eq!((engine.stats().backend, engine.take_incidents()), (Backend::Gpu, vec![]));
    }
}

#[test]
fn values_within_one_ulp_of_an_edge_match_on_all_backends() {
    let Some(turn) = turn() else { return };
    let [fenced, integer] = turn.both_arithmetics();
    let mut engines = [fenced, integer, engine(Backend::Cpu)];
    for_seeds(30, |seed| {
        let (scene, queries) = scenes::on_the_edge(seed);
        assert!(assert_equal_to_reference(&mut engines, &scene, &queries) > 0);
    });
}

#[test]
fn subnormal_and_huge_magnitudes_match_on_all_backends() {
    let Some(turn) = turn() else { return };
    let [fenced, integer] = turn.both_arithmetics();
    let mut engines = [fenced, integer, engine(Backend::Cpu)];
    let (mut hits, mut redone) = (0, 0);
    for_seeds(150, |seed| {
        let (scene, queries) = scenes::extreme(seed);
        hits += assert_equal_to_reference(&mut engines, &scene, &queries);
        redone += device_stats(&engines[0]).redone_bonds;
    });
    assert!(hits > 5_000);
    assert_eq!(redone > 0, turn.gpu.probe().arithmetic == Arithmetic::Fenced);
}

/// The device moves these into each object's space, and bounds them from their reach in the world.
#[test]
fn blasts_on_objects_of_any_scale_keep_a_hit_that_is_exactly_at_their_threshold() {
    let Some(turn) = turn() else { return };
    let (mut engines, mut ties) = (turn.both_arithmetics(), 0);
    for_seeds(60, |seed| {
        let (dice, mut scene) = (&mut Dice::new(seed), Scene::new());
        let graph = scene.add_graph(scenes::lattice(dice, [4, 4, 3], 0.2)).unwrap();
        let scale =
            dice.pick(&[1e-42, 1e-33, 1e-19, 1e-6, 0.7, 3e9, 1e20, 1e37]) * dice.between(1.0, 2.0);
        let placement = dice.placement([0.0; 3], 1.0);
        let translation = placement.translation.map(|part| part * scale);
        scene.add_object(graph, Placement { translation, scale, ..placement }).unwrap();
        let query = |kind| {
            let [a, b] = [(); 2].map(|()| dice.near([0.0; 3], 3.0).map(|part| part * scale));
            let inner = dice.pick(&[0.0, scale, -9.0 * scale, -1e30]);
            let outer = dice.pick(&[2.0 * scale, 5.0 * scale, 1e28]);
            let length = dice.pick(&[1.0, 3e-23, 2e-21, 1e-14, 1e19, 1e20]);
            let open = match kind % 3 {
                0 => Query::radial(a, inner, outer),
                1 => Query::capsule(a, b, inner, outer),
                _ => Query::directional(a, dice.unit().map(|part| part * length), inner, outer),
            };
            let severities =
                Vec::from_iter(brute_force(&scene, &[open]).iter().map(|hit| hit.severity));
            ties += usize::from(!severities.is_empty());
            if severities.is_empty() { open } else { open.above(dice.pick(&severities)) }
        };
        let queries: Vec<_> = (0..36).map(query).collect();
        assert_equal_to_reference(&mut engines, &scene, &queries);
    });
    assert!(ties > 1000, "{ties}");
}

#[test]
fn ordinary_scenes_match_and_need_no_redoing() {
    let Some(turn) = turn() else { return };
    let mut engines = turn.both_arithmetics();
    for (seed, around) in (0..).zip([[0.0; 3], [1e4, -1e4, 1e4]]) {
        let dice = &mut Dice::new(seed);
        let scene = scenes::town(dice, 120, around, 14.0);
        let queries = scenes::batch(dice, &scene, 300);
        assert!(assert_equal_to_reference(&mut engines, &scene, &queries) > 10_000);
        assert_eq!(device_stats(&engines[0]).redone_bonds, 0);
    }
}

#[test]
fn empty_batches_and_graphs_have_no_hits() {
    let Some(turn) = turn() else { return };
    let (scene, object) = alone(scenes::chain(1));
    let queries = [Query::radial([0.0; 3], 1.0, 2.0), Query::spread(object, [0.0; 3], 1.0, 2.0)];
    let mut engines = [turn.engine()];
    for queries in [&queries[..], &[]] {
        assert_eq!(assert_equal_to_reference(&mut engines, &scene, queries), 0);
        assert_eq!(engines[0].stats().device, None);
    }
}

#[test]
fn a_spread_walks_a_chain_of_100_000_fragments() {
    let Some(turn) = turn() else { return };
    let (scene, object) = alone(scenes::chain(100_000));
    let queries = [
        Query::spread(object, [0.0; 3], 10.0, 2e5),
        Query::spread(object, [5e4, 0.0, 0.0], 1.0, 9.0),
    ];
    let mut engines = [turn.engine()];
    assert_eq!(assert_equal_to_reference(&mut engines, &scene, &queries), 99_999 + 18);
    assert!(device_stats(&engines[0]).reruns > 0);
}

#[test]
fn a_spread_leaves_a_fragment_with_100_000_bonds() {
    let Some(turn) = turn() else { return };
    let dice = &mut Dice::new(3);
    let centres = std::iter::once([0.0; 3]).chain((0..100_000).map(|_| dice.near([9.0; 3], 5.0)));
    let (scene, object) = alone(scenes::bonded(centres.collect(), (1..=100_000).map(|b| (0, b))));
    let queries = [Query::spread(object, [0.0; 3], 1.0, 9.0)];
    assert!(assert_equal_to_reference(&mut [turn.engine()], &scene, &queries) > 10_000);
}

#[test]
fn graphs_of_three_bonds_and_of_a_million_share_a_frame() {
    let Some(turn) = turn() else { return };
    let dice = &mut Dice::new(4);
    let (mut scene, huge) = alone(scenes::lattice(dice, [70, 70, 70], 0.1));
    let small = scene.add_graph(scenes::chain(4)).unwrap();
    for _ in 0..500 {
        scene.add_object(small, dice.placement([0.0; 3], 5.0)).unwrap();
    }
    let queries: Vec<_> = (0..6)
        .map(|kind| {
            scenes::query_of(kind, huge, [0; 4].map(|_| dice.near([0.0; 3], 4.0)), [1.0, 4.0])
        })
        .collect();
    assert!(assert_equal_to_reference(&mut [turn.engine()], &scene, &queries) > 10_000);
}

/// `.ci/full drivers` also runs this with every driver hidden.
#[test]
fn the_gpu_backend_starts_or_says_why_and_auto_always_starts() {
    let turn = turn();
    let auto = Engine::new(Backend::Auto).unwrap();
    match (Engine::new(Backend::Gpu), &turn) {
        (Ok(engine), Some(turn)) => assert_eq!(engine.gpu().unwrap().adapter(), turn.gpu.adapter()),
        (Err(Error::Unavailable(reason)), None) => {
            assert!(!reason.is_empty() && auto.description().contains("): "));
            assert_eq!(auto.backend(), Backend::Cpu);
        }
        (engine, _) => panic!("{:?}", engine.map(|engine| engine.description())),
    }
}

#[test]
fn devices_agrees_with_what_the_backends_take() {
    let Some(turn) = turn() else { return };
    let reports = devices(&GpuOptions::default());
    let taken: Vec<_> = reports.iter().filter(|report| report.used_by_gpu).collect();
    assert_eq!(taken.len(), 1);
    assert_eq!(&taken[0].adapter, turn.gpu.adapter());
    assert_eq!(taken[0].probe.as_ref().unwrap().arithmetic, turn.gpu.probe().arithmetic);

    let is_software = turn.gpu.adapter().is_software;
    assert_eq!(taken[0].used_by_auto, !is_software);
    for auto in [Engine::new(Backend::Auto), Engine::with_gpu(Backend::Auto, turn.gpu.clone())] {
        let auto = auto.unwrap();
        assert_eq!(auto.gpu().is_none(), is_software);
        assert_eq!(auto.description().contains("is a software adapter"), is_software);
    }
}
