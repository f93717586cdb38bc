//! Takes many bounds down the tree together, a level at a time.
//!
//! No step branches on what a box test found, so the processor overlaps the tests and their cache
//! misses. One bound at a time, it would guess wrong at most nodes.

use fearless_simd::{prelude::*, u32x8};

use super::Probe;
use crate::math::bounds::EightBoxes;

/// The nodes of one level that bounds have reached, in the order of the bounds.
#[derive(Debug, Clone, Default)]
struct Frontier {
    bounds: Vec<u32>,
    nodes: Vec<u32>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Descent {
    reached: Frontier,
    next: Frontier,
    touched: Vec<u8>,
}

impl Descent {
    /// Returns the nodes visited. `levels` has the leaves first and a root last.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        levels: &[Vec<EightBoxes>],
        probes: &[Probe],
    ) -> usize {
        let Self { reached, next, touched } = self;
        reached.bounds.clear();
        reached.bounds.extend(0..probes.len() as u32);
        reached.nodes.clear();
        reached.nodes.resize(probes.len(), 0);
        let lanes = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let mut visits = 0;
        for level in levels.iter().rev() {
            let entries = || reached.bounds.iter().zip(&reached.nodes);
            visits += reached.nodes.len();
            touched.resize(reached.nodes.len(), 0);
            let mut children = 0;
            for ((&bound, &node), touched) in entries().zip(touched.iter_mut()) {
                *touched =
                    probes[bound as usize].bound.touches_each(simd, &level[node as usize]) as u8;
                children += touched.count_ones() as usize;
            }
            next.resize(children + 8);
            let mut count = 0;
            for ((&bound, &node), &touched) in entries().zip(&*touched) {
                let kept =
                    (lanes + 8 * node).compress(SimdMask::from_bitmask(simd, touched.into()));
                kept.store_slice(&mut next.nodes[count..count + 8]);
                next.bounds[count..count + 8].fill(bound);
                count += touched.count_ones() as usize;
            }
            next.resize(children);
            std::mem::swap(reached, next);
        }
        visits
    }

    /// Each (bound, leaf) that touch, after a run.
    pub(super) fn leaves(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let entries = self.reached.bounds.iter().zip(&self.reached.nodes);
        entries.map(|(&bound, &leaf)| (bound as usize, leaf as usize))
    }
}

impl Frontier {
    fn resize(&mut self, len: usize) {
        self.bounds.resize(len, 0);
        self.nodes.resize(len, 0);
    }
}
