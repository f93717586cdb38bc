//! The queries written plainly: no culling, no SIMD, no kernel shared with another backend.

mod severity;
mod skip;
mod spread;

use crate::limits::require_within;
use crate::plan::validate;
use crate::query::LocalQuery;
use crate::scene::Object;
use crate::{Graph, Hits, ObjectId, Query, Region, Result, Scene};
use skip::Ball;

/// Tests every query against every bond of every object.
pub(crate) fn brute_force(scene: &Scene, queries: &[Query], hits: &mut Hits) -> Result<()> {
    evaluate(scene, queries, hits, |_, _| true)
}

/// The same hits as [`brute_force`], quickly enough to verify large scenes: it skips the objects
/// that a pair of spheres shows to be out of reach.
pub(crate) fn expected(scene: &Scene, queries: &[Query], hits: &mut Hits) -> Result<()> {
    let objects = Ball::round_objects(scene);
    let regions: Vec<Ball> =
        queries.iter().map(|query| Ball::round_region(&query.region)).collect();
    evaluate(scene, queries, hits, |query, object| regions[query].meets(&objects[object.index()]))
}

fn evaluate(
    scene: &Scene,
    queries: &[Query],
    hits: &mut Hits,
    may_touch: impl Fn(usize, ObjectId) -> bool,
) -> Result<()> {
    hits.begin(1);
    validate(scene, queries)?;
    let everything: Vec<ObjectId> = scene.objects().collect();
    let mut total = 0;
    for (index, query) in queries.iter().enumerate() {
        let objects = query.object.as_ref().map_or(&everything[..], std::slice::from_ref);
        for &id in objects.iter().filter(|&&id| may_touch(index, id)) {
            let object = scene.object(id)?;
            let reached = reach(query, object, scene.graph(object.graph)?);
            if reached.is_empty() {
                continue;
            }
            total += reached.len();
            require_within("hits", total, scene.limits().hits)?;
            let store = &mut hits.stores[0];
            let (bonds, severities) = store.room(reached.len())?;
            for (at, &hit) in reached.iter().enumerate() {
                (bonds[at], severities[at]) = hit;
            }
            hits.spans.push(store.commit(index as u32, id, reached.len()));
        }
    }
    hits.finish();
    Ok(())
}

/// Each (bond, severity) of one query on one object.
fn reach(query: &Query, object: &Object, graph: &Graph) -> Vec<(u32, f32)> {
    let local = LocalQuery::new(query, &object.placement);
    let Some(local) = local.filter(|_| query.layers & object.layers != 0) else {
        return Vec::new();
    };
    let extent = &object.extent;
    let intact_only = matches!(local.region, Region::Spread { stop_at_broken: true, .. });
    let has_bond = |bond| if intact_only { extent.is_intact(bond) } else { extent.has_bond(bond) };
    let travelled = match local.region {
        Region::Spread { point, .. } => {
            spread::distances(graph, point, |fragment| extent.has_fragment(fragment), has_bond)
        }
        _ => Vec::new(),
    };
    (0..)
        .zip(graph.bonds())
        .filter(|&(id, _)| has_bond(id))
        .map(|(id, bond)| (id, severity::of(&local.region, bond, graph.fragments(), &travelled)))
        .filter(|&(_, severity)| severity > 0.0 && severity >= query.above)
        .collect()
}
