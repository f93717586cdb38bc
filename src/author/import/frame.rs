//! Axes along which boxes fit tightly. Those of long things that lie askew would all overlap.

use glam::{DMat3, DVec3};

use crate::geometry::{Bounds, edges, vector_area};

/// The items whose boxes judge a frame.
const SAMPLES: usize = 48;
/// The items whose first triangle suggests frames.
const GUIDES: usize = 6;

/// A rotation into the axes that suit `items`. `corners` gives an item's triangles.
pub(super) fn fitting<'a, T, I: Iterator<Item = [DVec3; 3]>>(
    items: &'a [T],
    corners: impl Fn(&'a T) -> I,
) -> DMat3 {
    let spread = |count: usize| items.iter().step_by(items.len().div_ceil(count).max(1));
    let cost = |frame: DMat3| -> f64 {
        let sides = spread(SAMPLES).map(|item| {
            let bounds = Bounds::of(corners(item).flatten().map(|point| frame * point));
            (bounds.max - bounds.min).max(DVec3::ZERO)
        });
        sides.map(|size| size.x * size.y + size.y * size.z + size.z * size.x).sum()
    };
    // Turning costs time, so another frame must be twice as good.
    let mut best = (0.5 * cost(DMat3::IDENTITY), DMat3::IDENTITY);
    for guide in spread(GUIDES).filter_map(|item| corners(item).next()) {
        let Some(normal) = vector_area(&guide).try_normalize() else { continue };
        for along in edges(&guide).filter_map(|(from, to)| (to - from).try_normalize()) {
            let Some(across) = normal.cross(along).try_normalize() else { continue };
            let frame = DMat3::from_cols(along, across, along.cross(across)).transpose();
            let cost = cost(frame);
            if cost < best.0 {
                best = (cost, frame);
            }
        }
    }
    best.1
}
