//! How a solve's numbers lie in memory, and the one order in which they are summed.

use bytemuck::{Pod, Zeroable};

pub(crate) const LANES: usize = 8;
/// A long sum adds term `i` to partial sum `i % PARTIALS`, and then [halves](total) them.
pub(crate) const PARTIALS: usize = 256;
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

/// Edges between nodes, with `N` numbers each. The edges that pad the last block join the ground
/// to itself.
#[derive(Debug, Default)]
pub(crate) struct Edges<const N: usize> {
    pub ends: Vec<[u32; 2]>,
    pub blocks: Vec<Block<N>>,
}

impl<const N: usize> Edges<N> {
    pub(super) fn new(mut ends: Vec<[u32; 2]>, blocks: Vec<Block<N>>) -> Self {
        ends.resize(ends.len().next_multiple_of(LANES), [GROUND; 2]);
        Self { ends, blocks }
    }
}

/// Adds the upper half to the lower, until one sum is left.
#[inline]
pub(crate) fn total(mut partials: [f32; PARTIALS]) -> f32 {
    let mut half = PARTIALS / 2;
    while half > 0 {
        let (lower, upper) = partials.split_at_mut(half);
        lower.iter_mut().zip(upper).for_each(|(sum, more)| *sum += *more);
        half /= 2;
    }
    partials[0]
}

pub(crate) fn sum(terms: impl Iterator<Item = f32>) -> f32 {
    let mut partials = [0.0; PARTIALS];
    terms.enumerate().for_each(|(index, term)| partials[index % PARTIALS] += term);
    total(partials)
}

/// Puts neighbours in different blocks. Neighbouring edges share a node,
/// and additions to one node have to wait for each other.
pub(super) fn spread_out<T: Copy>(items: &mut [T]) {
    for run in items.as_chunks_mut::<PARTIALS>().0 {
        let before = *run;
        *run = std::array::from_fn(|at| before[at % LANES * (PARTIALS / LANES) + at / LANES]);
    }
}
