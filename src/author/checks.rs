//! Checks on input that several entry points share.

use crate::error::require_finite;
use crate::{Error, Result};

/// The most pieces in one fracture, wall or model.
pub const MAX_PIECES: usize = 250_000;

pub(super) fn finite_points(
    owner: &str,
    points: impl IntoIterator<Item = impl Into<[f32; 3]>>,
) -> Result<Vec<[f32; 3]>> {
    let points: Vec<[f32; 3]> = points.into_iter().map(Into::into).collect();
    for (id, point) in points.iter().enumerate() {
        require_finite("position", point).map_err(|e| e.within(format!("{owner}: point {id}")))?;
    }
    Ok(points)
}

pub(super) fn require_positive(field: &str, values: &[f32]) -> Result<()> {
    require_finite(field, values)?;
    match values.iter().find(|&&value| value <= 0.0) {
        Some(value) => Err(Error::invalid(field, format!("{value} is not positive"))),
        None => Ok(()),
    }
}

/// The count is a float so that a wall's can be checked before it overflows.
pub(super) fn require_piece_count(item: &str, pieces: f64) -> Result<()> {
    if (1.0..=MAX_PIECES as f64).contains(&pieces) {
        return Ok(());
    }
    Err(Error::invalid(item, format!("it must have 1 to {MAX_PIECES} pieces, not {pieces}")))
}
