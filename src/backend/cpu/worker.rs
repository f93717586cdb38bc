//! Finds the hits of one pair at a time.

use fearless_simd::Simd;

use super::kernels::{Kernel, Pass, Walk, with_kernel};
use super::reorder::Reorder;
use super::shield::Shield;
use super::spread::Spread;
use super::surfaces::SurfaceHits;
use super::sweep::Sweep;
use crate::Result;
use crate::backend::Shielded;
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
    shield: Shield,
    surfaces: SurfaceHits,
    listed: Vec<(u32, f32)>,
}

impl Worker {
    /// Appends one pair's hits to the store.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        pair: Pair,
        query: Option<&LocalQuery>,
        store: &mut Store,
    ) -> Result<Span> {
        let target = &job.targets[pair.target as usize];
        let count = match query {
            Some(query) => {
                with_kernel(simd, &query.region, HitsPass { worker: self, query, target, store })?
            }
            None => 0,
        };
        let count = match job.cover.is_some() || target.boxes.is_some() {
            true => simd.vectorize(
                #[inline(always)]
                || self.among_solids(simd, job, pair, query, count, store),
            )?,
            false => count,
        };
        Ok(store.commit(pair.query, target.id, count))
    }

    /// Makes the `count` hits in the store's room those that the solids leave, and returns how many.
    #[inline(always)]
    fn among_solids<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        pair: Pair,
        local: Option<&LocalQuery>,
        count: usize,
        store: &mut Store,
    ) -> Result<usize> {
        let (query, target) =
            (&job.queries[pair.query as usize], &job.targets[pair.target as usize]);
        if query.is_shot() {
            job.shot_hits(pair.query, job.target(pair), &mut self.listed);
            return store.write(&self.listed);
        }
        let Some(local) = local.filter(|_| count > 0) else { return Ok(count) };
        let shielded = Shielded::new(
            job.occluders(pair.query),
            query,
            &local.region,
            &target.graph,
            &target.placement,
        );
        Ok(match (job.surfaces(pair.query, job.target(pair)), &shielded) {
            (Some(surfaces), shielded) => {
                let (blast, candidates) = ((&surfaces, target.id), store.uncommitted(count)?);
                self.surfaces.refine(simd.level(), blast, shielded.as_ref(), candidates)
            }
            (None, Some(pair)) => {
                self.shield.apply(simd, pair, local.floor, store.uncommitted(count)?)
            }
            (None, None) => count,
        })
    }
}

/// Writes one pair's hits into the store's room, and returns how many.
struct HitsPass<'a> {
    worker: &'a mut Worker,
    query: &'a LocalQuery,
    target: &'a Target,
    store: &'a mut Store,
}

impl<S: Simd> Pass<S> for HitsPass<'_> {
    type Output = Result<usize>;

    #[inline(always)]
    fn sweep<K: Kernel<S>>(self, simd: S, kernel: K) -> Result<usize> {
        let Worker { sweep, reorder, .. } = self.worker;
        sweep.run(simd, &kernel, self.query, self.target, reorder, self.store)
    }

    #[inline(always)]
    fn spread(self, simd: S, walk: Walk) -> Result<usize> {
        let Self { worker: Worker { spread, reorder, .. }, query, target, store } = self;
        let (bonds, severities) =
            spread.hits(simd, walk, query, &target.graph, target.subgraph.as_deref());
        let room = reorder.room(bonds.len())?;
        room.0.copy_from_slice(bonds);
        room.1.copy_from_slice(severities);
        reorder.write(bonds.len(), target.graph.bonds.len(), store)
    }

    fn nothing(self) -> Result<usize> {
        Ok(0)
    }
}
