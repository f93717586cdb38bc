//! Parts of a heap that come back with a flight.

use wgpu::CommandEncoder;

use super::completion_counter::CompletionCounter;
use super::readback::Readback;
use crate::Fault;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::memory::{Allocation, Heap};

/// Some runs of words in one page, on their way to the host.
#[derive(Debug)]
pub struct HeapRead {
    /// Each with its key, ascending by place.
    pub runs: Vec<(u32, Allocation)>,
    pub readback: Readback,
}

impl HeapRead {
    /// Records the copies, and returns their size.
    pub fn record(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        heap: &Heap,
        counter: &CompletionCounter,
    ) -> u64 {
        // Neighbours are copied together, which saves a command each.
        let together = self.runs.chunk_by(|(_, a), (_, b)| a.words.end == b.words.start);
        let sources = together.map(|run| {
            let (first, last) = (&run[0].1, &run[run.len() - 1].1);
            (&heap.page(first.page).buffer, first.bytes().start..last.bytes().end)
        });
        self.readback.record(context, encoder, sources, counter)
    }

    /// Shows each run, which must have arrived, with its key to `take`.
    pub fn read(&self, take: &mut dyn FnMut(u32, &[u32])) -> Result<(), Fault> {
        self.readback.read(|mut words| {
            for (key, place) in &self.runs {
                let (run, rest) = words.split_at(place.words.len());
                take(*key, run);
                words = rest;
            }
        })
    }
}
