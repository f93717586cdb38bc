//! Chooses an adapter, compiles the shaders on it, and tests that they are exact.

mod adapter;
mod background;
mod choice;
mod compilations;
mod gpu;
mod lazy;
mod options;
pub mod probe;
mod rubble_test;
pub mod self_test;

pub use adapter::Adapter;
pub(crate) use choice::Opening;
pub use choice::{DeviceReport, devices};
pub(crate) use compilations::Compilations;
pub use gpu::Gpu;
pub use options::{GpuOptions, Probe};
