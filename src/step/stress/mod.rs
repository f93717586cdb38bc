//! Turns a step's solutions into breaks, and keeps what the next step's solves go on from.

mod loads;
mod schedule;

use std::sync::Arc;

pub(super) use loads::load_with_pushes;
pub(crate) use schedule::SET_UP_ITERATIONS;
use schedule::{Schedule, Scheduled, Turn};

use super::changes::Changes;
use super::orders::OwnerStep;
use crate::engine::StressBatch;
use crate::state::{Dirty, State, StressState};
use crate::stress::{Load, Slivers, Status, Structure};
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

    /// The objects that may lose bonds once the batch has run.
    pub(super) fn solved(&self) -> impl Iterator<Item = ObjectId> {
        self.schedule.solved()
    }

    #[inline]
    pub(super) fn overloaded_of(&self, id: ObjectId) -> &[(ObjectId, u32, Failure)] {
        let from = &self.overloaded[self.overloaded.partition_point(|bond| bond.0 < id)..];
        &from[..from.partition_point(|bond| bond.0 == id)]
    }

    /// Chooses what breaks, from a batch that has run.
    pub(super) fn choose_breaks(&mut self, batch: &StressBatch, frame: u64) {
        for Scheduled { id, stress, turn, .. } in &mut self.schedule.entries {
            let (Some((stress, _)), Some(turn)) = (stress, *turn) else { continue };
            let (utilisation, iterations, breaks) = match turn {
                Turn::Known(utilisation) => (Ok(utilisation), 0, Vec::new()),
                Turn::Solved(position) => match batch.answer(position) {
                    Err(reason) => (Err(reason), 0, Vec::new()),
                    Ok((_, answer)) if answer.status == Status::Running => {
                        stress.iterations = answer.iterations;
                        stress.waiting_since = Some(frame.wrapping_add(1));
                        continue;
                    }
                    Ok((_, answer)) if answer.status == Status::Failed => {
                        if stress.slivers == Slivers::AsGiven {
                            (stress.slivers, stress.iterations, stress.solve) =
                                (Slivers::Widened, 0, None);
                            stress.waiting_since = Some(frame.wrapping_add(1));
                            continue;
                        }
                        (Err(Unsolved::NotConverged), 0, Vec::new())
                    }
                    Ok((problem, answer)) => {
                        let most = 1 << stress.failures.min(MAX_DOUBLINGS);
                        let (worst, breaks) = problem.choose(&answer.overloads, most);
                        // With slivers widened, only a failure is certain.
                        let is_known = stress.slivers == Slivers::AsGiven || !breaks.is_empty();
                        let utilisation = is_known.then_some(worst).ok_or(Unsolved::NotConverged);
                        (utilisation, answer.iterations, breaks)
                    }
                },
            };
            stress.end_solve(utilisation, !breaks.is_empty());
            self.ended.push(EndedSolve { id: *id, utilisation, iterations });
            self.overloaded.extend(breaks.iter().map(|bond| (*id, bond.index, bond.failure)));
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
        for Scheduled { id, stress, has_turned, .. } in self.schedule.entries.drain(..) {
            if !state.scene().contains(id) {
                continue;
            }
            let stress = stress.map(|(mut stress, before)| {
                stress.keeps_loads &=
                    stress.waiting_since.is_some() || !has_come_apart(state, id, &before, &stress);
                stress
            });
            state.set_stress_state(id, stress);
            if has_turned {
                state.mark_dirty(id, Dirty::Turned);
            }
        }
    }

    /// Keeps the (iterations, utilisation) of an object that stands, for others like it.
    fn remember(&self, state: &mut State, id: ObjectId, solution: (u32, f32)) {
        let entries = &self.schedule.entries;
        let at = entries.binary_search_by_key(&id, |entry| entry.id);
        let Some(key) = at.ok().and_then(|at| entries[at].key.as_ref()) else { return };
        if !state.statics.known.contains_key(key) {
            let known = Arc::make_mut(&mut state.statics.known);
            if known.len() >= MAX_KNOWN {
                known.clear();
            }
            known.insert(key.clone(), solution);
        }
    }
}

/// Whether an object has lost much of itself since it was this structure, or half of its loads.
fn has_come_apart(state: &State, id: ObjectId, before: &Structure, stress: &StressState) -> bool {
    let Some(now) = state.structure_of(id).filter(|_| stress.keeps_loads) else { return true };
    let loads = &*stress.loading.loads;
    let left = Load::total(loads.iter().filter(|load| now.has_fragment(load.fragment)));
    APART * (before.fragment_count() - now.fragment_count()) >= before.fragment_count()
        || 2.0 * left < Load::total(loads)
}
