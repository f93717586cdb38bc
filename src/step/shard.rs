//! What the phases of a step hand on to each other, for each shard of its job.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::events::RemovedFragment;
use super::orders::FragmentRemoval;
use crate::graph::{Resolver, SpareSubgraphs};
use crate::math::bounds::Aabb;
use crate::math::random::Random;
use crate::plan::{DamageTarget, Shard};
use crate::scene::FragmentSet;
use crate::state::{State, Weight};
use crate::threads::Threads;
use crate::{Budget, Engine, Graph, GraphId, ObjectId, Query};

/// The world's settings when the step was planned. The game may change them meanwhile.
#[derive(Debug, Default)]
pub(super) struct Rules {
    pub budget: Budget,
    pub seed: u64,
    pub frame: u64,
    pub push_time: f32,
    /// By query.
    pub tags: Vec<u64>,
    /// Whether the step follows an owner's.
    pub is_copy: bool,
    /// Those of the engine that planned it.
    pub cpu: Option<(Level, Threads)>,
}

impl Rules {
    pub(super) fn capture(&mut self, state: &State, engine: &Engine, queries: &[Query]) {
        (self.budget, self.seed, self.frame) = (state.budget, state.seed, state.frame);
        (self.push_time, self.is_copy) = (state.statics.settings.push_time, false);
        self.cpu = Some((engine.cpu.simd.level, engine.threads().clone()));
        self.tags.clear();
        self.tags.extend(queries.iter().map(|query| query.tag));
    }

    /// The owner's budget has decided already which pieces become objects.
    pub(super) fn capture_for_copy(&mut self, state: &State, engine: &Engine) {
        self.capture(state, engine, &[]);
        (self.budget, self.is_copy) = (Budget::default(), true);
    }

    pub(super) fn seed_of(&self, object: ObjectId) -> u32 {
        let mix = |seed: u64, more: u64| Random::new(seed ^ more).next_u64();
        [self.seed, self.frame, object.to_bits()].into_iter().fold(0, mix) as u32
    }
}

#[derive(Debug, Default)]
pub(crate) struct Shards {
    /// One for each shard of the job.
    pub(super) list: Vec<ShardWork>,
    pub spares: Box<SpareSubgraphs>,
    /// Scratch memory for the budget.
    pub(super) ranking: Vec<usize>,
}

/// What a shard has besides its damage and its changes.
#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(super) struct ShardWork {
    pub plan: ShardPlan,
    /// Single-fragment objects have no bonds, so their removal skips the damage pass.
    pub removed_lone: Vec<RemovedFragment>,
    /// One for each object that broke.
    pub parents_after: Vec<ParentAfterSplit>,
    /// One for each piece of several fragments.
    pub fragment_sets: Vec<FragmentSet>,
    /// The new objects that the broadphase must be told of.
    pub placed: Vec<PlacedPiece>,
    /// How many of its pieces become objects.
    pub admitted: usize,
    /// An upper bound on the blocks of bonds that the step hits or may break here.
    pub blocks: usize,
    /// The blocks of bonds in its pairs, weighted by what each costs.
    pub cost: usize,
    pub family_count: usize,
}

/// What planning adds to a shard of the job. The step's changes keep it.
#[derive(Debug, Clone, Default)]
pub(super) struct ShardPlan {
    /// One for each target.
    pub parents: Vec<Parent>,
    /// Bonds.
    pub severed: Vec<u32>,
    /// (bond, force). An object's ascend, the highest force on each bond first.
    pub snapped: Vec<(u32, f32)>,
    pub removed: Vec<FragmentRemoval>,
    /// A fragment of each island that leaves for want of an anchor.
    pub detached_islands: Vec<u32>,
    /// For each of the shard's direct damage, the query whose hit it is.
    pub direct_by: Vec<Option<u32>>,
}

/// What splitting a target needs to know, as it was when the step was planned.
#[derive(Debug, Clone)]
pub(super) struct Parent {
    pub graph: GraphId,
    pub layers: u32,
    pub materials: Resolver,
    /// In place of the graph's.
    pub anchors: Option<Arc<[u32]>>,
    /// Its shares of the lists of the shard's plan.
    pub severed: Range<u32>,
    pub snapped: Range<u32>,
    pub removed: Range<u32>,
    pub detached_islands: Range<u32>,
    /// How many of its severed bonds, at the end, a change of material left past their toughness.
    pub over_toughness: u32,
}

#[derive(Debug)]
pub(super) struct ParentAfterSplit {
    pub fragment_set: FragmentSet,
    /// How many of its pieces become objects, and the record that they share.
    pub admitted: u32,
    pub record: u32,
}

#[derive(Debug)]
pub(super) struct PlacedPiece {
    pub id: ObjectId,
    pub bounds: Aabb,
    pub layers: u32,
    pub anchored: bool,
}

/// What one thread found in one shard of the job.
#[derive(Debug, Clone, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(super) struct ShardChanges {
    /// Ascending.
    pub objects: Vec<BrokenObject>,
    pub bonds: Vec<u32>,
    /// The (bond, force) of those of `bonds` that snapped.
    pub snapped: Vec<(u32, f32)>,
    pub pieces: Vec<ShardPiece>,
    pub fragments: Vec<u32>,
    /// In any order. The commit gathers them from all shards.
    pub removed: Vec<RemovedFragment>,
    pub plan: ShardPlan,
}

/// An object that lost a bond or a fragment, and its shares of the shard's lists.
#[derive(Debug, Clone)]
pub(super) struct BrokenObject {
    pub id: ObjectId,
    /// Its position among the shard's targets.
    pub target: u32,
    pub bonds: Range<usize>,
    pub snapped: Range<u32>,
    pub pieces: Range<usize>,
    pub anchored: bool,
    pub seed: u32,
}

#[derive(Debug, Clone)]
pub(super) struct ShardPiece {
    pub object: Option<ObjectId>,
    pub first_fragment: u32,
    pub fragment_count: u32,
    pub anchored: bool,
    /// Whether it is to become an object.
    pub is_admitted: bool,
    pub weight: Weight,
}

/// An object that lost a bond or a fragment, with all that its committed step kept of it.
#[derive(Clone, Copy)]
pub(super) struct Broken<'a> {
    pub shard: &'a Shard,
    pub out: &'a ShardChanges,
    pub object: &'a BrokenObject,
}

/// One target's share of a list.
#[inline]
pub(super) fn share<'a, T>(list: &'a [T], range: &Range<u32>) -> &'a [T] {
    &list[range.start as usize..range.end as usize]
}

impl Shards {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        for work in &mut self.list {
            work.plan.clear();
            work.removed_lone.clear();
            work.parents_after.clear();
            work.fragment_sets.clear();
            work.placed.clear();
            (work.admitted, work.blocks, work.cost, work.family_count) = (0, 0, 0, 0);
        }
    }
}

impl ShardPlan {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.parents.clear();
        self.severed.clear();
        self.snapped.clear();
        self.removed.clear();
        self.detached_islands.clear();
        self.direct_by.clear();
    }
}

impl ShardChanges {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.objects.clear();
        self.bonds.clear();
        self.snapped.clear();
        self.pieces.clear();
        self.fragments.clear();
        self.removed.clear();
        self.plan.clear();
    }
}

impl ShardPiece {
    /// Its share of its shard's fragments.
    #[inline]
    pub(super) fn fragments<'a>(&self, all: &'a [u32]) -> &'a [u32] {
        &all[self.first_fragment as usize..][..self.fragment_count as usize]
    }
}

impl<'a> Broken<'a> {
    #[inline]
    pub(super) fn target(self) -> &'a DamageTarget {
        &self.shard.targets[self.object.target as usize]
    }

    pub(super) fn parent(self) -> &'a Parent {
        &self.out.plan.parents[self.object.target as usize]
    }

    pub(super) fn graph(self) -> &'a Graph {
        self.shard.graph_of(self.target())
    }

    /// Ascending.
    #[inline]
    pub(super) fn bonds(self) -> &'a [u32] {
        &self.out.bonds[self.object.bonds.clone()]
    }

    /// The (bond, force) of those of its bonds that snapped, ascending.
    pub(super) fn snapped(self) -> &'a [(u32, f32)] {
        share(&self.out.snapped, &self.object.snapped)
    }

    pub(super) fn has_snapped(self, bond: u32) -> bool {
        self.snapped().binary_search_by_key(&bond, |&(bond, _)| bond).is_ok()
    }

    /// Each piece and its fragments.
    #[inline]
    pub(super) fn pieces(
        self,
    ) -> impl ExactSizeIterator<Item = (&'a ShardPiece, &'a [u32])> + Clone {
        let pieces = self.out.pieces[self.object.pieces.clone()].iter();
        pieces.map(move |piece| (piece, piece.fragments(&self.out.fragments)))
    }

    /// Lists each fragment that left, ascending, with the object that took it: `None` for debris.
    pub(super) fn list_takers(self, takers: &mut Vec<(u32, Option<ObjectId>)>) {
        takers.clear();
        for (piece, fragments) in self.pieces() {
            takers.extend(fragments.iter().map(|&fragment| (fragment, piece.object)));
        }
        takers.sort_unstable();
    }
}
