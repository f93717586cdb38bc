//! The multigrid preconditioner: ever coarser networks of rigid aggregates, and a factor of the last.

use fearless_simd::{Level as SimdLevel, dispatch};

use super::aggregates::{Coarser, Network};
use super::factor::Factor;
use super::formulas::SPRING;
use super::layout::{Block, Edges, LANES, Row, item};
use super::matrix::{self, Several, Symmetric};
use super::ordering::Ordering;

/// The root of the smoother's damping, 0.8.
const DAMPING_ROOT: f64 = 0.894;
/// Aggregates are rigid, so the edges between them are too stiff without this.
const SOFTENING: f64 = 0.8;
/// The pairings that coarsen the finest level, and each other level. One about halves the nodes.
const PAIRINGS: [usize; 2] = [2, 3];
/// Coarsening stops at a level whose factor takes no more products of blocks than this for each
/// spring, plus `FREE_PRODUCTS`.
const PRODUCTS_PER_SPRING: usize = 4;
const FREE_PRODUCTS: usize = 512;

/// A network that is smoothed, and then corrected from the next.
#[derive(Debug)]
pub(crate) struct Level {
    /// The Cholesky factor of each edge's stiffness. The finest level has springs instead.
    pub couplings: Edges<21>,
    /// By node, the inverse of its diagonal's Cholesky factor, damped. The ground's is zero.
    pub smoother: Vec<Block<21>>,
    /// By node, its aggregate in the next level.
    pub parents: Vec<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Hierarchy {
    /// The finest first. There is none if the factor is of the springs themselves.
    pub levels: Vec<Level>,
    pub factor: Factor,
}

/// A hierarchy in the making. A level takes two stages: finding its aggregates, and summing over them.
#[derive(Debug)]
pub(super) struct Coarsening {
    levels: Vec<Level>,
    network: Network,
    /// The stiffnesses of the network's edges, unless they are the springs.
    sums: Vec<Symmetric>,
    coarser: Option<Coarser>,
    /// The most products of blocks that the factor may take.
    allowed: usize,
}

impl Coarsening {
    pub(super) fn new(network: Network) -> Self {
        let allowed = PRODUCTS_PER_SPRING * network.ends.len() + FREE_PRODUCTS;
        Self { levels: Vec::new(), network, sums: Vec::new(), coarser: None, allowed }
    }

    pub(super) fn stages_done(&self) -> u32 {
        2 * self.levels.len() as u32 + u32::from(self.coarser.is_some())
    }

    /// Runs one stage, and returns the hierarchy if that was the last.
    pub(super) fn advance(
        &mut self,
        simd: SimdLevel,
        springs: &[Block<SPRING>],
    ) -> Option<Hierarchy> {
        let stiffnesses = match self.levels.is_empty() {
            true => Stiffnesses::Springs(springs),
            false => Stiffnesses::Sums(&self.sums),
        };
        if let Some(coarser) = self.coarser.take() {
            let ends = std::mem::take(&mut self.network.ends);
            let (level, sums) = dispatch!(simd, _ => Level::new(ends, stiffnesses, &coarser));
            self.levels.push(level);
            (self.network, self.sums) = (coarser.network, sums);
        } else if let Some(ordering) = Ordering::new(&self.network, self.allowed) {
            let ends = self.network.ends.iter().enumerate();
            let factor =
                Factor::new(simd, &ordering, ends.map(|(at, &ends)| (ends, stiffnesses.of(at))));
            return Some(Hierarchy { levels: std::mem::take(&mut self.levels), factor });
        } else {
            self.coarser = Some(self.network.coarsen(PAIRINGS[self.levels.len().min(1)]));
        }
        None
    }
}

impl Hierarchy {
    /// The nodes of each level and then of the factor, the ground included.
    pub(crate) fn node_counts(&self) -> impl Iterator<Item = usize> {
        self.levels.iter().map(|level| level.parents.len()).chain([self.factor.pivots.len() + 1])
    }
}

/// The stiffnesses of a level's edges: springs at the finest, and sums of them above.
#[derive(Clone, Copy)]
enum Stiffnesses<'a> {
    Springs(&'a [Block<SPRING>]),
    Sums(&'a [Symmetric]),
}

impl<'a> Stiffnesses<'a> {
    #[inline(always)]
    fn of_block<'b>(self, block: usize, eight: &'b mut [Symmetric; LANES]) -> &'b [Symmetric]
    where
        'a: 'b,
    {
        match self {
            Self::Springs(blocks) => {
                for (lane, stiffness) in eight.iter_mut().enumerate() {
                    *stiffness = matrix::of_spring(item(blocks, block * LANES + lane));
                }
                eight
            }
            Self::Sums(sums) => &sums[block * LANES..],
        }
    }

    #[inline(always)]
    fn of(self, edge: usize) -> Symmetric {
        match self {
            Self::Springs(blocks) => matrix::of_spring(item(blocks, edge)),
            Self::Sums(sums) => sums[edge],
        }
    }
}

impl Level {
    /// Also returns the stiffness of each of the coarser network's edges.
    #[inline(always)]
    fn new(
        ends: Vec<[u32; 2]>,
        stiffnesses: Stiffnesses,
        coarser: &Coarser,
    ) -> (Self, Vec<Symmetric>) {
        let mut diagonals = vec![[0.0; 21]; coarser.parents.len()];
        // The last sum is a dummy, for the edges that are inside an aggregate.
        let mut sums = vec![[0.0; 21]; coarser.network.ends.len() + 1];
        let inside = sums.len() - 1;
        // Eight stiffnesses are worked out before any is read back, which would otherwise stall.
        let mut eight = [[0.0; 21]; LANES];
        let blocks = ends.chunks(LANES).zip(coarser.edges.chunks(LANES));
        for (block, (ends, merged)) in blocks.enumerate() {
            let of_block = stiffnesses.of_block(block, &mut eight);
            for ((&[a, b], &merged), stiffness) in ends.iter().zip(merged).zip(of_block) {
                matrix::add(&mut diagonals[a as usize], stiffness);
                matrix::add(&mut diagonals[b as usize], stiffness);
                matrix::add(&mut sums[inside.min(merged as usize)], stiffness);
            }
        }
        sums.pop();
        sums.as_flattened_mut().iter_mut().for_each(|entry| *entry *= SOFTENING);

        diagonals[0] = [0.0; 21];
        let mut smoother = Vec::with_capacity(diagonals.len().div_ceil(LANES));
        for eight in diagonals.chunks(LANES) {
            let inverses = matrix::inverse_factors(&side_by_side(eight));
            smoother.push(matrix::narrowed(&inverses, DAMPING_ROOT).map(Row));
        }
        let mut couplings = Edges::default();
        if let Stiffnesses::Sums(finer) = stiffnesses {
            let mut blocks = Vec::with_capacity(finer.len().div_ceil(LANES));
            for eight in finer.chunks(LANES) {
                let (factors, _) = matrix::cholesky(&side_by_side(eight));
                blocks.push(matrix::narrowed(&factors, 1.0).map(Row));
            }
            couplings = Edges::new(ends, blocks);
        }
        (Self { couplings, smoother, parents: coarser.parents.clone() }, sums)
    }
}

#[inline(always)]
fn side_by_side(matrices: &[Symmetric]) -> Several<LANES> {
    let mut several = [[0.0; LANES]; 21];
    for (lane, matrix) in matrices.iter().enumerate() {
        several.iter_mut().zip(matrix).for_each(|(entries, &entry)| entries[lane] = entry);
    }
    several
}
