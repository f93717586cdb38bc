//! Parallel projection onto the page.

use glam::{Vec2, Vec3};

/// Where a picture is seen from. Y is up.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Viewpoint {
    /// Above the front right corner
    Corner,
    /// Looking along -z
    Front,
    /// Looking along -x
    Side,
    /// Looking down
    Top,
}

impl Viewpoint {
    /// The world directions of the page's right and down.
    fn axes(self) -> [Vec3; 2] {
        let (towards_eye, up) = match self {
            Self::Corner => (Vec3::new(0.4, 0.35, 1.0), Vec3::Y),
            Self::Front => (Vec3::Z, Vec3::Y),
            Self::Side => (Vec3::X, Vec3::Y),
            Self::Top => (Vec3::Y, Vec3::NEG_Z),
        };
        let right = up.cross(towards_eye).normalize();
        [right, right.cross(towards_eye).normalize()]
    }
}

/// Maps the world onto a panel whose top left corner is at zero.
pub struct Camera {
    axes: [Vec3; 2],
    /// The middle of the subject, along `axes`.
    target: Vec2,
    /// Pixels for each world unit.
    pub zoom: f32,
    pub panel: Vec2,
}

impl Camera {
    /// Fits `subject` into a panel `width` wide and at most as high, with `margin` all round.
    pub fn framing(
        from: Viewpoint,
        subject: impl Iterator<Item = Vec3>,
        width: f32,
        margin: f32,
    ) -> Self {
        let axes = from.axes();
        let (min, max) = subject
            .map(|point| Vec2::from(axes.map(|axis| axis.dot(point))))
            .map(|point| (point, point))
            .reduce(|(min, max), (point, _)| (min.min(point), max.max(point)))
            .unwrap_or_default();
        let zoom = (width - 2.0 * margin) / (max - min).max_element();
        // A single point fits at any zoom.
        let zoom = if zoom.is_normal() { zoom } else { 1.0 };
        let height = ((max.y - min.y) * zoom + 2.0 * margin).max(width / 4.0).min(width);
        Self { axes, target: min.midpoint(max), zoom, panel: Vec2::new(width, height.ceil()) }
    }

    pub fn project(&self, point: Vec3) -> Vec2 {
        let flat = Vec2::from(self.axes.map(|axis| axis.dot(point)));
        (flat - self.target) * self.zoom + self.panel / 2.0
    }

    /// Greater for points further from the eye.
    pub fn depth(&self, point: Vec3) -> f32 {
        self.axes[0].cross(self.axes[1]).dot(point)
    }

    /// The part of a line on the page that is within the panel.
    pub fn clip(&self, [from, to]: [Vec2; 2]) -> Option<[Vec2; 2]> {
        let along = to - from;
        // Division by zero gives infinities that leave that axis open or shut, as it should be.
        let (near, far) = (-from / along, (self.panel - from) / along);
        let enters = near.min(far).max_element().max(0.0);
        let leaves = near.max(far).min_element().min(1.0);
        (along.is_finite() && enters <= leaves).then(|| [enters, leaves].map(|t| from + along * t))
    }
}
