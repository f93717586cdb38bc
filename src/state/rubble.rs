//! The state that rubble follows. The pieces themselves are the engine's to run.

use crate::RubbleSettings;

#[derive(Debug, Clone, Default)]
pub(crate) struct RubbleState {
    pub settings: Option<RubbleSettings>,
    /// The slots whose objects calls have added, moved or removed since a step last began.
    moved: Vec<u32>,
}

impl RubbleState {
    #[inline]
    pub(crate) fn mark(&mut self, slot: u32) {
        if self.settings.is_some() {
            // Repeats go before the list grows, so it stays short however long no step is taken.
            if self.moved.len() == self.moved.capacity() {
                self.moved = self.take_moved();
                self.moved.reserve(self.moved.len());
            }
            self.moved.push(slot);
        }
    }

    /// Ascending.
    pub(crate) fn take_moved(&mut self) -> Vec<u32> {
        self.moved.sort_unstable();
        self.moved.dedup();
        std::mem::take(&mut self.moved)
    }
}
