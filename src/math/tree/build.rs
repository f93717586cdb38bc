//! Builds the whole tree afresh, with every node full.

use super::BoxTree;
use crate::math::bounds::sort_by_place;

impl BoxTree {
    pub(super) fn rebuild(&mut self) {
        let (mut entries, is_first) = (std::mem::take(&mut self.waiting), self.nodes.is_empty());
        entries.reserve_exact(self.live - entries.len());
        for (node, _) in self.nodes.iter().zip(&self.states).filter(|(_, state)| state.level == 0) {
            entries.extend(node.lanes().map(|lane| node.get(lane)));
        }
        sort_by_place(&mut entries, |entry| entry.bounds.centre());

        // Insertions leave nodes about two thirds full. With room for that, no frame has to move them.
        let room = self.live / 4 + 8;
        self.nodes.clear();
        self.nodes.reserve_exact(room);
        self.states.clear();
        self.states.reserve_exact(room);
        self.stale.reserve_exact(room);
        self.free_nodes.clear();
        self.orphans.clear();

        // Each level's entries take the place of those below.
        for level in 0.. {
            let count = entries.len().div_ceil(8);
            for index in 0..count {
                self.root = self.new_node(level);
                let children = entries[8 * index..].iter().take(8).copied();
                entries[index] = self.fill(self.root, children);
            }
            entries.truncate(count);
            if count <= 1 {
                break;
            }
        }
        entries.clear();
        if is_first {
            // Loading fills the list with every object, and later frames with the few that change.
            entries.shrink_to(self.live / 8);
        }
        self.waiting = entries;
    }
}
