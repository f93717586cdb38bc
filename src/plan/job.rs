//! One frame's work, after the broadphase.

use std::sync::Arc;

use fearless_simd::Level;

use super::broadphase::{Broadphase, queries_at_once};
use crate::graph::{Baked, Subgraph};
use crate::limits::{CEILING, require_within};
use crate::math::float_mode;
use crate::query::LocalQuery;
use crate::scene::{Extent, Object};
use crate::{Error, ObjectId, Placement, Query, Result, Scene};

const NO_TARGET: u32 = u32::MAX;
/// A pair's fixed cost, in blocks of bonds.
pub(crate) const PAIR_COST: usize = 4;

/// An object as it was when the frame was planned.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub id: ObjectId,
    pub placement: Placement,
    pub graph: Arc<Baked>,
    /// `None` while the object is whole and intact.
    pub subgraph: Option<Arc<Subgraph>>,
}

impl Target {
    /// `None` for a lone fragment, which has no bond to hit.
    #[inline(always)]
    fn new(scene: &Scene, id: ObjectId, object: &Object) -> Option<Self> {
        let subgraph = match &object.extent {
            Extent::Whole => None,
            Extent::Fragment(_) => return None,
            Extent::Subgraph(subgraph) => Some(Arc::clone(subgraph)),
        };
        let graph = scene.graph(object.graph).ok()?.baked.clone();
        Some(Self { id, placement: object.placement, graph, subgraph })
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
    pub queries: Vec<Query>,
    /// Each object once, in no particular order.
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

    /// An estimate of one pair's cost, in blocks of bonds.
    #[inline]
    pub(crate) fn work_of(&self, pair: Pair) -> usize {
        self.targets[pair.target as usize].block_count() + PAIR_COST
    }

    /// [`Self::work_of`] all the pairs.
    pub(crate) fn work(&self) -> usize {
        self.pairs.iter().map(|&pair| self.work_of(pair)).sum()
    }

    /// Lets go of the graphs and subgraphs, and keeps the buffers.
    pub(crate) fn clear(&mut self) {
        self.queries.clear();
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
    /// By object slot; all `NO_TARGET` between frames.
    target_of: Vec<u32>,
}

impl Planner {
    pub(crate) fn new(simd: Level) -> Self {
        Self { simd, broadphase: Broadphase::default(), target_of: Vec::new() }
    }

    /// Validates the batch and replaces `job` with its work.
    pub(crate) fn plan(&mut self, scene: &Scene, queries: &[Query], job: &mut Job) -> Result<()> {
        validate(scene, queries)?;
        self.plan_valid(scene, queries, job)
    }

    /// Refuses the batch if [`Self::plan`] would, for a backend that needs no plan.
    pub(crate) fn check(&mut self, scene: &Scene, queries: &[Query]) -> Result<()> {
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
        job.clear();
        job.queries.extend_from_slice(queries);
        job.hit_limit = scene.limits().hits.min(CEILING);
        if self.target_of.len() < scene.objects.slot_count() {
            self.target_of.resize(scene.objects.slot_count(), NO_TARGET);
        }
        let outcome = self.find_pairs(scene, queries, job);
        for target in &job.targets {
            self.target_of[target.id.index()] = NO_TARGET;
        }
        outcome
    }

    fn find_pairs(&mut self, scene: &Scene, queries: &[Query], job: &mut Job) -> Result<()> {
        let at_once = queries_at_once(scene.object_count());
        for (first, queries) in (0..).step_by(at_once).zip(queries.chunks(at_once)) {
            let candidates = self.broadphase.search(self.simd, scene, queries);
            // A loop that does nothing else has many fetches from memory under way at once.
            for found in candidates {
                let object = scene.objects.at(found.object).map(|(_, object)| object);
                let ends =
                    object.map(|object| (matches!(object.extent, Extent::Whole), object.layers));
                std::hint::black_box((ends, self.target_of[found.object as usize]));
            }
            for found in candidates {
                let Some((key, object)) = scene.objects.at(found.object) else { continue };
                let target = &mut self.target_of[key.index as usize];
                if *target == NO_TARGET {
                    let Some(new) = Target::new(scene, ObjectId(key), object) else { continue };
                    job.targets.push(new);
                    *target = job.targets.len() as u32 - 1;
                }
                job.pairs.push(Pair { query: first + found.query, target: *target });
            }
            require_within("pairs", job.pairs.len(), scene.limits().pairs)?;
        }
        Ok(())
    }
}
