//! From a batch of queries to the work that a backend runs.

mod broadphase;
mod job;
mod reach;
mod shards;

pub(crate) use job::{Job, PAIR_COST, Pair, Planner, Target, validate};
pub(crate) use shards::{Entry, Sharder};
