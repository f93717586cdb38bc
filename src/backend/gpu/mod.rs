//! The GPU backend: the only code that calls wgpu.
//!
//! Each part uses only those after it: `device`, `open`, `submit`, `passes`, `memory`, and the other
//! files beside this one.

mod context;
mod device;
mod guard;
mod layout;
mod memory;
mod open;
mod passes;
mod pause;
mod shaders;
mod submit;
#[cfg(test)]
mod tests;

pub use device::DeviceHits;
pub(crate) use device::GpuDevice;
pub(crate) use open::Opening;
pub use open::{Adapter, DeviceReport, Gpu, GpuOptions, Probe, devices};
pub use passes::Arithmetic;
pub use pause::without_submissions;
