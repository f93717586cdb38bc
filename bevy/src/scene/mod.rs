//! Models from glTF scenes. Bevy loads and draws the file, and the library imports it too, for the graph.

mod file;
mod nodes;
mod parts;

use std::sync::Arc;

use bevy::asset::LoadState;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, Task, futures::check_ready};
use bevy::world_serialization::{WorldInstance, WorldInstanceReady};
pub(crate) use nodes::finish;
use shockfront::author::{Import, Imported, scaled};

use crate::destructible::{Destructible, Source};
use crate::error::Error;
use crate::instance::Instance;
use crate::model::Model;

/// By scene and settings, for as long as the scene is loaded. `Import` has no equality, so its text stands in.
#[derive(Resource, Default)]
struct Imports(HashMap<(AssetId<WorldAsset>, String), Progress>);

enum Progress {
    Reading(Task<Result<Imported, Error>>),
    Done(Result<Arc<Model>, Error>),
}

pub(crate) fn build(app: &mut App) {
    app.init_resource::<Imports>()
        .register_type::<nodes::NodeIndex>()
        .add_observer(start_again)
        .add_systems(
            Last,
            forget_stale.run_if(resource_exists::<Messages<AssetEvent<WorldAsset>>>),
        );
}

/// A scene that is spawned again, after a hot reload or with another handle, makes a new destructible.
fn start_again(
    ready: On<WorldInstanceReady>,
    mut commands: Commands,
    destructibles: Query<&Destructible, With<Instance>>,
) {
    if let Ok(destructible @ Destructible { source: Source::Scene(_), .. }) =
        destructibles.get(ready.entity)
    {
        commands.entity(ready.entity).try_insert(destructible.clone());
    }
}

fn forget_stale(mut events: MessageReader<AssetEvent<WorldAsset>>, mut imports: ResMut<Imports>) {
    for event in events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Unused { id } = event {
            imports.0.retain(|(asset, _), _| asset != id);
        }
    }
}

/// The model of an entity's scene and the entities that draw it, or `None` while it loads.
pub(crate) fn model(
    world: &mut World,
    entity: Entity,
    import: Import,
) -> Result<Option<(Arc<Model>, Vec<Entity>)>, Error> {
    let refuse = |cause: &str| Error::Scene(cause.to_owned());
    let root = world.get::<WorldAssetRoot>(entity);
    let id = root.ok_or_else(|| refuse("the entity has no `WorldAssetRoot`"))?.id();
    let server = world.get_resource::<AssetServer>().cloned();
    let (server, path) = server
        .and_then(|server| Some((server.clone(), server.get_path(id)?.into_owned())))
        .ok_or_else(|| refuse("it was not loaded from a file"))?;
    if let LoadState::Failed(error) = server.load_state(id) {
        return Err(refuse(&error.to_string()));
    }
    let within = |error: Error| match error {
        Error::Scene(cause) => Error::Scene(format!("{path}: {cause}")),
        other => Error::Scene(format!("{path}: {other}")),
    };
    let spawner = world.get_resource::<WorldInstanceSpawner>();
    let instance = world.get::<WorldInstance>(entity).zip(spawner);
    let Some((instance, spawner)) = instance.filter(|pair| pair.1.instance_is_ready(**pair.0))
    else {
        return Ok(None);
    };
    let primitives = nodes::primitives(world, spawner.iter_instance_entities(**instance));

    let key = (id, format!("{import:?}"));
    let progress = world.resource_mut::<Imports>().0.remove(&key).unwrap_or_else(|| {
        Progress::Reading(AsyncComputeTaskPool::get().spawn(file::import(
            server,
            path.clone(),
            import,
        )))
    });
    let progress = match progress {
        Progress::Reading(mut task) => match check_ready(&mut task) {
            None => Progress::Reading(task),
            Some(imported) => Progress::Done(imported.and_then(|imported| {
                imported.messages().for_each(|warning| warn!("{path}: {warning}"));
                build_model(world, entity, &imported, &primitives).map(Arc::new)
            })),
        },
        done => done,
    };
    let model = if let Progress::Done(model) = &progress { Some(model.clone()) } else { None };
    world.resource_mut::<Imports>().0.insert(key, progress);
    let templates = || primitives.iter().map(|primitive| primitive.entity).collect();
    Ok(model.transpose().map_err(within)?.map(|model| (model, templates())))
}

fn build_model(
    world: &mut World,
    root: Entity,
    imported: &Imported,
    primitives: &[nodes::Primitive],
) -> Result<Model, Error> {
    let meshes = parts::meshes(world, &imported.sources, primitives)?;
    let graph = match nodes::is_turned(world, root, primitives) {
        true => scaled(&imported.graph, [-1.0, 1.0, -1.0])?,
        false => imported.graph.clone(),
    };
    Model::new(graph, meshes)
}
