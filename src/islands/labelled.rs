//! The islands of one object, as a device has labelled them.

use super::Islands;
use crate::graph::{Subgraph, Word};

/// How an object comes apart. Each list ascends by index, and has no word that is zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Labelled<'a> {
    /// The fragments that leave alone.
    pub lone: &'a [Word],
    /// Not words of bits: each fragment that leaves with others, and one more than their lowest id.
    pub grouped: &'a [Word],
    /// The bonds that have an end on a fragment that leaves, broken or not.
    pub lost_bonds: &'a [Word],
    /// The places of the bonds that were intact, and that broke or left.
    pub lost_places: &'a [Word],
}

impl<'a> Labelled<'a> {
    pub(crate) fn new([lone, grouped, lost_bonds, lost_places]: [&'a [Word]; 4]) -> Self {
        Self { lone, grouped, lost_bonds, lost_places }
    }

    pub(crate) fn lists(&self) -> [&'a [Word]; 4] {
        [self.lone, self.grouped, self.lost_bonds, self.lost_places]
    }

    /// The last two lists are left empty if one fragment stays. A device sees only the fragments that
    /// have an intact bond, so it can be wrong about that for an object from a forged save.
    #[inline]
    pub(crate) fn describes(&self, subgraph: &Subgraph) -> bool {
        !self.lost_places.is_empty()
            || subgraph.fragment_count() <= 1 + Word::count(self.lone) + self.grouped.len()
    }
}

impl Islands {
    /// Replaces the islands with those that a device found. `order` is scratch memory.
    #[inline]
    pub(crate) fn adopt(&mut self, anchors: &[u32], labelled: &Labelled, order: &mut Vec<u64>) {
        self.clear();
        self.lone.extend_from_slice(labelled.lone);
        let key = |entry: &Word| u64::from(entry.members) << 32 | u64::from(entry.index);
        order.clear();
        order.extend(labelled.grouped.iter().map(key));
        order.sort_unstable();
        for island in order.chunk_by(|a, b| a >> 32 == b >> 32).filter(|island| island.len() > 1) {
            self.push(anchors, island.iter().map(|&key| key as u32));
        }
    }
}
