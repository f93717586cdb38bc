//! Level files: graphs, objects and frames of queries, as JSON.
//!
//! ```
//! use shockfront::{Backend, Engine, level::Level};
//!
//! let level = Level::from_json(
//!     r#"{"version": 1,
//!         "graphs": [{"fragments": [[0,0,0], [1,0,0]],
//!                     "bonds": [{"a": 0, "b": 1, "centroid": [0.5,0,0], "normal": [1,0,0], "area": 1}]}],
//!         "objects": [{"graph": 0}],
//!         "frames": [{"queries": [{"kind": "radial", "center": [0,0,0], "min_radius": 1, "max_radius": 2}]}]}"#,
//! )?;
//! let mut engine = Engine::new(Backend::Cpu)?;
//! assert_eq!(engine.evaluate(&level.scene()?, &level.frames[0].queries)?.len(), 1);
//! # Ok::<(), shockfront::Error>(())
//! ```

mod assembly;
mod census;
#[cfg(feature = "author")]
mod demolition;
#[cfg(feature = "author")]
mod district;
#[cfg(feature = "cli")]
mod export;
mod graph;
mod input;
mod json;
mod material;
mod model;
mod query;
#[cfg(feature = "author")]
pub(crate) mod rubble;
mod schema;
#[cfg(feature = "cli")]
mod standalone;
#[cfg(feature = "author")]
mod standard;
mod whole;
mod write;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use input::InputFile;
#[cfg(feature = "author")]
pub use standard::Standard;
pub use write::graph_to_json;
#[cfg(feature = "gltf")]
pub use write::imported_to_json;

/// What the `shockfront` command, a crate of its own, shares with the library. It is not part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli {
    pub use super::export::level_entry;
    pub use super::input::InputFile;
    pub use super::json::printable;
    pub use super::write::graph_entry;
    pub use crate::format::Format;
}

use crate::math::vector::Vec3;
use crate::{
    Budget, Changes, Engine, Error, Force, Graph, Joint, Limits, Material, ObjectId, Placement,
    Query, Result, RubbleSettings, Scene, StressSettings, World,
};

/// A level that has been read and checked.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Level {
    /// The assets.
    pub graphs: Vec<LevelGraph>,
    /// The objects. In [`Self::scene`], each handle's `index` is the object's position here.
    pub objects: Vec<LevelObject>,
    /// What happens, in order.
    pub frames: Vec<Frame>,
    /// The material of whatever sets none of its own.
    pub material: Material,
    /// The materials that the level names, without the presets.
    pub materials: BTreeMap<String, Material>,
    /// Bounds on pieces.
    pub budget: Budget,
    /// How long a frame is, in seconds; `None` for a world's default.
    pub time_step: Option<f32>,
    /// Without gravity, no stress is solved.
    pub gravity: Option<[f32; 3]>,
    /// How structures are solved.
    pub stress: StressSettings,
    /// Without it, debris is not simulated.
    pub rubble: Option<RubbleSettings>,
    /// The seed of the pieces' bursts.
    pub seed: u64,
    /// The limits that it was read under, and that its scene has.
    pub limits: Limits,
    /// Likely mistakes in its models and assemblies.
    pub warnings: Vec<String>,
}

/// One entry of a level's `graphs`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LevelGraph {
    /// A name for people; it may be empty.
    pub name: String,
    /// The graph.
    pub graph: Graph,
    /// The material of its objects.
    pub material: Material,
    /// The parts that it was welded from, if it is an assembly.
    pub parts: Vec<LevelPart>,
    /// Each fragment's mesh, if it is baked, was fractured or read with its `appearance`, or has such a part.
    #[cfg(feature = "author")]
    pub meshes: Option<std::sync::Arc<[crate::author::Mesh]>>,
}

impl LevelGraph {
    /// An entry with no material.
    pub fn new(name: impl Into<String>, graph: Graph) -> Self {
        Self {
            name: name.into(),
            graph,
            material: Material::default(),
            parts: Vec::new(),
            #[cfg(feature = "author")]
            meshes: None,
        }
    }
}

/// One entry of an assembly's `parts`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LevelPart {
    /// A position in [`Level::graphs`].
    pub graph: usize,
    /// From that graph's space to the assembly's, before any `scale` of the whole. A mirrored part's
    /// scale is negative.
    pub placement: Placement,
    /// The ids that its fragments have in the assembly, in their own order, less any that an opening took.
    pub fragments: Range<u32>,
}

/// One entry of a level's `objects`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LevelObject {
    /// A position in [`Level::graphs`].
    pub graph: usize,
    /// Where it starts.
    pub placement: Placement,
    /// Its layer mask.
    pub layers: u32,
    /// Its material.
    pub material: Material,
    /// The materials of single bonds.
    pub bond_materials: Vec<(u32, Material)>,
    /// Its anchored fragments, in place of its graph's.
    pub anchors: Option<Vec<u32>>,
}

impl LevelObject {
    /// An object on layer 1, with its graph's materials and anchors.
    pub fn new(graph: usize, placement: Placement) -> Self {
        let (material, bond_materials) = (Material::default(), Vec::new());
        Self { graph, placement, layers: 1, material, bond_materials, anchors: None }
    }
}

/// One entry of a level's `frames`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Frame {
    /// New placements, which take effect before the queries.
    pub moves: Vec<(ObjectId, Placement)>,
    /// The force reported on each (object, bond). Only a world has a use for them.
    pub forces: Vec<(ObjectId, u32, f32)>,
    /// The forces at points. Only a world with gravity has a use for them.
    pub loads: Vec<(ObjectId, Force)>,
    /// The queries of its step.
    pub queries: Vec<Query>,
}

impl Frame {
    /// Makes the moves, reports the forces and takes the step, in a world from [`Level::world`].
    ///
    /// # Errors
    /// As for [`World::step`] and [`Self::prepare`].
    pub fn step<'a>(&self, world: &'a mut World) -> Result<&'a Changes> {
        let queries = self.prepare(world)?;
        world.step(&queries)
    }

    /// Makes the moves and reports the forces, and returns the queries for a caller that takes the
    /// step itself. A move, force or query has no effect if its object has been crushed.
    ///
    /// # Errors
    /// The frame was edited, since it was read, into one that the world refuses.
    pub fn prepare(&self, world: &mut World) -> Result<Cow<'_, [Query]>> {
        let unless_gone = |result| match result {
            Err(Error::StaleObject(_)) => Ok(()),
            other => other,
        };
        for &(object, placement) in &self.moves {
            unless_gone(world.move_object(object, placement))?;
        }
        for &(object, bond, force) in &self.forces {
            unless_gone(world.report_force(Joint::Bond(object, bond), force))?;
        }
        for &(object, force) in &self.loads {
            unless_gone(world.apply_force(object, force))?;
        }
        let mut queries = Cow::from(&self.queries);
        for (index, query) in self.queries.iter().enumerate() {
            if query.object.is_some_and(|object| !world.scene().contains(object)) {
                // A query on no layer hits nothing, and keeps the numbers of those after it.
                queries.to_mut()[index] = Query::radial([0.0; 3], 0.0, 1.0).on_layers(0);
            }
        }
        Ok(queries)
    }
}

impl Level {
    /// Reads a level file under the default limits.
    ///
    /// # Errors
    /// The file cannot be read, is not a level of version 1, or holds something that a scene or an
    /// engine would refuse. The message names the item.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with_limits(path, Limits::default())
    }

    /// [`Self::load`] under other limits.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn load_with_limits(path: impl AsRef<Path>, limits: Limits) -> Result<Self> {
        InputFile::open(path.as_ref(), limits)?.level(false)
    }

    /// [`Self::load_with_limits`] for a stranger's level: every model and buffer must be inside the
    /// level's folder, named without `..`, and no symbolic link may lead out of it.
    ///
    /// # Errors
    /// As for [`Self::load`], or the level names a file that is not inside its folder.
    pub fn load_confined(path: impl AsRef<Path>, limits: Limits) -> Result<Self> {
        InputFile::open(path.as_ref(), limits)?.level(true)
    }

    /// Reads a level from JSON in UTF-8, or in UTF-16 with a byte-order mark.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_json_with_limits(json, Limits::default())
    }

    /// [`Self::from_json`] under other limits.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn from_json_with_limits(json: impl AsRef<[u8]>, limits: Limits) -> Result<Self> {
        InputFile::in_memory(json.as_ref(), limits).level(false)
    }

    /// The level's scene before its first frame, with the resistances that its materials give.
    ///
    /// # Errors
    /// The level was edited, since it was read, into one that a scene refuses.
    pub fn scene(&self) -> Result<Scene> {
        let mut scene = self.scene_without_materials()?;
        for (index, object) in (0..).zip(&self.objects) {
            let material = object.material.or(self.graphs[object.graph].material).or(self.material);
            if material.resistance.is_some() {
                scene.set_resistance(object_id(index), material.resistance)?;
            }
        }
        Ok(scene)
    }

    fn scene_without_materials(&self) -> Result<Scene> {
        let mut scene = Scene::with_limits(self.limits);
        let graphs = self.graphs.iter().map(|entry| scene.add_graph(entry.graph.clone()));
        let graphs = graphs.collect::<Result<Vec<_>>>()?;
        for (index, object) in self.objects.iter().enumerate() {
            let graph = entry("graph", object.graph, &graphs)
                .map_err(|error| error.within(format!("object {index}")))?;
            let id = scene.add_object(*graph, object.placement)?;
            scene.set_layers(id, object.layers)?;
        }
        Ok(scene)
    }

    /// The level's world before its first frame, with its materials, anchors, gravity, budget, rubble and seed.
    ///
    /// # Errors
    /// As for [`Self::scene`].
    pub fn world(&self, engine: Engine) -> Result<World> {
        let scene = self.scene_without_materials()?;
        let graphs: Vec<_> = scene.graphs().filter(|&id| scene.coarser_of(id).is_none()).collect();
        let objects: Vec<_> = scene.objects().collect();
        let mut world = World::from_scene(engine, scene);
        world.set_seed(self.seed);
        world.set_budget(self.budget)?;
        world.set_material(self.material)?;
        let is_set = |material: Material| material != Material::default();
        for (id, graph) in graphs.into_iter().zip(&self.graphs) {
            if is_set(graph.material) {
                world.set_graph_material(id, graph.material)?;
            }
        }
        for (id, object) in objects.into_iter().zip(&self.objects) {
            if is_set(object.material) {
                world.set_object_material(id, object.material)?;
            }
            for &(bond, material) in &object.bond_materials {
                world.set_bond_material(id, bond, material)?;
            }
            if let Some(anchors) = &object.anchors {
                world.set_anchors(id, anchors.iter().copied())?;
            }
        }
        if let Some(seconds) = self.time_step {
            world.set_time_step(seconds)?;
        }
        world.set_stress_settings(self.stress)?;
        world.set_gravity(self.gravity)?;
        world.set_rubble(self.rubble)?;
        Ok(world)
    }
}

/// Converts each entry of a list, and names the one that fails.
fn each<T, U>(kind: &str, list: Vec<T>, mut convert: impl FnMut(T) -> Result<U>) -> Result<Vec<U>> {
    let numbered = list.into_iter().enumerate();
    numbered
        .map(|(index, item)| convert(item).map_err(|error| error.within(format!("{kind} {index}"))))
        .collect()
}

fn entry<'a, T>(kind: &str, index: usize, list: &'a [T]) -> Result<&'a T> {
    list.get(index).ok_or_else(|| {
        let cause = format!("it does not exist: the level has {} {kind}s", list.len());
        Error::invalid(format!("{kind} {index}"), cause)
    })
}

/// The handle that a fresh scene gives to the object at this position.
fn object_id(index: u32) -> ObjectId {
    ObjectId::from_bits(index.into())
}

/// A placement that keeps the rotation and the scale of `before` where none is given.
fn place(
    before: Placement,
    translation: Vec3,
    rotation: Option<[f32; 4]>,
    scale: Option<f32>,
) -> Result<Placement> {
    let (rotation, scale) = (rotation.unwrap_or(before.rotation), scale.unwrap_or(before.scale));
    Placement { translation, rotation, scale }.validated()
}
