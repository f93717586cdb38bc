//! The box round a broken destructible, its pieces and its rubble, by which its meshes are culled.

use std::collections::BTreeMap;

use bevy::camera::primitives::Aabb;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::math::bounding::{Aabb3d, BoundingVolume};
use bevy::math::{Affine3A, Vec3A};
use bevy::prelude::*;
use shockfront::{GraphId, ObjectId, PackedRubble, RubbleSlots};

use super::PoseTable;
use crate::body::DestructibleBody;
use crate::destruction::Destruction;
use crate::instance::Instance;

/// For each chunk of rubble, its version and what it has of each object's.
#[derive(Resource, Default)]
pub(crate) struct RubbleBounds(Vec<(u64, Heaps)>);

/// The box round the pieces' centres, and their greatest scale.
type Heaps = BTreeMap<(ObjectId, GraphId), (Aabb3d, f32)>;

fn heaps(slots: RubbleSlots, chunk: usize, pieces: &[PackedRubble]) -> Heaps {
    let (mut heaps, space) = (Heaps::new(), slots.space());
    for (slot, piece) in (chunk * RubbleSlots::PER_CHUNK..).zip(pieces) {
        let Some(source) = slots.source(slot as u32) else { continue };
        let point = Aabb3d::new(Vec3::from(space.position(piece)), Vec3A::ZERO);
        let heap = heaps.entry((source.object, source.graph)).or_insert((point, 0.0));
        *heap = (heap.0.merge(&point), heap.1.max(source.scale));
    }
    heaps
}

fn transformed(bounds: Aabb3d, by: Affine3A) -> Aabb3d {
    Aabb3d::new(by.transform_point3a(bounds.center()), by.matrix3.abs() * bounds.half_size())
}

pub(crate) fn fit_bounds(
    (mut destruction, mut rubble): (ResMut<Destruction>, ResMut<RubbleBounds>),
    table: Res<PoseTable>,
    bodies: Query<(&DestructibleBody, &GlobalTransform)>,
    instances: Query<(&Instance, &GlobalTransform), Allow<Disabled>>,
    mut meshes: Query<&mut Aabb>,
) {
    let view = destruction.rubble().ok().flatten();
    rubble.0.resize_with(view.as_ref().map_or(0, |view| view.chunks().len()), default);
    for view in view.iter() {
        for (chunk, ((version, pieces), known)) in view.chunks().zip(&mut rubble.0).enumerate() {
            if known.0 != version {
                *known = (version, heaps(view.slots(), chunk, pieces));
            }
        }
    }
    // Rubble whose object is gone may be drawn with any destructible of its graph.
    let (mut owned, mut strays) = (EntityHashMap::<(Aabb3d, f32)>::new(), BTreeMap::new());
    let add =
        |all: &mut (Aabb3d, f32), (bounds, scale)| *all = (all.0.merge(&bounds), all.1.max(scale));
    for (&(object, graph), &heap) in rubble.0.iter().flat_map(|chunk| &chunk.1) {
        match destruction.destructible_of(object).filter(|_| destruction.scene().contains(object)) {
            Some(owner) => add(owned.entry(owner).or_insert(heap), heap),
            None => add(strays.entry(graph).or_insert(heap), heap),
        }
    }
    for (body, global) in bodies.iter_many(&table.bodies).filter(|(body, _)| body.level == 0) {
        let (Some(bounds), Ok((instance, _))) = (body.bounds, instances.get(body.destructible()))
        else {
            continue;
        };
        let local = Affine3A::from_scale(instance.model.stretch.recip())
            * Affine3A::from_translation(-body.origin);
        let new = (transformed(bounds, global.affine() * local), 0.0);
        add(owned.entry(body.destructible()).or_insert(new), new);
    }
    for &entity in &table.destructibles {
        let Ok((instance, global)) = instances.get(entity) else { continue };
        let all =
            owned.get(&entity).into_iter().chain(instance.graph.and_then(|it| strays.get(&it)));
        let reach = instance.model.levels[0].max_size;
        let all = all.map(|&(bounds, scale)| bounds.grow(Vec3A::splat(reach * scale)));
        let Some(bounds) = all.reduce(|a, b| a.merge(&b)) else { continue };
        let local = transformed(bounds, global.affine().inverse());
        let local = Aabb { center: local.center(), half_extents: local.half_size() };
        let mut meshes = meshes.iter_many_mut(instance.drawn.posed.values().flatten());
        while let Some(mut bounds) = meshes.fetch_next() {
            bounds.set_if_neq(local);
        }
    }
}
