//! Turns a batch of queries into a job.

use std::sync::Arc;

use fearless_simd::Level;

use super::broadphase::{Broadphase, queries_at_once, validate};
use super::fragments::FragmentPlanner;
use super::job::{Job, Pair, Target};
use super::shards::Sharding;
use super::{BlastGrid, BodySearch};
use crate::cover::Cover;
use crate::limits::{CEILING, require_within};
use crate::scene::FragmentSet;
use crate::threads::Threads;
use crate::{ObjectId, Query, Result, Scene};

const NO_TARGET: u32 = u32::MAX;

/// Turns batches into jobs, reusing its buffers.
#[derive(Debug)]
pub(crate) struct Planner {
    simd: Level,
    broadphase: Broadphase,
    bodies: BodySearch,
    fragments: FragmentPlanner,
    sharding: Sharding,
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
            sharding: Sharding::default(),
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
            pairs += self.broadphase.search_unsorted(self.simd, scene, queries, |_| true).len();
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
        let needs_bodies = queries.iter().any(Query::needs_bodies);
        self.begin(job, scene, queries, needs_bodies);
        if self.target_of.len() < scene.objects.slot_count() {
            self.target_of.resize(scene.objects.slot_count(), NO_TARGET);
        }
        let placed = std::mem::take(&mut job.queries);
        let outcome = self.find_pairs(scene, &placed, job).and_then(|()| match needs_bodies {
            true => self.add_cover(scene, &placed, job),
            false => Ok(()),
        });
        job.queries = placed;
        for target in &job.targets {
            self.target_of[target.id.index()] = NO_TARGET;
        }
        if outcome.is_ok() && needs_bodies && queries.iter().any(Query::reaches_fragments) {
            return self.fragments.plan((self.simd, scene, &mut self.bodies), job, |_| true);
        }
        outcome
    }

    /// Replaces `job` with the start of a step's: its cover, and the pairs in which its blasts reach
    /// fragments. [`Self::share_out`] follows.
    pub(crate) fn begin_step(
        &mut self,
        scene: &Scene,
        queries: &[Query],
        job: &mut Job,
    ) -> Result<()> {
        require_within("queries", queries.len(), scene.limits().queries)?;
        if !queries.iter().any(Query::needs_bodies) {
            self.begin(job, scene, queries, false);
            return Ok(());
        }
        validate(scene, queries)?;
        self.begin(job, scene, queries, true);
        let planned = self.bodies.cover(self.simd, scene, job.batch()).and_then(|cover| {
            job.cover = cover;
            self.fragments.plan((self.simd, scene, &mut self.bodies), job, |query| !query.is_shot())
        });
        // Of several limits, a step names the one that a frame of hits would.
        planned.or_else(|error| self.check(scene, queries).and(Err(error)))
    }

    /// Validates a step's queries, and shares out among shards the objects that they may damage and
    /// those in the slots of `extras`. Given an empty `grid`, it puts there the blasts that crowd the
    /// scene, and may then count more pairs than the tree would.
    pub(crate) fn share_out(
        &mut self,
        threads: &Threads,
        scene: &Scene,
        (queries, grid): (&[Query], Option<&mut BlastGrid>),
        cover: Option<&Cover>,
        extras: impl Iterator<Item = u32>,
    ) -> Result<&Sharding> {
        self.sharding.search(self.simd, threads, scene, queries, grid).or_else(|error| {
            // Threads may meet errors in any order, and the first bad query is the one to report.
            validate(scene, queries).and(Err(error))
        })?;
        self.sharding.add_entries(cover, extras.zip(queries.len()..));
        self.sharding.divide(threads.count(), scene, cover);
        Ok(&self.sharding)
    }

    /// Gives an empty job its queries. Those that need bodies must be valid, and come out of the ground.
    fn begin(&mut self, job: &mut Job, scene: &Scene, queries: &[Query], needs_bodies: bool) {
        job.clear();
        match needs_bodies {
            true => job
                .queries
                .extend(queries.iter().map(|query| self.bodies.unburied(self.simd, scene, query))),
            false => job.queries.extend_from_slice(queries),
        }
        (job.batch_len, job.hit_limit) = (queries.len(), scene.limits().hits.min(CEILING));
    }

    /// Lists what shields the queries, and adds the pairs of the shots.
    fn add_cover(&mut self, scene: &Scene, queries: &[Query], job: &mut Job) -> Result<()> {
        let Some(cover) = self.bodies.cover(self.simd, scene, queries)? else { return Ok(()) };
        for (query, id) in cover.struck() {
            add_pair(job, &mut self.target_of, scene, query, id.0.index);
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
                add_pair(job, &mut self.target_of, scene, first + found.query, found.object);
            }
            require_within("pairs", job.pairs.len(), scene.limits().pairs)?;
        }
        Ok(())
    }
}

/// Adds nothing if the object has no bond to hit.
#[inline(always)]
fn add_pair(
    job: &mut Job,
    target_of: &mut [u32],
    scene: &Scene,
    query: u32,
    slot: u32,
) -> Option<()> {
    let (key, object) = scene.objects.at(slot)?;
    let target = &mut target_of[key.index as usize];
    if *target == NO_TARGET {
        let graph = &scene.graph(object.graph).ok()?.layout;
        if object.fragment_set.is_lone() || graph.bonds.is_empty() {
            return None;
        }
        let (graph, subgraph) = (Arc::clone(graph), object.fragment_set.shared());
        *target = job.targets.len() as u32;
        job.targets.push(Target {
            id: ObjectId(key),
            placement: object.placement,
            graph,
            subgraph,
            boxes: None,
        });
    }
    job.pairs.push(Pair { query, target: *target });
    Some(())
}
