//! Waiting for a step in flight, or giving it up.

use std::sync::MutexGuard;

use super::{Flight, World};
use crate::backend::Blocking;
use crate::clock::Instant;
use crate::math::float_mode;
use crate::state::State;
use crate::step::{Stage, Step};
use crate::{Engine, Error, Result};

impl World {
    /// Whether a step has been submitted and not collected.
    pub fn has_step_in_flight(&self) -> bool {
        self.flight != Flight::None
    }

    pub(super) fn require_no_step(&self) -> Result<()> {
        if self.has_step_in_flight() { Err(Error::StepInFlight) } else { Ok(()) }
    }

    /// Waits for a step in flight, if there is one, and commits it.
    pub(super) fn complete_step(&mut self) -> Result<()> {
        if matches!(self.flight, Flight::None | Flight::Committed) {
            return Ok(());
        }
        float_mode::require_default()?;
        let (Self { engine, step, flight, .. }, start) = (&mut *self, Instant::now());
        if *flight == Flight::OnDevice {
            step.get().advance(Stage::Await { engine, blocking: Blocking::Yes })?;
            step.get().advance(Stage::Run)?;
        } else {
            step.finish(engine.threads());
        }
        step.get().work.cost += start.elapsed();
        self.commit_step()?;
        (self.flight, self.damaged_by_graph) = (Flight::Committed, None);
        Ok(())
    }

    /// Lets a step that has run change the world.
    pub(super) fn commit_step(&mut self) -> Result<()> {
        let Self { state, engine, step, .. } = self;
        step.get().advance(Stage::Commit { state, engine })?;
        self.step_rubble();
        Ok(())
    }

    /// The state, the engine and the damage, with no step under way.
    pub(super) fn settled(&mut self) -> Result<(&mut State, &mut Engine, MutexGuard<'_, Step>)> {
        self.complete_step()?;
        Ok((&mut self.state, &mut self.engine, self.step.get()))
    }

    /// Gives up a step in flight. The damage is left half dealt, and must be replaced.
    pub(super) fn abandon_step(&mut self) {
        self.step.cancel();
        let mut step = self.step.get();
        self.engine.abandon_step(&mut step.work);
        step.discard();
        (self.flight, self.recording, self.rubble_input) = (Flight::None, None, None);
    }
}
