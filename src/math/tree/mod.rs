//! A tree of boxes that move.

mod descent;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use descent::Descent;
use fearless_simd::{Level, dispatch};

use crate::math::bits::ones;
use crate::math::bounds::{Aabb, Bound, EightBoxes, sort_by_place};

const NONE: u32 = u32::MAX;
/// A rebuild costs about this many node visits for each object.
const REBUILD_COST: usize = 16;

/// What one search looks for: boxes that the bound touches, on one of these layers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Probe {
    pub bound: Bound,
    pub layers: u32,
}

/// An implicit tree of eight boxes a node, over objects named by their slot in the scene.
///
/// Adding, moving and removing only write one leaf. The next search refits what changed, and sorts
/// the leaves afresh once searches have wasted as much time on a poor order as that takes.
#[derive(Debug, Clone, Default)]
pub(crate) struct BoxTree {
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
    wasted_visits: Tally,
    layers: Vec<u32>,
    /// Scratch, kept so that a steady frame does not allocate.
    refitting: Vec<u32>,
    sorting: Vec<(u32, Aabb)>,
}

/// A count that searches on any thread add to.
#[derive(Debug, Default)]
struct Tally(AtomicUsize);

impl Clone for Tally {
    fn clone(&self) -> Self {
        Self(self.0.load(Ordering::Relaxed).into())
    }
}

impl BoxTree {
    /// Adds an object, or moves it.
    #[inline]
    pub(crate) fn place(&mut self, object: u32, bounds: Aabb, layers: u32) {
        let leaf = match self.leaf_of.get(object as usize) {
            Some(&leaf) if leaf != NONE => leaf,
            _ => self.append(object),
        };
        self.write_leaf(leaf as usize, bounds);
        self.layers[object as usize] = layers;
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

    /// Sets the layers of an object, if it is in the tree.
    pub(crate) fn set_layers(&mut self, object: u32, layers: u32) {
        if let Some(own) = self.layers.get_mut(object as usize) {
            *own = layers;
        }
    }

    /// Shows `found` each (probe, object) that meet, probes ascending. Returns the nodes visited.
    /// The tree must not be [stale](Self::is_stale).
    pub(crate) fn search(
        &self,
        simd: Level,
        probes: &[Probe],
        descent: &mut Descent,
        mut found: impl FnMut(usize, u32),
    ) -> usize {
        if self.live == 0 {
            return 0;
        }
        let visits = dispatch!(simd, simd => descent.run(simd, &self.levels, probes));
        for (probe, leaf) in descent.leaves() {
            let object = self.object_at[leaf];
            if self.layers[object as usize] & probes[probe].layers != 0 {
                found(probe, object);
            }
        }
        if self.changed_since_rebuild {
            let fair = 4 * self.levels.len() * probes.len() + descent.leaves().len();
            self.wasted_visits.0.fetch_add(visits.saturating_sub(fair), Ordering::Relaxed);
        }
        visits
    }

    /// Whether it must be [refreshed](Self::refresh) before a search.
    pub(crate) fn is_stale(&self) -> bool {
        self.needs_refit
    }

    pub(crate) fn refresh(&mut self) {
        if self.turnover > self.live / 2
            || *self.wasted_visits.0.get_mut() > self.live * REBUILD_COST
        {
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
            self.layers.resize(object as usize + 1, 0);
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
        (self.turnover, self.wasted_visits, self.changed_since_rebuild) = Default::default();
    }
}
