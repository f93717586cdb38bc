//! The library's world, as a resource.

use std::collections::BTreeSet;

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use shockfront::{Graph, GraphId, ObjectId};

/// The library's [`World`](shockfront::World), which this dereferences to: for materials, gravity, budgets and rays.
///
/// The plugin takes the steps, and one is in flight for most of each frame, so a call that changes the world may
/// wait for it. To go back in time use [`Checkpoint`](crate::Checkpoint) or [`load`](crate::load), which also know
/// the entities of that time.
#[derive(Resource, Deref, DerefMut)]
pub struct Destruction {
    #[deref]
    pub(crate) world: shockfront::World,
    pub(crate) entities: HashMap<ObjectId, Entity>,
    /// For the next step.
    pub(crate) impacts: Vec<shockfront::Query>,
    /// The queries of the step in flight.
    pub(crate) submitted: Option<Vec<shockfront::Query>>,
    /// What lost its entity. Removing it at once would wait for the step in flight.
    pub(crate) abandoned_objects: BTreeSet<ObjectId>,
    pub(crate) abandoned_graphs: Vec<Graph>,
    /// Those of the living destructibles.
    pub(crate) keys: HashSet<u64>,
}

impl Destruction {
    pub(crate) fn new(world: shockfront::World) -> Self {
        Self {
            world,
            entities: default(),
            impacts: default(),
            submitted: None,
            abandoned_objects: default(),
            abandoned_graphs: default(),
            keys: default(),
        }
    }

    /// The entity of an object: the inverse of [`DestructibleBody::object`](crate::DestructibleBody::object).
    pub fn entity(&self, object: ObjectId) -> Option<Entity> {
        self.entities.get(&object).copied()
    }

    /// Handles change when a save is loaded, so a graph is looked up by what it holds.
    pub(crate) fn find_graph(&self, graph: &Graph) -> Option<GraphId> {
        let scene = self.world.scene();
        scene.graphs().find(|&id| scene.graph(id).is_ok_and(|known| known == graph))
    }

    pub(crate) fn remove_abandoned(&mut self) {
        // An object may have been crushed meanwhile, and a graph stays while another object uses it.
        for object in std::mem::take(&mut self.abandoned_objects) {
            _ = self.world.remove_object(object);
        }
        for graph in std::mem::take(&mut self.abandoned_graphs) {
            _ = self.find_graph(&graph).map(|id| self.world.remove_graph(id));
        }
    }
}
