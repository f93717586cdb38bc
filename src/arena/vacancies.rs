//! Insertion from several threads at once, with the keys that one thread would have got.
//!
//! Safe code would have one thread write every new slot first, and could not share out the
//! scattered slots that are reused. A large step makes hundreds of thousands of pieces.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Arena, Key, Slot};

/// The sole right to fill some of an arena's slots.
pub(crate) struct Vacancies<'a, T> {
    /// The start of the slots that exist. Only those in `reused` may be touched.
    slots: *mut Slot<T>,
    /// The empty slots to reuse, taken from the end.
    reused: &'a [u32],
    new: &'a mut [MaybeUninit<Slot<T>>],
    first_new: u32,
    inserted: usize,
    total_inserted: &'a AtomicUsize,
    owns: PhantomData<&'a mut T>,
}

// SAFETY: it stands for exclusive references to slots that no other `Vacancies` has.
unsafe impl<T: Send> Send for Vacancies<'_, T> {}

impl<T> Arena<T> {
    /// Lets `fill` make `count` insertions, in any number of parts.
    ///
    /// # Panics
    /// If `fill` makes fewer.
    pub(crate) fn insert_many(&mut self, count: usize, fill: impl FnOnce(Vacancies<T>)) {
        let (len, still_free) = (self.slots.len(), self.free.len().saturating_sub(count));
        let new = count - (self.free.len() - still_free);
        self.slots.reserve(new);
        let (slots, total_inserted) = (self.slots.as_mut_ptr(), AtomicUsize::new(0));
        fill(Vacancies {
            slots,
            reused: &self.free[still_free..],
            // SAFETY: this is spare capacity that was just reserved, and `self` stays borrowed.
            new: unsafe { std::slice::from_raw_parts_mut(slots.add(len).cast(), new) },
            first_new: len as u32,
            inserted: 0,
            total_inserted: &total_inserted,
            owns: PhantomData,
        });
        assert_eq!(total_inserted.into_inner(), count, "a vacancy was left");
        self.free.truncate(still_free);
        // SAFETY: each insertion uses up a vacancy of its own, so all the new slots were written.
        unsafe { self.slots.set_len(len + new) };
    }
}

impl<T> Vacancies<'_, T> {
    /// Splits off the next `count` vacancies.
    pub(crate) fn take(&mut self, count: usize) -> Self {
        let (rest, reused) = self.reused.split_at(self.reused.len().saturating_sub(count));
        let (new, later) = std::mem::take(&mut self.new).split_at_mut(count - reused.len());
        let first_new = self.first_new;
        (self.reused, self.new, self.first_new) = (rest, later, first_new + new.len() as u32);
        Self { reused, new, first_new, inserted: 0, ..*self }
    }

    /// `None` if there is no vacancy left.
    #[inline(always)]
    pub(crate) fn insert(&mut self, value: T) -> Option<Key> {
        let key = if let Some(&index) = self.reused.split_off_last() {
            // SAFETY: the free list names each empty slot once, and this entry was only ours.
            let slot = unsafe { &mut *self.slots.add(index as usize) };
            slot.value = Some(value);
            Key { index, generation: slot.generation }
        } else {
            self.new.split_off_first_mut()?.write(Slot { generation: 0, value: Some(value) });
            self.first_new += 1;
            Key { index: self.first_new - 1, generation: 0 }
        };
        self.inserted += 1;
        Some(key)
    }
}

impl<T> Drop for Vacancies<'_, T> {
    fn drop(&mut self) {
        self.total_inserted.fetch_add(self.inserted, Ordering::Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_filled_in_any_order_give_the_keys_of_one_insertion_after_another() {
        let mut arena = Arena::default();
        let keys = [0; 6].map(|_| arena.insert(String::new()));
        [4, 1, 3].into_iter().for_each(|at| _ = arena.remove(keys[at]));
        let mut plain = arena.clone();
        let expected: Vec<_> = (0..6).map(|n| Some(plain.insert(n.to_string()))).collect();
        let mut actual = vec![None; 6];
        arena.insert_many(6, |mut vacancies| {
            let mut parts = [0, 2, 4].map(|first| (first, vacancies.take(2)));
            for (first, part) in parts.iter_mut().rev() {
                (*first..*first + 2).for_each(|n| actual[n] = part.insert(n.to_string()));
                assert_eq!(part.insert(String::new()), None);
            }
        });
        assert_eq!(actual, expected);
        assert!(arena.iter().eq(plain.iter()) && arena.len() == plain.len());
    }
}
