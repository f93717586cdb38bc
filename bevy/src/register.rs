//! From a new `Destructible` to an object with a body, and back when it is removed.

use std::sync::Arc;

use avian3d::prelude::RigidBody;
use bevy::prelude::*;
use shockfront::{GraphId, ObjectId, Placement};

use crate::body::{self, Pieces};
use crate::destructible::{Destructible, Origin};
use crate::destruction::{Destruction, Owner};
use crate::entities::{self, has, insert, lineage};
use crate::error::{Error, logged};
use crate::identity::{DestructibleId, Identity};
use crate::instance::{self, Instance, stretch_of};
use crate::model::{self, Model};
use crate::net::DestructionClient;
use crate::settings::DestructionSettings;
use crate::weapons::Weapon;
use crate::{draw, riders, step};

/// The most weapons that are kept for a shape that is being fractured.
const MAX_MISSED: usize = 256;

/// On a destructible that has yet to be added to the world.
#[derive(Component, Default)]
pub(crate) struct Waiting {
    missed: Vec<Weapon>,
}

/// A scene's meshes, each with the position of its material in the file.
pub(crate) type Templates = Vec<(Entity, Option<usize>)>;

pub(crate) fn on_insert(insert: On<Insert, Destructible>, mut commands: Commands) {
    commands.entity(insert.entity).try_insert(Waiting::default());
}

pub(crate) fn on_discard(discard: On<Discard, Destructible>, mut commands: Commands) {
    let entity = discard.entity;
    commands.queue(move |world: &mut World| release(world, entity));
}

impl Waiting {
    /// Keeps weapons for when it is ready, so that a shape can be hit in the frame that spawns it.
    pub fn miss(&mut self, weapons: &[Weapon]) {
        let at_anything = weapons.iter().filter(|weapon| weapon.query.object.is_none());
        self.missed.extend(at_anything.take(MAX_MISSED - self.missed.len()));
    }
}

/// Takes away all that the plugin gave a destructible.
pub(crate) fn release(world: &mut World, entity: Entity) {
    let Some(&Instance { own_kind, former_seat, .. }) = world.get(entity) else { return };
    riders::send_home(world, entity);
    world.entity_mut(entity).despawn_related::<Pieces>();
    body::remove(world, entity);
    draw::remove_meshes(world, entity);
    entities::remove::<Instance>(world, entity);
    if let Some(kind) = own_kind {
        insert(world, entity, kind);
    }
    if let Some((parent, transform)) = former_seat.filter(|seat| has::<Transform>(world, seat.0)) {
        insert(world, entity, (ChildOf(parent), transform));
    }
}

pub(crate) fn register(world: &mut World) {
    add_ready(world, world.resource::<DestructionSettings>().waits_for_models);
}

/// Adds each waiting destructible whose model is ready, and says whether any is left.
pub(crate) fn add_ready(world: &mut World, waits: bool) -> bool {
    let mut waiting: Vec<_> = world.query_filtered::<Entity, With<Waiting>>().iter(world).collect();
    // Parents come first, since a child may ride on one.
    waiting.sort_by_cached_key(|&entity| lineage(world, entity).count());
    waiting.retain(|&entity| {
        let Some(result) = try_add(world, entity, waits).transpose() else { return true };
        entities::remove::<Waiting>(world, entity);
        if let Err(error) = result {
            world.write_message(logged(Some(entity), error));
        }
        false
    });
    world.resource_mut::<model::Models>().forget_unused();
    !waiting.is_empty()
}

/// `None` while it loads.
fn try_add(world: &mut World, entity: Entity, waits: bool) -> Result<Option<()>, Error> {
    let Some(destructible) = world.get::<Destructible>(entity).cloned() else {
        return Ok(Some(()));
    };
    let global = entities::global_transform(world, entity);
    // glam may assert that the matrix is not singular.
    let stretch = stretch_of(global.scale())?;
    let (source, templates) = match &destructible.origin {
        Origin::Source(source) => (source.clone(), Templates::new()),
        #[cfg(feature = "gltf")]
        Origin::Scene(import) => match crate::scene::source(world, entity, *import)? {
            Some(found) => found,
            None => return Ok(None),
        },
    };
    let Some(model) = model::get(world, &source, stretch, waits)? else { return Ok(None) };
    if lineage(world, entity).skip(1).any(|parent| has::<Waiting>(world, parent)) {
        return Ok(None);
    }
    // Adding an object would wait for the step anyway, and a mended one must first lose its old graph.
    if world.resource::<Destruction>().submitted.is_some() {
        step::finish(world);
    }
    instance::remove_abandoned(world);
    if has::<Destructible>(world, entity) {
        add(world, entity, &destructible, (model, templates), global.compute_transform())?;
    }
    Ok(Some(()))
}

fn add(
    world: &mut World,
    entity: Entity,
    destructible: &Destructible,
    (model, templates): (Arc<Model>, Templates),
    placed: Transform,
) -> Result<(), Error> {
    let mut identity = match (world.get::<Identity>(entity), world.get::<DestructibleId>(entity)) {
        (Some(&earlier), None) if earlier.model == model.hash => earlier,
        (_, id) => Identity::new(model.hash, placed, id.copied()),
    };
    while world.resource::<Destruction>().destructibles.contains_key(&identity.key) {
        if let Some(&DestructibleId(id)) = world.get(entity) {
            return Err(Error::RepeatedId(id));
        }
        identity.key = identity.key.wrapping_add(1);
    }
    let anchors = destructible.anchors_below.map(|height| model.anchors(height)).transpose()?;
    let began_anchored = !anchors.as_deref().unwrap_or(model.graph().anchors()).is_empty();
    let added = if let Some(mut client) = world.get_resource_mut::<DestructionClient>() {
        client.learn(model.content_hash, model.graph());
        client.bind_again();
        None
    } else {
        let graph = graph_for(world, destructible, &model)?;
        let mut destruction = world.resource_mut::<Destruction>();
        let object = add_object(&mut destruction, graph, placed, destructible, anchors);
        Some((graph, object.inspect_err(|_| _ = destruction.abandoned_graphs.insert(graph))?))
    };

    let mut destruction = world.resource_mut::<Destruction>();
    destruction.destructibles.insert(identity.key, entity);
    destruction.despawned.remove(&identity.key);
    let instance = Instance {
        model,
        identity,
        placed,
        graph: added.map(|added| added.0),
        own_kind: world.get::<RigidBody>(entity).copied(),
        began_anchored,
        former_seat: None,
        riders: Vec::new(),
        drawn: default(),
    };
    insert(world, entity, (instance, identity));
    draw::add_meshes(world, entity, templates);
    if let Some((_, object)) = added {
        let missed = world.get_mut::<Waiting>(entity).map(|mut it| std::mem::take(&mut it.missed));
        let mut destruction = world.resource_mut::<Destruction>();
        destruction.owners.insert(object, Owner { key: identity.key, is_piece: false });
        destruction.queries.extend(missed.into_iter().flatten().map(|it| it.repeated_on(object)));
        body::rebuild(world, entity, entity, object);
    }
    Ok(())
}

/// Destructibles share a graph, and so its stress model. But the library draws the finer fragments of a graph's
/// objects together, so with those they must look alike too.
fn graph_for(world: &mut World, new: &Destructible, model: &Model) -> Result<GraphId, Error> {
    let looks_alike = |other| world.get(other).is_some_and(|other| new.looks_like(other));
    let shared = instance::all(world).find(|&(other, instance)| {
        instance.model.content_hash == model.content_hash
            && (model.levels.len() == 1 || looks_alike(other))
    });
    match shared.and_then(|(_, instance)| instance.graph) {
        Some(graph) => Ok(graph),
        None => Ok(world.resource_mut::<Destruction>().add_graph(model.graph().clone())?),
    }
}

fn add_object(
    world: &mut shockfront::World,
    graph: GraphId,
    Transform { translation, rotation, scale }: Transform,
    destructible: &Destructible,
    anchors: Option<Vec<u32>>,
) -> shockfront::Result<ObjectId> {
    let placement = Placement::at(translation).with_rotation(rotation).with_scale(scale.x);
    let object = world.add_object(graph, placement)?;
    let set = world.set_object_material(object, destructible.material);
    let set = set.and_then(|()| anchors.map_or(Ok(()), |all| world.set_anchors(object, all)));
    set.map(|()| object).inspect_err(|_| _ = world.remove_object(object))
}
