//! Lets verification skip an object that is out of reach, by generous spheres in double precision.
//! It shares no code with the broadphase, so that one mistake cannot hide in both.

use crate::{Falloff, Region, Scene};

/// Hundreds of times any rounding in a placement or a distance.
const GENEROSITY: f64 = 1.01;
/// Covers distances whose squares underflow in single precision.
const TINY: f64 = 1e-15;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Ball {
    centre: [f64; 3],
    radius: f64,
}

impl Ball {
    /// By object slot. Each is centred on the object's origin, so its rotation does not matter.
    pub(super) fn round_objects(scene: &Scene) -> Vec<Self> {
        let mut graph_radii = vec![0.0; scene.graphs.slot_count()];
        for (key, shared) in scene.graphs.iter() {
            let centroids = shared.graph.bonds().iter().map(|bond| &bond.centroid);
            let solids = shared.graph.solids.iter().flat_map(|it| [&it.bounds.min, &it.bounds.max]);
            let points = shared.graph.fragments().iter().chain(centroids).chain(solids);
            // The corner of the cube round the points, since a blade is tested against boxes.
            let largest = points.flatten().map(|x| f64::from(x.abs())).fold(0.0, f64::max);
            graph_radii[key.index as usize] = largest * 3.0_f64.sqrt() + TINY;
        }
        let mut balls = vec![Self::default(); scene.objects.slot_count()];
        for (key, object) in scene.objects.iter() {
            balls[key.index as usize] = Self {
                centre: object.placement.translation.map(f64::from),
                radius: graph_radii[object.graph.index()] * f64::from(object.placement.scale),
            };
        }
        balls
    }

    pub(super) fn round_region(region: &Region) -> Self {
        let radius = |band: Falloff| f64::from(band.min_radius.max(band.max_radius).max(0.0));
        match *region {
            Region::Radial { center, falloff } => Self::round(&[center], radius(falloff)),
            Region::Capsule { a, b, falloff } => Self::round(&[a, b], radius(falloff)),
            Region::Directional { origin, falloff, .. } => Self::round(&[origin], radius(falloff)),
            Region::SweptTriangle { corners } => Self::round(&corners, 0.0),
            Region::SweptQuad { corners } => Self::round(&corners, 0.0),
            Region::Spread { point, .. } => Self::round(&[point], f64::INFINITY),
            Region::Shot { a, b } => Self::round(&[a, b], 0.0),
        }
    }

    /// Holds the points' box in any orientation, and a margin round it.
    fn round(points: &[[f32; 3]], margin: f64) -> Self {
        let centre = points[0].map(f64::from);
        let furthest =
            points.iter().map(|p| squared_gap(centre, p.map(f64::from))).fold(0.0, f64::max);
        Self { centre, radius: (3.0 * furthest).sqrt() + margin }
    }

    pub(super) fn meets(&self, other: &Self) -> bool {
        let limit = (self.radius + other.radius) * GENEROSITY + TINY;
        squared_gap(self.centre, other.centre) <= limit * limit
    }
}

/// No line that the region sends out is longer.
pub(super) fn longest_line(region: &Region) -> f64 {
    Ball::round_region(region).radius + 1e-4
}

fn squared_gap(p: [f64; 3], q: [f64; 3]) -> f64 {
    (0..3).map(|axis| (p[axis] - q[axis]) * (p[axis] - q[axis])).sum()
}
