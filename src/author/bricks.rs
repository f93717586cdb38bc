//! Brick walls.

use super::checks::{require_piece_count, require_positive};
use super::{Cell, Fractured};
use crate::Result;
use crate::geometry::widen;

impl Fractured {
    /// A wall centred on the origin, in running bond: courses run along x and stack along y, and
    /// every other course starts with half a brick.
    ///
    /// `brick` is a brick's whole length, height and depth, adjusted so that a whole number fits.
    ///
    /// # Errors
    /// A size is not positive and finite, or the wall has over [`MAX_PIECES`](super::MAX_PIECES).
    pub fn brick_wall(
        half_extents: impl Into<[f32; 3]>,
        brick: impl Into<[f32; 3]>,
    ) -> Result<Self> {
        let (half_extents, brick) = (half_extents.into(), brick.into());
        require_positive("half extents", &half_extents)?;
        require_positive("brick size", &brick)?;
        let counts = (2.0 * widen(half_extents) / widen(brick)).round().max(glam::DVec3::ONE);
        require_piece_count("wall", (counts.x * counts.y + (counts.y / 2.0).floor()) * counts.z)?;

        // Along x, the grid counts half bricks.
        let steps = [2 * counts.x as usize, counts.y as usize, counts.z as usize];
        let corner = |grid: [usize; 3]| {
            [0, 1, 2].map(|axis| {
                let share = 2.0 * grid[axis] as f64 / steps[axis] as f64 - 1.0;
                (share * f64::from(half_extents[axis])) as f32
            })
        };
        let mut cells = Vec::new();
        for course in 0..steps[1] {
            let is_joint = |&x: &usize| x == 0 || x == steps[0] || x % 2 == course % 2;
            let joints: Vec<usize> = (0..=steps[0]).filter(is_joint).collect();
            for layer in 0..steps[2] {
                for ends in joints.windows(2) {
                    let (low, high) = ([ends[0], course, layer], [ends[1], course + 1, layer + 1]);
                    cells.push(Cell::cuboid(corner(low), corner(high))?);
                }
            }
        }
        Self::from_tiling(cells)
    }
}
