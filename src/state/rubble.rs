//! The state that rubble follows. The pieces themselves are the engine's to run.

use crate::RubbleSettings;
use crate::arena::SlotList;

#[derive(Debug, Clone, Default)]
pub(crate) struct RubbleState {
    pub settings: Option<RubbleSettings>,
    /// The slots whose objects calls have added, moved or removed since a step last began.
    pub moved: SlotList,
}

impl RubbleState {
    #[inline]
    pub(crate) fn mark(&mut self, slot: u32) {
        if self.settings.is_some() {
            self.moved.mark(slot as usize);
        }
    }
}
