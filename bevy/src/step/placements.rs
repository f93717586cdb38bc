//! Tells the library's world where the bodies are, and which way is down.

use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use shockfront::Placement;

use crate::body::{self, DestructibleBody, PieceOf, Pieces};
use crate::destruction::Destruction;
use crate::error::{DestructionError, Error, logged};
use crate::instance::{Instance, SCALE_TOLERANCE, stretch_of};

/// In metres. A smaller move is not passed on.
const ROUNDING: f32 = 2e-5;

type Moved = Or<(Changed<Position>, Changed<Rotation>, Changed<GlobalTransform>)>;

/// Follows Avian's gravity, unless the game has given the library's world another.
pub(crate) fn follow_gravity(
    mut destruction: ResMut<Destruction>,
    gravity: Res<Gravity>,
    mut followed: Local<Option<Vec3>>,
    mut errors: MessageWriter<DestructionError>,
) {
    let last = followed.replace(gravity.0).unwrap_or(Gravity::default().0);
    if gravity.0 != last
        && destruction.gravity() == Some(last.into())
        && let Err(error) = destruction.set_gravity(Some(gravity.0.into()))
    {
        errors.write(logged(None, error));
    }
}

/// Gives the library's world the length of the physics step, whose contacts its next step feels.
pub(crate) fn follow_time(
    mut destruction: ResMut<Destruction>,
    time: Res<Time<Physics>>,
    mut errors: MessageWriter<DestructionError>,
) {
    if destruction.time_step() != time.delta_secs()
        && let Err(error) = destruction.set_time_step(time.delta_secs())
    {
        errors.write(logged(None, error));
    }
}

/// Anchored pieces stand on what their destructible stands on, so they go where it is moved.
pub(crate) fn carry_anchored_pieces(
    moved: Query<
        (&DestructibleBody, &Pieces, &Position, &Rotation, &GlobalTransform),
        (Moved, With<RigidBody>, Without<PieceOf>),
    >,
    mut pieces: Query<
        (&DestructibleBody, &mut Position, &mut Rotation, &mut Transform),
        (With<PieceOf>, With<RigidBody>),
    >,
) {
    for (_, children, position, rotation, global) in moved.iter().filter(|row| row.0.is_anchored())
    {
        let (mut children, scale) = (pieces.iter_many_mut(children.iter()), global.scale());
        while let Some((body, mut at, mut turn, mut transform)) = children.fetch_next() {
            let translation = position.0 + rotation.0 * body.origin * scale.x;
            let is_there = translation.abs_diff_eq(at.0, SCALE_TOLERANCE)
                && rotation.0.abs_diff_eq(turn.0, SCALE_TOLERANCE)
                && scale.abs_diff_eq(transform.scale, SCALE_TOLERANCE);
            if body.is_anchored() && !is_there {
                (at.0, *turn) = (translation, *rotation);
                *transform = Transform { translation, rotation: rotation.0, scale };
            }
        }
    }
}

pub(crate) fn move_objects(
    mut commands: Commands,
    mut destruction: ResMut<Destruction>,
    bodies: Query<
        (Entity, &DestructibleBody, &Position, &Rotation, &GlobalTransform),
        (Moved, With<RigidBody>),
    >,
    (carried, transforms): (
        Query<(Entity, &DestructibleBody), Without<RigidBody>>,
        TransformHelper,
    ),
    instances: Query<&Instance, Allow<Disabled>>,
    mut refused: Local<EntityHashSet>,
    mut errors: MessageWriter<DestructionError>,
) {
    refused.retain(|&entity| commands.get_entity(entity).is_ok());
    let bodies = bodies.iter().map(|(entity, body, position, rotation, global)| {
        (
            entity,
            body,
            Transform { translation: position.0, rotation: rotation.0, scale: global.scale() },
        )
    });
    // The `Position` of a child collider is a step behind.
    let carried = carried.iter().filter_map(|(entity, body)| {
        let global = transforms.compute_global_transform(entity).ok()?;
        Some((entity, body, stretch_of(global.scale()).map(|_| global.compute_transform()).ok()?))
    });
    for (entity, body, Transform { translation, rotation, scale }) in bodies.chain(carried) {
        let (object, destructible) = (body.object(), body.destructible());
        let (Ok(instance), Ok(before)) =
            (instances.get(destructible), destruction.scene().placement(object))
        else {
            continue;
        };
        let scale = uniform_scale(scale, instance.model.stretch, body.scale);
        let used = scale.clone().unwrap_or(body.scale);
        let at_origin = Placement::at(translation - rotation * body.origin * used);
        let placement = at_origin.with_rotation(rotation).with_scale(used);
        // Any move has rubble look for its floor again, and a server send the pose.
        let is_still = used == before.scale
            && Vec3::from(before.to_world(body.origin)).abs_diff_eq(translation, ROUNDING)
            && Quat::from_array(before.rotation).abs_diff_eq(rotation, ROUNDING / 10.0);
        let moved = if is_still { Ok(()) } else { destruction.move_object(object, placement) };
        if used != body.scale {
            commands.queue(move |world: &mut World| {
                _ = body::rebuild(world, destructible, entity, object)
            });
        }
        match scale.and(moved.map_err(Error::from)) {
            Ok(()) => _ = refused.remove(&entity),
            Err(error) if refused.insert(entity) => _ = errors.write(logged(Some(entity), error)),
            Err(_) => {}
        }
    }
}

/// The object's scale: the old one, unless it has changed by more than rounding.
fn uniform_scale(scale: Vec3, stretch: Vec3, old: f32) -> Result<f32, Error> {
    if !(stretch_of(scale)? / stretch).abs_diff_eq(Vec3::ONE, 2.0 * SCALE_TOLERANCE) {
        return Err(Error::Stretched(scale));
    }
    Ok(if (scale.x / old - 1.0).abs() > SCALE_TOLERANCE { scale.x } else { old })
}
