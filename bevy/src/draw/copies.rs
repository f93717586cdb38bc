//! Which destructible each of the library's instances draws.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use shockfront::drawing::Holder;

use super::PoseTable;
use crate::body::{self, DestructibleBody};
use crate::destruction::Destruction;
use crate::instance;

/// So many of an instance's holders are asked whose it is.
const MAX_ASKED: usize = 4;

#[derive(Default)]
pub(super) struct Copies {
    pub whole: EntityHashSet,
    /// The level and the instance of each copy, by level.
    pub broken: EntityHashMap<Vec<(usize, u32)>>,
}

/// Updates the table. It gives `None` if nothing has changed.
pub(super) fn update(world: &mut World) -> shockfront::Result<Option<Copies>> {
    let has_changed = world.resource_scope(|world, mut table: Mut<PoseTable>| {
        let mut destruction = world.resource_mut::<Destruction>();
        let needs_meshes = std::mem::take(&mut destruction.needs_meshes);
        destruction.drawing().map(|drawing| table.copy(drawing) || needs_meshes)
    });
    if !has_changed? {
        return Ok(None);
    }
    // By graph: its level, its number of fragments, and a destructible to draw rubble whose own is gone.
    let (mut graphs, scene) = (HashMap::new(), world.resource::<Destruction>().scene());
    for (entity, instance) in instance::all(world) {
        let ids = std::iter::successors(instance.graph, |&graph| scene.finer_of(graph));
        for (at, (id, level)) in ids.zip(&instance.model.levels).enumerate() {
            graphs.entry(id).or_insert((at, level.graph.fragments().len() as u32, entity));
        }
    }
    let mut destruction = world.resource_mut::<Destruction>();
    let (drawing, mut whole, mut broken) = (destruction.drawing()?, Vec::new(), Vec::new());
    for batch in drawing.batches() {
        let Some(&(_, count, _)) = graphs.get(&batch.graph) else { continue };
        whole
            .extend((batch.broken.end..batch.instances.end).filter_map(|it| drawing.holder(it, 0)));
        broken.extend(batch.broken.map(|instance| {
            let holders = (0..count).filter_map(|fragment| drawing.holder(instance, fragment));
            (batch.graph, instance, Vec::from_iter(holders.take(MAX_ASKED)))
        }));
    }

    let destruction = world.resource::<Destruction>();
    let objects =
        HashMap::<_, _>::from_iter(destruction.entities.keys().map(|&id| (id.index(), id)));
    let owner = |holder: &Holder| {
        destruction.destructible_of(match *holder {
            Holder::Object(index) => *objects.get(&(index as usize))?,
            Holder::Rubble(slot) => destruction.rubble_slots()?.source(slot)?.object,
            _ => return None,
        })
    };
    let mut copies = Copies { whole: whole.iter().filter_map(owner).collect(), ..default() };
    for (graph, instance, holders) in broken {
        let (level, _, any) = graphs[&graph];
        let is_rubble = holders.iter().all(|holder| matches!(holder, Holder::Rubble(_)));
        let has_level = |&it: &Entity| {
            world.get::<instance::Instance>(it).is_some_and(|it| level < it.model.levels.len())
        };
        let found = holders.iter().filter_map(owner).find(has_level);
        if let Some(destructible) = found.or(is_rubble.then_some(any)) {
            copies.broken.entry(destructible).or_default().push((level, instance));
        }
    }
    copies.broken.values_mut().for_each(|copies| copies.sort_unstable());
    let is_posed = |&(entity, body): &(Entity, &DestructibleBody)| {
        entity != body.destructible() || !copies.whole.contains(&entity)
    };
    let bodies = instance::all(world).flat_map(|(entity, _)| body::family(world, entity));
    let bodies = bodies.filter(is_posed).map(|body| body.0).collect();
    let mut table = world.resource_mut::<PoseTable>();
    (table.bodies, table.destructibles) = (bodies, copies.broken.keys().copied().collect());
    Ok(Some(copies))
}
