//! Tells the library's world where the bodies are, and which way is down.

use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use shockfront::Placement;

use crate::body::{self, DestructibleBody, PieceOf, Pieces};
use crate::destruction::Destruction;
use crate::error::{DestructionError, Error, logged};
use crate::instance::{Instance, SCALE_TOLERANCE, stretch_of};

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
        (Moved, Without<PieceOf>),
    >,
    mut pieces: Query<
        (&DestructibleBody, &mut Position, &mut Rotation, &mut Transform),
        With<PieceOf>,
    >,
) {
    for (_, children, position, rotation, global) in moved.iter().filter(|row| row.0.is_anchored())
    {
        let (translation, scale) = (position.0, global.scale());
        let mut children = pieces.iter_many_mut(children.iter());
        while let Some((body, mut at, mut turn, mut transform)) = children.fetch_next() {
            if body.is_anchored() {
                at.set_if_neq(*position);
                turn.set_if_neq(*rotation);
                transform.set_if_neq(Transform { translation, rotation: rotation.0, scale });
            }
        }
    }
}

pub(crate) fn move_objects(
    mut commands: Commands,
    mut destruction: ResMut<Destruction>,
    bodies: Query<(Entity, &DestructibleBody, &Position, &Rotation, &GlobalTransform), Moved>,
    instances: Query<&Instance>,
    mut refused: Local<EntityHashSet>,
    mut errors: MessageWriter<DestructionError>,
) {
    refused.retain(|&entity| commands.get_entity(entity).is_ok());
    for (entity, body, position, rotation, transform) in &bodies {
        let (object, destructible) = (body.object(), body.destructible());
        let Ok(instance) = instances.get(destructible) else { continue };
        if !destruction.scene().contains(object) {
            continue;
        }
        let scale = uniform_scale(transform.scale(), instance.stretch, body.scale);
        let used = scale.clone().unwrap_or(body.scale);
        let placement = Placement::at(position.0).with_rotation(rotation.0).with_scale(used);
        let moved = destruction.move_object(object, placement);
        if used != body.scale {
            commands
                .queue(move |world: &mut World| body::rebuild(world, destructible, entity, object));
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
