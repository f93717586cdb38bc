//! What a backend is asked to solve, and what it answers.
//!
//! An answer depends only on the problem and on the iterations allowed. So whatever has been worked
//! out is only a cache: a save stores a count, and any backend can take over from any other.

use std::sync::Arc;

use super::layout::Block;
use super::{Kernels, Overloads, Problem, Scratch, Solver, Status};

#[derive(Debug, Clone)]
pub(crate) struct SolveTask {
    pub problem: Arc<Problem>,
    /// The most in all, counted from the start of the solve.
    pub iterations: u32,
    pub wants_forces: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Answer {
    pub status: Status,
    pub iterations: u32,
    /// Empty unless it converged.
    pub overloads: Overloads,
    /// Empty unless it converged and they were wanted.
    pub forces: Vec<Block<6>>,
}

impl SolveTask {
    /// Goes on from `solver`, which must not be past the task's iterations, or else from the start.
    /// It is left there while the solve is running.
    pub(crate) fn run(
        &self,
        kernels: &dyn Kernels,
        solver: &mut Option<Solver>,
        scratch: &mut Scratch,
    ) -> Answer {
        let mut running = solver.take().unwrap_or_else(|| Solver::new(&self.problem));
        running.run(kernels, &self.problem.model, self.iterations, scratch);
        let (status, iterations) = (running.progress.status, running.progress.iterations);
        let mut answer = Answer { status, iterations, ..Answer::default() };
        match status {
            Status::Running => *solver = Some(running),
            Status::Converged => {
                answer.overloads = self.problem.overloads(kernels, &running.forces);
                answer.forces = if self.wants_forces { running.forces } else { Vec::new() };
            }
            Status::Failed => {}
        }
        answer
    }
}
