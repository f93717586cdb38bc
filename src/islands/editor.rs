//! Cuts islands out of a subgraph.

use crate::graph::Baked;
use crate::math::bounds::Aabb;
use crate::scene::{BondWord, FragmentWord, Subgraph};

/// A subgraph's bonds as plain bitmaps over its whole graph, which need no search to look up.
/// All zero while no subgraph is open.
#[derive(Debug, Default)]
pub(crate) struct SubgraphEditor {
    members: Vec<u32>,
    pub intact: Vec<u32>,
    inside: Vec<u32>,
}

#[inline(always)]
pub(crate) fn is_set(bitmap: &[u32], id: u32) -> bool {
    bitmap[id as usize / 32] >> (id % 32) & 1 != 0
}

impl SubgraphEditor {
    pub(crate) fn open(&mut self, graph: &Baked, subgraph: &Subgraph) {
        if self.members.len() < graph.by_id.len() {
            self.members.resize(graph.by_id.len(), 0);
            self.intact.resize(graph.by_id.len(), 0);
        }
        for word in &subgraph.bonds {
            self.members[word.index as usize] = word.members;
            self.intact[word.index as usize] = word.intact;
        }
    }

    /// Writes back the bonds that the subgraph has left.
    pub(crate) fn close(&mut self, subgraph: &mut Subgraph) {
        subgraph.stamp = crate::math::stamp::next_stamp();
        for word in &mut subgraph.bonds {
            word.members = std::mem::take(&mut self.members[word.index as usize]);
            word.intact = std::mem::take(&mut self.intact[word.index as usize]) & word.members;
        }
    }

    /// Takes fragments, and every bond that touches them, out of the open subgraph.
    #[inline]
    pub(crate) fn remove(&mut self, graph: &Baked, subgraph: &mut Subgraph, fragments: &[u32]) {
        for &fragment in fragments {
            subgraph.remove_fragment(fragment);
            for edge in graph.adjacency.of(fragment) {
                self.members[edge.bond as usize / 32] &= !(1 << (edge.bond % 32));
            }
        }
    }

    /// The subgraph that these ascending fragments of the open subgraph make on their own.
    pub(crate) fn part_of(&mut self, graph: &Baked, fragments: &[u32]) -> Subgraph {
        build_part(graph, fragments, &mut self.inside, |index| self.intact[index as usize])
    }
}

/// The subgraph of these ascending fragments, with every bond between two of them. `intact` gives a
/// word's unbroken bonds, and `inside` is scratch.
pub(crate) fn build_part(
    graph: &Baked,
    fragments: &[u32],
    inside: &mut Vec<u32>,
    intact: impl Fn(u32) -> u32,
) -> Subgraph {
    let mut subgraph = Subgraph {
        bonds: Vec::new(),
        stamp: crate::math::stamp::next_stamp(),
        fragments: words(fragments)
            .map(|(index, members)| FragmentWord { index, members })
            .collect(),
        bounds: Aabb::around(fragments.iter().map(|&id| graph.fragments[id as usize])),
    };
    inside.clear();
    for &fragment in fragments {
        let edges = graph.adjacency.of(fragment).iter();
        let own =
            edges.filter(|edge| edge.neighbour > fragment && subgraph.has_fragment(edge.neighbour));
        inside.extend(own.map(|edge| edge.bond));
    }
    inside.sort_unstable();
    let centroids = inside.iter().map(|&bond| graph.bonds[bond as usize].centroid);
    subgraph.bounds = subgraph.bounds.union(Aabb::around(centroids));
    subgraph.bonds = words(inside)
        .map(|(index, members)| BondWord { index, members, intact: members & intact(index) })
        .collect();
    subgraph
}

/// Ascending ids as (word index, bits).
fn words(ids: &[u32]) -> impl Iterator<Item = (u32, u32)> {
    let runs = ids.chunk_by(|a, b| a / 32 == b / 32);
    runs.map(|run| (run[0] / 32, run.iter().fold(0, |bits, id| bits | 1 << (id % 32))))
}
