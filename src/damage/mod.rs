//! What breaks and what falls off: a layer over hits.

mod accumulate;
#[cfg(feature = "gpu")]
mod assault;
mod budget;
mod carve;
mod event;
mod islands;
mod joints;
mod ledger;
mod material;
#[cfg(feature = "gpu")]
mod mirror;
mod parting;
mod ratings;
mod rollback;
mod save;
mod split;
mod state;
mod step;
mod strength;
mod sums;
mod world;

pub use budget::Budget;
pub use event::{Event, Island, Piece, Split};
pub use joints::{Attachment, Joint, Link};
pub use material::{Material, Toughness};
pub use rollback::Snapshot;
pub use world::World;
#[cfg(feature = "gpu")]
pub(crate) use {
    assault::{Aimed, Assault},
    ledger::FamilyId,
    strength::Strength,
};
