//! Edits of entities that may be gone: a game's observers run at each change, and may despawn anything.

use bevy::prelude::*;

pub(crate) fn insert(world: &mut World, entity: Entity, bundle: impl Bundle) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.insert(bundle);
    }
}

pub(crate) fn remove<B: Bundle>(world: &mut World, entity: Entity) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<B>();
    }
}

pub(crate) fn has<C: Component>(world: &World, entity: Entity) -> bool {
    world.get::<C>(entity).is_some()
}

pub(crate) fn children(world: &World, entity: Entity) -> Vec<Entity> {
    world.get::<Children>(entity).map_or(Vec::new(), |children| children.to_vec())
}

/// An entity, and then its ancestors.
pub(crate) fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(Some(entity), |&link| Some(world.get::<ChildOf>(link)?.0))
}

/// An entity's transform within the world. `GlobalTransform` lags behind a spawn and a physics step.
pub(crate) fn global_transform(world: &World, entity: Entity) -> GlobalTransform {
    let transforms = lineage(world, entity).filter_map(|link| world.get(link));
    transforms.fold(GlobalTransform::IDENTITY, |inner, &outer: &Transform| outer * inner)
}

/// Gives an entity the `Transform` that puts it here in the world.
pub(crate) fn set_global_transform(world: &mut World, entity: Entity, global: Transform) {
    let parent = world.get::<ChildOf>(entity).map(|child_of| global_transform(world, child_of.0));
    let local =
        parent.map_or(global, |parent| GlobalTransform::from(global).reparented_to(&parent));
    insert(world, entity, local);
}
