//! Runs frames in the way that a browser allows, and counts where they really ran.

use serde::Serialize;
use shockfront::{Backend, Engine, Hits, Query, Result, Scene, World};

use crate::host::until;

/// A fault leaves the results right, so only these counts show whether the GPU gave them.
#[derive(Default, Serialize)]
pub struct Tally {
    frames: usize,
    frames_on_gpu: usize,
    solves: usize,
    solves_on_gpu: usize,
    dispatches: usize,
    incidents: Vec<String>,
}

impl Tally {
    /// One fault can repeat in every frame.
    const MAX_INCIDENTS: usize = 8;

    /// Counts the frame that `engine` has just finished, unless it had nothing to send to its GPU.
    pub fn add(&mut self, engine: &mut Engine) {
        let incidents = engine.take_incidents();
        let stats = engine.stats();
        let was_idle = engine.backend() == Backend::Gpu
            && stats.backend == Backend::Cpu
            && incidents.is_empty();
        self.frames += usize::from(!was_idle);
        self.frames_on_gpu += usize::from(stats.backend == Backend::Gpu);
        self.solves += stats.solves;
        self.solves_on_gpu += stats.solves_on_device;
        self.dispatches += stats.device.as_ref().map_or(0, |device| device.dispatches);
        self.incidents.extend(incidents.iter().map(ToString::to_string));
        self.incidents.truncate(Self::MAX_INCIDENTS);
    }

    /// Whether this backend did the work, with no incident. A GPU may hand back single solves.
    pub fn ran_on(&self, backend: Backend) -> bool {
        let is_on_gpu =
            self.frames_on_gpu == self.frames && (self.solves == 0 || self.solves_on_gpu > 0);
        self.incidents.is_empty() && is_on_gpu == (backend == Backend::Gpu)
    }
}

/// [`Engine::evaluate`], which by itself would leave the GPU out.
pub async fn evaluate<'a>(
    engine: &'a mut Engine,
    scene: &Scene,
    queries: &[Query],
) -> Result<&'a Hits> {
    if engine.backend() == Backend::Cpu {
        return engine.evaluate(scene, queries);
    }
    let ticket = engine.submit(scene, queries)?;
    until(|| engine.is_ready(&ticket)).await;
    engine.wait(ticket)
}

/// The same for [`World::step`].
pub async fn step(world: &mut World, queries: &[Query]) -> Result<()> {
    world.submit_step(queries)?;
    until(|| world.poll_step()).await;
    world.finish_step().map(drop)
}
