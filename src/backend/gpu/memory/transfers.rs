//! Changes to long-lived device memory. They go ahead of the next batch, in its submission and
//! under its completion counter.

use std::ops::Range;

use wgpu::{Buffer, CommandEncoder};

use crate::Fault;
use crate::backend::gpu::context::Context;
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

    /// Records them all, and returns the bytes uploaded.
    pub fn record(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
    ) -> Result<u64, Fault> {
        let mut uploaded = 0;
        let mut rest = &self.0[..];
        while !rest.is_empty() {
            // As many as one staging buffer can serve. Each fits, as its destination does.
            let totals = rest.iter().scan(0, |total, transfer| {
                *total += transfer.upload_bytes();
                Some(*total)
            });
            let count = totals.take_while(|&total| total <= context.binding_limit).count();
            let (together, later) = rest.split_at(count.max(1));
            uploaded += record_together(context, encoder, together)?;
            rest = later;
        }
        self.0.clear();
        Ok(uploaded)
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
}

fn record_together(
    context: &Context,
    encoder: &mut CommandEncoder,
    transfers: &[Transfer],
) -> Result<u64, Fault> {
    let total = transfers.iter().map(Transfer::upload_bytes).sum();
    // These uploads are rare and may be huge, so their staging buffer is not kept.
    let (mut staging, mut at) = (None, 0);
    for transfer in transfers {
        let (Transfer { contents, to, offset }, bytes) = (transfer, transfer.bytes());
        match contents {
            Contents::Zeros(_) => encoder.clear_buffer(to, *offset, Some(bytes)),
            Contents::Buffer(from) => encoder.copy_buffer_to_buffer(from, 0, to, *offset, bytes),
            Contents::Words(words) => {
                let (buffer, view) = match &mut staging {
                    Some(open) => open,
                    None => {
                        let buffer = context.staging("transfers", total);
                        let view = buffer.get_mapped_range_mut(..);
                        staging.insert((buffer, view.map_err(|_| Fault::DeviceLost)?))
                    }
                };
                let place = at as usize..(at + bytes) as usize;
                view.slice(place).copy_from_slice(bytemuck::cast_slice(words));
                encoder.copy_buffer_to_buffer(buffer, at, to, *offset, bytes);
                at += bytes;
            }
        }
    }
    if let Some((buffer, view)) = staging {
        drop(view);
        buffer.unmap();
    }
    Ok(total)
}
