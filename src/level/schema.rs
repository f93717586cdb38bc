//! The fields of a level file, and their checks.

use std::path::PathBuf;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::material::{BudgetEntry, MaterialEntry};
use super::model::Source;
use super::query::QueryEntry;
use super::text::{not_null, null_as_default};
use super::whole::{Whole, ids};
use super::{Frame, Level, LevelGraph, LevelObject, entry, model, object_id};
use crate::error::{require_id, require_non_negative};
use crate::limits::require_within;
use crate::math::vector::Vec3;
use crate::{Bond, Budget, Error, Graph, Limits, Placement, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LevelFile {
    /// The census has checked it.
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default, deserialize_with = "null_as_default")]
    graphs: Vec<GraphEntry>,
    #[serde(default, deserialize_with = "null_as_default")]
    objects: Vec<ObjectEntry>,
    #[serde(default, deserialize_with = "null_as_default")]
    frames: Vec<FrameEntry>,
    #[serde(default, deserialize_with = "null_as_default")]
    material: MaterialEntry,
    #[serde(default, deserialize_with = "null_as_default")]
    budget: BudgetEntry,
    #[serde(default)]
    seed: Whole<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphEntry {
    #[serde(default, deserialize_with = "null_as_default")]
    name: String,
    fragments: Option<Vec<Vec3>>,
    bonds: Option<Vec<BondEntry>>,
    model: Option<PathBuf>,
    #[serde(default, deserialize_with = "not_null")]
    gap: Option<f32>,
    scale: Option<Vec3>,
    volumes: Option<Vec<f32>>,
    names: Option<Vec<Option<String>>>,
    #[serde(default, deserialize_with = "null_as_default")]
    anchors: Vec<Whole>,
    #[serde(default, deserialize_with = "null_as_default")]
    material: MaterialEntry,
    /// Fracture tools write the pieces' shapes here. Queries do not need them.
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
}

impl From<BondEntry> for Bond {
    fn from(BondEntry { a, b, centroid, normal, area }: BondEntry) -> Self {
        Self { a: a.0, b: b.0, centroid, normal, area }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ObjectEntry {
    graph: Whole,
    translation: Option<Vec3>,
    rotation: Option<[f32; 4]>,
    #[serde(default, deserialize_with = "not_null")]
    scale: Option<f32>,
    layers: Option<Whole>,
    #[serde(default, deserialize_with = "null_as_default")]
    material: MaterialEntry,
    #[serde(default, deserialize_with = "null_as_default")]
    bond_materials: Vec<BondMaterialEntry>,
    anchors: Option<Vec<Whole>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BondMaterialEntry {
    bond: Whole,
    material: MaterialEntry,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrameEntry {
    #[serde(default, deserialize_with = "null_as_default")]
    moves: Vec<MoveEntry>,
    #[serde(default, deserialize_with = "null_as_default")]
    forces: Vec<ForceEntry>,
    #[serde(default, deserialize_with = "null_as_default")]
    queries: Vec<QueryEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ForceEntry {
    object: Whole,
    bond: Whole,
    force: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MoveEntry {
    object: Whole,
    translation: Vec3,
    rotation: Option<[f32; 4]>,
    #[serde(default, deserialize_with = "not_null")]
    scale: Option<f32>,
}

/// Converts each entry of a list, and names the one that fails.
fn each<T, U>(kind: &str, list: Vec<T>, mut convert: impl FnMut(T) -> Result<U>) -> Result<Vec<U>> {
    let numbered = list.into_iter().enumerate();
    numbered
        .map(|(index, item)| convert(item).map_err(|error| error.within(format!("{kind} {index}"))))
        .collect()
}

impl LevelFile {
    pub(super) fn into_level(self, limits: Limits, source: Source) -> Result<Level> {
        let budget = Budget::from(self.budget);
        require_non_negative("budget: min_volume", budget.min_volume)?;
        let (mut warnings, mut fragments, mut bonds) = (Vec::new(), 0, 0);
        let graphs = each("graph", self.graphs, |entry| {
            let entry = entry.build(source, &mut warnings)?;
            // The census cannot see into models.
            fragments += entry.graph.fragments().len();
            bonds += entry.graph.bonds().len();
            require_within("fragments", fragments, limits.fragments)?;
            require_within("bonds", bonds, limits.bonds)?;
            Ok(entry)
        })?;
        let objects = each("object", self.objects, |object| object.build(&graphs))?;
        let mut placements: Vec<_> = objects.iter().map(|object| object.placement).collect();
        let bonds_of =
            |object| Ok(graphs[entry("object", object, &objects)?.graph].graph.bonds().len());
        let frames = each("frame", self.frames, |frame| frame.build(&mut placements, bonds_of))?;
        let (material, seed) = (self.material.0, self.seed.0);
        Ok(Level { graphs, objects, frames, material, budget, seed, limits, warnings })
    }
}

impl GraphEntry {
    fn build(self, source: Source, warnings: &mut Vec<String>) -> Result<LevelGraph> {
        let graph = match (self.fragments, self.bonds, self.model, self.gap) {
            (Some(fragments), Some(bonds), None, None) => {
                Graph::new(fragments, Vec::from_iter(bonds.into_iter().map(Bond::from)))?
            }
            (None, None, Some(path), gap) => {
                let (graph, found) = model::import(source, &path, gap)?;
                warnings.extend(found);
                graph
            }
            _ => {
                let cause = "give either `fragments` and `bonds`, or a `model` and perhaps a `gap`";
                return Err(Error::invalid("fields", cause));
            }
        };
        let names =
            self.names.map(|names| names.into_iter().map(Option::unwrap_or_default).collect());
        let mut graph =
            graph.with_anchors(ids(self.anchors))?.with_optional(self.volumes, names)?;
        if let Some(scale) = self.scale {
            graph = model::scaled(&graph, scale)?;
        }
        Ok(LevelGraph { name: self.name, graph, material: self.material.0 })
    }
}

impl ObjectEntry {
    fn build(self, graphs: &[LevelGraph]) -> Result<LevelObject> {
        let (index, anchors) = (self.graph.0 as usize, self.anchors.map(ids));
        let graph = &entry("graph", index, graphs)?.graph;
        graph.anchor_set(anchors.iter().flatten().copied())?;
        let bond_materials = each("bond material", self.bond_materials, |entry| {
            require_id("bond", entry.bond.0, graph.bonds().len())?;
            Ok((entry.bond.0, entry.material.0))
        })?;
        let translation = self.translation.unwrap_or_default();
        Ok(LevelObject {
            graph: index,
            placement: place(Placement::IDENTITY, translation, self.rotation, self.scale)?,
            layers: self.layers.map_or(1, |layers| layers.0),
            material: self.material.0,
            bond_materials,
            anchors,
        })
    }
}

impl FrameEntry {
    /// `placements` follows the objects from frame to frame: a move keeps what it leaves out.
    fn build(
        self,
        placements: &mut [Placement],
        bonds_of: impl Fn(usize) -> Result<usize>,
    ) -> Result<Frame> {
        let moves = each("move", self.moves, |step| {
            let before = *entry("object", step.object.0 as usize, placements)?;
            let after = place(before, step.translation, step.rotation, step.scale)?;
            placements[step.object.0 as usize] = after;
            Ok((object_id(step.object.0), after))
        })?;
        let queries = each("query", self.queries, |QueryEntry(query)| {
            query.object.map(|id| entry("object", id.index(), placements)).transpose()?;
            Ok(query)
        })?;
        let forces = each("force", self.forces, |ForceEntry { object, bond, force }| {
            let (object, bond) = (object.0, bond.0);
            require_id("bond", bond, bonds_of(object as usize)?)?;
            require_non_negative("force", force)?;
            Ok((object_id(object), bond, force))
        })?;
        Ok(Frame { moves, forces, queries })
    }
}

fn place(
    before: Placement,
    translation: Vec3,
    rotation: Option<[f32; 4]>,
    scale: Option<f32>,
) -> Result<Placement> {
    let (rotation, scale) = (rotation.unwrap_or(before.rotation), scale.unwrap_or(before.scale));
    Placement { translation, rotation, scale }.validated()
}

/// A graph as one entry of a level's `graphs`. Every number reads back to the same bits.
pub fn graph_to_json(name: &str, graph: &Graph) -> String {
    #[derive(Serialize)]
    struct Written<'a> {
        name: &'a str,
        fragments: &'a [Vec3],
        bonds: &'a [Bond],
        #[serde(skip_serializing_if = "Option::is_none")]
        volumes: Option<&'a [f32]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        names: Option<&'a [String]>,
        #[serde(skip_serializing_if = "<[u32]>::is_empty")]
        anchors: &'a [u32],
    }
    let written = Written {
        name,
        fragments: graph.fragments(),
        bonds: graph.bonds(),
        volumes: graph.volumes(),
        names: graph.names(),
        anchors: graph.anchors(),
    };
    serde_json::to_string(&written).expect("strings and numbers always serialise")
}
