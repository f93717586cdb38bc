//! Turns the fragments that a blast may hit into its hits on their surfaces.

use fearless_simd::Level;

use super::cover::{LineBlock, Tracer};
use crate::ObjectId;
use crate::backend::Shielded;
use crate::cover::{Surfaces, mean_left};
use crate::graph::BLOCK;

/// One thread's scratch memory.
#[derive(Debug, Default)]
pub(super) struct SurfaceHits {
    tracer: Tracer,
    /// (place, position among the candidates).
    order: Vec<(u32, u32)>,
    /// Each line's depth, in that order.
    depths: Vec<u32>,
    /// (position among the candidates, lines), in that order.
    traced: Vec<(u32, u32)>,
}

impl SurfaceHits {
    /// Keeps, at the front, the candidates that are hit, with their severities, and returns how many.
    #[inline(never)]
    pub(super) fn refine(
        &mut self,
        simd: Level,
        (surfaces, object): (&Surfaces, ObjectId),
        shielded: Option<&Shielded>,
        (fragments, severities): (&mut [u32], &mut [f32]),
    ) -> usize {
        let Self { tracer, order, depths, traced } = self;
        severities.fill(0.0);
        order.clear();
        let near = (0..).zip(&*fragments).filter(|&(_, &fragment)| surfaces.may_hit(fragment));
        if let Some(Shielded { occluders, lines, units_per_length, graph, .. }) = shielded {
            // Lines to neighbours share a block, and so a search.
            order.extend(near.map(|(at, &fragment)| (graph.place_of(fragment), at)));
            order.sort_unstable();
            let mut block = LineBlock::default();
            let mut trace = |block: &mut LineBlock| {
                let found = tracer.depths(simd, *occluders, *units_per_length, block, Some(object));
                depths.extend_from_slice(&found[..std::mem::take(&mut block.len)]);
            };
            for &(_, at) in order.iter() {
                let fragment = fragments[at as usize];
                let view = surfaces.view(fragment);
                if view.severity < surfaces.floor {
                    continue;
                }
                severities[at as usize] = view.severity;
                traced.push((at, view.line_count));
                for index in 0..view.line_count {
                    block.push(surfaces.line(&view, index, lines), fragment);
                    if block.len == BLOCK {
                        trace(&mut block);
                    }
                }
            }
            if block.len > 0 {
                trace(&mut block);
            }
            let mut depths = depths.drain(..);
            for (at, count) in traced.drain(..) {
                severities[at as usize] *=
                    mean_left(depths.by_ref().take(count as usize).sum(), count);
            }
        } else {
            near.for_each(|(at, &id)| severities[at as usize] = surfaces.view(id).severity);
        }
        let mut kept = 0;
        for at in 0..fragments.len() {
            (fragments[kept], severities[kept]) = (fragments[at], severities[at]);
            kept += usize::from(severities[at] >= surfaces.floor);
        }
        kept
    }
}
