//! The tuned CPU backend: shares a job's pairs among threads.

mod kernels;
mod lanes;
mod level;
mod pack;
mod reorder;
mod spread;
mod sweep;
mod team;
mod worker;

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::dispatch;
pub use level::SimdLevel;
pub(crate) use team::Team;
use worker::Worker;

use crate::hits::{Span, Store};
use crate::job::{Job, Pair};
use crate::limits::require_within;
use crate::{Hits, Result};

/// A pair's fixed cost, in blocks of bonds.
const PAIR_COST: usize = 4;
/// Waking a thread takes about as long as this many blocks, so each must have at least as many.
const LEAST_BLOCKS_A_THREAD: usize = 4096;
/// Enough that the threads finish together, although the cost of a pair is only estimated.
const TASKS_A_THREAD: usize = 32;
/// Moving a query into an object's space is a long chain of steps, and several chains can overlap.
const PAIRS_AT_ONCE: usize = 16;
/// A thread adds its hits to the frame's count this often.
const HITS_A_REPORT: usize = 1 << 18;

#[derive(Debug)]
pub(crate) struct Cpu {
    pub simd: SimdLevel,
    pub team: Team,
    workers: Vec<Worker>,
}

impl Cpu {
    /// Zero threads means one for each core.
    pub(crate) fn new(simd: SimdLevel, threads: usize) -> Self {
        let team = Team::new(threads);
        Self { simd, workers: (0..team.size()).map(|_| Worker::default()).collect(), team }
    }

    /// Replaces `hits` with the job's. After an error they are empty.
    pub(crate) fn run(&mut self, job: &Job, hits: &mut Hits) -> Result<()> {
        let cost = |pair: &Pair| job.targets[pair.target as usize].block_count() + PAIR_COST;
        let total: usize = job.pairs.iter().map(cost).sum();
        let threads = (total / LEAST_BLOCKS_A_THREAD).clamp(1, self.team.size());
        hits.begin(threads);
        hits.spans.resize(job.pairs.len(), Span::EMPTY);

        let share = total / (threads * TASKS_A_THREAD);
        let (mut pairs, mut spans) = (&job.pairs[..], &mut hits.spans[..]);
        let tasks = std::iter::from_fn(|| {
            let mut taken = 0;
            let last = pairs.iter().position(|pair| {
                taken += cost(pair);
                taken >= share
            });
            let count = last.map_or(pairs.len(), |last| last + 1);
            (count > 0).then_some((pairs.split_off(..count)?, spans.split_off_mut(..count)?))
        });
        let (level, found) = (self.simd.level, AtomicUsize::new(0));
        let members = self.workers.iter_mut().zip(&mut hits.stores).take(threads);
        let outcome = self.team.share(members, tasks, |(worker, store), (pairs, spans)| {
            let task = Task { job, pairs, spans, found: &found };
            dispatch!(level, simd => task.run(simd, worker, store))
        });
        if outcome.is_err() {
            hits.spans.clear();
        }
        hits.finish();
        outcome
    }
}

/// A run of pairs, and where their spans go.
struct Task<'a> {
    job: &'a Job,
    pairs: &'a [Pair],
    spans: &'a mut [Span],
    /// The frame's hits so far, over all threads.
    found: &'a AtomicUsize,
}

impl Task<'_> {
    #[inline(always)]
    fn run<S: fearless_simd::Simd>(
        self,
        simd: S,
        worker: &mut Worker,
        store: &mut Store,
    ) -> Result<()> {
        let report = |count| {
            let total = self.found.fetch_add(count, Ordering::Relaxed) + count;
            require_within("hits", total, self.job.hit_limit)
        };
        let mut unreported = 0;
        let mut queries = [None; PAIRS_AT_ONCE];
        for (pairs, spans) in
            self.pairs.chunks(PAIRS_AT_ONCE).zip(self.spans.chunks_mut(PAIRS_AT_ONCE))
        {
            for (&pair, query) in pairs.iter().zip(&mut queries) {
                *query = self.job.local(pair);
            }
            for ((&pair, query), span) in pairs.iter().zip(&queries).zip(spans) {
                *span = worker.run(simd, self.job, (pair, query.as_ref()), store)?;
                unreported += span.len as usize;
            }
            if unreported >= HITS_A_REPORT {
                report(std::mem::take(&mut unreported))?;
            }
        }
        report(unreported)
    }
}
