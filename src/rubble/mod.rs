//! Debris that falls, tumbles and heaps up. It is cosmetic: nothing here bears on what breaks.
//!
//! A tick is all in 32-bit integers, so no backend can round it differently. [`Rubble`] turns what
//! a step did into a [`Tick`], and a backend runs that on a [`Field`] or on its own copy of one.

pub(crate) mod blast;
mod chunks;
mod field;
pub(crate) mod fixed;
pub(crate) mod grid;
pub(crate) mod heap;
mod launch;
mod ledger;
pub(crate) mod motion;
pub(crate) mod piece;
mod raster;
mod settings;
mod shapes;
mod simulation;
mod space;
mod stored;
mod terrain;
pub(crate) mod tick;
mod travel;
pub(crate) mod tumble;
mod view;

pub(crate) use blast::Blast;
pub(crate) use chunks::{CHUNK, Chunk};
pub(crate) use field::{Field, Mover, Outcome, Summary, Surroundings};
pub(crate) use launch::Debris;
pub use piece::PackedRubble;
pub use settings::RubbleSettings;
pub(crate) use shapes::{CORNERS, Shape};
pub(crate) use simulation::{Rubble, StepInput};
pub use space::RubbleSpace;
pub(crate) use stored::{StoredPiece, StoredRubble};
pub(crate) use terrain::Body;
pub(crate) use tick::{Clock, Report, Tick};
pub use view::{RubbleLanding, RubblePiece, RubbleSlots, RubbleSource, RubbleView};
