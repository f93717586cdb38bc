//! Runs a kernel over the blocks of one object that a query's bound touches.

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

use super::kernels::{Group, Kernel};
use super::lanes::{GROUPS, LANES};
use super::reorder::Reorder;
use crate::Result;
use crate::bits::ones;
use crate::bounds::{Bound, EightBoxes};
use crate::graph::{BLOCK, BondBlocks};
use crate::hits::Store;
use crate::job::Target;
use crate::query::LocalQuery;
use crate::scene::Part;

/// Hits from spatially sorted blocks must be put back in id order. That pays while it leaves at
/// most one block in this many to test.
const REORDER_COST: usize = 3;

/// A block to test, and the lanes of it that count.
#[derive(Debug, Clone, Copy)]
struct Selected {
    block: u32,
    lanes: u32,
}

#[derive(Debug, Default)]
pub(super) struct Sweep {
    selected: Vec<Selected>,
}

impl Sweep {
    /// Writes the hits into the store's room, in id order, and returns how many.
    #[inline(always)]
    pub(super) fn run<S: Simd, K: Kernel<S>>(
        &mut self,
        simd: S,
        kernel: &K,
        (query, target): (&LocalQuery, &Target),
        reorder: &mut Reorder,
        store: &mut Store,
    ) -> Result<usize> {
        let (graph, part, bound) = (&*target.graph, target.part.as_deref(), query.bound());
        if let Some(sorted) = &graph.by_place {
            self.select_touched(simd, &bound, K::boxes(&sorted.blocks));
        }
        let few_touched = self.selected.len() * REORDER_COST <= target.block_count();
        let sorted = graph.by_place.as_ref().filter(|_| few_touched);
        let (blocks, ids, out) = if let Some(sorted) = sorted {
            (&sorted.blocks, Some(&sorted.ids[..]), reorder.room(self.selected.len() * BLOCK)?)
        } else {
            match part {
                Some(part) => self.select_members(&bound, K::boxes(&graph.by_id), part),
                None => self.select_touched(simd, &bound, K::boxes(&graph.by_id)),
            }
            (&graph.by_id, None, store.room(self.selected.len() * BLOCK)?)
        };
        let limits = (bound.radius_squared, query.floor);
        let mut count = self.test_selected(simd, kernel, (blocks, ids), limits, out);
        if sorted.is_none() {
            return Ok(count);
        }
        if let Some(part) = part {
            count = reorder.retain(count, |bond| part.has_bond(bond));
        }
        reorder.write(count, graph.bonds.len(), store)
    }

    #[inline(always)]
    fn select_touched<S: Simd>(&mut self, simd: S, bound: &Bound, boxes: &[EightBoxes]) {
        self.selected.clear();
        for (eighth, boxes) in (0..).zip(boxes) {
            for lane in ones(bound.touches_each(simd, boxes)) {
                self.selected.push(Selected { block: 8 * eighth + lane, lanes: u32::MAX });
            }
        }
    }

    fn select_members(&mut self, bound: &Bound, boxes: &[EightBoxes], part: &Part) {
        self.selected.clear();
        for word in part.bonds.iter().filter(|word| word.members != 0) {
            if bound.touches(&boxes[word.index as usize / 8].get(word.index as usize % 8)) {
                self.selected.push(Selected { block: word.index, lanes: word.members });
            }
        }
    }

    #[inline(always)]
    fn test_selected<S: Simd>(
        &self,
        simd: S,
        kernel: &impl Kernel<S>,
        (blocks, ids): (&BondBlocks, Option<&[[u32; BLOCK]]>),
        (radius_squared, floor): (f32, f32),
        (bonds, severities): (&mut [u32], &mut [f32]),
    ) -> usize {
        let counting = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let mut count = 0;
        for &Selected { block, lanes } in &self.selected {
            let block = block as usize;
            let mut squared = [f32x8::splat(simd, 0.0); GROUPS];
            let mut near = mask32x8::splat(simd, false);
            for (group, squared) in squared.iter_mut().enumerate() {
                *squared = kernel.squared_distance(simd, Group { blocks, block, group });
                near |= squared.simd_le(radius_squared);
            }
            if !near.any_true() {
                continue;
            }
            let (bonds, severities) =
                (&mut bonds[count..][..BLOCK], &mut severities[count..][..BLOCK]);
            let mut kept = 0;
            for (group, &squared) in squared.iter().enumerate() {
                let first = group * LANES;
                let severity = kernel.severity(simd, Group { blocks, block, group }, squared);
                let mut hit = severity.simd_ge(floor);
                if lanes != u32::MAX {
                    hit &= mask32x8::from_bitmask(simd, u64::from(lanes >> first));
                }
                let id = match ids {
                    Some(ids) => u32x8::from_slice(simd, &ids[block][first..][..LANES]),
                    None => counting + (block * BLOCK + first) as u32,
                };
                id.compress(hit).store_slice(&mut bonds[kept..][..LANES]);
                severity.compress(hit).store_slice(&mut severities[kept..][..LANES]);
                kept += (hit.to_bitmask() as u8).count_ones() as usize;
            }
            count += kept;
        }
        count
    }
}
