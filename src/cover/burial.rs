//! Moves a blast that starts just inside solids to the nearest point outside them all.
//!
//! Physics lets a grenade sink into the floor, and a shot's point of entry is rounded to either side of
//! a face. From there every line that runs near the surface would be spent in it.

use super::Occluder;
use crate::graph::Hull;
use crate::math::bounds::{Aabb, Bound};
use crate::math::vector::{Vec3, largest_magnitude, per_axis};
use crate::math::wide::{Wide, advance, dot, length, widen};
use crate::{ObjectId, Query, Region, Scene};

// A blast moves by at most these shares of its radius and of its penetration.
const MAX_OF_RADIUS: f64 = 1.0 / 40.0;
const MAX_OF_PENETRATION: f64 = 0.5;
/// The share of that distance by which it clears the surface, so that it stops in no narrow joint.
const CLEARANCE: f64 = 1.0 / 64.0;
/// A way out that leads through more solids than this is not found.
const MAX_SOLIDS_LEFT: usize = 32;

/// A solid near a blast, along the world's axes and measured from the blast.
#[derive(Debug)]
pub(crate) struct NearSolid {
    key: (ObjectId, u32),
    /// Each face's normal, and the blast's height above it once it has moved out by `rounding`.
    faces: Vec<(Wide, f64)>,
    /// More than a line's own arithmetic can move a face by.
    rounding: f64,
}

impl NearSolid {
    /// `None` if it shields nothing, or its box is not within `radius` of the blast.
    pub(crate) fn new(
        scene: &Scene,
        occluder: &Occluder,
        hull: &Hull,
        radius: f32,
    ) -> Option<Self> {
        let (object, graph) = scene.object_and_graph(occluder.id).ok()?;
        let (placement, points) = (object.placement, &graph.solids()[hull.solid as usize].points);
        let reach = radius / placement.scale + occluder.margin / 2.0;
        let is_near = Bound::new(Aabb::point(occluder.origin), reach)
            .touches(&Aabb::around(points.iter().copied()));
        if !is_near || occluder.units_inside(hull.fragment, 1.0) == 0.0 {
            return None;
        }
        let (scale, rows) = (f64::from(placement.scale), placement.rotation_rows().map(widen));
        let rounding = 2.0 * f64::from(occluder.widening) * scale;
        let faces = occluder.solids.hulls().planes(hull).lanes().map(|(eight, lane)| {
            let normal = widen(eight.normal(lane));
            let height = dot(normal, widen(occluder.origin)) + f64::from(eight.offsets[lane]);
            (rows.map(|row| dot(row, normal)), height * scale - rounding)
        });
        Some(Self { key: (occluder.id, hull.solid), faces: faces.collect(), rounding })
    }

    fn holds(&self, point: Wide, margin: f64) -> bool {
        self.faces.iter().all(|&(normal, height)| height + dot(normal, point) <= margin)
    }
}

/// The valid query, moved if it is a shallow blast with cover. `solids_near` lists, in any order, the
/// solids on its layers within a radius of a point.
pub(crate) fn unburied(
    query: &Query,
    mut solids_near: impl FnMut(Vec3, f32) -> Vec<NearSolid>,
) -> Query {
    let mut moved = *query;
    if let Some(penetration) = query.penetration
        && let Region::Radial { center: origin, falloff }
        | Region::Directional { origin, falloff, .. } = &mut moved.region
    {
        let holding = solids_near(*origin, 0.0).into_iter().filter(|it| it.holds([0.0; 3], 0.0));
        let Some(rounding) = holding.map(|solid| solid.rounding).reduce(f64::max) else {
            return moved;
        };
        let radius = f64::from(falloff.min_radius.max(falloff.max_radius).max(0.0));
        let depth = (radius * MAX_OF_RADIUS).min(f64::from(penetration) * MAX_OF_PENETRATION);
        let spacing = f64::from(largest_magnitude(*origin) * f32::EPSILON);
        let clearance = (depth * CLEARANCE).max(4.0 * spacing).max(rounding);
        let limit = depth + clearance + 2.0 * rounding;
        let solids = solids_near(*origin, (limit + clearance) as f32);
        if let Some(way) = way_out(solids, limit, clearance) {
            let outside = per_axis(|axis| (f64::from(origin[axis]) + way[axis]) as f32);
            *origin = if outside.iter().all(|part| part.is_finite()) { outside } else { *origin };
        }
    }
    moved
}

/// Steps out of one solid after another through its faces, always from the nearest point so far.
fn way_out(mut solids: Vec<NearSolid>, limit: f64, clearance: f64) -> Option<Wide> {
    solids.sort_unstable_by_key(|solid| solid.key);
    let (mut points, mut left) = (vec![[0.0; 3]], Vec::new());
    while left.len() <= MAX_SOLIDS_LEFT {
        let distances = points.iter().map(|&point| length(point)).enumerate();
        let point = points.remove(distances.min_by(|a, b| a.1.total_cmp(&b.1))?.0);
        let holds = |solid: &NearSolid| solid.holds(point, clearance / 2.0);
        if let Some(at) = solids.iter().position(holds) {
            let solid = solids.remove(at);
            let beyond = |&(normal, height): &(Wide, f64)| {
                advance(point, normal, clearance - (height + dot(normal, point)))
            };
            points.extend(solid.faces.iter().map(beyond).filter(|&next| length(next) <= limit));
            left.push(solid);
        } else if !left.iter().any(holds) {
            return Some(point);
        }
    }
    None
}
