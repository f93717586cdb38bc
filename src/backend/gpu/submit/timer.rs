//! Stage times from the device's own clock.

use std::time::Duration;

use wgpu::BufferUsages;

use crate::backend::gpu::context::Context;

const MAX_STAGES: u32 = 8;
/// Two 64-bit readings for each stage.
pub const TIMER_BYTES: u64 = 16 * MAX_STAGES as u64;

#[derive(Debug)]
pub struct Timer {
    queries: wgpu::QuerySet,
    pub readings: wgpu::Buffer,
    stages: Vec<&'static str>,
}

impl Timer {
    pub fn new(context: &Context) -> Self {
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        Self {
            queries: context.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("stage times"),
                ty: wgpu::QueryType::Timestamp,
                count: 2 * MAX_STAGES,
            }),
            readings: context.buffer("stage times", TIMER_BYTES, usage),
            stages: Vec::new(),
        }
    }

    pub fn restart(&mut self) {
        self.stages.clear();
    }

    /// The readings for the next pass. A stage may go on over several, until one `ends` it.
    pub fn time(
        &mut self,
        stage: &'static str,
        ends: bool,
    ) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let begins = self.stages.last() != Some(&stage);
        self.stages.extend(begins.then_some(stage));
        let first = 2 * (self.stages.len() as u32 - 1);
        (begins || ends).then_some(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: begins.then_some(first),
            end_of_pass_write_index: ends.then_some(first + 1),
        })
    }

    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.resolve_query_set(
            &self.queries,
            0..2 * self.stages.len() as u32,
            &self.readings,
            0,
        );
    }

    /// Adds the times in a copy of [`Self::readings`] to `totals`, once.
    pub fn add_to(
        &mut self,
        totals: &mut Vec<(&'static str, Duration)>,
        context: &Context,
        readings: &[u32],
    ) {
        let nanoseconds_per_tick = f64::from(context.queue.get_timestamp_period());
        for (stage, words) in self.stages.drain(..).zip(readings.chunks_exact(4)) {
            let [begin, end]: [u64; 2] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(words));
            let time = Duration::from_nanos(
                (end.saturating_sub(begin) as f64 * nanoseconds_per_tick) as u64,
            );
            match totals.iter_mut().find(|(name, _)| *name == stage) {
                Some((_, total)) => *total += time,
                None => totals.push((stage, time)),
            }
        }
    }
}
