//! A part's solid, in the part's space or the assembly's.

use glam::{DMat3, DQuat, DVec3};

use crate::geometry::{Bounds, Convex, Plane, mass, widen};
use crate::{Placement, Result, Solid};

/// A placement in double precision.
#[derive(Clone, Copy)]
pub(super) struct Transform {
    pub rotation: DMat3,
    pub scale: f64,
    translation: DVec3,
}

impl Transform {
    pub fn new(Placement { translation, rotation, scale }: Placement) -> Self {
        let rotation = DMat3::from_quat(DQuat::from_array(rotation.map(f64::from)).normalize());
        Self { rotation, scale: scale.into(), translation: widen(translation) }
    }

    pub fn affine(&self) -> glam::DAffine3 {
        glam::DAffine3::from_mat3_translation(self.rotation * self.scale, self.translation)
    }

    pub fn point(&self, point: DVec3) -> DVec3 {
        self.rotation * (point * self.scale) + self.translation
    }
}

/// A solid's hull, with the measures that welding asks for often.
pub(super) struct PartSolid {
    pub fragment: u32,
    pub hull: Convex<Plane>,
    /// By face: how far the solid reaches behind it.
    pub depths: Vec<f64>,
    pub bounds: Bounds,
    pub centre: DVec3,
    pub volume: f64,
}

impl PartSolid {
    pub fn new(solid: &Solid) -> Result<Self> {
        let hull = Convex::<Plane>::hull(&solid.points)?;
        let bounds = hull.bounds();
        let apex = hull.points.iter().min_by_key(|point| point.to_array().map(f64::to_bits));
        let (volume, centre) = mass(*apex.unwrap_or(&bounds.min), hull.surface());
        let hull = hull.merged(bounds.slack(2e-5));
        let depths = hull.planes().map(|plane| hull.depth_behind(plane).max(0.0)).collect();
        Ok(Self { fragment: solid.fragment, hull, depths, bounds, centre, volume })
    }

    /// A copy in the assembly's space, where its part's fragments begin at `first`.
    pub fn placed(&self, transform: &Transform, first: u32) -> Self {
        let (mut hull, Transform { rotation, scale, .. }) = (self.hull.clone(), *transform);
        hull.points.iter_mut().for_each(|point| *point = transform.point(*point));
        for Plane { normal, point } in hull.faces.iter_mut().map(|face| &mut face.plane) {
            (*normal, *point) = (rotation * *normal, transform.point(*point));
        }
        hull.tolerance *= scale;
        Self {
            fragment: first + self.fragment,
            depths: self.depths.iter().map(|depth| depth * scale).collect(),
            bounds: hull.bounds(),
            centre: transform.point(self.centre),
            volume: self.volume * (scale * scale * scale),
            hull,
        }
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.bounds.contains(point) && self.hull.depth_of(point) >= 0.0
    }
}
