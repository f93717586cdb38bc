//! The multigrid preconditioner of an undamaged model: ever coarser networks of rigid aggregates.

use super::Kernels;
use super::aggregates::{Coarser, Network};
use super::formulas::SPRING;
use super::layout::{Block, GROUND, item};
use super::lists::{ListPatch, Lists, MINUS, NONE};
use super::matrix::{self, Symmetric};
use super::ordering::Ordering;
use super::regroup::{GroupingPatch, LevelPatch, Patched};
use super::stiffness::{Matrices, Parts, SOFTENING_ROOT};
use crate::math::vector::{Vec3, add, scale};

/// The most pairings that coarsen a level. One about halves the nodes.
const PAIRINGS: usize = 2;
/// Coarsening stops at a level whose factor takes no more products of blocks than this for each of
/// its nodes, plus `FREE_PRODUCTS`: one that is slender, or small. Each damaged solve factors it again.
const PRODUCTS_PER_NODE: usize = 16;
const FREE_PRODUCTS: usize = 1024;
/// A smoothed level keeps its edges' stiffnesses if that takes no more than a sixteenth of one for each spring.
const MIN_SPRINGS_PER_SUM: usize = 16;
/// A second sweep over more edges would lengthen a device's serial path too much.
const MAX_EDGES_SWEPT_TWICE: usize = 1280;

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
    /// By level, each edge's stiffness. It is empty for the springs, and for a large level that is smoothed.
    sums: Vec<Vec<Symmetric>>,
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

    /// How often a level is smoothed on the way down, and again on the way up. The third is small enough
    /// for a second sweep to cost little, and still fine enough to bend round a hole.
    pub(crate) fn sweeps(&self, depth: usize) -> usize {
        let is_small = self.levels[depth].network.ends.len() <= MAX_EDGES_SWEPT_TWICE;
        if depth == 2 && is_small { 2 } else { 1 }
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
            (0..=depth).for_each(|depth| self.add_sums(springs, depth));
            return true;
        } else {
            self.add_level();
        }
        false
    }

    fn add_level(&mut self) {
        let finer = &self.levels[self.groupings.len()];
        // Above the first, a coarser last level costs next to no iteration: a patch refines it where it matters.
        let is_enough =
            |network: &Network| self.groupings.is_empty() && is_cheap_to_factor(network);
        let Coarser { network, parents, edges: merged } =
            finer.network.coarsen(PAIRINGS, is_enough);
        let is_last = is_cheap_to_factor(&network);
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

    fn add_sums(&mut self, springs: &[Block<SPRING>], depth: usize) {
        let edges_of = |depth: usize| self.levels[depth].network.ends.len();
        let is_small = edges_of(depth) * MIN_SPRINGS_PER_SUM <= edges_of(0);
        let is_kept = depth > 0 && (is_small || depth == self.groupings.len());
        let edges = 0..if is_kept { edges_of(depth) as u32 } else { 0 };
        let sums = edges.map(|edge| self.stiffness(springs, (&[], &[]), depth, edge)).collect();
        self.sums.push(sums);
    }

    /// An edge's stiffness in double precision, from its springs. The patches are all of a solve's, or none.
    pub(super) fn stiffness(
        &self,
        springs: &[Block<SPRING>],
        patches @ (levels, groupings): (&[LevelPatch], &[GroupingPatch]),
        depth: usize,
        edge: u32,
    ) -> Symmetric {
        let Some(finer) = depth.checked_sub(1) else {
            return matrix::of_spring(item(springs, edge as usize));
        };
        let kept = self.sums.get(depth).and_then(|sums| sums.get(edge as usize));
        if let Some(&sum) =
            kept.filter(|_| levels.get(depth).is_none_or(|level| !level.changed.has(edge)))
        {
            return sum;
        }
        let (unchanged, mut sum) = (&ListPatch::default(), [0.0; 21]);
        let patch = groupings.get(finer).map_or(unchanged, |grouping| &grouping.parts);
        for part in patch.of(&self.groupings[finer].parts, edge) {
            matrix::add(&mut sum, &self.stiffness(springs, patches, finer, part));
        }
        sum.map(|entry| entry * f64::from(SOFTENING_ROOT * SOFTENING_ROOT))
    }
}
