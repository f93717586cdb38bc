//! Rays, which find solids and damage nothing.

use crate::error::require_finite;
use crate::{ObjectId, Result};

/// A segment to find the first solid along: see [`Engine::cast_rays`](crate::Engine::cast_rays).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Ray {
    /// Where it starts, in world space.
    pub a: [f32; 3],
    /// Where it ends.
    pub b: [f32; 3],
    /// It meets objects whose layers share a bit with this mask: all by default.
    pub layers: u32,
    /// An object that it passes through, such as the one that casts it.
    pub except: Option<ObjectId>,
}

impl Ray {
    /// The ray from `a` to `b`.
    pub fn new(a: impl Into<[f32; 3]>, b: impl Into<[f32; 3]>) -> Self {
        Self { a: a.into(), b: b.into(), layers: u32::MAX, except: None }
    }

    /// Meets only objects on one of these layers.
    #[must_use]
    pub fn on_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Passes through this object.
    #[must_use]
    pub fn except(self, object: ObjectId) -> Self {
        Self { except: Some(object), ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_finite("a", &self.a).and(require_finite("b", &self.b))
    }
}
