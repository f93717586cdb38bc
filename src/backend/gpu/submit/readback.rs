//! Results on their way to the host, which are read only if the completion counter is right.

use std::ops::Range;

use wgpu::{Buffer, CommandEncoder, MAP_ALIGNMENT, MapMode, SubmissionIndex};

use super::completion_counter::{COUNTER_BYTES, CompletionCounter};
use crate::Fault;
use crate::backend::Blocking;
use crate::backend::gpu::context::{Context, MIN_BUFFER};
use crate::backend::gpu::memory::{Mapping, view};

#[derive(Debug)]
enum State {
    Unmapped,
    Pending(Mapping),
    Mapped,
}

#[derive(Debug)]
pub struct Readback {
    buffer: Buffer,
    bytes: u64,
    /// The completion counter's total once the copies have run.
    expected: u32,
    state: State,
}

impl Readback {
    pub fn new(context: &Context) -> Self {
        let buffer = context.readback("readback", MIN_BUFFER);
        Self { buffer, bytes: 0, expected: 0, state: State::Unmapped }
    }

    pub fn bytes_held(&self) -> u64 {
        self.buffer.size()
    }

    /// Records copies of these byte ranges, one after another, and returns the size of it all.
    /// Whatever was requested before must have arrived.
    pub fn record<'a>(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        sources: impl Iterator<Item = (&'a Buffer, Range<u64>)> + Clone,
        counter: &'a CompletionCounter,
    ) -> u64 {
        self.unmap();
        let sources = sources.filter(|(_, range)| !range.is_empty());
        let sources = sources.chain([(&counter.buffer, 0..COUNTER_BYTES)]);
        self.bytes = sources.clone().map(|(_, range)| range.end - range.start).sum();
        self.expected = counter.expected;
        context.reserve(&mut self.buffer, "readback", self.bytes);
        let mut at = 0;
        for (source, Range { start, end }) in sources {
            encoder.copy_buffer_to_buffer(source, start, &self.buffer, at, end - start);
            at += end - start;
        }
        self.bytes
    }

    /// Asks for what was recorded, now that it has been submitted.
    pub fn request(&mut self, submission: Option<SubmissionIndex>) {
        let mapping = Mapping::request(&self.buffer, MapMode::Read, self.bytes, submission);
        self.state = State::Pending(mapping);
    }

    /// Whether nothing that was requested is still on its way.
    pub fn has_arrived(&mut self, context: &Context, blocking: Blocking) -> Result<bool, Fault> {
        if let State::Pending(mapping) = &self.state {
            if !mapping.is_complete(context, blocking)? {
                return Ok(false);
            }
            let tail = (self.bytes - COUNTER_BYTES) / MAP_ALIGNMENT * MAP_ALIGNMENT;
            if !view(&self.buffer, tail..self.bytes)?.ends_with(&self.expected.to_ne_bytes()) {
                return Err(Fault::Skipped);
            }
            self.state = State::Mapped;
        }
        Ok(true)
    }

    /// Shows what has arrived to `read`.
    pub fn read<T>(&self, read: impl FnOnce(&[u32]) -> T) -> Result<T, Fault> {
        self.read_first(((self.bytes - COUNTER_BYTES) / 4) as usize, read)
    }

    /// Shows only this many words of it.
    pub fn read_first<T>(&self, words: usize, read: impl FnOnce(&[u32]) -> T) -> Result<T, Fault> {
        // With the word after them, which is at least the counter, as a view cannot be empty.
        let view = view(&self.buffer, 0..4 * (words as u64 + 1))?;
        Ok(read(bytemuck::cast_slice(&view[..4 * words])))
    }

    pub fn unmap(&mut self) {
        if let State::Mapped = std::mem::replace(&mut self.state, State::Unmapped) {
            self.buffer.unmap();
        }
    }
}
