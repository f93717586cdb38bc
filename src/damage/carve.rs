//! Cuts islands out of a part.

use crate::bounds::Aabb;
use crate::graph::Baked;
use crate::scene::{BondWord, FragmentWord, Part};

/// A part's bonds as plain bitmaps over its whole graph, which need no search to look up.
/// All zero while no part is open.
#[derive(Debug, Default)]
pub(super) struct Carver {
    members: Vec<u32>,
    pub intact: Vec<u32>,
    inside: Vec<u32>,
}

#[inline(always)]
pub(super) fn is_set(bitmap: &[u32], id: u32) -> bool {
    bitmap[id as usize / 32] >> (id % 32) & 1 != 0
}

impl Carver {
    pub(super) fn open(&mut self, graph: &Baked, part: &Part) {
        if self.members.len() < graph.by_id.len() {
            self.members.resize(graph.by_id.len(), 0);
            self.intact.resize(graph.by_id.len(), 0);
        }
        for word in &part.bonds {
            self.members[word.index as usize] = word.members;
            self.intact[word.index as usize] = word.intact;
        }
    }

    /// Writes back the bonds that the part has left.
    pub(super) fn close(&mut self, part: &mut Part) {
        for word in &mut part.bonds {
            word.members = std::mem::take(&mut self.members[word.index as usize]);
            word.intact = std::mem::take(&mut self.intact[word.index as usize]) & word.members;
        }
    }

    /// Takes fragments, and every bond that touches them, out of the open part.
    #[inline]
    pub(super) fn remove(&mut self, graph: &Baked, part: &mut Part, fragments: &[u32]) {
        for &fragment in fragments {
            part.remove_fragment(fragment);
            for edge in graph.adjacency.of(fragment) {
                self.members[edge.bond as usize / 32] &= !(1 << (edge.bond % 32));
            }
        }
    }

    /// The part that these ascending fragments of the open part make on their own.
    pub(super) fn part_of(&mut self, graph: &Baked, fragments: &[u32]) -> Part {
        build_part(graph, fragments, &mut self.inside, |index| self.intact[index as usize])
    }
}

/// The part of these ascending fragments, with every bond between two of them. `intact` gives a
/// word's unbroken bonds, and `inside` is scratch.
pub(super) fn build_part(
    graph: &Baked,
    fragments: &[u32],
    inside: &mut Vec<u32>,
    intact: impl Fn(u32) -> u32,
) -> Part {
    let mut part = Part {
        bonds: Vec::new(),
        fragments: words(fragments)
            .map(|(index, members)| FragmentWord { index, members })
            .collect(),
        bounds: Aabb::around(fragments.iter().map(|&id| graph.fragments[id as usize])),
    };
    inside.clear();
    for &fragment in fragments {
        let edges = graph.adjacency.of(fragment).iter();
        let own =
            edges.filter(|edge| edge.neighbour > fragment && part.has_fragment(edge.neighbour));
        inside.extend(own.map(|edge| edge.bond));
    }
    inside.sort_unstable();
    let centroids = inside.iter().map(|&bond| graph.bonds[bond as usize].centroid);
    part.bounds = part.bounds.union(Aabb::around(centroids));
    part.bonds = words(inside)
        .map(|(index, members)| BondWord { index, members, intact: members & intact(index) })
        .collect();
    part
}

/// Ascending ids as (word index, bits).
fn words(ids: &[u32]) -> impl Iterator<Item = (u32, u32)> {
    let runs = ids.chunk_by(|a, b| a / 32 == b / 32);
    runs.map(|run| (run[0] / 32, run.iter().fold(0, |bits, id| bits | 1 << (id % 32))))
}
