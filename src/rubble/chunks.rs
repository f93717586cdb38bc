//! A long list in chunks, which snapshots share and which say when they have changed.

use std::sync::Arc;

use crate::math::stamp::next_stamp;

pub(crate) const CHUNK: usize = 256;

#[derive(Debug, Clone)]
pub(crate) struct Chunk<T> {
    items: Arc<[T; CHUNK]>,
    /// Unique in the process to these contents.
    stamp: u64,
}

impl<T: Copy + Default> Chunk<T> {
    pub(crate) fn items(&self) -> &[T; CHUNK] {
        &self.items
    }

    pub(crate) fn stamp(&self) -> u64 {
        self.stamp
    }

    pub(crate) fn items_mut(&mut self, stamp: u64) -> &mut [T; CHUNK] {
        self.stamp = stamp;
        Arc::make_mut(&mut self.items)
    }
}

/// Its length is a whole number of chunks.
#[derive(Debug, Clone, Default)]
pub(crate) struct Chunks<T>(pub Vec<Chunk<T>>);

impl<T: Copy + Default> Chunks<T> {
    pub(crate) fn len(&self) -> usize {
        self.0.len() * CHUNK
    }

    pub(crate) fn grow(&mut self, len: usize) {
        let new = || Chunk { items: Arc::new([T::default(); CHUNK]), stamp: next_stamp() };
        self.0.resize_with(len.div_ceil(CHUNK).max(self.0.len()), new);
    }

    pub(crate) fn get(&self, slot: u32) -> &T {
        &self.0[slot as usize / CHUNK].items[slot as usize % CHUNK]
    }

    pub(crate) fn get_mut(&mut self, slot: u32) -> &mut T {
        &mut self.0[slot as usize / CHUNK].items_mut(next_stamp())[slot as usize % CHUNK]
    }

    /// Each slot and its item.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(self.0.iter().flat_map(|chunk| chunk.items.iter()))
    }
}
