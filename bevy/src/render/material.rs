//! Any of Bevy's materials, extended with the vertex shader that reads the table.

use std::hash::Hash;
use std::marker::PhantomData;

use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::erased_render_asset::ErasedRenderAssetPlugin;
use bevy::render::render_resource::{
    AsBindGroup, Buffer, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;

use super::{SHADER, TableBuffer};
use crate::draw::DestructibleMesh;
use crate::model::FRAGMENT_AND_BOND;
use crate::plugin::DestructionSystems;

/// Lets broken destructibles be drawn with a material of your own. `StandardMaterial` needs no plugin.
///
/// The material's vertex shaders are replaced, and it must leave binding 200 free.
pub struct PosedMaterialPlugin<M>(PhantomData<M>);

impl<M> Default for PosedMaterialPlugin<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<M: Material<Data: Copy + Eq + Hash>> Plugin for PosedMaterialPlugin<M> {
    fn build(&self, app: &mut App) {
        add::<M>(app);
    }
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct Posing {
    #[storage(200, read_only, buffer, visibility(vertex))]
    table: Buffer,
}

type Posed<M> = ExtendedMaterial<M, Posing>;

/// The material that the game gave a posed mesh.
#[derive(Component)]
pub(super) struct Base<M: Material>(pub Handle<M>);

impl MaterialExtension for Posing {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let ids = layout.0.get_layout(&[FRAGMENT_AND_BOND.at_shader_location(12)])?;
        if let Some(buffer) = descriptor.vertex.buffers.first_mut() {
            buffer.attributes.extend(ids.attributes);
        }
        Ok(())
    }
}

/// For use while plugins are being finished. Bevy does not finish one that is added then.
pub(super) fn add_late<M: Material<Data: Copy + Eq + Hash>>(app: &mut App) {
    add::<M>(app);
    ErasedRenderAssetPlugin::<MeshMaterial3d<Posed<M>>>::default().finish(app);
}

fn add<M: Material<Data: Copy + Eq + Hash>>(app: &mut App) {
    let systems = (take_bases::<M>, super::primer::add_primers::<M>, extend::<M>).chain();
    let systems = systems.run_if(resource_exists::<TableBuffer>);
    let systems = systems.after(super::fit_buffer).after(super::palette::give_materials);
    app.add_plugins(MaterialPlugin::<Posed<M>>::default())
        .add_systems(PostUpdate, systems.in_set(DestructionSystems::Draw));
}

fn take_bases<M: Material<Data: Copy + Eq + Hash>>(
    mut commands: Commands,
    meshes: Query<(Entity, &DestructibleMesh, &MeshMaterial3d<M>), Changed<MeshMaterial3d<M>>>,
) {
    for (entity, _, material) in meshes.iter().filter(|mesh| mesh.1.is_posed) {
        let mut mesh = commands.entity(entity);
        mesh.try_remove::<(MeshMaterial3d<M>, MeshMaterial3d<Posed<M>>)>();
        mesh.try_insert(Base(material.0.clone()));
    }
}

/// Keeps an extended copy of each base, for as long as a mesh has it.
fn extend<M: Material<Data: Copy + Eq + Hash>>(
    mut commands: Commands,
    (bases, mut posed): (Res<Assets<M>>, ResMut<Assets<Posed<M>>>),
    mut events: MessageReader<AssetEvent<M>>,
    mut copies: Local<HashMap<AssetId<M>, Handle<Posed<M>>>>,
    on_device: Res<TableBuffer>,
    meshes: Query<(Entity, &Base<M>), Without<MeshMaterial3d<Posed<M>>>>,
) {
    let Some(table) = &on_device.buffer else { return };
    let copy = |id| {
        Some(Posed { base: bases.get(id)?.clone(), extension: Posing { table: table.clone() } })
    };
    let mut stale = Vec::from_iter(copies.keys().copied().filter(|_| on_device.is_new));
    for event in events.read() {
        match *event {
            AssetEvent::Modified { id } => stale.push(id),
            AssetEvent::Removed { id } | AssetEvent::Unused { id } => _ = copies.remove(&id),
            _ => {}
        }
    }
    for (handle, new) in stale.into_iter().filter_map(|id| copies.get(&id).zip(copy(id))) {
        _ = posed.insert(handle, new);
    }
    for (entity, Base(base)) in &meshes {
        let known = copies.get(&base.id()).cloned();
        if let Some(handle) = known.or_else(|| Some(posed.add(copy(base.id())?))) {
            copies.insert(base.id(), handle.clone());
            commands.entity(entity).try_insert(MeshMaterial3d(handle));
        }
    }
}
