//! What one state of damage changes in a model. Its size follows the damage, and not the model.

use std::sync::Arc;

use super::bridges::Forest;
use super::factor::Factor;
use super::layout::GROUND;
use super::lists::{Bits, NONE};
use super::ordering::Ordering;
use super::regroup::{Fixed, GroupingPatch, LevelPatch, Patched, regroup};
use super::{Model, Structure};
use crate::Unsolved;
use crate::math::bits::{ids_below, ones};

#[derive(Debug)]
pub(crate) struct Patch {
    pub model: Arc<Model>,
    /// How many of the model's springs the structure lacks.
    pub(super) broken: usize,
    pub(super) forest: Forest,
    pub fixed: Fixed,
    /// As in the model's hierarchy. The finest level has lost the broken bonds and the bridges.
    pub levels: Vec<LevelPatch>,
    pub groupings: Vec<GroupingPatch>,
    /// By smoothed level, the matrices that a backend must work out again.
    pub stale: Vec<Stale>,
    /// Of the last level.
    pub factor: Factor,
}

/// Only nodes and edges that still carry something.
#[derive(Debug)]
pub(crate) struct Stale {
    pub couplings: Bits,
    pub smoother: Bits,
}

impl Patch {
    pub(super) fn new(model: Arc<Model>, structure: &Structure) -> Result<Self, Unsolved> {
        let mut gone = broken_springs(&model, structure);
        let forest = Forest::new(&model, &gone);
        let broken = gone.len();
        if structure.is_whole() {
            require_areas(&model)?;
        }
        forest.bridges.iter().for_each(|bridge| gone.insert(bridge.spring));
        let (nodes, roots) = (model.nodes.len(), Vec::from_iter(forest.roots()));
        let idle = (0..nodes as u32).filter(|&node| !forest.has(node));
        let fixed = Fixed { nodes: idle.chain(roots.iter().copied()).collect(), roots };

        let (hierarchy, none) = (&model.hierarchy, &Fixed::default());
        let mut levels = vec![LevelPatch::without(nodes, gone)];
        let (mut groupings, mut stale) = (Vec::new(), Vec::new());
        for (depth, grouping) in hierarchy.groupings.iter().enumerate() {
            let finer = Patched { level: &hierarchy.levels[depth], patch: &levels[depth] };
            let (fixed, is_last) =
                (if depth == 0 { &fixed } else { none }, depth + 1 == hierarchy.groupings.len());
            stale.push(Stale::of(finer, fixed));
            let (grouping, coarser) =
                regroup(finer, grouping, &hierarchy.levels[depth + 1], fixed, is_last);
            groupings.push(grouping);
            levels.push(coarser);
        }
        let patch = Self {
            model,
            broken,
            forest,
            fixed,
            levels,
            groupings,
            stale,
            factor: Factor::default(),
        };
        Ok(Self { factor: patch.factor_last_level().ok_or(Unsolved::OutOfRange)?, ..patch })
    }

    pub(crate) fn level(&self, depth: usize) -> Patched<'_> {
        Patched { level: &self.model.hierarchy.levels[depth], patch: &self.levels[depth] }
    }

    fn factor_last_level(&self) -> Option<Factor> {
        let (Model { hierarchy, springs, .. }, depth) = (&*self.model, self.groupings.len());
        let last = self.level(depth);
        let edges = || (0..last.edge_count() as u32).filter(|&edge| !last.is_gone(edge));
        let held = |end: u32| if depth == 0 && self.fixed.nodes.has(end) { GROUND } else { end };
        let ends: Vec<_> = edges().map(|edge| last.ends(edge).map(held)).collect();
        let stiffness =
            |edge: u32| hierarchy.stiffness(springs, (&self.levels, &self.groupings), depth, edge);
        let ordering = Ordering::new(last.patch.nodes, &ends, usize::MAX)?;
        Some(Factor::new(&ordering, ends.iter().copied().zip(edges().map(stiffness))))
    }
}

impl Stale {
    fn of(level: Patched, fixed: &Fixed) -> Self {
        let LevelPatch { changed, edges_at, nodes, .. } = level.patch;
        // A byte for each, since writes to the bits of one word would wait for each other.
        let mut is_touched = vec![false; *nodes];
        for edge in changed.ids() {
            level.ends(edge).into_iter().for_each(|end| is_touched[end as usize] = true);
        }
        let is_stale = |&node: &u32| {
            is_touched[node as usize]
                && !fixed.nodes.has(node)
                && level.edges_at(node).next().is_some()
        };
        let smoother = (GROUND + 1..*nodes as u32).filter(is_stale).collect();
        Self { couplings: changed.clone().without(&edges_at.removed), smoother }
    }
}

/// The model's springs whose bonds the structure lacks.
fn broken_springs(model: &Model, structure: &Structure) -> Bits {
    let bonds = model.springs_by_bond.len();
    let mut broken = Vec::from_iter((0..bonds.div_ceil(32)).map(|index| ids_below(bonds, index)));
    for word in structure.subgraph().bonds() {
        if let Some(broken) = broken.get_mut(word.index as usize) {
            *broken &= !word.intact;
        }
    }
    let mut gone = Bits::default();
    for (springs, word) in model.springs_by_bond.chunks(32).zip(broken) {
        let springs = ones(word).map(|at| springs[at as usize]);
        springs.filter(|&spring| spring != NONE).for_each(|spring| gone.insert(spring));
    }
    gone
}

/// Refuses a whole structure that hangs together only by bonds with no area. An author who left areas
/// out should get an error, and not a collapse.
fn require_areas(model: &Model) -> Result<(), Unsolved> {
    if model.without_area.is_empty() {
        return Ok(());
    }
    let without = Forest::new(model, &model.without_area.iter().copied().collect());
    // By node, a label that only its island has.
    let mut islands = Vec::from_iter(0..model.nodes.len() as u32);
    without.supported().iter().for_each(|&node| islands[node as usize] = GROUND);
    for nodes in without.free.iter().map(|island| without.nodes_in(island)) {
        nodes.iter().for_each(|&node| islands[node as usize] = nodes[0]);
    }
    let joins = |&&spring: &&u32| {
        let [a, b] = model.hierarchy.levels[0].network.ends[spring as usize];
        islands[a as usize] != islands[b as usize]
    };
    let first = model.without_area.iter().filter(joins).map(|&at| model.bonds[at as usize]).min();
    first.map_or(Ok(()), |bond| Err(Unsolved::ZeroArea(bond)))
}
