//! Bonds between pieces that touch without facing each other: shells edge to edge, a tip on a face.

use glam::DVec3;

use super::faces;
use super::piece::{Piece, Triangle};
use crate::Bond;
use crate::author::bounds::Bounds;
use crate::author::geometry::{edges, mean, narrow};

/// Normals with a dot product below this are exactly opposed, but for rounding.
const OPPOSED: f64 = -0.9999;

/// A bond as long as the seam and `gap` wide, whose normal runs from centre to centre.
pub(super) fn bond(pieces: &[Piece], (a, b): (usize, usize), gap: f64) -> Option<Bond> {
    let (first, second) = (&pieces[a], &pieces[b]);
    let (mut seam, mut has_opposed_faces) = (Vec::new(), false);
    first.near(second, gap, |ours, theirs| {
        let before = seam.len();
        let close = approaches(ours, theirs).filter(|(p, q)| p.distance(*q) <= gap);
        seam.extend(close.map(|(p, q)| p.midpoint(q)));
        has_opposed_faces |= seam.len() > before && ours.normal.dot(theirs.normal) < OPPOSED;
    });
    // Solids whose opposed faces miss each other stand corner to corner, like a chessboard's squares.
    let is_diagonal = || {
        let shares_area = faces::contact(first, second, gap).is_wider_than(first.bounds.rounding());
        first.is_solid && second.is_solid && !shares_area
    };
    if seam.is_empty() || (has_opposed_faces && is_diagonal()) {
        return None;
    }
    let length = Bounds::of(seam.iter().copied()).diagonal();
    Some(Bond {
        a: a as u32,
        b: b as u32,
        centroid: narrow(mean(&seam)),
        normal: narrow((second.centre - first.centre).normalize_or(DVec3::Y)),
        area: (length.max(gap) * gap) as f32,
    })
}

/// Pairs of points, one on each triangle, among which is the closest pair.
fn approaches(first: &Triangle, second: &Triangle) -> impl Iterator<Item = (DVec3, DVec3)> {
    let edge_to_edge = edges(&first.corners)
        .flat_map(|ours| edges(&second.corners).map(move |theirs| closest_points(ours, theirs)));
    edge_to_edge.chain(approaches_to_face(first, second)).chain(approaches_to_face(second, first))
}

/// Each corner of `triangle` that is over `face`, and each place where an edge goes through it.
fn approaches_to_face(
    triangle: &Triangle,
    face: &Triangle,
) -> impl Iterator<Item = (DVec3, DVec3)> {
    let plane = face.plane();
    let crossings = edges(&triangle.corners).filter_map(move |(from, to)| {
        let (start, end) = (plane.height(from), plane.height(to));
        (start * end < 0.0).then(|| from.lerp(to, start / (start - end)))
    });
    let is_over_face = |&point: &DVec3| {
        edges(&face.corners)
            .all(|(from, to)| (to - from).cross(point - from).dot(face.normal) >= 0.0)
    };
    let with_foot = move |point| (point, point - plane.normal * plane.height(point));
    triangle.corners.into_iter().chain(crossings).filter(is_over_face).map(with_foot)
}

/// The closest points of two segments, neither of zero length.
fn closest_points((p, p_end): (DVec3, DVec3), (q, q_end): (DVec3, DVec3)) -> (DVec3, DVec3) {
    let (u, v) = (p_end - p, q_end - q);
    let onto = |point: DVec3, start: DVec3, along: DVec3| {
        start + along * ((point - start).dot(along) / along.length_squared()).clamp(0.0, 1.0)
    };
    let skew = u.cross(v);
    let share = (q - p).cross(v).dot(skew) / skew.length_squared();
    // Parallel segments have no one closest point, and any start will do.
    let share = if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 };
    let on_second = onto(p + u * share, q, v);
    (onto(on_second, p, u), on_second)
}
