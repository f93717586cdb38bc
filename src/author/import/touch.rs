//! Bonds between pieces that touch without facing each other: shells edge to edge, a tip on a face.

use glam::DVec3;

use super::faces;
use super::piece::{Piece, Tangled};
use super::search::{Region, Triangle};
use crate::author::bond::{self, MeasuredBond, Pair};
use crate::geometry::nearest_on;
use crate::geometry::{Bounds, Contact, Moments, Rectangle, edges};

/// Normals with a dot product below this are exactly opposed, but for rounding.
const OPPOSED: f64 = -0.9999;

/// A bond as long as the line of contact and `gap` wide, whose normal runs from centre to centre.
pub(super) fn bond(
    pieces: &[Piece],
    (a, b): Pair,
    gap: f64,
) -> Result<Option<MeasuredBond>, Tangled> {
    let (first, second) = (&pieces[a], &pieces[b]);
    let (mut extent, mut sum, mut count) = (Bounds::EMPTY, DVec3::ZERO, 0_usize);
    let (mut moments, mut has_opposed_faces) = (Moments::default(), false);
    let region = |ours: &Triangle| Region::prism(ours, 0.0, gap + first.slack());
    first.near(second, gap, region, |ours, near| {
        for theirs in near {
            for (p, q) in approaches(ours, theirs).filter(|(p, q)| p.distance(*q) <= gap) {
                (extent, sum, count) = (extent.with(p.midpoint(q)), sum + p.midpoint(q), count + 1);
                moments.add_point(p.midpoint(q), 1.0);
                has_opposed_faces |= ours.normal.dot(theirs.normal) < OPPOSED;
            }
        }
    })?;
    // Solids whose opposed faces miss each other stand corner to corner, like a chessboard's squares.
    if has_opposed_faces && first.is_solid && second.is_solid {
        let contact = Contact::of(&faces::patches(first, second, gap, &[])?);
        if !contact.is_wider_than(first.bounds.rounding()) {
            return Ok(None);
        }
    }
    let length = extent.diagonal().max(gap);
    let (heading, area) = (second.centre - first.centre, length * gap);
    let rectangle = |normal| {
        // The points crowd at the ends of a line, and would make it seem longer than it is.
        let Rectangle { axis, sides } = moments.rectangle(normal);
        Rectangle { axis, sides: sides.map(|side| side.min(length)) }.covering(area)
    };
    Ok((count > 0).then(|| bond::new((a, b), sum / count as f64, heading, area, rectangle)))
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
    let with_foot = move |point| (point, point - plane.normal * plane.height(point));
    triangle
        .corners
        .into_iter()
        .chain(crossings)
        .filter(|&point| face.is_under(point))
        .map(with_foot)
}

/// The closest points of two segments, neither of zero length.
fn closest_points((p, p_end): (DVec3, DVec3), (q, q_end): (DVec3, DVec3)) -> (DVec3, DVec3) {
    let (u, v) = (p_end - p, q_end - q);
    let skew = u.cross(v);
    let share = (q - p).cross(v).dot(skew) / skew.length_squared();
    // Parallel segments have no one closest point, and any start will do.
    let share = if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 };
    let on_second = nearest_on((q, q_end), p + u * share);
    (nearest_on((p, p_end), on_second), on_second)
}
