//! Makes the bodies match a library's world that has been replaced. A body that is still there keeps its entity.

use std::collections::BTreeMap;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use shockfront::{GraphId, ObjectId};

use crate::body::{self, DestructibleBody, Frozen};
use crate::destruction::Destruction;
use crate::entities::{self, has};
use crate::instance::{self, Instance};
use crate::riders;

/// Comparing graphs reads them whole, so it is done once for each graph and model.
#[derive(Default)]
pub(crate) struct Comparisons(HashMap<(GraphId, u64), bool>);

impl Comparisons {
    /// Whether an object is there, and is of a destructible's model.
    pub fn fits(&mut self, world: &World, object: ObjectId, destructible: Entity) -> bool {
        let destruction = world.resource::<Destruction>();
        let found = destruction.level_of(object).zip(world.get::<Instance>(destructible));
        found.is_some_and(|((graph, level), Instance { model, .. })| {
            let compare = || destruction.scene().graph(graph).is_ok_and(|it| model.has_graph(it));
            level < model.levels.len()
                && *self.0.entry((graph, model.content_hash)).or_insert_with(compare)
        })
    }
}

pub(crate) fn reconcile(world: &mut World, comparisons: &mut Comparisons) {
    let destruction = world.resource::<Destruction>();
    let owned = |object| {
        let (destructible, is_piece) =
            (destruction.destructible_of(object)?, destruction.owners[&object].is_piece);
        comparisons.fits(world, object, destructible).then_some((object, (destructible, is_piece)))
    };
    let wanted = BTreeMap::from_iter(destruction.scene().objects().filter_map(owned));
    let is_stale = |&(&object, &entity): &(&ObjectId, &Entity)| {
        world.get::<DestructibleBody>(entity).is_none_or(|body| {
            wanted.get(&object) != Some(&(body.destructible(), body.destructible() != entity))
                || destruction.level_of(object).is_none_or(|(_, level)| level != body.level)
        })
    };
    let stale =
        BTreeMap::from_iter(destruction.entities.iter().filter(is_stale).map(|(&a, &b)| (a, b)));
    stale.into_values().for_each(|entity| body::remove(world, entity));
    // The handles that those gave up were of the world as it was before.
    world.resource_mut::<Destruction>().abandoned_objects.clear();

    let destructibles = Vec::from_iter(instance::all(world).map(|(entity, _)| entity));
    let graphs = wanted.iter().filter_map(|(&object, &(destructible, _))| {
        Some((destructible, world.resource::<Destruction>().level_of(object)?.0))
    });
    let graphs = HashMap::<_, _>::from_iter(graphs);
    for &entity in &destructibles {
        let graph = graphs.get(&entity).copied().or_else(|| graph_by_contents(world, entity));
        if let Some(mut instance) = world.get_mut::<Instance>(entity) {
            instance.graph = graph;
        }
    }
    for (object, (destructible, is_piece)) in wanted {
        fit(world, object, destructible, is_piece);
    }
    destructibles.into_iter().for_each(|entity| _ = riders::reseat(world, entity));
    world.resource_mut::<Destruction>().needs_meshes = true;
}

/// For a destructible that has only rubble.
fn graph_by_contents(world: &World, entity: Entity) -> Option<GraphId> {
    let (scene, model) =
        (world.resource::<Destruction>().scene(), &world.get::<Instance>(entity)?.model);
    scene.graphs().find(|&id| scene.graph(id).is_ok_and(|graph| graph == model.graph()))
}

fn fit(world: &mut World, object: ObjectId, destructible: Entity, is_piece: bool) -> Option<()> {
    let destruction = world.resource::<Destruction>();
    let (contents, is_frozen) =
        (destruction.contents(object).ok()?, destruction.contacts.is_frozen(object));
    let entity = match destruction.entity(object) {
        Some(entity) => entity,
        None if is_piece => body::spawn_piece(world, destructible, destructible, object)?,
        // A second object cannot claim the same entity.
        None if has::<DestructibleBody>(world, destructible) => return None,
        None => destructible,
    };
    if !is_frozen {
        entities::remove::<Frozen>(world, entity);
    }
    if world.get::<DestructibleBody>(entity).is_none_or(|body| body.contents != contents) {
        riders::board(world, entity);
        body::rebuild(world, destructible, entity, object)?;
    }
    body::place(world, entity)?;
    if is_frozen && !has::<Frozen>(world, entity) {
        body::freeze(world, entity);
    }
    Some(())
}
