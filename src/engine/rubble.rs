//! The engine's part in rubble: where its ticks run, fallback and verification.
//!
//! A device is given a tick when a step ends, and nothing waits for it until its answer is needed. The
//! host keeps the pieces as they last came back and the ticks since, which it replays after a fault.

use std::time::Duration;

use super::router::{Side, Workload};
use super::{Claim, Engine};
use crate::backend::cpu::rubble::SimdMover;
use crate::backend::reference::rubble::PlainMover;
use crate::backend::{Blocking, Device, Lane, RubbleAnswer, RubbleRead, RubbleStage, RubbleWork};
use crate::clock::Instant;
use crate::graph::BLOCK;
use crate::math::stamp::next_stamp;
use crate::math::wide::widen;
use crate::rubble::grid::{TileKey, heap_of};
use crate::rubble::{Clock, Debris, Field, Report, Rubble, RubbleSlots, StepInput, Tick};
use crate::{Backend, Incident, PackedRubble, Scene};

/// The pieces come back after this many ticks or bytes of journal, which bounds a replay.
const MAX_JOURNAL: (usize, usize) = (256, 32 << 20);

/// A tick that a device has.
#[derive(Debug)]
struct Awaited {
    tick: Tick,
    frame: u64,
    is_checked: bool,
    read: RubbleRead,
    work: Workload,
    cost: Duration,
}

#[derive(Debug)]
pub(crate) struct RubbleRun {
    rubble: Rubble,
    /// The ticks that a device has finished and the field has not had.
    journal: Vec<Tick>,
    journal_bytes: usize,
    /// Good for as long as a device has the pieces as the journal leaves them.
    claim: Claim,
    awaited: Option<Awaited>,
    /// Tiles that pieces on the device will soon come to.
    foreseen: Vec<TileKey>,
    ticks: u64,
    /// Whether the pieces were needed after the last tick, and so will be after the next.
    was_read: bool,
    is_too_large: bool,
}

impl RubbleRun {
    pub(crate) fn new(rubble: Rubble) -> Self {
        Self {
            rubble,
            journal: Vec::new(),
            journal_bytes: 0,
            claim: Claim { lane: Lane::Rubble, stamp: next_stamp() },
            awaited: None,
            foreseen: Vec::new(),
            ticks: 0,
            was_read: false,
            is_too_large: false,
        }
    }

    /// Its field, its landings and its count of active pieces may be behind.
    pub(crate) fn peek(&self) -> &Rubble {
        &self.rubble
    }

    /// With the last tick's report taken in. Its field may be behind.
    pub(crate) fn reported(&mut self, engine: &mut Engine) -> &mut Rubble {
        self.poll(engine, Blocking::Yes);
        &mut self.rubble
    }

    /// All up to date.
    pub(crate) fn fetched(&mut self, engine: &mut Engine) -> &Rubble {
        self.poll(engine, Blocking::Yes);
        self.was_read = true;
        self.fetch(engine);
        &self.rubble
    }

    /// Has a device send the pieces back with the next tick.
    #[cfg(feature = "level")]
    pub(crate) fn expect_read(&mut self) {
        self.was_read = true;
    }

    /// Frees what a device has of it. The field must be up to date, or no longer wanted.
    pub(crate) fn leave_device(&self, engine: &mut Engine) {
        engine.offload.give_up(self.claim);
    }

    /// The pieces on the device, if that is where the last tick ran.
    #[cfg(feature = "gpu")]
    pub(crate) fn buffer<'a>(&self, engine: &'a Engine) -> Option<&'a wgpu::Buffer> {
        let device = engine.offload.device::<crate::backend::gpu::GpuDevice>()?;
        device.rubble_pieces().filter(|_| engine.offload.has(self.claim))
    }

    pub(crate) fn step<'a>(
        &mut self,
        engine: &mut Engine,
        input: StepInput,
        debris: impl Iterator<Item = Debris<'a>>,
        scene: &Scene,
    ) {
        if self.reported(engine).has_too_many_tiles() {
            self.fetch(engine);
            self.leave_device(engine);
            self.rubble.sweep();
            self.is_too_large = false;
        }
        let (count, seconds) = Clock::divide(input.time_step);
        let mut first = Some(self.rubble.begin_step(input, debris, scene));
        for _ in 0..count {
            let mut tick = first.take().unwrap_or_default();
            if self.reported(engine).open(&mut tick, seconds) {
                // Each tick of a long step waits for the one before.
                self.run(engine, tick, count == 1 || !engine.offload.cannot_wait());
            } else {
                self.rubble.conclude(&tick, &Report::default());
            }
        }
    }

    fn run(&mut self, engine: &mut Engine, mut tick: Tick, may_offload: bool) {
        let is_verified = engine.config.backend != Backend::Reference;
        let [is_checked, is_next_checked] =
            [0, 1].map(|later| is_verified && engine.is_turn_to_check(self.ticks + later));
        self.ticks += 1;
        let moving = self.rubble.active as usize + tick.births.len();
        let (work, frame) = (Workload::new(moving.div_ceil(BLOCK), None), engine.frames);
        let side = match may_offload && !self.is_too_large {
            true => engine.offload.choose(Lane::Rubble, work),
            false => Side::Cpu,
        };
        // The pieces come back with one more tick on the device, so that nothing waits for them.
        let is_resident = engine.offload.has(self.claim);
        let is_leaving =
            side == Side::Cpu && may_offload && is_resident && !self.journal.is_empty();
        let is_due = self.journal.len() + 1 >= MAX_JOURNAL.0 || self.journal_bytes > MAX_JOURNAL.1;
        let wants_pieces = std::mem::take(&mut self.was_read) | is_checked | is_next_checked;
        let read = match wants_pieces || is_due || is_leaving {
            true => RubbleRead::Pieces,
            false => RubbleRead::Nothing,
        };
        let start = Instant::now();
        if side == Side::Gpu || is_leaving {
            if !is_resident {
                self.replay(engine);
            }
            self.rubble.load_around(&std::mem::take(&mut self.foreseen), &mut tick);
            let (field, shapes) =
                ((!is_resident).then_some(&self.rubble.field), self.rubble.shapes());
            let given = RubbleWork { field, shapes, stage: RubbleStage::Begin(&tick), read };
            if engine.offload.start(self.claim, frame, None, |device| device.start_rubble(given)) {
                let cost = start.elapsed();
                return self.awaited = Some(Awaited { tick, frame, is_checked, read, work, cost });
            }
            self.is_too_large = engine.offload.is_open();
        }
        self.run_on_host(engine, tick, is_checked);
        if !is_checked {
            engine.offload.record(Lane::Rubble, Side::Cpu, work, start.elapsed());
        }
    }

    fn run_on_host(&mut self, engine: &mut Engine, mut tick: Tick, is_checked: bool) {
        self.replay(engine);
        self.leave_device(engine);
        let mover = &SimdMover::of(&engine.cpu);
        let unchecked = is_checked.then(|| self.rubble.field.clone());
        let report = match is_checked || engine.config.backend == Backend::Reference {
            true => self.rubble.run(&mut tick, &PlainMover),
            false => self.rubble.run(&mut tick, mover),
        };
        if let Some(field) = unchecked {
            // The backend's field goes on unless it is wrong, so that what it skips is checked too.
            let expected = std::mem::replace(&mut self.rubble.field, field);
            let actual = self.rubble.run(&mut tick, mover);
            let pieces = self.rubble.field.pieces.iter().map(|(_, piece)| piece);
            let frame = (engine.frames, Backend::Cpu);
            if !self.verify(engine, frame, (&expected, &report), (pieces, &actual)) {
                self.rubble.field = expected;
            }
        }
        self.rubble.conclude(&tick, &report);
    }

    /// Moves a tick on the device on, and says whether it is over.
    pub(crate) fn poll(&mut self, engine: &mut Engine, blocking: Blocking) -> bool {
        while let Some(mut awaited) = self.awaited.take() {
            let start = Instant::now();
            if !engine.offload.poll(self.claim, blocking) {
                self.awaited = Some(awaited);
                return false;
            }
            match self.take_answer(engine) {
                Some(RubbleAnswer { report: Some(report), wanted, pieces, .. }) => {
                    self.foreseen = wanted;
                    awaited.cost += start.elapsed();
                    self.end_on_device(engine, awaited, report, pieces);
                }
                Some(RubbleAnswer { wanted, .. }) => {
                    let known = awaited.tick.tiles.len();
                    self.rubble.load_around(&wanted, &mut awaited.tick);
                    self.ask(
                        engine,
                        RubbleStage::Resume(&awaited.tick.tiles[known..]),
                        awaited.read,
                    );
                    awaited.cost += start.elapsed();
                    self.awaited = Some(awaited);
                }
                None => self.run_on_host(engine, awaited.tick, false),
            }
        }
        true
    }

    fn end_on_device(
        &mut self,
        engine: &mut Engine,
        Awaited { mut tick, frame, is_checked, work, cost, .. }: Awaited,
        mut report: Report,
        pieces: Option<Vec<PackedRubble>>,
    ) {
        let start = Instant::now();
        match &pieces {
            Some(pieces) if is_checked => {
                self.replay(engine);
                let actual =
                    std::mem::replace(&mut report, self.rubble.run(&mut tick, &PlainMover));
                let expected = (&self.rubble.field, &report);
                self.verify(engine, (frame, Backend::Gpu), expected, (pieces.iter(), &actual));
            }
            Some(pieces) => self.adopt(pieces),
            None => {}
        }
        self.rubble.conclude(&tick, &report);
        if pieces.is_none() {
            self.journal_bytes += tick.bytes();
            self.journal.push(tick);
        }
        if !is_checked {
            engine.offload.record(Lane::Rubble, Side::Gpu, work, cost + start.elapsed());
        }
    }

    /// Reports the first difference from the reference, and says whether there is none.
    fn verify<'a>(
        &self,
        engine: &mut Engine,
        (frame, backend): (u64, Backend),
        expected: (&Field, &Report),
        actual: (impl Iterator<Item = &'a PackedRubble>, &Report),
    ) -> bool {
        let Some(mismatch) = self.rubble.mismatch(expected, actual) else { return true };
        engine.offload.reject(Incident::Mismatch { frame, backend, mismatch });
        false
    }

    fn ask(&self, engine: &mut Engine, stage: RubbleStage, read: RubbleRead) {
        let work = RubbleWork { field: None, shapes: self.rubble.shapes(), stage, read };
        engine.offload.attempt(self.claim, |device| device.start_rubble(work));
    }

    fn take_answer(&self, engine: &mut Engine) -> Option<RubbleAnswer> {
        let answer = engine.offload.attempt(self.claim, <dyn Device>::take_rubble)?;
        engine.stats.add_device(Some(&answer.stats));
        Some(answer)
    }

    /// Waits for something that only the device knows. `None` leaves it to the field, once that has had the journal.
    fn read(&self, engine: &mut Engine, read: RubbleRead) -> Option<RubbleAnswer> {
        if self.journal.is_empty() || engine.offload.cannot_wait() {
            return None;
        }
        self.ask(engine, RubbleStage::Idle, read);
        self.take_answer(engine)
    }

    fn fetch(&mut self, engine: &mut Engine) {
        match self.read(engine, RubbleRead::Pieces).and_then(|answer| answer.pieces) {
            Some(pieces) => self.adopt(&pieces),
            None => self.replay(engine),
        }
    }

    fn adopt(&mut self, pieces: &[PackedRubble]) {
        self.rubble.adopt(pieces);
        (self.journal, self.journal_bytes) = (Vec::new(), 0);
    }

    fn replay(&mut self, engine: &Engine) {
        let mover = &SimdMover::of(&engine.cpu);
        self.journal.drain(..).for_each(|mut tick| _ = self.rubble.run(&mut tick, mover));
        self.journal_bytes = 0;
    }

    /// The depth of the heap on the floor under a point, in the world's units.
    pub(crate) fn heap_height(&mut self, engine: &mut Engine, point: [f32; 3]) -> f32 {
        let space = RubbleSlots(self.reported(engine)).space();
        let point = space.point(widen(point));
        let tile = self.rubble.tile_under(point);
        let Some((_, span)) = tile.and_then(|tile| tile.under(point).0) else { return 0.0 };
        let heap = match self.read(engine, RubbleRead::Heap(TileKey::under(point), span)) {
            Some(answer) => heap_of(answer.heap),
            None => {
                self.replay(engine);
                self.rubble.field.grid().cursor().gap(point).heap
            }
        };
        (f64::from(heap) * space.unit()) as f32
    }
}
