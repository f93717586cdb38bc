//! Every part's solids in the assembly's space: which are near each other, and which faces show.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::PlacedPart;
use super::solid::{PartSolid, Transform};
use crate::author::workers;
use crate::geometry::{Bounds, BoundsTree, Face, Plane, Polygon, mean};
use crate::limits::require_within;
use crate::{Result, Solid};

/// The cosine of the widest angle, about 14 degrees, at which two faces count as parallel.
pub(super) const PARALLEL: f64 = 0.97;
/// The default tolerance, as a share of the median part's diagonal.
const TOLERANCE: f64 = 1e-3;
/// The widest gap within a part, as a share of a solid's diagonal. An import's gap stops there too.
const INNER_GAP: f64 = 0.01;

pub(super) struct Layout {
    pub solids: Vec<PartSolid>,
    /// Each part's positions in `solids`.
    pub ranges: Vec<Range<usize>>,
    /// By solid.
    pub part_of: Vec<usize>,
    /// By solid: the others whose boxes come near its own, ascending.
    pub neighbours: Vec<Vec<usize>>,
    /// By solid and face: whether any of it is on its part's surface. Empty with no other part near.
    pub is_outer: Vec<Vec<bool>>,
    pub tolerance: f64,
    /// How far apart two surfaces may be that were meant to coincide.
    pub rounding: f64,
}

impl Layout {
    pub fn new(parts: &[PlacedPart], tolerance: Option<f32>, max_pairs: usize) -> Result<Self> {
        let (mut solids, mut ranges, mut part_of) = (Vec::new(), Vec::new(), Vec::new());
        for (index, placed) in placed_solids(parts)?.into_iter().enumerate() {
            ranges.push(solids.len()..solids.len() + placed.len());
            solids.extend(placed);
            part_of.resize(solids.len(), index);
        }
        let around = |solids: &[PartSolid]| Bounds::around(solids.iter().map(|solid| solid.bounds));
        let rounding = 2.0 * around(&solids).rounding();
        let measured = || {
            let size = |range: &Range<usize>| around(&solids[range.clone()]).diagonal();
            let mut sizes: Vec<f64> = ranges.iter().map(size).collect();
            sizes.sort_by(f64::total_cmp);
            TOLERANCE * sizes[(sizes.len() - 1) / 2]
        };
        let tolerance = tolerance.map_or_else(measured, f64::from).max(2.0 * rounding);
        let neighbours = neighbours(&solids, tolerance, max_pairs)?;
        let is_outer = Vec::new();
        let layout = Self { solids, ranges, part_of, neighbours, is_outer, tolerance, rounding };
        let ids = (0..layout.solids.len()).into_par_iter().inspect(workers::check);
        Ok(Self { is_outer: ids.map(|id| layout.outer_faces(id)).collect(), ..layout })
    }

    /// The solids of other parts that come near this one, ascending.
    pub fn foreign(&self, id: usize) -> impl Iterator<Item = usize> {
        let near = self.neighbours[id].iter().copied();
        near.filter(move |&other| self.part_of[other] != self.part_of[id])
    }

    fn outer_faces(&self, id: usize) -> Vec<bool> {
        let hull = &self.solids[id].hull;
        let is_outer = |face: &Face<Plane>| {
            let mut corners = SmallVec::<[u32; 24]>::from_slice(hull.corner_ids(face));
            corners.sort_unstable();
            corners.dedup();
            let corners: Polygon = corners.iter().map(|&corner| hull.point(corner)).collect();
            let middle = mean(&corners);
            let samples = corners.iter().map(|corner| corner.lerp(middle, 0.1));
            !samples.chain([middle]).all(|point| self.is_hidden(id, point, face.plane.normal))
        };
        match self.foreign(id).next() {
            Some(_) => hull.faces.iter().map(is_outer).collect(),
            None => Vec::new(),
        }
    }

    /// Whether a point of a solid's face, which faces along `normal`, lies against its own part.
    pub fn is_hidden(&self, id: usize, point: DVec3, normal: DVec3) -> bool {
        let hides = |other: &PartSolid| {
            let gap = inner_gap(other);
            let is_behind = |plane: Plane| {
                let margin = match plane.normal.dot(normal) {
                    alignment if alignment < -PARALLEL => gap,
                    alignment if alignment > PARALLEL => -self.rounding,
                    _ => self.rounding,
                };
                plane.height(point) <= margin
            };
            other.bounds.grown(gap).contains(point) && other.hull.planes().all(is_behind)
        };
        let part = &self.ranges[self.part_of[id]];
        self.neighbours[id].iter().any(|other| part.contains(other) && hides(&self.solids[*other]))
    }
}

fn inner_gap(solid: &PartSolid) -> f64 {
    INNER_GAP * (solid.bounds.max - solid.bounds.min).max_element()
}

/// The solids of each part, in place. The hulls of a graph that many parts share are worked out once.
fn placed_solids(parts: &[PlacedPart]) -> Result<Vec<Vec<PartSolid>>> {
    let address = |placed: &PlacedPart| placed.part.graph.solids().as_ptr().addr();
    let distinct: BTreeMap<usize, &[Solid]> =
        parts.iter().map(|placed| (address(placed), placed.part.graph.solids())).collect();
    let hulls = distinct.into_par_iter().map(|(address, solids)| {
        let hulls: Result<_> =
            solids.par_iter().inspect(workers::check).map(PartSolid::new).collect();
        Ok((address, hulls?))
    });
    let hulls: BTreeMap<usize, Vec<PartSolid>> = hulls.collect::<Result<_>>()?;
    let place = |placed: &PlacedPart| {
        let transform = Transform::new(placed.placement);
        let solids = hulls[&address(placed)].iter();
        solids.map(|solid| solid.placed(&transform, placed.fragments.start)).collect()
    };
    Ok(parts.par_iter().inspect(workers::check).map(place).collect())
}

fn neighbours(solids: &[PartSolid], tolerance: f64, max_pairs: usize) -> Result<Vec<Vec<usize>>> {
    let reach = |solid: &PartSolid| solid.bounds.grown(tolerance.max(inner_gap(solid)) * 0.51);
    let (tree, mut found, mut ends) = (BoundsTree::new(solids.iter().map(reach)), Vec::new(), 0);
    let near = |(id, solid): (usize, &PartSolid)| {
        tree.find(reach(solid), &mut found);
        found.retain(|&other| other != id);
        ends += found.len();
        require_within("pairs", ends / 2, max_pairs).map(|()| found.clone())
    };
    solids.iter().enumerate().map(near).collect()
}
