//! The GPU backend through the public API. `.ci/gpu` runs these on several drivers.

mod damage;
mod device;
mod equality;
mod frames;
mod limits;
mod memory;
mod shared;
#[path = "../support/mod.rs"]
mod support;
