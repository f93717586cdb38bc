use fearless_simd::Simd;

use super::kernels::{Kernel, Pass, Walk, with_kernel};
use super::reorder::Reorder;
use super::spread::Spread;
use super::sweep::Sweep;
use crate::Result;
use crate::hits::{Span, Store};
use crate::plan::{Job, Pair, Target};
use crate::query::LocalQuery;

/// One thread's scratch memory.
#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(super) struct Worker {
    sweep: Sweep,
    spread: Spread,
    reorder: Reorder,
}

impl Worker {
    /// Appends one pair's hits to the store.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        (pair, query): (Pair, Option<&LocalQuery>),
        store: &mut Store,
    ) -> Result<Span> {
        let target = &job.targets[pair.target as usize];
        let count = match query {
            Some(query) => with_kernel(
                simd,
                &query.region,
                Listing { worker: self, pair: (query, target), store },
            )?,
            None => 0,
        };
        Ok(store.commit(pair.query, target.id, count))
    }
}

/// Writes one pair's hits into the store's room, and returns how many.
struct Listing<'a> {
    worker: &'a mut Worker,
    pair: (&'a LocalQuery, &'a Target),
    store: &'a mut Store,
}

impl<S: Simd> Pass<S> for Listing<'_> {
    type Output = Result<usize>;

    #[inline(always)]
    fn sweep<K: Kernel<S>>(self, simd: S, kernel: K) -> Result<usize> {
        let Worker { sweep, reorder, .. } = self.worker;
        sweep.run(simd, &kernel, self.pair, reorder, self.store)
    }

    #[inline(always)]
    fn spread(self, simd: S, walk: Walk) -> Result<usize> {
        let (Worker { spread, reorder, .. }, (query, target)) = (self.worker, self.pair);
        let object = (&*target.graph, target.subgraph.as_deref());
        let (bonds, severities) = spread.hits(simd, walk, query, object);
        let room = reorder.room(bonds.len())?;
        room.0.copy_from_slice(bonds);
        room.1.copy_from_slice(severities);
        reorder.write(bonds.len(), target.graph.bonds.len(), self.store)
    }
}
