//! Destructible glTF scenes. Bevy loads the file for its materials, and the library imports it for the rest.

use std::sync::Arc;

use bevy::asset::{LoadContext, LoadState};
use bevy::gltf::extensions::{
    ErasedGltfExtensionHandler, GltfExtensionHandler, GltfExtensionHandlers,
};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceReady};
use shockfront::author::Import;

use crate::destructible::{Destructible, Origin};
use crate::entities::lineage;
use crate::error::Error;
use crate::instance::Instance;
use crate::model::Source;
use crate::register::Templates;

/// By scene and settings, for as long as the scene is loaded. `Import` has no equality, so its text stands in.
#[derive(Resource, Default)]
struct Sources(HashMap<(AssetId<WorldAsset>, String), Arc<Source>>);

/// On each of a scene's meshes: its material's position in the file. Names need not be unique.
#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component, Clone)]
struct MaterialNumber(Option<usize>);

struct NumberMaterials;

impl GltfExtensionHandler for NumberMaterials {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(Self)
    }

    fn on_spawn_mesh_and_material(
        &mut self,
        _: &mut LoadContext<'_>,
        _: &gltf::Primitive,
        _: &gltf::Mesh,
        material: &gltf::Material,
        entity: &mut EntityWorldMut,
        _: &str,
    ) {
        entity.insert(MaterialNumber(material.index()));
    }
}

pub(crate) fn build(app: &mut App) {
    let has_scenes = resource_exists::<Messages<AssetEvent<WorldAsset>>>;
    app.init_resource::<Sources>()
        .register_type::<MaterialNumber>()
        .add_observer(start_again)
        .add_systems(Last, forget_stale.run_if(has_scenes));
}

pub(crate) fn finish(app: &mut App) {
    if let Some(handlers) = app.world().get_resource::<GltfExtensionHandlers>() {
        bevy::tasks::block_on(handlers.0.write()).push(Box::new(NumberMaterials));
    }
}

/// A scene that is spawned again, after a hot reload or with another handle, makes a new destructible.
fn start_again(
    ready: On<WorldInstanceReady>,
    mut commands: Commands,
    destructibles: Query<&Destructible, With<Instance>>,
) {
    if let Ok(destructible @ Destructible { origin: Origin::Scene(_), .. }) =
        destructibles.get(ready.entity)
    {
        commands.entity(ready.entity).try_insert(destructible.clone());
    }
}

fn forget_stale(mut events: MessageReader<AssetEvent<WorldAsset>>, mut sources: ResMut<Sources>) {
    for event in events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Unused { id } = event {
            sources.0.retain(|(asset, _), _| asset != id);
        }
    }
}

/// The source of an entity's scene and the entities of its meshes, or `None` while Bevy loads it.
pub(crate) fn source(
    world: &mut World,
    entity: Entity,
    import: Import,
) -> Result<Option<(Arc<Source>, Templates)>, Error> {
    let refuse = |cause: &str| Error::Scene(cause.to_owned());
    let root = world.get::<WorldAssetRoot>(entity);
    let id = root.ok_or_else(|| refuse("the entity has no `WorldAssetRoot`"))?.id();
    let (server, path) = world
        .get_resource::<AssetServer>()
        .and_then(|server| Some((server, server.get_path(id)?.into_owned())))
        .ok_or_else(|| refuse("it was not loaded from a file"))?;
    if let LoadState::Failed(error) = server.load_state(id) {
        return Err(refuse(&error.to_string()));
    }
    let spawner = world.get_resource::<WorldInstanceSpawner>();
    let instance = world.get::<WorldInstance>(entity).zip(spawner);
    let Some((instance, spawner)) = instance.filter(|pair| pair.1.instance_is_ready(**pair.0))
    else {
        return Ok(None);
    };
    let numbered = |mesh| Some((mesh, world.get::<MaterialNumber>(mesh)?.0));
    let mut meshes =
        Vec::from_iter(spawner.iter_instance_entities(**instance).filter_map(numbered));
    meshes.sort();

    // `GltfConvertCoordinates` can give the whole scene a half turn.
    let chain = meshes.iter().take(1).flat_map(|mesh| lineage(world, mesh.0));
    let top = chain.take_while(|&node| node != entity).last();
    let top = top.and_then(|top| world.get::<Transform>(top));
    let is_turned = top.is_some_and(|transform| transform.rotation.w.abs() < 0.5);
    let mut sources = world.resource_mut::<Sources>();
    let source = sources.0.entry((id, format!("{import:?}")));
    let source = source.or_insert_with(|| Arc::new(Source::Scene { path, import, is_turned }));
    Ok(Some((source.clone(), meshes)))
}
