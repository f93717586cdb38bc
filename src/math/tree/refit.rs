//! Brings parents up to date, and takes out the entries that no longer belong together.

use super::node::{Node, NodeEntry, node_and_lane, order_of, size};
use super::{BoxTree, MAX_GROWTH, MIN_ENTRIES};
use crate::math::vector::{add, dot, scale, sub};

impl BoxTree {
    /// Refits every stale node, and leaves the entries that it evicts in `waiting` and `orphans`.
    pub(super) fn refit(&mut self) {
        // Parents join the end of the list, so each level is done before the next.
        let mut next = 0;
        while let Some(&node) = self.stale.get(next) {
            next += 1;
            self.states[node as usize].is_stale = false;
            if node != self.root {
                let summary = self.tighten(node);
                let (parent, lane) = node_and_lane(self.states[node as usize].slot);
                if self.nodes[parent as usize].get(lane) != summary {
                    self.write(parent, lane, summary);
                    self.mark_stale(parent);
                }
            }
        }
        self.stale.clear();
    }

    /// Evicts entries until the node is small enough, and frees it if too few are left.
    /// Returns the entry for its parent.
    fn tighten(&mut self, node: u32) -> NodeEntry {
        let mut count = self.nodes[node as usize].occupied().count_ones() as usize;
        while count >= MIN_ENTRIES {
            self.count_work(8);
            let summary = self.summary(node);
            let (size, max_size) =
                (size(&summary.bounds), &mut self.states[node as usize].max_size);
            if size > *max_size {
                self.evict(node, farthest(&self.nodes[node as usize], count));
                count -= 1;
            } else {
                *max_size = max_size.min(MAX_GROWTH * size);
                return summary;
            }
        }
        self.nodes[node as usize].lanes().for_each(|lane| self.evict(node, lane));
        self.free_nodes.push(node);
        NodeEntry::VACANT
    }

    fn evict(&mut self, node: u32, lane: usize) {
        let entry = self.nodes[node as usize].get(lane);
        self.write(node, lane, NodeEntry::VACANT);
        match self.states[node as usize].level {
            0 => self.enqueue(entry),
            _ => self.orphans.push(entry.id),
        }
    }
}

/// The lane whose box reaches farthest from the mean of the `count` boxes' centres.
fn farthest(node: &Node, count: usize) -> usize {
    let share = |lane| scale(node.boxes.get(lane).centre(), 1.0 / count as f32);
    let mean = node.lanes().map(share).fold([0.0; 3], add);
    let reach = |lane| {
        let bounds = node.boxes.get(lane);
        let corner = add(sub(bounds.centre(), mean).map(f32::abs), bounds.half_extents());
        order_of(dot(corner, corner))
    };
    node.lanes().max_by_key(|&lane| reach(lane)).unwrap_or(0)
}
