//! The calls for rubble, and its part in each step.

use super::World;
use crate::backend::Blocking;
use crate::engine::RubbleRun;
use crate::error::require_finite;
use crate::math::float_mode;
use crate::rubble::{Blast, Body, Rubble, StepInput};
use crate::{Engine, GraphId, Result, RubbleLanding, RubbleSettings, RubbleSlots, RubbleView};

impl World {
    /// What [`Self::set_rubble`] was last given.
    pub fn rubble_settings(&self) -> Option<RubbleSettings> {
        self.state.rubble.settings
    }

    /// Every piece as the last step left it, or `None` without rubble. On a GPU this reads them back.
    ///
    /// # Errors
    /// This thread's floating-point mode is not the default.
    pub fn rubble(&mut self) -> Result<Option<RubbleView<'_>>> {
        Ok(self.rubble_run()?.map(|(run, engine)| RubbleView(run.fetched(engine))))
    }

    /// Which fragment each piece is, or `None` without rubble. It reads nothing from a GPU.
    pub fn rubble_slots(&self) -> Option<RubbleSlots<'_>> {
        self.rubble.as_ref().map(|run| RubbleSlots(run.peek()))
    }

    /// The [packed pieces](crate::PackedRubble) by slot, for a game's passes on a shared device. It is
    /// `None` unless they were last moved on the GPU, and may be another buffer after each step.
    #[cfg(feature = "gpu")]
    pub fn rubble_buffer_wgpu30(&self) -> Option<&wgpu::Buffer> {
        self.rubble.as_ref()?.buffer(&self.engine)
    }

    /// Whether a GPU has finished with the last step's rubble. It never waits. Once it has, the next
    /// step and [`Self::rubble_landings`] do not wait for that either.
    pub fn poll_rubble(&mut self) -> bool {
        // In the wrong mode the work is left for a call that can refuse.
        self.rubble_run().ok().flatten().is_none_or(|(run, engine)| run.poll(engine, Blocking::No))
    }

    /// The pieces that hit something hard in the last step, for sound and dust. Of very many, it has
    /// about 256 of the hardest.
    ///
    /// # Errors
    /// This thread's floating-point mode is not the default.
    pub fn rubble_landings(&mut self) -> Result<&[RubbleLanding]> {
        Ok(self.rubble_run()?.map_or(&[], |(run, engine)| &run.reported(engine).landings))
    }

    /// The pieces that the last step had to work on. With none, rubble costs nothing until it is disturbed.
    ///
    /// # Errors
    /// This thread's floating-point mode is not the default.
    pub fn rubble_in_motion(&mut self) -> Result<usize> {
        Ok(self.rubble_run()?.map_or(0, |(run, engine)| run.reported(engine).active as usize))
    }

    /// How deep the rubble lies on the floor under a point. On a GPU this waits for one number.
    ///
    /// # Errors
    /// The point is not finite, or this thread's floating-point mode is not the default.
    pub fn heap_height(&mut self, point: impl Into<[f32; 3]>) -> Result<f32> {
        let point = point.into();
        require_finite("point", &point)?;
        Ok(self.rubble_run()?.map_or(0.0, |(run, engine)| run.heap_height(engine, point)))
    }

    /// Says that [`Self::rubble`] will follow the next step. A browser cannot wait for the pieces
    /// then, and would replay every tick on the host.
    #[cfg(feature = "level")]
    pub(crate) fn expect_rubble_read(&mut self) {
        if let Some(run) = &mut self.rubble {
            run.expect_read();
        }
    }

    /// Any call on it may have to cut tiles, which takes floats.
    fn rubble_run(&mut self) -> Result<Option<(&mut RubbleRun, &mut Engine)>> {
        let Some(run) = &mut self.rubble else { return Ok(None) };
        float_mode::require_default().map(|()| Some((&mut **run, &mut self.engine)))
    }

    pub(super) fn replace_rubble(&mut self, rubble: Option<Rubble>) {
        let new = rubble.map(|rubble| Box::new(RubbleRun::new(rubble)));
        if let Some(old) = std::mem::replace(&mut self.rubble, new) {
            old.leave_device(&mut self.engine);
        }
    }

    /// Starts, ends or adjusts the simulation, after its settings or gravity may have changed.
    pub(super) fn follow_rubble_settings(&mut self) {
        let gravity = self.state.statics.gravity;
        match (self.state.rubble.settings, &mut self.rubble) {
            (None, _) => self.replace_rubble(None),
            (Some(settings), None) => {
                self.replace_rubble(Some(Rubble::new(settings, gravity, self.state.scene())));
            }
            (Some(settings), Some(run)) => {
                if !run.reported(&mut self.engine).adjust(settings, gravity) {
                    self.rebuild_rubble(None);
                }
            }
        }
    }

    /// Puts the pieces on a new grid, but for those of a graph that is going.
    pub(super) fn rebuild_rubble(&mut self, going: Option<GraphId>) {
        let Some((run, settings)) = self.rubble.as_mut().zip(self.state.rubble.settings) else {
            return;
        };
        if going.is_none_or(|graph| run.peek().has_shapes_of(graph)) {
            let (gravity, scene) = (self.state.statics.gravity, self.state.scene());
            let new = run.fetched(&mut self.engine).rebuilt(settings, gravity, scene, going);
            self.replace_rubble(Some(new));
        }
    }

    /// Notes what rubble needs of the world as a step finds it.
    pub(super) fn begin_rubble(&mut self, blasts: Vec<Blast>) {
        self.rubble_input = self.rubble.is_some().then(|| {
            let mut slots = Vec::new();
            self.state.rubble.moved.take(&mut slots);
            let bodies = slots.into_iter().map(|slot| (slot, Body::at(self.state.scene(), slot)));
            StepInput { bodies: bodies.collect(), blasts, time_step: self.state.time_step.0 }
        });
    }

    /// Follows a step's commit.
    pub(super) fn step_rubble(&mut self) {
        if let Some((run, mut input)) = self.rubble.as_mut().zip(self.rubble_input.take()) {
            let (changes, scene) = (&self.step.get().changes, self.state.scene());
            changes.list_bodies(scene, |id| run.peek().body(id), &mut input.bodies);
            run.step(&mut self.engine, input, changes.debris(), scene);
        }
    }
}
