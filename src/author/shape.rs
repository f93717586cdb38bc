//! The convex shape to be fractured, and random points within it.

use glam::DVec3;

use crate::Result;
use crate::geometry::{Bounds, Convex, Plane, cone_volume, mean};
use crate::math::random::Random;

/// A cluster is out of reach once this many points in a row fall outside the shape.
const CLUSTER_TRIES: usize = 100_000;

pub(super) struct Shape {
    pub bounds: Bounds,
    /// Each face is one triangle.
    pub hull: Convex<Plane>,
    /// The shape is the union of the cones from here to its triangles.
    apex: DVec3,
    /// The volume of the cones up to and including each.
    running_volume: Vec<f64>,
}

impl Shape {
    pub fn hull(points: &[[f32; 3]]) -> Result<Self> {
        let hull = Convex::<Plane>::hull(points)?;
        let apex = mean(&Vec::from_iter(hull.surface().flatten()));
        let running_volume = Vec::from_iter(hull.surface().scan(0.0, |sum, triangle| {
            *sum += cone_volume(apex, triangle);
            Some(*sum)
        }));
        Ok(Self { bounds: hull.bounds(), hull, apex, running_volume })
    }

    /// A point within the shape, anywhere with equal chance.
    pub fn uniform_point(&self, random: &mut Random) -> DVec3 {
        let last = self.hull.faces.len() - 1;
        let pick = unit(random) * self.running_volume[last];
        let face = &self.hull.faces[self.running_volume[..last].partition_point(|&v| v < pick)];
        let [a, b, c] = [0, 1, 2].map(|at| self.hull.point(self.hull.corner_ids(face)[at]));
        // The gaps between sorted uniform numbers are uniform barycentric weights.
        let mut cuts = [unit(random), unit(random), unit(random)];
        cuts.sort_by(f64::total_cmp);
        let [s, t, u] = cuts;
        a * s + b * (t - s) + c * (u - t) + self.apex * (1.0 - u)
    }

    /// A point within both the shape and a ball, the likelier the nearer the ball's centre.
    pub fn point_near(&self, centre: DVec3, radius: f64, random: &mut Random) -> Option<DVec3> {
        (0..CLUSTER_TRIES).find_map(|_| {
            let offset = DVec3::new(unit(random), unit(random), unit(random)) * 2.0 - 1.0;
            let point = centre + offset.try_normalize()? * (radius * unit(random));
            let is_inside = || self.hull.planes().all(|plane| plane.height(point) < 0.0);
            (offset.length() <= 1.0 && is_inside()).then_some(point)
        })
    }
}

/// A number in `[0, 1)` with 53 random bits, so that no two sites coincide or tie in distance.
fn unit(random: &mut Random) -> f64 {
    (random.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}
