//! Baking a graph at a non-uniform scale.

use glam::DAffine3;

use super::solids::solid_of;
use super::{bond, finer};
use crate::error::require_finite;
use crate::geometry::{Rectangle, narrow, widen};
use crate::{Bond, Error, Graph, Result, Section, Solid};

/// A copy of `graph` stretched along each axis, which an object's uniform scale cannot do.
///
/// Normals, areas, sections, volumes, solids and finer fragments are those of the stretched pieces. Ids, names,
/// anchors and materials are kept. A negative factor mirrors. A solid that would reach past
/// [`Solid::MAX_COORDINATE`] is left out.
///
/// # Errors
/// A factor is zero or not finite, or a result is too large for f32.
pub fn scaled(graph: &Graph, scale: impl Into<[f32; 3]>) -> Result<Graph> {
    let scale = scale.into();
    require_finite("scale", &scale)?;
    if scale.contains(&0.0) {
        return Err(Error::invalid("scale", format!("{scale:?} has a zero")));
    }
    let scale = widen(scale);
    let growth = scale.element_product().abs();
    let moved = |point: [f32; 3]| narrow(widen(point) * scale);
    let stretched = |bond: &Bond| {
        // A normal follows the inverse transpose, and its change of length gives the face's.
        let (normal, length) = (widen(bond.normal).normalize() / scale).normalize_and_length();
        let area = (f64::from(bond.area) * growth * length) as f32;
        Bond { centroid: moved(bond.centroid), normal: narrow(normal), area, ..*bond }
    };
    let bonds: Vec<Bond> = graph.bonds().iter().map(stretched).collect();
    let mut copy = Graph::new(graph.fragments().iter().copied().map(moved), bonds)?
        .with_anchors(graph.anchors().iter().copied())?;
    let section = |(id, bond): (u32, &Bond)| {
        let Section { axis, sides } = graph.section(id)?;
        let normal = widen(bond.normal).normalize();
        let across = normal.cross(widen(axis)).normalize();
        let edges = [across.cross(normal) * f64::from(sides[0]), across * f64::from(sides[1])];
        let (edges, normal) = (edges.map(|edge| edge * scale), (normal / scale).normalize());
        Some(bond::section(Rectangle::of_parallelogram(edges, normal)))
    };
    copy = copy.with_sections((0..).zip(graph.bonds()).map(section))?;
    if let Some(volumes) = graph.volumes() {
        let grown = volumes.iter().map(|&volume| (f64::from(volume) * growth) as f32);
        copy = copy.with_volumes(grown.collect::<Vec<_>>())?;
    }
    let moved_solid =
        |solid: &Solid| solid_of(solid.fragment, solid.points.iter().copied().map(moved).collect());
    let fragments = (0..graph.fragments().len() as u32).map(|id| graph.fragment_material(id));
    let bonds =
        (0..graph.bonds().len() as u32).filter_map(|id| Some((id, graph.bond_material(id)?)));
    copy = copy.with_solids(graph.solids().iter().filter_map(moved_solid))?;
    copy = copy.with_fragment_materials(fragments)?.with_bond_materials(bonds)?;
    copy = finer::attach(copy, finer::transformed_finer_of(graph, DAffine3::from_scale(scale)))?;
    match graph.names() {
        Some(names) => copy.with_names(names),
        None => Ok(copy),
    }
}
