//! From a solid's points to the planes of its faces, in f32.

use crate::geometry::{Convex, Face, FacePlane, doubled_area};
use crate::math::bounds::Aabb;
use crate::math::vector::{Vec3, largest_magnitude, per_axis};
use crate::math::wide::{Wide, advance, dot, length, sub, widen};

/// Triangles this near to one plane, as a share of the largest coordinate, are one face: rounding
/// its corners to `f32` bends a face by about a quarter of that.
pub(super) const FLATNESS: f64 = 1.0 / (1 << 21) as f64;
/// Smaller components of a normal are zero, so that no product with one is subnormal.
const MIN_COMPONENT: f64 = 1.0 / (1 << 29) as f64;
const MIN_OFFSET: f64 = 1.0 / (1_u64 << 40) as f64;
/// Moving a solid's planes out by 1 moves its corners by at most this, which culling relies on. A
/// sharper solid also gets the planes of its box.
const MAX_SHARPNESS: f64 = 32.0;

/// The points `p` with `dot(normal, p) + offset <= 0`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct RoundedPlane {
    pub normal: Vec3,
    pub offset: f32,
}

impl RoundedPlane {
    fn through(point: Wide, outwards: Wide) -> Self {
        let round = |value: f64, least| if value.abs() < least { 0.0 } else { value as f32 };
        let normal = outwards.map(|part| round(part / length(outwards), MIN_COMPONENT));
        Self { normal, offset: round(-dot(widen(normal), point), MIN_OFFSET) }
    }

    /// The mean plane of some triangles, weighted by area.
    pub(super) fn fit(triangles: impl Iterator<Item = [Wide; 3]>) -> Self {
        let (mut outwards, mut moment, mut total) = ([0.0; 3], [0.0; 3], 0.0);
        triangles.for_each(|triangle| {
            let area = doubled_area(triangle);
            outwards = advance(outwards, area, 1.0);
            moment = triangle.iter().fold(moment, |sum, &point| advance(sum, point, length(area)));
            total += 3.0 * length(area);
        });
        Self::through(moment.map(|part| part / total), outwards)
    }

    pub(super) fn opposite(&self) -> Self {
        Self { normal: self.normal.map(|part| -part), offset: -self.offset }
    }
}

impl FacePlane for RoundedPlane {
    type Point = Wide;

    fn of_triangle(corners: [Wide; 3]) -> Self {
        Self::through(corners[0], doubled_area(corners))
    }

    fn normal(&self) -> Wide {
        widen(self.normal)
    }

    fn height(&self, point: Wide) -> f64 {
        dot(self.normal(), point) + f64::from(self.offset)
    }

    fn rank(area: Wide) -> f64 {
        length(area)
    }
}

/// The hull of a valid solid's points, which lie within `bounds`.
pub(super) fn fitted_hull(points: &[Vec3], bounds: Aabb) -> Convex<RoundedPlane> {
    let size = largest_magnitude(bounds.min).max(largest_magnitude(bounds.max));
    let hull = Convex::hull(points).unwrap_or_else(|_| Convex::new(Vec::new(), 0.0));
    let mut solid = hull.merged(f64::from(size) * FLATNESS);
    for at in 0..solid.faces.len() {
        let fitted = RoundedPlane::fit(solid.triangles(&solid.faces[at]));
        if solid.lies_in(&solid.faces[at], &fitted, solid.tolerance) {
            solid.faces[at].plane = fitted;
        }
    }
    solid
}

/// See [`HullPlanes::thinness`](super::HullPlanes::thinness). `is_shared` marks the faces that are not widened.
pub(super) fn thinness(solid: &Convex<RoundedPlane>, is_shared: &[bool]) -> f32 {
    let widened = || solid.faces.iter().zip(is_shared).filter(|(_, is_shared)| !**is_shared);
    let across = |(face, _): (&Face<RoundedPlane>, _)| {
        let heights = solid.points.iter().map(|&point| face.plane.height(point));
        let (low, high) =
            heights.fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
        let is_opposite = |(far, _): (&Face<RoundedPlane>, _)| {
            dot(face.plane.normal(), far.plane.normal()) < -0.5
        };
        (if widened().any(is_opposite) { 2.0 } else { 1.0 }) / (high - low)
    };
    // Like every factor in cover, it is kept from making a product subnormal or infinite.
    widened().map(across).fold(0.0, f64::max).clamp(MIN_OFFSET, 1.0 / MIN_OFFSET) as f32
}

/// Adds the planes of its box to a solid that is sharper than [`MAX_SHARPNESS`].
pub(super) fn blunt(solid: &mut Convex<RoundedPlane>, bounds: Aabb) {
    let (sum, count) = (solid.faces.iter().flat_map(|face| solid.corners(face)))
        .fold(([0.0; 3], 0.0), |(sum, count), corner| (advance(sum, corner, 1.0), count + 1.0));
    let centre = sum.map(|part| part / count);
    let outer = solid.points.iter().map(|&point| length(sub(point, centre))).fold(0.0, f64::max);
    let inner = solid.faces.iter().map(|face| -face.plane.height(centre)).fold(outer, f64::min);
    if outer < MAX_SHARPNESS * (inner - 4.0 * solid.tolerance) {
        return;
    }
    for (corner, sign) in [(bounds.min, -1.0), (bounds.max, 1.0)] {
        for axis in 0..3 {
            let outwards = per_axis(|part| if part == axis { sign } else { 0.0 });
            let plane = RoundedPlane::through(widen(corner), outwards);
            if solid.faces.iter().all(|face| face.plane.normal != plane.normal) {
                solid.add_face(plane, &[]);
            }
        }
    }
}
