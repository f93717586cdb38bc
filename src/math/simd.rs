use std::fmt;

use fearless_simd::Level;

/// An instruction set that the CPU backend can use on this machine. All give the same bits.
#[derive(Debug, Clone, Copy)]
pub struct SimdLevel {
    pub(crate) level: Level,
    name: &'static str,
}

impl SimdLevel {
    /// Every level that this machine has, the fastest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("AVX-512", best.as_avx512().map(Level::Avx512)),
            ("AVX2", best.as_avx2().map(Level::Avx2)),
            ("SSE4.2", best.as_sse4_2().map(Level::Sse4_2)),
            ("SSE2", best.as_sse2().map(Level::Sse2)),
            ("scalar", best.is_fallback().then_some(best)),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [(if best.is_fallback() { "scalar" } else { "128-bit SIMD" }, Some(best))];
        levels.into_iter().filter_map(|(name, level)| Some(Self { level: level?, name })).collect()
    }
}

impl Default for SimdLevel {
    /// The fastest.
    fn default() -> Self {
        Self::available()[0]
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
