//! What the plugin keeps on a destructible, for it and for its pieces.

use std::sync::Arc;

use avian3d::prelude::RigidBody;
use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use shockfront::{GraphId, Placement};

use crate::destruction::Destruction;
use crate::draw::Drawn;
use crate::error::Error;
use crate::identity::Identity;
use crate::model::Model;

/// Scales that come out of a matrix differ by rounding.
pub(crate) const SCALE_TOLERANCE: f32 = 1e-4;

#[derive(Component)]
#[component(on_discard = forget)]
pub(crate) struct Instance {
    pub model: Arc<Model>,
    pub identity: Identity,
    /// Where it was spawned or last mended, in the world.
    pub placed: Transform,
    /// Its model's, in the library's world. On a client it has none until the server has it too.
    pub graph: Option<GraphId>,
    /// The kind of body that the game gave it.
    pub own_kind: Option<RigidBody>,
    pub began_anchored: bool,
    /// Its parent and its transform, if it has fallen off the body that carried it.
    pub former_seat: Option<(Entity, Transform)>,
    /// The game's entities that ride on its fragments.
    pub riders: Vec<Entity>,
    pub drawn: Drawn,
}

fn forget(mut world: DeferredWorld, context: HookContext) {
    let Some(&Instance { identity, graph, .. }) = world.get(context.entity) else { return };
    if let Some(mut destruction) = world.get_resource_mut::<Destruction>() {
        destruction.destructibles.remove(&identity.key);
        destruction.despawned.insert(identity.key, identity);
        destruction.abandoned_graphs.extend(graph);
    }
}

impl Instance {
    /// That of an entity whose origin is at a point of the graph.
    pub fn transform(&self, placement: Placement, origin: Vec3) -> Transform {
        Transform {
            translation: placement.to_world(origin).into(),
            rotation: Quat::from_array(placement.rotation),
            scale: self.model.stretch * placement.scale,
        }
    }
}

/// The living destructibles, disabled or not, in the order of their keys.
pub(crate) fn all(world: &World) -> impl Iterator<Item = (Entity, &Instance)> {
    let entities = world.resource::<Destruction>().destructibles.values();
    entities.filter_map(|&entity| Some((entity, world.get(entity)?)))
}

/// Gives a destructible the key by which a save or a server knows it.
pub(crate) fn rename(world: &mut World, entity: Entity, key: u64) {
    let Some(mut instance) = world.get_mut::<Instance>(entity) else { return };
    let old = std::mem::replace(&mut instance.identity.key, key);
    let identity = instance.identity;
    world.entity_mut(entity).insert(identity);
    let destructibles = &mut world.resource_mut::<Destruction>().into_inner().destructibles;
    destructibles.remove(&old);
    destructibles.insert(key, entity);
}

/// Removes from the library's world what has lost its entity. No step may be in flight.
pub(crate) fn remove_abandoned(world: &mut World) {
    let mut destruction = world.resource_mut::<Destruction>();
    let objects = std::mem::take(&mut destruction.abandoned_objects);
    let mut graphs = std::mem::take(&mut destruction.abandoned_graphs);
    if destruction.is_client || (objects.is_empty() && graphs.is_empty()) {
        return;
    }
    // An object may have been crushed meanwhile.
    objects.into_iter().for_each(|object| _ = destruction.remove_object(object));
    if graphs.is_empty() {
        return;
    }
    // A destructible that is all rubble has no object, and still needs its graph.
    all(world).filter_map(|(_, it)| it.graph).for_each(|graph| _ = graphs.remove(&graph));
    let Destruction { world, owners, destructibles, .. } =
        world.resource_mut::<Destruction>().into_inner();
    graphs.into_iter().for_each(|graph| _ = world.remove_graph(graph));
    owners.retain(|_, owner| destructibles.contains_key(&owner.key));
}

/// What is left of a scale once that along x is taken out.
pub(crate) fn stretch_of(scale: Vec3) -> Result<Vec3, Error> {
    if !scale.is_finite() || scale.min_element() <= 0.0 {
        return Err(Error::Scale(scale));
    }
    let stretch = scale / scale.x;
    Ok(if stretch.abs_diff_eq(Vec3::ONE, SCALE_TOLERANCE) { Vec3::ONE } else { stretch })
}
