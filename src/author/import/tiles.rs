//! Fills a flat region, holes and all, with triangles that each cross few others.
//!
//! A triangulation of the rim's own points cannot: a ring of many sides has only long slivers.

use glam::{DVec2, DVec3};

use crate::geometry::{Clipped, Plane, clip_polygon, edges};

/// A tile with more corners than this is halved.
const MAX_CORNERS: usize = 12;
/// The corners that all tiles, halved or not, may have for each corner of the rims.
const MAX_GROWTH: usize = 256;

type Rim = Vec<DVec2>;

/// Triangles in `plane`, wound as the rims are. There are none for rims too tangled to be worth it.
pub(super) fn fill(rims: &[Vec<DVec3>], plane: Plane) -> Option<Vec<[DVec3; 3]>> {
    let across = plane.normal.any_orthonormal_vector();
    let up = plane.normal.cross(across);
    let flatten = |&p: &DVec3| DVec2::new((p - plane.point).dot(across), (p - plane.point).dot(up));
    let raise = |p: DVec2| plane.point + across * p.x + up * p.y;

    let corners = |rims: &[Rim]| rims.iter().map(Vec::len).sum::<usize>();
    let whole: Vec<Rim> = rims.iter().map(|rim| rim.iter().map(flatten).collect()).collect();
    let mut allowance = MAX_GROWTH * corners(&whole);
    let (mut pending, mut triangles) = (vec![whole], Vec::new());
    while let Some(tile) = pending.pop() {
        allowance = allowance.checked_sub(corners(&tile))?;
        if corners(&tile) <= MAX_CORNERS {
            trapezoids(&tile, |corners| triangles.push(corners.map(raise)));
            continue;
        }
        let low = tile.iter().flatten().fold(DVec2::INFINITY, |low, &p| low.min(p));
        let high = tile.iter().flatten().fold(DVec2::NEG_INFINITY, |high, &p| high.max(p));
        let axis = (high - low).max_position();
        for side in [1.0, -1.0] {
            let halves = tile.iter().map(|rim| clip(rim, axis, low.midpoint(high)[axis], side));
            pending.push(halves.filter(|rim| rim.len() >= 3).collect());
        }
    }
    Some(triangles)
}

/// The part of a rim below `cut`, or above it if `side` is negative.
fn clip(rim: &[DVec2], axis: usize, cut: f64, side: f64) -> Rim {
    let mut kept = Rim::new();
    let mut keep = |point: DVec2| {
        // A run along the cut needs only its ends.
        if let [.., a, b] = kept[..]
            && [a, b, point].iter().all(|corner| corner[axis] == cut)
        {
            kept.pop();
        }
        kept.push(point);
    };
    let height = |point: DVec2| (point[axis] - cut) * side;
    clip_polygon(rim, height, |corner| match corner {
        Clipped::Kept(point) => keep(point),
        Clipped::Crossing((from, start), (to, end)) if start * end < 0.0 => {
            let mut crossing = from + (to - from) * (start / (start - end));
            crossing[axis] = cut;
            keep(crossing);
        }
        // An end of the edge is on the cut, and is kept as a corner.
        Clipped::Crossing(..) => {}
    });
    kept
}

/// Cuts a tile into strips at every corner, and fills each between the edges that cross it.
fn trapezoids(tile: &[Rim], mut emit: impl FnMut([DVec2; 3])) {
    let mut cuts: Vec<f64> = tile.iter().flatten().map(|point| point.x).collect();
    cuts.sort_by(f64::total_cmp);
    cuts.dedup();
    for strip in cuts.windows(2) {
        let crossing = |(from, to): (DVec2, DVec2)| {
            let at =
                |x: f64| DVec2::new(x, from.y + (to.y - from.y) * ((x - from.x) / (to.x - from.x)));
            let crosses = from.x.min(to.x) <= strip[0] && strip[1] <= from.x.max(to.x);
            crosses.then(|| (at(strip[0]), at(strip[1]), if from.x < to.x { 1 } else { -1 }))
        };
        let mut crossings: Vec<(DVec2, DVec2, i32)> =
            tile.iter().flat_map(|rim| edges(rim)).filter_map(crossing).collect();
        crossings.sort_by(|a, b| (a.0.y + a.1.y).total_cmp(&(b.0.y + b.1.y)));
        let mut winding = 0;
        for pair in crossings.windows(2) {
            let ((a, b, turn), (d, c, _)) = (pair[0], pair[1]);
            winding += turn;
            for [p, q, r] in [[a, b, c], [a, c, d]] {
                if winding != 0 && (q - p).perp_dot(r - p) > 0.0 {
                    emit(if winding > 0 { [p, q, r] } else { [r, q, p] });
                }
            }
        }
    }
}
