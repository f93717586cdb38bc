//! Makes a step's results the world's: what is left of each broken object, its pieces, and the links.

use super::changes::Changes;
use super::events::{BrokenLink, ChangedObject};
use super::fragments::Reached;
use super::room::Room;
use super::shard::{PlacedPiece, Rules, ShardChanges, ShardWork, Shards};
use crate::arena::Vacancies;
use crate::engine::{self, DamageStore};
use crate::graph::SpareSubgraphs;
use crate::math::prefetch::prefetch;
use crate::plan::Shard;
use crate::scene::{FragmentSet, Object};
use crate::spares::Spare;
use crate::state::{Links, State};
use crate::{Attachment, Engine, LinkId, ObjectId};

/// How early a broken object's memory is asked for.
const OBJECTS_AHEAD: usize = 8;

pub(super) struct Commit<'a> {
    pub state: &'a mut State,
    pub engine: &'a mut Engine,
    pub store: &'a mut DamageStore,
    pub work: &'a mut engine::Step,
    pub shards: &'a mut Shards,
    pub changes: &'a mut Changes,
    pub rules: &'a Rules,
}

impl Commit<'_> {
    /// Ends the engine's part in the step, and drops what was pending.
    pub(super) fn close_requests(&mut self, looked_at: impl Iterator<Item = ObjectId>) {
        if self.rules.is_copy {
            return self.state.discard_requests();
        }
        self.engine.end_step(self.work, self.store);
        self.state.consume_requests(looked_at);
        self.state.mark_damage(self.work.job.damage_targets().map(|(_, target)| target.id));
    }

    pub(super) fn list_removed_fragments(&mut self, reached: &Reached) {
        let Changes { shards, removed, .. } = self.changes;
        for (work, out) in self.shards.list.iter_mut().zip(shards) {
            removed.append(&mut work.removed_lone);
            removed.append(&mut out.removed);
        }
        removed.extend(reached.crushed_lone());
        removed.sort_unstable_by_key(|gone| (gone.object, gone.fragment, gone.cause));
        removed.dedup_by_key(|gone| (gone.object, gone.fragment));
        for of_object in removed.chunk_by(|a, b| a.object == b.object) {
            self.state.mark_mass(of_object[0].object);
        }
    }

    /// One thread goes through the broken objects in order, which settles the budget and so every
    /// handle. Then all threads write the pieces.
    pub(super) fn split_objects(&mut self) {
        let count = self.shrink_parents();
        let Self { state, work: engine::Step { job, .. }, shards, changes, rules, .. } = self;
        let (Some((_, threads)), spares) = (&rules.cpu, &*shards.spares) else { return };
        state.add_pieces(count, |mut vacancies| {
            let tasks = job.shards.iter().zip(shards.list.iter_mut().zip(&mut changes.shards));
            let tasks = tasks.filter(|(shard, _)| !shard.targets.is_empty());
            let tasks =
                tasks.map(|(shard, (work, out))| (vacancies.take(work.admitted), shard, work, out));
            threads.share_all(0..job.threads, tasks, |_, (vacancies, shard, work, out)| {
                insert_pieces(vacancies, shard, work, out, spares);
            });
        });
        for piece in shards.list.iter().flat_map(|work| &work.placed) {
            state.place_piece(piece.id, piece.bounds, piece.layers, piece.anchored);
        }
        // The changes keep the job and its plan, to work out breaks and cracks if they are asked.
        std::mem::swap(job, &mut changes.job);
        for (work, out) in shards.list.iter_mut().zip(&mut changes.shards) {
            std::mem::swap(&mut work.plan, &mut out.plan);
        }
    }

    /// Returns how many pieces become objects.
    fn shrink_parents(&mut self) -> usize {
        let (state, budget) = (&mut *self.state, &self.rules.budget);
        let in_use = &mut self.shards.list[..self.work.job.shards.len()];
        let mut room = Room::for_islands(state, budget, in_use, self.changes);
        let outputs = self.shards.list.iter_mut().zip(&mut self.changes.shards);
        for (shard, (work, out)) in self.work.job.shards.iter().zip(outputs) {
            for (at, object) in out.objects.iter().enumerate() {
                if let Some(soon) = out.objects.get(at + OBJECTS_AHEAD) {
                    prefetch(state.scene().objects.parts().0, soon.id.index());
                    if let Some(before) = &shard.targets[soon.target as usize].subgraph {
                        before.prefetch();
                    }
                    if let FragmentSet::Subgraph(after) =
                        &work.parents_after[at + OBJECTS_AHEAD].fragment_set
                    {
                        after.prefetch();
                    }
                }
                let parent = &mut work.parents_after[at];
                let pieces = &mut out.pieces[object.pieces.clone()];
                parent.admitted = room.admit(pieces, parent.admitted, &mut self.shards.ranking);
                work.admitted += parent.admitted as usize;
                let left = std::mem::take(&mut parent.fragment_set);
                parent.record = state.shrink(object.id, left, parent.admitted).unwrap_or_default();
            }
        }
        room.close(state)
    }

    /// Snaps these links, and moves the others to the pieces that took their fragments.
    pub(super) fn break_links(&mut self, snapped: &[(LinkId, f32)]) {
        let (links, changes) = (&mut self.state.links, &mut *self.changes);
        let snapped = snapped.iter().filter(|&&(link, _)| links.remove(link).is_some());
        changes.links.extend(snapped.map(|&(link, force)| BrokenLink { link, force: Some(force) }));
        if !links.is_empty() {
            let mut lost = follow_fragments(links, changes);
            lost.sort_unstable();
            lost.retain(|&link| links.remove(link).is_some());
            changes.links.extend(lost.into_iter().map(|link| BrokenLink { link, force: None }));
        }
    }

    pub(super) fn remove_emptied_objects(&mut self) {
        for last in self.changes.removed.iter().filter(|gone| gone.was_last) {
            if let Ok(Some(family)) = self.state.remove_object(last.object, &self.shards.spares) {
                self.store.remove(self.engine, family);
            }
        }
    }

    pub(super) fn list_changed_objects(&mut self) {
        let Changes { shards, changed, .. } = self.changes;
        for (object, before) in self.state.take_stale_bodies() {
            let anchored = self.state.scene().is_anchored(object);
            let (anchoring_changed, mass_changed) =
                (anchored != before.was_anchored, before.mass_changed);
            let entry = ChangedObject { object, anchored, anchoring_changed, mass_changed };
            changed.extend((anchoring_changed || mass_changed).then_some(entry));
        }
        // An anchored island keeps its object's handle, so a split alone never frees the object.
        let marked = changed.len();
        let parents = shards.iter().flat_map(|out| &out.objects).filter(|o| o.has_split());
        for parent in parents {
            match changed[..marked].binary_search_by_key(&parent.id, |entry| entry.object) {
                Ok(at) => changed[at].mass_changed = true,
                Err(_) => changed.push(ChangedObject {
                    object: parent.id,
                    anchored: parent.anchored,
                    anchoring_changed: false,
                    mass_changed: true,
                }),
            }
        }
        if marked > 0 {
            changed.sort_unstable_by_key(|entry| entry.object);
        }
    }

    pub(super) fn list_shots_and_tags(&mut self) {
        self.work.fragment_hits().shots().clone_into(&mut self.changes.shots);
        self.changes.tags.clone_from(&self.rules.tags);
        self.changes.is_copy = self.rules.is_copy;
    }
}

fn insert_pieces(
    mut vacancies: Vacancies<Object>,
    shard: &Shard,
    work: &mut ShardWork,
    out: &mut ShardChanges,
    spares: &SpareSubgraphs,
) {
    let mut fragment_sets = work.fragment_sets.drain(..);
    for (after, object) in work.parents_after.iter().zip(&out.objects) {
        if object.pieces.is_empty() {
            continue;
        }
        let (parent, target) =
            (&work.plan.parents[object.target as usize], &shard.targets[object.target as usize]);
        let (graph, placement, layers) = (parent.graph, target.placement, parent.layers);
        let piece_of =
            |fragment_set| Object { graph, placement, layers, record: after.record, fragment_set };
        for piece in &mut out.pieces[object.pieces.clone()] {
            if piece.fragment_count == 1 {
                if piece.is_admitted {
                    let new = piece_of(FragmentSet::Fragment(piece.first_fragment));
                    piece.object = vacancies.insert(new).map(ObjectId);
                }
            } else if piece.is_admitted {
                let ((fragment_set, bounds), anchored) =
                    (fragment_sets.next().unwrap_or_default(), piece.anchored);
                piece.object = vacancies.insert(piece_of(fragment_set)).map(ObjectId);
                let placed = piece.object.zip(bounds);
                work.placed.extend(placed.map(|(id, bounds)| PlacedPiece {
                    id,
                    bounds,
                    layers,
                    anchored,
                }));
            } else {
                fragment_sets.next().unwrap_or_default().0.recycle(spares);
            }
        }
    }
}

/// Moves links to the pieces that took their fragments. Returns those left on debris or on a
/// fragment that is gone, in any order and perhaps repeated.
fn follow_fragments(links: &mut Links, changes: &Changes) -> Vec<LinkId> {
    let mut lost = Vec::new();
    for removed in changes.removed.chunk_by(|a, b| a.object == b.object) {
        let is_gone = |end: Attachment| changes.removal_of(end.object, end.fragment).is_some();
        let is_lost = |&id: &LinkId| links.get(id).is_some_and(|link| link.ends().any(is_gone));
        lost.extend(links.on(removed[0].object).filter(is_lost));
    }
    for broken in changes.broken().filter(|broken| broken.object.has_split()) {
        let parent = broken.object.id;
        let attached: Vec<_> = links.on(parent).collect();
        if attached.is_empty() {
            continue;
        }
        let takers = broken.takers();
        for id in attached {
            let Some(mut link) = links.get(id) else { continue };
            let ends = std::iter::once(&mut link.a).chain(&mut link.b);
            for end in ends.filter(|end| end.object == parent) {
                match takers.holder(parent, end.fragment) {
                    Some(holder) => end.object = holder,
                    None => lost.push(id),
                }
            }
            links.replace(id, link);
        }
    }
    lost
}
