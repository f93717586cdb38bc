//! An assembly as a level file spells it.
#![cfg_attr(not(feature = "author"), allow(dead_code))]

use serde::Deserialize;

use super::graph::{BaseGraph, GraphReader};
use super::json::{NullAsDefault, not_null};
use super::material::{MaterialEntry, Names};
use super::whole::Whole;
use crate::Result;
use crate::math::vector::Vec3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an assembly")]
pub(super) struct AssemblyEntry {
    parts: Vec<PartEntry>,
    #[serde(default, with = "not_null")]
    tolerance: Option<f32>,
    seam: Option<MaterialEntry>,
    #[serde(default, with = "not_null")]
    ground: Option<f32>,
    #[serde(default, with = "NullAsDefault")]
    anchor_planes: Vec<PlaneEntry>,
    #[serde(default, with = "NullAsDefault")]
    anchor_regions: Vec<RegionEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a part")]
struct PartEntry {
    graph: Whole,
    name: Option<String>,
    translation: Option<Vec3>,
    rotation: Option<[f32; 4]>,
    #[serde(default, with = "not_null")]
    scale: Option<ScaleEntry>,
    #[serde(default, with = "NullAsDefault")]
    cuts_opening: bool,
    material: Option<MaterialEntry>,
    seam: Option<MaterialEntry>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a part's `scale` is a number, or three")]
enum ScaleEntry {
    Uniform(f32),
    ByAxis(Vec3),
}

impl ScaleEntry {
    /// The one factor, and the rotation, that do what this scale and then `rotation` do.
    fn with_rotation(self, rotation @ [x, y, z, w]: [f32; 4]) -> Result<(f32, [f32; 4])> {
        let [a, b, c] = match self {
            Self::Uniform(scale) => return Ok((scale, rotation)),
            Self::ByAxis(factors) => factors,
        };
        // Where two factors have the opposite sign of the third, that is half a turn about its axis.
        match (a == b, b == c, a == c) {
            _ if a.abs() != b.abs() || b.abs() != c.abs() => {
                let cause = "a part's may only mirror: to stretch it, give its graph a `scale`";
                Err(crate::Error::invalid("scale", cause))
            }
            (true, true, _) => Ok((a, rotation)),
            (_, true, _) => Ok((a, [w, z, -y, -x])),
            (_, _, true) => Ok((b, [-z, w, x, -y])),
            _ => Ok((c, [y, -x, w, -z])),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a plane")]
struct PlaneEntry {
    point: Vec3,
    normal: Vec3,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a region")]
struct RegionEntry {
    min: Vec3,
    max: Vec3,
}

#[cfg(not(feature = "author"))]
impl AssemblyEntry {
    pub fn weld(self, _: &GraphReader, _: &Names) -> Result<BaseGraph> {
        Err(crate::Error::invalid("assembly", "it needs the `author` feature"))
    }
}

#[cfg(feature = "author")]
impl AssemblyEntry {
    pub fn weld(self, reader: &GraphReader, names: &Names) -> Result<BaseGraph> {
        use super::json::printable;
        use super::{LevelPart, each, place};
        use crate::author::{Assembly, Part, PlacedPart};
        use crate::{Error, Placement};

        let mut assembly = Assembly::new().with_limits(reader.limits);
        if let Some(tolerance) = self.tolerance {
            assembly = assembly.with_tolerance(tolerance);
        }
        if let Some(seam) = names.optional(&self.seam)? {
            assembly = assembly.with_seam(seam);
        }
        if let Some(height) = self.ground {
            assembly = assembly.with_anchors_below(height);
        }
        for PlaneEntry { point, normal } in self.anchor_planes {
            assembly = assembly.with_anchors_behind(point, normal);
        }
        for RegionEntry { min, max } in self.anchor_regions {
            assembly = assembly.with_anchors_within(min, max);
        }
        let mut totals = reader.totals;
        let graphs = each("part", self.parts, |entry| {
            let index = entry.graph.0 as usize;
            let source = reader.graphs.get(index).ok_or_else(|| {
                Error::invalid(format!("graph {index}"), "a part must name an earlier graph")
            })?;
            totals.add_graph(&source.graph, &reader.limits)?;
            let material = names.optional(&entry.material)?.unwrap_or_default();
            // A graph's name is cut short, as every part of it takes a copy.
            let name = entry.name.unwrap_or_else(|| source.name.chars().take(64).collect());
            let mut part = Part::new(&source.graph, material.or(source.material)).with_name(&name);
            if let Some(seam) = names.optional(&entry.seam)? {
                part = part.with_seam(seam);
            }
            part = source.meshes.clone().into_iter().fold(part, Part::with_meshes);
            part = if entry.cuts_opening { part.cutting_its_opening() } else { part };
            let (scale, rotation) = (entry.scale.unwrap_or(ScaleEntry::Uniform(1.0)))
                .with_rotation(entry.rotation.unwrap_or(Placement::IDENTITY.rotation))?;
            let translation = entry.translation.unwrap_or_default();
            let placement =
                place(Placement::IDENTITY, translation, Some(rotation), Some(scale.abs()))?;
            assembly.add(&part, Placement { scale, ..placement });
            Ok((index, scale))
        })?;

        let welded = assembly.weld()?;
        let describe = |warning| printable(&format!("graph {}: {warning}", reader.graphs.len()));
        let part = |((graph, scale), PlacedPart { placement, fragments, .. })| LevelPart {
            graph,
            placement: Placement { scale, ..placement },
            fragments,
        };
        let has_meshes = graphs.iter().any(|&(id, _)| reader.graphs[id].meshes.is_some());
        Ok(BaseGraph {
            meshes: has_meshes
                .then(|| welded.to_asset())
                .transpose()?
                .map(|asset| asset.meshes().clone()),
            graph: welded.graph,
            parts: graphs.into_iter().zip(welded.parts).map(part).collect(),
            warnings: welded.warnings.iter().map(describe).collect(),
        })
    }
}
