//! Finds the islands that come loose when bonds break.
//!
//! A graph can be authored as several islands. An object keeps one part of each of those *graph
//! islands*, since no break parted them.

mod bitmap;
mod builder;
mod editor;
mod fronts;
mod holes;
mod masks;
mod search;
mod set;

pub(crate) use builder::SubgraphBuilder;
pub(crate) use editor::SubgraphEditor;
pub(crate) use search::Search;

use std::collections::BTreeSet;

use crate::graph::{GraphLayout, Subgraph};

/// One object, as a search reads it.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub graph: &'a GraphLayout,
    /// The object's fragments and bonds before the step.
    pub subgraph: &'a Subgraph,
    /// One bit for each bond of the graph that the object has and that is still unbroken.
    pub intact: &'a [u32],
    /// The anchored fragments, ascending. They may include fragments that the object does not have.
    pub anchors: &'a [u32],
}

impl Subject<'_> {
    #[inline]
    fn is_anchor(&self, fragment: u32) -> bool {
        self.anchors.binary_search(&fragment).is_ok()
    }
}

/// An island that leaves the object.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Loose {
    /// Where its ids begin in [`Islands::fragments`]. They ascend.
    pub first: u32,
    pub len: u32,
    pub anchored: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Islands {
    /// Ordered by their lowest fragment ids.
    pub loose: Vec<Loose>,
    fragments: Vec<u32>,
}

impl Islands {
    #[inline]
    pub(crate) fn fragments(&self, island: &Loose) -> &[u32] {
        &self.fragments[island.first as usize..][..island.len as usize]
    }

    pub(crate) fn clear(&mut self) {
        self.loose.clear();
        self.fragments.clear();
    }

    /// Drops the islands of these removed fragments, which ascend and have no bond or anchor. If one
    /// was to stay with the object, the rest of its graph island is all free single fragments, and
    /// the lowest of them stays instead.
    pub(crate) fn leave_out(&mut self, graph: &GraphLayout, removed: &[u32]) {
        let lowest = |island: &Loose| self.fragments[island.first as usize];
        let staying =
            removed.iter().filter(|id| self.loose.binary_search_by_key(*id, lowest).is_err());
        let mut vacant: BTreeSet<u32> = staying.map(|&id| graph.island_of(id)).collect();
        self.loose.retain(|island| {
            let id = lowest(island);
            removed.binary_search(&id).is_err() && !vacant.remove(&graph.island_of(id))
        });
    }

    /// Also makes loose what the object would keep of each graph island that has one of these
    /// fragments, unless the object would be left with nothing.
    pub(crate) fn detach_graph_islands(&mut self, subject: &Subject, fragments: &[u32]) {
        let graph = subject.graph;
        let labels: BTreeSet<u32> = fragments.iter().map(|&id| graph.island_of(id)).collect();
        let gone: BTreeSet<u32> =
            self.loose.iter().flat_map(|island| self.fragments(island)).copied().collect();
        let staying = subject.subgraph.fragment_ids().filter(|id| !gone.contains(id));
        let (mut leaving, rest): (Vec<u32>, Vec<u32>) =
            staying.partition(|&id| labels.contains(&graph.island_of(id)));
        if !rest.is_empty() {
            leaving.sort_by_key(|&id| graph.island_of(id));
            for island in leaving.chunk_by(|&a, &b| graph.island_of(a) == graph.island_of(b)) {
                self.push(subject, island.iter().copied());
            }
            self.sort();
        }
    }

    #[inline]
    fn sort(&mut self) {
        self.loose.sort_unstable_by_key(|island| self.fragments[island.first as usize]);
    }

    /// Adds an island of ascending fragments.
    #[inline]
    fn push(&mut self, subject: &Subject, fragments: impl IntoIterator<Item = u32>) {
        let first = self.fragments.len();
        self.fragments.extend(fragments);
        let ids = &self.fragments[first..];
        let anchored = !subject.anchors.is_empty() && ids.iter().any(|&id| subject.is_anchor(id));
        self.loose.push(Loose { first: first as u32, len: ids.len() as u32, anchored });
    }

    #[inline(always)]
    fn push_lone(&mut self, fragment: u32, anchored: bool) {
        self.loose.push(Loose { first: self.fragments.len() as u32, len: 1, anchored });
        self.fragments.push(fragment);
    }

    /// Adds an island for each of these unanchored fragments.
    #[inline(always)]
    pub(crate) fn extend_free(&mut self, ids: &[u32]) {
        let firsts = self.fragments.len() as u32..(self.fragments.len() + ids.len()) as u32;
        self.loose.extend(firsts.map(|first| Loose { first, len: 1, anchored: false }));
        self.fragments.extend_from_slice(ids);
    }

    /// The list that [`Loose::first`] points into.
    #[inline]
    pub(crate) fn all_fragments(&self) -> &[u32] {
        &self.fragments
    }

    #[inline]
    fn priority(&self, island: &Loose) -> u64 {
        priority(island.anchored, island.len, self.fragments[island.first as usize])
    }
}

/// The island of highest priority keeps the object's handle: anchored before free, then larger
/// before smaller, then by lowest id.
#[inline]
fn priority(anchored: bool, len: u32, lowest: u32) -> u64 {
    u64::from(anchored) << 63 | u64::from(len) << 32 | u64::from(!lowest)
}

/// The first fragment of each piece that takes all that an object with these `fragments` had left
/// of a graph island. Only [`Islands::detach_graph_islands`] makes such a piece.
pub(crate) fn detached_islands<'a>(
    graph: &GraphLayout,
    fragments: impl Iterator<Item = u32>,
    pieces: impl Iterator<Item = &'a [u32]> + Clone,
) -> Vec<u32> {
    if graph.islands.is_none() {
        return Vec::new();
    }
    let gone: BTreeSet<u32> = pieces.clone().flatten().copied().collect();
    let had: BTreeSet<u32> = fragments.collect();
    let mut seen: BTreeSet<u32> = had.difference(&gone).map(|&id| graph.island_of(id)).collect();
    let firsts = pieces.filter_map(|piece| piece.first().copied());
    firsts.filter(|id| had.contains(id) && seen.insert(graph.island_of(*id))).collect()
}
