//! Swaps the rows and the columns of eight vectors.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256, _mm256_permute2f128_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps};

use fearless_simd::{f32x8, prelude::*};

/// Interleaves each half of one with the same half of the other.
#[inline(always)]
fn interleave<S: Simd>(first: f32x8<S>, second: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
    let ((a, b), (c, d)) = (first.split(), second.split());
    (a.zip_low(c).combine(b.zip_low(d)), a.zip_high(c).combine(b.zip_high(d)))
}

#[inline(always)]
fn transposed_halves<S: Simd>([a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let ((a, b), (c, d)) = (interleave(a, c), interleave(b, d));
    let ((a, b), (c, d)) = (interleave(a, c), interleave(b, d));
    [a, b, c, d]
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn transposed<S: Simd>(rows: [f32x8<S>; 8]) -> [f32x8<S>; 8] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = rows[0].simd.level().as_avx2() {
        let transposed = with_avx2(
            avx2,
            rows.map(
                #[inline(always)]
                |row| bytemuck::cast(<[f32; 8]>::from(row)),
            ),
        );
        return transposed.map(
            #[inline(always)]
            |row| bytemuck::cast::<_, [f32; 8]>(row).simd_into(rows[0].simd),
        );
    }
    let (mut left, mut right) = ([rows[0]; 4], [rows[0]; 4]);
    for at in 0..4 {
        let ((a, b), (c, d)) = (rows[at].split(), rows[at + 4].split());
        (left[at], right[at]) = (a.combine(c), b.combine(d));
    }
    let ([a, b, c, d], [e, f, g, h]) = (transposed_halves(left), transposed_halves(right));
    [a, b, c, d, e, f, g, h]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// The same steps. From the portable ones the compiler makes twice as many instructions, of half the width.
    #[inline(always)]
    fn with_avx2(avx2: Avx2, rows: [__m256; 8]) -> [__m256; 8] {
        let mut now = rows;
        for at in 0..4 {
            now[at] = _mm256_permute2f128_ps::<0x20>(rows[at], rows[at + 4]);
            now[at + 4] = _mm256_permute2f128_ps::<0x31>(rows[at], rows[at + 4]);
        }
        for _ in 0..2 {
            let before = now;
            for (to, from) in [(0, 0), (2, 1), (4, 4), (6, 5)] {
                now[to] = _mm256_unpacklo_ps(before[from], before[from + 2]);
                now[to + 1] = _mm256_unpackhi_ps(before[from], before[from + 2]);
            }
        }
        now
    }
);
