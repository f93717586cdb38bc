//! What a step needs of shots besides their hits.

use super::{Skipping, Traced};
use crate::cover::{Line, ShotHit, trace_shot};
use crate::{Query, Region, Scene};

/// The hits of a valid batch's shots, ascending.
pub(crate) fn shot_hits(scene: &Scene, queries: &[Query], skipping: Skipping) -> Vec<ShotHit> {
    let mut shot_hits = Vec::new();
    for (number, query) in (0..).zip(queries) {
        if let Region::Shot { a, b } = query.region {
            let crossings = &mut Traced::new(scene, query, skipping).crossings;
            trace_shot(scene, (number, query), &Line::new(a, b), crossings, &mut shot_hits);
        }
    }
    shot_hits
}
