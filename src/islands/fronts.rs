//! Tells apart the sides of a cut, without walking the largest.
//!
//! A front grows from each start, and fronts merge where they meet. One that runs out of fragments
//! is an island. When a single front is left growing, it is the rest of the object.

use super::bitmap::{grow, is_set};
use super::{Islands, Subject};

const UNSEEN: u32 = 0;
/// As a front's `open`: it has been made an island.
const COLLECTED: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, Default)]
struct Front {
    /// The front that it merged into, or itself.
    parent: u32,
    /// Its fragments that are queued and not yet expanded.
    open: u32,
}

#[derive(Debug, Default)]
pub(super) struct Fronts {
    /// By fragment; all `UNSEEN` between searches.
    front_of: Vec<u32>,
    /// Numbered from 1.
    fronts: Vec<Front>,
    growing: usize,
    /// Every fragment seen, in the order of expansion.
    queue: Vec<u32>,
    expanded: usize,
    /// (front, fragment), to group the fragments of finished fronts.
    grouping: Vec<(u32, u32)>,
}

impl Fronts {
    pub(super) fn start(&mut self, subject: &Subject, starts: &[u32]) {
        grow(&mut self.front_of, subject.graph.fragments.len());
        self.queue.drain(..).for_each(|fragment| self.front_of[fragment as usize] = UNSEEN);
        self.queue.extend_from_slice(starts);
        self.fronts.clear();
        self.fronts.push(Front { parent: UNSEEN, open: COLLECTED });
        for (parent, &start) in (1..).zip(starts) {
            self.front_of[start as usize] = parent;
            self.fronts.push(Front { parent, open: 1 });
        }
        (self.growing, self.expanded) = (starts.len(), 0);
    }

    /// Expands fragments in turn until at most `until` fronts are growing, and adds those that
    /// finished to `islands`.
    pub(super) fn grow(&mut self, subject: &Subject, until: usize, islands: &mut Islands) {
        let mut has_finished = false;
        while self.growing > until {
            let fragment = self.queue[self.expanded];
            self.expanded += 1;
            let front = self.root(self.front_of[fragment as usize]);
            let mut open = self.fronts[front as usize].open - 1;
            for edge in subject.graph.adjacency.of(fragment) {
                let theirs = self.front_of[edge.neighbour as usize];
                if (theirs == front) | !is_set(subject.intact, edge.bond) {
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
                    self.growing -= 1;
                }
            }
            self.fronts[front as usize].open = open;
            self.growing -= usize::from(open == 0);
            has_finished |= open == 0;
        }
        if has_finished {
            self.collect(subject, islands);
        }
    }

    pub(super) fn is_growing(&self) -> bool {
        self.growing > 0
    }

    #[cfg(test)]
    pub(super) fn seen(&self) -> usize {
        self.queue.len()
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

    fn collect(&mut self, subject: &Subject, islands: &mut Islands) {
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
            self.fronts[group[0].0 as usize].open = COLLECTED;
            islands.push(subject, group.iter().map(|&(_, fragment)| fragment));
        }
    }
}
