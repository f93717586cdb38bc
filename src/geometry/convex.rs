//! The convex solid, and the merging of a hull's triangles into flat faces.

use std::ops::Range;

use smallvec::SmallVec;

use super::hull;
use super::polygon::fan;
use crate::Result;
use crate::math::wide::{Wide, cross, direction, dot, length, sub, widen};

/// The plane of a face. Authoring keeps planes in f64, and cover rounds them to f32.
pub(crate) trait FacePlane: Copy {
    type Point: Copy + From<Wide> + Into<Wide>;

    /// The plane of a triangle that is counter-clockwise from outside.
    fn of_triangle(corners: [Self::Point; 3]) -> Self;

    fn normal(&self) -> Wide;

    /// The signed distance to `point`, which is positive outside.
    fn height(&self, point: Self::Point) -> f64;

    /// Ranks a triangle by its [`doubled_area`]. How ties round decides the order of merged faces,
    /// and so the bits of what is made from them.
    fn rank(area: Wide) -> f64;
}

/// A plane by its unit normal and a point on it, which needs no `author` feature.
#[derive(Clone, Copy)]
pub(crate) struct PointPlane {
    normal: Wide,
    point: Wide,
}

impl FacePlane for PointPlane {
    type Point = Wide;

    fn of_triangle(corners: [Wide; 3]) -> Self {
        Self { normal: direction(doubled_area(corners)), point: corners[0] }
    }

    fn normal(&self) -> Wide {
        self.normal
    }

    fn height(&self, point: Wide) -> f64 {
        dot(self.normal, sub(point, self.point))
    }

    fn rank(area: Wide) -> f64 {
        length(area)
    }
}

/// A convex solid, as both its surface and the planes that bound it.
#[derive(Clone)]
pub(crate) struct Convex<P: FacePlane> {
    /// Empty once it has all been cut away.
    pub points: Vec<P::Point>,
    pub faces: Vec<Face<P>>,
    /// How far a corner may be from its face's plane. A cut that is no deeper is not made.
    pub tolerance: f64,
    /// Positions in `points`, face by face. Every edge appears once in each direction.
    pub(super) corner_ids: Vec<u32>,
}

/// One polygon, or several triangles in one plane, counter-clockwise from outside.
#[derive(Clone)]
pub(crate) struct Face<P> {
    pub plane: P,
    /// Its share of [`Convex::corner_ids`].
    span: Range<u32>,
    corners_per_polygon: u32,
}

impl<P: FacePlane> Convex<P> {
    pub fn new(points: Vec<P::Point>, tolerance: f64) -> Self {
        Self { points, faces: Vec::new(), tolerance, corner_ids: Vec::new() }
    }

    /// The exact hull, with a face for each triangle. Its points keep the order they were given in.
    ///
    /// # Errors
    /// The points all lie in one plane.
    pub fn hull(points: &[[f32; 3]]) -> Result<Self> {
        Ok(Self::of_triangles(points, hull::triangles(points)?))
    }

    /// The solid whose faces are these triangles, of positions in `points`.
    pub(super) fn of_triangles(points: &[[f32; 3]], triangles: Vec<[usize; 3]>) -> Self {
        let (mut hull, mut ids) = (Self::new(Vec::new(), 0.0), vec![None; points.len()]);
        // Marks the points that are corners, and then numbers them.
        triangles.as_flattened().iter().for_each(|&corner| ids[corner] = Some(0));
        for (id, &point) in ids.iter_mut().zip(points).filter(|(id, _)| id.is_some()) {
            *id = Some(hull.points.len() as u32);
            hull.points.push(widen(point).into());
        }
        hull.reserve(triangles.len(), 3 * triangles.len());
        for triangle in triangles {
            let corners = triangle.map(|corner| ids[corner].unwrap_or(0));
            hull.add_face(P::of_triangle(corners.map(|id| hull.point(id))), &corners);
        }
        hull
    }

    /// Makes room for so many more faces, with so many corners in all.
    pub fn reserve(&mut self, faces: usize, corners: usize) {
        self.faces.reserve_exact(faces);
        self.corner_ids.reserve_exact(corners);
    }

    /// Adds a face of one polygon. With no corners, its plane only bounds the solid.
    pub fn add_face(&mut self, plane: P, corners: &[u32]) {
        let start = self.corner_ids.len();
        self.corner_ids.extend_from_slice(corners);
        self.finish_face(plane, start);
    }

    /// Makes a face of the corner ids from `start` on.
    pub(super) fn finish_face(&mut self, plane: P, start: usize) {
        let span = start as u32..self.corner_ids.len() as u32;
        self.faces.push(Face { plane, corners_per_polygon: span.len().max(1) as u32, span });
    }

    /// Joins the triangles that lie within `tolerance` of one plane into one face.
    pub fn merged(self, tolerance: f64) -> Self {
        let mut triangles = Vec::with_capacity(self.faces.len());
        for face in &self.faces {
            for ids in self.polygons(face).flat_map(fan) {
                let area = doubled_area(ids.map(|id| self.point(id).into()));
                triangles.push((P::rank(area), area, ids, &face.plane));
            }
        }
        // Rounding splits a face into triangles, and a sliver among them may point anywhere. So the
        // large ones start the faces, and the others join them.
        triangles.retain(|&(rank, ..)| rank > 0.0);
        triangles.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut groups: Vec<(P, SmallVec<[u32; 24]>)> = Vec::new();
        for (_, area, ids, &plane) in triangles {
            let holds = |plane: &P| {
                dot(plane.normal(), area) > 0.0
                    && ids.iter().all(|&id| plane.height(self.point(id)).abs() <= tolerance)
            };
            match groups.iter_mut().find(|(plane, _)| holds(plane)) {
                Some((_, corners)) => corners.extend(ids),
                None => groups.push((plane, ids[..].into())),
            }
        }
        let mut merged = Self::new(self.points, tolerance);
        merged.reserve(groups.len(), self.corner_ids.len());
        groups.iter().for_each(|(plane, corners)| merged.add_face(*plane, corners));
        merged.faces.iter_mut().for_each(|face| face.corners_per_polygon = 3);
        merged
    }

    pub fn point(&self, id: u32) -> P::Point {
        self.points[id as usize]
    }

    /// The corners of each of a face's polygons in turn, as positions in `points`.
    pub fn corner_ids(&self, face: &Face<P>) -> &[u32] {
        &self.corner_ids[face.span.start as usize..face.span.end as usize]
    }

    pub(super) fn polygons(&self, face: &Face<P>) -> impl Iterator<Item = &[u32]> + use<'_, P> {
        self.corner_ids(face).chunks(face.corners_per_polygon as usize)
    }

    /// The corners of each of a face's polygons in turn.
    pub fn corners(&self, face: &Face<P>) -> impl Iterator<Item = P::Point> + use<'_, P> {
        self.corner_ids(face).iter().map(|&id| self.point(id))
    }

    pub fn triangles(&self, face: &Face<P>) -> impl Iterator<Item = [P::Point; 3]> + use<'_, P> {
        self.triangle_ids(face).map(|ids| ids.map(|id| self.point(id)))
    }

    pub fn triangle_ids(&self, face: &Face<P>) -> impl Iterator<Item = [u32; 3]> + use<'_, P> {
        self.polygons(face).flat_map(fan)
    }

    /// Whether all of a face is within `tolerance` of `plane`.
    pub fn lies_in(&self, face: &Face<P>, plane: &P, tolerance: f64) -> bool {
        self.corners(face).all(|corner| plane.height(corner).abs() <= tolerance)
    }
}

/// A triangle's normal times twice its area.
pub(crate) fn doubled_area([a, b, c]: [Wide; 3]) -> Wide {
    cross(sub(b, a), sub(c, a))
}
