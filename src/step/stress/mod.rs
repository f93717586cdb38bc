//! Turns a step's solutions into breaks, and keeps what the next step's solves go on from.

mod loads;
mod review;
mod schedule;

use std::sync::Arc;

pub(super) use loads::load_with_pushes;
use review::{Reviewed, Turn};
use schedule::Schedule;

use super::changes::Changes;
use super::orders::OwnerStep;
use crate::engine::StressBatch;
use crate::state::{State, StressState};
use crate::stress::{Load, Status, Structure};
use crate::{Failure, ObjectId, Unsolved};

/// One bond breaks on the first overloaded solve, and twice as many on each that follows, so that a
/// small failure is exact and a large one is quick. This is where the doubling ends.
const MAX_DOUBLINGS: u32 = 6;
/// Past this many, the intact solutions that are known are forgotten.
const MAX_KNOWN: usize = 1024;
/// An object has broken apart once it loses one in this many of its fragments.
const APART: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Collapse {
    schedule: Schedule,
    /// Ascending.
    overloaded: Vec<(ObjectId, u32, Failure)>,
    /// Ascending.
    ended: Vec<EndedSolve>,
}

#[derive(Debug)]
struct EndedSolve {
    id: ObjectId,
    utilisation: Result<f32, Unsolved>,
    iterations: u32,
}

impl Collapse {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.schedule.clear();
        self.overloaded.clear();
        self.ended.clear();
    }

    /// Picks the structures to solve, and fills an empty batch with them.
    pub(super) fn schedule(&mut self, state: &State, batch: &mut StressBatch) {
        self.schedule.plan(state, batch);
    }

    /// Takes the owner's overloaded bonds in place of solving anything.
    pub(super) fn follow(&mut self, owner: &OwnerStep) {
        for (id, change) in &owner.objects {
            self.overloaded.extend(change.overloaded.iter().map(|&(bond, how)| (*id, bond, how)));
        }
    }

    /// The lowest fragment of each island that leaves its object for want of an anchor.
    pub(super) fn detached_islands(&self) -> &[(ObjectId, u32)] {
        &self.schedule.detached_islands
    }

    /// The objects that are no longer dirty once the step is committed.
    pub(super) fn looked_at(&self) -> impl Iterator<Item = ObjectId> {
        self.schedule.objects.keys().copied()
    }

    /// The objects that may lose bonds once the batch has run.
    pub(super) fn solved(&self) -> impl Iterator<Item = ObjectId> {
        let is_solved = |object: &Reviewed| matches!(object.turn, Some(Turn::Solved(_)));
        let objects = self.schedule.objects.iter();
        objects.filter(move |(_, object)| object.as_ref().is_some_and(is_solved)).map(|(&id, _)| id)
    }

    #[inline]
    pub(super) fn overloaded_of(&self, id: ObjectId) -> &[(ObjectId, u32, Failure)] {
        let from = &self.overloaded[self.overloaded.partition_point(|bond| bond.0 < id)..];
        &from[..from.partition_point(|bond| bond.0 == id)]
    }

    /// Chooses what breaks, from a batch that has run.
    pub(super) fn choose_breaks(&mut self, batch: &StressBatch, frame: u64) {
        for (&id, object) in &mut self.schedule.objects {
            let Some(Reviewed { stress, structure, turn: Some(turn), .. }) = object else {
                continue;
            };
            let (utilisation, iterations) = match *turn {
                Turn::Unfinished => continue,
                Turn::Known(utilisation) => (Ok(utilisation), 0),
                Turn::Solved(position) => match batch.answer(position) {
                    Err(reason) => (Err(reason), 0),
                    Ok((problem, answer)) if answer.status == Status::Converged => {
                        let (worst, overloaded) = problem.choose(&answer.overloads);
                        if !stress.passes_trial(worst, structure) {
                            continue;
                        }
                        // The solve is of the structure as it was when that began.
                        let breaks = overloaded.filter(|bond| structure.is_intact(bond.index));
                        let breaks = breaks.take(1 << stress.failures.min(MAX_DOUBLINGS));
                        self.overloaded.extend(breaks.map(|bond| (id, bond.index, bond.failure)));
                        (Ok(worst), answer.iterations)
                    }
                    Ok((_, answer))
                        if answer.status == Status::Running
                            && answer.iterations < stress.evening.patience() =>
                    {
                        continue;
                    }
                    Ok(_) => match stress.evening.next() {
                        Some(evening) => {
                            stress.restart(evening);
                            continue;
                        }
                        None => (Err(Unsolved::NotConverged), 0),
                    },
                },
            };
            stress.end(utilisation, structure, frame.wrapping_add(1));
            self.ended.push(EndedSolve { id, utilisation, iterations });
        }
        self.overloaded.sort_unstable();
    }

    /// Makes the results the world's, once it has the step's breaks and pieces.
    pub(super) fn commit(&mut self, state: &mut State, changes: &mut Changes) {
        std::mem::swap(&mut self.overloaded, &mut changes.overloaded);
        for &EndedSolve { id, utilisation, iterations } in &self.ended {
            changes.solved.push((id, utilisation));
            match utilisation {
                Ok(worst) if worst <= 1.0 && iterations > 0 => {
                    self.remember(state, id, (iterations, worst))
                }
                Ok(_) => {}
                Err(reason) => log::warn!("the stress of {id} is not known: {reason}"),
            }
        }
        for (id, object) in std::mem::take(&mut self.schedule.objects) {
            match object {
                Some(object) if state.scene().contains(id) => keep(state, id, object, changes),
                None if state.statics.get(id).is_some() => state.set_stress_state(id, None),
                _ => {}
            }
        }
    }

    /// Keeps the (iterations, utilisation) of an object that stands, for others like it.
    fn remember(&self, state: &mut State, id: ObjectId, solution: (u32, f32)) {
        let Some(Some(Reviewed { key: Some(key), .. })) = self.schedule.objects.get(&id) else {
            return;
        };
        if !state.statics.known.contains_key(key) {
            let known = Arc::make_mut(&mut state.statics.known);
            if known.len() >= MAX_KNOWN {
                known.clear();
            }
            known.insert(key.clone(), solution);
        }
    }
}

/// Makes an object's stress the world's, and gives its anchored pieces the loads that are on them.
fn keep(state: &mut State, id: ObjectId, object: Reviewed, changes: &Changes) {
    let Reviewed { mut stress, structure, is_anchored, .. } = object;
    let was_overloaded = stress.failures > 0 && stress.running.is_none() && stress.keeps_loads;
    if was_overloaded && has_come_apart(state, id, &structure, &stress.loading.loads) {
        stress.keeps_loads = false;
        stress.loads.spend();
    }
    let split = changes.find(id).filter(|_| stress.failures > 0 || !stress.loads.is_empty());
    let pieces = split.into_iter().flat_map(|split| split.objects());
    for piece in pieces.filter_map(|(piece, _)| piece.object.filter(|_| piece.anchored)) {
        if let Some(structure) = state.structure_of(piece) {
            let (loads, failures) = (stress.loads.on(&structure), stress.failures);
            let waiting_since = stress.waiting_since;
            state.set_stress_state(
                piece,
                Some(StressState { loads, failures, waiting_since, ..StressState::default() }),
            );
        }
    }
    let is_stressed = is_anchored || stress.waiting_since.is_some() || !stress.loads.is_empty();
    state.set_stress_state(id, is_stressed.then_some(stress));
}

/// Whether an object has lost much of itself since it was this structure, or half of its loads.
fn has_come_apart(state: &State, id: ObjectId, before: &Structure, loads: &[Load]) -> bool {
    let Some(now) = state.structure_of(id) else { return true };
    let graph = &now.graph.layout;
    let left = Load::total(graph, loads.iter().filter(|load| now.has_fragment(load.fragment)));
    APART * (before.fragment_count() - now.fragment_count()) >= before.fragment_count()
        || 2.0 * left < Load::total(graph, loads)
}
