//! The parts' graphs and the seams as one graph.

use super::PlacedPart;
use super::anchor::Anchor;
use super::gaps::{FaceId, new_corners};
use super::layout::Layout;
use super::seams::Seam;
use super::solid::Transform;
use crate::author::bond::{self, MeasuredBond};
use crate::author::finer::{self, FragmentTree};
use crate::author::solids::solid_of;
use crate::geometry::{Rectangle, narrow, widen};
use crate::{Bond, Error, Graph, Material, Result, Section, Solid};

/// The lists that a graph is made from.
#[derive(Default)]
pub(super) struct Merged {
    fragments: Vec<[f32; 3]>,
    volumes: Vec<f32>,
    names: Vec<String>,
    fragment_materials: Vec<Option<Material>>,
    bonds: Vec<Bond>,
    sections: Vec<Option<Section>>,
    bond_materials: Vec<(u32, Material)>,
    solids: Vec<Solid>,
    extended_solids: Vec<(usize, usize)>,
    anchors: Vec<u32>,
    finer: Vec<Vec<FragmentTree>>,
}

impl Merged {
    pub fn add_part(&mut self, placed: &PlacedPart, index: usize, layout: &Layout) -> Result<()> {
        let (graph, first) = (&placed.part.graph, placed.fragments.start);
        let (transform, count) = (Transform::new(placed.placement), graph.fragments().len());
        let Transform { rotation, scale, .. } = transform;
        let moved = |&point: &[f32; 3]| narrow(transform.point(widen(point)));

        self.fragments.extend(graph.fragments().iter().map(moved));
        self.finer.extend(finer::transformed_finer_of(graph, transform.affine()));
        self.anchors.extend(graph.anchors().iter().map(|fragment| first + fragment));
        self.fragment_materials
            .extend((0..count as u32).map(|id| placed.part.fragment_material(id)));
        if let Some(names) = graph.names() {
            self.names.resize(first as usize, String::new());
            self.names.extend_from_slice(names);
        }
        if let Some(volumes) = graph.volumes() {
            let grown = |&volume: &f32| (f64::from(volume) * (scale * scale * scale)) as f32;
            self.volumes.extend(volumes.iter().map(grown));
        } else {
            self.volumes.resize(self.fragments.len(), 0.0);
            for solid in &layout.solids[layout.ranges[index].clone()] {
                self.volumes[solid.fragment as usize] += solid.volume as f32;
            }
        }
        for (id, bond) in (0..).zip(graph.bonds()) {
            let bond = Bond {
                a: first + bond.a,
                b: first + bond.b,
                centroid: moved(&bond.centroid),
                normal: narrow(rotation * widen(bond.normal)),
                area: (f64::from(bond.area) * (scale * scale)) as f32,
            };
            let section = graph.section(id).map(|Section { axis, sides }| {
                let sides = sides.map(|side| f64::from(side) * scale);
                bond::section(Rectangle { axis: rotation * widen(axis), sides })
            });
            self.add_bond(bond, section, graph.bond_material(id));
        }
        for (id, Solid { fragment, points }) in graph.solids().iter().enumerate() {
            let cause = "it is too far from the origin, or too small for its distance from it";
            let solid = solid_of(first + fragment, points.iter().map(moved).collect());
            self.solids.push(solid.ok_or_else(|| Error::invalid(format!("solid {id}"), cause))?);
        }
        Ok(())
    }

    /// Moves each (face, distance) out.
    pub fn close_gaps<'a>(
        &mut self,
        moves: impl Iterator<Item = &'a (FaceId, f64)>,
        layout: &Layout,
    ) {
        let mut moves: Vec<_> = moves.copied().collect();
        moves.sort_by_key(|&(face, _)| face);
        for of_solid in moves.chunk_by(|a, b| a.0.0 == b.0.0) {
            let ((id, _), _) = of_solid[0];
            let solid = &mut self.solids[id];
            let points = [&solid.points[..], &new_corners(&layout.solids[id], of_solid)].concat();
            if let Some(extended) = solid_of(solid.fragment, points) {
                self.extended_solids.push((id, solid.points.len()));
                *solid = extended;
            }
        }
    }

    pub fn add_seam(&mut self, seam: Seam, material: Option<Material>) {
        for MeasuredBond { bond, section } in seam.bonds {
            self.add_bond(bond, Some(section), material);
        }
    }

    fn add_bond(&mut self, bond: Bond, section: Option<Section>, material: Option<Material>) {
        self.bond_materials.extend(material.map(|material| (self.bonds.len() as u32, material)));
        self.bonds.push(bond);
        self.sections.push(section);
    }

    pub fn add_anchors(&mut self, anchor: &Anchor, layout: &Layout) {
        let mut has_solid = vec![false; self.fragments.len()];
        for solid in &layout.solids {
            has_solid[solid.fragment as usize] = true;
            self.anchors.extend(anchor.holds(solid, layout.tolerance).then_some(solid.fragment));
        }
        // The centre stands in only where there is no solid: that of an arch is in the open.
        let held = (0..).zip(&self.fragments).filter(|&(id, &centre)| {
            !has_solid[id as usize] && anchor.holds_point(widen(centre), layout.tolerance)
        });
        self.anchors.extend(held.map(|(id, _)| id));
        self.anchors.sort_unstable();
        self.anchors.dedup();
    }

    pub fn into_graph(mut self) -> Result<Graph> {
        let has_names = !self.names.is_empty();
        self.names.resize(self.fragments.len(), String::new());
        let mut graph = Graph::new(self.fragments, self.bonds)?
            .with_sections(self.sections)?
            .with_optional(Some(self.volumes), has_names.then_some(self.names))?
            .with_anchors(self.anchors)?
            .with_solids(self.solids)?
            .with_fragment_materials(self.fragment_materials)?
            .with_bond_materials(self.bond_materials)?;
        graph.extended_solids = self.extended_solids.into();
        finer::attach(graph, self.finer)
    }
}
