//! The materials of single bonds.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{BLOCK, GraphLayout, Subgraph};
use crate::math::bits::ones;
use crate::math::stamp::next_stamp;
use crate::{Material, Toughness};

/// What was set on single bonds of one object. Its pieces share it until one of them is changed.
#[derive(Debug, Clone, Default)]
pub(crate) struct BondMaterials {
    /// By block of places, so that a blast looks only at those that it touches.
    blocks: BTreeMap<u32, Arc<MaterialBlock>>,
    len: usize,
    /// Changes whenever a material does.
    pub stamp: u64,
}

/// One block's materials, with what they say of damage laid out by lane. NaN is unset.
#[derive(Debug, Clone)]
pub(crate) struct MaterialBlock {
    pub toughness: [f32; BLOCK],
    pub threshold: [f32; BLOCK],
    /// The lanes whose own toughness is finite and per area.
    pub per_area: u32,
    lanes: u32,
    /// One for each of `lanes`.
    materials: Vec<Material>,
}

impl MaterialBlock {
    fn new() -> Self {
        let unset = [f32::NAN; BLOCK];
        Self { toughness: unset, threshold: unset, per_area: 0, lanes: 0, materials: Vec::new() }
    }

    /// Where the lane's material is, or would go.
    fn position(&self, lane: u32) -> Result<usize, usize> {
        let below = (self.lanes & ((1 << lane) - 1)).count_ones() as usize;
        if self.lanes >> lane & 1 != 0 { Ok(below) } else { Err(below) }
    }
}

impl BondMaterials {
    pub(crate) fn set(&mut self, graph: &GraphLayout, bond: u32, material: Material) {
        let (index, lane) = (graph.place_of(bond) / 32, graph.place_of(bond) % 32);
        let block = self.blocks.entry(index).or_insert_with(|| Arc::new(MaterialBlock::new()));
        let block = Arc::make_mut(block);
        match block.position(lane) {
            Ok(at) => block.materials[at] = material,
            Err(at) => {
                block.materials.insert(at, material);
                self.len += 1;
            }
        }
        let (toughness, per_area) = match material.toughness {
            Some(Toughness::PerBond(toughness)) => (toughness, false),
            Some(Toughness::PerArea(toughness)) => (toughness, toughness.is_finite()),
            None => (f32::NAN, false),
        };
        block.lanes |= 1 << lane;
        block.per_area = block.per_area & !(1 << lane) | u32::from(per_area) << lane;
        block.toughness[lane as usize] = toughness;
        block.threshold[lane as usize] = material.threshold.unwrap_or(f32::NAN);
        self.stamp = next_stamp();
    }

    #[inline]
    pub(crate) fn get(&self, graph: &GraphLayout, bond: u32) -> Option<&Material> {
        let block = self.block(graph.place_of(bond) / 32)?;
        Some(&block.materials[block.position(graph.place_of(bond) % 32).ok()?])
    }

    #[inline]
    pub(crate) fn block(&self, index: u32) -> Option<&MaterialBlock> {
        self.blocks.get(&index).map(|block| &**block)
    }

    /// Each (bond, material), ascending.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub(crate) fn by_id(&self, graph: &GraphLayout) -> Vec<(u32, Material)> {
        self.of_intact(graph, &graph.whole)
    }

    /// Each (bond, material) of a subgraph's intact bonds, ascending.
    pub(crate) fn of_intact(
        &self,
        graph: &GraphLayout,
        subgraph: &Subgraph,
    ) -> Vec<(u32, Material)> {
        let mut found = Vec::new();
        for word in subgraph.intact_places() {
            let Some(block) = self.block(word.index) else { continue };
            let all = ones(block.lanes).zip(&block.materials);
            let intact = all.filter(|(lane, _)| word.members >> lane & 1 != 0);
            found.extend(
                intact.map(|(lane, &material)| (graph.bond_at(word.index * 32 + lane), material)),
            );
        }
        found.sort_unstable_by_key(|&(bond, _)| bond);
        found
    }

    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub(crate) fn len(&self) -> usize {
        self.len
    }
}
