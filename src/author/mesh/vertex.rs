//! What a mesh's vertex has besides its position.

use glam::{DMat3, DVec3};

use crate::geometry::{narrow, widen};

/// What a vertex has besides its position, as glTF defines each. The default has no normal and no
/// tangent, and is white.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    /// Of unit length, or zero for the triangle's.
    pub normal: [f32; 3],
    /// The unit direction in which the first coordinate grows, then 1, or -1 for a mirrored texture;
    /// or all zero.
    pub tangent: [f32; 4],
    /// Texture coordinates, from the image's top left.
    pub uv: [f32; 2],
    /// A second set, such as a lightmap's.
    pub second_uv: [f32; 2],
    /// Linear red, green, blue and alpha, which multiply the material's.
    pub color: [f32; 4],
}

impl Default for Vertex {
    fn default() -> Self {
        Self {
            normal: [0.0; 3],
            tangent: [0.0; 4],
            uv: [0.0; 2],
            second_uv: [0.0; 2],
            color: [1.0; 4],
        }
    }
}

/// To the right and down on a face with this unit normal, seen from outside with y up.
fn texture_axes(normal: DVec3) -> [DVec3; 2] {
    let up = if normal.y.abs() < 0.999 { DVec3::Y } else { DVec3::NEG_Z };
    let right = up.cross(normal).normalize_or(DVec3::X);
    [right, right.cross(normal)]
}

impl Vertex {
    /// On a flat face, with texture coordinates in units of length.
    pub(in crate::author) fn flat(normal: DVec3, point: DVec3) -> Self {
        let uv = texture_axes(normal).map(|axis| point.dot(axis) as f32);
        Self { normal: narrow(normal), uv, ..Self::default() }
    }

    pub(in crate::author) fn is_complete(&self) -> bool {
        self.normal != [0.0; 3]
    }

    pub(in crate::author) fn completed(&self, normal: DVec3) -> Self {
        Self { normal: narrow(normal), ..*self }
    }

    /// With the tangent of a [flat](Self::flat) face, unless it has one.
    pub(in crate::author) fn with_some_tangent(self) -> Self {
        let [x, y, z] = narrow(texture_axes(widen(self.normal))[0]);
        if self.tangent == [0.0; 4] { Self { tangent: [x, y, z, 1.0], ..self } } else { self }
    }

    fn direction(&self) -> DVec3 {
        widen([self.tangent[0], self.tangent[1], self.tangent[2]])
    }

    fn with_frame(self, normal: DVec3, tangent: DVec3, handedness: f32) -> Self {
        let tangent = tangent.try_normalize().map(narrow);
        let tangent = tangent.map_or([0.0; 4], |[x, y, z]| [x, y, z, handedness]);
        Self { normal: narrow(normal.normalize_or_zero()), tangent, ..self }
    }

    /// The vertex at a point of a triangle that has these `corners` and `vertices`.
    pub(in crate::author) fn at(point: DVec3, corners: [DVec3; 3], vertices: [Self; 3]) -> Self {
        if let Some(at) = corners.iter().position(|&corner| corner == point) {
            return vertices[at];
        }
        let [a, b, c] = corners;
        let facing = (b - a).cross(c - a);
        let share = |from: DVec3, to: DVec3| (from - point).cross(to - point).dot(facing).max(0.0);
        let shares = [share(b, c), share(c, a), share(a, b)];
        let total = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Self::between(vertices, shares.map(|share| share / total))
    }

    fn between([a, b, c]: [Self; 3], weights: [f64; 3]) -> Self {
        // As differences, so that what all three agree on stays exact.
        let [first, second, third] = [a, b, c].map(|vertex| vertex.to_numbers().map(f64::from));
        let mixed = Self::from_numbers(std::array::from_fn(|at| {
            (first[at]
                + (second[at] - first[at]) * weights[1]
                + (third[at] - first[at]) * weights[2]) as f32
        }));
        if [b, c].iter().all(|other| (other.normal, other.tangent) == (a.normal, a.tangent)) {
            return mixed;
        }
        mixed.with_frame(
            widen(mixed.normal).normalize_or(widen(a.normal)),
            mixed.direction(),
            a.tangent[3],
        )
    }

    /// For the other side of its triangle.
    pub(in crate::author) fn turned(self) -> Self {
        self.with_frame(-widen(self.normal), self.direction(), -self.tangent[3])
    }

    pub(in crate::author) fn transformed(self, matrix: DMat3) -> Self {
        if matrix == DMat3::IDENTITY {
            return self;
        }
        // A normal follows the inverse transpose, which these cofactors are a multiple of.
        let (DMat3 { x_axis: x, y_axis: y, z_axis: z }, sign) =
            (matrix, matrix.determinant().signum());
        let normal =
            DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * widen(self.normal) * sign;
        self.with_frame(normal, matrix * self.direction(), self.tangent[3] * sign as f32)
    }

    /// With the default in place of any number that is not finite, as files have for slivers' normals.
    #[cfg(feature = "gltf")]
    pub(in crate::author) fn mended(self) -> Self {
        let (numbers, defaults) = (self.to_numbers(), Self::default().to_numbers());
        let finite = |at: usize| if numbers[at].is_finite() { numbers[at] } else { defaults[at] };
        let mended = Self::from_numbers(std::array::from_fn(finite));
        // Quantised directions are not quite of unit length.
        let is_unit = |direction: DVec3| direction == DVec3::ZERO || direction.is_normalized();
        match is_unit(widen(mended.normal)) && is_unit(mended.direction()) {
            true => mended,
            false => mended.with_frame(widen(mended.normal), mended.direction(), mended.tangent[3]),
        }
    }

    /// Its fields in order.
    pub(in crate::author) fn to_numbers(self) -> [f32; 15] {
        let Self {
            normal: [a, b, c],
            tangent: [d, e, f, g],
            uv: [h, i],
            second_uv: [j, k],
            color: [l, m, n, o],
        } = self;
        [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o]
    }

    pub(in crate::author) fn from_numbers(
        [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o]: [f32; 15],
    ) -> Self {
        Self {
            normal: [a, b, c],
            tangent: [d, e, f, g],
            uv: [h, i],
            second_uv: [j, k],
            color: [l, m, n, o],
        }
    }
}
