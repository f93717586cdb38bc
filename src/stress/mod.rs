//! The static equilibrium of a structure of rigid fragments and elastic bonds. docs/stress.md has
//! the model and the method.
//!
//! The host builds a [`Model`] and a [`Problem`] in double precision. A backend then iterates in
//! single precision, in the operation order of [`formulas`] and [`Solver`].
//!
//! Motions and loads are six numbers about one origin: shift then turn, and force then moment. A
//! rigid motion is then the same at every node, so it strains no bond however it is rounded.

mod aggregates;
mod bridges;
pub(crate) mod factor;
pub(crate) mod formulas;
pub(crate) mod hierarchy;
pub(crate) mod layout;
mod load;
mod matrix;
mod model;
mod negligible;
mod ordering;
pub(crate) mod overload;
mod parts;
mod problem;
pub(crate) mod progress;
pub(crate) mod rating;
mod set_up;
mod solve;
mod solver;
mod springs;
mod structure;
mod task;

pub(crate) use load::Load;
pub(crate) use model::Model;
pub use overload::Failure;
#[cfg(feature = "gpu")]
pub(crate) use overload::Overload;
pub(crate) use overload::Overloads;
pub(crate) use problem::{Carried, Loading, Problem};
pub(crate) use progress::{MAX_ITERATIONS, Progress, Status};
pub(crate) use set_up::{MODEL_PASSES, SET_UP_PASSES};
pub(crate) use solve::Solve;
pub(crate) use solver::{Kernels, Scratch, Solver};
pub(crate) use springs::Evening;
pub(crate) use structure::Structure;
pub(crate) use task::{Answer, SolveTask};
