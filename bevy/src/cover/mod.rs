//! Ordinary colliders, as objects of the library's world. So they shield, are pushed, and bear rubble.

mod solids;

use std::sync::Arc;

use avian3d::parry::shape::SharedShape;
use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use shockfront::{GraphId, Material, ObjectId, Placement, Ray, Region};
use solids::Solids;

use crate::body::{ColliderPart, DestructibleBody};
use crate::destructible::Destructible;
use crate::destruction::Destruction;
use crate::error::{DestructionError, Error, logged};
use crate::job::Job;
use crate::net::DestructionClient;
use crate::settings::DestructionSettings;

/// The library's layer for the colliders of bodies that move. Rubble does not meet it.
pub(crate) const MOVING: u32 = 1 << 31;
/// The user data of these objects, by which they are found in a world that has been loaded.
const MARK: u64 = u64::from_le_bytes(*b"collider");
/// In metres: how far outside its shooter a shot begins.
const CLEARANCE: f32 = 0.01;

/// How an ordinary collider shields. One without this is as concrete.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cover {
    /// How much of a penetration a metre of it takes: 1 for concrete, and infinity to stop everything.
    pub resistance: f32,
    /// For [`ShotTraced`](crate::ShotTraced) and [`HardContact`](crate::HardContact).
    pub material_id: Option<u32>,
}

/// Blasts, shots and rubble pass through a collider that has this, and do not push it.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq, Eq)]
#[reflect(Component, Default, Debug, Clone, PartialEq)]
pub struct NoCover;

impl Default for Cover {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Cover {
    /// With no material id.
    pub fn new(resistance: f32) -> Self {
        Self { resistance, material_id: None }
    }

    /// With a material's resistance and id.
    pub fn of(material: Material) -> Self {
        Self { resistance: material.resistance.unwrap_or(1.0), material_id: material.id }
    }
}

#[derive(Resource, Default)]
pub(crate) struct CoverObjects {
    by_collider: EntityHashMap<Mirror>,
    by_object: HashMap<ObjectId, Entity>,
    /// By hash.
    graphs: HashMap<u64, GraphId>,
    /// Counts the passes over the colliders.
    pass: u32,
}

/// A collider as it was last seen.
struct Mirror {
    shape: SharedShape,
    cover: Cover,
    is_moving: bool,
    pose: (Vec3, Quat),
    pass: u32,
    job: Option<Job<Option<Solids>>>,
    /// With its graph and that graph's hash.
    object: Option<(ObjectId, GraphId, u64)>,
}

type Ordinary = (
    (Without<Destructible>, Without<DestructibleBody>, Without<ColliderPart>),
    (Without<NoCover>, Without<Sensor>, Without<ColliderDisabled>),
);

impl CoverObjects {
    pub fn object(&self, collider: Entity) -> Option<ObjectId> {
        Some(self.by_collider.get(&collider)?.object?.0)
    }

    pub fn collider(&self, object: ObjectId) -> Option<Entity> {
        self.by_object.get(&object).copied()
    }

    /// A shot that starts inside a body that moves, as from a player's eye, begins where it leaves that body.
    pub fn clear_of_shooter(
        &self,
        world: &mut shockfront::World,
        mut query: shockfront::Query,
    ) -> shockfront::Query {
        let Region::Shot { a, b } = &mut query.region else { return query };
        let Ok((way, mut left)) = Dir3::new_and_length(Vec3::from(*b) - Vec3::from(*a)) else {
            return query;
        };
        // A gun may be in a hand, in a car.
        for _ in 0..4 {
            let from = Vec3::from(*a);
            let hits = world.cast_rays(&[Ray::new(from, from + way * CLEARANCE).on_layers(MOVING)]);
            let hit = hits.ok().and_then(|hits| hits[0]).filter(|hit| hit.distance == 0.0);
            let Some(mirror) =
                hit.and_then(|hit| self.by_collider.get(&self.collider(hit.object)?))
            else {
                break;
            };
            let (shape, (at, turn)) = (Collider::from(mirror.shape.clone()), mirror.pose);
            let exit = shape.cast_ray(at, turn, from, *way, left - 2.0 * CLEARANCE, false);
            let Some((distance, _)) = exit else { break };
            (*a, left) =
                ((from + way * (distance + CLEARANCE)).into(), left - distance - CLEARANCE);
        }
        query
    }

    /// After a rollback or a load, keeps the objects that are still the colliders' and removes any others.
    pub fn adopt(&mut self, world: &mut shockfront::World, is_same_run: bool) {
        let is_marked = |world: &shockfront::World, object| world.user_data(object) == Ok(MARK);
        self.by_collider.retain(|_, mirror| {
            mirror.pose.0 = Vec3::NAN;
            mirror.object.is_none_or(|(object, graph, _)| {
                is_same_run
                    && is_marked(world, object)
                    && world.scene().graph_of(object) == Ok(graph)
            })
        });
        let kept =
            || self.by_collider.iter().filter_map(|(&it, mirror)| Some((mirror.object?, it)));
        self.by_object = kept().map(|((object, ..), collider)| (object, collider)).collect();
        self.graphs = kept().map(|((_, graph, hash), _)| (hash, graph)).collect();
        let stray = world.scene().objects().filter(|id| !self.by_object.contains_key(id));
        for object in Vec::from_iter(stray.filter(|&object| is_marked(world, object))) {
            let graph = world.scene().graph_of(object);
            _ = world.remove_object(object).and(graph).and_then(|graph| world.remove_graph(graph));
        }
    }

    fn add(
        &mut self,
        destruction: &mut Destruction,
        Solids { graph, hash, weight }: Solids,
        mirror: &Mirror,
    ) -> shockfront::Result<(ObjectId, GraphId, u64)> {
        let mut material = Material::default().with_resistance(mirror.cover.resistance * weight);
        material.id = mirror.cover.material_id;
        let known = self.graphs.get(&hash).copied();
        let graph = known.map_or_else(|| destruction.add_graph(graph), Ok)?;
        self.graphs.insert(hash, graph);
        let object = destruction.add_object(graph, placement(mirror.pose))?;
        // After a rollback its handle may have been a piece's.
        destruction.owners.remove(&object);
        destruction.set_user_data(object, MARK)?;
        destruction.set_invulnerable(object, true)?;
        if mirror.is_moving {
            destruction.set_layers(object, MOVING)?;
        }
        let set = destruction.set_object_material(object, material);
        set.map(|()| (object, graph, hash)).inspect_err(|_| _ = destruction.remove_object(object))
    }

    fn remove(&mut self, world: &mut shockfront::World, mirror: &Mirror) {
        let Some((object, graph, hash)) = mirror.object else { return };
        self.by_object.remove(&object);
        // The graph stays while another object uses it.
        if world.remove_object(object).and_then(|()| world.remove_graph(graph)).is_ok() {
            self.graphs.remove(&hash);
        }
    }
}

fn placement((position, rotation): (Vec3, Quat)) -> Placement {
    Placement::at(position).with_rotation(rotation)
}

/// Adds, moves and removes the objects. A client has its server's, and only makes the graphs, to spare their traffic.
pub(crate) fn follow_colliders(
    (cover, destruction): (ResMut<CoverObjects>, ResMut<Destruction>),
    mut client: Option<ResMut<DestructionClient>>,
    settings: Res<DestructionSettings>,
    colliders: Query<
        (
            Entity,
            &Collider,
            &Position,
            &Rotation,
            Option<&Cover>,
            Option<(&ColliderOf, &ColliderTransform)>,
        ),
        Ordinary,
    >,
    bodies: Query<(&RigidBody, &Position, &Rotation)>,
    mut errors: MessageWriter<DestructionError>,
) {
    let (objects, destruction) = (cover.into_inner(), destruction.into_inner());
    let (mut mirrors, pass) =
        (std::mem::take(&mut objects.by_collider), objects.pass.wrapping_add(1));
    for (entity, collider, position, rotation, cover, attached) in &colliders {
        let body =
            attached.and_then(|(of, within)| Some((of.body, bodies.get(of.body).ok()?, within)));
        let is_moving = body.is_some_and(|(_, (kind, ..), _)| !kind.is_static());
        let pose = match body.filter(|body| body.0 != entity) {
            // The `Position` of a child collider is a step behind.
            Some((_, (_, at, turn), within)) => {
                (at.0 + turn.0 * within.translation, turn.0 * within.rotation.0)
            }
            None => (position.0, rotation.0),
        };
        let (shape, cover) = (collider.shape_scaled(), cover.copied().unwrap_or_default());
        let is_same = |old: &Mirror| {
            let is_alike = old.cover.resistance.to_bits() == cover.resistance.to_bits()
                && (old.cover.material_id, old.is_moving) == (cover.material_id, is_moving);
            is_alike && Arc::ptr_eq(&old.shape.0, &shape.0)
        };
        let mut made = None;
        if !mirrors.get(&entity).is_some_and(is_same) {
            let (copy, is_quick) = (shape.clone(), solids::is_quick(&**shape));
            made = is_quick.then(|| solids::of(&**shape, is_moving));
            let job = (!is_quick).then(|| Job::spawn(async move || solids::of(&*copy, is_moving)));
            let new =
                Mirror { shape: shape.clone(), cover, is_moving, pose, pass, job, object: None };
            if let Some(old) = mirrors.insert(entity, new) {
                objects.remove(destruction, &old);
            }
        }
        let Some(mirror) = mirrors.get_mut(&entity) else { continue };
        mirror.pass = pass;
        if let Some((object, ..)) = mirror.object.filter(|_| mirror.pose != pose) {
            // Avian has its own word on a pose that is not finite.
            _ = destruction.move_object(object, placement(pose));
        }
        mirror.pose = pose;
        let Some(made) = made.or_else(|| mirror.job.as_mut()?.result(settings.waits_for_models))
        else {
            continue;
        };
        mirror.job = None;
        let added = made.and_then(|solids| match (solids, &mut client) {
            (Some(solids), None) => {
                objects.add(destruction, solids, mirror).map(Some).map_err(Error::from)
            }
            (Some(solids), Some(client)) => {
                client.learn(solids.hash, &solids.graph);
                Ok(None)
            }
            (None, _) => Ok(None),
        });
        mirror.object =
            added.map_err(|error| errors.write(logged(Some(entity), error))).unwrap_or(None);
        objects.by_object.extend(mirror.object.map(|(object, ..)| (object, entity)));
    }
    // In the order of their handles, which decides those of later objects.
    let mut gone =
        Vec::from_iter(mirrors.extract_if(|_, mirror| mirror.pass != pass).map(|it| it.1));
    gone.sort_by_key(|mirror| mirror.object);
    gone.iter().for_each(|mirror| objects.remove(destruction, mirror));
    (objects.by_collider, objects.pass) = (mirrors, pass);
}

/// Whether a large collider is still being converted.
pub(crate) fn is_loading(cover: &CoverObjects) -> bool {
    cover.by_collider.values().any(|mirror| mirror.job.is_some())
}
