//! The meshes of each imported fragment.

use bevy::mesh::skinning::SkinnedMesh;
use bevy::mesh::{PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use shockfront::author::Source;

use super::nodes::Primitive;
use crate::error::Error;
use crate::model::{Meshes, Part};

pub(super) fn meshes(
    world: &mut World,
    sources: &[Source],
    primitives: &[Primitive],
) -> Result<Meshes, Error> {
    let is_skinned =
        primitives.iter().any(|primitive| world.get::<SkinnedMesh>(primitive.entity).is_some());
    if is_skinned || sources.iter().any(|source| source.instance.is_some()) {
        return Err(Error::Scene("it has a skin or instances: export plain meshes".into()));
    }
    let parts = sources.iter().map(|source| parts(world, source, primitives));
    Ok(Meshes { whole: Vec::new(), parts: parts.collect::<Result<_, _>>()? })
}

fn parts(world: &mut World, source: &Source, primitives: &[Primitive]) -> Result<Vec<Part>, Error> {
    let start_of = |node| primitives.partition_point(|primitive| primitive.node < node);
    let templates = source.nodes.iter().flat_map(|&node| start_of(node)..start_of(node + 1));
    let Some(triangles) = &source.triangles else {
        let whole = |template: usize| Part { template, mesh: primitives[template].mesh.clone() };
        return Ok(templates.map(whole).collect());
    };
    let unreadable =
        || Error::Scene("a mesh to be split is no list of triangles in the main world".into());
    let mut assets = world.get_resource_mut::<Assets<Mesh>>().ok_or_else(unreadable)?;
    let (mut parts, mut first) = (Vec::new(), 0);
    for template in templates {
        let whole = assets.get(&primitives[template].mesh).ok_or_else(unreadable)?;
        let count = triangle_count(whole).ok_or_else(unreadable)?;
        let chosen = triangles.iter().filter_map(|&id| (id as usize).checked_sub(first));
        let chosen: Vec<usize> = chosen.filter(|&id| id < count).collect();
        first += count;
        if !chosen.is_empty() {
            let mesh = submesh(whole, &chosen).ok_or_else(unreadable)?;
            parts.push(Part { template, mesh: assets.add(mesh) });
        }
    }
    Ok(parts)
}

/// As the library counts them: points and lines have none.
fn triangle_count(mesh: &Mesh) -> Option<usize> {
    let indices = mesh.try_indices_option().ok()?;
    match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => {
            Some(indices.map_or_else(|| mesh.count_vertices(), |indices| indices.len()) / 3)
        }
        PrimitiveTopology::TriangleStrip => None,
        _ => Some(0),
    }
}

/// Some of a mesh's triangles, with its normals, texture coordinates and colours.
fn submesh(whole: &Mesh, triangles: &[usize]) -> Option<Mesh> {
    use VertexAttributeValues::{Float32x2, Float32x3, Float32x4};
    use bevy::mesh::Indices::{U16, U32};

    fn pick<T: Copy>(values: &[T], vertices: &[usize]) -> Option<Vec<T>> {
        vertices.iter().map(|&vertex| values.get(vertex).copied()).collect()
    }

    let corners: Vec<usize> = triangles.iter().flat_map(|id| 3 * id..3 * id + 3).collect();
    let vertices = match whole.try_indices_option().ok()? {
        Some(U16(all)) => pick(all, &corners)?.into_iter().map(usize::from).collect(),
        Some(U32(all)) => pick(all, &corners)?.into_iter().map(|index| index as usize).collect(),
        None => corners,
    };
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, whole.asset_usage);
    for (&attribute, values) in whole.try_attributes().ok()? {
        let picked = match values {
            Float32x2(all) => Float32x2(pick(all, &vertices)?),
            Float32x3(all) => Float32x3(pick(all, &vertices)?),
            Float32x4(all) => Float32x4(pick(all, &vertices)?),
            _ => continue,
        };
        mesh.insert_attribute(attribute, picked);
    }
    Some(mesh)
}
