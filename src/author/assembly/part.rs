//! One kind of piece in a kit.

use std::sync::Arc;

use crate::author::Fracture;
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
}

impl Part {
    /// A part of `material`, except in the fields that the graph's own materials set.
    pub fn new(graph: &Graph, material: Material) -> Self {
        Self { graph: graph.clone(), material, seam: None, name: "".into() }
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
        self.material.validate().map_err(|error| error.within("material"))?;
        self.seam.unwrap_or_default().validate().map_err(|error| error.within("seam"))
    }

    pub(super) fn fragment_material(&self, fragment: u32) -> Option<Material> {
        Some(Resolver::of(self.material).fragment(&self.graph, fragment))
            .filter(|material| *material != Material::default())
    }
}
