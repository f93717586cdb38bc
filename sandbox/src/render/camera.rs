//! Where the street is seen from, by the player and by the sun.

use rapier3d::math::glamx::camera::rh::{proj::directx, view};
use rapier3d::math::glamx::{Mat4, Quat, Vec2, Vec3, vec3};

/// In radians, from top to bottom.
const FIELD_OF_VIEW: f32 = 0.53;

/// Looks at a point from a circle round it.
#[derive(Clone, Copy)]
pub struct Camera {
    pub target: Vec3,
    /// From the target to the eye, at a bearing of 0.
    pub offset: Vec3,
    /// In radians, from straight across the street.
    pub bearing: f32,
}

impl Camera {
    pub fn eye(self) -> Vec3 {
        self.target + Quat::from_rotation_y(self.bearing) * self.offset
    }

    pub fn to_clip(self, [width, height]: [u32; 2]) -> Mat4 {
        let lens = directx::perspective(FIELD_OF_VIEW, width as f32 / height as f32, 2.0, 300.0);
        lens * view::look_at_mat4(self.eye(), self.target, Vec3::Y)
    }

    /// The direction from the eye through a pixel.
    pub fn ray(self, size: [u32; 2], pixel: Vec2) -> Vec3 {
        let clip = pixel / Vec2::from(size.map(|side| side as f32)) * 2.0 - 1.0;
        let point = self.to_clip(size).inverse().project_point3(vec3(clip.x, -clip.y, 0.5));
        (point - self.eye()).normalize()
    }

    /// From world space to the shadow map, for light that comes from `sun`.
    pub(super) fn to_shadow(self, sun: Vec3) -> Mat4 {
        let lens = directx::orthographic(-22.0, 22.0, -22.0, 22.0, 1.0, 80.0);
        lens * view::look_at_mat4(self.target + sun * 40.0, self.target, Vec3::Y)
    }
}
