//! Boxes, and the one test that all culling uses.

use fearless_simd::{f32x8, prelude::*};

use crate::math::vector::{Vec3, per_axis};

/// Distances under this square to zero or to a subnormal, so every bound is widened by it.
pub(crate) const UNDERFLOW_MARGIN: f32 = 1e-18;

/// An axis-aligned box, borders included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    pub(crate) const EMPTY: Self = Self { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };
    pub(crate) const EVERYTHING: Self = Self { min: [f32::MIN; 3], max: [f32::MAX; 3] };

    #[inline]
    pub(crate) fn point(point: Vec3) -> Self {
        Self { min: point, max: point }
    }

    #[inline]
    pub(crate) fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self::point(point)))
    }

    #[inline]
    pub(crate) fn union(mut self, other: Self) -> Self {
        for axis in 0..3 {
            self.min[axis] = lesser(self.min[axis], other.min[axis]);
            self.max[axis] = greater(self.max[axis], other.max[axis]);
        }
        self
    }

    /// What the two have in common. If that is nothing, `min` is above `max` on some axis.
    #[inline]
    pub(crate) fn intersection(self, other: Self) -> Self {
        let min = per_axis(|axis| greater(self.min[axis], other.min[axis]));
        Self { min, max: per_axis(|axis| lesser(self.max[axis], other.max[axis])) }
    }

    #[inline]
    pub(crate) fn grown(self, margin: f32) -> Self {
        Self { min: self.min.map(|low| low - margin), max: self.max.map(|high| high + margin) }
    }

    #[inline]
    pub(crate) fn centre(&self) -> Vec3 {
        per_axis(|axis| self.min[axis] * 0.5 + self.max[axis] * 0.5)
    }

    #[inline]
    pub(crate) fn half_extents(&self) -> Vec3 {
        per_axis(|axis| self.max[axis] * 0.5 - self.min[axis] * 0.5)
    }
}

// `lesser` and `greater` are one instruction each. `f32::min` and `f32::max` pay for NaN, which no
// box holds.
#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Everything within a radius of a box: a conservative stand-in for a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Bound {
    /// Always finite.
    pub core: Aabb,
    /// Always finite, and already padded for rounding.
    pub radius_squared: f32,
}

impl Bound {
    #[inline]
    pub(crate) fn new(core: Aabb, radius: f32) -> Self {
        let padded = radius * 1.00001 + UNDERFLOW_MARGIN;
        let radius_squared = padded * padded;
        if radius_squared.is_finite() {
            Self { core, radius_squared }
        } else {
            Self { core: Aabb::EVERYTHING, radius_squared: f32::MAX }
        }
    }

    #[inline]
    pub(crate) fn touches(&self, other: &Aabb) -> bool {
        let [x, y, z] = per_axis(|axis| {
            let below = other.min[axis] - self.core.max[axis];
            greater(greater(below, self.core.min[axis] - other.max[axis]), 0.0)
        });
        x * x + y * y + z * z <= self.radius_squared
    }

    /// A box that meets every box that it [touches](Self::touches).
    #[inline]
    pub(crate) fn outer_box(&self) -> Aabb {
        self.core.grown(self.radius_squared.sqrt() * 1.00001)
    }

    /// Whether even the box's furthest corner is within the bound.
    #[inline]
    pub(crate) fn contains(&self, other: &Aabb) -> bool {
        self.touches(&Aabb { min: other.max, max: other.min })
    }

    /// [`Self::touches`] for eight boxes, one bit each.
    #[inline(always)]
    pub(crate) fn touches_each<S: Simd>(&self, simd: S, boxes: &EightBoxes) -> u32 {
        let zero = f32x8::splat(simd, 0.0);
        let mut squared = zero;
        for axis in 0..3 {
            let below = f32x8::load_array_ref(simd, &boxes.min[axis]) - self.core.max[axis];
            let above = f32x8::splat(simd, self.core.min[axis])
                - f32x8::load_array_ref(simd, &boxes.max[axis]);
            let gap = below.max(above).max(zero);
            squared += gap * gap;
        }
        squared.simd_le(self.radius_squared).to_bitmask() as u32
    }
}

/// Eight boxes stored by component.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct EightBoxes {
    pub min: [[f32; 8]; 3],
    pub max: [[f32; 8]; 3],
}

impl EightBoxes {
    pub(crate) const EMPTY: Self =
        Self { min: [[f32::INFINITY; 8]; 3], max: [[f32::NEG_INFINITY; 8]; 3] };

    /// The first eight of these, and empty ones after them.
    pub(crate) fn of(boxes: impl Iterator<Item = Aabb>) -> Self {
        let mut new = Self::EMPTY;
        (0..8).zip(boxes).for_each(|(lane, bounds)| new.set(lane, bounds));
        new
    }

    #[inline]
    pub(crate) fn get(&self, lane: usize) -> Aabb {
        Aabb {
            min: per_axis(|axis| self.min[axis][lane]),
            max: per_axis(|axis| self.max[axis][lane]),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, lane: usize, bounds: Aabb) {
        for axis in 0..3 {
            self.min[axis][lane] = bounds.min[axis];
            self.max[axis][lane] = bounds.max[axis];
        }
    }

    pub(crate) fn union(&self) -> Aabb {
        (0..8).fold(Aabb::EMPTY, |bounds, lane| bounds.union(self.get(lane)))
    }
}

/// Orders items so that every aligned run of 8, 16, 32, ... of them is compact in space.
pub(crate) fn sort_by_place<T>(items: &mut [T], place: impl Fn(&T) -> Vec3 + Copy) {
    if items.len() <= 8 {
        return;
    }
    let extent = Aabb::around(items.iter().map(place)).half_extents();
    let axis = (0..3).max_by(|&a, &b| extent[a].total_cmp(&extent[b])).unwrap_or(0);
    let middle = items.len().next_power_of_two() / 2;
    items.select_nth_unstable_by(middle, |a, b| place(a)[axis].total_cmp(&place(b)[axis]));
    let (low, high) = items.split_at_mut(middle);
    sort_by_place(low, place);
    sort_by_place(high, place);
}
