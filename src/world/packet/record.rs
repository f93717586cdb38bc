//! Starts and ends the log that a step's packet is written from.

use super::{Recording, settings};
use crate::rubble::Blast;
use crate::state::State;
use crate::step::PacketHeader;
use crate::world::hash::structure_without;
use crate::{Result, World};

impl World {
    /// Makes each later step have a [packet](Self::packet), or stops that. The copies must have what
    /// the world has now. It stays as it is through [`restore`](Self::restore) and [`load`](Self::load).
    ///
    /// # Errors
    /// A step is in flight and this thread's floating-point mode keeps it from finishing.
    pub fn record_packets(&mut self, is_on: bool) -> Result<()> {
        self.complete_step()?;
        self.state.log = is_on.then(|| self.state.log.take().unwrap_or_default());
        Ok(())
    }
}

impl Recording {
    /// Takes the log, if the world keeps one, for a step that has yet to change the world.
    pub(in crate::world) fn close(state: &mut State, blasts: &[Blast]) -> Option<Self> {
        let log = std::mem::take(state.log.as_mut()?);
        let settings = settings::write(state.scene(), log.settings.values());
        let (frame, seed, structure) = (state.frame, state.seed, structure_without(state, &[]));
        let header = PacketHeader { frame, seed, structure, settings, blasts: blasts.to_vec() };
        Some(Self { header, edits: log.edits })
    }
}
