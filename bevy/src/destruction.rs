//! The library's world, as a resource.

use std::collections::{BTreeMap, BTreeSet};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use shockfront::physics::Contacts;
use shockfront::{Budget, GraphId, ObjectId};

use crate::identity::Identity;
use crate::weapons::Weapon;

/// The library's [`World`](shockfront::World), which this dereferences to: for materials, gravity, budgets and rays.
///
/// The plugin takes the steps, and one is in flight for most of each frame, so a call that changes the world may
/// wait for it. To go back in time use [`Checkpoint`](crate::Checkpoint) or [`load`](crate::load), which also know
/// the entities of that time.
#[derive(Resource, Deref, DerefMut)]
pub struct Destruction {
    #[deref]
    pub(crate) world: shockfront::World,
    /// A client's world follows its server's, and must not be edited.
    pub(crate) is_client: bool,
    pub(crate) budget: Budget,
    pub(crate) contacts: Contacts,
    pub(crate) entities: HashMap<ObjectId, Entity>,
    /// Objects that are gone stay in it, for their rubble's sake.
    pub(crate) owners: HashMap<ObjectId, Owner>,
    /// The living ones, by key.
    pub(crate) destructibles: BTreeMap<u64, Entity>,
    /// Those that were despawned, by key.
    pub(crate) despawned: BTreeMap<u64, Identity>,
    /// The plugin's queries for the next step.
    pub(crate) queries: Vec<Weapon>,
    /// All those of the step in flight.
    pub(crate) submitted: Option<Vec<Weapon>>,
    /// What lost its entity. Removing it at once would wait for the step in flight.
    pub(crate) abandoned_objects: BTreeSet<ObjectId>,
    pub(crate) abandoned_graphs: BTreeSet<GraphId>,
    /// Whether bodies have come or gone since the meshes were last matched to them.
    pub(crate) needs_meshes: bool,
}

/// The destructible that an object came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Owner {
    pub key: u64,
    pub is_piece: bool,
}

impl Destruction {
    pub(crate) fn new(world: shockfront::World, is_client: bool) -> Self {
        Self {
            world,
            is_client,
            budget: default(),
            contacts: default(),
            entities: default(),
            owners: default(),
            destructibles: default(),
            despawned: default(),
            queries: default(),
            submitted: None,
            abandoned_objects: default(),
            abandoned_graphs: default(),
            needs_meshes: false,
        }
    }

    /// The entity of an object: the inverse of [`DestructibleBody::object`](crate::DestructibleBody::object).
    pub fn entity(&self, object: ObjectId) -> Option<Entity> {
        self.entities.get(&object).copied()
    }

    /// Says which pieces get entities. The others are rubble. By default a piece needs 0.5 m³, and 2,000 may be alive.
    ///
    /// # Errors
    /// As for [`shockfront::World::set_budget`].
    pub fn set_budget(&mut self, budget: Budget) -> shockfront::Result<()> {
        self.world.set_budget(budget).map(|()| self.budget = budget)
    }

    /// The entity with the `Destructible` that an object came from, even if the object is gone.
    pub(crate) fn destructible_of(&self, object: ObjectId) -> Option<Entity> {
        self.destructibles.get(&self.owners.get(&object)?.key).copied()
    }

    /// The coarsest graph of an object's model, and how many levels of finer fragments the object is below it.
    pub(crate) fn level_of(&self, object: ObjectId) -> Option<(GraphId, usize)> {
        let (scene, graph) = (self.scene(), self.scene().graph_of(object).ok()?);
        std::iter::successors(Some(graph), |&graph| scene.coarser_of(graph)).zip(0..).last()
    }
}
