//! Solids from points that may be too many, or lie in one plane.

use glam::DVec3;

use crate::Solid;
use crate::geometry::{Bounds, Convex, Plane, is_flat, widen, widest_triangle};

/// Parry, which Rapier and Avian use, takes a hull that is under about a quarter of this for a plane
/// or a line, and then refuses it or gives it no mass.
const THINNEST_COLLIDER: f64 = 4e-3;

/// How far solids may stand from the surface of a model of ordinary size, in metres.
pub(super) const FIT: f64 = 0.03;

/// How far solids may stand from the surface of a model with this box.
pub(super) fn default_fit(bounds: Bounds) -> f64 {
    FIT.max(bounds.diagonal() / 500.0).min(bounds.diagonal() / 50.0)
}

/// A solid of these points, simplified or thickened only if a graph would refuse it as it is.
/// There is none for points in a line, or beyond [`Solid::MAX_COORDINATE`].
pub(super) fn solid_of(fragment: u32, mut points: Vec<[f32; 3]>) -> Option<Solid> {
    if !points.as_flattened().iter().all(|x| x.abs() <= Solid::MAX_COORDINATE) {
        return None;
    }
    if points.len() > Solid::MAX_POINTS || is_flat(&points) {
        let wide: Vec<DVec3> = points.iter().copied().map(widen).collect();
        points = Convex::coarse_hull(&wide, 0.0, Solid::MAX_POINTS)?.rounded_points();
    }
    Some(Solid { fragment, points })
}

/// A solid's points, thickened where they are too flat or too narrow for a physics engine.
pub(super) fn collider(points: &[[f32; 3]]) -> Vec<[f32; 3]> {
    let mut wide: Vec<DVec3> = points.iter().copied().map(widen).collect();
    let Some([first, second, third]) = widest_triangle(&wide) else { return Vec::new() };
    let thinnest = THINNEST_COLLIDER * Bounds::of(wide.iter().copied()).diagonal();
    let normal = Plane::of(&[first, second, third]).normal;
    for axis in [normal, normal.cross(second - first).normalize_or_zero()] {
        if wide.iter().all(|&point| (point - first).dot(axis).abs() < 2.0 * thinnest) {
            let half = axis * (thinnest / 2.0);
            wide = wide.iter().flat_map(|&point| [point + half, point - half]).collect();
        }
    }
    let thickened = (wide.len() > points.len())
        .then(|| Convex::coarse_hull(&wide, 0.0, 2 * points.len().max(16)));
    thickened.flatten().map_or_else(|| points.to_vec(), |hull| hull.rounded_points())
}
