//! The host's side of the cover stage, which traces the lines of shielded pairs on the device.

pub(super) mod hulls;
mod occluders;

pub(super) use occluders::{OccluderLists, Shielded};
