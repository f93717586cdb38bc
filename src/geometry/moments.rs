//! The second moments of a surface, and the rectangle that has the same.

use glam::{DMat3, DVec3};

/// A rectangle in space, without its position.
#[derive(Clone, Copy)]
pub(crate) struct Rectangle {
    /// The unit direction of the longer side.
    pub axis: DVec3,
    /// The longer side, then the shorter.
    pub sides: [f64; 2],
}

impl Rectangle {
    /// The one with the second moments of the parallelogram that has these edges.
    pub fn of_parallelogram([u, v]: [DVec3; 2], normal: DVec3) -> Self {
        // Rounding loses a sliver's short side, but not its area.
        Self::of_variance((outer(u) + outer(v)) / 12.0, normal).covering(u.cross(v).length())
    }

    /// Widens it, and then lengthens it, until it has at least this area.
    pub fn covering(self, area: f64) -> Self {
        let long = self.sides[0].max(area.sqrt());
        // `max` passes over the NaN of a rectangle with no size.
        Self { sides: [long, self.sides[1].max(area / long).min(long)], ..self }
    }

    /// The principal axes across the unit `normal`, in closed form: an angle's sine and cosine would
    /// differ between machines.
    fn of_variance(variance: DMat3, normal: DVec3) -> Self {
        let (u, v) = normal.any_orthonormal_pair();
        let (uu, uv, vv) = (u.dot(variance * u), u.dot(variance * v), v.dot(variance * v));
        let (mean, half_difference) = ((uu + vv) / 2.0, (uu - vv) / 2.0);
        let radius = (half_difference * half_difference + uv * uv).sqrt();
        // Of the eigenvector's two forms, the one in which nothing cancels.
        let axis = if half_difference >= 0.0 {
            u * (radius + half_difference) + v * uv
        } else {
            u * uv + v * (radius - half_difference)
        };
        let side = |variance: f64| (12.0 * variance.max(0.0)).sqrt();
        Self { axis: axis.normalize_or(u), sides: [mean + radius, mean - radius].map(side) }
    }
}

/// Sums over a surface, or over points.
#[derive(Clone, Copy)]
pub(crate) struct Moments {
    /// The first point, about which the sums are taken, so that a small face far away loses no digits.
    origin: Option<DVec3>,
    weight: f64,
    first: DVec3,
    second: DMat3,
}

impl Default for Moments {
    fn default() -> Self {
        Self { origin: None, weight: 0.0, first: DVec3::ZERO, second: DMat3::ZERO }
    }
}

impl Moments {
    pub fn add_point(&mut self, point: DVec3, weight: f64) {
        let offset = point - *self.origin.get_or_insert(point);
        self.weight += weight;
        self.first += offset * weight;
        self.second += outer(offset) * weight;
    }

    /// The middles of a triangle's edges have exactly its first and second moments.
    pub fn add_triangle(&mut self, [a, b, c]: [DVec3; 3], area: f64) {
        for middle in [a.midpoint(b), b.midpoint(c), c.midpoint(a)] {
            self.add_point(middle, area / 3.0);
        }
    }

    pub fn join(&mut self, other: &Self) {
        let Some(theirs) = other.origin else { return };
        let (shift, first) = (theirs - *self.origin.get_or_insert(theirs), other.first);
        let mixed = DMat3::from_cols(first * shift.x, first * shift.y, first * shift.z);
        self.weight += other.weight;
        self.first += first + shift * other.weight;
        self.second += other.second + mixed + mixed.transpose() + outer(shift) * other.weight;
    }

    /// The rectangle with the same moments about the centroid, seen along the unit `normal`.
    pub fn rectangle(&self, normal: DVec3) -> Rectangle {
        let share = if self.weight > 0.0 { 1.0 / self.weight } else { 0.0 };
        Rectangle::of_variance(self.second * share - outer(self.first * share), normal)
    }
}

fn outer(v: DVec3) -> DMat3 {
    DMat3::from_cols(v * v.x, v * v.y, v * v.z)
}
