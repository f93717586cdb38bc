//! The faces of cells, for drawing, and which of them are inner.

use glam::DVec3;

use super::{Cell, Fractured};
use crate::geometry::{ContactFinder, Plane, Polygon, fan, narrow, vector_area, widen};

/// One flat side of a cell, for drawing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Face {
    /// In the graph's space, counter-clockwise from outside.
    pub corners: Vec<[f32; 3]>,
    /// Of unit length, pointing out of the cell; zero if the face has no area.
    pub normal: [f32; 3],
    /// Whether other cells cover most of it, so that it shows only once the solid breaks.
    pub is_inner: bool,
}

impl Face {
    /// Triangles that cover the face, wound as it is.
    pub fn triangles(&self) -> impl Iterator<Item = [[f32; 3]; 3]> {
        fan(&self.corners)
    }

    /// The texture coordinates of a point on the face, in units of length: to the right and down,
    /// seen from outside with y up. They run on across the faces of other cells in its plane.
    pub fn texture_coordinates(&self, point: [f32; 3]) -> [f32; 2] {
        let normal = widen(self.normal);
        let up = if normal.y.abs() < 0.999 { DVec3::Y } else { DVec3::NEG_Z };
        let right = up.cross(normal).normalize_or(DVec3::X);
        [right, right.cross(normal)].map(|axis| widen(point).dot(axis) as f32)
    }
}

impl Fractured {
    /// Works out each cell's faces, in the order of [`Cell::faces`], and which of them are inner.
    pub fn faces(&self) -> Vec<Vec<Face>> {
        self.cells()
            .iter()
            .zip(self.inner_faces())
            .map(|(cell, inner)| faces_of(cell, &inner))
            .collect()
    }

    /// For each face of each cell, whether it is inner.
    pub(super) fn inner_faces(&self) -> Vec<Vec<bool>> {
        let solids: Vec<_> = self.cells().iter().map(Cell::to_convex).collect();
        let mut covered: Vec<Vec<f64>> =
            solids.iter().map(|solid| vec![0.0; solid.faces.len()]).collect();
        let mut finder = ContactFinder::default();
        for bond in self.graph().bonds() {
            let (a, b) = (bond.a as usize, bond.b as usize);
            finder.shared_faces(&solids[a], &solids[b], |[of_a, of_b], patch| {
                let area = patch.area();
                covered[a][of_a] += area;
                covered[b][of_b] += area;
            });
        }
        let is_inner =
            |(corners, covered): (Polygon, f64)| 2.0 * covered > vector_area(&corners).length();
        let cells = self.cells().iter().zip(covered);
        cells.map(|(cell, covered)| cell.polygons().zip(covered).map(is_inner).collect()).collect()
    }
}

pub(super) fn faces_of(cell: &Cell, is_inner: &[bool]) -> Vec<Face> {
    let describe = |(corners, &is_inner): (Polygon, &bool)| Face {
        is_inner,
        normal: narrow(Plane::of(&corners).normal),
        corners: corners.into_iter().map(narrow).collect(),
    };
    cell.polygons().zip(is_inner).map(describe).collect()
}
