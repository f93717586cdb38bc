//! Whether some solids make one convex shape.

use crate::Result;
use crate::geometry::{Convex, FacePlane, PointPlane, doubled_area};
use crate::math::bounds::Aabb;
use crate::math::vector::largest_magnitude;
use crate::math::wide::{Wide, dot, sub, widen};

/// How far rounding moves a face, as a share of the largest coordinate.
const ROUNDING: f64 = 1.0 / (1 << 19) as f64;

pub(super) fn tolerance(bounds: &Aabb) -> f64 {
    ROUNDING * f64::from(largest_magnitude(bounds.min).max(largest_magnitude(bounds.max)))
}

fn volume_of(hull: &Convex<PointPlane>) -> f64 {
    let triangles = hull.faces.iter().flat_map(|face| hull.triangles(face));
    triangles.map(|corners| dot(doubled_area(corners), sub(corners[0], hull.point(0))) / 6.0).sum()
}

pub(super) fn volume(points: &[[f32; 3]]) -> Result<f64> {
    Ok(volume_of(&Convex::hull(points)?))
}

/// The corners of the hull of some solids, if the solids fill it. `points` may be called for all of theirs.
pub(super) fn union(
    bounds: &Aabb,
    volume: f64,
    points: impl FnOnce() -> Vec<[f32; 3]>,
) -> Option<Vec<[f32; 3]>> {
    let ([x, y, z], tolerance) = (sub(widen(bounds.max), widen(bounds.min)), tolerance(bounds));
    let is_filled =
        |whole: f64| (whole - volume).abs() <= 2.0 * (x * y + y * z + z * x) * tolerance;
    if is_filled(x * y * z) {
        let ends = [bounds.min, bounds.max];
        return Some((0..8).map(|at| [0, 1, 2].map(|axis| ends[at >> axis & 1][axis])).collect());
    }
    let hull =
        Convex::<PointPlane>::hull(&points()).ok().filter(|hull| is_filled(volume_of(hull)))?;
    // Rounding leaves points that stand just proud of a face or an edge. A true corner is on three faces.
    let hull = hull.merged(tolerance);
    let is_corner = |point: &&Wide| {
        hull.faces.iter().filter(|face| face.plane.height(**point).abs() <= tolerance).count() >= 3
    };
    let corners =
        Vec::from_iter(hull.points.iter().filter(is_corner).map(|at| at.map(|part| part as f32)));
    self::volume(&corners).is_ok_and(is_filled).then_some(corners)
}
