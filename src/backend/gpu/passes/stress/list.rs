//! The solves of one batch, as `stress/input.wgsl` reads them.

use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{Round, Solve, StressResult, append, bytes_of};

/// A watchdog times a whole submission, so one has no more iterations of springs than this.
const SPRINGS_PER_SUBMISSION: u32 = 1 << 24;
/// An iteration also takes as long as its serial turns, however few its springs are.
const TURNS_PER_SUBMISSION: u64 = 1 << 13;

/// A solve, as a batch is given it.
#[derive(Debug)]
pub struct SolveJob {
    pub solve: Solve,
    /// The serial turns of its iteration.
    pub turns: u64,
    /// Its patch, unless it has begun.
    pub upload: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct SolveList {
    solves: Vec<Solve>,
    /// By solve, its patch if it is new, and the words of them all.
    uploads: Vec<Vec<u32>>,
    upload_words: usize,
    /// The most stages that one of those has in its set-up.
    pub set_up_length: u32,
    turns: u64,
    /// The pages of models and of states that the solves need together.
    pub pages: Vec<(u32, u32)>,
    pub workgroups: u32,
    /// The most stages that a solve has before its longest, and from that on.
    stages: [u32; 2],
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
        3 * self.workgroups
    }

    /// The stages in an iteration of all the solves.
    pub fn round_length(&self) -> u32 {
        self.stages.iter().sum()
    }

    pub fn rounds_per_submission(&self) -> u32 {
        let by_turns = (TURNS_PER_SUBMISSION / self.turns.max(1)) as u32;
        (SPRINGS_PER_SUBMISSION / self.springs.max(1)).min(by_turns).max(1)
    }

    /// Whether every buffer and dispatch stays within its limits with one more.
    pub fn has_room(&self, context: &Context, SolveJob { solve, upload, .. }: &SolveJob) -> bool {
        let (count, workgroups) = (self.len() + 1, self.workgroups + solve.workgroups);
        let springs = self.springs + solve.spring_count;
        let upload = bytes_of::<Solve>(count + 2)
            + bytes_of::<[u32; 2]>(workgroups)
            + bytes_of::<u32>(self.upload_words + upload.len());
        workgroups <= context.workgroup_limit
            && springs <= SPRINGS_PER_SUBMISSION
            && upload.max(bytes_of::<StressResult>(count + springs)) <= context.binding_limit
    }

    pub fn push(&mut self, SolveJob { mut solve, turns, upload }: SolveJob) {
        (solve.upload, self.turns) = (self.upload_words as u32, self.turns.max(turns));
        self.upload_words += upload.len();
        match upload.is_empty() {
            true => solve.upload_entries = 0,
            false => self.set_up_length = self.set_up_length.max(solve.set_up_stage_count),
        }
        let pages = (solve.model_page, solve.state_page);
        self.pages.extend((!self.pages.contains(&pages)).then_some(pages));
        self.workgroups += solve.workgroups;
        let [before, rest] = self.stages;
        self.stages =
            [before.max(solve.longest_stage), rest.max(solve.stage_count - solve.longest_stage)];
        self.max_rounds = self.max_rounds.max(solve.iterations - solve.first_iteration);
        self.springs += solve.spring_count;
        self.solves.push(solve);
        self.uploads.push(upload);
    }

    /// Appends the patches, the solves and the workgroups' shares, and returns where the shares are.
    pub fn write(&self, words: &mut Vec<u32>) -> u32 {
        if self.is_empty() {
            return 0;
        }
        let uploads = words.len() as u32;
        self.uploads.iter().for_each(|upload| words.extend_from_slice(upload));
        let solves =
            self.solves.iter().map(|solve| Solve { upload: uploads + solve.upload, ..*solve });
        let places = (append(words, solves)..).step_by(size_of::<Solve>() / 4);
        let round = Round {
            stage_count: self.round_length(),
            longest_stage: self.stages[0],
            dispatches_per_stage: self.pages.len() as u32,
        };
        let start = append(words, [round]);
        for (place, solve) in places.zip(&self.solves) {
            append(words, (0..solve.workgroups).map(|share| [place, share]));
        }
        start
    }
}
