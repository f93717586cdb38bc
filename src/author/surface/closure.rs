//! Whether triangles enclose a volume, however they are joined.
//!
//! Over a closed surface the vector areas sum to zero, and their outer products with position sum to
//! the volume times the identity. The second finds the holes that cancel in the first, like a tube's.

use glam::{DMat3, DVec3};

use crate::geometry::{Bounds, mean, vector_area};

/// A surface counts as closed when its holes come to less than this share of its area.
const HOLES: f64 = 1e-3;
/// A closed surface also has volumes along the three axes that agree to within this share.
const DISAGREEMENT: f64 = 0.02;

#[derive(Clone, Copy)]
pub(in crate::author) struct Closure {
    pub area: f64,
    /// The sum of the vector areas.
    pub opening: DVec3,
    /// The centre of the surface.
    pub middle: DVec3,
    /// The box round the triangles that have an area.
    pub bounds: Bounds,
    flux: DMat3,
}

impl Closure {
    pub fn of(triangles: impl Iterator<Item = [DVec3; 3]> + Clone) -> Self {
        let (mut area, mut moment, mut opening) = (0.0, DVec3::ZERO, DVec3::ZERO);
        let mut bounds = Bounds::EMPTY;
        for corners in triangles.clone() {
            let facing = vector_area(&corners);
            area += facing.length();
            moment += mean(&corners) * facing.length();
            opening += facing;
            if facing != DVec3::ZERO {
                bounds = corners.into_iter().fold(bounds, Bounds::with);
            }
        }
        if area == 0.0 {
            bounds = Bounds::of(triangles.clone().flatten());
        }
        let middle = if area > 0.0 { moment / area } else { bounds.min.midpoint(bounds.max) };
        let outer_product = |corners: [DVec3; 3]| {
            let (offset, facing) = (mean(&corners) - middle, vector_area(&corners));
            DMat3::from_cols(offset * facing.x, offset * facing.y, offset * facing.z)
        };
        Self { area, opening, middle, bounds, flux: triangles.map(outer_product).sum() }
    }

    /// Negative for a surface that is inside out.
    pub fn volume(&self) -> f64 {
        (self.flux.x_axis.x + self.flux.y_axis.y + self.flux.z_axis.z) / 3.0
    }

    /// Whether it has no holes, or only ones that face opposite ways.
    pub fn is_balanced(&self) -> bool {
        self.opening.length() <= HOLES * self.area
    }

    pub fn is_closed(&self) -> bool {
        let slack = DISAGREEMENT * self.volume().abs() + self.area * self.bounds.rounding();
        let closed = DMat3::from_diagonal(DVec3::splat(self.volume()));
        self.is_balanced() && self.flux.abs_diff_eq(closed, slack)
    }

    /// A sheet with both its sides modelled is closed, yet holds nothing.
    pub fn has_volume(&self) -> bool {
        self.volume().abs() > self.area * self.bounds.rounding()
    }

    pub fn is_solid(&self) -> bool {
        self.is_closed() && self.has_volume()
    }
}
