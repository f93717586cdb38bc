//! A model's own triangles, as polygons.

use super::Vertex;
use super::polygons::Polygons;
use crate::error::{require_finite, require_id};
use crate::geometry::doubled_area;
use crate::limits::{CEILING, require_within};
use crate::math::wide::{direction, widen};
use crate::{Error, Graph, Result};

/// Triangles of one fragment that have one material, in the graph's space.
///
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// let surface = shockfront::drawing::Surface::new(7, &positions, &[[0, 1, 2]]).with_material(1);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Surface<'a> {
    fragment: u32,
    material: u32,
    positions: &'a [[f32; 3]],
    triangles: &'a [[u32; 3]],
    normals: &'a [[f32; 3]],
    uvs: &'a [[f32; 2]],
    colors: &'a [[f32; 4]],
}

impl<'a> Surface<'a> {
    /// Flat, white triangles of material 0, which index `positions` counter-clockwise from outside.
    pub fn new(fragment: u32, positions: &'a [[f32; 3]], triangles: &'a [[u32; 3]]) -> Self {
        Self { fragment, material: 0, positions, triangles, normals: &[], uvs: &[], colors: &[] }
    }

    /// Sets the number of its material.
    #[must_use]
    pub fn with_material(self, material: u32) -> Self {
        Self { material, ..self }
    }

    /// Gives each position a normal.
    #[must_use]
    pub fn with_normals(self, normals: &'a [[f32; 3]]) -> Self {
        Self { normals, ..self }
    }

    /// Gives each position texture coordinates.
    #[must_use]
    pub fn with_uvs(self, uvs: &'a [[f32; 2]]) -> Self {
        Self { uvs, ..self }
    }

    /// Gives each position a colour.
    #[must_use]
    pub fn with_colors(self, colors: &'a [[f32; 4]]) -> Self {
        Self { colors, ..self }
    }

    fn validate(&self, fragments: usize) -> Result<()> {
        require_id("fragment", self.fragment, fragments)?;
        let count = self.positions.len();
        for (name, len, numbers) in [
            ("positions", count, self.positions.as_flattened()),
            ("normals", self.normals.len(), self.normals.as_flattened()),
            ("uvs", self.uvs.len(), self.uvs.as_flattened()),
            ("colors", self.colors.len(), self.colors.as_flattened()),
        ] {
            if len != 0 && len != count {
                return Err(Error::invalid(
                    name,
                    format!("there are {len}, for {count} positions"),
                ));
            }
            require_finite(name, numbers)?;
        }
        let corners = self.triangles.as_flattened();
        corners.iter().position(|&id| id as usize >= count).map_or(Ok(()), |at| {
            let cause = format!("it names position {} of {count}", corners[at]);
            Err(Error::invalid(format!("triangle {}", at / 3), cause))
        })
    }

    fn corners(&self, triangle: [u32; 3]) -> [Vertex; 3] {
        let ids = triangle.map(|id| id as usize);
        let flat = direction(doubled_area(ids.map(|id| widen(self.positions[id]))));
        ids.map(|id| {
            let normal = self.normals.get(id).copied().unwrap_or(flat.map(|part| part as f32));
            let uv = self.uvs.get(id).copied().unwrap_or_default();
            let plain = Vertex::outer(self.fragment, self.positions[id], normal, uv);
            Vertex { color: self.colors.get(id).copied().unwrap_or(plain.color), ..plain }
        })
    }
}

pub(super) fn polygons<'a>(
    graph: &Graph,
    surfaces: impl IntoIterator<Item = Surface<'a>>,
) -> Result<Polygons> {
    let (surfaces, mut indices) = (Vec::from_iter(surfaces), 0);
    for (at, surface) in surfaces.iter().enumerate() {
        surface.validate(graph.fragments().len()).map_err(|e| e.within(format!("surface {at}")))?;
        indices += 3 * surface.triangles.len();
        require_within("indices", indices, CEILING)?;
    }
    let mut polygons = Polygons::default();
    for surface in surfaces {
        for &triangle in surface.triangles {
            polygons.add(surface.material, surface.fragment, surface.corners(triangle).into_iter());
        }
    }
    Ok(polygons)
}
