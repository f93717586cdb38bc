//! One batch's trip to the device and back, with the reruns that it may need.

use std::mem::offset_of;
use std::sync::Arc;

use bytemuck::Pod;
use wgpu::{CommandEncoder, MapMode};

use super::buffers::BatchBuffers;
use super::commands::{self, Passes};
use super::estimate::SizeEstimate;
use super::readback::Readback;
use super::reads::HeapRead;
use super::shared::Shared;
use super::timer::{TIMER_BYTES, Timer};
use crate::backend::Blocking;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{self, STATUS_WORDS, Status, bytes_of};
use crate::backend::gpu::memory::Mapping;
use crate::backend::gpu::passes::{Goal, Input, Stages};
use crate::{DeviceStats, Fault};

/// A spread that needs more than this is left to the CPU.
const MAX_ROUNDS: u32 = 4096;

/// What a batch needs from its runner and its frame.
pub struct Frame<'a> {
    pub shared: &'a mut Shared,
    pub stats: &'a mut DeviceStats,
}

/// What a submission does before it copies the output for the host.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    UploadAndRun,
    Run,
    Nothing,
}

#[derive(Debug)]
pub struct Batch {
    pub input: Input,
    pub buffers: BatchBuffers,
    pub estimate: SizeEstimate,
    /// Known once the batch has run with nothing left undone.
    pub status: Option<Status>,
    serial: u32,
    readback: Readback,
    staging: Option<Mapping>,
    timer: Option<Timer>,
}

impl Batch {
    pub fn new(shared: &Shared) -> Self {
        Self {
            input: Input::default(),
            buffers: BatchBuffers::new(&shared.context),
            estimate: SizeEstimate::default(),
            status: None,
            serial: 0,
            readback: Readback::new(&shared.context),
            staging: None,
            timer: shared.timestamps.then(|| Timer::new(&shared.context)),
        }
    }

    pub fn bytes_held(&self) -> u64 {
        self.buffers.bytes() + self.readback.bytes_held()
    }

    /// The number of results, or 0 until it is known.
    pub fn count(&self) -> u32 {
        self.status.map_or(0, |status| status.count)
    }

    /// Uploads the input and starts the work, without waiting. `reads` follow it.
    pub fn launch(
        &mut self,
        frame: &mut Frame,
        estimate: SizeEstimate,
        reads: &mut [HeapRead],
    ) -> Result<(), Fault> {
        self.estimate = estimate;
        frame.stats.batches += 1;
        self.submit(frame, Action::UploadAndRun, reads)
    }

    /// Whether the device has answered what it was last asked, and given back the staging buffer.
    pub fn has_answered(&mut self, context: &Context, blocking: Blocking) -> Result<bool, Fault> {
        if let Some(mapping) = &self.staging {
            if !mapping.is_complete(context, blocking)? {
                return Ok(false);
            }
            self.staging = None;
        }
        self.readback.has_arrived(context, blocking)
    }

    /// Whether [`Self::status`] is known. Runs the batch again for as long as it leaves work undone.
    pub fn is_counted(&mut self, frame: &mut Frame, blocking: Blocking) -> Result<bool, Fault> {
        while self.status.is_none() {
            if !self.has_answered(&frame.shared.context, blocking)? {
                return Ok(false);
            }
            let status = self.read_status(frame)?;
            if status.unfinished == 0 && status.declined == status.redone {
                frame.stats.redone_bonds += status.redone as usize;
                self.status = Some(status);
                break;
            }
            if status.unfinished != 0 {
                if status.unfinished == layout::GAVE_UP || self.estimate.rounds >= MAX_ROUNDS {
                    return Err(Fault::TooLarge);
                }
                self.estimate.rounds = (4 * self.estimate.rounds).min(MAX_ROUNDS);
            }
            self.estimate.redo |= status.declined != 0;
            self.submit(frame, Action::Run, &mut [])?;
        }
        Ok(true)
    }

    /// Runs a batch that [only reports](Input::only_reports) again, and forgets what it found.
    pub fn report_again(&mut self, frame: &mut Frame) -> Result<(), Fault> {
        self.status = None;
        self.submit(frame, Action::Run, &mut [])
    }

    /// Sends for the counted results that are not on the host yet, and for `reads`.
    pub fn fetch(&mut self, frame: &mut Frame, reads: &mut [HeapRead]) -> Result<(), Fault> {
        let count = self.count();
        if count <= self.estimate.results_to_fetch && reads.is_empty() {
            return Ok(());
        }
        (self.estimate.room_for_results, self.estimate.results_to_fetch) = (count, count);
        let overflowed = !self.has_room_for(count);
        self.submit(frame, if overflowed { Action::Run } else { Action::Nothing }, reads)
    }

    /// Shows the fetched output to `read`: where each pair's hits start, and the results, which must
    /// be of the goal's type.
    pub fn read<R: Pod, T>(&self, read: impl FnOnce(&[u32], &[R]) -> T) -> Result<T, Fault> {
        debug_assert_eq!(bytes_of::<R>(1), self.input.goal.result_bytes(1));
        self.readback.read(|words| {
            let output = &words[STATUS_WORDS as usize + self.timer_words()..];
            let (starts, results) = output.split_at(self.input.start_count());
            read(starts, &bytemuck::cast_slice(results)[..self.count() as usize])
        })
    }

    /// Readies a batch that [has answered](Self::has_answered) for other work.
    pub fn reset(&mut self) {
        self.readback.unmap();
        self.input.clear();
        self.status = None;
    }

    fn read_status(&mut self, frame: &mut Frame) -> Result<Status, Fault> {
        let head = STATUS_WORDS as usize + self.timer_words();
        let status: Status = self.readback.read_first(head, |words| {
            let (status, readings) = words.split_at(STATUS_WORDS as usize);
            if let Some(timer) = &mut self.timer {
                timer.add_to(&mut frame.stats.stage_times, &frame.shared.context, readings);
            }
            bytemuck::cast_slice(status)[0]
        })?;
        let nonsense = if status.unknown_kind != 0 {
            "a shader met a kind of query that it does not know"
        } else if status.count > self.input.max_results() {
            "the device counted more hits than bonds"
        } else if status.declined != status.redone && self.estimate.redo {
            "the device did not redo the bonds that it declined"
        } else {
            return Ok(status);
        };
        Err(Fault::Driver(nonsense.into()))
    }

    fn submit(
        &mut self,
        frame: &mut Frame,
        action: Action,
        reads: &mut [HeapRead],
    ) -> Result<(), Fault> {
        let context = Arc::clone(&frame.shared.context);
        let mut encoder = context.guarded(|| {
            let mut encoder = context.encoder();
            if action == Action::UploadAndRun {
                self.record_upload(frame, &mut encoder)?;
            }
            Ok(encoder)
        })?;
        self.record_passes(frame, action, &mut encoder)?;
        context.guarded(|| {
            self.record_copies(frame, &mut encoder, reads);
            Ok(())
        })?;
        let last = commands::submit(&context, encoder, frame.stats)?;
        frame.stats.reruns += usize::from(action == Action::Run);
        context.guarded(|| {
            if action == Action::UploadAndRun {
                let buffer = &self.buffers.staging;
                let mapping = Mapping::request(buffer, MapMode::Write, buffer.size(), last.clone());
                self.staging = Some(mapping);
            }
            self.readback.request(last.clone());
            reads.iter_mut().for_each(|read| read.readback.request(last.clone()));
            Ok(())
        })
    }

    fn record_upload(
        &mut self,
        Frame { shared, stats }: &mut Frame,
        encoder: &mut CommandEncoder,
    ) -> Result<(), Fault> {
        let (context, pipelines) = (&shared.context, &shared.pipelines);
        shared.scratch.reserve(context, pipelines, &self.input);
        self.serial = shared.counter.next_serial();
        let header = self.input.close(pipelines.mark_fenced.is_some(), self.serial);
        stats.bytes_uploaded +=
            self.buffers.upload(context, encoder, &mut shared.transfers, &header, &self.input)?;
        Ok(())
    }

    fn record_passes(
        &mut self,
        Frame { shared, stats }: &mut Frame,
        action: Action,
        encoder: &mut CommandEncoder,
    ) -> Result<(), Fault> {
        let Shared { context, pipelines, scratch, counter, .. } = shared;
        let (input, estimate) = (&self.input, self.estimate);
        let buffers = &mut self.buffers;
        let bindings = context.guarded(|| {
            buffers.reserve_results(context, input.goal.result_bytes(estimate.room_for_results));
            if action != Action::Nothing {
                encoder.clear_buffer(&scratch.work, 0, Some(input.work_bytes()));
            }
            counter.open(encoder);
            buffers.bindings(context, pipelines, input)
        })?;
        let mut dispatches = Vec::new();
        if action != Action::Nothing {
            let stages = Stages {
                pipelines,
                cover: shared.cover_stage.as_ref().ok(),
                stress: shared.stress_stage.as_ref(),
                input,
                graphs: &shared.graphs.heap,
                sums: &shared.sums.heap,
                solves: &shared.solves,
                summary: &bindings.summary,
                is_rerun: action == Action::Run,
                new_pairs: &bindings.new_pairs,
                islands: &bindings.islands,
            };
            dispatches = stages.dispatches(estimate.rounds, estimate.redo);
        }
        if let Some(timer) = &mut self.timer {
            timer.restart();
        }
        let (groups, timer) = ([&bindings.batch, &scratch.bindings], self.timer.as_mut());
        let passes = Passes { context, pipelines, groups, counter, serial: self.serial, timer };
        passes.record(encoder, &dispatches, stats)
    }

    /// If the batch was not run just now, the status is another batch's, and is not looked at.
    fn record_copies(
        &mut self,
        Frame { shared, stats }: &mut Frame,
        encoder: &mut CommandEncoder,
        reads: &mut [HeapRead],
    ) {
        let Shared { context, scratch, counter, sums, solves, .. } = shared;
        let starts = offset_of!(layout::Summary, starts) as u64;
        let status = [(&scratch.work, 0..bytes_of::<Status>(1))];
        let readings = self.timer.iter().map(|timer| (&timer.readings, 0..TIMER_BYTES));
        let output = [
            (&self.buffers.summary, starts..starts + bytes_of::<u32>(self.input.start_count())),
            (
                &self.buffers.results,
                0..self.input.goal.result_bytes(self.estimate.results_to_fetch),
            ),
        ];
        let sources = status.into_iter().chain(readings).chain(output);
        stats.bytes_read_back += self.readback.record(context, encoder, sources, counter);
        let heap = match self.input.goal {
            Goal::HitsToHost | Goal::HitsOnDevice => return,
            Goal::Breaks => &sums.heap,
            Goal::Stress => &solves.states,
        };
        for read in reads {
            stats.bytes_read_back += read.record(context, encoder, heap, counter);
        }
    }

    fn has_room_for(&self, results: u32) -> bool {
        self.input.goal.result_bytes(results) <= self.buffers.results.size()
    }

    fn timer_words(&self) -> usize {
        if self.timer.is_some() { TIMER_BYTES as usize / 4 } else { 0 }
    }
}
