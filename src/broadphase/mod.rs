//! Finds the objects that a query may touch. It may add objects, and never loses one.

mod cover;
mod descent;
#[cfg(test)]
mod tests;

use descent::Descent;
use fearless_simd::{Level, dispatch};

use crate::Query;
use crate::bits::ones;
use crate::bounds::{Aabb, Bound, EightBoxes, sort_by_place};

const NONE: u32 = u32::MAX;
/// A rebuild costs about this many node visits for each object.
const REBUILD_COST: usize = 16;
/// Queries to search together: enough to overlap their work, but for a bound on the candidates.
const MOST_QUERIES_AT_ONCE: usize = 32;
const MOST_CANDIDATES_AT_ONCE: usize = 1 << 22;

/// How many queries to hand to [`Broadphase::search`] at a time.
pub(crate) fn queries_at_once(objects: usize) -> usize {
    (MOST_CANDIDATES_AT_ONCE / objects.max(1)).clamp(1, MOST_QUERIES_AT_ONCE)
}

/// A query's position in its list, and an object's slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Candidate {
    pub query: u32,
    pub object: u32,
}

/// An implicit tree of eight boxes a node, over objects named by their slot in the scene.
///
/// Adding, moving and removing only write one leaf. The next search refits what changed, and sorts
/// the leaves afresh once searches have wasted as much time on a poor order as that takes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Broadphase {
    /// Leaves first. Lane `l` of node `n` bounds node `8 * n + l` of the level below.
    levels: Vec<Vec<EightBoxes>>,
    /// One bit for each leaf node whose parents are out of date.
    stale: Vec<u64>,
    needs_refit: bool,
    object_at: Vec<u32>,
    leaf_of: Vec<u32>,
    live: usize,
    /// Objects added and removed since the last rebuild.
    turnover: usize,
    changed_since_rebuild: bool,
    wasted_visits: usize,
    /// Scratch, kept so that a steady frame does not allocate.
    descent: Descent,
    bounds: Vec<Bound>,
    query_of_bound: Vec<u32>,
    refitting: Vec<u32>,
    sorting: Vec<(u32, Aabb)>,
}

impl Broadphase {
    /// Adds an object, or moves it.
    #[inline]
    pub(crate) fn place(&mut self, object: u32, bounds: Aabb) {
        let leaf = match self.leaf_of.get(object as usize) {
            Some(&leaf) if leaf != NONE => leaf,
            _ => self.append(object),
        };
        self.write_leaf(leaf as usize, bounds);
    }

    pub(crate) fn remove(&mut self, object: u32) {
        let Some(leaf) = self.leaf_of.get_mut(object as usize).filter(|leaf| **leaf != NONE) else {
            return;
        };
        let leaf = std::mem::replace(leaf, NONE) as usize;
        self.object_at[leaf] = NONE;
        self.write_leaf(leaf, Aabb::EMPTY);
        self.live -= 1;
        self.turnover += 1;
        // Holes must not pile up in a scene that is never searched.
        if self.object_at.len() > 2 * self.live + 64 {
            self.rebuild();
        }
    }

    /// Replaces `found` with the queries' candidates, ascending. Returns the nodes visited.
    pub(crate) fn search(
        &mut self,
        simd: Level,
        queries: &[Query],
        found: &mut Vec<Candidate>,
    ) -> usize {
        found.clear();
        self.bounds.clear();
        self.query_of_bound.clear();
        for (index, query) in (0..).zip(queries).filter(|(_, query)| query.object.is_none()) {
            self.bounds.extend(cover::bounds(&query.region));
            self.query_of_bound.resize(self.bounds.len(), index);
        }
        let mut visits = 0;
        if self.live > 0 && !self.bounds.is_empty() {
            self.refresh();
            visits = dispatch!(simd, simd => self.descent.run(simd, &self.levels, &self.bounds));
            found.extend(self.descent.leaves().map(|(bound, leaf)| Candidate {
                query: self.query_of_bound[bound],
                object: self.object_at[leaf],
            }));
        }
        if self.changed_since_rebuild {
            let fair = 4 * self.levels.len() * self.bounds.len() + found.len();
            self.wasted_visits += visits.saturating_sub(fair);
        }
        for candidates in found.chunk_by_mut(|a, b| a.query == b.query) {
            candidates.sort_unstable_by_key(|candidate| candidate.object);
        }
        found.dedup();
        for (query, named) in (0..).zip(queries).filter_map(|(index, q)| Some((index, q.object?))) {
            let at = found.partition_point(|candidate| candidate.query < query);
            found.insert(at, Candidate { query, object: named.0.index });
        }
        visits
    }

    fn refresh(&mut self) {
        if self.turnover > self.live / 2 || self.wasted_visits > self.live * REBUILD_COST {
            self.rebuild();
        }
        if self.needs_refit {
            self.refit();
        }
    }

    fn append(&mut self, object: u32) -> u32 {
        let leaf = self.object_at.len();
        self.object_at.push(object);
        if self.leaf_of.len() <= object as usize {
            self.leaf_of.resize(object as usize + 1, NONE);
        }
        self.leaf_of[object as usize] = leaf as u32;
        if self.levels.is_empty() {
            self.levels.push(Vec::new());
        }
        self.levels[0].resize(leaf / 8 + 1, EightBoxes::EMPTY);
        self.stale.resize(leaf / (8 * 64) + 1, 0);
        self.live += 1;
        self.turnover += 1;
        leaf as u32
    }

    #[inline]
    fn write_leaf(&mut self, leaf: usize, bounds: Aabb) {
        let node = leaf / 8;
        self.levels[0][node].set(leaf % 8, bounds);
        self.stale[node / 64] |= 1 << (node % 64);
        self.needs_refit = true;
        self.changed_since_rebuild = true;
    }

    fn refit(&mut self) {
        let nodes = &mut self.refitting;
        for (word, bits) in (0..).zip(&mut self.stale) {
            nodes.extend(ones(std::mem::take(bits)).map(|bit| 64 * word + bit));
        }
        let mut level = 0;
        while self.levels[level].len() > 1 {
            if level + 1 == self.levels.len() {
                // The old root gains a parent, whether or not it changed.
                self.levels.push(Vec::new());
                nodes.insert(0, 0);
            }
            let (below, above) = self.levels.split_at_mut(level + 1);
            let (children, parents) = (&below[level], &mut above[0]);
            parents.resize(children.len().div_ceil(8), EightBoxes::EMPTY);
            for node in nodes.iter_mut() {
                let child = *node as usize;
                parents[child / 8].set(child % 8, children[child].union());
                *node /= 8;
            }
            nodes.dedup();
            level += 1;
        }
        self.levels.truncate(level + 1);
        nodes.clear();
        self.needs_refit = false;
    }

    fn rebuild(&mut self) {
        let mut sorting = std::mem::take(&mut self.sorting);
        let leaves = self.object_at.iter().enumerate().filter(|(_, object)| **object != NONE);
        sorting.reserve_exact(self.live);
        sorting
            .extend(leaves.map(|(leaf, &object)| (object, self.levels[0][leaf / 8].get(leaf % 8))));
        sort_by_place(&mut sorting, |(_, bounds)| bounds.centre());
        self.levels.iter_mut().for_each(Vec::clear);
        self.object_at.clear();
        self.stale.clear();
        (self.live, self.needs_refit) = (0, false);
        for (object, bounds) in sorting.drain(..) {
            let leaf = self.append(object);
            self.write_leaf(leaf as usize, bounds);
        }
        self.sorting = sorting;
        (self.turnover, self.wasted_visits, self.changed_since_rebuild) = (0, 0, false);
    }
}
