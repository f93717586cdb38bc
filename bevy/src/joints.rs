//! Avian's joints: they follow their fragments into pieces, and can break.

use avian3d::dynamics::solver::joint_graph::JointGraph;
use avian3d::prelude::*;
use bevy::prelude::*;

use crate::body::{self, DestructibleBody};
use crate::entities::{self, insert};
use crate::instance::Instance;

/// Put it beside any of Avian's joints, and that breaks under too great a force or torque.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Debug, Clone, PartialEq)]
#[require(JointForces)]
#[non_exhaustive]
pub struct BreakableJoint {
    /// In newtons.
    pub max_force: f32,
    /// In newton metres.
    pub max_torque: f32,
}

/// A joint broke, and now has Avian's `JointDisabled`.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct JointBroken {
    /// The entity with the joint.
    pub joint: Entity,
    /// The force on it, or `None` if the fragment that it was fixed to has been crushed or is rubble.
    pub force: Option<f32>,
}

impl BreakableJoint {
    /// One that bears any torque.
    pub fn new(max_force: f32) -> Self {
        Self { max_force, max_torque: f32::INFINITY }
    }

    /// Sets [`Self::max_torque`].
    pub fn with_max_torque(self, max_torque: f32) -> Self {
        Self { max_torque, ..self }
    }
}

pub(crate) fn break_overloaded(
    mut commands: Commands,
    joints: Query<(Entity, &BreakableJoint, &JointForces), Without<JointDisabled>>,
    mut broken: MessageWriter<JointBroken>,
) {
    for (joint, rating, forces) in &joints {
        let force = forces.force().length();
        if force > rating.max_force || forces.torque().length() > rating.max_torque {
            commands.entity(joint).try_insert(JointDisabled);
            broken.write(JointBroken { joint, force: Some(force) });
        }
    }
}

/// A joint's end that is on a body which is about to break.
pub(crate) struct End {
    joint: Entity,
    body: Entity,
    fragment: u32,
}

fn joints_of(world: &World, body: Entity) -> Vec<Entity> {
    let graph = world.get_resource::<JointGraph>();
    graph.iter().flat_map(|graph| graph.joints_of(body)).map(|edge| edge.entity).collect()
}

/// The body and the anchor of a joint's end, whatever kind of joint it is.
fn end_on(
    world: &mut World,
    joint: Entity,
    body: Entity,
) -> Option<(&mut Entity, &mut JointAnchor)> {
    macro_rules! find {
        ($($kind:ty: $($first:ident).+, $($second:ident).+;)+) => {$(
            if entities::has::<$kind>(world, joint) {
                let it = world.get_mut::<$kind>(joint)?.into_inner();
                let ends = [(&mut it.body1, &mut it.$($first).+), (&mut it.body2, &mut it.$($second).+)];
                return ends.into_iter().find(|end| *end.0 == body);
            }
        )+};
    }
    find! {
        FixedJoint: frame1.anchor, frame2.anchor;
        RevoluteJoint: frame1.anchor, frame2.anchor;
        SphericalJoint: frame1.anchor, frame2.anchor;
        PrismaticJoint: frame1.anchor, frame2.anchor;
        DistanceJoint: anchor1, anchor2;
    }
    None
}

/// For a body whose origin has moved.
pub(crate) fn shift_anchors(world: &mut World, body: Entity, shift: Vec3) {
    for joint in joints_of(world, body) {
        if let Some((_, JointAnchor::Local(anchor))) = end_on(world, joint, body) {
            *anchor += shift;
        }
    }
}

/// Finds the fragment that each of a body's joints is fixed to.
pub(crate) fn ends(world: &mut World, body: Entity) -> Vec<End> {
    let joints = joints_of(world, body);
    let end = |joint| {
        let (_, &mut JointAnchor::Local(anchor)) = end_on(world, joint, body)? else { return None };
        let held = world.get::<DestructibleBody>(body).filter(|held| held.level == 0)?;
        let level = &world.get::<Instance>(held.destructible())?.model.levels[0];
        let (fragment, _) = level.nearest(held.fragments(), held.origin + anchor / held.scale)?;
        Some(End { joint, body, fragment })
    };
    joints.into_iter().filter_map(end).collect()
}

impl End {
    /// Moves to the piece that has its fragment now, or breaks.
    pub fn follow(self, world: &mut World) -> Option<()> {
        let Self { joint, body, fragment } = self;
        let old = world.get::<DestructibleBody>(body)?;
        let is_there = world.resource::<crate::Destruction>().scene().contains(old.object());
        let family = body::family(world, old.destructible()).filter(|it| is_there || it.0 != body);
        let holder = { family }.find(|(_, other)| other.has_fragment(fragment));
        let holder = holder.filter(|it| entities::has::<RigidBody>(world, it.0) || it.0 == body);
        match holder.map(|(holder, new)| (holder, (old.origin - new.origin) * new.scale)) {
            Some((holder, _)) if holder == body => {}
            Some((holder, shift)) => {
                // Avian then files it under its new body at once.
                insert(world, joint, JointDisabled);
                if let Some((end, JointAnchor::Local(anchor))) = end_on(world, joint, body) {
                    (*end, *anchor) = (holder, *anchor + shift);
                }
                entities::remove::<JointDisabled>(world, joint);
            }
            None => lose(world, joint),
        }
        Some(())
    }
}

fn lose(world: &mut World, joint: Entity) {
    insert(world, joint, JointDisabled);
    world.write_message(JointBroken { joint, force: None });
}

/// For a body that is going.
pub(crate) fn break_all(world: &mut World, body: Entity) {
    joints_of(world, body).into_iter().for_each(|joint| lose(world, joint));
}
