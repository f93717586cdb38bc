//! A step's pairs as numbers that sort by object.

use super::grid::Cells;

/// In a number: the rest of it is the object's cells.
const IN_GRID: u32 = 1 << 31;
/// Fewer entries than this are sorted sooner by comparing them.
const MIN_TO_COUNT: usize = 256;
const MAX_DIGIT_BITS: u32 = 9;

/// An object's slot above a number: a query's position, past those one of the caller's extras, or
/// past all the object's cells in the grid of blasts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SlotEntry(u64);

impl SlotEntry {
    pub(super) fn new(slot: u32, number: usize) -> Self {
        Self(u64::from(slot) << 32 | number as u64)
    }

    pub(super) fn in_grid(slot: u32, cells: Cells) -> Self {
        Self::new(slot, (IN_GRID | cells.to_bits()) as usize)
    }

    #[inline]
    pub(crate) fn cells(self) -> Option<Cells> {
        self.number().checked_sub(IN_GRID).map(Cells::from_bits)
    }

    #[inline]
    pub(crate) fn slot(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub(crate) fn number(self) -> u32 {
        self.0 as u32
    }
}

/// Sorts entries whose numbers ascend already, and whose slots are below `slot_count`.
pub(super) fn sort_by_slot(
    entries: &mut Vec<SlotEntry>,
    slot_count: usize,
    scratch: &mut Vec<SlotEntry>,
) {
    if entries.len() < MIN_TO_COUNT {
        return entries.sort_unstable();
    }
    let bits = slot_count.next_power_of_two().ilog2().max(1);
    let digit_bits = bits.div_ceil(bits.div_ceil(MAX_DIGIT_BITS));
    scratch.resize(entries.len(), entries[0]);
    for shift in (0..bits).step_by(digit_bits as usize) {
        let digit = |entry: &SlotEntry| (entry.slot() >> shift) as usize & ((1 << digit_bits) - 1);
        let mut places = [0_u32; 1 << MAX_DIGIT_BITS];
        entries.iter().for_each(|entry| places[digit(entry)] += 1);
        places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
        for entry in entries.iter() {
            let place = &mut places[digit(entry)];
            scratch[*place as usize] = *entry;
            *place += 1;
        }
        std::mem::swap(entries, scratch);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Random;

    #[test]
    fn entries_ascend_whatever_their_count_and_the_number_of_slots() {
        let (random, scratch) = (&mut Random::new(1), &mut Vec::new());
        for slots in [1, 2, 512, 513, 10_000, 1 << 18, (1 << 18) + 1, u32::MAX as usize / 2] {
            for count in [0, MIN_TO_COUNT - 1, MIN_TO_COUNT, 3000] {
                let slot =
                    |random: &mut Random| [slots - 1, random.below(slots)][random.below(9).min(1)];
                let mut entries: Vec<_> =
                    (0..count).map(|number| SlotEntry::new(slot(random) as u32, number)).collect();
                let mut expected = entries.clone();
                expected.sort_unstable();
                sort_by_slot(&mut entries, slots, scratch);
                assert_eq!(entries, expected);
            }
        }
    }
}
