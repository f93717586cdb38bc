//! Between the world's numbers and rubble's, in which y is up and the unit follows the cell.

use bytemuck::{Pod, Zeroable};

use super::PackedRubble;
use super::fixed::{CELL, CELLS_PER_SECOND, MAX_SPEED, TURN_BITS, WORLD_EDGE};
use crate::Placement;
use crate::math::vector::Vec3;
use crate::math::wide::{self, Wide, advance, widen};

/// x y z w.
pub(super) type Quaternion = [f64; 4];

/// Gives the pose in the world of a [`PackedRubble`]. It is laid out as its twin in WGSL is.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct RubbleSpace {
    /// Turns rubble's y axis against gravity.
    rotation: [f32; 4],
    cell: f32,
    padding: [f32; 3],
}

impl RubbleSpace {
    pub(super) fn new(cell: f32, gravity: Vec3) -> Self {
        let ([x, y, z], strength) = (widen(gravity), wide::length(widen(gravity)));
        // Half way from the y axis to up. Adding 0 makes every zero positive.
        let rotation = match [0.0 - z, 0.0, x + 0.0, strength - y] {
            _ if strength == 0.0 => [0.0, 0.0, 0.0, 1.0],
            [.., w] if w <= strength * 1e-12 => [1.0, 0.0, 0.0, 0.0],
            halfway => normalised(halfway),
        };
        Self { rotation: rotation.map(|part| part as f32), cell, padding: [0.0; 3] }
    }

    /// Of the piece's centre of mass, which is its fragment's centre.
    pub fn position(&self, piece: &PackedRubble) -> [f32; 3] {
        self.point_to_world(piece.position)
    }

    /// Turns the piece's fragment from its graph's axes: x y z w.
    pub fn rotation(&self, piece: &PackedRubble) -> [f32; 4] {
        normalised(product(self.turn(), piece.rotation.map(f64::from))).map(|part| part as f32)
    }

    /// Of the piece's centre of mass.
    pub fn velocity(&self, piece: &PackedRubble) -> [f32; 3] {
        rotate(self.turn(), piece.velocity.map(|part| f64::from(part) * self.speed_unit()))
            .map(|part| part as f32)
    }

    pub(crate) fn point_to_world(&self, point: [i32; 3]) -> Vec3 {
        rotate(self.turn(), point.map(|part| f64::from(part) * self.unit())).map(|part| part as f32)
    }

    /// One step of a position, in the world.
    pub(crate) fn unit(&self) -> f64 {
        f64::from(self.cell) / f64::from(CELL)
    }

    /// One step of a velocity, in the world.
    pub(crate) fn speed_unit(&self) -> f64 {
        f64::from(self.cell) / f64::from(CELLS_PER_SECOND)
    }

    /// A point or an offset, not yet rounded.
    pub(super) fn vector(&self, v: Wide) -> Wide {
        rotate(inverse(self.turn()), v).map(|part| part / self.unit())
    }

    /// The nearest point that rubble can be at.
    pub(crate) fn point(&self, point: Wide) -> [i32; 3] {
        self.vector(point).map(|part| (part.round() as i32).clamp(-WORLD_EDGE, WORLD_EDGE))
    }

    /// A height against gravity.
    pub(super) fn height(&self, height: f32) -> i32 {
        ((f64::from(height) / self.unit()).round() as i32).clamp(-WORLD_EDGE, WORLD_EDGE)
    }

    /// Too fast a velocity keeps its direction.
    pub(super) fn speed(&self, velocity: Wide) -> [i16; 3] {
        let velocity = rotate(inverse(self.turn()), velocity);
        let unit = self.speed_unit().max(wide::length(velocity) / f64::from(MAX_SPEED));
        velocity.map(|part| (part / unit).round() as i16)
    }

    pub(super) fn orientation(&self, rotation: [f32; 4]) -> Quaternion {
        normalised(product(inverse(self.turn()), rotation.map(f64::from)))
    }

    pub(super) fn packed_orientation(&self, rotation: [f32; 4]) -> [i16; 4] {
        self.orientation(rotation).map(|part| (part * f64::from(1 << TURN_BITS)).round() as i16)
    }

    fn turn(&self) -> Quaternion {
        self.rotation.map(f64::from)
    }
}

/// A point of a graph in the world, without the rounding of a placement far from the origin.
pub(super) fn place(placement: &Placement, point: Vec3) -> Wide {
    let turned = rotate(placement.rotation.map(f64::from), widen(point));
    advance(widen(placement.translation), turned, placement.scale.into())
}

pub(super) fn rotate([x, y, z, w]: Quaternion, v: Wide) -> Wide {
    let twice = wide::cross([x, y, z], v).map(|part| 2.0 * part);
    advance(advance(v, twice, w), wide::cross([x, y, z], twice), 1.0)
}

pub(super) fn inverse([x, y, z, w]: Quaternion) -> Quaternion {
    [-x, -y, -z, w]
}

/// `second` and then `first`.
pub(super) fn product(first: Quaternion, second: Quaternion) -> Quaternion {
    let ([a @ .., a_w], [b @ .., b_w]) = (first, second);
    let [x, y, z] = advance(advance(wide::cross(a, b), a, b_w), b, a_w);
    [x, y, z, a_w * b_w - wide::dot(a, b)]
}

fn normalised([x, y, z, w]: Quaternion) -> Quaternion {
    let length = ((x * x + y * y) + (z * z + w * w)).sqrt();
    if length > 0.0 { [x, y, z, w].map(|part| part / length) } else { [0.0, 0.0, 0.0, 1.0] }
}
