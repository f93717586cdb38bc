//! The tree's nodes, and where each one hangs.

use super::NONE;
use crate::math::bits::ones;
use crate::math::bounds::{Aabb, EightBoxes};
use crate::math::vector::sub;

/// What one lane of a node holds: an object in a leaf, and a node of the level below elsewhere.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct NodeEntry {
    pub bounds: Aabb,
    /// For a node, every layer that an object under it is on.
    pub layers: u32,
    pub id: u32,
}

impl NodeEntry {
    /// An empty lane, which no probe meets.
    pub(super) const VACANT: Self = Self { bounds: Aabb::EMPTY, layers: 0, id: NONE };

    /// This entry, grown to cover another.
    #[inline]
    pub(super) fn with(self, other: &Self) -> Self {
        Self { bounds: self.bounds.union(other.bounds), layers: self.layers | other.layers, ..self }
    }
}

/// Eight entries stored by component: all that a search reads.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Node {
    pub boxes: EightBoxes,
    pub layers: [u32; 8],
    pub ids: [u32; 8],
}

const _: () = assert!(size_of::<Node>() == 4 * 64);

impl Node {
    pub(super) const EMPTY: Self =
        Self { boxes: EightBoxes::EMPTY, layers: [0; 8], ids: [NONE; 8] };

    #[inline]
    pub(super) fn get(&self, lane: usize) -> NodeEntry {
        NodeEntry { bounds: self.boxes.get(lane), layers: self.layers[lane], id: self.ids[lane] }
    }

    #[inline]
    pub(super) fn set(&mut self, lane: usize, entry: NodeEntry) {
        self.boxes.set(lane, entry.bounds);
        (self.layers[lane], self.ids[lane]) = (entry.layers, entry.id);
    }

    /// One bit for each lane that is not vacant.
    #[inline]
    pub(super) fn occupied(&self) -> u32 {
        (0..8).fold(0, |mask, lane| mask | u32::from(self.ids[lane] != NONE) << lane)
    }

    #[inline]
    pub(super) fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        ones(self.occupied()).map(|lane| lane as usize)
    }

    /// The entry that stands for this node in its parent.
    #[inline]
    pub(super) fn summary(&self, id: u32) -> NodeEntry {
        let layers = self.layers.iter().fold(0, |all, layers| all | layers);
        NodeEntry { bounds: self.boxes.union(), layers, id }
    }
}

/// What only changes to the tree need to know of a node.
#[derive(Debug, Clone, Copy)]
pub(super) struct NodeState {
    /// Its [`slot`] in its parent, if it has one.
    pub slot: u32,
    /// The [`size`] past which its entries have moved too far apart to stay together.
    pub max_size: f32,
    /// Leaves are at 0.
    pub level: u8,
    /// Whether it is in the list of nodes to refit.
    pub is_stale: bool,
}

/// One lane of one node, as a number.
#[inline]
pub(super) fn slot(node: u32, lane: usize) -> u32 {
    8 * node + lane as u32
}

#[inline]
pub(super) fn node_and_lane(slot: u32) -> (u32, usize) {
    (slot / 8, slot as usize % 8)
}

/// The sum of a box's sides, which unlike its volume tells flat boxes apart.
#[inline]
pub(super) fn size(bounds: &Aabb) -> f32 {
    let [x, y, z] = sub(bounds.max, bounds.min);
    x + y + z
}

/// An integer of 31 bits that is in the order of magnitudes, with the NaN of an overflow last.
#[inline]
pub(super) fn order_of(value: f32) -> u32 {
    value.abs().to_bits()
}
