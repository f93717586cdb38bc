use crate::error::require_finite;
use crate::math::bounds::{Aabb, UNDERFLOW_MARGIN};
use crate::math::float_mode;
use crate::math::vector::{self, Vec3};
use crate::{Error, Result};

/// Moving a point into an object's space errs by under 4e-6 of its distance from the object's
/// origin. World-space bounds are widened by this larger share of that distance.
pub(crate) const PLACEMENT_ERROR: f32 = 3e-5;

/// Where an object stands: its graph is scaled, then rotated, then translated.
///
/// ```
/// use shockfront::Placement;
///
/// let half_turn = [0.0, 1.0, 0.0, 0.0];
/// let placement = Placement::at([10.0, 0.0, 0.0]).with_rotation(half_turn).with_scale(2.0);
/// assert_eq!(placement.to_world([1.0, 1.0, 0.0]), [8.0, 2.0, 0.0]);
/// assert_eq!(placement.to_local([8.0, 2.0, 0.0]), [1.0, 1.0, 0.0]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub struct Placement {
    /// The graph's origin in world space.
    pub translation: [f32; 3],
    /// A quaternion, x y z w. A scene normalises it.
    pub rotation: [f32; 4],
    /// A uniform scale, above zero.
    pub scale: f32,
}

impl Default for Placement {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Placement {
    /// Leaves the graph where it is.
    pub const IDENTITY: Self =
        Self { translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], scale: 1.0 };

    /// A translation alone.
    pub fn at(translation: impl Into<[f32; 3]>) -> Self {
        Self { translation: translation.into(), ..Self::IDENTITY }
    }

    /// The same placement with this rotation.
    #[must_use]
    pub fn with_rotation(self, quaternion: impl Into<[f32; 4]>) -> Self {
        Self { rotation: quaternion.into(), ..self }
    }

    /// The same placement with this scale.
    #[must_use]
    pub fn with_scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// A point of the graph in world space. The rotation must be of unit length, as a scene's are.
    pub fn to_world(&self, point: impl Into<[f32; 3]>) -> [f32; 3] {
        let scaled = vector::scale(point.into(), self.scale);
        vector::add(self.rotate(scaled), self.translation)
    }

    /// A world-space point in the graph's space, exactly as a query is moved there.
    #[inline]
    pub fn to_local(&self, point: impl Into<[f32; 3]>) -> [f32; 3] {
        let turned = self.unrotate(vector::sub(point.into(), self.translation));
        vector::per_axis(|axis| turned[axis] / self.scale)
    }

    pub(crate) fn rotate(&self, v: Vec3) -> Vec3 {
        let [x, y, z, w] = self.rotation;
        turn([x, y, z], w, v)
    }

    #[inline]
    pub(crate) fn unrotate(&self, v: Vec3) -> Vec3 {
        let [x, y, z, w] = self.rotation;
        turn([-x, -y, -z], w, v)
    }

    /// Checks every field and normalises the rotation. Doing so twice changes nothing more.
    #[inline]
    pub(crate) fn validated(self) -> Result<Self> {
        float_mode::require_default()?;
        let [x, y, z, w] = self.rotation;
        let is_unit = ((x * x + y * y) + (z * z + w * w) - 1.0).abs() <= 4.0 * f32::EPSILON;
        let has_scale = self.scale > 0.0 && self.scale.is_finite();
        if is_unit & has_scale & vector::is_finite(self.translation) {
            return Ok(self);
        }
        self.normalised()
    }

    fn normalised(self) -> Result<Self> {
        require_finite("translation", &self.translation)?;
        require_finite("rotation", &self.rotation)?;
        require_finite("scale", &[self.scale])?;
        if self.scale <= 0.0 {
            return Err(Error::invalid("scale", format!("{} is not above zero", self.scale)));
        }
        let [x, y, z, w] = self.rotation.map(f64::from);
        let length = ((x * x + y * y) + (z * z + w * w)).sqrt();
        if length == 0.0 {
            return Err(Error::invalid("rotation", "the quaternion is zero; no turn is 0 0 0 1"));
        }
        Ok(Self { rotation: [x, y, z, w].map(|part| (part / length) as f32), ..self })
    }

    /// The rotation as a matrix.
    #[inline]
    pub(crate) fn rotation_rows(&self) -> [Vec3; 3] {
        let [x, y, z, w] = self.rotation;
        [
            [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)],
            [2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)],
            [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)],
        ]
    }

    /// A world-space box round a box of the graph, wide enough for any rounding in `to_local`.
    #[inline]
    pub(crate) fn world_bounds(&self, local: &Aabb) -> Aabb {
        let rows = self.rotation_rows();
        let (centre, half) = (local.centre(), local.half_extents());
        let from_origin = vector::dot(vector::add(vector::abs(centre), half), [1.0; 3]);
        let slack = from_origin * PLACEMENT_ERROR + UNDERFLOW_MARGIN;
        let mut world = Aabb::EMPTY;
        for (axis, row) in rows.into_iter().enumerate() {
            let middle = self.translation[axis] + vector::dot(row, centre) * self.scale;
            let reach = (vector::dot(vector::abs(row), half) + slack) * self.scale
                + middle.abs() * (2.0 * f32::EPSILON);
            (world.min[axis], world.max[axis]) = (middle - reach, middle + reach);
        }
        let finite = vector::is_finite(world.min) & vector::is_finite(world.max);
        if finite { world } else { Aabb::EVERYTHING }
    }
}

/// `(v + t*w) + cross(axis, t)` with `t = cross(axis, v) * 2`: exact for the identity.
#[inline]
fn turn(axis: Vec3, w: f32, v: Vec3) -> Vec3 {
    let twice = vector::scale(vector::cross(axis, v), 2.0);
    vector::add(vector::add(v, vector::scale(twice, w)), vector::cross(axis, twice))
}
