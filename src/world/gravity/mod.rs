//! Gravity, loads and stress.

mod loads;
mod stress;

pub use stress::{BondStress, Stress};
