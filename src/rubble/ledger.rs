//! Which fragment each slot holds, and which must fade to make room. The host knows this without
//! reading a device.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::chunks::Chunks;
use super::shapes::Measure;
use crate::ObjectId;
use crate::arena::Arena;

/// In 256ths of a second, as all times here are.
const FADE_TIME: u64 = 256;
/// Choosing what fades goes through every piece, so it frees this share of the capacity to spare.
const SPARE_SHARE: usize = 64;

/// What the pieces of one object have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub object: ObjectId,
    pub scale_bits: u32,
    pub material_id: Option<u32>,
}

impl Origin {
    pub(crate) fn scale(&self) -> f32 {
        f32::from_bits(self.scale_bits)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Record {
    /// One more than its origin's place, or 0 in a free slot.
    origin: u32,
    pub shape: u32,
    /// The low bits of the time.
    pub birth: u32,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Ledger {
    pub records: Chunks<Record>,
    /// Each with the number of its pieces.
    origins: Arena<(Origin, u32)>,
    places: HashMap<Origin, u32>,
    /// The origin that was last given a piece, as the next mostly has the same.
    last: Option<(Origin, u32)>,
    /// Under `slots`.
    free: Vec<u32>,
    pub slots: usize,
    /// (when it is gone, slot).
    pub fading: BTreeSet<(u64, u32)>,
    pub now: u64,
}

/// The slots that a capacity may fill, with fading pieces.
pub(crate) fn slots_for(capacity: u32) -> usize {
    (capacity + capacity.div_ceil(8)) as usize
}

impl Ledger {
    /// With those that are fading.
    pub(super) fn count(&self) -> usize {
        self.slots - self.free.len()
    }

    pub(super) fn origin(&self, record: &Record) -> Option<Origin> {
        Some(self.origins.at(record.origin.checked_sub(1)?)?.1.0)
    }

    /// Frees the slots that have faded by the end of this time.
    pub(super) fn pass(&mut self, elapsed: i32) {
        self.now += elapsed as u64;
        while let Some(&(_, slot)) = self.fading.first().filter(|(until, _)| *until <= self.now) {
            self.fading.pop_first();
            self.release(slot);
        }
    }

    pub(super) fn release(&mut self, slot: u32) {
        if self.clear(slot) {
            self.free.push(slot);
        }
    }

    fn clear(&mut self, slot: u32) -> bool {
        let Some(place) = std::mem::take(self.records.get_mut(slot)).origin.checked_sub(1) else {
            return false;
        };
        let left = self.origins.at_mut(place).map(|(_, count)| {
            *count -= 1;
            *count
        });
        if let Some((key, &(origin, _))) = self.origins.at(place).filter(|_| left == Some(0)) {
            self.places.remove(&origin);
            self.origins.remove(key);
            self.last = None;
        }
        true
    }

    /// Gives a slot that has a piece another, born now.
    pub(super) fn replace(&mut self, slot: u32, origin: Origin, shape: u32) {
        self.clear(slot);
        self.fill(slot, origin, shape, self.now as u32);
    }

    /// The slot must be one that [`Self::make_room`] or [`Self::add_slot`] gave.
    pub(super) fn fill(&mut self, slot: u32, origin: Origin, shape: u32, birth: u32) {
        let place = match self.last.filter(|&(last, _)| last == origin) {
            Some((_, place)) => place,
            None => *(self.places.entry(origin))
                .or_insert_with(|| self.origins.insert((origin, 0)).index),
        };
        self.last = Some((origin, place));
        if let Some((_, count)) = self.origins.at_mut(place) {
            *count += 1;
        }
        *self.records.get_mut(slot) = Record { origin: place + 1, shape, birth };
    }

    pub(super) fn add_slot(&mut self) -> u32 {
        self.slots += 1;
        self.records.grow(self.slots);
        self.slots as u32 - 1
    }

    pub(super) fn add_free_slot(&mut self) {
        let slot = self.add_slot();
        self.free.push(slot);
    }

    /// Returns the slots that begin to fade, and those for this many new pieces, which are no more
    /// than the capacity.
    pub(super) fn make_room(
        &mut self,
        new: usize,
        capacity: u32,
        measures: &[Measure],
    ) -> (Vec<u32>, Vec<u32>) {
        let over = (self.count() + new).saturating_sub(self.fading.len() + capacity as usize);
        let mut fades = match over {
            0 => Vec::new(),
            _ => self.least_wanted(over + capacity as usize / SPARE_SHARE, measures),
        };
        let until = self.now + FADE_TIME;
        self.fading.extend(fades.iter().map(|&slot| (until, slot)));

        // With no slot to spare, a fade is cut short.
        let short = (self.count() + new).saturating_sub(slots_for(capacity)).min(new);
        let cut = std::iter::from_fn(|| self.fading.pop_first()).take(short);
        let mut slots = Vec::from_iter(cut.map(|(_, slot)| slot));
        slots.iter().for_each(|&slot| _ = self.clear(slot));
        fades.retain(|&slot| self.records.get(slot).origin != 0);
        if slots.len() < new {
            // The lowest first, so that the slots that are used stay close together.
            self.free.sort_by_key(|&slot| Reverse(slot));
        }
        while slots.len() < new {
            slots.push(self.free.pop().unwrap_or_else(|| self.add_slot()));
        }
        (fades, slots)
    }

    /// Up to so many of the pieces that are not fading, by age over size.
    fn least_wanted(&self, count: usize, measures: &[Measure]) -> Vec<u32> {
        let mut is_fading = vec![false; self.records.len()];
        self.fading.iter().for_each(|&(_, slot)| is_fading[slot as usize] = true);
        let staying = self.records.iter().filter(|&(slot, _)| !is_fading[slot as usize]);
        let mut ranked = Vec::from_iter(staying.filter_map(|(slot, record)| {
            let size = measures.get(record.shape as usize)?.radius * self.origin(record)?.scale();
            let age = (self.now as u32).wrapping_sub(record.birth) as f32 + FADE_TIME as f32;
            Some(((size.max(1e-20) / age).to_bits(), slot))
        }));
        if count < ranked.len() {
            ranked.select_nth_unstable(count);
            ranked.truncate(count);
        }
        let mut slots = Vec::from_iter(ranked.into_iter().map(|(_, slot)| slot));
        slots.sort_unstable();
        slots
    }
}
