//! Walks a scene, and gives each mesh node's triangles in the scene's space.

use glam::{DAffine3, DMat4, DQuat, DVec3};

use super::accessor::Reader;
use super::schema::{self, Node, Primitive};
use super::{entry, unsupported};
use crate::author::Mesh;
use crate::author::geometry::{fan, narrow};
use crate::{Error, Result};

/// The most vertices and indices in a scene. A mesh counts once for each node that uses it.
const MAX_ELEMENTS: usize = 20_000_000;
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

#[derive(Default)]
pub(super) struct Pieces {
    pub meshes: Vec<Mesh>,
    pub without_triangles: Vec<String>,
}

pub(super) fn pieces(reader: &Reader) -> Result<Pieces> {
    let (mut pieces, mut allowance) = (Pieces::default(), MAX_ELEMENTS);
    for (id, (node, placement)) in
        reader.file.nodes.iter().zip(placements(reader.file)?).enumerate()
    {
        let (Some(mesh), Some(placement)) = (node.mesh, placement) else { continue };
        if node.extensions.contains_key(INSTANCING) {
            return Err(unsupported(INSTANCING));
        }
        // glTF has a skinned mesh ignore its node's transform.
        let placement = if node.skin.is_some() { DAffine3::IDENTITY } else { placement };
        let mesh = entry(&reader.file.meshes, "mesh", mesh)?;
        let name = node.name.clone().or(mesh.name.clone()).unwrap_or_else(|| format!("node {id}"));
        let (mut points, mut triangles) = (Vec::new(), Vec::new());
        for primitive in &mesh.primitives {
            let (positions, corners) = geometry(reader, primitive, &mut allowance)?;
            let first = points.len() as u32;
            triangles.extend(corners.iter().map(|triangle| triangle.map(|index| first + index)));
            points.extend(
                positions.into_iter().map(|p| narrow(placement.transform_point3(p.into()))),
            );
        }
        if triangles.is_empty() {
            pieces.without_triangles.push(name);
        } else {
            pieces.meshes.push(Mesh::new(name, points, triangles)?);
        }
    }
    if pieces.meshes.is_empty() {
        return Err(Error::invalid("scene", "it has no node with triangles"));
    }
    Ok(pieces)
}

/// Each node's transform into the scene's space, if it is in the scene.
fn placements(file: &schema::File) -> Result<Vec<Option<DAffine3>>> {
    let roots = if file.scenes.is_empty() {
        let children: std::collections::BTreeSet<_> =
            file.nodes.iter().flat_map(|node| &node.children).collect();
        (0..file.nodes.len()).filter(|id| !children.contains(id)).collect()
    } else {
        entry(&file.scenes, "scene", file.scene)?.nodes.clone()
    };
    let mut placements = vec![None; file.nodes.len()];
    let mut pending: Vec<_> = roots.into_iter().map(|id| (id, DAffine3::IDENTITY)).collect();
    while let Some((id, parent)) = pending.pop() {
        let node = entry(&file.nodes, "node", id)?;
        let bad = |cause| Error::invalid(format!("node {id}"), cause);
        let placement = parent * transform(node).ok_or_else(|| bad("it has a zero rotation"))?;
        if placements[id].replace(placement).is_some() {
            return Err(bad("it has two parents, or is its own ancestor"));
        }
        pending.extend(node.children.iter().map(|&child| (child, placement)));
    }
    Ok(placements)
}

fn transform(node: &Node) -> Option<DAffine3> {
    if let Some(matrix) = &node.matrix {
        return Some(DAffine3::from_mat4(DMat4::from_cols_array(matrix)));
    }
    let rotation = node.rotation.map_or(glam::DVec4::W, Into::into).try_normalize()?;
    let scale = node.scale.map_or(DVec3::ONE, Into::into);
    let (rotation, translation) = (DQuat::from_vec4(rotation), node.translation.into());
    Some(DAffine3::from_scale_rotation_translation(scale, rotation, translation))
}

type Geometry = (Vec<[f64; 3]>, Vec<[u32; 3]>);

/// A primitive's positions and triangles; nothing for points and lines.
fn geometry(reader: &Reader, primitive: &Primitive, allowance: &mut usize) -> Result<Geometry> {
    let mode = primitive.mode.unwrap_or(schema::TRIANGLES);
    let Some(positions) = primitive.attributes.position.filter(|_| mode >= schema::TRIANGLES)
    else {
        return Ok(Geometry::default());
    };
    let order = primitive.indices.unwrap_or(positions);
    let bad = |cause: String| Error::invalid(format!("accessor {order}"), cause);
    for id in [positions, order] {
        *allowance = allowance.checked_sub(reader.accessor(id)?.count).ok_or_else(|| {
            Error::invalid("scene", format!("it has over {MAX_ELEMENTS} vertices and indices"))
        })?;
    }
    let positions = reader.positions(positions)?;
    let indices = match primitive.indices {
        Some(id) => reader.indices(id)?,
        None => (0..positions.len() as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index as usize >= positions.len()) {
        return Err(bad(format!("it names vertex {index} of {}", positions.len())));
    }
    let triangles = match (mode, indices.as_chunks()) {
        (schema::TRIANGLES, (triangles, [])) => triangles.to_vec(),
        (schema::TRIANGLES, _) => {
            return Err(bad(format!("it has {} corners, not a multiple of 3", indices.len())));
        }
        (schema::TRIANGLE_STRIP, _) => {
            let wound = |(i, w): (usize, &[u32])| [w[0], w[1 + i % 2], w[2 - i % 2]];
            indices.windows(3).enumerate().map(wound).collect()
        }
        (schema::TRIANGLE_FAN, _) => fan(&indices).collect(),
        _ => return Err(bad(format!("it is drawn in the unknown mode {mode}"))),
    };
    Ok((positions, triangles))
}
