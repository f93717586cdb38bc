//! Writes cells as glTF.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::DVec3;
use serde_json::{Value, json};

use super::{container, schema};
use crate::author::Fractured;
use crate::author::bounds::Bounds;
use crate::author::geometry::{Plane, fan, narrow, widen};

const VERTEX_BYTES: usize = 24;
const ARRAY_BUFFER: u32 = 34962;

impl Fractured {
    /// The pieces as a binary glTF file, flat shaded. Node `i` is named `piece_i`, is fragment
    /// `i`, and has its origin at that fragment's centre.
    pub fn to_glb(&self) -> Vec<u8> {
        let (file, vertices) = self.document();
        container::join(&file.to_string(), &vertices)
    }

    /// As [`to_glb`](Self::to_glb), as a text glTF file with its buffer embedded.
    pub fn to_gltf(&self) -> String {
        let (mut file, vertices) = self.document();
        if let Some(buffer) = file.pointer_mut("/buffers/0") {
            let data = STANDARD.encode(vertices);
            buffer["uri"] = format!("data:application/octet-stream;base64,{data}").into();
        }
        file.to_string()
    }

    fn document(&self) -> (Value, Vec<u8>) {
        let asset = json!({"version": "2.0", "generator": "shockfront"});
        let (mut nodes, mut meshes, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
        let mut bytes = Vec::new();
        for (id, cell) in self.cells().iter().enumerate() {
            let (start, mut bounds) = (bytes.len(), Bounds::EMPTY);
            for corners in cell.polygons() {
                let normal = narrow(Plane::of(&corners).normal.normalize_or(DVec3::Y));
                for corner in fan(&corners).flatten() {
                    let position = corner - widen(cell.center());
                    bounds = bounds.with(position);
                    let vertex = [narrow(position), normal];
                    bytes.extend(vertex.as_flattened().iter().flat_map(|x| x.to_le_bytes()));
                }
            }
            let accessor = |offset: usize| {
                json!({
                    "bufferView": 0, "byteOffset": start + offset, "type": "VEC3",
                    "componentType": schema::FLOAT, "count": (bytes.len() - start) / VERTEX_BYTES,
                })
            };
            let mut positions = accessor(0);
            positions["min"] = json!(narrow(bounds.min));
            positions["max"] = json!(narrow(bounds.max));
            accessors.extend([positions, accessor(VERTEX_BYTES / 2)]);
            let attributes = json!({"POSITION": 2 * id, "NORMAL": 2 * id + 1});
            meshes.push(json!({"primitives": [{"attributes": attributes, "material": 0}]}));
            nodes.push(
                json!({"name": format!("piece_{id}"), "mesh": id, "translation": cell.center()}),
            );
        }
        // glTF allows no empty list.
        if nodes.is_empty() {
            return (json!({"asset": asset}), bytes);
        }
        let file = json!({
            "asset": asset,
            "scene": 0,
            "scenes": [{"nodes": (0..nodes.len()).collect::<Vec<_>>()}],
            "nodes": nodes,
            "meshes": meshes,
            // The default material is bare metal.
            "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
            "accessors": accessors,
            "bufferViews": [{
                "buffer": 0, "byteLength": bytes.len(), "byteStride": VERTEX_BYTES,
                "target": ARRAY_BUFFER,
            }],
            "buffers": [{"byteLength": bytes.len()}],
        });
        (file, bytes)
    }
}
