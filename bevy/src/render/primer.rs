//! Has the pipelines for a destructible's broken meshes compiled while it is still whole. Bevy compiles them in the
//! background and draws nothing meanwhile, so the first thing to break would vanish for a moment.

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::mesh::{Indices, VertexAttributeValues};
use bevy::prelude::*;

use super::material::Base;
use crate::draw::DestructibleMesh;
use crate::model::FRAGMENT_AND_BOND;

/// On a posed mesh with no area: what, beside its material, decides its pipelines.
#[derive(Component, Clone, PartialEq)]
pub(super) struct Primer {
    has_colors: bool,
    layers: RenderLayers,
}

/// On an unbroken mesh for which there has been a primer.
#[derive(Component)]
pub(super) struct Primed;

impl Primer {
    /// It has the attributes of a model's posed meshes.
    fn mesh(&self) -> Mesh {
        let mut mesh = Mesh::new(default(), default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vec![Vec3::ZERO])
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Y])
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, vec![Vec2::ZERO])
            .with_inserted_attribute(Mesh::ATTRIBUTE_TANGENT, vec![Vec4::X])
            .with_inserted_indices(Indices::U32(vec![0; 3]));
        mesh.insert_attribute(FRAGMENT_AND_BOND, VertexAttributeValues::Uint32x2(vec![[0; 2]]));
        if self.has_colors {
            mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, vec![Vec4::ONE]);
        }
        mesh
    }
}

pub(super) fn add_primers<M: Material>(
    mut commands: Commands,
    mut assets: ResMut<Assets<Mesh>>,
    unbroken: Query<
        (Entity, &Mesh3d, &MeshMaterial3d<M>, Option<&RenderLayers>),
        (With<DestructibleMesh>, Without<Primed>),
    >,
    primers: Query<(&Base<M>, &Primer)>,
) {
    let mut added = Vec::new();
    for (entity, mesh, MeshMaterial3d(material), layers) in &unbroken {
        let Some(mesh) = assets.get(mesh) else { continue };
        let has_colors = mesh.contains_attribute(Mesh::ATTRIBUTE_COLOR);
        let primer = Primer { has_colors, layers: layers.cloned().unwrap_or_default() };
        commands.entity(entity).try_insert(Primed);
        let is_alike = |(base, other): (&Base<M>, &Primer)| base.0 == *material && *other == primer;
        if primers.iter().any(is_alike) || added.contains(&(material, primer.clone())) {
            continue;
        }
        let look = (Mesh3d(assets.add(primer.mesh())), Base(material.clone()));
        let in_every_view = (Visibility::Visible, NoFrustumCulling, primer.layers.clone());
        commands.spawn((look, in_every_view, primer.clone(), ChildOf(entity)));
        added.push((material, primer));
    }
}
