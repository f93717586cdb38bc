//! Adding, moving and removing graphs and objects.

use super::World;
use super::save::graph::hash_of;
use crate::state::{Request, Setting};
use crate::{Edit, Graph, GraphId, ObjectId, Placement, Result};

impl World {
    /// Adds a graph for objects to share.
    ///
    /// # Errors
    /// As for [`Scene::add_graph`](crate::Scene::add_graph).
    pub fn add_graph(&mut self, graph: Graph) -> Result<GraphId> {
        self.state.add_graph(graph)
    }

    /// Removes a graph and hands it back.
    ///
    /// # Errors
    /// As for [`Scene::remove_graph`](crate::Scene::remove_graph).
    pub fn remove_graph(&mut self, id: GraphId) -> Result<Graph> {
        self.complete_step()?;
        let levels = self.scene().levels_of(id);
        let graph = self.state.remove_graph(id)?;
        levels.into_iter().for_each(|level| self.rebuild_rubble(Some(level)));
        Ok(graph)
    }

    /// Places a graph in the world, whole and undamaged.
    ///
    /// # Errors
    /// As for [`Scene::add_object`](crate::Scene::add_object).
    pub fn add_object(&mut self, graph: GraphId, placement: Placement) -> Result<ObjectId> {
        self.complete_step()?;
        let object = self.state.add_object(graph, placement)?;
        let scene = self.state.scene();
        if let Some(shared) = scene.graphs.get(graph.0).filter(|_| self.state.log.is_some()) {
            let (graph_hash, placement) = (hash_of(shared), scene.placement(object)?);
            let (is_first, material) = (shared.users == 1, shared.material);
            self.log(Edit::ObjectAdded { object, graph, graph_hash, placement, is_first });
            // A copy may have only now taken the graph into use.
            if let Some(log) = self.state.log.as_mut().filter(|_| is_first) {
                log.set(Setting::GraphMaterial(graph, material));
            }
        }
        Ok(object)
    }

    /// Gives an object or a piece a new placement. A piece keeps its graph's origin.
    ///
    /// # Errors
    /// As for [`Scene::move_object`](crate::Scene::move_object).
    pub fn move_object(&mut self, id: ObjectId, placement: Placement) -> Result<()> {
        let (before, after) = (self.state.move_object(id, placement)?, self.scene().placement(id)?);
        let is_scaled = after.scale != before.scale;
        if is_scaled || (self.state.statics.gravity.is_some() && after.rotation != before.rotation)
        {
            self.state.request(Request::Transformed { object: id, is_scaled });
        }
        Ok(())
    }

    /// Removes an object or a piece, and its links.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn remove_object(&mut self, id: ObjectId) -> Result<()> {
        let (state, engine, mut step) = self.settled()?;
        if let Some(family) = state.remove_object(id, &step.shards.spares)? {
            step.store.remove(engine, family);
        }
        drop(step);
        self.log(Edit::ObjectRemoved(id));
        Ok(())
    }

    /// Notes an edit for the next packet, if the world records them.
    #[inline]
    pub(super) fn log(&mut self, edit: Edit) {
        if let Some(log) = &mut self.state.log {
            log.edits.push(edit);
        }
    }
}
