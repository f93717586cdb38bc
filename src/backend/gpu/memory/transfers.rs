//! Changes to long-lived device memory. They go ahead of the next batch, in its submission and
//! under its completion counter.

use std::ops::Range;

use wgpu::{Buffer, BufferViewMut, CommandEncoder};

use crate::Fault;
use crate::backend::gpu::context::{Context, MIN_BUFFER};
use crate::backend::gpu::layout::bytes_of;

#[derive(Debug)]
enum Contents {
    Zeros(u64),
    Words(Vec<u32>),
    /// The whole of another buffer.
    Buffer(Buffer),
}

#[derive(Debug)]
struct Transfer {
    contents: Contents,
    to: Buffer,
    offset: u64,
}

/// In the order that they take effect. Neighbours are merged, which saves a command each.
#[derive(Debug, Default)]
pub struct Transfers(Vec<Transfer>);

impl Transfers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self, to: &Buffer, Range { start, end }: Range<u64>) {
        match self.ending_at(to, start) {
            Some(Contents::Zeros(bytes)) => *bytes += end - start,
            _ => self.push(Contents::Zeros(end - start), to, start),
        }
    }

    pub fn write(&mut self, to: &Buffer, offset: u64, words: &[u32]) {
        match self.ending_at(to, offset) {
            Some(Contents::Words(earlier)) => earlier.extend_from_slice(words),
            _ => self.push(Contents::Words(words.to_vec()), to, offset),
        }
    }

    pub fn copy(&mut self, from: &Buffer, to: &Buffer) {
        self.push(Contents::Buffer(from.clone()), to, 0);
    }

    pub fn upload_bytes(&self) -> u64 {
        self.0.iter().map(Transfer::upload_bytes).sum()
    }

    /// Records them all, through a staging buffer that has room for [them](Self::upload_bytes).
    pub fn record(&mut self, encoder: &mut CommandEncoder, staging: &mut Staging) {
        self.0.drain(..).for_each(|transfer| transfer.record(encoder, staging));
    }

    /// Records them all, through staging buffers that are made for them and not kept.
    pub fn record_apart(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
    ) -> Result<(), Fault> {
        let mut rest = &self.0[..];
        while !rest.is_empty() {
            // As many as one staging buffer can serve. Each fits, as its destination does.
            let totals = rest.iter().scan(0, |total, transfer| {
                *total += transfer.upload_bytes();
                Some(*total)
            });
            let count = totals.take_while(|&total| total <= context.binding_limit).count();
            let (together, later) = rest.split_at(count.max(1));
            let bytes = together.iter().map(Transfer::upload_bytes).sum::<u64>().max(MIN_BUFFER);
            let buffer = context.staging("transfers", bytes);
            let mut staging = Staging::open(&buffer, bytes)?;
            together.iter().for_each(|transfer| transfer.record(encoder, &mut staging));
            staging.close();
            rest = later;
        }
        self.0.clear();
        Ok(())
    }

    fn push(&mut self, contents: Contents, to: &Buffer, offset: u64) {
        self.0.push(Transfer { contents, to: to.clone(), offset });
    }

    fn ending_at(&mut self, to: &Buffer, offset: u64) -> Option<&mut Contents> {
        let last = self.0.last_mut()?;
        (last.to == *to && last.offset + last.bytes() == offset).then_some(&mut last.contents)
    }
}

impl Transfer {
    fn bytes(&self) -> u64 {
        match &self.contents {
            Contents::Zeros(bytes) => *bytes,
            Contents::Words(words) => bytes_of::<u32>(words.len()),
            Contents::Buffer(buffer) => buffer.size(),
        }
    }

    fn upload_bytes(&self) -> u64 {
        if matches!(self.contents, Contents::Words(_)) { self.bytes() } else { 0 }
    }

    fn record(&self, encoder: &mut CommandEncoder, staging: &mut Staging) {
        let (Self { contents, to, offset }, bytes) = (self, self.bytes());
        match contents {
            Contents::Zeros(_) => encoder.clear_buffer(to, *offset, Some(bytes)),
            Contents::Buffer(from) => encoder.copy_buffer_to_buffer(from, 0, to, *offset, bytes),
            Contents::Words(words) => {
                staging.upload(encoder, bytemuck::cast_slice(words), to, *offset)
            }
        }
    }
}

/// A mapped buffer that is being filled with uploads.
pub struct Staging<'a> {
    buffer: &'a Buffer,
    view: BufferViewMut,
    used: usize,
}

impl<'a> Staging<'a> {
    /// With room for so many bytes, at least one.
    pub fn open(buffer: &'a Buffer, bytes: u64) -> Result<Self, Fault> {
        let view = buffer.get_mapped_range_mut(..bytes).map_err(|_| Fault::DeviceLost)?;
        Ok(Self { buffer, view, used: 0 })
    }

    pub fn upload(&mut self, encoder: &mut CommandEncoder, bytes: &[u8], to: &Buffer, offset: u64) {
        if !bytes.is_empty() {
            self.view.slice(self.used..self.used + bytes.len()).copy_from_slice(bytes);
            encoder.copy_buffer_to_buffer(
                self.buffer,
                self.used as u64,
                to,
                offset,
                bytes.len() as u64,
            );
            self.used += bytes.len();
        }
    }

    /// It must come before the uploads are submitted.
    pub fn close(self) {
        drop(self.view);
        self.buffer.unmap();
    }
}
