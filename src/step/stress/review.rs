//! Takes in what has happened to one structure, and finds whether it needs a solve.

use std::sync::Arc;

use crate::ObjectId;
use crate::math::wide::{length, widen};
use crate::state::{Dirty, SolveKey, State, StressState};
use crate::stress::{Evening, Load, Structure};

/// A structure is taken to have at least this share of its strength to spare, which is about as
/// closely as a solve knows one bond's stress.
const MIN_SPARE: f64 = 1.0 / 16.0;

/// An object that carries weight or loads, and that a step has looked at.
#[derive(Debug)]
pub(super) struct Reviewed {
    /// As the step is to leave it.
    pub stress: StressState,
    /// As the step found it.
    pub structure: Structure,
    pub is_anchored: bool,
    pub turn: Option<Turn>,
    /// That of the solve that has the turn.
    pub key: Option<SolveKey>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Turn {
    /// Its solve cannot end in this turn.
    Unfinished,
    /// A position in the batch.
    Solved(usize),
    /// It ends in this turn with this utilisation, as an object like it did.
    Known(f32),
}

impl Reviewed {
    /// `None` if nothing acts on the object, or nothing of it can fail.
    pub(super) fn new(state: &State, id: ObjectId, structure: Structure) -> Option<Self> {
        let (is_anchored, known) = (structure.is_anchored(), state.statics.get(id));
        let forces = state.pending_forces(id, &structure, state.time_step.0);
        let is_loaded = known.is_some_and(|stress| stress.keeps_loads || !stress.loads.is_empty());
        let is_stressed = is_anchored || is_loaded || !forces.is_empty();
        if !is_stressed || structure.intact_bonds() == 0 || !structure.can_fail() {
            return None;
        }
        let mut stress = known.cloned().unwrap_or_default();
        let is_new = known.is_none() && is_anchored && !state.is_piece(id);
        if is_new && !forces.is_empty() && state.time_step.0 < state.statics.settings.lag() {
            stress.loading.loads = forces.as_slice().into();
            (stress.keeps_loads, stress.is_on_trial) = (true, true);
        }
        let mut object = Self { stress, structure, is_anchored, turn: None, key: None };
        object.note_changes(state, id);
        object.follow_forces(state, id, &forces);

        let stress = &mut object.stress;
        let has_loads = stress.keeps_loads || !stress.loads.waiting.is_empty();
        let carries =
            is_anchored || !(stress.loading.loads.is_empty() || stress.loads.felt.is_empty());
        if has_loads || stress.running.is_some() || (stress.is_stale && carries) {
            stress.waiting_since.get_or_insert(state.frame);
        } else if stress.loads.is_empty() && !is_anchored {
            return None;
        } else {
            (stress.waiting_since, stress.failures) = (None, 0);
            stress.solve.take_if(|_| stress.loads.is_empty());
        }
        Some(object)
    }

    fn note_changes(&mut self, state: &State, id: ObjectId) {
        let Self { stress, structure, is_anchored, .. } = self;
        match state.pending.dirty.get(&id) {
            Some(Dirty::Altered) => {
                stress.restart(Evening::None);
                stress.note_damage(structure);
            }
            Some(Dirty::Damaged) => stress.note_damage(structure),
            Some(Dirty::Turned) | None => {}
        }
        let now = state.loading_of(id, *is_anchored, Arc::default());
        if (now.gravity, now.scale) != (stress.loading.gravity, stress.loading.scale) {
            stress.note_damage(structure);
        }
    }

    fn follow_forces(&mut self, state: &State, id: ObjectId, forces: &[Load]) {
        let Self { stress, structure, .. } = self;
        if forces.is_empty() && stress.loads.felt.is_empty() {
            return;
        }
        let share =
            (f64::from(state.time_step.0) / f64::from(state.statics.settings.lag())).min(1.0);
        let is_changing = stress.loads.follow(structure, forces, share);
        let utilisation = stress.utilisation.and_then(Result::ok).unwrap_or(0.0);
        let (spare, graph) =
            ((1.0 - f64::from(utilisation)).max(MIN_SPARE), &structure.graph.layout);
        let news = stress.loads.news(graph, &stress.loading.loads, spare, is_changing);
        let gravity = length(widen(state.statics.gravity.unwrap_or_default()));
        let scale = state.scene().placement(id).unwrap_or_default().scale;
        // The last loads to go always have a solve, so that a structure at rest has its exact stress.
        let are_gone = stress.loads.felt.is_empty() && !news.is_empty();
        if are_gone || !structure.can_ignore(&news, spare, scale, gravity) {
            stress.loads.enqueue(graph);
            // A free piece with no load has nothing to solve.
            stress.loads.waiting.pop_if(|loads| loads.is_empty() && !self.is_anchored);
        }
    }

    /// Begins a solve unless one is running, and returns the key of the one that is.
    pub(super) fn begin_solve(&mut self, state: &State, id: ObjectId) -> Option<SolveKey> {
        let Self { stress, structure, is_anchored, .. } = self;
        if stress.running.is_none() {
            let loads = match stress.keeps_loads {
                true => Arc::clone(&stress.loading.loads),
                false => stress.loads.take_next(&stress.loading.loads),
            };
            stress.begin(structure, state.loading_of(id, *is_anchored, loads));
        }
        self.shared_key(state, id)
    }

    /// The key of the solve that it is running or would begin, if others can share that.
    pub(super) fn shared_key(&self, state: &State, id: ObjectId) -> Option<SolveKey> {
        let Self { stress, structure, is_anchored, .. } = self;
        let loading = match stress.running {
            Some(_) => stress.loading.clone(),
            None if stress.keeps_loads || !stress.loads.is_empty() => return None,
            None => state.loading_of(id, *is_anchored, Arc::default()),
        };
        state.solve_key(id, structure, &loading).filter(|_| stress.evening == Evening::None)
    }
}
