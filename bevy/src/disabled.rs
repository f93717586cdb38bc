//! A body with Bevy's `Disabled` is inert: no query reaches it, it shields nothing, and no load breaks it.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use crate::body::{self, DestructibleBody, Pieces};
use crate::destruction::Destruction;
use crate::entities::{self, has, insert};

/// What a disabled body's object gets back.
#[derive(Component, Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct Suspended {
    layers: u32,
    is_invulnerable: bool,
}

pub(crate) fn on_change<E: EntityEvent>(
    change: On<E, Disabled>,
    mut commands: Commands,
    bodies: Query<(), (Or<(With<DestructibleBody>, With<Pieces>)>, Allow<Disabled>)>,
) {
    let entity = change.event_target();
    if bodies.contains(entity) {
        commands.queue(move |world: &mut World| {
            // So that the pieces of the step in flight are there to be disabled too.
            crate::step::finish(world);
            follow(world, entity);
            let pieces = world.get::<Pieces>(entity).map_or(Vec::new(), |pieces| pieces.to_vec());
            pass_on(world, entity, pieces);
        });
    }
}

/// Suspends a body's object, or ends that, as the body is disabled or not.
pub(crate) fn follow(world: &mut World, entity: Entity) -> Option<()> {
    let object = world.get::<DestructibleBody>(entity)?.object();
    let (is_disabled, was) =
        (has::<Disabled>(world, entity), world.get::<Suspended>(entity).copied());
    let mut destruction = world.resource_mut::<Destruction>();
    let now = Suspended {
        layers: destruction.scene().layers(object).ok()?,
        is_invulnerable: destruction.is_invulnerable(object).ok()?,
    };
    let set = if is_disabled { Suspended { layers: 0, is_invulnerable: true } } else { was? };
    destruction.set_layers(object, set.layers).ok()?;
    destruction.set_invulnerable(object, set.is_invulnerable).ok()?;
    destruction.needs_meshes = true;
    match is_disabled {
        true => insert(world, entity, was.unwrap_or(now)),
        false => entities::remove::<Suspended>(world, entity),
    }
    pass_on(world, entity, body::parts(world, entity));
    Some(())
}

fn pass_on(world: &mut World, from: Entity, to: Vec<Entity>) {
    for other in to {
        match has::<Disabled>(world, from) {
            true => insert(world, other, Disabled),
            false => entities::remove::<Disabled>(world, other),
        }
    }
}
