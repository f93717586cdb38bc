//! Packs the lanes that hit into consecutive places.

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

use super::lanes::{GROUPS, LANES};
use crate::graph::BLOCK;

/// For each group of a block and each mask, the set lanes' places in the block, packed to the front.
static PLACES: [[[u8; LANES]; 256]; GROUPS] = {
    let mut table = [[[0; LANES]; 256]; GROUPS];
    let mut entry = 0;
    while entry < 256 * GROUPS {
        let (group, mask) = (entry / 256, entry % 256);
        let (mut rest, mut at) = (mask, 0);
        while rest != 0 {
            table[group][mask][at] = (group * LANES) as u8 + rest.trailing_zeros() as u8;
            (rest, at) = (rest & (rest - 1), at + 1);
        }
        entry += 1;
    }
    table
};

/// The bond ids of a block's lanes.
pub(super) trait Ids: Copy {
    /// The ids of one group's lanes that hit, packed to the front.
    fn packed<S: Simd>(self, simd: S, block: usize, group: usize, hit: mask32x8<S>) -> u32x8<S>;
}

/// Blocks in id order, where a table is quicker than moving lanes.
#[derive(Clone, Copy)]
pub(super) struct InOrder;

impl Ids for InOrder {
    #[inline(always)]
    fn packed<S: Simd>(self, simd: S, block: usize, group: usize, hit: mask32x8<S>) -> u32x8<S> {
        let places = &PLACES[group][usize::from(hit.to_bitmask() as u8)];
        u32x8::from_fn(simd, |lane| places[lane].into()) + (block * BLOCK) as u32
    }
}

impl Ids for &[[u32; BLOCK]] {
    #[inline(always)]
    fn packed<S: Simd>(self, simd: S, block: usize, group: usize, hit: mask32x8<S>) -> u32x8<S> {
        u32x8::from_slice(simd, &self[block][group * LANES..][..LANES]).compress(hit)
    }
}

/// Room for one block's hits.
pub(super) struct BlockWriter<'a> {
    bonds: &'a mut [u32],
    severities: &'a mut [f32],
    pub kept: usize,
}

impl<'a> BlockWriter<'a> {
    #[inline(always)]
    pub(super) fn new(bonds: &'a mut [u32], severities: &'a mut [f32], start: usize) -> Self {
        let room = start..start + BLOCK;
        Self { bonds: &mut bonds[room.clone()], severities: &mut severities[room], kept: 0 }
    }

    /// Appends the lanes of one group whose severity reaches `floor`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn write<S: Simd>(
        &mut self,
        simd: S,
        ids: impl Ids,
        block: usize,
        group: usize,
        severity: f32x8<S>,
        floor: f32x8<S>,
    ) {
        let hit = severity.simd_ge(floor);
        ids.packed(simd, block, group, hit).store_slice(&mut self.bonds[self.kept..][..LANES]);
        severity.compress(hit).store_slice(&mut self.severities[self.kept..][..LANES]);
        self.kept += (hit.to_bitmask() as u8).count_ones() as usize;
    }
}

/// Asks for the two cache lines that a block's hits will need a few blocks from now. A large frame's
/// hits go out to main memory, and a store that misses the cache holds up those behind it.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(super) fn prefetch_after<S: Simd, T>(_simd: S, list: &[T], position: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..2 {
        crate::math::prefetch::prefetch(list, position + 12 * BLOCK + line * 64 / size_of::<T>());
    }
}
