//! What the phases of a step hand on to each other, for each shard of its job.

use std::ops::Range;

use fearless_simd::Level;

use super::events::RemovedFragment;
use super::lazy::LazyList;
use super::orders::{FragmentRemoval, OwnerStep};
use crate::graph::{Resolver, SpareSubgraphs, Word};
use crate::math::bounds::Aabb;
use crate::math::random::Random;
use crate::scene::FragmentSet;
use crate::state::State;
use crate::threads::Threads;
use crate::{Budget, Engine, GraphId, ObjectId, Query};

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
    /// The finer fragments that became objects in the owner's, each after its parent. Ascending.
    pub owners_finer: Vec<(ObjectId, u32)>,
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
    pub(super) fn capture_for_copy(&mut self, state: &State, engine: &Engine, owner: &OwnerStep) {
        self.capture(state, engine, &[]);
        self.owners_finer.clear();
        for (id, change) in &owner.objects {
            self.owners_finer.extend(change.finer.iter().flatten().map(|&kept| (*id, kept)));
        }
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
    /// One for each piece of several fragments, with its box in the world if it has bonds.
    pub fragment_sets: Vec<(FragmentSet, Option<Aabb>)>,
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
    /// The bonds that broke, as each object's words, and their count.
    pub bond_words: Vec<Word>,
    pub bond_count: usize,
    /// The same bonds by id.
    pub bonds: LazyList<u32>,
    /// The (bond, force) of those that snapped.
    pub snapped: Vec<(u32, f32)>,
    /// The pieces that have several fragments or that the budget may admit.
    pub pieces: Vec<ShardPiece>,
    /// Those of the pieces that have several.
    pub fragments: Vec<u32>,
    /// Every other piece: a lone fragment that is debris is one bit.
    pub debris: Vec<Word>,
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
    pub debris: Range<usize>,
    pub anchored: bool,
    pub seed: u32,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct ShardPiece {
    pub object: Option<ObjectId>,
    /// Where its fragments start in the shard's list. If it has only one, this is that fragment.
    pub first_fragment: u32,
    pub fragment_count: u32,
    pub anchored: bool,
    /// Whether it is to become an object.
    pub is_admitted: bool,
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
    /// Adds an object, whose shares reach to the ends of the lists.
    #[inline(always)]
    pub(super) fn end_object(&mut self, mut object: BrokenObject) {
        (object.bonds.end, object.snapped.end) = (self.bond_count, self.snapped.len() as u32);
        (object.pieces.end, object.debris.end) = (self.pieces.len(), self.debris.len());
        self.objects.push(object);
    }

    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.objects.clear();
        self.bond_words.clear();
        self.bond_count = 0;
        self.bonds.clear();
        self.snapped.clear();
        self.pieces.clear();
        self.fragments.clear();
        self.debris.clear();
        self.removed.clear();
        self.plan.clear();
    }
}

impl BrokenObject {
    /// Whether anything came off it.
    #[inline]
    pub(super) fn has_split(&self) -> bool {
        !(self.pieces.is_empty() && self.debris.is_empty())
    }
}

impl ShardPiece {
    /// A lone fragment, before it has a handle.
    #[inline(always)]
    pub(super) fn lone(fragment: u32, anchors: &[u32], is_admitted: bool) -> Self {
        let anchored = anchors.binary_search(&fragment).is_ok();
        Self { object: None, first_fragment: fragment, fragment_count: 1, anchored, is_admitted }
    }
}
