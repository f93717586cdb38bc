//! Cuts a convex solid down by planes.

use glam::DVec3;
use smallvec::SmallVec;

use super::{Bounds, Clipped, Convex, Plane, clip_polygon};

/// Edges as the ids of their ends.
type Edges = SmallVec<[(u32, u32); 16]>;

impl Convex<Plane> {
    pub fn cuboid(bounds: Bounds) -> Self {
        let faces =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let mut cuboid = Self::new(bounds.corners().into(), 1e-6 * bounds.rounding());
        bounds.planes().zip(faces).for_each(|(plane, corners)| cuboid.add_face(plane, &corners));
        cuboid
    }

    /// The part of a box that is below all of the planes, whose normals have unit length.
    pub fn below(bounds: Bounds, planes: impl IntoIterator<Item = Plane>) -> Self {
        let mut convex = Self::cuboid(bounds);
        planes.into_iter().for_each(|plane| convex.keep_below(plane));
        convex
    }

    /// Removes what lies above `plane`, whose normal has unit length.
    pub fn keep_below(&mut self, plane: Plane) {
        let is_kept = |point: DVec3| plane.height(point) <= self.tolerance;
        if self.points.iter().all(|&point| is_kept(point)) {
            return;
        }
        let mut rest = Self::new(Vec::with_capacity(self.points.len() + 4), self.tolerance);
        rest.reserve(self.faces.len() + 1, self.corner_ids.len() + 16);
        let keep = |&point: &DVec3| {
            is_kept(point).then(|| rest.points.push(point)).map(|()| rest.points.len() as u32 - 1)
        };
        let new_ids: Vec<Option<u32>> = self.points.iter().map(keep).collect();
        let side = |id: u32| if new_ids[id as usize].is_some() { -1.0 } else { 1.0 };

        // The two faces along a cut edge share its new corner, which keeps the surface closed.
        let (mut cut_edges, first_new) = (Edges::new(), rest.points.len());
        let mut cut = |below: u32, above: u32, points: &mut Vec<DVec3>| {
            let known = cut_edges.iter().position(|&edge| edge == (below, above));
            let index = known.unwrap_or_else(|| {
                let (from, to) = (self.point(below), self.point(above));
                let (start, end) = (plane.height(from).min(0.0), plane.height(to));
                points.push(from + (to - from) * (start / (start - end)));
                cut_edges.push((below, above));
                cut_edges.len() - 1
            });
            (first_new + index) as u32
        };

        let (mut rim, mut rotated) = (Edges::new(), Vec::new());
        for face in &self.faces {
            for mut polygon in self.polygons(face) {
                // Starting at a kept corner puts each way out before its way back in.
                let Some(first) = polygon.iter().position(|&id| side(id) < 0.0) else { continue };
                if first > 0 {
                    rotated.clear();
                    rotated.extend(polygon[first..].iter().chain(&polygon[..first]));
                    polygon = &rotated;
                }
                let (start, Self { points, corner_ids, .. }) = (rest.corner_ids.len(), &mut rest);
                clip_polygon(polygon, side, |corner| match corner {
                    Clipped::Kept(id) => corner_ids.push(new_ids[id as usize].unwrap_or(0)),
                    Clipped::Crossing((from, ..0.0), (to, _)) => {
                        corner_ids.push(cut(from, to, points));
                    }
                    Clipped::Crossing((from, _), (to, _)) => {
                        let way_in = cut(to, from, points);
                        rim.push((way_in, corner_ids[corner_ids.len() - 1]));
                        corner_ids.push(way_in);
                    }
                });
                rest.finish_face(face.plane, start);
            }
        }
        rest.cap(plane, rim);
        *self = rest;
    }

    /// Closes the hole whose edges are `rim`.
    fn cap(&mut self, plane: Plane, mut rim: Edges) {
        while let Some((first, mut corner)) = rim.pop() {
            let start = self.corner_ids.len();
            self.corner_ids.push(first);
            while let Some(next) = rim.iter().position(|&(from, _)| from == corner) {
                self.corner_ids.push(corner);
                corner = rim.swap_remove(next).1;
            }
            self.finish_face(plane, start);
        }
    }
}
