//! Turns a batch of queries, and what the caller has asked for, into a step's job.

use std::ops::Range;
use std::sync::Arc;

use super::pending::BondDamage;
use super::state::State;
use super::work::{Parent, ShardPlan, ShardWork, StepWork};
use crate::cover::Cover;
use crate::damage::{DamageTarget, Shard};
use crate::plan::{COVER_COST, Entry, PAIR_COST};
use crate::scene::{FragmentSet, Object};
use crate::{Cause, Engine, Joint, ObjectId, Query, Removal, RemovedFragment, Result};

/// Entries whose objects are fetched from memory together.
const ENTRIES_AT_ONCE: usize = 32;

/// What a step is asked to do.
#[derive(Clone, Copy, Default)]
pub(super) struct Requests<'a> {
    /// Those that deal damage to bonds: the whole batch, or none of it.
    pub queries: &'a [Query],
    pub damage: &'a [BondDamage],
    /// Lists of bonds. Of several causes for one bond, the first is given.
    pub severed: &'a [(&'a [(ObjectId, u32)], Cause)],
    /// Fragments.
    pub removed: &'a [(ObjectId, u32, Removal)],
    pub snapped: &'a [(Joint, f32)],
    /// A fragment of each of a graph's own islands that is to leave its object whole.
    pub shed: &'a [(ObjectId, u32)],
}

/// A request on one object that is not a query.
#[derive(Debug)]
pub(super) struct Order(ObjectId, Action);

#[derive(Debug)]
enum Action {
    /// A run of [`Requests::damage`].
    Damage(Range<usize>),
    Sever(u32, Cause),
    Remove(u32, Removal),
    Snap(u32, f32),
    Shed(u32),
    /// Be a target, since hits or stresses that are not known yet may break it.
    MayBreak,
}

/// One thread's scratch memory.
#[derive(Debug, Default)]
pub(super) struct Planning {
    merged: Vec<Entry>,
    /// By graph slot, a position in the shard's graphs. It holds only if the graph there agrees.
    graph_at: Vec<u32>,
    graph_slots: Vec<u32>,
}

impl StepWork {
    /// Replaces the job, and returns the blocks of bonds and fragments in its pairs. It changes no state.
    pub(super) fn plan(
        &mut self,
        state: &State,
        engine: &Engine,
        requests: Requests,
    ) -> Result<usize> {
        self.clear_job();
        self.list_orders(requests);
        let Self { step, shards, sharder, orders, scratch, cpu, .. } = self;
        let (simd, threads) = cpu.insert((engine.cpu.simd.level, engine.threads().clone()));
        let extras = orders.iter().map(|order| order.0.0.index);
        let cover = step.fragments.job.cover.as_ref().filter(|_| !requests.queries.is_empty());
        step.job.cover = cover.cloned();
        let cover = cover.map(|cover| &**cover);
        step.pairs =
            sharder.plan((*simd, threads), &state.scene, (requests.queries, cover), extras)?;

        let (job, count) = (&mut step.job, sharder.shard_count());
        job.threads = sharder.threads();
        job.queries.clear();
        job.queries.extend_from_slice(requests.queries);
        job.shards.resize_with(count.max(job.shards.len()), Shard::default);
        shards.resize_with(job.shards.len().max(shards.len()), ShardWork::default);
        scratch.resize_with(threads.count(), Default::default);
        let tasks = job.shards.iter_mut().zip(shards.iter_mut()).take(count).enumerate();
        threads.share_all(
            scratch.iter_mut().take(job.threads),
            tasks,
            |scratch, (index, (shard, work))| {
                let Planning { merged, graph_at, graph_slots } = &mut scratch.planning;
                graph_slots.clear();
                graph_at.resize(state.scene.graphs.slot_count().max(graph_at.len()), 0);
                let filler =
                    Filler { state, requests, cover, orders, graph_at, graph_slots, shard, work };
                filler.fill(sharder.entries(index, merged));
            },
        );
        job.family_count = shards.iter().map(|shard| shard.family_count).max().unwrap_or(0);
        let rest = PAIR_COST * step.pairs + requests.damage.len() / 8 + step.fragments.job.work();
        step.work = shards.iter().map(|shard| shard.cost).fold(rest, usize::saturating_add);
        let blocks = shards.iter().map(|shard| shard.blocks);
        Ok(blocks.fold(step.fragments.block_count(), usize::saturating_add))
    }

    fn list_orders(&mut self, requests: Requests) {
        let Self { orders, snapped_links, reached, collapse, .. } = self;
        orders.clear();
        snapped_links.clear();
        let mut first = 0;
        for run in requests.damage.chunk_by(|a, b| a.object == b.object) {
            orders.push(Order(run[0].object, Action::Damage(first..first + run.len())));
            first += run.len();
        }
        for &(severed, cause) in requests.severed {
            orders.extend(severed.iter().map(|&(id, bond)| Order(id, Action::Sever(bond, cause))));
        }
        let removed = requests.removed.iter();
        orders.extend(removed.map(|&(id, fragment, why)| Order(id, Action::Remove(fragment, why))));
        orders
            .extend(requests.shed.iter().map(|&(id, fragment)| Order(id, Action::Shed(fragment))));
        let overloaded = collapse.overloaded.iter().map(|own| own.0);
        let at_risk = reached.crushable().chain(collapse.schedule.solved()).chain(overloaded);
        orders.extend(at_risk.map(|id| Order(id, Action::MayBreak)));
        for &(joint, force) in requests.snapped {
            match joint {
                Joint::Bond(object, bond) => orders.push(Order(object, Action::Snap(bond, force))),
                Joint::Link(link) => snapped_links.push((link, force)),
            }
        }
        highest_force_first(snapped_links);
    }
}

/// The repeats then find the joint gone.
fn highest_force_first<J: Ord>(snapped: &mut [(J, f32)]) {
    snapped.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
}

/// Fills one shard, which is empty.
struct Filler<'a> {
    state: &'a State,
    requests: Requests<'a>,
    cover: Option<&'a Cover>,
    orders: &'a [Order],
    graph_at: &'a mut [u32],
    graph_slots: &'a mut Vec<u32>,
    shard: &'a mut Shard,
    work: &'a mut ShardWork,
}

impl Filler<'_> {
    fn fill(mut self, entries: &[Entry]) {
        let (objects, mut fetched) = (&self.state.scene.objects, 0);
        let mut done = 0;
        for own in entries.chunk_by(|a, b| a.slot() == b.slot()) {
            if done >= fetched {
                // A loop that does nothing else has many fetches from memory under way at once.
                fetched = entries.len().min(done + ENTRIES_AT_ONCE);
                for (_, object) in
                    entries[done..fetched].iter().filter_map(|e| objects.at(e.slot()))
                {
                    std::hint::black_box((
                        object.layers,
                        self.state.records.get(object.record).family,
                    ));
                }
            }
            done += own.len();
            if let Some((key, object)) = objects.at(own[0].slot()) {
                self.add(ObjectId(key), object, own);
            }
        }
    }

    /// Makes a target of the object, if the step can do anything to it.
    #[inline]
    fn add(&mut self, id: ObjectId, object: &Object, entries: &[Entry]) -> Option<()> {
        let Self { state, requests, cover, shard, work, .. } = self;
        let graph = state.scene.graph(object.graph).ok()?;
        let Some(subgraph) = object.fragment_set.subgraph(&graph.layout) else {
            return self.add_lone(id, object, entries);
        };
        let (own, material) = (state.records.get(object.record), state.material_in_effect(object));
        let strength = own.strength(graph, material);
        let can_break = !strength.is_unbreakable() && subgraph.counts().bonds > 0;
        let ends = |shard: &Shard, plan: &ShardPlan| {
            let ShardPlan { severed, snapped, removed, shed, .. } = plan;
            [
                shard.queries.len(),
                shard.direct.len(),
                severed.len(),
                snapped.len(),
                removed.len(),
                shed.len(),
            ]
        };
        let plan = &mut work.plan;
        let (starts, mut may_break) = (ends(shard, plan), false);
        for number in entries.iter().map(|entry| entry.number()) {
            let Some(order) = (number as usize).checked_sub(requests.queries.len()) else {
                let blocks = subgraph.counts().bonds;
                let cost = match cover {
                    Some(_) if requests.queries[number as usize].is_shot() => 0,
                    Some(cover) if cover.occluders(number).is_some() => blocks * COVER_COST,
                    _ => blocks,
                };
                work.blocks = work.blocks.saturating_add(blocks);
                work.cost = work.cost.saturating_add(cost);
                shard.queries.extend(can_break.then_some(number));
                continue;
            };
            // The order's object may have been removed, and its bond may have gone to a piece.
            match self.orders[order] {
                Order(owner, _) if owner != id => {}
                Order(_, Action::Damage(ref run)) if can_break => {
                    let due = requests.damage[run.clone()].iter();
                    for due in due.filter(|due| subgraph.is_intact(due.bond)) {
                        shard.direct.push((due.bond, due.damage));
                        plan.direct_by.push(due.query);
                    }
                }
                Order(_, Action::Damage(_)) => {}
                Order(_, Action::Sever(bond, cause)) => {
                    plan.severed.push(bond);
                    plan.severed_by.push(cause);
                }
                Order(_, Action::Remove(fragment, why)) => {
                    plan.removed.extend(subgraph.has_fragment(fragment).then_some((fragment, why)));
                }
                Order(_, Action::Snap(bond, force)) => plan.snapped.push((bond, force)),
                Order(_, Action::Shed(fragment)) => plan.shed.push(fragment),
                Order(_, Action::MayBreak) => may_break = true,
            }
        }
        let ends = ends(shard, plan);
        if ends == starts && !may_break {
            return None;
        }
        highest_force_first(&mut plan.snapped[starts[3]..]);
        let [queries, direct, severed, snapped, removed, shed] =
            [0, 1, 2, 3, 4, 5].map(|at| starts[at] as u32..ends[at] as u32);

        let at = &mut self.graph_at[object.graph.index()];
        if self.graph_slots.get(*at as usize) != Some(&object.graph.0.index) {
            *at = shard.graphs.len() as u32;
            self.graph_slots.push(object.graph.0.index);
            shard.graphs.push(graph.clone());
        }
        shard.targets.push(DamageTarget {
            id,
            placement: object.placement,
            graph: *at,
            subgraph: if let FragmentSet::Subgraph(own) = &object.fragment_set {
                Some(Arc::clone(own))
            } else {
                None
            },
            family: own.family,
            strength,
            queries,
            direct,
        });
        work.family_count = work.family_count.max(own.family.index() + 1);
        plan.parents.push(Parent {
            graph: object.graph,
            layers: object.layers,
            material,
            anchors: own.overrides.as_ref().and_then(|own| own.anchors.clone()),
            severed,
            snapped,
            removed,
            shed,
        });
        Some(())
    }

    /// A lone fragment is no target. It can only be removed.
    fn add_lone(&mut self, id: ObjectId, object: &Object, entries: &[Entry]) -> Option<()> {
        let removal = entries.iter().find_map(|entry| {
            match self.orders[(entry.number() as usize).checked_sub(self.requests.queries.len())?] {
                Order(owner, Action::Remove(fragment, why)) if owner == id => {
                    object.fragment_set.has_fragment(fragment).then_some((fragment, why))
                }
                _ => None,
            }
        })?;
        let graph = self.state.scene.graph(object.graph).ok()?;
        let material = self.state.material_in_effect(object);
        let removed = RemovedFragment::new((id, &object.placement), (graph, material), removal);
        self.work.removed_lone.push(RemovedFragment { was_last: true, ..removed });
        Some(())
    }
}
