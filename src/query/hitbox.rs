//! Shapes that blasts reach, and that are no part of the scene.

use crate::Result;
use crate::error::{require_finite, require_non_negative};

/// A point, a sphere or a capsule in world space, such as a player: see
/// [`Engine::exposures`](crate::Engine::exposures). It shields nothing.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Hitbox {
    /// One end of its axis.
    pub a: [f32; 3],
    /// The other end.
    pub b: [f32; 3],
    /// It has every point within this distance of its axis.
    pub radius: f32,
}

impl Hitbox {
    /// A single point, to which a blast sends one line.
    pub fn point(point: impl Into<[f32; 3]>) -> Self {
        Self::sphere(point, 0.0)
    }

    /// Every point within `radius` of `center`.
    pub fn sphere(center: impl Into<[f32; 3]>, radius: f32) -> Self {
        let center = center.into();
        Self::capsule(center, center, radius)
    }

    /// Every point within `radius` of the segment from `a` to `b`.
    pub fn capsule(a: impl Into<[f32; 3]>, b: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self { a: a.into(), b: b.into(), radius }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_finite("a", &self.a)?;
        require_finite("b", &self.b)?;
        require_non_negative("radius", self.radius)
    }
}
