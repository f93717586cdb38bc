//! Velocities and pushes.

use avian3d::prelude::*;
use bevy::prelude::*;
use shockfront::Push;

use crate::entities::{has, lineage};

/// How a rigid body moves, in world space.
#[derive(Clone, Copy, Default)]
pub(crate) struct Motion {
    pub center: Vec3,
    pub linear: Vec3,
    pub angular: Vec3,
}

/// The entity itself, or the ancestor that carries it.
fn rigid_body(world: &World, entity: Entity) -> Option<EntityRef<'_>> {
    world.get_entity(lineage(world, entity).find(|&link| has::<RigidBody>(world, link))?).ok()
}

impl Motion {
    /// That of an entity's rigid body.
    pub fn of(world: &World, entity: Entity) -> Self {
        let read = |body: EntityRef| {
            let (position, rotation) = (body.get::<Position>()?.0, body.get::<Rotation>()?.0);
            Some(Self {
                center: position + rotation * body.get::<ComputedCenterOfMass>()?.0,
                linear: body.get::<LinearVelocity>()?.0,
                angular: body.get::<AngularVelocity>()?.0,
            })
        };
        rigid_body(world, entity).and_then(read).unwrap_or_default()
    }

    /// Has a body move as a part of this one would, so that a split conserves momentum.
    pub fn give(self, world: &mut World, body: Entity) {
        let arm = Self::of(world, body).center - self.center;
        Self { linear: self.linear + self.angular.cross(arm), ..self }.set(world, body);
    }

    /// Does nothing to what is static or is carried.
    pub fn set(self, world: &mut World, body: Entity) -> Option<()> {
        world.get::<RigidBody>(body).filter(|kind| !kind.is_static())?;
        world.get_mut::<LinearVelocity>(body)?.0 = self.linear;
        world.get_mut::<AngularVelocity>(body)?.0 = self.angular;
        WakeBody(body).apply(world).ok()
    }
}

/// Applies a push to an entity's rigid body, but no more of it than adds `max_speed`.
pub(crate) fn push(world: &mut World, entity: Entity, push: &Push, max_speed: f32) -> Option<()> {
    let (body, mut motion) = (rigid_body(world, entity)?, Motion::of(world, entity));
    body.get::<RigidBody>().filter(|kind| kind.is_dynamic())?;
    let locked = body.get::<LockedAxes>().copied().unwrap_or_default();
    let (linear, arm) = (Vec3::from(push.linear), Vec3::from(push.center_of_mass) - motion.center);
    let inertia = body.get::<ComputedAngularInertia>()?.rotated(body.get::<Rotation>()?.0);
    let gain = linear * body.get::<ComputedMass>()?.inverse();
    let spin = inertia.inverse() * (Vec3::from(push.angular) + arm.cross(linear));
    let share = if gain.length() > max_speed { max_speed.max(0.0) / gain.length() } else { 1.0 };
    let free = |locks: [bool; 3]| Vec3::from(locks.map(|is_locked| f32::from(!is_locked)));
    motion.linear += gain
        * share
        * free([
            locked.is_translation_x_locked(),
            locked.is_translation_y_locked(),
            locked.is_translation_z_locked(),
        ]);
    motion.angular += spin
        * share
        * free([
            locked.is_rotation_x_locked(),
            locked.is_rotation_y_locked(),
            locked.is_rotation_z_locked(),
        ]);
    motion.set(world, body.id())
}
