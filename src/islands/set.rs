//! A set of a small graph's fragments, which fits in a few registers.

use std::array::from_fn;

use fearless_simd::Simd;

use super::bitmap::{list_ids, take_flags};
use crate::graph::Word;
use crate::math::bits::ones;

/// The most 64-bit words in a set.
const MAX_WIDTH: usize = 12;

/// One bit for each fragment.
#[derive(Clone, Copy)]
pub(super) struct Set<const WIDTH: usize>(pub [u64; WIDTH]);

#[inline(always)]
pub(super) fn insert<const WIDTH: usize>(set: &mut [u64; WIDTH], id: u32) {
    set[id as usize / 64] |= 1 << (id % 64);
}

impl<const WIDTH: usize> Set<WIDTH> {
    pub(super) const EMPTY: Self = Self([0; WIDTH]);

    #[inline(always)]
    pub(super) fn from_words(words: &[Word]) -> Self {
        let mut set = Self::EMPTY;
        for word in words {
            set.0[word.index as usize / 2] |= u64::from(word.members) << (word.index % 2 * 32);
        }
        set
    }

    /// The fragments that are flagged. It leaves the flags zero.
    #[inline(always)]
    pub(super) fn take_flags<S: Simd>(simd: S, flags: &mut [[u8; 32]]) -> Self {
        let mut set = Self::EMPTY;
        for (word, [low, high]) in set.0.iter_mut().zip(flags.as_chunks_mut().0) {
            *word = u64::from(take_flags(simd, high)) << 32 | u64::from(take_flags(simd, low));
        }
        set
    }

    #[inline(always)]
    pub(super) fn and(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at] & other.0[at]))
    }

    #[inline(always)]
    pub(super) fn or(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at] | other.0[at]))
    }

    #[inline(always)]
    pub(super) fn without(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at] & !other.0[at]))
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub(super) fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline(always)]
    pub(super) fn contains(&self, id: u32) -> bool {
        self.0[id as usize / 64] >> (id % 64) & 1 != 0
    }

    /// The lowest fragment.
    #[inline(always)]
    pub(super) fn first(&self) -> Option<u32> {
        let at = self.used_words().trailing_zeros();
        Some(64 * at + self.0.get(at as usize)?.trailing_zeros())
    }

    /// One bit for each of its words that is not zero.
    #[inline(always)]
    fn used_words(&self) -> u32 {
        (0..WIDTH).fold(0, |all, at| all | u32::from(self.0[at] != 0) << at)
    }

    /// The fragments, ascending.
    #[inline(always)]
    pub(super) fn ids(&self) -> impl Iterator<Item = u32> + Clone {
        ones(self.used_words())
            .flat_map(|at| ones(self.0[at as usize]).map(move |bit| 64 * at + bit))
    }

    /// The union of these fragments' rows. It is one loop, as a few ids are spread over many words.
    #[inline(always)]
    pub(super) fn neighbours(mut self, rows: &[[u64; WIDTH]]) -> Self {
        let mut words = self.used_words();
        let mut union = Self::EMPTY;
        while words != 0 {
            let at = words.trailing_zeros() as usize;
            let word = &mut self.0[at];
            union = union.or(Self(rows[64 * at + word.trailing_zeros() as usize]));
            *word &= *word - 1;
            words ^= u32::from(*word == 0) << at;
        }
        union
    }

    /// [`Self::ids`] with few branches. `scratch` only ever grows.
    #[inline(always)]
    pub(super) fn list<'a>(&self, scratch: &'a mut Vec<u32>) -> &'a [u32] {
        let (words, len) = self.words();
        list_ids(&words[..len], 64 * WIDTH, scratch)
    }

    /// Its 32-bit words that are not zero, and how many they are.
    #[inline(always)]
    pub(super) fn words(&self) -> ([Word; 2 * MAX_WIDTH + 1], usize) {
        let (mut words, mut len) = ([Word::default(); 2 * MAX_WIDTH + 1], 0);
        for index in 0..2 * WIDTH {
            let members = (self.0[index / 2] >> (index % 2 * 32)) as u32;
            words[len] = Word { index: index as u32, members };
            len += usize::from(members != 0);
        }
        (words, len)
    }
}
