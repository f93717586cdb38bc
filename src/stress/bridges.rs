//! Finds the free islands, and the bridges: springs that alone hold all that is behind them.
//!
//! Statics gives a bridge's force exactly, and what is behind it is solved as if its near fragment
//! were an anchor. So ropes, cantilevers and whatever hangs by one sliver cost no iteration.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::Model;
use super::layout::GROUND;
use super::lists::{Bits, MINUS, NONE};
use super::supports::Supported;

#[derive(Debug, Clone)]
pub(super) struct Bridge {
    pub spring: u32,
    /// The node on the side of the ground.
    pub holder: u32,
    /// All that is behind it, as positions in [`Forest::order`].
    pub held: Range<u32>,
}

/// The nodes that are plainly held twice, a depth-first search from those, and then one of what is left.
#[derive(Debug, Default)]
pub(super) struct Forest {
    /// The nodes that have a spring, as they were found.
    pub order: Vec<u32>,
    /// Each bridge comes after all the bridges behind it.
    pub bridges: Vec<Bridge>,
    /// The islands with no anchor, as positions in `order`. They are at its end.
    pub free: Vec<Range<u32>>,
    /// By node: 0 for the ground, one more than its position in the order, or else [`NONE`].
    numbers: Vec<u32>,
}

/// A node on the search's stack.
struct Visit {
    node: u32,
    /// The spring that the search came by.
    via: u32,
    /// Places in the lists of springs by node.
    rest: Range<usize>,
    /// The lowest number that this node, or any found from it, has a spring to, besides `via`.
    lowest: u32,
}

/// As [spring, the node at its other end].
#[inline]
fn springs_of(model: &Model, node: u32) -> impl Iterator<Item = [u32; 2]> {
    let springs_at = &model.hierarchy.levels[0].edges_at;
    springs_at.range(node).map(|at| [springs_at.entries[at] & !MINUS, model.neighbours[at]])
}

impl Forest {
    pub(super) fn new(model: &Model, gone: &Bits) -> Self {
        let nodes = model.nodes.len();
        let mut forest = Self {
            numbers: vec![NONE; nodes],
            order: Vec::with_capacity(nodes),
            ..Self::default()
        };
        forest.numbers[GROUND as usize] = 0;
        forest.add_held_twice(model, gone);
        let (rest, stack) =
            (Vec::from_iter((0..nodes as u32).filter(|&node| !forest.has(node))), &mut Vec::new());
        let left = |node| springs_of(model, node).filter(|&[spring, _]| !gone.has(spring));
        for &node in &rest {
            // A search takes all that it can reach, so what it leaves can be held only by the nodes added before any search.
            if !forest.has(node)
                && let Some([via, holder]) = left(node).find(|&[_, other]| forest.has(other))
            {
                forest.search(node, Some([via, holder]), model, gone, stack);
            }
        }
        for &root in &rest {
            if !forest.has(root) && left(root).next().is_some() {
                let first = forest.order.len() as u32;
                forest.search(root, None, model, gone, stack);
                forest.free.push(first..forest.order.len() as u32);
            }
        }
        forest
    }

    /// Adds nodes that have two springs to those before, and pairs of neighbours that have one each.
    fn add_held_twice(&mut self, model: &Model, gone: &Bits) {
        let mut is_held_once = vec![false; self.numbers.len()];
        for &Supported { node, by } in &model.support_order {
            if by.iter().all(|&[spring, other]| !gone.has(spring) && self.has(other)) {
                self.add(node);
                continue;
            }
            let (mut supports, mut partner) = (0, NONE);
            for [spring, other] in springs_of(model, node) {
                let is_left = !gone.has(spring);
                supports += u32::from(is_left & self.has(other));
                partner =
                    select_unpredictable(is_left & is_held_once[other as usize], other, partner);
            }
            match supports {
                0 => {}
                1 if partner == NONE => is_held_once[node as usize] = true,
                _ => {
                    self.add(node);
                    if partner != NONE {
                        is_held_once[partner as usize] = false;
                        self.add(partner);
                    }
                }
            }
        }
    }

    #[inline]
    fn add(&mut self, node: u32) {
        self.order.push(node);
        self.numbers[node as usize] = self.order.len() as u32;
    }

    /// Adds all that a node can reach. `support` is the [spring, node] by which it was found.
    fn search(
        &mut self,
        root: u32,
        support: Option<[u32; 2]>,
        model: &Model,
        gone: &Bits,
        stack: &mut Vec<Visit>,
    ) {
        let springs_at = &model.hierarchy.levels[0].edges_at;
        let visit = |node, via| Visit { node, via, rest: springs_at.range(node), lowest: NONE };
        stack.extend(support.map(|[_, node]| Visit { rest: 0..0, ..visit(node, NONE) }));
        let mut current = visit(root, support.map_or(NONE, |[via, _]| via));
        self.add(root);
        loop {
            while let Some(at) = current.rest.next() {
                let (spring, neighbour) = (springs_at.entries[at] & !MINUS, model.neighbours[at]);
                let number = self.numbers[neighbour as usize];
                let counts = (spring != current.via) & !gone.has(spring);
                if counts & (number == NONE) {
                    self.add(neighbour);
                    stack.push(std::mem::replace(&mut current, visit(neighbour, spring)));
                } else {
                    let reached = select_unpredictable(counts, number, NONE);
                    current.lowest = current.lowest.min(reached);
                }
            }
            let Some(parent) = stack.pop() else { return };
            let number = self.numbers[current.node as usize];
            if current.lowest >= number {
                let held = number - 1..self.order.len() as u32;
                self.bridges.push(Bridge { spring: current.via, holder: parent.node, held });
            }
            current = Visit { lowest: parent.lowest.min(current.lowest), ..parent };
        }
    }

    /// Whether a node is the ground, or has a spring.
    #[inline]
    pub(super) fn has(&self, node: u32) -> bool {
        self.numbers[node as usize] != NONE
    }

    pub(super) fn nodes_in(&self, positions: &Range<u32>) -> &[u32] {
        &self.order[positions.start as usize..positions.end as usize]
    }

    /// The nodes that the ground holds up.
    pub(super) fn supported(&self) -> &[u32] {
        &self.order[..self.free.first().map_or(self.order.len(), |island| island.start as usize)]
    }

    /// The first node behind each bridge, and of each free island. A solve holds these still.
    pub(super) fn roots(&self) -> impl Iterator<Item = u32> {
        let held = self.bridges.iter().map(|bridge| &bridge.held).chain(&self.free);
        held.map(|held| self.order[held.start as usize])
    }

    /// By node, the nearest bridge that holds it, or [`NONE`].
    pub(super) fn nearest_bridges(&self) -> Vec<u32> {
        let mut nearest = vec![NONE; self.numbers.len()];
        for (index, bridge) in (0..).zip(&self.bridges) {
            let mut at = bridge.held.start;
            while at < bridge.held.end {
                let holding = &mut nearest[self.order[at as usize] as usize];
                at = match self.bridges.get(*holding as usize) {
                    Some(inner) => inner.held.end,
                    None => {
                        *holding = index;
                        at + 1
                    }
                };
            }
        }
        nearest
    }
}
