//! Makes a step's results the world's: what is left of each broken object, and its pieces.
//!
//! One thread goes through the broken objects in order, which settles the budget and so every
//! handle. Then all threads write the pieces.

use super::changes::ShardChanges;
use super::split::admit_at_most;
use super::state::State;
use super::work::{ShardWork, StepWork, recycle};
use crate::arena::Vacancies;
use crate::damage::Shard;
use crate::graph::SpareSubgraphs;
use crate::scene::{FragmentSet, Object};
use crate::{Engine, Joint, ObjectId};

impl StepWork {
    pub(super) fn commit(&mut self, state: &mut State, engine: &mut Engine) {
        state.close_log(self.rules.seed, &mut self.changes);
        let count = self.shrink_parents(state);
        self.mark_hashes(state, count);
        let Self { store, step, shards, changes, spares, cpu, snapped_links, reached, .. } = self;
        let Some((_, threads)) = cpu else { return };
        state.scene.expect_pieces(count);
        state.scene.objects.insert_many(count, |mut vacancies| {
            let tasks = step.job.shards.iter().zip(shards.iter_mut().zip(&mut changes.shards));
            let tasks = tasks.filter(|(shard, _)| !shard.targets.is_empty());
            let tasks = tasks.map(|(shard, own)| (vacancies.take(own.0.admitted), shard, own));
            threads.share_all(0..step.job.threads, tasks, |_, (vacancies, shard, (work, out))| {
                insert_pieces(vacancies, (shard, work, out), spares);
            });
        });
        std::mem::swap(&mut step.job, &mut changes.job);
        for (work, out) in shards.iter_mut().zip(&mut changes.shards) {
            std::mem::swap(&mut work.plan, &mut out.plan);
            changes.removed.append(&mut work.removed_lone);
            changes.removed.append(&mut out.removed);
            work.placed
                .iter()
                .for_each(|&(id, bounds, layers)| state.scene.place(id, bounds, layers));
            work.clear();
        }
        changes.removed.extend(reached.crushed_lone());
        changes.removed.sort_unstable_by_key(|own| (own.object, own.fragment, own.cause));
        changes.removed.dedup_by_key(|own| (own.object, own.fragment));
        state.pieces_alive += count as u32;
        if state.scene.resistances.has_objects() {
            for split in changes.splits() {
                let pieces = split.pieces().filter_map(|piece| piece.object);
                state.scene.resistances.inherit(split.object, pieces);
            }
        }

        let snapped = snapped_links.iter().filter(|&&(id, _)| state.links.remove(id).is_some());
        changes.links.extend(snapped.map(|&(id, force)| (Joint::Link(id), force)));
        let lost = state.links.follow(changes);
        changes.links.extend(lost.into_iter().map(|id| (Joint::Link(id), 0.0)));
        state.remove_emptied(&changes.removed, (engine, store), spares);
        state.frame = state.frame.wrapping_add(1);

        self.pusher.list(state, (&self.impulses.fragments, reached), changes);
        std::mem::swap(&mut self.shots, &mut changes.shots);
        self.collapse.commit(state, &self.impulses.fragments, changes);
        self.clear_side_work();
    }

    /// Returns how many pieces become objects.
    fn shrink_parents(&mut self, state: &mut State) -> usize {
        let budget = &self.rules.budget;
        let alive = budget.pieces_alive.saturating_sub(state.pieces_alive);
        let allowed = budget.pieces_per_frame.min(alive).min(state.scene.room_for_objects() as u32);
        let mut room = allowed;
        for (work, out) in self.shards.iter_mut().zip(&mut self.changes.shards) {
            for (remains, object) in work.remains.iter_mut().zip(&out.objects) {
                if remains.admitted > room {
                    let pieces = &mut out.pieces[object.pieces.clone()];
                    remains.admitted = admit_at_most(pieces, room, &mut self.ranking);
                }
                room -= remains.admitted;
                work.admitted += remains.admitted as usize;
                let fragment_set = std::mem::take(&mut remains.fragment_set);
                let parent = state.scene.shrink(object.id, fragment_set, remains.admitted as usize);
                if let Some(parent) = parent.ok().filter(|_| remains.admitted > 0) {
                    remains.record = state.records.add_pieces(parent, remains.admitted);
                }
            }
        }
        (allowed - room) as usize
    }

    fn mark_hashes(&self, state: &mut State, pieces: usize) {
        let hashes = &mut state.hashes;
        if hashes.contents.is_in_use() || hashes.structure.is_in_use() {
            let broken = self.changes.shards.iter().flat_map(|out| &out.objects);
            broken.for_each(|object| hashes.structure.mark(object.id.index()));
            self.step.job.targets().for_each(|(_, target)| hashes.contents.mark(target.id.index()));
            state
                .scene
                .objects
                .next_keys()
                .take(pieces)
                .for_each(|key| hashes.mark_object(ObjectId(key)));
        }
    }
}

fn insert_pieces(
    mut vacancies: Vacancies<Object>,
    (shard, work, out): (&Shard, &mut ShardWork, &mut ShardChanges),
    spares: &SpareSubgraphs,
) {
    let mut fragment_sets = work.fragment_sets.drain(..);
    for (remains, object) in work.remains.iter().zip(&out.objects) {
        let parent = &work.plan.parents[remains.target as usize];
        let piece_of = |fragment_set| Object {
            graph: parent.graph,
            placement: object.placement,
            layers: parent.layers,
            record: remains.record,
            fragment_set,
        };
        for piece in &mut out.pieces[object.pieces.clone()] {
            if let [only] = *piece.fragments(&out.fragments) {
                if piece.is_admitted {
                    piece.object =
                        vacancies.insert(piece_of(FragmentSet::Fragment(only))).map(ObjectId);
                }
            } else if piece.is_admitted {
                let new = piece_of(fragment_sets.next().unwrap_or_default());
                let bounds = new
                    .world_bounds(&shard.graph_of(&shard.targets[remains.target as usize]).layout);
                piece.object = vacancies.insert(new).map(ObjectId);
                work.placed.extend(
                    piece.object.zip(bounds).map(|(id, bounds)| (id, bounds, parent.layers)),
                );
            } else {
                recycle(fragment_sets.next().unwrap_or_default(), spares);
            }
        }
    }
}
