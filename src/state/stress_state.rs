//! How far one structure has been solved, under which loads, and how urgent its next turn is.

use std::sync::Arc;

use super::Loads;
use crate::Unsolved;
use crate::graph::Subgraph;
use crate::stress::{Evening, Loading, MODEL_PASSES, Solve, Structure};

/// After this many turns a structure goes to the back of its queue, so that none can keep it for long.
pub(crate) const MAX_TURNS: u32 = 128;
/// A structure that has lost bonds is served as if it had waited this many steps longer, times the
/// share that it has lost.
const HEAD_START: u64 = 1024;
const MAX_HEAD_START: u32 = 256;

/// The queues in which structures wait, the most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    /// Its last solve found bonds overloaded.
    Collapsing,
    Loaded,
    Changed,
}

/// A queue, and a rank in it. The lowest goes first.
pub(crate) type Place = (Urgency, u64);

#[derive(Debug, Clone, Default)]
pub(crate) struct StressState {
    /// The frame from which its wait is counted; `None` if it needs no solve.
    pub waiting_since: Option<u64>,
    /// The turns that it has had since then, and the steps that its damage adds to the wait.
    pub turns: u32,
    pub head_start: u32,
    /// The solve that has begun. It goes on whatever breaks meanwhile.
    pub running: Option<Running>,
    /// The loading of the running solve or the last, and the intact bonds when that began.
    pub loading: Loading,
    pub bonds: Option<u32>,
    /// Whether the structure has changed since then.
    pub is_stale: bool,
    /// Whether the next solve has the same loads, since they have yet to be solved or still break bonds.
    pub keeps_loads: bool,
    /// Whether those are the forces of the structure's first step, in full. They may be props, which
    /// must hold it from the start as gravity pulls from the start. Nothing breaks under them.
    pub is_on_trial: bool,
    pub loads: Loads,
    pub evening: Evening,
    /// The solves in a row that have found bonds overloaded.
    pub failures: u32,
    /// Of the latest solve that ended.
    pub utilisation: Option<Result<f32, Unsolved>>,
    /// A cache: the solve that is running, or one whose model the next can use.
    pub solve: Option<Arc<Solve>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Running {
    /// What the object had of its graph when the solve began; `None` for all of it.
    pub subgraph: Option<Arc<Subgraph>>,
    /// The work done so far, set-up included.
    pub passes: u32,
}

impl StressState {
    pub(crate) fn place(&self) -> Option<Place> {
        let since = self.waiting_since?;
        Some(if self.failures > 0 {
            (Urgency::Collapsing, since)
        } else if self.keeps_loads || !self.loads.waiting.is_empty() {
            (Urgency::Loaded, since)
        } else {
            (
                Urgency::Changed,
                since.saturating_add(MAX_HEAD_START.saturating_sub(self.head_start).into()),
            )
        })
    }

    /// The passes that its next turn goes on from. The model of a loaded structure is kept for its next loads.
    pub(crate) fn passes(&self) -> u32 {
        let has_model = !self.is_stale && !self.loading.loads.is_empty();
        self.running
            .as_ref()
            .map_or(if has_model { MODEL_PASSES } else { 0 }, |running| running.passes)
    }

    /// Notes that the structure has lost bonds or fragments.
    pub(crate) fn note_damage(&mut self, structure: &Structure) {
        let before = self.bonds.map_or(structure.graph.bonds().len() as u64, u64::from);
        let lost = before.saturating_sub(structure.intact_bonds() as u64);
        let head_start = (HEAD_START * lost / before.max(1)).min(MAX_HEAD_START.into());
        (self.head_start, self.is_stale) = (self.head_start.max(head_start as u32), true);
        if self.running.is_none() {
            self.solve = None;
            // What made it hard to solve may have gone with so large a part.
            if head_start == u64::from(MAX_HEAD_START) {
                self.evening = Evening::None;
            }
        }
    }

    /// Drops the running solve, whose answer would be of no use.
    pub(crate) fn restart(&mut self, evening: Evening) {
        (self.running, self.solve, self.evening, self.is_stale) = (None, None, evening, true);
    }

    /// Makes a solve of the structure as it is now the running one.
    pub(crate) fn begin(&mut self, structure: &Structure, loading: Loading) {
        self.running =
            Some(Running { subgraph: structure.subgraph.clone(), passes: self.passes() });
        self.solve = self.solve.take().map(|earlier| Arc::new(earlier.under(loading.clone())));
        (self.keeps_loads, self.is_stale) = (!loading.loads.is_empty(), false);
        (self.loading, self.bonds) = (loading, Some(structure.intact_bonds() as u32));
    }

    /// The running solve of an object that is now this structure.
    pub(crate) fn running_solve(&mut self, structure: &Structure) -> Option<Arc<Solve>> {
        let subgraph = &self.running.as_ref()?.subgraph;
        let new = || {
            let structure = Structure { subgraph: subgraph.clone(), ..structure.clone() };
            Arc::new(Solve::new(structure, self.evening, self.loading.clone()))
        };
        Some(Arc::clone(self.solve.get_or_insert_with(new)))
    }

    /// Counts a turn that has taken the running solve to so many passes.
    pub(crate) fn take_turn(&mut self, passes: u32, next_frame: u64) {
        if let Some(running) = &mut self.running {
            running.passes = passes;
        }
        self.turns += 1;
        if self.turns >= MAX_TURNS {
            (self.waiting_since, self.turns, self.head_start) = (Some(next_frame), 0, 0);
        }
    }

    /// Ends a trial, if there is one. Forces under which the structure stands are felt in full. Under any
    /// others it is solved again with the lag, and this returns false.
    pub(crate) fn passes_trial(&mut self, utilisation: f32, structure: &Structure) -> bool {
        match std::mem::take(&mut self.is_on_trial) {
            true if utilisation > 1.0 => {
                self.keeps_loads = false;
                self.restart(self.evening);
                return false;
            }
            true => self.loads.settle_on(&structure.graph.layout, &self.loading.loads),
            false => {}
        }
        true
    }

    /// Ends the running solve. A collapse keeps its place in the queue, and any other goes to the back.
    pub(crate) fn end(
        &mut self,
        utilisation: Result<f32, Unsolved>,
        structure: &Structure,
        next_frame: u64,
    ) {
        (self.running, self.utilisation) = (None, Some(utilisation));
        (self.head_start, self.is_on_trial) = (0, false);
        if utilisation.is_ok_and(|worst| worst > 1.0) {
            (self.failures, self.is_stale) = (self.failures.saturating_add(1), true);
        } else {
            (self.failures, self.turns, self.keeps_loads) = (0, 0, false);
            // Loads that have gone meanwhile leave one more solve, so that a structure at rest has its exact stress.
            if self.loads.is_empty() && !self.loading.loads.is_empty() && structure.is_anchored() {
                self.loads.waiting.push(Arc::default());
            }
            self.waiting_since =
                (self.is_stale || !self.loads.waiting.is_empty()).then_some(next_frame);
        }
        if self.is_stale {
            self.note_damage(structure);
        }
        self.solve.take_if(|_| self.loading.loads.is_empty());
    }
}
