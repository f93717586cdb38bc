//! Divides solids along the planes that cut none of them, as between kit parts and courses of bricks.
//! Those are the sets that may be convex: no lesser set of a part's Voronoi cells is.

use std::ops::Range;

use super::{Hull, Node, merge};
use crate::math::bounds::Aabb;
use crate::math::wide::{sub, widen};
use crate::{Result, Solid};

/// The most solids in a group.
const GROUP_SOLIDS: usize = 256;
/// A set that fills less of its box than this is taken not to be convex, unless it is small.
const MIN_FILL: f64 = 0.15;
/// Past this depth, sets are halved wherever the planes are, which bounds the recursion.
const MAX_DEPTH: u32 = 64;

#[derive(Default)]
pub(super) struct Tree {
    /// One for each node.
    pub hulls: Vec<Hull>,
    pub nodes: Vec<Node>,
    /// Positions among the graph's solids.
    pub order: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Item {
    solid: u32,
    bounds: Aabb,
    volume: f64,
}

struct Builder<'a> {
    solids: &'a [Solid],
    items: Vec<Item>,
    tree: Tree,
    /// The latest group, and where its solids end.
    group: (u32, usize),
}

pub(super) fn build(solids: &[Solid]) -> Result<Tree> {
    let item = |(solid, Solid { points, .. }): (u32, &Solid)| {
        Ok(Item {
            solid,
            bounds: Aabb::around(points.iter().copied()),
            volume: merge::volume(points)?,
        })
    };
    let items = (0..).zip(solids).map(item).collect::<Result<_>>()?;
    let mut builder = Builder { solids, items, tree: Tree::default(), group: (0, 0) };
    if !solids.is_empty() {
        builder.add(0..solids.len(), true, 0);
    }
    Ok(Tree { order: builder.items.iter().map(|item| item.solid).collect(), ..builder.tree })
}

impl Builder<'_> {
    fn add(&mut self, range: Range<usize>, may_be_convex: bool, depth: u32) {
        if range.len() <= GROUP_SOLIDS && range.start >= self.group.1 {
            self.group = (self.group.0 + 1, range.end);
        }
        let items = &mut self.items[range.clone()];
        let bounds = items.iter().map(|item| item.bounds).fold(Aabb::EMPTY, Aabb::union);
        let volume: f64 = items.iter().map(|item| item.volume).sum();
        let points_of = |item: &Item| &self.solids[item.solid as usize].points;
        let is_likely = items.len() <= GROUP_SOLIDS || volume >= MIN_FILL * size(&bounds);
        let points = match &*items {
            [only] => Some(points_of(only).clone()),
            all if may_be_convex && is_likely => {
                merge::union(&bounds, volume, || all.iter().flat_map(points_of).copied().collect())
            }
            _ => None,
        };
        let node = points.map(|points| {
            // A hull that spans several groups goes with the first of them.
            let group = self.group.0 - u32::from(range.start < self.group.1);
            self.tree.hulls.push(Hull::new(points, volume, range.len()));
            self.tree.nodes.push(Node {
                solids: range.start as u32..range.end as u32,
                next: 0,
                group,
            });
            self.tree.nodes.len() - 1
        });
        if items.len() > 1 {
            let clean =
                (depth < MAX_DEPTH).then(|| clean_cut(items, merge::tolerance(&bounds))).flatten();
            let middle = range.start + clean.unwrap_or_else(|| halve(items, &bounds));
            self.add(range.start..middle, clean.is_some(), depth + 1);
            self.add(middle..range.end, clean.is_some(), depth + 1);
        }
        if let Some(node) = node {
            self.tree.nodes[node].next = self.tree.nodes.len() as u32;
        }
    }
}

fn size(bounds: &Aabb) -> f64 {
    sub(widen(bounds.max), widen(bounds.min)).into_iter().product()
}

fn sort_along(items: &mut [Item], axis: usize) {
    items.sort_unstable_by(|a, b| {
        a.bounds.min[axis].total_cmp(&b.bounds.min[axis]).then(a.solid.cmp(&b.solid))
    });
}

/// Sorts the items and says where to divide them, by the plane that cuts none and leaves the two
/// smallest boxes. Among equals, that is the one nearest the middle.
fn clean_cut(items: &mut [Item], tolerance: f64) -> Option<usize> {
    let (mut best, count) = (None::<(f64, usize, usize)>, items.len());
    for axis in 0..3 {
        sort_along(items, axis);
        let grow = |all: &mut Aabb, item: &Item| {
            *all = all.union(item.bounds);
            Some(*all)
        };
        let from_end = Vec::from_iter(items.iter().rev().scan(Aabb::EMPTY, grow));
        for (at, before) in (1..count).zip(items.iter().scan(Aabb::EMPTY, grow)) {
            let after = from_end[count - 1 - at];
            let imbalance = (2 * at).abs_diff(count) as f64 / count as f64;
            let cost = (size(&before) + size(&after)) * (1.0 + imbalance / 64.0);
            let is_clean = f64::from(before.max[axis] - after.min[axis]) <= tolerance;
            if is_clean && best.is_none_or(|best| cost < best.0) {
                best = Some((cost, axis, at));
            }
        }
    }
    let (_, axis, at) = best?;
    sort_along(items, axis);
    Some(at)
}

fn halve(items: &mut [Item], bounds: &Aabb) -> usize {
    let half = bounds.half_extents();
    sort_along(items, (0..3).max_by(|&a, &b| half[a].total_cmp(&half[b])).unwrap_or(0));
    items.len() / 2
}
