//! The time, for routing frames, for giving up on a device and for benchmarks. No result depends on it.

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use std::time::Instant;
#[cfg(all(target_family = "wasm", target_os = "unknown", feature = "gpu"))]
pub(crate) use web_time::Instant;

/// Bare WebAssembly has no clock, and without a GPU there is nothing to route or to give up on.
#[cfg(all(target_family = "wasm", target_os = "unknown", not(feature = "gpu")))]
#[derive(Debug, Clone, Copy)]
pub(crate) struct Instant;

#[cfg(all(target_family = "wasm", target_os = "unknown", not(feature = "gpu")))]
impl Instant {
    pub(crate) fn now() -> Self {
        Self
    }

    pub(crate) fn elapsed(self) -> std::time::Duration {
        std::time::Duration::ZERO
    }
}
