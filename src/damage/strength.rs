//! How strong one object's bonds are, in the form that the kernels read: what the resolver would say
//! of each, from the tables that it filled.

use std::sync::Arc;

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};

use super::scale::{FixedScale, LaneScales};
use crate::graph::{
    BLOCK, BondMaterials, GraphLayout, GraphMaterials, MaterialBlock, Resolver, StoredStrength,
    StrengthBlock,
};
use crate::{Graph, Material, Toughness};

/// The strength of one object's bonds, with every wider level of material folded in.
#[derive(Debug, Clone)]
pub(crate) struct Strength {
    pub base: BondStrength,
    /// The graph's materials, if they have [strengths](GraphMaterials::strengths).
    pub stored: Option<Arc<GraphMaterials>>,
    /// Their unset fields come from the other two.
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

    /// As the graph's materials make it for one lane, whose bond has this area.
    #[inline]
    fn under(self, stored: &StrengthBlock, lane: usize, area: f32) -> Self {
        let resolve = |value: StoredStrength, wider: f32| match value.is_sign_negative() {
            true => value.abs().min(wider),
            false => value,
        };
        Self {
            toughness: resolve(stored.toughness[lane], self.toughness_of(area)),
            per_area: false,
            threshold: resolve(stored.threshold[lane], self.threshold),
        }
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
        Self { base: BondStrength::UNBREAKABLE.with(&material), stored: None, bond_materials: None }
    }

    /// Invulnerability is left out, since such an object keeps its sums and is dealt nothing.
    #[inline]
    pub(crate) fn of(graph: &Graph, materials: &Resolver) -> Self {
        let stored =
            graph.materials.as_ref().filter(|stored| !stored.strengths.is_empty()).cloned();
        let bond_materials = materials.bond_materials.clone();
        Self { stored, bond_materials, ..Self::new(materials.object) }
    }

    #[inline]
    fn is_uniform(&self) -> bool {
        self.stored.is_none() && self.bond_materials.is_none()
    }

    /// Whether no bond can break.
    pub(crate) fn is_unbreakable(&self) -> bool {
        self.base.toughness.is_infinite() && self.is_uniform()
    }

    /// The scale of every bond, if they all have the same.
    #[inline]
    pub(crate) fn shared_scale(&self) -> Option<FixedScale> {
        FixedScale::new(self.base.toughness, self.base.threshold)
            .filter(|_| !self.base.per_area && self.is_uniform())
    }

    /// `None` for a bond that cannot break.
    #[inline]
    pub(crate) fn scale(&self, graph: &GraphLayout, bond: u32) -> Option<FixedScale> {
        let overridden = self.bond_materials.as_ref().and_then(|table| table.get(graph, bond));
        let area = graph.bonds[bond as usize].area;
        let wider = self.stored.as_ref().map_or(self.base, |stored| {
            let place = graph.place_of(bond) as usize;
            self.base.under(&stored.strengths[place / BLOCK], place % BLOCK, area)
        });
        let strength = overridden.map_or(wider, |material| wider.with(material));
        FixedScale::new(strength.toughness_of(area), strength.threshold)
    }

    /// What the scales of one block of places follow from.
    #[inline(always)]
    pub(crate) fn of_block<'a>(&'a self, graph: &'a GraphLayout, block: u32) -> BlockStrength<'a> {
        let overridden = self.bond_materials.as_ref().and_then(|table| table.block(block));
        let stored = self.stored.as_ref().map(|stored| &stored.strengths[block as usize]);
        BlockStrength {
            base: self.base,
            stored,
            overridden,
            areas: &graph.sorted.areas[block as usize],
        }
    }
}

pub(crate) struct BlockStrength<'a> {
    base: BondStrength,
    stored: Option<&'a StrengthBlock>,
    overridden: Option<&'a MaterialBlock>,
    areas: &'a [f32; BLOCK],
}

impl BlockStrength<'_> {
    /// The scales of the eight lanes from `first` on.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn scales<S: Simd>(&self, simd: S, first: usize) -> LaneScales<S> {
        let areas = f32x8::from_slice(simd, &self.areas[first..][..8]);
        let base = f32x8::splat(simd, self.base.toughness);
        let mut toughness = if self.base.per_area { base * areas } else { base };
        let mut threshold = f32x8::splat(simd, self.base.threshold);
        if let Some(stored) = self.stored {
            toughness = resolve(simd, &stored.toughness[first..][..8], toughness);
            threshold = resolve(simd, &stored.threshold[first..][..8], threshold);
        }
        if let Some(overridden) = self.overridden {
            let bond_toughness = f32x8::from_slice(simd, &overridden.toughness[first..][..8]);
            let bond_threshold = f32x8::from_slice(simd, &overridden.threshold[first..][..8]);
            let per_area = mask32x8::from_bitmask(simd, (overridden.per_area >> first).into());
            let whole = per_area.select(bond_toughness * areas, bond_toughness);
            toughness = bond_toughness.is_nan().select(toughness, whole);
            threshold = bond_threshold.is_nan().select(threshold, bond_threshold);
        }
        LaneScales::new(simd, toughness, threshold)
    }
}

#[inline(always)]
fn resolve<S: Simd>(simd: S, stored: &[StoredStrength], wider: f32x8<S>) -> f32x8<S> {
    let values = f32x8::from_slice(simd, stored);
    values.bitcast::<i32x8<S>>().simd_lt(0).select(values.abs().min(wider), values)
}
