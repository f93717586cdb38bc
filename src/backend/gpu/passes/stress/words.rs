//! The tables of a model or of a patch, as `stress/phases.wgsl` reads them.

use std::sync::Arc;

use bytemuck::Pod;

use crate::backend::gpu::layout::{NONE, SOLVE_THREADS, append};
use crate::stress::layout::{Block, item};
use crate::stress::lists::{Bits, ListPatch, Lists};

/// The shaders read a solve four words at a time, and a row is two of those.
pub const ENTRY_WORDS: u32 = 4;
pub const ROW_WORDS: u32 = 2 * ENTRY_WORDS;
/// An address counts words from the start of the model, or with one of these bits from that of the
/// solve's rows or of its patch.
pub const IN_ROWS: u32 = 1 << 29;
pub const IN_PATCH: u32 = 1 << 30;

/// The entries that each of a phase's items sums.
#[derive(Debug, Clone)]
pub struct Sums {
    pub starts: u32,
    pub listed: u32,
    pub removed: u32,
    pub added: u32,
    /// By item, before any entries are added.
    lengths: Arc<[u32]>,
    /// The longest list of each workgroup's worth of items.
    longest: Vec<u32>,
}

impl Sums {
    /// The most turns that an invocation's lists take for so many items, at so many entries a turn.
    pub fn most_turns(&self, items: u64, per_turn: u32) -> u64 {
        let mut longest = self.longest.clone();
        longest.sort_unstable_by(|a, b| b.cmp(a));
        longest.resize(items as usize, 0);
        longest.iter().map(|entries| u64::from(entries.div_ceil(per_turn).max(1))).sum()
    }
}

#[derive(Debug)]
pub struct Words {
    pub all: Vec<u32>,
    /// The address of the first.
    start: u32,
}

impl Words {
    pub fn at(start: u32) -> Self {
        Self { all: Vec::new(), start }
    }

    /// The address of the next table.
    pub fn end(&self) -> u32 {
        self.start + self.all.len() as u32
    }

    pub fn table<T: Pod>(&mut self, items: impl IntoIterator<Item = T>) -> u32 {
        self.start + append(&mut self.all, items)
    }

    pub fn slice<T: Pod>(&mut self, items: &[T]) -> u32 {
        let start = self.end();
        self.all.extend_from_slice(bytemuck::cast_slice(items));
        start
    }

    /// Pads the words so that the next table starts an entry.
    pub fn align(&mut self) {
        self.all.resize(self.all.len().next_multiple_of(ENTRY_WORDS as usize), 0);
    }

    /// A table in which each item starts an entry.
    pub fn aligned<const N: usize>(&mut self, items: impl Iterator<Item = [f32; N]>) -> u32 {
        self.align();
        let start = self.end();
        for numbers in items {
            self.slice(&numbers);
            self.align();
        }
        start
    }

    /// The same of the first items in blocks.
    pub fn blocks<const N: usize>(&mut self, blocks: &[Block<N>], count: usize) -> u32 {
        self.aligned((0..count).map(|at| item(blocks, at)))
    }

    /// A set of ids below `count`, or [`NONE`] if it is empty.
    pub fn bits(&mut self, bits: &Bits, count: usize) -> u32 {
        if bits.0.is_empty() {
            return NONE;
        }
        let start = self.slice(&bits.0);
        self.all.resize(self.all.len() + count.div_ceil(32) - bits.0.len(), 0);
        start
    }

    /// A sparse table of items below `count`, whose values are in order at `values`; or [`NONE`].
    pub fn sparse(&mut self, items: &Bits, count: usize, values: u32, value_words: u32) -> u32 {
        if items.0.is_empty() {
            return NONE;
        }
        let words = items.0.iter().copied().chain(std::iter::repeat(0)).take(count.div_ceil(32));
        self.table(words.scan(values, |next, bits| {
            let first = std::mem::replace(next, *next + bits.count_ones() * value_words);
            Some([bits, if bits == 0 { 0 } else { first }])
        }))
    }

    /// Whole entries as an upload: a sparse table of those that are not zero.
    pub fn packed(&self) -> Vec<u32> {
        let (entries, mut upload) = (self.all.as_chunks::<4>().0, Self::at(0));
        let used = || (0..).zip(entries).filter(|(_, entry)| **entry != [0; 4]);
        let table_words = 2 * entries.len().div_ceil(32) as u32;
        upload.sparse(
            &used().map(|(index, _)| index).collect(),
            entries.len(),
            table_words,
            ENTRY_WORDS,
        );
        upload.table(used().map(|(_, &entry)| entry));
        upload.all
    }

    /// The items before `first` are left with no entries.
    pub fn lists(&mut self, lists: &Lists, first: usize) -> Sums {
        let skipped = lists.starts[first];
        let entries = self.slice(&lists.entries[skipped as usize..]);
        let starts = Vec::from_iter(
            lists.starts.iter().map(|start| entries + start.saturating_sub(skipped)),
        );
        let lengths: Arc<[u32]> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let longest = |lengths: &[u32]| lengths.iter().copied().max().unwrap_or(0);
        let longest = lengths.chunks(SOLVE_THREADS as usize).map(longest).collect();
        let (starts, listed) = (self.slice(&starts), lengths.len() as u32);
        Sums { starts, listed, removed: NONE, added: NONE, lengths, longest }
    }

    /// The model's lists for `count` items, with what a patch adds to them.
    pub fn with_added(&mut self, sums: &Sums, count: usize, added: &[[u32; 2]]) -> Sums {
        let mut sums = Sums { added: self.added(count, added), ..sums.clone() };
        sums.longest.resize(count.div_ceil(SOLVE_THREADS as usize), 0);
        for run in added.chunk_by(|a, b| a[0] == b[0]) {
            let item = run[0][0] as usize;
            let length = sums.lengths.get(item).unwrap_or(&0) + run.len() as u32;
            let longest = &mut sums.longest[item / SOLVE_THREADS as usize];
            *longest = length.max(*longest);
        }
        sums
    }

    /// The same, and without what it removes of entries below `entries`.
    pub fn patched(
        &mut self,
        sums: &Sums,
        count: usize,
        entries: usize,
        patch: &ListPatch,
    ) -> Sums {
        Sums {
            removed: self.bits(&patch.removed, entries),
            ..self.with_added(sums, count, &patch.added)
        }
    }

    /// A sparse table of where the entries start, from [item, entry] ascending by item.
    pub fn added(&mut self, count: usize, added: &[[u32; 2]]) -> u32 {
        let first = self.table(added.iter().map(|&[_, entry]| entry));
        let ends = added.chunk_by(|a, b| a[0] == b[0]).scan(first, |end, run| {
            *end += run.len() as u32;
            Some(*end)
        });
        let starts = self.table([first].into_iter().chain(ends));
        self.sparse(&added.iter().map(|&[item, _]| item).collect(), count, starts, 1)
    }
}
