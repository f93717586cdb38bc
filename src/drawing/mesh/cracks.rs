//! Tells the outer triangles of a mesh which bonds meet their edges.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::polygons::vector_area;
use super::{Builder, Mesh, Vertex};
use crate::geometry::edges;
use crate::math::float_mode;
use crate::math::wide::{Wide, direction, dot, length, sub, widen};
use crate::{Error, Result};

/// Edges from one corner whose directions have a dot product above this are on one line.
const PARALLEL: f64 = 0.9999;

/// By fragment and corner, the offset to the other end and the bond of each inner face's edge.
type InnerEdges = HashMap<(u32, [u32; 3]), SmallVec<[(Wide, u32); 4]>>;

impl Mesh {
    /// The same surface with [`Vertex::crack_bond`] and [`Vertex::crack_distance`] filled in, for a
    /// fragment shader to draw a line where a damaged bond reaches the outside. Each outer triangle
    /// that borders on two bonds becomes three, and such triangles share few vertices.
    ///
    /// # Errors
    /// The indices or the parts were changed to name what does not exist, or this thread's
    /// floating-point mode is not the default.
    pub fn with_cracks(&self) -> Result<Self> {
        float_mode::require_default()?;
        let triangles =
            self.triangles().ok_or_else(|| Error::invalid("mesh", "an index is out of range"))?;
        let mut inner = InnerEdges::new();
        for (_, corners) in triangles.iter().filter(|(_, at)| at[0].bond != Vertex::NO_BOND) {
            for (from, to) in edges(corners).flat_map(|(a, b)| [(a, b), (b, a)]) {
                inner.entry(key(from)).or_default().push((offset(from, to), from.bond));
            }
        }
        let mut builder = Builder::default();
        for (material, corners) in triangles {
            let [a, b, c] = corners.map(|corner| *corner);
            let sides = [[a, b, c], [b, c, a], [c, a, b]];
            let bonds = sides.map(|[from, to, _]| bond_along(&inner, &from, &to));
            let mut cracked = sides.iter().zip(bonds).filter(|side| side.1 != Vertex::NO_BOND);
            match (cracked.next(), cracked.next()) {
                (None, _) => builder.add(material, &[a, b, c]),
                (Some((&side, bond)), None) => builder.add(material, &along(side, bond)),
                _ => {
                    let center = incenter([a, b, c]);
                    for ([from, to, _], bond) in sides.into_iter().zip(bonds) {
                        builder.add(material, &along([from, to, center], bond));
                    }
                }
            }
        }
        builder.finish()
    }

    /// Each one's material and corners.
    fn triangles(&self) -> Option<Vec<(u32, [&Vertex; 3])>> {
        let (mut triangles, vertex) = (Vec::new(), |id: u32| self.vertices.get(id as usize));
        for part in &self.parts {
            let indices =
                self.indices.get(part.indices.start as usize..part.indices.end as usize)?;
            for &[a, b, c] in indices.as_chunks().0 {
                triangles.push((part.material, [vertex(a)?, vertex(b)?, vertex(c)?]));
            }
        }
        Some(triangles)
    }
}

/// The bond whose face runs furthest along an outer edge from either end.
fn bond_along(inner: &InnerEdges, from: &Vertex, to: &Vertex) -> u32 {
    let from_ends = [(from, to), (to, from)].into_iter().flat_map(|(from, to)| {
        let heading = direction(offset(from, to));
        let edges = inner.get(&key(from)).into_iter().flatten();
        edges.filter(move |(edge, _)| dot(direction(*edge), heading) > PARALLEL)
    });
    let longest = from_ends.max_by(|a, b| length(a.0).total_cmp(&length(b.0)));
    longest.filter(|_| from.bond == Vertex::NO_BOND).map_or(Vertex::NO_BOND, |edge| edge.1)
}

/// A triangle whose first edge is on this bond.
fn along(corners: [Vertex; 3], crack_bond: u32) -> [Vertex; 3] {
    let base = length(offset(&corners[0], &corners[1]));
    let height = if base > 0.0 { 2.0 * length(vector_area(&corners)) / base } else { 0.0 };
    let distances = [0.0, 0.0, height as f32];
    [0, 1, 2].map(|at| Vertex { crack_bond, crack_distance: distances[at], ..corners[at] })
}

/// It is as far from all three edges, so each part of the triangle goes with its nearest.
fn incenter([a, b, c]: [Vertex; 3]) -> Vertex {
    let [of_a, of_b, of_c] = [(b, c), (c, a), (a, b)].map(|(from, to)| length(offset(&from, &to)));
    a.towards(b, of_b / (of_a + of_b)).towards(c, of_c / (of_a + of_b + of_c))
}

fn key(vertex: &Vertex) -> (u32, [u32; 3]) {
    // Adding zero makes both zeros the same.
    (vertex.fragment, vertex.position.map(|part| (part + 0.0).to_bits()))
}

fn offset(from: &Vertex, to: &Vertex) -> Wide {
    sub(widen(to.position), widen(from.position))
}
