//! Gravity, and what a world keeps of each structure that carries weight or loads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Place, StressState, Urgency};
use crate::arena::Key;
use crate::math::vector::Vec3;
use crate::{Error, GraphId, ObjectId, Result};

const DEFAULT_PUSH_TIME: f32 = 0.25;

/// How a world with [gravity](crate::World::set_gravity) solves its structures.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct StressSettings {
    /// The most work in a step, in passes over a bond: 2²⁰ by default. A step makes one pass over one
    /// structure even if that is more, and 0 solves nothing. A graph's first chip or load may add a solve of the intact graph.
    pub budget: u64,
    /// An impulse is felt as a force of itself over this time: 0.25 s by default. Loads follow what acts on a
    /// structure with this lag, up to the default. More weakens only queries' pushes, and infinity ends them.
    pub push_time: f32,
}

impl Default for StressSettings {
    fn default() -> Self {
        Self { budget: 1 << 20, push_time: DEFAULT_PUSH_TIME }
    }
}

impl StressSettings {
    /// Sets [`Self::budget`].
    #[must_use]
    pub fn with_budget(self, budget: u64) -> Self {
        Self { budget, ..self }
    }

    /// Sets [`Self::push_time`].
    #[must_use]
    pub fn with_push_time(self, push_time: f32) -> Self {
        Self { push_time, ..self }
    }

    /// The time constant of the loads.
    pub(crate) fn lag(&self) -> f32 {
        self.push_time.min(DEFAULT_PUSH_TIME)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.push_time > 0.0 {
            return Ok(());
        }
        Err(Error::invalid("push_time", format!("{} is not above zero", self.push_time)))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Statics {
    /// Without gravity the rest is empty, but for the settings.
    pub gravity: Option<Vec3>,
    pub settings: StressSettings,
    /// The objects that can fail, and that are anchored or loaded.
    states: BTreeMap<ObjectId, StressState>,
    /// The objects that await a solve.
    queues: BTreeSet<(Place, ObjectId)>,
    /// The objects that feel loads, which every step must follow.
    loaded: BTreeSet<ObjectId>,
    /// The iterations and the utilisation of intact objects that stand. It is a cache.
    pub known: Arc<BTreeMap<SolveKey, (u32, f32)>>,
}

/// Intact objects with no loads have the same solution if they have the same one of these.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SolveKey {
    pub graph: GraphId,
    pub anchors: Option<Arc<[u32]>>,
    /// The bits of gravity and the scale.
    pub loading: [u32; 4],
    pub material: [Option<u32>; 7],
}

impl Statics {
    pub(super) fn new(settings: StressSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    pub(crate) fn get(&self, id: ObjectId) -> Option<&StressState> {
        self.states.get(&id)
    }

    pub(crate) fn in_slot(&self, index: u32) -> Option<&StressState> {
        let (id, state) = self.states.range(ObjectId(Key { index, generation: 0 })..).next()?;
        (id.0.index == index).then_some(state)
    }

    pub(crate) fn states(&self) -> impl Iterator<Item = (ObjectId, &StressState)> {
        self.states.iter().map(|(&id, state)| (id, state))
    }

    /// The objects in one queue with their ranks, from the front.
    pub(crate) fn queue(&self, urgency: Urgency) -> impl Iterator<Item = (u64, ObjectId)> {
        let from = self.queues.range(((urgency, 0), ObjectId(Key { index: 0, generation: 0 }))..);
        from.map_while(move |&((queue, rank), id)| (queue == urgency).then_some((rank, id)))
    }

    pub(crate) fn loaded(&self) -> impl Iterator<Item = ObjectId> {
        self.loaded.iter().copied()
    }

    /// The objects that await a solve or feel loads. One may come twice.
    pub(super) fn busy(&self) -> impl Iterator<Item = ObjectId> {
        self.loaded().chain(self.queues.iter().map(|&(_, id)| id))
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.busy().next().is_none()
    }

    pub(super) fn set(&mut self, id: ObjectId, state: Option<StressState>) {
        let place = state.as_ref().and_then(StressState::place);
        match state.as_ref().is_some_and(|state| state.keeps_loads || !state.loads.is_empty()) {
            true => self.loaded.insert(id),
            false => self.loaded.remove(&id),
        };
        let before = match state {
            Some(state) => self.states.insert(id, state),
            None => self.states.remove(&id),
        };
        if let Some(before) = before.and_then(|before| before.place()) {
            self.queues.remove(&(before, id));
        }
        self.queues.extend(place.map(|place| (place, id)));
    }
}
