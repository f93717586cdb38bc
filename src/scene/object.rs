use std::sync::Arc;

use crate::graph::{GraphLayout, SpareSubgraphs, Subgraph};
use crate::math::bounds::Aabb;
use crate::{GraphId, Placement};

#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub graph: GraphId,
    pub placement: Placement,
    pub layers: u32,
    /// Its position among the scene's [records](super::Records).
    pub record: u32,
    pub fragment_set: FragmentSet,
}

/// How much of its graph an object has.
#[derive(Debug, Clone, Default)]
pub(crate) enum FragmentSet {
    /// All of it, intact.
    #[default]
    Whole,
    /// One fragment and so no bond, as most pieces are.
    Fragment(u32),
    Subgraph(Arc<Subgraph>),
}

impl FragmentSet {
    /// `None` for a lone fragment.
    #[inline]
    pub(crate) fn subgraph<'a>(&'a self, graph: &'a GraphLayout) -> Option<&'a Subgraph> {
        match self {
            Self::Whole => Some(&graph.whole),
            Self::Fragment(_) => None,
            Self::Subgraph(subgraph) => Some(subgraph),
        }
    }

    /// The subgraph, to keep beyond this borrow. `None` if it is whole or a lone fragment.
    #[inline]
    pub(crate) fn shared(&self) -> Option<Arc<Subgraph>> {
        if let Self::Subgraph(subgraph) = self { Some(Arc::clone(subgraph)) } else { None }
    }

    #[inline]
    pub(crate) fn is_lone(&self) -> bool {
        matches!(self, Self::Fragment(_))
    }

    /// Keeps its memory for another, if nothing else has it.
    #[inline]
    pub(crate) fn recycle(self, spares: &SpareSubgraphs) {
        if let Self::Subgraph(subgraph) = self {
            spares.put(subgraph);
        }
    }

    /// The fragment must be one of the graph's.
    pub(crate) fn has_fragment(&self, fragment: u32) -> bool {
        match self {
            Self::Whole => true,
            Self::Fragment(only) => *only == fragment,
            Self::Subgraph(subgraph) => subgraph.has_fragment(fragment),
        }
    }

    /// The bond must be one of the graph's.
    pub(crate) fn has_bond(&self, bond: u32) -> bool {
        match self {
            Self::Whole => true,
            Self::Fragment(_) => false,
            Self::Subgraph(subgraph) => subgraph.has_bond(bond),
        }
    }

    /// The bond must be one of the graph's.
    #[inline]
    pub(crate) fn is_intact(&self, bond: u32) -> bool {
        match self {
            Self::Whole => true,
            Self::Fragment(_) => false,
            Self::Subgraph(subgraph) => subgraph.is_intact(bond),
        }
    }

    /// Ascending.
    pub(crate) fn fragment_ids<'a>(&'a self, graph: &'a GraphLayout) -> impl Iterator<Item = u32> {
        let only = if let Self::Fragment(only) = *self { Some(only) } else { None };
        self.subgraph(graph).into_iter().flat_map(Subgraph::fragment_ids).chain(only)
    }

    /// Its box in the world, or `None` if it has no bond for a query to hit.
    #[inline]
    pub(crate) fn world_bounds(&self, graph: &GraphLayout, placement: &Placement) -> Option<Aabb> {
        let subgraph = self.subgraph(graph).filter(|_| !graph.bonds.is_empty())?;
        Some(placement.world_bounds(&subgraph.bounds))
    }
}
