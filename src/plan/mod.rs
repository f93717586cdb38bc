//! From a batch of queries to the work that a backend runs.

mod broadphase;
mod job;
mod reach;

pub(crate) use job::{Job, Pair, Planner, Target, validate};
