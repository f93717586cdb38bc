//! Adds a reach's damage to its bonds' sums, eight at a time, where all the bonds are equally strong.

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};

use super::strength::FixedScale;
use crate::Reach;

const LANES: usize = 8;
/// Groups between two listings of what broke. Listing as it goes would make each group's loads
/// wait for the place of the last group's store.
const BATCH: usize = 64;

/// Appends the bonds that this brings to their capacity to `broken`, ascending.
#[inline(always)]
pub(crate) fn accumulate<S: Simd>(
    simd: S,
    (scale, damage): (&FixedScale, f32),
    reach: Reach,
    sums: &mut [u32],
    broken: &mut Vec<u32>,
) {
    let (bonds, last_bonds) = reach.bonds().as_chunks::<LANES>();
    let (severities, last_severities) = reach.severities().as_chunks::<LANES>();
    let consecutive = reach.bonds().last().is_some_and(|&last| last as usize + 1 == reach.len());
    let capacity = i32x8::splat(simd, scale.capacity as i32);
    let mut masks = [0_u8; BATCH];
    let mut listed = [0; (BATCH + 1) * LANES];
    for (bonds, severities) in bonds.chunks(BATCH).zip(severities.chunks(BATCH)) {
        for ((ids, severities), mask) in bonds.iter().zip(severities).zip(&mut masks) {
            let units = scale.units_of_each(simd, f32x8::load_array_ref(simd, severities) * damage);
            let before = if consecutive {
                u32x8::from_slice(simd, &sums[ids[0] as usize..][..LANES])
            } else {
                u32x8::from_fn(simd, |lane| sums[ids[lane] as usize])
            };
            let before = before.cast_signed();
            let after = (before + units).min(capacity);
            *mask = (before.simd_lt(capacity) & after.simd_eq(capacity)).to_bitmask() as u8;
            let after = after.cast_unsigned();
            if consecutive {
                after.store_slice(&mut sums[ids[0] as usize..][..LANES]);
            } else {
                ids.iter().zip(after.to_array()).for_each(|(&id, sum)| sums[id as usize] = sum);
            }
        }
        let mut count = 0;
        for (ids, &mask) in bonds.iter().zip(&masks) {
            let broke = SimdMask::from_bitmask(simd, mask.into());
            u32x8::load_array_ref(simd, ids)
                .compress(broke)
                .store_slice(&mut listed[count..][..LANES]);
            count += mask.count_ones() as usize;
        }
        broken.extend_from_slice(&listed[..count]);
    }
    for (&bond, &severity) in last_bonds.iter().zip(last_severities) {
        if scale.add(&mut sums[bond as usize], scale.units(damage * severity)) {
            broken.push(bond);
        }
    }
}
