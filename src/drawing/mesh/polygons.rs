//! The convex polygons that a mesh is made from.

use std::ops::Range;

use super::Vertex;
use crate::geometry::{doubled_area, fan};
use crate::math::wide::{Wide, advance, widen};

pub(super) struct Polygon {
    corners: Range<usize>,
    pub material: u32,
    /// The closed surface that it is part of: a solid, or else its whole fragment.
    pub shell: u32,
}

#[derive(Default)]
pub(super) struct Polygons {
    pub list: Vec<Polygon>,
    corners: Vec<Vertex>,
}

impl Polygons {
    /// It must have at least three corners.
    pub(super) fn add(&mut self, material: u32, shell: u32, corners: impl Iterator<Item = Vertex>) {
        let start = self.corners.len();
        self.corners.extend(corners);
        self.list.push(Polygon { corners: start..self.corners.len(), material, shell });
    }

    pub(super) fn corners(&self, polygon: &Polygon) -> &[Vertex] {
        &self.corners[polygon.corners.clone()]
    }
}

/// A polygon's normal times its area.
pub(super) fn vector_area(corners: &[Vertex]) -> Wide {
    let doubled = fan(corners).map(|triangle| doubled_area(triangle.map(|at| widen(at.position))));
    doubled.fold([0.0; 3], |sum, area| advance(sum, area, 0.5))
}
