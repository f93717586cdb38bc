//! Decides which structures a step solves, under which loads, and for how many iterations.
//!
//! Those that have waited longest go first, and one that has had its turn goes to the back. A turn is
//! charged in full whether or not it is used up, so that no cache or backend can change the order.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::ObjectId;
use crate::engine::StressBatch;
use crate::state::{Dirty, SolveKey, State, StressState};
use crate::stress::{Load, Slivers, Structure};

/// The most iterations of one structure in a step. Nearly all converge in fewer.
const TURN: u32 = 32;
/// Setting a solve up takes about as long as this many iterations.
pub(crate) const SET_UP_ITERATIONS: u32 = 12;
/// A smaller structure takes as long as one of this many bonds.
const MIN_BONDS: u64 = 32;

/// An object that a step looks at.
#[derive(Debug)]
pub(super) struct Scheduled {
    pub id: ObjectId,
    /// Its state after the step, and what it is made of; `None` if it needs no solving.
    pub stress: Option<(StressState, Structure)>,
    /// Whether gravity is no longer that of its running solve.
    pub has_turned: bool,
    pub turn: Option<Turn>,
    pub key: Option<SolveKey>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Turn {
    /// A position in the batch.
    Solved(usize),
    /// It ends in this turn with this utilisation, as an object like it did.
    Known(f32),
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    /// Ascending.
    pub entries: Vec<Scheduled>,
    /// The lowest fragment of each island that leaves for want of an anchor.
    pub detached_islands: Vec<(ObjectId, u32)>,
}

impl Schedule {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.detached_islands.clear();
    }

    /// Fills an empty schedule and an empty batch.
    pub(super) fn plan(&mut self, state: &State, batch: &mut StressBatch) {
        if state.statics.gravity.is_none() {
            return;
        }
        let mut ids: BTreeSet<_> = state.statics.active().collect();
        ids.extend(state.live_dirty().map(|(id, _)| id));
        ids.extend(state.pending.forces.keys());
        for id in ids {
            let mut entry =
                Scheduled { id, stress: None, has_turned: false, turn: None, key: None };
            if let Some(structure) = state.structure_of(id) {
                entry.update(state, structure, &mut self.detached_islands);
            }
            if entry.stress.is_some() || state.statics.get(id).is_some() {
                self.entries.push(entry);
            }
        }
        self.share_out(state, batch);
    }

    fn share_out(&mut self, state: &State, batch: &mut StressBatch) {
        let since = |entry: &Scheduled| entry.stress.as_ref()?.0.waiting_since;
        let mut waiting: Vec<_> =
            self.entries.iter_mut().filter(|entry| since(entry).is_some()).collect();
        waiting.sort_by_key(|entry| since(entry));
        let budget = state.statics.settings.budget;
        let (mut left, mut shared) = (budget, BTreeMap::new());
        // Objects that share a solve cost no budget, but each may break, and the queries need room too.
        let (mut room, mut is_first) = (state.scene().limits().step_bonds / 2, true);
        for entry in waiting {
            let Some((stress, structure)) = &mut entry.stress else { continue };
            room = room.saturating_sub(structure.intact_bonds());
            if !std::mem::take(&mut is_first) && room == 0 {
                break;
            }
            let key = entry.key.clone().map(|key| (key, stress.iterations));
            if let Some((turn, solve)) = key.as_ref().and_then(|key| shared.get(key)) {
                (entry.turn, stress.solve) = (Some(*turn), Option::clone(solve));
                continue;
            }
            let bonds = (structure.intact_bonds() as u64).max(MIN_BONDS);
            let set_up = if stress.iterations == 0 { SET_UP_ITERATIONS.into() } else { 0 };
            let least = u64::from(left == budget && budget > 0);
            let allowed = (left / bonds).saturating_sub(set_up).clamp(least, TURN.into());
            if allowed == 0 {
                continue;
            }
            let work = (set_up + allowed) * bonds;
            left = left.saturating_sub(work);
            let iterations = stress.iterations + allowed as u32;
            let known = entry.key.as_ref().and_then(|key| state.statics.known.get(key));
            let turn = match known.filter(|(needed, _)| *needed <= iterations) {
                Some(&(_, utilisation)) => Turn::Known(utilisation),
                None => Turn::Solved(batch.add(
                    entry.id,
                    stress.current_solve(structure),
                    iterations,
                    work,
                )),
            };
            entry.turn = Some(turn);
            shared.extend(key.map(|key| (key, (turn, stress.solve.clone()))));
        }
    }

    /// The objects that may lose bonds once the batch has run.
    pub(super) fn solved(&self) -> impl Iterator<Item = ObjectId> {
        self.entries
            .iter()
            .filter(|entry| matches!(entry.turn, Some(Turn::Solved(_))))
            .map(|entry| entry.id)
    }
}

impl Scheduled {
    /// Takes in what has happened to the object since the last step.
    fn update(
        &mut self,
        state: &State,
        structure: Structure,
        detached_islands: &mut Vec<(ObjectId, u32)>,
    ) {
        let (id, is_anchored) = (self.id, structure.is_anchored());
        let is_altered = state.pending.dirty.get(&id) == Some(&Dirty::Altered);
        if is_altered && is_anchored {
            detached_islands
                .extend(structure.unanchored_islands().into_iter().map(|lowest| (id, lowest)));
        }
        let mut stress = state.statics.get(id).cloned().unwrap_or_default();
        let arrived = state.pending_loads(id, &structure);
        if Load::total(&*arrived) >= Load::total(&*stress.next_loads) {
            stress.next_loads = arrived;
        }
        if is_altered {
            (stress.iterations, stress.slivers, stress.solve) = (0, Slivers::AsGiven, None);
        }
        let loads = match stress.keeps_loads || stress.iterations > 0 {
            true => Arc::clone(&stress.loading.loads),
            false => std::mem::take(&mut stress.next_loads),
        };
        let is_stressed = is_anchored || !loads.is_empty() || !stress.next_loads.is_empty();
        if !is_stressed || structure.intact_bonds() == 0 || !structure.can_fail() {
            return;
        }
        let loading = state.loading_of(id, is_anchored, loads);
        if stress.iterations > 0 {
            self.has_turned = loading != stress.loading;
        } else if is_altered || loading != stress.loading {
            stress.waiting_since.get_or_insert(state.frame);
            (stress.keeps_loads, stress.loading) = (!loading.loads.is_empty(), loading);
        }
        self.key = state
            .solve_key(id, &structure, &stress.loading)
            .filter(|_| stress.slivers == Slivers::AsGiven);
        self.stress = Some((stress, structure));
    }
}
