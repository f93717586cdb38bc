//! From a new `Destructible` to an object with a body, and back when it is removed.

use std::sync::{Arc, Weak};

use avian3d::prelude::RigidBody;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use shockfront::{ObjectId, Placement};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::body::{self, Pieces};
use crate::destructible::{Destructible, Shape, Source};
use crate::destruction::Destruction;
use crate::draw::{self, ShapeMesh};
use crate::error::{Error, logged};
use crate::instance::{Instance, stretch_of, transform_within};
use crate::model::Model;
use crate::shape;

/// On a destructible that has yet to be added to the world.
#[derive(Component)]
pub(crate) struct Waiting;

/// The model of each living shape, by the shape's address, which the weak pointer keeps from being reused.
#[derive(Resource, Default)]
pub(crate) struct ShapeModels(HashMap<usize, (Weak<Shape>, Arc<Model>)>);

pub(crate) fn on_insert(insert: On<Insert, Destructible>, mut commands: Commands) {
    commands.entity(insert.entity).try_insert(Waiting);
}

pub(crate) fn on_discard(discard: On<Discard, Destructible>, mut commands: Commands) {
    let entity = discard.entity;
    commands.queue(move |world: &mut World| release(world, entity));
}

/// Takes away all that the plugin gave a destructible.
pub(crate) fn release(world: &mut World, entity: Entity) {
    let Some(instance) = world.get::<Instance>(entity) else { return };
    let (templates, own_kind) = (instance.templates.clone(), instance.own_kind);
    world.entity_mut(entity).despawn_related::<Pieces>();
    body::remove(world, entity);
    draw::mend(world, entity);
    for template in templates {
        if world.get::<ShapeMesh>(template).is_some() {
            world.despawn(template);
        }
    }
    _ = world.get_entity_mut(entity).map(|mut found| _ = found.remove::<Instance>());
    if let Some(kind) = own_kind {
        draw::insert(world, entity, kind);
    }
}

/// Adds each waiting destructible whose model is ready.
pub(crate) fn register(world: &mut World) {
    let waiting: Vec<_> = world.query_filtered::<Entity, With<Waiting>>().iter(world).collect();
    for entity in waiting {
        let added = match world.get::<Destructible>(entity).cloned() {
            Some(destructible) => try_add(world, entity, &destructible),
            None => Some(Ok(())),
        };
        let Some(result) = added else { continue };
        _ = world.get_entity_mut(entity).map(|mut found| _ = found.remove::<Waiting>());
        if let Err(error) = result {
            world.write_message(logged(Some(entity), error));
        }
    }
    world.resource_mut::<ShapeModels>().0.retain(|_, (shape, _)| shape.strong_count() > 0);
}

/// `None` while its scene loads.
fn try_add(
    world: &mut World,
    entity: Entity,
    destructible: &Destructible,
) -> Option<Result<(), Error>> {
    let model = match &destructible.source {
        Source::Shape(shape) => shape_model(world, shape).map(|model| (model, Vec::new())),
        #[cfg(feature = "gltf")]
        Source::Scene(import) => crate::scene::model(world, entity, *import).transpose()?,
    };
    Some(model.and_then(|(model, templates)| add(world, entity, destructible, model, templates)))
}

fn shape_model(world: &mut World, shape: &Arc<Shape>) -> Result<Arc<Model>, Error> {
    let address = Arc::as_ptr(shape).addr();
    if let Some((_, model)) = world.resource::<ShapeModels>().0.get(&address) {
        return Ok(model.clone());
    }
    let model = Arc::new(shape::model(shape, world.get_resource_mut().as_deref_mut())?);
    world.resource_mut::<ShapeModels>().0.insert(address, (Arc::downgrade(shape), model.clone()));
    Ok(model)
}

fn add(
    world: &mut World,
    entity: Entity,
    destructible: &Destructible,
    model: Arc<Model>,
    mut templates: Vec<Entity>,
) -> Result<(), Error> {
    let (scale, rotation, translation) = decomposed(transform_within(world, entity, None))?;
    let stretch = stretch_of(scale)?;
    let graph = match stretch {
        Vec3::ONE => model.graph.clone(),
        _ => shockfront::author::scaled(&model.graph, stretch)?,
    };
    let placement = Placement::at(translation).with_rotation(rotation).with_scale(scale.x);

    let mut destruction = world.resource_mut::<Destruction>();
    let id =
        destruction.find_graph(&graph).map_or_else(|| destruction.add_graph(graph.clone()), Ok)?;
    let object = destruction.add_object(id, placement).map_err(Error::from).and_then(|object| {
        let result = configure(&mut destruction, object, destructible, &model);
        result.map(|()| object).inspect_err(|_| _ = destruction.remove_object(object))
    });
    let object = object.inspect_err(|_| destruction.abandoned_graphs.push(graph.clone()))?;
    let began_anchored = destruction.contents(object)?.anchored;
    let numbers =
        [translation.extend(0.0), rotation.into(), scale.extend(0.0)].map(<[f32; 4]>::from);
    let mut key = xxh3_64_with_seed(bytemuck::bytes_of(&numbers), model.hash);
    while !destruction.keys.insert(key) {
        key = key.wrapping_add(1);
    }

    for (surface, mesh) in &model.meshes.whole {
        let mut whole =
            world.spawn((ShapeMesh, Mesh3d(mesh.clone()), Visibility::default(), ChildOf(entity)));
        templates.push(whole.id());
        if let Some(look) = destructible.look(*surface) {
            (look.insert)(&mut whole);
        }
    }
    let (own_kind, drawn) = (world.get::<RigidBody>(entity).copied(), Vec::new());
    let instance =
        Instance { model, graph, stretch, key, own_kind, began_anchored, templates, drawn };
    draw::insert(world, entity, instance);
    body::rebuild(world, entity, entity, object);
    Ok(())
}

/// Scale, rotation and translation. glam may assert that the matrix is not singular.
fn decomposed(transform: GlobalTransform) -> Result<(Vec3, Quat, Vec3), Error> {
    stretch_of(transform.scale())?;
    Ok(transform.to_scale_rotation_translation())
}

fn configure(
    world: &mut shockfront::World,
    object: ObjectId,
    destructible: &Destructible,
    model: &Model,
) -> Result<(), Error> {
    world.set_object_material(object, destructible.material)?;
    let Some(height) = destructible.anchors_below else { return Ok(()) };
    if height.is_nan() {
        return Err(Error::AnchorHeight);
    }
    let anchors = model.graph.anchors().iter().copied().chain(model.fragments_below(height));
    Ok(world.set_anchors(object, anchors)?)
}
