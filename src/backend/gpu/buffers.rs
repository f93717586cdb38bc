//! The buffers that batches use. They only ever grow, so a steady frame creates none.

use wgpu::{BindGroup, Buffer, BufferUsages, CommandEncoder};

use super::context::Context;
use super::input::Input;
use super::layout::{self, bytes_of};
use super::pipelines::Pipelines;
use crate::Fault;

const SMALLEST: u64 = 256;

/// What a batch needs only while it runs. The queue runs one at a time, so all share it.
#[derive(Debug)]
pub(super) struct Scratch {
    pub work: Buffer,
    severities: Buffer,
    pub bindings: BindGroup,
}

impl Scratch {
    pub fn new(context: &Context, pipelines: &Pipelines) -> Self {
        let [work, severities] = ["work", "severities"].map(|name| context.storage(name, SMALLEST));
        let bindings = context.bind(&pipelines.scratch_group, &[&work, &severities]);
        Self { work, severities, bindings }
    }

    pub fn reserve(&mut self, context: &Context, pipelines: &Pipelines, input: &Input) {
        let slots = bytes_of::<f32>(input.slot_count());
        if context.reserve(&mut self.work, "work", input.work_bytes())
            | context.reserve(&mut self.severities, "severities", slots)
        {
            self.bindings = context.bind(&pipelines.scratch_group, &[&self.work, &self.severities]);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.work.size() + self.severities.size()
    }
}

/// One batch's input and output.
#[derive(Debug)]
pub(super) struct BatchBuffers {
    /// Kept and mapped again, as `Queue::write_buffer` would create a buffer on every call.
    pub staging: Buffer,
    header: Buffer,
    pairs: Buffer,
    words: Buffer,
    pub summary: Buffer,
    pub hits: Buffer,
    pub readback: Buffer,
    bindings: Option<BindGroup>,
}

impl BatchBuffers {
    pub fn new(context: &Context) -> Self {
        let uniform = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Self {
            staging: context.staging("staging", SMALLEST),
            header: context.buffer("batch", bytes_of::<layout::Batch>(1), uniform),
            pairs: context.storage("pairs", SMALLEST),
            words: context.storage("words", SMALLEST),
            summary: context.storage("summary", SMALLEST),
            hits: context.storage("hits", SMALLEST),
            readback: context.readback("readback", SMALLEST),
            bindings: None,
        }
    }

    /// Records the upload of `input` through the mapped staging buffer, and returns its size.
    pub fn upload(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        header: &layout::Batch,
        input: &Input,
    ) -> Result<u64, Fault> {
        let parts: [&[u8]; 3] = [
            bytemuck::bytes_of(header),
            bytemuck::cast_slice(&input.pairs),
            bytemuck::cast_slice(&input.words),
        ];
        let total = parts.iter().map(|part| part.len() as u64).sum();
        context.reserve(&mut self.staging, "staging", total);
        if context.reserve(&mut self.pairs, "pairs", parts[1].len() as u64)
            | context.reserve(&mut self.words, "words", parts[2].len() as u64)
            | context.reserve(&mut self.summary, "summary", summary_bytes(input))
        {
            self.bindings = None;
        }
        let mut view = self.staging.get_mapped_range_mut(..total).map_err(|_| Fault::DeviceLost)?;
        let mut at = 0;
        for (part, buffer) in parts.into_iter().zip([&self.header, &self.pairs, &self.words]) {
            view.slice(at..at + part.len()).copy_from_slice(part);
            encoder.copy_buffer_to_buffer(&self.staging, at as u64, buffer, 0, part.len() as u64);
            at += part.len();
        }
        drop(view);
        self.staging.unmap();
        Ok(total)
    }

    pub fn reserve_hits(&mut self, context: &Context, count: u32) {
        if context.reserve(&mut self.hits, "hits", bytes_of::<layout::Hit>(count)) {
            self.bindings = None;
        }
    }

    pub fn hit_capacity(&self) -> u32 {
        (self.hits.size() / bytes_of::<layout::Hit>(1)) as u32
    }

    pub fn bindings(&mut self, context: &Context, pipelines: &Pipelines) -> &BindGroup {
        self.bindings.get_or_insert_with(|| {
            let buffers = [&self.header, &self.pairs, &self.words, &self.summary, &self.hits];
            context.bind(&pipelines.batch_group, &buffers)
        })
    }

    pub fn bytes(&self) -> u64 {
        let Self { staging, header, pairs, words, summary, hits, readback, .. } = self;
        [staging, header, pairs, words, summary, hits, readback].map(Buffer::size).iter().sum()
    }
}

/// Breaks name their objects, so a batch that deals damage has no starts.
pub(super) fn summary_bytes(input: &Input) -> u64 {
    let starts = if input.deals_damage() { 0 } else { input.pairs.len() };
    bytes_of::<layout::Summary>(1) + bytes_of::<u32>(starts)
}
