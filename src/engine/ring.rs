//! Frames between `submit` and `wait`.

use std::sync::Arc;
use std::time::Duration;

use super::router::Side;
use crate::plan::Job;
use crate::{Error, Hits, Result};

/// A claim on a submitted frame's hits. Dropping it gives them up.
#[derive(Debug)]
#[must_use = "the frame's hits are given up if the ticket is dropped"]
pub struct Ticket {
    slot: usize,
    claim: Arc<()>,
}

/// One frame, with buffers that the next frame in its place reuses.
#[derive(Debug, Default)]
pub(crate) struct Slot {
    pub frame: u64,
    pub job: Job,
    /// Whether `expected` holds the reference's answer, taken before the scene could change.
    pub is_checked: bool,
    pub expected: Hits,
    /// Where the frame was sent. Its cost is charged there, even if it fell back.
    pub side: Side,
    /// For how long the frame has held up the caller.
    pub cost: Duration,
    /// Shared with the ticket, so that its count says whether the ticket is still held.
    claim: Arc<()>,
}

#[derive(Debug)]
pub(crate) struct Ring {
    pub slots: Vec<Slot>,
    capacity: usize,
}

impl Ring {
    /// The slot of calls that wait at once. It has no ticket, so they work while the ring is full.
    pub(crate) const IMMEDIATE: usize = 0;
    /// The slot that a device runs a step's hits on fragments in. It has no ticket either.
    pub(crate) const STEP: usize = 1;
    const RESERVED: usize = 2;

    pub(crate) fn new(capacity: usize) -> Self {
        let slots = std::iter::repeat_with(Slot::default).take(Self::RESERVED).collect();
        Self { slots, capacity: capacity.max(1) }
    }

    /// A slot with no ticket: the first that `is_idle`, else a new one, else the oldest.
    pub(crate) fn vacancy(&mut self, mut is_idle: impl FnMut(usize) -> bool) -> Result<usize> {
        let (mut idle, mut oldest) = (None, None);
        for (index, slot) in self.slots.iter_mut().enumerate().skip(Self::RESERVED) {
            if Arc::strong_count(&slot.claim) == 1 {
                // A dropped ticket's frame must not keep removed graphs alive.
                slot.job.clear();
                idle = idle.or(is_idle(index).then_some(index));
                oldest =
                    Some(oldest.map_or((slot.frame, index), |old| (slot.frame, index).min(old)));
            }
        }
        if idle.is_none() && self.slots.len() - Self::RESERVED < self.capacity {
            self.slots.push(Slot::default());
            return Ok(self.slots.len() - 1);
        }
        idle.or(oldest.map(|(_, index)| index)).ok_or(Error::RingFull(self.capacity))
    }

    pub(crate) fn ticket(&self, slot: usize) -> Ticket {
        Ticket { slot, claim: Arc::clone(&self.slots[slot].claim) }
    }

    pub(crate) fn slot_of(&self, ticket: &Ticket) -> Result<usize> {
        match self.slots.get(ticket.slot) {
            Some(slot) if Arc::ptr_eq(&slot.claim, &ticket.claim) => Ok(ticket.slot),
            _ => Err(Error::invalid("ticket", "it is another engine's")),
        }
    }
}
