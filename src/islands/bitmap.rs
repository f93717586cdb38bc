//! Scratch bitmaps over a whole graph, which need no search to look up.

use std::mem::take;

use fearless_simd::{prelude::*, u8x32};

use crate::graph::Word;
use crate::math::bits::ones;

/// One bit for each flag that is not zero. It leaves the flags zero.
#[inline(always)]
pub(super) fn take_flags<S: Simd>(simd: S, flags: &mut [u8; 32]) -> u32 {
    !(u8x32::load_array(simd, take(flags)).simd_eq(0).to_bitmask() as u32)
}

#[inline(always)]
pub(super) fn is_set(bitmap: &[u32], id: u32) -> bool {
    bitmap[id as usize / 32] >> (id % 32) & 1 != 0
}

#[inline(always)]
pub(super) fn set(bitmap: &mut [u32], id: u32) {
    bitmap[id as usize / 32] |= 1 << (id % 32);
}

#[inline(always)]
pub(super) fn unset(bitmap: &mut [u32], id: u32) {
    bitmap[id as usize / 32] &= !(1 << (id % 32));
}

/// The ids of these words, which have at most `limit`. `scratch` holds them, and only ever grows.
#[inline(always)]
pub(super) fn list_ids<'a>(words: &[Word], limit: usize, scratch: &'a mut Vec<u32>) -> &'a [u32] {
    // Ids are written eight at a time, even past the last: a branch on their count mispredicts.
    const RUN: usize = 8;
    grow(scratch, limit + RUN);
    let (ids, mut len) = (&mut scratch[..], 0);
    for &Word { index, mut members } in words {
        let (mut at, end) = (len, len + members.count_ones() as usize);
        while at < end {
            for id in &mut ids[at..at + RUN] {
                *id = index * 32 + members.trailing_zeros();
                members &= members.wrapping_sub(1);
            }
            at += RUN;
        }
        len = end;
    }
    &ids[..len]
}

/// Lengthens a list with zeros, if it is shorter than `len`.
#[inline]
pub(super) fn grow<T: Clone + Default>(list: &mut Vec<T>, len: usize) {
    if list.len() < len {
        list.resize(len, T::default());
    }
}

/// A bitmap that costs only the words that are used.
#[derive(Debug, Default)]
pub(super) struct SparseBitmap {
    words: Vec<u32>,
    /// A bit for each word that is not zero, so that a small piece's words need no sorting.
    summary: Vec<u64>,
    /// The words of `summary` that are not zero.
    used: Vec<u32>,
    word_count: usize,
}

impl SparseBitmap {
    /// Makes room for the ids below `count`.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize) {
        grow(&mut self.words, count.div_ceil(32));
        grow(&mut self.summary, count.div_ceil(32 * 64));
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, id: u32) {
        let (word, summary) =
            (&mut self.words[id as usize / 32], &mut self.summary[id as usize / 2048]);
        if *summary == 0 {
            self.used.push(id / 2048);
        }
        self.word_count += usize::from(*word == 0);
        (*word, *summary) = (*word | 1 << (id % 32), *summary | 1 << (id / 32 % 64));
    }

    #[inline(always)]
    pub(super) fn contains(&self, id: u32) -> bool {
        is_set(&self.words, id)
    }

    pub(super) fn word_count(&self) -> usize {
        self.word_count
    }

    /// Empties it into `list`, ascending, which has room for [`Self::word_count`].
    #[inline(always)]
    pub(super) fn drain_into<T>(&mut self, list: &mut [T], entry: impl Fn(Word) -> T) {
        self.used.sort_unstable();
        let mut at = 0;
        for run in self.used.drain(..) {
            for index in ones(take(&mut self.summary[run as usize])).map(|bit| 64 * run + bit) {
                list[at] = entry(Word { index, members: take(&mut self.words[index as usize]) });
                at += 1;
            }
        }
        self.word_count = 0;
    }
}
