//! What the shaders read, and the order in which they run.

mod breakables;
mod input;
mod occluders;
mod pair;
pub mod pipelines;
mod runs;
mod stages;
pub mod stress;
mod target;

pub use input::{Goal, Input};
pub use pair::{PairInput, RunQueries, Runs};
pub use pipelines::{
    Arithmetic, BIND_GROUPS, COVER_WORKGROUP_BYTES, Compiler, CoverStage, Pipelines,
    RubblePipelines, STORAGE_BUFFERS, StressStage, WORKGROUP_BYTES, WORKGROUP_SIZE,
};
pub use stages::{Dispatch, Stages};
pub use stress::solves::Solves;
pub use stress::words::ROW_WORDS;
pub use target::{Damaging, Role, TargetInput, TargetPlace};
