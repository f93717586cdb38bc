//! Fits a model's aggregates to the springs that are left, one level at a time.
//!
//! An aggregate that a crack runs through would glue its sides together. So it keeps its largest
//! part, and the other nodes join the neighbours that hold them. All follows from which springs are
//! gone, and nothing from the order in which they went.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::aggregates::STRONG;
use super::hierarchy::{Grouping, Level};
use super::layout::GROUND;
use super::lists::{Bits, ListPatch, MINUS, NONE};

/// An aggregate of the last level is dissolved once a node of it has less than this share of its edges'
/// weight. What is left round a hole bends, which a rigid aggregate cannot show.
const WEAKENED: f32 = 7.0 / 8.0;
/// Each node that this adds makes the factor larger, so it adds no more than these, or a quarter of the level.
const FREED_NODES: usize = 8;

/// How a level differs from the model's.
#[derive(Debug, Default)]
pub(crate) struct LevelPatch {
    /// Only the last level gains any.
    pub nodes: usize,
    /// Of the edges that follow the model's.
    pub new_ends: Vec<[u32; 2]>,
    /// The edges that it removes are gone altogether.
    pub edges_at: ListPatch,
    /// The edges that are gone or new, or that have other parts.
    pub changed: Bits,
    /// By edge. It is empty at the finest level, where the model's hold.
    weights: Vec<f32>,
}

/// How a grouping differs from the model's.
#[derive(Debug, Default)]
pub(crate) struct GroupingPatch {
    /// As [node, its new aggregate], ascending.
    pub moved: Vec<[u32; 2]>,
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub children: ListPatch,
    pub parts: ListPatch,
}

/// A level as it now is.
#[derive(Clone, Copy)]
pub(crate) struct Patched<'a> {
    pub level: &'a Level,
    pub patch: &'a LevelPatch,
}

impl LevelPatch {
    pub(super) fn without(nodes: usize, gone: Bits) -> Self {
        let edges_at = ListPatch { removed: gone.clone(), added: Vec::new() };
        Self { nodes, edges_at, changed: gone, ..Self::default() }
    }
}

impl<'a> Patched<'a> {
    /// Those that are gone count too.
    pub(crate) fn edge_count(self) -> usize {
        self.level.network.ends.len() + self.patch.new_ends.len()
    }

    #[inline]
    pub(crate) fn is_gone(self, edge: u32) -> bool {
        self.patch.edges_at.removed.has(edge)
    }

    #[inline]
    pub(crate) fn ends(self, edge: u32) -> [u32; 2] {
        let old = &self.level.network.ends;
        old.get(edge as usize)
            .copied()
            .unwrap_or_else(|| self.patch.new_ends[edge as usize - old.len()])
    }

    #[inline]
    fn weight(self, edge: u32) -> f32 {
        let weights = &self.patch.weights;
        *weights.get(edge as usize).unwrap_or_else(|| &self.level.network.weights[edge as usize])
    }

    #[inline]
    pub(crate) fn edges_at(self, node: u32) -> impl Iterator<Item = u32> {
        self.patch.edges_at.of(&self.level.edges_at, node)
    }

    /// The weight of a node's edges, over what it is in the model.
    fn share_left(self, node: u32) -> f32 {
        let old = self.level.edges_at.of(node).iter();
        let before: f32 =
            old.map(|edge| self.level.network.weights[(edge & !MINUS) as usize]).sum();
        self.edges_at(node).map(|edge| self.weight(edge)).sum::<f32>() / before
    }

    /// Each edge of a node, as (its weight, its other end).
    #[inline]
    fn neighbours(self, node: u32) -> impl Iterator<Item = (f32, usize)> {
        self.edges_at(node).map(move |edge| {
            let [a, b] = self.ends(edge);
            (self.weight(edge), (a ^ b ^ node) as usize)
        })
    }
}

/// The nodes of the finest level that a solve holds still. The coarser levels have none.
#[derive(Debug, Default)]
pub(crate) struct Fixed {
    pub nodes: Bits,
    /// Those of them that still have springs, to which they are the ground.
    pub(super) roots: Vec<u32>,
}

struct Regrouping<'a> {
    finer: Patched<'a>,
    grouping: &'a Grouping,
    fixed: &'a Fixed,
    /// By node; [`NONE`] for an orphan, which has left its aggregate and has no other yet.
    parents: Vec<u32>,
    /// The connected parts that the orphans form.
    orphans: Vec<Vec<u32>>,
}

/// The patches of a grouping, and of the level that it makes.
pub(super) fn regroup(
    finer: Patched,
    grouping: &Grouping,
    coarser: &Level,
    fixed: &Fixed,
    is_last: bool,
) -> (GroupingPatch, LevelPatch) {
    let parents = grouping.parents.clone();
    let mut regrouping = Regrouping { finer, grouping, fixed, parents, orphans: Vec::new() };
    fixed.roots.iter().for_each(|&root| regrouping.parents[root as usize] = GROUND);
    regrouping.split(&if is_last { regrouping.weakened() } else { Bits::default() });
    let mut patch = LevelPatch { nodes: coarser.network.nodes(), ..LevelPatch::default() };
    match is_last {
        true => regrouping.found_aggregates(&mut patch.nodes),
        false => regrouping.adopt(),
    }
    let Regrouping { parents, orphans, .. } = &regrouping;
    let moved = orphans.iter().flatten().map(|&node| [node, parents[node as usize]]);
    let mut moved: Vec<_> =
        moved.filter(|&[node, parent]| parent != grouping.parents[node as usize]).collect();
    moved.sort_unstable();
    let adopted = moved.iter().filter(|moved| moved[1] != GROUND);
    let mut added: Vec<_> = adopted.map(|&[node, parent]| [parent, node]).collect();
    added.sort_unstable();
    let children = ListPatch { removed: moved.iter().map(|moved| moved[0]).collect(), added };
    let parts = regrouping.merge_edges(&children.removed, coarser, &mut patch);
    regrouping.weigh(&parts, coarser, &mut patch);
    (GroupingPatch { moved, children, parts }, patch)
}

impl Regrouping<'_> {
    /// The aggregates whose nodes have lost the greatest shares of their stiffness.
    fn weakened(&self) -> Bits {
        let Self { finer, grouping, .. } = *self;
        let ends = finer.patch.changed.ids().flat_map(|edge| finer.ends(edge));
        let touched: Bits = ends.map(|end| grouping.parents[end as usize]).collect();
        let mut weakened = Vec::new();
        for aggregate in touched.ids().filter(|&aggregate| aggregate != GROUND) {
            let shares = grouping.children.of(aggregate).iter().map(|&node| finer.share_left(node));
            let shares = shares.filter(|&share| share > 0.0);
            let (least, nodes) =
                shares.fold((1.0, 0_usize), |(least, nodes), share| (share.min(least), nodes + 1));
            // Positive floats sort as their bits do.
            weakened.extend((least < WEAKENED).then_some((least.to_bits(), aggregate, nodes)));
        }
        weakened.sort_unstable();
        let mut room = FREED_NODES.max(grouping.children.starts.len() / 4);
        weakened
            .retain(|&(.., nodes)| room.checked_sub(nodes - 1).map(|left| room = left).is_some());
        weakened.into_iter().map(|(_, aggregate, _)| aggregate).collect()
    }

    /// Orphans all but the largest part of each aggregate that has lost something inside it. In those that
    /// are `dissolved`, each node is a part.
    fn split(&mut self, dissolved: &Bits) {
        let Self { finer, grouping, fixed, .. } = *self;
        let aggregate = |node: u32| grouping.parents[node as usize];
        let is_inside = |&edge: &u32| grouping.merged.get(edge as usize) == Some(&NONE);
        let cracked = finer.patch.changed.ids().filter(is_inside).map(|edge| finer.ends(edge)[0]);
        let cracked = cracked.chain(fixed.roots.iter().copied()).map(aggregate);
        let cracked: Bits = cracked.chain(dissolved.ids()).collect();
        let (stiffest, mut is_seen) =
            (&finer.level.network.stiffest, vec![false; self.parents.len()]);
        let (mut largest, mut part) = (Vec::new(), Vec::new());
        for cracked in cracked.ids() {
            for &first in grouping.children.of(cracked) {
                let is_idle = || fixed.nodes.has(first) || finer.edges_at(first).next().is_none();
                if std::mem::replace(&mut is_seen[first as usize], true) || is_idle() {
                    continue;
                }
                part.push(first);
                for at in 0.. {
                    let Some(&node) = part.get(at).filter(|_| !dissolved.has(cracked)) else {
                        break;
                    };
                    finer.neighbours(node).for_each(|(weight, other)| {
                        let least = STRONG * stiffest[node as usize].min(stiffest[other]);
                        if self.parents[other] == cracked && !is_seen[other] && weight >= least {
                            is_seen[other] = true;
                            part.push(other as u32);
                        }
                    });
                }
                if part.len() > largest.len() {
                    std::mem::swap(&mut part, &mut largest);
                }
                if !part.is_empty() {
                    part.iter().for_each(|&node| self.parents[node as usize] = NONE);
                    self.orphans.push(std::mem::take(&mut part));
                }
            }
            largest.clear();
        }
    }

    /// Makes each part an aggregate. The host factors the last level, so that one can have any nodes.
    fn found_aggregates(&mut self, count: &mut usize) {
        for part in &self.orphans {
            part.iter().for_each(|&node| self.parents[node as usize] = *count as u32);
            *count += 1;
        }
    }

    /// Grows the aggregates over the orphans, along the stiffest edges first. The ground takes the rest.
    fn adopt(&mut self) {
        let Self { finer, parents, orphans, .. } = self;
        // Positive floats sort as their bits do.
        let offer =
            |weight: f32, node: u32, parent: u32| (weight.to_bits(), Reverse([node, parent]));
        let mut offers = BinaryHeap::new();
        for &orphan in orphans.iter().flatten() {
            let held = finer.neighbours(orphan).map(|(weight, other)| (weight, parents[other]));
            let held = held.filter(|&(_, parent)| parent != NONE && parent != GROUND);
            offers.extend(held.map(|(weight, parent)| offer(weight, orphan, parent)).max());
        }
        while let Some((_, Reverse([node, parent]))) = offers.pop() {
            if parents[node as usize] == NONE {
                parents[node as usize] = parent;
                let next = finer.neighbours(node).filter(|&(_, other)| parents[other] == NONE);
                offers.extend(next.map(|(weight, other)| offer(weight, other as u32, parent)));
            }
        }
        for &orphan in orphans.iter().flatten() {
            let parent = &mut parents[orphan as usize];
            *parent = if *parent == NONE { GROUND } else { *parent };
        }
    }

    /// Finds the coarser edge of each edge that has changed, or whose end has moved.
    fn merge_edges(&self, moved: &Bits, coarser: &Level, patch: &mut LevelPatch) -> ListPatch {
        let (finer, old_ends) = (self.finer, &coarser.network.ends);
        let mut affected = finer.patch.changed.clone();
        for node in moved.ids().chain(self.fixed.roots.iter().copied()) {
            finer.edges_at(node).for_each(|edge| affected.insert(edge));
        }
        let (mut parts, mut new_edges) = (ListPatch::default(), BTreeMap::new());
        let mut edge_between = |ends @ [lower, upper]: [u32; 2]| {
            let mut old = coarser.edges_at.of(upper).iter().map(|edge| edge & !MINUS);
            old.find(|&edge| old_ends[edge as usize][0] == lower).unwrap_or_else(|| {
                *new_edges.entry(ends).or_insert_with(|| {
                    patch.new_ends.push(ends);
                    (old_ends.len() + patch.new_ends.len() - 1) as u32
                })
            })
        };
        affected.ids().for_each(|edge| {
            let (before, mut now) =
                (*self.grouping.merged.get(edge as usize).unwrap_or(&NONE), NONE);
            if !finer.is_gone(edge) {
                let [a, b] = finer.ends(edge).map(|end| self.parents[end as usize]);
                now = if a == b { NONE } else { edge_between([a.min(b), a.max(b)]) };
            }
            if before != NONE {
                patch.changed.insert(before);
                if now != before {
                    parts.removed.insert(edge);
                }
            }
            if now != NONE && now != before {
                patch.changed.insert(now);
                parts.added.push([now, edge]);
            }
        });
        parts.added.sort_unstable();
        parts
    }

    /// Gives the coarser level's changed edges their weights, and its nodes their new edges.
    fn weigh(&self, parts: &ListPatch, coarser: &Level, patch: &mut LevelPatch) {
        let LevelPatch { new_ends, edges_at, changed, weights, .. } = patch;
        let old = &coarser.network.weights;
        weights.extend(old.iter().copied().chain(new_ends.iter().map(|_| 0.0)));
        changed.ids().for_each(|edge| {
            let parts = parts.of(&self.grouping.parts, edge);
            weights[edge as usize] = parts.fold(0.0, |sum, part| sum + self.finer.weight(part));
            if weights[edge as usize] == 0.0 {
                edges_at.removed.insert(edge);
            }
        });
        for (edge, &[a, b]) in (old.len() as u32..).zip(&*new_ends) {
            edges_at.added.extend((a != GROUND).then_some([a, edge]));
            edges_at.added.push([b, edge | MINUS]);
        }
        edges_at.added.sort_by_key(|added| added[0]);
    }
}
