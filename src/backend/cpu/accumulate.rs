//! Adds damage to one object's sums, and lists the bonds that it breaks.

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8};

use super::lanes::{GROUPS, LANES};
use crate::damage::{FixedScale, LaneScales, OpenSums, Strength, SumsWriter};
use crate::graph::{BLOCK, GraphLayout, Word};
use crate::plan::DamageTarget;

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

/// The places of the bonds whose sums have just filled, in any order.
#[derive(Debug, Default)]
pub(super) struct NewlyBroken {
    /// Past `count` it is spare room, which is never zeroed twice.
    places: Vec<Word>,
    count: usize,
}

impl NewlyBroken {
    #[inline]
    pub(super) fn get(&self) -> &[Word] {
        &self.places[..self.count]
    }

    /// Makes room for this many more words.
    #[inline(always)]
    fn reserve(&mut self, words: usize) -> &mut [Word] {
        if self.places.len() < self.count + words {
            self.places.resize(self.count + words, Dealt::NONE.places);
        }
        &mut self.places
    }
}

/// One target's sums, while a step adds to them.
pub(super) struct TargetAccumulator<'a> {
    graph: &'a GraphLayout,
    strength: &'a Strength,
    is_whole: bool,
    shared_scale: Option<FixedScale>,
    sums: SumsWriter<'a>,
    broken: &'a mut NewlyBroken,
}

impl<'a> TargetAccumulator<'a> {
    #[inline]
    pub(super) fn new(
        graph: &'a GraphLayout,
        target: &'a DamageTarget,
        sums: SumsWriter<'a>,
        broken: &'a mut NewlyBroken,
    ) -> Self {
        broken.count = 0;
        let (strength, is_whole) = (&target.strength, target.subgraph.is_none());
        Self { graph, strength, is_whole, shared_scale: strength.shared_scale(), sums, broken }
    }

    /// Whether a sum may have changed.
    pub(super) fn has_written(&self) -> bool {
        self.sums.has_written()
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
            None if strength.is_scaled() => simd.vectorize(
                #[inline(always)]
                || {
                    self.add_scaled(
                        simd,
                        dealt,
                        #[inline(always)]
                        |block| {
                            [
                                strength.weighted_scales(simd, graph, block, 0),
                                strength.weighted_scales(simd, graph, block, LANES),
                                strength.weighted_scales(simd, graph, block, 2 * LANES),
                                strength.weighted_scales(simd, graph, block, 3 * LANES),
                            ]
                        },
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
                            let strengths = strength.of_block(graph, block);
                            [
                                strengths.scales(simd, 0),
                                strengths.scales(simd, LANES),
                                strengths.scales(simd, 2 * LANES),
                                strengths.scales(simd, 3 * LANES),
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
        let (mut word_count, is_whole) = (self.broken.count, self.is_whole);
        let places = self.broken.reserve(dealt.len());
        let (mut open, zero) = (OpenSums::default(), i32x8::splat(simd, 0));
        for (done, Dealt { damage, places: Word { index, members } }) in dealt.iter().enumerate() {
            let scales = scales_of(*index);
            let (mut units, mut any) = ([zero; GROUPS], zero);
            for (group, units) in units.iter_mut().enumerate() {
                *units = scales[group]
                    .units(simd, f32x8::from_slice(simd, &damage[group * LANES..][..LANES]));
            }
            // In a whole object, the only lanes without a member are padding, which is never hit.
            if !is_whole {
                for (units, lanes) in units.iter_mut().zip(members.to_le_bytes()) {
                    *units = mask32x8::from_bitmask(simd, lanes.into()).select(*units, zero);
                }
            }
            units.iter().for_each(|&units| any |= units);
            if any.simd_eq(zero).all_true() {
                continue;
            }
            if !(open.has_room() | open.has(*index)) {
                open = self.sums.open(dealt.len() - done);
            }
            let (sums, is_new) = open.claim(*index);
            let before = if is_new { &[0; BLOCK] } else { &*sums }.as_chunks::<LANES>().0;
            let (mut after, mut broken) = ([zero; GROUPS], 0);
            for (group, after) in after.iter_mut().enumerate() {
                // Another piece's bond may have a larger capacity, and its sum must stay as it is.
                let before = u32x8::load_array_ref(simd, &before[group]).cast_signed();
                let room = (scales[group].capacity - before).max(zero);
                *after = before + units[group].min(room);
                let breaks = units[group].simd_ge(room) & room.simd_gt(zero);
                broken |= (breaks.to_bitmask() as u32) << (group * LANES);
            }
            for (after, sums) in after.into_iter().zip(sums.as_chunks_mut::<LANES>().0) {
                after.cast_unsigned().store_slice(sums);
            }
            places[word_count] = Word { index: *index, members: broken };
            word_count += usize::from(broken != 0);
        }
        self.broken.count = word_count;
    }

    /// Deals (bond, damage) pairs, one at a time.
    #[inline]
    pub(super) fn add_each(&mut self, hits: impl ExactSizeIterator<Item = (u32, f32)>) {
        let (graph, mut word_count) = (self.graph, self.broken.count);
        let places = self.broken.reserve(hits.len());
        let mut open = OpenSums::default();
        for (bond, damage) in hits {
            let scale = self.shared_scale.or_else(|| self.strength.scale(graph, bond));
            let Some((scale, units @ 1..)) = scale.map(|scale| (scale, scale.units(damage))) else {
                continue;
            };
            let (index, lane) = (graph.place_of(bond) / 32, graph.place_of(bond) % 32);
            if !(open.has_room() | open.has(index)) {
                open = self.sums.open(1);
            }
            let breaks = usize::from(scale.add(&mut open.block(index)[lane as usize], units));
            places[word_count] = Word { index, members: 1 << lane };
            word_count += breaks;
        }
        self.broken.count = word_count;
    }
}
