//! The Voronoi cells of some sites, within a convex region.

use glam::{DMat3, DVec3};
use rstar::RTree;

use super::shape::Shape;
use crate::geometry::{Bounds, Convex, Plane};

/// A shape may have thousands of planes. After this many neighbours a cell is small enough to
/// dismiss most of them by distance alone.
const NEIGHBOURS_BEFORE_SHAPE: usize = 24;

pub(super) struct Voronoi {
    pub sites: Vec<DVec3>,
    tree: RTree<[f64; 3]>,
    bounds: Bounds,
    planes: Vec<Plane>,
    /// From the space of the other fields to the shape's, if they differ. It is symmetric.
    stretch: Option<DMat3>,
}

impl Voronoi {
    pub fn new(shape: &Shape, sites: Vec<DVec3>) -> Self {
        let tree = RTree::bulk_load(sites.iter().map(DVec3::to_array).collect());
        Self { sites, tree, bounds: shape.bounds, planes: shape.planes(), stretch: None }
    }

    /// Cells that are `times` as long in the unit direction `grain`.
    pub fn stretched(shape: &Shape, sites: &[DVec3], grain: DVec3, times: f64) -> Self {
        let along = DMat3::from_cols(grain * grain.x, grain * grain.y, grain * grain.z);
        let [stretch, squash] = [times, 1.0 / times].map(|by| DMat3::IDENTITY + along * (by - 1.0));
        let planes = shape.planes().into_iter().chain(shape.bounds.planes());
        Self {
            bounds: Bounds::of(shape.bounds.corners().map(|corner| squash * corner)),
            planes: planes.map(|plane| mapped(plane, squash, stretch)).collect(),
            stretch: Some(stretch),
            ..Self::new(shape, sites.iter().map(|&site| squash * site).collect())
        }
    }

    pub fn cell(&self, id: usize) -> Convex<Plane> {
        let site = self.sites[id];
        let nearest_first = self.tree.nearest_neighbor_iter(site.to_array());
        let mut neighbours = nearest_first.skip(1).map(|&other| DVec3::from_array(other));
        let mut cell = Convex::cuboid(self.bounds);
        cut_by_neighbours(&mut cell, site, neighbours.by_ref().take(NEIGHBOURS_BEFORE_SHAPE));
        let reach = reach(&cell, site);
        for &plane in self.planes.iter().filter(|plane| plane.height(site) > -reach) {
            cell.keep_below(plane);
        }
        cut_by_neighbours(&mut cell, site, neighbours);
        if let Some((stretch, squash)) = self.stretch.map(|stretch| (stretch, stretch.inverse())) {
            cell.points.iter_mut().for_each(|point| *point = stretch * *point);
            cell.faces.iter_mut().for_each(|face| face.plane = mapped(face.plane, stretch, squash));
        }
        cell
    }
}

/// A plane under a symmetric map with this inverse.
fn mapped(plane: Plane, map: DMat3, inverse: DMat3) -> Plane {
    Plane { normal: (inverse * plane.normal).normalize_or_zero(), point: map * plane.point }
}

/// The distance from a site to the farthest corner of its cell.
fn reach(cell: &Convex<Plane>, site: DVec3) -> f64 {
    cell.points.iter().map(|point| point.distance_squared(site)).fold(0.0, f64::max).sqrt()
}

fn cut_by_neighbours(
    cell: &mut Convex<Plane>,
    site: DVec3,
    nearest_first: impl Iterator<Item = DVec3>,
) {
    for other in nearest_first {
        if site.distance(other) > 2.0 * reach(cell, site) {
            break;
        }
        let normal = (other - site).normalize_or_zero();
        cell.keep_below(Plane { normal, point: site.midpoint(other) });
    }
}
