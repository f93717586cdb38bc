//! Long-lived device memory, in pages of at most one binding each.

use std::ops::Range;

use range_alloc::RangeAllocator;

use super::transfers::Transfers;
use crate::Fault;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::bytes_of;

/// Word 0 of a page holds its number, which is how a shader knows the page that it is bound to.
const PAGE_HEADER: u32 = 1;

/// A run of words in a heap.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub page: u32,
    pub words: Range<u32>,
}

impl Allocation {
    /// Its place in its page's buffer.
    pub fn bytes(&self) -> Range<u64> {
        bytes_of::<u32>(self.words.start)..bytes_of::<u32>(self.words.end)
    }
}

#[derive(Debug)]
pub struct Page {
    pub buffer: wgpu::Buffer,
    pub bindings: wgpu::BindGroup,
    free: RangeAllocator<u32>,
}

/// A page doubles until it fills a binding, so most scenes need only one.
#[derive(Debug)]
pub struct Heap {
    label: &'static str,
    layout: wgpu::BindGroupLayout,
    pages: Vec<Page>,
    used_words: u64,
}

impl Heap {
    pub fn new(label: &'static str, layout: &wgpu::BindGroupLayout) -> Self {
        Self { label, layout: layout.clone(), pages: Vec::new(), used_words: 0 }
    }

    pub fn page(&self, number: u32) -> &Page {
        &self.pages[number as usize]
    }

    pub fn bytes(&self) -> u64 {
        self.pages.iter().map(|page| page.buffer.size()).sum()
    }

    /// The bytes that are allocated.
    pub fn used(&self) -> u64 {
        bytes_of::<u32>(self.used_words)
    }

    /// Takes `words`, at least one, from the space that the pages already have.
    pub fn try_allocate(&mut self, words: u32) -> Option<Allocation> {
        let found = (0..).zip(&mut self.pages).find_map(|(number, page)| {
            Some(Allocation { page: number, words: page.free.allocate_range(words).ok()? })
        });
        found.inspect(|_| self.used_words += u64::from(words))
    }

    /// Takes `words`, at least one, growing the heap if need be. Their contents are arbitrary.
    pub fn allocate(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        words: u32,
    ) -> Result<Allocation, Fault> {
        let needed = bytes_of::<u32>(words) + bytes_of::<u32>(PAGE_HEADER);
        if needed > context.binding_limit {
            return Err(Fault::TooLarge);
        }
        loop {
            if let Some(allocation) = self.try_allocate(words) {
                return Ok(allocation);
            }
            match self.pages.last_mut() {
                Some(page) if page.buffer.size() < context.binding_limit => {
                    let size = (page.buffer.size() + needed).min(context.binding_limit);
                    let larger = context.storage(self.label, context.roomy(size));
                    transfers.copy(&page.buffer, &larger);
                    page.free.grow_to((larger.size() / 4) as u32);
                    page.bindings = context.bind(&self.layout, &[&larger]);
                    page.buffer = larger;
                }
                _ => {
                    let buffer = context.storage(self.label, context.roomy(needed));
                    // A new buffer is all zero.
                    if !self.pages.is_empty() {
                        transfers.write(&buffer, 0, &[self.pages.len() as u32]);
                    }
                    self.pages.push(Page {
                        free: RangeAllocator::new(PAGE_HEADER..(buffer.size() / 4) as u32),
                        bindings: context.bind(&self.layout, &[&buffer]),
                        buffer,
                    });
                }
            }
        }
    }

    pub fn write(&self, transfers: &mut Transfers, allocation: &Allocation, words: &[u32]) {
        transfers.write(&self.page(allocation.page).buffer, allocation.bytes().start, words);
    }

    /// Work that was already submitted may still read it: the queue keeps later writes after that.
    pub fn free(&mut self, allocation: &Allocation) {
        self.used_words -= allocation.words.len() as u64;
        self.pages[allocation.page as usize].free.free_range(allocation.words.clone());
    }
}
