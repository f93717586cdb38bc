use std::alloc::System;
use std::collections::VecDeque;

use shockfront::{Query, Scene};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::device::{device_stats, turn};
use crate::support::scenes::{self, Dice};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn host_bytes() -> i64 {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as i64 - stats.bytes_deallocated as i64
}

#[test]
fn ten_thousand_frames_of_adding_and_removing_graphs_do_not_grow_memory() {
    let Some(turn) = turn() else { return };
    let (dice, mut scene, mut engine) = (&mut Dice::new(8), Scene::new(), turn.engine());
    let mut alive = VecDeque::new();
    let mut play = |frames: usize| {
        for _ in 0..frames {
            let graph = scene.add_graph(scenes::chain(2 + dice.below(30) as u32)).unwrap();
            let object = scene.add_object(graph, dice.placement([0.0; 3], 1.0)).unwrap();
            alive.push_back((graph, object));
            let ticket = engine.submit(&scene, &[Query::radial([0.0; 3], 1.0, 99.0)]).unwrap();
            if alive.len() > 4 {
                let (graph, object) = alive.pop_front().unwrap();
                scene.remove_object(object).unwrap();
                scene.remove_graph(graph).unwrap();
            }
            assert!(!engine.wait(ticket).unwrap().is_empty());
        }
        (host_bytes(), device_stats(&engine).bytes_held)
    };
    let (early, late) = (play(2_000), play(8_000));
    // Keeping even 8 bytes a frame would show.
    assert!(late.0 - early.0 < 64_000, "host memory went from {} to {}", early.0, late.0);
    assert_eq!(late.1, early.1);
}
