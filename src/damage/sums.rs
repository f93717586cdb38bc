//! One family's sums of damage, by place.
//!
//! A block of sums exists only once it has damage. All are in one buffer, in the order in which
//! they were first damaged, after a table of where each one is.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
// It has no weak count, so that finding it unshared takes no atomic write.
use triomphe::Arc;

use crate::graph::{BLOCK, GraphLayout, Subgraph};
use crate::math::bits::ones;
use crate::math::prefetch::{prefetch, prefetch_start};
use crate::spares::{Spare, Spares};

/// A buffer has room for this many blocks times a power of four, or for all of them.
const MIN_ROOM: usize = 8;

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Block([u32; BLOCK]);

pub(super) type Buffer = Arc<[Block]>;

impl Spare for Buffer {
    fn size(&self) -> usize {
        self.len() * BLOCK
    }

    fn is_shared(&self) -> bool {
        !self.is_unique()
    }

    fn prefetch(&self) {
        // The count of references is just before the blocks.
        prefetch(cast_slice::<_, u8>(self), usize::MAX);
        prefetch_start(self, 768);
    }
}

/// Snapshots share a buffer until it next changes. A broken bond's sum means nothing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sums {
    buffer: Option<Buffer>,
    /// The buffer's blocks that are in use, the table's included.
    used: u32,
}

/// Where a block is in a buffer, or 0 if it has none.
#[inline(always)]
fn locate(buffer: &[Block], block: u32) -> usize {
    cast_slice::<_, u32>(buffer).get(block as usize).map_or(0, |&at| at as usize)
}

impl Sums {
    /// Whether nothing has ever been added.
    pub(crate) fn is_empty(&self) -> bool {
        self.buffer.is_none()
    }

    /// `None` stands for zeros.
    #[inline]
    pub(crate) fn block(&self, block: u32) -> Option<&[u32; BLOCK]> {
        let buffer = self.buffer.as_deref()?;
        Some(locate(buffer, block)).filter(|&at| at != 0).map(|at| &buffer[at].0)
    }

    pub(crate) fn of(&self, graph: &GraphLayout, bond: u32) -> u32 {
        let place = graph.place_of(bond);
        self.block(place / 32).map_or(0, |sums| sums[place as usize % BLOCK])
    }

    /// The (bond, sum) of each of a subgraph's intact bonds that has damage, in no useful order.
    pub(crate) fn damaged<'a>(
        &'a self,
        graph: &'a GraphLayout,
        subgraph: &'a Subgraph,
    ) -> impl Iterator<Item = (u32, u32)> {
        let words = if self.is_empty() { &[] } else { subgraph.intact_places() };
        let present = words.iter().filter_map(|word| Some((word, self.block(word.index)?)));
        present.flat_map(|(word, sums)| {
            let ids = &graph.sorted.ids[word.index as usize];
            let nonzero = sums.iter().rev().fold(0, |bits, &sum| bits << 1 | u32::from(sum != 0));
            ones(word.members & nonzero).map(|lane| (ids[lane as usize], sums[lane as usize]))
        })
    }

    /// Copies them into zeros, by bond id.
    pub(crate) fn write_by_id(&self, graph: &GraphLayout, by_id: &mut [u32]) {
        self.damaged(graph, &graph.whole).for_each(|(bond, sum)| by_id[bond as usize] = sum);
    }

    /// Leaves them empty.
    pub(super) fn recycle(&mut self, spares: &Spares<Buffer>) {
        if let Some(buffer) = self.buffer.take() {
            spares.put(buffer);
        }
    }
}

/// A buffer that is known to be unshared, or none.
#[derive(Default)]
pub(crate) struct OpenSums<'a> {
    buffer: &'a mut [Block],
    used: Option<&'a mut u32>,
}

impl OpenSums<'_> {
    #[inline(always)]
    pub(crate) fn has(&self, block: u32) -> bool {
        locate(self.buffer, block) != 0
    }

    #[inline(always)]
    pub(crate) fn has_room(&self) -> bool {
        self.used.as_deref().is_some_and(|&used| (used as usize) < self.buffer.len())
    }

    /// A block that it [has](Self::has), or has [room](Self::has_room) for, and whether it is new.
    /// A new one holds anything, so that memory which is not in the cache need not be read.
    #[inline(always)]
    pub(crate) fn claim(&mut self, block: u32) -> (&mut [u32; BLOCK], bool) {
        let at = &mut cast_slice_mut::<_, u32>(self.buffer)[block as usize];
        let is_new = *at == 0;
        if let Some(used) = &mut self.used {
            *at = if is_new { **used } else { *at };
            **used += u32::from(is_new);
        }
        let at = *at as usize;
        (&mut self.buffer[at].0, is_new)
    }

    /// [`Self::claim`], with a new block zeroed.
    #[inline(always)]
    pub(crate) fn block(&mut self, block: u32) -> &mut [u32; BLOCK] {
        let (sums, is_new) = self.claim(block);
        if is_new {
            *sums = [0; BLOCK];
        }
        sums
    }
}

/// Changes sums. It takes memory only when they are opened.
pub(crate) struct SumsWriter<'a> {
    sums: &'a mut Sums,
    blocks: usize,
    spares: &'a Spares<Buffer>,
    has_written: bool,
}

impl<'a> SumsWriter<'a> {
    #[inline]
    pub(super) fn new(sums: &'a mut Sums, graph: &GraphLayout, spares: &'a Spares<Buffer>) -> Self {
        if let Some(buffer) = &sums.buffer {
            prefetch_start(buffer, 1024.min(sums.used as usize * size_of::<Block>()));
        }
        Self { sums, blocks: graph.by_id.len(), spares, has_written: false }
    }

    pub(crate) fn has_written(&self) -> bool {
        self.has_written
    }

    /// Makes the buffer unshared, with room for this many new blocks or for all that there can be.
    #[inline]
    pub(crate) fn open(&mut self, new: usize) -> OpenSums<'_> {
        let table = self.blocks.div_ceil(BLOCK);
        let used = self.sums.buffer.as_ref().map_or(0, |_| self.sums.used as usize - table);
        let wanted = (used + new).min(self.blocks);
        if self
            .sums
            .buffer
            .as_ref()
            .is_none_or(|buffer| buffer.len() < table + wanted || !buffer.is_unique())
        {
            self.move_to(table, wanted);
        }
        self.has_written = true;
        let buffer = self.sums.buffer.as_mut().and_then(Arc::get_mut).unwrap_or_default();
        OpenSums { buffer, used: Some(&mut self.sums.used) }
    }

    /// Replaces one bond's sum.
    pub(crate) fn set(&mut self, graph: &GraphLayout, bond: u32, sum: u32) {
        let place = graph.place_of(bond);
        self.open(1).block(place / 32)[place as usize % BLOCK] = sum;
    }

    /// Replaces every sum, given them by bond id.
    pub(crate) fn set_all(&mut self, graph: &GraphLayout, by_id: &[u32]) {
        for (block, ids) in (0..).zip(&graph.sorted.ids) {
            let lanes = by_id.len() - block as usize * BLOCK;
            let new =
                std::array::from_fn(|at| if at < lanes { by_id[ids[at] as usize] } else { 0 });
            if *self.sums.block(block).unwrap_or(&[0; BLOCK]) != new {
                *self.open(1).claim(block).0 = new;
            }
        }
    }

    fn move_to(&mut self, table: usize, wanted: usize) {
        let mut rooms = std::iter::successors(Some(MIN_ROOM), |room| room.checked_mul(4));
        let len = table + rooms.find(|&room| room >= wanted).unwrap_or(wanted).min(self.blocks);
        let spare = self.spares.take(len * BLOCK);
        let mut buffer = spare.unwrap_or_else(|| (0..len).map(|_| Block::zeroed()).collect());
        let blocks = Arc::get_mut(&mut buffer).unwrap_or_default();
        let used = self.sums.used as usize;
        match &self.sums.buffer {
            Some(old) => blocks[..used].copy_from_slice(&old[..used]),
            None => {
                blocks[..table].fill(Block::zeroed());
                self.sums.used = table as u32;
            }
        }
        self.sums.recycle(self.spares);
        self.sums.buffer = Some(buffer);
    }
}
