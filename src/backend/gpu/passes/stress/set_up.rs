//! `Operator::new`, `Problem::loads` and `Start::direction` as phases, for `stress/set_up.wgsl`.

use super::phases::{Operation, Writer};
use super::tables::ModelTables;
use super::words::{IN_ROWS, ROW_WORDS, Sums};
use crate::backend::gpu::layout::{NONE, Phase};
use crate::stress::Problem;
use crate::stress::lists::Bits;
use crate::stress::stiffness::Role;

/// A matrix that a solve works out for itself takes a row for each column of its sum.
pub const OWN_MATRIX_ROWS: u32 = 6;
/// The loop iterations that factoring a sum takes, with each loop's last test.
const FACTOR_ITERATIONS: u64 = 320;

/// What a patch changes in a level's tables. Any address may be [`NONE`].
pub struct PatchedLevel {
    /// Sets of the nodes and of the edges that carry nothing.
    pub fixed: u32,
    pub gone: u32,
    /// With the edges that are gone, whose rows stay zero.
    pub by_node: Sums,
    /// Sparse tables of the solve's own matrices.
    pub couplings: u32,
    pub smoother: u32,
}

/// The phases of one stage, and the loop iterations of the longest of its dispatches.
#[derive(Default)]
struct LevelStage {
    phases: Vec<Phase>,
    iterations: u64,
}

/// Writes the stages, and returns a level for each that has edges.
pub fn write_set_up(
    writer: &mut Writer,
    tables: &ModelTables,
    problem: &Problem,
    [loads, direction]: [u32; 2],
) -> Vec<PatchedLevel> {
    let (patch, mut levels) = (&*problem.patch, Vec::<PatchedLevel>::new());
    let nodes = patch.levels[0].nodes;
    let fixed = writer.words.bits(&patch.fixed.nodes, nodes);
    let other_loads = writer.words.table(problem.other_loads.iter().map(|&(_, load)| load));
    let loaded = problem.other_loads.iter().map(|&(node, _)| node).collect();
    let weigh = Phase {
        skipped: fixed,
        numbers: tables.nodes,
        patched: writer.words.sparse(&loaded, nodes, other_loads, 6),
        detail: writer.words.table(problem.gravity),
        ..Phase::new(Operation::Weigh, nodes, loads)
    };
    let begin = problem.start.as_ref().map(|start| Phase {
        skipped: writer.words.bits(&start.still, nodes),
        patched: tables.sags[start.axis],
        ..Phase::new(Operation::Weigh, nodes, direction)
    });
    let phases = Vec::from_iter([weigh].into_iter().chain(begin));
    let iterations = phases.len() as u64 * (writer.share_of(nodes) + 2);
    let mut stage = LevelStage { phases, iterations };

    for (depth, edges) in tables.edges.iter().enumerate() {
        let (now, mut couplings, mut smoother) = (patch.level(depth), NONE, NONE);
        let (nodes, count) = (now.patch.nodes, now.edge_count());
        let of_edges = |depth: usize, patched: u32, count: usize, role: Role| Phase {
            numbers: tables.edges[depth].numbers,
            patched,
            detail: role as u32,
            ..Phase::new(
                if depth == 0 { Operation::SumSprings } else { Operation::SumCouplings },
                count,
                NONE,
            )
        };
        if let Some((parts, centres)) = &edges.parts {
            let (finer, stale) = (depth - 1, &patch.stale[depth].couplings);
            let finer_count = patch.level(finer).edge_count();
            let parts =
                writer.words.patched(parts, count, finer_count, &patch.groupings[finer].parts);
            let new_centres = now.patch.new_ends.iter().map(|&ends| now.level.centre_between(ends));
            let sum = of_edges(finer, levels[finer].couplings, count, Role::Coupling);
            let sum = Phase { picks: *centres, plus: writer.words.table(new_centres), ..sum };
            couplings = stage.push(writer, sum, &parts, stale);
            stage.close(writer);
        }
        let gone = writer.words.bits(&now.patch.edges_at.removed, count);
        let by_node = writer.words.with_added(&edges.by_node, nodes, &now.patch.edges_at.added);
        if let Some(smoothed) = tables.smoothed.get(depth) {
            let sum = Phase {
                picks: smoothed.centres,
                ..of_edges(depth, couplings, nodes, Role::Smoother)
            };
            let mut left = by_node.clone();
            left.removed = gone;
            smoother = stage.push(writer, sum, &left, &patch.stale[depth].smoother);
        }
        let fixed = if depth == 0 { fixed } else { NONE };
        levels.push(PatchedLevel { fixed, gone, by_node, couplings, smoother });
    }
    stage.close(writer);
    levels
}

impl LevelStage {
    /// Has the stale items work out their matrices, and returns the sparse table of those.
    fn push(&mut self, writer: &mut Writer, phase: Phase, sums: &Sums, stale: &Bits) -> u32 {
        let (count, rows) = (phase.count as usize, stale.len() * OWN_MATRIX_ROWS as usize);
        let matrices = IN_ROWS + writer.rows(rows) * ROW_WORDS;
        let to = writer.words.sparse(stale, count, matrices, OWN_MATRIX_ROWS * ROW_WORDS);
        if to != NONE {
            let terms = if phase.operation == Operation::SumSprings as u32 { 1 } else { 6 };
            let summing = writer.share_of(6 * count) * (sums.most_turns(1, 1) * terms + 2);
            self.iterations += 2 + summing.max(writer.share_of(count) * FACTOR_ITERATIONS);
            self.phases.push(Phase { to, ..phase.summing(sums) });
        }
        to
    }

    fn close(&mut self, writer: &mut Writer) {
        let Self { phases, iterations } = std::mem::take(self);
        if !phases.is_empty() {
            writer.push_stage(&phases, iterations);
        }
    }
}
