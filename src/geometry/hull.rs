//! Convex hulls by Quickhull. Sidedness is decided exactly, so coplanar points need no tolerance.

use std::collections::BTreeMap;

use super::polygon::edges;
use crate::math::wide::{Wide, cross, length, sub, widen};
use crate::{Error, Result};

struct Triangle {
    corners: [usize; 3],
    /// The points that see this face and are not yet within the hull.
    outside: Vec<usize>,
    is_buried: bool,
}

struct Quickhull {
    points: Vec<Wide>,
    faces: Vec<Triangle>,
    face_of_edge: BTreeMap<(usize, usize), usize>,
}

/// The hull's triangles as positions in `points`, counter-clockwise from outside.
pub(super) fn triangles(points: &[[f32; 3]]) -> Result<Vec<[usize; 3]>> {
    let mut hull = Quickhull::new(points);
    let [a, b, c, d] = hull
        .first_tetrahedron()
        .ok_or_else(|| Error::invalid("hull", "it needs 4 points that are not in one plane"))?;
    hull.add_faces([[a, b, c], [b, a, d], [c, b, d], [a, c, d]], 0..hull.points.len());

    // New faces go to the end of the list, so one pass meets them all.
    let mut face = 0;
    while let Some(Triangle { corners, outside, .. }) = hull.faces.get(face) {
        if let Some(apex) = farthest(outside.iter().copied(), |p| hull.height(*corners, p)) {
            hull.add_point(apex, face);
        }
        face += 1;
    }
    Ok(hull.faces.iter().filter(|face| !face.is_buried).map(|face| face.corners).collect())
}

/// Whether the points, which are finite, all lie in one plane.
pub(crate) fn is_flat(points: &[[f32; 3]]) -> bool {
    Quickhull::new(points).first_tetrahedron().is_none()
}

fn farthest(ids: impl Iterator<Item = usize>, distance: impl Fn(usize) -> f64) -> Option<usize> {
    ids.max_by(|&a, &b| distance(a).total_cmp(&distance(b)))
}

impl Quickhull {
    fn new(points: &[[f32; 3]]) -> Self {
        let points = points.iter().copied().map(widen).collect();
        Self { points, faces: Vec::new(), face_of_edge: BTreeMap::new() }
    }

    /// Positive, exactly, when `point` is in front of the triangle.
    fn height(&self, [a, b, c]: [usize; 3], point: usize) -> f64 {
        let at = |id: usize| {
            let [x, y, z] = self.points[id];
            robust::Coord3D { x, y, z }
        };
        -robust::orient3d(at(a), at(b), at(c), at(point))
    }

    /// Four points, the last behind the triangle of the others.
    fn first_tetrahedron(&self) -> Option<[usize; 4]> {
        let ids = || 0..self.points.len();
        let offset = |id: usize| sub(self.points[id], self.points[0]);
        let b = farthest(ids(), |p| length(offset(p)))?;
        let c = farthest(ids(), |p| length(cross(offset(p), offset(b))))?;
        let d = farthest(ids(), |p| self.height([0, b, c], p).abs())?;
        let height = self.height([0, b, c], d);
        (height != 0.0).then_some(if height < 0.0 { [0, b, c, d] } else { [0, c, b, d] })
    }

    /// Replaces the faces that `apex` sees, `seen` among them, with a cone up to it.
    fn add_point(&mut self, apex: usize, seen: usize) {
        let (mut cone, mut orphans, mut pending) = (Vec::new(), Vec::new(), vec![seen]);
        self.faces[seen].is_buried = true;
        while let Some(face) = pending.pop() {
            orphans.append(&mut self.faces[face].outside);
            let corners = self.faces[face].corners;
            for (from, to) in edges(&corners) {
                let neighbour = self.face_of_edge[&(to, from)];
                if self.height(self.faces[neighbour].corners, apex) <= 0.0 {
                    cone.push([from, to, apex]);
                } else if !self.faces[neighbour].is_buried {
                    self.faces[neighbour].is_buried = true;
                    pending.push(neighbour);
                }
            }
        }
        self.add_faces(cone, orphans);
    }

    /// Adds faces, and gives each of `points` to the first of them that it sees.
    fn add_faces(
        &mut self,
        faces: impl IntoIterator<Item = [usize; 3]>,
        points: impl IntoIterator<Item = usize>,
    ) {
        let first = self.faces.len();
        for corners in faces {
            self.face_of_edge.extend(edges(&corners).map(|edge| (edge, self.faces.len())));
            self.faces.push(Triangle { corners, outside: Vec::new(), is_buried: false });
        }
        for point in points {
            let sees = |&face: &usize| self.height(self.faces[face].corners, point) > 0.0;
            if let Some(face) = (first..self.faces.len()).find(sees) {
                self.faces[face].outside.push(point);
            }
        }
    }
}
