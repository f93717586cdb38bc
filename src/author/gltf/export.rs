//! Writes cells as glTF, one cell at a time, so that a large file is never held as a tree of values.

use std::fmt;
use std::io::{self, Write};

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use glam::DVec3;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{container, schema};
use crate::author::bounds::Bounds;
use crate::author::geometry::{Plane, fan, narrow, widen};
use crate::author::{Cell, Fractured};

const VERTEX_BYTES: usize = 24;
const ARRAY_BUFFER: u32 = 34962;

impl Fractured {
    /// The pieces as a binary glTF file, flat shaded. Node `i` is named `piece_i`, is fragment
    /// `i`, and has its origin at that fragment's centre.
    ///
    /// It is empty where [`write_glb`](Self::write_glb) would refuse the size.
    pub fn to_glb(&self) -> Vec<u8> {
        let mut file = Vec::new();
        self.write_glb(&mut file).map_or(Vec::new(), |()| file)
    }

    /// As [`to_glb`](Self::to_glb), as a text glTF file with its buffer embedded.
    pub fn to_gltf(&self) -> String {
        serde_json::to_string(&Document::new(self.cells(), true))
            .expect("strings and numbers always serialise")
    }

    /// Writes what [`to_glb`](Self::to_glb) gives, without holding its vertices in memory.
    ///
    /// # Errors
    /// Writing fails, or the file would be over the format's 4 GiB, and then nothing is written.
    pub fn write_glb(&self, mut out: impl Write) -> io::Result<()> {
        let document = Document::new(self.cells(), false);
        container::write_start(&mut out, &serde_json::to_vec(&document)?, document.buffer_bytes)?;
        self.cells().iter().try_for_each(|cell| out.write_all(&vertices(cell)))
    }

    /// Writes what [`to_gltf`](Self::to_gltf) gives, in many small writes: give it a buffer.
    ///
    /// # Errors
    /// Writing fails.
    pub fn write_gltf(&self, out: impl Write) -> io::Result<()> {
        Ok(serde_json::to_writer(out, &Document::new(self.cells(), true))?)
    }
}

/// Each triangle's corners in turn, as a position about the cell's centre and a normal.
fn vertices(cell: &Cell) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(vertex_count(cell) * VERTEX_BYTES);
    for corners in cell.polygons() {
        let normal = narrow(Plane::of(&corners).normal.normalize_or(DVec3::Y));
        for corner in fan(&corners).flatten() {
            let vertex = [narrow(corner - widen(cell.center())), normal];
            bytes.extend(vertex.as_flattened().iter().flat_map(|x| x.to_le_bytes()));
        }
    }
    bytes
}

fn vertex_count(cell: &Cell) -> usize {
    cell.faces().iter().map(|face| 3 * (face.len() - 2)).sum()
}

/// The file's JSON.
struct Document<'a> {
    cells: &'a [Cell],
    buffer_bytes: u64,
    embeds_buffer: bool,
}

impl<'a> Document<'a> {
    fn new(cells: &'a [Cell], embeds_buffer: bool) -> Self {
        let sizes = cells.iter().map(|cell| (vertex_count(cell) * VERTEX_BYTES) as u64);
        Self { cells, buffer_bytes: sizes.sum(), embeds_buffer }
    }

    /// For each cell, its positions and then its normals.
    fn accessors(&self) -> impl Iterator<Item = Value> {
        let mut start = 0;
        self.cells.iter().flat_map(move |cell| {
            let count = vertex_count(cell);
            let [mut positions, normals] = [0, VERTEX_BYTES as u64 / 2].map(|offset| {
                json!({
                    "bufferView": 0, "byteOffset": start + offset, "type": "VEC3",
                    "componentType": schema::FLOAT, "count": count,
                })
            });
            start += (count * VERTEX_BYTES) as u64;
            let bounds = Bounds::of(cell.polygons().flatten().map(|p| p - widen(cell.center())));
            positions["min"] = json!(narrow(bounds.min));
            positions["max"] = json!(narrow(bounds.max));
            [positions, normals]
        })
    }
}

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;

        let asset = json!({"version": "2.0", "generator": "shockfront"});
        // glTF allows no empty list.
        if self.cells.is_empty() {
            return json!({"asset": asset}).serialize(out);
        }
        let view = json!({
            "buffer": 0, "byteLength": self.buffer_bytes, "byteStride": VERTEX_BYTES,
            "target": ARRAY_BUFFER,
        });
        let uri = self.embeds_buffer.then_some(DataUri(self.cells));
        let mesh = |id: usize| {
            let attributes = json!({"POSITION": 2 * id, "NORMAL": 2 * id + 1});
            json!({"primitives": [{"attributes": attributes, "material": 0}]})
        };
        let node = |id: usize| json!({"name": format!("piece_{id}"), "mesh": id, "translation": self.cells[id].center()});
        let ids = || 0..self.cells.len();

        let mut file = out.serialize_map(None)?;
        file.serialize_entry("accessors", &List(|| self.accessors()))?;
        file.serialize_entry("asset", &asset)?;
        file.serialize_entry("bufferViews", &[view])?;
        file.serialize_entry("buffers", &[Buffer { byte_length: self.buffer_bytes, uri }])?;
        // The default material is bare metal.
        file.serialize_entry(
            "materials",
            &[json!({"pbrMetallicRoughness": {"metallicFactor": 0}})],
        )?;
        file.serialize_entry("meshes", &List(|| ids().map(mesh)))?;
        file.serialize_entry("nodes", &List(|| ids().map(node)))?;
        file.serialize_entry("scene", &0)?;
        file.serialize_entry("scenes", &[json!({"nodes": Vec::from_iter(ids())})])?;
        file.end()
    }
}

/// A list whose items are made as they are written.
struct List<F>(F);

impl<F: Fn() -> I, I: Iterator<Item = Value>> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Buffer<'a> {
    byte_length: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri: Option<DataUri<'a>>,
}

struct DataUri<'a>(&'a [Cell]);

impl fmt::Display for DataUri<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("data:application/octet-stream;base64,")?;
        // A vertex is a multiple of three bytes, so the cells' texts join with no padding.
        self.0.iter().try_for_each(|cell| Base64Display::new(&vertices(cell), &STANDARD).fmt(f))
    }
}

impl Serialize for DataUri<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
