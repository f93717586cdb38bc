//! What a step reports as it goes, and the same as events.

use smallvec::SmallVec;

use crate::state::Weight;
use crate::{Failure, Joint, LinkId, ObjectId, Placement, RayHit};

/// Something that broke. A step lists its broken bonds by (object, bond), then those of them that
/// were overloaded, then its snapped joints and lost links, then its removed fragments by (object,
/// fragment), then its splits by object.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Event {
    /// A bond's damage reached its toughness, it was severed or overloaded, or one of its fragments was removed.
    BondBroken {
        /// The object that had the bond when the step began.
        object: ObjectId,
        /// The bond's id in the object's graph.
        bond: u32,
    },
    /// A bond or a link snapped under a reported force.
    JointBroken {
        /// What snapped.
        joint: Joint,
        /// The highest force reported on it.
        force: f32,
    },
    /// Islands came off an object.
    ObjectSplit(Box<Split>),
    /// A fragment is gone, and is in no piece.
    FragmentRemoved(Box<RemovedFragment>),
    /// Says of one of the step's [`BondBroken`](Self::BondBroken) that the bond broke under load.
    BondOverloaded {
        /// The object that had the bond when the step began.
        object: ObjectId,
        /// The bond's id in the object's graph.
        bond: u32,
        /// How it failed.
        failure: Failure,
    },
    /// A link ended because one of its fragments became debris or is gone.
    LinkLost {
        /// Its handle, which is now stale.
        link: LinkId,
    },
}

impl Event {
    /// The split, if this is one.
    pub fn as_split(&self) -> Option<&Split> {
        match self {
            Self::ObjectSplit(split) => Some(split),
            _ => None,
        }
    }
}

/// The islands that came off one object in one step, or the finer fragments of one that it lost.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Split {
    /// The parent. Its handle stays with an anchored island, or else with the one of most fragments.
    pub object: ObjectId,
    /// Where the parent stood, and so where each piece starts.
    pub placement: Placement,
    /// Whether what stays with the parent has an anchor.
    pub anchored: bool,
    /// The source of the pieces' burst velocities.
    pub seed: u32,
    /// The crushed fragment that the pieces replace, if they are of the [finer](crate::Graph::finer)
    /// graph. The parent may then be gone, and `anchored` is false.
    #[cfg_attr(feature = "serde", serde(default))]
    pub crushed: Option<u32>,
    /// What came off, by lowest fragment id.
    pub pieces: Vec<Piece>,
}

/// An island that came off.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Piece {
    /// Its new object, or `None` for debris: a piece that the [`Budget`](crate::Budget) refused.
    pub object: Option<ObjectId>,
    /// What it is made of.
    pub island: Island,
    /// A seeded world-space velocity no longer than 1, for the game to scale; zero if anchored.
    pub burst_velocity: [f32; 3],
}

/// Fragments that intact bonds hold together.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Island {
    /// Most islands are a single fragment, and a step can make thousands.
    fragments: SmallVec<[u32; 4]>,
    /// Whether one of its fragments is fixed to the world.
    pub anchored: bool,
    /// Each fragment's world-space volume times its density, where the graph has volumes.
    pub mass: Option<f32>,
    /// In the graph's space. Without volumes, it is the mean of the fragments' centres.
    pub center_of_mass: [f32; 3],
}

impl Island {
    /// The ids of its fragments in the graph, ascending.
    pub fn fragments(&self) -> &[u32] {
        &self.fragments
    }

    #[inline]
    pub(crate) fn new(fragments: &[u32], anchored: bool, weight: Weight) -> Self {
        let Weight { mass, center_of_mass } = weight;
        let fragments = match *fragments {
            // A copy of unknown length would be a call.
            [only] => SmallVec::from_buf_and_len([only; 4], 1),
            _ => SmallVec::from_slice(fragments),
        };
        Self { fragments, anchored, mass, center_of_mass }
    }
}

/// Why a fragment is gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(u32)]
pub enum Removal {
    /// By [`World::remove_fragment`](crate::World::remove_fragment).
    Requested,
    /// By a hit that reached its material's [`crush`](crate::Material::crush) or shattered it, or by
    /// [`World::crush_fragment`](crate::World::crush_fragment). Any finer fragments take its place.
    Crushed,
}

/// A fragment that a step removed.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C)]
pub struct RemovedFragment {
    /// The object that had it when the step began.
    pub object: ObjectId,
    /// Its id in the object's graph.
    pub fragment: u32,
    /// Why it is gone.
    pub cause: Removal,
    /// Where its centre was, in world space.
    pub position: [f32; 3],
    /// The [`id`](crate::Material::id) of the material that it had in effect.
    pub material_id: Option<u32>,
    /// Whether it was the object's last, so that the object is gone and its handle is stale.
    pub was_last: bool,
    /// The [tag](crate::Query::tag) of the query that crushed it hardest, or else 0.
    #[cfg_attr(feature = "serde", serde(default))]
    pub tag: u64,
}

/// An object that was there before a step, and whose rigid body the step left out of date.
/// [`World::contents`](crate::World::contents) gives its mass and centre now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C)]
pub struct ChangedObject {
    /// Its handle.
    pub object: ObjectId,
    /// Whether it has an anchor now.
    pub anchored: bool,
    /// Whether it has lost its last anchor, or has got its first.
    pub anchoring_changed: bool,
    /// Whether it has lost fragments, or has a new density or scale.
    pub mass_changed: bool,
}

/// A link that a step ended.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C)]
pub struct BrokenLink {
    /// Its handle, which is now stale.
    pub link: LinkId,
    /// The highest force reported on it, or `None` if one of its fragments became debris or is gone.
    pub force: Option<f32>,
}

/// What a step's queries give one new piece or loose object, in world space.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C)]
pub struct Push {
    /// What is pushed, or `None` for debris.
    pub object: Option<ObjectId>,
    /// The object that had its fragments when the step began: itself, unless it is a new piece.
    pub parent: ObjectId,
    /// For a new piece, its position among those of its parent's [splits](crate::Split).
    pub piece: Option<usize>,
    /// Where its centre of mass was when the step began.
    pub center_of_mass: [f32; 3],
    /// The change in its momentum.
    pub linear: [f32; 3],
    /// The change in its angular momentum about its centre of mass.
    pub angular: [f32; 3],
}

/// A point where one of a step's shots entered a solid, or stopped.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct ShotPoint {
    /// The shot's position in its batch.
    pub query: usize,
    /// The shot's [tag](crate::Query::tag).
    pub tag: u64,
    /// The point, and what is there.
    pub hit: RayHit,
    /// Whether its penetration was spent here.
    pub is_stop: bool,
}
