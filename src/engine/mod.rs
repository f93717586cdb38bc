//! The choice of backend, and verification.

mod config;
mod incident;

pub use config::{Backend, Config};
pub use incident::Incident;

use crate::cpu::Cpu;
use crate::job::{Job, Planner};
use crate::{Error, Hits, Mismatch, Query, Result, Scene, reference};

/// Evaluates batches of queries against a scene.
#[derive(Debug)]
pub struct Engine {
    backend: Backend,
    description: String,
    verify_every: u32,
    frames: u64,
    planner: Planner,
    job: Job,
    pub(crate) cpu: Cpu,
    hits: Hits,
    expected: Hits,
    incidents: Vec<Incident>,
}

impl Engine {
    /// Starts an engine from a [`Config`] or just a [`Backend`].
    ///
    /// # Errors
    /// [`Backend::Gpu`] was asked for and cannot run. The other backends always start.
    pub fn new(config: impl Into<Config>) -> Result<Self> {
        let config = config.into();
        let cpu = Cpu::new(config.simd, config.threads);
        let tuned = format!("cpu ({}, {} threads)", cpu.simd, cpu.team.size());
        let (backend, description) = match config.backend {
            Backend::Gpu => return Err(Error::Unavailable("built without a GPU backend".into())),
            Backend::Auto => (Backend::Cpu, format!("{tuned}: built without a GPU backend")),
            Backend::Cpu => (Backend::Cpu, tuned),
            Backend::Reference => (Backend::Reference, "reference (brute force)".into()),
        };
        Ok(Self {
            backend,
            description,
            verify_every: config.verify_every,
            frames: 0,
            planner: Planner::new(cpu.simd.level),
            job: Job::default(),
            cpu,
            hits: Hits::default(),
            expected: Hits::default(),
            incidents: Vec::new(),
        })
    }

    /// The backend in use.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// One line for a log: the backend in use, its hardware, and why it was chosen.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Evaluates one frame's queries, and waits for their hits.
    ///
    /// # Errors
    /// A query has a number that is not finite or a stale handle, a spread names no object, or the
    /// frame goes past one of the scene's [`Limits`](crate::Limits).
    pub fn evaluate(&mut self, scene: &Scene, queries: &[Query]) -> Result<&Hits> {
        if self.backend == Backend::Reference {
            reference::brute_force(scene, queries, &mut self.hits)?;
        } else {
            let planned = self.planner.plan(scene, queries, &mut self.job);
            let outcome = planned.and_then(|()| self.cpu.run(&self.job, &mut self.hits));
            self.job.clear();
            outcome?;
            if self.frames.checked_rem(self.verify_every.into()) == Some(0) {
                self.verify(scene, queries)?;
            }
        }
        self.frames += 1;
        Ok(&self.hits)
    }

    /// The incidents since the last call, oldest first.
    pub fn take_incidents(&mut self) -> Vec<Incident> {
        std::mem::take(&mut self.incidents)
    }

    fn verify(&mut self, scene: &Scene, queries: &[Query]) -> Result<()> {
        reference::expected(scene, queries, &mut self.expected)?;
        if let Some(mismatch) = Mismatch::between(&self.expected, &self.hits) {
            let (frame, backend) = (self.frames, self.backend);
            self.incidents.push(Incident::Mismatch { frame, backend, mismatch });
            std::mem::swap(&mut self.hits, &mut self.expected);
        }
        Ok(())
    }
}
