//! Deals each object its damage, unless a device has, and splits it while it is still in the cache.

use super::changes::Changes;
use super::fragments::Reached;
use super::orders::FragmentRemoval;
use super::shard::{Rules, Shards, share};
use super::split::{Damaged, SplitScratch, SplitTask};
use super::stress::Collapse;
use crate::backend::cpu::DamageAccumulator;
use crate::damage::Sums;
use crate::engine::{self, DamageStore, Dealing};
use crate::handles::FamilyId;
use crate::spares::Spare;

/// How early a target's memory is asked for. What points to it is asked for twice as early.
const TARGETS_AHEAD: usize = 3;

#[derive(Debug, Default)]
pub(super) struct DamagePass {
    /// One for each thread.
    scratch: Vec<Scratch>,
    /// While a step is in flight, the sums that it changes as they were before it. Ascending.
    kept: Vec<(FamilyId, Sums)>,
}

#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
struct Scratch {
    accumulator: DamageAccumulator,
    removed: Vec<FragmentRemoval>,
    split: SplitScratch,
}

/// What the earlier phases have found.
pub(super) struct Inputs<'a> {
    pub work: &'a mut engine::Step,
    pub store: &'a DamageStore,
    pub rules: &'a Rules,
    pub reached: &'a Reached,
    pub collapse: &'a Collapse,
}

impl DamagePass {
    /// Fills `changes`, which are empty.
    pub(super) fn deal_and_split(
        &mut self,
        inputs: Inputs,
        shards: &mut Shards,
        changes: &mut Changes,
    ) {
        let Inputs {
            work: engine::Step { job, dealing, reports, .. },
            store,
            rules,
            reached,
            collapse,
        } = inputs;
        let (Some((simd, threads)), spares) = (&rules.cpu, &*shards.spares) else { return };
        changes.shards.resize_with(job.shards.len().max(changes.shards.len()), Default::default);
        self.scratch.resize_with(threads.count(), Scratch::default);
        let outputs = shards.list.iter_mut().zip(&mut changes.shards);
        let tasks = job.shards.iter().enumerate().zip(outputs);
        let tasks = tasks.filter(|((_, shard), _)| !shard.targets.is_empty());
        let members = self.scratch.iter_mut().take(job.threads);
        threads.share_all(members, tasks, |scratch, ((number, shard), (work, out))| {
            for (index, target) in (0..).zip(&shard.targets) {
                let ahead = |times| shard.targets.get(index as usize + times * TARGETS_AHEAD);
                if let Some(subgraph) = ahead(2).and_then(|later| later.subgraph.as_ref()) {
                    subgraph.prefetch();
                }
                if let Some(soon) = ahead(1) {
                    store.families().prefetch(soon.family);
                    if let Some(subgraph) = &soon.subgraph {
                        subgraph.prefetch_lists();
                    }
                }
                let damaged = match dealing {
                    Dealing::Dealt => {
                        let reported =
                            |report| Damaged::Reported(report, reports.stamp_of(number, index));
                        reports.of(number, index).map_or(Damaged::Places(&[]), reported)
                    }
                    _ => Damaged::Places(scratch.accumulator.deal(
                        *simd,
                        (job, shard, target),
                        store.families(),
                    )),
                };
                let (parent, removed) = (&work.plan.parents[index as usize], &mut scratch.removed);
                removed.clear();
                removed.extend_from_slice(share(&work.plan.removed, &parent.removed));
                removed.extend(reached.crushed_of(target.id));
                let overloaded = collapse.overloaded_of(target.id);
                let has_other_losses = !(overloaded.is_empty()
                    && removed.is_empty()
                    && parent.detached_islands.is_empty()
                    && parent.severed.is_empty()
                    && parent.snapped.is_empty());
                if has_other_losses || !damaged.is_empty() {
                    let graph = shard.graph_of(target);
                    let task = SplitTask {
                        index,
                        target,
                        graph,
                        anchors: shard.anchors_of(target),
                        damaged,
                        has_other_losses,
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

    /// Shares the sums that the host is about to change, so that it changes copies.
    pub(super) fn keep_sums(&mut self, work: &engine::Step, store: &DamageStore) {
        if work.dealing == Dealing::Host {
            self.kept.extend(work.job.families().map(|(family, _)| (family, store.sums(family))));
            self.kept.sort_unstable_by_key(|&(family, _)| family);
        }
    }

    pub(super) fn kept_sums(&self, family: FamilyId) -> Option<Sums> {
        let at = self.kept.binary_search_by_key(&family, |&(family, _)| family).ok()?;
        Some(self.kept[at].1.clone())
    }

    pub(super) fn release_sums(&mut self, store: &DamageStore) {
        self.kept.drain(..).for_each(|(_, sums)| store.families().recycle(sums));
    }
}
