//! The fields of a level file, and their checks.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::query::QueryEntry;
use super::text::not_null;
use super::{Frame, Level, LevelGraph, LevelObject, entry, model, object_id};
use crate::error::{require_id, require_non_negative};
use crate::limits::require_within;
use crate::math::vector::Vec3;
use crate::{Bond, Budget, Error, Graph, Limits, Material, Placement, Result, Toughness};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LevelFile {
    /// The census has checked it.
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default)]
    graphs: Vec<GraphEntry>,
    #[serde(default)]
    objects: Vec<ObjectEntry>,
    #[serde(default)]
    frames: Vec<FrameEntry>,
    #[serde(default)]
    material: MaterialEntry,
    #[serde(default)]
    budget: Budget,
    #[serde(default)]
    seed: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphEntry {
    #[serde(default)]
    name: String,
    fragments: Option<Vec<Vec3>>,
    bonds: Option<Vec<Bond>>,
    model: Option<PathBuf>,
    #[serde(default, deserialize_with = "not_null")]
    gap: Option<f32>,
    scale: Option<Vec3>,
    volumes: Option<Vec<f32>>,
    names: Option<Vec<String>>,
    #[serde(default)]
    anchors: Vec<u32>,
    #[serde(default)]
    material: MaterialEntry,
    /// Fracture tools write the pieces' shapes here. Queries do not need them.
    #[serde(rename = "cells")]
    _cells: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ObjectEntry {
    graph: usize,
    translation: Option<Vec3>,
    rotation: Option<[f32; 4]>,
    #[serde(default, deserialize_with = "not_null")]
    scale: Option<f32>,
    layers: Option<u32>,
    #[serde(default)]
    material: MaterialEntry,
    #[serde(default)]
    bond_materials: Vec<BondMaterialEntry>,
    anchors: Option<Vec<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BondMaterialEntry {
    bond: u32,
    material: MaterialEntry,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrameEntry {
    #[serde(default)]
    moves: Vec<MoveEntry>,
    #[serde(default)]
    forces: Vec<ForceEntry>,
    #[serde(default)]
    queries: Vec<QueryEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ForceEntry {
    object: u32,
    bond: u32,
    force: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MoveEntry {
    object: u32,
    translation: Vec3,
    rotation: Option<[f32; 4]>,
    #[serde(default, deserialize_with = "not_null")]
    scale: Option<f32>,
}

#[derive(Deserialize, Default)]
#[serde(try_from = "MaterialFields")]
struct MaterialEntry(Material);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a material")]
struct MaterialFields {
    #[serde(default, deserialize_with = "not_null")]
    toughness: Option<f32>,
    #[serde(default, deserialize_with = "not_null")]
    toughness_per_area: Option<f32>,
    #[serde(default)]
    unbreakable: bool,
    #[serde(default, deserialize_with = "not_null")]
    threshold: Option<f32>,
    #[serde(default, deserialize_with = "not_null")]
    max_force: Option<f32>,
    #[serde(default, deserialize_with = "not_null")]
    density: Option<f32>,
}

impl TryFrom<MaterialFields> for MaterialEntry {
    type Error = Error;

    fn try_from(fields: MaterialFields) -> Result<Self> {
        let toughness = match (fields.toughness, fields.toughness_per_area, fields.unbreakable) {
            (toughness, None, false) => toughness.map(Toughness::PerBond),
            (None, per_area, false) => per_area.map(Toughness::PerArea),
            (None, None, true) => Some(Toughness::PerBond(f32::INFINITY)),
            _ => {
                let cause = "give only one of `toughness`, `toughness_per_area` and `unbreakable`";
                return Err(Error::invalid("toughness", cause));
            }
        };
        let MaterialFields { threshold, max_force, density, .. } = fields;
        let material = Material { toughness, threshold, max_force, density };
        material.validate()?;
        Ok(Self(material))
    }
}

/// Converts each entry of a list, and names the one that fails.
fn each<T, U>(kind: &str, list: Vec<T>, mut convert: impl FnMut(T) -> Result<U>) -> Result<Vec<U>> {
    let numbered = list.into_iter().enumerate();
    numbered
        .map(|(index, item)| convert(item).map_err(|error| error.within(format!("{kind} {index}"))))
        .collect()
}

impl LevelFile {
    pub(super) fn into_level(self, limits: Limits, folder: Option<&Path>) -> Result<Level> {
        require_non_negative("budget: min_volume", self.budget.min_volume)?;
        let (mut warnings, mut fragments, mut bonds) = (Vec::new(), 0, 0);
        let graphs = each("graph", self.graphs, |entry| {
            let entry = entry.build(folder, &mut warnings)?;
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
        let (material, budget, seed) = (self.material.0, self.budget, self.seed);
        Ok(Level { graphs, objects, frames, material, budget, seed, limits, warnings })
    }
}

impl GraphEntry {
    fn build(self, folder: Option<&Path>, warnings: &mut Vec<String>) -> Result<LevelGraph> {
        let graph = match (self.fragments, self.bonds, self.model, self.gap) {
            (Some(fragments), Some(bonds), None, None) => Graph::new(fragments, bonds)?,
            (None, None, Some(path), gap) => {
                let (graph, found) =
                    model::import(&model::require_folder(folder)?.join(path), gap)?;
                warnings.extend(found);
                graph
            }
            _ => {
                let cause = "give either `fragments` and `bonds`, or a `model` and perhaps a `gap`";
                return Err(Error::invalid("fields", cause));
            }
        };
        let mut graph =
            graph.with_anchors(self.anchors)?.with_optional(self.volumes, self.names)?;
        if let Some(scale) = self.scale {
            graph = model::scaled(&graph, scale)?;
        }
        Ok(LevelGraph { name: self.name, graph, material: self.material.0 })
    }
}

impl ObjectEntry {
    fn build(self, graphs: &[LevelGraph]) -> Result<LevelObject> {
        let graph = &entry("graph", self.graph, graphs)?.graph;
        graph.anchor_set(self.anchors.iter().flatten().copied())?;
        let bond_materials = each("bond material", self.bond_materials, |entry| {
            require_id("bond", entry.bond, graph.bonds().len())?;
            Ok((entry.bond, entry.material.0))
        })?;
        let translation = self.translation.unwrap_or_default();
        Ok(LevelObject {
            graph: self.graph,
            placement: place(Placement::IDENTITY, translation, self.rotation, self.scale)?,
            layers: self.layers.unwrap_or(1),
            material: self.material.0,
            bond_materials,
            anchors: self.anchors,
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
            let before = *entry("object", step.object as usize, placements)?;
            let after = place(before, step.translation, step.rotation, step.scale)?;
            placements[step.object as usize] = after;
            Ok((object_id(step.object), after))
        })?;
        let queries = each("query", self.queries, |QueryEntry(query)| {
            query.object.map(|id| entry("object", id.index(), placements)).transpose()?;
            Ok(query)
        })?;
        let forces = each("force", self.forces, |ForceEntry { object, bond, force }| {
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
