//! The library's mesh of a model, as one of Bevy's for each look.

use std::collections::BTreeMap;

use bevy::mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexFormat};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use shockfront::author::{Asset, Slot};
use shockfront::drawing::{self, Vertex};

use crate::error::Error;

pub(crate) const FRAGMENT_AND_BOND: MeshVertexAttribute =
    MeshVertexAttribute::new("FragmentAndBond", 0x5b0c_f207, VertexFormat::Uint32x2);

/// Faces that are drawn alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Surface {
    pub material_id: Option<u32>,
    pub is_inner: bool,
}

pub(crate) struct Part {
    /// A position in the model's palette.
    pub slot: usize,
    pub surface: Surface,
    /// The faces that show while it is unbroken, if any do.
    pub whole: Option<Handle<Mesh>>,
    /// All of them, to be placed by the table.
    pub posed: Handle<Mesh>,
}

/// It adds the asset's slots to those of the levels before it.
pub(super) fn parts(
    asset: &Asset,
    level: usize,
    slots: &mut Vec<Slot>,
    server: &AssetServer,
) -> Result<Vec<Part>, Error> {
    let (drawn, own_slots) = drawing::Mesh::from_model(asset.graph(), asset.meshes())?;
    let mut parts = BTreeMap::<(usize, Surface), Vec<[u32; 3]>>::new();
    for part in &drawn.parts {
        let own = &own_slots[part.material as usize];
        let slot = slots.iter().position(|known| known == own).unwrap_or_else(|| {
            slots.push(own.clone());
            slots.len() - 1
        });
        // A cut face that no bond hides, as on a finer fragment, is known by its slot.
        let is_cut = own.name() == "inner" || own.name().ends_with("_inner");
        let indices = &drawn.indices[part.indices.start as usize..part.indices.end as usize];
        for &triangle in indices.as_chunks::<3>().0 {
            let Vertex { fragment, bond, .. } = drawn.vertices[triangle[0] as usize];
            let material_id = asset.graph().fragment_material(fragment).and_then(|it| it.id);
            let surface = Surface { material_id, is_inner: is_cut || bond != Vertex::NO_BOND };
            parts.entry((slot, surface)).or_default().push(triangle);
        }
    }
    let part = |((slot, surface), mut triangles): ((usize, Surface), Vec<[u32; 3]>)| {
        let (posed, vertices) = mesh(&drawn.vertices, &triangles);
        let ids = Vec::from_iter(vertices.iter().map(|vertex| [vertex.fragment, vertex.bond]));
        let ids = bevy::mesh::VertexAttributeValues::Uint32x2(ids);
        let posed = server.add(posed.with_inserted_attribute(FRAGMENT_AND_BOND, ids));
        triangles.retain(|it| level == 0 && drawn.vertices[it[0] as usize].bond == Vertex::NO_BOND);
        let whole =
            (!triangles.is_empty()).then(|| server.add(mesh(&drawn.vertices, &triangles).0));
        Part { slot, surface, whole, posed }
    };
    Ok(parts.into_iter().map(part).collect())
}

/// Also returns the vertices that it has.
fn mesh(all: &[Vertex], triangles: &[[u32; 3]]) -> (Mesh, Vec<Vertex>) {
    let (mut vertices, mut positions) = (Vec::new(), HashMap::new());
    let mut position = |&id: &u32| {
        *positions.entry(id).or_insert_with(|| {
            vertices.push(all[id as usize]);
            vertices.len() as u32 - 1
        })
    };
    let indices = Vec::from_iter(triangles.as_flattened().iter().map(&mut position));
    let each = || vertices.iter();
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, default());
    mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(each().map(|it| it.position)));
    mesh.insert_attribute(Mesh::ATTRIBUTE_NORMAL, Vec::from_iter(each().map(|it| it.normal)));
    mesh.insert_attribute(Mesh::ATTRIBUTE_UV_0, Vec::from_iter(each().map(|it| it.uv)));
    mesh.insert_attribute(Mesh::ATTRIBUTE_TANGENT, tangents(&vertices, &indices));
    if each().any(|vertex| vertex.color != [1.0; 4]) {
        mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, Vec::from_iter(each().map(|it| it.color)));
    }
    (mesh.with_inserted_indices(Indices::U32(indices)), vertices)
}

/// For normal maps. Bevy works them out only with a feature that a game may not have.
fn tangents(vertices: &[Vertex], indices: &[u32]) -> Vec<Vec4> {
    let mut sums = vec![[Vec3::ZERO; 2]; vertices.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [first, rest @ ..] = triangle.map(|id| vertices[id as usize]);
        let [a, b] = rest.map(|to| Vec3::from(to.position) - Vec3::from(first.position));
        let [s, t] = rest.map(|to| Vec2::from(to.uv) - Vec2::from(first.uv));
        let turn = s.perp_dot(t).signum();
        for &id in triangle {
            let [right, down] = &mut sums[id as usize];
            *right += (a * t.y - b * s.y) * turn;
            *down += (b * s.x - a * t.x) * turn;
        }
    }
    let tangent = |(vertex, [right, down]): (&Vertex, [Vec3; 2])| {
        let normal = Vec3::from(vertex.normal).normalize_or(Vec3::Y);
        let right = right.reject_from_normalized(normal);
        let right = right.normalize_or(normal.any_orthonormal_vector());
        right.extend(if normal.cross(right).dot(down) > 0.0 { -1.0 } else { 1.0 })
    };
    vertices.iter().zip(sums).map(tangent).collect()
}
