//! Materials, and the sums of damage that hits add to.

mod accumulate;
pub(crate) mod bond_materials;
#[cfg(feature = "gpu")]
pub(crate) mod job;
pub(crate) mod material;
pub(crate) mod strength;
pub(crate) mod sums;

pub use material::{Material, Toughness};
#[cfg(feature = "gpu")]
pub(crate) use {
    job::{DamageJob, TargetDamage},
    strength::Strength,
    sums::FamilyId,
};
