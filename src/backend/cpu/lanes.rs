//! Eight vectors at a time, in the operation order of `crate::math::vector`. Nothing here may fuse.

use std::ops::Sub;

use fearless_simd::{f32x8, prelude::*};

use crate::graph::VectorBlock;
use crate::math::vector::Vec3;

pub(super) const LANES: usize = 8;
/// Groups of eight lanes in a block.
pub(super) const GROUPS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd>(pub [f32x8<S>; 3]);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(super) fn splat(simd: S, [x, y, z]: Vec3) -> Self {
        Self([f32x8::splat(simd, x), f32x8::splat(simd, y), f32x8::splat(simd, z)])
    }

    #[inline(always)]
    pub(super) fn load(simd: S, VectorBlock([x, y, z]): &VectorBlock, group: usize) -> Self {
        let lanes = group * LANES..(group + 1) * LANES;
        Self([
            f32x8::from_slice(simd, &x[lanes.clone()]),
            f32x8::from_slice(simd, &y[lanes.clone()]),
            f32x8::from_slice(simd, &z[lanes]),
        ])
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn dot(self, other: Self) -> f32x8<S> {
        let (u, v) = (self.0, other.0);
        (u[0] * v[0] + u[1] * v[1]) + u[2] * v[2]
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn cross(self, other: Self) -> Self {
        let (u, v) = (self.0, other.0);
        Self([u[1] * v[2] - v[1] * u[2], u[2] * v[0] - v[2] * u[0], u[0] * v[1] - v[0] * u[1]])
    }

    /// `self + direction * t`.
    #[inline(always)]
    pub(super) fn advance(self, direction: Self, t: f32x8<S>) -> Self {
        let (p, e) = (self.0, direction.0);
        Self([p[0] + e[0] * t, p[1] + e[1] * t, p[2] + e[2] * t])
    }

    #[inline(always)]
    pub(super) fn squared_distance(self, other: Self) -> f32x8<S> {
        let offset = self - other;
        offset.dot(offset)
    }
}

impl<S: Simd> Sub for Lanes<S> {
    type Output = Self;

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn sub(self, other: Self) -> Self {
        let (u, v) = (self.0, other.0);
        Self([u[0] - v[0], u[1] - v[1], u[2] - v[2]])
    }
}
