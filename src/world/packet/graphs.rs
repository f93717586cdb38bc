//! Which of a remote copy's graphs stands for one of its owner's. They are matched by their contents,
//! since the two worlds may have added them in another order.

use std::collections::BTreeMap;

use crate::scene::SharedGraph;
use crate::state::State;
use crate::world::save::graph::{by_hash, hash_of};
use crate::{Error, GraphId, Result, Scene};

#[derive(Debug, Default)]
pub(in crate::world) struct CopyGraphs {
    /// Those that the last load was given, which the scene may lack.
    pub library: Vec<SharedGraph>,
    /// By the owner's handle. It tells apart graphs with the same contents and other materials.
    pub(super) handles: BTreeMap<GraphId, GraphId>,
}

impl CopyGraphs {
    /// A loaded world has its owner's handles.
    pub(in crate::world) fn forget_handles(&mut self) {
        self.handles.clear();
    }

    /// The graph for an object that the owner added. If that is its graph's first, so that it must
    /// not share the material of one in use, or if the scene has no such graph, this adds one.
    pub(super) fn for_object(
        &mut self,
        state: &mut State,
        (theirs, hash): (GraphId, u64),
        is_first: bool,
    ) -> Result<GraphId> {
        let scene = state.scene();
        let found = match self.find(scene, (theirs, hash), |graph| !is_first || graph.users == 0) {
            Some(found) => found,
            None => {
                let all = scene.graphs.iter().map(|(_, graph)| graph).chain(&self.library);
                let same = by_hash(all).find_map(|(found, graph)| (found == hash).then_some(graph));
                state.add_graph(same.ok_or(Error::MissingGraph(hash))?)?
            }
        };
        self.handles.insert(theirs, found);
        Ok(found)
    }

    /// The likeliest graph in the scene that has this hash and `fits`.
    pub(super) fn find(
        &self,
        scene: &Scene,
        (theirs, hash): (GraphId, u64),
        fits: impl Fn(&SharedGraph) -> bool,
    ) -> Option<GraphId> {
        let likeliest = self.handles.get(&theirs).copied().into_iter().chain([theirs]);
        let is_it =
            |graph: &SharedGraph| graph.coarser.is_none() && fits(graph) && hash_of(graph) == hash;
        likeliest.chain(scene.graphs()).find(|id| scene.graphs.get(id.0).is_some_and(is_it))
    }
}
