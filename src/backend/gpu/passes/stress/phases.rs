//! The phases of an iteration, as `stress/items.wgsl` reads them, and their division into stages.

use crate::backend::gpu::layout::{LOOP_BUDGET, NONE, Phase, SOLVE_THREADS, Stage, append};
use crate::stress::layout::Block;

/// A phase with no more items than this for each invocation is left to one workgroup.
pub const ITEMS_PER_THREAD: u32 = 4;
/// A listed row with this bit is subtracted.
pub const MINUS: u32 = 1 << 31;
/// Products with an item's matrix. A second one is shifted left by 2.
pub const PLAIN: u32 = 1;
pub const TRANSPOSED: u32 = 2;
/// The loop iterations at the end of a long sum, and in an item of two rows and two products.
const HALVING_ITERATIONS: u64 = 12;
const ITEM_ITERATIONS: u64 = 24;

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Keep,
    Scale,
    Spring,
    Triangle,
    Square,
    Dot,
    Energies,
    Squares,
    Progress,
}

impl Phase {
    pub fn new(operation: Operation, count: usize, to: u32) -> Self {
        Self {
            operation: operation as u32,
            count: count as u32,
            to,
            first: NONE,
            source: 0,
            list: NONE,
            starts: NONE,
            numbers: NONE,
            detail: NONE,
            plus: NONE,
            picks: NONE,
        }
    }

    fn is_by_item(&self) -> bool {
        self.operation < Operation::Dot as u32
    }
}

/// The rows that each of a phase's items sums.
#[derive(Debug)]
pub struct Lists {
    list: u32,
    starts: u32,
    /// The longest of each workgroup's worth of items, descending.
    longest: Vec<u32>,
}

/// A model's words so far, the rows that its solves need, and its stages.
#[derive(Debug)]
pub struct Writer {
    pub words: Vec<u32>,
    pub row_count: u32,
    workgroups: u32,
    phases: Vec<Phase>,
    /// Each with the loop iterations that an invocation may take.
    stages: Vec<(Stage, u64)>,
}

impl Writer {
    pub fn new(row_count: u32, workgroups: u32) -> Self {
        let (words, phases, stages) = Default::default();
        Self { words, row_count, workgroups, phases, stages }
    }

    /// Sets aside rows, which start as zeros, and returns the first.
    pub fn rows(&mut self, count: usize) -> u32 {
        self.row_count += count as u32;
        self.row_count - count as u32
    }

    pub fn table(&mut self, words: impl IntoIterator<Item = u32>) -> u32 {
        let start = self.words.len() as u32;
        self.words.extend(words);
        start
    }

    pub fn blocks<const N: usize>(&mut self, blocks: &[Block<N>]) -> u32 {
        self.table(bytemuck::cast_slice(blocks.as_flattened()).iter().copied())
    }

    /// From (item, row), in the order that each item sums them.
    pub fn lists(&mut self, items: usize, rows: impl Iterator<Item = (u32, u32)> + Clone) -> Lists {
        let mut ends = vec![0; items];
        rows.clone().for_each(|(item, _)| ends[item as usize] += 1);
        let longest = |lengths: &[u32]| lengths.iter().copied().max().unwrap_or(0);
        let mut longest: Vec<u32> = ends.chunks(SOLVE_THREADS as usize).map(longest).collect();
        longest.sort_unstable_by(|a, b| b.cmp(a));
        let total = ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        let starts = self.table(ends.iter().copied().chain([total]));
        let list = self.table(std::iter::repeat_n(0, total as usize));
        rows.for_each(|(item, row)| {
            self.words[(list + ends[item as usize]) as usize] = row;
            ends[item as usize] += 1;
        });
        Lists { list, starts, longest }
    }

    pub fn push(&mut self, phase: Phase) {
        self.place(phase, &[]);
    }

    pub fn push_sums(&mut self, phase: Phase, lists: &Lists) {
        self.place(Phase { list: lists.list, starts: lists.starts, ..phase }, &lists.longest);
    }

    /// Appends the stages, and returns where and how many they are. `None` if one is too long.
    pub fn finish(&mut self) -> Option<(u32, u32)> {
        let first = append(&mut self.words, self.phases.drain(..));
        let stages = self.stages.iter().map(|&(stage, _)| Stage {
            phases: first + stage.phases * (size_of::<Phase>() / 4) as u32,
            ..stage
        });
        let fits = self.stages.iter().all(|&(_, iterations)| iterations <= u64::from(LOOP_BUDGET));
        fits.then(|| (append(&mut self.words, stages), self.stages.len() as u32))
    }

    fn place(&mut self, phase: Phase, longest: &[u32]) {
        if phase.is_by_item() && phase.count == 0 {
            return;
        }
        let is_shared = phase.is_by_item() && phase.count > ITEMS_PER_THREAD * SOLVE_THREADS;
        let workgroups = if is_shared { self.workgroups } else { 1 };
        let iterations = max_iterations(&phase, workgroups, longest);
        match self.stages.last_mut() {
            Some((last, total))
                if last.workgroups.max(workgroups) == 1
                    && *total + iterations <= u64::from(LOOP_BUDGET) =>
            {
                (last.phase_count, *total) = (last.phase_count + 1, *total + iterations);
            }
            _ => {
                let stage = Stage { phases: self.phases.len() as u32, phase_count: 1, workgroups };
                self.stages.push((stage, iterations));
            }
        }
        self.phases.push(phase);
    }
}

/// Of one invocation's loops. A loop's last test counts too.
fn max_iterations(phase: &Phase, workgroups: u32, longest: &[u32]) -> u64 {
    let turns = u64::from(phase.count.div_ceil(workgroups * SOLVE_THREADS));
    if !phase.is_by_item() {
        return turns + HALVING_ITERATIONS;
    }
    let listed: u64 = longest.iter().take(turns as usize).map(|&rows| u64::from(rows)).sum();
    2 + listed + turns * ITEM_ITERATIONS
}
