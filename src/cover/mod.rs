//! What shields a query, and the lines of shots and rays. docs/contributing/arithmetic.md gives the
//! formulas.

mod burial;
mod crossing;
mod exposure;
mod lines;
mod occluder;
mod shaft;
mod shot;
mod surface;

use std::ops::Range;

pub(crate) use burial::{NearSolid, unburied};
pub(crate) use crossing::{Crossing, Line, NEVER_ENTERS};
pub(crate) use exposure::HitboxView;
#[cfg(feature = "gpu")]
pub(crate) use lines::bounded_resistance;
pub(crate) use lines::{LARGEST, Lines, Matrix, SMALLEST, bounded, bounded_vector, origin_of};
use occluder::FURTHEST;
pub(crate) use occluder::Occluder;
pub(crate) use shaft::Shaft;
pub(crate) use shot::{ShotHit, is_spent_before, trace_shot};
#[cfg(all(test, feature = "gpu"))]
pub(crate) use surface::HALVINGS;
#[cfg(feature = "gpu")]
pub(crate) use surface::MAX_LINES;
pub(crate) use surface::Surfaces;

use crate::graph::{GraphLayout, Subgraph};
use crate::math::bounds::EightBoxes;
use crate::{ObjectId, Query, ShotPath};

/// The depth that spends a line's penetration. Depths are integers, so their order cannot matter.
pub(crate) const SPENT: u32 = 1 << 24;

/// The units of depth in a unit of length of resistance 1.
#[inline]
pub(crate) fn units_per_length(penetration: f32) -> f32 {
    bounded(SPENT as f32 / penetration)
}

/// What is left of a severity of 1 at this depth. It is exact.
#[inline]
pub(crate) fn left_at(depth: u32) -> f32 {
    SPENT.saturating_sub(depth) as f32 / SPENT as f32
}

/// [`left_at`] the mean of so many lines' depths, each at most [`SPENT`].
#[inline]
pub(crate) fn mean_left(total_depth: u32, lines: u32) -> f32 {
    left_at(total_depth / lines)
}

/// What shields each query of a batch, and how its shots went, as the scene was when it was planned.
#[derive(Debug, Default)]
pub(crate) struct Cover {
    /// Each query's share of `occluders` and where its `boxes` begin.
    shares: Vec<(Range<u32>, u32)>,
    pub occluders: Vec<Occluder>,
    boxes: Vec<EightBoxes>,
    /// Ascending by query, object and fragment.
    pub shot_hits: Vec<ShotHit>,
    pub paths: Vec<ShotPath>,
}

/// What may shield one query.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Occluders<'a> {
    /// The occluders, nearest first, so that lines are spent early.
    pub occluders: &'a [Occluder],
    /// Their [world boxes](Occluder::world_bounds), eight at a time.
    pub boxes: &'a [EightBoxes],
}

/// Whether a job with this cover has lines to trace.
pub(crate) fn has_occluders(cover: Option<&Cover>) -> bool {
    cover.is_some_and(|cover| !cover.occluders.is_empty())
}

impl Cover {
    /// Adds the next query's occluders. One without cover has none, and nor has a shot.
    pub(crate) fn push(&mut self, occluders: impl Iterator<Item = Occluder>) {
        let (first, first_box) = (self.occluders.len(), self.boxes.len() as u32);
        self.occluders.extend(occluders);
        let added = &mut self.occluders[first..];
        added.sort_by_cached_key(|occluder| occluder.squared_distance().to_bits());
        let boxes =
            |eight: &[Occluder]| EightBoxes::of(eight.iter().map(|occluder| occluder.world_bounds));
        self.boxes.extend(added.chunks(8).map(boxes));
        self.shares.push((first as u32..self.occluders.len() as u32, first_box));
    }

    /// Roughly the memory that keeping it takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.occluders[..])
            + size_of_val(&self.boxes[..])
            + 2 * size_of_val(&self.shot_hits[..])
    }

    /// The position in the batch of a job's query, which may be a copy that reaches fragments.
    #[inline]
    fn position(&self, query: u32) -> u32 {
        query.checked_sub(self.shares.len() as u32).unwrap_or(query)
    }

    /// What may shield a query, if anything does.
    #[inline]
    pub(crate) fn occluders(&self, query: u32) -> Option<Occluders<'_>> {
        let (share, first_box) = &self.shares[self.position(query) as usize];
        let occluders = &self.occluders[share.start as usize..share.end as usize];
        let boxes = &self.boxes[*first_box as usize..][..occluders.len().div_ceil(8)];
        (!occluders.is_empty()).then_some(Occluders { occluders, boxes })
    }

    /// Each (shot, object that it hit), ascending.
    pub(crate) fn struck(&self) -> impl Iterator<Item = (u32, ObjectId)> {
        let runs = self.shot_hits.chunk_by(|a, b| (a.query, a.object) == (b.query, b.object));
        runs.map(|run| (run[0].query, run[0].object))
    }

    /// The objects that one shot hit, ascending.
    pub(crate) fn struck_by(&self, query: u32) -> impl Iterator<Item = ObjectId> {
        let from = &self.shot_hits[self.shot_hits.partition_point(|hit| hit.query < query)..];
        let hits = &from[..from.partition_point(|hit| hit.query == query)];
        hits.chunk_by(|a, b| a.object == b.object).map(|run| run[0].object)
    }

    /// The fragments of one object that a shot hit, ascending.
    pub(crate) fn shot_hits_on(&self, query: u32, object: ObjectId) -> &[ShotHit] {
        let key = (self.position(query), object);
        let from =
            &self.shot_hits[self.shot_hits.partition_point(|hit| (hit.query, hit.object) < key)..];
        &from[..from.partition_point(|hit| (hit.query, hit.object) == key)]
    }

    /// Replaces `hits` with a shot's (bond, severity) on one object, ascending.
    pub(crate) fn shot_hits(
        &self,
        (number, query): (u32, &Query),
        (object, graph, subgraph): (ObjectId, &GraphLayout, Option<&Subgraph>),
        hits: &mut Vec<(u32, f32)>,
    ) {
        hits.clear();
        for shot_hit in
            self.shot_hits_on(number, object).iter().filter(|hit| hit.severity >= query.above)
        {
            let bonds = graph.adjacency.of(shot_hit.fragment).iter().map(|edge| edge.bond);
            let present =
                bonds.filter(|&bond| subgraph.is_none_or(|subgraph| subgraph.has_bond(bond)));
            hits.extend(present.map(|bond| (bond, shot_hit.severity)));
        }
        hits.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        hits.dedup_by_key(|hit| hit.0);
    }
}
