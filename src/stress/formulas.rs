//! The formulas of an iteration, each in its one operation order, for one item or for eight.

use std::ops::{Add, Div, Mul, Sub};

/// The shear modulus over Young's.
pub(crate) const SHEAR: f32 = 1.0 / 2.4;

/// An `f32`, or several.
pub(crate) trait Number:
    Copy
    + Add<Output = Self>
    + Add<f32, Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Mul<f32, Output = Self>
    + Div<Output = Self>
{
    fn root(self) -> Self;
    fn magnitude(self) -> Self;
    /// `other` if it is greater, and so never if it is NaN.
    fn or_greater(self, other: Self) -> Self;
    /// `other` if it is less, and so never if it is NaN.
    fn or_less(self, other: Self) -> Self;
    /// Zero unless its magnitude is above `limit`.
    fn or_zero_within(self, limit: Self) -> Self;
}

impl Number for f32 {
    fn root(self) -> Self {
        self.sqrt()
    }

    fn magnitude(self) -> Self {
        self.abs()
    }

    fn or_greater(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    fn or_less(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn or_zero_within(self, limit: Self) -> Self {
        if self.abs() > limit { self } else { 0.0 }
    }
}

/// A bond's centroid and normal; its stiffness along the normal, and in bending about its long axis;
/// what twist adds to that; and its short axis, times the root of what bending about that adds.
pub(crate) type Spring<T> = [T; SPRING];
pub(crate) const SPRING: usize = 12;
/// A lower triangle of a 6 by 6 matrix, row after row.
pub(crate) type Triangle<T> = [T; 21];

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn dot<T: Number>(u: [T; 3], v: [T; 3]) -> T {
    (u[0] * v[0] + u[1] * v[1]) + u[2] * v[2]
}

/// The dot product of two motions or loads.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn dot_six<T: Number>(u: [T; 6], v: [T; 6]) -> T {
    dot(halves(u).0, halves(v).0) + dot(halves(u).1, halves(v).1)
}

/// `base + cross(u, v)`.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn add_cross<T: Number>(base: [T; 3], u: [T; 3], v: [T; 3]) -> [T; 3] {
    [
        base[0] + (u[1] * v[2] - v[1] * u[2]),
        base[1] + (u[2] * v[0] - v[2] * u[0]),
        base[2] + (u[0] * v[1] - v[0] * u[1]),
    ]
}

/// `u * j + v * k`.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn blend<T: Number>(u: [T; 3], j: T, v: [T; 3], k: T) -> [T; 3] {
    [u[0] * j + v[0] * k, u[1] * j + v[1] * k, u[2] * j + v[2] * k]
}

#[inline(always)]
pub(super) fn halves<T: Copy>([a, b, c, d, e, f]: [T; 6]) -> ([T; 3], [T; 3]) {
    ([a, b, c], [d, e, f])
}

#[inline(always)]
fn joined<T: Copy>([a, b, c]: [T; 3], [d, e, f]: [T; 3]) -> [T; 6] {
    [a, b, c, d, e, f]
}

/// What a spring's second end exerts on its first.
pub(crate) struct Response<T> {
    /// The force, and the moment about the centroid.
    pub at_centroid: [T; 6],
    pub at_origin: [T; 6],
    /// Twice the energy that it stores.
    pub energy: T,
}

/// `motion` is the second end's less the first's.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn respond<T: Number>(spring: Spring<T>, motion: [T; 6]) -> Response<T> {
    let [centroid @ .., x, y, z, stiffness, bending, twist, u, v, w] = spring;
    let (normal, (shift, turn)) = ([x, y, z], halves(motion));
    let slip = add_cross(shift, turn, centroid);
    let along = dot(normal, slip) * (stiffness * (1.0 - SHEAR));
    let force = blend(slip, stiffness * SHEAR, normal, along);
    let [a, b, c] = blend(turn, bending, normal, dot(normal, turn) * twist);
    let about_short = dot([u, v, w], turn);
    let moment = [a + u * about_short, b + v * about_short, c + w * about_short];
    Response {
        at_centroid: joined(force, moment),
        at_origin: joined(force, add_cross(moment, centroid, force)),
        energy: dot(slip, force) + dot(turn, moment),
    }
}

/// The triangle times a vector. Each row is summed from the left.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn lower<T: Number>(m: &Triangle<T>, v: [T; 6]) -> [T; 6] {
    [
        m[0] * v[0],
        m[1] * v[0] + m[2] * v[1],
        m[3] * v[0] + m[4] * v[1] + m[5] * v[2],
        m[6] * v[0] + m[7] * v[1] + m[8] * v[2] + m[9] * v[3],
        m[10] * v[0] + m[11] * v[1] + m[12] * v[2] + m[13] * v[3] + m[14] * v[4],
        m[15] * v[0] + m[16] * v[1] + m[17] * v[2] + m[18] * v[3] + m[19] * v[4] + m[20] * v[5],
    ]
}

/// The triangle's transpose times a vector.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn upper<T: Number>(m: &Triangle<T>, v: [T; 6]) -> [T; 6] {
    [
        m[0] * v[0] + m[1] * v[1] + m[3] * v[2] + m[6] * v[3] + m[10] * v[4] + m[15] * v[5],
        m[2] * v[1] + m[4] * v[2] + m[7] * v[3] + m[11] * v[4] + m[16] * v[5],
        m[5] * v[2] + m[8] * v[3] + m[12] * v[4] + m[17] * v[5],
        m[9] * v[3] + m[13] * v[4] + m[18] * v[5],
        m[14] * v[4] + m[19] * v[5],
        m[20] * v[5],
    ]
}
