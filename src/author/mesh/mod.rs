//! A named triangle mesh, and how it looks.

mod drawn;
mod slot;
mod vertex;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

pub use slot::Slot;
pub(super) use slot::Texture;
pub use vertex::Vertex;

use super::Cell;
use super::checks::finite_points;
use crate::error::require_finite;
use crate::geometry::{fan, narrow, vector_area, widen};
use crate::limits::require_within;
use crate::{Error, Graph, Result};

/// The surface of one piece, or of a model. Vertices need not be shared between triangles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub(super) name: String,
    pub(super) points: Vec<[f32; 3]>,
    pub(super) triangles: Vec<[u32; 3]>,
    /// By point, or empty.
    pub(super) vertices: Vec<Vertex>,
    /// The meshes of one model share theirs.
    pub(super) slots: Arc<[Slot]>,
    /// By triangle, or empty if there are no slots.
    pub(super) triangle_slots: Vec<u32>,
    /// By triangle, or empty if none is.
    pub(super) is_inner: Vec<bool>,
    pub(super) finer: Vec<Mesh>,
}

impl Mesh {
    /// A mesh whose `triangles` index `points`.
    ///
    /// # Errors
    /// A point is not finite, a triangle names a missing point, or there is no triangle.
    pub fn new(
        name: impl Into<String>,
        points: impl IntoIterator<Item = impl Into<[f32; 3]>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Result<Self> {
        let name = name.into();
        let item = format!("mesh {name:?}");
        let points = finite_points(&item, points)?;
        let triangles: Vec<[u32; 3]> = triangles.into_iter().collect();
        if triangles.is_empty() {
            return Err(Error::invalid(item, "it has no triangles"));
        }
        let corners = triangles.as_flattened();
        if let Some(at) = corners.iter().position(|&point| point as usize >= points.len()) {
            let cause = format!("it names point {} of {}", corners[at], points.len());
            return Err(Error::invalid(format!("{item}: triangle {}", at / 3), cause));
        }
        Ok(Self { name, points, triangles, ..Self::default() })
    }

    /// The surface of a cell, for cells that stand apart or that mix with other meshes.
    pub fn from_cell(name: impl Into<String>, cell: &Cell) -> Self {
        let triangles = cell.faces().iter().flat_map(|face| fan(face)).collect();
        Self { name: name.into(), points: cell.points().to_vec(), triangles, ..Self::default() }
    }

    /// Gives each point a normal, texture coordinates and a colour.
    ///
    /// # Errors
    /// There is not one for each point, or a number is not finite.
    pub fn with_vertices(self, vertices: impl Into<Vec<Vertex>>) -> Result<Self> {
        let vertices = vertices.into();
        self.require_count("vertices", vertices.len(), self.points.len())?;
        for (id, vertex) in vertices.iter().enumerate() {
            let item = || format!("mesh {:?}: vertex {id}", self.name);
            require_finite("attribute", &vertex.to_numbers()).map_err(|e| e.within(item()))?;
        }
        Ok(Self { vertices, ..self })
    }

    /// Gives each triangle a material, as a position in `slots`.
    ///
    /// # Errors
    /// There is not one position for each triangle, or one is past the slots.
    pub fn with_slots(
        self,
        slots: impl Into<Arc<[Slot]>>,
        triangle_slots: impl Into<Vec<u32>>,
    ) -> Result<Self> {
        let (slots, triangle_slots) = (slots.into(), triangle_slots.into());
        self.require_count("triangle slots", triangle_slots.len(), self.triangles.len())?;
        if let Some(slot) = triangle_slots.iter().find(|&&slot| slot as usize >= slots.len()) {
            let cause = format!("it names slot {slot} of {}", slots.len());
            return Err(Error::invalid(format!("mesh {:?}", self.name), cause));
        }
        Ok(Self { slots, triangle_slots, ..self })
    }

    /// Gives it the meshes of its [finer fragments](crate::Graph::with_finer), in the same space.
    ///
    /// # Errors
    /// There would be over [`Graph::MAX_LEVELS`].
    pub fn with_finer(self, finer: impl Into<Vec<Self>>) -> Result<Self> {
        let mesh = Self { finer: finer.into(), ..self };
        require_within("levels", mesh.level_count(), Graph::MAX_LEVELS).map(|()| mesh)
    }

    fn level_count(&self) -> usize {
        1 + self.finer.iter().map(Self::level_count).max().unwrap_or(0)
    }

    /// The meshes of its finer fragments, in the order of their ids.
    pub fn finer(&self) -> &[Self] {
        &self.finer
    }

    pub(super) fn require_count(&self, list: &str, count: usize, needed: usize) -> Result<()> {
        let cause = || format!("it has {count} {list}, and needs {needed}");
        let error = || Error::invalid(format!("mesh {:?}", self.name), cause());
        (count == needed).then_some(()).ok_or_else(error)
    }

    /// The name, which becomes the fragment's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The position of each vertex.
    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    /// The triangles, as indices into [`points`](Self::points).
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// What each point has besides its position. It is empty for a bare mesh.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// The materials of the model that it belongs to. It is empty for a bare mesh.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// For each triangle, its position in [`slots`](Self::slots). It is empty if they are.
    pub fn triangle_slots(&self) -> &[u32] {
        &self.triangle_slots
    }

    /// Whether a triangle lies against another fragment, so that it shows only once the solid breaks.
    pub fn is_inner(&self, triangle: usize) -> bool {
        self.is_inner.get(triangle) == Some(&true)
    }

    /// The volume that it encloses, once its holes are closed.
    pub fn volume(&self) -> f32 {
        super::import::volume(self) as f32
    }

    pub(super) fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|id| widen(self.points[id as usize]))
    }

    pub(super) fn surface(&self) -> impl Iterator<Item = [DVec3; 3]> + Clone {
        (0..self.triangles.len()).map(|id| self.corners(id))
    }

    pub(super) fn slot(&self, triangle: usize) -> u32 {
        self.triangle_slots.get(triangle).copied().unwrap_or(0)
    }

    /// The vertices of a triangle, with those of a flat face where the mesh lacks them.
    pub(super) fn vertices_of(&self, triangle: usize) -> [Vertex; 3] {
        let normal = || vector_area(&self.corners(triangle)).normalize_or(DVec3::Y);
        self.triangles[triangle].map(|id| match self.vertices.get(id as usize) {
            None => Vertex::flat(normal(), widen(self.points[id as usize])),
            Some(vertex) if vertex.is_complete() => *vertex,
            Some(vertex) => vertex.completed(normal()),
        })
    }

    /// Adds a triangle. `known` has the vertices so far by some `key` of their points, so that equal
    /// ones are shared.
    pub(super) fn add_triangle(
        &mut self,
        corners: [(u32, [f32; 3], Vertex); 3],
        slot: u32,
        is_inner: bool,
        known: &mut Vec<smallvec::SmallVec<[u32; 4]>>,
    ) {
        let triangle = corners.map(|(key, point, vertex)| {
            known.resize(known.len().max(key as usize + 1), Default::default());
            let known = &mut known[key as usize];
            // A hub may have thousands of vertices, and sharing is only to save space.
            let same = known.iter().rev().take(8).find(|&&id| self.vertices[id as usize] == vertex);
            same.copied().unwrap_or_else(|| {
                known.push(self.points.len() as u32);
                self.points.push(point);
                self.vertices.push(vertex);
                self.points.len() as u32 - 1
            })
        });
        self.triangles.push(triangle);
        self.triangle_slots.push(slot);
        self.is_inner.push(is_inner);
    }

    /// Some of its triangles, in this order.
    #[cfg(feature = "gltf")]
    pub(super) fn part(&self, name: String, triangles: &[usize]) -> Self {
        fn picked<T: Copy>(list: &[T], ids: impl Iterator<Item = usize>) -> Vec<T> {
            ids.filter_map(|id| list.get(id).copied()).collect()
        }
        let corners = || triangles.iter().map(|&id| self.triangles[id]);
        let mut used: Vec<u32> = corners().flatten().collect();
        used.sort_unstable();
        used.dedup();
        let renumbered = |id: u32| used.partition_point(|&point| point < id) as u32;
        let points = || used.iter().map(|&id| id as usize);
        Self {
            name,
            points: picked(&self.points, points()),
            triangles: corners().map(|ids| ids.map(renumbered)).collect(),
            vertices: picked(&self.vertices, points()),
            slots: Arc::clone(&self.slots),
            triangle_slots: picked(&self.triangle_slots, triangles.iter().copied()),
            is_inner: picked(&self.is_inner, triangles.iter().copied()),
            finer: Vec::new(),
        }
    }

    /// All the meshes' triangles in turn.
    pub(super) fn joined<'a>(name: &str, meshes: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let mut all = Self { name: name.into(), ..Self::default() };
        let has_vertices = meshes.clone().any(|mesh| !mesh.vertices.is_empty());
        let has_slots = meshes.clone().any(|mesh| !mesh.slots.is_empty());
        let mut palette = Palette::default();
        for mesh in meshes {
            let first = all.points.len() as u32;
            all.points.extend(&mesh.points);
            all.vertices.extend(&mesh.vertices);
            all.vertices.resize(if has_vertices { all.points.len() } else { 0 }, Vertex::default());
            if !mesh.is_inner.is_empty() {
                all.is_inner.resize(all.triangles.len(), false);
                all.is_inner.extend(&mesh.is_inner);
            }
            all.triangles.extend(mesh.triangles.iter().map(|ids| ids.map(|id| first + id)));
            if has_slots {
                all.triangle_slots.extend(palette.triangle_slots(mesh));
            }
        }
        if !all.is_inner.is_empty() {
            all.is_inner.resize(all.triangles.len(), false);
        }
        Self { slots: palette.slots.into(), ..all }
    }

    /// A copy in another space, which may be a mirror's.
    pub(super) fn transformed(&self, transform: DAffine3) -> Result<Self> {
        let (mut copy, matrix) = (self.clone(), transform.matrix3);
        copy.points.iter_mut().for_each(|p| *p = narrow(transform.transform_point3(widen(*p))));
        copy.vertices.iter_mut().for_each(|vertex| *vertex = vertex.transformed(matrix));
        if matrix.determinant() < 0.0 {
            copy.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        for finer in &mut copy.finer {
            *finer = finer.transformed(transform)?;
        }
        require_finite("points", copy.points.as_flattened()).map(|()| copy)
    }
}

/// The distinct slots that the triangles of several meshes use.
#[derive(Default)]
pub(super) struct Palette {
    pub slots: Vec<Slot>,
    /// By a list's address and a position in it.
    known: BTreeMap<(usize, u32), u32>,
    /// The lists are kept, so that no address is reused.
    lists: Vec<Arc<[Slot]>>,
}

impl Palette {
    /// The position here of one of a mesh's slots.
    pub fn position(&mut self, mesh: &Mesh, slot: u32) -> u32 {
        let address = if mesh.slots.is_empty() { 0 } else { mesh.slots.as_ptr().addr() };
        let add = || {
            let slot = mesh.slots.get(slot as usize).cloned().unwrap_or_else(Slot::outer);
            let position =
                self.slots.iter().position(|known| *known == slot).unwrap_or_else(|| {
                    self.slots.push(slot);
                    self.slots.len() - 1
                });
            self.lists.push(Arc::clone(&mesh.slots));
            position as u32
        };
        *self.known.entry((address, slot)).or_insert_with(add)
    }

    pub fn triangle_slots(&mut self, mesh: &Mesh) -> impl Iterator<Item = u32> {
        (0..mesh.triangles.len()).map(|id| self.position(mesh, mesh.slot(id)))
    }
}

/// These meshes, then all their finer ones, and so on: the order of the ids of each level in turn.
pub(super) fn by_level(meshes: &[Mesh]) -> Vec<&Mesh> {
    let (mut all, mut next) = (Vec::from_iter(meshes), 0);
    while let Some(&mesh) = all.get(next) {
        all.extend(&mesh.finer);
        next += 1;
    }
    all
}

/// Gives each of a graph's meshes those of its finer fragments.
pub(super) fn nest(meshes: &mut [Mesh], graph: &Graph, finer: Vec<Mesh>) {
    for (&parent, mesh) in graph.finer_parents().iter().zip(finer) {
        meshes[parent as usize].finer.push(mesh);
    }
}
