//! What a caller asks of a GPU, and what the probe reports.

use std::fmt;
use std::time::Duration;

use crate::backend::gpu::passes::Arithmetic;

/// How to use a GPU.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// The only arithmetic to accept. By default the probe picks the fastest that is exact.
    pub arithmetic: Option<Arithmetic>,
    /// How long the device may take over one submission before the CPU takes over. By default 5 seconds, or
    /// 2 minutes on a software adapter.
    pub time_limit: Option<Duration>,
    /// Whether to time each stage, if the device has timestamp queries. Off by default.
    pub timestamps: bool,
    /// Whether an OpenGL adapter may be opened. Using one unbinds the calling thread's own OpenGL
    /// context, so by default [`Backend::Auto`](crate::Backend::Auto) does not, unless
    /// `WGPU_BACKEND` asks for it, and [`Gpu::open`](crate::gpu::Gpu::open) does only if no other
    /// API has hardware.
    pub opengl: Option<bool>,
    /// Whether to compile and test the shader for cover while opening. Otherwise the first frame
    /// with cover, or whose blasts reach fragments with solids, waits for that, or on
    /// [`Backend::Auto`](crate::Backend::Auto) runs on the CPU meanwhile. In a browser it is always done.
    pub cover: bool,
    /// The same for the shaders of the stress solver.
    pub stress: bool,
    /// The same for the shaders of [rubble](crate::World::set_rubble).
    pub rubble: bool,
    /// The most device memory that each engine's stress solver may fill: 1 GiB by default. Structures
    /// past it are solved on the CPU.
    pub stress_bytes: Option<u64>,
}

impl GpuOptions {
    /// Sets [`Self::arithmetic`].
    #[must_use]
    pub fn with_arithmetic(self, arithmetic: Arithmetic) -> Self {
        Self { arithmetic: Some(arithmetic), ..self }
    }

    /// Sets [`Self::time_limit`].
    #[must_use]
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit: Some(time_limit), ..self }
    }

    /// Sets [`Self::timestamps`].
    #[must_use]
    pub fn with_timestamps(self, timestamps: bool) -> Self {
        Self { timestamps, ..self }
    }

    /// Sets [`Self::cover`].
    #[must_use]
    pub fn with_cover(self, cover: bool) -> Self {
        Self { cover, ..self }
    }

    /// Sets [`Self::stress`].
    #[must_use]
    pub fn with_stress(self, stress: bool) -> Self {
        Self { stress, ..self }
    }

    /// Sets [`Self::rubble`].
    #[must_use]
    pub fn with_rubble(self, rubble: bool) -> Self {
        Self { rubble, ..self }
    }

    /// Sets [`Self::stress_bytes`].
    #[must_use]
    pub fn with_stress_bytes(self, bytes: u64) -> Self {
        Self { stress_bytes: Some(bytes), ..self }
    }

    /// Sets [`Self::opengl`].
    #[must_use]
    pub fn with_opengl(self, opengl: bool) -> Self {
        Self { opengl: Some(opengl), ..self }
    }
}

/// What the start-up probe found on a device that passed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// The arithmetic in use.
    pub arithmetic: Arithmetic,
    /// Why: what it passed, or what the faster one failed.
    pub reason: String,
    /// How long a trivial frame took, from submitting it to reading its hits.
    pub round_trip: Duration,
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} arithmetic: {}", self.arithmetic, self.reason)
    }
}
