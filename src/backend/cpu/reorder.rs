//! Puts hits that were found in any order into id order.

use crate::Result;
use crate::hits::Store;

/// With fewer hits than one in this many bonds, sorting them beats a pass over a bitmap.
const SPARSE: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Reorder {
    found: Store,
    /// One bit for each bond; all zero between calls.
    marks: Vec<u64>,
    /// The marks before each word of `marks`.
    ranks: Vec<u32>,
    sorting: Vec<(u32, f32)>,
}

impl Reorder {
    /// Space for hits in any order.
    #[inline]
    pub(super) fn room(&mut self, count: usize) -> Result<(&mut [u32], &mut [f32])> {
        self.found.room(count)
    }

    /// Of the first `count` hits, keeps those on wanted bonds, and returns how many.
    #[inline(always)]
    pub(super) fn retain(&mut self, count: usize, wanted: impl Fn(u32) -> bool) -> usize {
        let Store { bonds, severities, .. } = &mut self.found;
        let mut kept = 0;
        for at in 0..count {
            (bonds[kept], severities[kept]) = (bonds[at], severities[at]);
            kept += usize::from(wanted(bonds[at]));
        }
        kept
    }

    /// Writes the first `count` hits into the store's room in id order, and returns how many.
    #[inline(always)]
    pub(super) fn write(
        &mut self,
        count: usize,
        graph_bonds: usize,
        out: &mut Store,
    ) -> Result<usize> {
        let out = out.room(count)?;
        if count * SPARSE < graph_bonds {
            self.by_sorting(count, out);
        } else {
            self.by_ranking(count, graph_bonds.div_ceil(64), out);
        }
        Ok(count)
    }

    fn by_sorting(&mut self, count: usize, (bonds, severities): (&mut [u32], &mut [f32])) {
        let found = self.found.bonds[..count].iter().zip(&self.found.severities);
        self.sorting.clear();
        self.sorting.extend(found.map(|(&bond, &severity)| (bond, severity)));
        self.sorting.sort_unstable_by_key(|&(bond, _)| bond);
        for (at, &hit) in self.sorting.iter().enumerate() {
            (bonds[at], severities[at]) = hit;
        }
    }

    /// A hit's place is the number of marks below its own, so no step depends on a branch.
    #[inline(always)]
    fn by_ranking(
        &mut self,
        count: usize,
        words: usize,
        (bonds, severities): (&mut [u32], &mut [f32]),
    ) {
        if self.marks.len() < words {
            self.marks.resize(words, 0);
            self.ranks.resize(words, 0);
        }
        let (marks, ranks) = (&mut self.marks[..words], &mut self.ranks[..words]);
        let found = &self.found.bonds[..count];
        for &bond in found {
            marks[bond as usize / 64] |= 1 << (bond % 64);
        }
        let mut total = 0;
        for (rank, marks) in ranks.iter_mut().zip(&*marks) {
            *rank = total;
            total += marks.count_ones();
        }
        let place = |bond: u32| {
            let word = bond as usize / 64;
            (ranks[word] + (marks[word] & ((1 << (bond % 64)) - 1)).count_ones()) as usize
        };
        let hits = found.iter().zip(&self.found.severities);
        let (bonds, severities) = (&mut bonds[..count], &mut severities[..count]);
        for (&bond, &severity) in hits {
            let at = place(bond);
            (bonds[at], severities[at]) = (bond, severity);
        }
        marks.fill(0);
    }
}
