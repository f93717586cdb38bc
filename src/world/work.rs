//! All that a step needs between its planning and its commit. It borrows nothing from the world,
//! so it can run while the caller goes on.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::changes::Changes;
use super::collapse::{Collapse, overloaded_of};
use super::impulses::Impulses;
use super::planning::{Order, Planning};
use super::pushes::Pusher;
use super::reached::Reached;
use super::split::{SplitRules, SplitScratch, SplitTask};
use crate::backend::cpu::DamageAccumulator;
use crate::engine::{Breaks, DamageStore, Dealing, Step};
use crate::graph::{NewlyBroken, SpareSubgraphs};
use crate::math::bounds::Aabb;
use crate::plan::Sharder;
use crate::scene::FragmentSet;
use crate::spares::Spare;
use crate::threads::{Threads, Work};
use crate::{Cause, GraphId, LinkId, Material, ObjectId, Removal, RemovedFragment, ShotPath};

/// How early a target's memory is asked for.
const TARGETS_AHEAD: usize = 3;

#[derive(Debug, Default)]
pub(super) struct StepWork {
    /// The world's damage. It is here so that nothing can reach it while a step is changing it.
    pub store: DamageStore,
    pub step: Step,
    pub rules: SplitRules,
    /// The links that snap, ascending, the highest force on each first.
    pub snapped_links: Vec<(LinkId, f32)>,
    pub reached: Reached,
    pub impulses: Impulses,
    pub pusher: Pusher,
    pub collapse: Collapse,
    /// With their materials in effect.
    pub shots: Vec<ShotPath>,
    /// One for each shard of the job.
    pub shards: Vec<ShardWork>,
    pub changes: Changes,
    pub sharder: Sharder,
    pub orders: Vec<Order>,
    pub ranking: Vec<usize>,
    /// One for each thread.
    pub scratch: Vec<Scratch>,
    pub spares: Box<SpareSubgraphs>,
    /// Those of the engine that planned it.
    pub cpu: Option<(Level, Threads)>,
}

#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(super) struct Scratch {
    pub planning: Planning,
    accumulator: DamageAccumulator,
    removed: Vec<(u32, Removal)>,
    split: SplitScratch,
}

/// What a shard has besides its damage and its changes.
#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(super) struct ShardWork {
    pub plan: ShardPlan,
    /// The objects of one fragment that are removed. They are no targets.
    pub removed_lone: Vec<RemovedFragment>,
    /// One for each object that broke.
    pub remains: Vec<Remains>,
    /// One for each piece of several fragments.
    pub fragment_sets: Vec<FragmentSet>,
    /// The new objects that the broadphase must be told of, with their layers.
    pub placed: Vec<(ObjectId, Aabb, u32)>,
    /// How many of its pieces become objects.
    pub admitted: usize,
    /// The blocks of bonds in all its pairs, breakable or not.
    pub blocks: usize,
    /// The same, weighted by what each costs.
    pub cost: usize,
    pub family_count: usize,
}

/// What planning adds to a shard of the job. The step's changes keep it.
#[derive(Debug, Clone, Default)]
pub(super) struct ShardPlan {
    /// One for each target.
    pub parents: Vec<Parent>,
    pub severed: Vec<u32>,
    /// One for each of `severed`.
    pub severed_by: Vec<Cause>,
    /// (bond, force). An object's ascend, the highest force on each bond first.
    pub snapped: Vec<(u32, f32)>,
    /// Fragments.
    pub removed: Vec<(u32, Removal)>,
    /// A fragment of each island that leaves for want of an anchor.
    pub shed: Vec<u32>,
    /// For each of the shard's direct damage, the query whose hit it is.
    pub direct_by: Vec<Option<u32>>,
}

impl ShardPlan {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.parents.clear();
        self.severed.clear();
        self.severed_by.clear();
        self.snapped.clear();
        self.removed.clear();
        self.shed.clear();
        self.direct_by.clear();
    }
}

/// One target's share of a list.
#[inline]
pub(super) fn share<'a, T>(list: &'a [T], own: &Range<u32>) -> &'a [T] {
    &list[own.start as usize..own.end as usize]
}

/// What splitting a target needs to know, as it was when the step was planned.
#[derive(Debug, Clone)]
pub(super) struct Parent {
    pub graph: GraphId,
    pub layers: u32,
    /// In effect.
    pub material: Material,
    /// In place of the graph's.
    pub anchors: Option<Arc<[u32]>>,
    /// Its shares of the shard's lists.
    pub severed: Range<u32>,
    pub snapped: Range<u32>,
    pub removed: Range<u32>,
    pub shed: Range<u32>,
}

/// What an object that broke is left with.
#[derive(Debug)]
pub(super) struct Remains {
    /// Its position among the shard's targets.
    pub target: u32,
    pub fragment_set: FragmentSet,
    /// How many of its pieces become objects, and the record that they share.
    pub admitted: u32,
    pub record: u32,
}

impl ShardWork {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.plan.clear();
        self.removed_lone.clear();
        self.remains.clear();
        self.fragment_sets.clear();
        self.placed.clear();
        (self.admitted, self.blocks, self.cost, self.family_count) = (0, 0, 0, 0);
    }
}

impl StepWork {
    /// Lets go of a step that will not be committed.
    pub(super) fn discard(&mut self) {
        self.clear_job();
        self.clear_side_work();
    }

    /// Lets go of all that is planned before the job: hits on fragments, and solves.
    pub(super) fn clear_side_work(&mut self) {
        self.step.fragments.clear();
        self.step.stress.clear();
        self.collapse.clear();
        self.reached.clear();
        self.shots.clear();
    }

    pub(super) fn clear_job(&mut self) {
        self.step.job.cover = None;
        self.step.job.shards.iter_mut().for_each(|shard| shard.clear());
        self.shards.iter_mut().for_each(ShardWork::clear);
    }
}

impl Work for StepWork {
    /// Deals the damage, unless a device has, and splits each object while it is still in the cache.
    fn run(&mut self) {
        self.step.fragments.run();
        self.reached.crush(&self.step.fragments);
        self.impulses.find(&self.step.fragments, &self.reached);
        self.step.stress.run();
        self.collapse.conclude(&self.step.stress, self.rules.frame);
        let Self {
            store,
            step,
            rules,
            reached,
            collapse,
            shards,
            changes,
            scratch,
            spares,
            cpu,
            ..
        } = self;
        let (Some((simd, threads)), Step { job, dealing, breaks, .. }) = (cpu, step) else {
            return;
        };
        // The last step's job is let go of only now, in time for this one to reuse its memory.
        changes.job.cover = None;
        let kept = changes.job.shards.iter_mut().zip(&mut changes.shards);
        let kept = kept.filter(|(shard, _)| !shard.targets.is_empty());
        threads.share_all(0..changes.job.threads, kept, |_, (shard, out)| {
            let old = shard.targets.drain(..).filter_map(|target| target.subgraph);
            old.for_each(|subgraph| spares.put(subgraph));
            out.plan.clear();
        });
        changes.clear();
        changes.shards.resize_with(job.shards.len().max(changes.shards.len()), Default::default);
        breaks.resize_with(job.shards.len().max(breaks.len()), Breaks::default);
        let tasks = job.shards.iter().zip(breaks).zip(shards.iter_mut().zip(&mut changes.shards));
        let tasks = tasks.filter(|((shard, _), _)| !shard.targets.is_empty());
        let members = scratch.iter_mut().take(job.threads);
        threads.share_all(members, tasks, |scratch, ((shard, breaks), (work, out))| {
            breaks.sort();
            for (index, target) in (0..).zip(&shard.targets) {
                if let Some(soon) = shard.targets.get(index as usize + TARGETS_AHEAD) {
                    store.families().prefetch(soon.family);
                    soon.subgraph.iter().for_each(Spare::prefetch);
                }
                let filled = match dealing {
                    Dealing::Dealt => NewlyBroken { bonds: breaks.of(index), places: None },
                    _ => scratch.accumulator.deal(*simd, (job, shard, target), store.families()),
                };
                let parent = &work.plan.parents[index as usize];
                let removed = &mut scratch.removed;
                removed.clear();
                removed.extend_from_slice(share(&work.plan.removed, &parent.removed));
                removed.extend(reached.crushed_of(target.id));
                let overloaded = overloaded_of(&collapse.overloaded, target.id);
                if !(filled.bonds.is_empty()
                    && overloaded.is_empty()
                    && parent.shed.is_empty()
                    && removed.is_empty()
                    && parent.severed.is_empty()
                    && parent.snapped.is_empty())
                {
                    let graph = shard.graph_of(target);
                    let task = SplitTask {
                        index,
                        target,
                        graph,
                        filled,
                        removed,
                        overloaded,
                        rules,
                        spares,
                    };
                    task.run(*simd, &mut scratch.split, work, out);
                }
            }
        });
    }
}

/// Keeps a fragment set's memory for another, if nothing else has it.
#[inline]
pub(super) fn recycle(fragment_set: FragmentSet, spares: &SpareSubgraphs) {
    if let FragmentSet::Subgraph(subgraph) = fragment_set {
        spares.put(subgraph);
    }
}
