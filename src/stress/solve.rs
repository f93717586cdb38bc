//! One structure under one loading, and what has been worked out of it so far.

use std::sync::{Arc, Mutex, OnceLock};

use super::models::Modelled;
use super::{
    Answer, Evening, Kernels, Loading, MODEL_PASSES, Models, Patch, Problem, Scratch, SolveTask,
    Solver, Start, Status, Structure,
};
use crate::Unsolved;
use crate::threads::lock;

/// All but the structure and the loading is a cache, so snapshots and worlds can share it.
#[derive(Debug)]
pub(crate) struct Solve {
    unloaded: Arc<Unloaded>,
    loading: Loading,
    problem: OnceLock<Result<Arc<Problem>, Unsolved>>,
    /// The host's solver, paused between steps.
    solver: Mutex<Option<Solver>>,
}

/// What solves of one structure under different loads share.
#[derive(Debug)]
struct Unloaded {
    structure: Structure,
    evening: Evening,
    modelled: OnceLock<Modelled>,
    patch: OnceLock<Result<Arc<Patch>, Unsolved>>,
}

impl Solve {
    pub(crate) fn new(structure: Structure, evening: Evening, loading: Loading) -> Self {
        let (modelled, patch, problem, solver) = Default::default();
        let unloaded = Arc::new(Unloaded { structure, evening, modelled, patch });
        Self { unloaded, loading, problem, solver }
    }

    /// A solve of the same structure, which shares this one's model and patch.
    pub(crate) fn under(&self, loading: Loading) -> Self {
        let (problem, solver) = Default::default();
        Self { unloaded: Arc::clone(&self.unloaded), loading, problem, solver }
    }

    /// Builds as much of the model as so many passes pay for, and returns its patch if they pay for all.
    pub(crate) fn set_up(
        &self,
        models: &Models,
        kernels: &dyn Kernels,
        passes: u32,
    ) -> Option<&Result<Arc<Patch>, Unsolved>> {
        let Unloaded { structure, evening, modelled, patch } = &*self.unloaded;
        let modelled = modelled.get_or_init(|| models.find(structure, *evening));
        let mut set_up = lock(&modelled.set_up);
        set_up.advance(&modelled.structure, *evening, kernels, passes);
        let model = set_up.model().filter(|_| passes >= MODEL_PASSES)?;
        drop(set_up);
        Some(patch.get_or_init(|| Patch::new(model?, structure).map(Arc::new)))
    }

    pub(crate) fn build_problem(
        &self,
        models: &Models,
        kernels: &dyn Kernels,
    ) -> Result<&Arc<Problem>, Unsolved> {
        self.problem.get_or_init(|| {
            let patch = self.set_up(models, kernels, MODEL_PASSES).ok_or(Unsolved::NotConverged)?;
            let (patch, loading) = (patch.clone()?, &self.loading);
            let shared = self.unloaded.modelled.get().filter(|modelled| modelled.is_shared);
            let start =
                shared.and_then(|whole| Start::new(kernels, &whole.structure, &patch, loading));
            Problem::new(patch, loading, start).map(Arc::new)
        });
        self.problem()
    }

    /// It must have been [built](Self::build_problem).
    pub(crate) fn problem(&self) -> Result<&Arc<Problem>, Unsolved> {
        self.problem.get().ok_or(Unsolved::NotConverged)?.as_ref().map_err(|&reason| reason)
    }

    /// Runs a task of its problem on the host, from where that last left off.
    pub(crate) fn resume(
        &self,
        task: &SolveTask,
        kernels: &dyn Kernels,
        scratch: &mut Scratch,
    ) -> Answer {
        let mut solver = lock(&self.solver);
        // After a rollback the solver may be ahead, so the solve is known not to end in this task.
        if solver.as_ref().is_some_and(|solver| solver.progress.iterations >= task.iterations) {
            return Answer {
                status: Status::Running,
                iterations: task.iterations,
                ..Answer::default()
            };
        }
        task.run(kernels, &mut solver, scratch)
    }
}
