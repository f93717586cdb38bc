//! The GPU backend through the public API. `.ci/full drivers` runs these on several drivers.

mod callbacks;
mod cover;
mod crowds;
mod damage;
mod device;
mod equality;
mod frames;
mod islands;
mod limits;
mod memory;
mod opening;
mod rubble;
mod shared;
mod solids;
mod steady;
mod stress;
#[path = "../support/mod.rs"]
mod support;
mod twins;
