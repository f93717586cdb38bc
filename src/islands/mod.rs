//! Finds the islands that come loose when bonds break.
//!
//! A graph can be authored as several islands. An object keeps one part of each of those *graph
//! islands*, since no break parted them.

mod bitmap;
mod builder;
mod editor;
mod fronts;
mod holes;
mod labelled;
mod minima;
mod search;

pub(crate) use builder::SubgraphBuilder;
pub(crate) use editor::SubgraphEditor;
pub(crate) use labelled::Labelled;
pub(crate) use search::Search;

use std::collections::BTreeSet;

use crate::graph::{GraphLayout, Subgraph, Word};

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

/// What a search starts from. Each list is in any order.
#[derive(Clone, Copy)]
pub(crate) enum Bonds<'a> {
    /// Those that have just broken.
    Broken(&'a [u32]),
    /// Those that are left. Only a graph with ranked edges can be searched from them.
    Intact(&'a [u32]),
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
    /// The fragments that leave alone, as most do, ascending. They are not in `loose`.
    pub lone: Vec<Word>,
    fragments: Vec<u32>,
}

impl Islands {
    #[inline]
    pub(crate) fn fragments(&self, island: &Loose) -> &[u32] {
        &self.fragments[island.first as usize..][..island.len as usize]
    }

    pub(crate) fn clear(&mut self) {
        self.loose.clear();
        self.lone.clear();
        self.fragments.clear();
    }

    /// Moves the lone fragments into `loose`, for a rule that treats all islands alike.
    /// [`Self::separate_lone`] must follow.
    fn list_lone(&mut self, subject: &Subject) {
        let mut lone = std::mem::take(&mut self.lone);
        for id in lone.drain(..).flat_map(|word| word.ids()) {
            self.push_lone(id, subject.is_anchor(id));
        }
        self.lone = lone;
        self.sort();
    }

    /// Moves the single fragments of `loose` into `lone`, which is empty.
    #[inline]
    fn separate_lone(&mut self) {
        let Self { loose, lone, fragments } = self;
        loose.retain(|island| {
            let id = fragments[island.first as usize];
            let (index, members) = (id / 32, 1 << (id % 32));
            match lone.last_mut() {
                _ if island.len > 1 => return true,
                Some(last) if last.index == index => last.members |= members,
                _ => lone.push(Word { index, members }),
            }
            false
        });
    }

    /// Drops the islands of these removed fragments, which ascend and have no bond or anchor. If one
    /// was to stay with the object, the rest of its graph island is all free single fragments, and
    /// the lowest of them stays instead.
    pub(crate) fn leave_out(&mut self, subject: &Subject, removed: &[u32]) {
        self.list_lone(subject);
        let graph = subject.graph;
        let lowest = |island: &Loose| self.fragments[island.first as usize];
        let staying =
            removed.iter().filter(|id| self.loose.binary_search_by_key(*id, lowest).is_err());
        let mut vacant: BTreeSet<u32> = staying.map(|&id| graph.island_of(id)).collect();
        self.loose.retain(|island| {
            let id = lowest(island);
            removed.binary_search(&id).is_err() && !vacant.remove(&graph.island_of(id))
        });
        self.separate_lone();
    }

    /// Also makes loose what the object would keep of each graph island that has one of these
    /// fragments, unless the object would be left with nothing.
    pub(crate) fn detach_graph_islands(&mut self, subject: &Subject, fragments: &[u32]) {
        self.list_lone(subject);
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
                self.push(subject.anchors, island.iter().copied());
            }
            self.sort();
        }
        self.separate_lone();
    }

    #[inline]
    fn sort(&mut self) {
        self.loose.sort_unstable_by_key(|island| self.fragments[island.first as usize]);
    }

    /// Adds an island of ascending fragments.
    #[inline]
    fn push(&mut self, anchors: &[u32], fragments: impl IntoIterator<Item = u32>) {
        let first = self.fragments.len();
        self.fragments.extend(fragments);
        let ids = &self.fragments[first..];
        let anchored =
            !anchors.is_empty() && ids.iter().any(|id| anchors.binary_search(id).is_ok());
        self.loose.push(Loose { first: first as u32, len: ids.len() as u32, anchored });
    }

    #[inline(always)]
    fn push_lone(&mut self, fragment: u32, anchored: bool) {
        self.loose.push(Loose { first: self.fragments.len() as u32, len: 1, anchored });
        self.fragments.push(fragment);
    }

    /// Adds these removed fragments, so that the object loses them with its pieces.
    pub(crate) fn add_removed(&mut self, ids: &[u32]) {
        ids.iter().for_each(|&id| self.push_lone(id, false));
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
