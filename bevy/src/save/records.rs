//! What the library's world does not know of its objects: whose they are, and how they move.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bevy::prelude::*;
use shockfront::ObjectId;

use super::reconcile::{Comparisons, reconcile};
use crate::body::{self, DestructibleBody, Motion};
use crate::cover::CoverObjects;
use crate::debris::Debris;
use crate::destruction::{Destruction, Owner};
use crate::disabled::{self, Suspended};
use crate::entities::{self, insert};
use crate::error::Error;
use crate::identity::{self, Identity};
use crate::instance::{self, Instance};
use crate::net::DestructionServer;
use crate::register::{Waiting, release};

/// A destructible or a piece. The saves of the first release have only the fields up to `debris`.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Record {
    /// That of the destructible.
    key: u64,
    is_piece: bool,
    /// The bits of its handle. A destructible with no fragments left has none.
    object: Option<u64>,
    linear: [f32; 3],
    angular: [f32; 3],
    debris: Option<Duration>,
    /// A destructible's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_despawned: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    suspended: Option<Suspended>,
}

impl Record {
    fn object(&self) -> Option<ObjectId> {
        self.object.map(ObjectId::from_bits)
    }
}

pub(super) fn of(world: &World) -> Vec<Record> {
    let record = |key, entity, is_piece| {
        let Motion { linear, angular, .. } = Motion::of(world, entity);
        let finite = |vector: Vec3| if vector.is_finite() { vector.into() } else { [0.0; 3] };
        Record {
            key,
            is_piece,
            object: world.get::<DestructibleBody>(entity).map(|body| body.object().to_bits()),
            linear: finite(linear),
            angular: finite(angular),
            debris: world.get::<Debris>(entity).map(|debris| debris.remaining),
            suspended: world.get(entity).copied(),
            ..default()
        }
    };
    let mut records = Vec::new();
    for (entity, &Instance { identity, .. }) in instance::all(world) {
        records.push(Record { identity: Some(identity), ..record(identity.key, entity, false) });
        let pieces = body::family(world, entity).filter(|body| body.0 != entity);
        records.extend(pieces.map(|(piece, _)| record(identity.key, piece, true)));
    }
    records.sort_by_key(|record| (record.is_piece, record.object, record.key));
    records
}

/// For a save, which must not bring them back when its level is spawned afresh.
pub(super) fn of_despawned(world: &World) -> impl Iterator<Item = Record> {
    world.resource::<Destruction>().despawned.values().map(|&identity| Record {
        key: identity.key,
        identity: Some(identity),
        is_despawned: true,
        ..default()
    })
}

pub(super) fn are_of_first_release(records: &[Record]) -> bool {
    !records.is_empty() && records.iter().all(|record| record.identity.is_none())
}

/// Finds the destructibles of a save that has just been loaded. They take its keys, and those that it had despawned go.
///
/// It changes nothing if it fails.
pub(super) fn find(world: &mut World, records: &[Record]) -> Result<(), Error> {
    let (destruction, mut comparisons) = (world.resource::<Destruction>(), Comparisons::default());
    let whole =
        BTreeMap::from_iter(records.iter().filter(|it| !it.is_piece).map(|it| (it.key, it)));
    let there = |record: &Record| record.object().filter(|&id| destruction.scene().contains(id));
    let objects =
        BTreeMap::from_iter(records.iter().rev().filter_map(|it| Some((it.key, there(it)?))));
    let place = |key| Some(destruction.scene().placement(*objects.get(&key)?).ok()?.translation);
    let mut fit = |key, entity| match objects.get(&key) {
        Some(&object) => comparisons.fits(world, object, entity),
        None => whole[&key].identity.is_none_or(|saved| {
            world.get::<Identity>(entity).is_some_and(|own| own.model == saved.model)
        }),
    };
    let unnamed = instance::all(world).filter(|(_, it)| !whole.contains_key(&it.identity.key));
    let mut spare = Vec::from_iter(unnamed.map(|(entity, _)| entity));
    let (mut found, mut renamed) = (destruction.destructibles.clone(), Vec::new());
    if are_of_first_release(records) {
        // That release named a destructible by its graph as it was then, and did not save its home.
        let graphs = objects.values().filter_map(|&it| destruction.scene().graph_of(it).ok());
        let graphs = BTreeSet::from_iter(graphs).into_iter();
        let hashes =
            graphs.filter_map(|it| Some(destruction.scene().graph(it).ok()?.content_hash()));
        let hashes = Vec::from_iter(hashes);
        spare.retain(|&entity| {
            let Some(&Instance { placed, .. }) = world.get(entity) else { return true };
            let key =
                (hashes.iter().map(|&hash| Identity::new(hash, placed, None).key)).find(|key| {
                    whole.contains_key(key) && !found.contains_key(key) && fit(*key, entity)
                });
            found.extend(key.map(|key| (key, entity)));
            renamed.extend(key.map(|key| (key, entity)));
            key.is_none()
        });
    }
    // What is in the save has the first choice.
    for is_despawned in [false, true] {
        let lost = whole
            .values()
            .filter(|it| it.is_despawned == is_despawned && !found.contains_key(&it.key));
        let home =
            |it: &&Record| Some((it.key, it.identity.map_or_else(|| place(it.key), |it| it.home)?));
        let pairs =
            identity::pair(world, &Vec::from_iter(lost.filter_map(home)), &mut spare, &mut fit);
        found.extend(pairs.iter().copied());
        renamed.extend(pairs);
    }
    let is_missing = |key: &u64| found.get(key).is_none_or(|&entity| !fit(*key, entity));
    let missing = objects.keys().copied().filter(is_missing).filter_map(place).map(Vec3::from);
    let missing = Vec::from_iter(missing);
    if !missing.is_empty() {
        return Err(Error::NotInLevel(missing));
    }

    renamed.into_iter().for_each(|(key, entity)| instance::rename(world, entity, key));
    let despawned = || whole.values().filter(|it| it.is_despawned).filter_map(|it| it.identity);
    despawned()
        .filter_map(|it| found.get(&it.key))
        .for_each(|&entity| _ = world.try_despawn(entity));
    let mut destruction = world.resource_mut::<Destruction>();
    destruction.despawned = despawned().map(|identity| (identity.key, identity)).collect();
    destruction.owners.clear();
    Ok(())
}

/// Makes the entities match a world that has just been restored or loaded.
pub(super) fn adopt(world: &mut World, records: &[Record], is_same_run: bool) {
    let (destruction, mut comparisons) = (world.resource::<Destruction>(), Comparisons::default());
    let is_known = |record: &&Record| {
        let owner = destruction.destructibles.get(&record.key).filter(|_| !record.is_piece);
        owner.is_some_and(|&it| record.object().is_none_or(|id| comparisons.fits(world, id, it)))
    };
    let known = BTreeSet::from_iter(records.iter().filter(is_known).map(|record| record.key));
    let unknown = destruction.destructibles.iter().filter(|(key, _)| !known.contains(key));
    for (key, entity) in Vec::from_iter(unknown.map(|(&key, &entity)| (key, entity))) {
        release(world, entity);
        insert(world, entity, Waiting::default());
        world.resource_mut::<Destruction>().despawned.remove(&key);
    }
    let mut destruction = world.resource_mut::<Destruction>();
    let owner = |it: &Record| Some((it.object()?, Owner { key: it.key, is_piece: it.is_piece }));
    destruction.owners.extend(records.iter().filter_map(owner));
    (destruction.submitted, destruction.queries) = (None, Vec::new());
    destruction.abandoned_graphs.clear();
    world.resource_scope(|world, mut cover: Mut<CoverObjects>| {
        cover.adopt(&mut world.resource_mut::<Destruction>(), is_same_run);
    });
    reconcile(world, &mut comparisons);

    for record in records {
        let (Some(object), mut destruction) =
            (record.object(), world.resource_mut::<Destruction>())
        else {
            continue;
        };
        match (destruction.entity(object), destruction.level_of(object)) {
            (Some(entity), _) => restore(world, entity, record),
            // Its destructible has been despawned since.
            (None, Some((graph, _))) if !known.contains(&record.key) => {
                destruction.abandoned_objects.insert(object);
                destruction.abandoned_graphs.insert(graph);
            }
            _ => {}
        }
    }
    instance::remove_abandoned(world);
    if let Some(mut server) = world.get_resource_mut::<DestructionServer>() {
        server.start_again();
    }
}

fn restore(world: &mut World, entity: Entity, record: &Record) {
    Motion { linear: record.linear.into(), angular: record.angular.into(), ..default() }
        .set(world, entity);
    match record.debris {
        Some(remaining) => insert(world, entity, Debris { remaining }),
        None => entities::remove::<Debris>(world, entity),
    }
    // Whether it is disabled is the game's to say.
    match record.suspended {
        Some(suspended) => insert(world, entity, suspended),
        None => entities::remove::<Suspended>(world, entity),
    }
    disabled::follow(world, entity);
}
