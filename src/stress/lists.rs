//! Sets and lists of ids: those of a model, and the few entries in which a patch differs from them.

use crate::math::bits::ones;

/// An entry with this bit is an edge as its second end sees it, whose load is subtracted.
pub(crate) const MINUS: u32 = 1 << 31;
pub(super) const NONE: u32 = u32::MAX;

/// A set of ids, which grows to fit.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bits(pub Vec<u32>);

impl Bits {
    #[inline]
    pub(crate) fn has(&self, id: u32) -> bool {
        self.0.get(id as usize / 32).is_some_and(|word| word >> (id % 32) & 1 != 0)
    }

    #[inline]
    pub(super) fn insert(&mut self, id: u32) {
        let index = id as usize / 32;
        if index >= self.0.len() {
            self.grow(index + 1);
        }
        self.0[index] |= 1 << (id % 32);
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        self.0.resize(words, 0);
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(super) fn without(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
        while self.0.pop_if(|word| *word == 0).is_some() {}
        self
    }

    /// Ascending.
    #[inline]
    pub(crate) fn ids(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.0).flat_map(|(index, &word)| ones(word).map(move |at| index * 32 + at))
    }
}

impl FromIterator<u32> for Bits {
    fn from_iter<I: IntoIterator<Item = u32>>(ids: I) -> Self {
        let mut bits = Self::default();
        ids.into_iter().for_each(|id| bits.insert(id));
        bits
    }
}

/// A list of entries for each item.
#[derive(Debug, Default)]
pub(crate) struct Lists {
    pub starts: Vec<u32>,
    pub entries: Vec<u32>,
}

impl Lists {
    /// From (item, entry), keeping each item's entries in the order given.
    pub(crate) fn new(items: usize, all: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        // Filling moves each list's start to its end, which is the next one's start.
        let mut starts = vec![0; items + 2];
        all.clone().for_each(|(item, _)| starts[item as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut entries = vec![0; starts.pop().unwrap_or(0) as usize];
        all.for_each(|(item, entry)| {
            let end = &mut starts[item as usize + 1];
            entries[*end as usize] = entry;
            *end += 1;
        });
        Self { starts, entries }
    }

    /// The places of an item's entries. An item past the last has none.
    #[inline]
    pub(super) fn range(&self, item: u32) -> std::ops::Range<usize> {
        match self.starts.get(item as usize..item as usize + 2) {
            Some(&[start, end]) => start as usize..end as usize,
            _ => 0..0,
        }
    }

    #[inline]
    pub(crate) fn of(&self, item: u32) -> &[u32] {
        &self.entries[self.range(item)]
    }
}

/// What has left some [`Lists`], and what has joined their ends.
#[derive(Debug, Default)]
pub(crate) struct ListPatch {
    pub removed: Bits,
    /// As [item, entry], ascending by item.
    pub added: Vec<[u32; 2]>,
}

impl ListPatch {
    /// An item's entries as they now are, without their [`MINUS`].
    #[inline]
    pub(crate) fn of(&self, lists: &Lists, item: u32) -> impl Iterator<Item = u32> {
        let kept = lists.of(item).iter().map(|entry| entry & !MINUS);
        let added = self.added[self.added.partition_point(|added| added[0] < item)..].iter();
        let added = added.map_while(move |&[to, entry]| (to == item).then_some(entry & !MINUS));
        kept.filter(|&entry| !self.removed.has(entry)).chain(added)
    }
}
