//! Works out what is left of an object that loses bonds and fragments. The object itself is not
//! touched, so it can be read meanwhile.

use std::mem::take;

use fearless_simd::Simd;

use super::bitmap::{grow, is_set, list_ids, set, take_flags, unset};
use super::{Islands, SubgraphBuilder};
use crate::graph::{BondWord, GraphLayout, NewlyBroken, SpareSubgraphs, Subgraph, Word};
use crate::scene::FragmentSet;

/// Its bitmaps cover a whole graph, and are all zero while no subgraph is open.
#[derive(Debug, Default)]
pub(crate) struct SubgraphEditor {
    members: Vec<u32>,
    intact: Vec<u32>,
    /// A byte for each bond, since writes to the bits of one word would wait for each other.
    reported: Vec<[u8; 32]>,
    lost_fragments: Vec<u32>,
    lost_places: Vec<u32>,
    /// Scratch space for listing the newly broken bonds.
    fresh: Vec<Word>,
    ids: Vec<u32>,
    builder: SubgraphBuilder,
}

impl SubgraphEditor {
    /// Opens a subgraph, breaks the `reported` bonds, and appends those that were intact to
    /// `broken`, ascending.
    #[inline(always)]
    pub(crate) fn open<S: Simd>(
        &mut self,
        simd: S,
        (graph, subgraph): (&GraphLayout, &Subgraph),
        reported: [&[u32]; 2],
        broken: &mut Vec<u32>,
    ) {
        let words = graph.by_id.len();
        for bitmap in [&mut self.members, &mut self.intact, &mut self.lost_places] {
            grow(bitmap, words);
        }
        grow(&mut self.reported, words);
        grow(&mut self.lost_fragments, graph.centres.len());
        let (members, intact) = (&mut self.members[..words], &mut self.intact[..words]);
        let (marks, first) = (&mut self.reported[..words], broken.len());
        for bonds in reported {
            bonds.iter().for_each(|&bond| marks.as_flattened_mut()[bond as usize] = 1);
        }
        let count = reported[0].len() + reported[1].len();
        grow(&mut self.fresh, words + 1);
        let (fresh, mut fresh_words) = (&mut self.fresh[..], 0);
        for word in subgraph.bonds() {
            let at = word.index as usize;
            let lost = take_flags(simd, &mut marks[at]) & word.intact;
            (members[at], intact[at]) = (word.members, word.intact & !lost);
            fresh[fresh_words] = Word { index: word.index, members: lost };
            fresh_words += usize::from(lost != 0);
        }
        broken.extend_from_slice(list_ids(&fresh[..fresh_words], count, &mut self.ids));
        if broken.len() - first < count {
            reported
                .into_iter()
                .flatten()
                .for_each(|&bond| marks.as_flattened_mut()[bond as usize] = 0);
        }
    }

    /// Returns whether the bond was intact.
    pub(crate) fn break_bond(&mut self, bond: u32) -> bool {
        let was_intact = is_set(&self.intact, bond);
        unset(&mut self.intact, bond);
        was_intact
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

    /// Closes a subgraph that has lost nothing.
    pub(crate) fn abandon(&mut self, subgraph: &Subgraph) {
        for word in subgraph.bonds() {
            (self.members[word.index as usize], self.intact[word.index as usize]) = (0, 0);
        }
    }

    /// Closes the subgraph, and returns what is left without the `broken` bonds and the `islands`.
    /// If nothing is left, the result means nothing.
    #[inline(always)]
    pub(crate) fn close(
        &mut self,
        (graph, old): (&GraphLayout, &Subgraph),
        broken: NewlyBroken,
        islands: &Islands,
        spares: &SpareSubgraphs,
    ) -> FragmentSet {
        let mut left = old.fragment_count();
        for island in &islands.loose {
            left -= island.len as usize;
            islands.fragments(island).iter().for_each(|&id| set(&mut self.lost_fragments, id));
        }
        let lost_fragments = &mut self.lost_fragments[..];
        let mut keep = |word: &Word| Word {
            members: word.members & !take(&mut lost_fragments[word.index as usize]),
            ..*word
        };
        if left <= 1 {
            let only = old.fragments().iter().flat_map(|word| keep(word).ids()).last();
            self.abandon(old);
            return FragmentSet::Fragment(only.unwrap_or_default());
        }

        let (members, intact) = (&mut self.members[..], &mut self.intact[..]);
        let lost_places = &mut self.lost_places[..];
        match broken.places {
            Some(words) => {
                words.iter().for_each(|word| lost_places[word.index as usize] |= word.members)
            }
            None => broken.bonds.iter().for_each(|&bond| set(lost_places, graph.place_of(bond))),
        }
        for island in &islands.loose {
            for &fragment in islands.fragments(island) {
                let edges = graph.adjacency.of(fragment);
                edges.iter().for_each(|edge| unset(members, edge.bond));
                if island.len > 1 {
                    let taken = edges.iter().filter(|edge| is_set(intact, edge.bond));
                    taken.for_each(|edge| set(lost_places, graph.place_of(edge.bond)));
                }
            }
        }
        let fragment_set = self.builder.rebuild(graph, old, spares, |new| {
            let lists = new.lay_out(old.counts());
            lists.fragments.iter_mut().zip(old.fragments()).for_each(|(new, old)| *new = keep(old));
            for (new, &BondWord { index, .. }) in lists.bonds.iter_mut().zip(old.bonds()) {
                let members = take(&mut members[index as usize]);
                *new = BondWord {
                    index,
                    members,
                    intact: take(&mut intact[index as usize]) & members,
                };
            }
            for (new, &Word { index, members }) in lists.places.iter_mut().zip(old.intact_places())
            {
                *new = Word { index, members: members & !take(&mut lost_places[index as usize]) };
            }
        });
        // A bond that was broken before may be in a word that a piece does not list.
        broken.places.into_iter().flatten().for_each(|word| lost_places[word.index as usize] = 0);
        fragment_set
    }
}
