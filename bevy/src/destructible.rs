//! The component that a game spawns.

use std::fmt;
use std::sync::Arc;

use bevy::asset::AssetPath;
use bevy::prelude::*;
use shockfront::author::{Assembly, Asset, Fracture, Fractured, Part};
use shockfront::{Graph, Material};

use crate::model::{Source, Surface};

/// Makes an entity breakable. Its model is built in the background, and then it gets meshes, colliders, a mass and
/// a rigid body. Its large pieces become entities, and its small ones rubble.
///
/// Clones share one model, so clone it to spawn many. Inserting it again mends the entity.
/// Removing it, or despawning the entity, takes the pieces away too. If it is refused, a
/// [`DestructionError`](crate::DestructionError) says why.
#[derive(Component, Reflect, Clone)]
#[component(immutable)]
#[reflect(opaque, Component, Clone, Debug)]
#[require(Transform, Visibility)]
pub struct Destructible {
    pub(crate) origin: Origin,
    pub(crate) material: Material,
    pub(crate) anchors_below: Option<f32>,
    looks: Vec<Look>,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Source(Arc<Source>),
    #[cfg(feature = "gltf")]
    Scene(shockfront::author::Import),
}

/// The components for a surface's meshes. A closure hides their type, and so the renderer.
#[derive(Clone)]
pub(crate) struct Look {
    surface: Surface,
    pub insert: Arc<dyn Fn(&mut EntityWorldMut) + Send + Sync>,
}

impl Destructible {
    fn new(origin: Origin) -> Self {
        Self { origin, material: Material::CONCRETE, anchors_below: None, looks: Vec::new() }
    }

    fn of(source: Source) -> Self {
        Self::new(Origin::Source(Arc::new(source)))
    }

    /// A shape, which is fractured when it is first spawned.
    pub fn shape(recipe: Fracture) -> Self {
        Self::of(Source::Recipe(recipe))
    }

    /// A shape that is in cells already, such as a brick wall or a wall with a door.
    pub fn cells(cells: Fractured) -> Self {
        Self::of(Source::Cells(cells))
    }

    /// Any graph with solids, such as a welded building. The solids are what is drawn.
    pub fn graph(graph: Graph) -> Self {
        Self::of(Source::Solids(graph))
    }

    /// A graph with its own meshes and materials.
    pub fn asset(asset: Asset) -> Self {
        Self::of(Source::Asset(asset))
    }

    /// A baked `.shock` file among the game's assets or, with the `gltf` feature, a pre-fractured model.
    pub fn file(path: impl Into<AssetPath<'static>>) -> Self {
        Self::of(Source::File(path.into()))
    }

    /// A model in one piece among the game's assets. `recipe` sets how it is fractured as it loads.
    #[cfg(feature = "gltf")]
    pub fn fractured(
        path: impl Into<AssetPath<'static>>,
        recipe: impl Fn(Fracture) -> Fracture + Send + Sync + 'static,
    ) -> Self {
        Self::of(Source::WholeFile(path.into(), Box::new(recipe)))
    }

    /// What `assemble` makes of these parts, welded into one. Each part brings its model and its
    /// [material](Self::with_material). A [scene](Self::scene) cannot be one.
    pub fn kit<const N: usize>(
        parts: [Self; N],
        assemble: impl Fn([&Part; N]) -> Assembly + Send + Sync + 'static,
    ) -> Self {
        let parts = parts.map(|part| Some((part.source()?.clone(), part.material)));
        let assemble = move |parts: &[Part]| assemble(std::array::from_fn(|at| &parts[at]));
        Self::of(Source::Kit(parts.into(), Box::new(assemble)))
    }

    /// The pre-fractured glTF scene of this entity's `WorldAssetRoot`, with the file's anchors and materials.
    #[cfg(feature = "gltf")]
    pub fn scene() -> Self {
        Self::scene_with(shockfront::author::Import::new())
    }

    /// [`Self::scene`] with a gap or a split of your own. Leave the unit and the axes alone, as Bevy does.
    #[cfg(feature = "gltf")]
    pub fn scene_with(import: shockfront::author::Import) -> Self {
        Self::new(Origin::Scene(import))
    }

    /// What it is made of, in place of [`Material::CONCRETE`]. A fragment's own material wins, and unset
    /// fields come from the [world](crate::Destruction).
    pub fn with_material(self, material: Material) -> Self {
        Self { material, ..self }
    }

    /// Also anchors the fragments that reach down to this height, in the entity's own space.
    pub fn with_anchors_below(self, height: f32) -> Self {
        Self { anchors_below: Some(height), ..self }
    }

    /// The components for its meshes, usually a `MeshMaterial3d`, in place of the model's materials. A scene keeps its own.
    pub fn with_outer(self, look: impl Bundle + Clone) -> Self {
        self.with_look(Surface { material_id: None, is_inner: false }, look)
    }

    /// The same for the faces that show only once it breaks. Without it they look like the outer ones.
    pub fn with_inner(self, look: impl Bundle + Clone) -> Self {
        self.with_look(Surface { material_id: None, is_inner: true }, look)
    }

    /// The same for the fragments to which the graph gives a material with this [`id`](Material::id).
    pub fn with_faces_of(
        self,
        material_id: u32,
        outer: impl Bundle + Clone,
        inner: impl Bundle + Clone,
    ) -> Self {
        let surface = |is_inner| Surface { material_id: Some(material_id), is_inner };
        self.with_look(surface(false), outer).with_look(surface(true), inner)
    }

    fn with_look(mut self, surface: Surface, look: impl Bundle + Clone) -> Self {
        let insert = Arc::new(move |entity: &mut EntityWorldMut| _ = entity.insert(look.clone()));
        self.looks.push(Look { surface, insert });
        self
    }

    pub(crate) fn look(&self, surface: Surface) -> Option<&Look> {
        let of_any_material = Surface { material_id: None, ..surface };
        [surface, of_any_material, Surface { is_inner: false, ..of_any_material }]
            .into_iter()
            .find_map(|wanted| self.looks.iter().rfind(|look| look.surface == wanted))
    }

    pub(crate) fn looks_like(&self, other: &Self) -> bool {
        let address = |look: &Look| Arc::as_ptr(&look.insert).addr();
        self.looks.iter().map(address).eq(other.looks.iter().map(address))
    }

    /// `None` for a scene.
    pub(crate) fn source(&self) -> Option<&Arc<Source>> {
        match &self.origin {
            Origin::Source(source) => Some(source),
            #[cfg(feature = "gltf")]
            Origin::Scene(_) => None,
        }
    }
}

impl fmt::Debug for Destructible {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Destructible")
            .field("material", &self.material)
            .field("anchors_below", &self.anchors_below)
            .finish_non_exhaustive()
    }
}
