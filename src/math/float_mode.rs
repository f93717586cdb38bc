//! The calling thread's floating-point mode, which other code in the process may have changed.

use std::hint::black_box;

use crate::{Error, Result};

/// Fails if arithmetic on this thread would give other bits than everywhere else.
#[inline]
pub(crate) fn require_default() -> Result<()> {
    // Only sums and comparisons: a product with a subnormal is very slow on some processors.
    let [subnormal, normal, one] = black_box([f32::from_bits(1), 1.5 * f32::MIN_POSITIVE, 1.0]);
    let rounded = [0.25, 0.75].map(|share| black_box(one + share * f32::EPSILON).to_bits());
    if !black_box(subnormal > 0.0) {
        Err(refusal("denormals-are-zero"))
    } else if black_box(normal - f32::MIN_POSITIVE).to_bits() == 0 {
        Err(refusal("flush-to-zero"))
    } else if rounded != [1.0_f32.to_bits(), 1.0_f32.next_up().to_bits()] {
        Err(refusal("a rounding other than to nearest"))
    } else {
        Ok(())
    }
}

#[cold]
fn refusal(mode: &'static str) -> Error {
    Error::FloatMode(mode)
}
