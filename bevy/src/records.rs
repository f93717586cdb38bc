//! What the library's world does not know of its objects: whose they are, and how they move.

use std::time::Duration;

use avian3d::prelude::{Position, Rotation};
use bevy::ecs::entity::EntityHashSet;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use shockfront::{Graph, ObjectId};

use crate::body::{self, DestructibleBody, Velocity};
use crate::debris::Debris;
use crate::destruction::Destruction;
use crate::draw::insert;
use crate::instance::{Instance, transform_within};
use crate::register::{Waiting, release};

/// A destructible or a piece.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct Record {
    /// That of the destructible.
    key: u64,
    is_piece: bool,
    /// The bits of its handle. A destructible with no fragments left has none.
    object: Option<u64>,
    linear: [f32; 3],
    angular: [f32; 3],
    debris: Option<Duration>,
}

impl Record {
    fn object(&self) -> Option<ObjectId> {
        self.object.map(ObjectId::from_bits)
    }
}

pub(crate) fn of(world: &mut World) -> Vec<Record> {
    let mut all = world.query_filtered::<Entity, Or<(With<Instance>, With<DestructibleBody>)>>();
    let record = |entity| {
        let body = world.get::<DestructibleBody>(entity);
        let destructible = body.map_or(entity, DestructibleBody::destructible);
        let Velocity { linear, angular } = Velocity::of(world, entity);
        let finite = |vector: Vec3| if vector.is_finite() { vector.into() } else { [0.0; 3] };
        Some(Record {
            key: world.get::<Instance>(destructible)?.key,
            is_piece: destructible != entity,
            object: body.map(|body| body.object().to_bits()),
            linear: finite(linear),
            angular: finite(angular),
            debris: world.get::<Debris>(entity).map(|debris| debris.remaining),
        })
    };
    let mut records: Vec<Record> = all.iter(world).filter_map(record).collect();
    records.sort_by_key(|record| (record.is_piece, record.object, record.key));
    records
}

/// How records and the living destructibles go together.
struct Matches<'a> {
    /// Each object that has a destructible, and which.
    owned: Vec<(ObjectId, Entity, &'a Record)>,
    /// Each object that has none, and its graph.
    orphans: Vec<(ObjectId, Graph)>,
    /// The destructibles that have no record.
    unknown: Vec<Entity>,
}

fn matches<'a>(world: &mut World, records: &'a [Record]) -> Matches<'a> {
    let mut instances = world.query::<(Entity, &Instance)>();
    let destruction = world.resource::<Destruction>();
    let all: HashMap<u64, _> = instances.iter(world).map(|row| (row.1.key, row)).collect();
    let graph_of =
        |object| destruction.scene().graph(destruction.scene().graph_of(object).ok()?).ok();
    // Comparing graphs reads them whole, so it is done once for a destructible and its pieces.
    let mut compared = HashMap::new();
    let mut owner = |record: &Record| {
        let &(entity, instance) = all.get(&record.key)?;
        let Some(object) = record.object() else { return Some(entity) };
        let known = compared.entry((entity, destruction.scene().graph_of(object).ok()?));
        let is_its = |saved: &Graph| {
            *saved == instance.graph
                || saved.content_hash() == instance.graph.earlier_form().content_hash()
        };
        known.or_insert_with(|| graph_of(object).is_some_and(is_its)).then_some(entity)
    };
    let whole = records.iter().filter(|record| !record.is_piece);
    let known: EntityHashSet = whole.filter_map(&mut owner).collect();
    let (mut owned, mut orphans) = (Vec::new(), Vec::new());
    for record in records {
        match (owner(record).filter(|entity| known.contains(entity)), record.object()) {
            (Some(destructible), Some(object)) => owned.push((object, destructible, record)),
            (None, Some(object)) => {
                orphans.extend(graph_of(object).map(|graph| (object, graph.clone())))
            }
            (_, None) => {}
        }
    }
    let mut unknown =
        Vec::from_iter(all.values().map(|item| item.0).filter(|item| !known.contains(item)));
    unknown.sort();
    Matches { owned, orphans, unknown }
}

/// Makes the entities match a world that has just been restored or loaded. A body that is the same keeps its entity.
pub(crate) fn adopt(world: &mut World, records: &[Record]) {
    let Matches { owned, orphans, unknown } = matches(world, records);
    remove_changed_bodies(world, &owned);
    for entity in unknown {
        release(world, entity);
        insert(world, entity, Waiting);
    }
    // The handles that those gave up were of the world as it was before.
    let mut destruction = world.resource_mut::<Destruction>();
    let (objects, graphs): (_, Vec<_>) = orphans.into_iter().unzip();
    destruction.abandoned_objects = objects;
    destruction.abandoned_graphs.extend(graphs);
    destruction.submitted = None;
    destruction.remove_abandoned();
    for (object, destructible, record) in owned {
        place(world, object, destructible, record);
    }
}

fn remove_changed_bodies(world: &mut World, owned: &[(ObjectId, Entity, &Record)]) {
    let owners: HashMap<_, _> = owned.iter().map(|row| (row.0, (row.1, row.2.is_piece))).collect();
    let mut bodies = world.query::<(Entity, &DestructibleBody)>();
    let destruction = world.resource::<Destruction>();
    let has_changed = |&(entity, body): &(Entity, &DestructibleBody)| {
        let owner = (body.destructible(), body.destructible() != entity);
        owners.get(&body.object()) != Some(&owner)
            || destruction.contents(body.object()).ok().as_ref() != Some(&body.contents)
    };
    let changed: Vec<Entity> = bodies.iter(world).filter(has_changed).map(|row| row.0).collect();
    for entity in changed {
        body::remove(world, entity);
    }
}

fn place(world: &mut World, object: ObjectId, destructible: Entity, record: &Record) -> Option<()> {
    let destruction = world.resource::<Destruction>();
    let placement = destruction.scene().placement(object).ok()?;
    let global = world.get::<Instance>(destructible)?.transform(placement);
    let kept = destruction.entity(object);
    let entity = match kept {
        Some(entity) => entity,
        None if record.is_piece => body::spawn_piece(world, destructible, destructible, object)?,
        None => destructible,
    };
    let parent =
        world.get::<ChildOf>(entity).map(|child_of| transform_within(world, child_of.0, None));
    let local =
        parent.map_or(global, |parent| GlobalTransform::from(global).reparented_to(&parent));
    insert(world, entity, (local, Position(global.translation), Rotation(global.rotation)));
    if kept.is_none() && !record.is_piece {
        body::rebuild(world, destructible, entity, object);
    }
    Velocity { linear: record.linear.into(), angular: record.angular.into() }.set(world, entity);
    let mut entity = world.get_entity_mut(entity).ok()?;
    match record.debris {
        Some(remaining) => entity.insert(Debris { remaining }),
        None => entity.remove::<Debris>(),
    };
    Some(())
}
