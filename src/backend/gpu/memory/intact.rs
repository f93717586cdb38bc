//! Where the intact bonds of broken objects are in the tables.
//!
//! An object has two places, which take turns. A step reads one, and the islands stage writes what
//! is left into the other. If the host takes that step's report as it is, its new subgraph has the
//! stamp that was promised for it, and the next step has no mask to upload.

use std::ops::Range;

use super::masks::{MaskForm, Shape, write_mask};
use crate::backend::gpu::layout::NONE;
use crate::math::prefetch::prefetch;

#[derive(Clone, Copy, Debug, Default)]
struct Mask {
    /// That of the subgraph that it stands for, or 0.
    stamp: u64,
    start: u32,
    len: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Masks {
    current: Mask,
    kept: Mask,
}

/// A mask is a list if its object is [sparse](Shape::is_sparse), and otherwise bits. The word before it has the
/// list's length, or `NONE`.
#[derive(Debug, Default)]
pub struct IntactMasks {
    /// By slot, as a step asks for thousands in that order.
    by_slot: Vec<Masks>,
    /// The latest run of the tables that only the device fills.
    unsent: Range<usize>,
}

impl IntactMasks {
    pub fn clear(&mut self) {
        self.by_slot.clear();
        self.unsent = 0..0;
    }

    /// Where the mask of the object in a slot is, or `NONE` if it is whole. A new one goes to `tables`.
    #[inline]
    pub fn current(&mut self, tables: &mut Vec<u32>, slot: usize, shape: Shape) -> u32 {
        let Some(subgraph) = shape.subgraph else { return NONE };
        let Masks { current, kept } = self.of(slot);
        if kept.stamp == subgraph.stamp {
            (*current, *kept) = (*kept, Mask { stamp: 0, ..*current });
        } else if current.stamp != subgraph.stamp {
            let (form, listed) = match shape.is_sparse() {
                true => (MaskForm::BondList { intact_only: true }, shape.block_count() as u32),
                false => (MaskForm::BondBits { intact_only: true }, NONE),
            };
            tables.push(listed);
            let start = tables.len() as u32;
            write_mask(tables, shape.graph, subgraph, form);
            *current = Mask { stamp: subgraph.stamp, start, len: tables.len() as u32 - start };
        }
        current.start
    }

    /// Where the device may write the mask of the subgraph that will have this stamp. It must follow
    /// [`Self::current`].
    #[inline]
    pub fn promise(&mut self, tables: &mut Vec<u32>, slot: usize, shape: Shape, stamp: u64) -> u32 {
        let (len, end) = (shape.mask_words(), tables.len());
        if (self.of(slot).kept.len as usize) < len {
            tables.resize(end + 1 + len, 0);
            self.unsent =
                if self.unsent.end == end { self.unsent.start } else { end }..tables.len();
            self.of(slot).kept = Mask { stamp, start: end as u32 + 1, len: len as u32 };
        }
        let kept = &mut self.of(slot).kept;
        kept.stamp = stamp;
        kept.start
    }

    #[inline]
    pub fn prefetch(&self, slot: usize) {
        prefetch(&self.by_slot, slot);
    }

    /// Where tables of this length end without the room that only the device fills.
    pub fn end_to_upload(&self, len: usize) -> usize {
        if self.unsent.end == len { self.unsent.start } else { len }
    }

    #[inline]
    fn of(&mut self, slot: usize) -> &mut Masks {
        if self.by_slot.len() <= slot {
            self.by_slot.resize(slot + 1, Masks::default());
        }
        &mut self.by_slot[slot]
    }
}
