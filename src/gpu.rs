//! The GPU backend: choosing an adapter, or sharing a game's device.
//!
//! [`Engine::new`](crate::Engine::new) does all this by itself. Open a [`Gpu`] to do it on a
//! loading thread, to share one between engines, or to use a device of your own.

pub use crate::backend::gpu::{Adapter, Arithmetic, DeviceReport, Gpu, GpuOptions, Probe, devices};

pub mod wgpu30 {
    //! Sharing a device with a game that uses wgpu 30.

    pub use wgpu;

    pub use crate::backend::gpu::{DeviceHits, without_submissions};
    pub use crate::drawing::device::DeviceDrawing;
}
