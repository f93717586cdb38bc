//! A scene's graphs. Each level of a graph has a handle, so that a piece of any level is an ordinary object.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::Scene;
use crate::arena::Arena;
use crate::limits::require_within;
use crate::{Error, Graph, GraphId, Material, Result};

#[derive(Debug, Clone)]
pub(crate) struct SharedGraph {
    pub graph: Graph,
    /// The coarsest level counts the objects of all.
    pub users: usize,
    /// For its objects, where they set nothing. All levels have the same.
    pub material: Material,
    /// Its content hash, once that has been needed.
    pub hash: OnceLock<u64>,
    pub coarser: Option<GraphId>,
    pub finer: Option<GraphId>,
}

impl SharedGraph {
    pub(crate) fn new(graph: Graph) -> Self {
        let (material, hash) = (Material::default(), OnceLock::new());
        Self { graph, users: 0, material, hash, coarser: None, finer: None }
    }
}

impl Scene {
    /// Adds a graph for objects to share, and with it each [finer](Self::finer_of) graph that it has.
    ///
    /// # Errors
    /// The scene would hold too many graphs, fragments, bonds, solids or points of solids.
    pub fn add_graph(&mut self, graph: Graph) -> Result<GraphId> {
        require_within("graphs", self.graphs.len() + graph.levels().count(), self.limits.graphs)?;
        self.totals =
            graph.levels().try_fold(self.totals, |sum, level| sum.with(level, &self.limits))?;
        Ok(self.insert_levels(graph, None))
    }

    fn insert_levels(&mut self, graph: Graph, coarser: Option<GraphId>) -> GraphId {
        let finer = graph.finer().cloned();
        let id = GraphId(self.graphs.insert(SharedGraph { coarser, ..SharedGraph::new(graph) }));
        let finer = finer.map(|finer| self.insert_levels(finer, Some(id)));
        if let Some(shared) = self.graphs.get_mut(id.0) {
            shared.finer = finer;
        }
        id
    }

    /// Removes a graph and its finer graphs, and hands it back.
    ///
    /// # Errors
    /// The handle is stale or is that of a finer graph, or an object still uses one of them.
    pub fn remove_graph(&mut self, id: GraphId) -> Result<Graph> {
        let shared = self.require_coarsest(id)?;
        if shared.users > 0 {
            return Err(Error::GraphInUse(id, shared.users));
        }
        let graph = shared.graph.clone();
        for level in self.levels_of(id) {
            self.graphs.remove(level.0);
        }
        self.totals = graph.levels().fold(self.totals, |sum, level| sum.without(level));
        Ok(graph)
    }

    /// The handle of a graph's [finer graph](Graph::finer), which the pieces of its crushed fragments
    /// place. `None` if it has none, or if the handle is stale.
    pub fn finer_of(&self, id: GraphId) -> Option<GraphId> {
        self.graphs.get(id.0)?.finer
    }

    /// The graph whose [finer graph](Self::finer_of) this is, if it is one.
    pub fn coarser_of(&self, id: GraphId) -> Option<GraphId> {
        self.graphs.get(id.0)?.coarser
    }

    /// The handle, and then that of each finer graph.
    pub(crate) fn levels_of(&self, id: GraphId) -> smallvec::SmallVec<[GraphId; 2]> {
        std::iter::successors(Some(id), |&id| self.finer_of(id)).collect()
    }

    /// The graph, if it is one that was added by itself.
    pub(crate) fn require_coarsest(&self, id: GraphId) -> Result<&SharedGraph> {
        let shared = self.graphs.get(id.0).ok_or(Error::StaleGraph(id))?;
        match shared.coarser {
            Some(coarser) => Err(Error::invalid(id, format!("it is a finer level of {coarser}"))),
            None => Ok(shared),
        }
    }

    #[inline]
    pub(crate) fn users_of(&mut self, mut id: GraphId) -> Result<&mut usize> {
        while let Some(coarser) = self.coarser_of(id) {
            id = coarser;
        }
        Ok(&mut self.graphs.get_mut(id.0).ok_or(Error::StaleGraph(id))?.users)
    }
}

/// Fills in the graphs that only name their coarser one. `None` unless they are exactly the levels that
/// the others have.
pub(crate) fn link_levels(graphs: &mut Arena<SharedGraph>) -> Option<()> {
    let (mut finer_of, mut unlinked) = (BTreeMap::new(), Vec::new());
    for (key, shared) in graphs.iter() {
        match shared.coarser {
            Some(coarser) => finer_of.insert(coarser, GraphId(key)).is_none().then_some(())?,
            None => unlinked.push(GraphId(key)),
        }
    }
    while let Some(id) = unlinked.pop() {
        let shared = graphs.get_mut(id.0)?;
        let Some(graph) = shared.graph.finer().cloned() else { continue };
        let (finer, material) = (finer_of.remove(&id)?, shared.material);
        shared.finer = Some(finer);
        *graphs.get_mut(finer.0)? =
            SharedGraph { material, coarser: Some(id), ..SharedGraph::new(graph) };
        unlinked.push(finer);
    }
    finer_of.is_empty().then_some(())
}
