//! Replaces flat fans of slivers. Two such fans, face to face, would cross in every pair of triangles.

use glam::DVec3;

use super::tiles;
use crate::author::surface::Surface;
use crate::geometry::{Bounds, Plane, edges, mean, vector_area};

/// A facet with fewer triangles is left as it is.
const MIN_TRIANGLES: usize = 64;
/// A facet is of slivers when the squares of its edges come to this many times its area.
const SLENDER: f64 = 100.0;
/// How steeply a triangle may leave a facet and still be tried as a part of it.
const SLOPE: f64 = 2e-3;

/// The same surface, in triangles that are quick to search.
pub(super) fn searchable(surface: &Surface) -> Vec<[DVec3; 3]> {
    let count = surface.triangles.len();
    if count < MIN_TRIANGLES {
        return surface.all_corners().collect();
    }
    let neighbours = surface.neighbours();
    let mut seeds: Vec<usize> = (0..count).collect();
    // The largest first, whose normals are the surest.
    seeds.sort_by_cached_key(|&id| !vector_area(&surface.corners(id)).length_squared().to_bits());
    let (mut is_seen, mut is_replaced) = (vec![false; count], vec![false; count]);
    let (mut facet, mut replacements) = (Vec::new(), Vec::new());
    for seed in seeds {
        if std::mem::replace(&mut is_seen[seed], true) {
            continue;
        }
        let (point, mut facing) = (mean(&surface.corners(seed)), DVec3::ZERO);
        facet.clear();
        facet.push(seed);
        let mut next = 0;
        while let Some(&triangle) = facet.get(next) {
            facing += vector_area(&surface.corners(triangle));
            let plane = Plane { normal: facing.normalize_or_zero(), point };
            for &(other, _) in &neighbours[triangle] {
                let other = other as usize;
                if !is_seen[other] && continues(plane, surface.corners(other)) {
                    is_seen[other] = true;
                    facet.push(other);
                }
            }
            next += 1;
        }
        if let Some(tiles) = tiled(surface, &facet, facing, point) {
            facet.iter().for_each(|&id| is_replaced[id] = true);
            replacements.extend(tiles);
        }
    }
    let kept = (0..count).filter(|&id| !is_replaced[id]).map(|id| surface.corners(id));
    kept.chain(replacements).collect()
}

fn continues(plane: Plane, corners: [DVec3; 3]) -> bool {
    let (bounds, facing) = (Bounds::of(corners), vector_area(&corners));
    // A sliver no wider than its rounding may point anywhere.
    let is_noise = facing.length() <= 4.0 * bounds.rounding() * bounds.diagonal();
    let is_level = |&p: &DVec3| plane.height(p).abs() <= SLOPE * p.distance(plane.point);
    corners.iter().all(is_level) && (is_noise || facing.dot(plane.normal) > 0.9 * facing.length())
}

fn tiled(
    surface: &Surface,
    facet: &[usize],
    facing: DVec3,
    point: DVec3,
) -> Option<Vec<[DVec3; 3]>> {
    if facet.len() < MIN_TRIANGLES {
        return None;
    }
    let plane = Plane { normal: facing.try_normalize()?, point };
    let triangles = || facet.iter().map(|&id| surface.corners(id));
    let squares =
        |corners: [DVec3; 3]| edges(&corners).map(|(p, q)| p.distance_squared(q)).sum::<f64>();
    let bounds = Bounds::of(triangles().flatten());
    let slack = bounds.slack(1e-4);
    let is_flat = triangles().flatten().all(|corner| plane.height(corner).abs() <= slack);
    if !is_flat || triangles().map(squares).sum::<f64>() < SLENDER * facing.length() {
        return None;
    }
    tiles::fill(&surface.rims(facet.iter().copied()), plane)
}
