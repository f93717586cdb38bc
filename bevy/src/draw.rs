//! The entities that draw a destructible: a few while it is unbroken, and then some for each fragment.

use bevy::camera::primitives::Aabb;
use bevy::ecs::entity::EntityCloner;
use bevy::prelude::*;

use crate::instance::{Instance, transform_within};

/// On each mesh of a broken destructible: the id of the fragment that it draws. It is a child of the body that has it.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq)]
pub struct FragmentMesh(pub u32);

/// On the meshes that the plugin spawned for an unbroken shape.
#[derive(Component)]
pub(crate) struct ShapeMesh;

/// Draws these fragments of a destructible as children of one of its bodies.
pub(crate) fn show(world: &mut World, destructible: Entity, body: Entity, fragments: &[u32]) {
    let Some(mut instance) = world.get_mut::<Instance>(destructible) else { return };
    let (model, templates) = (instance.model.clone(), instance.templates.clone());
    let count = model.graph.fragments().len();
    if body == destructible && fragments.len() == count {
        return mend(world, destructible);
    }
    if instance.drawn.is_empty() {
        instance.drawn.resize(count, Vec::new());
        set_visibility(world, &templates, Visibility::Hidden);
    }
    let mut cloner = None;
    for &fragment in fragments {
        let mut meshes = take(world, destructible, fragment);
        if meshes.is_empty() {
            for part in model.meshes.parts.get(fragment as usize).into_iter().flatten() {
                let template = templates.get(part.template).copied();
                let Some(template) =
                    template.filter(|&original| world.get_entity(original).is_ok())
                else {
                    continue;
                };
                let transform = transform_within(world, template, Some(destructible));
                let cloner = cloner.get_or_insert_with(|| mesh_cloner(world));
                let mesh = cloner.spawn_clone(world, template);
                let drawn = (FragmentMesh(fragment), Mesh3d(part.mesh.clone()));
                insert(world, mesh, (drawn, transform.compute_transform(), Visibility::Inherited));
                meshes.push(mesh);
            }
        }
        for &mesh in &meshes {
            if world.get::<ChildOf>(mesh) != Some(&ChildOf(body)) {
                insert(world, mesh, ChildOf(body));
            }
        }
        if let Some(mut instance) = world.get_mut::<Instance>(destructible)
            && let Some(slot) = instance.drawn.get_mut(fragment as usize)
        {
            *slot = meshes;
        }
    }
}

/// Stops drawing these fragments. What is left of the destructible must be [shown](show) afterwards.
pub(crate) fn erase(world: &mut World, destructible: Entity, fragments: &[u32]) {
    for &fragment in fragments {
        for mesh in take(world, destructible, fragment) {
            _ = world.try_despawn(mesh);
        }
    }
}

/// Goes back to drawing the whole.
pub(crate) fn mend(world: &mut World, destructible: Entity) {
    let Some(mut instance) = world.get_mut::<Instance>(destructible) else { return };
    let (drawn, templates) = (std::mem::take(&mut instance.drawn), instance.templates.clone());
    if !drawn.is_empty() {
        set_visibility(world, &templates, Visibility::Inherited);
    }
    for mesh in drawn.into_iter().flatten() {
        _ = world.try_despawn(mesh);
    }
}

/// A fragment's meshes, but for those that were despawned with a piece.
fn take(world: &mut World, destructible: Entity, fragment: u32) -> Vec<Entity> {
    let Some(mut instance) = world.get_mut::<Instance>(destructible) else { return Vec::new() };
    let slot = instance.drawn.get_mut(fragment as usize);
    let mut meshes = slot.map(std::mem::take).unwrap_or_default();
    meshes.retain(|&mesh| world.get_entity(mesh).is_ok());
    meshes
}

/// Copies keep the material and whatever else the game put on the original.
fn mesh_cloner(world: &mut World) -> EntityCloner {
    let mut builder = EntityCloner::build_opt_out(world);
    builder.deny::<(ChildOf, Children, Aabb, ShapeMesh)>();
    builder.finish()
}

fn set_visibility(world: &mut World, entities: &[Entity], visibility: Visibility) {
    for &entity in entities {
        insert(world, entity, visibility);
    }
}

/// A game's observers run at each change, and may despawn anything.
pub(crate) fn insert(world: &mut World, entity: Entity, bundle: impl Bundle) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.insert(bundle);
    }
}
