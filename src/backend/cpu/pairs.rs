//! One thread's share of a job.

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::{Level, Simd, dispatch};

use super::worker::Worker;
use crate::Result;
use crate::hits::{Span, Store};
use crate::limits::require_within;
use crate::plan::{Job, Pair};

/// Moving a query into an object's space is a long chain of steps, and several chains can overlap.
const PAIRS_AT_ONCE: usize = 16;
/// A thread adds its hits to the frame's count this often.
const HITS_PER_REPORT: usize = 1 << 18;

/// A run of pairs, and where their spans go.
pub(super) struct PairRun<'a> {
    pub job: &'a Job,
    pub pairs: &'a [Pair],
    pub spans: &'a mut [Span],
    /// The frame's hits so far, over all threads.
    pub found: &'a AtomicUsize,
}

impl PairRun<'_> {
    pub(super) fn run(self, level: Level, worker: &mut Worker, store: &mut Store) -> Result<()> {
        dispatch!(level, simd => self.run_with(simd, worker, store))
    }

    #[inline(always)]
    fn run_with<S: Simd>(self, simd: S, worker: &mut Worker, store: &mut Store) -> Result<()> {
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
                *query = self.job.local(pair.query, self.job.target(pair));
            }
            for ((&pair, query), span) in pairs.iter().zip(&queries).zip(spans) {
                *span = worker.run(simd, self.job, pair, query.as_ref(), store)?;
                unreported += span.len as usize;
            }
            if unreported >= HITS_PER_REPORT {
                report(std::mem::take(&mut unreported))?;
            }
        }
        report(unreported)
    }
}
