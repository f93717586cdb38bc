//! The formulas of an iteration, each in its one operation order, for one item or for eight.

use std::ops::{Add, Div, Mul, Sub};

/// The shear modulus over Young's.
pub(crate) const SHEAR: f32 = 1.0 / 2.4;
/// A square section's bending stiffness is this, times its area and its stiffness along the normal.
pub(crate) const BENDING: f32 = 1.0 / 12.0;
/// The same factor for twisting, less [`BENDING`], which is applied about every axis.
pub(crate) const TWIST: f32 = SHEAR / 6.0 - BENDING;

/// An `f32`, or several.
pub(crate) trait Number:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Mul<f32, Output = Self>
    + Div<Output = Self>
{
    fn root(self) -> Self;
    fn magnitude(self) -> Self;
    /// `other` if it is greater, and so never if it is NaN.
    fn or_greater(self, other: Self) -> Self;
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
}

/// A bond's centroid, its normal, its stiffness along the normal, and its area.
pub(crate) type Spring<T> = [T; 8];
/// A lower triangle of a 6 by 6 matrix, row after row.
pub(crate) type Triangle<T> = [T; 21];

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn dot<T: Number>(u: [T; 3], v: [T; 3]) -> T {
    (u[0] * v[0] + u[1] * v[1]) + u[2] * v[2]
}

/// `base + cross(u, v)`.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn add_cross<T: Number>(base: [T; 3], u: [T; 3], v: [T; 3]) -> [T; 3] {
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
fn halves<T: Copy>([a, b, c, d, e, f]: [T; 6]) -> ([T; 3], [T; 3]) {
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
    let [centroid @ .., x, y, z, stiffness, area] = spring;
    let (normal, (shift, turn)) = ([x, y, z], halves(motion));
    let slip = add_cross(shift, turn, centroid);
    let along = dot(normal, slip) * (stiffness * (1.0 - SHEAR));
    let force = blend(slip, stiffness * SHEAR, normal, along);
    let section = stiffness * area;
    let moment = blend(turn, section * BENDING, normal, dot(normal, turn) * (section * TWIST));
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

/// Compression, tension and shear, of which the first two may be negative.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn stresses<T: Number>(spring: Spring<T>, at_centroid: [T; 6]) -> [T; 3] {
    let [_, _, _, x, y, z, _, area] = spring;
    let (force, moment) = halves(at_centroid);
    let (pull, twist) = (dot([x, y, z], force), dot([x, y, z], moment));
    let slide = [force[0] - x * pull, force[1] - y * pull, force[2] - z * pull];
    let bend = [moment[0] - x * twist, moment[1] - y * twist, moment[2] - z * twist];
    let side = area.root();
    let bending = dot(bend, bend).root() * 6.0 / side;
    let shear = dot(slide, slide).root() + twist.magnitude() * 4.8 / side;
    [(bending - pull) / area, (bending + pull) / area, shear / area]
}

/// Each stress over its strength. `unit` is that of the stresses, and `weakness` is one over each strength.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn ratios<T: Number>(stresses: [T; 3], unit: f32, weakness: [T; 3]) -> [T; 3] {
    let [a, b, c] = stresses;
    [a * unit * weakness[0], b * unit * weakness[1], c * unit * weakness[2]]
}

/// The greatest of zero and the ratios.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn utilisation<T: Number>(zero: T, [a, b, c]: [T; 3]) -> T {
    zero.or_greater(a).or_greater(b).or_greater(c)
}
