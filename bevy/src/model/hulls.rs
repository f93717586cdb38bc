//! The library's merged hulls, as Avian's shapes.

use avian3d::parry::mass_properties::MassProperties;
use avian3d::prelude::*;
use bevy::math::bounding::{Aabb3d, BoundingVolume};
use bevy::prelude::*;
use shockfront::Graph;
use shockfront::physics::{ColliderGroup, Colliders};

use super::bounds_of;
use crate::error::Error;

/// What is added round a hull that is too flat for Avian, as a share of its size.
const PADDING: f32 = 0.004;

pub(crate) struct Hulls {
    colliders: Colliders,
    hulls: Vec<Hull>,
}

struct Hull {
    /// As it is and for a loose piece, about its middle. Avian stretches them by the entity's scale.
    shapes: [Option<Collider>; 2],
    /// In the graph's space.
    bounds: Aabb3d,
    /// The same, at a density of 1.
    mass: MassProperties,
}

impl Hulls {
    pub fn new(graph: &Graph, stretch: Vec3) -> Result<Self, Error> {
        let colliders = Colliders::new(graph)?;
        let hull = |hull: &shockfront::physics::Hull| {
            let bounds = bounds_of(hull.points());
            let local =
                |point: [f32; 3]| (Vec3::from(point) - Vec3::from(bounds.center())) / stretch;
            let shapes = [
                shape(hull.points().iter().copied().map(local).collect()),
                shape(hull.loose_points().map(local).collect()),
            ];
            let mut mass = shapes[0].clone().map_or(default(), |mut shape| {
                // Boxes and hulls need no subdivisions.
                shape.set_scale(stretch, 0);
                shape.shape_scaled().mass_properties(1.0)
            });
            mass.local_com += Vec3::from(bounds.center());
            Hull { shapes, bounds, mass }
        };
        Ok(Self { hulls: colliders.hulls().iter().map(hull).collect(), colliders })
    }

    pub fn groups(&self, fragments: &[u32]) -> shockfront::Result<Vec<ColliderGroup>> {
        self.colliders.groups(fragments)
    }

    fn of<'a>(&'a self, groups: &'a [ColliderGroup]) -> impl Iterator<Item = &'a Hull> {
        groups.iter().flat_map(|group| &group.hulls).map(|&id| &self.hulls[id as usize])
    }

    /// For an entity with this stretch, whose origin is at a point of the graph.
    pub fn collider(
        &self,
        group: &ColliderGroup,
        is_loose: bool,
        [origin, stretch]: [Vec3; 2],
    ) -> Option<Collider> {
        let placed = |hull: &Hull| {
            let at = (Vec3::from(hull.bounds.center()) - origin) / stretch;
            Some((at, Quat::IDENTITY, hull.shapes[usize::from(is_loose)].clone()?))
        };
        let parts = Vec::from_iter(self.of(std::slice::from_ref(group)).filter_map(placed));
        (!parts.is_empty()).then(|| Collider::compound(parts))
    }

    /// In the graph's space, at a density of 1.
    pub fn mass(&self, groups: &[ColliderGroup]) -> MassProperties {
        self.of(groups).map(|hull| hull.mass).sum()
    }

    /// In the graph's space.
    pub fn bounds(&self, groups: &[ColliderGroup]) -> Option<Aabb3d> {
        self.of(groups).map(|hull| hull.bounds).reduce(|a, b| a.merge(&b))
    }
}

/// The points' box has its middle at the origin.
fn shape(points: Vec<Vec3>) -> Option<Collider> {
    let half = points.iter().fold(Vec3::ZERO, |half, point| half.max(point.abs()));
    if points.len() == 8 && points.iter().all(|at| (at.abs() / half).min_element() > 0.9999) {
        return Some(Collider::cuboid(2.0 * half.x, 2.0 * half.y, 2.0 * half.z));
    }
    Collider::convex_hull(points.clone()).filter(|hull| hull.mass(1.0) > 0.0).or_else(|| {
        let steps = Vec3::AXES.map(|axis| axis * PADDING * 2.0 * half.length());
        let around = |point: Vec3| steps.map(|step| [point + step, point - step]);
        Collider::convex_hull(points.into_iter().flat_map(around).flatten().collect())
    })
}
