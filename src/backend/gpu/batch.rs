//! One batch's trip to the device and back, with the reruns that it may need.

use std::mem::offset_of;
use std::sync::Arc;

use bytemuck::Pod;
use wgpu::{CommandEncoder, MapMode};

use super::buffers::{BatchBuffers, start_count};
use super::commands::{Commands, Passes};
use super::context::Context;
use super::forecast::SizeEstimate;
use super::heap::Heap;
use super::input::Input;
use super::layout::{self, STATUS_WORDS, Status, bytes_of};
use super::mapping::Mapping;
use super::readback::Readback;
use super::reads::HeapRead;
use super::shared::Shared;
use super::stages::Stages;
use super::stress::Solves;
use super::timer::{TIMER_BYTES, Timer};
use crate::backend::Blocking;
use crate::{DeviceStats, Fault};

/// A spread that needs more than this is left to the CPU.
const MAX_ROUNDS: u32 = 4096;

/// What a batch is for, with the lasting memory that it changes.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    Hits,
    /// It adds to these sums, and its hits are breaks.
    Damage(&'a Heap),
    /// Its hits are findings.
    Stress(&'a Solves),
}

/// What a batch needs from its runner and its frame.
pub(super) struct Frame<'a> {
    pub shared: &'a mut Shared,
    pub goal: Goal<'a>,
    pub stats: &'a mut DeviceStats,
}

/// What a submission does before it copies the output for the host.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    UploadAndRun,
    Run,
    Nothing,
}

#[derive(Debug)]
pub(super) struct Batch {
    pub input: Input,
    pub buffers: BatchBuffers,
    pub forecast: SizeEstimate,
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
            forecast: SizeEstimate::default(),
            status: None,
            serial: 0,
            readback: Readback::new(&shared.context),
            staging: None,
            timer: shared.gpu.timestamps.then(|| Timer::new(&shared.context)),
        }
    }

    pub fn bytes_held(&self) -> u64 {
        self.buffers.bytes() + self.readback.bytes_held()
    }

    /// Of hits or breaks, once it is known.
    pub fn count(&self) -> u32 {
        self.status.map_or(0, |status| status.count)
    }

    /// Uploads the input and starts the work, without waiting. `reads` follow it.
    pub fn launch(
        &mut self,
        frame: &mut Frame,
        forecast: SizeEstimate,
        reads: &mut [HeapRead],
    ) -> Result<(), Fault> {
        self.forecast = forecast;
        frame.stats.batches += 1;
        self.submit(frame, Work::UploadAndRun, reads)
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
                if status.unfinished == layout::GAVE_UP || self.forecast.rounds >= MAX_ROUNDS {
                    return Err(Fault::TooLarge);
                }
                self.forecast.rounds = (4 * self.forecast.rounds).min(MAX_ROUNDS);
            }
            self.forecast.redo |= status.declined != 0;
            self.submit(frame, Work::Run, &mut [])?;
        }
        Ok(true)
    }

    /// Sends for the counted hits that are not on the host yet, and for `reads`.
    pub fn fetch(&mut self, frame: &mut Frame, reads: &mut [HeapRead]) -> Result<(), Fault> {
        let count = self.count();
        if count <= self.forecast.hits_to_fetch && reads.is_empty() {
            return Ok(());
        }
        (self.forecast.room_for_hits, self.forecast.hits_to_fetch) = (count, count);
        let overflowed = count > self.buffers.hit_capacity();
        self.submit(frame, if overflowed { Work::Run } else { Work::Nothing }, reads)
    }

    /// Shows the fetched output to `read`: where each pair's hits start, and the hits.
    pub fn read<H: Pod, T>(&self, read: impl FnOnce(&[u32], &[H]) -> T) -> Result<T, Fault> {
        self.readback.read(|words| {
            let output = &words[STATUS_WORDS as usize + self.timer_words()..];
            let (starts, hits) = output.split_at(start_count(&self.input));
            read(starts, &bytemuck::cast_slice(hits)[..self.count() as usize])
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
        let deals_damage = matches!(frame.goal, Goal::Damage(_));
        let room = if deals_damage { self.buffers.hit_capacity() } else { u32::MAX };
        let nonsense = if status.unknown_kind != 0 {
            "a shader met a kind of query that it does not know"
        } else if status.count > self.input.most_hits().min(room) {
            "the device counted more hits than bonds"
        } else if status.declined != status.redone && self.forecast.redo {
            "the device did not redo the bonds that it declined"
        } else {
            return Ok(status);
        };
        Err(Fault::Driver(nonsense.into()))
    }

    fn submit(
        &mut self,
        frame: &mut Frame,
        work: Work,
        reads: &mut [HeapRead],
    ) -> Result<(), Fault> {
        let context = Arc::clone(&frame.shared.context);
        let commands = context.guarded(|| {
            let mut commands = Commands::new(&context);
            if work == Work::UploadAndRun {
                self.record_upload(frame, &mut commands.encoder)?;
            }
            self.record_passes(frame, work, &mut commands)?;
            self.record_copies(frame, &mut commands.encoder, reads);
            Ok(commands.finish())
        })?;
        let mut last = None;
        for one in commands {
            last = context.submit(one)?;
            frame.stats.submissions += 1;
        }
        frame.stats.reruns += usize::from(work == Work::Run);
        context.guarded(|| {
            if work == Work::UploadAndRun {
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
        Frame { shared, stats, .. }: &mut Frame,
        encoder: &mut CommandEncoder,
    ) -> Result<(), Fault> {
        let (context, pipelines) = (&shared.context, shared.gpu.pipelines());
        shared.scratch.reserve(context, pipelines, &self.input);
        self.serial = shared.seal.next_serial();
        let header = self.input.close(pipelines.mark_fenced.is_some(), self.serial);
        stats.bytes_uploaded += shared.transfers.record(context, encoder)?;
        stats.bytes_uploaded += self.buffers.upload(context, encoder, &header, &self.input)?;
        Ok(())
    }

    fn record_passes(
        &mut self,
        Frame { shared, goal, stats }: &mut Frame,
        work: Work,
        commands: &mut Commands,
    ) -> Result<(), Fault> {
        let Shared { gpu, context, cover, graphs, scratch, seal, .. } = shared;
        let (pipelines, input) = (gpu.pipelines(), &self.input);
        self.buffers.reserve_hits(context, self.forecast.room_for_hits);
        let bindings = self.buffers.bindings(context, pipelines, input)?;
        let mut dispatches = Vec::new();
        if work != Work::Nothing {
            commands.encoder.clear_buffer(&scratch.work, 0, Some(input.work_bytes()));
            let (graphs, summary) = (&graphs.heap, &bindings.summary);
            let stages =
                Stages { pipelines, cover: cover.as_ref(), input, graphs, goal: *goal, summary };
            dispatches = stages.dispatches(&self.forecast);
        }
        self.timer.iter_mut().for_each(Timer::restart);
        let (groups, timer) = ([&bindings.batch, &scratch.bindings], self.timer.as_mut());
        let passes = Passes { context, pipelines, groups, seal, serial: self.serial, timer };
        stats.dispatches += passes.record(commands, &dispatches);
        Ok(())
    }

    /// If the batch was not run just now, the status is another's, and is not looked at.
    fn record_copies(
        &mut self,
        Frame { shared, goal, stats }: &mut Frame,
        encoder: &mut CommandEncoder,
        reads: &mut [HeapRead],
    ) {
        let Shared { context, scratch, seal, .. } = shared;
        let starts = offset_of!(layout::Summary, starts) as u64;
        let status = [(&scratch.work, 0..bytes_of::<Status>(1))];
        let readings = self.timer.iter().map(|timer| (&timer.readings, 0..TIMER_BYTES));
        let output = [
            (&self.buffers.summary, starts..starts + bytes_of::<u32>(start_count(&self.input))),
            (&self.buffers.hits, 0..bytes_of::<layout::Hit>(self.forecast.hits_to_fetch)),
        ];
        let sources = status.into_iter().chain(readings).chain(output);
        stats.bytes_read_back += self.readback.record(context, encoder, sources, seal);
        let heap = match goal {
            Goal::Hits => return,
            Goal::Damage(sums) => sums,
            Goal::Stress(solves) => &solves.states,
        };
        for read in reads {
            stats.bytes_read_back += read.record(context, encoder, heap, seal);
        }
    }

    fn timer_words(&self) -> usize {
        if self.timer.is_some() { TIMER_BYTES as usize / 4 } else { 0 }
    }
}
