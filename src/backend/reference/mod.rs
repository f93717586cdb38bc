//! The queries written plainly: no culling, no SIMD, no kernel shared with another backend.

mod cover;
pub(crate) mod islands;
pub(crate) mod rubble;
pub(crate) mod severity;
pub(crate) mod shots;
mod skip;
pub(crate) mod spread;
pub(crate) mod stress;

use crate::cover::{
    Crossing, HitboxView, Line, Lines, SPENT, Surfaces, left_at, mean_left, origin_of, trace_shot,
    unburied, units_per_length,
};
use crate::limits::require_within;
use crate::math::vector::wide_distance;
use crate::plan::validate;
use crate::query::LocalQuery;
use crate::scene::Object;
use crate::{
    Bond, Exposure, Graph, Hitbox, Hits, ObjectId, Query, Ray, RayHit, Region, Result, Scene,
};
use cover::Surroundings;
use skip::Ball;

/// Tests every query against every bond of every object.
pub(crate) fn brute_force(scene: &Scene, queries: &[Query], hits: &mut Hits) -> Result<()> {
    evaluate(scene, queries, hits, Skipping::No, |_, _| true)
}

/// The same hits as [`brute_force`], quickly enough to verify large scenes: it skips the objects
/// that a pair of spheres shows to be out of reach.
pub(crate) fn expected(scene: &Scene, queries: &[Query], hits: &mut Hits) -> Result<()> {
    let objects = Ball::round_objects(scene);
    evaluate(scene, queries, hits, Skipping::Yes, |region, object| {
        region.meets(&objects[object.index()])
    })
}

/// The first solid along a valid ray.
pub(crate) fn cast(scene: &Scene, ray: &Ray, skipping: Skipping) -> Option<RayHit> {
    let line = Line::new(ray.a, ray.b);
    let longest = (skipping == Skipping::Yes).then(|| wide_distance(ray.a, ray.b));
    let solids = Surroundings::new(scene, ray.a, ray.layers, 0.0, longest);
    let others = solids.crossings(&line).filter(|other| Some(other.object) != ray.except);
    let first = others.min_by_key(Crossing::key)?;
    line.hit(scene, &first, first.enter)
}

/// How much of each valid blast reaches each valid hitbox.
pub(crate) fn exposures(
    scene: &Scene,
    blasts: &[Query],
    hitboxes: &[Hitbox],
    skipping: Skipping,
) -> Vec<Exposure> {
    let mut found = Vec::new();
    for (query, blast) in blasts.iter().enumerate().filter(|(_, blast)| blast.object.is_none()) {
        let Traced { query: blast, solids, .. } = Traced::new(scene, blast, skipping);
        for (hitbox, shape) in hitboxes.iter().enumerate() {
            let Some(HitboxView { severity, lines }) = HitboxView::new(&blast, shape) else {
                continue;
            };
            let depth = |&line| solids.as_ref().map_or(0, |solids| solids.depth(line, None));
            let severity = severity * mean_left(lines.iter().map(depth).sum(), lines.len() as u32);
            found.extend(blast.is_hit(severity).then_some(Exposure { query, hitbox, severity }));
        }
    }
    found
}

/// Whether to skip the solids and objects whose bounding spheres are out of reach.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Skipping {
    No,
    Yes,
}

#[derive(Clone, Copy, PartialEq)]
enum Hitting {
    Bonds,
    Fragments,
}

/// One query, and what its lines meet.
struct Traced {
    query: Query,
    solids: Option<Surroundings>,
    /// The solids that a shot crosses.
    crossings: Vec<Crossing>,
}

fn evaluate(
    scene: &Scene,
    queries: &[Query],
    hits: &mut Hits,
    skipping: Skipping,
    may_touch: impl Fn(&Ball, ObjectId) -> bool,
) -> Result<()> {
    hits.begin(1);
    validate(scene, queries)?;
    let everything: Vec<ObjectId> = scene.objects().collect();
    let mut total = 0;
    for (index, query) in queries.iter().enumerate() {
        let mut traced = Traced::new(scene, query, skipping);
        let region = Ball::round_region(&traced.query.region);
        if let Region::Shot { a, b } = query.region {
            let (shot, line) = ((index as u32, query), Line::new(a, b));
            hits.shots.push(trace_shot(scene, shot, &line, &mut traced.crossings, &mut Vec::new()));
        }
        let objects = query.object.as_ref().map_or(&everything[..], std::slice::from_ref);
        let fragments =
            query.reaches_fragments().then_some((Hitting::Fragments, queries.len() + index));
        for (hitting, number) in [(Hitting::Bonds, index)].into_iter().chain(fragments) {
            for &id in objects.iter().filter(|&&id| query.is_shot() || may_touch(&region, id)) {
                let object = scene.object(id)?;
                let mut reached = traced.reach(hitting, id, object, scene.graph(object.graph)?);
                reached.retain(|&(_, severity)| query.is_hit(severity));
                if reached.is_empty() {
                    continue;
                }
                total += reached.len();
                require_within("hits", total, scene.limits().hits)?;
                let store = &mut hits.stores[0];
                store.write(&reached)?;
                hits.spans.push(store.commit(number as u32, id, reached.len()));
            }
        }
    }
    hits.spans.sort_by_key(|span| span.query);
    hits.finish();
    hits.separate_fragments(queries.len());
    Ok(())
}

impl Traced {
    fn new(scene: &Scene, query: &Query, skipping: Skipping) -> Self {
        let query = &unburied(query, |origin, radius| {
            let longest = (skipping == Skipping::Yes).then_some(radius.into());
            Surroundings::new(scene, origin, query.layers, 0.0, longest).near(scene, radius)
        });
        let longest = (skipping == Skipping::Yes).then(|| skip::longest_line(&query.region));
        let solids =
            query.penetration.zip(origin_of(&query.region)).map(|(penetration, origin)| {
                Surroundings::new(
                    scene,
                    origin,
                    query.layers,
                    units_per_length(penetration),
                    longest,
                )
            });
        let crossings = match (query.region, &solids) {
            (Region::Shot { a, b }, Some(solids)) => solids.crossings(&Line::new(a, b)).collect(),
            _ => Vec::new(),
        };
        Self { query: *query, solids, crossings }
    }

    /// Each (id, severity) on one object, some of them no hit.
    fn reach(
        &self,
        hitting: Hitting,
        id: ObjectId,
        object: &Object,
        graph: &Graph,
    ) -> Vec<(u32, f32)> {
        let fragment_set = &object.fragment_set;
        if self.query.layers & object.layers == 0 {
            return Vec::new();
        }
        if self.query.is_shot() {
            return self.shot(hitting, id, object, graph);
        }
        let query = if hitting == Hitting::Bonds { self.query } else { self.query.for_fragments() };
        let Some(local) = LocalQuery::new(&query, &object.placement) else { return Vec::new() };
        let intact_only = matches!(local.region, Region::Spread { stop_at_broken: true, .. });
        let has_bond = |bond| {
            if intact_only { fragment_set.is_intact(bond) } else { fragment_set.has_bond(bond) }
        };
        let travelled = match local.region {
            Region::Spread { point, .. } => spread::distances(
                graph,
                point,
                |fragment| fragment_set.has_fragment(fragment),
                has_bond,
            ),
            _ => Vec::new(),
        };
        let cover =
            self.solids.as_ref().zip(Lines::new(&query.region, &local.region, &object.placement));
        let severity = |bond: &Bond| {
            let open = severity::of(&local.region, bond, graph.fragments(), &travelled);
            let cover = cover.filter(|_| open > 0.0);
            cover.map_or(open, |(solids, lines)| {
                open * left_at(solids.depth(lines.to(bond.centroid), None))
            })
        };
        if hitting == Hitting::Bonds {
            let bonds = (0..).zip(graph.bonds()).filter(|&(bond, _)| has_bond(bond));
            return bonds.map(|(number, bond)| (number, severity(bond))).collect();
        }
        if let Some(surfaces) = graph.boxes.as_ref().and_then(|boxes| Surfaces::new(&local, boxes))
        {
            let at_surface = |fragment: u32| {
                let view = surfaces.view(fragment);
                let left = cover.filter(|_| view.severity > 0.0).map_or(1.0, |(solids, lines)| {
                    let lines = (0..view.line_count).map(|at| surfaces.line(&view, at, &lines));
                    let depths = lines.map(|line| solids.depth(line, Some((id, fragment))));
                    mean_left(depths.sum(), view.line_count)
                });
                (fragment, view.severity * left)
            };
            return fragment_set.fragment_ids(&graph.layout).map(at_surface).collect();
        }
        let at_centre = |fragment: u32| {
            let centroid = graph.fragments()[fragment as usize];
            let centre = Bond { a: fragment, b: fragment, centroid, normal: [0.0; 3], area: 0.0 };
            (fragment, severity(&centre))
        };
        fragment_set.fragment_ids(&graph.layout).map(at_centre).collect()
    }

    fn shot(
        &self,
        hitting: Hitting,
        id: ObjectId,
        object: &Object,
        graph: &Graph,
    ) -> Vec<(u32, f32)> {
        let mut struck = Vec::new();
        for crossing in self.crossings.iter().filter(|crossing| crossing.object == id) {
            let before = self.crossings.iter().map(|other| other.depth_before(crossing.enter));
            let severity = left_at(before.fold(0, |depth, units| (depth + units).min(SPENT)));
            struck.resize(graph.fragments().len(), 0.0);
            let strongest = &mut struck[crossing.hull.fragment as usize];
            *strongest = severity.max(*strongest);
        }
        if hitting == Hitting::Fragments || struck.is_empty() {
            return (0..).zip(struck).collect();
        }
        let bonds =
            (0..).zip(graph.bonds()).filter(|&(bond, _)| object.fragment_set.has_bond(bond));
        bonds
            .map(|(number, bond)| (number, struck[bond.a as usize].max(struck[bond.b as usize])))
            .collect()
    }
}
