//! Hard contacts as damage.

use std::collections::HashMap;

use rapier3d::prelude::*;
use shockfront::Query;

use super::bodies::object_of;

/// Slower contacts do no harm. An impulse alone cannot tell: a heavy body at rest has a large one.
const HARD_SPEED: f32 = 2.5;
/// Damage for each square root of a joule.
const DAMAGE: f32 = 25.0;
/// Metres for each cube root of a joule, so that the volume reached follows the energy.
const REACH: f32 = 0.05;
/// Further off, it is for the contact's load to break what it can.
const MAX_REACH: f32 = 1.2;

/// The moving bodies' velocities and centres of mass before a step, whose solver will stop them.
pub(super) struct Velocities(HashMap<RigidBodyHandle, (RigidBodyVelocity<f32>, Vector)>);

impl Velocities {
    pub(super) fn of(physics: &PhysicsWorld) -> Self {
        let moving = physics.rigid_bodies().filter(|(_, body)| body.is_moving());
        Self(moving.map(|(id, body)| (id, (*body.vels(), body.center_of_mass()))).collect())
    }

    fn at(&self, body: RigidBodyHandle, point: Vector) -> Vector {
        let at_point = |(velocity, center): &(RigidBodyVelocity<f32>, Vector)| {
            velocity.velocity_at_point(point, *center)
        };
        self.0.get(&body).map_or(Vector::ZERO, at_point)
    }
}

/// A spread through each object that the last step stopped hard.
pub(super) fn hard_contacts(physics: &PhysicsWorld, before: &Velocities) -> Vec<Query> {
    let mut queries = Vec::new();
    for pair in physics.contact_pairs() {
        let parents =
            [pair.collider1, pair.collider2].map(|id| physics.colliders.get(id)?.parent());
        let [Some(a), Some(b)] = parents else { continue };
        let Some((speed, point)) = fastest_approach(pair, [a, b], physics, before) else {
            continue;
        };
        let energy = pair.total_impulse_magnitude() * speed / 2.0;
        if speed < HARD_SPEED || energy <= 0.0 {
            continue;
        }
        let (damage, reach) = (DAMAGE * energy.sqrt(), (REACH * energy.cbrt()).min(MAX_REACH));
        for object in [a, b].into_iter().filter_map(|body| object_of(&physics.bodies[body])) {
            let spread = Query::spread(object, point, reach / 4.0, reach);
            queries.push(spread.stop_at_broken().with_damage(damage));
        }
    }
    queries
}

/// How fast the two bodies were closing, at the contact point where that was fastest.
fn fastest_approach(
    pair: &ContactPair,
    [a, b]: [RigidBodyHandle; 2],
    physics: &PhysicsWorld,
    before: &Velocities,
) -> Option<(f32, Vector)> {
    let approaches = pair.solver_manifolds().iter().flat_map(|manifold| {
        let data = &manifold.data;
        data.solver_contacts.iter().map(move |contact| {
            let (point, _) = data.solver_contact_world_points(contact, &physics.bodies);
            ((before.at(a, point) - before.at(b, point)).dot(data.normal), point)
        })
    });
    approaches.max_by(|p, q| p.0.total_cmp(&q.0))
}
