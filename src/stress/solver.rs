//! Conjugate gradients with a multigrid cycle, over a backend's kernels.
//!
//! It adds up the springs' forces, and never the motions, which are too large beside their
//! differences for single precision.

use bytemuck::{cast_slice, cast_slice_mut};

use super::formulas::{SPRING, Triangle, dot};
use super::layout::{Block, Edges, GROUND, LANES, Row, blocks_for};
use super::operator::Operator;
use super::progress::Norms;
use super::stiffness::{Role, Source};
use super::sums::LongSum;
use super::{Patch, Problem, Progress, Start, Status};
use crate::math::vector::Vec3;

/// The inner loops. Edges add to their nodes in ascending order: what the second end exerts
/// is added to the first, and then taken from the second. Long sums are taken with the [`LongSum`] given.
pub(crate) trait Kernels {
    /// The sum of these edges' stiffnesses about a centre, in the order given.
    fn stiffness(&self, source: Source, edges: &[u32], centre: Vec3) -> Triangle<f32>;

    /// The [factors](super::stiffness::factor) of eight such sums.
    fn factors(&self, role: Role, sums: &Block<21>, centres: &Block<3>) -> Block<21>;

    /// Adds what the springs exert under these motions to `loads`.
    fn springs(&self, springs: Edges<SPRING>, motions: &[Row], loads: &mut [Row]);

    /// [`Self::springs`], which also writes each spring's force and returns their total energy.
    fn springs_with_forces(
        &self,
        springs: Edges<SPRING>,
        motions: &[Row],
        loads: &mut [Row],
        forces: &mut [Block<6>],
        sum: &mut LongSum,
    ) -> f32;

    /// [`Self::springs`] for edges that exert `lower(factor, upper(factor, motion))`.
    fn couplings(&self, couplings: Edges<21>, motions: &[Row], loads: &mut [Row]);

    /// Adds `upper(inverse, lower(inverse, load))` to each motion.
    fn smooth(&self, inverses: &[Block<21>], loads: &[Row], motions: &mut [Row]);

    /// The sum over the nodes of the [dot products](super::formulas::dot_six) of their rows.
    fn dot(&self, first: &[Row], second: &[Row], sum: &mut LongSum) -> f32;

    /// The sum over the springs of each force's dot product with itself, without the moments.
    fn squared_forces(&self, forces: &[Block<6>], sum: &mut LongSum) -> f32;

    /// `sums += values * factor`.
    fn add_scaled(&self, sums: &mut [Row], values: &[Row], factor: f32);

    /// By spring, its [utilisation](super::rating::utilisation).
    fn utilisations(&self, problem: &Problem, forces: &[Block<6>], out: &mut [Row]);
}

/// What a solve keeps from one iteration to the next.
#[derive(Debug, Clone)]
pub(crate) struct Solver {
    pub progress: Progress,
    operator: Operator,
    /// By spring, the force and the moment about its centroid.
    pub forces: Vec<Block<6>>,
    /// By node, the load that the forces leave unbalanced.
    residual: Vec<Row>,
    /// The last direction of search, what the springs exert along it, and its energy.
    direction: Vec<Row>,
    reaction: Vec<Row>,
    energy: f32,
}

/// The buffers that one thread reuses from solve to solve.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    levels: Vec<LevelScratch>,
    forces: Vec<Block<6>>,
    sum: LongSum,
}

#[derive(Debug, Default)]
struct LevelScratch {
    loads: Vec<Row>,
    motions: Vec<Row>,
    residual: Vec<Row>,
}

impl Scratch {
    fn prepare(&mut self, patch: &Patch) {
        let (depth, springs) = (patch.levels.len(), patch.model.spring_count());
        self.levels.resize_with(depth.max(self.levels.len()), LevelScratch::default);
        for (level, patch) in self.levels.iter_mut().zip(&patch.levels) {
            for rows in [&mut level.loads, &mut level.motions, &mut level.residual] {
                rows.resize(patch.nodes.next_multiple_of(LANES), Row::default());
            }
        }
        self.forces.resize(springs.div_ceil(LANES), Default::default());
        self.sum.prepare(springs);
    }
}

impl Solver {
    pub(crate) fn new(kernels: &dyn Kernels, problem: &Problem) -> Self {
        let residual = problem.loads();
        let zeros = vec![Row::default(); residual.len()];
        Self {
            progress: Progress::new(problem.sag_iterations()),
            operator: Operator::new(kernels, &problem.patch),
            forces: blocks_for(problem.model().spring_count()),
            residual,
            direction: problem.start.as_ref().map_or_else(|| zeros.clone(), Start::direction),
            reaction: zeros,
            energy: 0.0,
        }
    }

    /// Iterates until the solve ends, or has done this many iterations in all.
    pub(crate) fn run(
        &mut self,
        kernels: &dyn Kernels,
        patch: &Patch,
        iterations: u32,
        scratch: &mut Scratch,
    ) {
        scratch.prepare(patch);
        while self.progress.status == Status::Running && self.progress.iterations < iterations {
            self.iterate(kernels, patch, scratch);
        }
    }

    /// The motions that solve a problem, and the iterations that it took to converge, if that is within
    /// `limit`. It goes on for half as many again, so that solves which start from them inherit little error.
    pub(super) fn motions(
        kernels: &dyn Kernels,
        problem: &Problem,
        limit: u32,
    ) -> Option<(Vec<Row>, u32)> {
        let (mut solver, scratch) = (Self::new(kernels, problem), &mut Scratch::default());
        let (mut motions, mut needed) = (vec![Row::default(); solver.residual.len()], None);
        scratch.prepare(&problem.patch);
        while solver.progress.iterations < needed.map_or(limit, |needed| limit.min(3 * needed / 2))
        {
            let length = solver.iterate(kernels, &problem.patch, scratch);
            kernels.add_scaled(&mut motions, &solver.direction, length);
            match solver.progress.status {
                Status::Running => {}
                Status::Converged => _ = needed.get_or_insert(solver.progress.iterations),
                Status::Failed => return None,
            }
        }
        Some((motions, needed?))
    }

    /// Returns the length of the step.
    fn iterate(&mut self, kernels: &dyn Kernels, patch: &Patch, scratch: &mut Scratch) -> f32 {
        if self.progress.since_sag() != Some(0) {
            self.turn(kernels, patch, scratch);
        }
        self.step(kernels, patch, scratch)
    }

    /// Finds the next direction of search.
    fn turn(&mut self, kernels: &dyn Kernels, patch: &Patch, scratch: &mut Scratch) {
        let Self { progress, operator, residual, direction, reaction, energy, .. } = self;
        let Scratch { levels, sum, .. } = scratch;
        std::mem::swap(residual, &mut levels[0].loads);
        Cycle { kernels, patch, operator }.run(0, levels);
        std::mem::swap(residual, &mut levels[0].loads);

        // Both factors are measured afresh, so rounding in the cycle cannot lead the search astray.
        let motions = &mut levels[0].motions;
        // Conjugate gradients begin after a sag: a share of that would spoil every later direction.
        let energy = if progress.since_sag() == Some(1) { 0.0 } else { *energy };
        let carried_over = ratio(kernels.dot(motions, reaction, sum), energy);
        kernels.add_scaled(motions, direction, carried_over);
        std::mem::swap(motions, direction);
    }

    /// Goes along the direction to where the error is least, and returns how far that is.
    fn step(&mut self, kernels: &dyn Kernels, patch: &Patch, scratch: &mut Scratch) -> f32 {
        let Self { progress, operator, forces, residual, direction, reaction, energy } = self;
        let Scratch { forces: step_forces, sum, .. } = scratch;
        reaction.fill(Row::default());
        let springs = Edges { ends: &operator.ends[0], blocks: &patch.model.springs };
        *energy = kernels.springs_with_forces(springs, direction, reaction, step_forces, sum);
        reaction[GROUND as usize] = Row::default();
        let work = kernels.dot(residual, direction, sum);
        let length = ratio(work, *energy);
        kernels.add_scaled(residual, reaction, length);
        kernels.add_scaled(cast_slice_mut(forces), cast_slice(step_forces), length);

        progress.record(work * length, || {
            let held = kernels.squared_forces(forces, sum);
            let change = kernels.squared_forces(step_forces, sum) * (length * length);
            for eight in residual.as_chunks::<LANES>().0 {
                sum.add(Row(eight.map(|Row([x, y, z, ..])| dot([x, y, z], [x, y, z]))));
            }
            Norms { held, change, unbalanced: sum.take_total() }
        });
        length
    }
}

/// Zero where there is no energy: before the first iteration, or with no load.
fn ratio(work: f32, energy: f32) -> f32 {
    if energy == 0.0 { 0.0 } else { work / energy }
}

struct Cycle<'a> {
    kernels: &'a dyn Kernels,
    patch: &'a Patch,
    operator: &'a Operator,
}

impl Cycle<'_> {
    /// Estimates the motions that balance the loads of the first of `scratch`, which is for this depth.
    fn run(&self, depth: usize, scratch: &mut [LevelScratch]) {
        let Self { kernels, patch, operator } = *self;
        let Some((LevelScratch { loads, motions, residual }, coarser)) = scratch.split_first_mut()
        else {
            return;
        };
        let Some(matrices) = operator.matrices.get(depth) else {
            motions.copy_from_slice(loads);
            return patch.factor.solve(motions);
        };
        let find_residual = |motions: &[Row], residual: &mut [Row]| {
            residual.copy_from_slice(loads);
            let ends = &operator.ends[depth];
            match matrices.source(&patch.model.springs) {
                Source::Springs(blocks) => {
                    kernels.springs(Edges { ends, blocks }, motions, residual)
                }
                Source::Couplings(blocks) => {
                    kernels.couplings(Edges { ends, blocks }, motions, residual)
                }
            }
            residual[GROUND as usize] = Row::default();
        };
        let sweeps = patch.model.hierarchy.sweeps(depth);
        let sweep = |motions: &mut [Row], residual: &mut [Row]| {
            find_residual(motions, residual);
            kernels.smooth(&matrices.smoother, residual, motions);
        };
        motions.fill(Row::default());
        kernels.smooth(&matrices.smoother, loads, motions);
        (1..sweeps).for_each(|_| sweep(motions, residual));
        find_residual(motions, residual);

        let (parents, moved) = (&operator.parents[depth], &patch.groupings[depth].moved);
        coarser[0].loads.fill(Row::default());
        for (&parent, load) in parents.iter().zip(&*residual) {
            coarser[0].loads[parent as usize].add(load);
        }
        for &[node, parent] in moved {
            coarser[0].loads[parent as usize].add(&residual[node as usize]);
        }
        self.run(depth + 1, coarser);
        for (&parent, motion) in parents.iter().zip(&mut *motions) {
            motion.add(&coarser[0].motions[parent as usize]);
        }
        for &[node, parent] in moved {
            motions[node as usize].add(&coarser[0].motions[parent as usize]);
        }

        (0..sweeps).for_each(|_| sweep(motions, residual));
    }
}
