//! A body's colliders: one for each of the library's groups. The first is on the body, and the rest on children.

use avian3d::prelude::*;
use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use shockfront::physics::ColliderGroup;

use crate::entities::{self, has, insert};
use crate::model::Hulls;

/// In metres: a contact that is further than this from a new collider has lost its support.
const MAX_GAP: f32 = 0.02;

/// What Avian reads from each collider's entity.
pub(super) type Settings =
    (Friction, Restitution, CollisionLayers, CollisionMargin, CollisionEventsEnabled);

/// On a child that has one of a body's colliders: that body.
#[derive(Component, Clone, Copy)]
pub(crate) struct ColliderPart(pub Entity);

#[derive(Component, Default)]
#[component(on_discard = wake_neighbours)]
pub(crate) struct Groups {
    built: Vec<(ColliderGroup, Entity)>,
    form: Form,
}

/// How hulls become a collider.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Form {
    pub is_loose: bool,
    pub origin: Vec3,
    pub stretch: Vec3,
}

/// The children that have a body's colliders.
pub(crate) fn parts(world: &World, body: Entity) -> Vec<Entity> {
    let built = world.get::<Groups>(body).into_iter().flat_map(|groups| &groups.built);
    built.map(|built| built.1).filter(|&holder| holder != body).collect()
}

/// Rebuilds the colliders whose groups differ from these.
pub(super) fn fit(
    world: &mut World,
    body: Entity,
    hulls: &Hulls,
    groups: Vec<ColliderGroup>,
    form: Form,
) -> Option<()> {
    if !has::<Groups>(world, body) {
        insert(world, body, Groups::default());
    }
    let mut old = std::mem::take(&mut *world.get_mut::<Groups>(body)?);
    let mut built = Vec::new();
    for group in groups {
        let at = old.built.iter().position(|built| built.0.id == group.id);
        if let Some(at) = at.filter(|&at| old.form == form && old.built[at].0 == group) {
            built.push(old.built.swap_remove(at));
        } else if let Some(new) = hulls.collider(&group, form.is_loose, [form.origin, form.stretch])
        {
            let holder = match at.map(|at| old.built.swap_remove(at).1) {
                Some(holder) => replace(world, holder, new).map(|()| holder),
                None => add(world, body, group.id, new),
            };
            built.extend(holder.map(|holder| (group, holder)));
        }
    }
    for (_, holder) in old.built {
        wake_unsupported(world, holder, None);
        match holder == body {
            true => entities::remove::<Collider>(world, body),
            false => _ = world.try_despawn(holder),
        }
    }
    *world.get_mut::<Groups>(body)? = Groups { built, form };
    Some(())
}

fn add(world: &mut World, body: Entity, id: u32, collider: Collider) -> Option<Entity> {
    world.get_entity(body).ok()?;
    let mut holder = body;
    if id != 0 {
        let part = (ColliderPart(body), ChildOf(body), Transform::IDENTITY, ColliderDensity(0.0));
        holder = world.spawn(part).id();
        world.get_entity_mut(body).ok()?.clone_components::<Settings>(holder);
    }
    insert(world, holder, collider);
    Some(holder)
}

/// An insertion would have Avian file the collider afresh, and weigh it twice.
fn replace(world: &mut World, holder: Entity, mut collider: Collider) -> Option<()> {
    // Boxes and hulls need no subdivisions.
    collider.set_scale(world.get::<Collider>(holder)?.scale(), 0);
    wake_unsupported(world, holder, Some(&collider));
    *world.get_mut::<Collider>(holder)? = collider;
    Some(())
}

/// Avian leaves a body asleep when what it lies on changes or goes. These touch a collider where `new` is not.
fn unsupported(world: &World, holder: Entity, new: Option<&Collider>) -> Vec<Entity> {
    let Some(graph) = world.get_resource::<ContactGraph>() else { return Vec::new() };
    let new = new.zip(world.get::<Position>(holder).zip(world.get::<Rotation>(holder)));
    let is_bare = |point: &ContactPoint| {
        new.is_none_or(|(new, (&position, &rotation))| {
            let gap = new.distance_to_point(position, rotation, point.point, true);
            gap > MAX_GAP + point.penetration.abs()
        })
    };
    let edges = graph.contact_edges_with(holder).filter(|edge| edge.is_sleeping());
    let pairs = edges.filter_map(|edge| graph.get_pair_by_edge(edge));
    let bare = pairs.filter(|pair| pair.manifolds.iter().flat_map(|it| &it.points).any(is_bare));
    bare.flat_map(|pair| [pair.body1, pair.body2]).flatten().collect()
}

fn wake_unsupported(world: &mut World, holder: Entity, new: Option<&Collider>) {
    for body in unsupported(world, holder, new) {
        // A static body has nothing to wake.
        _ = WakeBody(body).apply(world);
    }
}

fn wake_neighbours(mut world: DeferredWorld, context: HookContext) {
    let holders = parts(&world, context.entity).into_iter().chain([context.entity]);
    for body in Vec::from_iter(holders.flat_map(|holder| unsupported(&world, holder, None))) {
        world.commands().queue_silenced(WakeBody(body));
    }
}

/// What a game sets on a body later holds for all its colliders.
pub(crate) fn share_settings(
    insert: On<Insert, Settings>,
    mut commands: Commands,
    bodies: Query<&Groups>,
) {
    let body = insert.entity;
    for &(_, part) in bodies.iter_many([body]).flat_map(|groups| &groups.built) {
        commands.queue(move |world: &mut World| {
            if part != body && has::<Collider>(world, part) && has::<Groups>(world, body) {
                world.entity_mut(body).clone_components::<Settings>(part);
            }
        });
    }
}
