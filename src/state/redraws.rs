//! The objects that have changed since the world was last drawn. It is off, and costs nothing,
//! until a drawing is first asked for.

/// Slots of the scene, each listed once.
#[derive(Debug, Clone, Default)]
pub(crate) struct SlotList {
    is_listed: Vec<bool>,
    slots: Vec<u32>,
}

impl SlotList {
    pub(crate) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub(super) fn mark(&mut self, slot: usize) {
        self.is_listed.resize(self.is_listed.len().max(slot + 1), false);
        if !std::mem::replace(&mut self.is_listed[slot], true) {
            self.slots.push(slot as u32);
        }
    }

    /// Empties the list into `slots`, ascending.
    pub(crate) fn take(&mut self, slots: &mut Vec<u32>) {
        slots.clear();
        std::mem::swap(slots, &mut self.slots);
        slots.sort_unstable();
        slots.iter().for_each(|&slot| self.is_listed[slot as usize] = false);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Redraws {
    /// While this is off nothing is listed, and so any object may have changed.
    pub is_on: bool,
    /// Where an object has come, gone, moved or broken.
    pub objects: SlotList,
    /// Where an object's damage may have changed.
    pub damage: SlotList,
}

impl Redraws {
    #[inline]
    pub(super) fn mark_object(&mut self, slot: usize) {
        if self.is_on {
            self.objects.mark(slot);
        }
    }

    #[inline]
    pub(super) fn mark_damage(&mut self, slot: usize) {
        if self.is_on {
            self.damage.mark(slot);
        }
    }

    #[inline]
    pub(crate) fn mark_slot(&mut self, slot: usize) {
        self.mark_object(slot);
        self.mark_damage(slot);
    }
}

/// A snapshot does without it.
impl Clone for Redraws {
    fn clone(&self) -> Self {
        Self::default()
    }
}
