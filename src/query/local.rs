//! Queries in an object's space, and their bounds.

use crate::graph::NORMAL_TOLERANCE;
use crate::math::bounds::{Aabb, Bound};
use crate::math::vector::{self, Vec3};
use crate::{Falloff, Placement, Query, Region};

/// A query moved into one object's space. Every backend starts from these bits.
///
/// All its numbers are finite, and a direction is already of unit length.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct LocalQuery {
    pub region: Region,
    /// The least severity that is a hit: the query's `above`, or the smallest positive number.
    pub floor: f32,
    /// Holds the centroid of every bond that can be hit; for a blade, overlaps its segment's box.
    pub bound: Bound,
}

impl LocalQuery {
    /// `None` if the query touches nothing there: it has no direction, or a point overflows.
    /// Also for a shot, whose hits are listed when it is planned.
    #[inline(always)]
    pub(crate) fn new(query: &Query, placement: &Placement) -> Option<Self> {
        let point = |world: Vec3| Some(placement.to_local(world)).filter(|&p| vector::is_finite(p));
        let radius = |world: f32| (world / placement.scale).clamp(f32::MIN, f32::MAX);
        let band = |world: Falloff| Falloff {
            min_radius: radius(world.min_radius),
            max_radius: radius(world.max_radius),
        };
        let region = match query.region {
            Region::Radial { center, falloff } => {
                Region::Radial { center: point(center)?, falloff: band(falloff) }
            }
            Region::Capsule { a, b, falloff } => {
                Region::Capsule { a: point(a)?, b: point(b)?, falloff: band(falloff) }
            }
            Region::Directional { origin, direction, falloff } => Region::Directional {
                origin: point(origin)?,
                direction: unit(placement.unrotate(direction))?,
                falloff: band(falloff),
            },
            Region::SweptTriangle { corners: [a, b, c] } => {
                Region::SweptTriangle { corners: [point(a)?, point(b)?, point(c)?] }
            }
            Region::SweptQuad { corners: [a, b, c, d] } => {
                Region::SweptQuad { corners: [point(a)?, point(b)?, point(c)?, point(d)?] }
            }
            // A spread starts somewhere however far its point is.
            Region::Spread { point: world, falloff, stop_at_broken } => Region::Spread {
                point: point(world).unwrap_or([f32::MAX; 3]),
                falloff: band(falloff),
                stop_at_broken,
            },
            Region::Shot { .. } => return None,
        };
        Some(Self::of_region(region, query.above))
    }

    /// From a region that is already in the object's space.
    #[inline(always)]
    pub(crate) fn of_region(region: Region, above: f32) -> Self {
        let floor = above.max(f32::from_bits(1));
        let unbounded = Self { region, floor, bound: Bound::new(Aabb::EVERYTHING, 0.0) };
        Self { bound: unbounded.find_bound(), ..unbounded }
    }

    #[inline(always)]
    fn find_bound(&self) -> Bound {
        match self.region {
            Region::Radial { center: point, falloff }
            | Region::Directional { origin: point, falloff, .. } => {
                Bound::new(Aabb::point(point), self.range(falloff))
            }
            Region::Capsule { a, b, falloff } => {
                // The nearest point of the segment is itself rounded.
                let size = vector::largest_magnitude(a).max(vector::largest_magnitude(b));
                Bound::new(Aabb::around([a, b]), self.range(falloff) + size * 2e-6)
            }
            Region::SweptTriangle { corners } => Bound::new(Aabb::around(corners), 0.0),
            Region::SweptQuad { corners } => Bound::new(Aabb::around(corners), 0.0),
            Region::Spread { .. } | Region::Shot { .. } => self.bound,
        }
    }

    /// No distance beyond this gives a hit. A threshold brings it in from `max_radius`.
    #[inline(always)]
    pub(crate) fn range(&self, falloff: Falloff) -> f32 {
        let Falloff { min_radius, max_radius } = falloff;
        let outer = min_radius.max(max_radius).max(0.0);
        // Near underflow the rounding of a band, or of a direction's length, is not relative.
        let width = max_radius - min_radius;
        let weight = match self.region {
            Region::Directional { direction, .. } => vector::dot(direction, direction).max(1.0),
            _ => 1.0,
        };
        if !(width > 1e-30 && width.is_finite()) || self.floor < 0.05 {
            return outer;
        }
        let min_fall = (self.floor / (weight * (1.0 + 2.0 * NORMAL_TOLERANCE))).min(1.0);
        let rounding = (min_radius.abs() + max_radius.abs()) * 1e-5;
        (max_radius - min_fall * width + rounding).clamp(0.0, outer)
    }
}

#[inline(always)]
fn unit(direction: Vec3) -> Option<Vec3> {
    let k = 1.0 / vector::dot(direction, direction).sqrt();
    (k.is_finite() && k > 0.0).then(|| vector::scale(direction, k))
}
