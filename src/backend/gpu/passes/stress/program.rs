//! A model as the device runs it: `Solver::iterate`, written out as phases.

use super::factor::write_factor;
use super::phases::{ITEMS_PER_THREAD, Lists, MINUS, Operation, PLAIN, TRANSPOSED, Writer};
use crate::backend::gpu::layout::{Phase, SOLVE_THREADS, Solve};
use crate::stress::Model;
use crate::stress::layout::{Edges, GROUND, LANES};

// The first row has the solve's progress. These have totals, and the residual follows them.
pub const ENERGY_ROW: u32 = 1;
const CARRIED_ROW: u32 = 2;
pub const WORK_ROW: u32 = 3;
pub const HELD_ROW: u32 = 4;
pub const CHANGE_ROW: u32 = 5;
pub const UNBALANCED_ROW: u32 = 6;
pub const RESIDUAL_ROW: u32 = 7;

pub struct Program {
    pub words: Vec<u32>,
    pub row_count: u32,
    /// Only the fields that follow from the model, wherever it is put.
    pub solve: Solve,
}

/// One level's edges.
struct Network {
    /// Works out what each exerts, but for the `source` of the motions.
    exert: Phase,
    by_node: Lists,
}

impl Network {
    fn new<const N: usize>(
        writer: &mut Writer,
        nodes: usize,
        edges: &Edges<N>,
        phase: Phase,
    ) -> Self {
        let ends = &edges.ends[..phase.count as usize];
        let exert = Phase {
            to: writer.rows(ends.len()),
            list: writer.table(ends.iter().flat_map(|&[a, b]| [b, a | MINUS])),
            numbers: writer.blocks(&edges.blocks),
            ..phase
        };
        let rows = (0..).zip(ends).flat_map(|(edge, &[a, b])| [(a, edge), (b, edge | MINUS)]);
        Self { exert, by_node: writer.lists(nodes, rows.filter(|&(node, _)| node != GROUND)) }
    }

    /// Runs `on_nodes` on sums that end with what the edges exert under these motions.
    fn apply(&self, writer: &mut Writer, motions: u32, on_nodes: Phase) {
        writer.push(Phase { source: motions, ..self.exert });
        writer.push_sums(Phase { source: self.exert.to, ..on_nodes }, &self.by_node);
    }
}

impl Program {
    /// `None` if a node has more edges than an invocation may loop over.
    pub fn new(model: &Model) -> Option<Self> {
        let (nodes, count) = (model.hierarchy.node_counts().next()?, model.spring_count());
        let workgroups = (count as u32).div_ceil(ITEMS_PER_THREAD * SOLVE_THREADS).max(1);
        let writer = &mut Writer::new(RESIDUAL_ROW, workgroups);
        let [residual, direction, reaction] = [(); 3].map(|()| writer.rows(nodes));
        let [forces, step_forces] = [(); 2].map(|()| writer.rows(count));
        let respond = Phase::new(Operation::Spring, count, 0);
        let mut springs = Network::new(writer, nodes, &model.springs, respond);

        let motions = write_cycle(writer, model, 0, &springs, residual);
        let dot = |first, source, to| Phase {
            first,
            source,
            ..Phase::new(Operation::Dot, LANES * nodes, to)
        };
        let total =
            |operation, count, first, to| Phase { first, ..Phase::new(operation, count, to) };
        let add_scaled = |count, [plus, first, factor, to]: [u32; 4]| Phase {
            plus,
            first,
            detail: factor,
            ..Phase::new(Operation::Scale, count, to)
        };
        writer.push(dot(motions, reaction, CARRIED_ROW));
        writer.push(add_scaled(nodes, [motions, direction, CARRIED_ROW, direction]));
        springs.exert.detail = step_forces;
        springs.apply(writer, direction, Phase::new(Operation::Keep, nodes, reaction));
        writer.push(total(Operation::Energies, count, springs.exert.to, ENERGY_ROW));
        writer.push(dot(residual, direction, WORK_ROW));
        writer.push(add_scaled(nodes, [residual, reaction, WORK_ROW, residual]));
        writer.push(add_scaled(count, [forces, step_forces, WORK_ROW, forces]));
        writer.push(total(Operation::Squares, count, forces, HELD_ROW));
        writer.push(total(Operation::Squares, count, step_forces, CHANGE_ROW));
        writer.push(total(Operation::Squares, nodes, residual, UNBALANCED_ROW));
        writer.push(Phase::new(Operation::Progress, 0, 0));

        let (stages, stage_count) = writer.finish()?;
        let solve = Solve {
            workgroups,
            stages,
            stage_count,
            springs: springs.exert.numbers,
            faces: writer.blocks(&model.faces),
            spring_count: count as u32,
            forces,
            // They are spare once the solve has ended.
            ratings: step_forces,
            ..Solve::default()
        };
        Some(Self { words: std::mem::take(&mut writer.words), row_count: writer.row_count, solve })
    }
}

/// The multigrid cycle from this depth down. Returns the rows of its motions.
fn write_cycle(
    writer: &mut Writer,
    model: &Model,
    depth: usize,
    springs: &Network,
    loads: u32,
) -> u32 {
    let Some(level) = model.hierarchy.levels.get(depth) else {
        return write_factor(writer, &model.hierarchy.factor, loads);
    };
    let nodes = level.parents.len();
    let couple = Phase::new(Operation::Triangle, level.couplings.ends.len(), 0);
    let couple = Phase { detail: TRANSPOSED | PLAIN << 2, ..couple };
    let couplings = (depth > 0).then(|| Network::new(writer, nodes, &level.couplings, couple));
    let edges = couplings.as_ref().unwrap_or(springs);
    let [motions, residual] = [(); 2].map(|()| writer.rows(nodes));
    let smooth = Phase {
        first: loads,
        numbers: writer.blocks(&level.smoother),
        detail: PLAIN | TRANSPOSED << 2,
        ..Phase::new(Operation::Triangle, nodes, motions)
    };
    writer.push(smooth);
    edges.apply(
        writer,
        motions,
        Phase { first: loads, ..Phase::new(Operation::Keep, nodes, residual) },
    );

    let aggregates = model.hierarchy.node_counts().nth(depth + 1).unwrap_or(1);
    let children =
        level.parents.iter().copied().zip(residual..).filter(|&(parent, _)| parent != GROUND);
    let (children, coarse_loads) = (writer.lists(aggregates, children), writer.rows(aggregates));
    writer.push_sums(Phase::new(Operation::Keep, aggregates, coarse_loads), &children);
    let correct = Phase {
        first: motions,
        plus: write_cycle(writer, model, depth + 1, springs, coarse_loads),
        picks: writer.table(level.parents.iter().copied()),
        ..Phase::new(Operation::Keep, nodes, motions)
    };
    writer.push(correct);
    edges.apply(writer, motions, Phase { plus: motions, ..smooth });
    motions
}
