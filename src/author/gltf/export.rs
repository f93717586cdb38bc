//! Writes fragments as glTF, one at a time, so that a large file is never held as a tree of values.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::materials::Materials;
use super::{container, schema};
use crate::Graph;
use crate::author::mesh::Palette;
use crate::author::{Mesh, Vertex};
use crate::geometry::{Bounds, narrow, widen};

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
/// Each attribute's name, and its place in [`Vertex::to_numbers`].
pub(super) const ATTRIBUTES: [(&str, Range<usize>); 5] = [
    ("NORMAL", 0..3),
    ("TANGENT", 3..7),
    ("TEXCOORD_0", 7..9),
    ("TEXCOORD_1", 9..11),
    ("COLOR_0", 11..15),
];

/// A graph's fragments as a file, which asks for each one's mesh several times.
pub(in crate::author) struct Document<'a, 'b> {
    graph: &'a Graph,
    mesh: &'a dyn Fn(usize) -> Cow<'b, Mesh>,
    /// The fragments of every level in turn.
    nodes: Vec<Node<'b>>,
    primitives: Vec<Primitive>,
    /// Normals and texture coordinates, and those others that any vertex sets.
    attributes: Vec<(&'static str, Range<usize>)>,
    materials: Materials,
    embeds_buffer: bool,
}

/// A fragment. A finer one is a child of the node of the fragment that it is part of.
struct Node<'b> {
    centre: [f32; 3],
    /// From its parent's centre.
    translation: [f32; 3],
    children: Range<usize>,
    /// `None` in the first level.
    finer_mesh: Option<&'b Mesh>,
}

fn nodes<'b>(graph: &Graph, mesh: &dyn Fn(usize) -> Cow<'b, Mesh>) -> Vec<Node<'b>> {
    let first = |&centre| Node { centre, translation: centre, children: 0..0, finer_mesh: None };
    let (mut nodes, mut start) = (Vec::from_iter(graph.fragments().iter().map(first)), 0);
    for (level, finer) in graph.levels().zip(graph.levels().skip(1)) {
        let end = nodes.len();
        for (fragment, id) in (0..).zip(start..end) {
            // Only meshes that are kept, and so lent, have finer ones.
            let Cow::Borrowed(whole) = nodes[id].mesh(id, mesh) else { continue };
            let (origin, first_child) = (widen(nodes[id].centre), nodes.len());
            nodes.extend(level.finer_fragments(fragment).zip(whole.finer()).map(|(part, mesh)| {
                let centre = finer.fragments()[part as usize];
                let translation = narrow(widen(centre) - origin);
                Node { centre, translation, children: 0..0, finer_mesh: Some(mesh) }
            }));
            nodes[id].children = first_child..nodes.len();
        }
        start = end;
    }
    nodes
}

impl<'b> Node<'b> {
    fn mesh(&self, id: usize, of_first_level: &dyn Fn(usize) -> Cow<'b, Mesh>) -> Cow<'b, Mesh> {
        self.finer_mesh.map_or_else(|| of_first_level(id), Cow::Borrowed)
    }
}

/// The triangles of one fragment that have one material.
struct Primitive {
    fragment: usize,
    material: u32,
    vertices: u64,
    indices: u64,
    /// About the fragment's centre.
    bounds: [[f32; 3]; 2],
}

/// A primitive's data.
struct Geometry {
    slot: u32,
    vertices: Vec<([f32; 3], Vertex)>,
    indices: Vec<u32>,
}

/// A mesh's triangles by slot, about `centre`.
fn geometries(mesh: &Mesh, centre: [f32; 3]) -> Vec<Geometry> {
    let mut order: Vec<usize> = (0..mesh.triangles().len()).collect();
    order.sort_by_key(|&id| mesh.slot(id));
    let mut known = vec![None; mesh.points().len()];
    let geometry = |ids: &[usize]| {
        let (slot, mut vertices, mut indices) = (mesh.slot(ids[0]), Vec::new(), Vec::new());
        for &id in ids {
            for (point, vertex) in mesh.triangles()[id].into_iter().zip(mesh.vertices_of(id)) {
                let is_same = |&(of, at): &(u32, usize)| {
                    of == slot
                        && vertex
                            == Option::<&([f32; 3], Vertex)>::map_or(
                                vertices.get(at),
                                vertex,
                                |known| known.1,
                            )
                };
                let at = known[point as usize].filter(is_same).map_or(vertices.len(), |(_, at)| at);
                if at == vertices.len() {
                    vertices.push((
                        narrow(widen(mesh.points()[point as usize]) - widen(centre)),
                        vertex,
                    ));
                    known[point as usize] = Some((slot, at));
                }
                indices.push(at as u32);
            }
        }
        Geometry { slot, vertices, indices }
    };
    order.chunk_by(|&a, &b| mesh.slot(a) == mesh.slot(b)).map(geometry).collect()
}

impl<'a, 'b> Document<'a, 'b> {
    pub fn new(graph: &'a Graph, mesh: &'a dyn Fn(usize) -> Cow<'b, Mesh>) -> Self {
        let (mut palette, mut primitives) = (Palette::default(), Vec::new());
        let (mut is_set, unset) =
            ([true, false, true, false, false], Vertex::default().to_numbers());
        let nodes = nodes(graph, mesh);
        for (fragment, node) in nodes.iter().enumerate() {
            let mesh = node.mesh(fragment, mesh);
            for Geometry { slot, vertices, indices } in geometries(&mesh, node.centre) {
                for numbers in vertices.iter().map(|(_, vertex)| vertex.to_numbers()) {
                    for (is_set, (_, at)) in is_set.iter_mut().zip(ATTRIBUTES) {
                        *is_set |= numbers[at.clone()] != unset[at];
                    }
                }
                let Bounds { min, max } =
                    Bounds::of(vertices.iter().map(|&(point, _)| widen(point)));
                primitives.push(Primitive {
                    fragment,
                    material: palette.position(&mesh, slot),
                    vertices: vertices.len() as u64,
                    indices: indices.len() as u64,
                    bounds: [min, max].map(narrow),
                });
            }
        }
        let attributes =
            ATTRIBUTES.into_iter().zip(is_set).filter_map(|(each, is_set)| is_set.then_some(each));
        let (attributes, materials) = (attributes.collect(), Materials::new(&palette.slots));
        Self { graph, mesh, nodes, primitives, attributes, materials, embeds_buffer: false }
    }

    pub fn write_glb(self, mut out: impl Write) -> io::Result<()> {
        container::write_start(&mut out, &serde_json::to_vec(&self)?, self.view_lengths().sum())?;
        self.buffer().try_for_each(|bytes| out.write_all(&bytes))
    }

    pub fn write_gltf(self, out: impl Write) -> io::Result<()> {
        Ok(serde_json::to_writer(out, &Self { embeds_buffer: true, ..self })?)
    }

    fn stride(&self) -> u64 {
        4 * (3 + self.attributes.iter().map(|(_, at)| at.len() as u64).sum::<u64>())
    }

    /// Of the vertices, the indices, and each image with its padding.
    fn view_lengths(&self) -> impl Iterator<Item = u64> {
        let total = |size: fn(&Primitive) -> u64| self.primitives.iter().map(size).sum::<u64>();
        let images =
            self.materials.images.iter().map(|image| image.len().next_multiple_of(4) as u64);
        [self.stride() * total(|each| each.vertices), 4 * total(|each| each.indices)]
            .into_iter()
            .chain(images)
    }

    /// The buffer's bytes, a part at a time.
    fn buffer(&self) -> impl Iterator<Item = Vec<u8>> {
        let all = || {
            let nodes = self.nodes.iter().enumerate();
            nodes.flat_map(|(id, node)| geometries(&node.mesh(id, self.mesh), node.centre))
        };
        let vertices = all().map(|geometry| {
            let mut bytes = Vec::new();
            for (point, vertex) in geometry.vertices {
                let numbers = vertex.with_some_tangent().to_numbers();
                let attributes = self.attributes.iter().flat_map(|(_, at)| &numbers[at.clone()]);
                bytes
                    .extend(point.iter().chain(attributes).flat_map(|number| number.to_le_bytes()));
            }
            bytes
        });
        let indices =
            all().map(|geometry| geometry.indices.into_iter().flat_map(u32::to_le_bytes).collect());
        let padded = |image: &[u8]| {
            [image, &[0; 3][..image.len().next_multiple_of(4) - image.len()]].concat()
        };
        vertices.chain(indices).chain(self.materials.images.iter().map(move |image| padded(image)))
    }

    fn views(&self) -> Vec<Value> {
        let mut start = 0;
        let view = |length: u64| {
            start += length;
            json!({"buffer": 0, "byteOffset": start - length, "byteLength": length})
        };
        let mut views: Vec<Value> = self.view_lengths().map(view).collect();
        views[0]["byteStride"] = self.stride().into();
        views[0]["target"] = ARRAY_BUFFER.into();
        views[1]["target"] = ELEMENT_ARRAY_BUFFER.into();
        for (view, image) in views[2..].iter_mut().zip(&self.materials.images) {
            view["byteLength"] = image.len().into();
        }
        views
    }

    /// For each primitive: its positions, its other attributes, and its indices.
    fn accessors(&self) -> impl Iterator<Item = Value> {
        let (mut first_vertex, mut first_index) = (0, 0);
        self.primitives.iter().flat_map(move |&Primitive { vertices, indices, bounds, .. }| {
            let mut offset = first_vertex * self.stride();
            let attribute = |width: usize| {
                offset += 4 * width as u64;
                json!({
                    "bufferView": 0, "byteOffset": offset - 4 * width as u64, "type": format!("VEC{width}"),
                    "componentType": schema::FLOAT, "count": vertices,
                })
            };
            let widths = [3].into_iter().chain(self.attributes.iter().map(|(_, at)| at.len()));
            let mut accessors: Vec<Value> = widths.map(attribute).collect();
            accessors[0]["min"] = json!(bounds[0]);
            accessors[0]["max"] = json!(bounds[1]);
            accessors.push(json!({
                "bufferView": 1, "byteOffset": 4 * first_index, "type": "SCALAR",
                "componentType": schema::UNSIGNED_INT, "count": indices,
            }));
            first_vertex += vertices;
            first_index += indices;
            accessors
        })
    }

    fn by_fragment(&self) -> impl Iterator<Item = &[Primitive]> {
        self.primitives.chunk_by(|a, b| a.fragment == b.fragment)
    }

    fn meshes(&self) -> impl Iterator<Item = Value> {
        let count = self.attributes.len() + 2;
        let mut firsts = (0_usize..).step_by(count);
        self.by_fragment().map(move |primitives| {
            let primitives = primitives.iter().zip(&mut firsts).map(|(primitive, first)| {
                let names = ["POSITION"].into_iter().chain(self.attributes.iter().map(|&(name, _)| name));
                let attributes = Value::from_iter(names.zip(first..));
                json!({"attributes": attributes, "indices": first + count - 1, "material": primitive.material})
            });
            json!({"primitives": Vec::from_iter(primitives)})
        })
    }

    fn nodes(&self) -> impl Iterator<Item = Value> {
        let mut meshes =
            self.by_fragment().map(|primitives| primitives[0].fragment).enumerate().peekable();
        self.nodes.iter().enumerate().map(move |(id, Node { translation, children, .. })| {
            let mut node = json!({"name": format!("piece_{id}"), "translation": translation});
            if !children.is_empty() {
                node["children"] = children.clone().collect();
            }
            if let Some((mesh, _)) = meshes.next_if(|&(_, fragment)| fragment == id) {
                node["mesh"] = mesh.into();
            }
            if self.graph.anchors().binary_search(&(id as u32)).is_ok() {
                node["extras"] = json!({"anchor": true});
            }
            node
        })
    }
}

impl Serialize for Document<'_, '_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;

        let asset = json!({"version": "2.0", "generator": "shockfront"});
        // glTF allows no empty list.
        if self.primitives.is_empty() {
            return json!({"asset": asset}).serialize(out);
        }
        let uri = self.embeds_buffer.then_some(DataUri(self));
        let mut file = out.serialize_map(None)?;
        file.serialize_entry("accessors", &List(|| self.accessors()))?;
        file.serialize_entry("asset", &asset)?;
        file.serialize_entry("bufferViews", &self.views())?;
        file.serialize_entry("buffers", &[Buffer { byte_length: self.view_lengths().sum(), uri }])?;
        for (name, list) in self.materials.lists(2) {
            file.serialize_entry(name, &list)?;
        }
        file.serialize_entry("meshes", &List(|| self.meshes()))?;
        file.serialize_entry("nodes", &List(|| self.nodes()))?;
        file.serialize_entry("scene", &0)?;
        let nodes = Vec::from_iter(0..self.graph.fragments().len());
        file.serialize_entry("scenes", &[json!({"nodes": nodes})])?;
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
struct Buffer<'a, 'b> {
    byte_length: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri: Option<DataUri<'a, 'b>>,
}

struct DataUri<'a, 'b>(&'a Document<'a, 'b>);

impl fmt::Display for DataUri<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("data:application/octet-stream;base64,")?;
        // Texts join with no padding only if each is of a multiple of three bytes.
        let mut waiting = Vec::new();
        for bytes in self.0.buffer() {
            waiting.extend(bytes);
            let whole = waiting.len() / 3 * 3;
            Base64Display::new(waiting.drain(..whole).as_slice(), &STANDARD).fmt(f)?;
        }
        Base64Display::new(&waiting, &STANDARD).fmt(f)
    }
}

impl Serialize for DataUri<'_, '_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
