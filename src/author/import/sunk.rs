//! Where one solid is sunk into another: the surface of one that is inside the other.

use glam::DVec3;

use super::piece::{Piece, Tangled};
use super::search::{Region, Triangle};
use crate::geometry::{Bounds, Clipper, Patch, Plane, edges, mean, smaller_surface};

/// The triangles that are tried as a plane between two pieces.
const PLANES_TRIED: usize = 48;
/// A polygon that more lines cross is halved first, as cutting along each would be quadratic.
const FEW_LINES: usize = 8;
const MAX_HALVINGS: u32 = 24;

type Line = [DVec3; 2];

/// A surface that is nearer than this to the other's is flush with it, or touches it.
pub(super) fn flush(gap: f64) -> f64 {
    gap / 4.0
}

/// The patches of the contact. There are none unless the two overlap by more than `gap`.
pub(super) fn patches(first: &Piece, second: &Piece, gap: f64) -> Result<Vec<Patch>, Tangled> {
    if !first.is_solid || !second.is_solid || are_apart(first, second, gap) {
        return Ok(Vec::new());
    }
    let (ours, mut theirs) = (inside(first, second, gap)?, inside(second, first, gap)?);
    let is_deep =
        |patches: &[Patch], other: &Piece| patches.iter().any(|p| !other.is_near(p.centre(), gap));
    if !is_deep(&ours, second) && !is_deep(&theirs, first) {
        return Ok(Vec::new());
    }
    theirs.iter_mut().for_each(|patch| patch.plane = patch.plane.flipped());
    Ok(smaller_surface([ours, theirs], Patch::area))
}

/// A quick test that passes most neighbours: the plane of some triangle lies between them.
pub(super) fn are_apart(first: &Piece, second: &Piece, gap: f64) -> bool {
    if !first.bounds.meets(second.bounds) {
        return true;
    }
    let ours = first.triangles.within(&Region::bounds(second.bounds, gap));
    let theirs = second.triangles.within(&Region::bounds(first.bounds, gap));
    let parts = |near: &[&Triangle], other: &[&Triangle]| {
        near.iter().step_by(near.len().div_ceil(PLANES_TRIED).max(1)).any(|triangle| {
            let height = |corner: DVec3| triangle.plane().height(corner);
            other.iter().flat_map(|t| t.corners).all(|corner| height(corner) >= -gap / 2.0)
                && near.iter().flat_map(|t| t.corners).all(|corner| height(corner) <= gap / 2.0)
        })
    };
    !ours.is_empty() && !theirs.is_empty() && (parts(&ours, &theirs) || parts(&theirs, &ours))
}

/// The surface of `piece` that is inside `other`.
fn inside(piece: &Piece, other: &Piece, gap: f64) -> Result<Vec<Patch>, Tangled> {
    let slack = piece.bounds.rounding().max(other.bounds.rounding());
    let mut patches = Vec::new();
    let region = |triangle: &Triangle| Region::over(triangle, 0.0, slack);
    piece.near(other, 0.0, region, |triangle, near| {
        let crossings = near.iter().filter_map(|other| crossing(triangle.plane(), other, slack));
        let within = |line| triangle.walls().try_fold(line, |line, wall| below(line, wall, slack));
        divide(triangle, crossings.filter_map(within).collect(), slack, |corners| {
            let (centre, aside) = (mean(corners), triangle.normal * flush(gap));
            if other.contains(centre + aside) && other.contains(centre - aside) {
                patches.push(Patch { plane: triangle.plane(), corners: corners.into() });
            }
        });
    })?;
    Ok(patches)
}

/// Where a triangle goes through a plane, or has an edge in it.
fn crossing(plane: Plane, triangle: &Triangle, slack: f64) -> Option<Line> {
    let height = |point| Some(plane.height(point)).filter(|h| h.abs() > slack).unwrap_or(0.0);
    let mut ends = edges(&triangle.corners).filter_map(|(from, to)| {
        let (start, end) = (height(from), height(to));
        let between = || (start * end < 0.0).then(|| from.lerp(to, start / (start - end)));
        if start == 0.0 { Some(from) } else { between() }
    });
    let line = [ends.next()?, ends.next()?];
    ends.next().is_none().then_some(line)
}

/// The part of a line that is below a plane, if some is clearly so.
fn below([from, to]: Line, plane: Plane, slack: f64) -> Option<Line> {
    let (start, end) = (plane.height(from), plane.height(to));
    let cut = |point, height: f64| match height > 0.0 {
        true => from.lerp(to, start / (start - end)),
        false => point,
    };
    (start.min(end) < -slack).then(|| [cut(from, start), cut(to, end)])
}

/// Visits convex parts of a triangle that none of the lines goes through.
fn divide(triangle: &Triangle, lines: Vec<Line>, slack: f64, mut visit: impl FnMut(&[DVec3])) {
    let mut clipper = Clipper::default();
    let mut pending = vec![(triangle.corners.to_vec(), lines, 0)];
    while let Some((polygon, mut lines, halvings)) = pending.pop() {
        let plane = if lines.len() > FEW_LINES && halvings < MAX_HALVINGS {
            Bounds::of(lines.iter().map(|line| mean(line))).halving_plane()
        } else if let Some([from, to]) = lines.pop() {
            let normal = (to - from).cross(triangle.normal).normalize_or(DVec3::X);
            Plane { normal, point: from }
        } else {
            visit(&polygon);
            continue;
        };
        let mut halves = [plane, plane.flipped()].map(|side| {
            // A line along a halving plane is on neither side, and that cut has served for it.
            let lines: Vec<Line> =
                lines.iter().filter_map(|&line| below(line, side, slack)).collect();
            (clipper.clip(&polygon, [side]).to_vec(), lines, halvings + 1)
        });
        // Halving does nothing for lines that run side by side across it.
        if halves.iter().any(|half| half.1.len() == lines.len()) {
            halves.iter_mut().for_each(|half| half.2 = MAX_HALVINGS);
        }
        pending.extend(halves.into_iter().filter(|half| half.0.len() >= 3));
    }
}
