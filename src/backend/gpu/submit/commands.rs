//! Records dispatches as passes that each add to the completion counter.
//! Each submission goes as soon as it is recorded, so that the device works while the host records the next.

use wgpu::{BindGroup, CommandEncoder, SubmissionIndex};

use super::completion_counter::CompletionCounter;
use super::timer::Timer;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::passes::{Dispatch, Pipelines};
use crate::{DeviceStats, Fault};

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

/// Submits what has been recorded, outside [`Context::guarded`].
pub fn submit(
    context: &Context,
    encoder: CommandEncoder,
    stats: &mut DeviceStats,
) -> Result<Option<SubmissionIndex>, Fault> {
    let commands = context.guarded(|| Ok(encoder.finish()))?;
    if stats.submissions > 0 {
        context.note_progress_so_far();
    }
    stats.submissions += 1;
    context.submit(commands)
}

impl Passes<'_> {
    /// Leaves the last submission in `encoder`. There is a pass even for no dispatch.
    pub fn record(
        mut self,
        encoder: &mut CommandEncoder,
        dispatches: &[Dispatch],
        stats: &mut DeviceStats,
    ) -> Result<(), Fault> {
        let (context, is_timed) = (self.context, self.timer.is_some());
        let together = |a: &Dispatch, b: &Dispatch| {
            a.submission == b.submission && (!is_timed || a.stage == b.stage)
        };
        if dispatches.is_empty() {
            stats.dispatches += 1;
            return context.guarded(|| {
                self.record_pass(encoder, &[], false);
                Ok(())
            });
        }
        let mut passes = dispatches.chunk_by(together).peekable();
        while let Some(pass) = passes.next() {
            let next = passes.peek().map(|next| &next[0]);
            let ends_stage = next.is_none_or(|next| next.stage != pass[0].stage);
            let ends_submission = next.is_some_and(|next| next.submission != pass[0].submission);
            let full = context.guarded(|| {
                self.record_pass(encoder, pass, ends_stage);
                if let (Some(timer), None) = (&self.timer, next) {
                    timer.resolve(encoder);
                }
                Ok(ends_submission.then(|| std::mem::replace(encoder, context.encoder())))
            })?;
            stats.dispatches += pass.len() + 1;
            full.map(|full| submit(context, full, stats)).transpose()?;
        }
        Ok(())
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
