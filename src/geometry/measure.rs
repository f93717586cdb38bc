//! Planes, and the measures of polygons and solids.

use glam::DVec3;
use smallvec::SmallVec;

use super::{Bounds, Convex, FacePlane, edges, fan};
use crate::math::wide::{self, Wide};

/// The corners of a polygon.
pub(crate) type Polygon = SmallVec<[DVec3; 12]>;

pub(crate) fn widen(point: [f32; 3]) -> DVec3 {
    wide::widen(point).into()
}

pub(crate) fn narrow(point: DVec3) -> [f32; 3] {
    // Adding zero turns -0 into 0, so that equal points have equal bits.
    point.to_array().map(|x| x as f32 + 0.0)
}

/// The nearest point that f32 can hold.
pub(crate) fn rounded(point: DVec3) -> DVec3 {
    widen(narrow(point))
}

/// The point of a segment, not of zero length, that is nearest to `point`.
pub(crate) fn nearest_on((start, end): (DVec3, DVec3), point: DVec3) -> DVec3 {
    let along = end - start;
    start + along * ((point - start).dot(along) / along.length_squared()).clamp(0.0, 1.0)
}

/// The distance from a triangle to `point`.
pub(crate) fn distance_to(corners: [DVec3; 3], point: DVec3) -> f64 {
    let facing = vector_area(&corners);
    if edges(&corners).all(|(from, to)| (to - from).cross(point - from).dot(facing) > 0.0) {
        return (point - corners[0]).dot(facing).abs() / facing.length();
    }
    // `min` passes over the NaN of an edge with no length.
    let squares = edges(&corners).map(|edge| nearest_on(edge, point).distance_squared(point));
    squares.fold(f64::INFINITY, f64::min).sqrt()
}

pub(crate) fn mean(points: &[DVec3]) -> DVec3 {
    points.iter().sum::<DVec3>() / points.len() as f64
}

/// A polygon's normal times its area.
pub(crate) fn vector_area(corners: &[DVec3]) -> DVec3 {
    fan(corners).map(|[a, b, c]| (b - a).cross(c - a)).sum::<DVec3>() / 2.0
}

/// The signed volume of the tetrahedron between `apex` and a triangle that faces away from it.
pub(crate) fn cone_volume(apex: DVec3, [a, b, c]: [DVec3; 3]) -> f64 {
    (a - apex).dot((b - apex).cross(c - apex)) / 6.0
}

/// The signed volume and the centre of mass within a closed surface. `apex` is any point near it.
pub(crate) fn mass(apex: DVec3, surface: impl IntoIterator<Item = [DVec3; 3]>) -> (f64, DVec3) {
    let (mut volume, mut moment) = (0.0, DVec3::ZERO);
    surface.into_iter().for_each(|[a, b, c]| {
        let cone = cone_volume(apex, [a, b, c]);
        volume += cone;
        moment += (a + b + c - 3.0 * apex) * (cone / 4.0);
    });
    (volume, apex + moment / volume)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    pub normal: DVec3,
    pub point: DVec3,
}

impl Plane {
    /// The plane of a counter-clockwise polygon. Its normal is zero if the polygon has no area.
    pub fn of(corners: &[DVec3]) -> Self {
        Self { normal: vector_area(corners).normalize_or_zero(), point: mean(corners) }
    }

    /// The signed distance to `point`, in lengths of the normal.
    pub fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point - self.point)
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, ..self }
    }

    /// Moved along its normal.
    pub fn raised(self, height: f64) -> Self {
        Self { point: self.point + self.normal * height, ..self }
    }
}

impl FacePlane for Plane {
    type Point = DVec3;

    fn of_triangle(corners: [DVec3; 3]) -> Self {
        Self::of(&corners)
    }

    fn normal(&self) -> Wide {
        self.normal.into()
    }

    fn height(&self, point: DVec3) -> f64 {
        Plane::height(*self, point)
    }

    fn rank(area: Wide) -> f64 {
        wide::dot(area, area)
    }
}

impl Convex<Plane> {
    pub fn planes(&self) -> impl Iterator<Item = Plane> {
        self.faces.iter().map(|face| face.plane)
    }

    /// The triangles of all its faces.
    pub fn surface(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.faces.iter().flat_map(|face| self.triangles(face))
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.points.iter().copied())
    }

    /// How far the solid reaches behind `plane`; negative if it is all in front.
    pub fn depth_behind(&self, plane: Plane) -> f64 {
        self.points.iter().map(|&point| -plane.height(point)).fold(f64::NEG_INFINITY, f64::max)
    }

    /// How far `point` is inside the nearest plane; negative if it is outside the solid.
    pub fn depth_of(&self, point: DVec3) -> f64 {
        self.planes().map(|plane| -plane.height(point)).fold(f64::INFINITY, f64::min)
    }
}
