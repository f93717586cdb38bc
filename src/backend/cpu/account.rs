//! Adds damage to one object's sums, and lists the bonds that it fills.

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8};

use super::lanes::{GROUPS, LANES};
use crate::damage::{FixedScale, LaneScales, OpenSums, Strength, SumsWriter};
use crate::graph::{BLOCK, Baked, Word};

/// What one query deals to one block of places.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Dealt {
    /// Zero where there is no hit.
    pub damage: [f32; BLOCK],
    /// The block, and the lanes that are the object's and intact.
    pub places: Word,
}

impl Dealt {
    pub(super) const NONE: Self =
        Self { damage: [0.0; BLOCK], places: Word { index: 0, members: 0 } };
}

pub(super) struct Account<'a> {
    graph: &'a Baked,
    strength: &'a Strength,
    shared_scale: Option<FixedScale>,
    sums: SumsWriter<'a>,
    /// The first `count` are bonds; the rest is room, which is never zeroed twice.
    broken: &'a mut Vec<u32>,
    count: usize,
}

impl<'a> Account<'a> {
    #[inline]
    pub(super) fn new(
        graph: &'a Baked,
        strength: &'a Strength,
        sums: SumsWriter<'a>,
        broken: &'a mut Vec<u32>,
    ) -> Self {
        Self { graph, strength, shared_scale: strength.shared_scale(), sums, broken, count: 0 }
    }

    /// How many bonds were listed, and whether a sum may have changed.
    pub(super) fn close(self) -> (usize, bool) {
        (self.count, self.sums.has_written())
    }

    #[inline(always)]
    pub(super) fn add_blocks<S: Simd>(&mut self, simd: S, dealt: &[Dealt]) {
        let (graph, strength) = (self.graph, self.strength);
        // Each loop gets a function of its own, which all the kernels share.
        match self.shared_scale {
            Some(scale) => simd.vectorize(
                #[inline(always)]
                || {
                    let scales = [scale.splat(simd); GROUPS];
                    self.add_scaled(
                        simd,
                        dealt,
                        #[inline(always)]
                        |_| scales,
                    );
                },
            ),
            None => simd.vectorize(
                #[inline(always)]
                || {
                    self.add_scaled(
                        simd,
                        dealt,
                        #[inline(always)]
                        |block| {
                            let own = strength.of_block(graph, block);
                            [
                                own.scales(simd, 0),
                                own.scales(simd, LANES),
                                own.scales(simd, 2 * LANES),
                                own.scales(simd, 3 * LANES),
                            ]
                        },
                    );
                },
            ),
        }
    }

    #[inline(always)]
    fn add_scaled<S: Simd>(
        &mut self,
        simd: S,
        dealt: &[Dealt],
        scales_of: impl Fn(u32) -> [LaneScales<S>; GROUPS],
    ) {
        let mut count = self.count;
        let room = count + dealt.len() * BLOCK;
        self.broken.resize(room.max(self.broken.len()), 0);
        let (broken, zero) = (&mut self.broken[..], i32x8::splat(simd, 0));
        let mut open = OpenSums::default();
        for Dealt { damage, places: Word { index, members } } in dealt {
            let scales = scales_of(*index);
            let (mut units, mut any) = ([zero; GROUPS], zero);
            for (group, units) in units.iter_mut().enumerate() {
                let damage = f32x8::from_slice(simd, &damage[group * LANES..][..LANES]);
                let is_own = mask32x8::from_bitmask(simd, (members >> (group * LANES)).into());
                *units = is_own.select(scales[group].units(simd, damage), zero);
                any |= *units;
            }
            if !open.has(*index) {
                if any.simd_eq(zero).all_true() {
                    continue;
                }
                open = self.sums.open(*index);
            }
            let Some(sums) = open.block(*index) else { continue };
            let (mut filled, mut any) = ([mask32x8::splat(simd, false); GROUPS], 0);
            for (group, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                // Another piece's bond may have a larger capacity, and its sum must stay as it is.
                let before = u32x8::load_array_ref(simd, sums).cast_signed();
                let room = (scales[group].capacity - before).max(zero);
                filled[group] = units[group].simd_ge(room) & room.simd_gt(zero);
                (before + units[group].min(room)).cast_unsigned().store_slice(sums);
                any |= filled[group].to_bitmask();
            }
            if any != 0 {
                let ids = self.graph.sorted.ids[*index as usize].as_chunks::<LANES>().0;
                for (ids, filled) in ids.iter().zip(filled) {
                    let ids = u32x8::load_array_ref(simd, ids).compress(filled);
                    ids.store_slice(&mut broken[count..][..LANES]);
                    count += filled.to_bitmask().count_ones() as usize;
                }
            }
        }
        self.count = count;
    }

    /// Deals (bond, damage) pairs, one at a time.
    #[inline]
    pub(super) fn add_each(&mut self, hits: impl ExactSizeIterator<Item = (u32, f32)>) {
        let room = self.count + hits.len();
        self.broken.resize(room.max(self.broken.len()), 0);
        let (graph, mut count) = (self.graph, self.count);
        let mut open = OpenSums::default();
        for (bond, damage) in hits {
            let scale = self.shared_scale.or_else(|| self.strength.scale(graph, bond));
            let Some((scale, units @ 1..)) = scale.map(|scale| (scale, scale.units(damage))) else {
                continue;
            };
            let (block, lane) = (graph.place_of(bond) / 32, graph.place_of(bond) % 32);
            if !open.has(block) {
                open = self.sums.open(block);
            }
            let Some(sums) = open.block(block) else { continue };
            self.broken[count] = bond;
            count += usize::from(scale.add(&mut sums[lane as usize], units));
        }
        self.count = count;
    }
}
