//! What a backend is asked to solve, and what it answers.
//!
//! An answer depends only on the problem and on the iterations allowed. So whatever has been worked
//! out is only a cache: a save stores a count, and any backend can take over from any other.

use std::sync::Arc;

use super::layout::Block;
use super::{Kernels, Overloads, Problem, Scratch, Solver, Status};

/// A request to iterate on one problem.
#[derive(Debug, Clone)]
pub(crate) struct SolveTask {
    pub problem: Arc<Problem>,
    /// The limit on iterations, counted from the start of the solve.
    pub iterations: u32,
    pub wants_forces: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Answer {
    pub status: Status,
    pub iterations: u32,
    /// Empty unless the solve converged.
    pub overloads: Overloads,
    /// Empty unless the solve converged and the task wanted forces.
    pub forces: Vec<Block<6>>,
}

impl SolveTask {
    /// Goes on from the `paused` solver, which must not be past the task's iterations, or else from
    /// the start. A solve that has not ended is left in `paused`.
    pub(crate) fn run(
        &self,
        kernels: &dyn Kernels,
        paused: &mut Option<Solver>,
        scratch: &mut Scratch,
    ) -> Answer {
        let mut solver = paused.take().unwrap_or_else(|| Solver::new(kernels, &self.problem));
        solver.run(kernels, &self.problem.patch, self.iterations, scratch);
        let (status, iterations) = (solver.progress.status, solver.progress.iterations);
        let mut answer = Answer { status, iterations, ..Answer::default() };
        match status {
            Status::Running => *paused = Some(solver),
            Status::Converged => {
                answer.overloads = self.problem.overloads(kernels, &solver.forces);
                answer.forces = if self.wants_forces { solver.forces } else { Vec::new() };
            }
            Status::Failed => {}
        }
        answer
    }
}
