//! A model's fragments as one mesh to draw.

use std::collections::BTreeMap;

use super::{Mesh, Palette, Slot};
use crate::drawing::{self, Surface};
use crate::{Error, Graph, Result};

/// The triangles of one fragment and slot, with three corners each.
#[derive(Default)]
struct Corners {
    triangles: Vec<[u32; 3]>,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    colors: Vec<[f32; 4]>,
}

impl drawing::Mesh {
    /// The mesh of a model that was imported or fractured, given one of `meshes` for each fragment. A
    /// part's material is its position among the slots that come with it.
    ///
    /// # Errors
    /// There is not one mesh for each fragment, or as for [`Self::from_surfaces`].
    pub fn from_model(graph: &Graph, meshes: &[Mesh]) -> Result<(Self, Vec<Slot>)> {
        let (count, fragments) = (meshes.len(), graph.fragments().len());
        if count != fragments {
            let cause = format!("there are {count}, for {fragments} fragments");
            return Err(Error::invalid("meshes", cause));
        }
        let (mut palette, mut all) = (Palette::default(), BTreeMap::<_, Corners>::new());
        for (fragment, mesh) in (0..).zip(meshes) {
            for (triangle, slot) in palette.triangle_slots(mesh).enumerate() {
                let corners = all.entry((fragment, slot)).or_default();
                let (first, vertices) =
                    (corners.positions.len() as u32, mesh.vertices_of(triangle));
                corners.triangles.push([first, first + 1, first + 2]);
                corners
                    .positions
                    .extend(mesh.triangles[triangle].map(|id| mesh.points[id as usize]));
                corners.normals.extend(vertices.map(|vertex| vertex.normal));
                corners.uvs.extend(vertices.map(|vertex| vertex.uv));
                corners.colors.extend(vertices.map(|vertex| vertex.color));
            }
        }
        let surfaces = all.iter().map(|(&(fragment, slot), of)| {
            let surface = Surface::new(fragment, &of.positions, &of.triangles).with_material(slot);
            surface.with_normals(&of.normals).with_uvs(&of.uvs).with_colors(&of.colors)
        });
        Ok((Self::from_surfaces(graph, surfaces)?, palette.slots))
    }
}
