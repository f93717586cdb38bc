//! The multigrid preconditioner of an undamaged model: ever coarser networks of rigid aggregates.

use super::Kernels;
use super::aggregates::{Coarser, Network};
use super::formulas::SPRING;
use super::layout::{Block, GROUND, item};
use super::lists::{ListPatch, Lists, MINUS, NONE};
use super::matrix::{self, Symmetric};
use super::ordering::Ordering;
use super::regroup::{LevelPatch, Patched};
use super::stiffness::{Matrices, Parts, SOFTENING_ROOT};
use crate::math::vector::{Vec3, add, scale};

/// The most pairings that coarsen a level. One about halves the nodes.
const PAIRINGS: usize = 2;
/// Coarsening stops at a level whose factor takes no more products of blocks than this for each of
/// its nodes, plus `FREE_PRODUCTS`: one that is slender, or small. Each damaged solve factors it again.
const PRODUCTS_PER_NODE: usize = 16;
const FREE_PRODUCTS: usize = 1024;

#[derive(Debug)]
pub(crate) struct Level {
    pub network: Network,
    /// By node, ascending.
    pub edges_at: Lists,
    /// By node, the point about which its stiffness is summed.
    pub centres: Vec<Vec3>,
}

/// How one level makes up the next.
#[derive(Debug)]
pub(crate) struct Grouping {
    /// By node, its aggregate; and by aggregate, its nodes.
    pub parents: Vec<u32>,
    pub children: Lists,
    /// By edge, the coarser edge that it is part of, or [`NONE`]; and by coarser edge, its parts.
    pub(super) merged: Vec<u32>,
    pub parts: Lists,
}

#[derive(Debug)]
pub(crate) struct Hierarchy {
    /// The finest first. The last is factored, and each of the others is smoothed.
    pub levels: Vec<Level>,
    /// By smoothed level.
    pub groupings: Vec<Grouping>,
    pub matrices: Vec<Matrices>,
    /// The stiffness of each of the last level's edges, unless they are the springs.
    pub(super) sums: Vec<Symmetric>,
    has_last_level: bool,
}

impl Level {
    fn new(network: Network, centres: Vec<Vec3>) -> Self {
        let ends =
            (0..).zip(&network.ends).flat_map(|(edge, &[a, b])| [(a, edge), (b, edge | MINUS)]);
        Self { edges_at: Lists::new(network.nodes(), ends), network, centres }
    }

    /// The point about which the stiffness of an edge between these nodes is summed.
    pub(crate) fn centre_between(&self, [a, b]: [u32; 2]) -> Vec3 {
        let [a, b] = [if a == GROUND { b } else { a }, b].map(|end| self.centres[end as usize]);
        scale(add(a, b), 0.5)
    }
}

fn is_cheap_to_factor(network: &Network) -> bool {
    let allowed = PRODUCTS_PER_NODE * network.nodes() + FREE_PRODUCTS;
    Ordering::new(network.nodes(), &network.ends, allowed).is_some()
}

impl Hierarchy {
    pub(super) fn new(finest: Network, centres: Vec<Vec3>) -> Self {
        let (groupings, matrices, sums) = Default::default();
        let has_last_level = is_cheap_to_factor(&finest);
        Self {
            levels: vec![Level::new(finest, centres)],
            groupings,
            matrices,
            sums,
            has_last_level,
        }
    }

    pub(super) fn stages_done(&self) -> u32 {
        (self.groupings.len() + self.matrices.len()) as u32
    }

    /// Runs one stage of its making, and says whether that was the last. A level takes two: finding
    /// its aggregates, and working out its matrices.
    pub(super) fn advance(&mut self, kernels: &dyn Kernels, springs: &[Block<SPRING>]) -> bool {
        let depth = self.groupings.len();
        if self.matrices.len() < depth {
            self.add_matrices(kernels, springs);
        } else if self.has_last_level {
            let edges = if depth > 0 { self.levels[depth].network.ends.len() } else { 0 };
            let sum = |edge| self.stiffness(springs, &[], depth, edge);
            self.sums = (0..edges as u32).map(sum).collect();
            return true;
        } else {
            self.add_level();
        }
        false
    }

    fn add_level(&mut self) {
        let finer = &self.levels[self.groupings.len()];
        let (Coarser { network, parents, edges: merged }, is_last) =
            finer.network.coarsen(PAIRINGS, is_cheap_to_factor);
        let children = Lists::new(network.nodes(), parents.iter().copied().zip(0..));
        let crossing = merged.iter().copied().zip(0..).filter(|&(coarser, _)| coarser != NONE);
        let parts = Lists::new(network.ends.len(), crossing);
        let centre = |aggregate| {
            let centres = children.of(aggregate).iter().map(|&node| finer.centres[node as usize]);
            scale(centres.fold([0.0; 3], add), 1.0 / children.of(aggregate).len() as f32)
        };
        let centres = (0..network.nodes() as u32).map(centre).collect();
        self.levels.push(Level::new(network, centres));
        self.groupings.push(Grouping { parents, children, merged, parts });
        self.has_last_level = is_last;
    }

    fn add_matrices(&mut self, kernels: &dyn Kernels, springs: &[Block<SPRING>]) {
        let (depth, unchanged) = (self.matrices.len(), &ListPatch::default());
        let level = Patched { level: &self.levels[depth], patch: &LevelPatch::default() };
        let parts = depth.checked_sub(1).map(|finer| Parts {
            source: self.matrices[finer].source(springs),
            lists: &self.groupings[finer].parts,
            patch: unchanged,
        });
        let (edges, nodes) = (0..level.edge_count() as u32, 1..level.level.network.nodes() as u32);
        let mut matrices = Matrices::default();
        matrices.work_out(kernels, springs, (level, parts), edges, nodes);
        self.matrices.push(matrices);
    }

    /// An edge's stiffness in double precision, from its springs. `patches` are by grouping, if any.
    pub(super) fn stiffness(
        &self,
        springs: &[Block<SPRING>],
        patches: &[&ListPatch],
        depth: usize,
        edge: u32,
    ) -> Symmetric {
        let Some(finer) = depth.checked_sub(1) else {
            return matrix::of_spring(item(springs, edge as usize));
        };
        let (unchanged, mut sum) = (&ListPatch::default(), [0.0; 21]);
        for part in patches.get(finer).unwrap_or(&unchanged).of(&self.groupings[finer].parts, edge)
        {
            matrix::add(&mut sum, &self.stiffness(springs, patches, finer, part));
        }
        sum.map(|entry| entry * f64::from(SOFTENING_ROOT * SOFTENING_ROOT))
    }
}
