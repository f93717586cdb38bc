//! One structure under one loading, and what has been worked out of it so far.

use std::sync::{Arc, Mutex, OnceLock};

use fearless_simd::Level;

use super::{
    Answer, Kernels, Loading, Model, Problem, Scratch, Slivers, SolveTask, Solver, Status,
    Structure,
};
use crate::Unsolved;
use crate::threads::lock;

/// All but the structure and the loading is a cache, so snapshots and worlds can share it.
#[derive(Debug)]
pub(crate) struct Solve {
    structure: Structure,
    slivers: Slivers,
    loading: Loading,
    model: OnceLock<Result<Arc<Model>, Unsolved>>,
    problem: OnceLock<Result<Arc<Problem>, Unsolved>>,
    /// The host's solver, paused between steps.
    solver: Mutex<Option<Solver>>,
}

impl Solve {
    /// `earlier` is a solve of the same structure and slivers, whose model is reused.
    pub(crate) fn new(
        structure: Structure,
        slivers: Slivers,
        loading: Loading,
        earlier: Option<&Self>,
    ) -> Self {
        let model = earlier.map(|solve| solve.model.clone()).unwrap_or_default();
        Self {
            structure,
            slivers,
            loading,
            model,
            problem: OnceLock::new(),
            solver: Mutex::new(None),
        }
    }

    pub(crate) fn loading(&self) -> &Loading {
        &self.loading
    }

    pub(crate) fn problem(&self, simd: Level) -> Result<&Arc<Problem>, Unsolved> {
        let build = || {
            let model =
                self.model.get_or_init(|| self.structure.model(simd, self.slivers).map(Arc::new));
            Problem::new(model.clone()?, &self.loading).map(Arc::new)
        };
        self.problem.get_or_init(build).as_ref().map_err(|&reason| reason)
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
