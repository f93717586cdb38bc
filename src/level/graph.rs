//! A graph as a level file spells it.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::assembly::AssemblyEntry;
use super::census::Totals;
use super::json::{NullAsDefault, not_null};
use super::material::{BondMaterialEntry, MaterialEntry, MaterialTable, Names};
use super::model::{FractureEntry, ImportFields, ModelAccess};
use super::whole::{Whole, ids};
use super::{LevelGraph, LevelPart, each, model};
use crate::error::require_id;
use crate::math::vector::Vec3;
use crate::{Bond, Error, Graph, Limits, Material, Result, Section, Solid};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GraphEntry {
    #[serde(default, with = "NullAsDefault")]
    name: String,
    fragments: Option<Vec<Vec3>>,
    bonds: Option<Vec<BondEntry>>,
    model: Option<PathBuf>,
    #[serde(default, with = "not_null")]
    gap: Option<f32>,
    split: Option<String>,
    #[serde(default, with = "not_null")]
    unit: Option<f32>,
    up: Option<String>,
    appearance: Option<bool>,
    keep_finer: Option<bool>,
    fracture: Option<Box<FractureEntry>>,
    assembly: Option<Box<AssemblyEntry>>,
    scale: Option<Vec3>,
    volumes: Option<Vec<f32>>,
    names: Option<Vec<Option<String>>>,
    #[serde(default, with = "NullAsDefault")]
    anchors: Vec<Whole>,
    material: Option<MaterialEntry>,
    #[serde(default, with = "NullAsDefault")]
    materials: MaterialTable,
    fragment_materials: Option<Vec<Option<MaterialEntry>>>,
    bond_materials: Option<Vec<BondMaterialEntry>>,
    solids: Option<Vec<SolidEntry>>,
    finer: Option<Box<Self>>,
    /// Only in a finer graph.
    parents: Option<Vec<Whole>>,
    /// Other fracture tools write the pieces' shapes here.
    #[serde(rename = "cells")]
    _cells: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a bond")]
struct BondEntry {
    a: Whole,
    b: Whole,
    centroid: Vec3,
    normal: Vec3,
    area: f32,
    section: Option<Section>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a solid")]
struct SolidEntry {
    fragment: Whole,
    points: Vec<Vec3>,
}

/// A graph from its bonds, model or assembly, before its other fields are applied.
pub(super) struct BaseGraph {
    pub graph: Graph,
    pub parts: Vec<LevelPart>,
    pub warnings: Vec<String>,
    #[cfg(feature = "author")]
    pub meshes: Option<std::sync::Arc<[crate::author::Mesh]>>,
}

impl From<Graph> for BaseGraph {
    fn from(graph: Graph) -> Self {
        Self {
            graph,
            parts: Vec::new(),
            warnings: Vec::new(),
            #[cfg(feature = "author")]
            meshes: None,
        }
    }
}

/// Builds a level's graphs in order.
pub(super) struct GraphReader<'a> {
    access: ModelAccess<'a>,
    pub limits: Limits,
    names: &'a Names<'a>,
    pub totals: Totals,
    pub graphs: Vec<LevelGraph>,
    pub warnings: Vec<String>,
}

impl<'a> GraphReader<'a> {
    pub fn new(access: ModelAccess<'a>, limits: Limits, names: &'a Names) -> Self {
        let totals = Totals::default();
        Self { access, limits, names, totals, graphs: Vec::new(), warnings: Vec::new() }
    }

    pub fn read(&mut self, entry: GraphEntry) -> Result<()> {
        let graph = self.build(entry)?;
        self.totals.add_graph(&graph.graph, &self.limits)?;
        self.graphs.push(graph);
        Ok(())
    }

    /// The graph with the finer one that its entry lists.
    fn with_finer(&mut self, graph: Graph, mut entry: GraphEntry) -> Result<Graph> {
        let (Some(parents), Some(_), None) =
            (entry.parents.take(), &entry.fragments, &entry.material)
        else {
            let cause = "give `fragments` and `parents`, and no `material`";
            return Err(Error::invalid("finer", cause));
        };
        entry.bonds.get_or_insert_default();
        let finer = self.build(entry).map_err(|error| error.within("finer"))?;
        graph.with_finer(finer.graph, ids(parents))
    }

    fn build(&mut self, entry: GraphEntry) -> Result<LevelGraph> {
        if entry.parents.is_some() {
            return Err(Error::invalid("parents", "only a `finer` graph has them"));
        } else if entry.finer.is_some() && entry.fragments.is_none() {
            return Err(Error::invalid("finer", "only a graph that lists its `fragments` has it"));
        }
        let names = self.names.with(entry.materials)?;
        let options = ImportFields {
            gap: entry.gap,
            split: entry.split,
            unit: entry.unit,
            up: entry.up,
            appearance: entry.appearance,
            keep_finer: entry.keep_finer,
            fracture: entry.fracture,
        };
        let has_options = options != ImportFields::default();
        let mut built = match (
            entry.fragments,
            entry.bonds,
            entry.model,
            has_options,
            entry.assembly,
        ) {
            (Some(fragments), Some(bonds), None, false, None) => {
                listed_graph(fragments, &bonds)?.into()
            }
            (None, None, Some(path), _, None) => {
                model::import(self.access, &path, options, &names, &self.limits)?
            }
            (None, None, None, false, Some(assembly)) => assembly.weld(self, &names)?,
            _ => {
                let cause = "give either `fragments` and `bonds`, or a `model` and perhaps a `gap`, \
                             `split`, `unit`, `up`, `appearance`, `keep_finer` and `fracture`, or an `assembly`";
                return Err(Error::invalid("fields", cause));
            }
        };
        let mut graph = built.graph;
        self.warnings.append(&mut built.warnings);
        let fragment_names =
            entry.names.map(|names| names.into_iter().map(Option::unwrap_or_default).collect());
        let anchors = [graph.anchors(), &ids(entry.anchors)].concat();
        graph = graph.with_anchors(anchors)?;
        graph = graph.with_optional(entry.volumes, fragment_names)?;
        if let Some(solids) = entry.solids {
            let solid = |SolidEntry { fragment, points }| Solid { fragment: fragment.0, points };
            graph = graph.with_solids(solids.into_iter().map(solid))?;
        }
        if let Some(list) = entry.fragment_materials {
            let materials = each("fragment", list, |material| names.optional(&material))?;
            graph = graph.with_fragment_materials(materials)?;
        }
        if let Some(list) = entry.bond_materials {
            let materials = bond_materials(list, &graph, &names)?;
            graph = graph.with_bond_materials(materials)?;
        }
        if let Some(finer) = entry.finer {
            graph = self.with_finer(graph, *finer)?;
        }
        built.graph = graph;
        if let Some(scale) = entry.scale {
            built = built.scaled(scale)?;
        }
        let material = names.optional(&entry.material)?.unwrap_or_default();
        Ok(LevelGraph {
            name: entry.name,
            graph: built.graph,
            material,
            parts: built.parts,
            #[cfg(feature = "author")]
            meshes: built.meshes,
        })
    }
}

fn listed_graph(fragments: Vec<Vec3>, entries: &[BondEntry]) -> Result<Graph> {
    let bond = |&BondEntry { a, b, centroid, normal, area, .. }| Bond {
        a: a.0,
        b: b.0,
        centroid,
        normal,
        area,
    };
    Graph::new(fragments, Vec::from_iter(entries.iter().map(bond)))?
        .with_sections(entries.iter().map(|entry| entry.section))
}

pub(super) fn bond_materials(
    list: Vec<BondMaterialEntry>,
    graph: &Graph,
    names: &Names,
) -> Result<Vec<(u32, Material)>> {
    each("bond material", list, |BondMaterialEntry { bond, material }| {
        require_id("bond", bond.0, graph.bonds().len())?;
        Ok((bond.0, names.material(&material)?))
    })
}
