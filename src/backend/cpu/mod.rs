//! The tuned CPU backend: shares a job's pairs among threads.

mod kernels;
mod lanes;
mod pack;
mod reorder;
mod spread;
mod stream;
mod sweep;
mod task;
mod worker;

use std::sync::atomic::AtomicUsize;

use stream::Stream;
use task::Task;
use worker::Worker;

use crate::hits::Span;
use crate::plan::Job;
use crate::threads::Threads;
use crate::{Hits, Result, SimdLevel};

/// Waking a thread takes about as long as this many blocks, so each must have at least as many.
const LEAST_BLOCKS_A_THREAD: usize = 4096;
/// Enough that the threads finish together, although the cost of a pair is only estimated.
const TASKS_A_THREAD: usize = 32;

#[derive(Debug)]
pub(crate) struct Cpu {
    pub simd: SimdLevel,
    pub pool: Threads,
    workers: Vec<Worker>,
    streams: Vec<Stream>,
}

impl Cpu {
    /// Zero threads means one for each core.
    pub(crate) fn new(simd: SimdLevel, threads: usize) -> Self {
        let pool = Threads::new(threads);
        let workers = (0..pool.size()).map(|_| Worker::default()).collect();
        let streams = (0..pool.size()).map(|_| Stream::new(simd)).collect();
        Self { simd, pool, workers, streams }
    }

    /// Replaces `hits` with the job's. After an error they are empty.
    pub(crate) fn run(&mut self, job: &Job, hits: &mut Hits) -> Result<()> {
        let total = job.work();
        let threads = (total / LEAST_BLOCKS_A_THREAD).clamp(1, self.pool.size());
        hits.begin(threads);
        hits.spans.resize(job.pairs.len(), Span::EMPTY);

        let share = total / (threads * TASKS_A_THREAD);
        let (mut pairs, mut spans) = (&job.pairs[..], &mut hits.spans[..]);
        let tasks = std::iter::from_fn(|| {
            let mut taken = 0;
            let last = pairs.iter().position(|&pair| {
                taken += job.work_of(pair);
                taken >= share
            });
            let count = last.map_or(pairs.len(), |last| last + 1);
            (count > 0).then_some((pairs.split_off(..count)?, spans.split_off_mut(..count)?))
        });
        let (level, found) = (self.simd.level, AtomicUsize::new(0));
        let members = self.workers.iter_mut().zip(&mut hits.stores).take(threads);
        let outcome = self.pool.share(members, tasks, |(worker, store), (pairs, spans)| {
            Task { job, pairs, spans, found: &found }.run(level, worker, store)
        });
        if outcome.is_err() {
            hits.spans.clear();
        }
        hits.finish();
        outcome
    }
}
