//! The game's children of a destructible, such as a lamp on a wall, each of which rides on its nearest fragment.

use avian3d::prelude::*;
use bevy::prelude::*;
use shockfront::{Placement, RubbleSlots};

use crate::body::{self, ColliderPart, DestructibleBody};
use crate::destruction::Destruction;
use crate::draw::DestructibleMesh;
use crate::entities::{self, has, insert, lineage};
use crate::instance::Instance;

/// In metres. A child that is further from every fragment, such as a camera, stays with its parent.
const MAX_DISTANCE: f32 = 0.5;

#[derive(Component, Clone, Copy)]
pub(crate) struct Rider {
    destructible: Entity,
    fragment: u32,
    /// Its transform as a child of the unbroken destructible.
    home: Transform,
}

/// On a rider whose fragment no body has.
#[derive(Component, Clone, Copy)]
pub(crate) struct Adrift {
    /// That of its rubble. Without one it is hidden.
    slot: Option<u32>,
    visibility: Visibility,
}

/// On the colliders that were disabled because their rider is adrift.
#[derive(Component)]
struct Idle;

/// Notes where a body's children are, before it breaks.
pub(crate) fn board(world: &mut World, entity: Entity) {
    for child in entities::children(world, entity) {
        let Some(rider) = rider(world, entity, child) else { continue };
        if !has::<Rider>(world, child)
            && let Some(mut instance) = world.get_mut::<Instance>(rider.destructible)
        {
            instance.riders.push(child);
        }
        insert(world, child, rider);
    }
}

fn rider(world: &World, parent: Entity, child: Entity) -> Option<Rider> {
    let is_plugins = has::<ColliderPart>(world, child) || has::<DestructibleMesh>(world, child);
    let moves_itself = world.get::<RigidBody>(child).is_some_and(|kind| !kind.is_static());
    if is_plugins || moves_itself || has::<Adrift>(world, child) {
        return None;
    }
    let body = world.get::<DestructibleBody>(parent).filter(|body| body.level == 0)?;
    let Instance { model, drawn, .. } = world.get(body.destructible())?;
    if drawn.templates.first().is_some_and(|it| lineage(world, it.0).any(|link| link == child)) {
        return None;
    }
    let home = Transform::from_translation(body.origin / model.stretch)
        * *world.get::<Transform>(child)?;
    let own = world.get::<DestructibleBody>(child);
    let middle = own.map_or(Vec3::ZERO, |own| Vec3::from(own.contents.center_of_mass) - own.origin);
    let point = home.transform_point(middle) * model.stretch;
    let (fragment, distance) = model.levels[0].nearest(body.fragments(), point)?;
    let rider = Rider { destructible: body.destructible(), fragment, home };
    (distance * body.scale <= MAX_DISTANCE || own.is_some()).then_some(rider)
}

/// Keeps the riders of a piece from being despawned with it.
pub(crate) fn rescue(world: &mut World, piece: Entity) {
    board(world, piece);
    for child in entities::children(world, piece) {
        if let Some(&Rider { destructible, home, .. }) = world.get(child) {
            insert(world, child, (ChildOf(destructible), home));
        }
    }
}

fn riders_of(world: &mut World, destructible: Entity) -> Vec<(Entity, Rider)> {
    let all = world.get::<Instance>(destructible).map(|it| it.riders.clone()).unwrap_or_default();
    // The game may have taken one off.
    let rides = |entity| {
        let (&ChildOf(parent), &rider) = world.get(entity).zip(world.get::<Rider>(entity))?;
        let owner = world.get::<DestructibleBody>(parent).map_or(parent, |it| it.destructible());
        (owner == destructible).then_some((entity, rider))
    };
    all.into_iter().filter_map(rides).collect()
}

/// For a destructible that is mended, or is no longer one.
pub(crate) fn send_home(world: &mut World, destructible: Entity) {
    for (entity, rider) in riders_of(world, destructible) {
        set_adrift(world, entity, None);
        insert(world, entity, (ChildOf(destructible), rider.home));
        entities::remove::<Rider>(world, entity);
    }
}

/// Gives each of a destructible's riders to whatever has its fragment now.
pub(crate) fn reseat(world: &mut World, destructible: Entity) -> Option<()> {
    let stretch = world.get::<Instance>(destructible)?.model.stretch;
    for (entity, Rider { fragment, home, .. }) in riders_of(world, destructible) {
        let holder = body::family(world, destructible).find(|it| it.1.has_fragment(fragment));
        let is_adrift = has::<Adrift>(world, entity);
        match holder.map(|(holder, body)| (holder, body.origin / stretch)) {
            Some((holder, _)) if !is_adrift && world.get(entity) == Some(&ChildOf(holder)) => {}
            Some((holder, offset)) => {
                set_adrift(world, entity, None);
                insert(
                    world,
                    entity,
                    (ChildOf(holder), Transform::from_translation(-offset) * home),
                );
            }
            None if is_adrift => {}
            None if has::<DestructibleBody>(world, entity) => _ = let_fall(world, entity),
            None => {
                let slot = slot_of(world, destructible, fragment);
                insert(world, entity, ChildOf(destructible));
                set_adrift(world, entity, Some(slot));
            }
        }
    }
    Some(())
}

/// A destructible that has lost what it was fixed to is a loose body.
fn let_fall(world: &mut World, entity: Entity) -> Option<()> {
    let body = world.get::<DestructibleBody>(entity)?;
    let (object, destructible) = (body.object(), body.destructible());
    world.get_mut::<Instance>(destructible)?.began_anchored = true;
    world.resource_mut::<Destruction>().set_anchors(object, []).ok()?;
    body::rebuild(world, destructible, entity, object)
}

fn slot_of(world: &World, destructible: Entity, fragment: u32) -> Option<u32> {
    let (destruction, graph) =
        (world.resource::<Destruction>(), world.get::<Instance>(destructible)?.graph?);
    let slots = destruction.rubble_slots()?;
    (0..(slots.versions().len() * RubbleSlots::PER_CHUNK) as u32).find(|&slot| {
        slots.source(slot).is_some_and(|source| {
            (source.graph, source.fragment) == (graph, fragment)
                && destruction.destructible_of(source.object) == Some(destructible)
        })
    })
}

/// With `None` it is on a body again. Rubble has no colliders, so neither has what rides on it.
fn set_adrift(world: &mut World, entity: Entity, slot: Option<Option<u32>>) {
    let before = world.get::<Adrift>(entity).map(|adrift| adrift.visibility);
    let visibility = before.or(world.get(entity).copied()).unwrap_or_default();
    match slot {
        Some(slot) => insert(world, entity, Adrift { slot, visibility }),
        None if before.is_none() => return,
        None => entities::remove::<Adrift>(world, entity),
    }
    insert(world, entity, if slot == Some(None) { Visibility::Hidden } else { visibility });
    let mut pending = vec![entity];
    while let Some(part) = pending.pop() {
        pending.extend(entities::children(world, part));
        if slot.is_none() && has::<Idle>(world, part) {
            entities::remove::<(Idle, ColliderDisabled)>(world, part);
        } else if slot.is_some()
            && has::<Collider>(world, part)
            && !has::<ColliderDisabled>(world, part)
        {
            insert(world, part, (Idle, ColliderDisabled));
        }
    }
}

pub(crate) fn follow_rubble(world: &mut World, riders: &mut QueryState<(Entity, &Rider, &Adrift)>) {
    let on_rubble =
        riders.iter(world).filter_map(|(it, &rider, adrift)| Some((it, rider, adrift.slot?)));
    for (entity, rider, slot) in Vec::from_iter(on_rubble) {
        match pose_of_rubble(world, rider, slot) {
            Some(pose) => entities::set_global_transform(world, entity, pose * rider.home),
            None => set_adrift(world, entity, Some(None)),
        }
    }
}

/// The transform that the whole destructible would have if it lay as this fragment does.
fn pose_of_rubble(world: &mut World, rider: Rider, slot: u32) -> Option<Transform> {
    let mut destruction = world.resource_mut::<Destruction>();
    let (rubble, at) = (destruction.rubble().ok()??, slot as usize);
    let source = rubble.slots().source(slot).filter(|it| it.fragment == rider.fragment)?;
    let piece =
        rubble.chunks().nth(at / RubbleSlots::PER_CHUNK)?.1.get(at % RubbleSlots::PER_CHUNK)?;
    let space = rubble.slots().space();
    let at_center = Placement::at(space.position(piece)).with_rotation(space.rotation(piece));
    let instance = world.get::<Instance>(rider.destructible)?;
    let center = Vec3::from(instance.model.graph().fragments()[rider.fragment as usize]);
    Some(instance.transform(at_center.with_scale(source.scale), -center))
}
