//! What a scene's graphs hold together, to keep within its limits.

use crate::limits::require_within;
use crate::{Graph, Limits, Result};

/// Fragments, bonds, solids and their points.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Totals([usize; 4]);

impl Totals {
    pub(super) fn with(self, graph: &Graph, limits: &Limits) -> Result<Self> {
        let totals @ Self([fragments, bonds, solids, points]) = self.combine(graph, |a, b| a + b);
        require_within("fragments", fragments, limits.fragments)?;
        require_within("bonds", bonds, limits.bonds)?;
        require_within("solids", solids, limits.solids)?;
        require_within("solid_points", points, limits.solid_points)?;
        Ok(totals)
    }

    pub(super) fn without(self, graph: &Graph) -> Self {
        self.combine(graph, |a, b| a - b)
    }

    fn combine(self, graph: &Graph, operation: fn(usize, usize) -> usize) -> Self {
        let points = graph.solids().iter().map(|solid| solid.points.len()).sum();
        let counts = [graph.fragments().len(), graph.bonds().len(), graph.solids().len(), points];
        Self(std::array::from_fn(|at| operation(self.0[at], counts[at])))
    }
}
