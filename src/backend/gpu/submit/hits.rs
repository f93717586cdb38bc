//! Runs a frame whose hits are wanted.

use super::batch::{Batch, Frame};
use super::flight::Flight;
use super::runner::Runner;
use crate::backend::gpu::layout;
use crate::backend::gpu::passes::{Goal, Role, RunQueries, TargetInput};
use crate::backend::{Blocking, Delivery};
use crate::limits::require_within;
use crate::plan::Job;
use crate::{DeviceStats, Fault, Hits};

impl Runner {
    /// Starts `job`. Whatever the outcome, `flight` must later be [released](Self::release).
    ///
    /// It waits for the frame only with [`Delivery::Device`], and then only for a spread on a large
    /// graph or for lines among very many solids.
    pub fn start_hits(
        &mut self,
        job: &Job,
        delivery: Delivery,
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        let runs = job.pairs.iter().map(|pair| {
            let role = if job.is_on_fragments(pair.query) {
                Role::ListsFragments
            } else {
                Role::ListsBonds
            };
            let target = TargetInput { index: pair.target, object: job.target(*pair), role };
            (target, RunQueries::Listed(std::slice::from_ref(&pair.query)))
        });
        let goal = if delivery == Delivery::Host { Goal::HitsToHost } else { Goal::HitsOnDevice };
        self.start(flight, goal, |runner, flight| {
            flight.limit = Some(job.hit_limit);
            runner.fill(flight, job, runs, std::iter::empty())
        })?;
        if delivery == Delivery::Host {
            return Ok(());
        }
        self.call(flight, |runner, flight| {
            let frame = &mut Frame { shared: &mut runner.shared, stats: &mut flight.stats };
            for batch in &mut flight.batches {
                if batch.input.surely_enough_rounds > u64::from(batch.estimate.rounds)
                    || batch.input.occluders.may_give_up
                {
                    batch.is_counted(frame, Blocking::Yes)?;
                }
            }
            Ok(())
        })
    }

    /// Waits for the frame, and replaces `hits` with its own. The inner error is the frame's, and
    /// would be the same on any backend.
    pub fn take_hits(
        &mut self,
        job: &Job,
        flight: &mut Flight,
        hits: &mut Hits,
    ) -> Result<crate::Result<DeviceStats>, Fault> {
        self.advance(flight, Blocking::Yes)?;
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
