//! The mesh of a fragment: the model's own look outside, and a plain one where it was cut.

use std::sync::Arc;

use glam::DVec3;

use super::bodies::{Bodies, main_slot};
use super::chunks::Chunks;
use crate::author::{Mesh, Slot, Vertex};
use crate::geometry::{Boundary, narrow, vector_area};

pub(super) struct Skin<'a> {
    bodies: &'a Bodies<'a>,
    chunks: &'a Chunks,
    /// The mesh's, and then one for the cut faces behind each.
    slots: Arc<[Slot]>,
    has_tangents: bool,
    is_rough: bool,
}

impl<'a> Skin<'a> {
    pub fn new(bodies: &'a Bodies, chunks: &'a Chunks, is_rough: bool) -> Self {
        let plain = [Slot::outer()];
        let outer = if bodies.mesh.slots().is_empty() { &plain } else { bodies.mesh.slots() };
        let slots = outer.iter().cloned().chain(outer.iter().map(Slot::inner)).collect();
        let has_tangents = bodies.mesh.vertices().iter().any(|vertex| vertex.tangent != [0.0; 4]);
        Self { bodies, chunks, slots, has_tangents, is_rough }
    }

    /// The mesh of the fragment that is made of these chunks, and the slot that it has most of.
    pub fn mesh(&self, name: String, chunks: &[usize]) -> (Mesh, u32) {
        let chunks = || {
            chunks
                .iter()
                .map(|&id| &self.chunks.all[id])
                .map(|chunk| (&chunk.solid, &self.chunks.cells[chunk.cell]))
        };
        let main =
            main_slot(chunks().flat_map(|(solid, cell)| self.bodies.outer_areas(solid, cell.body)));
        let main =
            main.or(chunks().next().map(|(_, cell)| self.bodies.all[cell.body].slot)).unwrap_or(0);
        let mut mesh = Mesh { name, slots: Arc::clone(&self.slots), ..Mesh::default() };
        for (solid, cell) in chunks() {
            let mut known = Vec::with_capacity(solid.points.len());
            for (id, &tag) in solid.tags.iter().enumerate() {
                let corners = solid.corners(id);
                let points @ [a, b, c] = corners.map(narrow);
                if a == b || b == c || c == a {
                    continue;
                }
                let (slot, vertices) = match self.bodies.source(tag, cell.body) {
                    Some(source) => (
                        self.bodies.mesh.slot(source),
                        self.bodies.shells.vertices(self.bodies.mesh, tag, source, corners),
                    ),
                    None => {
                        let plane = tag
                            .checked_sub(Boundary::CUT)
                            .and_then(|at| cell.planes.get(at as usize));
                        (
                            main + self.slots.len() as u32 / 2,
                            self.cut(plane.map(|plane| plane.normal), corners),
                        )
                    }
                };
                let vertices = if self.has_tangents {
                    vertices.map(Vertex::with_some_tangent)
                } else {
                    vertices
                };
                let corners =
                    [0, 1, 2].map(|at| (solid.triangles[id][at], points[at], vertices[at]));
                mesh.add_triangle(
                    corners,
                    slot,
                    self.bodies.owner(tag) != Some(cell.body),
                    &mut known,
                );
            }
        }
        (mesh, main)
    }

    /// The vertices of a triangle of a cut in a plane with this normal, or of a lid.
    fn cut(&self, normal: Option<DVec3>, corners: [DVec3; 3]) -> [Vertex; 3] {
        let own = || vector_area(&corners).normalize_or(normal.unwrap_or(DVec3::Y));
        let vertices = corners.map(|corner| Vertex::flat(normal.unwrap_or_else(own), corner));
        if self.is_rough { vertices.map(|vertex| vertex.completed(own())) } else { vertices }
    }
}
