//! One frame's work, after the broadphase.

use std::sync::Arc;

use fearless_simd::Level;

use super::BodySearch;
use super::broadphase::{Broadphase, queries_at_once};
use super::fragments::FragmentPlanner;
use crate::cover::{Cover, Occluders};
use crate::graph::{GraphLayout, Subgraph};
use crate::limits::{CEILING, require_within};
use crate::math::float_mode;
use crate::query::LocalQuery;
use crate::scene::{FragmentSet, Object};
use crate::{Error, Hits, ObjectId, Placement, Query, Result, Scene};

const NO_TARGET: u32 = u32::MAX;
/// A pair's fixed cost, in blocks of bonds.
pub(crate) const PAIR_COST: usize = 4;
/// About how many times more a block of bonds costs under cover.
pub(crate) const COVER_COST: usize = 32;

/// An object as it was when the frame was planned.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub id: ObjectId,
    pub placement: Placement,
    pub graph: Arc<GraphLayout>,
    /// `None` while the object is whole and intact.
    pub subgraph: Option<Arc<Subgraph>>,
}

impl Target {
    /// `None` if it has no bond to hit.
    #[inline(always)]
    fn new(scene: &Scene, id: ObjectId, object: &Object) -> Option<Self> {
        let subgraph = match &object.fragment_set {
            FragmentSet::Whole => None,
            FragmentSet::Fragment(_) => return None,
            FragmentSet::Subgraph(subgraph) => Some(Arc::clone(subgraph)),
        };
        let graph = scene.graph(object.graph).ok()?.layout.clone();
        (!graph.bonds.is_empty()).then_some(Self {
            id,
            placement: object.placement,
            graph,
            subgraph,
        })
    }

    /// The blocks of 32 bonds that it has: a measure of the work in one query on it.
    #[inline]
    pub(crate) fn block_count(&self) -> usize {
        self.subgraph.as_ref().map_or(self.graph.by_id.len(), |own| own.counts().bonds)
    }
}

/// Positions in [`Job::queries`] and [`Job::targets`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pair {
    pub query: u32,
    pub target: u32,
}

/// Everything that a fast backend needs for a frame. It does not borrow the scene, so the scene can
/// change while the frame is in flight, and another backend can run it again after a fault.
#[derive(Debug, Clone, Default)]
pub(crate) struct Job {
    /// The batch. If any query reaches fragments, a copy of each follows for those pairs.
    pub queries: Vec<Query>,
    pub batch_len: usize,
    /// `None` unless a query has a penetration.
    pub cover: Option<Arc<Cover>>,
    /// Each object once for its bonds and once for its fragments, in no particular order.
    pub targets: Vec<Target>,
    /// In the order of the results: by query, then by object.
    pub pairs: Vec<Pair>,
    /// More hits than this are an error.
    pub hit_limit: usize,
}

impl Job {
    /// The pair's query in its object's space, or `None` if it cannot touch the object.
    #[inline(always)]
    pub(crate) fn local(&self, pair: Pair) -> Option<LocalQuery> {
        let target = &self.targets[pair.target as usize];
        let local = LocalQuery::new(&self.queries[pair.query as usize], &target.placement)?;
        let bounds =
            target.subgraph.as_ref().map_or(&target.graph.bounds, |subgraph| &subgraph.bounds);
        local.bound.touches(bounds).then_some(local)
    }

    /// What may shield the pair.
    #[inline]
    pub(crate) fn occluders(&self, pair: Pair) -> Option<Occluders<'_>> {
        self.cover.as_ref()?.occluders(pair.query)
    }

    /// Whether the pair's ids are those of fragments. A fragment's own solids do not shield it.
    #[inline]
    pub(crate) fn is_on_fragments(&self, pair: Pair) -> bool {
        pair.query as usize >= self.batch_len
    }

    /// Replaces `hits` with the (id, severity) of a pair whose query is a shot, ascending.
    pub(crate) fn shot_hits(&self, pair: Pair, hits: &mut Vec<(u32, f32)>) {
        let Target { id, graph, subgraph, .. } = &self.targets[pair.target as usize];
        let shot = (pair.query, &self.queries[pair.query as usize]);
        hits.clear();
        self.cover
            .iter()
            .for_each(|own| own.shot_hits(shot, (*id, graph, subgraph.as_deref()), hits));
    }

    /// Completes the hits that a backend gave for it.
    pub(crate) fn complete(&self, hits: &mut Hits) {
        hits.separate_fragments(self.batch_len);
        hits.shots.extend(self.cover.iter().flat_map(|cover| cover.paths.iter().cloned()));
    }

    /// An estimate of one pair's cost, in blocks of bonds.
    #[inline]
    pub(crate) fn work_of(&self, pair: Pair) -> usize {
        let blocks = self.targets[pair.target as usize].block_count();
        blocks * self.occluders(pair).map_or(1, |_| COVER_COST) + PAIR_COST
    }

    /// [`Self::work_of`] all the pairs.
    pub(crate) fn work(&self) -> usize {
        self.pairs.iter().map(|&pair| self.work_of(pair)).sum()
    }

    #[inline(always)]
    fn add_pair(
        &mut self,
        target_of: &mut [u32],
        scene: &Scene,
        query: u32,
        slot: u32,
    ) -> Option<()> {
        let (key, object) = scene.objects.at(slot)?;
        let target = &mut target_of[key.index as usize];
        if *target == NO_TARGET {
            self.targets.push(Target::new(scene, ObjectId(key), object)?);
            *target = self.targets.len() as u32 - 1;
        }
        self.pairs.push(Pair { query, target: *target });
        Some(())
    }

    fn begin(&mut self, scene: &Scene, queries: &[Query]) {
        self.clear();
        self.queries.extend_from_slice(queries);
        (self.batch_len, self.hit_limit) = (queries.len(), scene.limits().hits.min(CEILING));
    }

    /// Lets go of the graphs and subgraphs, and keeps the buffers.
    pub(crate) fn clear(&mut self) {
        self.queries.clear();
        self.cover = None;
        self.targets.clear();
        self.pairs.clear();
    }
}

/// Checks a batch against a scene. Every backend refuses the same batches.
pub(crate) fn validate(scene: &Scene, queries: &[Query]) -> Result<()> {
    float_mode::require_default()?;
    require_within("queries", queries.len(), scene.limits().queries)?;
    for (index, query) in queries.iter().enumerate() {
        query.validate().map_err(|error| error.within(format!("query {index}")))?;
        if let Some(id) = query.object.filter(|&id| !scene.contains(id)) {
            return Err(Error::StaleObject(id));
        }
    }
    Ok(())
}

/// Turns batches into jobs, reusing its buffers.
#[derive(Debug)]
pub(crate) struct Planner {
    simd: Level,
    broadphase: Broadphase,
    bodies: BodySearch,
    fragments: FragmentPlanner,
    /// By object slot; all `NO_TARGET` between frames.
    target_of: Vec<u32>,
}

impl Planner {
    pub(crate) fn new(simd: Level) -> Self {
        Self {
            simd,
            broadphase: Broadphase::default(),
            bodies: BodySearch::default(),
            fragments: FragmentPlanner::default(),
            target_of: Vec::new(),
        }
    }

    /// Validates the batch and replaces `job` with its work.
    pub(crate) fn plan(&mut self, scene: &Scene, queries: &[Query], job: &mut Job) -> Result<()> {
        validate(scene, queries)?;
        self.plan_valid(scene, queries, job)
    }

    /// Refuses the batch if [`Self::plan`] would, for a backend that needs no plan.
    pub(crate) fn check(&mut self, scene: &Scene, queries: &[Query]) -> Result<()> {
        if queries.iter().any(Query::needs_bodies) {
            return self.plan(scene, queries, &mut Job::default());
        }
        validate(scene, queries)?;
        let mut pairs = 0;
        queries.chunks(queries_at_once(scene.object_count())).try_for_each(|queries| {
            pairs += self.broadphase.search(self.simd, scene, queries).len();
            require_within("pairs", pairs, scene.limits().pairs)
        })
    }

    /// [`Self::plan`] for queries that have passed [`validate`].
    pub(crate) fn plan_valid(
        &mut self,
        scene: &Scene,
        queries: &[Query],
        job: &mut Job,
    ) -> Result<()> {
        job.begin(scene, queries);
        if self.target_of.len() < scene.objects.slot_count() {
            self.target_of.resize(scene.objects.slot_count(), NO_TARGET);
        }
        let needs_bodies = queries.iter().any(Query::needs_bodies);
        let outcome = self.find_pairs(scene, queries, job).and_then(|()| match needs_bodies {
            true => self.add_cover(scene, queries, job),
            false => Ok(()),
        });
        for target in &job.targets {
            self.target_of[target.id.index()] = NO_TARGET;
        }
        if outcome.is_ok() && needs_bodies && queries.iter().any(Query::reaches_fragments) {
            return self.fragments.plan((self.simd, scene, &mut self.bodies), job, |_| true);
        }
        outcome
    }

    /// For a step: validates the batch, and replaces `job` with its cover and the pairs in which its
    /// blasts reach fragments.
    pub(crate) fn plan_fragments(
        &mut self,
        scene: &Scene,
        queries: &[Query],
        job: &mut Job,
    ) -> Result<()> {
        validate(scene, queries)?;
        job.begin(scene, queries);
        let planned = self.bodies.cover(self.simd, scene, queries).and_then(|cover| {
            job.cover = cover;
            self.fragments.plan((self.simd, scene, &mut self.bodies), job, |query| !query.is_shot())
        });
        // Of several limits, a step names the one that a frame of hits would.
        planned.or_else(|error| self.check(scene, queries).and(Err(error)))
    }

    /// Lists what shields the queries, and adds the pairs of the shots.
    fn add_cover(&mut self, scene: &Scene, queries: &[Query], job: &mut Job) -> Result<()> {
        let Some(cover) = self.bodies.cover(self.simd, scene, queries)? else { return Ok(()) };
        for (query, id) in cover.struck() {
            job.add_pair(&mut self.target_of, scene, query, id.0.index);
        }
        if !cover.shot_hits.is_empty() {
            job.pairs.sort_by_key(|pair| pair.query);
        }
        job.cover = Some(cover);
        Ok(())
    }

    fn find_pairs(&mut self, scene: &Scene, queries: &[Query], job: &mut Job) -> Result<()> {
        let at_once = queries_at_once(scene.object_count());
        for (first, queries) in (0..).step_by(at_once).zip(queries.chunks(at_once)) {
            let candidates = self.broadphase.search(self.simd, scene, queries);
            // A loop that does nothing else has many fetches from memory under way at once.
            for found in candidates {
                let object = scene.objects.at(found.object).map(|(_, object)| object);
                let ends = object.map(|object| {
                    (matches!(object.fragment_set, FragmentSet::Whole), object.layers)
                });
                std::hint::black_box((ends, self.target_of[found.object as usize]));
            }
            for found in candidates {
                job.add_pair(&mut self.target_of, scene, first + found.query, found.object);
            }
            require_within("pairs", job.pairs.len(), scene.limits().pairs)?;
        }
        Ok(())
    }
}
