//! The static equilibrium of a structure of rigid fragments and elastic bonds.
//! docs/contributing/methods.md has the model and the method.
//!
//! The host builds a [`Model`] once for each graph, a [`Patch`] of it for each state of damage, and a
//! [`Problem`] for each loading. A backend works out the matrices that the patch makes stale, and then
//! iterates, in single precision and in the operation order of [`stiffness`], [`formulas`] and [`Solver`].
//!
//! Motions and loads are six numbers about one origin: shift then turn, and force then moment. A
//! rigid motion is then the same at every node, so it strains no bond however it is rounded.

mod aggregates;
mod bridges;
mod draft;
pub(crate) mod factor;
pub(crate) mod formulas;
pub(crate) mod hierarchy;
pub(crate) mod layout;
pub(crate) mod lists;
mod load;
mod matrix;
mod model;
mod models;
mod negligible;
mod operator;
mod ordering;
pub(crate) mod overload;
mod parts;
mod patch;
pub(crate) mod problem;
pub(crate) mod progress;
pub(crate) mod rating;
pub(crate) mod regroup;
mod sag;
mod set_up;
mod solve;
mod solver;
mod springs;
pub(crate) mod stiffness;
mod structure;
pub(crate) mod sums;
mod supports;
mod task;
mod wrenches;

pub(crate) use load::Load;
pub(crate) use model::Model;
pub(crate) use models::Models;
pub use overload::Failure;
#[cfg(feature = "gpu")]
pub(crate) use overload::Overload;
pub(crate) use overload::Overloads;
pub(crate) use patch::Patch;
pub(crate) use problem::{Carried, Loading, Problem};
pub(crate) use progress::{MAX_ITERATIONS, Progress, Status};
pub(crate) use sag::Start;
pub(crate) use set_up::{MODEL_PASSES, SET_UP_PASSES};
pub(crate) use solve::Solve;
pub(crate) use solver::{Kernels, Scratch, Solver};
pub(crate) use springs::Evening;
pub(crate) use structure::Structure;
pub(crate) use task::{Answer, SolveTask};
