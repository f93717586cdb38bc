//! Primitives that Draco has compressed.

use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};

use super::accessor::Reader;
use super::extensions;
use super::primitive::{Geometry, influences, vertices};
use super::schema::{Draco, Primitive};
use crate::{Error, Result};

/// The bytes of attributes that a point may have.
const POINT_BYTES: u64 = 1024;

/// `elements` is what the accessors claim. Exporters miscount a little, as Draco parts some vertices.
pub(super) fn decode(
    reader: &Reader,
    primitive: &Primitive,
    draco: &Draco,
    elements: usize,
) -> Result<Geometry> {
    let view = draco.buffer_view;
    let bad = |cause: &str| Error::invalid(format!("{}: view {view}", extensions::DRACO), cause);
    let most = 3 * elements as u64;
    let limits = DecodeLimits::default().with_max_points(most).with_max_faces(most / 3);
    let limits = limits.with_max_decoded_bytes(most * POINT_BYTES);
    let mut bytes = DecoderBuffer::new(reader.views.bytes(view)?).with_limits(limits);
    let mut mesh = Mesh::new();
    if MeshDecoder::new().decode(&mut bytes, &mut mesh).is_err() {
        return Err(bad("it is truncated or corrupt, or larger than its accessors say"));
    }
    let attribute = |name: &str, width: usize| {
        let found = draco.attributes.get(name).and_then(|&id| mesh.attribute_by_unique_id(id));
        let found = found.filter(|found| usize::from(found.num_components()) == width);
        let found = found.ok_or_else(|| bad(&format!("it lacks {name}")))?;
        let accessor = reader.accessor(primitive.attributes[name])?;
        let numbers = found.read_f32s(mesh.num_points(), width).into_iter();
        Ok(numbers.map(|number| accessor.value_of(number.into())).collect())
    };
    let positions: Vec<f64> = attribute("POSITION", 3)?;
    let triangles: Vec<[u32; 3]> = mesh.faces().iter().map(|face| face.map(|id| id.0)).collect();
    if triangles.as_flattened().iter().any(|&id| id as usize >= mesh.num_points()) {
        return Err(bad("a face names a point that does not exist"));
    }
    let influences = influences(primitive, |name| Ok(attribute(name, 4)?.as_chunks().0.to_vec()))?;
    let vertices = vertices(reader, primitive, mesh.num_points(), attribute)?;
    Ok(Geometry { positions: positions.as_chunks().0.to_vec(), triangles, influences, vertices })
}
