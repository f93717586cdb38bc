//! Hard contacts as damage.
//!
//! A rigid body stops at its first contact, but a building does not: what it lands on gives way, and
//! the rest comes down after it. So an impact spends only so much energy, and an object that it
//! breaks gets the rest back as speed.

use std::collections::{BTreeMap, HashMap};

use rapier3d::prelude::*;
use shockfront::{ObjectId, Query, World};

use super::bodies::{Bodies, object_of};

/// Slower contacts do no harm. An impulse alone cannot tell: a heavy body at rest has a large one.
const MIN_SPEED: f32 = 0.3;
/// Nor do those that are under both this speed and this many joules.
const HARD_SPEED: f32 = 2.0;
const HARD_ENERGY: f32 = 20_000.0;
/// Damage for each square root of a joule, up to what breaks concrete.
const DAMAGE: f32 = 70.0;
const MAX_DAMAGE: f32 = 6000.0;
/// Metres for each cube root of a joule, so that the volume reached follows the energy.
const REACH: f32 = 0.08;
const MAX_REACH: f32 = 2.0;
/// In joules: the most that one point of a contact takes from a body before it gives way.
const MAX_SPENT: f32 = 1400.0;
/// In metres. Surfaces that are closer share in an impact, whether or not the solver pushed there.
const MAX_GAP: f32 = 0.1;
/// In metres. A contact is dealt at one point in each cube of this side.
const SPACING: f32 = 1.2;
/// An object with this share of an impact's energy to spare is hardly slowed.
const PLOUGHING: f32 = 0.8;

/// A moving body before a physics step, whose solver will stop it.
#[derive(Clone, Copy)]
struct Motion {
    velocity: RigidBodyVelocity<f32>,
    center: Vector,
}

pub(super) struct Motions(HashMap<RigidBodyHandle, Motion>);

impl Motions {
    pub(super) fn of(physics: &PhysicsWorld) -> Self {
        let moving = physics.rigid_bodies().filter(|(_, body)| body.is_moving());
        let motion =
            |body: &RigidBody| Motion { velocity: *body.vels(), center: body.center_of_mass() };
        Self(moving.map(|(id, body)| (id, motion(body))).collect())
    }

    fn velocity_at(&self, body: RigidBodyHandle, point: Vector) -> Vector {
        let at_point = |motion: &Motion| motion.velocity.velocity_at_point(point, motion.center);
        self.0.get(&body).map_or(Vector::ZERO, at_point)
    }
}

/// What a physics step's hard contacts did to one object.
struct Stop {
    before: RigidBodyVelocity<f32>,
    /// In joules.
    energy: f32,
    unspent: f32,
}

/// The hard contacts of one physics step.
#[derive(Default)]
pub(super) struct Impacts {
    /// For the world's next step: spreads through the objects that were hit.
    pub queries: Vec<Query>,
    stops: BTreeMap<ObjectId, Stop>,
}

impl Impacts {
    pub(super) fn of(physics: &PhysicsWorld, before: &Motions) -> Self {
        let mut impacts = Self::default();
        for pair in physics.contact_pairs().filter(|pair| pair.total_impulse_magnitude() > 0.0) {
            let parents =
                [pair.collider1, pair.collider2].map(|id| physics.colliders.get(id)?.parent());
            let [Some(a), Some(b)] = parents else { continue };
            let points = closing_points(pair, [a, b], physics, before);
            let Some(speed) = points.iter().map(|point| point.0).reduce(f32::max) else { continue };
            let energy = pair.total_impulse_magnitude() * speed / 2.0;
            if speed < HARD_SPEED && energy < HARD_ENERGY {
                continue;
            }
            let share = energy / points.len() as f32;
            let damage = (DAMAGE * share.sqrt()).min(MAX_DAMAGE);
            let reach = (REACH * share.cbrt()).min(MAX_REACH);
            for body in [a, b] {
                let Some(object) = object_of(&physics.bodies[body]) else { continue };
                impacts.queries.extend(points.iter().map(|&(_, point)| {
                    Query::spread(object, point, reach / 4.0, reach).with_damage(damage)
                }));
                if let Some(&Motion { velocity: before, .. }) = before.0.get(&body) {
                    let new = Stop { before, energy: 0.0, unspent: 0.0 };
                    let stop = impacts.stops.entry(object).or_insert(new);
                    stop.energy += energy;
                    stop.unspent += (energy - MAX_SPENT * points.len() as f32).max(0.0);
                }
            }
        }
        impacts
    }

    /// Whether an object is to get most of its speed back, so that its contacts are no load on it.
    pub(super) fn is_ploughing(&self, object: ObjectId) -> bool {
        self.stops.get(&object).is_some_and(|stop| stop.unspent > PLOUGHING * stop.energy)
    }

    /// Lets the objects that these impacts broke go on. Call it before their bodies are replaced.
    pub(super) fn follow_through(
        &self,
        world: &World,
        bodies: &Bodies,
        physics: &mut PhysicsWorld,
    ) {
        for changed in world.changes().changed_objects().iter().filter(|it| it.mass_changed) {
            let Some(Stop { before, energy, unspent }) = self.stops.get(&changed.object) else {
                continue;
            };
            let falling = before.linvel + physics.gravity * world.time_step();
            let body = &mut physics.bodies[bodies.handle(changed.object)];
            let share = (unspent / energy).sqrt();
            body.set_linvel(body.linvel().lerp(falling, share), true);
            body.set_angvel(body.angvel().lerp(before.angvel, share), true);
        }
    }
}

/// Where two bodies were closing, and how fast. The solver keeps only a few of
/// the points, however long a wall is, so these come from the manifolds of the colliders' parts.
fn closing_points(
    pair: &ContactPair,
    [a, b]: [RigidBodyHandle; 2],
    physics: &PhysicsWorld,
    before: &Motions,
) -> Vec<(f32, Vector)> {
    let mut by_cube = BTreeMap::new();
    for manifold in pair.manifolds() {
        let pose =
            physics.bodies[a].position() * manifold.subshape_pos1().unwrap_or(&Pose::IDENTITY);
        let normal = pose.rotation * manifold.local_n1;
        for contact in manifold.points.iter().filter(|contact| contact.dist < MAX_GAP) {
            let point = pose.transform_point(contact.local_p1);
            let speed = (before.velocity_at(a, point) - before.velocity_at(b, point)).dot(normal);
            if speed >= MIN_SPEED {
                let cube = (point / SPACING).floor().as_ivec3().to_array();
                by_cube.entry(cube).or_insert((speed, point));
            }
        }
    }
    by_cube.into_values().collect()
}
