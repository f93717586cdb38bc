//! Numbers, bits and boxes. Nothing here knows of graphs or scenes.

pub(crate) mod bits;
pub(crate) mod bounds;
pub(crate) mod float_mode;
pub(crate) mod prefetch;
pub(crate) mod random;
mod simd;
pub(crate) mod stamp;
pub(crate) mod tree;
pub(crate) mod vector;
pub(crate) mod wide;

pub use simd::SimdLevel;
