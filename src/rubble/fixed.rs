//! Fixed-point arithmetic, for one piece or for several side by side.
//!
//! On WebAssembly nothing here is forced inline: unoptimised, the whole would have too many locals.

use std::ops::{Add, Mul, Neg, Shl, Shr, Sub};

use crate::math::vector::per_axis;

/// Positions count 1,024ths of a cell.
pub(crate) const CELL_BITS: u32 = 10;
pub(crate) const CELL: i32 = 1 << CELL_BITS;
/// A piece this far out along any axis has left the world.
pub(crate) const WORLD_EDGE: i32 = (1 << 29) - (1 << 20);
/// Velocities count 64ths of a cell a second.
pub(crate) const CELLS_PER_SECOND: i32 = 64;
pub(crate) const MAX_SPEED: i32 = 500 * CELLS_PER_SECOND;
/// Directions, and arms as shares of a piece's radius, have this many fractional bits.
pub(crate) const UNIT_BITS: u32 = 12;
pub(crate) const UNIT: i32 = 1 << UNIT_BITS;
/// Quaternions have this many.
pub(crate) const TURN_BITS: u32 = 14;

/// An `i32`, or a SIMD vector of them.
pub(crate) trait Integer:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// A constant of the same width.
    fn of(self, value: i32) -> Self;
    fn at_least(self, other: Self) -> Self;
    fn at_most(self, other: Self) -> Self;
    /// `then` where this is above zero, and zero elsewhere.
    fn if_positive(self, then: Self) -> Self;
    /// The quotient, rounded towards zero. It must be under 2²¹, and the divisor above zero.
    fn over(self, divisor: Self) -> Self;

    /// The product without its lowest bits, rounded to nearest.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn times(self, other: Self, bits: u32) -> Self {
        (self * other).rounded(bits)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn rounded(self, bits: u32) -> Self {
        (self + self.of(1 << (bits - 1))) >> bits
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn within(self, limit: Self) -> Self {
        self.at_most(limit).at_least(-limit)
    }
}

impl Integer for i32 {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn of(self, value: i32) -> Self {
        value
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn at_least(self, other: Self) -> Self {
        self.max(other)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn at_most(self, other: Self) -> Self {
        self.min(other)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn if_positive(self, then: Self) -> Self {
        if self > 0 { then } else { 0 }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn dot<T: Integer>(u: [T; 3], v: [T; 3], bits: u32) -> T {
    (u[0] * v[0] + u[1] * v[1] + u[2] * v[2]).rounded(bits)
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn cross<T: Integer>(u: [T; 3], v: [T; 3], bits: u32) -> [T; 3] {
    [
        (u[1] * v[2] - u[2] * v[1]).rounded(bits),
        (u[2] * v[0] - u[0] * v[2]).rounded(bits),
        (u[0] * v[1] - u[1] * v[0]).rounded(bits),
    ]
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn add<T: Integer>(u: [T; 3], v: [T; 3]) -> [T; 3] {
    [u[0] + v[0], u[1] + v[1], u[2] + v[2]]
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn scale<T: Integer>(v: [T; 3], factor: T, bits: u32) -> [T; 3] {
    [v[0].times(factor, bits), v[1].times(factor, bits), v[2].times(factor, bits)]
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn limit<T: Integer>(v: [T; 3], most: T) -> [T; 3] {
    [v[0].within(most), v[1].within(most), v[2].within(most)]
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn largest<T: Integer>([x, y, z]: [T; 3]) -> T {
    x.at_least(-x).at_least(y.at_least(-y)).at_least(z.at_least(-z))
}

/// Rounded down. Each component must be under 2¹⁴.
#[inline]
pub(crate) fn length(v: [i32; 3]) -> i32 {
    // A double's root is exact enough to round down, and faster than `isqrt`.
    f64::from(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]).sqrt() as i32
}

#[inline]
pub(crate) fn widen(v: [i16; 3]) -> [i32; 3] {
    per_axis(|axis| v[axis].into())
}

#[inline]
pub(crate) fn narrow(v: [i32; 3]) -> [i16; 3] {
    per_axis(|axis| v[axis].within(MAX_SPEED) as i16)
}

/// 256 times the logarithm to base 2, straight between whole powers as a float's bits are.
pub(crate) fn logarithm(value: f32) -> i32 {
    (value.abs().to_bits() >> 15) as i32 - (127 << 8)
}

/// The inverse of [`logarithm`], up to 2²².
#[inline]
pub(crate) fn power(logarithm: i32) -> i32 {
    let logarithm = logarithm.clamp(0, 22 << 8);
    (256 + (logarithm & 255)) << (logarithm >> 8) >> 8
}
