//! The objects that have changed since the world was last drawn. It is off, and costs nothing,
//! until a drawing is first asked for.

use crate::arena::SlotList;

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
