//! Turns a step's solutions into breaks, and its breaks and pushes into the next step's solves.

use std::sync::Arc;

use super::changes::Changes;
use super::impulses::FragmentImpulse;
use super::schedule::{Entry, Schedule, Turn};
use super::state::State;
use super::statics::{Disturbance, Standing};
use crate::engine::StressBatch;
use crate::math::wide::{self, advance, widen};
use crate::scene::FragmentSet;
use crate::stress::{Load, Slivers, Status, Structure};
use crate::{Failure, Force, ObjectId, Unsolved};

/// One bond breaks on the first overloaded solve, and twice as many on each that follows, so that a
/// small failure is exact and a large one is quick. This is where the doubling ends.
const MAX_DOUBLINGS: u32 = 6;
/// Past this many, the intact solutions that are known are forgotten.
const MAX_KNOWN: usize = 1024;
/// An object has broken apart once it loses one in this many of its fragments.
const APART: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Collapse {
    pub schedule: Schedule,
    /// Ascending.
    pub overloaded: Vec<(ObjectId, u32, Failure)>,
    /// That of the world when the step was planned.
    pub push_time: f32,
    /// The solves that ended, ascending, and the iterations of each.
    ended: Vec<(ObjectId, Result<f32, Unsolved>, u32)>,
}

impl Changes {
    /// The bonds that broke under load, by (object, bond). They are among [`Self::broken_bonds`].
    pub fn overloaded_bonds(&self) -> &[(ObjectId, u32, Failure)] {
        &self.overloaded
    }

    /// The objects whose stress this step finished solving, ascending, each with its
    /// [utilisation](crate::World::utilisation) or the reason that it has none.
    pub fn solved(&self) -> &[(ObjectId, Result<f32, Unsolved>)] {
        &self.solved
    }
}

/// One object's share of an ascending list.
#[inline]
pub(super) fn overloaded_of(
    all: &[(ObjectId, u32, Failure)],
    id: ObjectId,
) -> &[(ObjectId, u32, Failure)] {
    let from = &all[all.partition_point(|own| own.0 < id)..];
    &from[..from.partition_point(|own| own.0 == id)]
}

impl Collapse {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.schedule.clear();
        self.overloaded.clear();
        self.ended.clear();
    }

    /// Chooses what breaks, from a batch that has run.
    pub(super) fn conclude(&mut self, batch: &StressBatch, frame: u64) {
        for Entry { id, standing, turn, .. } in &mut self.schedule.entries {
            let (Some((own, _)), Some(turn)) = (standing, *turn) else { continue };
            let (utilisation, iterations, breaks) = match turn {
                Turn::Known(utilisation) => (Ok(utilisation), 0, Vec::new()),
                Turn::Solved(position) => match batch.answer(position) {
                    Err(reason) => (Err(reason), 0, Vec::new()),
                    Ok((_, answer)) if answer.status == Status::Running => {
                        own.iterations = answer.iterations;
                        own.waiting_since = Some(frame.wrapping_add(1));
                        continue;
                    }
                    Ok((_, answer)) if answer.status == Status::Failed => {
                        if own.slivers == Slivers::AsGiven {
                            (own.slivers, own.iterations, own.solve) = (Slivers::Widened, 0, None);
                            own.waiting_since = Some(frame.wrapping_add(1));
                            continue;
                        }
                        (Err(Unsolved::NotConverged), 0, Vec::new())
                    }
                    Ok((problem, answer)) => {
                        let most = 1 << own.failures.min(MAX_DOUBLINGS);
                        let (worst, breaks) = problem.choose(&answer.overloads, most);
                        // With slivers widened, only a failure is certain.
                        let is_known = own.slivers == Slivers::AsGiven || !breaks.is_empty();
                        (
                            is_known.then_some(worst).ok_or(Unsolved::NotConverged),
                            answer.iterations,
                            breaks,
                        )
                    }
                },
            };
            own.end(utilisation, !breaks.is_empty());
            self.ended.push((*id, utilisation, iterations));
            self.overloaded.extend(breaks.iter().map(|own| (*id, own.index, own.failure)));
        }
        self.overloaded.sort_unstable();
    }

    /// Makes the results the world's, once it has the step's breaks and pieces.
    pub(super) fn commit(
        &mut self,
        state: &mut State,
        impulses: &[FragmentImpulse],
        changes: &mut Changes,
    ) {
        std::mem::swap(&mut self.overloaded, &mut changes.overloaded);
        if state.statics.gravity.is_none() {
            return self.clear();
        }
        for &(id, utilisation, iterations) in &self.ended {
            changes.solved.push((id, utilisation));
            match utilisation {
                Ok(worst) if worst <= 1.0 && iterations > 0 => {
                    self.remember(state, id, (iterations, worst))
                }
                Ok(_) => {}
                Err(reason) => log::warn!("the stress of {id} is not known: {reason}"),
            }
        }
        for Entry { id, standing, has_turned, .. } in self.schedule.entries.drain(..) {
            let standing =
                standing.filter(|_| state.scene.contains(id)).map(|(mut own, before)| {
                    own.keeps_loads &=
                        own.waiting_since.is_some() || !state.has_come_apart(id, &before, &own);
                    own
                });
            state.statics.set(id, standing);
            state.hashes.contents.mark(id.index());
            if has_turned && state.scene.contains(id) {
                state.disturb(id, Disturbance::Turned);
            }
        }
        for id in changes.broken_objects() {
            if state.scene.contains(id) {
                state.disturb(id, Disturbance::Altered);
            }
        }
        let pieces = changes.splits().flat_map(|split| split.pieces());
        for id in pieces
            .filter(|own| own.anchored && own.fragments.len() > 1)
            .filter_map(|own| own.object)
        {
            state.disturb(id, Disturbance::Altered);
        }
        if self.push_time.is_finite() {
            for own in impulses.chunk_by(|a, b| a.object == b.object) {
                state.load_with_pushes(own, self.push_time, changes);
            }
        }
        self.clear();
    }

    fn remember(&self, state: &mut State, id: ObjectId, solution: (u32, f32)) {
        let entries = &self.schedule.entries;
        let at = entries.binary_search_by_key(&id, |own| own.id);
        let Some(likeness) = at.ok().and_then(|at| entries[at].likeness.as_ref()) else { return };
        if !state.statics.known.contains_key(likeness) {
            let known = Arc::make_mut(&mut state.statics.known);
            if known.len() >= MAX_KNOWN {
                known.clear();
            }
            known.insert(likeness.clone(), solution);
        }
    }
}

impl Standing {
    fn end(&mut self, utilisation: Result<f32, Unsolved>, breaks_bonds: bool) {
        (self.waiting_since, self.iterations, self.utilisation) = (None, 0, Some(utilisation));
        self.failures = if breaks_bonds { self.failures.saturating_add(1) } else { 0 };
        self.keeps_loads &= breaks_bonds;
        // Other loads are likely to follow, and can use the same model.
        self.solve.take_if(|_| breaks_bonds || self.loading.loads.is_empty());
    }
}

impl State {
    /// Whether an object has lost much of itself since it was this structure, or half of its loads.
    fn has_come_apart(&self, id: ObjectId, before: &Structure, own: &Standing) -> bool {
        let Some(now) = self.structure_of(id).filter(|_| own.keeps_loads) else { return true };
        let loads = &*own.loading.loads;
        let left = Load::total(loads.iter().filter(|load| now.has_fragment(load.fragment)));
        APART * (before.fragment_count() - now.fragment_count()) >= before.fragment_count()
            || 2.0 * left < Load::total(loads)
    }

    /// Hands one object's impulses to whatever has their fragments now, as loads for the next step.
    fn load_with_pushes(&mut self, impulses: &[FragmentImpulse], time: f32, changes: &Changes) {
        let parent = impulses[0].object;
        let pieces = changes.find(parent).map(|(shard, own)| &shard.pieces[own.pieces.clone()]);
        let pieces = pieces.into_iter().flatten().filter(|piece| piece.fragment_count > 1);
        for id in pieces.filter_map(|piece| piece.object).chain([parent]) {
            let Ok((object, graph)) =
                self.scene.object(id).and_then(|own| Ok((own, self.graph_of(id)?)))
            else {
                continue;
            };
            if matches!(object.fragment_set, FragmentSet::Fragment(_)) {
                continue;
            }
            let held = impulses.iter().filter(|own| object.fragment_set.has_fragment(own.fragment));
            let forces =
                held.filter_map(|&FragmentImpulse { fragment, linear, angular, .. }| {
                    // The point at which the force has the angular impulse as its moment.
                    let size = wide::dot(linear, linear) * f64::from(object.placement.scale);
                    let centre = widen(graph.fragments()[fragment as usize]);
                    let point = advance(centre, wide::cross(linear, angular), 1.0 / size);
                    let force = linear.map(|part| (part / f64::from(time)) as f32);
                    let force =
                        Force::at(point.map(|part| part as f32), force).on_fragment(fragment);
                    force.validate().is_ok().then_some(force)
                });
            let forces: Vec<_> = forces.collect();
            if !forces.is_empty() {
                // They come before any that the game applied while the step was in flight.
                self.pending.forces.entry(id).or_default().splice(..0, forces);
            }
        }
    }
}
