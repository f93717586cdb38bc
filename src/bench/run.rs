//! Times a level's frames. The caller drives the loop, so that in a browser it can poll each one.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::measurement::Record;
use super::turns::Schedule;
use super::{Harness, Measurement};
use crate::level::{Frame, Level};
use crate::threads::Meter;
use crate::{Backend, Config, Engine, Query, Result, Scene, Snapshot, Ticket, World};

/// Bounds the memory for times, however long a turn is.
const MAX_FRAMES: usize = 1_000_000;

/// A generated level. If it has no materials, it gets one whose bonds break in a blast's core.
#[cfg(feature = "author")]
pub fn breakable_level(standard: crate::level::Standard) -> Result<Level> {
    use crate::level::Standard::{Demolition, District, Rubble, Siege};

    let mut level = standard.generate(1)?;
    if !matches!(standard, District | Demolition | Siege | Rubble) {
        level.material = crate::Material::toughness(0.975);
    }
    Ok(level)
}

/// The level `rubble`, with about so many pieces.
#[cfg(feature = "author")]
pub fn rubble_level(pieces: usize) -> Result<Level> {
    crate::level::rubble::generate(pieces, 1)
}

/// What a frame's time covers, from handing over the queries. Its moves and forces come before that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timed {
    /// Until every hit can be read. No damage is done.
    Queries,
    /// Until every break and piece can be read. Each pass starts from the unbroken level.
    Steps,
}

enum Subject {
    Scene { engine: Box<Engine>, scene: Box<Scene>, start: Box<Scene> },
    World { world: Box<World>, start: Box<Snapshot> },
}

/// Passes over one level on one engine. The first warms up, and counts the hits and what breaks.
///
/// ```
/// use shockfront::bench::{Harness, LevelRun, Timed};
/// # use shockfront::{Backend, Engine, level::Level};
/// # let (level, engine) = (Level::from_json(r#"{"version": 1, "graphs": [], "objects": [], "frames": [{"queries": []}]}"#)?, Engine::new(Backend::Cpu)?);
///
/// let mut run = LevelRun::new(&level, engine, Timed::Steps, Harness::passes(3))?;
/// while run.next_pass()? {
///     while run.submit_frame()? {
///         while !run.is_ready() {}
///         run.finish_frame()?;
///     }
/// }
/// assert_eq!(run.measurement("empty", Backend::Cpu).passes, 3);
/// # Ok::<(), shockfront::Error>(())
/// ```
pub struct LevelRun<'a> {
    /// Whether to hash every pass, and not just one. Hashing is not timed, but it evicts caches.
    pub hashes_every_pass: bool,
    level: &'a Level,
    subject: Subject,
    /// Finds the hits that a step keeps no list of. The timed engine may be unable to wait for them.
    counter: Engine,
    clock: fn() -> Duration,
    schedule: Schedule,
    record: Record,
    has_begun: bool,
    pass: Option<OpenPass<'a>>,
    /// When the current frame's queries were handed over.
    frame_began: Duration,
    meter: Option<Arc<Meter>>,
    ticket: Option<Ticket>,
}

struct OpenPass<'a> {
    is_warm_up: bool,
    frames_left: &'a [Frame],
    hash_of_hits: u64,
}

impl<'a> LevelRun<'a> {
    /// Loads the level.
    pub fn new(
        level: &'a Level,
        mut engine: Engine,
        timed: Timed,
        harness: Harness,
    ) -> Result<Self> {
        engine.cpu.threads.meter = None;
        let mut counter = Engine::new(Config::from(Backend::Cpu).with_threads(1))?;
        // A scene builds its broadphase on first use, which is loading and not a frame's work.
        let queries = level.frames.first().map_or(&[][..], |frame| &frame.queries);
        let subject = match timed {
            Timed::Queries => {
                let start = Box::new(level.scene()?);
                counter.evaluate(&start, queries)?;
                Subject::Scene { engine: Box::new(engine), scene: start.clone(), start }
            }
            Timed::Steps => {
                let mut world = Box::new(level.world(engine)?);
                counter.evaluate(world.scene(), queries)?;
                Subject::World { start: Box::new(world.snapshot()?), world }
            }
        };
        Ok(Self {
            hashes_every_pass: false,
            level,
            subject,
            counter,
            clock: harness.clock,
            schedule: Schedule::new(harness, 1),
            record: Record::new(level.frames.len(), timed),
            has_begun: false,
            pass: None,
            frame_began: Duration::ZERO,
            meter: None,
            ticket: None,
        })
    }

    /// Also records the processor time that the caller and the engine's threads spend on each frame
    /// that is [waited for](Self::play_frame). `thread_clock` gives that of the thread that calls it.
    #[must_use]
    pub fn with_host_time(mut self, thread_clock: fn() -> Duration) -> Self {
        self.meter = Some(Arc::new(Meter::new(thread_clock)));
        self.engine_mut().cpu.threads.meter = self.meter.clone();
        self
    }

    /// Ends the pass whose frames have been played, and returns whether another has begun.
    pub fn next_pass(&mut self) -> Result<bool> {
        let has_next = self.schedule.next().is_some() && self.has_room_for_a_pass();
        self.end_pass(!has_next)?;
        if has_next {
            self.begin_pass();
        }
        Ok(has_next)
    }

    fn begin_pass(&mut self) {
        let frames_left = &self.level.frames[..];
        match &mut self.subject {
            Subject::World { world, start } => world.restore(start),
            Subject::Scene { scene, start, .. } => {
                if frames_left.iter().any(|frame| !frame.moves.is_empty()) {
                    *scene = start.clone();
                }
            }
        }
        let is_warm_up = !std::mem::replace(&mut self.has_begun, true);
        self.pass = Some(OpenPass { is_warm_up, frames_left, hash_of_hits: 0 });
    }

    fn end_pass(&mut self, is_last: bool) -> Result<()> {
        let Some(pass) = self.pass.take() else { return Ok(()) };
        if !pass.is_warm_up {
            self.record.end_pass();
        }
        match &mut self.subject {
            Subject::Scene { .. } if pass.is_warm_up || self.hashes_every_pass => {
                self.record.hashes.push(pass.hash_of_hits);
            }
            // The last pass is a timed one, so its hash vouches for the work that was timed.
            Subject::World { world, .. } if is_last || self.hashes_every_pass => {
                let rubble = world.rubble()?.map_or(0, |rubble| rubble.hash());
                self.record.hashes.push(world.state_hash()? ^ rubble);
            }
            _ => {}
        }
        Ok(())
    }

    /// A level with no frames would otherwise make empty passes for its whole turn.
    fn has_room_for_a_pass(&self) -> bool {
        let is_first_timed = self.pass.as_ref().is_none_or(|pass| pass.is_warm_up);
        is_first_timed || (1..MAX_FRAMES).contains(&self.record.frames.0.len())
    }

    /// Plays the pass's next frame and waits for it. Returns whether there was one.
    pub fn play_frame(&mut self) -> Result<bool> {
        let Some(queries) = self.begin_frame()? else { return Ok(false) };
        let before = self.meter.as_ref().map(|meter| meter.total());
        match &mut self.subject {
            Subject::Scene { engine, scene, .. } => _ = engine.evaluate(scene, &queries)?,
            Subject::World { world, .. } => _ = world.step(&queries)?,
        }
        if let Some((meter, before)) = self.meter.as_ref().zip(before)
            && self.pass.as_ref().is_some_and(|pass| !pass.is_warm_up)
        {
            self.record.host_in_pass += meter.total().saturating_sub(before);
        }
        self.end_frame().map(|()| true)
    }

    /// Starts the pass's next frame without waiting for it. Returns whether there was one.
    pub fn submit_frame(&mut self) -> Result<bool> {
        let Some(queries) = self.begin_frame()? else { return Ok(false) };
        match &mut self.subject {
            Subject::Scene { engine, scene, .. } => {
                self.ticket = Some(engine.submit(scene, &queries)?);
            }
            Subject::World { world, .. } => world.submit_step(&queries)?,
        }
        Ok(true)
    }

    /// Whether [`Self::finish_frame`] would return without waiting.
    pub fn is_ready(&mut self) -> bool {
        match &mut self.subject {
            Subject::Scene { engine, .. } => {
                self.ticket.as_ref().is_none_or(|ticket| engine.is_ready(ticket))
            }
            Subject::World { world, .. } => world.poll_step(),
        }
    }

    /// Collects the frame that was submitted.
    pub fn finish_frame(&mut self) -> Result<()> {
        match (&mut self.subject, self.ticket.take()) {
            (Subject::Scene { engine, .. }, Some(ticket)) => _ = engine.wait(ticket)?,
            (Subject::Scene { .. }, None) => return Ok(()),
            (Subject::World { world, .. }, _) => _ = world.finish_step()?,
        }
        self.end_frame()
    }

    /// Makes the next frame's moves and forces, starts its time, and returns its queries.
    fn begin_frame(&mut self) -> Result<Option<Cow<'a, [Query]>>> {
        let Some(pass) = &mut self.pass else { return Ok(None) };
        let Some(frame) = pass.frames_left.split_off_first() else { return Ok(None) };
        let queries = match &mut self.subject {
            Subject::Scene { scene, .. } => {
                frame.moves.iter().try_for_each(|&(object, to)| scene.move_object(object, to))?;
                Cow::Borrowed(&frame.queries[..])
            }
            Subject::World { world, .. } => {
                let queries = frame.prepare(world)?;
                if pass.frames_left.is_empty() && self.hashes_every_pass {
                    world.expect_rubble_read();
                }
                if pass.is_warm_up {
                    let hits = self.counter.evaluate(world.scene(), &queries)?;
                    self.record.count_hits(hits, world.scene())?;
                }
                queries
            }
        };
        self.frame_began = (self.clock)();
        Ok(Some(queries))
    }

    fn end_frame(&mut self) -> Result<()> {
        let time = (self.clock)().saturating_sub(self.frame_began);
        let Some(pass) = &mut self.pass else { return Ok(()) };
        if !pass.is_warm_up {
            self.record.add_frame(time, self.subject.engine());
        }
        match &self.subject {
            Subject::Scene { engine, scene, .. } => {
                if pass.is_warm_up {
                    self.record.count_hits(&engine.hits, scene)?;
                }
                if pass.is_warm_up || self.hashes_every_pass {
                    pass.hash_of_hits = pass.hash_of_hits.rotate_left(7) ^ engine.hits.hash();
                }
            }
            Subject::World { world, .. } if pass.is_warm_up => {
                self.record.count_changes(world.changes());
            }
            Subject::World { .. } => {}
        }
        Ok(())
    }

    /// Plays every pass, and waits for each frame.
    pub fn play_all(mut self) -> Result<Self> {
        while self.next_pass()? {
            while self.play_frame()? {}
        }
        Ok(self)
    }

    /// Plays a pass and returns its mean frame: for a contender in [`Harness::compare`], which
    /// then decides how many there are.
    pub fn play_pass(&mut self) -> Result<Duration> {
        self.begin_pass();
        while self.play_frame()? {}
        self.end_pass(false)?;
        Ok(self.record.latest_pass())
    }

    /// The engine, to take its incidents or to swap it out at the end.
    pub fn engine_mut(&mut self) -> &mut Engine {
        match &mut self.subject {
            Subject::Scene { engine, .. } => engine,
            Subject::World { world, .. } => world.engine_mut(),
        }
    }

    /// The figures of the passes that have ended. `backend` is the one that was asked for.
    pub fn measurement(&self, level: &str, backend: Backend) -> Measurement {
        self.record.summarise(level, backend, self.subject.engine())
    }
}

impl Subject {
    fn engine(&self) -> &Engine {
        match self {
            Self::Scene { engine, .. } => engine,
            Self::World { world, .. } => world.engine(),
        }
    }
}

#[cfg(all(test, feature = "author"))]
mod tests {
    use super::*;

    #[test]
    fn polling_frames_gives_the_counts_and_hash_of_waiting_for_them() -> Result<()> {
        let mut level = breakable_level(crate::level::Standard::Skirmish)?;
        level.frames.truncate(3);
        for timed in [Timed::Queries, Timed::Steps] {
            let run =
                || LevelRun::new(&level, Engine::new(Backend::Cpu)?, timed, Harness::passes(2));
            let (mut waited, mut polled) = (run()?, run()?);
            polled.hashes_every_pass = true;
            while waited.next_pass()? & polled.next_pass()? {
                while waited.play_frame()? & polled.submit_frame()? {
                    while !polled.is_ready() {}
                    polled.finish_frame()?;
                }
            }
            let [waited, polled] = [waited, polled].map(|run| {
                let row = run.measurement("", Backend::Cpu);
                assert!(row.passes == 2 && row.hits > 0 && row.frame_ms > 0.0, "{row:?}");
                assert!(row.is_repeatable && (row.pieces > Some(0)) == (timed == Timed::Steps));
                (row.hits, row.breaks, row.pieces, row.hash)
            });
            assert_eq!(waited, polled);
        }
        Ok(())
    }
}
