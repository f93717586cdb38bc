use std::fmt;

use crate::{SimdLevel, Threads};

/// Where queries run. Every backend gives the same bits in the same order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Backend {
    /// For each frame, whichever of the CPU and a hardware GPU has been faster on frames like it.
    #[default]
    Auto,
    /// Compute shaders, on a software adapter if there is no other.
    Gpu,
    /// SIMD kernels and threads.
    Cpu,
    /// Every query against every bond, written plainly: slow, and there to check the others.
    Reference,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Reference => "reference",
        })
    }
}

/// How to build an [`Engine`](crate::Engine).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// Where queries run.
    pub backend: Backend,
    /// CPU threads, the caller's included; 0, the default, means one for each core.
    pub threads: usize,
    /// Threads to work on in place of starting [`Self::threads`] of them: a game's, or another
    /// engine's.
    pub pool: Option<Threads>,
    /// Checks one step and one frame of hits in this many against the reference; 0, the default,
    /// checks none.
    pub verify_every: u32,
    /// The CPU's instruction set: the fastest by default.
    pub simd: SimdLevel,
    /// The most [tickets](crate::Ticket) that may be outstanding: 3 by default, and at least 1.
    pub frames_in_flight: usize,
    /// How to open a GPU.
    #[cfg(feature = "gpu")]
    pub gpu: crate::backend::gpu::GpuOptions,
    /// Whether the engine starts on the CPU at once, and moves to the GPU when that has opened.
    /// If it does not open, the CPU goes on, on any backend. Off by default.
    #[cfg(feature = "gpu")]
    pub opens_gpu_in_background: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            backend: Backend::default(),
            threads: 0,
            pool: None,
            verify_every: 0,
            simd: SimdLevel::default(),
            frames_in_flight: 3,
            #[cfg(feature = "gpu")]
            gpu: Default::default(),
            #[cfg(feature = "gpu")]
            opens_gpu_in_background: false,
        }
    }
}

impl From<Backend> for Config {
    fn from(backend: Backend) -> Self {
        Self { backend, ..Self::default() }
    }
}

impl Config {
    /// Sets [`Self::threads`].
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets [`Self::pool`].
    #[must_use]
    pub fn with_pool(self, threads: Threads) -> Self {
        Self { pool: Some(threads), ..self }
    }

    /// Sets [`Self::verify_every`].
    #[must_use]
    pub fn with_verify_every(self, frames: u32) -> Self {
        Self { verify_every: frames, ..self }
    }

    /// Sets [`Self::simd`].
    #[must_use]
    pub fn with_simd(self, simd: SimdLevel) -> Self {
        Self { simd, ..self }
    }

    /// Sets [`Self::frames_in_flight`].
    #[must_use]
    pub fn with_frames_in_flight(self, frames_in_flight: usize) -> Self {
        Self { frames_in_flight, ..self }
    }

    /// Sets [`Self::gpu`].
    #[cfg(feature = "gpu")]
    #[must_use]
    pub fn with_gpu_options(self, gpu: crate::backend::gpu::GpuOptions) -> Self {
        Self { gpu, ..self }
    }

    /// Sets [`Self::opens_gpu_in_background`].
    #[cfg(feature = "gpu")]
    #[must_use]
    pub fn with_gpu_opened_in_background(self, opens_gpu_in_background: bool) -> Self {
        Self { opens_gpu_in_background, ..self }
    }
}
