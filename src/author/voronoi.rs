//! The Voronoi cells of sites within a convex shape.

use glam::DVec3;
use rayon::prelude::*;
use rstar::RTree;

use super::shape::Shape;
use super::{Cell, workers};
use crate::geometry::{Convex, Plane};
use crate::{Error, Result};

/// A shape may have thousands of planes. After this many neighbours a cell is small enough to
/// dismiss most of them by distance alone.
const NEIGHBOURS_BEFORE_SHAPE: usize = 24;

pub(super) fn cells(shape: &Shape, sites: &[DVec3]) -> Result<Vec<Cell>> {
    let tree = RTree::bulk_load(sites.iter().map(DVec3::to_array).collect());
    let cell_of = |&site: &DVec3| {
        let nearest_first = tree.nearest_neighbor_iter(site.to_array());
        let mut neighbours = nearest_first.skip(1).map(|&other| DVec3::from_array(other));
        let mut cell = Convex::cuboid(shape.bounds);
        cut_by_neighbours(&mut cell, site, neighbours.by_ref().take(NEIGHBOURS_BEFORE_SHAPE));
        let reach = reach(&cell, site);
        for plane in shape.hull.planes().filter(|plane| plane.height(site) > -reach) {
            cell.keep_below(plane);
        }
        cut_by_neighbours(&mut cell, site, neighbours);
        Cell::rounded(&cell).ok()
    };
    workers::checked(|| {
        let cells: Option<Vec<Cell>> =
            sites.par_iter().inspect(workers::check).map(cell_of).collect();
        cells.ok_or_else(|| {
            Error::invalid("fracture", "it makes a piece whose size f32 cannot hold")
        })
    })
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
