//! The impulse that a step's queries give each fragment that they hit, anchored or not.
//!
//! It is worked out in double precision, where nothing overflows, and along the graph's axes, so
//! that an object far from the origin loses no precision.

use super::blast::{BlastShare, share_blast};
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
    shares: Vec<BlastShare>,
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

    fn add_blast(&mut self, object: &ReachedObject, query: &Query, reach: Reach) {
        let (mut shares, scale) =
            (std::mem::take(&mut self.shares), f64::from(object.placement.scale));
        share_blast(object, query, reach, &mut shares);
        let size = f64::from(query.impulse) * scale * scale;
        for share in shares.iter().filter(|share| share.linear != [0.0; 3]) {
            let sum = self.sum_of(share.fragment);
            sum.linear = advance(sum.linear, share.linear, size);
            sum.angular = advance(sum.angular, share.angular, size * scale);
        }
        self.shares = shares;
    }

    /// Along its line, through the point where it enters.
    fn add_shot(&mut self, object: &ReachedObject, query: &Query, shot_hit: &ShotHit) {
        let (Region::Shot { a, b }, placement) = (query.region, &object.placement) else { return };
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
        self.touched.sort_unstable();
        for fragment in self.touched.drain(..) {
            let Sum { linear, angular } = self.sums[fragment as usize].take().unwrap_or_default();
            self.fragments.push(FragmentImpulse { object: object.id, fragment, linear, angular });
        }
    }
}

/// Queries with the same key push an object in the same way.
fn key_of(query: &Query) -> impl Ord + use<> {
    let (ends, [min, max]) = match (query.region, query.region.axis_and_falloff()) {
        (Region::Shot { a, b }, _) => ([a, b], [0.0; 2]),
        (_, Some((a, b, falloff))) => ([a, b], [falloff.min_radius, falloff.max_radius]),
        _ => Default::default(),
    };
    let numbers = [min, max, query.impulse, query.above, query.penetration.unwrap_or(0.0)];
    (
        ends.map(|end| end.map(f32::to_bits)),
        numbers.map(f32::to_bits),
        query.layers,
        query.is_shot(),
    )
}
