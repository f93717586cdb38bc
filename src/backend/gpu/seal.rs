//! Proof that the device ran what it was given.
//!
//! A driver may signal a submission that it abandoned, as Metal does, which leaves old or cleared
//! results in place. So every compute pass ends by adding its batch's serial number to a total on
//! the device, and every readback ends with a copy of that total. The serial number travels with
//! the batch's uploads, and the total is never reset: losing any upload, pass or copy, in this
//! submission or an earlier one, gives a total that the host does not expect.

use wgpu::{BindGroup, Buffer, ComputePass};

use super::context::Context;
use super::pipelines::Pipelines;

pub(super) const SEAL_BYTES: u64 = 4;

#[derive(Debug)]
pub(super) struct Seal {
    pub total: Buffer,
    /// The total once all that has been recorded has run.
    pub expected: u32,
    bindings: BindGroup,
    last_serial: u32,
}

impl Seal {
    pub fn new(context: &Context, pipelines: &Pipelines) -> Self {
        let total = context.storage("seal", SEAL_BYTES);
        let bindings = context.bind(&pipelines.write_group, &[&total]);
        Self { total, expected: 0, bindings, last_serial: 0 }
    }

    /// Never zero, which a new buffer holds.
    pub fn next_serial(&mut self) -> u32 {
        self.last_serial = self.last_serial.wrapping_add(1).max(1);
        self.last_serial
    }

    /// Ends a pass that has the batch with this serial number bound.
    pub fn close(&mut self, mut pass: ComputePass, pipelines: &Pipelines, serial: u32) {
        pass.set_pipeline(&pipelines.seal);
        pass.set_bind_group(1, &self.bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.expected = self.expected.wrapping_add(serial);
    }
}
