//! A large batch, with the planning shared among the threads too.
//!
//! Planning a whole job first would leave all threads but one idle for a sixth of the work. Here each
//! takes a few queries, plans them as a job of its own, and runs that.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Cpu;
use super::pairs::PairRun;
use crate::hits::Span;
use crate::limits::require_within;
use crate::plan::{Job, Planner, validate};
use crate::{Hits, Query, Result, Scene, SimdLevel};

/// With fewer queries than this, one costly query could keep the others waiting, and sharing out
/// pairs is better.
const MIN_QUERIES_PER_THREAD: usize = 32;
const MIN_QUERIES_PER_TASK: usize = 2;
const MAX_QUERIES_PER_TASK: usize = 32;

/// One thread's jobs and their results.
#[derive(Debug)]
#[repr(align(128))] // Threads must not share a cache line.
pub(super) struct Stream {
    planner: Planner,
    job: Job,
    spans: Vec<Span>,
    work: usize,
    /// Each task's first query, and where its spans are.
    runs: VecDeque<(usize, Range<usize>)>,
}

impl Stream {
    pub(super) fn new(simd: SimdLevel) -> Self {
        Self {
            planner: Planner::new(simd.level),
            job: Job::default(),
            spans: Vec::new(),
            work: 0,
            runs: VecDeque::new(),
        }
    }
}

impl Cpu {
    /// Whether [`Self::stream`] suits the batch. Under cover, planning is too small a share to
    /// matter.
    pub(crate) fn should_stream(&self, queries: &[Query]) -> bool {
        self.threads.count() > 1
            && queries.len() >= MIN_QUERIES_PER_THREAD * self.threads.count()
            && !queries.iter().any(Query::needs_bodies)
    }

    /// Replaces `hits` with the batch's, and returns its pairs and their [work](Job::work).
    /// After an error they are empty. No query may [need bodies](Query::needs_bodies).
    pub(crate) fn stream(
        &mut self,
        scene: &Scene,
        queries: &[Query],
        hits: &mut Hits,
    ) -> Result<(usize, usize)> {
        let threads = self.threads.count();
        hits.begin(threads);
        validate(scene, queries)?;
        // Tasks shrink towards the end, so that the threads finish together.
        let mut next = 0;
        let tasks = std::iter::from_fn(|| {
            let left = queries.len() - next;
            let count =
                (left / (3 * threads)).clamp(MIN_QUERIES_PER_TASK, MAX_QUERIES_PER_TASK).min(left);
            next += count;
            (count > 0).then_some(next - count..next)
        });
        for stream in &mut self.streams {
            stream.spans.clear();
            stream.runs.clear();
            stream.work = 0;
        }
        let (level, found, paired) = (self.simd.level, AtomicUsize::new(0), AtomicUsize::new(0));
        let members = self.streams.iter_mut().zip(&mut self.workers).zip(&mut hits.stores);
        let outcome = self.threads.share(members, tasks, |((stream, worker), store), range| {
            let Stream { planner, job, spans, work, runs } = stream;
            planner.plan_valid(scene, &queries[range.clone()], job)?;
            let total = paired.fetch_add(job.pairs.len(), Ordering::Relaxed) + job.pairs.len();
            require_within("pairs", total, scene.limits().pairs)?;
            *work += job.work();
            let first = spans.len();
            spans.resize(first + job.pairs.len(), Span::EMPTY);
            runs.push_back((range.start, first..spans.len()));
            PairRun { job, pairs: &job.pairs, spans: &mut spans[first..], found: &found }
                .run(level, worker, store)
        });
        self.streams.iter_mut().for_each(|stream| stream.job.clear());
        outcome?;
        self.join_runs(hits);
        Ok((paired.into_inner(), self.streams.iter().map(|stream| stream.work).sum()))
    }

    /// Each thread took its tasks in order, so the next run is always at the front of some thread's
    /// list.
    fn join_runs(&mut self, hits: &mut Hits) {
        let front =
            |stream: &&mut Stream| stream.runs.front().map_or(usize::MAX, |(first, _)| *first);
        while let Some(stream) = self.streams.iter_mut().min_by_key(front)
            && let Some((first_query, run)) = stream.runs.pop_front()
        {
            let renumbered = |span: &Span| Span { query: span.query + first_query as u32, ..*span };
            hits.spans.extend(stream.spans[run].iter().map(renumbered));
        }
        hits.finish();
    }
}
