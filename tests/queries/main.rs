//! Scenes, queries and level files, on the reference and the CPU.

mod behaviour;
mod blasts;
mod cover;
mod equality;
mod input;
#[cfg(feature = "level")]
mod level;
mod sheets;
#[path = "../support/mod.rs"]
mod support;
