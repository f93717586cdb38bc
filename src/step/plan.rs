//! Turns a batch of queries, and the orders on single objects, into a step's job.

use super::events::RemovedFragment;
use super::fragments::Reached;
use super::orders::{Action, Order, Orders, Requester, Requests, highest_force_first};
use super::shard::{Parent, ShardPlan, ShardWork, Shards};
use super::stress::Collapse;
use crate::cover::Cover;
use crate::damage::Strength;
use crate::engine;
use crate::graph::BLOCK;
use crate::limits::CEILING;
use crate::plan::{BlastCounts, COVER_COST, DamageTarget, GridPlace, PAIR_COST, Shard, SlotEntry};
use crate::scene::{FragmentSet, Object};
use crate::spares::Spare;
use crate::state::State;
use crate::{Engine, Limits, LinkId, ObjectId, Result, Scene};

/// Entries whose objects are fetched from memory together.
const ENTRIES_AT_ONCE: usize = 32;

#[derive(Debug, Default)]
pub(super) struct ShardFiller {
    orders: Orders,
    /// One for each thread.
    scratch: Vec<Scratch>,
}

#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
struct Scratch {
    merged: Vec<SlotEntry>,
    /// By graph slot, a position in the shard's graphs. It holds only if the graph there agrees.
    graph_at: Vec<u32>,
    graph_slots: Vec<u32>,
}

/// A step whose solves and whose hits on fragments have been planned.
pub(super) struct Planning<'a> {
    pub state: &'a State,
    pub engine: &'a mut Engine,
    pub work: &'a mut engine::Step,
    pub shards: &'a mut Shards,
    pub filler: &'a mut ShardFiller,
    pub reached: &'a mut Reached,
    pub collapse: &'a Collapse,
}

impl ShardFiller {
    pub(super) fn snapped_links(&self) -> &[(LinkId, f32)] {
        &self.orders.snapped_links
    }

    /// The objects that may break other than by a query's damage. They may repeat.
    pub(super) fn ordered_objects(&self) -> impl Iterator<Item = ObjectId> {
        let orders = self.orders.list.iter();
        orders.filter(|order| !matches!(order.action, Action::Damage(_))).map(|order| order.object)
    }
}

impl Planning<'_> {
    /// Replaces the job's shards. Returns a bound on the blocks of bonds and fragments that it hits or breaks.
    pub(super) fn plan(&mut self, requests: Requests) -> Result<usize> {
        let (planned, limits) = (self.fill_shards(requests, true), self.state.scene().limits());
        // A grid counts more pairs than the tree, by which the limits go.
        let is_within_limits = planned.as_ref().is_ok_and(|&blocks| blocks <= sure_blocks(limits));
        if is_within_limits || self.work.job.grid.is_empty() {
            planned
        } else {
            self.fill_shards(requests, false)
        }
    }

    fn fill_shards(&mut self, requests: Requests, may_use_grid: bool) -> Result<usize> {
        let Self { state, engine, work, shards, filler, reached, collapse } = self;
        let (ShardFiller { orders, scratch }, scene) = (&mut **filler, state.scene());
        shards.clear();
        work.job.shards.iter_mut().for_each(Shard::clear);
        work.job.grid.clear();
        reached.list(scene, work.fragment_hits(), requests.source.crushed());
        orders.list(requests);
        for &(id, fragment) in collapse.detached_islands() {
            orders.push(id, Action::Detach(fragment));
        }
        reached
            .crushable()
            .chain(collapse.solved())
            .for_each(|id| orders.push(id, Action::MayBreak));

        let (Engine { planner, cpu, .. }, job) = (&mut **engine, &mut work.job);
        let (threads, orders) = (&cpu.threads, &orders.list[..]);
        let cover = job.cover.as_deref().filter(|_| !requests.queries.is_empty());
        let slots = orders.iter().map(|order| order.object.0.index);
        // The job has the queries where they act, which for a shallow blast is out of the ground.
        let placed = &job.queries[..requests.queries.len()];
        let grid = may_use_grid.then_some(&mut job.grid);
        let sharding = planner.share_out(threads, scene, (placed, grid), cover, slots)?;

        let (shards, count) = (&mut shards.list, sharding.shard_count());
        (work.pairs, job.threads) = (sharding.pairs(), sharding.threads());
        job.shards.resize_with(count.max(job.shards.len()), Shard::default);
        shards.resize_with(job.shards.len().max(shards.len()), ShardWork::default);
        scratch.resize_with(threads.count(), Scratch::default);
        let tasks = job.shards.iter_mut().zip(shards.iter_mut()).take(count).enumerate();
        let members = scratch.iter_mut().take(job.threads);
        threads.share_all(members, tasks, |scratch, (index, (shard, work))| {
            let Scratch { merged, graph_at, graph_slots } = scratch;
            graph_slots.clear();
            graph_at.resize(scene.graphs.slot_count().max(graph_at.len()), 0);
            let counts = &sharding.counts;
            let one = OneShard {
                scene,
                requests,
                cover,
                counts,
                orders,
                graph_at,
                graph_slots,
                shard,
                work,
            };
            one.fill(sharding.entries(index, merged));
        });
        job.family_count = shards.iter().map(|shard| shard.family_count).max().unwrap_or(0);
        let rest = PAIR_COST * work.pairs + requests.damage.len() / 8 + job.work();
        work.work = shards.iter().map(|shard| shard.cost).fold(rest, usize::saturating_add);
        let blocks = shards.iter().map(|shard| shard.blocks);
        Ok(blocks.fold(work.fragment_hits().block_count(), usize::saturating_add))
    }
}

/// A step of no more blocks of bonds passes no limit on its hits or its bonds.
pub(super) fn sure_blocks(limits: &Limits) -> usize {
    limits.hits.min(limits.step_bonds).min(CEILING) / BLOCK
}

/// Fills one shard, which is empty.
struct OneShard<'a> {
    scene: &'a Scene,
    requests: Requests<'a>,
    cover: Option<&'a Cover>,
    counts: &'a BlastCounts,
    orders: &'a [Order],
    graph_at: &'a mut [u32],
    graph_slots: &'a mut Vec<u32>,
    shard: &'a mut Shard,
    work: &'a mut ShardWork,
}

impl OneShard<'_> {
    fn fill(mut self, entries: &[SlotEntry]) {
        let (scene, mut fetched, mut done) = (self.scene, 0, 0);
        for of_slot in entries.chunk_by(|a, b| a.slot() == b.slot()) {
            if done + ENTRIES_AT_ONCE >= fetched && fetched < entries.len() {
                // A loop that does nothing else has many fetches from memory under way at once.
                let from = fetched;
                fetched = entries.len().min(done + 2 * ENTRIES_AT_ONCE);
                let soon = entries[from..fetched].chunk_by(|a, b| a.slot() == b.slot());
                let soon = soon.filter_map(|of_slot| scene.objects.at(of_slot[0].slot()));
                for (_, object) in soon {
                    scene.records.prefetch(object.record);
                    if let FragmentSet::Subgraph(subgraph) = &object.fragment_set {
                        subgraph.prefetch();
                    }
                }
            }
            done += of_slot.len();
            if let Some((key, object)) = scene.objects.at(of_slot[0].slot()) {
                self.add(ObjectId(key), object, of_slot);
            }
        }
    }

    /// Makes a target of the object, if the step can do anything to it.
    #[inline]
    fn add(&mut self, id: ObjectId, object: &Object, entries: &[SlotEntry]) -> Option<()> {
        let Self { scene, requests, cover, shard, work, .. } = self;
        let graph = scene.graph(object.graph).ok()?;
        let Some(subgraph) = object.fragment_set.subgraph(&graph.layout) else {
            return self.add_lone(id, object, entries);
        };
        let (materials, blocks) = (scene.resolver(object), subgraph.counts().bonds);
        let strength = Strength::of(graph, &materials);
        let can_break = !strength.is_unbreakable() && !materials.is_invulnerable && blocks > 0;
        let ends = |shard: &Shard, plan: &ShardPlan| {
            let ShardPlan { severed, snapped, removed, detached_islands, .. } = plan;
            let (queries, direct) = (shard.queries.len(), shard.direct.len());
            [queries, direct, severed.len(), snapped.len(), removed.len(), detached_islands.len()]
        };
        let plan = &mut work.plan;
        let mut anchors = scene.overrides(object).and_then(|set| set.anchors.clone());
        let (starts, mut may_break, mut over_toughness) = (ends(shard, plan), false, 0);
        let (mut entries, mut in_grid) = (entries, GridPlace::default());
        if let Some(cells) = entries.last().and_then(|last| last.cells()) {
            let place = self.counts.place(cells);
            let blocks = blocks.saturating_mul(place.blasts as usize);
            (work.blocks, work.cost) =
                (work.blocks.saturating_add(blocks), work.cost.saturating_add(blocks));
            in_grid = if can_break { place } else { in_grid };
            entries.split_off_last();
        }
        for number in entries.iter().map(|entry| entry.number()) {
            let Some(order) = (number as usize).checked_sub(requests.queries.len()) else {
                work.blocks = work.blocks.saturating_add(blocks);
                let cost = match cover {
                    Some(_) if requests.queries[number as usize].is_shot() => 0,
                    Some(cover) if cover.occluders(number).is_some() => blocks * COVER_COST,
                    _ => blocks,
                };
                work.cost = work.cost.saturating_add(cost);
                shard.queries.extend(can_break.then_some(number));
                continue;
            };
            // The order's object may have been removed, and another may have its slot.
            let Some(order) = self.orders.get(order).filter(|order| order.object == id) else {
                continue;
            };
            match order.action {
                Action::Damage(ref run) => {
                    let run = requests.damage[run.clone()].iter();
                    for due in run.filter(|due| can_break && subgraph.is_intact(due.bond)) {
                        shard.direct.push((due.bond, due.damage));
                        plan.direct_by.push(due.query);
                    }
                }
                Action::Sever(bond) => plan.severed.push(bond),
                Action::OverToughness(_) | Action::Snap(..) if materials.is_invulnerable => {}
                Action::OverToughness(bond) => {
                    plan.severed.push(bond);
                    over_toughness += 1;
                }
                Action::Remove(removal) => {
                    plan.removed.extend(subgraph.has_fragment(removal.fragment).then_some(removal));
                }
                Action::Snap(bond, force) => plan.snapped.push((bond, force)),
                Action::Detach(fragment) => plan.detached_islands.push(fragment),
                Action::MayBreak => may_break = true,
                Action::Follow(at) => {
                    let Requester::Owner(owner) = requests.source else { continue };
                    let (_, change) = &owner.objects[at];
                    plan.severed.extend(&change.broken);
                    plan.snapped.extend(&change.snapped);
                    plan.removed.extend(&change.removed);
                    plan.detached_islands.extend(&change.detached_islands);
                    (anchors, may_break) = (Some(change.anchors[..].into()), true);
                }
            }
        }
        let ends = ends(shard, plan);
        if ends == starts && in_grid.blasts == 0 && !may_break {
            return None;
        }
        if may_break || ends[1..] != starts[1..] {
            work.blocks = work.blocks.saturating_add(blocks);
        }
        highest_force_first(&mut plan.snapped[starts[3]..]);
        let [queries, direct, severed, snapped, removed, detached_islands] =
            [0, 1, 2, 3, 4, 5].map(|at| starts[at] as u32..ends[at] as u32);

        let at = &mut self.graph_at[object.graph.index()];
        if self.graph_slots.get(*at as usize) != Some(&object.graph.0.index) {
            *at = shard.graphs.len() as u32;
            self.graph_slots.push(object.graph.0.index);
            shard.graphs.push(graph.clone());
        }
        let (family, placement) = (scene.family(object), object.placement);
        let subgraph = object.fragment_set.shared();
        let target = DamageTarget {
            id,
            placement,
            graph: *at,
            subgraph,
            anchors,
            family,
            strength,
            queries,
            in_grid,
            direct,
        };
        shard.targets.push(target);
        work.family_count = work.family_count.max(family.index() + 1);
        plan.parents.push(Parent {
            graph: object.graph,
            layers: object.layers,
            materials,
            severed,
            snapped,
            removed,
            detached_islands,
            over_toughness,
        });
        Some(())
    }

    /// A single fragment has no bonds to damage, and can only be removed.
    fn add_lone(&mut self, id: ObjectId, object: &Object, entries: &[SlotEntry]) -> Option<()> {
        let removals = entries.iter().filter_map(|entry| {
            let order = (entry.number() as usize).checked_sub(self.requests.queries.len())?;
            let order = self.orders.get(order)?;
            let removal = match (&order.action, self.requests.source) {
                _ if order.object != id => return None,
                (&Action::Remove(removal), _) => removal,
                (&Action::Follow(at), Requester::Owner(owner)) => {
                    *owner.objects[at].1.removed.first()?
                }
                _ => return None,
            };
            object.fragment_set.has_fragment(removal.fragment).then_some(removal)
        });
        let removal = removals.min()?;
        let (graph, materials) =
            (self.scene.graph(object.graph).ok()?, self.scene.resolver(object));
        let removed = removal.describe(id, &object.placement, graph, &materials);
        self.work.removed_lone.push(RemovedFragment { was_last: true, ..removed });
        Some(())
    }
}
