//! What breaks and what falls off: a layer over hits.

mod budget;
mod carve;
mod event;
mod islands;
mod joints;
mod ledger;
mod material;
mod ratings;
mod rollback;
mod save;
mod split;
mod state;
mod step;
mod strength;
mod world;

pub use budget::Budget;
pub use event::{Event, Island, Piece, Split};
pub use joints::{Attachment, Joint, Link};
pub use material::{Material, Toughness};
pub use rollback::Snapshot;
pub use world::World;
