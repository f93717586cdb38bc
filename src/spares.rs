//! Buffers that a step has finished with, kept for the next so that it need not allocate.

use std::sync::Mutex;

use crate::threads::lock;

/// Each has a lock of its own, so threads seldom meet.
const SHELVES: usize = 16;
/// Past this a shelf is emptied, which also rids it of sizes that are no longer asked for.
const MAX_WORDS_PER_SHELF: usize = 16 << 20;

/// A counted reference to memory that can be reused.
pub(crate) trait Spare {
    /// In 32-bit words.
    fn size(&self) -> usize;

    fn is_shared(&self) -> bool;

    /// Asks for the memory that its next user touches first.
    fn prefetch(&self) {}
}

/// Unshared values, by their size.
#[derive(Debug)]
pub(crate) struct Spares<T>([Shelf<T>; SHELVES]);

#[derive(Debug)]
#[repr(align(64))]
struct Shelf<T>(Mutex<Stock<T>>);

#[derive(Debug)]
struct Stock<T> {
    /// Ascending by size.
    piles: Vec<(usize, Vec<T>)>,
    words: usize,
}

impl<T: Spare> Spares<T> {
    pub(crate) fn take(&self, size: usize) -> Option<T> {
        let mut stock = lock(self.shelf(size));
        let at = stock.piles.binary_search_by_key(&size, |pile| pile.0).ok()?;
        let value = stock.piles[at].1.pop()?;
        if let Some(next) = stock.piles[at].1.last() {
            next.prefetch();
        }
        stock.words -= size;
        Some(value)
    }

    /// Keeps the value, unless someone else still has it.
    pub(crate) fn put(&self, value: T) {
        if value.is_shared() {
            return;
        }
        let size = value.size();
        let mut stock = lock(self.shelf(size));
        if stock.words > MAX_WORDS_PER_SHELF {
            *stock = Stock { piles: Vec::new(), words: 0 };
        }
        stock.words += size;
        match stock.piles.binary_search_by_key(&size, |pile| pile.0) {
            Ok(at) => stock.piles[at].1.push(value),
            Err(at) => stock.piles.insert(at, (size, vec![value])),
        }
    }

    fn shelf(&self, size: usize) -> &Mutex<Stock<T>> {
        &self.0[((size as u32).wrapping_mul(0x9e37_79b9) >> (32 - SHELVES.ilog2())) as usize].0
    }
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Shelf(Mutex::new(Stock { piles: Vec::new(), words: 0 }))))
    }
}
