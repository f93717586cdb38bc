//! Damage in fixed point. Integer sums do not depend on the order of hits.
//!
//! A bond's unit is the power of two that puts its toughness between 2^29 and 2^30 units. So the
//! toughness is a whole number of units, and so is any hit of at least 1/64 of it.
//!
//! That toughness is the one at a scale of 1, whatever the object's. Hits on a scaled bond are
//! weighted instead, so a sum is always a share of the toughness, and a change of scale leaves it alone.

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};

/// More than any capacity, and small enough that adding it to a sum cannot overflow.
const MAX_UNITS: u32 = 1 << 30;

/// The greatest weight of a hit, and the inverse of the least. Any factor of a scale can hold it.
const MAX_WEIGHT: f32 = (1_u64 << 36) as f32;
/// The last places by which an inexact weight is raised, so that hits which add up to the toughness
/// break the bond however their products round.
const WEIGHT_ULPS: u32 = 2;
const FRACTION: u32 = (1 << 23) - 1;

/// One bond's toughness and threshold, ready to measure hits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FixedScale {
    /// The toughness in units: its significand, shifted left by 6.
    pub capacity: u32,
    threshold: f32,
    /// Units in a damage of 1, as two factors: one `f32` cannot hold every such power of two.
    scale: [f32; 2],
    /// What a hit counts for at the object's scale. `scale` includes it.
    pub weight: f32,
}

impl FixedScale {
    /// `None` for a bond that cannot break. A toughness of zero counts as the least above zero.
    #[inline]
    pub(crate) fn new(toughness: f32, threshold: f32) -> Option<Self> {
        if !toughness.is_finite() {
            return None;
        }
        let wide = f64::from(toughness.max(f32::from_bits(1))).to_bits();
        let shift = 29 - ((wide >> 52) as i32 - 1023);
        let power = |exponent: i32| f32::from_bits(((exponent + 127) as u32) << 23);
        let capacity = (1 << 29) | (wide >> 23) as u32 & ((1 << 29) - 1);
        let scale = [power(shift / 2), power(shift - shift / 2)];
        Some(Self { capacity, threshold, scale, weight: 1.0 })
    }

    /// For the bond that this was made for with `toughness`, once scaling has made that `scaled`.
    #[inline]
    pub(super) fn weighted(self, toughness: f32, scaled: f32) -> Self {
        let held = |toughness: f32| toughness.clamp(f32::MIN_POSITIVE, f32::MAX);
        let bits = (held(toughness) / held(scaled)).clamp(1.0 / MAX_WEIGHT, MAX_WEIGHT).to_bits();
        let weight = f32::from_bits(if bits & FRACTION == 0 { bits } else { bits + WEIGHT_ULPS });
        Self { scale: [self.scale[0], self.scale[1] * weight], weight, ..self }
    }

    /// What is left of a hit above the threshold, rounded down to units.
    #[inline(always)]
    pub(crate) fn units(&self, damage: f32) -> u32 {
        let scaled = (damage - self.threshold) * self.scale[0] * self.scale[1];
        let positive = if scaled > 0.0 { scaled } else { 0.0 };
        (if positive < MAX_UNITS as f32 { positive } else { MAX_UNITS as f32 }) as i32 as u32
    }

    /// The same scale in every lane.
    #[inline(always)]
    pub(crate) fn splat<S: Simd>(&self, simd: S) -> LaneScales<S> {
        LaneScales {
            capacity: i32x8::splat(simd, self.capacity as i32),
            threshold: f32x8::splat(simd, self.threshold),
            most: f32x8::splat(simd, MAX_UNITS as f32),
            scale: [f32x8::splat(simd, self.scale[0]), f32x8::splat(simd, self.scale[1])],
        }
    }

    /// Returns whether this is what brought the sum to its capacity.
    #[inline(always)]
    pub(crate) fn add(&self, sum: &mut u32, units: u32) -> bool {
        let before = std::mem::replace(sum, (*sum + units).min(self.capacity));
        (before < self.capacity) & (*sum == self.capacity)
    }

    /// The damage that a sum stands for.
    pub(crate) fn damage(&self, units: u32) -> f64 {
        f64::from(units) / self.units_in_one()
    }

    /// The inverse of [`Self::damage`], rounded down.
    pub(crate) fn units_of_sum(&self, damage: f64) -> u32 {
        // With a weight, the round trip could fall just short of the whole number that it began with.
        (damage * self.units_in_one() * (1.0 + 4.0 * f64::EPSILON)) as u32
    }

    fn units_in_one(&self) -> f64 {
        f64::from(self.scale[0]) * f64::from(self.scale[1])
    }
}

/// A [`FixedScale`] for each of eight bonds.
#[derive(Clone, Copy)]
pub(crate) struct LaneScales<S: Simd> {
    pub capacity: i32x8<S>,
    threshold: f32x8<S>,
    scale: [f32x8<S>; 2],
    /// The most units in one hit.
    most: f32x8<S>,
}

impl<S: Simd> LaneScales<S> {
    /// A lane of infinite toughness measures every hit as nothing.
    #[inline(always)]
    pub(super) fn new(simd: S, toughness: f32x8<S>, threshold: f32x8<S>) -> Self {
        // Nearly every toughness is finite, and large enough for one factor to hold its scale.
        if (toughness.simd_ge(1e-28) & toughness.simd_le(f32::MAX)).all_true() {
            let bits: i32x8<S> = toughness.bitcast();
            let scale =
                u32x8::splat(simd, (29 + 2 * 127) << 23) - (bits & (0xff << 23)).cast_unsigned();
            return Self {
                capacity: (bits & ((1 << 23) - 1) | (1 << 23)) << 6,
                threshold,
                scale: [scale.bitcast(), f32x8::splat(simd, 1.0)],
                most: f32x8::splat(simd, MAX_UNITS as f32),
            };
        }
        let bits = (toughness.bitcast::<i32x8<S>>() & i32::MAX).max(i32x8::splat(simd, 1));
        // A subnormal's bits, read as an integer, are its value times 2^149.
        let is_subnormal = bits.simd_lt(1 << 23);
        let normal = is_subnormal.select(bits.to_float::<f32x8<S>>().bitcast(), bits);
        let bias = is_subnormal.select(i32x8::splat(simd, 127 + 149), i32x8::splat(simd, 127));
        let shift = bias + 29 - (normal >> 23);
        let (low, high) = (shift >> 1, shift - (shift >> 1));
        let is_finite = bits.simd_lt(f32::INFINITY.to_bits() as i32);
        Self {
            capacity: (normal & ((1 << 23) - 1) | (1 << 23)) << 6,
            threshold,
            most: is_finite.select(f32x8::splat(simd, MAX_UNITS as f32), f32x8::splat(simd, 0.0)),
            scale: [((low + 127) << 23).bitcast(), ((high + 127) << 23).bitcast()],
        }
    }

    /// [`FixedScale::weighted`] for eight bonds.
    #[inline(always)]
    pub(super) fn weighted(self, simd: S, toughness: f32x8<S>, scaled: f32x8<S>) -> Self {
        let normal = [f32::MIN_POSITIVE, f32::MAX];
        let ratio = clamp(simd, toughness, normal) / clamp(simd, scaled, normal);
        let bits: u32x8<S> = clamp(simd, ratio, [1.0 / MAX_WEIGHT, MAX_WEIGHT]).bitcast();
        let weight: f32x8<S> =
            (bits & FRACTION).simd_eq(0).select(bits, bits + WEIGHT_ULPS).bitcast();
        Self { scale: [self.scale[0], self.scale[1] * weight], ..self }
    }

    /// [`FixedScale::units`] for eight hits, none of them NaN.
    #[inline(always)]
    pub(crate) fn units(&self, simd: S, damage: f32x8<S>) -> i32x8<S> {
        let scaled = (damage - self.threshold) * self.scale[0] * self.scale[1];
        scaled.max(f32x8::splat(simd, 0.0)).min(self.most).to_int()
    }
}

/// None of the values is NaN.
#[inline(always)]
pub(super) fn clamp<S: Simd>(simd: S, values: f32x8<S>, [min, max]: [f32; 2]) -> f32x8<S> {
    values.max(f32x8::splat(simd, min)).min(f32x8::splat(simd, max))
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::SimdLevel;
    use crate::math::random::Random;

    #[test]
    fn eight_scales_at_once_equal_the_plain_ones_over_every_exponent() {
        let mut random = Random::new(1);
        let mut near = |exponent: usize| {
            let exponent = (exponent + random.below(5)).saturating_sub(2).min(255) as u32;
            let significand = random.below(1 << 23) as u32 >> random.below(24);
            f32::from_bits(exponent << 23 | if exponent < 255 { significand } else { 0 })
        };
        for SimdLevel { level, .. } in SimdLevel::available() {
            for exponent in (0..256).cycle().take(5000) {
                let [mut toughness, damage] = [0; 2].map(|_| [0; 8].map(|_| near(exponent)));
                toughness[0] = if exponent % 7 == 0 { -0.0 } else { toughness[0] };
                let threshold = near(exponent.saturating_sub(3));
                let shifted = (exponent + exponent % 3 * 30).saturating_sub(30);
                let scaled =
                    if exponent % 3 == 1 { toughness } else { [0; 8].map(|_| near(shifted)) };
                let (capacities, units) = dispatch!(level, simd => {
                    let [toughness, scaled, damage] = [toughness, scaled, damage].map(|v| f32x8::load_array(simd, v));
                    let scales = LaneScales::new(simd, toughness, f32x8::splat(simd, threshold));
                    let scales = scales.weighted(simd, toughness, scaled);
                    (scales.capacity.to_array(), scales.units(simd, damage).to_array())
                });
                for lane in 0..8 {
                    let plain = FixedScale::new(toughness[lane], threshold);
                    let plain = plain.map(|plain| plain.weighted(toughness[lane], scaled[lane]));
                    assert_eq!(units[lane] as u32, plain.map_or(0, |p| p.units(damage[lane])));
                    assert!(plain.is_none_or(|plain| plain.capacity == capacities[lane] as u32));
                }
            }
        }
    }
}
