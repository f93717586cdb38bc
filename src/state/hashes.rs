//! Hashes of a list's entries, kept so that only those that have changed are hashed again.
//! They are empty, and cost nothing, until a hash is first asked for.

use crate::arena::Arena;

const STALE: u64 = 0;

#[derive(Debug, Clone, Default)]
pub(crate) struct Hashes {
    pub graphs: ArenaHashes,
    /// An object's handle, placement and layers, which change often and are quick to hash.
    pub objects: ArenaHashes,
    /// The rest of an object.
    pub contents: SlotHashes,
    /// An object's handle, graph, fragments and broken bonds, for packets.
    pub structure: SlotHashes,
}

impl Hashes {
    pub(super) fn is_in_use(&self) -> bool {
        self.contents.is_in_use() || self.structure.is_in_use()
    }

    /// Notes that an object has come into a slot, or has left it.
    #[inline]
    pub(super) fn mark_slot(&mut self, slot: usize) {
        self.objects.slots.mark(slot);
        self.contents.mark(slot);
        self.structure.mark(slot);
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct SlotHashes {
    /// Those past the end have never been hashed.
    hashes: Vec<u64>,
    stale: Vec<u32>,
    sum: u64,
}

impl SlotHashes {
    pub(super) fn is_in_use(&self) -> bool {
        !self.hashes.is_empty()
    }

    /// Notes that an entry has changed.
    #[inline]
    pub(super) fn mark(&mut self, slot: usize) {
        if let Some(hash) = self.hashes.get_mut(slot).filter(|hash| **hash != STALE) {
            self.sum = self.sum.wrapping_sub(std::mem::replace(hash, STALE));
            self.stale.push(slot as u32);
        }
    }

    /// The entries of a list of this length that [`Self::total`] would hash.
    pub(crate) fn stale(&self, len: usize) -> impl Iterator<Item = u32> {
        let marked = self.stale.iter().copied().filter(move |&slot| (slot as usize) < len);
        marked.chain(self.hashes.len() as u32..len as u32)
    }

    /// A hash of the whole list. `hash_of` must mix the slot into what it returns.
    pub(crate) fn total(&mut self, len: usize, mut hash_of: impl FnMut(u32) -> u64) -> u64 {
        let gone = self.hashes.drain(len.min(self.hashes.len())..);
        self.sum = gone.fold(self.sum, u64::wrapping_sub);
        let new = self.hashes.len() as u32..len as u32;
        self.hashes.resize(len, STALE);
        for slot in self.stale.drain(..).filter(|&slot| (slot as usize) < len).chain(new) {
            self.hashes[slot as usize] = hash_of(slot).max(STALE + 1);
            self.sum = self.sum.wrapping_add(self.hashes[slot as usize]);
        }
        self.sum
    }
}

/// The same for an arena's slots and its list of free ones.
#[derive(Debug, Clone, Default)]
pub(crate) struct ArenaHashes {
    pub slots: SlotHashes,
    pub free: SlotHashes,
}

impl ArenaHashes {
    /// Call it straight after this many removals.
    pub(super) fn mark_removals<T>(&mut self, arena: &Arena<T>, count: usize) {
        for (at, &slot) in arena.parts().1.iter().enumerate().rev().take(count) {
            self.slots.mark(slot as usize);
            self.free.mark(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marked_and_new_entries_are_hashed_again() {
        let mut hashes = SlotHashes::default();
        assert_eq!(hashes.total(1000, |_| 2), 2000);
        [7, 7, 999, 5000].into_iter().for_each(|slot| hashes.mark(slot));
        let mut asked = Vec::new();
        let total = hashes.total(1001, |slot| {
            asked.push(slot);
            3
        });
        assert_eq!((total, asked), (2005, vec![7, 999, 1000]));
        hashes.mark(999);
        assert_eq!(hashes.total(10, |_| unreachable!()), 21);
    }
}
