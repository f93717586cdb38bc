//! One rigid body for each object of the library's world.

mod build;
mod colliders;
mod motion;

use avian3d::prelude::*;
use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::math::bounding::Aabb3d;
use bevy::prelude::*;
pub(crate) use build::{place, rebuild, remove, spawn_piece};
pub(crate) use colliders::{ColliderPart, parts, share_settings};
pub(crate) use motion::{Motion, push};
use shockfront::{Island, ObjectId};

use crate::destruction::Destruction;
use crate::entities::{self, has, insert};

/// On a [`Destructible`](crate::Destructible) once it is ready, and on each of its pieces: the fragments that it has now.
///
/// It is inserted again whenever those change. A destructible loses it with its last fragment.
#[derive(Component, Reflect, Debug)]
#[component(immutable, on_remove = abandon)]
#[reflect(Component, Debug, from_reflect = false)]
pub struct DestructibleBody {
    #[reflect(ignore)]
    object: ObjectId,
    destructible: Entity,
    #[reflect(ignore)]
    pub(crate) contents: Island,
    /// How many levels of finer fragments it is below its destructible.
    pub(crate) level: usize,
    /// The point of the graph that its entity is at.
    pub(crate) origin: Vec3,
    /// In the graph's space.
    #[reflect(ignore)]
    pub(crate) bounds: Option<Aabb3d>,
    /// The scale that its mass is for.
    pub(crate) scale: f32,
    pub(crate) volume: f32,
}

/// On a piece: the destructible that it came from. The piece is despawned with it, though it is not its child.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Component, Debug, Clone, PartialEq)]
#[relationship(relationship_target = Pieces)]
pub struct PieceOf(pub Entity);

/// On a destructible that has pieces: those that are still there.
#[derive(Component, Reflect, Debug, Deref)]
#[reflect(Component, Debug)]
#[relationship_target(relationship = PieceOf, linked_spawn)]
pub struct Pieces(Vec<Entity>);

/// On a piece that has come to rest. Its body is static until something disturbs it, you give it a velocity, or
/// you remove this.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[component(on_remove = thaw)]
#[reflect(Component, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Frozen;

impl DestructibleBody {
    /// Its handle in the [world](crate::Destruction), which is the same on a server and its clients.
    pub fn object(&self) -> ObjectId {
        self.object
    }

    /// The entity with the [`Destructible`](crate::Destructible): this one, unless it is a piece.
    pub fn destructible(&self) -> Entity {
        self.destructible
    }

    /// The ids of its fragments in its object's graph, ascending.
    pub fn fragments(&self) -> &[u32] {
        self.contents.fragments()
    }

    /// Whether one of its fragments is fixed to the world.
    pub fn is_anchored(&self) -> bool {
        self.contents.anchored
    }

    /// The point of the graph at which its `Transform` is: zero for a destructible, and for a piece within half a
    /// metre of its centre of mass.
    pub fn origin(&self) -> Vec3 {
        self.origin
    }

    pub(crate) fn has_fragment(&self, fragment: u32) -> bool {
        self.level == 0 && self.fragments().binary_search(&fragment).is_ok()
    }
}

/// A destructible, if it still has a body, and its pieces.
pub(crate) fn family(
    world: &World,
    destructible: Entity,
) -> impl Iterator<Item = (Entity, &DestructibleBody)> {
    let pieces =
        world.get::<Pieces>(destructible).into_iter().flat_map(|all| all.0.iter().copied());
    [destructible].into_iter().chain(pieces).filter_map(|entity| Some((entity, world.get(entity)?)))
}

fn abandon(mut world: DeferredWorld, context: HookContext) {
    let object = world.get::<DestructibleBody>(context.entity).map(DestructibleBody::object);
    if let Some((object, mut destruction)) = object.zip(world.get_resource_mut::<Destruction>()) {
        destruction.entities.remove(&object);
        destruction.abandoned_objects.insert(object);
        destruction.needs_meshes = true;
    }
}

pub(crate) fn freeze(world: &mut World, piece: Entity) {
    _ = WakeBody(piece).apply(world);
    insert(world, piece, (Frozen, LinearVelocity::ZERO, AngularVelocity::ZERO, RigidBody::Static));
}

fn thaw(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world.commands().queue(move |world: &mut World| {
        let Some(body) = world.get::<DestructibleBody>(entity) else { return };
        let (object, is_anchored) = (body.object, body.is_anchored());
        world.resource_mut::<Destruction>().contacts.thaw(object);
        if !is_anchored && !has::<Frozen>(world, entity) {
            insert(world, entity, RigidBody::Dynamic);
        }
    });
}

/// Thaws the pieces that the game has set going, or joined to something.
pub(crate) fn thaw_driven(
    mut commands: Commands,
    frozen: Query<(Entity, &LinearVelocity, &AngularVelocity), With<Frozen>>,
    joints: Res<avian3d::dynamics::solver::joint_graph::JointGraph>,
) {
    for (piece, linear, angular) in &frozen {
        let is_joined = joints.joints_of(piece).next().is_some();
        if linear.0 != Vec3::ZERO || angular.0 != Vec3::ZERO || is_joined {
            commands.queue(move |world: &mut World| entities::remove::<Frozen>(world, piece));
        }
    }
}
