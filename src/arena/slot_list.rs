//! The slots of an arena that have changed.

/// Each slot is listed once.
#[derive(Debug, Clone, Default)]
pub(crate) struct SlotList {
    is_listed: Vec<bool>,
    slots: Vec<u32>,
}

impl SlotList {
    pub(crate) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    #[inline]
    pub(crate) fn mark(&mut self, slot: usize) {
        self.is_listed.resize(self.is_listed.len().max(slot + 1), false);
        if !std::mem::replace(&mut self.is_listed[slot], true) {
            self.slots.push(slot as u32);
        }
    }

    /// Empties the list, and shows `visit` each slot in the order that they were marked.
    pub(crate) fn drain(&mut self, mut visit: impl FnMut(u32)) {
        for slot in self.slots.drain(..) {
            self.is_listed[slot as usize] = false;
            visit(slot);
        }
    }

    /// Empties the list into `slots`, ascending.
    pub(crate) fn take(&mut self, slots: &mut Vec<u32>) {
        slots.clear();
        self.drain(|slot| slots.push(slot));
        slots.sort_unstable();
    }
}
