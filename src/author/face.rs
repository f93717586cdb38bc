//! The faces and meshes of fragments, for drawing.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Cell, Fractured, Mesh, Slot, Vertex};
use crate::Graph;
use crate::geometry::{ContactFinder, Plane, Polygon, fan, narrow, vector_area, widen};

/// One flat side of a cell, or one triangle of a fragment of a mesh, for drawing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Face {
    /// In the graph's space, counter-clockwise from outside.
    pub corners: Vec<[f32; 3]>,
    /// Of unit length, pointing out of the fragment; zero if the face has no area.
    pub normal: [f32; 3],
    /// Whether other fragments cover most of it, so that it shows only once the solid breaks.
    pub is_inner: bool,
    /// For a fragment of a mesh, what each corner has besides its position. It is empty for a cell.
    pub vertices: Vec<Vertex>,
    /// Its position in the [slots](Mesh::slots) of its fragment's [mesh](Fractured::meshes).
    pub slot: u32,
}

impl Face {
    /// Triangles that cover the face, wound as it is.
    pub fn triangles(&self) -> impl Iterator<Item = [[f32; 3]; 3]> {
        fan(&self.corners)
    }

    /// The texture coordinates of a point on the face. A mesh's outer faces have the mesh's own. Others
    /// are in units of length: to the right and down, seen from outside with y up. Those run on across
    /// the faces of other cells in its plane.
    pub fn texture_coordinates(&self, point: [f32; 3]) -> [f32; 2] {
        match (&self.corners[..], &self.vertices[..]) {
            (&[a, b, c], &[p, q, r]) => {
                Vertex::at(widen(point), [a, b, c].map(widen), [p, q, r]).uv
            }
            _ => Vertex::flat(widen(self.normal), widen(point)).uv,
        }
    }
}

impl Fractured {
    /// Works out each fragment's faces, and which of them are inner. A cell's are in the order of
    /// [`Cell::faces`].
    pub fn faces(&self) -> Vec<Vec<Face>> {
        if let Some(meshes) = self.cut_meshes() {
            return meshes.iter().map(faces_of_mesh).collect();
        }
        let cells = self.cells().iter().zip(inner_faces(self.cells(), self.graph()));
        cells.map(|(cell, inner)| faces_of(cell, &inner)).collect()
    }

    /// Each fragment's closed surface in the graph's space, with vertices and slots. Those of cells
    /// are worked out at each call, and have the slots `outer` and `inner`.
    pub fn meshes(&self) -> Arc<[Mesh]> {
        self.cut_meshes().cloned().unwrap_or_else(|| {
            (0..self.cells().len()).map(self.mesh_maker()).map(Cow::into_owned).collect()
        })
    }

    /// Gives each fragment's mesh when it is asked, as those of many cells would not fit in memory.
    pub(super) fn mesh_maker<'a>(&'a self) -> Box<dyn Fn(usize) -> Cow<'a, Mesh> + 'a> {
        if let Some(meshes) = self.cut_meshes() {
            return Box::new(|id| Cow::Borrowed(&meshes[id]));
        }
        let (inner, slots) = (inner_faces(self.cells(), self.graph()), plain_slots());
        Box::new(move |id| {
            Cow::Owned(mesh_of(
                format!("piece_{id}"),
                &faces_of(&self.cells()[id], &inner[id]),
                &slots,
            ))
        })
    }
}

/// For each fragment, the surface of its solids.
pub(super) fn meshes_of_solids(graph: &Graph) -> crate::Result<Vec<Mesh>> {
    let cells = graph.solids().iter().map(|solid| Cell::hull(solid.points.iter().copied()));
    let cells = Fractured::from_cells(cells.collect::<crate::Result<Vec<_>>>()?)?;
    let (mut faces, slots) = (vec![Vec::new(); graph.fragments().len()], plain_slots());
    for (solid, of_solid) in graph.solids().iter().zip(cells.faces()) {
        faces[solid.fragment as usize].extend(of_solid);
    }
    let mesh = |(id, faces): (usize, &Vec<Face>)| mesh_of(format!("piece_{id}"), faces, &slots);
    let mut meshes = Vec::from_iter(faces.iter().enumerate().map(mesh));
    if let Some(finer) = graph.finer() {
        super::mesh::nest(&mut meshes, graph, meshes_of_solids(finer)?);
    }
    Ok(meshes)
}

fn plain_slots() -> Arc<[Slot]> {
    [Slot::outer(), Slot::outer().inner()].into()
}

/// A flat-shaded mesh of cells' faces.
fn mesh_of(name: String, faces: &[Face], slots: &Arc<[Slot]>) -> Mesh {
    let mut mesh = Mesh { name, slots: Arc::clone(slots), ..Mesh::default() };
    for face in faces {
        let normal = widen(if face.normal == [0.0; 3] { [0.0, 1.0, 0.0] } else { face.normal });
        let ids = Vec::from_iter((mesh.points.len() as u32..).take(face.corners.len()));
        mesh.points.extend(&face.corners);
        mesh.vertices
            .extend(face.corners.iter().map(|&corner| Vertex::flat(normal, widen(corner))));
        mesh.triangles.extend(fan(&ids));
        mesh.triangle_slots.resize(mesh.triangles.len(), face.slot);
        mesh.is_inner.resize(mesh.triangles.len(), face.is_inner);
    }
    mesh
}

/// For each face of each cell, whether it is inner.
fn inner_faces(cells: &[Cell], graph: &Graph) -> Vec<Vec<bool>> {
    let solids: Vec<_> = cells.iter().map(Cell::to_convex).collect();
    let mut covered: Vec<Vec<f64>> =
        solids.iter().map(|solid| vec![0.0; solid.faces.len()]).collect();
    let mut finder = ContactFinder::default();
    for bond in graph.bonds() {
        let (a, b) = (bond.a as usize, bond.b as usize);
        finder.shared_faces(&solids[a], &solids[b], |[of_a, of_b], patch| {
            let area = patch.area();
            covered[a][of_a] += area;
            covered[b][of_b] += area;
        });
    }
    let is_inner =
        |(corners, covered): (Polygon, f64)| 2.0 * covered > vector_area(&corners).length();
    let cells = cells.iter().zip(covered);
    cells.map(|(cell, covered)| cell.polygons().zip(covered).map(is_inner).collect()).collect()
}

fn faces_of(cell: &Cell, is_inner: &[bool]) -> Vec<Face> {
    let describe = |(corners, &is_inner): (Polygon, &bool)| Face {
        is_inner,
        normal: narrow(Plane::of(&corners).normal),
        corners: corners.into_iter().map(narrow).collect(),
        vertices: Vec::new(),
        slot: is_inner.into(),
    };
    cell.polygons().zip(is_inner).map(describe).collect()
}

fn faces_of_mesh(mesh: &Mesh) -> Vec<Face> {
    let describe = |(id, corners): (usize, [_; 3])| Face {
        corners: corners.map(narrow).into(),
        normal: narrow(Plane::of(&corners).normal),
        is_inner: mesh.is_inner(id),
        vertices: mesh.vertices_of(id).into(),
        slot: mesh.slot(id),
    };
    mesh.surface().enumerate().map(describe).collect()
}
