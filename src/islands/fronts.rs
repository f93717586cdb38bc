//! Tells apart the sides of a cut, without walking the largest.
//!
//! A front grows from each start, and fronts merge where they meet. One that runs out of fragments
//! is an island. When no [hole](super::holes) has two fronts growing, what they are growing in is
//! the rest of the object.

use super::bitmap::{grow, is_set};
use super::holes::root;
use super::{Islands, Subject};

const UNSEEN: u32 = u32::MAX;
/// In [`Fronts::open`], marks a front that has been made an island.
const COLLECTED: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Until {
    /// No hole has two fronts growing.
    Settled,
    /// No front is growing.
    Finished,
}

#[derive(Debug, Default)]
pub(super) struct Fronts {
    /// By fragment; `UNSEEN` unless it is in `queue`.
    front_of: Vec<u32>,
    /// By front: a forest of those that have merged, and another of the holes that they join.
    parents: Vec<u32>,
    holes: Vec<u32>,
    /// By front, its fragments that are queued and not yet expanded.
    open: Vec<u32>,
    /// By hole, the fronts that are growing.
    growing: Vec<u32>,
    growing_fronts: usize,
    /// The holes that have a growing front.
    growing_holes: usize,
    /// Every fragment seen, in the order of expansion, and then unused entries.
    queue: Vec<u32>,
    seen: usize,
    expanded: usize,
    /// (front, fragment), to group the fragments of finished fronts.
    grouping: Vec<(u32, u32)>,
}

impl Fronts {
    /// Starts from each (fragment, hole). A hole is the position of its first start.
    #[inline]
    pub(super) fn start(&mut self, subject: &Subject, starts: &[(u32, u32)]) {
        let fragments = subject.graph.fragments.len();
        self.front_of.resize(fragments.max(self.front_of.len()), UNSEEN);
        grow(&mut self.queue, fragments + 1);
        self.queue[..self.seen].iter().for_each(|&seen| self.front_of[seen as usize] = UNSEEN);
        [&mut self.parents, &mut self.holes, &mut self.open, &mut self.growing]
            .into_iter()
            .for_each(Vec::clear);
        (self.growing_fronts, self.growing_holes) = (starts.len(), 0);
        (self.seen, self.expanded) = (starts.len(), 0);
        for (front, &(start, hole)) in (0..).zip(starts) {
            (self.front_of[start as usize], self.queue[front as usize]) = (front, start);
            self.parents.push(front);
            self.holes.push(hole);
            self.open.push(1);
            self.growing.push(0);
            self.growing[hole as usize] += 1;
            self.growing_holes += usize::from(hole == front);
        }
    }

    /// Expands fragments in turn, and adds the fronts that finish to `islands`.
    pub(super) fn grow(&mut self, subject: &Subject, until: Until, islands: &mut Islands) {
        let mut has_finished = false;
        while self.growing_fronts > if until == Until::Settled { self.growing_holes } else { 0 } {
            let fragment = self.queue[self.expanded];
            let (front, before) =
                (root(&mut self.parents, self.front_of[fragment as usize]), self.seen);
            let (front_of, queue) = (&mut self.front_of[..], &mut self.queue[..]);
            let (edges, mut seen, mut meets_another) =
                (subject.graph.adjacency.of(fragment), before, false);
            // Which neighbours are new cannot be guessed, so they are queued without a branch.
            for edge in edges {
                let (holds, theirs) =
                    (is_set(subject.intact, edge.bond), front_of[edge.neighbour as usize]);
                let is_new = holds & (theirs == UNSEEN);
                meets_another |= holds & (theirs != UNSEEN) & (theirs != front);
                front_of[edge.neighbour as usize] =
                    std::hint::select_unpredictable(is_new, front, theirs);
                queue[seen] = edge.neighbour;
                seen += usize::from(is_new);
            }
            (self.seen, self.expanded) = (seen, self.expanded + 1);
            self.open[front as usize] = self.open[front as usize] + (seen - before) as u32 - 1;
            if meets_another {
                let held = edges.iter().filter(|edge| is_set(subject.intact, edge.bond));
                held.for_each(|edge| self.meet(front, edge.neighbour));
            }
            if self.open[front as usize] == 0 {
                self.stop(front);
                has_finished = true;
            }
        }
        if has_finished {
            self.collect(subject, islands);
        }
    }

    pub(super) fn is_growing(&self) -> bool {
        self.growing_fronts > 0
    }

    #[cfg(test)]
    pub(super) fn seen(&self) -> usize {
        self.seen
    }

    /// Makes a fragment that has been seen part of `front`, with all of its own front.
    #[inline]
    fn meet(&mut self, front: u32, fragment: u32) {
        let theirs = std::mem::replace(&mut self.front_of[fragment as usize], front);
        let theirs = root(&mut self.parents, theirs);
        if theirs == front {
            return;
        }
        self.parents[theirs as usize] = front;
        self.open[front as usize] += self.open[theirs as usize];
        let [ours, other] = [front, theirs].map(|front| root(&mut self.holes, front));
        if ours != other {
            self.holes[other as usize] = ours;
            self.growing[ours as usize] += self.growing[other as usize];
            self.growing_holes -= 1;
        }
        self.stop(theirs);
    }

    fn stop(&mut self, front: u32) {
        let growing = &mut self.growing[root(&mut self.holes, front) as usize];
        *growing -= 1;
        self.growing_fronts -= 1;
        self.growing_holes -= usize::from(*growing == 0);
    }

    fn collect(&mut self, subject: &Subject, islands: &mut Islands) {
        self.grouping.clear();
        for &fragment in &self.queue[..self.expanded] {
            let front = root(&mut self.parents, self.front_of[fragment as usize]);
            if self.open[front as usize] == 0 {
                self.grouping.push((front, fragment));
            }
        }
        self.grouping.sort_unstable();
        for group in self.grouping.chunk_by(|a, b| a.0 == b.0) {
            self.open[group[0].0 as usize] = COLLECTED;
            islands.push(subject.anchors, group.iter().map(|&(_, fragment)| fragment));
        }
    }
}
