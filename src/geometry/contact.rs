//! Where two surfaces meet: convex patches, and their sum.
//!
//! A patch is a polygon of one surface, clipped to the space in which it counts as touching the
//! other. Cells, assemblies and imported meshes differ only in the planes that bound that space.

use glam::DVec3;
use smallvec::SmallVec;

use super::{
    Bounds, Clipper, Convex, Moments, Plane, Polygon, Rectangle, edges, fan, mean, vector_area,
};

/// Faces whose normals have a dot product below this may be shared. Distance then decides.
const OPPOSED: f64 = -0.99;
/// No flat face has a smaller rectangle than this share of its area: a disc's is 3 / π.
const MIN_RECTANGLE: f64 = 0.95;

/// A convex polygon of a contact.
pub(crate) struct Patch {
    /// On one surface, facing from the first piece to the second.
    pub plane: Plane,
    /// On the other surface.
    pub corners: SmallVec<[DVec3; 4]>,
}

impl Patch {
    pub fn centre(&self) -> DVec3 {
        mean(&self.corners)
    }

    pub fn area(&self) -> f64 {
        vector_area(&self.corners).length()
    }

    /// Negative where the pieces overlap.
    pub fn separation(&self) -> f64 {
        self.plane.height(self.centre())
    }
}

#[derive(Default)]
pub(crate) struct ContactFinder(Clipper);

impl ContactFinder {
    /// The patch that `polygon` makes against `plane`, if any of it is below all of the `limits`.
    pub fn patch(
        &mut self,
        plane: Plane,
        polygon: &[DVec3],
        limits: impl IntoIterator<Item = Plane>,
    ) -> Option<Patch> {
        let corners = self.0.clip(polygon, limits);
        (!corners.is_empty()).then(|| Patch { plane, corners: SmallVec::from_slice(corners) })
    }

    /// Visits each patch where two solids lie face to face within both their tolerances, with the
    /// position of the face of each that it is on.
    pub fn shared_faces(
        &mut self,
        first: &Convex<Plane>,
        second: &Convex<Plane>,
        mut visit: impl FnMut([usize; 2], &Patch),
    ) {
        let tolerance = first.tolerance.min(second.tolerance);
        for (ours, face) in first.faces.iter().enumerate() {
            let plane = face.plane;
            let is_flush = |patch: &Patch| {
                patch.corners.iter().all(|&corner| plane.height(corner).abs() <= tolerance)
            };
            for (theirs, other) in second.faces.iter().enumerate() {
                if plane.normal.dot(other.plane.normal) >= OPPOSED {
                    continue;
                }
                for ids in second.polygons(other) {
                    let polygon: Polygon = ids.iter().map(|&id| second.point(id)).collect();
                    // By triangles, because a tiny edge may point anywhere, and its wall would cut
                    // a polygon in two.
                    for triangle in first.triangles(face) {
                        let patch = self.patch(plane, &polygon, walls(&triangle, plane.normal));
                        if let Some(patch) = patch.filter(is_flush) {
                            visit([ours, theirs], &patch);
                        }
                    }
                }
            }
        }
    }
}

/// The planes round what is straight above or below a triangle. Their normals are not of unit length.
pub(crate) fn walls(triangle: &[DVec3; 3], normal: DVec3) -> impl Iterator<Item = Plane> {
    edges(triangle).map(move |(from, to)| Plane { normal: (to - from).cross(normal), point: from })
}

/// The contact of two solids that are sunk into each other, given the surface of each inside the
/// other. Either would do, and the smaller is taken: for a column in a slab that is the column's
/// cross-section, and not its foot and its sides.
pub(crate) fn smaller_surface<T>([ours, theirs]: [Vec<T>; 2], area: impl Fn(&T) -> f64) -> Vec<T> {
    let total = |surface: &[T]| surface.iter().map(&area).sum::<f64>();
    // A solid that is wholly inside the other has none of the other's surface within it.
    let is_theirs = ours.is_empty() || (!theirs.is_empty() && total(&theirs) < total(&ours));
    if is_theirs { theirs } else { ours }
}

/// The sum of some patches.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contact {
    pub area: f64,
    moment: DVec3,
    vector_area: DVec3,
    /// The volume between the two surfaces; negative where they overlap.
    clearance: f64,
    bounds: Bounds,
    moments: Moments,
}

impl Contact {
    pub fn of<'a>(patches: impl IntoIterator<Item = &'a Patch>) -> Self {
        let mut contact = Self::default();
        patches.into_iter().for_each(|patch| contact.add(patch));
        contact
    }

    pub fn add(&mut self, Patch { plane, corners }: &Patch) {
        for [a, b, c] in fan(corners) {
            let area = (b - a).cross(c - a).dot(plane.normal).abs() / 2.0;
            if area > 0.0 {
                let centroid = (a + b + c) / 3.0;
                let height = plane.height(centroid);
                self.area += area;
                self.moment += (centroid - plane.normal * (height / 2.0)) * area;
                self.vector_area += plane.normal * area;
                self.clearance += height * area;
                self.bounds = self.bounds.with(a).with(b).with(c);
                self.moments.add_triangle([a, b, c], area);
            }
        }
    }

    pub fn join(&mut self, other: &Self) {
        self.area += other.area;
        self.moment += other.moment;
        self.vector_area += other.vector_area;
        self.clearance += other.clearance;
        self.bounds = self.bounds.joined(other.bounds);
        self.moments.join(&other.moments);
    }

    /// As seen from the second piece.
    pub fn flipped(self) -> Self {
        Self { vector_area: -self.vector_area, ..self }
    }

    /// Midway between the two surfaces.
    pub fn centroid(&self) -> DVec3 {
        self.moment / self.area
    }

    /// The patches' mean normal, not of unit length. There is none if their normals cancel out, as
    /// they do round a peg in a hole.
    pub fn direction(&self) -> Option<DVec3> {
        (self.vector_area.length() >= 0.01 * self.area).then_some(self.vector_area)
    }

    /// The rectangle with its second moments across the unit `normal`. A folded contact, such as a
    /// tongue in a groove, may look like a mere line from there, so it is spread out to its area.
    pub fn rectangle(&self, normal: DVec3) -> Rectangle {
        self.moments.rectangle(normal).covering(MIN_RECTANGLE * self.area)
    }

    /// The mean distance between the surfaces; negative if they overlap.
    pub fn separation(&self) -> f64 {
        self.clearance / self.area
    }

    /// Whether this is a face, rather than an edge or a corner smeared to the given `width`.
    pub fn is_wider_than(&self, width: f64) -> bool {
        self.area > 0.0 && self.area > width * self.bounds.diagonal()
    }
}
