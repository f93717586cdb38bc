//! Records dispatches as passes that each add to the completion counter.
//! There is one command buffer for each submission.

use wgpu::{BindGroup, CommandBuffer, CommandEncoder};

use super::completion_counter::CompletionCounter;
use super::timer::Timer;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::passes::{Dispatch, Pipelines};

pub struct Commands {
    earlier: Vec<CommandBuffer>,
    /// For the last submission so far.
    pub encoder: CommandEncoder,
}

/// What all of a batch's passes have in common.
pub struct Passes<'a> {
    pub context: &'a Context,
    pub pipelines: &'a Pipelines,
    /// Bind groups 0 and 1.
    pub groups: [&'a BindGroup; 2],
    pub counter: &'a mut CompletionCounter,
    pub serial: u32,
    pub timer: Option<&'a mut Timer>,
}

impl Commands {
    pub fn new(context: &Context) -> Self {
        Self { earlier: Vec::new(), encoder: context.encoder() }
    }

    pub fn finish(mut self) -> Vec<CommandBuffer> {
        self.earlier.push(self.encoder.finish());
        self.earlier
    }
}

impl Passes<'_> {
    /// Returns the number of dispatches, with the counter's. There is a pass even for none.
    pub fn record(mut self, commands: &mut Commands, dispatches: &[Dispatch]) -> usize {
        self.counter.open(&mut commands.encoder);
        let is_timed = self.timer.is_some();
        let together = |a: &Dispatch, b: &Dispatch| {
            a.submission == b.submission && (!is_timed || a.stage == b.stage)
        };
        if dispatches.is_empty() {
            self.record_pass(&mut commands.encoder, &[], false);
            return 1;
        }
        let (mut passes, mut count) = (dispatches.chunk_by(together).peekable(), 0);
        while let Some(pass) = passes.next() {
            if pass[0].submission as usize > commands.earlier.len() {
                let full = std::mem::replace(&mut commands.encoder, self.context.encoder());
                commands.earlier.push(full.finish());
            }
            let ends_stage = passes.peek().is_none_or(|next| next[0].stage != pass[0].stage);
            self.record_pass(&mut commands.encoder, pass, ends_stage);
            count += pass.len() + 1;
        }
        if let Some(timer) = &self.timer {
            timer.resolve(&mut commands.encoder);
        }
        count
    }

    fn record_pass(&mut self, encoder: &mut CommandEncoder, all: &[Dispatch], ends_stage: bool) {
        let timed = self.timer.as_mut().zip(all.first());
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(timed.as_ref().map_or("shockfront", |(_, first)| first.stage)),
            timestamp_writes: timed.and_then(|(timer, first)| timer.time(first.stage, ends_stage)),
        });
        for (index, group) in (0..).zip(self.groups) {
            pass.set_bind_group(index, group, &[]);
        }
        for dispatch in all {
            pass.set_pipeline(dispatch.pipeline);
            for (index, group) in (2..).zip(dispatch.groups).filter(|(_, group)| group.is_some()) {
                pass.set_bind_group(index, group, &[]);
            }
            if let Some(batch) = dispatch.batch {
                pass.set_bind_group(0, batch, &[]);
            }
            pass.dispatch_workgroups(dispatch.workgroups, 1, 1);
            if dispatch.batch.is_some() {
                pass.set_bind_group(0, self.groups[0], &[]);
            }
        }
        self.counter.close(pass, self.pipelines, self.serial);
    }
}
