//! One structure under one loading, and what has been worked out of it so far.

use std::sync::{Arc, Mutex, OnceLock};

use fearless_simd::Level;

use super::set_up::SetUp;
use super::{
    Answer, Evening, Kernels, Loading, MODEL_PASSES, Problem, Scratch, SolveTask, Solver, Status,
    Structure,
};
use crate::Unsolved;
use crate::threads::lock;

/// All but the structure and the loading is a cache, so snapshots and worlds can share it.
#[derive(Debug)]
pub(crate) struct Solve {
    structure: Structure,
    evening: Evening,
    loading: Loading,
    set_up: Arc<Mutex<SetUp>>,
    problem: OnceLock<Result<Arc<Problem>, Unsolved>>,
    /// The host's solver, paused between steps.
    solver: Mutex<Option<Solver>>,
}

impl Solve {
    pub(crate) fn new(structure: Structure, evening: Evening, loading: Loading) -> Self {
        let (set_up, problem, solver) = Default::default();
        Self { structure, evening, loading, set_up, problem, solver }
    }

    /// A solve of the same structure, which shares this one's model.
    pub(crate) fn under(&self, loading: Loading) -> Self {
        let set_up = Arc::clone(&self.set_up);
        Self { set_up, ..Self::new(self.structure.clone(), self.evening, loading) }
    }

    /// Builds as much of the model as so many passes pay for.
    pub(crate) fn set_up(&self, simd: Level, passes: u32) {
        lock(&self.set_up).advance(&self.structure, self.evening, simd, passes);
    }

    pub(crate) fn problem(&self, simd: Level) -> Result<&Arc<Problem>, Unsolved> {
        let build = || {
            self.set_up(simd, MODEL_PASSES);
            let model = lock(&self.set_up).model().unwrap_or(Err(Unsolved::NotConverged))?;
            Problem::new(model, &self.loading).map(Arc::new)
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
