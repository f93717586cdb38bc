//! How a solve's numbers lie in memory.

use bytemuck::{Pod, Zeroable};

pub(crate) const LANES: usize = 8;
/// The node that stands for all that cannot move. Its motion and its load are always zero.
pub(crate) const GROUND: u32 = 0;

/// One node's six numbers and two zeros, or one number of eight items.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Row(pub [f32; LANES]);

impl Row {
    #[inline]
    pub(crate) fn of([a, b, c, d, e, f]: [f32; 6]) -> Self {
        Self([a, b, c, d, e, f, 0.0, 0.0])
    }

    #[inline]
    pub(crate) fn six(&self) -> [f32; 6] {
        let [six @ .., _, _] = self.0;
        six
    }

    #[inline]
    pub(crate) fn add(&mut self, other: &Self) {
        self.0 = std::array::from_fn(|at| self.0[at] + other.0[at]);
    }
}

/// `N` numbers for each of eight items. Lanes past the last item are zero.
pub(crate) type Block<const N: usize> = [Row; N];

#[inline]
pub(crate) fn item<const N: usize>(blocks: &[Block<N>], index: usize) -> [f32; N] {
    let block = &blocks[index / LANES];
    std::array::from_fn(|at| block[at].0[index % LANES])
}

#[inline]
pub(crate) fn set_item<const N: usize>(blocks: &mut [Block<N>], index: usize, values: [f32; N]) {
    let rows = blocks[index / LANES].iter_mut().zip(values);
    rows.for_each(|(row, value)| row.0[index % LANES] = value);
}

pub(crate) fn blocks_for<const N: usize>(items: usize) -> Vec<Block<N>> {
    vec![[Row::default(); N]; items.div_ceil(LANES)]
}

/// Edges between nodes, with `N` numbers each, in whole blocks.
#[derive(Clone, Copy)]
pub(crate) struct Edges<'a, const N: usize> {
    pub ends: &'a [[u32; 2]],
    pub blocks: &'a [Block<N>],
}

/// Puts neighbours in different blocks. Neighbouring edges share a node,
/// and additions to one node have to wait for each other.
pub(super) fn spread_out<T: Copy>(items: &mut [T]) {
    const RUN: usize = 256;
    for run in items.as_chunks_mut::<RUN>().0 {
        let before = *run;
        *run = std::array::from_fn(|at| before[at % LANES * (RUN / LANES) + at / LANES]);
    }
}
