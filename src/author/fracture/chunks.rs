//! Cuts a solid by the cells of a pattern.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;

use super::pattern::Tiling;
use super::progress::Stage;
use crate::author::workers;
use crate::geometry::{Boundary, Bounds, Plane, Polyhedron};

/// One connected part of what a cell holds of a body.
pub(super) struct Chunk {
    /// A cut face's tag is [`Boundary::CUT`] plus the position of its cell's plane.
    pub solid: Boundary,
    pub cell: usize,
    pub volume: f64,
    pub centre: DVec3,
}

pub(super) struct CutCell {
    pub body: usize,
    pub planes: Vec<Plane>,
    pub chunks: Range<usize>,
}

/// The chunks of every body, and the cells that have any.
#[derive(Default)]
pub(super) struct Chunks {
    pub all: Vec<Chunk>,
    pub cells: Vec<CutCell>,
}

/// A cell, and the solids that have been found in it.
struct Task {
    id: usize,
    planes: Vec<Plane>,
    bounds: Bounds,
    solids: Vec<Boundary>,
}

impl Chunks {
    /// A corner within `tolerance` of a cell's plane is taken to be on it.
    pub fn add_body(
        &mut self,
        body: usize,
        solid: &Boundary,
        tiling: &Tiling,
        tolerance: f64,
        stage: &Stage,
    ) {
        let task = |id: usize| {
            let cell = tiling.cell(id);
            let (planes, bounds) = (cell.planes().collect(), cell.bounds());
            (!cell.points.is_empty()).then_some(Task { id, planes, bounds, solids: Vec::new() })
        };
        let ids = (0..tiling.len()).into_par_iter().inspect(workers::check);
        let mut tasks: Vec<Task> = ids.filter_map(task).collect();
        cut(&Polyhedron::new(solid, tolerance), &mut tasks, 100.0 * tolerance, stage);
        tasks.sort_unstable_by_key(|task| task.id);
        for Task { planes, solids, .. } in tasks.into_iter().filter(|task| !task.solids.is_empty())
        {
            let (cell, first) = (self.cells.len(), self.all.len());
            self.all.extend(solids.into_iter().map(|solid| Chunk::new(solid, cell)));
            self.cells.push(CutCell { body, planes, chunks: first..self.all.len() });
        }
    }
}

impl Chunk {
    pub fn new(solid: Boundary, cell: usize) -> Self {
        let (volume, centre) = solid.mass();
        Self { solid, cell, volume, centre }
    }
}

/// Halves the cells and cuts the solid down to the box round each half, so that no cell meets more
/// than the triangles near it.
fn cut(solid: &Polyhedron, tasks: &mut [Task], margin: f64, stage: &Stage) {
    workers::check(&());
    if tasks.len() <= 2 {
        for task in tasks {
            task.solids = solid.below(task.planes.iter().copied().zip(Boundary::CUT..)).solids();
            stage.advance();
        }
        return;
    }
    let middle = |task: &Task| task.bounds.min + task.bounds.max;
    let spread = Bounds::of(tasks.iter().map(middle));
    let (axis, half) = ((spread.max - spread.min).max_position(), tasks.len() / 2);
    // A full sort, as the halves decide the order of rounding, and a selection's would depend on the compiler.
    tasks.sort_by(|a, b| middle(a)[axis].total_cmp(&middle(b)[axis]));
    let within = |tasks: &mut [Task]| {
        workers::check(&());
        let room = Bounds::around(tasks.iter().map(|task| task.bounds)).grown(margin);
        let mut sides: Vec<Plane> = room.planes().collect();
        sides.rotate_left(2 * axis);
        cut(&solid.below(sides.into_iter().map(|side| (side, u32::MAX))), tasks, margin, stage);
    };
    let (low, high) = tasks.split_at_mut(half);
    rayon::join(|| within(low), || within(high));
}
