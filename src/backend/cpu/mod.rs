//! The tuned CPU backend: shares a job's pairs among threads.
//!
//! SIMD code must be inlined into the function that has its instruction set enabled. WebAssembly
//! enables it everywhere, and there some functions stay out of line: unoptimised, the whole would
//! pass the 50,000 locals that a function may have.

mod accumulate;
mod cover;
mod deal;
mod exposures;
mod kernels;
mod lanes;
mod pack;
mod pairs;
mod reorder;
pub(crate) mod rubble;
mod shield;
mod spread;
mod stream;
pub(crate) mod stress;
mod surfaces;
mod sweep;
mod transpose;
mod tumble;
mod worker;

use std::sync::atomic::AtomicUsize;

pub(crate) use deal::DamageAccumulator;
use pairs::PairRun;
use stream::Stream;
use worker::Worker;

use crate::damage::Families;
use crate::graph::Word;
use crate::handles::FamilyId;
use crate::hits::Span;
use crate::plan::Job;
use crate::threads::Threads;
use crate::{Hits, ObjectId, Result, SimdLevel};

/// Waking a thread takes about as long as this many blocks, so each must have at least as many.
const MIN_BLOCKS_PER_THREAD: usize = 4096;
/// Enough tasks that the threads finish together, although the cost of a pair is only estimated.
const TASKS_PER_THREAD: usize = 32;

#[derive(Debug)]
pub(crate) struct Cpu {
    pub simd: SimdLevel,
    pub threads: Threads,
    workers: Vec<Worker>,
    streams: Vec<Stream>,
    accumulators: Vec<DamageAccumulator>,
}

impl Cpu {
    pub(crate) fn new(simd: SimdLevel, threads: Threads) -> Self {
        let workers = (0..threads.count()).map(|_| Worker::default()).collect();
        let streams = (0..threads.count()).map(|_| Stream::new(simd)).collect();
        Self { simd, threads, workers, streams, accumulators: Vec::new() }
    }

    /// Replaces `hits` with the job's. After an error they are empty.
    pub(crate) fn run(&mut self, job: &Job, hits: &mut Hits) -> Result<()> {
        let total = job.work();
        let threads = (total / MIN_BLOCKS_PER_THREAD).clamp(1, self.threads.count());
        hits.begin(threads);
        hits.spans.resize(job.pairs.len(), Span::EMPTY);

        let share = total / (threads * TASKS_PER_THREAD);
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
        let outcome = self.threads.share(members, tasks, |(worker, store), (pairs, spans)| {
            PairRun { job, pairs, spans, found: &found }.run(level, worker, store)
        });
        if outcome.is_err() {
            hits.spans.clear();
        }
        hits.finish();
        outcome
    }

    /// Deals a job's damage to the families that are `due` it, outside a step. `on_broken` is shown,
    /// on any thread, each object's bonds that this breaks.
    pub(crate) fn deal(
        &mut self,
        job: &Job,
        families: &mut Families,
        due: impl Fn(FamilyId) -> bool + Sync,
        on_broken: impl Fn(ObjectId, &mut dyn Iterator<Item = u32>) + Sync,
    ) {
        families.reserve(job.family_count);
        self.accumulators.resize_with(self.threads.count(), DamageAccumulator::default);
        let (level, accumulators) =
            (self.simd.level, self.accumulators.iter_mut().take(job.threads));
        self.threads.share_all(accumulators, job.shards.iter(), |accumulator, shard| {
            for target in shard.targets.iter().filter(|target| due(target.family)) {
                let places = accumulator.deal(level, (job, shard, target), families).iter();
                let bond_at = |place| shard.graph_of(target).layout.bond_at(place);
                on_broken(target.id, &mut places.flat_map(Word::ids).map(bond_at));
            }
        });
    }
}
