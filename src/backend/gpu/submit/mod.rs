//! Splits work into batches, submits them, and follows them until their results arrive.

mod batch;
mod buffers;
mod commands;
mod completion_counter;
mod damage;
mod estimate;
mod flight;
mod hits;
mod readback;
mod reads;
mod rubble;
mod runner;
mod shared;
mod stress;
mod timer;

pub use batch::Batch;
#[cfg(test)]
pub use completion_counter::CompletionCounter;
pub use damage::uniform_job;
pub use flight::Flight;
#[cfg(test)]
pub use readback::Readback;
pub use rubble::DeviceRubble;
pub use runner::Runner;
pub use shared::Compiled;
