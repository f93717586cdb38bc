//! The faces of a graph's solids, as polygons.

use super::Vertex;
use super::polygons::Polygons;
use crate::geometry::{Convex, PointPlane, doubled_area, edges};
use crate::math::vector::largest_magnitude;
use crate::math::wide::{Wide, advance, cross, direction, dot};
use crate::{Error, Graph, Result, Solid};

/// Triangles this near to one plane, as a share of the largest coordinate, are one face.
const FLATNESS: f64 = 1.0 / (1 << 20) as f64;

pub(super) fn polygons(graph: &Graph) -> Result<Polygons> {
    if graph.solids().is_empty() {
        return Err(Error::invalid("graph", "it has no solids to make a mesh of"));
    }
    let mut polygons = Polygons::default();
    for (shell, Solid { fragment, points }) in (0..).zip(graph.solids()) {
        let size = points.iter().copied().map(largest_magnitude).fold(0.0, f32::max);
        let hull = Convex::<PointPlane>::hull(points)?.merged(f64::from(size) * FLATNESS);
        for face in &hull.faces {
            let areas = hull.triangles(face).map(doubled_area);
            let normal = direction(areas.fold([0.0; 3], |sum, area| advance(sum, area, 1.0)));
            let corner = |&id: &u32| vertex(*fragment, hull.point(id), normal);
            let triangles = hull.corner_ids(face);
            match outline(triangles) {
                Some(outline) => polygons.add(0, shell, outline.iter().map(corner)),
                None => triangles
                    .chunks(3)
                    .for_each(|ids| polygons.add(0, shell, ids.iter().map(corner))),
            }
        }
    }
    Ok(polygons)
}

/// The corners round some triangles, unless they have a hole or are apart.
fn outline(triangles: &[u32]) -> Option<Vec<u32>> {
    let mut all = Vec::from_iter(triangles.chunks(3).flat_map(edges));
    all.sort_unstable();
    let is_on_rim = |&(from, to): &(u32, u32)| all.binary_search(&(to, from)).is_err();
    let rim = Vec::from_iter(all.iter().copied().filter(is_on_rim));
    let (first, next) = (rim.first()?.0, |corner: &u32| {
        rim.binary_search_by_key(corner, |edge| edge.0).ok().map(|at| rim[at].1)
    });
    let walk = std::iter::successors(Some(first), |corner| next(corner).filter(|&to| to != first));
    Some(Vec::from_iter(walk.take(rim.len() + 1))).filter(|corners| corners.len() == rim.len())
}

/// Its texture coordinates go to the right and down, seen from outside with y up.
fn vertex(fragment: u32, point: Wide, normal: Wide) -> Vertex {
    let up = if normal[1].abs() < 0.999 { [0.0, 1.0, 0.0] } else { [0.0, 0.0, -1.0] };
    let right = direction(cross(up, normal));
    let uv = [right, cross(right, normal)].map(|axis| dot(point, axis) as f32);
    Vertex::outer(fragment, point.map(|part| part as f32), normal.map(|part| part as f32), uv)
}
