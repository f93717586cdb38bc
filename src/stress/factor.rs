//! Solves the coarsest level directly.
//!
//! A node's diagonal is the sum of its edges, the ground's included, so none is found by
//! subtraction. Its motion is found as an offset from its stiffest neighbour's. So a stiff part on a
//! soft support loses nothing to the size of its motion.

use std::ops::Range;

use super::formulas::{Triangle, lower, upper};
use super::layout::{GROUND, Row};
use super::matrix::{self, Square, Symmetric};
use super::ordering::Ordering;

/// A node, as it is eliminated.
#[derive(Debug, Clone)]
pub(crate) struct Pivot {
    pub node: u32,
    /// The neighbour that takes whatever load the others do not.
    pub base: u32,
    /// The inverse of its diagonal's Cholesky factor.
    pub inverse: Triangle<f32>,
    /// Its other neighbours, as positions in [`Factor::transfers`].
    pub transfers: Range<u32>,
}

#[derive(Debug, Clone)]
pub(crate) struct Transfer {
    pub node: u32,
    /// [`Pivot::inverse`] times the edge's stiffness, by row.
    pub matrix: [[f32; 6]; 6],
}

#[derive(Debug, Default)]
pub(crate) struct Factor {
    pub pivots: Vec<Pivot>,
    pub transfers: Vec<Transfer>,
}

/// Each node's edges to the neighbours that it has when it is eliminated.
struct Fill<'a> {
    ordering: &'a Ordering,
    /// By node, its position among the pivots.
    ranks: Vec<u32>,
    starts: Vec<usize>,
    blocks: Vec<Square>,
}

impl<'a> Fill<'a> {
    fn new(ordering: &'a Ordering) -> Self {
        let mut ranks = vec![u32::MAX; ordering.neighbours.len()];
        (0..).zip(&ordering.pivots).for_each(|(rank, &node)| ranks[node as usize] = rank);
        let mut starts = vec![0];
        for (node, neighbours) in ordering.neighbours.iter().enumerate() {
            starts.push(starts[node] + neighbours.len());
        }
        Self { ordering, blocks: vec![Square::default(); starts[ranks.len()]], ranks, starts }
    }

    fn goes_first(&self, node: u32, other: u32) -> bool {
        self.ranks[node as usize] < self.ranks[other as usize]
    }

    fn add_edge(&mut self, [a, b]: [u32; 2], stiffness: &Symmetric) {
        let (first, second) = if self.goes_first(a, b) { (a, b) } else { (b, a) };
        let at = self.ordering.neighbours[first as usize].partition_point(|&other| other < second);
        add_square(&mut self.blocks[self.starts[first as usize] + at], &matrix::square(stiffness));
    }

    /// Returns the node's inverse factor, and leaves its transfers in `scaled`.
    #[inline(always)]
    fn eliminate(&mut self, node: u32, scaled: &mut Vec<Square>) -> Triangle<f64> {
        let neighbours = &self.ordering.neighbours[node as usize];
        let edges = &self.blocks[self.starts[node as usize]..][..neighbours.len()];
        let mut diagonal = Square::default();
        edges.iter().for_each(|edge| add_square(&mut diagonal, edge));
        let inverse = matrix::inverse_factor(&matrix::symmetric(&diagonal));
        let transposed = matrix::transposed(&matrix::padded(&inverse));
        scaled.clear();
        scaled.resize(edges.len(), Square::default());
        for (scaled, edge) in scaled.iter_mut().zip(edges) {
            matrix::add_product(scaled, &transposed, edge);
        }
        for (&first, left) in neighbours.iter().zip(&*scaled) {
            let (theirs, mut at) = (&self.ordering.neighbours[first as usize], 0);
            for (&second, right) in neighbours.iter().zip(&*scaled) {
                if self.goes_first(first, second) {
                    while theirs[at] < second {
                        at += 1;
                    }
                    let sum = &mut self.blocks[self.starts[first as usize] + at];
                    matrix::add_product(sum, left, right);
                }
            }
        }
        inverse
    }
}

#[inline(always)]
fn add_square(sum: &mut Square, more: &Square) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| matrix::add(sum, more));
}

impl Factor {
    pub(super) fn new(
        ordering: &Ordering,
        edges: impl Iterator<Item = ([u32; 2], Symmetric)>,
    ) -> Self {
        let (mut fill, mut factor, mut scaled) = (Fill::new(ordering), Self::default(), Vec::new());
        edges.for_each(|(ends, stiffness)| fill.add_edge(ends, &stiffness));
        factor.transfers.reserve(fill.blocks.len());
        for &node in &ordering.pivots {
            let inverse = fill.eliminate(node, &mut scaled);
            factor.push(node, &inverse, &ordering.neighbours[node as usize], &scaled);
        }
        factor
    }

    fn push(&mut self, node: u32, inverse: &Triangle<f64>, neighbours: &[u32], scaled: &[Square]) {
        let (padded, edges) = (matrix::padded(inverse), neighbours.iter().zip(scaled));
        // The trace of the share of a load that an edge takes.
        let share = |scaled: &Square| {
            let entries = padded.as_flattened().iter().zip(scaled.as_flattened());
            entries.fold(0.0, |sum, (a, b)| sum + a * b)
        };
        let shares = edges.clone().map(|(&other, scaled)| (share(scaled), other));
        let base =
            shares.reduce(|a, b| if b.0 > a.0 { b } else { a }).map_or(GROUND, |(_, other)| other);
        let first = self.transfers.len() as u32;
        self.transfers.extend(
            edges
                .filter(|&(&other, _)| other != base)
                .map(|(&node, scaled)| Transfer { node, matrix: matrix::narrowed(scaled) }),
        );
        let inverse = matrix::narrowed(&[*inverse])[0];
        let transfers = first..self.transfers.len() as u32;
        self.pivots.push(Pivot { node, base, inverse, transfers });
    }

    pub(crate) fn transfers_of(&self, pivot: &Pivot) -> &[Transfer] {
        &self.transfers[pivot.transfers.start as usize..pivot.transfers.end as usize]
    }

    /// Turns loads into the motions that balance them. A node with no edge must have no load.
    pub(super) fn solve(&self, values: &mut [Row]) {
        use std::array::from_fn;
        for pivot in &self.pivots {
            let mut left = values[pivot.node as usize].six();
            let scaled = lower(&pivot.inverse, left);
            for Transfer { node, matrix } in self.transfers_of(pivot) {
                let share: [f32; 6] = from_fn(|at| dot(matrix.map(|row| row[at]), scaled));
                values[*node as usize].add(&Row::of(share));
                left = from_fn(|at| left[at] - share[at]);
            }
            values[pivot.base as usize].add(&Row::of(left));
            values[pivot.node as usize] = Row::of(scaled);
        }
        values[GROUND as usize] = Row::default();
        for pivot in self.pivots.iter().rev() {
            let (mut sum, base) = (values[pivot.node as usize].six(), values[pivot.base as usize]);
            for Transfer { node, matrix } in self.transfers_of(pivot) {
                let offset = from_fn(|at| values[*node as usize].0[at] - base.0[at]);
                sum = from_fn(|at| sum[at] + dot(matrix[at], offset));
            }
            values[pivot.node as usize] = Row::of(upper(&pivot.inverse, sum));
            values[pivot.node as usize].add(&base);
        }
    }
}

#[inline(always)]
fn dot(u: [f32; 6], v: [f32; 6]) -> f32 {
    u[0] * v[0] + u[1] * v[1] + u[2] * v[2] + u[3] * v[3] + u[4] * v[4] + u[5] * v[5]
}
