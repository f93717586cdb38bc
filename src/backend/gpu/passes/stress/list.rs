//! The solves of one batch, as `stress/input.wgsl` reads them.

use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{Solve, StressResult, append, bytes_of};

/// A watchdog times a whole submission, so one has no more iterations of springs than this.
const SPRINGS_PER_SUBMISSION: u32 = 1 << 24;
/// An iteration also takes a while however few its springs are.
const MAX_ROUNDS_PER_SUBMISSION: u32 = 16;

#[derive(Debug, Default)]
pub struct SolveList {
    solves: Vec<Solve>,
    /// The pages of models and of states that the solves need together.
    pub pages: Vec<(u32, u32)>,
    pub workgroups: u32,
    /// The dispatches in an iteration.
    pub round_length: u32,
    /// The most iterations that any solve has left.
    pub max_rounds: u32,
    springs: u32,
}

impl SolveList {
    pub fn len(&self) -> u32 {
        self.solves.len() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.solves.is_empty()
    }

    pub fn max_results(&self) -> u32 {
        self.len() + self.springs
    }

    pub fn work_words(&self) -> u32 {
        2 * self.workgroups
    }

    pub fn rounds_per_submission(&self) -> u32 {
        (SPRINGS_PER_SUBMISSION / self.springs.max(1)).clamp(1, MAX_ROUNDS_PER_SUBMISSION)
    }

    /// Whether every buffer and dispatch stays within its limits with one more.
    pub fn has_room(&self, context: &Context, solve: &Solve) -> bool {
        let (count, workgroups) = (self.len() + 1, self.workgroups + solve.workgroups);
        let springs = self.springs + solve.spring_count;
        let upload = bytes_of::<Solve>(count + 2) + bytes_of::<[u32; 2]>(workgroups);
        workgroups <= context.workgroup_limit
            && springs <= SPRINGS_PER_SUBMISSION
            && upload.max(bytes_of::<StressResult>(count + springs)) <= context.binding_limit
    }

    pub fn push(&mut self, solve: Solve) {
        let pages = (solve.model_page, solve.state_page);
        self.pages.extend((!self.pages.contains(&pages)).then_some(pages));
        self.workgroups += solve.workgroups;
        self.round_length = self.round_length.max(solve.stage_count);
        self.max_rounds = self.max_rounds.max(solve.iterations - solve.first_iteration);
        self.springs += solve.spring_count;
        self.solves.push(solve);
    }

    /// Appends the solves and the workgroups' shares, and returns where the shares are.
    pub fn write(&self, words: &mut Vec<u32>) -> u32 {
        if self.is_empty() {
            return 0;
        }
        let places = (append(words, self.solves.iter().copied())..).step_by(size_of::<Solve>() / 4);
        let start = append(words, [self.round_length]);
        for (place, solve) in places.zip(&self.solves) {
            append(words, (0..solve.workgroups).map(|share| [place, share]));
        }
        start
    }
}
