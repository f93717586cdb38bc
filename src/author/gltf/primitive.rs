//! A primitive's triangles, in its mesh's space.

use super::accessor::Reader;
use super::export::ATTRIBUTES;
use super::schema::{self, Primitive};
use crate::author::Vertex;
use crate::geometry::fan;
use crate::{Error, Result};

/// A vertex's joints come in sets of four, heaviest first. Only this many sets are read.
const MAX_SETS: usize = 4;

/// Four joints and their weights, for each vertex.
pub(super) type Influences = [Vec<[f64; 4]>; 2];

#[derive(Default)]
pub(super) struct Geometry {
    pub positions: Vec<[f64; 3]>,
    pub triangles: Vec<[u32; 3]>,
    pub influences: Vec<Influences>,
    /// Empty unless the appearance is kept.
    pub vertices: Vec<Vertex>,
}

/// The accessor of a primitive's positions, unless it draws points or lines.
fn positions(primitive: &Primitive) -> Option<usize> {
    let has_faces = primitive.mode.is_none_or(|mode| mode >= schema::TRIANGLES);
    primitive.attributes.get("POSITION").copied().filter(|_| has_faces)
}

/// The number of a primitive's vertices or corners, whichever are more.
pub(super) fn size(reader: &Reader, primitive: &Primitive) -> Result<usize> {
    let Some(positions) = positions(primitive) else { return Ok(0) };
    let vertices = reader.accessor(positions)?.count;
    let order = reader.accessor(primitive.indices.unwrap_or(positions))?.count;
    let is_list = primitive.mode.is_none_or(|mode| mode == schema::TRIANGLES);
    Ok(vertices.max(if is_list { order } else { order.saturating_mul(3) }))
}

pub(super) fn geometry(reader: &Reader, primitive: &Primitive) -> Result<Geometry> {
    let Some(positions) = positions(primitive) else { return Ok(Geometry::default()) };
    // A file may hold a plain copy as well.
    let is_stored = reader.accessor(positions)?.start.buffer_view.is_some();
    match primitive.extensions.draco.as_ref().filter(|_| !is_stored) {
        None => plain(reader, primitive, positions),
        #[cfg(feature = "draco")]
        Some(draco) => super::draco::decode(reader, primitive, draco, size(reader, primitive)?),
        #[cfg(not(feature = "draco"))]
        Some(_) => Err(super::extensions::needs_feature(super::extensions::DRACO, "draco")),
    }
}

pub(super) fn influences(
    primitive: &Primitive,
    read: impl Fn(&str) -> Result<Vec<[f64; 4]>>,
) -> Result<Vec<Influences>> {
    let sets = (0..MAX_SETS).map(|set| [format!("JOINTS_{set}"), format!("WEIGHTS_{set}")]);
    let sets =
        sets.take_while(|names| names.iter().all(|name| primitive.attributes.contains_key(name)));
    sets.map(|[joints, weights]| Ok([read(&joints)?, read(&weights)?])).collect()
}

/// `read` gives all the numbers of an attribute that has so many for each vertex.
pub(super) fn vertices(
    reader: &Reader,
    primitive: &Primitive,
    count: usize,
    read: impl Fn(&str, usize) -> Result<Vec<f64>>,
) -> Result<Vec<Vertex>> {
    if !reader.keeps_appearance {
        return Ok(Vec::new());
    }
    let mut vertices = vec![Vertex::default().to_numbers(); count];
    for (name, place) in ATTRIBUTES {
        let Some(&accessor) = primitive.attributes.get(name) else { continue };
        // A colour may have no alpha.
        let width = if reader.accessor(accessor)?.shape == "VEC3" {
            place.len().min(3)
        } else {
            place.len()
        };
        for (vertex, numbers) in vertices.iter_mut().zip(read(name, width)?.chunks_exact(width)) {
            vertex[place.clone()]
                .iter_mut()
                .zip(numbers)
                .for_each(|(kept, &read)| *kept = read as f32);
        }
    }
    Ok(vertices.into_iter().map(Vertex::from_numbers).collect())
}

fn plain(reader: &Reader, primitive: &Primitive, positions: usize) -> Result<Geometry> {
    let order = primitive.indices.unwrap_or(positions);
    let bad = |cause: String| Error::invalid(format!("accessor {order}"), cause);
    let positions = reader.vectors(positions)?;
    let indices = match primitive.indices {
        Some(id) => reader.indices(id)?,
        None => (0..positions.len() as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index as usize >= positions.len()) {
        return Err(bad(format!("it names vertex {index} of {}", positions.len())));
    }
    let triangles = match (primitive.mode.unwrap_or(schema::TRIANGLES), indices.as_chunks()) {
        (schema::TRIANGLES, (triangles, [])) => triangles.to_vec(),
        (schema::TRIANGLES, _) => {
            return Err(bad(format!("it has {} corners, not a multiple of 3", indices.len())));
        }
        (schema::TRIANGLE_STRIP, _) => {
            let wound = |(i, w): (usize, &[u32])| [w[0], w[1 + i % 2], w[2 - i % 2]];
            indices.windows(3).enumerate().map(wound).collect()
        }
        (schema::TRIANGLE_FAN, _) => fan(&indices).collect(),
        (mode, _) => return Err(bad(format!("it is drawn in the unknown mode {mode}"))),
    };
    let read = |name: &str| reader.exactly(primitive.attributes[name], positions.len());
    let numbers = |name: &str, width: usize| {
        let (id, count) = (primitive.attributes[name], positions.len());
        Ok(match width {
            2 => reader.exactly::<2>(id, count)?.into_flattened(),
            3 => reader.exactly::<3>(id, count)?.into_flattened(),
            _ => read(name)?.into_flattened(),
        })
    };
    let vertices = vertices(reader, primitive, positions.len(), numbers)?;
    Ok(Geometry { influences: influences(primitive, read)?, positions, triangles, vertices })
}
