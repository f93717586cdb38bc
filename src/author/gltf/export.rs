//! Writes cells as glTF, one cell at a time, so that a large file is never held as a tree of values.

use std::fmt;
use std::io::{self, Write};

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{container, schema};
use crate::author::face::faces_of;
use crate::author::model::FRACTURE_SLOTS;
use crate::author::{Cell, Fractured};
use crate::geometry::Bounds;
use crate::geometry::{narrow, widen};

/// A position, a normal and texture coordinates.
const VERTEX_BYTES: usize = 32;
const ARRAY_BUFFER: u32 = 34962;

impl Fractured {
    /// The pieces as a binary glTF file, flat shaded. Node `i` is named `piece_i`, is fragment
    /// `i`, and has its origin at that fragment's centre. Faces have the material `outer` or `inner`,
    /// and [texture coordinates](crate::author::Face::texture_coordinates).
    ///
    /// It is empty where [`write_glb`](Self::write_glb) would refuse the size.
    pub fn to_glb(&self) -> Vec<u8> {
        let mut file = Vec::new();
        self.write_glb(&mut file).map_or(Vec::new(), |()| file)
    }

    /// As [`to_glb`](Self::to_glb), as a text glTF file with its buffer embedded.
    pub fn to_gltf(&self) -> String {
        serde_json::to_string(&Document::new(self, true))
            .expect("strings and numbers always serialise")
    }

    /// Writes what [`to_glb`](Self::to_glb) gives, without holding its vertices in memory.
    ///
    /// # Errors
    /// Writing fails, or the file would be over the format's 4 GiB, and then nothing is written.
    pub fn write_glb(&self, mut out: impl Write) -> io::Result<()> {
        let document = Document::new(self, false);
        container::write_start(&mut out, &serde_json::to_vec(&document)?, document.buffer_bytes)?;
        document.vertices().try_for_each(|bytes| out.write_all(&bytes))
    }

    /// Writes what [`to_gltf`](Self::to_gltf) gives, in many small writes: give it a buffer.
    ///
    /// # Errors
    /// Writing fails.
    pub fn write_gltf(&self, out: impl Write) -> io::Result<()> {
        Ok(serde_json::to_writer(out, &Document::new(self, true))?)
    }
}

/// The file's JSON.
struct Document<'a> {
    cells: &'a [Cell],
    /// For each face of each cell.
    is_inner: Vec<Vec<bool>>,
    buffer_bytes: u64,
    embeds_buffer: bool,
}

/// The outer faces of a cell, or the inner.
struct Primitive {
    cell: usize,
    is_inner: bool,
    vertices: usize,
}

impl<'a> Document<'a> {
    fn new(pieces: &'a Fractured, embeds_buffer: bool) -> Self {
        let (cells, is_inner) = (pieces.cells(), pieces.inner_faces());
        let document = Self { cells, is_inner, buffer_bytes: 0, embeds_buffer };
        let sizes =
            document.primitives().map(|primitive| (primitive.vertices * VERTEX_BYTES) as u64);
        Self { buffer_bytes: sizes.sum(), ..document }
    }

    fn faces(&self, cell: usize, is_inner: bool) -> impl Iterator<Item = &Vec<u32>> {
        let faces = self.cells[cell].faces().iter().zip(&self.is_inner[cell]);
        faces.filter(move |&(_, &side)| side == is_inner).map(|(face, _)| face)
    }

    fn primitives_of(&self, cell: usize) -> impl Iterator<Item = Primitive> {
        let primitive = |is_inner| {
            let vertices = self.faces(cell, is_inner).map(|face| 3 * (face.len() - 2)).sum();
            Primitive { cell, is_inner, vertices }
        };
        [false, true].map(primitive).into_iter().filter(|primitive| primitive.vertices > 0)
    }

    fn primitives(&self) -> impl Iterator<Item = Primitive> {
        (0..self.cells.len()).flat_map(|cell| self.primitives_of(cell))
    }

    /// For each cell, its triangles' corners in turn, with positions about its centre.
    fn vertices(&self) -> impl Iterator<Item = Vec<u8>> {
        self.cells.iter().zip(&self.is_inner).map(|(cell, is_inner)| {
            let (mut faces, mut bytes) = (faces_of(cell, is_inner), Vec::new());
            faces.sort_by_key(|face| face.is_inner);
            for face in &faces {
                let normal = if face.normal == [0.0; 3] { [0.0, 1.0, 0.0] } else { face.normal };
                for corner in face.triangles().flatten() {
                    let position = narrow(widen(corner) - widen(cell.center()));
                    let numbers = position.into_iter().chain(normal);
                    let numbers = numbers.chain(face.texture_coordinates(corner));
                    bytes.extend(numbers.flat_map(f32::to_le_bytes));
                }
            }
            bytes
        })
    }

    /// For each primitive, its positions, normals and texture coordinates.
    fn accessors(&self) -> impl Iterator<Item = Value> {
        let mut start = 0;
        self.primitives().flat_map(move |Primitive { cell, is_inner, vertices }| {
            let mut accessors = [(0, "VEC3"), (12, "VEC3"), (24, "VEC2")].map(|(offset, shape)| {
                json!({
                    "bufferView": 0, "byteOffset": start + offset, "type": shape,
                    "componentType": schema::FLOAT, "count": vertices,
                })
            });
            start += (vertices * VERTEX_BYTES) as u64;
            let (points, centre) = (self.cells[cell].points(), widen(self.cells[cell].center()));
            let corners = self.faces(cell, is_inner).flatten();
            let bounds = Bounds::of(corners.map(|&id| widen(points[id as usize]) - centre));
            accessors[0]["min"] = json!(narrow(bounds.min));
            accessors[0]["max"] = json!(narrow(bounds.max));
            accessors
        })
    }

    fn meshes(&self) -> impl Iterator<Item = Value> {
        let mut firsts = (0_usize..).step_by(3);
        (0..self.cells.len()).map(move |cell| {
            let primitives = self.primitives_of(cell).zip(&mut firsts).map(|(primitive, first)| {
                let attributes =
                    json!({"POSITION": first, "NORMAL": first + 1, "TEXCOORD_0": first + 2});
                json!({"attributes": attributes, "material": u8::from(primitive.is_inner)})
            });
            json!({"primitives": Vec::from_iter(primitives)})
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
        let uri = self.embeds_buffer.then_some(DataUri(self));
        let node = |id: usize| {
            let (name, centre) = (format!("piece_{id}"), self.cells[id].center());
            json!({"name": name, "mesh": id, "translation": centre})
        };
        let ids = || 0..self.cells.len();

        let mut file = out.serialize_map(None)?;
        file.serialize_entry("accessors", &List(|| self.accessors()))?;
        file.serialize_entry("asset", &asset)?;
        file.serialize_entry("bufferViews", &[view])?;
        file.serialize_entry("buffers", &[Buffer { byte_length: self.buffer_bytes, uri }])?;
        // The default material is bare metal.
        let material = |(name, grey): (&str, f64)| {
            let surface = json!({"metallicFactor": 0, "baseColorFactor": [grey, grey, grey, 1]});
            json!({"name": name, "pbrMetallicRoughness": surface})
        };
        let materials = FRACTURE_SLOTS.into_iter().zip([1.0, 0.5]).map(material);
        file.serialize_entry("materials", &Vec::from_iter(materials))?;
        file.serialize_entry("meshes", &List(|| self.meshes()))?;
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

struct DataUri<'a>(&'a Document<'a>);

impl fmt::Display for DataUri<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("data:application/octet-stream;base64,")?;
        // A triangle is a multiple of three bytes, so the cells' texts join with no padding.
        self.0.vertices().try_for_each(|bytes| Base64Display::new(&bytes, &STANDARD).fmt(f))
    }
}

impl Serialize for DataUri<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
