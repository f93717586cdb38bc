use crate::error::require_finite;
use crate::{Placement, Result};

/// A force on an object, in world space.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Force {
    /// Where it acts.
    pub point: [f32; 3],
    /// Its size and direction.
    pub force: [f32; 3],
    /// The fragment that takes it. Without one, it is that whose centre is nearest the point.
    pub fragment: Option<u32>,
}

impl Force {
    /// A force at a point.
    pub fn at(point: impl Into<[f32; 3]>, force: impl Into<[f32; 3]>) -> Self {
        Self { point: point.into(), force: force.into(), fragment: None }
    }

    /// Sets [`Self::fragment`].
    #[must_use]
    pub fn on_fragment(self, fragment: u32) -> Self {
        Self { fragment: Some(fragment), ..self }
    }

    /// The same force in the space of an object's graph.
    pub(crate) fn in_space_of(self, placement: &Placement) -> Self {
        Self {
            point: placement.to_local(self.point),
            force: placement.unrotate(self.force),
            ..self
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_finite("point", &self.point)?;
        require_finite("force", &self.force)
    }
}
