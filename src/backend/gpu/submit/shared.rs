//! What all of a runner's batches share.

use std::sync::Arc;

use super::buffers::ScratchBuffers;
use super::completion_counter::CompletionCounter;
use crate::Fault;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::memory::{DeviceSums, Graphs, Tables, Transfers};
use crate::backend::gpu::passes::{CoverStage, Pipelines, Solves, StressStage};

/// A device with its pipelines, from which any number of runners can be made.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub context: Arc<Context>,
    pub pipelines: Arc<Pipelines>,
    /// Whether to time each stage.
    pub timestamps: bool,
}

#[derive(Debug)]
pub struct Shared {
    pub context: Arc<Context>,
    pub pipelines: Arc<Pipelines>,
    pub timestamps: bool,
    /// The runner's owner sets it before a job that reads solids. An error becomes that job's fault.
    pub cover_stage: Result<CoverStage, Fault>,
    pub stress_stage: Option<StressStage>,
    pub graphs: Graphs,
    pub sums: DeviceSums,
    pub solves: Solves,
    pub tables: Tables,
    pub scratch: ScratchBuffers,
    pub counter: CompletionCounter,
    pub transfers: Transfers,
}

impl Shared {
    pub fn new(Compiled { context, pipelines, timestamps }: &Compiled) -> Result<Self, Fault> {
        let context = &Arc::new(context.fork());
        context.guarded(|| {
            Ok(Self {
                context: Arc::clone(context),
                pipelines: Arc::clone(pipelines),
                timestamps: *timestamps,
                cover_stage: Err(Fault::Driver("there is no cover stage".into())),
                stress_stage: None,
                graphs: Graphs::new(&pipelines.read_group),
                sums: DeviceSums::new(&pipelines.write_group),
                solves: Solves::new(pipelines),
                tables: Tables::new(context),
                scratch: ScratchBuffers::new(context, pipelines),
                counter: CompletionCounter::new(context, pipelines),
                transfers: Transfers::default(),
            })
        })
    }

    /// The device memory that it holds.
    pub fn bytes(&self) -> u64 {
        let solves = self.solves.models.bytes() + self.solves.states.bytes();
        let heaps = self.graphs.heap.bytes() + self.sums.heap.bytes() + solves;
        heaps + self.tables.bytes() + self.scratch.bytes()
    }
}
