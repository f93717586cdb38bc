//! A scene of ufbx's as a model.

use glam::{DAffine3, DVec3};
use serde_json::Value;
use ufbx::{Element, PropFlags, PropType};

use crate::author::folder::Folder;
use crate::author::model::{self, Model, Node, PlacedMesh, Properties, Slot};
use crate::author::{Import, Vertex};
use crate::{Error, Result};

/// Where 3ds Max puts an object's properties, as lines of `key = value`.
const PROPERTIES_OF_3DS_MAX: &str = "UDP3DSMAX";

pub(super) fn model(
    scene: &ufbx::Scene,
    folder: Option<Folder>,
    settings: Import,
) -> Result<Model> {
    // ufbx lists nodes by depth, and numbers elements in the file's order.
    let mut nodes: Vec<&ufbx::Node> =
        scene.nodes.iter().map(|node| &**node).filter(|node| !node.is_root).collect();
    nodes.sort_by_key(|node| node.element.element_id);
    let id_of = |node: &ufbx::Node| {
        nodes.binary_search_by_key(&node.element.element_id, |node| node.element.element_id).ok()
    };
    let meshes = || nodes.iter().filter_map(|node| node.mesh.as_deref());
    let size =
        |mesh: &ufbx::Mesh| mesh.num_vertices.max(mesh.num_indices).max(3 * mesh.num_triangles);
    model::require_size(meshes().count(), meshes().map(size).fold(0, usize::saturating_add))?;

    let mesh_properties = Vec::from_iter(scene.meshes.iter().map(|mesh| properties(&mesh.element)));
    let slot = |material: &Element| Slot {
        name: model::name(&material.name),
        properties: properties(material),
    };
    let slots = scene.materials.iter().map(|material| slot(&material.element));
    let looks = settings.keeps_appearance.then(|| super::slots::read(scene, folder));
    let mut model = Model { slots: slots.collect(), looks, ..Model::default() };
    for (id, node) in nodes.iter().enumerate() {
        let (name, mut properties) = (model::name(&node.element.name), properties(&node.element));
        if let Some(mesh) = &node.mesh {
            properties = properties.with_mesh(&mesh_properties[mesh.element.typed_id as usize]);
            let placed = placed_mesh(id, node, mesh, settings, id_of).ok_or_else(|| {
                let item = format!("mesh {:?}", name.as_deref().unwrap_or_default());
                Error::invalid(item, "its faces, vertices and skin do not agree")
            })?;
            model.placed_meshes.push(placed);
        }
        model.nodes.push(Node { name, parent: node.parent.as_deref().and_then(id_of), properties });
    }
    Ok(model)
}

fn properties(element: &Element) -> Properties {
    let mut properties = Properties::default();
    for prop in element.props.props.iter() {
        if &*prop.name == PROPERTIES_OF_3DS_MAX {
            let text = prop.value_str.replace("&cr;", "\n").replace("&lf;", "\n");
            for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
                properties.set(key, &value.trim().trim_matches('"').into());
            }
        } else if prop.flags.has_any(PropFlags::USER_DEFINED) {
            let value = match prop.type_ {
                PropType::String => Value::from(&*prop.value_str),
                PropType::Vector | PropType::Color | PropType::ColorWithAlpha => Value::Null,
                _ => Value::from(prop.value_vec4.x),
            };
            properties.set(&prop.name, &value);
        }
    }
    properties
}

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    let ufbx::Matrix { m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23 } = *m;
    DAffine3::from_cols_array(&[m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23])
}

fn look(mesh: &ufbx::Mesh, corner: usize) -> Vertex {
    fn at<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
        values.get(*indices.get(corner)? as usize).copied()
    }
    // These formats count up from an image's bottom.
    let uv = |set: usize| {
        let list = &mesh.uv_sets.get(set)?.vertex_uv;
        at(&list.values, &list.indices, corner).map(|uv| [uv.x as f32, 1.0 - uv.y as f32])
    };
    let normal = at(&mesh.vertex_normal.values, &mesh.vertex_normal.indices, corner);
    let color = at(&mesh.vertex_color.values, &mesh.vertex_color.indices, corner);
    Vertex {
        normal: normal.map_or([0.0; 3], |n| [n.x, n.y, n.z].map(|x| x as f32)),
        uv: uv(0).unwrap_or_default(),
        second_uv: uv(1).unwrap_or_default(),
        color: color.map_or([1.0; 4], |c| [c.x, c.y, c.z, c.w].map(|x| x as f32)),
        ..Vertex::default()
    }
}

fn placed_mesh(
    id: usize,
    node: &ufbx::Node,
    mesh: &ufbx::Mesh,
    settings: Import,
    id_of: impl Fn(&ufbx::Node) -> Option<usize>,
) -> Option<PlacedMesh> {
    let mut placed = PlacedMesh {
        node: id,
        mesh_name: model::name(&mesh.element.name),
        ..PlacedMesh::default()
    };
    let (space, has_look) = (settings.space(), settings.keeps_appearance);
    let placement = space * affine(&node.geometry_to_world);
    // Normals and texture coordinates belong to corners, so with them each corner is a point.
    for at in 0..if has_look { mesh.vertex_indices.len() } else { mesh.vertices.len() } {
        let vertex = if has_look { mesh.vertex_indices[at] as usize } else { at };
        let point = mesh.vertices.get(vertex)?;
        let mut placement = placement;
        if let Some(skin) = mesh.skin_deformers.first() {
            let weights = skin.vertices.get(vertex)?;
            // A vertex's weights come greatest first. A vertex with none follows the mesh's node.
            let mut bone = Some(id);
            if weights.num_weights > 0 {
                let greatest = skin.weights.get(weights.weight_begin as usize)?;
                let cluster = skin.clusters.get(greatest.cluster_index as usize)?;
                bone = cluster.bone_node.as_deref().and_then(&id_of);
                placement =
                    space * affine(&skin.get_skin_vertex_matrix(vertex, &node.geometry_to_world));
            }
            placed.bones.push(bone.unwrap_or(id) as u32);
        }
        placed.add_point(
            placement,
            DVec3::new(point.x, point.y, point.z),
            has_look.then(|| look(mesh, at)),
        );
    }
    let mut corners = vec![0; 3 * mesh.max_face_triangles];
    for (index, &face) in mesh.faces.iter().enumerate().filter(|(_, face)| face.num_indices >= 3) {
        let slot = mesh.face_material.get(index).map_or(0, |&slot| slot as usize);
        let slot = node.materials.get(slot).map(|material| material.element.typed_id);
        let count = mesh.triangulate_face(&mut corners, face) as usize;
        for corners in &corners.as_chunks::<3>().0[..count] {
            let vertex = |corner: u32| {
                let vertex = mesh.vertex_indices.get(corner as usize).copied();
                let vertex = vertex.filter(|&vertex| (vertex as usize) < mesh.vertices.len())?;
                Some(if has_look { corner } else { vertex })
            };
            let [a, b, c] = corners.map(vertex);
            placed.add_triangle(&placement, [a?, b?, c?], slot);
        }
    }
    Some(placed)
}
