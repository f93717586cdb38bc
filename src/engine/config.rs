use std::fmt;

use crate::SimdLevel;

/// Where queries run. Every backend gives the same bits in the same order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Backend {
    /// A hardware GPU where there is one, and otherwise the CPU.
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
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Config {
    /// Where queries run.
    pub backend: Backend,
    /// CPU threads, the caller's included; 0, the default, means one for each core.
    pub threads: usize,
    /// Checks one frame in this many against the reference; 0, the default, checks none.
    pub verify_every: u32,
    /// The CPU's instruction set: the fastest by default.
    pub simd: SimdLevel,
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
}
