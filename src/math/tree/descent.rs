//! Takes many bounds down the tree together, a level at a time.
//!
//! No step branches on what a box test found, so the processor overlaps the tests and their cache
//! misses. One bound at a time, it would guess wrong at most nodes.

use fearless_simd::{prelude::*, u32x8};

use super::Probe;
use super::node::Node;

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
    /// Returns the nodes visited. `height` is the level of the root.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        nodes: &[Node],
        root: u32,
        height: u8,
        probes: &[Probe],
    ) -> usize {
        let Self { reached, next, touched } = self;
        reached.bounds.clear();
        reached.bounds.extend(0..probes.len() as u32);
        reached.nodes.clear();
        reached.nodes.resize(probes.len(), root);
        let mut visits = 0;
        for _ in 0..=height {
            let entries = || reached.bounds.iter().zip(&reached.nodes);
            visits += reached.nodes.len();
            touched.resize(reached.nodes.len(), 0);
            let mut children = 0;
            for ((&bound, &node), touched) in entries().zip(touched.iter_mut()) {
                let (probe, node) = (&probes[bound as usize], &nodes[node as usize]);
                let shared = u32x8::load_array_ref(simd, &node.layers) & probe.layers;
                let apart = shared.simd_eq(0).to_bitmask() as u8;
                *touched = probe.bound.touches_each(simd, &node.boxes) as u8 & !apart;
                children += touched.count_ones() as usize;
            }
            next.resize(children + 8);
            let mut count = 0;
            for ((&bound, &node), &touched) in entries().zip(&*touched) {
                let ids = u32x8::load_array_ref(simd, &nodes[node as usize].ids);
                let kept = ids.compress(SimdMask::from_bitmask(simd, touched.into()));
                kept.store_slice(&mut next.nodes[count..count + 8]);
                next.bounds[count..count + 8].fill(bound);
                count += touched.count_ones() as usize;
            }
            next.resize(children);
            std::mem::swap(reached, next);
        }
        visits
    }

    /// Each (probe, object) that meet, after a run.
    pub(super) fn objects(&self) -> impl Iterator<Item = (usize, u32)> {
        let entries = self.reached.bounds.iter().zip(&self.reached.nodes);
        entries.map(|(&bound, &object)| (bound as usize, object))
    }
}

impl Frontier {
    fn resize(&mut self, len: usize) {
        self.bounds.resize(len, 0);
        self.nodes.resize(len, 0);
    }
}
