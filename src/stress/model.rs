//! All that a solve needs which depends on neither the loads nor the damage.

use std::sync::{Arc, OnceLock};

use super::formulas::SPRING;
use super::hierarchy::Hierarchy;
use super::layout::Block;
use super::rating::FACE;
use super::sag::Sag;
use super::springs::Units;
use super::supports::Supported;
use crate::math::vector::Vec3;

#[derive(Debug)]
pub(crate) struct Model {
    /// Unique in this process: the key of its copy on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    /// The bonds, but for those between two anchors. They are the edges of the finest level.
    pub springs: Vec<Block<SPRING>>,
    /// By spring.
    pub faces: Vec<Block<FACE>>,
    /// The ground, which stands for the anchors, and then every other fragment that has a bond.
    pub nodes: Vec<Node>,
    pub hierarchy: Hierarchy,
    /// By axis, once a solve has wanted it.
    pub(super) sags: [OnceLock<Option<Arc<Sag>>>; 3],
    /// By spring, its bond's id.
    pub(super) bonds: Vec<u32>,
    /// By bond id, its spring or [`NONE`](super::lists::NONE). It is empty unless the model is of a whole graph.
    pub(super) springs_by_bond: Vec<u32>,
    /// Beside each entry of the finest level's lists of edges, the node at its other end.
    pub(super) neighbours: Vec<u32>,
    pub(super) support_order: Vec<Supported>,
    /// As [fragment id, node], ascending.
    pub(super) fragments: Vec<[u32; 2]>,
    /// The springs whose bonds have no area.
    pub(super) without_area: Vec<u32>,
    /// A power of two near the greatest mass.
    pub(super) mass_unit: f64,
    pub(super) units: Units,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Node {
    /// In the model's lengths.
    pub centre: Vec3,
    /// Its mass over [`Model::mass_unit`].
    pub weight: f32,
    /// When the object's scale is 1.
    pub(super) mass: f64,
}

impl Model {
    /// The springs that are bonds, and not padding in the last block.
    pub(crate) fn spring_count(&self) -> usize {
        self.bonds.len()
    }

    /// `None` for an anchor, or a fragment with no bond in the model.
    pub(super) fn node_of(&self, fragment: u32) -> Option<u32> {
        let found = self.fragments.binary_search_by_key(&fragment, |&[id, _]| id);
        found.ok().map(|at| self.fragments[at][1])
    }
}
