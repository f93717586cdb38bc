//! A named triangle mesh.

use crate::author::Cell;
use crate::author::checks::finite_points;
use crate::geometry::fan;
use crate::{Error, Result};

/// The surface of one piece. Vertices need not be shared between triangles.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    name: String,
    points: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// A mesh whose `triangles` index `points`.
    ///
    /// # Errors
    /// A point is not finite, a triangle names a missing point, or there is no triangle.
    pub fn new(
        name: impl Into<String>,
        points: impl IntoIterator<Item = impl Into<[f32; 3]>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Result<Self> {
        let name = name.into();
        let item = format!("mesh {name:?}");
        let points = finite_points(&item, points)?;
        let triangles: Vec<[u32; 3]> = triangles.into_iter().collect();
        if triangles.is_empty() {
            return Err(Error::invalid(item, "it has no triangles"));
        }
        let corners = triangles.as_flattened();
        if let Some(at) = corners.iter().position(|&point| point as usize >= points.len()) {
            let cause = format!("it names point {} of {}", corners[at], points.len());
            return Err(Error::invalid(format!("{item}: triangle {}", at / 3), cause));
        }
        Ok(Self { name, points, triangles })
    }

    /// The surface of a cell, for cells that stand apart or that mix with other meshes.
    pub fn from_cell(name: impl Into<String>, cell: &Cell) -> Self {
        let triangles = cell.faces().iter().flat_map(|face| fan(face)).collect();
        Self { name: name.into(), points: cell.points().to_vec(), triangles }
    }

    /// The name, which becomes the fragment's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The vertices.
    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    /// The triangles, as indices into [`points`](Self::points).
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The volume that it encloses, once its holes are closed.
    pub fn volume(&self) -> f32 {
        super::repair::piece(self).0.enclosed as f32
    }

    #[cfg(feature = "gltf")]
    pub(in crate::author) fn surface(&self) -> impl Iterator<Item = [glam::DVec3; 3]> + Clone {
        use crate::geometry::widen;

        self.triangles.iter().map(|corners| corners.map(|id| widen(self.points[id as usize])))
    }
}
