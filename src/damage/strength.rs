//! How strong one object's bonds are, in the form that the kernels read: what the resolver would say
//! of each, from the tables that it filled.

use std::sync::Arc;

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};

use super::scale::{FixedScale, LaneScales, clamp};
use crate::graph::{
    BLOCK, BondMaterials, GraphLayout, GraphMaterials, MaterialBlock, Resolver, StoredStrength,
    StrengthBlock, ToughnessKinds,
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
    /// The square of the object's scale, or 1 if no toughness is per area.
    pub area_scale: f32,
}

/// The bounds on a scaled area, which keep its product with any toughness a number.
const SCALED_AREAS: [f32; 2] = [f32::MIN_POSITIVE, f32::MAX];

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

    /// As the graph's materials make it for a bond of this area.
    #[inline]
    fn under(self, [toughness, threshold]: [StoredStrength; 2], area: f32) -> Self {
        let resolve = |value: StoredStrength, wider: f32| match value.is_sign_negative() {
            true => value.abs().min(wider),
            false => value,
        };
        Self {
            toughness: resolve(toughness, self.toughness_of(area)),
            per_area: false,
            threshold: resolve(threshold, self.threshold),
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
        let base = BondStrength::UNBREAKABLE.with(&material);
        Self { base, stored: None, bond_materials: None, area_scale: 1.0 }
    }

    /// Invulnerability is left out, since such an object keeps its sums and is dealt nothing.
    #[inline]
    pub(crate) fn of(graph: &Graph, materials: &Resolver) -> Self {
        let stored =
            graph.materials.as_ref().filter(|stored| !stored.strengths.is_empty()).cloned();
        let bond_materials = materials.bond_materials.clone();
        let new = Self { stored, bond_materials, ..Self::new(materials.object) };
        let follows_area =
            new.base.per_area || new.bond_materials.is_some() || new.kinds().is_some();
        Self { area_scale: if follows_area { materials.area_scale } else { 1.0 }, ..new }
    }

    #[inline]
    pub(crate) fn is_scaled(&self) -> bool {
        self.area_scale != 1.0
    }

    /// The graph's materials, if they have [kinds of toughness](GraphMaterials::toughness_kinds).
    #[inline]
    pub(crate) fn kinds(&self) -> Option<&GraphMaterials> {
        self.stored.as_deref().filter(|stored| !stored.toughness_kinds.is_empty())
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
        let strength_at = |area, stored: Option<[StoredStrength; 2]>| {
            let wider = stored.map_or(self.base, |stored| self.base.under(stored, area));
            let strength = overridden.map_or(wider, |material| wider.with(material));
            (strength.toughness_of(area), strength.threshold)
        };
        let place =
            || (graph.place_of(bond) as usize / BLOCK, graph.place_of(bond) as usize % BLOCK);
        let mut stored = self.stored.as_ref().map(|stored| {
            let (block, lane) = place();
            [stored.strengths[block].toughness[lane], stored.strengths[block].threshold[lane]]
        });
        let area = graph.bonds[bond as usize].area;
        let (toughness, threshold) = strength_at(area, stored);
        let scale = FixedScale::new(toughness, threshold)?;
        if !self.is_scaled() {
            return Some(scale);
        }
        let area = (area * self.area_scale).clamp(SCALED_AREAS[0], SCALED_AREAS[1]);
        if let (Some([stored, _]), Some(materials)) = (&mut stored, self.kinds()) {
            let (block, lane) = place();
            let ToughnessKinds { per_area, per_bond } = &materials.toughness_kinds[block];
            *stored = (per_area[lane] * area).min(per_bond[lane]).copysign(*stored);
        }
        Some(scale.weighted(toughness, strength_at(area, stored).0))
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

    /// The scales of one block of places of a [scaled](Self::is_scaled) object, from the lane `first` on.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn weighted_scales<S: Simd>(
        &self,
        simd: S,
        graph: &GraphLayout,
        block: u32,
        first: usize,
    ) -> LaneScales<S> {
        let of_block = self.of_block(graph, block);
        let (areas, mut stored) = of_block.load(simd, first);
        let (toughness, threshold) = of_block.strengths(simd, first, areas, stored);
        let areas = clamp(simd, areas * self.area_scale, SCALED_AREAS);
        if let (Some(stored), Some(materials)) = (&mut stored, self.kinds()) {
            let kinds = &materials.toughness_kinds[block as usize];
            let per_area = eight(simd, &kinds.per_area, first) * areas;
            *stored = per_area.min(eight(simd, &kinds.per_bond, first)).copysign(*stored);
        }
        let (scaled, _) = of_block.strengths(simd, first, areas, stored);
        LaneScales::new(simd, toughness, threshold).weighted(simd, toughness, scaled)
    }
}

pub(crate) struct BlockStrength<'a> {
    base: BondStrength,
    stored: Option<&'a StrengthBlock>,
    overridden: Option<&'a MaterialBlock>,
    areas: &'a [f32; BLOCK],
}

impl BlockStrength<'_> {
    /// The scales of the eight lanes from `first` on, at a scale of 1.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn scales<S: Simd>(&self, simd: S, first: usize) -> LaneScales<S> {
        let (areas, stored) = self.load(simd, first);
        let (toughness, threshold) = self.strengths(simd, first, areas, stored);
        LaneScales::new(simd, toughness, threshold)
    }

    /// The areas of eight lanes, and their stored toughness.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, first: usize) -> (f32x8<S>, Option<f32x8<S>>) {
        let areas = eight(simd, self.areas, first);
        match self.stored {
            Some(stored) => (areas, Some(eight(simd, &stored.toughness, first))),
            None => (areas, None),
        }
    }

    /// The toughness and the threshold of eight lanes that have these areas and this stored toughness.
    #[inline(always)]
    fn strengths<S: Simd>(
        &self,
        simd: S,
        first: usize,
        areas: f32x8<S>,
        stored_toughness: Option<f32x8<S>>,
    ) -> (f32x8<S>, f32x8<S>) {
        let base = f32x8::splat(simd, self.base.toughness);
        let mut toughness = if self.base.per_area { base * areas } else { base };
        let mut threshold = f32x8::splat(simd, self.base.threshold);
        if let (Some(stored), Some(stored_toughness)) = (self.stored, stored_toughness) {
            toughness = resolve(stored_toughness, toughness);
            threshold = resolve(eight(simd, &stored.threshold, first), threshold);
        }
        if let Some(overridden) = self.overridden {
            let bond_toughness = eight(simd, &overridden.toughness, first);
            let bond_threshold = eight(simd, &overridden.threshold, first);
            let per_area = mask32x8::from_bitmask(simd, (overridden.per_area >> first).into());
            let whole = per_area.select(bond_toughness * areas, bond_toughness);
            toughness = bond_toughness.is_nan().select(toughness, whole);
            threshold = bond_threshold.is_nan().select(threshold, bond_threshold);
        }
        (toughness, threshold)
    }
}

#[inline(always)]
fn eight<S: Simd>(simd: S, lanes: &[f32; BLOCK], first: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &lanes[first..][..8])
}

#[inline(always)]
fn resolve<S: Simd>(stored: f32x8<S>, wider: f32x8<S>) -> f32x8<S> {
    stored.bitcast::<i32x8<S>>().simd_lt(0).select(stored.abs().min(wider), stored)
}
