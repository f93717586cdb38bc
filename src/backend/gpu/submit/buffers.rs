//! The buffers that batches use. They only ever grow, so a steady frame creates none.

use std::sync::{Arc, Weak};

use wgpu::{BindGroup, Buffer, BufferUsages, CommandEncoder};

use crate::Fault;
use crate::backend::gpu::context::{Context, MIN_BUFFER};
use crate::backend::gpu::layout::{self, bytes_of};
use crate::backend::gpu::memory::{Staging, Transfers};
use crate::backend::gpu::passes::{Input, Pipelines};

/// Transfers that would take a batch's staging buffer past this are rare, and have their own.
const MAX_SHARED_STAGING: u64 = 16 << 20;

/// What a batch needs only while it runs. Each run is submitted whole, so all batches share it.
#[derive(Debug)]
pub struct ScratchBuffers {
    pub work: Buffer,
    severities: Buffer,
    pub bindings: BindGroup,
}

impl ScratchBuffers {
    pub fn new(context: &Context, pipelines: &Pipelines) -> Self {
        let [work, severities] =
            ["work", "severities"].map(|name| context.storage(name, MIN_BUFFER));
        let bindings = context.bind(&pipelines.scratch_group, &[&work, &severities]);
        Self { work, severities, bindings }
    }

    pub fn reserve(&mut self, context: &Context, pipelines: &Pipelines, input: &Input) {
        if context.reserve(&mut self.work, "work", input.work_bytes())
            | context.reserve(&mut self.severities, "severities", input.severity_bytes())
        {
            self.bindings = context.bind(&pipelines.scratch_group, &[&self.work, &self.severities]);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.work.size() + self.severities.size()
    }
}

#[derive(Debug)]
pub struct Bindings {
    pub batch: BindGroup,
    pub summary: BindGroup,
    /// For the stage that writes the pairs, which the others only read.
    pub new_pairs: BindGroup,
    /// For the stage that writes to the tables.
    pub islands: BindGroup,
    tables: Weak<Buffer>,
}

/// One batch's input and output.
#[derive(Debug)]
pub struct BatchBuffers {
    /// Kept and mapped again, as `Queue::write_buffer` would create a buffer on every call.
    pub staging: Buffer,
    header: Buffer,
    pairs: Buffer,
    words: Buffer,
    pub summary: Buffer,
    pub results: Buffer,
    bindings: Option<Bindings>,
}

impl BatchBuffers {
    pub fn new(context: &Context) -> Self {
        let uniform = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Self {
            staging: context.staging("staging", MIN_BUFFER),
            header: context.buffer("batch", bytes_of::<layout::Batch>(1), uniform),
            pairs: context.storage("pairs", MIN_BUFFER),
            words: context.storage("words", MIN_BUFFER),
            summary: context.storage("summary", MIN_BUFFER),
            results: context.storage("results", MIN_BUFFER),
            bindings: None,
        }
    }

    /// Records the transfers and then the upload of `input`, and returns the size of both.
    pub fn upload(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        transfers: &mut Transfers,
        header: &layout::Batch,
        input: &Input,
    ) -> Result<u64, Fault> {
        let (pairs, words) = (
            bytes_of::<layout::Pair>(input.runs.pair_count()),
            bytemuck::cast_slice::<_, u8>(&input.words),
        );
        let summary = bytes_of::<layout::Summary>(1) + bytes_of::<u32>(input.start_count());
        if context.reserve(&mut self.pairs, "pairs", pairs)
            | context.reserve(&mut self.words, "words", words.len() as u64)
            | context.reserve(&mut self.summary, "summary", summary)
        {
            self.bindings = None;
        }
        let copies = [
            (bytemuck::cast_slice(&input.tables.words), &**tables(input)?, input.tables.offset),
            (words, &self.words, 0),
            // Last, as its serial number vouches for the rest.
            (bytemuck::bytes_of(header), &self.header, 0),
        ];
        let total = copies.iter().map(|(bytes, ..)| bytes.len() as u64).sum::<u64>();
        let with_transfers = total + transfers.upload_bytes();
        if with_transfers > MAX_SHARED_STAGING.min(context.binding_limit) && with_transfers > total
        {
            transfers.record_apart(context, encoder)?;
        }
        let staged = total + transfers.upload_bytes();
        context.reserve(&mut self.staging, "staging", staged);
        let mut staging = Staging::open(&self.staging, staged)?;
        transfers.record(encoder, &mut staging);
        if let Some(old) = &input.tables.outgrown {
            encoder.copy_buffer_to_buffer(old, 0, tables(input)?, 0, input.tables.offset);
        }
        copies
            .into_iter()
            .for_each(|(bytes, to, offset)| staging.upload(encoder, bytes, to, offset));
        staging.close();
        Ok(with_transfers)
    }

    pub fn reserve_results(&mut self, context: &Context, bytes: u64) {
        if context.reserve(&mut self.results, "results", bytes) {
            self.bindings = None;
        }
    }

    pub fn bindings(
        &mut self,
        context: &Context,
        pipelines: &Pipelines,
        input: &Input,
    ) -> Result<&Bindings, Fault> {
        let tables = tables(input)?;
        self.bindings.take_if(|bindings| bindings.tables.as_ptr() != Arc::as_ptr(tables));
        Ok(self.bindings.get_or_insert_with(|| {
            let buffers = [&self.header, &self.pairs, &self.words, &**tables, &self.results];
            let for_pairs = [&self.header, &self.words, &self.words, &**tables, &self.pairs];
            Bindings {
                new_pairs: context.bind(&pipelines.batch_group, &for_pairs),
                islands: context.bind(&pipelines.islands_group, &buffers),
                batch: context.bind(&pipelines.batch_group, &buffers),
                summary: context.bind(&pipelines.write_group, &[&self.summary]),
                tables: Arc::downgrade(tables),
            }
        }))
    }

    pub fn bytes(&self) -> u64 {
        let Self { staging, header, pairs, words, summary, results, .. } = self;
        [staging, header, pairs, words, summary, results].map(Buffer::size).iter().sum()
    }
}

fn tables(input: &Input) -> Result<&Arc<Buffer>, Fault> {
    input.tables.buffer.as_ref().ok_or_else(|| Fault::Driver("a batch has no tables".into()))
}
