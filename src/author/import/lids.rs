//! Closes a piece whose cut faces are missing.

use glam::DVec3;

use super::gap::Gap;
use super::pairs::Neighbours;
use super::piece::Piece;
use super::tiles;
use crate::author::surface::Closure;
use crate::author::surface::Surface;
use crate::geometry::{Convex, Plane, edges, mean, vector_area};

/// Holes that come to less than this share of a surface are flaws in a solid, whatever their shape.
pub(super) const SMALL_HOLES: f64 = 0.03;
const MAX_HOLES: usize = 1024;
const MAX_HULL_POINTS: usize = 256;
const SAMPLES: usize = 128;

/// An open surface, made whole.
pub(super) struct Closed {
    pub triangles: Vec<[DVec3; 3]>,
    /// Whether every hole was flat or small. If not, this is the surface's convex hull, which is a guess.
    pub is_exact: bool,
}

/// Closes the holes of a surface. `None` for a concave one with a large hole that is not flat.
pub(super) fn close(surface: &Surface, open: &[[DVec3; 3]], closure: &Closure) -> Option<Closed> {
    let slack = slack(closure);
    let flat = lids(surface, closure).map(|lids| [open, &lids].concat()).filter(|whole| {
        let whole = Closure::of(whole.iter().copied());
        whole.is_closed() && whole.volume().abs() > whole.area * slack
    });
    match flat {
        Some(triangles) => Some(Closed { triangles, is_exact: true }),
        None => hull(surface, slack).map(|triangles| Closed { triangles, is_exact: false }),
    }
}

fn slack(closure: &Closure) -> f64 {
    2e-4 * closure.bounds.diagonal() + 2.0 * closure.bounds.rounding()
}

pub(super) fn is_flat(surface: &Surface, closure: &Closure) -> bool {
    let facings = surface.all_corners().map(|corners| vector_area(&corners));
    let largest = facings.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let plane =
        Plane { normal: largest.unwrap_or_default().normalize_or_zero(), point: closure.middle };
    surface.points.iter().all(|&point| plane.height(point).abs() <= 2.0 * slack(closure))
}

fn lids(surface: &Surface, closure: &Closure) -> Option<Vec<[DVec3; 3]>> {
    let (slack, mut patches) = (slack(closure), Vec::new());
    // Rims in one plane are filled together, so that the wall of a pipe gets a ring.
    let mut holes: Vec<(Plane, Vec<Vec<DVec3>>)> = Vec::new();
    for mut rim in surface.rims(0..surface.triangles.len()) {
        rim.reverse();
        let is_crack = vector_area(&rim).length() <= slack * slack;
        let lies_in = |plane: &Plane| rim.iter().all(|&point| plane.height(point).abs() <= slack);
        let rim_plane = Plane::of(&rim);
        if is_crack {
            continue;
        } else if let Some((_, rims)) = holes.iter_mut().find(|(plane, _)| lies_in(plane)) {
            rims.push(rim);
        } else if lies_in(&rim_plane) && holes.len() < MAX_HOLES {
            holes.push((rim_plane, vec![rim]));
        } else {
            patches.extend(edges(&rim).map(|(from, to)| [rim_plane.point, from, to]));
        }
    }
    let patched: f64 = patches.iter().map(|patch| vector_area(patch).length()).sum();
    if patched > SMALL_HOLES * closure.area {
        return None;
    }
    let lids = holes.iter().map(|(plane, rims)| tiles::fill(rims, *plane));
    Some(lids.chain([Some(patches)]).collect::<Option<Vec<_>>>()?.concat())
}

fn hull(surface: &Surface, slack: f64) -> Option<Vec<[DVec3; 3]>> {
    let hull = Convex::coarse_hull(&surface.points, 0.0, MAX_HULL_POINTS)?;
    let is_on_hull = |corners: [DVec3; 3]| {
        hull.planes().any(|plane| plane.height(mean(&corners)) >= -5.0 * slack)
    };
    surface.all_corners().all(is_on_hull).then(|| hull.surface().collect())
}

/// The share of the lids of piece `id` that lies against or inside other pieces. That tells a piece
/// without its cut faces from a shard of a hollow shell.
pub(super) fn covered(
    pieces: &[Piece],
    id: usize,
    open: &Piece,
    neighbours: &Neighbours,
    gap: &Gap,
) -> f64 {
    let slack = 1e-3 * open.bounds.diagonal() + 2.0 * open.bounds.rounding();
    let mut samples = pieces[id].samples(SAMPLES);
    samples.retain(|sample| !open.is_near(sample.point, slack));
    let is_covered = |sample: &&Plane| {
        neighbours.of(id).iter().any(|&other| {
            let (other, gap) = (&pieces[other], gap.between(&pieces[id], &pieces[other]));
            other.contains(sample.point + sample.normal * gap) || other.is_near(sample.point, gap)
        })
    };
    match samples.len() {
        0 => 1.0,
        all => samples.iter().filter(is_covered).count() as f64 / all as f64,
    }
}
