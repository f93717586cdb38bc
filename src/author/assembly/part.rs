//! One kind of piece in a kit.

use std::sync::Arc;

use crate::author::{Asset, Fracture, Mesh};
use crate::graph::Resolver;
use crate::{Error, Graph, Material, Result};

/// A graph with solids and a material, to be placed any number of times. Clones share the graph.
#[derive(Clone, Debug)]
#[must_use]
pub struct Part {
    pub(super) graph: Graph,
    pub(super) material: Material,
    pub(super) seam: Option<Material>,
    pub(super) name: Arc<str>,
    pub(super) meshes: Option<Arc<[Mesh]>>,
    pub(super) cuts_opening: bool,
    /// By fragment, its id before an opening took others away.
    pub(super) original_ids: Option<Arc<[u32]>>,
}

impl Part {
    /// A part of `material`, except in the fields that the graph's own materials set.
    pub fn new(graph: &Graph, material: Material) -> Self {
        Self {
            graph: graph.clone(),
            material,
            seam: None,
            name: "".into(),
            meshes: None,
            cuts_opening: false,
            original_ids: None,
        }
    }

    /// As [`new`](Self::new), with the asset's meshes.
    pub fn from_asset(asset: &Asset, material: Material) -> Self {
        Self::new(asset.graph(), material).with_meshes(Arc::clone(asset.meshes()))
    }

    /// A box centred on the origin, in Voronoi pieces of seed 0.
    ///
    /// # Errors
    /// As for [`Fracture::build`].
    pub fn block(
        half_extents: impl Into<[f32; 3]>,
        pieces: usize,
        material: Material,
    ) -> Result<Self> {
        Ok(Self::new(Fracture::cuboid(half_extents).with_pieces(pieces).build()?.graph(), material))
    }

    /// Gives the bonds between this part and others a material, in place of the assembly's. Between
    /// two parts that have one, that of the later stands.
    pub fn with_seam(self, material: Material) -> Self {
        Self { seam: Some(material), ..self }
    }

    /// Gives each fragment a mesh in the part's space, for [`Welded::to_asset`](super::Welded::to_asset).
    pub fn with_meshes(self, meshes: impl Into<Arc<[Mesh]>>) -> Self {
        Self { meshes: Some(meshes.into()), ..self }
    }

    /// Takes its convex hull out of the parts that it is sunk into, as a door or a window does out of
    /// a wall. Parts that do this leave each other whole.
    pub fn cutting_its_opening(self) -> Self {
        Self { cuts_opening: true, ..self }
    }

    /// Names it in warnings and errors.
    pub fn with_name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The graph, in the part's own space.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The name; it may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How a message refers to the part at this position.
    pub(super) fn label(&self, index: usize) -> String {
        let name: String = self.name.chars().take(64).collect();
        if name.is_empty() { format!("part {index}") } else { format!("part {index} ({name})") }
    }

    pub(super) fn validate(&self) -> Result<()> {
        if self.graph.solids().is_empty() {
            return Err(Error::invalid("graph", "it has no solids, so nothing can touch it"));
        }
        if let Some(meshes) = &self.meshes {
            Asset::new(self.graph.clone(), Arc::clone(meshes))?;
        }
        self.material.validate().map_err(|error| error.within("material"))?;
        self.seam.unwrap_or_default().validate().map_err(|error| error.within("seam"))
    }

    /// Its image through its origin.
    pub(super) fn mirrored(&self) -> Result<Self> {
        let Some(meshes) = self.meshes.clone() else {
            return Ok(Self {
                graph: crate::author::scaled(&self.graph, [-1.0; 3])?,
                ..self.clone()
            });
        };
        let asset = Asset::new(self.graph.clone(), meshes)?.scaled([-1.0; 3])?;
        Ok(Self {
            graph: asset.graph().clone(),
            meshes: Some(Arc::clone(asset.meshes())),
            ..self.clone()
        })
    }

    pub(super) fn original_id(&self, fragment: u32) -> u32 {
        self.original_ids.as_ref().map_or(fragment, |ids| ids[fragment as usize])
    }

    pub(super) fn fragment_material(&self, fragment: u32) -> Option<Material> {
        Some(Resolver::of(self.material).fragment(&self.graph, fragment))
            .filter(|material| *material != Material::default())
    }
}
