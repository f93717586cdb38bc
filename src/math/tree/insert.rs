//! Inserts entries one at a time, splitting the nodes that overflow.

use std::array::from_fn;

use super::node::{Node, NodeEntry, node_and_lane, order_of, size};
use super::{BoxTree, MIN_ENTRIES, NONE};
use crate::math::bounds::Aabb;

impl BoxTree {
    /// Empties `orphans` and `waiting`. No node may be stale.
    pub(super) fn insert_all(&mut self) {
        // The highest orphans go first, so that those below find a parent on their level.
        while let Some(orphan) = self.orphans.pop() {
            self.insert(self.summary(orphan), self.states[orphan as usize].level + 1);
        }
        let mut last_leaf = None;
        for index in 0..self.waiting.len() {
            let entry = self.waiting[index];
            // The pieces of one object arrive together, and mostly fit where the first one went.
            match last_leaf.filter(|&leaf| self.covers(leaf, &entry)) {
                Some(leaf) => self.add(leaf, entry),
                None => self.insert(entry, 0),
            }
            last_leaf = Some(node_and_lane(self.slot_of[entry.id as usize]).0);
        }
        self.waiting.clear();
        self.drop_needless_roots();
    }

    /// Whether the node could take the entry with no change to its ancestors.
    fn covers(&self, node: u32, entry: &NodeEntry) -> bool {
        let (parent, lane) = node_and_lane(self.states[node as usize].slot);
        node == self.root || {
            let summary = self.nodes[parent as usize].get(lane);
            summary.with(entry) == summary
        }
    }

    /// Puts the entry in a node of this level.
    fn insert(&mut self, entry: NodeEntry, level: u8) {
        let mut node = self.root;
        if self.nodes[node as usize].occupied() == 0 {
            self.states[node as usize].level = level;
        }
        for _ in level..self.states[node as usize].level {
            self.count_work(8);
            let lane = best_lane(&self.nodes[node as usize], &entry.bounds);
            let child = self.nodes[node as usize].get(lane);
            let grown = child.with(&entry);
            if grown != child {
                self.write(node, lane, grown);
                self.states[child.id as usize].max_size +=
                    size(&grown.bounds) - size(&child.bounds);
            }
            node = child.id;
        }
        self.add(node, entry);
    }

    /// Puts the entry in this node, whose ancestors already cover it. A full node is split.
    fn add(&mut self, node: u32, entry: NodeEntry) {
        let lanes = &mut self.nodes[node as usize];
        let vacant = lanes.occupied().trailing_ones() as usize;
        if vacant < 8 {
            return self.adopt(node, vacant, entry);
        }
        let mut entries = [entry; 9];
        (0..8).for_each(|lane| entries[lane] = lanes.get(lane));
        *lanes = Node::EMPTY;
        self.count_work(entries.len());
        let (sorted, cut) = split(&entries);
        let state = self.states[node as usize];
        let sibling = self.new_node(state.level);
        let kept = self.fill(node, sorted[..cut].iter().copied());
        let moved = self.fill(sibling, sorted[cut..].iter().copied());
        if node == self.root {
            self.root = self.new_node(state.level + 1);
            self.fill(self.root, [kept, moved]);
        } else {
            let (parent, lane) = node_and_lane(state.slot);
            self.write(parent, lane, kept);
            self.add(parent, moved);
        }
    }

    fn drop_needless_roots(&mut self) {
        while self.states.get(self.root as usize).is_some_and(|root| root.level > 0) {
            let root = &mut self.nodes[self.root as usize];
            if root.occupied().count_ones() != 1 {
                break;
            }
            let child = root.ids[root.occupied().trailing_zeros() as usize];
            *root = Node::EMPTY;
            self.free_nodes.push(std::mem::replace(&mut self.root, child));
        }
    }
}

/// The child that would grow least to take the box, and the smallest of those that hold it already.
#[inline]
fn best_lane(node: &Node, bounds: &Aabb) -> usize {
    // Written without branches, so that the compiler does the lanes together.
    let mut ranks = [0; 8];
    for (lane, rank) in ranks.iter_mut().enumerate() {
        let child = node.boxes.get(lane);
        let cost = size(&child.union(*bounds)) - 0.999 * size(&child);
        let vacant = u32::from(node.ids[lane] == NONE) << 31;
        *rank = vacant | order_of(cost) & !7 | lane as u32;
    }
    ranks.into_iter().fold(u32::MAX, u32::min) as usize % 8
}

/// The entries in order along the axis that they are most spread on, and where to cut that list.
fn split(entries: &[NodeEntry; 9]) -> ([NodeEntry; 9], usize) {
    let centres = entries.each_ref().map(|entry| entry.bounds.centre());
    let spread = Aabb::around(centres).half_extents();
    let axis = (0..3).max_by_key(|&axis| order_of(spread[axis])).unwrap_or(0);
    // Counting the lesser keys has no branch to guess wrong, and the index makes each key unique.
    let least = centres.iter().fold(f32::MAX, |least, centre| least.min(centre[axis]));
    let keys: [u32; 9] =
        from_fn(|index| order_of(centres[index][axis] - least) & !15 | index as u32);
    let mut sorted = *entries;
    for (entry, key) in entries.iter().zip(keys) {
        sorted[keys.iter().filter(|&&other| other < key).count()] = *entry;
    }

    let (mut low, mut high, mut costs) = (Aabb::EMPTY, Aabb::EMPTY, [0.0; 9]);
    for count in 1..=9 - MIN_ENTRIES {
        low = low.union(sorted[count - 1].bounds);
        high = high.union(sorted[9 - count].bounds);
        costs[count] += size(&low) * size(&low);
        costs[9 - count] += size(&high) * size(&high);
    }
    let cut = (MIN_ENTRIES..=9 - MIN_ENTRIES).min_by_key(|&cut| order_of(costs[cut]));
    (sorted, cut.unwrap_or(MIN_ENTRIES))
}
