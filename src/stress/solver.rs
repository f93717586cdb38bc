//! Conjugate gradients with a multigrid cycle, over a backend's kernels.
//!
//! It adds up the springs' forces, and never the motions, which are too large beside their
//! differences for single precision.

use bytemuck::{cast_slice, cast_slice_mut};

use super::formulas::{SPRING, dot};
use super::layout::{Block, Edges, GROUND, LANES, Row, blocks_for, sum};
use super::progress::Norms;
use super::{Model, Problem, Progress, Status};

/// The inner loops. Edges add to their nodes in ascending order: what the second end exerts
/// is added to the first, and then taken from the second. Long sums are in [one order](sum).
pub(crate) trait Kernels {
    /// Adds what the springs exert under these motions to `loads`.
    fn springs(&self, springs: &Edges<SPRING>, motions: &[Row], loads: &mut [Row]);

    /// [`Self::springs`], which also writes each spring's force and returns their total energy.
    fn springs_with_forces(
        &self,
        springs: &Edges<SPRING>,
        motions: &[Row],
        loads: &mut [Row],
        forces: &mut [Block<6>],
    ) -> f32;

    /// [`Self::springs`] for edges that exert `lower(factor, upper(factor, motion))`.
    fn couplings(&self, couplings: &Edges<21>, motions: &[Row], loads: &mut [Row]);

    /// Adds `upper(inverse, lower(inverse, load))` to each motion.
    fn smooth(&self, inverses: &[Block<21>], loads: &[Row], motions: &mut [Row]);

    /// The dot product, over all eight numbers of each row.
    fn dot(&self, first: &[Row], second: &[Row]) -> f32;

    /// The sum over the springs of each force's [`dot`] with itself, without the moments.
    fn squared_forces(&self, forces: &[Block<6>]) -> f32;

    /// `sums += values * factor`.
    fn add_scaled(&self, sums: &mut [Row], values: &[Row], factor: f32);

    /// By spring, its [utilisation](super::rating::utilisation).
    fn utilisations(&self, problem: &Problem, forces: &[Block<6>], out: &mut [Row]);
}

/// What a solve keeps from one iteration to the next.
#[derive(Debug, Clone)]
pub(crate) struct Solver {
    pub progress: Progress,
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
}

#[derive(Debug, Default)]
struct LevelScratch {
    loads: Vec<Row>,
    motions: Vec<Row>,
    residual: Vec<Row>,
}

impl Solver {
    pub(crate) fn new(problem: &Problem) -> Self {
        let zeros = vec![Row::default(); problem.loads.len()];
        Self {
            progress: Progress::default(),
            forces: blocks_for(problem.model.spring_count()),
            residual: problem.loads.clone(),
            direction: zeros.clone(),
            reaction: zeros,
            energy: 0.0,
        }
    }

    /// Iterates until the solve ends, or has done this many iterations in all.
    pub(crate) fn run(
        &mut self,
        kernels: &dyn Kernels,
        model: &Model,
        iterations: u32,
        scratch: &mut Scratch,
    ) {
        let depth = model.hierarchy.levels.len() + 1;
        scratch.levels.resize_with(depth.max(scratch.levels.len()), LevelScratch::default);
        for (level, nodes) in scratch.levels.iter_mut().zip(model.hierarchy.node_counts()) {
            for rows in [&mut level.loads, &mut level.motions, &mut level.residual] {
                rows.resize(nodes.next_multiple_of(LANES), Row::default());
            }
        }
        scratch.forces.resize(self.forces.len(), Default::default());
        while self.progress.status == Status::Running && self.progress.iterations < iterations {
            self.iterate(kernels, model, scratch);
        }
    }

    fn iterate(&mut self, kernels: &dyn Kernels, model: &Model, scratch: &mut Scratch) {
        let Self { progress, forces, residual, direction, reaction, energy } = self;
        std::mem::swap(residual, &mut scratch.levels[0].loads);
        cycle(kernels, model, 0, &mut scratch.levels);
        std::mem::swap(residual, &mut scratch.levels[0].loads);

        // Both factors are measured afresh, so rounding in the cycle cannot lead the search astray.
        let motions = &mut scratch.levels[0].motions;
        let carried_over = ratio(kernels.dot(motions, reaction), *energy);
        kernels.add_scaled(motions, direction, carried_over);
        std::mem::swap(motions, direction);
        reaction.fill(Row::default());
        *energy =
            kernels.springs_with_forces(&model.springs, direction, reaction, &mut scratch.forces);
        reaction[GROUND as usize] = Row::default();
        let work = kernels.dot(residual, direction);
        let length = ratio(work, *energy);
        kernels.add_scaled(residual, reaction, length);
        kernels.add_scaled(cast_slice_mut(forces), cast_slice(&scratch.forces), length);

        progress.record(work * length, || Norms {
            held: kernels.squared_forces(forces),
            change: kernels.squared_forces(&scratch.forces) * (length * length),
            unbalanced: sum(residual.iter().map(|&Row([x, y, z, ..])| dot([x, y, z], [x, y, z]))),
        });
    }
}

/// Zero where there is no energy: before the first iteration, or with no load.
fn ratio(work: f32, energy: f32) -> f32 {
    if energy == 0.0 { 0.0 } else { work / energy }
}

/// Estimates the motions that balance the loads of the first of `scratch`, which is for this depth.
fn cycle(kernels: &dyn Kernels, model: &Model, depth: usize, scratch: &mut [LevelScratch]) {
    let Some((LevelScratch { loads, motions, residual }, coarser)) = scratch.split_first_mut()
    else {
        return;
    };
    let Some(level) = model.hierarchy.levels.get(depth) else {
        motions.copy_from_slice(loads);
        return model.hierarchy.factor.solve(motions);
    };
    let find_residual = |motions: &[Row], residual: &mut [Row]| {
        residual.copy_from_slice(loads);
        match depth {
            0 => kernels.springs(&model.springs, motions, residual),
            _ => kernels.couplings(&level.couplings, motions, residual),
        }
        residual[GROUND as usize] = Row::default();
    };
    motions.fill(Row::default());
    kernels.smooth(&level.smoother, loads, motions);
    find_residual(motions, residual);

    coarser[0].loads.fill(Row::default());
    for (&parent, load) in level.parents.iter().zip(&*residual) {
        coarser[0].loads[parent as usize].add(load);
    }
    cycle(kernels, model, depth + 1, coarser);
    for (&parent, motion) in level.parents.iter().zip(&mut *motions) {
        motion.add(&coarser[0].motions[parent as usize]);
    }

    find_residual(motions, residual);
    kernels.smooth(&level.smoother, residual, motions);
}
