//! A graph with its fragments' meshes, and the baked file that holds both.
//!
//! After its name and version, a file is a list of tagged sections, and then a checksum of all that.
//! The meshes are those of each level of the graph in turn.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::mesh::{Palette, Texture, by_level, nest};
use super::{Fractured, Imported, Mesh, Slot, Vertex};
use crate::limits::require_within;
use crate::world::{Reader, Writer, read_graph, write_graph};
use crate::{Error, Graph, Limits, Result};

const MAGIC: &[u8; 8] = b"SHOCKAST";
const VERSION: u32 = 1;
const GRAPH: &[u8; 4] = b"GRPH";
const IMAGES: &[u8; 4] = b"IMGS";
const SLOTS: &[u8; 4] = b"SLOT";
const MESHES: &[u8; 4] = b"MESH";

/// A graph and a mesh for each of its fragments: what a game ships. Clones share their memory.
///
/// ```
/// use shockfront::author::{Asset, Fracture};
///
/// let wall = Fracture::cuboid([2.0, 1.5, 0.2]).build()?.to_asset();
/// assert_eq!(Asset::from_bytes(&wall.to_bytes())?.graph(), wall.graph());
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Asset {
    graph: Graph,
    meshes: Arc<[Mesh]>,
}

impl Asset {
    /// Mesh `i` is that of fragment `i`, in the graph's space.
    ///
    /// # Errors
    /// There is not one mesh for each fragment, with a [finer](Mesh::finer) one for each finer fragment.
    pub fn new(graph: Graph, meshes: impl Into<Arc<[Mesh]>>) -> Result<Self> {
        let meshes = meshes.into();
        require_meshes(&graph, 0..graph.fragments().len() as u32, &meshes)?;
        Ok(Self { graph, meshes })
    }

    /// A graph whose meshes are its solids, with the slots `outer` and `inner`. A fragment with no
    /// solid has a mesh with no triangles.
    ///
    /// # Errors
    /// Thousands of solids are in one place.
    pub fn from_solids(graph: Graph) -> Result<Self> {
        Self::new(graph.clone(), super::face::meshes_of_solids(&graph)?)
    }

    /// The graph, with its solids and materials.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Each fragment's mesh, in the graph's space.
    pub fn meshes(&self) -> &Arc<[Mesh]> {
        &self.meshes
    }

    /// The [finer graph](Graph::finer) with a copy of its meshes, if there is one. It is drawn as any other.
    pub fn finer(&self) -> Option<Self> {
        let graph = self.graph.finer()?.clone();
        Some(Self { graph, meshes: self.meshes.iter().flat_map(Mesh::finer).cloned().collect() })
    }

    /// A copy that is [stretched or mirrored](super::scaled) along each axis.
    ///
    /// # Errors
    /// A factor is zero or not finite, or a result is too large for f32.
    pub fn scaled(&self, scale: impl Into<[f32; 3]>) -> Result<Self> {
        let scale = scale.into();
        let graph = super::scaled(&self.graph, scale)?;
        let stretch = glam::DAffine3::from_scale(crate::geometry::widen(scale));
        Self::new(
            graph,
            self.meshes.iter().map(|mesh| mesh.transformed(stretch)).collect::<Result<Vec<_>>>()?,
        )
    }

    /// The baked file: versioned, checksummed, and the same on every machine.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut palette, mut meshes) = (Palette::default(), Writer::default());
        for mesh in by_level(&self.meshes) {
            meshes.list(mesh.name.as_bytes());
            meshes.list(&mesh.points);
            meshes.list(mesh.triangles.as_flattened());
            meshes.list(&Vec::from_iter(mesh.vertices.iter().map(|vertex| vertex.to_numbers())));
            meshes.list(&Vec::from_iter(
                palette.triangle_slots(mesh).take(mesh.triangle_slots.len()),
            ));
            meshes.list(&mesh.is_inner);
        }
        let (mut images, mut slots, mut known) =
            (Writer::default(), Writer::default(), BTreeMap::new());
        for slot in &palette.slots {
            slots.list(slot.name.as_bytes());
            slots.put(slot.color);
            slots.list(slot.definition.as_bytes());
            slots.put(slot.color_texture);
            let texture = |Texture { image, sampler }: &Texture| {
                let next = known.len() as u32;
                (
                    *known.entry(Arc::clone(image)).or_insert_with(|| (images.list(image), next).1),
                    sampler.clone(),
                )
            };
            slots.put(Vec::from_iter(slot.textures.iter().map(texture)));
        }
        let (mut graph, mut out) = (Writer::default(), Writer(MAGIC.to_vec()));
        write_graph(&mut graph, &self.graph);
        out.put(VERSION);
        for (tag, section) in [(GRAPH, graph), (IMAGES, images), (SLOTS, slots), (MESHES, meshes)] {
            out.bytes(tag);
            out.put(section.0.len() as u64);
            out.bytes(&section.0);
        }
        out.put(xxh3_64(&out.0));
        out.0
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave. Its meshes share one list of the slots that they use.
    ///
    /// # Errors
    /// The bytes are not a baked asset, are of a newer version, are truncated or altered, or are past
    /// the default [`Limits`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_within(bytes, &Limits::default())
    }

    /// As [`from_bytes`](Self::from_bytes), with other limits.
    ///
    /// # Errors
    /// As for [`from_bytes`](Self::from_bytes).
    pub fn from_bytes_within(bytes: &[u8], limits: &Limits) -> Result<Self> {
        require_within("file_bytes", bytes.len(), limits.file_bytes)?;
        let refuse = |cause: &str| Error::invalid("asset", cause);
        let mut input = Reader(
            bytes
                .strip_prefix(MAGIC)
                .ok_or_else(|| refuse("it is not a baked shockfront asset"))?,
        );
        let version: u32 = input.take().map_err(|error| error.within("asset"))?;
        if version != VERSION {
            return Err(refuse(&format!("version {version} is unknown: this reads {VERSION}")));
        }
        let is_intact = |(_, sum): &(&[u8], &[u8; 8])| {
            xxh3_64(&bytes[..bytes.len() - 8]).to_le_bytes() == **sum
        };
        let (body, _) = (input.0.split_last_chunk().filter(is_intact))
            .ok_or_else(|| refuse("its checksum is wrong: it is truncated or altered"))?;
        Self::read(Reader(body), limits).map_err(|error| error.within("asset"))
    }

    /// Reads a baked file.
    ///
    /// # Errors
    /// It cannot be read, or as for [`from_bytes`](Self::from_bytes).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_within(path.as_ref(), &Limits::default())
    }

    pub(crate) fn load_within(path: &Path, limits: &Limits) -> Result<Self> {
        let unreadable = |error| Error::invalid("file", format!("it cannot be read: {error}"));
        let read = || {
            let file = path.metadata().map_err(unreadable)?;
            // Opening a pipe or reading a device may never end.
            if !file.is_file() {
                return Err(Error::invalid("file", "it is not a regular file"));
            }
            require_within(
                "file_bytes",
                usize::try_from(file.len()).unwrap_or(usize::MAX),
                limits.file_bytes,
            )?;
            Self::from_bytes_within(&std::fs::read(path).map_err(unreadable)?, limits)
        };
        read().map_err(|error| error.within(path.display()))
    }

    fn read(mut input: Reader, limits: &Limits) -> Result<Self> {
        let corrupt = |cause: &str| Error::invalid("contents", cause);
        let mut section = |tag: &[u8; 4]| match (input.bytes(4)?, input.take::<u64>()?) {
            (found, length) if found == tag => {
                input.bytes(usize::try_from(length).unwrap_or(usize::MAX)).map(Reader)
            }
            _ => Err(corrupt("a section is missing")),
        };
        let graph = read_graph(section(GRAPH)?, limits)?;
        let images = each(section(IMAGES)?, usize::MAX, |input| {
            let length = input.take::<u32>()?;
            input.bytes(length as usize).map(Arc::<[u8]>::from)
        })?;
        let slots: Arc<[Slot]> = each(section(SLOTS)?, usize::MAX, |input| {
            let slot = Slot::new(input.take::<String>()?, input.take()?);
            let (definition, color_texture) = input.take()?;
            let texture = |(image, sampler): (u32, String)| {
                Some(Texture { image: Arc::clone(images.get(image as usize)?), sampler })
            };
            let textures = input.take::<Vec<_>>()?.into_iter().map(texture).collect::<Option<_>>();
            Ok(Slot {
                definition,
                color_texture,
                textures: textures.ok_or_else(|| corrupt("an image is missing"))?,
                ..slot
            })
        })?
        .into();
        let count = graph.levels().map(|level| level.fragments().len()).sum();
        let meshes = each(section(MESHES)?, count, |input| read_mesh(input, &slots))?;
        if meshes.len() < count {
            return Err(corrupt("a mesh is missing"));
        }
        let meshes = nested(&graph, meshes);
        if !input.0.is_empty() {
            return Err(corrupt("it has an unknown section"));
        }
        Self::new(graph, meshes)
    }
}

/// Checks that the meshes are those of these fragments.
fn require_meshes(graph: &Graph, ids: std::ops::Range<u32>, meshes: &[Mesh]) -> Result<()> {
    if meshes.len() != ids.len() {
        let cause = format!("there are {}, for {} fragments", meshes.len(), ids.len());
        return Err(Error::invalid("meshes", cause));
    }
    ids.zip(meshes).try_for_each(|(id, mesh)| {
        require_meshes(graph.finer().unwrap_or(graph), graph.finer_fragments(id), mesh.finer())
            .map_err(|error| error.within(format!("fragment {id}: finer")))
    })
}

/// The meshes of a graph's own fragments, from those of each of its levels in turn.
fn nested(graph: &Graph, mut meshes: Vec<Mesh>) -> Vec<Mesh> {
    if let Some(finer) = graph.finer() {
        let rest = meshes.split_off(graph.fragments().len());
        nest(&mut meshes, graph, nested(finer, rest));
    }
    meshes
}

/// Reads up to `most` items, which must fill a section.
fn each<T>(
    mut input: Reader,
    most: usize,
    mut read: impl FnMut(&mut Reader) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !input.0.is_empty() {
        if items.len() == most {
            return Err(Error::invalid("contents", "a section is too long"));
        }
        items.push(read(&mut input)?);
    }
    Ok(items)
}

fn read_mesh(input: &mut Reader, slots: &Arc<[Slot]>) -> Result<Mesh> {
    let ((name, points), corners): ((String, Vec<[f32; 3]>), Vec<u32>) = input.take()?;
    let (vertices, triangle_slots): (Vec<[f32; 15]>, Vec<u32>) = input.take()?;
    let is_inner: Vec<bool> = input.take()?;
    let mut mesh = match corners.as_chunks() {
        ([], []) => Mesh { name, ..Mesh::default() },
        (triangles, []) => Mesh::new(name, points, triangles.iter().copied())?,
        _ => return Err(Error::invalid("contents", "a triangle is unfinished")),
    };
    if !vertices.is_empty() {
        mesh =
            mesh.with_vertices(Vec::from_iter(vertices.into_iter().map(Vertex::from_numbers)))?;
    }
    if !triangle_slots.is_empty() {
        mesh = mesh.with_slots(Arc::clone(slots), triangle_slots)?;
    }
    if !is_inner.is_empty() {
        mesh.require_count("inner marks", is_inner.len(), mesh.triangles.len())?;
    }
    Ok(Mesh { is_inner, ..mesh })
}

#[cfg(feature = "gltf")]
impl Asset {
    /// Writes the meshes as one binary glTF file, as [`Fractured::write_glb`] does.
    ///
    /// # Errors
    /// Writing fails, or the file would be over the format's 4 GiB, and then nothing is written.
    pub fn write_glb(&self, out: impl std::io::Write) -> std::io::Result<()> {
        let mesh = |id: usize| std::borrow::Cow::Borrowed(&self.meshes[id]);
        super::gltf::Document::new(&self.graph, &mesh).write_glb(out)
    }

    /// Writes the meshes as one text glTF file, in many small writes: give it a buffer.
    ///
    /// # Errors
    /// Writing fails.
    pub fn write_gltf(&self, out: impl std::io::Write) -> std::io::Result<()> {
        let mesh = |id: usize| std::borrow::Cow::Borrowed(&self.meshes[id]);
        super::gltf::Document::new(&self.graph, &mesh).write_gltf(out)
    }
}

impl Fractured {
    /// Its graph and its [meshes](Self::meshes).
    pub fn to_asset(&self) -> Asset {
        Asset { graph: self.graph().clone(), meshes: self.meshes() }
    }
}

impl Imported {
    /// Its graph and its meshes, which are bare unless their [appearance](super::Import::with_appearance)
    /// was read.
    ///
    /// # Errors
    /// Its fields were changed so that there is not one mesh for each fragment.
    pub fn into_asset(self) -> Result<Asset> {
        Asset::new(self.graph, self.meshes)
    }
}
