//! A tree of boxes that move.

mod build;
mod descent;
mod insert;
mod node;
mod refit;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use descent::Descent;
use fearless_simd::{Level, dispatch};

use crate::math::bounds::{Aabb, Bound};
use node::{Node, NodeEntry, NodeState, node_and_lane, size, slot};

const NONE: u32 = u32::MAX;
/// Marks an object's slot as a position in the waiting list.
const WAITING: u32 = 1 << 31;
/// A node with fewer entries gives them up to its neighbours.
const MIN_ENTRIES: usize = 4;
/// How much a node may grow before it gives up the entries that strayed.
const MAX_GROWTH: f32 = 1.5;

/// What one search looks for: boxes that the bound touches, on one of these layers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Probe {
    pub bound: Bound,
    pub layers: u32,
}

/// An R-tree of eight boxes a node, over objects named by their slot in the scene.
///
/// Adding, moving and removing only write one entry. The next refresh refits what changed, and
/// inserts what is new or has strayed, so its cost follows the changes and not the objects.
#[derive(Debug, Default)]
pub(crate) struct BoxTree {
    /// Every leaf is at the same depth. There is no node until the first object is refreshed.
    nodes: Vec<Node>,
    states: Vec<NodeState>,
    root: u32,
    free_nodes: Vec<u32>,
    /// By object: its slot in a leaf, its place in `waiting`, or `NONE`.
    slot_of: Vec<u32>,
    live: usize,
    /// Objects that the next refresh inserts.
    waiting: Vec<NodeEntry>,
    /// Nodes whose entries in their parents are out of date. Between refreshes, all are leaves.
    stale: Vec<u32>,
    /// Nodes that have lost their parents during a refresh, the lowest level first.
    orphans: Vec<u32>,
    /// The entries read and written so far, by which tests weigh a refresh.
    #[cfg(test)]
    work: usize,
}

impl BoxTree {
    /// Adds an object, or moves it.
    #[inline]
    pub(crate) fn place(&mut self, object: u32, bounds: Aabb, layers: u32) {
        if self.slot_of.len() <= object as usize {
            self.slot_of.resize(object as usize + 1, NONE);
        }
        let entry = NodeEntry { bounds, layers, id: object };
        match self.slot_of[object as usize] {
            NONE => {
                self.live += 1;
                self.enqueue(entry);
            }
            slot @ WAITING.. => self.waiting[(slot - WAITING) as usize] = entry,
            slot => self.overwrite(slot, entry),
        }
    }

    /// Removes an object, if it is in the tree.
    pub(crate) fn remove(&mut self, object: u32) {
        match self.slot_of.get_mut(object as usize).map(|slot| std::mem::replace(slot, NONE)) {
            None | Some(NONE) => return,
            Some(slot @ WAITING..) => {
                self.waiting.swap_remove((slot - WAITING) as usize);
                if let Some(moved) = self.waiting.get((slot - WAITING) as usize) {
                    self.slot_of[moved.id as usize] = slot;
                }
            }
            Some(slot) => self.overwrite(slot, NodeEntry::VACANT),
        }
        self.live -= 1;
    }

    /// Sets the layers of an object, if it is in the tree.
    pub(crate) fn set_layers(&mut self, object: u32, layers: u32) {
        match self.slot_of.get(object as usize).copied() {
            None | Some(NONE) => {}
            Some(slot @ WAITING..) => self.waiting[(slot - WAITING) as usize].layers = layers,
            Some(slot) => {
                let (node, lane) = node_and_lane(slot);
                self.nodes[node as usize].layers[lane] = layers;
                self.mark_stale(node);
            }
        }
    }

    /// Shows `found` each (probe, object) that meet, probes ascending. Returns the nodes visited.
    /// The tree must not be [stale](Self::is_stale).
    ///
    /// Which pairs meet depends only on the boxes and layers placed. The order of one probe's
    /// objects depends on the tree's history.
    pub(crate) fn search(
        &self,
        simd: Level,
        probes: &[Probe],
        descent: &mut Descent,
        mut found: impl FnMut(usize, u32),
    ) -> usize {
        let Some(root) = self.states.get(self.root as usize) else { return 0 };
        let visits =
            dispatch!(simd, simd => descent.run(simd, &self.nodes, self.root, root.level, probes));
        descent.objects().for_each(|(probe, object)| found(probe, object));
        visits
    }

    /// How many objects it has.
    pub(crate) fn len(&self) -> usize {
        self.live
    }

    /// Every object is below this.
    pub(crate) fn slot_count(&self) -> u32 {
        self.slot_of.len() as u32
    }

    /// Each of these objects that it has, with its box and its layers. The tree may be stale.
    #[inline]
    pub(crate) fn objects(&self, among: Range<u32>) -> impl Iterator<Item = (u32, Aabb, u32)> {
        let slots = &self.slot_of[among.start as usize..among.end as usize];
        slots.iter().filter(|&&slot| slot != NONE).map(|&slot| {
            let (node, lane) = node_and_lane(slot);
            let NodeEntry { bounds, layers, id } = match slot {
                WAITING.. => self.waiting[(slot - WAITING) as usize],
                _ => self.nodes[node as usize].get(lane),
            };
            (id, bounds, layers)
        })
    }

    /// Whether it must be [refreshed](Self::refresh) before a search.
    pub(crate) fn is_stale(&self) -> bool {
        !(self.stale.is_empty() && self.waiting.is_empty())
    }

    pub(crate) fn refresh(&mut self) {
        self.refit();
        // Sorting an object costs about as much as inserting one, and packs the nodes better.
        if self.waiting.len() > self.live / 2 {
            self.rebuild();
        } else {
            self.insert_all();
        }
    }

    #[inline]
    fn enqueue(&mut self, entry: NodeEntry) {
        self.slot_of[entry.id as usize] = WAITING + self.waiting.len() as u32;
        self.waiting.push(entry);
    }

    #[inline]
    fn overwrite(&mut self, slot: u32, entry: NodeEntry) {
        let (node, lane) = node_and_lane(slot);
        self.write(node, lane, entry);
        self.mark_stale(node);
    }

    #[inline]
    fn count_work(&mut self, _entries: usize) {
        #[cfg(test)]
        {
            self.work += _entries;
        }
    }

    #[inline]
    fn write(&mut self, node: u32, lane: usize, entry: NodeEntry) {
        self.count_work(1);
        self.nodes[node as usize].set(lane, entry);
    }

    #[inline]
    fn mark_stale(&mut self, node: u32) {
        // A node that was stale is pushed and taken back, as a branch here is guessed wrong for one
        // move in four.
        let was_stale = std::mem::replace(&mut self.states[node as usize].is_stale, true);
        self.stale.push(node);
        self.stale.truncate(self.stale.len() - usize::from(was_stale));
    }

    /// Writes an entry that is new to the node, and tells its object or child where it now is.
    #[inline]
    fn adopt(&mut self, node: u32, lane: usize, entry: NodeEntry) {
        self.write(node, lane, entry);
        match self.states[node as usize].level {
            0 => self.slot_of[entry.id as usize] = slot(node, lane),
            _ => self.states[entry.id as usize].slot = slot(node, lane),
        }
    }

    /// An empty node with no parent.
    fn new_node(&mut self, level: u8) -> u32 {
        let state = NodeState { slot: NONE, max_size: 0.0, level, is_stale: false };
        if let Some(node) = self.free_nodes.pop() {
            self.states[node as usize] = state;
            return node;
        }
        self.nodes.push(Node::EMPTY);
        self.states.push(state);
        self.nodes.len() as u32 - 1
    }

    /// Gives an empty node up to eight entries. Returns the entry for its parent.
    fn fill(&mut self, node: u32, entries: impl IntoIterator<Item = NodeEntry>) -> NodeEntry {
        entries.into_iter().enumerate().for_each(|(lane, entry)| self.adopt(node, lane, entry));
        let summary = self.summary(node);
        self.states[node as usize].max_size = MAX_GROWTH * size(&summary.bounds);
        summary
    }

    #[inline]
    fn summary(&self, node: u32) -> NodeEntry {
        self.nodes[node as usize].summary(node)
    }
}

impl Clone for BoxTree {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// Keeps this tree's memory, so that the frames after a rollback need not allocate.
    fn clone_from(&mut self, source: &Self) {
        self.nodes.clone_from(&source.nodes);
        self.states.clone_from(&source.states);
        self.free_nodes.clone_from(&source.free_nodes);
        self.slot_of.clone_from(&source.slot_of);
        self.waiting.clone_from(&source.waiting);
        self.stale.clone_from(&source.stale);
        (self.root, self.live) = (source.root, source.live);
    }
}
