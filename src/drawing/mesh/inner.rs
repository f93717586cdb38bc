//! Finds the polygons that lie against others, and the bonds that hide them.

use fearless_simd::Level;

use super::Vertex;
use super::polygons::{Polygon, Polygons, vector_area};
use crate::Graph;
use crate::geometry::{Clipped, clip_polygon, edges};
use crate::math::bounds::{Aabb, Bound};
use crate::math::tree::{BoxTree, Descent, Probe};
use crate::math::vector::largest_magnitude;
use crate::math::wide::{Wide, cross, direction, dot, length, sub, widen};

/// Polygons whose normals have a dot product below this may lie against each other.
const OPPOSED: f64 = -0.99;
/// They do if they are within this share of the smaller fragment's diagonal.
const MAX_GAP: f64 = 1.0 / 2000.0;
/// How far rounding may have moved a corner, as a share of its largest coordinate.
const ROUNDING: f64 = 1.0 / (1 << 21) as f64;
/// The share of a polygon that may be bare while it counts as covered, besides what rounding bares.
const MAX_BARE: f64 = 1e-3;

/// What covers some of a polygon.
struct Patch {
    /// `None` for another solid of the same fragment, which never comes away.
    bond: Option<u32>,
    area: f64,
    corners: Vec<Vertex>,
}

struct Search<'a> {
    graph: &'a Graph,
    polygons: &'a Polygons,
    normals: Vec<Wide>,
    /// For each fragment, how far its faces may be from those that they touch.
    gaps: Vec<f64>,
    tree: BoxTree,
}

/// Shows `visit` each polygon's material and corners, with the bond that hides it. One that several
/// bonds hide comes in parts, and one that can never show is left out.
pub(super) fn classify(graph: &Graph, polygons: &Polygons, mut visit: impl FnMut(u32, &[Vertex])) {
    let (search, simd) = (Search::new(graph, polygons), Level::new());
    let (mut descent, mut near, mut patches) = (Descent::default(), Vec::new(), Vec::new());
    for (at, polygon) in polygons.list.iter().enumerate() {
        let corners = polygons.corners(polygon);
        let (bounds, gap) = (bounds_of(corners), search.gaps[corners[0].fragment as usize]);
        let probe = Probe { bound: Bound::new(bounds, gap as f32), layers: 1 };
        near.clear();
        search.tree.search(simd, &[probe], &mut descent, |_, other| near.push(other as usize));
        near.sort_unstable();

        // Rounding leaves a strip this large bare along an edge, or covered beyond it.
        let sliver = rounding(&bounds) * 2.0 * length(widen(bounds.half_extents()));
        patches.clear();
        patches.extend(near.iter().filter_map(|&other| search.patch(at, other)));
        let (area, covered) = (length(vector_area(corners)), total_area(&patches));
        let is_covered = !patches.is_empty() && covered >= area * (1.0 - MAX_BARE) - 4.0 * sliver;
        let largest = patches.iter().max_by(|a, b| a.area.total_cmp(&b.area)).map(|at| at.bond);
        patches.retain(|patch| patch.area > sliver);
        let mut show = |corners: &[Vertex], bond: Option<u32>| {
            if let Some(bond) = bond {
                let corners = Vec::from_iter(corners.iter().map(|&at| Vertex { bond, ..at }));
                visit(polygon.material, &corners);
            }
        };
        match largest.filter(|_| is_covered) {
            None => show(corners, Some(Vertex::NO_BOND)),
            Some(bond) if patches.iter().all(|patch| patch.bond == bond) => show(corners, bond),
            Some(_) => patches.iter().for_each(|patch| show(&patch.corners, patch.bond)),
        }
    }
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, polygons: &'a Polygons) -> Self {
        let (mut tree, mut boxes) =
            (BoxTree::default(), vec![Aabb::EMPTY; graph.fragments().len()]);
        for (at, polygon) in (0..).zip(&polygons.list) {
            let corners = polygons.corners(polygon);
            let (bounds, of_fragment) =
                (bounds_of(corners), &mut boxes[corners[0].fragment as usize]);
            *of_fragment = of_fragment.union(bounds);
            tree.place(at, bounds, 1);
        }
        tree.refresh();
        let gap = |bounds: &Aabb| {
            (2.0 * MAX_GAP * length(widen(bounds.half_extents()))).max(rounding(bounds))
        };
        let normal = |polygon: &Polygon| direction(vector_area(polygons.corners(polygon)));
        let normals = polygons.list.iter().map(normal).collect();
        Self { graph, polygons, normals, gaps: boxes.iter().map(gap).collect(), tree }
    }

    /// The part of one polygon that another lies against, if their fragments are joined.
    fn patch(&self, at: usize, other: usize) -> Option<Patch> {
        let [ours, theirs] = [at, other].map(|at| &self.polygons.list[at]);
        let normal = self.normals[other];
        if ours.shell == theirs.shell || dot(self.normals[at], normal) >= OPPOSED {
            return None;
        }
        let (mut corners, cover) =
            (self.polygons.corners(ours).to_vec(), self.polygons.corners(theirs));
        let (fragment, neighbour) = (corners[0].fragment, cover[0].fragment);
        let mut bonds = self.graph.layout.adjacency.of(fragment).iter();
        let bond = match fragment == neighbour {
            true => None,
            false => Some(bonds.find(|edge| edge.neighbour == neighbour)?.bond),
        };
        let bounds = bounds_of(cover);
        for (from, to) in edges(cover).map(|(a, b)| (widen(a.position), widen(b.position))) {
            // A tiny edge may point anywhere, and would cut the patch in two.
            if length(sub(to, from)) > 64.0 * rounding(&bounds) {
                let outwards = direction(cross(sub(to, from), normal));
                // A corner that is on the edge but for rounding is kept, and so stays the same vertex.
                let height = |at: Vertex| dot(sub(widen(at.position), from), outwards);
                let is_inside = corners.iter().all(|&at| height(at) <= rounding(&bounds));
                corners = if is_inside { corners } else { clipped(&corners, height) };
            }
        }
        let gap = self.gaps[fragment as usize].min(self.gaps[neighbour as usize]);
        let height = |at: &Vertex| dot(sub(widen(at.position), widen(cover[0].position)), normal);
        // With no edge long enough to clip by, the cover is too small to count.
        let area = length(vector_area(&corners)).min(length(vector_area(cover)));
        let is_flush = area > 0.0 && corners.iter().all(|at| height(at).abs() <= gap);
        is_flush.then_some(Patch { bond, area, corners })
    }
}

fn clipped(corners: &[Vertex], height: impl Fn(Vertex) -> f64) -> Vec<Vertex> {
    let mut kept = Vec::new();
    clip_polygon(corners, height, |corner| {
        kept.push(match corner {
            Clipped::Kept(corner) => corner,
            Clipped::Crossing((from, start), (to, end)) => from.towards(to, start / (start - end)),
        });
    });
    kept.dedup_by_key(|corner| corner.position);
    if kept.len() > 1 && kept[0].position == kept[kept.len() - 1].position {
        kept.pop();
    }
    kept
}

fn total_area(patches: &[Patch]) -> f64 {
    patches.iter().map(|patch| patch.area).sum()
}

fn bounds_of(corners: &[Vertex]) -> Aabb {
    Aabb::around(corners.iter().map(|corner| corner.position))
}

fn rounding(bounds: &Aabb) -> f64 {
    ROUNDING * f64::from(largest_magnitude(bounds.min).max(largest_magnitude(bounds.max)))
}
