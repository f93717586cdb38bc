//! The three ways to run a job. The reference and the CPU answer at once; a GPU is a [`Device`].

pub(crate) mod cpu;
mod device;
mod fault;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
pub(crate) mod reference;
mod shielded;
mod stats;

#[cfg(any(feature = "gpu", test))]
pub(crate) use device::HostSums;
pub(crate) use device::{Blocking, Break, Delivery, Device, FamilySums, Lane, LateStage};
pub use fault::Fault;
use shielded::Shielded;
pub use stats::DeviceStats;
