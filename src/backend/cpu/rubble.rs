//! Rubble on all threads, a chunk at a time. Pieces find their way through the grid one by one, and
//! then [tumble](super::tumble) in groups.

use fearless_simd::Level;

use super::tumble::{Group, LANES};
use crate::Threads;
use crate::math::stamp::next_stamp;
use crate::rubble::blast::PackedBlast;
use crate::rubble::grid::Cursor;
use crate::rubble::motion::{self, Ground, Next};
use crate::rubble::{CHUNK, Chunk, Mover, Outcome, PackedRubble, Summary, Surroundings};

/// Waking a thread takes about as long as this many chunks.
const MIN_CHUNKS_PER_THREAD: usize = 4;

pub(crate) struct SimdMover<'a> {
    level: Level,
    threads: &'a Threads,
}

impl<'a> SimdMover<'a> {
    pub(crate) fn of(cpu: &'a super::Cpu) -> Self {
        Self { level: cpu.simd.level, threads: &cpu.threads }
    }
}

impl Mover for SimdMover<'_> {
    fn advance(
        &self,
        chunks: &mut [Chunk<PackedRubble>],
        summaries: &mut [Summary],
        surroundings: Surroundings,
    ) -> Outcome {
        let Surroundings { tick, sunk, .. } = surroundings;
        let is_disturbed = |Summary { is_awake, low, high }: Summary| {
            is_awake
                || sunk.is_near(low, high)
                || tick.blasts.iter().any(|blast| blast.touches(low, high))
        };
        let tasks = chunks.iter_mut().zip(summaries).enumerate();
        let tasks = Vec::from_iter(tasks.filter(|(_, (_, summary))| is_disturbed(**summary)));
        let count = (tasks.len() / MIN_CHUNKS_PER_THREAD).clamp(1, self.threads.count());
        let mut workers = Vec::from_iter((0..count).map(|_| Worker::new(self.level, surroundings)));
        self.threads.share_all(workers.iter_mut(), tasks.into_iter(), |worker, task| {
            let (index, (chunk, summary)) = task;
            worker.run(index * CHUNK, chunk, summary);
        });
        let mut outcome = Outcome::default();
        workers.into_iter().for_each(|worker| outcome.append(worker.outcome));
        outcome
    }
}

/// A piece that has had some of its turn.
#[derive(Clone, Copy)]
struct Traveller {
    /// In its chunk.
    at: usize,
    piece: PackedRubble,
    impact: i32,
}

struct Worker<'a> {
    level: Level,
    surroundings: Surroundings<'a>,
    cursor: Cursor<'a>,
    stamp: u64,
    outcome: Outcome,
    /// Those that come near the chunk.
    blasts: Vec<PackedBlast>,
    /// By what each has yet to do.
    done: Vec<Traveller>,
    flying: Vec<Traveller>,
    grounded: Vec<(Traveller, Ground)>,
    group: Group,
}

impl<'a> Worker<'a> {
    fn new(level: Level, surroundings: Surroundings<'a>) -> Self {
        let (cursor, stamp) = (surroundings.grid.cursor(), next_stamp());
        let (outcome, blasts, done, flying, grounded, group) = Default::default();
        Self { level, surroundings, cursor, stamp, outcome, blasts, done, flying, grounded, group }
    }

    /// `first` is the slot of the chunk's first piece.
    fn run(&mut self, first: usize, chunk: &mut Chunk<PackedRubble>, summary: &mut Summary) {
        let active = self.outcome.active;
        self.travel(first, chunk.items(), summary);
        if !(self.done.is_empty() && self.flying.is_empty() && self.grounded.is_empty()) {
            self.tumble(first, chunk.items_mut(self.stamp));
        }
        // While any piece moves, a box would be out of date by the next tick.
        let is_awake = self.outcome.active > active;
        *summary = if is_awake { Summary::UNKNOWN } else { Summary::of(chunk.items()) };
    }

    fn travel(&mut self, first: usize, pieces: &[PackedRubble; CHUNK], summary: &Summary) {
        let Surroundings { tick, sunk, .. } = self.surroundings;
        self.blasts.clear();
        if !tick.blasts.is_empty() {
            let Summary { low, high, .. } = Summary::of(pieces);
            self.blasts.extend(tick.blasts.iter().filter(|blast| blast.touches(low, high)));
        }
        let may_have_sunk = sunk.is_near(summary.low, summary.high);
        let is_disturbed = may_have_sunk || !self.blasts.is_empty();
        for (at, old) in pieces.iter().enumerate() {
            if !(old.is_active() || (is_disturbed && old.is_at_rest())) {
                continue;
            }
            let is_sunk =
                may_have_sunk && old.is_at_rest() && sunk.is_near(old.position, old.position);
            let mut piece = *old;
            let (next, impact) =
                motion::begin(&mut piece, &tick.rules, &self.blasts, is_sunk, &mut self.cursor);
            let traveller = Traveller { at, piece, impact };
            match next {
                _ if self.cursor.take_missing().is_some() => {
                    self.outcome.deferred.push((first + at) as u32)
                }
                Next::Nothing if !piece.is_active() && piece.phase == old.phase => {}
                Next::Nothing => self.done.push(traveller),
                Next::Turn => self.flying.push(traveller),
                Next::Collide(ground) => self.grounded.push((traveller, ground)),
            }
        }
    }

    fn tumble(&mut self, first: usize, pieces: &mut [PackedRubble; CHUNK]) {
        let Self { level, cursor, outcome, group, .. } = self;
        let Surroundings { tick, shapes, .. } = self.surroundings;
        let mut finish = |outcome: &mut Outcome, it: &Traveller| {
            pieces[it.at] = it.piece;
            outcome.note((first + it.at) as u32, &it.piece, it.impact, tick);
        };
        self.done.drain(..).for_each(|it| finish(outcome, &it));
        for travellers in self.flying.chunks_mut(LANES) {
            (0..LANES).zip(&*travellers).for_each(|(lane, it)| group.set_body(lane, &it.piece));
            group.turn(*level, &tick.rules);
            for (lane, it) in (0..LANES).zip(travellers) {
                group.store_body(lane, &mut it.piece);
                finish(outcome, it);
            }
        }
        for travellers in self.grounded.chunks_mut(LANES) {
            for (lane, (it, ground)) in (0..LANES).zip(&*travellers) {
                group.set_body(lane, &it.piece);
                group.set_plane(lane, &ground.plane, &shapes[it.piece.shape as usize]);
            }
            group.turn(*level, &tick.rules);
            group.collide(*level, &tick.rules);
            for (lane, (it, ground)) in (0..LANES).zip(travellers) {
                group.store_body(lane, &mut it.piece);
                motion::end(&mut it.piece, ground, group.contact(lane), &tick.rules, cursor);
                it.impact = it.impact.max(group.contact(lane).impact);
                match cursor.take_missing() {
                    Some(_) => outcome.deferred.push((first + it.at) as u32),
                    None => finish(outcome, it),
                }
            }
        }
        self.flying.clear();
        self.grounded.clear();
    }
}
