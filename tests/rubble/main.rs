//! Rubble through the public API, on the reference and the CPU.

mod finer;
mod heaps;
mod input;
mod motion;
mod state;
#[path = "../support/mod.rs"]
mod support;

use shockfront::{Backend, RubblePiece, RubbleSettings, World};

const BRICK: [f32; 3] = [0.4, 0.15, 0.2];

fn world_with(settings: RubbleSettings) -> World {
    support::rubble::empty(support::engine(Backend::Cpu), settings)
}

/// Endless ground at a height of 0, and no burst.
fn still() -> RubbleSettings {
    RubbleSettings::default().with_ground(0.0).with_burst(0.0)
}

fn steps(world: &mut World, count: usize) {
    (0..count).for_each(|_| _ = world.step(&[]).unwrap());
}

/// The points of a piece's solids, in world space.
fn corners(world: &World, piece: &RubblePiece) -> Vec<[f32; 3]> {
    let (source, rotation) = (piece.source, glam::Quat::from_array(piece.rotation));
    let graph = world.scene().graph(source.graph).unwrap();
    let centre = glam::Vec3::from(graph.fragments()[source.fragment as usize]);
    let solids = graph.solids().iter().filter(|solid| solid.fragment == source.fragment);
    let offsets = solids.flat_map(|solid| &solid.points).map(|&it| glam::Vec3::from(it) - centre);
    offsets
        .map(|it| (rotation * it * source.scale + glam::Vec3::from(piece.position)).into())
        .collect()
}

#[track_caller]
fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}
