//! The lines that a query sends out, as offsets from its origin along the world's axes. Offsets
//! keep their precision however far out the objects are.
//!
//! Every number that enters a product is zero or between 2^-40 and 2^40 in magnitude. No result is
//! then subnormal or infinite, so every backend gives the same bits with no further check.

use crate::math::vector::{self, Vec3, per_axis};
use crate::{Placement, Region};

pub(crate) const LARGEST: f32 = (1_u64 << 40) as f32;
pub(crate) const SMALLEST: f32 = 1.0 / LARGEST;
/// An object scaled by more than this, or by less than its inverse, has no part in cover.
const MAX_SCALE: f32 = (1 << 20) as f32;

/// Brings a number that is not NaN to zero, or between [`SMALLEST`] and [`LARGEST`] in magnitude.
#[inline]
pub(crate) fn bounded(x: f32) -> f32 {
    if x.abs() < SMALLEST { 0.0 } else { x.clamp(-LARGEST, LARGEST) }
}

/// [`bounded`], but an infinite resistance stays so.
#[cfg(feature = "gpu")]
pub(crate) fn bounded_resistance(resistance: f32) -> f32 {
    if resistance == f32::INFINITY { resistance } else { bounded(resistance) }
}

/// [`bounded`] for each component. A vector that is too long, or is not a number, becomes zero:
/// nothing shields such a line.
#[inline]
pub(crate) fn bounded_vector(v: Vec3) -> Vec3 {
    if v.iter().all(|part| part.abs() <= LARGEST) { v.map(bounded) } else { [0.0; 3] }
}

/// Where the region's lines start, if it has any.
#[inline]
pub(crate) fn origin_of(region: &Region) -> Option<Vec3> {
    match *region {
        Region::Radial { center: origin, .. }
        | Region::Directional { origin, .. }
        | Region::Capsule { a: origin, .. }
        | Region::Shot { a: origin, .. } => Some(origin),
        _ => None,
    }
}

/// A 3 by 3 matrix, by rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Matrix(pub [Vec3; 3]);

impl Matrix {
    /// Takes offsets from an object's space to the world's.
    pub(crate) fn to_world(placement: &Placement) -> Option<Self> {
        let rows = rotation(placement)?;
        Some(Self(rows.map(|row| row.map(|part| bounded(part * placement.scale)))))
    }

    /// Takes offsets from the world's space to an object's.
    pub(crate) fn to_local(placement: &Placement) -> Option<Self> {
        let rows = rotation(placement)?;
        Some(Self(per_axis(|row| per_axis(|column| bounded(rows[column][row] / placement.scale)))))
    }

    #[inline]
    pub(crate) fn times(&self, v: Vec3) -> Vec3 {
        bounded_vector(per_axis(|row| vector::dot(self.0[row], v)))
    }
}

fn rotation(placement: &Placement) -> Option<[Vec3; 3]> {
    (1.0 / MAX_SCALE..=MAX_SCALE).contains(&placement.scale).then(|| placement.rotation_rows())
}

/// How one query's line to a point of one object is found. Every backend starts from these bits.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Lines {
    /// `to_world * (point - origin)`, with `origin` in the object's space.
    FromPoint { origin: Vec3, to_world: Matrix },
    /// `world_axis * t`, with `t` as in the capsule's own formula over `start` and `axis`.
    AlongAxis { start: Vec3, axis: Vec3, world_axis: Vec3 },
}

impl Lines {
    /// From a region in world space and the same in the object's. `None` if nothing can shield them.
    pub(crate) fn new(world: &Region, local: &Region, placement: &Placement) -> Option<Self> {
        let to_world = Matrix::to_world(placement)?;
        match (*world, *local) {
            (Region::Capsule { a, b, .. }, Region::Capsule { a: start, b: end, .. }) => {
                let (axis, world_axis) =
                    (vector::sub(end, start), bounded_vector(vector::sub(b, a)));
                (vector::dot(axis, axis) >= 1e-20).then_some(Self::AlongAxis {
                    start,
                    axis,
                    world_axis,
                })
            }
            _ => Some(Self::FromPoint { origin: origin_of(local)?, to_world }),
        }
    }

    /// The line to a point that the query hits.
    pub(crate) fn to(&self, point: Vec3) -> Vec3 {
        match *self {
            Self::FromPoint { origin, to_world } => {
                to_world.times(bounded_vector(vector::sub(point, origin)))
            }
            Self::AlongAxis { start, axis, world_axis } => {
                let t = vector::dot(vector::sub(point, start), axis) / vector::dot(axis, axis);
                bounded_vector(vector::scale(world_axis, bounded(t.clamp(0.0, 1.0))))
            }
        }
    }
}
