//! The host's side of the stress solver, which iterates on the device.

mod factor;
pub mod list;
pub mod phases;
pub mod program;
pub mod set_up;
pub mod solves;
pub mod tables;
pub mod words;
