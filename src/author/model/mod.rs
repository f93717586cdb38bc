//! What a model file holds, whatever its format, and the pieces that it amounts to.

mod materials;
mod merge;
mod names;
mod parents;
mod pieces;
mod properties;
mod split;

use glam::{DAffine3, DMat3, DVec3};

pub(super) use properties::Properties;

use super::{Import, MAX_PIECES, Up, Vertex};
use crate::geometry::narrow;
use crate::{Error, Result};

/// The most vertices or corners in a scene, whichever each mesh has more of, counted at each use.
pub(super) const MAX_ELEMENTS: usize = 20_000_000;
/// The most bytes in a model file, and again in its buffers together.
pub(super) const MAX_BYTES: usize = 1 << 30;
/// Names are cut to this length, as they are copied for every instance and part.
const MAX_NAME_CHARS: usize = 1024;

#[derive(Default)]
pub(super) struct Model {
    /// Their `parent`s form trees, with no cycle.
    pub nodes: Vec<Node>,
    pub placed_meshes: Vec<PlacedMesh>,
    pub slots: Vec<Slot>,
    /// How each of the slots looks, if the appearance is kept.
    pub looks: Option<Vec<super::Slot>>,
}

pub(super) struct Node {
    pub name: Option<String>,
    pub parent: Option<usize>,
    /// Those set on the node, filled in from its mesh.
    pub properties: Properties,
}

/// A material that triangles can be drawn with.
pub(super) struct Slot {
    pub name: Option<String>,
    pub properties: Properties,
}

/// One use of a mesh, in the graph's space.
#[derive(Default)]
pub(super) struct PlacedMesh {
    pub node: usize,
    pub instance: Option<usize>,
    pub mesh_name: Option<String>,
    pub points: Vec<[f32; 3]>,
    /// By point, if the appearance is kept.
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle, its position in [`Model::slots`].
    pub slots: Vec<Option<u32>>,
    /// For each point, the node of the bone that moves it most. Empty without a skin.
    pub bones: Vec<u32>,
}

impl PlacedMesh {
    pub fn add_point(&mut self, placement: DAffine3, point: DVec3, vertex: Option<Vertex>) {
        self.vertices.extend(vertex.map(|vertex| vertex.transformed(placement.matrix3).mended()));
        self.points.push(narrow(placement.transform_point3(point)));
    }

    /// A mirror would turn the triangles inside out, so they are wound the other way in one.
    pub fn add_triangle(&mut self, placement: &DAffine3, [a, b, c]: [u32; 3], slot: Option<u32>) {
        let is_mirrored = placement.matrix3.determinant() < 0.0;
        self.triangles.push(if is_mirrored { [a, c, b] } else { [a, b, c] });
        self.slots.push(slot);
    }
}

/// A name from a file, cut to length, or `None` if it is empty.
pub(super) fn name(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.chars().take(MAX_NAME_CHARS).collect())
}

/// Refuses a scene by its counts, before any mesh is read.
pub(super) fn require_size(placed_meshes: usize, elements: usize) -> Result<()> {
    let cause = if placed_meshes > MAX_PIECES {
        format!("it has over {MAX_PIECES} pieces")
    } else if elements > MAX_ELEMENTS {
        format!("it has over {MAX_ELEMENTS} vertices and indices")
    } else {
        return Ok(());
    };
    Err(Error::invalid("scene", cause))
}

impl Import {
    /// From a file's space to the graph's, as far as the settings give it.
    pub(super) fn space(&self) -> DAffine3 {
        let turn = match self.up {
            Some(Up::Z) => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
            Some(Up::Y) | None => DMat3::IDENTITY,
        };
        DAffine3::from_mat3(turn * f64::from(self.unit.unwrap_or(1.0)))
    }
}
