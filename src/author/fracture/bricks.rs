//! Bricks in running bond.

use glam::DVec3;

use super::{Fracture, Pattern};
use crate::Result;
use crate::author::Fractured;
use crate::author::checks::require_piece_count;
use crate::geometry::{Bounds, rounded};

impl Fractured {
    /// A wall centred on the origin, in running bond: courses run along x and stack along y, and
    /// every other course starts with half a brick.
    ///
    /// `brick` is a brick's whole length, height and depth, adjusted so that a whole number fits.
    ///
    /// # Errors
    /// A size is not positive and finite, or the wall has over [`MAX_PIECES`](crate::author::MAX_PIECES).
    pub fn brick_wall(
        half_extents: impl Into<[f32; 3]>,
        brick: impl Into<[f32; 3]>,
    ) -> Result<Self> {
        Fracture::cuboid(half_extents).with_pattern(Pattern::Bricks { size: brick.into() }).build()
    }
}

/// The bricks that fill a box.
pub(super) fn fill(bounds: Bounds, brick: DVec3) -> Result<Vec<Bounds>> {
    let (middle, half_extents) = (bounds.min.midpoint(bounds.max), (bounds.max - bounds.min) / 2.0);
    let counts = (2.0 * half_extents / brick).round().max(DVec3::ONE);
    require_piece_count("wall", (counts.x * counts.y + (counts.y / 2.0).floor()) * counts.z)?;

    // Along x, the grid counts half bricks.
    let steps = [2 * counts.x as usize, counts.y as usize, counts.z as usize];
    let corner = |grid: [usize; 3]| {
        let share = [0, 1, 2].map(|axis| 2.0 * grid[axis] as f64 / steps[axis] as f64 - 1.0);
        rounded(middle + DVec3::from(share) * half_extents)
    };
    let mut bricks = Vec::new();
    for course in 0..steps[1] {
        let is_joint = |&x: &usize| x == 0 || x == steps[0] || x % 2 == course % 2;
        let joints: Vec<usize> = (0..=steps[0]).filter(is_joint).collect();
        for layer in 0..steps[2] {
            for ends in joints.windows(2) {
                let (low, high) = ([ends[0], course, layer], [ends[1], course + 1, layer + 1]);
                bricks.push(Bounds { min: corner(low), max: corner(high) });
            }
        }
    }
    Ok(bricks)
}
