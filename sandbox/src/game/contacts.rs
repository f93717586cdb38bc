//! Hands Rapier's contacts to the library's rules, and does what those say.

use std::collections::HashMap;

use anyhow::Result;
use rapier3d::prelude::*;
use shockfront::physics::{Body, BodyKind, Contact, Contacts, Side, Velocity};
use shockfront::{ObjectId, Query, World};

use super::bodies::{Bodies, object_of};

/// In metres. Surfaces that are closer share in an impact, whether or not the solver pushed there.
const MAX_GAP: f32 = 0.1;

pub(super) struct Rules {
    contacts: Contacts,
    /// Of each moving body, before the physics step whose solver may stop it.
    before: HashMap<RigidBodyHandle, Velocity>,
    /// The last physics step's impacts, for the world's next step.
    pub queries: Vec<Query>,
}

impl Rules {
    pub(super) fn new() -> Result<Self> {
        let mut contacts = Contacts::default();
        // Harder than the defaults, so that a falling building breaks up into a heap.
        let mut settings = contacts.settings();
        (settings.impact_damage, settings.max_impact_damage) = (70.0, 6000.0);
        (settings.impact_reach, settings.max_impact_reach) = (0.2, 4.0);
        contacts.set_settings(settings)?;
        Ok(Self { contacts, before: HashMap::new(), queries: Vec::new() })
    }

    pub(super) fn note_velocities(&mut self, physics: &PhysicsWorld) {
        let moving = physics.rigid_bodies().filter(|(_, body)| body.is_moving());
        self.before = moving.map(|(handle, body)| (handle, velocity(body))).collect();
    }

    pub(super) fn resolve(
        &mut self,
        world: &mut World,
        bodies: &Bodies,
        physics: &mut PhysicsWorld,
    ) -> Result<()> {
        let (handles, contacts) = contacts_of(physics);
        let touching = Vec::from_iter(handles.iter().map(|&handle| self.body(physics, handle)));
        let outcome = self.contacts.resolve(world, &touching, &contacts)?;
        for going_on in &outcome.velocities {
            let body = &mut physics.bodies[handles[going_on.body as usize]];
            body.set_linvel(going_on.velocity.linear.into(), true);
            body.set_angvel(going_on.velocity.angular.into(), true);
        }
        set_kind(&outcome.frozen, RigidBodyType::Fixed, bodies, physics);
        set_kind(&outcome.thawed, RigidBodyType::Dynamic, bodies, physics);
        self.queries.clone_from(&outcome.queries);
        Ok(())
    }

    pub(super) fn thaw_disturbed(
        &mut self,
        world: &World,
        bodies: &Bodies,
        physics: &mut PhysicsWorld,
    ) {
        set_kind(self.contacts.thaw_disturbed(world), RigidBodyType::Dynamic, bodies, physics);
    }

    fn body(&self, physics: &PhysicsWorld, handle: RigidBodyHandle) -> Body {
        let (body, (index, generation)) = (&physics.bodies[handle], handle.into_raw_parts());
        let is_joined = physics.impulse_joints.attached_joints(handle).next().is_some();
        Body {
            id: u64::from(generation) << 32 | u64::from(index),
            kind: if body.is_dynamic() { BodyKind::Dynamic } else { BodyKind::Fixed },
            can_freeze: object_of(body).is_some() && !is_joined,
            mass: body.mass(),
            center: body.center_of_mass().into(),
            before: self.before.get(&handle).copied().unwrap_or_default(),
            after: velocity(body),
        }
    }
}

fn velocity(body: &RigidBody) -> Velocity {
    Velocity { linear: body.linvel().into(), angular: body.angvel().into() }
}

fn set_kind(ids: &[ObjectId], kind: RigidBodyType, bodies: &Bodies, physics: &mut PhysicsWorld) {
    for &object in ids {
        physics.bodies[bodies.handle(object)].set_body_type(kind, true);
    }
}

/// The bodies that touch, and their contacts. Every collider and every hull has its body's origin.
fn contacts_of(physics: &PhysicsWorld) -> (Vec<RigidBodyHandle>, Vec<Contact>) {
    let (mut handles, mut positions, mut contacts) = (Vec::new(), HashMap::new(), Vec::new());
    for pair in physics.contact_pairs().filter(|pair| pair.has_any_active_contact()) {
        let parents =
            [pair.collider1, pair.collider2].map(|id| physics.colliders.get(id)?.parent());
        let [Some(a), Some(b)] = parents else { continue };
        if physics.bodies[a].is_fixed() && physics.bodies[b].is_fixed() {
            continue;
        }
        let mut side = |handle: RigidBodyHandle, local: Vector| {
            let body = *positions.entry(handle).or_insert_with(|| {
                handles.push(handle);
                handles.len() as u32 - 1
            });
            let rigid = &physics.bodies[handle];
            let point = rigid.position().transform_point(local).into();
            Side { body, object: object_of(rigid), point }
        };
        let in_use = pair.solver_manifolds().iter();
        for manifold in in_use.filter(|manifold| manifold.data.normal.is_normalized()) {
            let (number, normal) = (contacts.len() as u32, manifold.data.normal.into());
            let near = manifold.points.iter();
            let near = near.filter(|point| point.dist < MAX_GAP || point.data.impulse > 0.0);
            contacts.extend(near.map(|point| Contact {
                sides: [side(a, point.local_p1), side(b, point.local_p2)],
                manifold: number,
                normal,
                impulse: point.data.impulse.max(0.0),
            }));
        }
    }
    (handles, contacts)
}
