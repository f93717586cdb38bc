//! The entities that draw a destructible. While it is unbroken they are ordinary meshes of its outer faces.
//! After that they have all its faces, which a vertex shader places by the library's table.

mod bounds;
mod copies;
mod table;

use std::collections::BTreeMap;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoAutoAabb, NoFrustumCulling};
use bevy::ecs::entity::EntityCloner;
use bevy::ecs::entity_disabling::Disabled;
use bevy::mesh::MeshTag;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
pub(crate) use bounds::{RubbleBounds, fit_bounds};
pub use table::PoseTable;
pub(crate) use table::place_bodies;

use crate::destructible::Destructible;
use crate::entities::{has, insert};
use crate::error::logged;
use crate::instance::{self, Instance};
use crate::model::{Model, Part};
use crate::register::Templates;

/// On each of the children that draw a [`Destructible`], its pieces and its rubble.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Component, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DestructibleMesh {
    /// Whether its vertices are placed by the [`PoseTable`], with its `MeshTag` as the instance.
    pub is_posed: bool,
    /// Whether it has faces that show only once they are cut.
    pub is_inner: bool,
    /// The [`id`](shockfront::Material::id) that the graph gives its fragments' material.
    pub material_id: Option<u32>,
}

/// On a mesh that is to have this material of its model's palette.
#[derive(Component, Clone, Copy)]
#[cfg_attr(not(feature = "render"), allow(dead_code))]
pub(crate) struct NeedsMaterial(pub usize);

#[derive(Default)]
pub(crate) struct Drawn {
    /// A scene's own meshes, which are hidden.
    pub templates: Templates,
    /// By part.
    whole: Vec<Option<Entity>>,
    shows_whole: bool,
    /// By level and copy, and then by part. Pieces of one destructible are nearly always in one copy.
    posed: BTreeMap<(usize, usize), Vec<Entity>>,
}

impl Drawn {
    fn entities(&self) -> impl Iterator<Item = Entity> {
        self.whole.iter().flatten().chain(self.posed.values().flatten()).copied()
    }
}

pub(crate) fn add_meshes(world: &mut World, entity: Entity, templates: Templates) -> Option<()> {
    let model = world.get::<Instance>(entity)?.model.clone();
    let mut drawn = Drawn { templates, ..default() };
    for part in &model.levels[0].parts {
        let whole = part.whole.clone().and_then(|mesh| {
            let whole = dressed(world, entity, (&model, part), &drawn.templates)?;
            let unstretched = Transform::from_scale(model.stretch.recip());
            insert(world, whole, (Mesh3d(mesh), label(part, false), unstretched));
            insert(world, whole, (Visibility::Hidden, ChildOf(entity)));
            Some(whole)
        });
        drawn.whole.push(whole);
    }
    drawn.templates.iter().for_each(|it| insert(world, it.0, Visibility::Hidden));
    world.get_mut::<Instance>(entity)?.drawn = drawn;
    Some(())
}

pub(crate) fn remove_meshes(world: &mut World, entity: Entity) -> Option<()> {
    let drawn = std::mem::take(&mut world.get_mut::<Instance>(entity)?.drawn);
    drawn.entities().for_each(|mesh| _ = world.try_despawn(mesh));
    drawn.templates.iter().for_each(|it| insert(world, it.0, Visibility::Inherited));
    Some(())
}

fn label(part: &Part, is_posed: bool) -> DestructibleMesh {
    DestructibleMesh {
        is_posed,
        is_inner: part.surface.is_inner,
        material_id: part.surface.material_id,
    }
}

/// A new entity with the look of a part.
fn dressed(
    world: &mut World,
    destructible: Entity,
    (model, part): (&Model, &Part),
    templates: &Templates,
) -> Option<Entity> {
    if let Some(first) = templates.first() {
        let own = templates.iter().find(|template| template.1 == model.palette.number(part.slot));
        return copy_of(world, own.unwrap_or(first).0);
    }
    let look = world.get::<Destructible>(destructible)?.look(part.surface).cloned();
    let mut mesh = world.spawn_empty();
    match look {
        Some(look) => (look.insert)(&mut mesh),
        None => _ = mesh.insert(NeedsMaterial(part.slot)),
    }
    Some(mesh.id())
}

/// A copy keeps the material, and whatever else the game put on the original.
fn copy_of(world: &mut World, original: Entity) -> Option<Entity> {
    world.get_entity(original).ok()?;
    let mut builder = EntityCloner::build_opt_out(world);
    builder.deny::<(ChildOf, Children, Aabb, SkinnedMesh)>();
    #[cfg(feature = "gltf")]
    builder.deny::<bevy::mesh::morph::MeshMorphWeights>();
    Some(builder.finish().spawn_clone(world, original))
}

/// Brings the table up to date, and gives each destructible the meshes that it now needs.
pub(crate) fn follow_drawing(world: &mut World) {
    let copies = match copies::update(world) {
        Ok(Some(copies)) => copies,
        Ok(None) => return,
        Err(error) => {
            world.write_message(logged(None, error));
            return;
        }
    };
    let differs = |(entity, instance): (Entity, &Instance)| {
        let is_whole = copies.whole.contains(&entity) && !has::<Disabled>(world, entity);
        let is_posed = copies.broken.contains_key(&entity) || !instance.drawn.posed.is_empty();
        (is_posed || is_whole != instance.drawn.shows_whole).then_some((entity, is_whole))
    };
    for (entity, is_whole) in Vec::from_iter(instance::all(world).filter_map(differs)) {
        fit(world, entity, is_whole, copies.broken.get(&entity).map_or(&[], Vec::as_slice));
    }
}

/// `broken` has the level and the instance of each copy, by level.
fn fit(world: &mut World, entity: Entity, is_whole: bool, broken: &[(usize, u32)]) -> Option<()> {
    let mut instance = world.get_mut::<Instance>(entity)?;
    let (mut drawn, model) = (std::mem::take(&mut instance.drawn), instance.model.clone());
    if std::mem::replace(&mut drawn.shows_whole, is_whole) != is_whole {
        let visibility = if is_whole { Visibility::Inherited } else { Visibility::Hidden };
        drawn.whole.iter().flatten().for_each(|&mesh| insert(world, mesh, visibility));
    }
    let mut spare = std::mem::take(&mut drawn.posed);
    for (copy, &(level, tag)) in
        broken.chunk_by(|a, b| a.0 == b.0).flat_map(|it| it.iter().enumerate())
    {
        let new = || posed_meshes(world, entity, (&model, level), &drawn);
        let meshes = spare.remove(&(level, copy)).unwrap_or_else(new);
        for &mesh in &meshes {
            world.get_mut::<MeshTag>(mesh).map(|mut old| old.set_if_neq(MeshTag(tag)));
        }
        drawn.posed.insert((level, copy), meshes);
    }
    spare.into_values().flatten().for_each(|mesh| _ = world.try_despawn(mesh));
    world.get_mut::<Instance>(entity)?.drawn = drawn;
    Some(())
}

fn posed_meshes(
    world: &mut World,
    destructible: Entity,
    (model, level): (&Model, usize),
    drawn: &Drawn,
) -> Vec<Entity> {
    let posed = |part: &Part| {
        let mut wholes = model.levels[0].parts.iter().zip(&drawn.whole);
        let whole = wholes.find(|it| (it.0.slot, it.0.surface) == (part.slot, part.surface));
        let copy = whole.and_then(|whole| copy_of(world, (*whole.1)?));
        let mesh =
            copy.or_else(|| dressed(world, destructible, (model, part), &drawn.templates))?;
        // It stays visible when its destructible is hidden, since it also draws the pieces.
        let placed = (ChildOf(destructible), Transform::IDENTITY, Visibility::Visible);
        insert(world, mesh, (Mesh3d(part.posed.clone()), label(part, true), MeshTag(0), placed));
        match level {
            0 => insert(world, mesh, (NoAutoAabb, Aabb::default())),
            // A copy of finer fragments may have those of several destructibles.
            _ => insert(world, mesh, NoFrustumCulling),
        }
        Some(mesh)
    };
    model.levels[level].parts.iter().filter_map(posed).collect()
}
