//! The calls that take a step: at once, or while the game goes on.

use super::packet::Recording;
use super::{Flight, World};
use crate::backend::Blocking;
use crate::clock::Instant;
use crate::math::float_mode;
use crate::rubble::Blast;
use crate::state::BondDamage;
use crate::step::{Batch, Stage, require_few_bonds};
use crate::{Changes, Error, Event, Hit, Query, Result};

impl World {
    /// Deals each query's damage, carries out what was asked for since the last step, and returns
    /// what broke. The order of the queries makes no difference. A browser cannot wait for a GPU,
    /// so there it runs on the CPU: use [`submit_step`](Self::submit_step).
    ///
    /// # Errors
    /// Those of [`Engine::evaluate`](crate::Engine::evaluate), the step is past
    /// [`Limits::step_bonds`](crate::Limits::step_bonds), or a step is in flight. The world is then
    /// unchanged.
    pub fn step(&mut self, queries: &[Query]) -> Result<&Changes> {
        self.take_step(Batch { queries, replaced: None })
    }

    /// A [step](Self::step) in which `policy` says what damage each hit on a bond deals, in place
    /// of the query's damage times the severity. Thresholds, toughness, crushing and pushes are as usual.
    ///
    /// # Errors
    /// As for [`Self::step`].
    pub fn step_with(
        &mut self,
        queries: &[Query],
        mut policy: impl FnMut(Hit) -> f32,
    ) -> Result<&Changes> {
        self.require_no_step()?;
        let is_checked = self.engine.checks_next_step();
        let hits = self.engine.evaluate_checked(self.state.scene(), queries, is_checked)?;
        require_few_bonds(&self.state, hits, std::iter::empty())?;
        let dealt = hits.iter().filter_map(|hit| {
            let damage = Some(policy(hit)).filter(|&damage| damage > 0.0)?.min(f32::MAX);
            let Hit { object, bond, query, .. } = hit;
            Some(BondDamage { object, bond, damage, query: Some(query as u32) })
        });
        let damage: Vec<_> = self.state.pending.damage.iter().copied().chain(dealt).collect();
        self.take_step(Batch { queries, replaced: Some(&damage) })
    }

    /// Starts a [step](Self::step) and returns without waiting for it. It runs on the GPU or on
    /// another thread, and gives exactly the changes that `step` would have given now.
    ///
    /// Until it is collected, the world reads as it did before, and every call counts as made
    /// straight after the step. These never wait for it: all that take `&self` but
    /// [`damaged_bonds`](Self::damaged_bonds),
    /// [`move_object`](Self::move_object), [`set_layers`](Self::set_layers),
    /// [`add_graph`](Self::add_graph), [`set_seed`](Self::set_seed),
    /// [`set_budget`](Self::set_budget), [`damage_bond`](Self::damage_bond), [`sever`](Self::sever),
    /// [`report_force`](Self::report_force), [`apply_force`](Self::apply_force),
    /// [`set_stress_settings`](Self::set_stress_settings), [`evaluate`](Self::evaluate),
    /// [`drawing`](Self::drawing),
    /// [`cast_rays`](Self::cast_rays), [`exposures`](Self::exposures) and [`engine_mut`](Self::engine_mut).
    /// [`restore`](Self::restore) and [`load`](Self::load) give
    /// the step up. Another step is an error. Any other call first waits for the step and lets it
    /// change the world; its results are still there to collect.
    ///
    /// ```
    /// # use shockfront::{Backend, Engine, Query, World};
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// world.submit_step(&[Query::radial([0.0; 3], 1.0, 4.0)])?;
    /// // Rendering goes here.
    /// let changes = world.finish_step()?;
    /// # assert!(changes.is_empty());
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::step`]. Every error that the queries can cause comes from this call.
    pub fn submit_step(&mut self, queries: &[Query]) -> Result<()> {
        self.require_no_step()?;
        self.draw_cracks_before_flight();
        let (Self { state, engine, step, .. }, start) = (&mut *self, Instant::now());
        let (mut step, batch) = (step.get(), Batch { queries, replaced: None });
        step.advance(Stage::Plan { state, engine, batch, blocking: Blocking::No })?;
        step.work.cost = start.elapsed();
        drop(step);
        state.defer_requests();
        (self.flight, self.recording) =
            (Flight::OnDevice, self.close_step(self.blasts_of(queries)));
        self.go_on_in_background();
        Ok(())
    }

    /// Moves a submitted step on, and says whether it can be collected without waiting. It never
    /// waits itself. If no other thread has begun the host's work within about a frame, collecting
    /// does that work.
    pub fn poll_step(&mut self) -> bool {
        // In the wrong mode the step is left for `finish_step` to refuse.
        if self.flight == Flight::OnDevice && float_mode::require_default().is_ok() {
            let (mut step, start) = (self.step.get(), Instant::now());
            _ = step.advance(Stage::Await { engine: &mut self.engine, blocking: Blocking::No });
            step.work.cost += start.elapsed();
            drop(step);
            if !self.go_on_in_background() {
                return false;
            }
        }
        self.poll_rubble() && !self.step.is_busy()
    }

    /// Waits for the submitted step, and returns what broke.
    ///
    /// # Errors
    /// No step is in flight.
    pub fn finish_step(&mut self) -> Result<&Changes> {
        if self.flight == Flight::None {
            return Err(Error::NoStepInFlight);
        }
        self.complete_step()?;
        self.flight = Flight::None;
        let recording = self.recording.take();
        Ok(self.collect(recording))
    }

    /// What the latest step did. Unlike the borrow that the step returned, this one lets the world be
    /// read meanwhile. Restoring or loading empties it.
    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The events of [`Self::changes`].
    pub fn events(&self) -> &[Event] {
        &self.changes
    }

    /// Makes a committed step's changes the world's.
    pub(super) fn collect(&mut self, recording: Option<Recording>) -> &mut Changes {
        std::mem::swap(&mut self.changes, &mut self.step.get().changes);
        if let Some(Recording { header, edits }) = recording {
            (self.changes.header, self.changes.edits) = (Some(header), edits);
        }
        self.damaged_by_graph = None;
        &mut self.changes
    }

    fn take_step(&mut self, batch: Batch) -> Result<&Changes> {
        self.require_no_step()?;
        let (Self { state, engine, step, changes, .. }, start) = (&mut *self, Instant::now());
        let (mut step, blocking) = (step.get(), Blocking::Yes);
        step.advance(Stage::Plan { state, engine, batch, blocking })?;
        step.advance(Stage::Await { engine, blocking })?;
        // The step borrows the last one's lists, so that there is only one set of them.
        std::mem::swap(changes, &mut step.changes);
        step.advance(Stage::Run)?;
        step.work.cost = start.elapsed();
        drop(step);
        let recording = self.close_step(self.blasts_of(batch.queries));
        self.commit_step()?;
        Ok(self.collect(recording))
    }

    /// Only rubble needs them, here or on a remote copy.
    fn blasts_of(&self, queries: &[Query]) -> Vec<Blast> {
        let is_wanted = self.rubble.is_some() || self.state.log.is_some();
        if is_wanted { Blast::among(queries) } else { Vec::new() }
    }

    /// Takes what has been done since the last step, for one that can no longer fail.
    pub(super) fn close_step(&mut self, blasts: Vec<Blast>) -> Option<Recording> {
        let recording = Recording::close(&mut self.state, &blasts);
        self.begin_rubble(blasts);
        recording
    }

    /// Hands the host's work to another thread, unless a device still owes the step something.
    fn go_on_in_background(&mut self) -> bool {
        let mut step = self.step.get();
        if step.is_on_device() {
            return false;
        }
        step.keep_sums();
        drop(step);
        self.flight = Flight::OnHost;
        self.step.start(self.engine.threads());
        true
    }
}
