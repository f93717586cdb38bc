//! Bonds between surfaces that lie flat against each other.

use super::piece::Piece;
use crate::Bond;
use crate::author::contact::Contact;
use crate::author::geometry::{Clipper, Plane};

/// The cosine of the widest angle, about 14 degrees, at which two triangles face each other.
const FACING: f64 = 0.97;

pub(super) fn bond(pieces: &[Piece], (a, b): (usize, usize), gap: f64) -> Option<Bond> {
    let (first, second) = (&pieces[a], &pieces[b]);
    let contact = contact(first, second, gap);
    // Pieces that only share an edge still have strips in common, as wide as they overlap.
    let strip = if first.is_solid && second.is_solid {
        2.5 * (-contact.separation()).max(first.bounds.rounding())
    } else {
        gap
    };
    contact.is_wider_than(strip).then(|| contact.bond((a, b), second.centre - first.centre))
}

/// The parts of two surfaces that face each other within `gap`.
pub(super) fn contact(first: &Piece, second: &Piece, gap: f64) -> Contact {
    let (mut contact, mut clipper) = (Contact::NONE, Clipper::default());
    first.near(second, gap, |ours, theirs| {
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
        let point = ours.corners[0];
        clipper.overlay(&theirs.corners, &ours.corners, ours.normal);
        for side in [normal, -normal] {
            clipper.keep_below(Plane { normal: side, point: point + side * gap });
        }
        contact.add(Plane { normal, point }, clipper.corners());
    });
    contact
}
