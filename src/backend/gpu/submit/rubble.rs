//! One world's rubble on the device. A tick is one pass, and only a report of 9 kB comes back.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable, cast_slice};
use wgpu::{BindGroup, Buffer, BufferUsages, CommandBuffer, CommandEncoder};

use super::completion_counter::CompletionCounter;
use super::readback::Readback;
use super::shared::Compiled;
use crate::backend::gpu::context::{Context, MIN_BUFFER};
use crate::backend::gpu::layout::bytes_of;
use crate::backend::gpu::memory::{DeviceTiles, Transfers, grow};
use crate::backend::gpu::passes::RubblePipelines;
use crate::backend::{Blocking, RubbleAnswer, RubbleRead, RubbleStage, RubbleWork};
use crate::rubble::grid::{Tile, TileKey};
use crate::rubble::heap::CLAIM_BITS;
use crate::rubble::tick::{BUCKETS, PackedLanding, Rules};
use crate::rubble::{Field, PackedRubble, Report, Shape, Tick};
use crate::{DeviceStats, Fault};

const GROUP: usize = 64;

/// `RubbleTick` in the shaders.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Uniforms {
    rules: Rules,
    number: u32,
    serial: u32,
    slots: u32,
    directory_bits: u32,
    /// Of blasts, births and fades.
    counts: [u32; 3],
    padding: u32,
}

/// The start of `RubbleWork` in the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Answer {
    is_deferred: u32,
    wanted: [u32; 1024],
    active: u32,
    lost: [u32; BUCKETS],
    landings: [u32; BUCKETS],
    landed: [PackedRubble; BUCKETS],
}

/// The bytes of the work buffer that each tick clears. The marks of sunken tiles follow them.
const CLEARED: u64 = (size_of::<Answer>() + (4 << CLAIM_BITS)) as u64;
const SUNK_BYTES: u64 = 4 * 64 * 64;

#[derive(Debug)]
pub struct DeviceRubble {
    context: Arc<Context>,
    pipelines: RubblePipelines,
    uniforms: Uniforms,
    uniform_buffer: Buffer,
    tiles: DeviceTiles,
    shapes: Buffer,
    shape_count: usize,
    lists: Buffer,
    pub pieces: Buffer,
    work: Buffer,
    counter: CompletionCounter,
    bindings: Option<([Buffer; 9], BindGroup)>,
    transfers: Transfers,
    readback: Readback,
    read: RubbleRead,
    /// Since the last answer.
    stats: DeviceStats,
    resources_counted: usize,
}

impl DeviceRubble {
    pub fn new(gpu: &Compiled, pipelines: RubblePipelines) -> Result<Self, Fault> {
        let context = &Arc::new(gpu.context.fork());
        if CLEARED + SUNK_BYTES > context.binding_limit {
            return Err(Fault::TooLarge);
        }
        let small = || context.storage("rubble", MIN_BUFFER);
        let uniform = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        context.guarded(|| {
            Ok(Self {
                context: Arc::clone(context),
                pipelines,
                uniforms: Uniforms::default(),
                uniform_buffer: context.buffer("rubble", bytes_of::<Uniforms>(1), uniform),
                tiles: DeviceTiles::new(context),
                shapes: small(),
                shape_count: 0,
                lists: small(),
                pieces: small(),
                work: context.storage("rubble", CLEARED + SUNK_BYTES),
                counter: CompletionCounter::new(context, &gpu.pipelines),
                bindings: None,
                transfers: Transfers::default(),
                readback: Readback::new(context),
                read: RubbleRead::Nothing,
                stats: DeviceStats::default(),
                resources_counted: 0,
            })
        })
    }

    /// The last work's answer must have arrived. Only the first work may bring a field.
    pub fn start(&mut self, work: RubbleWork) -> Result<(), Fault> {
        let context = Arc::clone(&self.context);
        let submission = context.submit(context.guarded(|| self.record(work))?)?;
        context.guarded(|| {
            self.readback.request(submission);
            Ok(())
        })?;
        self.stats.submissions += 1;
        context.resume_game_panic();
        Ok(())
    }

    pub fn poll(&mut self, blocking: Blocking) -> Result<bool, Fault> {
        let has_arrived = self.readback.has_arrived(&self.context, blocking);
        self.context.resume_game_panic();
        has_arrived
    }

    pub fn take(&mut self) -> Result<RubbleAnswer, Fault> {
        self.poll(Blocking::Yes)?;
        let mut answer = self.readback.read(|words| self.interpret(words))??;
        let created = self.context.resources_created();
        self.stats.resources_created =
            created - std::mem::replace(&mut self.resources_counted, created);
        let buffers = self.bindings.iter().flat_map(|(buffers, _)| buffers);
        self.stats.bytes_held = buffers.map(Buffer::size).sum::<u64>() + self.readback.bytes_held();
        answer.stats = std::mem::take(&mut self.stats);
        Ok(answer)
    }

    fn interpret(&self, words: &[u32]) -> Result<RubbleAnswer, Fault> {
        let (head, rest) = words.split_at(size_of::<Answer>() / 4);
        let Answer { is_deferred, wanted, active, lost, landings, landed } = &cast_slice(head)[0];
        let landings =
            landings.iter().zip(landed).map(|(&bid, &piece)| PackedLanding { bid, piece });
        let wanted = wanted.iter().map(|&key| TileKey(key)).filter(|&key| key != TileKey::NONE);
        let report = Report {
            active: *active,
            landings: landings.filter(|landing| landing.bid != 0).collect(),
            lost: lost.iter().filter_map(|slot| slot.checked_sub(1)).collect(),
        };
        let mut answer = RubbleAnswer { wanted: wanted.collect(), ..RubbleAnswer::default() };
        let mut slots = report.landings.iter().map(PackedLanding::slot).chain(report.lost.clone());
        let mut is_sound = slots.all(|slot| slot < self.uniforms.slots);
        if *is_deferred != 0 {
            is_sound &= answer.wanted.iter().any(|&key| !self.tiles.has(key));
        } else {
            is_sound &= report.landings.iter().all(|it| it.piece.is_sound(self.shape_count));
            answer.report = Some(report);
            match self.read {
                RubbleRead::Nothing => {}
                RubbleRead::Heap(..) => answer.heap = rest[0] as i32,
                RubbleRead::Pieces => {
                    let pieces: &[PackedRubble] = cast_slice(rest);
                    is_sound &= pieces.iter().all(|piece| piece.is_sound(self.shape_count));
                    answer.pieces = Some(pieces.to_vec());
                }
            }
        }
        let nonsense = || Fault::Driver("the device's rubble makes no sense".into());
        is_sound.then_some(answer).ok_or_else(nonsense)
    }

    fn record(&mut self, work: RubbleWork) -> Result<CommandBuffer, Fault> {
        self.upload_shapes(work.shapes)?;
        let mut encoder = self.context.encoder();
        // The invocations of each entry point but the last.
        let mut counts = [0; 4];
        match work.stage {
            RubbleStage::Begin(tick) => {
                self.uniforms.number = self.uniforms.number.wrapping_add(1);
                if let Some(field) = work.field {
                    self.upload_field(field)?;
                }
                self.upload_tick(tick)?;
                encoder.clear_buffer(&self.work, 0, Some(CLEARED));
                let lays_heaps = tick.replaces_tiles || work.field.is_some();
                let edits = tick.births.len() + tick.fades.len();
                counts = [usize::from(lays_heaps) * tick.slots, edits, tick.slots, tick.slots];
            }
            RubbleStage::Resume(tiles) => {
                self.upload_tiles(tiles.iter().map(|(key, tile)| (*key, tile)))?;
                let wanted = std::mem::offset_of!(Answer, active) as u64;
                encoder.clear_buffer(&self.work, 0, Some(wanted));
                counts[2..].fill(self.uniforms.slots as usize);
            }
            RubbleStage::Idle => {}
        }
        if counts.iter().any(|count| count.div_ceil(GROUP) > self.context.workgroup_limit as usize)
        {
            return Err(Fault::TooLarge);
        }
        self.uniforms.serial = self.counter.next_serial();
        self.uniforms.directory_bits = self.tiles.bits();
        self.context.queue.write_buffer(
            &self.uniform_buffer,
            0,
            bytemuck::bytes_of(&self.uniforms),
        );
        self.stats.bytes_uploaded += self.transfers.upload_bytes() + bytes_of::<Uniforms>(1);
        self.transfers.record_apart(&self.context, &mut encoder)?;
        self.record_pass(&mut encoder, counts);

        self.read = work.read;
        let more = match work.read {
            RubbleRead::Nothing => (&self.work, 0..0),
            RubbleRead::Pieces => {
                (&self.pieces, 0..bytes_of::<PackedRubble>(self.uniforms.slots as usize))
            }
            RubbleRead::Heap(key, span) => (&self.tiles.heaps, self.tiles.heap_bytes(key, span)),
        };
        let sources = [(&self.work, 0..bytes_of::<Answer>(1)), more].into_iter();
        self.stats.bytes_read_back +=
            self.readback.record(&self.context, &mut encoder, sources, &self.counter);
        Ok(encoder.finish())
    }

    fn record_pass(&mut self, encoder: &mut CommandEncoder, counts: [usize; 4]) {
        let Self { uniform_buffer, tiles, shapes, lists, pieces, work, counter, .. } = self;
        let DeviceTiles { directory, spans, heaps, .. } = tiles;
        let buffers: [&Buffer; 9] =
            [uniform_buffer, directory, spans, shapes, lists, pieces, heaps, work, &counter.buffer];
        self.bindings.take_if(|(bound, _)| bound.each_ref() != buffers);
        let (_, group) = self.bindings.get_or_insert_with(|| {
            (buffers.map(Buffer::clone), self.context.bind(&self.pipelines.group, &buffers))
        });
        let descriptor =
            wgpu::ComputePassDescriptor { label: Some("rubble"), timestamp_writes: None };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        pass.set_bind_group(0, &*group, &[]);
        let stages = self.pipelines.stages.iter().zip(counts.into_iter().chain([BUCKETS]));
        for (pipeline, count) in stages.filter(|&(_, count)| count > 0) {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(count.div_ceil(GROUP) as u32, 1, 1);
            self.stats.dispatches += 1;
        }
        // The last stage adds the serial number, as the counter's own shader does after a batch.
        self.counter.expected = self.counter.expected.wrapping_add(self.uniforms.serial);
    }

    fn upload_shapes(&mut self, shapes: &[Shape]) -> Result<(), Fault> {
        let known = std::mem::replace(&mut self.shape_count, shapes.len());
        if known < shapes.len() {
            grow(&self.context, &mut self.transfers, &mut self.shapes, size_of_val(shapes) as u64)?;
            self.transfers.write(
                &self.shapes,
                bytes_of::<Shape>(known),
                cast_slice(&shapes[known..]),
            );
        }
        Ok(())
    }

    fn upload_tiles<'a>(
        &mut self,
        tiles: impl Iterator<Item = (TileKey, &'a Tile)>,
    ) -> Result<(), Fault> {
        self.tiles.insert(&self.context, &mut self.transfers, tiles, self.uniforms.number)
    }

    fn reserve_slots(&mut self, slots: usize) -> Result<(), Fault> {
        grow(&self.context, &mut self.transfers, &mut self.pieces, bytes_of::<PackedRubble>(slots))
    }

    fn upload_field(&mut self, field: &Field) -> Result<(), Fault> {
        self.reserve_slots(field.pieces.len())?;
        for (index, chunk) in field.pieces.0.iter().enumerate() {
            let words = cast_slice(chunk.items());
            self.transfers.write(&self.pieces, (index * size_of_val(words)) as u64, words);
        }
        self.upload_tiles(field.tiles())
    }

    fn upload_tick(&mut self, tick: &Tick) -> Result<(), Fault> {
        self.reserve_slots(tick.slots)?;
        self.upload_tiles(tick.tiles.iter().map(|(key, tile)| (*key, tile)))?;
        let Tick { blasts, births, fades, .. } = tick;
        let lists: [&[u8]; 3] = [cast_slice(blasts), cast_slice(births), cast_slice(fades)];
        let (bytes, mut at) = (lists.iter().map(|list| list.len() as u64).sum(), 0);
        if bytes > self.context.binding_limit {
            return Err(Fault::TooLarge);
        }
        self.context.reserve(&mut self.lists, "rubble", bytes);
        for list in lists.into_iter().filter(|list| !list.is_empty()) {
            self.context.queue.write_buffer(&self.lists, at, list);
            at += list.len() as u64;
        }
        self.stats.bytes_uploaded += bytes;
        self.uniforms.counts = [blasts.len(), births.len(), fades.len()].map(|count| count as u32);
        (self.uniforms.rules, self.uniforms.slots) = (tick.rules, tick.slots as u32);
        Ok(())
    }
}
