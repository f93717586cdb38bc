//! A mesh weighed, turned right side out and indexed for searching.

use glam::DVec3;

use super::Mesh;
use crate::author::bounds::{Bounds, BoundsTree};
use crate::author::geometry::{Plane, mass, mean, vector_area};

/// A surface counts as closed when its holes come to less than this share of its area.
const CLOSED: f64 = 1e-3;

pub(super) struct Triangle {
    pub corners: [DVec3; 3],
    pub normal: DVec3,
}

impl Triangle {
    pub fn plane(&self) -> Plane {
        Plane { normal: self.normal, point: self.corners[0] }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.corners)
    }
}

pub(super) struct Piece {
    /// Those with an area. They face outwards if the piece is solid, and either way if not.
    pub triangles: Vec<Triangle>,
    pub bounds: Bounds,
    pub area: f64,
    /// The centre of mass of a solid, or else of the surface.
    pub centre: DVec3,
    pub is_solid: bool,
    enclosed: f64,
    tree: BoundsTree,
}

impl Piece {
    pub fn new(mesh: &Mesh) -> Self {
        let bounds = Bounds::of(mesh.surface().flatten());
        let (mut area, mut moment, mut opening) = (0.0, DVec3::ZERO, DVec3::ZERO);
        let mut triangles = Vec::new();
        for corners in mesh.surface() {
            let facing = vector_area(&corners);
            if let Some(normal) = facing.try_normalize() {
                area += facing.length();
                moment += mean(&corners) * facing.length();
                opening += facing;
                triangles.push(Triangle { corners, normal });
            }
        }
        let middle = if area > 0.0 { moment / area } else { bounds.min.midpoint(bounds.max) };
        let (volume, centre_of_mass) = mass(middle, mesh.surface());
        let is_closed = opening.length() <= CLOSED * area;
        // A sheet with both its sides modelled is closed, yet holds nothing.
        let is_solid = is_closed && volume.abs() > area * bounds.rounding();
        if is_solid && volume < 0.0 {
            for triangle in &mut triangles {
                triangle.corners.reverse();
                triangle.normal = -triangle.normal;
            }
        }
        Self {
            centre: if is_solid { centre_of_mass } else { middle },
            enclosed: if is_closed { volume } else { volume_under_lid(mesh, middle, opening) }
                .abs(),
            tree: BoundsTree::new(triangles.iter().map(Triangle::bounds)),
            triangles,
            bounds,
            area,
            is_solid,
        }
    }

    /// Never zero: a sheet counts as `gap` thick.
    pub fn volume(&self, gap: f64) -> f32 {
        let least = if self.is_solid { 0.0 } else { self.area * gap };
        (self.enclosed.max(least) as f32).max(f32::MIN_POSITIVE)
    }

    /// The triangles whose boxes meet `bounds`, in order. `found` is working memory.
    pub fn triangles_in<'a>(
        &'a self,
        bounds: Bounds,
        found: &'a mut Vec<usize>,
    ) -> impl Iterator<Item = &'a Triangle> {
        self.tree.find(bounds, found);
        found.iter().map(|&id| &self.triangles[id])
    }

    /// Visits, in order, the pairs of triangles whose boxes come within `gap`.
    pub fn near(&self, other: &Self, gap: f64, mut visit: impl FnMut(&Triangle, &Triangle)) {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for triangle in self.triangles_in(other.bounds.grown(gap), &mut ours) {
            for near in other.triangles_in(triangle.bounds().grown(gap), &mut theirs) {
                visit(triangle, near);
            }
        }
    }
}

/// The signed volume of an open surface once a flat lid closes it. This is the divergence theorem
/// for a field parallel to the lid, so the lid itself adds nothing and need not be found.
fn volume_under_lid(mesh: &Mesh, middle: DVec3, lid_normal: DVec3) -> f64 {
    let flux = |corners: [DVec3; 3]| {
        (mean(&corners) - middle).reject_from(lid_normal).dot(vector_area(&corners))
    };
    mesh.surface().map(flux).sum::<f64>() / 2.0
}
