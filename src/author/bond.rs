//! Rounds what was measured between two pieces to a bond and its section.

use glam::DVec3;

use crate::geometry::{Contact, Rectangle, narrow};
use crate::{Bond, Graph, Result, Section};

/// The ids of two pieces, the lower first.
pub(super) type Pair = (usize, usize);

#[derive(Clone, Copy)]
pub(super) struct MeasuredBond {
    pub bond: Bond,
    pub section: Section,
}

/// `direction` runs from the first piece to the second, and may have any length. `rectangle` gives
/// the section for the unit normal.
pub(super) fn new(
    (a, b): Pair,
    centroid: DVec3,
    direction: DVec3,
    area: f64,
    rectangle: impl FnOnce(DVec3) -> Rectangle,
) -> MeasuredBond {
    let normal = direction.normalize_or(DVec3::Y);
    let section = section(rectangle(normal));
    let (centroid, normal) = (narrow(centroid), narrow(normal));
    let bond = Bond { a: a as u32, b: b as u32, centroid, normal, area: area as f32 };
    MeasuredBond { bond, section }
}

/// `heading` stands in for the normal of a contact that has no direction.
pub(super) fn of_contact(pair: Pair, contact: &Contact, heading: DVec3) -> MeasuredBond {
    let direction = contact.direction().unwrap_or(heading);
    new(pair, contact.centroid(), direction, contact.area, |normal| contact.rectangle(normal))
}

pub(super) fn section(Rectangle { axis, sides }: Rectangle) -> Section {
    Section { axis: narrow(axis), sides: sides.map(|side| side as f32) }
}

/// The graph of these bonds, with their sections.
pub(super) fn graph(
    centres: impl IntoIterator<Item = [f32; 3]>,
    bonds: &[MeasuredBond],
) -> Result<Graph> {
    Graph::new(centres, Vec::from_iter(bonds.iter().map(|measured| measured.bond)))?
        .with_sections(bonds.iter().map(|measured| measured.section))
}
