//! One mesh for a whole graph, whose vertices know their fragment and their bond.

mod cracks;
mod inner;
mod polygons;
mod solids;
mod surface;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
pub use surface::Surface;

use crate::geometry::fan;
use crate::limits::{CEILING, require_within};
use crate::math::float_mode;
use crate::{Graph, Result};

/// A corner of a [`Mesh`], in the graph's space. The corners of a triangle have the same fragment and bonds.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// Where it is while the object is whole.
    pub position: [f32; 3],
    /// Pointing out of the fragment.
    pub normal: [f32; 3],
    /// Texture coordinates.
    pub uv: [f32; 2],
    /// Red, green, blue and alpha; white unless the model says otherwise.
    pub color: [f32; 4],
    /// The fragment that it moves with.
    pub fragment: u32,
    /// The bond that hides its face while intact, or [`Self::NO_BOND`] on an outer face.
    pub bond: u32,
    /// The bond along an edge of its triangle, in a mesh [with cracks](Mesh::with_cracks), or [`Self::NO_BOND`].
    pub crack_bond: u32,
    /// How far it is from that edge.
    pub crack_distance: f32,
}

impl Vertex {
    /// In place of a bond's id.
    pub const NO_BOND: u32 = u32::MAX;

    /// The fields in order, at shader locations 0 to 7.
    #[cfg(feature = "gpu")]
    pub const WGPU30_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x4,
            4 => Uint32, 5 => Uint32, 6 => Uint32, 7 => Float32,
        ],
    };

    fn outer(fragment: u32, position: [f32; 3], normal: [f32; 3], uv: [f32; 2]) -> Self {
        let (color, bond, crack_bond) = ([1.0; 4], Self::NO_BOND, Self::NO_BOND);
        Self { position, normal, uv, color, fragment, bond, crack_bond, crack_distance: 0.0 }
    }

    /// The vertex that is this share of the way to another of the same triangle.
    fn towards(self, other: Self, share: f64) -> Self {
        fn mix<const N: usize>(from: [f32; N], to: [f32; N], share: f64) -> [f32; N] {
            let part = |at: usize| (f64::from(from[at]), f64::from(to[at]));
            std::array::from_fn(part).map(|(from, to)| (from + (to - from) * share) as f32)
        }
        Self {
            position: mix(self.position, other.position, share),
            normal: mix(self.normal, other.normal, share),
            uv: mix(self.uv, other.uv, share),
            color: mix(self.color, other.color, share),
            ..self
        }
    }
}

/// The triangles of a [`Mesh`] that have one material: one draw for all of a graph's instances.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeshPart {
    /// The number that the mesh's maker gave the material.
    pub material: u32,
    /// Its share of [`Mesh::indices`].
    pub indices: Range<u32>,
    /// Whether it has only inner faces, so that unbroken instances need not draw it.
    pub is_inner: bool,
}

/// The triangles of all of a graph's fragments, counter-clockwise from outside.
///
/// A face is inner if the faces of bonded fragments cover all of it, to within 1/2000 of the smaller
/// fragment's diagonal. One that several cover is divided among their bonds.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// No two fragments share one.
    pub vertices: Vec<Vertex>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
    /// One for each material, ascending.
    pub parts: Vec<MeshPart>,
}

impl Mesh {
    /// The faces of a graph's solids. `material` numbers them, given a face's fragment and whether it
    /// is inner. Texture coordinates are in units of length, and run on across the faces in one plane.
    ///
    /// # Errors
    /// The graph has no solids, or this thread's floating-point mode is not the default.
    pub fn from_solids(graph: &Graph, mut material: impl FnMut(u32, bool) -> u32) -> Result<Self> {
        float_mode::require_default()?;
        let mut builder = Builder::default();
        inner::classify(graph, &solids::polygons(graph)?, |_, corners| {
            let Vertex { fragment, bond, .. } = corners[0];
            builder.add(material(fragment, bond != Vertex::NO_BOND), corners);
        });
        builder.finish()
    }

    /// A model's own triangles. A fragment may have several surfaces, or none.
    ///
    /// # Errors
    /// A surface's fragment does not exist, a number is not finite, a list of attributes is neither
    /// empty nor as long as the positions, a triangle names a missing vertex, or this thread's
    /// floating-point mode is not the default.
    pub fn from_surfaces<'a>(
        graph: &Graph,
        surfaces: impl IntoIterator<Item = Surface<'a>>,
    ) -> Result<Self> {
        float_mode::require_default()?;
        let mut builder = Builder::default();
        let polygons = surface::polygons(graph, surfaces)?;
        inner::classify(graph, &polygons, |material, corners| builder.add(material, corners));
        builder.finish()
    }
}

/// Sorts convex polygons by material, and shares the vertices that are the same.
#[derive(Default)]
struct Builder {
    vertices: Vec<Vertex>,
    /// Those of the latest fragment only, which keeps it small.
    known: HashMap<[u32; 16], u32>,
    by_material: BTreeMap<u32, Vec<u32>>,
    ids: Vec<u32>,
}

impl Builder {
    fn add(&mut self, material: u32, corners: &[Vertex]) {
        let Self { vertices, known, by_material, ids } = self;
        if vertices.last().map(|last| last.fragment) != corners.first().map(|new| new.fragment) {
            *known = HashMap::new();
        }
        ids.clear();
        for &corner in corners {
            ids.push(*known.entry(bytemuck::cast(corner)).or_insert_with(|| {
                vertices.push(corner);
                (vertices.len() - 1) as u32
            }));
        }
        by_material.entry(material).or_default().extend(fan(ids).flatten());
    }

    fn finish(self) -> Result<Mesh> {
        let count = self.by_material.values().map(Vec::len).sum();
        require_within("indices", count, CEILING)?;
        let (vertices, mut indices) = (self.vertices, Vec::with_capacity(count));
        let part = |(material, ids): (u32, Vec<u32>)| {
            let is_inner = ids.iter().all(|&id| vertices[id as usize].bond != Vertex::NO_BOND);
            let start = indices.len() as u32;
            indices.extend(ids);
            MeshPart { material, indices: start..indices.len() as u32, is_inner }
        };
        let parts = self.by_material.into_iter().map(part).collect();
        Ok(Mesh { vertices, indices, parts })
    }
}
