//! A world's state, and the only code that changes it. The step and the public calls both go
//! through here, so neither has to remember what a change makes stale.

mod budget;
mod damage;
mod force;
mod hashes;
mod holders;
mod links;
mod loads;
mod log;
mod mass;
mod objects;
mod pending;
mod redraws;
mod requests;
mod rubble;
mod setting;
mod statics;
mod stress_state;
mod structures;

use std::sync::Arc;

pub use budget::Budget;
pub use force::Force;
pub(crate) use hashes::{ArenaHashes, Hashes};
use holders::Holders;
pub(crate) use links::Links;
pub use links::{Attachment, Joint, Link};
pub(crate) use loads::{Loads, MAX_WAITING};
pub use log::Edit;
pub(crate) use log::Log;
pub(crate) use mass::{Weight, volume_of, weigh};
pub(crate) use pending::{BondDamage, Dirty, Pending, Request};
use redraws::Redraws;
pub(crate) use setting::{ObjectSetting, Setting};
pub use statics::StressSettings;
pub(crate) use statics::{SolveKey, Statics};
pub(crate) use stress_state::{MAX_TURNS, Place, Running, StressState, Urgency};

use crate::damage::Strength;
use crate::error::require_id;
use crate::graph::{GraphLayout, Resolver, SpareSubgraphs};
use crate::handles::FamilyId;
use crate::material::require_rating;
use crate::scene::Object;
use crate::{Error, Graph, ObjectId, Result, Scene};

/// How long a step is, in seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct TimeStep(pub f32);

impl Default for TimeStep {
    fn default() -> Self {
        Self(1.0 / 60.0)
    }
}

/// All that a rollback restores, apart from the sums of damage.
#[derive(Debug, Clone, Default)]
pub(crate) struct State {
    scene: Scene,
    pieces_alive: u32,
    holders: Holders,
    pub links: Links,
    pub budget: Budget,
    pub seed: u64,
    pub frame: u64,
    pub time_step: TimeStep,
    /// What the next step to be committed carries out.
    pub pending: Pending,
    /// The requests made while a step is in flight, which count as made after it.
    deferred: Option<Vec<Request>>,
    pub statics: Statics,
    pub rubble: rubble::RubbleState,
    /// What the next packet must carry, if the world records them.
    pub log: Option<Log>,
    pub hashes: Hashes,
    pub redraws: Redraws,
}

impl State {
    pub(crate) fn from_scene(mut scene: Scene) -> Self {
        let Scene { objects, records, .. } = &mut scene;
        objects.values_mut().for_each(|object| records.ensure(&mut object.record));
        let pieces = objects.iter().filter(|(_, object)| records.get(object.record).is_piece);
        Self { pieces_alive: pieces.count() as u32, scene, ..Self::default() }
    }

    /// Becomes a copy of `source`, and goes on recording packets or not as before.
    pub(crate) fn restore(&mut self, source: &Self, spares: &SpareSubgraphs) {
        // The steps that follow a rollback need about as much memory as those that it undid.
        let mut scene = std::mem::take(&mut self.scene);
        for object in scene.objects.values_mut() {
            std::mem::take(&mut object.fragment_set).recycle(spares);
        }
        scene.clone_from(&source.scene);
        *self = Self {
            scene,
            holders: Holders::default(),
            links: source.links.clone(),
            pending: source.pending.clone(),
            deferred: None,
            statics: source.statics.clone(),
            rubble: source.rubble.clone(),
            log: self.log.as_ref().map(|_| source.log.clone().unwrap_or_default()),
            hashes: source.hashes.clone(),
            redraws: Redraws::default(),
            ..*source
        };
    }

    #[inline]
    pub(crate) fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The hashes to bring up to date, beside the scene that they are of.
    pub(crate) fn scene_and_hashes(&mut self) -> (&Scene, &mut Hashes) {
        (&self.scene, &mut self.hashes)
    }

    pub(crate) fn pieces_alive(&self) -> u32 {
        self.pieces_alive
    }

    pub(crate) fn is_piece(&self, id: ObjectId) -> bool {
        self.scene.object(id).is_ok_and(|object| self.scene.records.get(object.record).is_piece)
    }

    pub(crate) fn graph_of(&self, id: ObjectId) -> Result<&Graph> {
        Ok(self.scene.object_and_graph(id)?.1)
    }

    pub(crate) fn family_of(&self, id: ObjectId) -> Result<FamilyId> {
        Ok(self.scene.family(self.scene.object(id)?))
    }

    /// What fetching the object's damage needs.
    pub(crate) fn family_and_graph(&self, object: &Object) -> Option<(FamilyId, Arc<GraphLayout>)> {
        Some((self.scene.family(object), Arc::clone(&self.scene.graph(object.graph).ok()?.layout)))
    }

    pub(crate) fn resolver_of(&self, id: ObjectId) -> Result<Resolver> {
        Ok(self.scene.resolver(self.scene.object(id)?))
    }

    pub(crate) fn strength_of(&self, id: ObjectId) -> Result<Strength> {
        Ok(Strength::of(self.graph_of(id)?, &self.resolver_of(id)?))
    }

    /// The object of this one's family that has the fragment, which must be one of its graph's.
    pub(crate) fn fragment_holder(&self, id: ObjectId, fragment: u32) -> Option<ObjectId> {
        let object = self.scene.object(id).ok()?;
        if object.fragment_set.has_fragment(fragment) {
            return Some(id);
        }
        self.holders.find(&self.scene, self.scene.family(object), fragment)
    }

    /// The object of this one's family that has the bond intact. It must be one of its graph's.
    pub(crate) fn bond_holder(&self, id: ObjectId, bond: u32) -> Option<ObjectId> {
        if self.is_intact(id, bond) {
            return Some(id);
        }
        let end = self.graph_of(id).ok()?.bonds()[bond as usize].a;
        self.fragment_holder(id, end).filter(|&holder| self.is_intact(holder, bond))
    }

    /// Checks that the object's graph has the bond.
    pub(crate) fn require_bond(&self, id: ObjectId, bond: u32) -> Result<()> {
        require_id("bond", bond, self.graph_of(id)?.bonds().len()).map_err(|error| error.within(id))
    }

    /// Checks that the object's graph has the fragment.
    pub(crate) fn require_fragment_id(&self, id: ObjectId, fragment: u32) -> Result<()> {
        let count = self.graph_of(id)?.fragments().len();
        require_id("fragment", fragment, count).map_err(|error| error.within(id))
    }

    /// Checks that the object itself has the fragment.
    pub(crate) fn require_fragment(&self, id: ObjectId, fragment: u32) -> Result<()> {
        self.require_fragment_id(id, fragment)?;
        if !self.has_fragment(id, fragment) {
            let item = format!("{id}: fragment {fragment}");
            return Err(Error::invalid(item, "it is in another piece, or is gone"));
        }
        Ok(())
    }

    pub(crate) fn require_link(&self, link: &Link) -> Result<()> {
        require_rating("max_force", link.max_force)?;
        link.ends().try_for_each(|end| self.require_fragment(end.object, end.fragment))
    }

    /// Whether the object is there and has the fragment, which must be one of its graph's.
    pub(crate) fn has_fragment(&self, id: ObjectId, fragment: u32) -> bool {
        self.scene.object(id).is_ok_and(|object| object.fragment_set.has_fragment(fragment))
    }

    /// Whether the object is there and has the bond unbroken. The bond must be one of its graph's.
    pub(crate) fn is_intact(&self, id: ObjectId, bond: u32) -> bool {
        self.scene.object(id).is_ok_and(|object| object.fragment_set.is_intact(bond))
    }
}
