//! The fields of a level file, and their checks.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::graph::{GraphEntry, GraphReader, bond_materials};
use super::json::{NullAsDefault, not_null};
use super::material::{BondMaterialEntry, MaterialEntry, MaterialTable, Names};
use super::model::ModelAccess;
use super::query::QueryEntry;
use super::whole::{Whole, ids};
use super::{Frame, Level, LevelGraph, LevelObject, each, entry, object_id, place};
use crate::error::{require_finite, require_id, require_non_negative, require_positive};
use crate::math::vector::Vec3;
use crate::{
    Budget, Error, Force, Graph, Limits, Placement, Result, RubbleSettings, StressSettings,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LevelFile {
    /// The census has checked it.
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default, with = "NullAsDefault")]
    graphs: Vec<GraphEntry>,
    #[serde(default, with = "NullAsDefault")]
    objects: Vec<ObjectEntry>,
    #[serde(default, with = "NullAsDefault")]
    frames: Vec<FrameEntry>,
    material: Option<MaterialEntry>,
    #[serde(default, with = "NullAsDefault")]
    materials: MaterialTable,
    #[serde(default, with = "NullAsDefault")]
    budget: BudgetEntry,
    #[serde(default)]
    seed: Whole<u64>,
    #[serde(default, with = "not_null")]
    time_step: Option<f32>,
    gravity: Option<Vec3>,
    #[serde(default, with = "NullAsDefault")]
    stress: StressEntry,
    rubble: Option<RubbleEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the settings of rubble")]
struct RubbleEntry {
    #[serde(with = "not_null")]
    capacity: Option<Whole>,
    #[serde(with = "not_null")]
    cell: Option<f32>,
    gravity: Option<Vec3>,
    ground: Option<f32>,
    layers: Option<Whole>,
    #[serde(with = "not_null")]
    friction: Option<f32>,
    #[serde(with = "not_null")]
    restitution: Option<f32>,
    #[serde(with = "not_null")]
    repose: Option<f32>,
    #[serde(with = "not_null")]
    burst: Option<f32>,
    #[serde(with = "not_null")]
    landing_speed: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a budget")]
struct BudgetEntry {
    #[serde(with = "not_null")]
    pieces_per_split: Option<Whole>,
    #[serde(with = "not_null")]
    pieces_per_frame: Option<Whole>,
    #[serde(with = "not_null")]
    pieces_alive: Option<Whole>,
    #[serde(with = "not_null")]
    min_fragments: Option<Whole>,
    #[serde(with = "not_null")]
    min_volume: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct StressEntry {
    budget: Option<Whole<u64>>,
    push_time: Option<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LoadEntry {
    object: Whole,
    point: Vec3,
    force: Vec3,
    fragment: Option<Whole>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ObjectEntry {
    graph: Whole,
    translation: Option<Vec3>,
    rotation: Option<[f32; 4]>,
    #[serde(default, with = "not_null")]
    scale: Option<f32>,
    layers: Option<Whole>,
    material: Option<MaterialEntry>,
    #[serde(default, with = "NullAsDefault")]
    bond_materials: Vec<BondMaterialEntry>,
    anchors: Option<Vec<Whole>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrameEntry {
    #[serde(default, with = "NullAsDefault")]
    moves: Vec<MoveEntry>,
    #[serde(default, with = "NullAsDefault")]
    forces: Vec<ForceEntry>,
    #[serde(default, with = "NullAsDefault")]
    loads: Vec<LoadEntry>,
    #[serde(default, with = "NullAsDefault")]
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
    #[serde(default, with = "not_null")]
    scale: Option<f32>,
}

impl LevelFile {
    pub(super) fn into_level(self, limits: Limits, access: ModelAccess) -> Result<Level> {
        let budget = self.budget.build()?;
        let presets = Names::default();
        let names = presets.with(self.materials)?;
        let material = names.optional(&self.material)?.unwrap_or_default();
        let mut reader = GraphReader::new(access, limits, &names);
        each("graph", self.graphs, |entry| reader.read(entry))?;
        let GraphReader { graphs, warnings, .. } = reader;
        let objects = each("object", self.objects, |object| object.build(&graphs, &names))?;
        let mut placements: Vec<_> = objects.iter().map(|object| object.placement).collect();
        let graph_of = |object| Ok(&graphs[entry("object", object, &objects)?.graph].graph);
        let frames = each("frame", self.frames, |frame| frame.build(&mut placements, graph_of))?;
        let (gravity, stress) =
            (self.gravity, self.stress.build().map_err(|e| e.within("stress"))?);
        let time_step = self.time_step;
        require_positive("time_step", time_step.unwrap_or(1.0))?;
        require_finite("gravity", &gravity.unwrap_or_default())?;
        if gravity.is_none() && frames.iter().any(|frame| !frame.loads.is_empty()) {
            return Err(Error::invalid("loads", "they need `gravity`, which may be [0, 0, 0]"));
        }
        let (materials, seed) = (names.table, self.seed.0);
        Ok(Level {
            graphs,
            objects,
            frames,
            material,
            materials,
            budget,
            time_step,
            rubble: self.rubble.map(RubbleEntry::build).transpose()?,
            gravity,
            stress,
            seed,
            limits,
            warnings,
        })
    }
}

impl BudgetEntry {
    fn build(self) -> Result<Budget> {
        let default = Budget::default();
        let or = |count: Option<Whole>, default| count.map_or(default, |count| count.0);
        let budget = Budget {
            pieces_per_split: or(self.pieces_per_split, default.pieces_per_split),
            pieces_per_frame: or(self.pieces_per_frame, default.pieces_per_frame),
            pieces_alive: or(self.pieces_alive, default.pieces_alive),
            min_fragments: or(self.min_fragments, default.min_fragments),
            min_volume: self.min_volume.unwrap_or(default.min_volume),
        };
        require_non_negative("budget: min_volume", budget.min_volume).map(|()| budget)
    }
}

impl StressEntry {
    fn build(self) -> Result<StressSettings> {
        let default = StressSettings::default();
        let settings = StressSettings {
            budget: self.budget.map_or(default.budget, |budget| budget.0),
            push_time: self.push_time.unwrap_or(default.push_time),
        };
        settings.validate().map(|()| settings)
    }
}

impl ObjectEntry {
    fn build(self, graphs: &[LevelGraph], names: &Names) -> Result<LevelObject> {
        let (index, anchors) = (self.graph.0 as usize, self.anchors.map(ids));
        let graph = &entry("graph", index, graphs)?.graph;
        graph.anchor_set(anchors.iter().flatten().copied())?;
        let bond_materials = bond_materials(self.bond_materials, graph, names)?;
        let translation = self.translation.unwrap_or_default();
        Ok(LevelObject {
            graph: index,
            placement: place(Placement::IDENTITY, translation, self.rotation, self.scale)?,
            layers: self.layers.map_or(1, |layers| layers.0),
            material: names.optional(&self.material)?.unwrap_or_default(),
            bond_materials,
            anchors,
        })
    }
}

impl FrameEntry {
    /// `placements` follows the objects from frame to frame: a move keeps what it leaves out.
    fn build<'a>(
        self,
        placements: &mut [Placement],
        graph_of: impl Fn(usize) -> Result<&'a Graph>,
    ) -> Result<Frame> {
        let moves = each("move", self.moves, |moved| {
            let before = *entry("object", moved.object.0 as usize, placements)?;
            let after = place(before, moved.translation, moved.rotation, moved.scale)?;
            placements[moved.object.0 as usize] = after;
            Ok((object_id(moved.object.0), after))
        })?;
        let queries = each("query", self.queries, |QueryEntry(query)| {
            query.object.map(|id| entry("object", id.index(), placements)).transpose()?;
            Ok(query)
        })?;
        let forces = each("force", self.forces, |ForceEntry { object, bond, force }| {
            let (object, bond) = (object.0, bond.0);
            require_id("bond", bond, graph_of(object as usize)?.bonds().len())?;
            require_non_negative("force", force)?;
            Ok((object_id(object), bond, force))
        })?;
        let loads = each("load", self.loads, |LoadEntry { object, point, force, fragment }| {
            let (count, fragment) =
                (graph_of(object.0 as usize)?.fragments().len(), fragment.map(|id| id.0));
            fragment.map_or(Ok(()), |id| require_id("fragment", id, count))?;
            let force = Force { point, force, fragment };
            force.validate().map(|()| (object_id(object.0), force))
        })?;
        Ok(Frame { moves, forces, loads, queries })
    }
}

impl RubbleEntry {
    fn build(self) -> Result<RubbleSettings> {
        let usual = RubbleSettings::default();
        let settings = RubbleSettings {
            capacity: self.capacity.map_or(usual.capacity, |capacity| capacity.0),
            cell: self.cell.unwrap_or(usual.cell),
            gravity: self.gravity,
            ground: self.ground,
            layers: self.layers.map_or(usual.layers, |layers| layers.0),
            friction: self.friction.unwrap_or(usual.friction),
            restitution: self.restitution.unwrap_or(usual.restitution),
            repose: self.repose.unwrap_or(usual.repose),
            burst: self.burst.unwrap_or(usual.burst),
            landing_speed: self.landing_speed.unwrap_or(usual.landing_speed),
        };
        settings.validate().map(|()| settings)
    }
}
