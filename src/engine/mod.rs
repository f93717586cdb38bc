//! The choice of backend, frames in flight, fallback and verification.

mod check;
mod config;
mod exposures;
mod fragments;
#[cfg(feature = "gpu")]
mod gpu;
mod incident;
mod journal;
mod offload;
mod rays;
mod replay;
mod residency;
mod ring;
mod router;
mod rubble;
mod stats;
mod step;
mod store;
mod stress;
#[cfg(test)]
mod tests;

pub use config::{Backend, Config};
pub(crate) use fragments::{Dealing, FragmentHits, FragmentStep};
pub use incident::Incident;
use offload::{Claim, Offload};
pub(crate) use replay::Replay;
use ring::Ring;
pub use ring::Ticket;
use router::{Side, Workload};
pub(crate) use rubble::RubbleRun;
pub use stats::FrameStats;
pub(crate) use step::Step;
pub(crate) use store::DamageStore;
pub(crate) use stress::StressBatch;

use crate::backend::cpu::Cpu;
use crate::backend::{Blocking, Delivery, Lane, reference};
use crate::clock::Instant;
use crate::math::float_mode;
use crate::plan::Planner;
use crate::{Error, Fault, Hits, Mismatch, Query, Result, Scene, Threads};

/// Evaluates batches of queries against a scene.
///
/// If the GPU fails, the frames that it had run on the CPU with the same results, and
/// [`take_incidents`](Self::take_incidents) says so.
#[derive(Debug)]
pub struct Engine {
    config: Config,
    /// The frames so far, steps included.
    frames: u64,
    steps: u64,
    /// The blocks per query of the last large frame. It routes the next before that is planned.
    work_per_query: f64,
    pub(crate) planner: Planner,
    pub(crate) cpu: Cpu,
    offload: Offload,
    #[cfg(feature = "gpu")]
    opening: Option<crate::backend::gpu::Opening>,
    ring: Ring,
    pub(crate) hits: Hits,
    rays: rays::Rays,
    exposures: exposures::Exposures,
    models: std::sync::Arc<crate::stress::Models>,
    stats: FrameStats,
}

impl Engine {
    /// Starts an engine from a [`Config`] or just a [`Backend`].
    ///
    /// # Errors
    /// [`Backend::Gpu`] was asked for and cannot run. The other backends always start.
    pub fn new(config: impl Into<Config>) -> Result<Self> {
        #[cfg(feature = "gpu")]
        let open = Self::revive_gpu;
        #[cfg(not(feature = "gpu"))]
        let open = |_: &mut Self| Err(Error::Unavailable("built without the `gpu` feature".into()));
        Self::build(config.into(), open)
    }

    fn build(config: Config, open: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let threads = config.pool.clone().unwrap_or_else(|| Threads::new(config.threads));
        let mut engine = Self {
            frames: 0,
            models: Default::default(),
            steps: 0,
            work_per_query: 0.0,
            planner: Planner::new(config.simd.level),
            cpu: Cpu::new(config.simd, threads),
            offload: Offload::default(),
            #[cfg(feature = "gpu")]
            opening: None,
            ring: Ring::new(config.frames_in_flight),
            hits: Hits::default(),
            rays: rays::Rays::default(),
            exposures: exposures::Exposures::default(),
            stats: FrameStats::default(),
            config,
        };
        match (open(&mut engine), engine.config.backend) {
            (Err(error), Backend::Gpu) => return Err(error),
            (Err(Error::Unavailable(reason)), Backend::Auto) => engine.offload.status = reason,
            _ => {}
        }
        Ok(engine)
    }

    /// The threads that it works on, for [another engine](Config::pool) to share.
    pub fn threads(&self) -> &Threads {
        &self.cpu.threads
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
        let cpu = format!("cpu ({}, {} threads)", self.cpu.simd, self.cpu.threads.count());
        let gpu = &self.offload.status;
        match self.backend() {
            Backend::Reference => "reference (brute force)".into(),
            Backend::Gpu => gpu.clone(),
            Backend::Auto => format!("auto, the faster for each frame of {cpu} and {gpu}"),
            Backend::Cpu if gpu.is_empty() => cpu,
            Backend::Cpu => format!("{cpu}: {gpu}"),
        }
    }

    /// Evaluates one frame's queries, and waits for their hits. A browser cannot wait for a GPU, so
    /// there it runs on the CPU: use [`submit`](Self::submit) and [`is_ready`](Self::is_ready).
    ///
    /// # Errors
    /// A query has a number that is not finite or a stale handle, a spread names no object, or the
    /// frame goes past one of the scene's [`Limits`](crate::Limits).
    pub fn evaluate(&mut self, scene: &Scene, queries: &[Query]) -> Result<&Hits> {
        self.evaluate_checked(scene, queries, self.checks_next_frame())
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
        let is_ready = self.offload.poll(Claim::hits(index), Blocking::No);
        slot.cost += start.elapsed();
        is_ready
    }

    /// A submitted frame's hits. Tickets may be redeemed in any order.
    ///
    /// # Errors
    /// The ticket is another engine's, or the frame has more hits than the scene's limit.
    pub fn wait(&mut self, ticket: Ticket) -> Result<&Hits> {
        float_mode::require_default()?;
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

    /// [`Self::evaluate`], with the choice of whether to verify left to the caller.
    pub(crate) fn evaluate_checked(
        &mut self,
        scene: &Scene,
        queries: &[Query],
        is_checked: bool,
    ) -> Result<&Hits> {
        const SLOT: usize = Ring::IMMEDIATE;
        self.poll_opening();
        if self.offload.cannot_wait() {
            self.plan(SLOT, scene, queries, is_checked)?;
            self.offload.decline(self.ring.slots[SLOT].frame, Fault::WouldBlock);
            self.start(SLOT, Delivery::Host, Some(Side::Cpu));
            return self.finish(SLOT);
        }
        // A large frame on the CPU is planned as it runs, so its side is chosen from a guess.
        let is_large = self.backend() != Backend::Reference && self.cpu.should_stream(queries);
        let guess = (self.work_per_query * queries.len() as f64) as usize;
        let side =
            is_large.then(|| self.offload.choose(Lane::Hits(SLOT), Workload::new(guess, None)));
        if side != Some(Side::Cpu) {
            self.plan(SLOT, scene, queries, is_checked)?;
            if is_large {
                self.work_per_query =
                    self.ring.slots[SLOT].job.work() as f64 / queries.len() as f64;
            }
            self.start(SLOT, Delivery::Host, side);
            return self.finish(SLOT);
        }
        let start = Instant::now();
        let (pairs, work) = self.cpu.stream(scene, queries, &mut self.hits).or_else(|error| {
            // Too many pairs come before too many hits, whichever a thread met first.
            self.planner.check(scene, queries).and(Err(error))
        })?;
        let workload = Workload::new(work, None);
        self.offload.record(Lane::Hits(SLOT), Side::Cpu, workload, start.elapsed());
        self.offload.record_hits(workload, self.hits.len());
        self.work_per_query = work as f64 / queries.len() as f64;
        self.open_frame(SLOT, scene, queries, is_checked)?;
        self.stats = FrameStats::new(false, pairs);
        Ok(self.verified(SLOT))
    }

    #[cfg(not(feature = "gpu"))]
    fn poll_opening(&mut self) {}

    /// The CPU, and a report of that, if the next frame's caller will wait and the device cannot.
    fn forced_side(&mut self, blocking: Blocking) -> Option<Side> {
        (blocking == Blocking::Yes && self.offload.cannot_wait()).then(|| {
            self.offload.decline(self.frames, Fault::WouldBlock);
            Side::Cpu
        })
    }

    fn checks_next_frame(&self) -> bool {
        self.is_turn_to_check(self.frames - self.steps)
    }

    fn is_turn_to_check(&self, count: u64) -> bool {
        count.checked_rem(self.config.verify_every.into()) == Some(0)
    }

    fn enqueue(&mut self, scene: &Scene, queries: &[Query], delivery: Delivery) -> Result<usize> {
        self.poll_opening();
        let slot =
            self.ring.vacancy(|slot| self.offload.release(Lane::Hits(slot), Blocking::No))?;
        self.plan(slot, scene, queries, self.checks_next_frame())?;
        self.start(slot, delivery, (delivery == Delivery::Device).then_some(Side::Gpu));
        Ok(slot)
    }

    fn plan(
        &mut self,
        index: usize,
        scene: &Scene,
        queries: &[Query],
        is_checked: bool,
    ) -> Result<()> {
        let (slot, start) = (&mut self.ring.slots[index], Instant::now());
        let planned = match self.config.backend {
            Backend::Reference => self.planner.check(scene, queries),
            _ => self.planner.plan(scene, queries, &mut slot.job),
        };
        slot.cost = start.elapsed();
        let opened = planned.and_then(|()| self.open_frame(index, scene, queries, is_checked));
        opened.inspect_err(|_| self.ring.slots[index].job.clear())
    }

    /// Numbers the frame, and works out the reference's hits if they are wanted.
    fn open_frame(
        &mut self,
        index: usize,
        scene: &Scene,
        queries: &[Query],
        is_checked: bool,
    ) -> Result<()> {
        let slot = &mut self.ring.slots[index];
        (slot.frame, slot.is_checked) = (self.frames, is_checked);
        if self.config.backend == Backend::Reference {
            reference::brute_force(scene, queries, &mut slot.expected)?;
        } else if is_checked {
            reference::expected(scene, queries, &mut slot.expected)?;
        }
        self.frames += 1;
        Ok(())
    }

    /// Starts a planned frame on the device, unless it is better left to the CPU.
    fn start(&mut self, index: usize, delivery: Delivery, chosen: Option<Side>) {
        let slot = &mut self.ring.slots[index];
        slot.side = Side::Cpu;
        if self.offload.is_open() {
            let (lane, start) = (Lane::Hits(index), Instant::now());
            slot.side =
                chosen.unwrap_or_else(|| self.offload.choose(lane, Workload::of(&slot.job)));
            match slot.side {
                Side::Gpu => self.offload.start_hits(index, slot.frame, &slot.job, delivery),
                Side::Cpu => _ = self.offload.release(lane, Blocking::No),
            }
            slot.cost += start.elapsed();
        }
    }

    fn finish(&mut self, index: usize) -> Result<&Hits> {
        let slot = &mut self.ring.slots[index];
        if self.config.backend == Backend::Reference {
            std::mem::swap(&mut self.hits, &mut slot.expected);
            self.stats = FrameStats::new(true, 0);
            return Ok(&self.hits);
        }
        let start = Instant::now();
        let taken = self
            .offload
            .take(Claim::hits(index), |device| device.take_hits(index, &slot.job, &mut self.hits));
        let outcome = match taken {
            Some(outcome) => outcome.map(Some),
            None => self.cpu.run(&slot.job, &mut self.hits).map(|()| None),
        };
        if self.offload.is_open() {
            let (cost, work) = (slot.cost + start.elapsed(), Workload::of(&slot.job));
            self.offload.record(Lane::Hits(index), slot.side, work, cost);
            self.offload.record_hits(work, self.hits.len());
        }
        let pairs = slot.job.pairs.len();
        if outcome.is_ok() {
            slot.job.complete(&mut self.hits);
        }
        slot.job.clear();
        let device = outcome?;
        self.stats = FrameStats::new(false, pairs);
        self.stats.add_device(device.as_ref());
        Ok(self.verified(index))
    }

    /// The last frame's hits, or the reference's if the frame is checked and they differ.
    fn verified(&mut self, index: usize) -> &Hits {
        let (slot, backend) = (&mut self.ring.slots[index], self.stats.backend);
        if slot.is_checked
            && let Some(mismatch) = Mismatch::between(&slot.expected, &self.hits)
        {
            self.offload.reject(Incident::Mismatch { frame: slot.frame, backend, mismatch });
            std::mem::swap(&mut self.hits, &mut slot.expected);
        }
        &self.hits
    }
}
