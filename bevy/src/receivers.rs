//! Damage to what is no destructible, such as a player.

use avian3d::collision::collider::contact_query;
use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use shockfront::{Hitbox, ObjectId, Region};

use crate::body::DestructibleBody;
use crate::cover::CoverObjects;
use crate::weapons::Weapon;

/// In metres: a shot reaches a hitbox as a capsule of this radius.
const SHOT_RADIUS: f32 = 1e-3;

/// An entity with this gets a [`DamageReceived`] for each blast, shot, blade and impact that reaches it.
///
/// By default it is hit as the capsule that fits its colliders, or as a point if it has none.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Debug, Clone, PartialEq)]
#[require(Transform)]
pub struct DamageReceiver {
    /// The ends of its axis in the entity's space, and its radius.
    capsule: Option<(Vec3, Vec3, f32)>,
}

/// Damage reached a [`DamageReceiver`].
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct DamageReceived {
    /// The entity with that component.
    pub receiver: Entity,
    /// What distance and cover left of it.
    pub damage: f32,
    /// Where it was hit, in world space.
    pub position: Vec3,
    /// The dealer of the blast or the shot, or the other body of an impact.
    pub dealer: Option<Entity>,
    /// The blast, the shot or the blade, or `None` for an impact.
    pub query: Option<shockfront::Query>,
}

impl DamageReceiver {
    /// One that is hit within `radius` of the line from `a` to `b`, in the entity's space.
    pub fn capsule(a: Vec3, b: Vec3, radius: f32) -> Self {
        Self { capsule: Some((a, b, radius)) }
    }
}

#[derive(SystemParam)]
pub(crate) struct Receivers<'w, 's> {
    receivers: Query<'w, 's, (Entity, &'static DamageReceiver)>,
    transforms: TransformHelper<'w, 's>,
    bodies: Query<'w, 's, &'static RigidBodyColliders>,
    colliders: Query<'w, 's, (&'static Collider, &'static ColliderAabb)>,
    destructibles: Query<'w, 's, &'static DestructibleBody>,
    received: MessageWriter<'w, DamageReceived>,
}

impl Receivers<'_, '_> {
    /// `queries` are the weapons' own, as the step will deal them.
    pub fn expose(
        &mut self,
        world: &mut shockfront::World,
        cover: &CoverObjects,
        weapons: &[Weapon],
        queries: &[shockfront::Query],
    ) {
        if weapons.is_empty() {
            return;
        }
        let hitbox = |(entity, receiver)| Some((entity, self.hitbox(entity, receiver)?));
        let (receivers, hitboxes): (Vec<_>, Vec<_>) =
            self.receivers.iter().filter_map(hitbox).unzip();
        for (weapon, query) in weapons.iter().zip(queries).filter(|_| !receivers.is_empty()) {
            for (at, position) in reached(world, weapon, &hitboxes) {
                let (receiver, own) = (receivers[at], self.objects_of(receivers[at], cover));
                let damage = query.damage * severity(world, query, hitboxes[at], &own);
                if damage > 0.0 {
                    let (dealer, query) = (weapon.dealer, Some(weapon.query));
                    self.received.write(DamageReceived {
                        receiver,
                        damage,
                        position,
                        dealer,
                        query,
                    });
                }
            }
        }
    }

    fn hitbox(&self, entity: Entity, receiver: &DamageReceiver) -> Option<Hitbox> {
        let global = self.transforms.compute_global_transform(entity).ok()?;
        let boxes =
            self.bodies.get(entity).into_iter().flat_map(|all| self.colliders.iter_many(all));
        let boxes = Vec::from_iter(boxes.map(|(_, bounds)| *bounds));
        let (a, b, radius) = match (receiver.capsule, self.colliders.get(entity)) {
            (Some(capsule), _) => capsule,
            (None, Ok((collider, _))) if boxes.len() <= 1 => {
                let bounds = collider.shape().compute_local_aabb();
                capsule_in(bounds.mins, bounds.maxs)
            }
            (None, _) => {
                let point = ColliderAabb::new(global.translation(), Vec3::ZERO);
                let bounds = boxes.into_iter().reduce(ColliderAabb::merged).unwrap_or(point);
                let (a, b, radius) = capsule_in(bounds.min, bounds.max);
                return checked(a, b, radius);
            }
        };
        checked(global * a, global * b, radius * global.scale().abs().max_element())
    }

    /// Those that must not shield a receiver from itself.
    fn objects_of(&self, receiver: Entity, cover: &CoverObjects) -> Vec<ObjectId> {
        let attached = self.bodies.get(receiver).into_iter().flatten();
        let mut objects =
            Vec::from_iter(attached.chain([receiver]).filter_map(|it| cover.object(it)));
        objects.extend(self.destructibles.get(receiver).map(DestructibleBody::object));
        objects
    }
}

/// One bad hitbox would fail the others' exposures too.
fn checked(a: Vec3, b: Vec3, radius: f32) -> Option<Hitbox> {
    let is_good = a.is_finite() && b.is_finite() && (0.0..f32::INFINITY).contains(&radius);
    is_good.then(|| Hitbox::capsule(a, b, radius))
}

/// It lies along the box's longest side.
fn capsule_in(min: Vec3, max: Vec3) -> (Vec3, Vec3, f32) {
    let (middle, half) = (min.midpoint(max), (max - min) / 2.0);
    let radius = (half.element_sum() - half.max_element()) / 2.0;
    let along = Vec3::AXES[half.max_position()] * (half.max_element() - radius);
    (middle - along, middle + along, radius)
}

/// The hitboxes that a weapon would reach if there were no cover, and where.
fn reached(
    world: &mut shockfront::World,
    weapon: &Weapon,
    hitboxes: &[Hitbox],
) -> Vec<(usize, Vec3)> {
    let shape = |hitbox: &Hitbox| {
        Collider::capsule_endpoints(hitbox.radius, hitbox.a.into(), hitbox.b.into())
    };
    let (at, turn) = (Vec3::ZERO, Quat::IDENTITY);
    let all = hitboxes.iter().map(shape).enumerate();
    let cut = |corners: &[[f32; 3]]| {
        let fan =
            corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]].map(Vec3::from));
        let fan = fan.filter(|&[a, b, c]| (b - a).cross(c - a).length().is_normal());
        let fan = Vec::from_iter(fan.map(|[a, b, c]| Collider::triangle(a, b, c)));
        let touch = |(position, shape): (usize, Collider)| {
            let with =
                |blade| contact_query::contact(&shape, at, turn, blade, at, turn, 0.0).ok()?;
            Some((position, fan.iter().find_map(with)?.local_point2))
        };
        all.clone().filter_map(touch).collect()
    };
    match weapon.query.region {
        _ if weapon.query.object.is_some() => Vec::new(),
        Region::SweptTriangle { corners } => cut(&corners),
        Region::SweptQuad { corners } => cut(&corners),
        Region::Shot { a, b } => {
            let (from, path) = (Vec3::from(a), Vec3::from(b) - Vec3::from(a));
            let entry = |(position, shape): (usize, Collider)| {
                let (distance, _) =
                    shape.cast_ray(at, turn, from, path.try_normalize()?, path.length(), true)?;
                // A shot that starts inside is the receiver's own.
                (distance > 0.0).then(|| (position, from + path.normalize() * distance))
            };
            all.filter_map(entry).collect()
        }
        Region::Radial { center: from, .. }
        | Region::Directional { origin: from, .. }
        | Region::Capsule { a: from, .. } => {
            let mut bare = weapon.query;
            bare.penetration = None;
            let exposed =
                world.exposures(&[bare], hitboxes).unwrap_or(&[]).iter().map(|it| it.hitbox);
            exposed
                .map(|it| (it, shape(&hitboxes[it]).project_point(at, turn, from.into(), true).0))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// What is left of a query at a hitbox that it reaches, with some objects out of the way.
fn severity(
    world: &mut shockfront::World,
    query: &shockfront::Query,
    hitbox: Hitbox,
    own: &[ObjectId],
) -> f32 {
    let mut probe = *query;
    match query.region {
        Region::SweptTriangle { .. } | Region::SweptQuad { .. } => return 1.0,
        Region::Shot { a, b } => {
            probe.region = shockfront::Query::capsule(a, b, SHOT_RADIUS, 2.0 * SHOT_RADIUS).region;
        }
        _ => {}
    }
    let layers = own.iter().filter_map(|&it| Some((it, world.scene().layers(it).ok()?)));
    let layers = Vec::from_iter(layers.filter(|_| query.penetration.is_some()));
    layers.iter().for_each(|&(object, _)| _ = world.set_layers(object, 0));
    let exposure = world.exposures(&[probe], &[hitbox]).ok().and_then(|all| all.first().copied());
    layers.iter().for_each(|&(object, layers)| _ = world.set_layers(object, layers));
    exposure.map_or(0.0, |exposure| exposure.severity)
}
