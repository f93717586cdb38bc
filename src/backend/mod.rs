//! The three ways to run a job. The reference and the CPU answer at once; a GPU is a [`Device`].

pub(crate) mod cpu;
mod device;
mod fault;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
pub(crate) mod reference;
mod reports;
mod rubble;
mod shielded;
mod stats;

#[cfg(any(feature = "gpu", test))]
pub(crate) use device::HostSums;
pub(crate) use device::{Blocking, Delivery, Device, FamilySums, Lane, LateStage};
pub use fault::Fault;
#[cfg(feature = "gpu")]
use reports::REPORT_HEADER;
pub(crate) use reports::{Report, Reports};
pub(crate) use rubble::{RubbleAnswer, RubbleRead, RubbleStage, RubbleWork};
use shielded::Shielded;
pub use stats::DeviceStats;
