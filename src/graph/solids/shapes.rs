//! Each solid's own planes, and which faces of different solids lie against each other.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Solid;
use super::planes::{FLATNESS, RoundedPlane, fitted_hull};
use super::tree::{SolidTree, are_near};
use crate::geometry::{Convex, Face, FacePlane, doubled_area};
use crate::math::bounds::Aabb;
use crate::math::vector::{dot, largest_magnitude};
use crate::math::wide::{length, widen};

/// With more faces or neighbours, a solid touches no other, so that the work for each is bounded. Its
/// faces are widened instead.
const MAX_FACES: usize = 64;
const MAX_NEIGHBOURS: usize = 256;
/// Faces whose normals have a dot product below this may lie against each other.
const OPPOSED: f32 = -0.99;
/// Faces that touch are within this many of their solids' tolerances of each other.
const TOLERANCES_APART: f64 = 8.0;

/// A solid's position among those given, and one of its faces.
pub(super) type FaceId = (u32, usize);
pub(super) type FaceIds = SmallVec<[FaceId; 2]>;

/// A solid as its own points make it.
pub(super) struct Shape {
    pub hull: Convex<RoundedPlane>,
    pub bounds: Aabb,
    /// The box and the area of each face.
    pub extents: Vec<(Aabb, f64)>,
    /// The other solids whose boxes touch its own, ascending; none if it has too many, or too many faces.
    neighbours: Vec<(u32, Aabb)>,
}

/// What has been worked out so far. Each entry follows from the graph alone, so it can be forgotten.
#[derive(Default)]
pub(super) struct KnownShapes {
    pub shapes: HashMap<u32, Arc<Shape>>,
    against: HashMap<FaceId, FaceIds>,
}

pub(super) struct Shapes<'a> {
    given: &'a [Solid],
    tree: &'a SolidTree,
    known: &'a mut KnownShapes,
    /// The same for all of the graph's solids, so that each of two finds the other near, or neither does.
    margin: f32,
}

impl<'a> Shapes<'a> {
    pub fn new(given: &'a [Solid], tree: &'a SolidTree, known: &'a mut KnownShapes) -> Self {
        let Aabb { min, max } = tree.bounds();
        let size = largest_magnitude(min).max(largest_magnitude(max));
        Self { given, tree, known, margin: size * (TOLERANCES_APART * FLATNESS) as f32 }
    }

    pub fn get(&mut self, solid: u32) -> Arc<Shape> {
        let Self { given, tree, known, margin } = self;
        let new = || Arc::new(Shape::new(solid, &given[solid as usize].points, tree, *margin));
        Arc::clone(known.shapes.entry(solid).or_insert_with(new))
    }

    /// The plane that a face has from its own corners.
    pub fn plane(&mut self, (solid, at): FaceId) -> RoundedPlane {
        self.get(solid).hull.faces[at].plane
    }

    /// The faces that lie against this one or at its rim, ascending. It is among those of each.
    pub fn against(&mut self, face: FaceId) -> FaceIds {
        if let Some(known) = self.known.against.get(&face) {
            return known.clone();
        }
        let (shape, mut found) = (self.get(face.0), FaceIds::new());
        for &(solid, bounds) in &shape.neighbours {
            // This spares most neighbours their hulls.
            if !self.rests_on((&shape, face.1), solid, &bounds) {
                continue;
            }
            let other = self.get(solid);
            for at in (0..other.hull.faces.len()).filter(|_| !other.neighbours.is_empty()) {
                if self.are_flush([(&shape, face.1), (&other, at)])
                    && self.rests_on((&other, at), face.0, &shape.bounds)
                {
                    found.push((solid, at));
                }
            }
        }
        self.known.against.insert(face, found.clone());
        found
    }

    /// Whether a solid with these bounds comes near a face, and down to its plane but no further.
    fn rests_on(&self, (shape, at): (&Shape, usize), solid: u32, bounds: &Aabb) -> bool {
        let (face_bounds, area) = &shape.extents[at];
        if !are_near(face_bounds, bounds, self.margin) {
            return false;
        }
        let plane = shape.hull.faces[at].plane;
        let heights = self.given[solid as usize].points.iter().map(|&p| plane.height(widen(p)));
        // Rounding tilts a narrow face, and its plane strays with the distance from it.
        let lever = diagonal(bounds) * diagonal(face_bounds) / area;
        heights.fold(f64::INFINITY, f64::min).abs() <= f64::from(self.margin) * (1.0 + lever)
    }

    /// It is the same in either order.
    fn are_flush(&self, [(a, of_a), (b, of_b)]: [(&Shape, usize); 2]) -> bool {
        let (first, second) = (&a.hull.faces[of_a], &b.hull.faces[of_b]);
        let tolerance = TOLERANCES_APART * a.hull.tolerance.max(b.hull.tolerance);
        dot(first.plane.normal, second.plane.normal) < OPPOSED
            && are_near(&a.extents[of_a].0, &b.extents[of_b].0, self.margin)
            && (a.hull.lies_in(first, &second.plane, tolerance)
                || b.hull.lies_in(second, &first.plane, tolerance))
    }
}

impl Shape {
    fn new(solid: u32, points: &[[f32; 3]], tree: &SolidTree, margin: f32) -> Self {
        let bounds = Aabb::around(points.iter().copied());
        let hull = fitted_hull(points, bounds);
        let extent = |face: &Face<RoundedPlane>| {
            let corners = hull.corners(face).map(|corner| corner.map(|part| part as f32));
            (
                Aabb::around(corners),
                hull.triangles(face).map(doubled_area).map(length).sum::<f64>() / 2.0,
            )
        };
        let extents = hull.faces.iter().map(extent).collect();
        let near =
            (hull.faces.len() <= MAX_FACES).then(|| tree.near(&bounds, margin, MAX_NEIGHBOURS + 1));
        let mut neighbours = near.flatten().unwrap_or_default();
        neighbours.retain(|&(other, _)| other != solid);
        Self { hull, bounds, extents, neighbours }
    }
}

fn diagonal(bounds: &Aabb) -> f64 {
    2.0 * length(widen(bounds.half_extents()))
}
