//! A step's results, and the lists that are worked out from them on demand.

mod breaks;
mod cracks;
mod kept;
mod lists;
mod owner;
mod pieces;
mod records;
mod severities;
mod splits;

pub use kept::Changes;
pub(crate) use kept::{PacketHeader, ParentCrack};
pub use records::{Break, Cause, Crack, PieceRecord};
pub use splits::{PieceRef, SplitRef};
