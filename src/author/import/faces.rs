//! Where two surfaces lie flat against each other.

use super::piece::{Piece, Tangled};
use super::search::{Region, Triangle};
use crate::geometry::{Bounds, Contact, ContactFinder, Patch, Plane, walls};

/// The cosine of the widest angle, about 14 degrees, at which two triangles face each other.
const FACING: f64 = 0.97;

/// Whether a contact is more than the strips that pieces have in common where they share an edge.
pub(super) fn is_face(contact: &Contact, first: &Piece, second: &Piece, gap: f64) -> bool {
    let strip = if first.is_solid && second.is_solid {
        2.5 * (-contact.separation()).max(first.bounds.rounding())
    } else {
        gap
    };
    contact.is_wider_than(strip)
}

/// The parts of two surfaces that face each other within `gap`, with none of `others` between them.
pub(super) fn patches(
    first: &Piece,
    second: &Piece,
    gap: f64,
    others: &[&Piece],
) -> Result<Vec<Patch>, Tangled> {
    let (mut patches, mut finder) = (Vec::new(), ContactFinder::default());
    let mut overlay = |ours: &Triangle, theirs: &Triangle| {
        // An open surface has no outside of its own: it is taken to face the other piece.
        let outwards = match (first.is_solid, second.is_solid) {
            (true, _) => ours.normal,
            (false, true) => -theirs.normal,
            (false, false) => second.centre - first.centre,
        };
        let normal = if ours.normal.dot(outwards) < 0.0 { -ours.normal } else { ours.normal };
        let opposition = -normal.dot(theirs.normal);
        if (if second.is_solid { opposition } else { opposition.abs() }) < FACING {
            return;
        }
        let plane = Plane { normal, point: ours.corners[0] };
        let slab = [plane, plane.flipped()].map(|side| side.raised(gap));
        let limits = walls(&ours.corners, ours.normal).chain(slab);
        if let Some(patch) = finder.patch(plane, &theirs.corners, limits)
            && patch.area() > 0.0
            && !is_blocked(&patch, [first, second], others)
        {
            patches.push(patch);
        }
    };
    let region = |ours: &Triangle| Region::over(ours, gap, first.slack());
    first.near(second, gap, region, |ours, near| {
        near.iter().for_each(|theirs| overlay(ours, theirs))
    })?;
    Ok(patches)
}

/// Whether the two surfaces are parted by a third piece, or are the far sides of two thin ones.
fn is_blocked(patch: &Patch, pair: [&Piece; 2], others: &[&Piece]) -> bool {
    let rounding = pair[0].bounds.rounding().max(pair[1].bounds.rounding());
    let (separation, normal) = (patch.separation(), patch.plane.normal);
    if separation.abs() <= 2.0 * rounding {
        return false;
    }
    // The line passes beside the patch's centre, which is often on the diagonal of a like face.
    let end = patch.centre().lerp(patch.corners[0], 0.0137).lerp(patch.corners[1], 0.0291);
    let separation = patch.plane.height(end);
    let start = end - normal * separation;
    let crosses = |piece: &Piece, [from, to]: [f64; 2], facing: f64| {
        let ends = [from, to].map(|height| start + normal * height);
        let is_crossed = |triangle: &&Triangle| {
            triangle.normal.dot(normal) * facing > 0.5
                && triangle
                    .crossing(start, normal)
                    .is_some_and(|height| from < height && height < to)
        };
        piece.is_solid
            && piece.bounds.meets(Bounds::of(ends))
            && (piece.triangles.within(&Region::segment(ends[0], ends[1], piece.slack())).iter())
                .any(is_crossed)
    };
    if separation > 0.0 {
        others.iter().any(|other| crosses(other, [-separation, separation - rounding], -1.0))
    } else {
        crosses(pair[0], [separation + rounding, 0.0], -1.0)
            && crosses(pair[1], [separation, -rounding], 1.0)
    }
}
