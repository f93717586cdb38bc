//! The shape of a bond's face, as far as bending and twist depend on it.

use crate::error::{require_finite, require_non_negative};
use crate::math::vector::{self, Vec3};
use crate::{Error, Result};

use super::NORMAL_TOLERANCE;

/// How far from zero the cosine between a section's axis and its bond's normal may be.
const TILT_TOLERANCE: f32 = 0.02;

/// The rectangle that has the same second moments, per unit of area, as a bond's face.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Section {
    /// The unit direction of the longer side, in the plane of the face.
    pub axis: [f32; 3],
    /// The longer side, then the shorter.
    pub sides: [f32; 2],
}

impl Section {
    pub(super) fn validate(&self, normal: Vec3) -> Result<()> {
        require_finite("axis", &self.axis)?;
        let length = vector::dot(self.axis, self.axis).sqrt();
        if (length - 1.0).abs() > NORMAL_TOLERANCE {
            return Err(Error::invalid("axis", format!("its length is {length}, not 1")));
        }
        if vector::dot(self.axis, normal).abs() > TILT_TOLERANCE {
            return Err(Error::invalid("axis", "it is not at a right angle to the normal"));
        }
        let [long, short] = self.sides;
        require_non_negative("sides", long)?;
        require_non_negative("sides", short)?;
        if short > long {
            let cause = format!("the longer comes first, but {long} is less than {short}");
            return Err(Error::invalid("sides", cause));
        }
        Ok(())
    }
}
