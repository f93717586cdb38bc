//! What shields the pairs of one batch, as `cover/input.wgsl` reads it, and the work that it may
//! take.

use std::collections::HashMap;

use super::pair::PairInput;
use crate::backend::Shielded;
use crate::backend::gpu::layout::{
    self, BondOrder, COVER_BUDGET, COVER_THREADS, MAX_LEVELS, NONE, OCCLUDER_ITERATIONS,
    ROUND_ITERATIONS, STEP_ITERATIONS, SURFACE_WORKGROUPS, append,
};
use crate::backend::gpu::memory::{HullTree, Shape, Tables};
use crate::cover::{
    LARGEST, Lines, MAX_LINES, Occluder, Shaft, Surfaces, bounded_resistance, bounded_vector,
};
use crate::math::bounds::{Aabb, Bound};
use crate::math::vector::{dot, largest_magnitude, sub};
use crate::scene::FragmentSet;
use crate::{Fault, Region};

/// The share of a side's distance that covers the rounding of `may_cross` in `cover/lines.wgsl`.
const CROSSING_MARGIN: f32 = 1.0 / (1 << 18) as f32;
/// An occluder's margin is 2^-12 of the furthest that a side can be.
const WIDER_MARGIN: f32 = 1.0 + CROSSING_MARGIN * (1 << 12) as f32;
/// The loop iterations of a batch's workgroups, if every line met every solid. A watchdog times a
/// whole submission, and this is about 30 billion instructions of 32 lanes.
const MAX_WORK: u64 = 1 << 29;
/// More than a line's end can move when small components are made zero.
const FLUSHED: f32 = 1.0 / (1 << 18) as f32;
/// Beyond this many blocks, a pair counts only those that it can reach.
const MANY_BLOCKS: u32 = 1024;

/// One query's occluders in a batch's words.
#[derive(Clone, Copy, Debug, Default)]
struct Listed {
    start: u32,
    count: u32,
    /// The most that one block's lines can take.
    iterations: u64,
}

/// A pair whose words have been written, but which is not yet part of the batch.
pub struct Written {
    /// Where its [`layout::Lines`] are.
    pub lines: u32,
    query: u32,
    /// `None` if nothing shields the pair.
    listed: Option<Listed>,
    iterations: u64,
    work: u64,
}

#[derive(Debug, Default)]
pub struct OccluderLists {
    /// Whether some block's lines could go over their budget. They seldom do.
    pub may_give_up: bool,
    by_query: HashMap<u32, Listed>,
    pair_count: usize,
    work: u64,
}

impl OccluderLists {
    pub fn clear(&mut self) {
        self.by_query.clear();
        (self.pair_count, self.work, self.may_give_up) = (0, 0, false);
    }

    pub fn is_empty(&self) -> bool {
        self.pair_count == 0
    }

    /// Appends what a pair needs. `None` if it would make the batch too slow.
    pub fn write(
        &self,
        words: &mut Vec<u32>,
        tables: &mut Tables,
        entry: &PairInput,
        shielded: Option<&Shielded>,
        bound: &Bound,
        order: BondOrder,
    ) -> Result<Option<Written>, Fault> {
        let (query, shape) = (entry.queries[0], entry.target.shape());
        let (blocks, graph) = (shape.blocks_in(order), shape.graph);
        let listed = shielded.map(|shielded| match self.by_query.get(&query) {
            Some(&known) => Ok(known),
            None => write_occluders(words, tables, shielded),
        });
        let listed = listed.transpose()?;
        let Listed { start, count, iterations } = listed.unwrap_or_default();
        let (workgroups, passes) = match entry.surfaces {
            Some(_) => (SURFACE_WORKGROUPS, MAX_LINES.div_ceil(SURFACE_WORKGROUPS)),
            None => (1, 1),
        };
        let iterations = iterations * u64::from(passes);
        let traced = if order != BondOrder::ByList && blocks > MANY_BLOCKS {
            let boxes = &graph.sorted.blocks.centroid_boxes;
            (0..blocks as usize).filter(|at| bound.touches(&boxes[at / 8].get(at % 8))).count()
        } else {
            blocks as usize
        };
        let work = traced as u64 * u64::from(workgroups) * iterations.min(COVER_BUDGET.into());
        if self.work + work > MAX_WORK {
            return Ok(None);
        }
        let (rows, axis_squared) = match shielded.map(|shielded| shielded.lines) {
            None => Default::default(),
            Some(Lines::FromPoint { to_world, .. }) => (to_world.0, 0.0),
            Some(Lines::AlongAxis { axis, world_axis, .. }) => {
                (world_axis.map(|part| [part, 0.0, 0.0]), dot(axis, axis))
            }
        };
        let lines = layout::Lines {
            to_world: append(words, rows),
            axis_squared,
            places: if order == BondOrder::ByList { NONE } else { tables.places(graph) },
            centres_of: entry.surfaces.map_or(NONE, |_| entry.target.object.id.index() as u32),
            units_per_length: shielded.map_or(0.0, |shielded| shielded.units_per_length),
            occluders: start,
            occluder_count: count,
            surfaces: entry.surfaces.map_or(NONE, |surfaces| {
                write_surfaces(words, tables, &surfaces, (shape, order), bound)
            }),
        };
        Ok(Some(Written { lines: append(words, [lines]), query, listed, iterations, work }))
    }

    /// Makes the pair part of the batch.
    pub fn keep(&mut self, written: &Written) {
        self.by_query.extend(written.listed.map(|listed| (written.query, listed)));
        self.pair_count += 1;
        self.work += written.work;
        self.may_give_up |= written.iterations > u64::from(COVER_BUDGET);
    }
}

/// Appends a [`layout::Surfaces`]. Only the blocks that `bound` touches have their boxes fitted.
fn write_surfaces(
    words: &mut Vec<u32>,
    tables: &mut Tables,
    surfaces: &Surfaces,
    (shape, order): (Shape, BondOrder),
    bound: &Bound,
) -> u32 {
    let list = shape.subgraph.filter(|_| order == BondOrder::ByList).map(|listed| listed.bonds());
    let blocks = if list.is_some() { &shape.graph.by_id } else { &shape.graph.sorted.blocks };
    let table = |at: u32| {
        let block = list.map_or(at, |list| list[at as usize].index);
        match bound.touches(&blocks.centroid_boxes[block as usize / 8].get(block as usize % 8)) {
            true => tables.boxes(surfaces.boxes, shape.graph, block, list.is_none()),
            false => NONE,
        }
    };
    let record = layout::Surfaces {
        start: surfaces.start,
        min_radius: surfaces.falloff.min_radius,
        axis: surfaces.axis,
        max_radius: surfaces.falloff.max_radius,
        radius: surfaces.radius,
        radius_squared: surfaces.radius * surfaces.radius,
        min_severity: surfaces.floor,
        boxes: append(words, (0..shape.blocks_in(order)).map(table)),
    };
    append(words, [record])
}

fn write_occluders(
    words: &mut Vec<u32>,
    tables: &mut Tables,
    shielded: &Shielded,
) -> Result<Listed, Fault> {
    let occluders = shielded.occluders.occluders;
    let picks = (occluders.len() + occluders.len().div_ceil(COVER_THREADS as usize)) as u64;
    let (start, mut iterations) = (words.len() as u32, picks * u64::from(OCCLUDER_ITERATIONS));
    for occluder in occluders {
        let tree = tables.hulls(occluder, || shaft_round(shielded.region, occluder));
        if tree.levels > MAX_LEVELS {
            return Err(Fault::TooLarge);
        }
        write_occluder(words, tables, occluder, &tree);
        iterations += max_iterations(&tree, &occluder.fragment_set);
    }
    Ok(Listed { start, count: occluders.len() as u32, iterations })
}

/// Round every line that a region sends out, in an occluder's space.
fn shaft_round(region: &Region, occluder: &Occluder) -> Shaft {
    let ends = match *region {
        Region::Capsule { a, b, .. } => {
            Aabb::point(occluder.to_local.0.map(|row| dot(row, bounded_vector(sub(b, a)))))
        }
        Region::Radial { falloff, .. } | Region::Directional { falloff, .. } => {
            let [row, ..] = occluder.to_local.0;
            let radius = falloff.min_radius.max(falloff.max_radius).max(0.0) * dot(row, row).sqrt();
            Aabb::point([0.0; 3]).grown((1.01 * radius).min(LARGEST))
        }
        _ => Aabb::point([0.0; 3]).grown(LARGEST),
    };
    Shaft::new(occluder.origin, &ends, 2.0 * occluder.margin + FLUSHED)
}

/// The most loop iterations of one search, with the hulls that it finds.
fn max_iterations(tree: &HullTree, fragment_set: &FragmentSet) -> u64 {
    let fragments = match fragment_set {
        FragmentSet::Whole => u64::from(tree.hull_count),
        FragmentSet::Fragment(_) => 1,
        FragmentSet::Subgraph(subgraph) => subgraph.fragment_count() as u64,
    };
    let hulls = (fragments * u64::from(tree.max_hulls)).min(tree.hull_count.into());
    // Each step that finds any may leave three rows a hull short, and a round part full.
    let finds = hulls.min(tree.steps.into());
    let planes = (hulls + 3 * finds) * u64::from(tree.max_planes);
    let rounds = planes / u64::from(COVER_THREADS) + finds;
    u64::from(tree.steps * STEP_ITERATIONS) + rounds * u64::from(ROUND_ITERATIONS)
}

fn write_occluder(words: &mut Vec<u32>, tables: &mut Tables, occluder: &Occluder, tree: &HullTree) {
    let (world, margin) = (occluder.world_bounds, occluder.margin * WIDER_MARGIN);
    let furthest = largest_magnitude(world.min).max(largest_magnitude(world.max));
    let world = world.grown(furthest * CROSSING_MARGIN);
    let (only, fragments) = match &occluder.fragment_set {
        FragmentSet::Whole => (NONE, NONE),
        FragmentSet::Fragment(only) => (*only, NONE),
        FragmentSet::Subgraph(subgraph) => {
            (NONE, tables.fragments(subgraph, occluder.solids.fragment_bounds.len()))
        }
    };
    let materials =
        occluder.materials.as_deref().filter(|materials| !materials.resistances.is_empty());
    let record = layout::Occluder {
        origin: occluder.origin,
        widening: occluder.widening,
        low: occluder.bounds.min,
        on_plane: occluder.on_plane,
        high: occluder.bounds.max,
        resistance: bounded_resistance(occluder.resistance),
        above: occluder.origin.map(|part| part + margin),
        object: occluder.id.index() as u32,
        below: occluder.origin.map(|part| part - margin),
        only,
        fragments,
        resistances: materials.map_or(NONE, |materials| tables.resistances(materials)),
        roots: tree.roots,
        root_count: tree.root_count,
    };
    append(words, [world.min, world.max]);
    append(words, [record]);
    append(words, occluder.to_local.0);
}
