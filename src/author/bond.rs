//! Rounds what was measured between two pieces to a bond.

use glam::DVec3;

use crate::Bond;
use crate::geometry::{Contact, narrow};

/// The ids of two pieces, the lower first.
pub(super) type Pair = (usize, usize);

/// `direction` runs from the first piece to the second, and may have any length.
pub(super) fn new((a, b): Pair, centroid: DVec3, direction: DVec3, area: f64) -> Bond {
    let (centroid, normal) = (narrow(centroid), narrow(direction.normalize_or(DVec3::Y)));
    Bond { a: a as u32, b: b as u32, centroid, normal, area: area as f32 }
}

/// `heading` stands in for the normal of a contact that has no direction.
pub(super) fn of_contact(pair: Pair, contact: &Contact, heading: DVec3) -> Bond {
    new(pair, contact.centroid(), contact.direction().unwrap_or(heading), contact.area)
}
