//! Packets: all that a remote copy needs of one step, in few bytes.
//!
//! A packet names the bonds that broke, and the copy finds the islands for itself. A digest of the
//! owner's objects proves that it starts from the same ones, and so comes to the same pieces.

mod bits;
mod format;
mod graphs;
mod receive;
mod record;
mod recording;
mod send;
mod settings;

pub(super) use graphs::CopyGraphs;
pub(super) use recording::Recording;
