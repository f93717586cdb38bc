//! What a step's hits on fragments do: they crush, and they push.

mod blast;
mod impulses;
mod pushes;
mod reached;
mod sides;

pub(super) use impulses::{FragmentImpulse, Impulses};
pub(super) use pushes::list_pushes;
pub(super) use reached::{Reached, ReachedObject};
