//! Gravity, and what a world keeps of each structure that carries weight or loads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::math::vector::Vec3;
use crate::stress::{Load, Loading, Slivers, Solve, Structure};
use crate::{Error, GraphId, ObjectId, Result, Unsolved};

/// How a world with [gravity](crate::World::set_gravity) solves its structures.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct StressSettings {
    /// The most work in a step, in bonds times iterations: 2²⁰ by default. A step does one iteration
    /// of one structure even if that is more, and 0 does nothing.
    pub budget: u64,
    /// A query's impulse is a load of that impulse over this time: 0.25 by default. Statics has no
    /// inertia, so one step's time would flatten every wall. With infinity it is no load.
    pub push_time: f32,
}

impl Default for StressSettings {
    fn default() -> Self {
        Self { budget: 1 << 20, push_time: 0.25 }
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
    /// The objects that await a solve or have loads. No step looks at the others.
    active: BTreeSet<ObjectId>,
    /// The iterations and the utilisation of intact objects that stand. It is a cache.
    pub known: Arc<BTreeMap<SolveKey, (u32, f32)>>,
}

/// How far one structure has been solved, and under which loads.
#[derive(Debug, Clone, Default)]
pub(crate) struct StressState {
    /// The frame since which it has waited for work; `None` at rest.
    pub waiting_since: Option<u64>,
    /// How many the running solve has done.
    pub iterations: u32,
    /// Bonds of almost no area are widened once a solve of the structure has failed.
    pub slivers: Slivers,
    pub loading: Loading,
    /// Whether the loads stay, since they have yet to be solved or are still breaking bonds.
    pub keeps_loads: bool,
    /// The heaviest loads of one step that have come meanwhile.
    pub next_loads: Arc<[Load]>,
    /// The solves in a row that have broken bonds.
    pub failures: u32,
    /// Of the latest solve that ended.
    pub utilisation: Option<Result<f32, Unsolved>>,
    /// A cache: the solve that is running, or one whose model the next can use.
    pub solve: Option<Arc<Solve>>,
}

/// Intact objects with no loads have the same solution if they have the same one of these.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SolveKey {
    pub graph: GraphId,
    pub anchors: Option<Arc<[u32]>>,
    /// The bits of gravity, the scale, and the material's fields that a solve reads.
    pub numbers: [Option<u32>; 10],
}

impl Statics {
    pub(super) fn new(settings: StressSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    pub(crate) fn get(&self, id: ObjectId) -> Option<&StressState> {
        self.states.get(&id)
    }

    pub(crate) fn states(&self) -> impl Iterator<Item = (ObjectId, &StressState)> {
        self.states.iter().map(|(&id, state)| (id, state))
    }

    pub(crate) fn active(&self) -> impl Iterator<Item = ObjectId> {
        self.active.iter().copied()
    }

    pub(super) fn loaded(&self) -> impl Iterator<Item = ObjectId> {
        self.active().filter(|id| self.states[id].has_loads())
    }

    pub(super) fn set(&mut self, id: ObjectId, state: Option<StressState>) {
        let is_active = |state: &StressState| state.waiting_since.is_some() || state.has_loads();
        match state.as_ref().is_some_and(is_active) {
            true => self.active.insert(id),
            false => self.active.remove(&id),
        };
        match state {
            Some(state) => self.states.insert(id, state),
            None => self.states.remove(&id),
        };
    }
}

impl StressState {
    fn has_loads(&self) -> bool {
        !(self.loading.loads.is_empty() && self.next_loads.is_empty())
    }

    /// The solve of its present loading, which reuses the last one's model if it can.
    pub(crate) fn current_solve(&mut self, structure: &Structure) -> Arc<Solve> {
        let earlier = self.solve.take();
        let solve = match earlier {
            Some(solve) if *solve.loading() == self.loading => solve,
            _ => {
                let (structure, loading) = (structure.clone(), self.loading.clone());
                Arc::new(Solve::new(structure, self.slivers, loading, earlier.as_deref()))
            }
        };
        Arc::clone(self.solve.insert(solve))
    }

    pub(crate) fn end_solve(&mut self, utilisation: Result<f32, Unsolved>, breaks_bonds: bool) {
        (self.waiting_since, self.iterations, self.utilisation) = (None, 0, Some(utilisation));
        self.failures = if breaks_bonds { self.failures.saturating_add(1) } else { 0 };
        self.keeps_loads &= breaks_bonds;
        // Other loads are likely to follow, and can use the same model.
        self.solve.take_if(|_| breaks_bonds || self.loading.loads.is_empty());
    }
}
