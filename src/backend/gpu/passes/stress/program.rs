//! A problem as the device runs it: `Solver::iterate`, written out as phases.

use super::factor::write_factor;
use super::phases::{Operation, PLAIN, Summing, TRANSPOSED, Writer};
use super::set_up::{PatchedLevel, write_set_up};
use super::tables::ModelTables;
use super::words::{ENTRY_WORDS, Sums};
use crate::backend::gpu::layout::{LOOP_BUDGET, NONE, Phase, Solve};
use crate::stress::lists::MINUS;
use crate::stress::sums::group_count;
use crate::stress::{Patch, Problem};

/// The first row has the solve's progress, and this one its latest step.
pub const STEP_ROW: u32 = 1;

pub struct Program {
    /// The solve's patch, packed.
    pub words: Vec<u32>,
    /// Without its places on the device and in a batch.
    pub solve: Solve,
    /// Those of an iteration: see [`Writer::turns`].
    pub turns: u64,
}

/// One level's edges.
struct Edges<'a> {
    /// Works out what each exerts, but for the `source` of the motions.
    exert: Phase,
    by_node: &'a Sums,
}

struct Cycle<'a> {
    patch: &'a Patch,
    tables: &'a ModelTables,
    levels: &'a [PatchedLevel],
    edges: &'a [Edges<'a>],
}

impl<'a> Edges<'a> {
    fn new(
        writer: &mut Writer,
        patch: &Patch,
        tables: &ModelTables,
        depth: usize,
        level: &'a PatchedLevel,
    ) -> Self {
        let (now, edges) = (patch.level(depth), &tables.edges[depth]);
        let (listed, count) = (now.level.network.ends.len() as u32, now.edge_count());
        let new = (listed..).zip(&now.patch.new_ends);
        let new = Vec::from_iter(new.flat_map(|(edge, &[a, b])| [[edge, b], [edge, a | MINUS]]));
        let operation = if depth == 0 { Operation::Spring } else { Operation::Triangle };
        let exert = Phase {
            pairs: edges.pairs,
            listed,
            added: writer.words.added(count, &new),
            skipped: level.gone,
            numbers: edges.numbers,
            patched: level.couplings,
            detail: if depth == 0 { NONE } else { TRANSPOSED | PLAIN << 2 },
            ..Phase::new(operation, count, writer.rows(count))
        };
        Self { exert, by_node: &level.by_node }
    }

    /// Has the edges exert their loads under these motions, and makes `on_nodes` end its sums with those.
    fn apply(&self, writer: &mut Writer, motions: u32, on_nodes: Phase) -> Summing<'a> {
        writer.push(Phase { source: motions, ..self.exert });
        (Phase { source: self.exert.to, ..on_nodes }, Some(self.by_node))
    }
}

impl Program {
    /// `None` if a node has more edges than an invocation may loop over.
    pub fn new(tables: &ModelTables, problem: &Problem, is_coherent: bool) -> Option<Self> {
        let patch = &*problem.patch;
        let (nodes, count) = (patch.levels[0].nodes, patch.model.spring_count());
        let workgroups = group_count(count);
        let writer = &mut Writer::new(STEP_ROW + 1, workgroups as u32, is_coherent);
        let [residual, direction, reaction] = [(); 3].map(|()| writer.rows(nodes));
        let [forces, step_forces] = [(); 2].map(|()| writer.rows(count));
        let levels = &write_set_up(writer, tables, problem, [residual, direction]);
        let (set_up_stages, set_up_stage_count) = writer.finish()?;

        let edges = levels
            .iter()
            .enumerate()
            .map(|(depth, level)| Edges::new(writer, patch, tables, depth, level));
        let edges = &Vec::from_iter(edges);
        let (motions, last) =
            Cycle { patch, tables, levels, edges }.write(writer, 0, residual, None);

        let [carried, stepped, left] = [(); 3].map(|()| writer.rows(workgroups));
        let dot =
            |first, source, to| Phase { first, source, ..Phase::new(Operation::Sum, nodes, to) };
        let with_springs =
            |plus, picks, sum| (Phase { listed: count as u32, plus, picks, ..sum }, None);
        let total =
            |operation, first| (Phase { first, ..Phase::new(operation, workgroups, NONE) }, None);
        let add_scaled = |count, [plus, first, to]: [u32; 3]| {
            (Phase { plus, first, ..Phase::new(Operation::Scale, count, to) }, None)
        };
        writer.push_together(&[last, (dot(motions, reaction, carried), None)]);
        writer.push_together(&[
            total(Operation::Carry, carried),
            add_scaled(nodes, [motions, direction, direction]),
        ]);
        let turn_phases = writer.phase_count();
        let springs = Edges { exert: Phase { detail: step_forces, ..edges[0].exert }, ..edges[0] };
        let react =
            Phase { skipped: levels[0].fixed, ..Phase::new(Operation::Keep, nodes, reaction) };
        let react = springs.apply(writer, direction, react);
        writer.push_together(&[
            react,
            with_springs(springs.exert.to, step_forces, dot(residual, direction, stepped)),
        ]);
        writer.push_together(&[
            total(Operation::Step, stepped),
            add_scaled(nodes, [residual, reaction, residual]),
            add_scaled(count, [forces, step_forces, forces]),
            with_springs(NONE, forces, dot(residual, NONE, left)),
        ]);
        writer.push_together(&[total(Operation::Progress, left)]);

        let longest_stage = writer.longest_stage();
        let (stages, stage_count) = writer.finish()?;
        let (row_entries, upload_entries) =
            (2 * writer.row_count, writer.words.all.len() as u32 / ENTRY_WORDS);
        let solve = Solve {
            workgroups: writer.workgroups,
            stress_unit: problem.stress_unit,
            row_entries,
            upload_entries,
            set_up_stages,
            set_up_stage_count,
            stages,
            stage_count,
            longest_stage,
            turn_phases,
            sag_iterations: problem.sag_iterations(),
            springs: tables.edges[0].numbers,
            faces: tables.faces,
            spring_count: count as u32,
            forces,
            // They are spare once the solve has ended.
            ratings: step_forces,
            ..Solve::default()
        };
        let can_begin =
            writer.share_of((row_entries + upload_entries) as usize) < u64::from(LOOP_BUDGET);
        can_begin.then(|| Self { words: writer.words.packed(), solve, turns: writer.turns })
    }
}

impl<'a> Cycle<'a> {
    /// The multigrid cycle from this depth down, after the phase that sums its loads, if there is one.
    /// Returns the rows of its motions, and its last phase, which is left for the caller to push.
    fn write(
        &self,
        writer: &mut Writer,
        depth: usize,
        loads: u32,
        restrict: Option<Summing>,
    ) -> (u32, Summing<'a>) {
        let (patch, nodes) = (self.patch, self.patch.levels[depth].nodes);
        let Some(tables) = self.tables.smoothed.get(depth) else {
            writer.push_together(restrict.as_slice());
            let last = write_factor(writer, &patch.factor, nodes, loads);
            return (last.to, (last, None));
        };
        let (level, edges, grouping) =
            (&self.levels[depth], &self.edges[depth], &patch.groupings[depth]);
        let [motions, residual] = [(); 2].map(|()| writer.rows(nodes));
        let on_nodes = |operation, first, to| Phase {
            first,
            skipped: level.fixed,
            ..Phase::new(operation, nodes, to)
        };
        let smooth = Phase {
            numbers: tables.smoother,
            patched: level.smoother,
            detail: PLAIN | TRANSPOSED << 2,
            ..on_nodes(Operation::Triangle, loads, motions)
        };
        writer.push_together(&Vec::from_iter(restrict.into_iter().chain([(smooth, None)])));
        let sweep =
            |writer: &mut Writer| edges.apply(writer, motions, Phase { plus: motions, ..smooth });
        let extra_sweeps = |writer: &mut Writer| {
            for _ in 1..patch.model.hierarchy.sweeps(depth) {
                let on_nodes = sweep(writer);
                writer.push_together(&[on_nodes]);
            }
        };
        extra_sweeps(writer);
        let find_residual =
            edges.apply(writer, motions, on_nodes(Operation::Keep, loads, residual));
        writer.push_together(&[find_residual]);

        let aggregates = patch.levels[depth + 1].nodes;
        let children =
            writer.words.patched(&tables.children, aggregates, nodes, &grouping.children);
        let restrict = Phase {
            source: residual,
            ..Phase::new(Operation::Keep, aggregates, writer.rows(aggregates))
        };
        let (coarse_motions, last) =
            self.write(writer, depth + 1, restrict.to, Some((restrict, Some(&children))));
        writer.push_together(&[last]);
        let new_parents = writer.words.table(grouping.moved.iter().map(|&[_, parent]| parent));
        let correct = Phase {
            plus: coarse_motions,
            picks: tables.parents,
            patched: writer.words.sparse(&grouping.children.removed, nodes, new_parents, 1),
            ..on_nodes(Operation::Keep, motions, motions)
        };
        writer.push(correct);
        extra_sweeps(writer);
        (motions, sweep(writer))
    }
}
