//! A model with its patch applied, in the layout that the host's kernels read.

use super::layout::{GROUND, LANES};
use super::stiffness::{Matrices, Parts};
use super::{Kernels, Patch};

#[derive(Debug, Clone)]
pub(super) struct Operator {
    /// By level, but for a last one above the springs. An edge that is gone, or that pads the last
    /// block, joins the ground to itself.
    pub ends: Vec<Vec<[u32; 2]>>,
    /// By smoothed level. A node that has moved has the ground for a parent.
    pub parents: Vec<Vec<u32>>,
    pub matrices: Vec<Matrices>,
}

impl Operator {
    pub(super) fn new(kernels: &dyn Kernels, patch: &Patch) -> Self {
        let hierarchy = &patch.model.hierarchy;
        let ends = (0..patch.groupings.len().max(1)).map(|depth| ends_of(patch, depth)).collect();
        let parents = hierarchy.groupings.iter().zip(&patch.groupings).map(|(grouping, patch)| {
            let mut parents = grouping.parents.clone();
            patch.moved.iter().for_each(|&[node, _]| parents[node as usize] = GROUND);
            parents
        });
        let mut operator = Self { ends, parents: parents.collect(), matrices: Vec::new() };
        (0..patch.groupings.len()).for_each(|depth| operator.add_matrices(kernels, patch, depth));
        operator
    }

    fn add_matrices(&mut self, kernels: &dyn Kernels, patch: &Patch, depth: usize) {
        let (hierarchy, springs) = (&patch.model.hierarchy, &patch.model.springs);
        let (now, stale) = (patch.level(depth), &patch.stale[depth]);
        let mut matrices = hierarchy.matrices[depth].clone();
        let parts = depth.checked_sub(1).map(|finer| Parts {
            source: self.matrices[finer].source(springs),
            lists: &hierarchy.groupings[finer].parts,
            patch: &patch.groupings[finer].parts,
        });
        let (edges, nodes) = (stale.couplings.ids(), stale.smoother.ids());
        matrices.work_out(kernels, springs, (now, parts), edges, nodes);
        self.matrices.push(matrices);
    }
}

fn ends_of(patch: &Patch, depth: usize) -> Vec<[u32; 2]> {
    let now = patch.level(depth);
    let mut ends = Vec::with_capacity(now.edge_count().next_multiple_of(LANES));
    ends.extend_from_slice(&now.level.network.ends);
    ends.extend_from_slice(&now.patch.new_ends);
    ends.resize(now.edge_count().next_multiple_of(LANES), [GROUND; 2]);
    now.patch.edges_at.removed.ids().for_each(|edge| ends[edge as usize] = [GROUND; 2]);
    for &root in patch.fixed.roots.iter().filter(|_| depth == 0) {
        for edge in now.edges_at(root) {
            ends[edge as usize] =
                ends[edge as usize].map(|end| if end == root { GROUND } else { end });
        }
    }
    ends
}
