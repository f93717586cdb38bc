//! Runs a frame whose hits are wanted.

use super::batch::{Batch, Frame, Goal};
use super::cover::Shielded;
use super::flight::Flight;
use super::forecast::Output;
use super::layout;
use super::pair::{Entry, Shape, Source};
use super::runner::Runner;
use crate::backend::{Blocking, Delivery};
use crate::limits::require_within;
use crate::plan::{Job, Pair};
use crate::{DeviceStats, Fault, Hits};

impl Runner {
    /// Starts `job`. Whatever the outcome, `flight` must later be [released](Self::release).
    ///
    /// It waits for the frame only with [`Delivery::Device`], and then only for a spread on a large
    /// graph or for lines among very many solids.
    pub fn start(
        &mut self,
        job: &Job,
        delivery: Delivery,
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        flight.stats = DeviceStats::default();
        let entries = job.pairs.iter().filter_map(|&origin| {
            let shape = Shape::of(&job.targets[origin.target as usize]);
            Some(Entry { origin, shape, source: source_of(job, origin)?, damage: None })
        });
        self.call(flight, |runner, flight| {
            let filled = runner.expect_cover(job.cover.as_deref()).and_then(|()| {
                runner.guarded(|runner| runner.fill(flight, entries, std::iter::empty()))
            });
            if delivery == Delivery::Host {
                return runner.launch(flight, filled, Goal::Hits, Output::HitsToHost);
            }
            runner.launch(flight, filled, Goal::Hits, Output::HitsOnDevice)?;
            let frame = &mut Frame {
                shared: &mut runner.shared,
                goal: Goal::Hits,
                stats: &mut flight.stats,
            };
            for batch in &mut flight.batches {
                if batch.input.surely_enough_rounds > u64::from(batch.forecast.rounds)
                    || batch.input.occluders.may_give_up
                {
                    batch.is_counted(frame, Blocking::Yes)?;
                }
            }
            Ok(())
        })
    }

    /// Moves the frame on, and says whether it can be [collected](Self::collect) without waiting.
    pub fn advance(
        &mut self,
        job: &Job,
        flight: &mut Flight,
        blocking: Blocking,
    ) -> Result<bool, Fault> {
        self.call(flight, |runner, flight| {
            flight.advance(&mut runner.shared, Goal::Hits, job.hit_limit, blocking)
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
        let mut outcome = require_within("hits", flight.count(), job.hit_limit);
        for batch in &flight.batches {
            if outcome.is_ok() {
                outcome = batch.read(|starts, found| gather(job, batch, starts, found, hits))??;
            }
        }
        if outcome.is_err() {
            hits.spans.clear();
        }
        hits.finish();
        let stats = self.conclude(flight);
        Ok(outcome.map(|()| stats))
    }
}

/// `None` if the pair can hit nothing.
fn source_of(job: &Job, pair: Pair) -> Option<Source<'_>> {
    let (query, target) = (&job.queries[pair.query as usize], &job.targets[pair.target as usize]);
    if query.is_shot() {
        return Source::shot(|hits| job.shot_hits(pair, hits));
    }
    let local = job.local(pair)?;
    let shielded = job.cover.as_deref().and_then(|cover| {
        let mut shielded = Shielded::new(cover, (pair.query, query), &local, &target.placement)?;
        shielded.centres_of = job.is_on_fragments(pair).then_some(target.id);
        Some(shielded)
    });
    Some(Source::Query(local, shielded))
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
