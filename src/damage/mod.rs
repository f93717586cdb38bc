//! The strength of bonds, and the sums of damage that hits add to.

mod families;
mod scale;
mod strength;
mod sums;

pub(crate) use families::Families;
pub(crate) use scale::{FixedScale, LaneScales};
pub(crate) use strength::Strength;
pub(crate) use sums::{OpenSums, Sums, SumsWriter};
