//! Proof that the device ran what it was given.
//!
//! A driver may signal a submission that it abandoned, as Metal does, which leaves old or cleared
//! results in place. So every compute pass ends by adding to a total on the device, and every
//! readback ends with a copy of that total. What a pass adds depends on the uploads and clears
//! before it, and the total is never reset: losing any upload, pass or copy, in this submission or
//! an earlier one, gives a total that the host does not expect.

use wgpu::{BindGroup, Buffer, CommandEncoder, ComputePass};

use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{self, bytes_of};
use crate::backend::gpu::passes::Pipelines;

/// The size of the total, which comes first.
pub const COUNTER_BYTES: u64 = 4;

#[derive(Debug)]
pub struct CompletionCounter {
    pub buffer: Buffer,
    /// The total once all that has been recorded has run.
    pub expected: u32,
    bindings: BindGroup,
    last_serial: u32,
    passes: u32,
}

impl CompletionCounter {
    pub fn new(context: &Context, pipelines: &Pipelines) -> Self {
        let buffer =
            context.storage("completion_counter", bytes_of::<layout::CompletionCounter>(1));
        let bindings = context.bind(&pipelines.write_group, &[&buffer]);
        Self { buffer, expected: 0, bindings, last_serial: 0, passes: 0 }
    }

    /// Never zero, which a new buffer holds.
    pub fn next_serial(&mut self) -> u32 {
        self.last_serial = self.last_serial.wrapping_add(1).max(1);
        self.last_serial
    }

    /// Follows the uploads and clears that a run of passes depends on.
    pub fn open(&mut self, encoder: &mut CommandEncoder) {
        encoder.clear_buffer(&self.buffer, COUNTER_BYTES, None);
        self.passes = 0;
    }

    /// Ends a pass that has the batch with this serial number bound.
    pub fn close(&mut self, mut pass: ComputePass, pipelines: &Pipelines, serial: u32) {
        pass.set_pipeline(&pipelines.completion_counter);
        pass.set_bind_group(1, &self.bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.passes += 1;
        self.expected = self.expected.wrapping_add(self.passes.wrapping_mul(serial));
    }
}
