//! Notices a thread of rayon's whose floating-point mode would change a graph's bits.

use std::sync::Mutex;

use crate::math::float_mode;
use crate::threads::lock;
use crate::{Error, Result};

/// How many items have been worked on in a wrong mode, and the latest error. One for the process,
/// as rayon's pool is.
static WRONG: Mutex<(u64, Option<Error>)> = Mutex::new((0, None));

/// Runs work whose parallel iterators all pass through [`check`].
pub(super) fn checked<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    float_mode::require_default()?;
    let before = lock(&WRONG).0;
    let outcome = work();
    let wrong = lock(&WRONG);
    wrong.1.clone().filter(|_| wrong.0 != before).map_or(outcome, Err)
}

pub(super) fn check<T>(_item: &T) {
    if let Err(error) = float_mode::require_default() {
        let mut wrong = lock(&WRONG);
        *wrong = (wrong.0 + 1, Some(error));
    }
}
