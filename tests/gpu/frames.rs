use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Config, Engine, Error, Hits, Limits, Placement, Query, Scene};

use crate::device::{Turn, device_stats, engine_on, turn};
use crate::support::scenes::{self, Dice};
use crate::support::{assert_equal_to_reference, brute_force, engine};

/// A scene, and `count` frames with their answers.
pub fn frames(count: usize) -> (Scene, Vec<(Vec<Query>, Hits)>) {
    let dice = &mut Dice::new(9);
    let scene = scenes::town(dice, 40, [0.0; 3], 8.0);
    let frame = |_| {
        let queries = scenes::batch(dice, &scene, 24);
        let hits = brute_force(&scene, &queries);
        assert!(hits.len() > 100);
        (queries, hits)
    };
    let frames = (0..count).map(frame).collect();
    (scene, frames)
}

/// Tickets work the same on every backend, so the others are tested with or without an adapter.
fn every_backend(turn: &Option<Turn>) -> impl Iterator<Item = Engine> {
    [Backend::Cpu, Backend::Reference].map(engine).into_iter().chain(turn.iter().map(Turn::engine))
}

#[test]
fn a_full_ring_says_so_and_tickets_are_redeemed_in_any_order() {
    let (turn, (scene, frames)) = (turn(), frames(5));
    for mut engine in every_backend(&turn) {
        let [first, second, third] =
            [0, 1, 2].map(|at| engine.submit(&scene, &frames[at].0).unwrap());
        assert_eq!(engine.submit(&scene, &frames[3].0).unwrap_err(), Error::RingFull(3));
        assert_eq!(engine.evaluate(&scene, &frames[4].0).unwrap(), &frames[4].1);
        assert_eq!(engine.wait(second).unwrap(), &frames[1].1);
        let fourth = engine.submit(&scene, &frames[3].0).unwrap();
        for (ticket, at) in [(fourth, 3), (first, 0), (third, 2)] {
            assert_eq!(engine.wait(ticket).unwrap(), &frames[at].1);
        }
        assert_eq!(engine.take_incidents(), []);
    }
}

#[test]
fn polling_alone_brings_a_frame_to_its_end() {
    let (turn, (scene, frames)) = (turn(), frames(1));
    for mut engine in every_backend(&turn) {
        let ticket = engine.submit(&scene, &frames[0].0).unwrap();
        while !engine.is_ready(&ticket) {
            std::thread::yield_now();
        }
        assert_eq!(engine.wait(ticket).unwrap(), &frames[0].1);
        assert_eq!(engine.stats().backend, engine.backend());
    }
}

#[test]
fn dropped_tickets_free_their_places_and_leak_no_hits_into_later_frames() {
    let (turn, (scene, frames)) = (turn(), frames(2));
    for mut engine in every_backend(&turn) {
        for _ in 0..10 {
            drop(engine.submit(&scene, &frames[0].0).unwrap());
        }
        let ticket = engine.submit(&scene, &frames[1].0).unwrap();
        assert_eq!(engine.wait(ticket).unwrap(), &frames[1].1);
        assert_eq!(engine.take_incidents(), []);
    }
}

#[test]
fn an_engine_dropped_with_frames_in_flight_leaves_its_gpu_usable_and_its_tickets_void() {
    let Some(turn) = turn() else { return };
    let (scene, frames) = frames(2);
    let mut dropped = turn.engine();
    let orphans = [0, 1].map(|at| dropped.submit(&scene, &frames[at].0).unwrap());
    drop(dropped);

    let mut engine = turn.engine();
    let valid = engine.submit(&scene, &frames[1].0).unwrap();
    for orphan in orphans {
        assert_eq!(engine.wait(orphan).unwrap_err().to_string(), "ticket: it is another engine's");
    }
    assert_eq!(engine.wait(valid).unwrap(), &frames[1].1);
}

#[test]
fn a_frame_in_flight_is_unaffected_by_removing_its_objects_and_graphs() {
    let turn = turn();
    for mut engine in every_backend(&turn) {
        let (mut scene, frames) = frames(1);
        let ticket = engine.submit(&scene, &frames[0].0).unwrap();
        for object in scene.objects().collect::<Vec<_>>() {
            scene.remove_object(object).unwrap();
        }
        for graph in scene.graphs().collect::<Vec<_>>() {
            scene.remove_graph(graph).unwrap();
        }
        // A new graph asks for device memory while the old ones are still needed.
        let graph = scene.add_graph(scenes::lattice(&mut Dice::new(1), [14; 3], 0.1)).unwrap();
        scene.add_object(graph, Placement::IDENTITY).unwrap();
        let blast = [Query::radial([0.0; 3], 1.0, 3.0)];
        assert_eq!(engine.evaluate(&scene, &blast).unwrap(), &brute_force(&scene, &blast));
        assert_eq!(engine.wait(ticket).unwrap(), &frames[0].1);
    }
}

#[test]
fn a_steady_frame_creates_nothing_and_uploads_no_graph() {
    let Some(turn) = turn() else { return };
    let ((scene, frames), mut engine) = (frames(1), turn.engine());
    let mut round = || {
        let tickets = [0; 3].map(|_| engine.submit(&scene, &frames[0].0).unwrap());
        tickets.map(|ticket| {
            engine.wait(ticket).unwrap();
            (device_stats(&engine), engine.stats().pairs as u64)
        })
    };
    let [(first, _), ..] = round();
    assert!(first.resources_created > 0 && first.bytes_uploaded > 200_000);
    round();
    round();
    for (steady, pairs) in round() {
        assert_eq!((steady.resources_created, steady.reruns, steady.batches), (0, 0, 1));
        assert!(steady.bytes_uploaded <= 100 * pairs, "{steady:?}");
    }
}

#[test]
fn hits_that_overflow_their_buffer_are_run_again_in_a_larger_one() {
    let Some(turn) = turn() else { return };
    let (scene, _) = frames(0);
    let mut engines = [turn.engine()];
    let few = assert_equal_to_reference(&mut engines, &scene, &[Query::radial([0.0; 3], 1.0, 4.0)]);
    let many =
        assert_equal_to_reference(&mut engines, &scene, &[Query::radial([0.0; 3], 9.0, 99.0); 8]);
    assert!(many > 20 * few);
    assert_eq!(device_stats(&engines[0]).reruns, 1);
}

#[test]
fn only_the_hits_above_a_threshold_are_read_back() {
    let Some(turn) = turn() else { return };
    let (scene, _) = frames(0);
    let mut engine = turn.engine();
    let [all, strong] = [0.0, 0.9].map(|threshold| {
        let queries = [Query::radial([0.0; 3], 1.0, 40.0).above(threshold); 4];
        engine.evaluate(&scene, &queries).unwrap();
        let hits = engine.evaluate(&scene, &queries).unwrap().len() as u64;
        let bytes = device_stats(&engine).bytes_read_back;
        assert!((8 * hits..10 * hits + 2048).contains(&bytes), "{bytes} bytes for {hits} hits");
        hits
    });
    assert!(0 < strong && 5 * strong < all);
}

#[test]
fn the_limit_on_hits_is_the_same_error_as_on_the_cpu() {
    let turn = turn();
    let mut limits = Limits::default();
    limits.hits = 99;
    let mut scene = Scene::with_limits(limits);
    let graph = scene.add_graph(scenes::chain(200)).unwrap();
    scene.add_object(graph, Placement::IDENTITY).unwrap();
    for mut engine in every_backend(&turn) {
        let over = engine.evaluate(&scene, &[Query::radial([0.0; 3], 100.0, 100.0)]).unwrap_err();
        assert_eq!(over, Error::Limit { name: "hits", limit: 99 });
        assert_eq!(
            engine.evaluate(&scene, &[Query::radial([0.0; 3], 99.0, 99.0)]).unwrap().len(),
            99
        );
        assert_eq!(engine.take_incidents(), []);
    }
}

#[test]
fn stages_are_timed_only_on_request() {
    let Some(turn) = turn() else { return };
    let (scene, frames) = frames(1);
    let timed = Gpu::open(&GpuOptions::default().with_timestamps(true)).unwrap();
    let [plain, timed] = [turn.engine(), engine_on(timed)].map(|mut engine| {
        assert_eq!(engine.evaluate(&scene, &frames[0].0).unwrap(), &frames[0].1);
        device_stats(&engine).stage_times.iter().map(|(name, _)| *name).collect::<Vec<_>>()
    });
    assert!(plain.is_empty());
    // Every Vulkan driver that the tests meet has timestamp queries.
    if turn.gpu.adapter().api == "vulkan" || !timed.is_empty() {
        assert!(
            timed.starts_with(&["pairs", "spread", "mark"]) && timed.ends_with(&["scan", "emit"])
        );
    }
}

#[test]
fn an_engine_moves_to_another_thread_with_a_frame_in_flight() {
    let Some(turn) = turn() else { return };
    let (scene, frames) = frames(1);
    let config = Config::from(Backend::Gpu).with_frames_in_flight(1).with_verify_every(1);
    let mut engine = Engine::with_gpu(config, turn.gpu.clone()).unwrap();
    let ticket = engine.submit(&scene, &frames[0].0).unwrap();
    assert_eq!(engine.submit(&scene, &[]).unwrap_err(), Error::RingFull(1));
    let finish = move || (engine.wait(ticket).unwrap().clone(), engine.take_incidents());
    assert_eq!(std::thread::spawn(finish).join().unwrap(), (frames[0].1.clone(), vec![]));
}
