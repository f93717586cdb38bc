//! Hands Avian's contacts to the library's rules, and does what those say.

use avian3d::dynamics::solver::joint_graph::JointGraph;
use avian3d::dynamics::solver::solver_body::SolverBody;
use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use shockfront::ObjectId;
use shockfront::physics::{Body, BodyKind, Contact, Impact, Side, Velocity};

use super::effects::{Effect, Effects};
use crate::body::{self, ColliderPart, DestructibleBody, Frozen, Motion, PieceOf};
use crate::cover::CoverObjects;
use crate::destruction::Destruction;
use crate::entities;
use crate::error::{DestructionError, logged};
use crate::receivers::{DamageReceived, DamageReceiver};
use crate::settings::DestructionSettings;
use crate::weapons::Weapon;

/// Avian adds each substep's impulse to its total twice: once when it solves, and once when it relaxes. Under a steady
/// load the two are equal. In an impact the first may be nothing, and the bodies' momentum tells which.
const STEADY_SHARE: f32 = 0.5;
/// In metres a second. A slower contact is a steady load.
const MIN_CLOSING_SPEED: f32 = 0.3;
/// In metres. Surfaces that are closer share in an impact, whether or not the solver pushed there.
const MAX_GAP: f32 = 0.1;

/// Of each moving body, before the physics step whose solver may stop it.
#[derive(Resource, Default)]
pub(crate) struct Velocities(EntityHashMap<Velocity>);

#[derive(QueryData)]
pub(crate) struct Rigid {
    kind: &'static RigidBody,
    position: &'static Position,
    rotation: &'static Rotation,
    mass: &'static ComputedMass,
    center: &'static ComputedCenterOfMass,
    linear: &'static LinearVelocity,
    angular: &'static AngularVelocity,
    is_piece: Has<PieceOf>,
    is_asleep: Has<Sleeping>,
}

#[derive(SystemParam)]
pub(crate) struct Solved<'w, 's> {
    graph: Res<'w, ContactGraph>,
    joints: Res<'w, JointGraph>,
    time: Res<'w, Time<Physics>>,
    gravity: Res<'w, Gravity>,
    before: Res<'w, Velocities>,
    cover: Res<'w, CoverObjects>,
    bodies: Query<'w, 's, Rigid>,
    objects: Query<'w, 's, &'static DestructibleBody>,
    parts: Query<'w, 's, &'static ColliderPart>,
    receivers: Query<'w, 's, (), With<DamageReceiver>>,
}

/// What the rules are given.
#[derive(Default)]
struct Touching {
    entities: Vec<Entity>,
    positions: EntityHashMap<u32>,
    bodies: Vec<Body>,
    contacts: Vec<Contact>,
    /// By contact.
    were_closing: Vec<bool>,
}

impl Touching {
    /// Turns Avian's totals into impulses. `fall` is what gravity adds to a velocity in the step.
    fn correct_impulses(&mut self, fall: Vec3) {
        let pair = |contact: &Contact| {
            let ([a, b], push) =
                (contact.sides.map(|side| side.body), Vec3::from(contact.normal) * contact.impulse);
            ([a.min(b), a.max(b)], if a < b { push } else { -push })
        };
        let mut totals = HashMap::<_, Vec3>::new();
        for (contact, _) in self.contacts.iter().zip(&self.were_closing).filter(|it| *it.1) {
            let (bodies, push) = pair(contact);
            *totals.entry(bodies).or_default() += push;
        }
        for (contact, &was_closing) in self.contacts.iter_mut().zip(&self.were_closing) {
            let (bodies, _) = pair(contact);
            let total = totals
                .get(&bodies)
                .filter(|total| was_closing && total.length_squared().is_normal());
            let share = |at: u32, total: Vec3| {
                let Body { kind, mass, before, after, .. } = self.bodies[at as usize];
                let gain = mass * (Vec3::from(after.linear) - Vec3::from(before.linear) - fall);
                if kind == BodyKind::Dynamic {
                    gain.dot(total) / total.length_squared()
                } else {
                    0.0
                }
            };
            let felt =
                total.map_or(0.0, |&total| share(bodies[0], -total).max(share(bodies[1], total)));
            contact.impulse *= felt.clamp(STEADY_SHARE, 1.0);
        }
    }
}

pub(crate) fn note_velocities(
    mut before: ResMut<Velocities>,
    moving: Query<(Entity, &LinearVelocity, &AngularVelocity), With<SolverBody>>,
) {
    before.0.clear();
    before.0.extend(moving.iter().map(|(body, linear, angular)| (body, velocity(linear, angular))));
}

fn velocity(linear: &LinearVelocity, angular: &AngularVelocity) -> Velocity {
    Velocity { linear: linear.0.into(), angular: angular.0.into() }
}

impl Solved<'_, '_> {
    fn destructible_object(&self, collider: Entity) -> Option<ObjectId> {
        let body = self.parts.get(collider).map_or(collider, |part| part.0);
        self.objects.get(body).ok().map(DestructibleBody::object)
    }

    fn touching(&self) -> Touching {
        let (mut touching, graph) = (Touching::default(), &self.graph);
        let kinds = |pair: &ContactPair| {
            let bodies = self.bodies.iter_many([pair.body1, pair.body2].into_iter().flatten());
            bodies.map(|body| *body.kind)
        };
        // What a kinematic body pushes may press a wall through any number of ordinary bodies.
        let has_pusher =
            graph.iter_active_touching().any(|pair| kinds(pair).any(|kind| kind.is_kinematic()));
        let active = graph.iter_active_touching().map(|pair| (pair, true));
        for (pair, is_awake) in active.chain(graph.iter_sleeping_touching().map(|it| (it, false))) {
            let (Some(a), Some(b)) = (pair.body1, pair.body2) else { continue };
            let colliders = [pair.collider1, pair.collider2];
            let objects = colliders.map(|collider| self.destructible_object(collider));
            let matters = objects != [None; 2]
                || (is_awake
                    && (has_pusher || self.receivers.contains(a) || self.receivers.contains(b)));
            if matters && pair.generates_constraints() {
                let objects =
                    [0, 1].map(|it| objects[it].or_else(|| self.cover.object(colliders[it])));
                self.add_pair(&mut touching, pair, [a, b], objects);
            }
        }
        touching.correct_impulses(self.gravity.0 * self.time.delta_secs());
        touching
    }

    fn add_pair(
        &self,
        touching: &mut Touching,
        pair: &ContactPair,
        [a, b]: [Entity; 2],
        objects: [Option<ObjectId>; 2],
    ) -> Option<()> {
        let bodies = [self.position(touching, a)?, self.position(touching, b)?];
        // An anchor is from the centre of mass as the body stood before the step.
        let frames = bodies.map(|at| {
            let Body { center, after, .. } = touching.bodies[at as usize];
            let turn = Vec3::from(after.angular) * self.time.delta_secs();
            (Vec3::from(center), Quat::from_scaled_axis(turn))
        });
        let side = |at: usize, arm: Vec3| {
            let point = (frames[at].0 + frames[at].1 * arm).into();
            Side { body: bodies[at], object: objects[at], point }
        };
        for manifold in &pair.manifolds {
            let (number, normal) = (touching.contacts.len() as u32, manifold.normal);
            let gap = |point: &ContactPoint| {
                point.normal_speed * self.time.delta_secs() - point.penetration
            };
            let near =
                manifold.points.iter().filter(|it| it.normal_impulse > 0.0 || gap(it) < MAX_GAP);
            touching.contacts.extend(near.map(|point| {
                touching.were_closing.push(point.normal_speed < -MIN_CLOSING_SPEED);
                let depth = normal * point.penetration / 2.0;
                Contact {
                    sides: [side(0, point.anchor1 + depth), side(1, point.anchor2 - depth)],
                    manifold: number,
                    normal: normal.into(),
                    impulse: point.normal_impulse.max(0.0),
                }
            }));
        }
        Some(())
    }

    /// Adds a body to the list, unless it is there.
    fn position(&self, touching: &mut Touching, entity: Entity) -> Option<u32> {
        if let Some(&position) = touching.positions.get(&entity) {
            return Some(position);
        }
        let body = self.bodies.get(entity).ok()?;
        let is_moving = !body.kind.is_static() && !body.is_asleep;
        touching.bodies.push(Body {
            id: entity.to_bits(),
            kind: match body.kind {
                RigidBody::Static => BodyKind::Fixed,
                RigidBody::Kinematic => BodyKind::Kinematic,
                RigidBody::Dynamic => BodyKind::Dynamic,
            },
            can_freeze: body.is_piece && self.joints.joints_of(entity).next().is_none(),
            mass: Some(body.mass.value()).filter(|mass| mass.is_finite()).unwrap_or(0.0),
            center: (body.position.0 + body.rotation.0 * body.center.0).into(),
            before: self.before.0.get(&entity).copied().unwrap_or_default(),
            after: if is_moving { velocity(body.linear, body.angular) } else { default() },
        });
        touching.positions.insert(entity, touching.entities.len() as u32);
        touching.entities.push(entity);
        Some(touching.entities.len() as u32 - 1)
    }
}

pub(crate) fn resolve_contacts(
    mut commands: Commands,
    destruction: ResMut<Destruction>,
    (physics, settings): (Solved, Res<DestructionSettings>),
    mut effects: ResMut<Effects>,
    mut received: MessageWriter<DamageReceived>,
    mut errors: MessageWriter<DestructionError>,
) {
    let Destruction { world, contacts: rules, entities: bodies_of, queries, .. } =
        destruction.into_inner();
    if settings.is_changed()
        && let Err(error) = rules.set_settings(settings.contacts())
    {
        errors.write(logged(None, error));
    }
    let Touching { entities, bodies, contacts, .. } = physics.touching();
    let outcome = match rules.resolve(world, &bodies, &contacts) {
        Ok(outcome) => outcome,
        Err(error) => {
            errors.write(logged(None, error));
            return;
        }
    };
    queries.extend(outcome.queries.iter().map(|&query| Weapon {
        query,
        dealer: None,
        is_games: false,
    }));
    for &piece in outcome.thawed.iter().filter_map(|object| bodies_of.get(object)) {
        commands.queue(move |world: &mut World| entities::remove::<Frozen>(world, piece));
    }
    for object in &outcome.frozen {
        // What a piece carries is listed with it.
        if let Some(&piece) = bodies_of.get(object).filter(|&&it| physics.bodies.contains(it)) {
            commands.queue(move |world: &mut World| body::freeze(world, piece));
        }
    }
    for going_on in &outcome.velocities {
        let (body, Velocity { linear, angular }) =
            (entities[going_on.body as usize], going_on.velocity);
        let motion = Motion { linear: linear.into(), angular: angular.into(), ..default() };
        commands.queue(move |world: &mut World| _ = motion.set(world, body));
    }
    for impact in &outcome.impacts {
        let &Impact {
            objects, material_ids, position, speed, energy, damage, broke_through, ..
        } = impact;
        let own = objects.map(|object| bodies_of.get(&object?).copied());
        let bodies = impact.bodies.map(|body| entities[body as usize]);
        for side in 0..2 {
            let mut receivers = own[side].into_iter().chain([bodies[side]]);
            if let Some(receiver) = receivers.find(|&it| physics.receivers.contains(it)) {
                let (dealer, position) = (Some(bodies[1 - side]), position.into());
                received.write(DamageReceived { receiver, damage, position, dealer, query: None });
            }
        }
        if own != [None; 2] {
            let (objects, bodies) = (objects.map(|it| it.map(Into::into)), bodies.map(Some));
            effects.0.push(Effect::Impact {
                objects,
                bodies,
                material_ids,
                position,
                speed,
                energy,
                broke_through,
            });
        }
    }
}

/// While the physics is paused its contacts are stale.
pub(crate) fn physics_has_stepped(time: Option<Res<Time<Physics>>>) -> bool {
    time.is_some_and(|time| !time.delta().is_zero())
}
