//! One rigid body for each object of the library's world.

use avian3d::parry::shape::CompositeShapeRef;
use avian3d::prelude::*;
use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use shockfront::{Island, ObjectId, Placement, Push};

use crate::destruction::Destruction;
use crate::draw::{self, insert};
use crate::instance::Instance;

/// On a [`Destructible`](crate::Destructible) once it is ready, and on each of its pieces: the fragments that it has now.
///
/// It is inserted again whenever those change. A destructible loses it with its last fragment.
#[derive(Component, Debug)]
#[component(immutable, on_discard = wake_neighbours, on_remove = abandon)]
pub struct DestructibleBody {
    object: ObjectId,
    destructible: Entity,
    pub(crate) contents: Island,
    /// The scale that its mass is for.
    pub(crate) scale: f32,
    pub(crate) volume: f32,
    /// The fragment of each part of its collider.
    owners: Vec<u32>,
}

/// On a piece: the destructible that it came from. The piece is despawned with it, though it is not its child.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq)]
#[relationship(relationship_target = Pieces)]
pub struct PieceOf(pub Entity);

/// On a destructible that has pieces: those that are still there.
#[derive(Component, Debug, Deref)]
#[relationship_target(relationship = PieceOf, linked_spawn)]
pub struct Pieces(Vec<Entity>);

/// What a piece copies from the body that it came off.
type Inherited = (
    (Friction, Restitution, CollisionLayers, CollisionMargin, CollisionEventsEnabled),
    (LinearDamping, AngularDamping, GravityScale, MaxLinearSpeed, MaxAngularSpeed, SweptCcd),
    TransformInterpolation,
);

/// What [`rebuild`] gives a body, but for its kind.
type Built = (
    (DestructibleBody, Collider, Mass, AngularInertia, CenterOfMass),
    (NoAutoMass, NoAutoAngularInertia, NoAutoCenterOfMass),
);

impl DestructibleBody {
    /// Its handle in the [world](crate::Destruction).
    pub fn object(&self) -> ObjectId {
        self.object
    }

    /// The entity with the [`Destructible`](crate::Destructible): this one, unless it is a piece.
    pub fn destructible(&self) -> Entity {
        self.destructible
    }

    /// The ids of its fragments in the graph, ascending.
    pub fn fragments(&self) -> &[u32] {
        self.contents.fragments()
    }

    /// Whether one of its fragments is fixed to the world.
    pub fn is_anchored(&self) -> bool {
        self.contents.anchored
    }

    /// The fragment nearest to a point in the body's frame. Avian's contacts do not say which part they touch.
    pub(crate) fn fragment_at(&self, collider: &Collider, point: Vec3) -> Option<u32> {
        let compound = collider.shape_scaled().as_compound();
        let part =
            compound.map_or(0, |shape| CompositeShapeRef(shape).project_local_point(point, true).0);
        self.owners.get(part as usize).copied()
    }
}

/// Avian leaves a body asleep when what it lies on changes or goes.
fn wake_neighbours(mut world: DeferredWorld, context: HookContext) {
    let Some(graph) = world.get_resource::<ContactGraph>() else { return };
    let edges = graph.contact_edges_with(context.entity).filter(|edge| edge.is_sleeping());
    let bodies: Vec<Entity> = edges.flat_map(|edge| [edge.body1, edge.body2]).flatten().collect();
    for body in bodies {
        world.commands().queue_silenced(WakeBody(body));
    }
}

fn abandon(mut world: DeferredWorld, context: HookContext) {
    let object = world.get::<DestructibleBody>(context.entity).map(DestructibleBody::object);
    if let Some((object, mut destruction)) = object.zip(world.get_resource_mut::<Destruction>()) {
        destruction.entities.remove(&object);
        destruction.abandoned_objects.insert(object);
    }
}

/// A body's velocity at its centre of mass, and its spin.
#[derive(Clone, Copy, Default)]
pub(crate) struct Velocity {
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Velocity {
    pub fn of(world: &World, body: Entity) -> Self {
        Self {
            linear: world.get::<LinearVelocity>(body).map_or(Vec3::ZERO, |velocity| velocity.0),
            angular: world.get::<AngularVelocity>(body).map_or(Vec3::ZERO, |velocity| velocity.0),
        }
    }

    /// That of a part of the same body, so that a split conserves momentum.
    pub fn at(self, offset: Vec3) -> Self {
        Self { linear: self.linear + self.angular.cross(offset), ..self }
    }

    pub fn set(self, world: &mut World, body: Entity) {
        insert(world, body, (LinearVelocity(self.linear), AngularVelocity(self.angular)));
        // A static body has nothing to wake.
        _ = WakeBody(body).apply(world);
    }
}

/// A new entity for a piece, at rest. Its origin is the graph's, so a fragment's meshes and hulls serve in any piece.
pub(crate) fn spawn_piece(
    world: &mut World,
    destructible: Entity,
    parent: Entity,
    object: ObjectId,
) -> Option<Entity> {
    let placement = world.resource::<Destruction>().scene().placement(object).ok()?;
    let transform = world.get::<Instance>(destructible)?.transform(placement);
    let piece = world.spawn((transform, Visibility::default())).id();
    if let Ok(mut parent) = world.get_entity_mut(parent) {
        parent.clone_components::<Inherited>(piece);
    }
    rebuild(world, destructible, piece, object);
    // Last, so that an observer of it finds the piece complete.
    insert(world, piece, PieceOf(destructible));
    world.get_entity(piece).is_ok().then_some(piece)
}

/// Gives an entity the meshes, the collider and the mass of what an object has now.
pub(crate) fn rebuild(world: &mut World, destructible: Entity, entity: Entity, object: ObjectId) {
    let destruction = world.resource::<Destruction>();
    let (Ok(contents), Ok(placement), Some(instance), Ok(_)) = (
        destruction.contents(object),
        destruction.scene().placement(object),
        world.get::<Instance>(destructible),
        world.get_entity(entity),
    ) else {
        return;
    };
    let (collider, owners) = collider(instance, &contents, placement);
    let mut mass = collider.as_ref().map_or(default(), |shape| shape.mass_properties(1.0));
    let volume = instance.graph.volumes().map_or(mass.mass, |all| {
        let volumes = contents.fragments().iter().map(|&id| all[id as usize]);
        volumes.sum::<f32>() * placement.scale.powi(3)
    });
    let density =
        destruction.material(object).ok().and_then(|material| material.density).unwrap_or(1.0);
    // The collider knows nothing of densities, so it gives only the inertia.
    mass.set_mass(contents.mass.unwrap_or(volume * density), true);
    let inertia = AngularInertia {
        principal: mass.principal_angular_inertia,
        local_frame: mass.local_inertial_frame,
    };
    let center = CenterOfMass(Vec3::from(contents.center_of_mass) * placement.scale);
    let kind = kind(instance, entity == destructible, contents.anchored);

    world.resource_mut::<Destruction>().entities.insert(object, entity);
    draw::show(world, destructible, entity, contents.fragments());
    let body =
        DestructibleBody { object, destructible, contents, scale: placement.scale, volume, owners };
    let by_hand = (NoAutoMass, NoAutoAngularInertia, NoAutoCenterOfMass);
    insert(world, entity, (Mass(mass.mass), inertia, center, by_hand));
    if world.get::<RigidBody>(entity) != Some(&kind) {
        insert(world, entity, kind);
    }
    match collider {
        Some(collider) => insert(world, entity, collider),
        None => _ = world.get_entity_mut(entity).map(|mut found| _ = found.remove::<Collider>()),
    }
    insert(world, entity, body);
}

fn collider(
    instance: &Instance,
    contents: &Island,
    placement: Placement,
) -> (Option<Collider>, Vec<u32>) {
    let hulls_of = |&id: &u32| instance.model.hulls[id as usize].iter().map(move |hull| (hull, id));
    let (hulls, owners): (Vec<_>, _) = contents.fragments().iter().flat_map(hulls_of).unzip();
    let placed = |hull: &&Collider| (Vec3::ZERO, Quat::IDENTITY, (*hull).clone());
    let mut collider = match hulls[..] {
        [] => return (None, owners),
        [only] => only.clone(),
        _ => Collider::compound(hulls.iter().map(placed).collect()),
    };
    // Hulls need no subdivisions.
    collider.set_scale(instance.transform(placement).scale, 0);
    (Some(collider), owners)
}

fn kind(instance: &Instance, is_destructible: bool, is_anchored: bool) -> RigidBody {
    match instance.own_kind.filter(|_| is_destructible) {
        Some(kind) if !kind.is_dynamic() && (is_anchored || !instance.began_anchored) => kind,
        _ if is_anchored => RigidBody::Static,
        _ => RigidBody::Dynamic,
    }
}

/// Despawns a piece. A destructible's entity is the game's, so it only loses its body.
pub(crate) fn remove(world: &mut World, entity: Entity) {
    let Some(body) = world.get::<DestructibleBody>(entity) else { return };
    if body.destructible != entity {
        _ = world.try_despawn(entity);
        return;
    }
    let fragments = body.fragments().to_vec();
    // An old position would overrule the transform when it next gets a body.
    world.entity_mut(entity).remove::<(Built, RigidBody, Position, Rotation)>();
    draw::erase(world, entity, &fragments);
    draw::show(world, entity, entity, &[]);
}

pub(crate) fn push(world: &mut World, push: &Push) -> Option<()> {
    let entity = world.resource::<Destruction>().entity(push.object?)?;
    let parts = world.get_entity(entity).ok()?;
    let (kind, rotation, mass, inertia) =
        parts.get_components::<(&RigidBody, &Rotation, &Mass, &AngularInertia)>().ok()?;
    if kind.is_dynamic() {
        let inverse = |x: f32| if x > 0.0 { x.recip() } else { 0.0 };
        let frame = rotation.0 * inertia.local_frame;
        let spin = inertia.principal.map(inverse) * (frame.inverse() * Vec3::from(push.angular));
        let mut velocity = Velocity::of(world, entity);
        velocity.linear += Vec3::from(push.linear) * inverse(mass.0);
        velocity.angular += frame * spin;
        velocity.set(world, entity);
    }
    Some(())
}
