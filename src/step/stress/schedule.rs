//! Decides which structures a step looks at, which of them it solves, and for how many passes.
//!
//! All work is charged by what the state says, and not by what it takes, so that no cache or backend
//! can change the order.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::review::{Reviewed, Turn};
use crate::ObjectId;
use crate::arena::Key;
use crate::engine::StressBatch;
use crate::math::random::Random;
use crate::state::{Dirty, SolveKey, State, Urgency};
use crate::stress::{SET_UP_PASSES, Solve};

/// The most iterations of one structure in a step. Nearly all converge in fewer.
const TURN: u32 = 32;
/// A smaller structure takes as long as one of this many bonds.
const MIN_BONDS: u64 = 32;
/// The work of looking at a structure, beside one for each word of its bonds and for each load.
const REVIEW: u64 = 128;
const LOAD: u64 = 8;
/// Looking at structures may take this much whatever the budget, so that islands still fall.
const MIN_REVIEWS: u64 = 1 << 14;
/// While its loads are changing, a structure begins a solve only once in a tick of this many seconds.
/// With shorter steps a crack would otherwise outrun a growing load, and break less.
const TICK: f32 = 1.0 / 60.0;
const MAX_STEPS_PER_TICK: u64 = 64;

#[derive(Debug, Default)]
pub(super) struct Schedule {
    /// Each object that has been looked at; `None` if it needs no state.
    pub objects: BTreeMap<ObjectId, Option<Reviewed>>,
    /// The lowest fragment of each island that leaves for want of an anchor, ascending.
    pub detached_islands: Vec<(ObjectId, u32)>,
    /// The work of the reviews so far.
    reviews: u64,
}

/// What is left to share out in a step.
struct Turns<'a> {
    state: &'a State,
    batch: &'a mut StressBatch,
    work: u64,
    /// Objects that share a solve cost no work, but each may break, and the queries need room too.
    bonds: usize,
    has_begun: bool,
    ends_tick: bool,
    /// By key and passes before the turn.
    shared: BTreeMap<(SolveKey, u32), SharedTurn>,
}

#[derive(Clone)]
struct SharedTurn {
    turn: Turn,
    passes: u32,
    solve: Option<Arc<Solve>>,
}

/// Collapses go first in five ticks of eight. The other queues lead in the rest, so none starves.
fn order_of_queues(tick: u64) -> [Urgency; 3] {
    use Urgency::{Changed, Collapsing, Loaded};
    match tick % 8 {
        1 | 5 => [Loaded, Collapsing, Changed],
        7 => [Changed, Collapsing, Loaded],
        _ => [Collapsing, Loaded, Changed],
    }
}

impl Schedule {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.objects.clear();
        self.detached_islands.clear();
        self.reviews = 0;
    }

    /// Fills an empty schedule and an empty batch.
    pub(super) fn plan(&mut self, state: &State, batch: &mut StressBatch) {
        let (statics, pending) = (&state.statics, &state.pending);
        if statics.gravity.is_none() {
            return;
        }
        let pushed = pending.forces.keys().chain(pending.pushes.keys()).copied();
        statics.loaded().chain(pushed).for_each(|id| self.review(state, id));
        let budget = statics.settings.budget;
        self.review_dirty(state, (budget / 2).max(MIN_REVIEWS));

        let work = budget - self.reviews.min(budget / 2);
        let bonds = state.scene().limits().step_bonds / 2;
        let steps = ((TICK / state.time_step.0).round() as u64).clamp(1, MAX_STEPS_PER_TICK);
        let (tick, ends_tick) = (state.frame / steps, state.frame % steps == steps - 1);
        let mut turns = Turns {
            state,
            batch,
            work,
            bonds,
            has_begun: false,
            ends_tick,
            shared: BTreeMap::new(),
        };
        for urgency in order_of_queues(tick).into_iter().filter(|_| budget > 0) {
            self.serve(urgency, &mut turns);
        }
        self.detached_islands.sort_unstable();
    }

    /// Starts at another object in each step, so that none is always left out.
    fn review_dirty(&mut self, state: &State, allowed: u64) {
        let (dirty, slots) = (&state.pending.dirty, state.scene().objects.slot_count() as u64);
        let index = (Random::new(state.frame).next_u64() % slots.max(1)) as u32;
        let (first, end) =
            (ObjectId(Key { index, generation: 0 }), allowed.max(self.reviews + MIN_REVIEWS));
        for (&id, _) in dirty.range(first..).chain(dirty.range(..first)) {
            if self.reviews >= end {
                break;
            }
            self.review(state, id);
        }
    }

    fn review(&mut self, state: &State, id: ObjectId) {
        self.objects.entry(id).or_insert_with(|| {
            self.reviews += REVIEW;
            let structure = state.structure_of(id)?;
            self.reviews += structure.intact_bonds() as u64 / 32;
            if state.pending.dirty.get(&id) > Some(&Dirty::Turned) && structure.is_anchored() {
                let islands = structure.unanchored_islands().into_iter();
                self.detached_islands.extend(islands.map(|lowest| (id, lowest)));
            }
            let object = Reviewed::new(state, id, structure)?;
            self.reviews += LOAD * object.stress.loads.felt.len() as u64;
            Some(object)
        });
    }

    /// Goes down one queue, in which the objects that have been looked at have their new places.
    fn serve(&mut self, urgency: Urgency, turns: &mut Turns) {
        let rank = |object: &Reviewed| {
            let (queue, rank) = object.stress.place().filter(|_| object.turn.is_none())?;
            (queue == urgency).then_some(rank)
        };
        let reviewed =
            self.objects.iter().filter_map(|(&id, object)| Some((rank(object.as_ref()?)?, id)));
        let mut reviewed = Vec::from_iter(reviewed);
        reviewed.sort_unstable();
        let (mut reviewed, mut others) =
            (reviewed.into_iter().peekable(), turns.state.statics.queue(urgency).peekable());
        loop {
            while others.next_if(|(_, id)| self.objects.contains_key(id)).is_some() {}
            let other = others.peek().filter(|_| turns.work >= REVIEW || !turns.has_begun).copied();
            let first = reviewed.next_if(|&first| other.is_none_or(|other| first < other));
            let Some((_, id)) = first.or(other) else { return };
            let before = self.reviews;
            self.review(turns.state, id);
            turns.work = turns.work.saturating_sub(self.reviews - before);
            if let Some(Some(object)) = self.objects.get_mut(&id) {
                turns.give(id, object);
            }
        }
    }
}

impl Turns<'_> {
    /// Gives an object that waits as much of a turn as is left.
    fn give(&mut self, id: ObjectId, object: &mut Reviewed) {
        let (state, done) = (self.state, object.stress.passes());
        let solved = object.stress.running.as_ref().and(object.stress.bonds);
        let bonds = solved.map_or_else(|| object.structure.intact_bonds(), |bonds| bonds as usize);
        let has_new_loads =
            object.stress.running.is_none() && !object.stress.loads.waiting.is_empty();
        let is_due = object.stress.waiting_since.is_some() && (self.ends_tick || !has_new_loads);
        if !is_due || (self.has_begun && bonds >= self.bonds) {
            return;
        }
        let key = object.shared_key(state, id).map(|key| (key, done));
        let shared = key.as_ref().and_then(|key| self.shared.get(key)).cloned();
        let (size, most) =
            ((bonds as u64).max(MIN_BONDS), SET_UP_PASSES.saturating_sub(done) + TURN);
        let most = most
            .min((SET_UP_PASSES + object.stress.evening.patience()).saturating_sub(done).max(1));
        let allowed = (self.work / size).clamp(u64::from(!self.has_begun), most.into());
        if shared.is_none() && allowed == 0 {
            return;
        }
        object.key = object.begin_solve(state, id);
        let given = shared
            .unwrap_or_else(|| self.charge(id, object, done + allowed as u32, allowed * size));
        object.stress.take_turn(given.passes, state.frame.wrapping_add(1));
        (object.turn, object.stress.solve) = (Some(given.turn), given.solve.clone());
        (self.bonds, self.has_begun) = (self.bonds.saturating_sub(bonds), true);
        self.shared.extend(key.map(|key| (key, given)));
    }

    /// Takes an object's running solve to so many passes, for so much work.
    fn charge(
        &mut self,
        id: ObjectId,
        object: &mut Reviewed,
        passes: u32,
        work: u64,
    ) -> SharedTurn {
        self.work = self.work.saturating_sub(work);
        let known = object.key.as_ref().and_then(|key| self.state.statics.known.get(key));
        let (turn, solve) = match known {
            Some(&(needed, utilisation)) if SET_UP_PASSES + needed <= passes => {
                (Turn::Known(utilisation), None)
            }
            Some(_) => (Turn::Unfinished, None),
            None => {
                let solve = object.stress.running_solve(&object.structure);
                let position = solve.clone().map(|solve| self.batch.add(id, solve, passes, work));
                (
                    position
                        .filter(|_| passes > SET_UP_PASSES)
                        .map_or(Turn::Unfinished, Turn::Solved),
                    solve,
                )
            }
        };
        SharedTurn { turn, passes, solve }
    }
}
