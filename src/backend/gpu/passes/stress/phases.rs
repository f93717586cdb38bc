//! The phases of a solve, as `stress/phases.wgsl` reads them, and their division into stages.

use super::words::{IN_PATCH, Sums, Words};
use crate::backend::gpu::layout::{LOOP_BUDGET, NONE, Phase, SOLVE_THREADS, Stage};

/// Products with an item's matrix. A second one is shifted left by 2.
pub const PLAIN: u32 = 1;
pub const TRANSPOSED: u32 = 2;
/// The listed rows that an item fetches together.
pub const ROWS_PER_TURN: u32 = 4;
/// A phase of more items is worth a dispatch for all the workgroups. Pairs are quick, so it takes more of those.
const MAX_ITEMS_ALONE: u32 = 4 * SOLVE_THREADS;
const MAX_PAIRS_ALONE: u32 = 12 * SOLVE_THREADS;
/// The turns in which a workgroup adds up its partial sums.
const ADDING_TURNS: u64 = 4;
/// The loop iterations that an item takes besides those of its list: two products, and each loop's last test.
const ITEM_ITERATIONS: u64 = 24;

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Keep,
    Scale,
    Spring,
    Triangle,
    Square,
    Sum,
    Carry,
    Step,
    Progress,
    SumSprings,
    SumCouplings,
    Weigh,
}

impl Phase {
    pub fn new(operation: Operation, count: usize, to: u32) -> Self {
        Self {
            operation: operation as u32,
            count: count as u32,
            to,
            first: NONE,
            source: NONE,
            pairs: NONE,
            starts: NONE,
            listed: 0,
            removed: NONE,
            added: NONE,
            skipped: NONE,
            numbers: NONE,
            patched: NONE,
            detail: NONE,
            plus: NONE,
            picks: NONE,
        }
    }

    pub fn summing(self, &Sums { starts, listed, removed, added, .. }: &Sums) -> Self {
        Self { starts, listed, removed, added, ..self }
    }

    fn is_by_item(&self) -> bool {
        self.operation < Operation::Sum as u32
    }

    /// A sum's order depends on how many workgroups it has, so it has them all.
    fn useful_workgroups(&self) -> u32 {
        if self.is_by_item() { self.count.div_ceil(SOLVE_THREADS) } else { u32::MAX }
    }

    fn needs_all_workgroups(&self) -> bool {
        let most = if self.pairs == NONE { MAX_ITEMS_ALONE } else { MAX_PAIRS_ALONE };
        self.operation == Operation::Sum as u32 || (self.is_by_item() && self.count > most)
    }
}

/// A phase, and the lists that its items sum.
pub type Summing<'a> = (Phase, Option<&'a Sums>);

/// A solve's patch so far, the rows that it needs, and the stages of its iteration.
#[derive(Debug)]
pub struct Writer {
    pub words: Words,
    pub row_count: u32,
    pub workgroups: u32,
    /// One after another, the turns of an iteration's loops: one for each item, or for each fetch from its list, and for each barrier of a sum.
    pub turns: u64,
    /// Whether a workgroup's invocations see each other's rows after a barrier. If not, only a dispatch will do.
    is_coherent: bool,
    phases: Vec<Phase>,
    /// Each with the loop iterations that an invocation may take.
    stages: Vec<(Stage, u64)>,
}

impl Writer {
    pub fn new(row_count: u32, workgroups: u32, is_coherent: bool) -> Self {
        let (words, phases, stages) = (Words::at(IN_PATCH), Vec::new(), Vec::new());
        Self { words, row_count, workgroups, turns: 0, is_coherent, phases, stages }
    }

    /// Sets aside rows, which start as zeros, and returns the first.
    pub fn rows(&mut self, count: usize) -> u32 {
        self.row_count += count as u32;
        self.row_count - count as u32
    }

    /// The most of so many items that one invocation has, if all the workgroups share them.
    pub fn share_of(&self, items: usize) -> u64 {
        (items as u64).div_ceil((self.workgroups * SOLVE_THREADS).into())
    }

    /// Those of the stages that are not yet [finished](Self::finish).
    pub fn phase_count(&self) -> u32 {
        self.phases.len() as u32
    }

    /// Of the same stages, the one with the most phases.
    pub fn longest_stage(&self) -> u32 {
        let stages = (0..).zip(&self.stages);
        stages.max_by_key(|(_, (stage, _))| stage.phase_count).map_or(0, |(index, _)| index)
    }

    pub fn push(&mut self, phase: Phase) {
        self.push_together(&[(phase, None)]);
    }

    pub fn push_sums(&mut self, phase: Phase, sums: &Sums) {
        self.push_together(&[(phase, Some(sums))]);
    }

    /// Of what these phases write, each item may read only its own rows. So they need no dispatch between them.
    pub fn push_together(&mut self, phases: &[Summing]) {
        let is_shared = phases.iter().any(|(phase, _)| phase.needs_all_workgroups());
        let useful = phases.iter().map(|(phase, _)| phase.useful_workgroups()).max().unwrap_or(1);
        let workgroups = if is_shared { self.workgroups.min(useful) } else { 1 };
        let first = self.phases.len();
        let mut iterations = 0;
        for &(phase, sums) in phases.iter().filter(|(phase, _)| phase.count > 0) {
            let (items, turns) = turns_of(&phase, sums, workgroups);
            (self.turns, iterations) =
                (self.turns + turns, iterations + 2 + turns + items * ITEM_ITERATIONS);
            self.phases.push(sums.map_or(phase, |sums| phase.summing(sums)));
        }
        let count = (self.phases.len() - first) as u32;
        match self.stages.last_mut() {
            _ if count == 0 => {}
            Some((last, total))
                if self.is_coherent
                    && last.workgroups.max(workgroups) == 1
                    && *total + iterations <= u64::from(LOOP_BUDGET) =>
            {
                (last.phase_count, *total) = (last.phase_count + count, *total + iterations);
            }
            _ => self
                .stages
                .push((Stage { phases: first as u32, phase_count: count, workgroups }, iterations)),
        }
    }

    /// Makes a stage of phases that take so many loop iterations, for all the workgroups.
    pub fn push_stage(&mut self, phases: &[Phase], iterations: u64) {
        let (first, phase_count) = (self.phases.len() as u32, phases.len() as u32);
        self.stages
            .push((Stage { phases: first, phase_count, workgroups: self.workgroups }, iterations));
        self.phases.extend_from_slice(phases);
    }

    /// Appends the stages so far, and returns where and how many they are. `None` if one is too long.
    pub fn finish(&mut self) -> Option<(u32, u32)> {
        let fits = self.stages.iter().all(|&(_, iterations)| iterations <= u64::from(LOOP_BUDGET));
        self.words.align();
        let (first, count) = (self.words.table(self.phases.drain(..)), self.stages.len() as u32);
        let stages = self.stages.drain(..).map(|(stage, _)| Stage {
            phases: first + stage.phases * (size_of::<Phase>() / 4) as u32,
            ..stage
        });
        let stages = self.words.table(stages);
        self.words.align();
        fits.then_some((stages, count))
    }
}

/// The most items that one invocation has, and its turns.
fn turns_of(phase: &Phase, sums: Option<&Sums>, workgroups: u32) -> (u64, u64) {
    let is_total = !phase.is_by_item() && !phase.needs_all_workgroups();
    let threads = if is_total { SOLVE_THREADS } else { workgroups * SOLVE_THREADS };
    let items = u64::from(phase.count.max(phase.listed).div_ceil(threads));
    let turns = match sums {
        Some(sums) => sums.most_turns(items, ROWS_PER_TURN),
        None if phase.is_by_item() => items,
        None => items + ADDING_TURNS,
    };
    (items, turns)
}
