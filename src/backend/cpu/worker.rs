use fearless_simd::Simd;

use super::kernels::{Blade, Capsule, Directional, Kernel, Radial, is_point};
use super::lanes::Lanes;
use super::reorder::Reorder;
use super::spread::Spread;
use super::sweep::Sweep;
use crate::hits::{Span, Store};
use crate::plan::{Job, Pair, Target};
use crate::query::LocalQuery;
use crate::{Region, Result};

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
            Some(query) => self.reach(simd, (query, target), store)?,
            None => 0,
        };
        Ok(store.commit(pair.query, target.id, count))
    }

    #[inline(always)]
    fn reach<S: Simd>(
        &mut self,
        simd: S,
        pair: (&LocalQuery, &Target),
        store: &mut Store,
    ) -> Result<usize> {
        match pair.0.region {
            Region::Capsule { a, b, falloff } if !is_point(a, b) => {
                self.sweep(simd, Capsule::new(simd, a, b, falloff), pair, store)
            }
            Region::Radial { center, falloff } | Region::Capsule { a: center, falloff, .. } => {
                self.sweep(simd, Radial::new(simd, center, falloff), pair, store)
            }
            Region::Directional { origin, direction, falloff } => {
                let radial = Radial::new(simd, origin, falloff);
                let kernel = Directional { radial, direction: Lanes::splat(simd, direction) };
                self.sweep(simd, kernel, pair, store)
            }
            Region::SweptTriangle { corners } => {
                self.sweep(simd, Blade::new(corners, None), pair, store)
            }
            Region::SweptQuad { corners: [a, b, c, d] } => {
                self.sweep(simd, Blade::new([a, b, c], Some([a, c, d])), pair, store)
            }
            Region::Spread { point, falloff, stop_at_broken } => {
                let region = (point, falloff, stop_at_broken);
                self.spread.run(simd, region, pair, &mut self.reorder, store)
            }
        }
    }

    /// Gives each kernel a function of its own, and so all of the registers.
    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        kernel: impl Kernel<S>,
        pair: (&LocalQuery, &Target),
        store: &mut Store,
    ) -> Result<usize> {
        simd.vectorize(
            #[inline(always)]
            || self.sweep.run(simd, &kernel, pair, &mut self.reorder, store),
        )
    }
}
