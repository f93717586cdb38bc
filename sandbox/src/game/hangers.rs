//! Cables that Rapier holds and shockfront snaps.

use std::collections::HashSet;

use anyhow::Result;
use rapier3d::prelude::*;
use shockfront::{Joint, Link, LinkId, ObjectId, World};

use super::Game;
use super::bodies::Bodies;

/// In newtons a metre. A rigid cable would turn any knock into a force past every rating.
const STIFFNESS: f32 = 30_000.0;
const DAMPING: f32 = 2_500.0;

pub struct Hanger {
    pub link: LinkId,
    /// Its anchors are in graph space, so they hold for whichever pieces the ends move to.
    spring: SpringJoint,
    joint: ImpulseJointHandle,
}

impl Game {
    /// Joins two objects at world-space points, with a cable that starts at this tension.
    pub fn add_hanger(
        &mut self,
        ends: [(ObjectId, Vector); 2],
        tension: f32,
        max_force: f32,
    ) -> Result<LinkId> {
        let [a, b] = ends.map(|(object, point)| self.world.attachment_near(object, point));
        let link = self.world.add_link(Link::between(a?, b?, max_force))?;

        let [(body_a, anchor_a), (body_b, anchor_b)] = ends.map(|(object, point)| {
            let body = self.bodies.handle(object);
            (body, self.physics.bodies[body].position().inverse_transform_point(point))
        });
        let rest_length = ends[0].1.distance(ends[1].1) - tension / STIFFNESS;
        let spring = SpringJointBuilder::new(rest_length, STIFFNESS, DAMPING)
            .local_anchor1(anchor_a)
            .local_anchor2(anchor_b)
            .build();
        let joint = self.physics.insert_impulse_joint(body_a, body_b, spring);
        self.hangers.push(Hanger { link, spring, joint });
        Ok(link)
    }
}

impl Hanger {
    /// In newtons, or `None` once it has snapped.
    pub fn force(&self, physics: &PhysicsWorld) -> Option<f32> {
        let joint = physics.impulse_joints.get(self.joint)?;
        let impulse = joint.data.motor(JointAxis::LinX)?.impulse;
        // A joint keeps the impulse of the last substep, not of the whole step.
        let substeps = substeps(physics, [joint.body1(), joint.body2()]);
        Some(impulse.abs() * substeps as f32 / physics.integration_parameters.dt)
    }

    /// In world space, or `None` once it has snapped.
    pub fn ends(&self, physics: &PhysicsWorld) -> Option<[Vector; 2]> {
        let joint = physics.impulse_joints.get(self.joint)?;
        let ends = [
            (joint.body1(), self.spring.local_anchor1()),
            (joint.body2(), self.spring.local_anchor2()),
        ];
        Some(ends.map(|(body, anchor)| physics.bodies[body].position().transform_point(anchor)))
    }

    pub(super) fn report_force(&self, world: &mut World, physics: &PhysicsWorld) -> Result<()> {
        if let Some(force) = self.force(physics) {
            world.report_force(Joint::Link(self.link), force)?;
        }
        Ok(())
    }

    /// Drops the joint if the link has snapped, and makes it again if an end has moved to a piece.
    pub(super) fn follow_link(
        &mut self,
        world: &World,
        bodies: &Bodies,
        physics: &mut PhysicsWorld,
    ) {
        let Ok(Link { a, b: Some(b), .. }) = world.link(self.link) else {
            physics.remove_impulse_joint(self.joint);
            return;
        };
        let (a, b) = (bodies.handle(a.object), bodies.handle(b.object));
        let held = physics.impulse_joints.get(self.joint).map(|it| (it.body1(), it.body2()));
        if held != Some((a, b)) {
            physics.remove_impulse_joint(self.joint);
            self.joint = physics.insert_impulse_joint(a, b, self.spring);
        }
    }
}

/// Dynamic bodies that touch or are joined all take as many substeps as any of them asks for.
fn substeps(physics: &PhysicsWorld, ends: [RigidBodyHandle; 2]) -> usize {
    let (mut pending, mut seen, mut additional) = (Vec::from(ends), HashSet::new(), 0);
    while let Some(handle) = pending.pop() {
        let body = &physics.bodies[handle];
        if !body.is_dynamic() || !seen.insert(handle) {
            continue;
        }
        additional = additional.max(body.additional_solver_iterations());
        pending
            .extend(physics.impulse_joints.attached_joints(handle).flat_map(|(a, b, ..)| [a, b]));
        let pairs =
            body.colliders().iter().flat_map(|&collider| physics.contact_pairs_with(collider));
        let touching = pairs.filter(|pair| pair.has_any_active_contact());
        let colliders = touching.flat_map(|pair| [pair.collider1, pair.collider2]);
        pending.extend(colliders.filter_map(|collider| physics.colliders.get(collider)?.parent()));
    }
    physics.integration_parameters.num_solver_iterations + additional
}
