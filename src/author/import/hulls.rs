//! Convex solids that stand in for a piece: one, or several if it is concave.

use glam::DVec3;

use super::piece::Piece;
use crate::Solid;
use crate::author::Mesh;
use crate::author::shells::{Closing, Shells};
use crate::author::solids::solid_of;
use crate::geometry::{Convex, MAX_HULL_POINTS, Role, decompose, mass, vector_area};

/// A piece is convex if its hull has its volume to within this share.
const CONVEX: f64 = 1e-5;
/// An open piece among others is a shard of a hollow shell if its lids would have this share of its area.
const SHARD: f64 = 0.25;
/// Shells overlap if their union has less volume than they have by this share.
const OVERLAP: f64 = 1e-3;

#[derive(Default)]
pub(super) struct Hulls {
    pub solids: Vec<Solid>,
    pub is_loose: bool,
    /// The volume and the centre of mass of a piece whose shells overlap.
    pub union: Option<(f64, DVec3)>,
}

pub(super) struct Fitting {
    /// The thickness of a sheet.
    pub gap: f64,
    /// How far a solid may stand from the surface.
    pub fit: f64,
    pub is_alone: bool,
}

pub(super) fn of(fragment: u32, mesh: &Mesh, piece: &Piece, fitting: Fitting) -> Hulls {
    let points = Vec::from_iter(piece.corners().flatten());
    let thickness = if piece.is_solid { 0.0 } else { fitting.gap };
    let Some(hull) = Convex::coarse_hull(&points, thickness, MAX_HULL_POINTS) else {
        return Hulls::default();
    };
    let solids = |hulls: &[Convex<_>]| {
        Vec::from_iter(hulls.iter().filter_map(|hull| solid_of(fragment, hull.rounded_points())))
    };
    let spare = mass(points[0], hull.surface()).0 - piece.enclosed;
    let area: f64 = hull.surface().map(|corners| vector_area(&corners).length()).sum();
    let whole = Hulls { solids: solids(&[hull]), ..Hulls::default() };
    // Shells that overlap can have their hull's volume by chance, but they have more than its area.
    if piece.is_solid && spare.abs() <= CONVEX * piece.enclosed && piece.area <= 1.01 * area {
        return whole;
    }

    let thickness = fitting.gap.max(piece.bounds.slack(1e-4) * 4.0);
    let mut shells = Shells::new(mesh, Closing { thickness, has_lids: true });
    let lids =
        shells.boundary.surface().zip(&shells.facets).filter(|(_, facet)| facet.triangle.is_none());
    let lids: f64 = lids.map(|(corners, _)| vector_area(&corners).length()).sum();
    if !piece.is_solid && !fitting.is_alone && lids > SHARD * piece.area {
        shells = Shells::new(mesh, Closing { thickness, has_lids: false });
    }
    let Ok(solid) = shells.solid(|_| Role::Added) else { return Hulls { is_loose: true, ..whole } };
    let (union, has_sheets) = (solid.mass(), shells.is_sheet.contains(&true));
    // Faces that enclose a volume without sharing their corners are no shells, and only their hull is sure.
    if piece.is_solid && has_sheets && union.0 < piece.enclosed / 2.0 {
        return Hulls { is_loose: spare > piece.enclosed, ..whole };
    }
    // Shells that share an edge are one part, so even a single part may overlap itself.
    let overlaps = union.0 < (1.0 - OVERLAP) * shells.boundary.mass().0;
    let union = (overlaps && shells.is_sheet.contains(&false)).then_some(union);
    match decompose(solid.separated(), fitting.fit) {
        fitted if fitted.hulls.len() > 1 => {
            Hulls { solids: solids(&fitted.hulls), is_loose: fitted.is_loose, union }
        }
        _ => Hulls { union, ..whole },
    }
}
