//! Decides which structures a step solves, under which loads, and for how many iterations.
//!
//! Those that have waited longest go first, and one that has had its turn goes to the back. A turn is
//! charged in full whether or not it is used up, so that no cache or backend can change the order.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::state::State;
use super::statics::{Disturbance, Likeness, Standing};
use crate::engine::StressBatch;
use crate::stress::{Load, Loading, Slivers, Solve, Structure};
use crate::{Material, ObjectId};

/// The most iterations of one structure in a step. Nearly all converge in fewer.
const TURN: u32 = 32;
/// Setting a solve up takes about as long as this many iterations.
pub(super) const SET_UP: u32 = 12;
/// A smaller structure takes as long as one of this many bonds.
const MIN_BONDS: u64 = 32;

/// An object that a step looks at.
#[derive(Debug)]
pub(super) struct Entry {
    pub id: ObjectId,
    /// What it will have after the step, and what it is made of; `None` if it needs no solving.
    pub standing: Option<(Standing, Structure)>,
    /// Whether gravity is no longer that of its running solve.
    pub has_turned: bool,
    pub turn: Option<Turn>,
    pub likeness: Option<Likeness>,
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
    pub entries: Vec<Entry>,
    /// The lowest fragment of each island that leaves for want of an anchor.
    pub unanchored: Vec<(ObjectId, u32)>,
}

impl Schedule {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.unanchored.clear();
    }

    /// Fills an empty schedule and an empty batch.
    pub(super) fn plan(&mut self, state: &State, batch: &mut StressBatch) {
        if state.statics.gravity.is_none() {
            return;
        }
        let mut ids: BTreeSet<_> = state.statics.active().collect();
        ids.extend(state.pending.live_disturbances(&state.statics).map(|(id, _)| id));
        ids.extend(state.pending.forces.keys());
        for id in ids {
            let mut entry =
                Entry { id, standing: None, has_turned: false, turn: None, likeness: None };
            if let Some(structure) = state.structure_of(id) {
                entry.update(state, structure, &mut self.unanchored);
            }
            if entry.standing.is_some() || state.statics.get(id).is_some() {
                self.entries.push(entry);
            }
        }
        self.share_out(state, batch);
    }

    fn share_out(&mut self, state: &State, batch: &mut StressBatch) {
        let since = |entry: &Entry| entry.standing.as_ref()?.0.waiting_since;
        let mut waiting: Vec<_> =
            self.entries.iter_mut().filter(|own| since(own).is_some()).collect();
        waiting.sort_by_key(|own| since(own));
        let budget = state.statics.settings.budget;
        let (mut left, mut shared) = (budget, BTreeMap::new());
        for entry in waiting {
            let Some((standing, structure)) = &mut entry.standing else { continue };
            let key = entry.likeness.clone().map(|own| (own, standing.iterations));
            if let Some((turn, solve)) = key.as_ref().and_then(|key| shared.get(key)) {
                (entry.turn, standing.solve) = (Some(*turn), Option::clone(solve));
                continue;
            }
            let bonds = (structure.intact_bonds() as u64).max(MIN_BONDS);
            let set_up = if standing.iterations == 0 { SET_UP.into() } else { 0 };
            let least = u64::from(left == budget && budget > 0);
            let allowed = (left / bonds).saturating_sub(set_up).clamp(least, TURN.into());
            if allowed == 0 {
                continue;
            }
            let work = (set_up + allowed) * bonds;
            left = left.saturating_sub(work);
            let iterations = standing.iterations + allowed as u32;
            let known = entry.likeness.as_ref().and_then(|own| state.statics.known.get(own));
            let turn = match known.filter(|(needed, _)| *needed <= iterations) {
                Some(&(_, utilisation)) => Turn::Known(utilisation),
                None => Turn::Solved(batch.add(
                    entry.id,
                    standing.current_solve(structure),
                    iterations,
                    work,
                )),
            };
            entry.turn = Some(turn);
            shared.extend(key.map(|key| (key, (turn, standing.solve.clone()))));
        }
    }

    /// The objects that may lose bonds once the batch has run.
    pub(super) fn solved(&self) -> impl Iterator<Item = ObjectId> {
        self.entries
            .iter()
            .filter(|own| matches!(own.turn, Some(Turn::Solved(_))))
            .map(|own| own.id)
    }
}

impl Entry {
    /// Takes in what has happened to the object since the last step.
    fn update(
        &mut self,
        state: &State,
        structure: Structure,
        unanchored: &mut Vec<(ObjectId, u32)>,
    ) {
        let (id, is_anchored) = (self.id, structure.is_anchored());
        let is_altered = state.pending.disturbed.get(&id) == Some(&Disturbance::Altered);
        if is_altered && is_anchored {
            unanchored
                .extend(structure.unanchored_islands().into_iter().map(|lowest| (id, lowest)));
        }
        let mut own = state.statics.get(id).cloned().unwrap_or_default();
        let arrived = state.pending_loads(id, &structure);
        if Load::total(&*arrived) >= Load::total(&*own.next_loads) {
            own.next_loads = arrived;
        }
        if is_altered {
            (own.iterations, own.slivers, own.solve) = (0, Slivers::AsGiven, None);
        }
        let loads = match own.keeps_loads || own.iterations > 0 {
            true => Arc::clone(&own.loading.loads),
            false => std::mem::take(&mut own.next_loads),
        };
        let is_stressed = is_anchored || !loads.is_empty() || !own.next_loads.is_empty();
        if !is_stressed || structure.intact_bonds() == 0 || !structure.can_fail() {
            return;
        }
        let loading = state.loading_of(id, is_anchored, loads);
        if own.iterations > 0 {
            self.has_turned = loading != own.loading;
        } else if is_altered || loading != own.loading {
            own.waiting_since.get_or_insert(state.frame);
            (own.keeps_loads, own.loading) = (!loading.loads.is_empty(), loading);
        }
        self.likeness = state
            .likeness(id, &structure, &own.loading)
            .filter(|_| own.slivers == Slivers::AsGiven);
        self.standing = Some((own, structure));
    }
}

impl Standing {
    fn current_solve(&mut self, structure: &Structure) -> Arc<Solve> {
        let earlier = self.solve.take();
        let solve = match earlier {
            Some(solve) if *solve.loading() == self.loading => solve,
            _ => Arc::new(Solve::new(
                structure.clone(),
                self.slivers,
                self.loading.clone(),
                earlier.as_deref(),
            )),
        };
        Arc::clone(self.solve.insert(solve))
    }
}

impl State {
    /// `None` for an object that is unlike any other.
    pub(super) fn likeness(
        &self,
        id: ObjectId,
        structure: &Structure,
        loading: &Loading,
    ) -> Option<Likeness> {
        let Structure { subgraph: None, anchors, material, .. } = structure else { return None };
        let Material { density, stiffness, compression, tension, shear, strength_scale, .. } =
            *material;
        let ([x, y, z], scale) = (loading.gravity.map(Some), Some(loading.scale));
        let numbers =
            [x, y, z, scale, density, stiffness, compression, tension, shear, strength_scale];
        let numbers = numbers.map(|own| own.map(f32::to_bits));
        let is_plain = loading.loads.is_empty() && structure.bond_materials.is_none();
        let graph = self.scene.graph_of(id).ok().filter(|_| is_plain)?;
        Some(Likeness { graph, anchors: anchors.clone(), numbers })
    }
}
