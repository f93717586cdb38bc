//! Works out what is left of an object that loses bonds and fragments. The object itself is not
//! touched, so it can be read meanwhile.

use std::mem::take;

use fearless_simd::{mask32x8, prelude::*, u32x8};

use super::bitmap::{grow, is_set, set, take_flags, unset};
use super::{Bonds, Islands, Labelled, SubgraphBuilder};
use crate::graph::{BondWord, GraphLayout, SpareSubgraphs, Subgraph, Word, position_of};
use crate::scene::FragmentSet;

/// Its bitmaps cover a whole graph, and are all zero while no subgraph is open.
#[derive(Debug, Default)]
pub(crate) struct SubgraphEditor {
    members: Vec<u32>,
    intact: Vec<u32>,
    /// A byte for each bond, since writes to the bits of one word would wait for each other.
    flags: Vec<[u8; 32]>,
    fragments: Vec<u32>,
    lost_places: Vec<u32>,
    /// The bonds of [`Self::listed`], and then spare room.
    ids: Vec<u32>,
    id_count: usize,
    lists_intact: bool,
    /// The bonds that have just broken, and then spare room.
    words: Vec<Word>,
    word_count: usize,
    pub builder: SubgraphBuilder,
}

impl SubgraphEditor {
    /// Opens a subgraph, and breaks the bonds at these places. They may repeat, or be broken already.
    #[inline(always)]
    pub(crate) fn open(&mut self, graph: &GraphLayout, places: &[Word]) {
        for bitmap in [&mut self.members, &mut self.intact, &mut self.lost_places] {
            grow(bitmap, graph.by_id.len());
        }
        grow(&mut self.flags, graph.by_id.len());
        grow(&mut self.fragments, graph.centres.len());
        places.iter().for_each(|word| self.lost_places[word.index as usize] |= word.members);
    }

    /// Returns whether the bond was intact.
    pub(crate) fn break_bond(
        &mut self,
        (graph, subgraph): (&GraphLayout, &Subgraph),
        bond: u32,
    ) -> bool {
        let place = graph.place_of(bond);
        let was_intact = subgraph.is_intact(bond) && !is_set(&self.lost_places, place);
        self.lost_places[place as usize / 32] |= u32::from(was_intact) << (place % 32);
        was_intact
    }

    /// Ends the breaking. Appends the bonds that broke to `broken`, ascending, and returns their count.
    #[inline(always)]
    pub(crate) fn settle<S: Simd>(
        &mut self,
        simd: S,
        (graph, subgraph): (&GraphLayout, &Subgraph),
        broken: &mut Vec<Word>,
    ) -> usize {
        let (places, lost_places) = (subgraph.intact_places(), &self.lost_places[..]);
        grow(&mut self.words, graph.by_id.len() + 1);
        let words = &mut self.words[..];
        let (mut len, all) = select_words(places, lost_places, 0, words);
        let lost = Word::count(&words[..len]);
        // Only the smaller side is gone through, so a shattered object costs as little as a chipped one.
        self.lists_intact = graph.ranked.is_some() && 2 * (all - lost) < graph.bonds.len();
        let flip = if self.lists_intact { u32::MAX } else { 0 };
        self.id_count = if self.lists_intact { all - lost } else { lost };
        if self.lists_intact {
            (len, _) = select_words(places, lost_places, flip, words);
        }
        let (flags, unbroken) = (&mut self.flags[..], &mut self.intact[..]);
        for &bond in bonds_at(simd, graph, &words[..len], self.id_count, &mut self.ids) {
            flags.as_flattened_mut()[bond as usize] = 1;
        }
        len = 0;
        for &BondWord { index, intact, .. } in subgraph.bonds() {
            let members = intact & (take_flags(simd, &mut flags[index as usize]) ^ flip);
            (unbroken[index as usize], words[len]) = (intact ^ members, Word { index, members });
            len += usize::from(members != 0);
        }
        broken.extend_from_slice(&words[..len]);
        self.word_count = len;
        lost
    }

    /// The bonds that have just broken, or else those that are left.
    #[inline(always)]
    pub(crate) fn listed(&self) -> Bonds<'_> {
        let ids = &self.ids[..self.id_count];
        if self.lists_intact { Bonds::Intact(ids) } else { Bonds::Broken(ids) }
    }

    /// One bit for each unbroken bond of the open subgraph.
    pub(crate) fn intact(&self) -> &[u32] {
        &self.intact
    }

    /// What these fragments of the open subgraph make on their own.
    pub(crate) fn piece(
        &mut self,
        graph: &GraphLayout,
        ids: &[u32],
        spares: &SpareSubgraphs,
    ) -> FragmentSet {
        self.builder.build(graph, ids, |index| self.intact[index as usize], spares)
    }

    /// Closes the subgraph without a result. `places` are those that it was opened with.
    #[inline(always)]
    pub(crate) fn abandon(&mut self, subgraph: &Subgraph, places: &[Word]) {
        clear_bonds(&mut self.intact, subgraph);
        for word in subgraph.intact_places().iter().chain(places) {
            self.lost_places[word.index as usize] = 0;
        }
    }

    /// Closes the subgraph, and returns what is left without the `islands`. If nothing is left, the
    /// result means nothing. `places` are those that it was opened with.
    #[inline(always)]
    pub(crate) fn close(
        &mut self,
        (graph, old): (&GraphLayout, &Subgraph),
        places: &[Word],
        islands: &Islands,
        spares: &SpareSubgraphs,
    ) -> FragmentSet {
        let left = self.keep_fragments(old, islands);
        if left <= 1 {
            self.abandon(old, places);
            return self.take_last_fragment(old);
        }

        let Self { members, intact, fragments, lost_places, words, word_count, builder, .. } = self;
        // As slices, so that the loops below need not reload them.
        let (fragments, intact, lost_places) =
            (&mut fragments[..], &mut intact[..], &mut lost_places[..]);
        for island in islands.loose.iter().filter(|island| island.len > 1) {
            for edge in islands.fragments(island).iter().flat_map(|&id| graph.adjacency.of(id)) {
                if is_set(intact, edge.bond) {
                    set(lost_places, graph.place_of(edge.bond));
                }
            }
        }
        let stamp = builder.stamp();
        let fragment_set = SubgraphBuilder::rebuild(
            graph,
            (old, left),
            stamp,
            spares,
            #[inline(always)]
            |lists| {
                lists.bonds.copy_from_slice(old.bonds());
                let index_of = |word: &BondWord| word.index;
                change_each(lists.bonds, index_of, &words[..*word_count], |word, bits| {
                    word.intact &= !bits
                });
                keep_bonds((graph, old), (fragments, left), members, lists.bonds);
                for (new, &Word { index, .. }) in lists.fragments.iter_mut().zip(old.fragments()) {
                    *new = Word { index, members: take(&mut fragments[index as usize]) };
                }
                for (new, &Word { index, members }) in
                    lists.places.iter_mut().zip(old.intact_places())
                {
                    *new =
                        Word { index, members: members & !take(&mut lost_places[index as usize]) };
                }
            },
        );
        clear_bonds(intact, old);
        // A bond that was broken before may be in a word that a piece does not list.
        places.iter().for_each(|word| lost_places[word.index as usize] = 0);
        fragment_set
    }

    /// Opens a subgraph for [`Self::piece`] alone, without these bonds. [`Self::abandon`] closes it.
    #[inline(always)]
    pub(crate) fn open_broken(
        &mut self,
        (graph, subgraph): (&GraphLayout, &Subgraph),
        broken: &[Word],
    ) {
        self.open(graph, &[]);
        subgraph.bonds().iter().for_each(|word| self.intact[word.index as usize] = word.intact);
        broken.iter().for_each(|word| self.intact[word.index as usize] &= !word.members);
    }

    /// What is left of a subgraph, which is not open, after the changes that a device worked out. It
    /// gets the stamp that the device knows it by.
    #[inline(always)]
    pub(crate) fn apply(
        &mut self,
        (graph, old): (&GraphLayout, &Subgraph),
        (broken, labelled, stamp): (&[Word], &Labelled, u64),
        islands: &Islands,
        spares: &SpareSubgraphs,
    ) -> FragmentSet {
        grow(&mut self.fragments, graph.centres.len());
        let left = self.keep_fragments(old, islands);
        if left <= 1 {
            return self.take_last_fragment(old);
        }
        SubgraphBuilder::rebuild(graph, (old, left), stamp, spares, |lists| {
            for (new, &Word { index, .. }) in lists.fragments.iter_mut().zip(old.fragments()) {
                *new = Word { index, members: take(&mut self.fragments[index as usize]) };
            }
            lists.bonds.copy_from_slice(old.bonds());
            let index_of = |word: &BondWord| word.index;
            change_each(lists.bonds, index_of, broken, |word, bits| word.intact &= !bits);
            change_each(lists.bonds, index_of, labelled.lost_bonds, |word, bits| {
                (word.members, word.intact) = (word.members & !bits, word.intact & !bits);
            });
            lists.places.copy_from_slice(old.intact_places());
            let index_of = |word: &Word| word.index;
            change_each(lists.places, index_of, labelled.lost_places, |word, bits| {
                word.members &= !bits;
            });
        })
    }

    /// Sets `fragments` to those that are in none of the islands, and counts them.
    #[inline(always)]
    fn keep_fragments(&mut self, old: &Subgraph, islands: &Islands) -> usize {
        let kept = &mut self.fragments[..];
        old.fragments().iter().for_each(|word| kept[word.index as usize] = word.members);
        islands.lone.iter().for_each(|word| kept[word.index as usize] &= !word.members);
        for island in &islands.loose {
            islands.fragments(island).iter().for_each(|&id| unset(kept, id));
        }
        old.fragments().iter().map(|word| kept[word.index as usize].count_ones() as usize).sum()
    }

    /// Empties `fragments`, which has at most one.
    #[inline(always)]
    fn take_last_fragment(&mut self, old: &Subgraph) -> FragmentSet {
        let mut only = 0;
        for word in old.fragments() {
            let kept = take(&mut self.fragments[word.index as usize]);
            only = if kept == 0 { only } else { 32 * word.index + kept.trailing_zeros() };
        }
        FragmentSet::Fragment(only)
    }
}

/// Leaves in `bonds` only those between the fragments that are `kept`, of which there are `left`. It
/// goes through those or through the lost ones, whichever are fewer. `scratch` is all zero.
#[inline(always)]
fn keep_bonds(
    (graph, old): (&GraphLayout, &Subgraph),
    (kept, left): (&[u32], usize),
    scratch: &mut [u32],
    bonds: &mut [BondWord],
) {
    let keep = |word: &mut BondWord, bits: u32| {
        (word.members, word.intact) = (word.members & bits, word.intact & bits);
    };
    if 2 * left < old.fragment_count() {
        for &Word { index, .. } in old.fragments() {
            for id in (Word { index, members: kept[index as usize] }).ids() {
                for edge in graph.adjacency.of(id) {
                    let stays = u32::from(is_set(kept, edge.neighbour));
                    scratch[edge.bond as usize / 32] |= stays << (edge.bond % 32);
                }
            }
        }
        return bonds
            .iter_mut()
            .for_each(|word| keep(word, take(&mut scratch[word.index as usize])));
    }
    for word in old.fragments() {
        for id in (Word { members: word.members & !kept[word.index as usize], ..*word }).ids() {
            for edge in graph.adjacency.of(id) {
                if let Some(at) = position_of(bonds, edge.bond / 32, |word| word.index) {
                    keep(&mut bonds[at], !(1 << (edge.bond % 32)));
                }
            }
        }
    }
}

/// Zeroes the words of a bitmap of bonds that the subgraph has.
#[inline(always)]
fn clear_bonds(bitmap: &mut [u32], subgraph: &Subgraph) {
    match subgraph.bonds() {
        all @ [.., last] if last.index as usize + 1 == all.len() => bitmap[..all.len()].fill(0),
        some => some.iter().for_each(|word| bitmap[word.index as usize] = 0),
    }
}

/// Fills the start of `chosen` with the bits of `list` that are set in `bitmap ^ flip`. Returns how many
/// words have any, and how many bits `list` has.
#[inline(always)]
fn select_words(list: &[Word], bitmap: &[u32], flip: u32, chosen: &mut [Word]) -> (usize, usize) {
    let (mut len, mut all) = (0, 0);
    for &Word { index, members } in list {
        let picked = members & (bitmap[index as usize] ^ flip);
        chosen[len] = Word { index, members: picked };
        (len, all) = (len + usize::from(picked != 0), all + members.count_ones() as usize);
    }
    (len, all)
}

/// Shows `change` each word of an ascending list that has the index of one of `changes`, with the
/// bits of that one.
#[inline(always)]
fn change_each<W>(
    list: &mut [W],
    index_of: impl Fn(&W) -> u32,
    changes: &[Word],
    change: impl Fn(&mut W, u32),
) {
    for &Word { index, members } in changes {
        if let Some(at) = position_of(list, index, &index_of) {
            change(&mut list[at], members);
        }
    }
}

/// The bonds at these places, of which there are `count`. `scratch` holds them, and only ever grows.
#[inline(always)]
fn bonds_at<'a, S: Simd>(
    simd: S,
    graph: &GraphLayout,
    places: &[Word],
    count: usize,
    scratch: &'a mut Vec<u32>,
) -> &'a [u32] {
    grow(scratch, count + 8);
    let (bonds, mut len) = (&mut scratch[..], 0);
    for word in places {
        let ids = graph.sorted.ids[word.index as usize].as_chunks::<8>().0;
        for (ids, lanes) in ids.iter().zip(word.members.to_le_bytes()) {
            let picked = mask32x8::from_bitmask(simd, lanes.into());
            u32x8::load_array_ref(simd, ids).compress(picked).store_slice(&mut bonds[len..][..8]);
            len += lanes.count_ones() as usize;
        }
    }
    &bonds[..len]
}
