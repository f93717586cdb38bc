//! Finds what came loose, without walking what did not.
//!
//! A front grows from each fragment that lost a bond, and fronts merge where they meet. One that
//! runs out of fragments is an island. When a single front is left growing, it is the rest of the
//! object, whose size follows by subtraction.

use std::cmp::Reverse;
use std::ops::Range;

use super::editor::is_set;
use crate::graph::Baked;
use crate::math::bits::ones;
use crate::scene::Subgraph;

const UNSEEN: u32 = u32::MAX;

/// One object, as the search reads it.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub graph: &'a Baked,
    pub subgraph: &'a Subgraph,
    /// One bit for each bond of the graph.
    pub intact: &'a [u32],
    pub anchors: &'a [u32],
}

/// An island that leaves the object.
#[derive(Debug, Clone)]
pub(crate) struct Loose {
    /// Where its ids are in [`Search::fragments`], ascending.
    pub fragments: Range<usize>,
    pub anchored: bool,
}

#[derive(Debug, Clone, Copy)]
struct Front {
    /// The front that it merged into, or itself.
    parent: u32,
    /// Its fragments that are queued and not yet expanded.
    open: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Search {
    /// By lowest fragment id.
    pub loose: Vec<Loose>,
    pub fragments: Vec<u32>,
    /// By fragment; all `UNSEEN` between searches.
    front_of: Vec<u32>,
    fronts: Vec<Front>,
    /// By fragment, the bonds that it has just lost; all zero between searches.
    lost: Vec<u32>,
    seeds: Vec<u32>,
    /// Every fragment seen, in the order of expansion.
    queue: Vec<u32>,
    expanded: usize,
    /// (front, fragment), to group the fragments of finished fronts.
    grouping: Vec<(u32, u32)>,
}

impl Search {
    /// Fills `loose` with the islands that these newly broken bonds set free.
    pub(crate) fn run(&mut self, subject: Subject, broken: impl Iterator<Item = u32>) {
        let graph = subject.graph;
        if self.front_of.len() < graph.fragments.len() {
            self.front_of.resize(graph.fragments.len(), UNSEEN);
            self.lost.resize(graph.centres.len() * 32, 0);
        }
        self.loose.clear();
        self.fragments.clear();
        broken.for_each(|bond| {
            let bond = &graph.bonds[bond as usize];
            self.lost[bond.a as usize] += 1;
            self.lost[bond.b as usize] += 1;
        });
        let mut seeds = std::mem::take(&mut self.seeds);
        for word in &subject.subgraph.fragments {
            let lost = &self.lost[word.index as usize * 32..][..32];
            let marks = (0..)
                .zip(lost)
                .fold(0_u32, |marks, (bit, &lost)| marks | u32::from(lost != 0) << bit);
            seeds.extend(ones(marks).map(|bit| word.index * 32 + bit));
        }
        // Islands that the graph began with were never joined, so each is searched on its own.
        if graph.islands.is_some() {
            seeds.sort_unstable_by_key(|&seed| graph.island_of(seed));
        }
        for seeds in seeds.chunk_by(|&a, &b| graph.island_of(a) == graph.island_of(b)) {
            self.divide(subject, seeds);
        }
        seeds.clear();
        self.seeds = seeds;
        self.loose.sort_unstable_by_key(|island| self.fragments[island.fragments.start]);
    }

    /// Adds all but one of the islands that one connected piece has become.
    fn divide(&mut self, subject: Subject, seeds: &[u32]) {
        let Subject { graph, subgraph, anchors, .. } = subject;
        let (first_island, first_fragment) = (self.loose.len(), self.fragments.len());
        self.fronts.clear();
        self.queue.clear();
        self.expanded = 0;
        for &seed in seeds {
            // Inside a blast, most fragments lose every bond at once and need no front.
            if (std::mem::take(&mut self.lost[seed as usize]) as usize)
                < graph.adjacency.of(seed).len()
            {
                self.front_of[seed as usize] = self.fronts.len() as u32;
                self.fronts.push(Front { parent: self.fronts.len() as u32, open: 1 });
                self.queue.push(seed);
            } else {
                let at = self.fragments.len();
                self.fragments.push(seed);
                let anchored = anchors.binary_search(&seed).is_ok();
                self.loose.push(Loose { fragments: at..at + 1, anchored });
            }
        }
        let growing = self.grow(subject, self.fronts.len(), 1);
        self.collect_finished(anchors);

        let label = graph.island_of(seeds[0]);
        let mut rest_stays = growing == 1;
        if let (true, Some(best)) = (rest_stays, self.best(first_island)) {
            let together = |&fragment: &u32| graph.island_of(fragment) == label;
            let total = match graph.islands {
                Some(_) => subgraph.fragment_ids().filter(together).count(),
                None => {
                    subgraph.fragments.iter().map(|word| word.members.count_ones() as usize).sum()
                }
            };
            let size = total - (self.fragments.len() - first_fragment);
            let loose_anchors = self.fragments[first_fragment..].iter();
            let loose_anchors =
                loose_anchors.filter(|id| anchors.binary_search(id).is_ok()).count();
            let mut held = anchors.iter().filter(|&id| together(id) && subgraph.has_fragment(*id));
            let anchored = held.nth(loose_anchors).is_some();
            let best = &self.loose[best];
            rest_stays = (anchored, size) > (best.anchored, best.fragments.len());
            if !rest_stays {
                self.grow(subject, 1, 0);
                self.collect_finished(anchors);
            }
        }
        if let (false, Some(best)) = (rest_stays, self.best(first_island)) {
            self.loose.swap_remove(best);
        }
        for &fragment in &self.queue {
            self.front_of[fragment as usize] = UNSEEN;
        }
    }

    /// Expands fragments in turn until only `until` fronts are growing, and returns how many are.
    fn grow(
        &mut self,
        Subject { graph, intact, .. }: Subject,
        mut growing: usize,
        until: usize,
    ) -> usize {
        while growing > until {
            let fragment = self.queue[self.expanded];
            self.expanded += 1;
            let front = self.root(self.front_of[fragment as usize]);
            let mut open = self.fronts[front as usize].open - 1;
            for edge in graph.adjacency.of(fragment) {
                let theirs = self.front_of[edge.neighbour as usize];
                if (theirs == front) | !is_set(intact, edge.bond) {
                    continue;
                }
                self.front_of[edge.neighbour as usize] = front;
                if theirs == UNSEEN {
                    self.queue.push(edge.neighbour);
                    open += 1;
                    continue;
                }
                let theirs = self.root(theirs);
                if theirs != front {
                    self.fronts[theirs as usize].parent = front;
                    open += self.fronts[theirs as usize].open;
                    growing -= 1;
                }
            }
            self.fronts[front as usize].open = open;
            growing -= usize::from(open == 0);
        }
        growing
    }

    #[inline]
    fn root(&mut self, mut front: u32) -> u32 {
        loop {
            let parent = self.fronts[front as usize].parent;
            if parent == front {
                return front;
            }
            let grandparent = self.fronts[parent as usize].parent;
            self.fronts[front as usize].parent = grandparent;
            front = grandparent;
        }
    }

    /// Turns the fronts that have stopped growing into islands, once each.
    fn collect_finished(&mut self, anchors: &[u32]) {
        let finished = |(index, front): (u32, &Front)| front.parent == index && front.open == 0;
        if !(0..).zip(&self.fronts).any(finished) {
            return;
        }
        self.grouping.clear();
        for at in 0..self.expanded {
            let fragment = self.queue[at];
            let front = self.root(self.front_of[fragment as usize]);
            if self.fronts[front as usize].open == 0 {
                self.grouping.push((front, fragment));
            }
        }
        self.grouping.sort_unstable();
        for group in self.grouping.chunk_by(|a, b| a.0 == b.0) {
            // No fragment of it is queued, so this only marks it as collected.
            self.fronts[group[0].0 as usize].open = u32::MAX;
            let start = self.fragments.len();
            self.fragments.extend(group.iter().map(|&(_, fragment)| fragment));
            let anchored =
                self.fragments[start..].iter().any(|id| anchors.binary_search(id).is_ok());
            self.loose.push(Loose { fragments: start..self.fragments.len(), anchored });
        }
    }

    /// The island from `first` on with the best claim to stay.
    fn best(&self, first: usize) -> Option<usize> {
        let claim =
            |island: &Loose| claim(island.anchored, &self.fragments[island.fragments.clone()]);
        (first..self.loose.len()).max_by_key(|&index| claim(&self.loose[index]))
    }
}

/// Anchored before free, then larger before smaller, then by lowest id.
pub(crate) fn claim(anchored: bool, fragments: &[u32]) -> impl Ord + use<> {
    (anchored, fragments.len(), Reverse(fragments[0]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bond, Graph};

    #[test]
    fn knocking_a_fragment_off_a_tower_walks_only_its_surroundings() {
        // A ladder of 2,000 rungs, each rail also braced to the next rung's other side.
        let centres = (0..4000).map(|id| [(id % 2) as f32, (id / 2) as f32, 0.0]);
        let pairs = (0..4000).flat_map(|a| (a + 1..(a + 4).min(4000)).map(move |b| (a, b)));
        let bond = |(a, b)| Bond { a, b, centroid: [0.0; 3], normal: [0.0, 1.0, 0.0], area: 1.0 };
        let graph = Graph::new(centres, pairs.map(bond).collect::<Vec<_>>()).unwrap().baked;
        let mut subgraph = Subgraph::whole(&graph);
        let broken = graph.adjacency.of(2000).iter().map(|edge| edge.bond);
        assert!(broken.clone().all(|bond| subgraph.break_bond(bond)));
        let intact: Vec<u32> = subgraph.bonds.iter().map(|word| word.intact).collect();

        let mut search = Search::default();
        search.run(
            Subject { graph: &graph, subgraph: &subgraph, intact: &intact, anchors: &[0] },
            broken,
        );
        assert_eq!((search.loose.len(), &search.fragments[..]), (1, &[2000][..]));
        assert!(search.queue.len() < 20, "{} fragments seen", search.queue.len());
    }
}
