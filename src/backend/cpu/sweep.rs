//! Runs a kernel over the blocks of one object that a query's bound touches.

use fearless_simd::{f32x8, mask32x8, prelude::*};

use super::kernels::{Blocks, Group, Kernel};
use super::lanes::{GROUPS, LANES};
use super::pack::{BlockWriter, Ids, InOrder, prefetch_after};
use super::reorder::Reorder;
use crate::Result;
use crate::graph::{BLOCK, BondBlocks, GraphLayout, Subgraph};
use crate::hits::Store;
use crate::math::bits::{ids_below, ones};
use crate::math::bounds::{Bound, EightBoxes};
use crate::plan::Target;
use crate::query::LocalQuery;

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
        query: &LocalQuery,
        target: &Target,
        reorder: &mut Reorder,
        store: &mut Store,
    ) -> Result<usize> {
        let (graph, subgraph, bound) = (&*target.graph, target.subgraph.as_deref(), &query.bound);
        if subgraph.is_none() && bound.contains(&graph.bounds) {
            let room = store.room(graph.by_id.len() * BLOCK)?;
            if hits_every_bond(simd, kernel, query.floor, graph, room) {
                return Ok(graph.bonds.len());
            }
        }
        let mut sorted = graph.by_place();
        if let Some(by_place) = sorted {
            let most = target.block_count() * K::SORTED_EIGHTHS / 8;
            self.select_touched(simd, bound, K::boxes(&by_place.blocks), most);
            sorted = sorted.filter(|_| self.selected.len() <= most);
        }
        match (sorted, subgraph) {
            (Some(_), _) => {}
            (None, Some(subgraph)) => {
                self.select_members(simd, bound, K::boxes(&graph.by_id), subgraph)
            }
            (None, None) => self.select_touched(simd, bound, K::boxes(&graph.by_id), usize::MAX),
        }

        if self.selected.is_empty() {
            return Ok(0);
        }
        let room = self.selected.len() * BLOCK;
        let Some(sorted) = sorted else {
            return Ok(self.test(simd, kernel, query, &graph.by_id, InOrder, store.room(room)?));
        };
        let (blocks, ids) = (&sorted.blocks, &sorted.ids[..]);
        let mut count = self.test(simd, kernel, query, blocks, ids, reorder.room(room)?);
        if let Some(subgraph) = subgraph {
            count = reorder.retain(count, |bond| subgraph.has_bond(bond));
        }
        reorder.write(count, graph.bonds.len(), store)
    }

    /// Selects the blocks that the bound touches, and gives up once there are more than `most`.
    #[inline(always)]
    fn select_touched<S: Simd>(
        &mut self,
        simd: S,
        bound: &Bound,
        boxes: &[EightBoxes],
        most: usize,
    ) {
        self.selected.clear();
        for (eighth, boxes) in (0..).zip(boxes) {
            let select = |lane| Selected { block: 8 * eighth + lane, lanes: u32::MAX };
            match bound.touches_each(simd, boxes) {
                0 => continue,
                0xff => self.selected.extend((0..8).map(select)),
                some => self.selected.extend(ones(some).map(select)),
            }
            if self.selected.len() > most {
                break;
            }
        }
    }

    #[inline(always)]
    fn select_members<S: Simd>(
        &mut self,
        simd: S,
        bound: &Bound,
        boxes: &[EightBoxes],
        subgraph: &Subgraph,
    ) {
        self.selected.clear();
        for words in subgraph.bonds().chunk_by(|a, b| a.index / 8 == b.index / 8) {
            let touched = bound.touches_each(simd, &boxes[words[0].index as usize / 8]);
            for word in words {
                if (word.members != 0) & (touched >> (word.index % 8) & 1 != 0) {
                    self.selected.push(Selected { block: word.index, lanes: word.members });
                }
            }
        }
    }

    /// Each block's hits are written during the next block's turn. Its square roots and divisions
    /// have finished by then, so the processor never sits waiting for them.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn test<S: Simd>(
        &self,
        simd: S,
        kernel: &impl Kernel<S>,
        query: &LocalQuery,
        blocks: &BondBlocks,
        ids: impl Ids,
        (bonds, severities): (&mut [u32], &mut [f32]),
    ) -> usize {
        let (blocks, zero) = (Blocks::from(blocks), f32x8::splat(simd, 0.0));
        let floor = f32x8::splat(simd, query.floor);
        let radius_squared = f32x8::splat(simd, query.bound.radius_squared);
        let severities = &mut severities[..bonds.len()];
        let (mut waiting, mut waiting_block, mut count) = ([zero; GROUPS], 0, 0);
        for &Selected { block, lanes } in &self.selected {
            let block = block as usize;
            let Some(squared) = kernel.near(simd, blocks, block, radius_squared) else {
                continue;
            };
            prefetch_after(simd, bonds, count);
            prefetch_after(simd, severities, count);
            let mut out = BlockWriter::new(bonds, severities, count);
            for (group, waiting) in waiting.iter_mut().enumerate() {
                let severity =
                    kernel.severity(simd, Group { blocks, block, group }, squared[group]);
                out.write(
                    simd,
                    ids,
                    waiting_block,
                    group,
                    std::mem::replace(waiting, severity),
                    floor,
                );
            }
            (waiting_block, count) = (block, count + out.kept);
            if lanes != u32::MAX {
                for (group, waiting) in waiting.iter_mut().enumerate() {
                    let members = mask32x8::from_bitmask(simd, u64::from(lanes >> (group * LANES)));
                    *waiting = members.select(*waiting, zero);
                }
            }
        }
        let mut out = BlockWriter::new(bonds, severities, count);
        for (group, &waiting) in waiting.iter().enumerate() {
            out.write(simd, ids, waiting_block, group, waiting, floor);
        }
        count + out.kept
    }
}

/// The short way for an object that lies wholly inside a blast: nothing to cull or to pack, and
/// no id to write but the last. Returns false as soon as it meets a bond that is not hit.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn hits_every_bond<S: Simd>(
    simd: S,
    kernel: &impl Kernel<S>,
    floor: f32,
    graph: &GraphLayout,
    (bonds, severities): (&mut [u32], &mut [f32]),
) -> bool {
    let (blocks, count) = (Blocks::from(&graph.by_id), graph.bonds.len());
    let floor = f32x8::splat(simd, floor);
    // A block's severities are checked on the next turn, so that nothing waits for the division.
    let mut waiting = [floor; GROUPS];
    for (block, severities) in severities.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let [a, b, c, d] = waiting;
        if !(a.simd_ge(floor) & b.simd_ge(floor) & c.simd_ge(floor) & d.simd_ge(floor)).all_true() {
            return false;
        }
        prefetch_after(simd, severities, 0);
        for (group, severity) in waiting.iter_mut().enumerate() {
            let lanes = Group { blocks, block, group };
            *severity = kernel.severity(simd, lanes, kernel.squared_distance(simd, lanes));
            severity.store_slice(&mut severities[group * LANES..][..LANES]);
        }
    }
    let mut hit = 0;
    for (group, severity) in waiting.into_iter().enumerate() {
        hit |= (severity.simd_ge(floor).to_bitmask() as u32) << (group * LANES);
    }
    if hit != ids_below(count, graph.by_id.len().saturating_sub(1)) {
        return false;
    }
    if let Some(last) = count.checked_sub(1) {
        bonds[last] = last as u32;
    }
    true
}
