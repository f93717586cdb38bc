//! Puts a list of hits under cover. Lines are traced by place, where neighbours are close.

use fearless_simd::Simd;

use super::cover::Tracer;
use crate::backend::Shielded;
use crate::graph::{BLOCK, Word};

/// One thread's scratch memory.
#[derive(Debug, Default)]
pub(super) struct Shield {
    tracer: Tracer,
    /// By block of places. The lanes are all zero between calls.
    lanes: Vec<u32>,
    severities: Vec<[f32; BLOCK]>,
    blocks: Vec<u32>,
}

impl Shield {
    /// Keeps, at the front, the hits that still reach `floor`, and returns how many.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(
        &mut self,
        simd: S,
        pair: &Shielded,
        floor: f32,
        (bonds, severities): (&mut [u32], &mut [f32]),
    ) -> usize {
        let graph = pair.graph;
        let count = graph.by_id.len().max(self.lanes.len());
        self.lanes.resize(count, 0);
        self.severities.resize(count, [0.0; BLOCK]);
        for (&bond, &severity) in bonds.iter().zip(&*severities) {
            let place = graph.place_of(bond);
            let lanes = &mut self.lanes[place as usize / BLOCK];
            self.blocks.extend((*lanes == 0).then_some(place / 32));
            *lanes |= 1 << (place % 32);
            self.severities.as_flattened_mut()[place as usize] = severity;
        }
        for block in self.blocks.drain(..) {
            let lanes =
                Word { index: block, members: std::mem::take(&mut self.lanes[block as usize]) };
            self.tracer.shield(simd, pair, lanes, &mut self.severities[block as usize]);
        }
        let mut kept = 0;
        for at in 0..bonds.len() {
            let severity = self.severities.as_flattened()[graph.place_of(bonds[at]) as usize];
            (bonds[kept], severities[kept]) = (bonds[at], severity);
            kept += usize::from(severity >= floor);
        }
        kept
    }
}
