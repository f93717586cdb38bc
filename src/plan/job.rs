//! The work of one frame or one step, after the broadphase.

use std::ops::Range;
use std::sync::Arc;

use super::{BlastGrid, GridPlace};
use crate::cover::{Cover, Occluders, Surfaces, has_occluders};
use crate::damage::Strength;
use crate::graph::{FragmentBoxes, GraphLayout, Subgraph};
use crate::handles::FamilyId;
use crate::math::bounds::Aabb;
use crate::query::LocalQuery;
use crate::{Graph, Hits, ObjectId, Placement, Query};

/// A pair's fixed cost, in blocks of bonds.
pub(crate) const PAIR_COST: usize = 4;
/// About how many times more a block of bonds costs under cover.
pub(crate) const COVER_COST: usize = 32;

/// Everything that a fast backend needs. It does not borrow the scene, so the scene can change while
/// it is in flight, and another backend can run it again after a fault.
///
/// A hit is either listed or dealt as damage. A frame lists all its hits. A step deals those on bonds,
/// and lists those on fragments.
#[derive(Debug, Clone, Default)]
pub(crate) struct Job {
    /// The batch, with shallow blasts moved out of the ground. If any query reaches fragments, a copy of
    /// each follows for those pairs.
    pub queries: Vec<Query>,
    pub batch_len: usize,
    /// `None` unless a query has a penetration.
    pub cover: Option<Arc<Cover>>,
    /// The objects whose hits are listed, in any order: each once for its bonds and once for its fragments.
    pub targets: Vec<Target>,
    /// In the order of the results: by query, then by object.
    pub pairs: Vec<Pair>,
    /// More listed hits than this are an error.
    pub hit_limit: usize,
    /// The blasts of a step for which no shard lists pairs.
    pub grid: BlastGrid,
    /// The objects that are dealt damage, ascending. Some shards at the end may be empty.
    pub shards: Vec<Shard>,
    /// One more than the highest family in the shards.
    pub family_count: usize,
    /// How many threads the shards are worth.
    pub threads: usize,
    /// The version of the families that it changes.
    pub stamp: u64,
}

/// An object whose hits are listed, as it was when the job was planned.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub id: ObjectId,
    pub placement: Placement,
    pub graph: Arc<GraphLayout>,
    /// `None` while the object is whole and intact.
    pub subgraph: Option<Arc<Subgraph>>,
    /// `None` unless the hits are on fragments, of a graph with solids.
    pub boxes: Option<Arc<FragmentBoxes>>,
}

/// Positions in [`Job::queries`] and [`Job::targets`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pair {
    pub query: u32,
    pub target: u32,
}

/// The objects of a range of slots: what one thread deals damage to at a time.
#[derive(Debug, Clone, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(crate) struct Shard {
    /// Each once, so that threads do not contend for a graph's count of references.
    pub graphs: Vec<Graph>,
    /// Ascending.
    pub targets: Vec<DamageTarget>,
    /// Positions in [`Job::queries`].
    pub queries: Vec<u32>,
    /// (bond, damage) that the caller deals itself. The threshold still applies.
    pub direct: Vec<(u32, f32)>,
}

/// An object that may break, as it was when the job was planned. It is not a lone fragment.
#[derive(Debug, Clone)]
pub(crate) struct DamageTarget {
    pub id: ObjectId,
    pub placement: Placement,
    /// A position in [`Shard::graphs`].
    pub graph: u32,
    /// `None` while the object is whole and intact.
    pub subgraph: Option<Arc<Subgraph>>,
    /// In place of the graph's.
    pub anchors: Option<Arc<[u32]>>,
    pub family: FamilyId,
    pub strength: Strength,
    /// Its share of [`Shard::queries`].
    pub queries: Range<u32>,
    pub in_grid: GridPlace,
    /// Its share of [`Shard::direct`].
    pub direct: Range<u32>,
}

/// What a query is run on: a target of either kind.
#[derive(Clone, Copy)]
pub(crate) struct TargetRef<'a> {
    pub id: ObjectId,
    pub placement: &'a Placement,
    pub graph: &'a Arc<GraphLayout>,
    pub subgraph: Option<&'a Subgraph>,
    pub boxes: Option<&'a FragmentBoxes>,
}

impl Job {
    pub(crate) fn batch(&self) -> &[Query] {
        &self.queries[..self.batch_len]
    }

    #[inline(always)]
    pub(crate) fn target(&self, pair: Pair) -> TargetRef<'_> {
        let Target { id, placement, graph, subgraph, boxes } = &self.targets[pair.target as usize];
        TargetRef {
            id: *id,
            placement,
            graph,
            subgraph: subgraph.as_deref(),
            boxes: boxes.as_deref(),
        }
    }

    /// A query in the target's space, or `None` if it cannot touch the target. If it has
    /// [surfaces](Self::surfaces) to hit, this is the query that finds their candidates.
    #[inline(always)]
    pub(crate) fn local(&self, query: u32, target: TargetRef) -> Option<LocalQuery> {
        let mut local = LocalQuery::new(&self.queries[query as usize], target.placement)?;
        if let Some(boxes) = target.boxes {
            local =
                Surfaces::new(&local, boxes).map_or(local, |surfaces| surfaces.candidates(&local));
        }
        local.bound.touches(target.bounds()).then_some(local)
    }

    /// The queries that may damage a target, ascending.
    #[inline]
    pub(crate) fn queries_on<'a>(
        &self,
        (shard, target): (&'a Shard, &DamageTarget),
        scratch: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        let listed = shard.listed_queries(target);
        if target.in_grid.blasts == 0 {
            return listed;
        }
        self.find_blasts(shard.target(target), target.in_grid, scratch);
        if !listed.is_empty() {
            scratch.extend_from_slice(listed);
            scratch.sort_unstable();
        }
        scratch
    }

    /// Replaces `found` with those of the grid's blasts that touch a target, ascending.
    #[inline]
    pub(crate) fn find_blasts(&self, target: TargetRef, place: GridPlace, found: &mut Vec<u32>) {
        self.grid.find_blasts(place, &target.placement.world_bounds(target.bounds()), found);
    }

    /// A blast in the target's space, if it hits the surfaces of the target's fragments.
    pub(crate) fn surfaces<'a>(&self, query: u32, target: TargetRef<'a>) -> Option<Surfaces<'a>> {
        let boxes = target.boxes?;
        Surfaces::new(&LocalQuery::new(&self.queries[query as usize], target.placement)?, boxes)
    }

    /// Whether any hit that it lists or deals is more than a formula of a bond.
    pub(crate) fn reads_solids(&self) -> bool {
        let has_surfaces = |pair: &Pair| {
            self.targets[pair.target as usize].boxes.is_some()
                && !self.queries[pair.query as usize].is_shot()
        };
        has_occluders(self.cover.as_deref())
            || self
                .pairs
                .iter()
                .rev()
                .take_while(|pair| self.is_on_fragments(pair.query))
                .any(has_surfaces)
    }

    /// What may shield a query.
    #[inline]
    pub(crate) fn occluders(&self, query: u32) -> Option<Occluders<'_>> {
        self.cover.as_ref()?.occluders(query)
    }

    /// Whether a query's hits are on fragments.
    #[inline]
    pub(crate) fn is_on_fragments(&self, query: u32) -> bool {
        query as usize >= self.batch_len
    }

    /// Replaces `hits` with a shot's (id, severity) on the target, ascending.
    pub(crate) fn shot_hits(&self, query: u32, target: TargetRef, hits: &mut Vec<(u32, f32)>) {
        hits.clear();
        if let Some(cover) = &self.cover {
            let shot = (query, &self.queries[query as usize]);
            cover.shot_hits(shot, (target.id, target.graph, target.subgraph), hits);
        }
    }

    /// Completes the hits that a backend listed for it.
    pub(crate) fn complete(&self, hits: &mut Hits) {
        hits.separate_fragments(self.batch_len);
        hits.shots.extend(self.cover.iter().flat_map(|cover| cover.paths.iter().cloned()));
    }

    /// An estimate of one pair's cost, in blocks of bonds.
    #[inline]
    pub(crate) fn work_of(&self, pair: Pair) -> usize {
        let blocks = self.targets[pair.target as usize].block_count();
        blocks * self.occluders(pair.query).map_or(1, |_| COVER_COST) + PAIR_COST
    }

    /// [`Self::work_of`] all the pairs.
    pub(crate) fn work(&self) -> usize {
        self.pairs.iter().map(|&pair| self.work_of(pair)).sum()
    }

    /// Every target of the shards, ascending. A device names one by its position here.
    pub(crate) fn damage_targets(&self) -> impl Iterator<Item = (&Shard, &DamageTarget)> + Clone {
        self.shards.iter().flat_map(|shard| shard.targets.iter().map(move |target| (shard, target)))
    }

    pub(crate) fn damage_target_count(&self) -> usize {
        self.shards.iter().map(|shard| shard.targets.len()).sum()
    }

    /// Each family that may take damage, and its graph. A family may come more than once.
    pub(crate) fn families(&self) -> impl Iterator<Item = (FamilyId, &Arc<GraphLayout>)> {
        let damaged = self.damage_targets().filter(|(_, target)| target.takes_damage());
        damaged.map(|(shard, target)| (target.family, &shard.graph_of(target).layout))
    }

    /// A copy that deals the same damage and lists nothing, and roughly the bytes that it keeps.
    pub(crate) fn for_replay(&self) -> (Self, usize) {
        let lists = self.shards.iter().map(|shard| {
            size_of_val(&shard.targets[..])
                + size_of_val(&shard.queries[..])
                + size_of_val(&shard.direct[..])
        });
        let subgraphs = self.damage_targets().filter_map(|(_, target)| target.subgraph.as_deref());
        let bytes = size_of_val(self.batch())
            + self.cover.as_ref().map_or(0, |cover| cover.bytes())
            + self.grid.bytes()
            + lists.sum::<usize>()
            + subgraphs.map(|subgraph| size_of_val(subgraph) + 4 * subgraph.size()).sum::<usize>();
        let (queries, cover) = (self.batch().to_vec(), self.cover.clone());
        let (grid, shards, targets, pairs) =
            (self.grid.clone(), self.shards.clone(), Vec::new(), Vec::new());
        (Self { queries, cover, grid, shards, targets, pairs, ..*self }, bytes)
    }

    /// Lets go of the graphs and subgraphs, and keeps the buffers.
    pub(crate) fn clear(&mut self) {
        self.queries.clear();
        (self.batch_len, self.cover) = (0, None);
        self.targets.clear();
        self.pairs.clear();
        self.grid.clear();
        self.shards.iter_mut().for_each(Shard::clear);
    }
}

impl<'a> TargetRef<'a> {
    /// In its own space.
    #[inline(always)]
    fn bounds(self) -> &'a Aabb {
        self.subgraph.map_or(&self.graph.bounds, |subgraph| &subgraph.bounds)
    }
}

impl Target {
    /// The blocks of 32 bonds that it has: a measure of the work in one query on it.
    #[inline]
    pub(crate) fn block_count(&self) -> usize {
        self.subgraph.as_ref().map_or(self.graph.by_id.len(), |subgraph| subgraph.counts().bonds)
    }
}

impl DamageTarget {
    /// Whether the step may add to its sums.
    #[inline]
    pub(crate) fn takes_damage(&self) -> bool {
        !(self.queries.is_empty() && self.in_grid.blasts == 0 && self.direct.is_empty())
    }

    #[inline]
    pub(crate) fn subgraph_of<'a>(&'a self, graph: &'a GraphLayout) -> &'a Subgraph {
        self.subgraph.as_deref().unwrap_or(&graph.whole)
    }
}

impl Shard {
    #[inline]
    pub(crate) fn graph_of(&self, target: &DamageTarget) -> &Graph {
        &self.graphs[target.graph as usize]
    }

    #[inline(always)]
    pub(crate) fn target<'a>(&'a self, target: &'a DamageTarget) -> TargetRef<'a> {
        let (graph, subgraph) = (&self.graph_of(target).layout, target.subgraph.as_deref());
        TargetRef { id: target.id, placement: &target.placement, graph, subgraph, boxes: None }
    }

    /// Ascending. They may include fragments that the target does not have.
    #[inline]
    pub(crate) fn anchors_of<'a>(&'a self, target: &'a DamageTarget) -> &'a Arc<[u32]> {
        target.anchors.as_ref().unwrap_or(&self.graph_of(target).anchors)
    }

    #[inline]
    pub(crate) fn listed_queries(&self, target: &DamageTarget) -> &[u32] {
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
