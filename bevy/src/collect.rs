//! Ends the step in flight, and makes the entities follow what it broke.

use std::collections::BTreeSet;

use bevy::prelude::*;
use shockfront::{Break, Cause, ObjectId, RayHit, Region, RemovedFragment, ShotPath, Split};

use crate::body::{self, DestructibleBody, Velocity};
use crate::destruction::Destruction;
use crate::error::logged;
use crate::messages::{BondBroken, FragmentRemoved, PieceDetached, ShotHit, ShotTraced};
use crate::settings::DestructionSettings;
use crate::{debris, draw, records};

pub(crate) fn collect(world: &mut World) {
    let mut destruction = world.resource_mut::<Destruction>();
    match (destruction.submitted.take(), destruction.has_step_in_flight()) {
        (queries, true) => {
            if let Err(error) = follow_step(world, &queries.unwrap_or_default()) {
                world.write_message(logged(None, error));
            }
        }
        // The game has restored or loaded the library's world by itself, which gave the step up.
        (Some(_), false) => {
            let records = records::of(world);
            records::adopt(world, &records);
        }
        (None, false) => {}
    }
    let destruction = world.resource::<Destruction>();
    let gone = destruction.entities.iter().filter(|&(&id, _)| !destruction.scene().contains(id));
    let gone: BTreeSet<_> = gone.map(|(&object, &entity)| (object, entity)).collect();
    for (_, entity) in gone {
        body::remove(world, entity);
    }
    world.resource_mut::<Destruction>().remove_abandoned();
}

/// The results are copied out, as a game's observers may use the resource while entities change.
fn follow_step(world: &mut World, queries: &[shockfront::Query]) -> shockfront::Result<()> {
    let reports_bonds = world.resource::<DestructionSettings>().reports_bonds;
    let mut destruction = world.resource_mut::<Destruction>();
    let changes = destruction.finish_step()?;
    let breaks = if reports_bonds { changes.breaks().to_vec() } else { Vec::new() };
    let splits: Vec<Split> = changes.splits().map(Split::from).collect();
    let (removed, pushes) = (changes.removed_fragments().to_vec(), changes.pushes().to_vec());
    let (shots, changed) = (changes.shots().to_vec(), changes.changed_objects().to_vec());

    let breaks: Vec<_> =
        breaks.iter().filter_map(|broken| bond_broken(world, broken, queries)).collect();
    let shots: Vec<_> = shots.iter().filter_map(|path| shot_traced(world, path, queries)).collect();
    world.write_message_batch(breaks);
    world.write_message_batch(shots);

    for fragment in &removed {
        remove_fragment(world, fragment);
    }
    for split in &splits {
        detach_pieces(world, split);
    }
    for entry in &changed {
        update_body(world, entry.object);
    }
    for push in &pushes {
        body::push(world, push);
    }
    Ok(())
}

/// An object's entity, and its destructible.
fn entities_of(world: &World, object: ObjectId) -> Option<(Entity, Entity)> {
    let body = world.resource::<Destruction>().entity(object)?;
    Some((body, world.get::<DestructibleBody>(body)?.destructible()))
}

fn bond_broken(world: &World, broken: &Break, queries: &[shockfront::Query]) -> Option<BondBroken> {
    let &Break { object, bond, position, normal, area, material, cause, .. } = broken;
    let (body, destructible) = entities_of(world, object)?;
    let query = if let Cause::Query(index) = cause { queries.get(index).copied() } else { None };
    let (position, normal) = (position.into(), normal.into());
    Some(BondBroken { destructible, body, bond, position, normal, area, material, cause, query })
}

fn shot_traced(
    world: &World,
    path: &ShotPath,
    queries: &[shockfront::Query],
) -> Option<ShotTraced> {
    let Region::Shot { a, b } = queries.get(path.query)?.region else { return None };
    let hit = |&RayHit { object, fragment, point, normal, material, .. }: &RayHit| {
        let (body, destructible) = entities_of(world, object)?;
        let (position, normal) = (point.into(), normal.into());
        Some(ShotHit { destructible, body, fragment, position, normal, material })
    };
    let entries = path.entries.iter().filter_map(hit).collect();
    let stop = path.stop.map(|hit| hit.point.into());
    Some(ShotTraced { from: a.into(), to: b.into(), entries, stop })
}

fn remove_fragment(world: &mut World, removed: &RemovedFragment) {
    let &RemovedFragment { object, fragment, position, material_id, cause, .. } = removed;
    let Some((body, destructible)) = entities_of(world, object) else { return };
    draw::erase(world, destructible, &[fragment]);
    let position = position.into();
    let message = FragmentRemoved { destructible, body, fragment, position, material_id, cause };
    world.write_message(message);
}

fn detach_pieces(world: &mut World, split: &Split) {
    for piece in &split.pieces {
        let Some((parent, destructible)) = entities_of(world, split.object) else {
            // What was despawned while the step was in flight takes its new pieces with it.
            let abandoned = &mut world.resource_mut::<Destruction>().into_inner().abandoned_objects;
            if abandoned.contains(&split.object) {
                abandoned.extend(piece.object);
            }
            continue;
        };
        let center = piece.island.center_of_mass;
        let velocity = velocity_at(world, parent, center);
        let entity = piece.object.and_then(|id| body::spawn_piece(world, destructible, parent, id));
        match entity {
            Some(_) if piece.island.anchored => {}
            Some(entity) => {
                velocity.set(world, entity);
                debris::mark(world, entity);
            }
            None => draw::erase(world, destructible, piece.island.fragments()),
        }
        let (position, mass) = (split.placement.to_world(center).into(), piece.island.mass);
        world.write_message(PieceDetached { destructible, parent, piece: entity, position, mass });
    }
}

/// Rebuilds a body whose fragments, anchoring or mass are no longer those that it was built with.
fn update_body(world: &mut World, object: ObjectId) {
    let Some((entity, destructible)) = entities_of(world, object) else { return };
    let Ok(contents) = world.resource::<Destruction>().contents(object) else { return };
    if world.get::<DestructibleBody>(entity).is_some_and(|body| body.contents == contents) {
        return;
    }
    let velocity = velocity_at(world, entity, contents.center_of_mass);
    // A game may have chosen to keep one that was debris already.
    let was_debris = debris::qualifies(world, entity);
    body::rebuild(world, destructible, entity, object);
    velocity.set(world, entity);
    if !was_debris {
        debris::mark(world, entity);
    }
}

/// Of a point in the graph's space, as the body moved before the step.
fn velocity_at(world: &World, entity: Entity, point: [f32; 3]) -> Velocity {
    let Some(body) = world.get::<DestructibleBody>(entity) else { return default() };
    let rotation =
        world.get::<avian3d::prelude::Rotation>(entity).map_or(default(), |rotation| rotation.0);
    let offset = (Vec3::from(point) - Vec3::from(body.contents.center_of_mass)) * body.scale;
    Velocity::of(world, entity).at(Quat::mul_vec3(rotation, offset))
}
