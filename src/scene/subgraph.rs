use crate::graph::Baked;
use crate::math::bits::{ids_below, ones};
use crate::math::bounds::Aabb;
use crate::math::stamp::next_stamp;

/// Bonds `32 * index..32 * index + 32`, one bit each.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct BondWord {
    pub index: u32,
    /// Both fragments are in the subgraph.
    pub members: u32,
    /// The members that are not broken.
    pub intact: u32,
}

/// Fragments `32 * index..32 * index + 32`, one bit each.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct FragmentWord {
    pub index: u32,
    pub members: u32,
}

/// What a broken object or a piece holds of its graph. An object without one is whole and intact.
///
/// Words ascend by index and may be zero. A piece lists only the words it began with, so its
/// memory follows its own size and not its graph's.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Subgraph {
    pub bonds: Vec<BondWord>,
    pub fragments: Vec<FragmentWord>,
    /// Covers the member bonds' centroids and their fragments' centres.
    pub bounds: Aabb,
    /// Changes whenever a word does.
    pub stamp: u64,
}

impl Subgraph {
    pub(crate) fn bonds(&self) -> &[BondWord] {
        &self.bonds
    }

    pub(crate) fn fragments(&self) -> &[FragmentWord] {
        &self.fragments
    }

    pub(crate) fn whole(graph: &Baked) -> Self {
        let words = |count: usize| {
            (0..count.div_ceil(32)).map(move |index| (index as u32, ids_below(count, index)))
        };
        Self {
            bonds: words(graph.bonds.len())
                .map(|(index, members)| BondWord { index, members, intact: members })
                .collect(),
            fragments: words(graph.fragments.len())
                .map(|(index, members)| FragmentWord { index, members })
                .collect(),
            bounds: graph.bounds,
            stamp: next_stamp(),
        }
    }

    #[inline]
    pub(crate) fn bond_word(&self, bond: u32) -> Option<&BondWord> {
        position(&self.bonds, bond, |word| word.index).map(|at| &self.bonds[at])
    }

    /// Returns whether it was intact.
    #[inline]
    pub(crate) fn break_bond(&mut self, bond: u32) -> bool {
        position(&self.bonds, bond, |word| word.index).is_some_and(|at| {
            let intact = &mut self.bonds[at].intact;
            std::mem::replace(intact, *intact & !bit(bond)) & bit(bond) != 0
        })
    }

    /// Leaves its bonds to the caller.
    #[inline]
    pub(crate) fn remove_fragment(&mut self, fragment: u32) {
        if let Some(at) = position(&self.fragments, fragment, |word| word.index) {
            self.fragments[at].members &= !bit(fragment);
        }
    }

    /// Ascending.
    pub(crate) fn intact_bonds(&self) -> impl Iterator<Item = u32> {
        self.bonds.iter().flat_map(|word| ones(word.intact).map(|at| word.index * 32 + at))
    }

    #[inline]
    pub(crate) fn has_bond(&self, bond: u32) -> bool {
        self.bond_word(bond).is_some_and(|word| word.members & bit(bond) != 0)
    }

    #[inline]
    pub(crate) fn is_intact(&self, bond: u32) -> bool {
        self.bond_word(bond).is_some_and(|word| word.intact & bit(bond) != 0)
    }

    #[inline]
    pub(crate) fn has_fragment(&self, fragment: u32) -> bool {
        position(&self.fragments, fragment, |word| word.index)
            .is_some_and(|at| self.fragments[at].members & bit(fragment) != 0)
    }

    /// Ascending.
    pub(crate) fn fragment_ids(&self) -> impl Iterator<Item = u32> {
        self.fragments.iter().flat_map(|word| ones(word.members).map(|at| word.index * 32 + at))
    }
}

#[inline]
fn bit(id: u32) -> u32 {
    1 << (id % 32)
}

/// Where the word that holds `id` is. A subgraph that began whole has every word, and needs no search.
#[inline]
fn position<W>(words: &[W], id: u32, index_of: impl Fn(&W) -> u32) -> Option<usize> {
    let index = id / 32;
    match words.get(index as usize) {
        Some(word) if index_of(word) == index => Some(index as usize),
        _ => words.binary_search_by_key(&index, index_of).ok(),
    }
}
