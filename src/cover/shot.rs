//! From a shot's crossings to the fragments that it hits and the place where it stops.

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::{Crossing, Line, SPENT, left_at};
use crate::math::vector::Vec3;
use crate::{ObjectId, Query, Scene, ShotPath};

/// A shot's hit on one fragment.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ShotHit {
    pub query: u32,
    pub object: ObjectId,
    pub fragment: u32,
    /// Above zero, but perhaps below the query's threshold.
    pub severity: f32,
    /// The share of the shot's penetration that the fragment takes.
    pub absorbed: f32,
    /// Where the shot first enters it, from the shot's start.
    pub offset: Vec3,
}

/// Appends the shot's hits, ascending. `crossings` are in any order, and may lack those beyond
/// where it stops.
pub(crate) fn trace_shot(
    scene: &Scene,
    (number, query): (u32, &Query),
    line: &Line,
    crossings: &mut [Crossing],
    shot_hits: &mut Vec<ShotHit>,
) -> ShotPath {
    crossings.sort_unstable_by_key(Crossing::key);
    let stop = stop_of(crossings);
    let reached = &crossings
        [..crossings.partition_point(|crossing| stop.is_none_or(|at| crossing.enter < at))];
    // Solids that the line has left add a fixed depth, so only those that overlap are gone through.
    let (mut behind, mut inside) = (0, SmallVec::<[&Crossing; 8]>::new());
    let mut found = SmallVec::<[ShotHit; 8]>::new();
    for crossing in reached {
        let left = inside.iter().filter(|earlier| earlier.leave <= crossing.enter);
        behind += depth_before(left.copied(), 1.0);
        inside.retain(|earlier| earlier.leave > crossing.enter);
        let depth = behind + depth_before(inside.iter().copied(), crossing.enter);
        inside.push(crossing);
        found.push(ShotHit {
            query: number,
            object: crossing.object,
            fragment: crossing.hull.fragment,
            severity: left_at(depth),
            absorbed: 1.0 - left_at(crossing.depth_before(stop.unwrap_or(1.0)).min(SPENT - depth)),
            offset: line.offset.map(|part| part * crossing.enter),
        });
    }
    found.retain(|shot_hit| query.object.is_none_or(|only| only == shot_hit.object));
    found.sort_by_key(|shot_hit| (shot_hit.object, shot_hit.fragment));
    for run in found.chunk_by(|a, b| (a.object, a.fragment) == (b.object, b.fragment)) {
        shot_hits.push(ShotHit { absorbed: run.iter().map(|hit| hit.absorbed).sum(), ..run[0] });
    }
    let stopper =
        |at: f32| reached.iter().rfind(|crossing| crossing.weight > 0.0 && crossing.leave >= at);
    let mut entries = Vec::with_capacity(reached.len());
    entries.extend(reached.iter().filter_map(|crossing| line.hit(scene, crossing, crossing.enter)));
    ShotPath {
        query: number as usize,
        entries,
        stop: stop.and_then(|at| line.hit(scene, stopper(at)?, at)),
    }
}

fn depth_before<'a>(crossings: impl IntoIterator<Item = &'a Crossing>, share: f32) -> u32 {
    crossings
        .into_iter()
        .fold(0, |depth, crossing| (depth + crossing.depth_before(share)).min(SPENT))
}

/// Whether these crossings, in any order, spend the line within this share of its length.
pub(crate) fn is_spent_before(crossings: &[Crossing], share: f32) -> bool {
    depth_before(crossings, share) == SPENT
}

/// The least share of its length at which the line is spent.
fn stop_of(sorted: &[Crossing]) -> Option<f32> {
    // The line stops after entering the first solid that could spend it, and before leaving them all.
    let (mut depth, mut end) = (0, 0.0_f32);
    let start = sorted.iter().find_map(|crossing| {
        (depth, end) = (depth + crossing.depth_before(1.0), end.max(crossing.leave));
        (depth >= SPENT).then_some(crossing.enter)
    })?;
    let (behind, rest) =
        sorted.split_at(sorted.iter().take_while(|crossing| crossing.leave <= start).count());
    let (fixed, rest) =
        (depth_before(behind, 1.0), &rest[..rest.partition_point(|crossing| crossing.enter < end)]);
    // Depth never falls along a line, and the bits of positive floats sort as the floats do.
    let (mut short, mut enough) = (start.to_bits(), end.to_bits());
    while enough - short > 1 {
        let middle = short.midpoint(enough);
        let is_spent = fixed + depth_before(rest, f32::from_bits(middle)) >= SPENT;
        short = select_unpredictable(is_spent, short, middle);
        enough = select_unpredictable(is_spent, middle, enough);
    }
    Some(f32::from_bits(enough))
}
