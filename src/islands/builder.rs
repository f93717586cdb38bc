//! Makes subgraphs, in recycled memory where there is some.

use std::sync::Arc;

use super::bitmap::{SparseBitmap, grow};
use crate::graph::{BondWord, GraphLayout, Lists, SpareSubgraphs, Subgraph, Word, WordCounts};
use crate::math::bounds::Aabb;
use crate::math::stamp::Stamps;
use crate::scene::FragmentSet;

/// In words. Pieces come in few sizes, so that one can reuse another's memory.
const MIN_PIECE_SIZE: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct SubgraphBuilder {
    fragments: SparseBitmap,
    bonds: SparseBitmap,
    places: SparseBitmap,
    /// The bonds between the fragments, and then spare room.
    inner: Vec<u32>,
    stamps: Stamps,
}

impl SubgraphBuilder {
    /// These fragments on their own, with every bond between two of them. `intact` gives the
    /// unbroken bonds of a word.
    pub(crate) fn build(
        &mut self,
        graph: &GraphLayout,
        ids: &[u32],
        intact: impl Fn(u32) -> u32,
        spares: &SpareSubgraphs,
    ) -> FragmentSet {
        if let [only] = *ids {
            return FragmentSet::Fragment(only);
        }
        let Self { fragments, bonds, places, inner, stamps } = self;
        fragments.reserve(graph.fragments.len());
        bonds.reserve(graph.bonds.len());
        places.reserve(graph.bonds.len());
        // Listed first and without a branch, as whether a neighbour is inside cannot be predicted.
        let mut count = 0;
        for &id in ids {
            let edges = graph.adjacency.of(id);
            grow(inner, count + edges.len());
            for edge in edges {
                inner[count] = edge.bond;
                count += usize::from(fragments.contains(edge.neighbour));
            }
            fragments.insert(id);
        }
        for &bond in &inner[..count] {
            bonds.insert(bond);
            if intact(bond / 32) >> (bond % 32) & 1 != 0 {
                places.insert(graph.place_of(bond));
            }
        }
        let counts = WordCounts {
            bonds: bonds.word_count(),
            fragments: fragments.word_count(),
            places: places.word_count(),
        };
        let size = counts.size().next_power_of_two().max(MIN_PIECE_SIZE).min(graph.whole.size());
        fill(graph, size, stamps.take(), spares, |subgraph| {
            let lists = subgraph.lay_out(counts, ids.len());
            fragments.drain_into(lists.fragments, |word| word);
            places.drain_into(lists.places, |word| word);
            bonds.drain_into(lists.bonds, |Word { index, members }| BondWord {
                index,
                members,
                intact: members & intact(index),
            });
        })
    }

    /// A stamp that no subgraph has.
    #[inline]
    pub(super) fn stamp(&mut self) -> u64 {
        self.stamps.take()
    }

    /// A subgraph of so many fragments with lists as long as those of `like`, which `write` fills.
    #[inline(always)]
    pub(super) fn rebuild(
        graph: &GraphLayout,
        (like, fragments): (&Subgraph, usize),
        stamp: u64,
        spares: &SpareSubgraphs,
        write: impl FnOnce(Lists),
    ) -> FragmentSet {
        fill(
            graph,
            like.size(),
            stamp,
            spares,
            #[inline(always)]
            |new| write(new.lay_out(like.counts(), fragments)),
        )
    }
}

#[inline(always)]
fn fill(
    graph: &GraphLayout,
    size: usize,
    stamp: u64,
    spares: &SpareSubgraphs,
    write: impl FnOnce(&mut Subgraph),
) -> FragmentSet {
    let mut shared = spares.take(size).unwrap_or_else(|| Arc::new(Subgraph::with_size(size)));
    let subgraph = Arc::make_mut(&mut shared);
    write(subgraph);
    (subgraph.bounds, subgraph.stamp) = (bounds_of(graph, subgraph), stamp);
    FragmentSet::Subgraph(shared)
}

/// The box depends on the fragments alone, so a world finds the same pairs whatever its history.
fn bounds_of(graph: &GraphLayout, subgraph: &Subgraph) -> Aabb {
    // A chip off a large object would seldom shrink its box, and finding out is costly.
    if 2 * subgraph.fragment_count() > graph.fragments.len() {
        return graph.bounds;
    }
    let boxes = subgraph.fragment_ids().map(|id| graph.fragment_bounds[id as usize]);
    boxes.fold(Aabb::EMPTY, Aabb::union)
}
