//! The places where an assembly is fixed to the world.

use glam::DVec3;

use super::solid::PartSolid;
use crate::error::require_finite;
use crate::geometry::{Bounds, Convex, Plane, widen};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(super) enum Anchor {
    Behind { point: [f32; 3], normal: [f32; 3] },
    Within([[f32; 3]; 2]),
}

impl Anchor {
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Behind { normal: [0.0, 0.0, 0.0], .. } => {
                Err(Error::invalid("anchor plane", "its normal is zero"))
            }
            &Self::Behind { point, normal } => {
                require_finite("anchor plane", [point, normal].as_flattened())
            }
            Self::Within(corners) => require_finite("anchor region", corners.as_flattened()),
        }
    }

    pub fn holds_point(&self, at: DVec3, tolerance: f64) -> bool {
        match *self {
            Self::Behind { point, normal } => {
                Plane { normal: widen(normal).normalize(), point: widen(point) }.height(at)
                    <= tolerance
            }
            Self::Within(corners) => Bounds::of(corners.map(widen)).grown(tolerance).contains(at),
        }
    }

    pub fn holds(&self, solid: &PartSolid, tolerance: f64) -> bool {
        let Self::Within(corners) = self else {
            return solid.hull.points.iter().any(|&point| self.holds_point(point, tolerance));
        };
        let region = Bounds::of(corners.map(widen)).grown(tolerance);
        let (min, max) = (region.min.max(solid.bounds.min), region.max.min(solid.bounds.max));
        min.cmple(max).all()
            && !Convex::below(Bounds { min, max }, solid.hull.planes()).points.is_empty()
    }
}
