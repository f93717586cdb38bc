//! The host's side of the stress solver, which iterates on the device.

mod factor;
pub mod list;
pub mod phases;
pub mod program;
pub mod solves;
