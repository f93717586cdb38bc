//! Blasts, blades and cannonballs: each is a query, and then a push on what came loose.

use anyhow::Result;
use rapier3d::prelude::*;
use shockfront::{Event, ObjectId, Piece, Query, World};

use super::bodies::Bodies;
use super::{Game, STEP};

pub const BALL_RADIUS: f32 = 0.3;
const BALL_MASS: f32 = 1500.0;
const BALL_SPEED: f32 = 32.0;
const BALL_REACH: f32 = 1.4;
/// The share of a ball's velocity that goes to what it breaks off.
const SPALL: f32 = 0.3;
/// A slower ball is just another body, and harms only through its contacts.
const PIERCING_SPEED: f32 = 12.0;
const DAMAGE: f32 = 120.0;
/// What a blast gives a body of `LIGHT_MASS` or less at its centre.
const BLAST_SPEED: f32 = 17.0;
const LIGHT_MASS: f32 = 120.0;
/// A cut is too jagged to slide, so the blade tips over what it frees, at this speed.
const TIPPING_SPEED: f32 = 2.2;
/// The most that a light piece scatters and spins, in metres and radians a second.
const BURST_SPEED: f32 = 2.0;
const BURST_SPIN: f32 = 8.0;

pub struct Blast {
    pub center: Vector,
    pub radius: f32,
    /// In steps. It harms in its first, and is then kept to be drawn.
    pub age: u32,
}

/// A straight edge that travels sideways.
pub struct Blade {
    pub edge: [Vector; 2],
    pub velocity: Vector,
    pub age: u32,
    touching: Vec<ObjectId>,
}

impl Blast {
    pub const LIFE: u32 = 40;

    /// 1 at the centre, falling through 0 some way past the damage.
    fn share(&self, body: &RigidBody) -> f32 {
        1.0 - body.center_of_mass().distance(self.center) / (1.7 * self.radius)
    }

    fn push(&self, body: &mut RigidBody) {
        let (share, offset) = (self.share(body), body.center_of_mass() - self.center);
        if share > 0.0 {
            // The push grows with a body's area, and its mass with its volume.
            let speed = BLAST_SPEED * share * (LIGHT_MASS / body.mass()).cbrt().min(1.0);
            body.set_linvel(body.linvel() + offset.normalize_or_zero() * speed, true);
        }
    }
}

impl Blade {
    pub const LIFE: u32 = 24;

    /// Moves on a step, and returns the area swept.
    fn sweep(&mut self) -> Query {
        let [a, b] = self.edge;
        self.edge = self.edge.map(|end| end + self.velocity * STEP);
        Query::swept_quad([a, b, self.edge[1], self.edge[0]]).with_damage(DAMAGE)
    }

    fn push(&self, body: &mut RigidBody) {
        let velocity = self.velocity.normalize_or_zero() * TIPPING_SPEED;
        let arm = body.center_of_mass() - self.edge[0].midpoint(self.edge[1]);
        body.set_linvel(body.linvel() + velocity, true);
        body.set_angvel(body.angvel() + arm.cross(velocity) / arm.length_squared().max(1.0), true);
    }
}

#[derive(Default)]
pub struct Weapons {
    pub blasts: Vec<Blast>,
    pub blades: Vec<Blade>,
    pub balls: Vec<RigidBodyHandle>,
}

impl Game {
    pub fn blast(&mut self, center: Vector, radius: f32) {
        self.weapons.blasts.push(Blast { center, radius, age: 0 });
    }

    /// Sweeps an edge from `middle - travel / 2` to `middle + travel / 2`.
    pub fn slash(&mut self, middle: Vector, half_edge: Vector, travel: Vector) {
        let edge = [-half_edge, half_edge].map(|end| middle - travel / 2.0 + end);
        let velocity = travel / (Blade::LIFE as f32 * STEP);
        self.weapons.blades.push(Blade { edge, velocity, age: 0, touching: Vec::new() });
    }

    pub fn shoot(&mut self, from: Vector, target: Vector) {
        let flight_time = (from.distance(target) / BALL_SPEED).max(STEP);
        let velocity = (target - from) / flight_time - self.physics.gravity * flight_time / 2.0;
        let body = RigidBodyBuilder::dynamic().translation(from).linvel(velocity);
        let body = body.angular_damping(4.0).ccd_enabled(true);
        let (ball, _) =
            self.physics.insert(body, ColliderBuilder::ball(BALL_RADIUS).mass(BALL_MASS));
        self.weapons.balls.push(ball);
    }
}

impl Weapons {
    /// Adds this step's queries.
    pub(super) fn aim(
        &mut self,
        world: &mut World,
        physics: &PhysicsWorld,
        queries: &mut Vec<Query>,
    ) -> Result<()> {
        for Blast { center, radius, .. } in self.blasts.iter().filter(|blast| blast.age == 0) {
            queries.push(Query::radial(*center, 0.4 * radius, *radius).with_damage(DAMAGE));
        }
        for blade in &mut self.blades {
            let cut = blade.sweep();
            blade.touching =
                world.evaluate(&[cut])?.reaches().map(|reach| reach.object()).collect();
            queries.push(cut);
        }
        // Breaking the way ahead lets a ball plough through, where a contact would stop it first.
        for (at, velocity) in self.piercing_balls(physics) {
            let path = Query::capsule(at, at + velocity * 2.0 * STEP, BALL_RADIUS, BALL_REACH);
            queries.push(path.with_damage(DAMAGE));
        }
        Ok(())
    }

    /// The position and velocity of each.
    fn piercing_balls(&self, physics: &PhysicsWorld) -> Vec<(Vector, Vector)> {
        let balls = self.balls.iter().map(|&ball| &physics.bodies[ball]);
        let fast = balls.filter(|ball| ball.linvel().length() > PIERCING_SPEED);
        fast.map(|ball| (ball.translation(), ball.linvel())).collect()
    }

    /// Pushes bodies, once this step's pieces have theirs.
    pub(super) fn push(&mut self, events: &[Event], bodies: &Bodies, physics: &mut PhysicsWorld) {
        let balls = self.piercing_balls(physics);
        for split in events.iter().filter_map(Event::as_split) {
            for piece in split.pieces.iter().filter(|piece| !piece.island.anchored) {
                let Some(object) = piece.object else { continue };
                let body = &mut physics.bodies[bodies.handle(object)];
                let center = body.center_of_mass();
                if let Some(blade) = self.blades.iter().find(|b| b.touching.contains(&split.object))
                {
                    blade.push(body);
                } else if let Some((_, velocity)) =
                    balls.iter().find(|(at, _)| at.distance(center) < 2.0 * BALL_REACH)
                {
                    scatter(body, piece, *velocity * SPALL);
                } else if self.blasts.iter().any(|blast| blast.age == 0 && blast.share(body) > 0.0)
                {
                    scatter(body, piece, Vector::ZERO);
                }
            }
        }
        for blast in self.blasts.iter().filter(|blast| blast.age == 0) {
            let loose = physics.rigid_bodies_mut().filter(|(_, body)| body.is_dynamic());
            loose.for_each(|(_, body)| blast.push(body));
        }
        self.blasts.iter_mut().for_each(|blast| blast.age += 1);
        self.blasts.retain(|blast| blast.age < Blast::LIFE);
        self.blades.iter_mut().for_each(|blade| blade.age += 1);
        self.blades.retain(|blade| blade.age < Blade::LIFE);
    }
}

/// Adds a velocity and the piece's own seeded burst, both the less the heavier it is.
fn scatter(body: &mut RigidBody, piece: &Piece, velocity: Vector) {
    let (burst, share) = (Vector::from(piece.burst_velocity), (LIGHT_MASS / body.mass()).min(1.0));
    body.set_linvel(body.linvel() + (velocity + burst * BURST_SPEED) * share, true);
    body.set_angvel(body.angvel() + burst * BURST_SPIN * share, true);
}
