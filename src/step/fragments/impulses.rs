//! The impulse that a step's queries give each fragment that they hit, anchored or not.
//!
//! It is worked out in double precision, where nothing overflows, and along the graph's axes, so
//! that an object far from the origin loses no precision.

use super::reached::{Reached, ReachedObject};
use crate::cover::ShotHit;
use crate::engine::FragmentHits;
use crate::math::wide::{self, Wide, advance, widen};
use crate::{ObjectId, Query, Reach, Region};

/// In world units, along the axes of the object's graph.
#[derive(Debug, Clone, Copy)]
pub(in crate::step) struct FragmentImpulse {
    pub object: ObjectId,
    pub fragment: u32,
    pub linear: Wide,
    /// About the fragment's centre.
    pub angular: Wide,
}

#[derive(Debug, Default)]
pub(in crate::step) struct Impulses {
    /// By (object, fragment), with objects as they were when the step began.
    fragments: Vec<FragmentImpulse>,
    sources: Vec<PushingQuery>,
    /// By fragment of one object; all `None` between objects.
    sums: Vec<Option<Sum>>,
    touched: Vec<u32>,
}

/// One query's hits on one object.
#[derive(Debug)]
struct PushingQuery {
    object: ObjectId,
    query: u32,
    hits: PushingHits,
}

#[derive(Debug)]
enum PushingHits {
    /// A position among the reaches.
    Blast(usize),
    Shot(ShotHit),
}

#[derive(Debug, Clone, Copy, Default)]
struct Sum {
    /// From blasts, for each unit of area.
    by_area: Wide,
    /// From shots.
    linear: Wide,
    angular: Wide,
}

impl Impulses {
    /// The impulses on each object's fragments, with the object as it was when the step was planned.
    pub(in crate::step) fn by_object<'a>(
        &'a self,
        reached: &'a Reached,
    ) -> impl Iterator<Item = (&'a ReachedObject, &'a [FragmentImpulse])> {
        let runs = self.fragments.chunk_by(|a, b| a.object == b.object);
        runs.filter_map(|impulses| Some((reached.get(impulses[0].object)?, impulses)))
    }

    /// Replaces them with those of a step that has run.
    pub(in crate::step) fn find(&mut self, step: FragmentHits, reached: &Reached) {
        self.fragments.clear();
        let (queries, hits) = (step.queries(), step.hits());
        let blasts = hits.fragment_spans.iter().enumerate();
        let blasts = blasts.map(|(at, span)| (span.object, span.query, PushingHits::Blast(at)));
        let shots = step.shot_hits().map(|hit| (hit.object, hit.query, PushingHits::Shot(*hit)));
        let pushing =
            blasts.chain(shots).filter(|&(_, query, _)| queries[query as usize].impulse > 0.0);
        let mut sources = std::mem::take(&mut self.sources);
        sources.extend(pushing.map(|(object, query, hits)| PushingQuery { object, query, hits }));
        // Sums are rounded, so they are taken in an order that does not depend on the batch's.
        sources.sort_unstable_by(|a, b| {
            let key = |source: &PushingQuery| key_of(&queries[source.query as usize]);
            a.object.cmp(&b.object).then_with(|| key(a).cmp(&key(b)))
        });
        for on_object in sources.chunk_by(|a, b| a.object == b.object) {
            let Some(object) = reached.get(on_object[0].object) else { continue };
            self.sums.resize(object.graph.fragments().len().max(self.sums.len()), None);
            for source in on_object {
                let query = &queries[source.query as usize];
                match &source.hits {
                    PushingHits::Blast(at) => {
                        self.add_blast(object, query, hits.reach_of(&hits.fragment_spans[*at]));
                    }
                    PushingHits::Shot(shot_hit) => self.add_shot(object, query, shot_hit),
                }
            }
            self.close(object);
        }
        sources.clear();
        self.sources = sources;
    }

    fn sum_of(&mut self, fragment: u32) -> &mut Sum {
        self.sums[fragment as usize].get_or_insert_with(|| {
            self.touched.push(fragment);
            Sum::default()
        })
    }

    /// Away from the nearest point of its axis, which is a single point unless it is a capsule.
    fn add_blast(&mut self, object: &ReachedObject, query: &Query, reach: Reach) {
        let [start, end] = axis_of(query).0.map(|end| widen(object.placement.to_local(end)));
        let axis = wide::sub(end, start);
        let squared = wide::dot(axis, axis);
        for (fragment, severity) in reach.iter() {
            let mut away = wide::sub(widen(object.graph.fragments()[fragment as usize]), start);
            if squared > 0.0 {
                away = advance(away, axis, -(wide::dot(away, axis) / squared).clamp(0.0, 1.0));
            }
            let distance = wide::length(away);
            if distance > 0.0 {
                let sum = self.sum_of(fragment);
                let size = f64::from(query.impulse) * f64::from(severity);
                sum.by_area = advance(sum.by_area, away, size / distance);
            }
        }
    }

    /// Along its line, through the point where it enters.
    fn add_shot(&mut self, object: &ReachedObject, query: &Query, shot_hit: &ShotHit) {
        let ([a, b], placement) = (axis_of(query).0, &object.placement);
        let (line, rows) = (wide::sub(widen(b), widen(a)), placement.rotation_rows().map(widen));
        let line = (0..3).fold([0.0; 3], |sum, axis| advance(sum, rows[axis], line[axis]));
        let length = wide::length(line);
        if length == 0.0 || shot_hit.absorbed == 0.0 {
            return;
        }
        let size = f64::from(query.impulse) * f64::from(shot_hit.absorbed);
        let linear = advance([0.0; 3], line, size / length);
        let centre = widen(object.graph.fragments()[shot_hit.fragment as usize]);
        let to_start = wide::sub(widen(placement.to_local(a)), centre);
        let arm =
            advance(widen(placement.unrotate(shot_hit.offset)), to_start, placement.scale.into());
        let sum = self.sum_of(shot_hit.fragment);
        sum.linear = advance(sum.linear, linear, 1.0);
        sum.angular = advance(sum.angular, wide::cross(arm, linear), 1.0);
    }

    fn close(&mut self, object: &ReachedObject) {
        let scale = f64::from(object.placement.scale);
        self.touched.sort_unstable();
        for fragment in self.touched.drain(..) {
            let Sum { by_area, linear, angular } =
                self.sums[fragment as usize].take().unwrap_or_default();
            let volume = object.graph.volumes().map(|all| all[fragment as usize]);
            let side = volume.map_or(1.0, cube_root) * scale;
            let linear = advance(linear, by_area, side * side);
            self.fragments.push(FragmentImpulse { object: object.id, fragment, linear, angular });
        }
    }
}

/// The ends of what a query that pushes is measured from, and its radii.
fn axis_of(query: &Query) -> ([[f32; 3]; 2], [f32; 2]) {
    match query.region {
        Region::Radial { center: at, falloff }
        | Region::Directional { origin: at, falloff, .. } => {
            ([at; 2], [falloff.min_radius, falloff.max_radius])
        }
        Region::Capsule { a, b, falloff } => ([a, b], [falloff.min_radius, falloff.max_radius]),
        Region::Shot { a, b } => ([a, b], [0.0; 2]),
        _ => Default::default(),
    }
}

/// Queries with the same key push an object in the same way.
fn key_of(query: &Query) -> impl Ord + use<> {
    let (ends, [min, max]) = axis_of(query);
    let numbers = [min, max, query.impulse, query.above, query.penetration.unwrap_or(0.0)];
    (
        ends.map(|end| end.map(f32::to_bits)),
        numbers.map(f32::to_bits),
        query.layers,
        query.is_shot(),
    )
}

/// By Halley's method, since the standard library's differs between machines.
fn cube_root(volume: f32) -> f64 {
    if volume == 0.0 {
        return 0.0;
    }
    let volume = f64::from(volume);
    // A third of the exponent is within 6% of the root.
    let guess = f64::from_bits(volume.to_bits() / 3 + 1.0_f64.to_bits() / 3 * 2);
    (0..3).fold(guess, |root, _| {
        let cube = root * root * root;
        root * ((cube + 2.0 * volume) / (2.0 * cube + volume))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn cube_roots_are_right_at_every_size() {
        for volume in (1..f32::MAX.to_bits()).step_by(99_991).map(f32::from_bits) {
            let error = super::cube_root(volume) / f64::from(volume).cbrt() - 1.0;
            assert!(error.abs() < 1e-14, "{volume}: {error}");
        }
    }
}
