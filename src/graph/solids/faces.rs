//! From a solid's points to the planes of its faces.

use crate::math::bounds::Aabb;
use crate::math::hull;
use crate::math::vector::{Vec3, largest_magnitude, per_axis};
use crate::math::wide::{Wide, advance, cross, dot, length, sub, widen};

/// Triangles this near to one plane, as a share of the largest coordinate, are one face: rounding
/// its corners to `f32` bends a face by about a quarter of that.
const FLATNESS: f64 = 1.0 / (1 << 21) as f64;
/// Smaller components of a normal are zero, so that no product with one is subnormal.
const MIN_COMPONENT: f64 = 1.0 / (1 << 29) as f64;
const MIN_OFFSET: f64 = 1.0 / (1_u64 << 40) as f64;
/// Moving a solid's planes out by 1 moves its corners by at most this, which culling relies on. A
/// sharper solid also gets the planes of its box.
const MAX_SHARPNESS: f64 = 32.0;

/// The points `p` with `dot(normal, p) + offset <= 0`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Plane {
    pub normal: Vec3,
    pub offset: f32,
}

impl Plane {
    fn through(point: Wide, outwards: Wide) -> Self {
        let round = |value: f64, least| if value.abs() < least { 0.0 } else { value as f32 };
        let normal = outwards.map(|part| round(part / length(outwards), MIN_COMPONENT));
        Self { normal, offset: round(-dot(widen(normal), point), MIN_OFFSET) }
    }

    pub(super) fn height(&self, point: Wide) -> f64 {
        dot(widen(self.normal), point) + f64::from(self.offset)
    }

    pub(super) fn opposite(&self) -> Self {
        Self { normal: self.normal.map(|part| -part), offset: -self.offset }
    }
}

#[derive(Debug)]
pub(super) struct Face {
    pub plane: Plane,
    /// Those of its triangles. A plane of the box has none.
    pub corners: Vec<Wide>,
    /// Whether each solid that lies against it has exactly the opposite plane.
    pub is_shared: bool,
}

impl Face {
    pub(super) fn triangles(&self) -> impl Iterator<Item = [Wide; 3]> {
        self.corners.as_chunks().0.iter().copied()
    }

    /// Twice over.
    pub(super) fn area(&self) -> f64 {
        self.triangles().map(|triangle| length(area_of(&triangle))).sum()
    }

    pub(super) fn lies_in(&self, plane: &Plane, tolerance: f64) -> bool {
        self.corners.iter().all(|&corner| plane.height(corner).abs() <= tolerance)
    }
}

#[derive(Debug)]
pub(super) struct Polyhedron {
    pub faces: Vec<Face>,
    pub bounds: Aabb,
    /// How far a face's corners may be from its plane.
    pub tolerance: f64,
}

impl Polyhedron {
    /// The points must be those of a valid solid.
    pub(super) fn new(points: &[Vec3]) -> Self {
        let bounds = Aabb::around(points.iter().copied());
        let size = largest_magnitude(bounds.min).max(largest_magnitude(bounds.max));
        let tolerance = f64::from(size) * FLATNESS;
        let mut triangles: Vec<[Wide; 3]> = hull::triangles(points).unwrap_or_default();
        triangles.retain(|triangle| length(area_of(triangle)) > 0.0);
        // The largest have the truest normals.
        triangles.sort_by(|a, b| length(area_of(b)).total_cmp(&length(area_of(a))));
        let mut faces: Vec<Face> = Vec::new();
        for triangle in &triangles {
            let outwards = area_of(triangle);
            let holds = |face: &&mut Face| {
                dot(widen(face.plane.normal), outwards) > 0.0
                    && triangle.iter().all(|&corner| face.plane.height(corner).abs() <= tolerance)
            };
            match faces.iter_mut().find(holds) {
                Some(face) => face.corners.extend(triangle),
                None => {
                    let plane = Plane::through(triangle[0], outwards);
                    faces.push(Face { plane, corners: triangle.to_vec(), is_shared: false });
                }
            }
        }
        for face in &mut faces {
            let fitted = fit(face.triangles());
            face.plane = if face.lies_in(&fitted, tolerance) { fitted } else { face.plane };
        }
        Self { faces, bounds, tolerance }
    }

    pub(super) fn corners(&self) -> impl Iterator<Item = Wide> {
        self.faces.iter().flat_map(|face| face.corners.iter().copied())
    }

    /// Holds it to [`MAX_SHARPNESS`].
    pub(super) fn blunt(&mut self) {
        let (sum, count) = self
            .corners()
            .fold(([0.0; 3], 0.0), |(sum, count), corner| (advance(sum, corner, 1.0), count + 1.0));
        let centre = sum.map(|part| part / count);
        let outer = self.corners().map(|corner| length(sub(corner, centre))).fold(0.0, f64::max);
        let inner = self.faces.iter().map(|face| -face.plane.height(centre)).fold(outer, f64::min);
        if outer < MAX_SHARPNESS * (inner - 4.0 * self.tolerance) {
            return;
        }
        for (corner, sign) in [(self.bounds.min, -1.0), (self.bounds.max, 1.0)] {
            for axis in 0..3 {
                let outwards = per_axis(|own| if own == axis { sign } else { 0.0 });
                let plane = Plane::through(widen(corner), outwards);
                if self.faces.iter().all(|face| face.plane.normal != plane.normal) {
                    self.faces.push(Face { plane, corners: Vec::new(), is_shared: false });
                }
            }
        }
    }
}

/// Twice the area, along the outward normal.
fn area_of(&[a, b, c]: &[Wide; 3]) -> Wide {
    cross(sub(b, a), sub(c, a))
}

/// The mean plane of some triangles, weighted by area.
pub(super) fn fit(triangles: impl Iterator<Item = [Wide; 3]>) -> Plane {
    let (mut outwards, mut moment, mut total) = ([0.0; 3], [0.0; 3], 0.0);
    for triangle in triangles {
        let area = area_of(&triangle);
        outwards = advance(outwards, area, 1.0);
        moment = triangle.iter().fold(moment, |sum, &corner| advance(sum, corner, length(area)));
        total += 3.0 * length(area);
    }
    Plane::through(moment.map(|part| part / total), outwards)
}
