//! How an undamaged model moves under its weight: the first direction of search for its other solves.
//!
//! A chipped or lightly loaded structure sags nearly as the whole one does. One step along that sag
//! leaves only the error near the change, which a few iterations remove. A sag follows from its model
//! alone, so no answer depends on what was solved before.

use std::sync::Arc;

use super::formulas::Number;
use super::layout::Row;
use super::lists::Bits;
use super::problem::MIN_LOAD;
use super::{Kernels, Loading, Model, Patch, Problem, Solver, Structure};

/// No budget is charged for a sag, so these keep one within the default budget of a step.
const MAX_SPRINGS: usize = 1 << 15;
const MAX_ITERATIONS: u32 = 32;
/// A structure that has lost more sags in a way of its own.
const MIN_SPRINGS_PER_BROKEN: usize = 16;

/// Under gravity along one of the graph's axes, at any scale.
#[derive(Debug)]
pub(crate) struct Sag {
    /// By node, padded to a whole number of blocks.
    pub motions: Vec<Row>,
    /// How many it took to converge.
    pub iterations: u32,
    /// The motions behind a bridge are measured from one of these nodes.
    fixed: Bits,
}

/// Where one solve's search begins.
#[derive(Debug)]
pub(crate) struct Start {
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub axis: usize,
    pub sag: Arc<Sag>,
    /// The nodes that the sag says nothing of, which begin at rest.
    pub still: Bits,
}

impl Model {
    /// One that is factored whole needs no sag.
    pub(crate) fn may_have_sag(&self) -> bool {
        !self.hierarchy.groupings.is_empty() && self.spring_count() <= MAX_SPRINGS
    }
}

impl Sag {
    /// `None` if it does not converge in time.
    fn new(
        kernels: &dyn Kernels,
        model: &Arc<Model>,
        whole: &Structure,
        axis: usize,
    ) -> Option<Self> {
        let patch = Arc::new(Patch::new(Arc::clone(model), whole).ok()?);
        let gravity = std::array::from_fn(|at| f32::from(at == axis));
        let weight = Loading { gravity, scale: 1.0, loads: Arc::default() };
        let problem = Problem::new(patch, &weight, None).ok()?;
        let (mut motions, iterations) = Solver::motions(kernels, &problem, MAX_ITERATIONS)?;
        // A device copies it as it does loads.
        for motion in &mut motions {
            motion.0 = motion.0.map(|part| part.or_zero_within(MIN_LOAD));
        }
        Some(Self { motions, iterations, fixed: problem.patch.fixed.nodes.clone() })
    }
}

impl Start {
    /// For a patch of the model of `whole`, which its objects share. `None` to begin from zero.
    pub(super) fn new(
        kernels: &dyn Kernels,
        whole: &Structure,
        patch: &Patch,
        loading: &Loading,
    ) -> Option<Self> {
        let (model, forest) = (&patch.model, &patch.forest);
        // That is the sag's own solve, which many graphs never go beyond.
        let is_at_first_rest = patch.broken == 0 && loading.loads.is_empty();
        let is_chipped = patch.broken * MIN_SPRINGS_PER_BROKEN <= model.spring_count();
        let size = |&axis: &usize| loading.gravity[axis].abs().to_bits();
        let axis = (0..3).max_by_key(size).filter(|axis| size(axis) > 0)?;
        if is_at_first_rest || !is_chipped || !model.may_have_sag() || forest.supported().is_empty()
        {
            return None;
        }
        let new = || Sag::new(kernels, model, whole, axis).map(Arc::new);
        let sag = model.sags[axis].get_or_init(new).clone()?;

        let mut still = patch.fixed.nodes.clone();
        forest.order[forest.supported().len()..].iter().for_each(|&node| still.insert(node));
        // Outer bridges first, so that what is behind several is gone through once.
        let mut done = 0..0;
        for held in forest.bridges.iter().rev().map(|bridge| &bridge.held) {
            let nodes = forest.nodes_in(held);
            if !sag.fixed.has(nodes[0]) && !done.contains(&held.start) {
                nodes.iter().for_each(|&node| still.insert(node));
                done = held.clone();
            }
        }
        Some(Self { axis, sag, still })
    }

    /// By node, padded to a whole number of blocks.
    pub(super) fn direction(&self) -> Vec<Row> {
        let mut direction = self.sag.motions.clone();
        self.still.ids().for_each(|node| direction[node as usize] = Row::default());
        direction
    }
}
