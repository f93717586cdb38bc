//! The one list of words that a vertex shader reads: who has which part, and what has changed.

use std::collections::HashMap;
use std::ops::Range;

use crate::Result;
use crate::limits::require_within;
use crate::math::stamp::next_stamp;

/// 1 GiB. An offset also leaves the top bits of its word free for a kind.
const MAX_WORDS: usize = 1 << 28;
/// Changes are noted, and spans are aligned, in pages of this many words.
const PAGE: usize = 8;

/// Some of a table's words. The default has none.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    pub start: u32,
    len: u32,
}

impl Span {
    pub(super) fn is_empty(self) -> bool {
        self.len == 0
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// Its first page is the header, so no span starts at 0.
#[derive(Debug)]
pub(super) struct Table {
    words: Vec<u32>,
    /// The starts of the free spans, by length.
    free: HashMap<u32, Vec<u32>>,
    is_page_written: Vec<bool>,
    written_pages: Vec<u32>,
    version: u64,
    /// The version before this one, and the words that differ from it.
    previous: Option<u64>,
    changed: Vec<Range<usize>>,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            words: vec![0; PAGE],
            free: HashMap::new(),
            is_page_written: vec![false],
            written_pages: Vec::new(),
            version: next_stamp(),
            previous: None,
            changed: Vec::new(),
        }
    }
}

impl Table {
    pub(super) fn words(&self) -> &[u32] {
        &self.words
    }

    pub(super) fn version(&self) -> u64 {
        self.version
    }

    pub(super) fn changed_since(&self, version: u64) -> impl Iterator<Item = Range<usize>> {
        let is_previous = self.previous == Some(version);
        let all = (!is_previous && version != self.version).then_some(0..self.words.len());
        self.changed.iter().take_while(move |_| is_previous).cloned().chain(all)
    }

    /// At least `len` words of `fill`.
    pub(super) fn allocate(&mut self, len: usize, fill: u32) -> Result<Span> {
        // There are eight lengths to each doubling, so that graphs of like sizes reuse each other's spans.
        let len = len.max(1).next_multiple_of((len.next_power_of_two() / 16).max(PAGE));
        let start = match self.free.get_mut(&(len as u32)).and_then(Vec::pop) {
            Some(start) => start as usize,
            None => {
                let start = self.words.len();
                require_within("drawing words", start + len, MAX_WORDS)?;
                self.words.resize(start + len, 0);
                self.is_page_written.resize(self.words.len() / PAGE, false);
                start
            }
        };
        self.words_mut(start..start + len).fill(fill);
        Ok(Span { start: start as u32, len: len as u32 })
    }

    pub(super) fn free(&mut self, span: Span) {
        if !span.is_empty() {
            self.free.entry(span.len).or_default().push(span.start);
        }
    }

    /// Moves a span that has fewer than `len` words to where it has them. The new words are zero.
    pub(super) fn reserve(&mut self, span: &mut Span, len: usize) -> Result<()> {
        if len > span.len as usize {
            let larger = self.allocate(len.max(2 * span.len as usize), 0)?;
            self.words.copy_within(span.range(), larger.start as usize);
            self.free(std::mem::replace(span, larger));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn set(&mut self, at: usize, word: u32) {
        if self.words[at] != word {
            self.words_mut(at..at + 1)[0] = word;
        }
    }

    #[inline]
    pub(super) fn set_all(&mut self, start: usize, words: &[u32]) {
        let range = start..start + words.len();
        if self.words[range.clone()] != *words {
            self.words_mut(range).copy_from_slice(words);
        }
    }

    /// Bytes are packed four to a word, the first lowest.
    #[inline]
    pub(super) fn set_byte(&mut self, span: Span, index: u32, byte: u8) {
        let (at, shift) = ((span.start + index / 4) as usize, index % 4 * 8);
        self.set(at, self.words[at] & !(0xff << shift) | u32::from(byte) << shift);
    }

    /// Makes what has been written a new version, unless nothing has.
    pub(super) fn publish(&mut self) {
        if self.written_pages.is_empty() {
            return;
        }
        self.previous = Some(std::mem::replace(&mut self.version, next_stamp()));
        self.written_pages.sort_unstable();
        self.changed.clear();
        for run in self.written_pages.chunk_by(|a, b| a + 1 == *b) {
            let pages = run[0] as usize..run[0] as usize + run.len();
            self.changed.push(pages.start * PAGE..pages.end * PAGE);
            self.is_page_written[pages].fill(false);
        }
        self.written_pages.clear();
    }

    #[inline]
    fn words_mut(&mut self, range: Range<usize>) -> &mut [u32] {
        for page in range.start / PAGE..range.end.div_ceil(PAGE) {
            if !std::mem::replace(&mut self.is_page_written[page], true) {
                self.written_pages.push(page as u32);
            }
        }
        &mut self.words[range]
    }
}
