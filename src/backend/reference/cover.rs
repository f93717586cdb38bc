//! Depth, shots and rays by going through every solid.

use std::sync::OnceLock;

use crate::cover::{Crossing, Line, NEVER_ENTERS, NearSolid, Occluder, SPENT};
use crate::graph::{Hull, HullPlanes};
use crate::math::vector::{Vec3, dot, scale};
use crate::math::wide::{self, widen};
use crate::{Graph, ObjectId, Scene, Solid};

/// All that shields one query.
pub(super) struct Surroundings {
    objects: Vec<(Occluder, Sphere, Vec<Body>)>,
    units_per_length: f32,
}

/// One solid.
struct Body {
    hull: Hull,
    sphere: Sphere,
    /// Worked out for the first line that meets the sphere.
    faces: OnceLock<Vec<Face>>,
}

/// A plane as seen from where the lines start.
struct Face {
    normal: Vec3,
    is_facing: bool,
    /// A line meets the plane at the share of its length that is the inverse of `dot(slope, line)`.
    slope: Vec3,
}

impl Surroundings {
    /// For lines from `origin`. Given the `longest`, solids whose spheres are out of reach are
    /// skipped.
    pub(super) fn new(
        scene: &Scene,
        origin: Vec3,
        layers: u32,
        units_per_length: f32,
        longest: Option<f64>,
    ) -> Self {
        let mut objects = Vec::new();
        for (key, object) in scene.objects.iter().filter(|(_, object)| object.layers & layers != 0)
        {
            let occluder = Occluder::new(scene, ObjectId(key), object, origin);
            let Some((occluder, graph)) = occluder.zip(scene.graph(object.graph).ok()) else {
                continue;
            };
            let reach = longest.map(|length| length / f64::from(object.placement.scale));
            let all = [occluder.solids.bounds.min, occluder.solids.bounds.max];
            let sphere = Sphere::round(&all, &occluder, reach);
            if sphere.is_within(reach) {
                let bodies = bodies(graph, &occluder, reach);
                objects.push((occluder, sphere, bodies));
            }
        }
        Self { objects, units_per_length }
    }

    /// Those of its solids that come within `radius` of where the lines start.
    pub(super) fn near(&self, scene: &Scene, radius: f32) -> Vec<NearSolid> {
        let solids = self.objects.iter().flat_map(|(occluder, _, bodies)| {
            bodies
                .iter()
                .filter_map(move |body| NearSolid::new(scene, occluder, &body.hull, radius))
        });
        solids.collect()
    }

    /// The depth at the end of a line. The fragment `except` shields nothing.
    pub(super) fn depth(&self, offset: Vec3, except: Option<(ObjectId, u32)>) -> u32 {
        let line = Line { start: [0.0; 3], offset, length: dot(offset, offset).sqrt() };
        let others = self
            .crossings(&line)
            .filter(|crossing| Some((crossing.object, crossing.hull.fragment)) != except);
        others.fold(0, |depth, crossing| {
            let units =
                ((crossing.leave - crossing.enter) * crossing.weight).min(SPENT as f32) as u32;
            (depth + units).min(SPENT)
        })
    }

    pub(super) fn crossings(&self, line: &Line) -> impl Iterator<Item = Crossing> {
        self.objects.iter().flat_map(move |(occluder, sphere, bodies)| {
            let local = occluder.to_local.times(line.offset);
            let bodies = if sphere.meets(local) { &bodies[..] } else { &[] };
            bodies.iter().filter(move |body| body.sphere.meets(local)).filter_map(move |body| {
                let (mut entry, mut exit, mut normal) = (NEVER_ENTERS, 1.0_f32, None);
                let planes = occluder.solids.hulls().planes(&body.hull);
                for face in body.faces.get_or_init(|| faces(occluder, planes)) {
                    let inverse = dot(face.slope, local);
                    if !face.is_facing {
                        exit = exit.max(inverse);
                    } else if inverse < entry {
                        (entry, normal) = (inverse, Some(face.normal));
                    }
                }
                (entry > exit).then(|| Crossing {
                    object: occluder.id,
                    hull: body.hull,
                    enter: 1.0 / entry,
                    leave: 1.0 / exit,
                    normal,
                    weight: line.length
                        * occluder.units_within(&body.hull, planes, self.units_per_length),
                })
            })
        })
    }
}

fn bodies(graph: &Graph, occluder: &Occluder, reach: Option<f64>) -> Vec<Body> {
    let body = |hull: &Hull| {
        let Solid { points, .. } = &graph.solids()[hull.solid as usize];
        let sphere = Some(Sphere::round(points, occluder, reach))
            .filter(|sphere| sphere.is_within(reach))?;
        Some(Body { hull: *hull, sphere, faces: OnceLock::new() })
    };
    let hulls = occluder.solids.hulls().all();
    hulls
        .filter(|hull| occluder.fragment_set.has_fragment(hull.fragment))
        .filter_map(body)
        .collect()
}

fn faces(occluder: &Occluder, hull: &HullPlanes) -> Vec<Face> {
    let faces = hull.lanes().map(|(planes, lane)| {
        let normal = planes.normal(lane);
        let mut height = dot(normal, occluder.origin) + planes.offsets[lane];
        height -= planes.widened[lane] * occluder.widening;
        if height.abs() <= occluder.on_plane {
            height = -occluder.on_plane;
        }
        Face { normal, is_facing: height > 0.0, slope: scale(normal, -1.0 / height) }
    });
    faces.collect()
}

/// A bound that lets verification skip a solid, measured from where the lines start.
struct Sphere {
    centre: [f64; 3],
    radius: f64,
}

impl Sphere {
    /// A generous sphere round the points, which is infinite without a `reach`.
    fn round(points: &[Vec3], occluder: &Occluder, reach: Option<f64>) -> Self {
        let (first, origin) = (widen(points[0]), widen(occluder.origin));
        let furthest =
            points.iter().map(|&p| wide::length(wide::sub(widen(p), first))).fold(0.0, f64::max);
        let margin = 1e-3 * (wide::length(origin) + f64::from(occluder.solids.size())) + 1e-6;
        let radius = reach.map_or(f64::INFINITY, |_| 1.75 * furthest + margin);
        Self { centre: wide::sub(first, origin), radius }
    }

    fn is_within(&self, reach: Option<f64>) -> bool {
        reach.is_none_or(|reach| wide::length(self.centre) <= 1.01 * reach + self.radius)
    }

    fn meets(&self, line: Vec3) -> bool {
        let line = widen(line);
        let share = wide::dot(self.centre, line) / wide::dot(line, line).max(f64::MIN_POSITIVE);
        let gap = wide::advance(self.centre, line, -share.clamp(0.0, 1.0));
        wide::dot(gap, gap) <= self.radius * self.radius
    }
}
