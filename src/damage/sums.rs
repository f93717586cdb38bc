//! One family's sums of damage, by place.
//!
//! They are kept in pages that exist only where there is damage, all in one buffer: the number of
//! words in use, where each page starts or else 0, and then the pages.

use std::sync::Arc;

use crate::graph::{BLOCK, Baked, Subgraph};
use crate::math::bits::ones;
use crate::spares::Spares;

const PAGE_BLOCKS: usize = 8;
const PAGE: usize = PAGE_BLOCKS * BLOCK;
/// A buffer grows by this factor. A graph of no more pages gets all its room at once.
const GROWTH: usize = 4;

/// Snapshots share a buffer until it next changes. A broken bond's sum means nothing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sums(Option<Arc<[u32]>>);

impl Sums {
    /// Whether nothing has ever been added.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// `None` stands for zeros.
    #[inline]
    pub(crate) fn block(&self, block: u32) -> Option<&[u32; BLOCK]> {
        let words = self.0.as_deref()?;
        words[locate(words, block)?..].first_chunk()
    }

    pub(crate) fn of(&self, graph: &Baked, bond: u32) -> u32 {
        let place = graph.place_of(bond);
        self.block(place / 32).map_or(0, |sums| sums[place as usize % BLOCK])
    }

    /// The (bond, sum) of each of a subgraph's intact bonds that has damage, in no useful order.
    pub(crate) fn damaged<'a>(
        &'a self,
        graph: &'a Baked,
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
    pub(crate) fn write_by_id(&self, graph: &Baked, by_id: &mut [u32]) {
        self.damaged(graph, &graph.whole).for_each(|(bond, sum)| by_id[bond as usize] = sum);
    }

    /// Leaves them empty.
    pub(crate) fn recycle(&mut self, spares: &Spares<[u32]>) {
        if let Some(words) = self.0.take() {
            spares.put(words.len(), words);
        }
    }
}

/// Where a block's sums start, if its page exists.
#[inline(always)]
fn locate(words: &[u32], block: u32) -> Option<usize> {
    let start = *words.get(1 + block as usize / PAGE_BLOCKS)? as usize;
    (start != 0).then_some(start + block as usize % PAGE_BLOCKS * BLOCK)
}

/// Changes sums. It takes memory only when a block is asked for.
pub(crate) struct SumsWriter<'a> {
    sums: &'a mut Sums,
    blocks: usize,
    spares: &'a Spares<[u32]>,
    has_written: bool,
}

/// A buffer that is known to be unshared, or none.
#[derive(Default)]
pub(crate) struct OpenSums<'a>(&'a mut [u32]);

impl OpenSums<'_> {
    /// `None` until the block has been [opened](SumsWriter::open).
    #[inline(always)]
    pub(crate) fn block(&mut self, block: u32) -> Option<&mut [u32; BLOCK]> {
        let start = locate(self.0, block)?;
        self.0[start..].first_chunk_mut()
    }

    #[inline(always)]
    pub(crate) fn has(&self, block: u32) -> bool {
        locate(self.0, block).is_some()
    }
}

impl<'a> SumsWriter<'a> {
    #[inline]
    pub(super) fn new(sums: &'a mut Sums, graph: &Baked, spares: &'a Spares<[u32]>) -> Self {
        Self { sums, blocks: graph.by_id.len(), spares, has_written: false }
    }

    pub(crate) fn has_written(&self) -> bool {
        self.has_written
    }

    /// Makes sure that the block exists and can be changed.
    pub(crate) fn open(&mut self, block: u32) -> OpenSums<'_> {
        let page = block as usize / PAGE_BLOCKS;
        let pages = self.blocks.div_ceil(PAGE_BLOCKS);
        // Rounded up so that blocks are aligned as the buffer is.
        let header = (1 + pages).next_multiple_of(4);
        let old = self.sums.0.as_deref().unwrap_or_default();
        let used = old.first().map_or(header, |&used| used as usize);
        let new = match locate(old, block) {
            Some(_) => 0,
            None => (self.blocks - page * PAGE_BLOCKS).min(PAGE_BLOCKS) * BLOCK,
        };
        if used + new > old.len() {
            let first = if pages <= GROWTH { pages * PAGE } else { PAGE };
            let room = old.len().checked_sub(header).map_or(first, |room| room * GROWTH);
            self.move_to(header + room.min(self.blocks * BLOCK), header);
        } else if self.sums.0.as_ref().is_some_and(|words| Arc::strong_count(words) > 1) {
            self.move_to(old.len(), header);
        }
        self.has_written = true;
        let words = Arc::make_mut(self.sums.0.get_or_insert_default());
        if new > 0 {
            (words[0], words[1 + page]) = ((used + new) as u32, used as u32);
            words[used..used + new].fill(0);
        }
        OpenSums(words)
    }

    /// Replaces one bond's sum.
    pub(crate) fn set(&mut self, graph: &Baked, bond: u32, sum: u32) {
        let place = graph.place_of(bond);
        if let Some(sums) = self.open(place / 32).block(place / 32) {
            sums[place as usize % BLOCK] = sum;
        }
    }

    /// Replaces every sum, given them by bond id.
    pub(crate) fn set_all(&mut self, graph: &Baked, by_id: &[u32]) {
        for (block, ids) in (0..).zip(&graph.sorted.ids) {
            let lanes = by_id.len() - block as usize * BLOCK;
            let new =
                std::array::from_fn(|at| if at < lanes { by_id[ids[at] as usize] } else { 0 });
            if *self.sums.block(block).unwrap_or(&[0; BLOCK]) != new
                && let Some(sums) = self.open(block).block(block)
            {
                *sums = new;
            }
        }
    }

    fn move_to(&mut self, size: usize, header: usize) {
        let mut buffer =
            self.spares.take(size).unwrap_or_else(|| std::iter::repeat_n(0, size).collect());
        let words = Arc::make_mut(&mut buffer);
        match self.sums.0.as_deref() {
            Some(old) => words[..old[0] as usize].copy_from_slice(&old[..old[0] as usize]),
            None => {
                words[..header].fill(0);
                words[0] = header as u32;
            }
        }
        self.sums.recycle(self.spares);
        self.sums.0 = Some(buffer);
    }
}
