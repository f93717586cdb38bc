//! How strong one object's bonds are.

use std::sync::Arc;

use fearless_simd::{f32x8, mask32x8, prelude::*};

use super::bond_materials::{BondMaterials, MaterialBlock};
use super::scale::{FixedScale, LaneScales};
use crate::graph::{BLOCK, Baked};
use crate::{Material, Toughness};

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

    /// What the scales of one block of places follow from.
    #[inline(always)]
    pub(crate) fn of_block<'a>(&'a self, graph: &'a Baked, block: u32) -> BlockStrength<'a> {
        let own = self.bond_materials.as_ref().and_then(|own| own.block(block));
        BlockStrength { base: self.base, own, areas: &graph.sorted.areas[block as usize] }
    }
}

pub(crate) struct BlockStrength<'a> {
    base: BondStrength,
    own: Option<&'a MaterialBlock>,
    areas: &'a [f32; BLOCK],
}

impl BlockStrength<'_> {
    /// The scales of the eight lanes from `first` on.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn scales<S: Simd>(&self, simd: S, first: usize) -> LaneScales<S> {
        let mut toughness = f32x8::splat(simd, self.base.toughness);
        let mut threshold = f32x8::splat(simd, self.base.threshold);
        let mut per_area = mask32x8::splat(simd, self.base.per_area);
        if let Some(own) = self.own {
            let own_toughness = f32x8::from_slice(simd, &own.toughness[first..][..8]);
            let own_threshold = f32x8::from_slice(simd, &own.threshold[first..][..8]);
            let own_per_area = mask32x8::from_bitmask(simd, (own.per_area >> first).into());
            toughness = own_toughness.is_nan().select(toughness, own_toughness);
            threshold = own_threshold.is_nan().select(threshold, own_threshold);
            per_area = per_area & own_toughness.is_nan() | own_per_area;
        }
        let areas = f32x8::from_slice(simd, &self.areas[first..][..8]);
        LaneScales::new(simd, per_area.select(toughness * areas, toughness), threshold)
    }
}
