//! World-space bounds that cover a region in the space of any object.

use crate::math::bounds::{Aabb, Bound};
use crate::math::vector::{self, Vec3, per_axis, wide_distance};
use crate::scene::{PLACEMENT_ERROR, SOLID_ERROR};
use crate::{Falloff, Region};

/// A long diagonal capsule fills little of its box, so it is covered in up to this many stretches.
const MAX_STRETCHES: f64 = 32.0;
/// A shot nearly always takes them all, and past this many their searches cost more than they save.
const MAX_LINE_STRETCHES: f64 = 16.0;

/// Round all that the region can hit. A shot's hits are found by tracing it instead.
pub(super) fn bounds(region: &Region) -> impl Iterator<Item = Bound> {
    let (a, b, radius) = match *region {
        Region::Radial { center: point, falloff }
        | Region::Directional { origin: point, falloff, .. } => (point, point, outer(falloff)),
        Region::Capsule { a, b, falloff } => (a, b, outer(falloff)),
        Region::SweptTriangle { corners } => blade(&corners),
        Region::SweptQuad { corners } => blade(&corners),
        Region::Spread { point, .. } => (point, point, f64::INFINITY),
        Region::Shot { a, b } => (a, b, 0.0),
    };
    stretches(a, b, radius, MAX_STRETCHES)
}

/// Round the lines that a region with cover sends out.
pub(super) fn line_bounds(region: &Region) -> impl Iterator<Item = Bound> {
    let (a, b, radius) = match *region {
        Region::Capsule { a, b, .. } | Region::Shot { a, b } => (a, b, 0.0),
        Region::Radial { center: point, falloff }
        | Region::Directional { origin: point, falloff, .. } => (point, point, outer(falloff)),
        _ => Default::default(),
    };
    // Components that are flushed to zero can move a line's end by 2^-19.
    let radius = radius + (radius + wide_distance(a, b)) * f64::from(SOLID_ERROR) + 1e-5;
    stretches(a, b, radius, MAX_LINE_STRETCHES)
}

fn stretches(a: Vec3, b: Vec3, radius: f64, most: f64) -> impl Iterator<Item = Bound> {
    let length = wide_distance(a, b);
    let stretches = if length > 16.0 * radius { length / (8.0 * radius) } else { 1.0 };
    let stretches = stretches.min(most) as u32;
    let end_rounding = if stretches > 1 {
        vector::largest_magnitude(a).max(vector::largest_magnitude(b)) * (2.0 * f32::EPSILON)
    } else {
        0.0
    };
    let padded = (radius + (radius + length) * f64::from(PLACEMENT_ERROR)) as f32 + end_rounding;
    let along = move |step: u32| {
        let t = f64::from(step) / f64::from(stretches);
        per_axis(|axis| (f64::from(a[axis]) * (1.0 - t) + f64::from(b[axis]) * t) as f32)
    };
    (0..stretches).map(move |step| Bound::new(Aabb::around([along(step), along(step + 1)]), padded))
}

fn outer(falloff: Falloff) -> f64 {
    // `max` may give either zero, and a length divided by -0 would make no stretches.
    falloff.min_radius.max(falloff.max_radius).max(0.0).abs().into()
}

/// Rounding lets a blade in a bond's plane cut anywhere in the blade's box, and that box turns
/// with the object. However it turns, each coordinate of a point in it is bounded by one corner's,
/// so the point's squared distance from any centre is at most the sum of the corners'.
fn blade(corners: &[Vec3]) -> (Vec3, Vec3, f64) {
    let sum = |axis: usize| corners.iter().map(|corner| f64::from(corner[axis])).sum::<f64>();
    let centre = per_axis(|axis| (sum(axis) / corners.len() as f64) as f32);
    let squares = corners.iter().map(|&corner| wide_distance(centre, corner).powi(2));
    (centre, centre, squares.sum::<f64>().sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Random;
    use crate::{Placement, Query};

    #[test]
    fn a_long_diagonal_shot_does_not_take_its_whole_box() {
        let shot = Query::capsule([0.0; 3], [396.0, 0.0, 396.0], 0.1, 0.2);
        let is_touched = |&cell: &u32| {
            let [x, z] = [cell % 100, cell / 100].map(|along| along as f32 * 4.0);
            let cube = Aabb { min: [x - 1.0, -1.0, z - 1.0], max: [x + 1.0, 1.0, z + 1.0] };
            bounds(&shot.region).any(|bound| bound.touches(&cube))
        };
        let found = (0..10_000).filter(is_touched).count();
        assert!((100..500).contains(&found), "{found}");
    }

    #[test]
    fn a_blade_s_bound_holds_its_box_however_the_object_is_turned() {
        let mut random = Random::new(4);
        let mut vector = || [0; 3].map(|_| random.between(-9.0, 9.0));
        for _ in 0..2000 {
            let (corners, [x, y, z]) = ([vector(), vector(), vector()], vector());
            let turned = Placement::IDENTITY.with_rotation([x, y, z, 3.0]).validated().unwrap();
            let bound = bounds(&Query::swept_triangle(corners).region).next().unwrap();
            let Aabb { min, max } = Aabb::around(corners.map(|corner| turned.to_local(corner)));
            for pick in 0..8 {
                let corner = [0, 1, 2].map(|axis| [min, max][pick >> axis & 1][axis]);
                assert!(bound.touches(&Aabb::point(turned.to_world(corner))));
            }
        }
    }
}
