//! From a batch of queries to the work that a backend runs.

mod bodies;
mod broadphase;
mod entries;
mod fragments;
mod grid;
mod job;
mod planner;
mod reach;
mod shards;

pub(crate) use bodies::BodySearch;
pub(crate) use broadphase::validate;
pub(crate) use entries::SlotEntry;
pub(crate) use grid::{BlastCounts, BlastGrid, GridPlace};
#[cfg(feature = "gpu")]
pub(crate) use job::TargetRef;
pub(crate) use job::{COVER_COST, DamageTarget, Job, PAIR_COST, Pair, Shard, Target};
pub(crate) use planner::Planner;
