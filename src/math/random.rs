/// SplitMix64. Seeds are stored in saves and sent between machines, so the sequence never changes.
#[derive(Debug, Clone)]
pub(crate) struct Random(u64);

impl Random {
    #[inline]
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    #[inline]
    pub(crate) fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform between `low` and `high`.
    #[inline]
    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        let unit = (self.next_u64() >> 40) as f32 / (1 << 24) as f32;
        low + (high - low) * unit
    }

    /// A number in `[0, 1)` with 53 random bits, so that no two points coincide or tie in distance.
    #[cfg(feature = "author")]
    pub(crate) fn unit(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform in `0..count`.
    #[cfg(any(test, feature = "gpu", all(feature = "author", feature = "level")))]
    pub(crate) fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.next_u64()) * count as u128) >> 64) as usize
    }
}

/// A piece's burst, no longer than 1. It follows from its split's seed, so it is not stored.
#[inline]
pub(crate) fn burst(seed: u32, lowest_fragment: u32) -> [f32; 3] {
    /// 1 / √3, rounded down.
    const MOST: f32 = 0.577;
    let mut random = Random::new(u64::from(seed) << 32 | u64::from(lowest_fragment));
    let mut component = || random.between(-MOST, MOST);
    [component(), component(), component()]
}
