//! Blasts, blades and cannonballs: each is a few queries, which break, crush and push.

use std::collections::BTreeSet;

use rapier3d::prelude::*;
use shockfront::{Cause, Event, Push, Query, World};

use super::bodies::Bodies;
use super::{Game, STEP};

pub const BALL_RADIUS: f32 = 0.3;
const BALL_MASS: f32 = 1500.0;
const BALL_SPEED: f32 = 32.0;
/// In metres from its path.
const BALL_REACH: f32 = 1.4;
/// In metres of concrete.
const BALL_PENETRATION: f32 = 1.5;
/// A slower ball is just another body, and harms only through its contacts.
const PIERCING_SPEED: f32 = 12.0;
/// A ball below this has left the ground behind.
const LOST_HEIGHT: f32 = -10.0;
/// Enough to cut a concrete column, and at full severity to crush it.
const DAMAGE: f32 = 8000.0;
/// In newton seconds on a square metre.
const IMPULSE: f32 = 3500.0;
/// In metres of concrete.
const BLAST_PENETRATION: f32 = 1.0;
/// No push adds more, in metres a second, however light the piece.
const MAX_SPEED: f32 = 13.0;
/// A cut is too jagged to slide, so the blade tips over what it frees, at this speed.
const TIPPING_SPEED: f32 = 2.2;
/// How fast a new piece may tumble, in radians for each metre that a push moves it.
const TUMBLE: f32 = 0.8;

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
    /// The position of its query in the latest step's batch.
    query: Option<usize>,
}

impl Blast {
    pub const LIFE: u32 = 40;

    /// It breaks and pushes all that is not in cover, and crushes what is nearest.
    fn queries(&self) -> [Query; 2] {
        let Self { center, radius, .. } = *self;
        let wave = Query::radial(center, 0.4 * radius, radius).with_impulse(IMPULSE);
        let core = Query::radial(center, 0.1 * radius, 0.3 * radius).with_fragments();
        [wave, core].map(|blast| blast.with_damage(DAMAGE).with_penetration(BLAST_PENETRATION))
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
        self.weapons.blades.push(Blade { edge, velocity, age: 0, query: None });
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
    /// Adds this step's queries, and ages the weapons.
    pub(super) fn aim(&mut self, physics: &PhysicsWorld, queries: &mut Vec<Query>) {
        queries.extend(self.blasts.iter().filter(|blast| blast.age == 0).flat_map(Blast::queries));
        self.blasts.iter_mut().for_each(|blast| blast.age += 1);
        self.blasts.retain(|blast| blast.age < Blast::LIFE);

        self.blades.retain(|blade| blade.age < Blade::LIFE);
        for blade in &mut self.blades {
            (blade.age, blade.query) = (blade.age + 1, Some(queries.len()));
            queries.push(blade.sweep());
        }

        let balls = self.balls.iter().map(|&ball| &physics.bodies[ball]);
        queries
            .extend(balls.filter(|ball| ball.linvel().length() > PIERCING_SPEED).flat_map(plough));
    }

    /// One that has gone over the edge of the ground would fall, and be aimed, for ever.
    pub(super) fn remove_lost_balls(&mut self, physics: &mut PhysicsWorld) {
        self.balls.retain(|&ball| {
            let is_lost = physics.bodies[ball].translation().y < LOST_HEIGHT;
            if is_lost {
                physics.remove_body(ball);
            }
            !is_lost
        });
    }

    /// Pushes bodies, once this step's pieces have theirs.
    pub(super) fn push(&self, world: &World, bodies: &Bodies, physics: &mut PhysicsWorld) {
        let splits = || world.events().iter().filter_map(Event::as_split);
        for push in world.changes().pushes() {
            let Some(object) = push.object else { continue };
            let split = || splits().find(|split| split.object == push.parent);
            let burst = push.piece.and_then(|at| Some(split()?.pieces[at].burst_velocity));
            apply(
                push,
                burst.unwrap_or_default().into(),
                &mut physics.bodies[bodies.handle(object)],
            );
        }
        // A blade's query has no impulse.
        for blade in &self.blades {
            let breaks = world.changes().breaks().iter();
            let cut = breaks.filter(|broken| Some(broken.cause) == blade.query.map(Cause::Query));
            let objects: BTreeSet<_> = cut.map(|broken| broken.object).collect();
            let cut = splits().filter(|split| objects.contains(&split.object));
            let freed = cut.flat_map(|split| &split.pieces).filter(|piece| !piece.island.anchored);
            for object in freed.filter_map(|piece| piece.object) {
                blade.push(&mut physics.bodies[bodies.handle(object)]);
            }
        }
    }
}

/// Clears a fast ball's way, where a contact would stop it first: it crushes what is dead ahead,
/// breaks what is round that, and throws the pieces forwards.
fn plough(ball: &RigidBody) -> [Query; 3] {
    let (at, ahead) = (ball.translation(), ball.translation() + ball.linvel() * 2.0 * STEP);
    [
        Query::shot(at, ahead, BALL_PENETRATION).with_damage(2.0 * DAMAGE),
        Query::capsule(at, ahead, BALL_RADIUS, BALL_REACH).with_damage(DAMAGE),
        Query::radial(at, BALL_RADIUS, BALL_REACH).with_damage(0.0).with_impulse(IMPULSE),
    ]
    .map(|query| query.with_penetration(BALL_PENETRATION))
}

/// A push on a lone fragment goes through its centre, so the piece's seeded burst gives the tumble.
fn apply(push: &Push, burst: Vector, body: &mut RigidBody) {
    let speed = Vector::from(push.linear).length() / body.mass();
    let share = (MAX_SPEED / speed).min(1.0);
    body.apply_impulse(Vector::from(push.linear) * share, true);
    body.apply_torque_impulse(Vector::from(push.angular) * share, true);
    body.set_angvel(body.angvel() + burst * TUMBLE * speed * share, true);
}
