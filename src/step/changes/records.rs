//! The entries of the lists that are worked out on demand.

use crate::{Failure, GraphId, Material, ObjectId, Placement};

/// A bond that broke or snapped, as it was when the step began.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Break {
    /// The object that had it.
    pub object: ObjectId,
    /// Its id in the object's graph.
    pub bond: u32,
    /// Its centroid, in world space.
    pub position: [f32; 3],
    /// Its normal, in world space.
    pub normal: [f32; 3],
    /// Its area, in world space.
    pub area: f32,
    /// The material that it had in effect.
    pub material: Material,
    /// What broke it.
    pub cause: Cause,
    /// The [tag](crate::Query::tag) of the query that broke it or crushed its fragment, or else 0.
    pub tag: u64,
}

/// What broke a bond. Where several apply, it is the first in this list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Cause {
    /// One of its fragments was removed or crushed. Of a piece: it may be part of that fragment.
    FragmentRemoved,
    /// [`World::sever`](crate::World::sever).
    Severed,
    /// A change of material left its damage past its toughness.
    MaterialChanged,
    /// Its stress was above its strength.
    Overload(Failure),
    /// The query at this position in the batch dealt it most in this step; the lowest on a tie.
    Query(usize),
    /// [`World::damage_bond`](crate::World::damage_bond) dealt it more in this step than any query.
    DirectDamage,
    /// A [reported force](crate::World::report_force).
    Force,
    /// The owner of a remote copy broke it, and does not say why.
    Unknown,
    /// Of a piece only: no bond held it, and gravity took it off its anchored object.
    Unanchored,
}

/// An island that came off an object.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct PieceRecord {
    /// Its new object, or `None` for debris: a piece that the [`Budget`](crate::Budget) refused.
    pub object: Option<ObjectId>,
    /// The object that it came off.
    pub parent: ObjectId,
    /// The graph that its fragments are of: its parent's, or the [finer](crate::Scene::finer_of) one.
    pub graph: GraphId,
    /// Where the parent stood, and so where the piece starts.
    pub placement: Placement,
    /// Where its fragments start in [`Changes::piece_fragments`](crate::Changes::piece_fragments).
    pub first_fragment: u32,
    /// How many fragments it has.
    pub fragment_count: u32,
    /// Whether one of its fragments is fixed to the world.
    pub anchored: bool,
    /// Each fragment's world-space volume times its density, where the graph has volumes.
    pub mass: Option<f32>,
    /// In the graph's space.
    pub center_of_mass: [f32; 3],
    /// A seeded world-space velocity no longer than 1, for the game to scale; zero if anchored.
    pub burst_velocity: [f32; 3],
    /// The [`id`](Material::id) of its largest fragment's material.
    pub material_id: Option<u32>,
    /// What broke the largest of the bonds that held it.
    pub cause: Cause,
    /// The [tag](Break::tag) of that break.
    pub tag: u64,
}

/// A bond that a step damaged and did not break.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C)]
pub struct Crack {
    /// The object that has it after the step, which may be a new piece.
    pub object: ObjectId,
    /// Its id in the object's graph.
    pub bond: u32,
    /// Its centroid, in world space.
    pub position: [f32; 3],
    /// The damage that this step added to it.
    pub dealt: f32,
}
