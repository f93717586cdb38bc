//! The choice of backend, frames in flight, fallback and verification.

mod config;
mod incident;
#[cfg_attr(not(feature = "gpu"), path = "no_offload.rs")]
mod offload;
#[cfg(feature = "gpu")]
mod residency;
mod ring;
#[cfg(feature = "gpu")]
mod router;
mod stats;
#[cfg(feature = "gpu")]
mod step;
pub(crate) mod store;
#[cfg(feature = "gpu")]
pub(crate) mod wgpu30;

use std::time::Duration;

pub use config::{Backend, Config};
pub use incident::Incident;
use offload::Offload;
use ring::Ring;
pub use ring::Ticket;
#[cfg(feature = "gpu")]
pub(crate) use router::Side;
pub use stats::FrameStats;

use crate::backend::cpu::Cpu;
use crate::backend::{Blocking, Delivery, reference};
use crate::clock::Instant;
use crate::plan::Planner;
use crate::{Error, Fault, Hits, Mismatch, Query, Result, Scene};

/// Evaluates batches of queries against a scene.
///
/// If the GPU fails, the frames that it had run on the CPU with the same results, and
/// [`take_incidents`](Self::take_incidents) says so.
#[derive(Debug)]
pub struct Engine {
    config: Config,
    frames: u64,
    planner: Planner,
    pub(crate) cpu: Cpu,
    offload: Offload,
    ring: Ring,
    hits: Hits,
    stats: FrameStats,
}

impl Engine {
    /// Starts an engine from a [`Config`] or just a [`Backend`].
    ///
    /// # Errors
    /// [`Backend::Gpu`] was asked for and cannot run. The other backends always start.
    pub fn new(config: impl Into<Config>) -> Result<Self> {
        Self::build(config.into(), Offload::open)
    }

    fn build(
        config: Config,
        open: impl FnOnce(&mut Offload, &Config) -> Result<()>,
    ) -> Result<Self> {
        let mut offload = Offload::default();
        match (open(&mut offload, &config), config.backend) {
            (Err(error), Backend::Gpu) => return Err(error),
            (Err(Error::Unavailable(reason)), Backend::Auto) => offload.status = reason,
            _ => {}
        }
        let cpu = Cpu::new(config.simd, config.threads);
        Ok(Self {
            frames: 0,
            planner: Planner::new(cpu.simd.level),
            cpu,
            offload,
            ring: Ring::new(config.frames_in_flight),
            hits: Hits::default(),
            stats: FrameStats::default(),
            config,
        })
    }

    /// The backend in use: [`Backend::Cpu`] if a GPU is missing or retired, and [`Backend::Auto`]
    /// while frames are being shared between the two.
    pub fn backend(&self) -> Backend {
        match self.config.backend {
            Backend::Auto | Backend::Gpu if !self.offload.is_open() => Backend::Cpu,
            backend => backend,
        }
    }

    /// One line for a log: the backend in use, its hardware, and why it was chosen.
    pub fn description(&self) -> String {
        let cpu = format!("cpu ({}, {} threads)", self.cpu.simd, self.cpu.pool.size());
        let gpu = &self.offload.status;
        match self.backend() {
            Backend::Reference => "reference (brute force)".into(),
            Backend::Gpu => gpu.clone(),
            Backend::Auto => format!("auto, the faster for each frame of {cpu} and {gpu}"),
            Backend::Cpu if gpu.is_empty() => cpu,
            Backend::Cpu => format!("{cpu}: {gpu}"),
        }
    }

    /// Evaluates one frame's queries, and waits for their hits.
    ///
    /// # Errors
    /// A query has a number that is not finite or a stale handle, a spread names no object, or the
    /// frame goes past one of the scene's [`Limits`](crate::Limits).
    pub fn evaluate(&mut self, scene: &Scene, queries: &[Query]) -> Result<&Hits> {
        if self.backend() == Backend::Cpu && self.cpu.should_stream(queries.len()) {
            let pairs = self.cpu.stream(scene, queries, &mut self.hits)?;
            self.open_frame(Ring::IMMEDIATE, scene, queries)?;
            self.stats = FrameStats { backend: Backend::Cpu, pairs, device: None };
            return Ok(self.verified(Ring::IMMEDIATE));
        }
        self.plan(Ring::IMMEDIATE, scene, queries)?;
        self.start(Ring::IMMEDIATE, Delivery::Host);
        self.finish(Ring::IMMEDIATE)
    }

    /// Starts a frame and returns without waiting for it. Its hits are those of the scene as it is
    /// now, whatever is moved or removed afterwards.
    ///
    /// ```
    /// # use shockfront::{Backend, Engine, Query, Scene};
    /// # let (scene, mut engine) = (Scene::new(), Engine::new(Backend::Cpu)?);
    /// let ticket = engine.submit(&scene, &[Query::radial([0.0; 3], 1.0, 4.0)])?;
    /// // The rest of the game's frame goes here.
    /// let hits = engine.wait(ticket)?;
    /// # assert!(hits.is_empty());
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::RingFull`] if [`Config::frames_in_flight`] tickets are out, and those of
    /// [`evaluate`](Self::evaluate).
    pub fn submit(&mut self, scene: &Scene, queries: &[Query]) -> Result<Ticket> {
        let slot = self.enqueue(scene, queries, Delivery::Host)?;
        Ok(self.ring.ticket(slot))
    }

    /// Whether [`wait`](Self::wait) would return without waiting for a device. A frame on the CPU
    /// is always ready, and is worked out in `wait`.
    pub fn is_ready(&mut self, ticket: &Ticket) -> bool {
        let Ok(index) = self.ring.slot_of(ticket) else { return true };
        let (slot, start) = (&mut self.ring.slots[index], Instant::now());
        let busy = self.offload.is_busy(index, &slot.job);
        slot.cost += start.elapsed();
        !busy
    }

    /// A submitted frame's hits. Tickets may be redeemed in any order.
    ///
    /// # Errors
    /// The ticket is another engine's, or the frame has more hits than the scene's limit.
    pub fn wait(&mut self, ticket: Ticket) -> Result<&Hits> {
        self.finish(self.ring.slot_of(&ticket)?)
    }

    /// How the last finished frame was run.
    pub fn stats(&self) -> &FrameStats {
        &self.stats
    }

    /// The incidents since the last call, oldest first. Only the latest 1,024 are kept.
    pub fn take_incidents(&mut self) -> Vec<Incident> {
        std::mem::take(&mut self.offload.incidents.0)
    }

    fn enqueue(&mut self, scene: &Scene, queries: &[Query], delivery: Delivery) -> Result<usize> {
        let slot = self.ring.vacancy(|slot| self.offload.release(slot, Blocking::No))?;
        self.plan(slot, scene, queries)?;
        self.start(slot, delivery);
        Ok(slot)
    }

    fn plan(&mut self, index: usize, scene: &Scene, queries: &[Query]) -> Result<()> {
        let planned = match self.config.backend {
            Backend::Reference => Ok(()),
            _ => self.planner.plan(scene, queries, &mut self.ring.slots[index].job),
        };
        let opened = planned.and_then(|()| self.open_frame(index, scene, queries));
        opened.inspect_err(|_| self.ring.slots[index].job.clear())
    }

    /// Numbers the frame, and works out the reference's hits if they are wanted.
    fn open_frame(&mut self, index: usize, scene: &Scene, queries: &[Query]) -> Result<()> {
        let slot = &mut self.ring.slots[index];
        (slot.frame, slot.cost) = (self.frames, Duration::ZERO);
        if self.config.backend == Backend::Reference {
            reference::brute_force(scene, queries, &mut slot.expected)?;
        } else {
            slot.is_checked = self.frames.checked_rem(self.config.verify_every.into()) == Some(0);
            if slot.is_checked {
                reference::expected(scene, queries, &mut slot.expected)?;
            }
        }
        self.frames += 1;
        Ok(())
    }

    fn start(&mut self, index: usize, delivery: Delivery) {
        let (slot, start) = (&mut self.ring.slots[index], Instant::now());
        self.offload.start(index, slot.frame, &slot.job, delivery);
        slot.cost = start.elapsed();
    }

    fn finish(&mut self, index: usize) -> Result<&Hits> {
        let slot = &mut self.ring.slots[index];
        if self.config.backend == Backend::Reference {
            std::mem::swap(&mut self.hits, &mut slot.expected);
            self.stats.backend = Backend::Reference;
            return Ok(&self.hits);
        }
        let start = Instant::now();
        let (backend, outcome) = match self.offload.collect(index, &slot.job, &mut self.hits) {
            Some(outcome) => (Backend::Gpu, outcome.map(Some)),
            None => (Backend::Cpu, self.cpu.run(&slot.job, &mut self.hits).map(|()| None)),
        };
        self.offload.record_cost(backend, &slot.job, slot.cost + start.elapsed());
        let pairs = slot.job.pairs.len();
        slot.job.clear();
        self.stats = FrameStats { backend, pairs, device: outcome? };
        Ok(self.verified(index))
    }

    /// The last frame's hits, or the reference's if the frame is checked and they differ.
    fn verified(&mut self, index: usize) -> &Hits {
        let (slot, backend) = (&mut self.ring.slots[index], self.stats.backend);
        if slot.is_checked
            && let Some(mismatch) = Mismatch::between(&slot.expected, &self.hits)
        {
            self.offload.incidents.record(Incident::Mismatch {
                frame: slot.frame,
                backend,
                mismatch,
            });
            std::mem::swap(&mut self.hits, &mut slot.expected);
            if backend == Backend::Gpu {
                self.offload.retire(&Fault::WrongResult);
            }
        }
        &self.hits
    }
}
