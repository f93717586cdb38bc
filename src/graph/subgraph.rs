//! What a broken object or a piece holds of its graph.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use crate::math::bits::{ids_below, ones};
use crate::math::bounds::Aabb;
use crate::math::prefetch::prefetch;
use crate::math::stamp::next_stamp;
use crate::spares::{Spare, Spares};

/// Bonds `32 * index..32 * index + 32`, one bit each.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BondWord {
    pub index: u32,
    /// Both fragments are in the subgraph.
    pub members: u32,
    /// The members that are not broken.
    pub intact: u32,
}

/// Fragments, bonds or places `32 * index..32 * index + 32`, one bit each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Word {
    pub index: u32,
    pub members: u32,
}

/// The lengths of a subgraph's three lists.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WordCounts {
    pub bonds: usize,
    pub fragments: usize,
    pub places: usize,
}

impl WordCounts {
    /// In 32-bit words.
    pub(crate) fn size(self) -> usize {
        3 * self.bonds + 2 * (self.fragments + self.places)
    }
}

/// Words ascend by index and may be zero. A piece lists only the words it began with, so its
/// memory follows its own size and not its graph's.
#[derive(Debug, Clone)]
pub(crate) struct Subgraph {
    /// The three lists, one after the other, and perhaps room to spare.
    words: Box<[u32]>,
    counts: WordCounts,
    fragment_count: usize,
    /// Covers the member bonds' centroids and their fragments' centres.
    pub bounds: Aabb,
    /// Changes whenever a word does.
    pub stamp: u64,
}

pub(crate) type SpareSubgraphs = Spares<Arc<Subgraph>>;

impl Spare for Arc<Subgraph> {
    fn size(&self) -> usize {
        self.words.len()
    }

    fn is_shared(&self) -> bool {
        Arc::strong_count(self) > 1
    }

    fn prefetch(&self) {
        prefetch(std::slice::from_ref(&**self), 0);
    }
}

/// A subgraph's lists, to fill.
pub(crate) struct Lists<'a> {
    pub bonds: &'a mut [BondWord],
    pub fragments: &'a mut [Word],
    pub places: &'a mut [Word],
}

impl Subgraph {
    /// An empty one with room for this many 32-bit words.
    pub(crate) fn with_size(size: usize) -> Self {
        let (words, counts) = (vec![0; size].into(), WordCounts::default());
        Self { words, counts, fragment_count: 0, bounds: Aabb::EMPTY, stamp: 0 }
    }

    pub(super) fn whole(fragments: usize, bonds: usize, bounds: Aabb) -> Self {
        let blocks = bonds.div_ceil(32);
        let counts =
            WordCounts { bonds: blocks, fragments: fragments.div_ceil(32), places: blocks };
        let mut whole = Self { bounds, stamp: next_stamp(), ..Self::with_size(counts.size()) };
        let word =
            |count, index: usize| Word { index: index as u32, members: ids_below(count, index) };
        let lists = whole.lay_out(counts, fragments);
        for (at, (by_id, by_place)) in lists.bonds.iter_mut().zip(lists.places).enumerate() {
            let Word { index, members } = word(bonds, at);
            (*by_id, *by_place) = (BondWord { index, members, intact: members }, word(bonds, at));
        }
        lists.fragments.iter_mut().enumerate().for_each(|(at, slot)| *slot = word(fragments, at));
        whole
    }

    /// A copy in which some bonds are broken, for the stress solver only: its places stay as they are.
    #[cfg(any(feature = "gpu", test))]
    pub(crate) fn without(&self, is_broken: impl Fn(u32) -> bool) -> Self {
        let mut copy = self.clone();
        for word in copy.lay_out(self.counts, self.fragment_count()).bonds {
            let broken = ones(word.intact).filter(|at| is_broken(word.index * 32 + at));
            word.intact = broken.fold(word.intact, |intact, at| intact & !(1 << at));
        }
        copy
    }

    /// These fragments in the [centre graph](super::GraphLayout::centre_graph), for listing hits only.
    pub(crate) fn of_centres(fragments: &[Word], bounds: Aabb, stamp: u64) -> Self {
        let counts = WordCounts { bonds: fragments.len(), fragments: fragments.len(), places: 0 };
        let mut new = Self { bounds, stamp, ..Self::with_size(counts.size()) };
        let lists = new.lay_out(counts, Word::count(fragments));
        lists.fragments.copy_from_slice(fragments);
        for (slot, &Word { index, members }) in lists.bonds.iter_mut().zip(fragments) {
            *slot = BondWord { index, members, intact: members };
        }
        new
    }

    /// Divides the words among lists of these lengths, which must fit, for so many fragments. Their
    /// contents are arbitrary.
    #[inline]
    pub(crate) fn lay_out(&mut self, counts: WordCounts, fragment_count: usize) -> Lists<'_> {
        (self.counts, self.fragment_count) = (counts, fragment_count);
        let (bonds, rest) = self.words[..counts.size()].split_at_mut(3 * counts.bonds);
        let (fragments, places) = cast_slice_mut(rest).split_at_mut(counts.fragments);
        Lists { bonds: cast_slice_mut(bonds), fragments, places }
    }

    /// Asks for the start of each list.
    #[inline]
    pub(crate) fn prefetch_lists(&self) {
        let WordCounts { bonds, fragments, .. } = self.counts;
        [0, 3 * bonds, 3 * bonds + 2 * fragments]
            .into_iter()
            .for_each(|at| prefetch(&self.words, at));
    }

    /// Its room, in 32-bit words.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub(crate) fn counts(&self) -> WordCounts {
        self.counts
    }

    #[inline]
    pub(crate) fn bonds(&self) -> &[BondWord] {
        cast_slice(&self.words[..3 * self.counts.bonds])
    }

    #[inline]
    pub(crate) fn fragments(&self) -> &[Word] {
        cast_slice(&self.words[3 * self.counts.bonds..][..2 * self.counts.fragments])
    }

    /// The intact bonds again, by place: what damage is dealt to.
    #[inline]
    pub(crate) fn intact_places(&self) -> &[Word] {
        let end = self.counts.size();
        cast_slice(&self.words[end - 2 * self.counts.places..end])
    }

    #[inline]
    fn bond_word(&self, bond: u32) -> Option<&BondWord> {
        find(self.bonds(), bond, |word| word.index)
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
        Word::has(self.fragments(), fragment)
    }

    #[inline]
    pub(crate) fn fragment_count(&self) -> usize {
        self.fragment_count
    }

    /// Ascending.
    #[inline]
    pub(crate) fn fragment_ids(&self) -> impl Iterator<Item = u32> {
        self.fragments().iter().flat_map(Word::ids)
    }

    /// Ascending.
    #[inline]
    pub(crate) fn intact_bond_ids(&self) -> impl Iterator<Item = u32> {
        self.bonds().iter().flat_map(|word| ones(word.intact).map(|at| word.index * 32 + at))
    }
}

impl Word {
    /// Whether these ascending words have an id.
    #[inline]
    pub(crate) fn has(words: &[Self], id: u32) -> bool {
        find(words, id, |word| word.index).is_some_and(|word| word.members & bit(id) != 0)
    }

    /// How many ids these words have.
    #[inline]
    pub(crate) fn count(words: &[Self]) -> usize {
        words.iter().map(|word| word.members.count_ones() as usize).sum()
    }

    /// Ascending.
    #[inline]
    pub(crate) fn ids(&self) -> impl Iterator<Item = u32> + Clone + use<> {
        let first = self.index * 32;
        ones(self.members).map(move |at| first + at)
    }
}

#[inline]
fn bit(id: u32) -> u32 {
    1 << (id % 32)
}

/// The word that holds `id`.
#[inline]
fn find<W>(words: &[W], id: u32, index_of: impl Fn(&W) -> u32) -> Option<&W> {
    position_of(words, id / 32, index_of).map(|at| &words[at])
}

/// Where a word is in an ascending list. A subgraph that began whole has every word, and needs no
/// search.
#[inline(always)]
pub(crate) fn position_of<W>(
    words: &[W],
    index: u32,
    index_of: impl Fn(&W) -> u32,
) -> Option<usize> {
    match words.get(index as usize) {
        Some(word) if index_of(word) == index => Some(index as usize),
        _ => words.binary_search_by_key(&index, index_of).ok(),
    }
}
