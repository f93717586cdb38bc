//! Vector arithmetic in one fixed order. Maths crates fuse on some targets, so none computes a result.

pub(crate) type Vec3 = [f32; 3];

/// `std::array::from_fn`, but certain to be inlined.
#[inline(always)]
pub(crate) fn per_axis<T>(mut value: impl FnMut(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}

#[inline]
pub(crate) fn add(u: Vec3, v: Vec3) -> Vec3 {
    [u[0] + v[0], u[1] + v[1], u[2] + v[2]]
}

#[inline]
pub(crate) fn sub(u: Vec3, v: Vec3) -> Vec3 {
    [u[0] - v[0], u[1] - v[1], u[2] - v[2]]
}

#[inline]
pub(crate) fn scale(v: Vec3, k: f32) -> Vec3 {
    [v[0] * k, v[1] * k, v[2] * k]
}

#[inline]
pub(crate) fn abs(v: Vec3) -> Vec3 {
    per_axis(|axis| v[axis].abs())
}

#[inline]
pub(crate) fn dot(u: Vec3, v: Vec3) -> f32 {
    (u[0] * v[0] + u[1] * v[1]) + u[2] * v[2]
}

#[inline]
pub(crate) fn cross(u: Vec3, v: Vec3) -> Vec3 {
    [u[1] * v[2] - v[1] * u[2], u[2] * v[0] - v[2] * u[0], u[0] * v[1] - v[0] * u[1]]
}

#[inline]
pub(crate) fn distance(p: Vec3, q: Vec3) -> f32 {
    let offset = sub(p, q);
    dot(offset, offset).sqrt()
}

/// The distance in double precision, where no pair of finite points overflows. For bounds only.
pub(crate) fn wide_distance(p: Vec3, q: Vec3) -> f64 {
    let [x, y, z] = per_axis(|axis| f64::from(p[axis]) - f64::from(q[axis]));
    (x * x + y * y + z * z).sqrt()
}

#[inline]
pub(crate) fn largest_magnitude(v: Vec3) -> f32 {
    v[0].abs().max(v[1].abs()).max(v[2].abs())
}

#[inline]
pub(crate) fn is_finite(v: Vec3) -> bool {
    v[0].is_finite() & v[1].is_finite() & v[2].is_finite()
}
