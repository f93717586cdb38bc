//! Finds what came loose, without walking what did not.
//!
//! The seeds are the fragments that lost a bond. One that lost them all is an island at once. The
//! others are joined into groups by the intact bonds between them, and a group with no bond to
//! anything else is an island too. Mostly one group is left, the rim of the hole, and that is the
//! rest of the object. Only where one hole has several do [fronts](super::fronts) have to grow.

use std::mem::take;

use fearless_simd::{prelude::*, u32x8};

use super::bitmap::{grow, is_set};
use super::fronts::{Fronts, Until};
use super::holes::Holes;
use super::minima::Minima;
use super::{Bonds, Islands, Subject};
use crate::math::bits::ones;
use crate::math::prefetch::prefetch;

/// What is known of a fragment. These are bits, so that a flood can use them without a branch.
const SEED: u8 = 1;
const UNGROUPED: u8 = 2;
const LONE: u8 = 4;

#[derive(Debug, Default)]
pub(crate) struct Search {
    pub islands: Islands,
    /// By fragment, the bonds that it has just lost; all zero between searches, as `marks` are.
    lost: Vec<u32>,
    marks: Vec<u8>,
    seeds: Vec<u32>,
    group: Vec<u32>,
    /// One seed of each group that has a bond to a fragment that is no seed, and its hole.
    open: Vec<(u32, u32)>,
    minima: Minima,
    holes: Holes,
    fronts: Fronts,
    /// The broken bonds, sorted by graph island.
    sorted: Vec<u32>,
    /// By graph island: the object's fragments and anchors in it.
    tallies: Vec<Tally>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    fragments: usize,
    anchors: usize,
}

impl Search {
    /// Replaces `islands` with those that the newly broken bonds set free.
    #[inline(always)]
    pub(crate) fn run<S: Simd>(&mut self, simd: S, subject: &Subject, bonds: Bonds) {
        self.islands.clear();
        if let Some(ranked) = &subject.graph.ranked {
            return self.minima.find(simd, subject, bonds, ranked, &mut self.islands);
        }
        let Bonds::Broken(broken @ [_, ..]) = bonds else { return };
        let mut seeds = take(&mut self.seeds);
        self.find_seeds(simd, subject, broken, &mut seeds);
        let Subject { graph, subgraph, anchors, .. } = *subject;
        let held = anchors.iter().filter(|&&anchor| subgraph.has_fragment(anchor));
        if let Some(labels) = &graph.islands {
            // Islands that the graph began with were never joined, so each is searched on its own.
            let label = |&id: &u32| labels[id as usize] as usize;
            grow(&mut self.tallies, labels.len());
            subgraph.fragment_ids().for_each(|id| self.tallies[label(&id)] = Tally::default());
            subgraph.fragment_ids().for_each(|id| self.tallies[label(&id)].fragments += 1);
            held.for_each(|id| self.tallies[label(id)].anchors += 1);
            seeds.sort_unstable_by_key(|seed| (label(seed), *seed));
            let (mut sorted, of_bond) =
                (take(&mut self.sorted), |&id: &u32| label(&graph.ends[id as usize][0]));
            broken.clone_into(&mut sorted);
            sorted.sort_unstable_by_key(of_bond);
            let bonds = sorted.chunk_by(|a, b| of_bond(a) == of_bond(b));
            for (seeds, broken) in seeds.chunk_by(|a, b| label(a) == label(b)).zip(bonds) {
                self.divide(subject, seeds, broken, self.tallies[label(&seeds[0])]);
            }
            self.sorted = sorted;
        } else {
            let tally = Tally { fragments: subgraph.fragment_count(), anchors: held.count() };
            self.divide(subject, &seeds, broken, tally);
        }
        seeds.drain(..).for_each(|seed| self.marks[seed as usize] = 0);
        self.seeds = seeds;
        self.islands.sort();
        self.islands.separate_lone();
    }

    /// Lists the seeds, ascending.
    #[inline(always)]
    fn find_seeds<S: Simd>(
        &mut self,
        simd: S,
        subject: &Subject,
        broken: &[u32],
        seeds: &mut Vec<u32>,
    ) {
        let graph = subject.graph;
        grow(&mut self.lost, graph.centres.len() * 32);
        grow(&mut self.marks, graph.fragments.len());
        let lost = &mut self.lost[..];
        for [a, b] in broken.iter().map(|&bond| graph.ends[bond as usize]) {
            lost[a as usize] += 1;
            lost[b as usize] += 1;
        }
        for word in subject.subgraph.fragments() {
            let lost = &lost.as_chunks::<32>().0[word.index as usize];
            let mut any = 0;
            for (at, eight) in lost.as_chunks::<8>().0.iter().enumerate() {
                any |=
                    (u32x8::load_array_ref(simd, eight).simd_gt(0).to_bitmask() as u32) << (8 * at);
            }
            ones(any).for_each(|bit| seeds.push(word.index * 32 + bit));
        }
    }

    /// Adds all but one of the islands that one connected piece, of this tally, has become.
    #[inline(always)]
    fn divide(&mut self, subject: &Subject, seeds: &[u32], broken: &[u32], whole: Tally) {
        let (first_island, first_fragment) =
            (self.islands.loose.len(), self.islands.fragments.len());
        self.group_seeds(subject, seeds);
        self.holes.keep_doubtful(subject.graph, broken, &mut self.open);
        self.fronts.start(subject, &self.open);
        self.fronts.grow(subject, Until::Settled, &mut self.islands);

        let islands = &mut self.islands;
        let best = |islands: &Islands| {
            (first_island..islands.loose.len())
                .max_by_key(|&at| islands.priority(&islands.loose[at]))
        };
        let Some(mut stays) = best(islands) else { return };
        if self.fronts.is_growing() {
            // What has not been walked follows by subtraction.
            let loose = &islands.fragments[first_fragment..];
            let is_anchored = whole.anchors > 0
                && whole.anchors > loose.iter().filter(|&&id| subject.is_anchor(id)).count();
            let rival = islands.loose[stays];
            if (is_anchored, whole.fragments - loose.len()) > (rival.anchored, rival.len as usize) {
                return;
            }
            self.fronts.grow(subject, Until::Finished, islands);
            stays = best(islands).unwrap_or(stays);
        }
        islands.loose.remove(stays);
    }

    /// Adds the islands that are made of seeds alone, and lists the other groups in `open`.
    #[inline(always)]
    fn group_seeds(&mut self, subject: &Subject, seeds: &[u32]) {
        let Subject { graph, intact, .. } = *subject;
        grow(&mut self.group, seeds.len() + 1);
        let (marks, group) = (&mut self.marks[..], &mut self.group[..]);
        let (parents, mut ungrouped) = (self.holes.parents(graph), 0);
        for &seed in seeds {
            let edges = graph.adjacency.of(seed);
            let is_lone = take(&mut self.lost[seed as usize]) as usize == edges.len();
            // The flood below would wait for each seed's edges in turn.
            [0, 4, 8].into_iter().for_each(|at| prefetch(edges, at));
            marks[seed as usize] = if is_lone { LONE } else { SEED | UNGROUPED };
            parents[seed as usize] = seed;
            ungrouped += usize::from(!is_lone);
        }
        self.open.clear();
        for &seed in seeds {
            if marks[seed as usize] == LONE {
                self.islands.push_lone(seed, subject.is_anchor(seed));
            }
            if marks[seed as usize] & UNGROUPED == 0 {
                continue;
            }
            (marks[seed as usize], group[0]) = (SEED, seed);
            let (mut expanded, mut len, mut is_open) = (0, 1, false);
            // Once the last group is known to be open, there is no more to learn from it.
            while expanded < len && !(is_open & (len == ungrouped)) {
                for edge in graph.adjacency.of(group[expanded]) {
                    let (holds, mark) = (is_set(intact, edge.bond), marks[edge.neighbour as usize]);
                    let joins = mark & (UNGROUPED * u8::from(holds));
                    is_open |= holds & (mark == 0);
                    (marks[edge.neighbour as usize], group[len]) = (mark ^ joins, edge.neighbour);
                    len += usize::from(joins / UNGROUPED);
                }
                expanded += 1;
            }
            ungrouped -= len;
            if ungrouped > 0 || !self.open.is_empty() {
                group[..len].iter().for_each(|&member| parents[member as usize] = seed);
            }
            if is_open {
                self.open.push((seed, seed));
            } else {
                group[..len].sort_unstable();
                self.islands.push(subject.anchors, group[..len].iter().copied());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::islands::SubgraphEditor;
    use crate::{Bond, Graph};

    #[test]
    fn knocking_fragments_off_a_tower_walks_only_their_surroundings() {
        // A ladder of 2,000 rungs, each rail also braced to the next rung's other side.
        let centres = (0..4000).map(|id| [(id % 2) as f32, (id / 2) as f32, 0.0]);
        let pairs = (0..4000).flat_map(|a| (a + 1..(a + 4).min(4000)).map(move |b| (a, b)));
        let bond = |(a, b)| Bond { a, b, centroid: [0.0; 3], normal: [0.0, 1.0, 0.0], area: 1.0 };
        let graph = &*Graph::new(centres, pairs.map(bond).collect::<Vec<_>>()).unwrap().layout;
        let edges = [1000, 3000].iter().flat_map(|&id| graph.adjacency.of(id));
        let (mut editor, mut search) = (SubgraphEditor::default(), Search::default());
        let subgraph = &graph.whole;
        editor.open(graph, &[]);
        edges.for_each(|edge| _ = editor.break_bond((graph, subgraph), edge.bond));
        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
            editor.settle(simd, (graph, subgraph), &mut Vec::new());
            let subject = Subject { graph, subgraph, intact: editor.intact(), anchors: &[0] };
            search.run(simd, &subject, editor.listed());
        });
        let lone: Vec<_> = search.islands.lone.iter().flat_map(|word| word.ids()).collect();
        assert_eq!((search.islands.loose.len(), &lone[..]), (0, &[1000, 3000][..]));
        assert!(search.fronts.seen() < 30, "{} fragments seen", search.fronts.seen());
    }
}
