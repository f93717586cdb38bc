//! Buffers that a step has finished with, kept for the next so that it need not allocate.

use std::sync::{Arc, Mutex};

use crate::threads::lock;

/// Each has a lock of its own, so threads seldom meet.
const SHELVES: usize = 16;
/// Past this a shelf is emptied, which also rids it of sizes that are no longer asked for.
const MOST_WORDS_A_SHELF: usize = 16 << 20;

/// Unshared values, by their size in words.
#[derive(Debug)]
pub(crate) struct Spares<T: ?Sized>([Shelf<T>; SHELVES]);

#[derive(Debug)]
#[repr(align(64))]
struct Shelf<T: ?Sized>(Mutex<Stock<T>>);

#[derive(Debug)]
struct Stock<T: ?Sized> {
    /// Ascending by size.
    piles: Vec<(usize, Vec<Arc<T>>)>,
    words: usize,
}

impl<T: ?Sized> Spares<T> {
    pub(crate) fn take(&self, size: usize) -> Option<Arc<T>> {
        let mut stock = lock(self.shelf(size));
        let at = stock.piles.binary_search_by_key(&size, |pile| pile.0).ok()?;
        let value = stock.piles[at].1.pop()?;
        stock.words -= size;
        Some(value)
    }

    /// Keeps the value, unless someone else still has it.
    pub(crate) fn put(&self, size: usize, value: Arc<T>) {
        if Arc::strong_count(&value) > 1 {
            return;
        }
        let mut stock = lock(self.shelf(size));
        if stock.words > MOST_WORDS_A_SHELF {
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

impl<T: ?Sized> Default for Spares<T> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Shelf(Mutex::new(Stock { piles: Vec::new(), words: 0 }))))
    }
}
