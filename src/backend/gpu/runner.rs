//! Runs jobs on a device: splits each into batches, follows them, and gathers their hits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Gpu;
use super::batch::{Batch, Forecast};
use super::buffers::Scratch;
use super::context::Context;
use super::graphs::{Graphs, Residence};
use super::heap::Heap;
use super::input::{Entry, Input, PairDamage};
use super::layout;
use crate::backend::{Blocking, Delivery};
use crate::limits::require_within;
use crate::plan::{Job, Pair};
use crate::{DeviceStats, Fault, Hits};

/// Spare rounds of a finished walk cost little, but not nothing.
const MOST_SPARE_ROUNDS: u32 = 128;

/// What all of an engine's batches share.
#[derive(Debug)]
pub(super) struct Shared {
    pub gpu: Gpu,
    pub context: Context,
    pub graphs: Graphs,
    pub scratch: Scratch,
}

/// A frame on the device.
#[derive(Debug, Default)]
pub(crate) struct Flight {
    pub(super) batches: Vec<Batch>,
    pub(super) stats: DeviceStats,
}

impl Flight {
    /// The hits or breaks that it had, for each that it could have had.
    pub(super) fn output_rate(&self) -> Option<f64> {
        let most: f64 = self.batches.iter().map(|batch| f64::from(batch.input.most_hits())).sum();
        (most > 0.0).then(|| self.counted_hits() as f64 / most)
    }

    fn counted_hits(&self) -> usize {
        self.batches.iter().filter_map(|batch| batch.hit_count).map(|count| count as usize).sum()
    }
}

/// After any fault but [`Fault::TooLarge`], a runner must not be used again.
#[derive(Debug)]
pub(crate) struct Runner {
    /// Unique in this process.
    pub(super) id: u64,
    pub(super) shared: Shared,
    /// The last batch to be returned is the first to be taken.
    idle: Vec<Batch>,
    /// By the job's target.
    residences: Vec<Option<Residence>>,
    /// The [`Flight::output_rate`] of the last frame of each kind.
    hit_rate: f64,
    pub(super) break_rate: f64,
    walk_rounds: u32,
}

impl Runner {
    pub fn new(gpu: Gpu) -> Result<Self, Fault> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (context, pipelines) = (gpu.context().fork(gpu.time_limit), gpu.pipelines());
        let scratch = context.guarded(|| Ok(Scratch::new(&context, pipelines)))?;
        let graphs = Graphs::new(&pipelines.graph_group);
        let shared = Shared { gpu, context, graphs, scratch };
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            shared,
            idle: Vec::new(),
            residences: Vec::new(),
            hit_rate: 0.0,
            break_rate: 0.0,
            walk_rounds: 1,
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.shared.gpu
    }

    /// Starts `job`. Whatever the outcome, `flight` must later be [released](Self::release).
    pub fn start(
        &mut self,
        job: &Job,
        delivery: Delivery,
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        flight.stats = DeviceStats::default();
        self.guarded(flight, |runner, flight| {
            runner.split(job, |_| None, flight)?;
            runner.launch(flight, None, |runner, input| runner.forecast(input, delivery))?;
            for batch in &mut flight.batches {
                let may_be_unfinished = batch.input.surely_enough_rounds > batch.walk_rounds.into();
                if delivery == Delivery::Device && may_be_unfinished {
                    batch.is_counted(&runner.shared, None, Blocking::Yes, &mut flight.stats)?;
                }
            }
            Ok(())
        })
    }

    /// Moves the frame on, and says whether it can be [collected](Self::collect).
    pub fn advance(
        &mut self,
        job: &Job,
        flight: &mut Flight,
        blocking: Blocking,
    ) -> Result<bool, Fault> {
        self.guarded(flight, |runner, flight| {
            let mut done = true;
            for batch in &mut flight.batches {
                done &= batch.is_counted(&runner.shared, None, blocking, &mut flight.stats)?;
            }
            // Past the limit the frame is an error, and its hits are never given memory.
            if done && flight.counted_hits() <= job.hit_limit {
                for batch in &mut flight.batches {
                    done &= batch.is_fetched(&runner.shared, blocking, &mut flight.stats)?;
                }
            }
            Ok(done)
        })
    }

    /// Waits for the frame, and replaces `hits` with its own. The inner error is the frame's, and
    /// would be the same on any backend.
    pub fn collect(
        &mut self,
        job: &Job,
        flight: &mut Flight,
        hits: &mut Hits,
    ) -> Result<crate::Result<DeviceStats>, Fault> {
        self.advance(job, flight, Blocking::Yes)?;
        hits.begin(1);
        let mut outcome = require_within("hits", flight.counted_hits(), job.hit_limit);
        self.guarded(flight, |_, flight| {
            for batch in &flight.batches {
                if outcome.is_ok() {
                    outcome =
                        batch.read(|starts, found| gather(job, batch, starts, found, hits))??;
                }
            }
            Ok(())
        })?;
        if outcome.is_err() {
            hits.spans.clear();
        }
        hits.finish();
        self.hit_rate = flight.output_rate().unwrap_or(self.hit_rate);
        let stats = self.conclude(flight);
        Ok(outcome.map(|()| stats))
    }

    /// Takes back a frame's buffers once the device has finished with them, and says if it has.
    pub fn release(&mut self, flight: &mut Flight, blocking: Blocking) -> Result<bool, Fault> {
        if flight.batches.is_empty() {
            return Ok(true);
        }
        self.guarded(flight, |runner, flight| {
            for batch in &mut flight.batches {
                if !batch.has_answered(&runner.shared.context, blocking)? {
                    return Ok(false);
                }
            }
            flight.batches.iter_mut().for_each(Batch::reset);
            // Reversed, so that the next frame's batches get the buffers sized for their place.
            runner.idle.extend(flight.batches.drain(..).rev());
            Ok(true)
        })
    }

    /// Learns from a finished frame, and returns its figures.
    pub(super) fn conclude(&mut self, flight: &mut Flight) -> DeviceStats {
        let batches = || flight.batches.iter();
        let rounds = batches().map(|batch| batch.walk_rounds).fold(self.walk_rounds, u32::max);
        self.walk_rounds = rounds.min(MOST_SPARE_ROUNDS);
        let buffers: u64 = batches().chain(&self.idle).map(|batch| batch.buffers.bytes()).sum();
        flight.stats.bytes_held =
            buffers + self.shared.scratch.bytes() + self.shared.graphs.heap.bytes();
        std::mem::take(&mut flight.stats)
    }

    pub(super) fn guarded<T>(
        &mut self,
        flight: &mut Flight,
        work: impl FnOnce(&mut Self, &mut Flight) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        #[cfg(test)]
        self.shared.context.sabotage.strike(&self.shared.context.device)?;
        let compiled = Arc::clone(&self.shared.gpu.compiled);
        let before = self.shared.context.resources_created();
        let outcome = compiled.context.guarded(|| work(self, flight));
        flight.stats.resources_created += self.shared.context.resources_created() - before;
        outcome
    }

    /// Fills as many batches as the device's limits call for, uploading graphs that are new.
    pub(super) fn split<'a>(
        &mut self,
        job: &'a Job,
        attack: impl Fn(Pair) -> Option<PairDamage<'a>>,
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        self.residences.clear();
        self.residences.resize(job.targets.len(), None);
        let Flight { batches, stats } = flight;
        for &origin in &job.pairs {
            let target = &job.targets[origin.target as usize];
            let Some(query) = job.local(origin).filter(|_| target.block_count() > 0) else {
                continue;
            };
            let Shared { context, graphs, .. } = &mut self.shared;
            let uploaded = &mut stats.bytes_uploaded;
            let graph = match &mut self.residences[origin.target as usize] {
                Some(known) => *known,
                new => *new.insert(graphs.residence(context, &target.graph, uploaded)?),
            };
            let entry = Entry { origin, target, query, graph, attack: attack(origin) };
            // An empty batch takes any pair or fails, so this ends.
            while !batches
                .last_mut()
                .map_or(Ok(false), |last| last.input.push(&self.shared.context, &entry))?
            {
                batches.push(self.idle_batch());
            }
        }
        Ok(())
    }

    pub(super) fn idle_batch(&mut self) -> Batch {
        self.idle.pop().unwrap_or_else(|| Batch::new(&self.shared))
    }

    pub(super) fn launch(
        &mut self,
        flight: &mut Flight,
        sums: Option<&Heap>,
        forecast: impl Fn(&Self, &Input) -> Forecast,
    ) -> Result<(), Fault> {
        for batch in &mut flight.batches {
            let Shared { gpu, context, scratch, .. } = &mut self.shared;
            scratch.reserve(context, gpu.pipelines(), &batch.input);
            batch.launch(&self.shared, sums, forecast(self, &batch.input), &mut flight.stats)?;
        }
        Ok(())
    }

    pub(super) fn forecast(&self, input: &Input, delivery: Delivery) -> Forecast {
        let rounds = |most: u32| input.surely_enough_rounds.clamp(1, most.into()) as u32;
        match delivery {
            Delivery::Host => Forecast {
                room_for_hits: input.expected_hits(self.hit_rate * 1.5),
                hits_to_fetch: input.expected_hits(self.hit_rate * 1.125),
                walk_rounds: rounds(self.walk_rounds),
            },
            Delivery::Device => Forecast {
                room_for_hits: input.most_hits(),
                hits_to_fetch: 0,
                walk_rounds: rounds(MOST_SPARE_ROUNDS),
            },
        }
    }
}

/// Appends one batch's output to `hits`.
fn gather(
    job: &Job,
    batch: &Batch,
    starts: &[u32],
    found: &[layout::Hit],
    hits: &mut Hits,
) -> Result<crate::Result<()>, Fault> {
    for (pair, run) in batch.input.origins.iter().zip(starts.windows(2)) {
        let reach = found
            .get(run[0] as usize..run[1] as usize)
            .ok_or_else(|| Fault::Driver("the device put hits outside its buffer".into()))?;
        let (bonds, severities) = match hits.stores[0].room(reach.len()) {
            Ok(room) => room,
            Err(error) => return Ok(Err(error)),
        };
        for ((bond, severity), hit) in bonds.iter_mut().zip(severities).zip(reach) {
            (*bond, *severity) = (hit.bond, hit.severity);
        }
        let object = job.targets[pair.target as usize].id;
        hits.spans.push(hits.stores[0].commit(pair.query, object, reach.len()));
    }
    Ok(Ok(()))
}
