//! Statics, collapse, loads and the budget.

mod awkward;
mod budget;
#[cfg(all(feature = "author", feature = "level"))]
mod buildings;
mod collapse;
mod damaged;
mod dense;
mod loads;
mod statics;
mod strength;
#[path = "../support/mod.rs"]
mod support;
mod time;

use shockfront::{Backend, Event, Failure, Graph, Material, ObjectId, Piece, World};
use support::structures::{cubes, standing};

fn world_of(graph: Graph, material: Material) -> (World, ObjectId) {
    standing(support::engine(Backend::Cpu), graph, material)
}

/// Unit cubes along x, the first of them an anchor.
fn cantilever(length: u32) -> Graph {
    cubes([length + 1, 1, 1], |_| true, |[x, ..]| x == 0)
}

#[track_caller]
fn assert_near(actual: f32, expected: f32, share: f32) {
    assert!((actual - expected).abs() <= share * expected.abs(), "{actual} is not {expected}");
}

fn overloads(events: &[Event]) -> Vec<(u32, Failure)> {
    let overload = |event: &Event| match *event {
        Event::BondOverloaded { bond, failure, .. } => Some((bond, failure)),
        _ => None,
    };
    events.iter().filter_map(overload).collect()
}

fn pieces(events: &[Event]) -> Vec<Piece> {
    events.iter().filter_map(Event::as_split).flat_map(|split| split.pieces.clone()).collect()
}

/// The fragments that have come loose.
fn fallen(events: &[Event]) -> usize {
    let loose = pieces(events).into_iter().filter(|piece| !piece.island.anchored);
    loose.map(|piece| piece.island.fragments().len()).sum()
}

/// Steps until nothing more happens, and returns all the events.
fn settle(world: &mut World) -> Vec<Event> {
    let mut events = Vec::new();
    for _ in 0..2000 {
        events.extend_from_slice(world.step(&[]).unwrap());
        if world.is_at_rest() {
            return events;
        }
    }
    panic!("it never came to rest");
}
