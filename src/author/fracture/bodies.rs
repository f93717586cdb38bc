//! A mesh as solids that do not overlap, one for each pattern.

use super::Fracture;
use super::pattern::Recipe;
use crate::author::shells::{Closing, Facet, Shells};
use crate::author::{Mesh, Slot, Warning};
use crate::geometry::{Boundary, Bounds, Role, vector_area};
use crate::{Error, Result};

/// Among parts that enclose something, a sheet gets this share of the model's diagonal as its thickness.
const SHEET: f64 = 1.0 / 500.0;
/// Lids that show, and have this share of the area, earn a warning.
const LARGE_LIDS: f64 = 0.03;

pub(super) struct Bodies<'a> {
    pub mesh: &'a Mesh,
    pub shells: Shells,
    pub all: Vec<Body>,
    /// By loose part: its body, and the slot that it has most of.
    parts: Vec<(usize, u32)>,
    pub bounds: Bounds,
}

pub(super) struct Body {
    /// Its tags are positions among the shells' facets.
    pub solid: Boundary,
    pub recipe: Recipe,
    /// The slot that it has most of.
    pub slot: u32,
}

/// The slot with the greatest sum of these areas.
pub(super) fn main_slot(areas: impl Iterator<Item = (u32, f64)>) -> Option<u32> {
    let mut sums = std::collections::BTreeMap::<u32, f64>::new();
    areas.for_each(|(slot, area)| *sums.entry(slot).or_default() += area);
    sums.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(slot, _)| slot)
}

impl<'a> Bodies<'a> {
    pub fn new(mesh: &'a Mesh, settings: &Fracture) -> Result<Self> {
        let bounds = Bounds::of(mesh.surface().flatten());
        let thickness = settings.thickness.map_or(SHEET * bounds.diagonal(), f64::from);
        let shells =
            Shells::new(mesh, Closing { thickness, has_lids: settings.thickness.is_none() });
        let is_solid = |facet: &Facet| !shells.is_sheet[facet.part as usize];
        if shells.facets.is_empty() {
            return Err(Error::invalid("model", "it has no triangles with an area"));
        } else if settings.thickness.is_none() && !shells.facets.iter().any(is_solid) {
            let cause =
                "it is a sheet, and encloses nothing: give it a thickness, to break it as a shell";
            return Err(Error::invalid("model", cause));
        }

        let name = |slot: u32| mesh.slots().get(slot as usize).map_or("", Slot::name);
        let areas = |facets: &'_ [Facet]| {
            let triangles = facets.iter().filter_map(|facet| facet.triangle.map(|id| id as usize));
            Vec::from_iter(
                triangles.map(|id| (mesh.slot(id), vector_area(&mesh.corners(id)).length())),
            )
        };
        let recipes = &settings.slot_recipes;
        let mut parts = vec![(recipes.len(), 0); shells.is_sheet.len()];
        for facets in shells.facets.chunk_by(|a, b| a.part == b.part) {
            let slot = main_slot(areas(facets).into_iter()).unwrap_or(0);
            let body = recipes
                .iter()
                .position(|(wanted, _)| wanted.trim().eq_ignore_ascii_case(name(slot).trim()));
            parts[facets[0].part as usize] = (body.unwrap_or(recipes.len()), slot);
        }
        if let Some(unused) = (0..recipes.len()).find(|&id| parts.iter().all(|part| part.0 != id)) {
            let names =
                std::collections::BTreeSet::from_iter(parts.iter().map(|part| name(part.1)));
            let names = Vec::from_iter(names.into_iter().filter(|name| !name.is_empty()).take(16));
            let cause = format!("no loose part is mostly of it; the parts have {names:?}");
            return Err(Error::invalid(format!("slot {:?}", recipes[unused].0), cause));
        }

        let mut bodies = Self { mesh, shells, all: Vec::new(), parts, bounds };
        for (id, recipe) in recipes.iter().map(|named| named.1).chain([settings.recipe]).enumerate()
        {
            let role = |part: u32| match bodies.parts[part as usize].0.cmp(&id) {
                std::cmp::Ordering::Less => Role::TakenAway,
                std::cmp::Ordering::Equal => Role::Added,
                std::cmp::Ordering::Greater => Role::Ignored,
            };
            let solid = bodies.shells.solid(role)?;
            let slot = main_slot(bodies.outer_areas(&solid, id)).unwrap_or(0);
            bodies.all.push(Body { solid, recipe, slot });
        }
        Ok(bodies)
    }

    /// The body of the shell that a triangle with this tag is part of. A cut face has none.
    pub fn owner(&self, tag: u32) -> Option<usize> {
        Some(self.parts[self.shells.facets.get(tag as usize)?.part as usize].0)
    }

    /// The mesh's triangle that a triangle of this body shows part of.
    pub fn source(&self, tag: u32, body: usize) -> Option<usize> {
        let facet =
            self.shells.facets.get(tag as usize).filter(|_| self.owner(tag) == Some(body))?;
        facet.triangle.map(|id| id as usize)
    }

    /// The slot and the area of each triangle that shows the mesh, of a solid from this body.
    pub fn outer_areas(&self, solid: &Boundary, body: usize) -> impl Iterator<Item = (u32, f64)> {
        solid.surface().zip(&solid.tags).filter_map(move |(corners, &tag)| {
            Some((self.mesh.slot(self.source(tag, body)?), vector_area(&corners).length()))
        })
    }

    /// What was guessed, unless a thickness was given, and what could not be read.
    pub fn warnings(&self, has_thickness: bool) -> Vec<Warning> {
        let (mut area, mut lids, mut shows_sheet) = (0.0, 0.0, false);
        for (id, Body { solid, .. }) in self.all.iter().enumerate() {
            for (corners, &tag) in
                solid.surface().zip(&solid.tags).filter(|&(_, &tag)| self.owner(tag) == Some(id))
            {
                let (facet, own) =
                    (self.shells.facets[tag as usize], vector_area(&corners).length());
                let is_sheet = self.shells.is_sheet[facet.part as usize];
                area += own;
                lids += if facet.triangle.is_none() && !is_sheet { own } else { 0.0 };
                shows_sheet |= is_sheet;
            }
        }
        let faults =
            Vec::from_iter(self.mesh.slots().iter().flat_map(|slot| &slot.faults).cloned());
        let warnings = [
            (lids > LARGE_LIDS * area).then_some(Warning::Lids),
            (shows_sheet && !has_thickness).then_some(Warning::Sheets),
            (!faults.is_empty()).then_some(Warning::Textures(faults)),
        ];
        warnings.into_iter().flatten().collect()
    }
}
