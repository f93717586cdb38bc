//! One step's damage, complete in itself, so that any backend can deal it, now or after a fault.

use std::ops::Range;
use std::sync::Arc;

use super::{FamilyId, Strength};
use crate::cover::Cover;
use crate::graph::{GraphLayout, Subgraph};
use crate::query::LocalQuery;
use crate::{Graph, ObjectId, Placement, Query};

/// An object as it was when the step was planned. It is not a lone fragment.
#[derive(Debug, Clone)]
pub(crate) struct DamageTarget {
    pub id: ObjectId,
    pub placement: Placement,
    /// A position in [`Shard::graphs`].
    pub graph: u32,
    /// `None` while the object is whole and intact.
    pub subgraph: Option<Arc<Subgraph>>,
    pub family: FamilyId,
    pub strength: Strength,
    /// Its share of [`Shard::queries`].
    pub queries: Range<u32>,
    /// Its share of [`Shard::direct`].
    pub direct: Range<u32>,
}

/// The objects of a range of slots: what one thread takes at a time.
#[derive(Debug, Clone, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(crate) struct Shard {
    /// Each once, so that threads do not contend for a graph's count of references.
    pub graphs: Vec<Graph>,
    /// Ascending.
    pub targets: Vec<DamageTarget>,
    /// Positions in [`DamageJob::queries`].
    pub queries: Vec<u32>,
    /// (bond, damage) that the caller deals itself. The threshold still applies.
    pub direct: Vec<(u32, f32)>,
}

impl DamageTarget {
    /// Whether the step may add to its sums.
    #[inline]
    pub(crate) fn takes_damage(&self) -> bool {
        !(self.queries.is_empty() && self.direct.is_empty())
    }

    #[inline]
    pub(crate) fn subgraph_of<'a>(&'a self, graph: &'a GraphLayout) -> &'a Subgraph {
        self.subgraph.as_deref().unwrap_or(&graph.whole)
    }

    /// The query in the object's space, or `None` if it cannot touch the object.
    #[inline(always)]
    pub(crate) fn local(&self, query: &Query, graph: &GraphLayout) -> Option<LocalQuery> {
        let local = LocalQuery::new(query, &self.placement)?;
        local.bound.touches(&self.subgraph_of(graph).bounds).then_some(local)
    }
}

impl Shard {
    #[inline]
    pub(crate) fn graph_of(&self, target: &DamageTarget) -> &Graph {
        &self.graphs[target.graph as usize]
    }

    #[inline]
    pub(crate) fn queries_of(&self, target: &DamageTarget) -> &[u32] {
        &self.queries[target.queries.start as usize..target.queries.end as usize]
    }

    #[inline]
    pub(crate) fn direct_of(&self, target: &DamageTarget) -> &[(u32, f32)] {
        &self.direct[target.direct.start as usize..target.direct.end as usize]
    }

    /// Lets go of the graphs and subgraphs, and keeps the buffers.
    pub(crate) fn clear(&mut self) {
        self.graphs.clear();
        self.targets.clear();
        self.queries.clear();
        self.direct.clear();
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct DamageJob {
    /// The version of the families that it changes.
    pub stamp: u64,
    pub queries: Vec<Query>,
    /// `None` unless a query has a penetration.
    pub cover: Option<Arc<Cover>>,
    /// Ascending by object. Some at the end may be empty.
    pub shards: Vec<Shard>,
    /// One more than its highest family.
    pub family_count: usize,
    /// How many threads it is worth.
    pub threads: usize,
}

impl DamageJob {
    /// Every target, ascending. A device names one by its position here.
    pub(crate) fn targets(&self) -> impl Iterator<Item = (&Shard, &DamageTarget)> {
        self.shards.iter().flat_map(|shard| shard.targets.iter().map(move |target| (shard, target)))
    }

    /// Each family that may take damage, and its graph. A family may come more than once.
    pub(crate) fn families(&self) -> impl Iterator<Item = (FamilyId, &Arc<GraphLayout>)> {
        let damaged = self.targets().filter(|(_, target)| target.takes_damage());
        damaged.map(|(shard, target)| (target.family, &shard.graph_of(target).layout))
    }

    /// Roughly the memory that keeping it takes.
    pub(crate) fn bytes(&self) -> usize {
        let lists = self.shards.iter().map(|shard| {
            size_of_val(&shard.targets[..])
                + size_of_val(&shard.queries[..])
                + size_of_val(&shard.direct[..])
        });
        let subgraphs = self.targets().filter_map(|(_, target)| target.subgraph.as_deref());
        size_of_val(&self.queries[..])
            + self.cover.as_ref().map_or(0, |cover| cover.bytes())
            + lists.sum::<usize>()
            + subgraphs.map(|own| size_of_val(own) + 4 * own.size()).sum::<usize>()
    }
}
