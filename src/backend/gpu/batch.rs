//! One batch's trip to the device and back, with the reruns that it may need.

use bytemuck::Pod;
use wgpu::{CommandEncoder, MapMode, SubmissionIndex};

use super::buffers::{BatchBuffers, summary_bytes};
use super::context::{Context, Mapping, read_mapped};
use super::heap::Heap;
use super::input::Input;
use super::layout::{self, bytes_of};
use super::runner::Shared;
use super::stages::Stages;
use super::timer::{TIMER_BYTES, Timer};
use crate::backend::Blocking;
use crate::{DeviceStats, Fault};

/// A spread that needs more than this is left to the CPU.
const MOST_WALK_ROUNDS: u32 = 4096;

/// Guesses for a batch. A guess that is too low costs a rerun, never a hit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Forecast {
    pub room_for_hits: u32,
    /// Read back along with the count, which saves a second trip if there are no more.
    pub hits_to_fetch: u32,
    pub walk_rounds: u32,
}

#[derive(Debug)]
enum Readback {
    Idle,
    Pending(Mapping, SubmissionIndex),
    Mapped,
}

#[derive(Debug)]
pub(super) struct Batch {
    pub input: Input,
    pub buffers: BatchBuffers,
    /// Known once the batch has run with every spread finished.
    pub hit_count: Option<u32>,
    pub walk_rounds: u32,
    fetched: u32,
    readback: Readback,
    staging: Option<(Mapping, SubmissionIndex)>,
    timer: Option<Timer>,
}

impl Batch {
    pub fn new(shared: &Shared) -> Self {
        Self {
            input: Input::default(),
            buffers: BatchBuffers::new(&shared.context),
            hit_count: None,
            walk_rounds: 0,
            fetched: 0,
            readback: Readback::Idle,
            staging: None,
            timer: shared.gpu.timestamps.then(|| Timer::new(&shared.context)),
        }
    }

    /// Uploads the input and starts the work. With `sums`, it deals damage and its hits are breaks.
    pub fn launch(
        &mut self,
        shared: &Shared,
        sums: Option<&Heap>,
        forecast: Forecast,
        stats: &mut DeviceStats,
    ) -> Result<(), Fault> {
        let context = &shared.context;
        if let Some((mapping, submission)) = self.staging.take() {
            context.is_mapped(&mapping, &submission, Blocking::Yes)?;
        }
        let header = self.input.close(shared.gpu.pipelines().mark_fenced.is_some());
        let mut encoder = context.encoder();
        stats.bytes_uploaded += self.buffers.upload(context, &mut encoder, &header, &self.input)?;
        stats.batches += 1;
        self.buffers.reserve_hits(context, forecast.room_for_hits);
        self.fetched = forecast.hits_to_fetch.min(forecast.room_for_hits);
        self.walk_rounds = forecast.walk_rounds;
        self.hit_count = None;
        let submission = self.run(shared, sums, encoder, stats);
        let staging = &self.buffers.staging;
        self.staging =
            Some((Mapping::request(staging, MapMode::Write, staging.size()), submission));
        Ok(())
    }

    /// Whether the device has answered what it was last asked.
    pub fn has_answered(&mut self, context: &Context, blocking: Blocking) -> Result<bool, Fault> {
        if let Readback::Pending(mapping, submission) = &self.readback {
            if !context.is_mapped(mapping, submission, blocking)? {
                return Ok(false);
            }
            self.readback = Readback::Mapped;
        }
        Ok(true)
    }

    /// Whether [`Self::hit_count`] is known. Gives the spreads more rounds until it is.
    pub fn is_counted(
        &mut self,
        shared: &Shared,
        sums: Option<&Heap>,
        blocking: Blocking,
        stats: &mut DeviceStats,
    ) -> Result<bool, Fault> {
        while self.hit_count.is_none() {
            if !self.has_answered(&shared.context, blocking)? {
                return Ok(false);
            }
            let summary = self.read_summary(&shared.context, stats)?;
            let most =
                if sums.is_some() { self.buffers.hit_capacity() } else { self.input.most_hits() };
            if summary.hit_count > most {
                return Err(Fault::Driver("the device counted more hits than bonds".into()));
            } else if summary.unfinished == 0 {
                self.hit_count = Some(summary.hit_count);
                stats.redone_bonds += summary.redone_bonds as usize;
            } else if self.walk_rounds < MOST_WALK_ROUNDS {
                self.walk_rounds *= 4;
                self.rerun(shared, sums, stats);
            } else {
                return Err(Fault::TooLarge);
            }
        }
        Ok(true)
    }

    /// Whether all the counted hits are on the host. Sends for them if they are not.
    pub fn is_fetched(
        &mut self,
        shared: &Shared,
        blocking: Blocking,
        stats: &mut DeviceStats,
    ) -> Result<bool, Fault> {
        if let Some(count) = self.hit_count.filter(|&count| count > self.fetched) {
            self.fetched = count;
            if count > self.buffers.hit_capacity() {
                self.buffers.reserve_hits(&shared.context, count);
                self.rerun(shared, None, stats);
            } else {
                self.fetch(&shared.context, shared.context.encoder(), stats);
            }
        }
        self.has_answered(&shared.context, blocking)
    }

    /// Shows the fetched output to `read`: where each pair's hits start, and the hits.
    pub fn read<H: Pod, T>(&self, read: impl FnOnce(&[u32], &[H]) -> T) -> Result<T, Fault> {
        read_mapped(&self.buffers.readback, self.readback_bytes(), |words| {
            let (summary, hits) = words[self.timer_bytes() as usize / 4..]
                .split_at(summary_bytes(&self.input) as usize / 4);
            let starts = &summary[std::mem::offset_of!(layout::Summary, starts) / 4..];
            read(starts, &bytemuck::cast_slice(hits)[..self.hit_count.unwrap_or(0) as usize])
        })
    }

    /// Readies a batch that [has answered](Self::has_answered) for other work.
    pub fn reset(&mut self) {
        self.unmap();
        self.input.clear();
    }

    fn unmap(&mut self) {
        if let Readback::Mapped = std::mem::replace(&mut self.readback, Readback::Idle) {
            self.buffers.readback.unmap();
        }
    }

    fn read_summary(
        &mut self,
        context: &Context,
        stats: &mut DeviceStats,
    ) -> Result<layout::Summary, Fault> {
        let timer_words = self.timer_bytes() as usize / 4;
        read_mapped(&self.buffers.readback, self.readback_bytes(), |words| {
            let (readings, rest) = words.split_at(timer_words);
            if let Some(timer) = &mut self.timer {
                timer.add_to(&mut stats.stage_times, context, readings);
            }
            bytemuck::cast_slice(&rest[..size_of::<layout::Summary>() / 4])[0]
        })
    }

    fn rerun(&mut self, shared: &Shared, sums: Option<&Heap>, stats: &mut DeviceStats) {
        stats.reruns += 1;
        self.run(shared, sums, shared.context.encoder(), stats);
    }

    fn run(
        &mut self,
        shared: &Shared,
        sums: Option<&Heap>,
        mut encoder: CommandEncoder,
        stats: &mut DeviceStats,
    ) -> SubmissionIndex {
        encoder.clear_buffer(&shared.scratch.work, 0, Some(self.input.work_bytes()));
        encoder.clear_buffer(&self.buffers.summary, 0, Some(bytes_of::<layout::Summary>(1)));
        self.timer.iter_mut().for_each(Timer::restart);
        let mut stages = Stages {
            shared,
            input: &self.input,
            bindings: self.buffers.bindings(&shared.context, shared.gpu.pipelines()),
            encoder: &mut encoder,
            timer: self.timer.as_mut(),
            dispatches: &mut stats.dispatches,
        };
        stages.find_hits(self.walk_rounds);
        match sums {
            Some(sums) => stages.deal_damage(sums),
            None => stages.emit_hits(),
        }
        self.timer.iter().for_each(|timer| timer.resolve(&mut encoder));
        self.fetch(&shared.context, encoder, stats)
    }

    /// Submits `encoder` with the copies that bring the output to the host.
    fn fetch(
        &mut self,
        context: &Context,
        mut encoder: CommandEncoder,
        stats: &mut DeviceStats,
    ) -> SubmissionIndex {
        self.unmap();
        let bytes = self.readback_bytes();
        context.reserve(&mut self.buffers.readback, "readback", bytes);
        let BatchBuffers { summary, hits, readback, .. } = &self.buffers;
        let readings = self.timer.iter().map(|timer| (&timer.readings, TIMER_BYTES));
        let output =
            [(summary, summary_bytes(&self.input)), (hits, bytes_of::<layout::Hit>(self.fetched))];
        let mut at = 0;
        for (source, size) in readings.chain(output) {
            encoder.copy_buffer_to_buffer(source, 0, readback, at, size);
            at += size;
        }
        stats.bytes_read_back += bytes;
        let submission = context.queue.submit([encoder.finish()]);
        let mapping = Mapping::request(readback, MapMode::Read, bytes);
        self.readback = Readback::Pending(mapping, submission.clone());
        submission
    }

    fn timer_bytes(&self) -> u64 {
        if self.timer.is_some() { TIMER_BYTES } else { 0 }
    }

    fn readback_bytes(&self) -> u64 {
        self.timer_bytes() + summary_bytes(&self.input) + bytes_of::<layout::Hit>(self.fetched)
    }
}
