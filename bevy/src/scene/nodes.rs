//! Finds a file's nodes among the entities of its spawned scene.

use bevy::asset::LoadContext;
use bevy::ecs::entity::EntityHashSet;
use bevy::gltf::extensions::{
    ErasedGltfExtensionHandler, GltfExtensionHandler, GltfExtensionHandlers,
};
use bevy::prelude::*;

/// A node's position in its file, which is how the library names it. Names need not be unique.
#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component, Clone)]
pub(super) struct NodeIndex(usize);

struct NumberNodes;

impl GltfExtensionHandler for NumberNodes {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(Self)
    }

    fn on_gltf_node(
        &mut self,
        _: &mut LoadContext,
        node: &gltf::Node,
        entity: &mut EntityWorldMut,
    ) {
        entity.insert(NodeIndex(node.index()));
    }
}

pub(crate) fn finish(app: &mut App) {
    if let Some(handlers) = app.world().get_resource::<GltfExtensionHandlers>() {
        bevy::tasks::block_on(handlers.0.write()).push(Box::new(NumberNodes));
    }
}

/// An entity that draws one primitive of a node's mesh.
pub(super) struct Primitive {
    pub node: usize,
    pub entity: Entity,
    pub mesh: Handle<Mesh>,
}

/// In the order of the file, so that they are the same for every copy of a scene.
pub(super) fn primitives(world: &World, scene: impl Iterator<Item = Entity>) -> Vec<Primitive> {
    let scene: EntityHashSet = scene.collect();
    let mut primitives = Vec::new();
    for &parent in &scene {
        let Some(&NodeIndex(node)) = world.get(parent) else { continue };
        let children = world.get::<Children>(parent).into_iter().flatten();
        for &entity in children.filter(|&child| scene.contains(child)) {
            if let Some(Mesh3d(mesh)) = world.get(entity) {
                primitives.push(Primitive { node, entity, mesh: mesh.clone() });
            }
        }
    }
    primitives.sort_by_key(|primitive| primitive.node);
    primitives
}

/// Whether Bevy has given the whole scene a half turn, as `GltfConvertCoordinates` can.
pub(super) fn is_turned(world: &World, root: Entity, primitives: &[Primitive]) -> bool {
    let first = primitives.first().map(|primitive| primitive.entity);
    let chain = std::iter::successors(first, |&node| Some(world.get::<ChildOf>(node)?.0));
    let top = chain.take_while(|&node| node != root).last();
    top.and_then(|top| world.get::<Transform>(top))
        .is_some_and(|transform| transform.rotation.w.abs() < 0.5)
}
