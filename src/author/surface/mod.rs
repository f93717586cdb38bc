//! A mesh whose equal points are one, so that its triangles know their neighbours.

mod closure;
pub(super) mod loose;
pub(super) mod winding;

use glam::DVec3;

use super::Mesh;
use crate::geometry::{edges, loops, outline, widen};
pub(super) use closure::Closure;

/// One triangle's use of an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::author) struct Edge {
    /// The ids of its two points, the lower first.
    pub ends: [u32; 2],
    pub triangle: usize,
    /// Whether the triangle runs from the lower end to the higher.
    pub is_forward: bool,
}

pub(in crate::author) struct Surface {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// By triangle: its position in the mesh, and whether its corners have been reversed.
    pub sources: Vec<(u32, bool)>,
}

impl Surface {
    /// Has the mesh's triangles, in order, and only the points that they use.
    pub fn new(mesh: &Mesh) -> Self {
        let bits = |id: u32| mesh.points()[id as usize].map(|x| (x + 0.0).to_bits());
        let mut is_used = vec![false; mesh.points().len()];
        mesh.triangles().as_flattened().iter().for_each(|&id| is_used[id as usize] = true);
        let used = (0..).zip(is_used).filter(|&(_, is_used)| is_used);
        let mut order: Vec<_> = used.map(|(id, _)| (bits(id), id as usize)).collect();
        order.sort_unstable();
        let (mut points, mut welded) = (Vec::new(), vec![0; mesh.points().len()]);
        for equal in order.chunk_by(|a, b| a.0 == b.0) {
            equal.iter().for_each(|&(_, id)| welded[id] = points.len() as u32);
            points.push(widen(mesh.points()[equal[0].1]));
        }
        let triangles = mesh.triangles().iter().map(|ids| ids.map(|id| welded[id as usize]));
        let sources = (0..mesh.triangles().len() as u32).map(|id| (id, false)).collect();
        Self { points, triangles: triangles.collect(), sources }
    }

    pub fn turn(&mut self, triangle: usize) {
        self.triangles[triangle].reverse();
        self.sources[triangle].1 ^= true;
    }

    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|id| self.points[id as usize])
    }

    pub fn all_corners(&self) -> impl Iterator<Item = [DVec3; 3]> + Clone {
        (0..self.triangles.len()).map(|id| self.corners(id))
    }

    /// Every use of an edge, sorted so that those of one edge are together. A triangle with two equal
    /// corners has none.
    pub fn edges(&self) -> Vec<Edge> {
        let mut all = Vec::new();
        for (triangle, ids) in self.triangles.iter().enumerate() {
            if edges(ids).all(|(from, to)| from != to) {
                all.extend(edges(ids).map(|(from, to)| Edge {
                    ends: [from.min(to), from.max(to)],
                    triangle,
                    is_forward: from < to,
                }));
            }
        }
        all.sort_unstable();
        all
    }

    /// For each triangle, those across its edges that only two share, and whether each is wound
    /// the same way.
    pub fn neighbours(&self) -> Vec<smallvec::SmallVec<[(u32, bool); 3]>> {
        let mut neighbours = vec![smallvec::SmallVec::new(); self.triangles.len()];
        for uses in by_edge(&self.edges()) {
            if let [a, b] = uses {
                let agrees = a.is_forward != b.is_forward;
                neighbours[a.triangle].push((b.triangle as u32, agrees));
                neighbours[b.triangle].push((a.triangle as u32, agrees));
            }
        }
        neighbours
    }

    /// The loops that bound some of the triangles, running as those do.
    pub fn rims(&self, triangles: impl IntoIterator<Item = usize>) -> Vec<Vec<DVec3>> {
        let rims = loops(outline(triangles.into_iter().map(|id| self.triangles[id]))).into_iter();
        rims.map(|rim| rim.into_iter().map(|id| self.points[id as usize]).collect()).collect()
    }
}

pub(in crate::author) fn by_edge(edges: &[Edge]) -> impl Iterator<Item = &[Edge]> {
    edges.chunk_by(|a, b| a.ends == b.ends)
}
