//! Damage in fixed point. Integer sums do not depend on the order of hits.
//!
//! A bond's unit is the power of two that puts its toughness between 2^29 and 2^30 units. So the
//! toughness is a whole number of units, and so is any hit of at least 1/64 of it.

use std::sync::Arc;

use super::bond_materials::BondMaterials;
use fearless_simd::{f32x8, i32x8, prelude::*};

use crate::graph::Baked;
use crate::{Material, Toughness};

/// More than any capacity, and small enough that adding it to a sum cannot overflow.
pub(crate) const MOST_UNITS: u32 = 1 << 30;

/// One bond's toughness and threshold, ready to measure hits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FixedScale {
    /// The toughness in units: its significand, shifted left by 6.
    pub capacity: u32,
    threshold: f32,
    /// Units in a damage of 1, as two factors: one `f32` cannot hold every such power of two.
    scale: [f32; 2],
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
        Some(Self { capacity, threshold, scale: [power(shift / 2), power(shift - shift / 2)] })
    }

    /// What is left of a hit above the threshold, rounded down to units.
    #[inline(always)]
    pub(crate) fn units(&self, damage: f32) -> u32 {
        let scaled = (damage - self.threshold) * self.scale[0] * self.scale[1];
        let positive = if scaled > 0.0 { scaled } else { 0.0 };
        (if positive < MOST_UNITS as f32 { positive } else { MOST_UNITS as f32 }) as i32 as u32
    }

    /// [`Self::units`] for eight hits, none of them NaN.
    #[inline(always)]
    pub(crate) fn units_of_each<S: Simd>(&self, simd: S, damage: f32x8<S>) -> i32x8<S> {
        let scaled = (damage - self.threshold) * self.scale[0] * self.scale[1];
        scaled.max(f32x8::splat(simd, 0.0)).min(MOST_UNITS as f32).to_int()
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
        (damage * self.units_in_one()) as u32
    }

    fn units_in_one(&self) -> f64 {
        f64::from(self.scale[0]) * f64::from(self.scale[1])
    }
}

/// The strength of one object's bonds, with every wider level of material folded in.
#[derive(Debug, Clone)]
pub(crate) struct Strength {
    pub base: BondStrength,
    /// Their unset fields come from `base`.
    pub bond_materials: Option<Arc<BondMaterials>>,
}

/// What a material says of damage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct BondStrength {
    /// Infinite if unbreakable, and then never per area.
    pub toughness: f32,
    pub per_area: bool,
    pub threshold: f32,
}

impl BondStrength {
    const UNBREAKABLE: Self = Self { toughness: f32::INFINITY, per_area: false, threshold: 0.0 };

    /// With the fields that `material` sets replaced.
    #[inline]
    pub(crate) fn with(self, material: &Material) -> Self {
        let (toughness, per_area) = match material.toughness {
            Some(Toughness::PerBond(toughness)) => (toughness, false),
            Some(Toughness::PerArea(toughness)) => (toughness, toughness.is_finite()),
            None => (self.toughness, self.per_area),
        };
        Self { toughness, per_area, threshold: material.threshold.unwrap_or(self.threshold) }
    }

    /// The toughness of a bond of this area.
    #[inline]
    pub(crate) fn toughness_of(self, area: f32) -> f32 {
        if self.per_area { self.toughness * area } else { self.toughness }
    }
}

impl Strength {
    #[inline]
    pub(crate) fn new(material: Material) -> Self {
        Self { base: BondStrength::UNBREAKABLE.with(&material), bond_materials: None }
    }

    /// Whether no bond can break.
    pub(crate) fn is_unbreakable(&self) -> bool {
        self.base.toughness.is_infinite() && self.bond_materials.is_none()
    }

    /// The scale of every bond, if they all have the same.
    #[inline]
    pub(crate) fn shared_scale(&self) -> Option<FixedScale> {
        FixedScale::new(self.base.toughness, self.base.threshold)
            .filter(|_| !self.base.per_area && self.bond_materials.is_none())
    }

    /// `None` for a bond that cannot break.
    #[inline]
    pub(crate) fn scale(&self, graph: &Baked, bond: u32) -> Option<FixedScale> {
        let own = self.bond_materials.as_ref().and_then(|own| own.get(graph, bond));
        let strength = own.map_or(self.base, |own| self.base.with(&own));
        FixedScale::new(strength.toughness_of(graph.bonds[bond as usize].area), strength.threshold)
    }
}
