//! An assembly's graph, and the way back to its parts.

use std::ops::Range;

use super::Part;
use super::solid::Transform;
use crate::author::{Asset, Warning};
use crate::{Graph, Placement, Result};

/// The result of [`Assembly::weld`](super::Assembly::weld).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Welded {
    /// Every part's fragments and bonds, in order, and then the seams. It has volumes and solids,
    /// and the parts' materials, anchors and names.
    pub graph: Graph,
    /// The parts, in the order they were added.
    pub parts: Vec<PlacedPart>,
    /// The ids of the bonds between parts.
    pub seams: Range<u32>,
    /// The tolerance that was used, whether given or measured.
    pub tolerance: f32,
    /// Likely mistakes: parts that are unsupported, or mostly inside others.
    pub warnings: Vec<Warning>,
}

/// A part as it stands in a welded graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlacedPart {
    /// What was added, mirrored if its scale was negative, and less any opening.
    pub part: Part,
    /// From the part's space, which is that of its meshes, to the graph's.
    pub placement: Placement,
    /// The ids of its fragments, which keep their order.
    pub fragments: Range<u32>,
    /// The ids of its own bonds, which keep their order.
    pub bonds: Range<u32>,
    /// Whether bonds lead from all of it to an anchor; in an assembly without anchors, to the largest island.
    pub is_supported: bool,
}

/// Where a fragment of a welded graph came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// A position in [`Welded::parts`].
    pub part: usize,
    /// Its id in the graph of that part as it was added, which is also the position of its cell, mesh or mesh node.
    pub fragment: u32,
}

impl Welded {
    /// Where a fragment came from, if the graph has it.
    pub fn origin(&self, fragment: u32) -> Option<Origin> {
        let part = self.parts.partition_point(|placed| placed.fragments.end <= fragment);
        let placed = self.parts.get(part)?;
        Some(Origin {
            part,
            fragment: placed.part.original_id(fragment.checked_sub(placed.fragments.start)?),
        })
    }

    /// The graph with every fragment's mesh in its place, to draw, to bake or to write as one model.
    /// A part that has no meshes gets those of its solids.
    ///
    /// # Errors
    /// A mesh is too far from the origin for f32, or the fields were changed so that they do not fit.
    pub fn to_asset(&self) -> Result<Asset> {
        let (mut meshes, mut of_solids) = (Vec::new(), std::collections::BTreeMap::new());
        for PlacedPart { part, placement, .. } in &self.parts {
            // Parts that share a graph share these.
            let address = part.graph.solids().as_ptr().addr();
            if part.meshes.is_none() && !of_solids.contains_key(&address) {
                of_solids.insert(address, Asset::from_solids(part.graph.clone())?);
            }
            let transform = Transform::new(*placement).affine();
            for mesh in part.meshes.as_ref().unwrap_or_else(|| of_solids[&address].meshes()).iter()
            {
                meshes.push(mesh.transformed(transform)?);
            }
        }
        Asset::new(self.graph.clone(), meshes)
    }
}
