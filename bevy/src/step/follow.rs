//! Makes the entities follow what the latest step or packet did, and tells the game.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use shockfront::{Break, Cause, Crack, ObjectId, RemovedFragment, RubbleLanding, Split};

use crate::body::{self, DestructibleBody, Frozen, Motion};
use crate::cover::CoverObjects;
use crate::destruction::{Destruction, Owner};
use crate::messages::{BondBroken, BondCracked, FragmentRemoved, PieceDetached, RubbleLanded};
use crate::settings::DestructionSettings;
use crate::weapons::Weapon;
use crate::{debris, entities, joints, riders};

/// A body that the step changed, as it was before.
#[derive(Clone, Copy)]
struct Parent {
    entity: Entity,
    destructible: Entity,
    motion: Motion,
}

/// The results are copied out, as a game's observers may use the resource while entities change.
pub(crate) fn follow(world: &mut World, weapons: &[Weapon]) {
    report(world, weapons);
    let Destruction { world: library, contacts, entities, .. } =
        world.resource_mut::<Destruction>().into_inner();
    let thawed = contacts.thaw_disturbed(library).iter().filter_map(|id| entities.get(id).copied());
    let (thawed, changes) = (Vec::from_iter(thawed), library.changes());
    let (splits, pushes) = (Vec::from_iter(changes.splits().map(Split::from)), changes.pushes());
    let pushes = Vec::from_iter(pushes.iter().filter_map(|push| Some((push.object?, *push))));
    let mut changed = BTreeSet::from_iter(changes.changed_objects().iter().map(|it| it.object));
    changed.extend(splits.iter().map(|split| split.object));
    changed.extend(changes.removed_fragments().iter().map(|removed| removed.object));

    thawed.into_iter().for_each(|piece| entities::remove::<Frozen>(world, piece));
    let parent = |object| {
        let (entity, destructible) = entities_of(world, object)?;
        Some((object, Parent { entity, destructible, motion: Motion::of(world, entity) }))
    };
    let (parents, mut ends) = (BTreeMap::from_iter(changed.into_iter().filter_map(parent)), vec![]);
    for parent in parents.values() {
        riders::board(world, parent.entity);
        ends.extend(joints::ends(world, parent.entity));
    }
    for split in &splits {
        detach_pieces(world, split, parents.get(&split.object).copied());
    }
    parents.iter().for_each(|(&object, &parent)| update(world, object, parent));
    ends.into_iter().for_each(|end| _ = end.follow(world));
    for (&object, parent) in &parents {
        if !world.resource::<Destruction>().scene().contains(object) {
            body::remove(world, parent.entity);
        }
    }
    for destructible in BTreeSet::from_iter(parents.values().map(|parent| parent.destructible)) {
        riders::reseat(world, destructible);
    }
    let max_speed = world.resource::<DestructionSettings>().max_push_speed;
    for (object, push) in pushes {
        if let Some(entity) = world.resource::<Destruction>().entity(object) {
            body::push(world, entity, &push, f32::INFINITY);
        } else if let Some(collider) = world.resource::<CoverObjects>().collider(object) {
            body::push(world, collider, &push, max_speed);
        }
    }
}

/// An object's entity, and its destructible.
pub(super) fn entities_of(world: &World, object: ObjectId) -> Option<(Entity, Entity)> {
    let body = world.resource::<Destruction>().entity(object)?;
    Some((body, world.get::<DestructibleBody>(body)?.destructible()))
}

fn report(world: &mut World, weapons: &[Weapon]) {
    let landings = world.resource_mut::<Destruction>().rubble_landings().unwrap_or(&[]).to_vec();
    let (destruction, settings) =
        (world.resource::<Destruction>(), world.resource::<DestructionSettings>());
    let changes = destruction.changes();
    let broken = |&Break { object, bond, position, normal, area, material, cause, .. }: &Break| {
        let (body, destructible) = entities_of(world, object)?;
        let weapon = if let Cause::Query(index) = cause { weapons.get(index) } else { None };
        let (query, dealer) = (weapon.map(|it| it.query), weapon.and_then(|it| it.dealer));
        let (position, normal) = (position.into(), normal.into());
        Some(BondBroken {
            destructible,
            body,
            bond,
            position,
            normal,
            area,
            material,
            cause,
            query,
            dealer,
        })
    };
    let cracked = |&Crack { object, bond, position, dealt: damage, .. }: &Crack| {
        let (body, destructible) = entities_of(world, object)?;
        let material = destruction.bond_material(object, bond).unwrap_or_default();
        Some(BondCracked { destructible, body, bond, position: position.into(), damage, material })
    };
    let removed = |removed: &RemovedFragment| {
        let &RemovedFragment { object, fragment, position, material_id, cause, .. } = removed;
        let ((body, destructible), position) = (entities_of(world, object)?, position.into());
        Some(FragmentRemoved { destructible, body, fragment, position, material_id, cause })
    };
    let landed = |RubbleLanding { source, position, speed, volume, .. }| {
        let (destructible, position) =
            (destruction.destructible_of(source.object), position.into());
        RubbleLanded { destructible, position, speed, volume, material_id: source.material_id }
    };
    let breaks = if settings.reports_bonds { changes.breaks() } else { &[] };
    let cracks = if settings.reports_cracks { changes.cracks() } else { &[] };
    let breaks = Vec::from_iter(breaks.iter().filter_map(broken));
    let cracks = Vec::from_iter(cracks.iter().filter_map(cracked));
    let removals = Vec::from_iter(changes.removed_fragments().iter().filter_map(removed));
    let landings = Vec::from_iter(landings.into_iter().map(landed));
    world.write_message_batch(breaks);
    world.write_message_batch(cracks);
    world.write_message_batch(removals);
    world.write_message_batch(landings);
}

fn detach_pieces(world: &mut World, split: &Split, parent: Option<Parent>) {
    let Destruction { owners, abandoned_objects, .. } =
        world.resource_mut::<Destruction>().into_inner();
    let objects = || split.pieces.iter().filter_map(|piece| piece.object);
    if let Some(&Owner { key, .. }) = owners.get(&split.object) {
        owners.extend(objects().map(|object| (object, Owner { key, is_piece: true })));
    }
    // What was despawned while the step was in flight takes its new pieces with it.
    if abandoned_objects.contains(&split.object) {
        abandoned_objects.extend(objects());
    }
    let Some(Parent { entity: parent, destructible, motion }) = parent else { return };
    for piece in &split.pieces {
        let entity = piece.object.and_then(|id| body::spawn_piece(world, destructible, parent, id));
        match entity {
            Some(entity) => {
                motion.give(world, entity);
                debris::mark(world, entity);
            }
            // An observer may have despawned the destructible.
            None => world.resource_mut::<Destruction>().abandoned_objects.extend(piece.object),
        }
        let position = split.placement.to_world(piece.island.center_of_mass).into();
        let mass = piece.island.mass;
        world.write_message(PieceDetached { destructible, parent, piece: entity, position, mass });
    }
}

fn update(world: &mut World, object: ObjectId, Parent { entity, destructible, motion }: Parent) {
    // A game may have chosen to keep one that was debris already.
    let was_debris = debris::qualifies(world, entity);
    if entities_of(world, object).is_some()
        && body::rebuild(world, destructible, entity, object).is_some()
    {
        motion.give(world, entity);
        if !was_debris {
            debris::mark(world, entity);
        }
    }
}
