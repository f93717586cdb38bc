//! The materials of single bonds.

use std::collections::BTreeMap;

use crate::Material;
use crate::graph::{BLOCK, Baked};
use crate::math::stamp::next_stamp;

/// What was set on single bonds of one object. Its pieces share it until one of them is changed.
#[derive(Debug, Clone, Default)]
pub(crate) struct BondMaterials {
    /// By place, so that a blast looks only at those of the blocks that it touches.
    by_place: BTreeMap<u32, Material>,
    /// Changes whenever a material does.
    pub stamp: u64,
}

impl BondMaterials {
    pub(crate) fn set(&mut self, graph: &Baked, bond: u32, material: Material) {
        self.by_place.insert(graph.place_of(bond), material);
        self.stamp = next_stamp();
    }

    #[inline]
    pub(crate) fn get(&self, graph: &Baked, bond: u32) -> Option<Material> {
        self.by_place.get(&graph.place_of(bond)).copied()
    }

    /// Each (lane, material) of one block of places.
    #[inline]
    pub(crate) fn in_block(&self, block: u32) -> impl Iterator<Item = (usize, &Material)> {
        let first = block * BLOCK as u32;
        let own = self.by_place.range(first..first + BLOCK as u32);
        own.map(|(&place, material)| (place as usize % BLOCK, material))
    }

    /// Each (bond, material), ascending.
    pub(crate) fn by_id(&self, graph: &Baked) -> Vec<(u32, Material)> {
        let own = self.by_place.iter();
        let mut own: Vec<_> = own.map(|(&place, &own)| (graph.bond_at(place), own)).collect();
        own.sort_unstable_by_key(|&(bond, _)| bond);
        own
    }

    pub(crate) fn len(&self) -> usize {
        self.by_place.len()
    }
}
