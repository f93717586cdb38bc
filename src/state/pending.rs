//! What has happened since the last step. The next one carries it out, or reports it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Force, Joint};
use crate::stress::Load;
use crate::{GraphId, ObjectId, Placement};

/// Damage that is dealt to one bond by name. The threshold still applies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct BondDamage {
    pub object: ObjectId,
    pub bond: u32,
    pub damage: f32,
    /// The query whose hit it is. It is not saved, as such damage never waits for a later step.
    pub query: Option<u32>,
}

/// A call that does not wait for a step in flight, and whose meaning depends on that step's splits.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Request {
    Damage(BondDamage),
    Sever {
        object: ObjectId,
        bond: u32,
    },
    ReportForce {
        joint: Joint,
        force: f32,
    },
    /// A force in world space, on an object that had this placement.
    Load {
        object: ObjectId,
        force: Force,
        placement: Placement,
    },
    /// The object has been turned or scaled.
    Transformed {
        object: ObjectId,
        is_scaled: bool,
    },
}

/// Why the next step must look at an object's stress.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dirty {
    /// Gravity may have another direction or size in its space.
    Turned,
    /// It has lost bonds or fragments.
    Damaged,
    /// Its anchors or materials are not those that were solved.
    Altered,
}

/// What to tell the game of an object whose rigid body may be out of date.
#[derive(Debug, Clone, Copy)]
pub(crate) struct StaleBody {
    pub was_anchored: bool,
    pub mass_changed: bool,
}

/// An entry whose object, fragment, bond or link has gone since stays in its list, and is passed over.
#[derive(Debug, Clone, Default)]
pub(crate) struct Pending {
    pub damage: Vec<BondDamage>,
    pub severed: Vec<(ObjectId, u32)>,
    pub snapped: Vec<(Joint, f32)>,
    /// Fragments.
    pub removed: Vec<(ObjectId, u32)>,
    pub crushed: Vec<(ObjectId, u32)>,
    /// Bonds that a change of material has left past their toughness, with the damage that their
    /// sums cannot hold. Another change may yet save them.
    pub over_toughness: BTreeMap<(ObjectId, u32), f64>,
    /// In the graph's space.
    pub forces: BTreeMap<ObjectId, Vec<Force>>,
    /// The impulses that the last step's queries gave.
    pub pushes: BTreeMap<ObjectId, Vec<Load>>,
    /// A step takes as many of these as its budget allows.
    pub dirty: BTreeMap<ObjectId, Dirty>,
    /// These two are not saved, since a game builds every body anew after a load.
    pub(super) stale_bodies: BTreeMap<ObjectId, StaleBody>,
    /// The graphs whose density has changed; `None` stands for the world.
    pub(super) new_densities: BTreeSet<Option<GraphId>>,
}

impl Pending {
    /// Whether a step would be asked to damage, break or load anything.
    pub(super) fn has_requests(&self) -> bool {
        !(self.damage.is_empty()
            && self.severed.is_empty()
            && self.snapped.is_empty()
            && self.removed.is_empty()
            && self.crushed.is_empty()
            && self.over_toughness.is_empty()
            && self.forces.is_empty()
            && self.pushes.is_empty())
    }

    /// Keeps the buffers.
    pub(super) fn clear_requests(&mut self) {
        self.damage.clear();
        self.severed.clear();
        self.snapped.clear();
        self.removed.clear();
        self.crushed.clear();
        self.over_toughness.clear();
        self.forces.clear();
        self.pushes.clear();
    }
}
