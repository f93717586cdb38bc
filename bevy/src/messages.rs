//! The messages that say what a step did. Positions are in world space, as things stood when it began.

use bevy::prelude::*;
use shockfront::{Cause, Material, Removal};

/// A bond broke: the place for dust or a sound.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct BondBroken {
    /// The entity with the [`Destructible`](crate::Destructible).
    pub destructible: Entity,
    /// What had the bond: the destructible or one of its pieces.
    pub body: Entity,
    /// Its id in the graph.
    pub bond: u32,
    /// Its centroid, in world space.
    pub position: Vec3,
    /// Its normal, in world space.
    pub normal: Vec3,
    /// Its area, in world space.
    pub area: f32,
    /// The material that it had in effect.
    pub material: Material,
    /// What broke it.
    pub cause: Cause,
    /// With [`Cause::Query`], the blast, shot or impact that dealt it most.
    pub query: Option<shockfront::Query>,
    /// The dealer of that blast or shot.
    pub dealer: Option<Entity>,
}

/// A bond was damaged, and holds.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct BondCracked {
    /// The entity with the [`Destructible`](crate::Destructible).
    pub destructible: Entity,
    /// What had the bond: the destructible or one of its pieces.
    pub body: Entity,
    /// Its id in the graph.
    pub bond: u32,
    /// Its centroid, in world space.
    pub position: Vec3,
    /// What the step added to its damage.
    pub damage: f32,
    /// The material that it has in effect.
    pub material: Material,
}

/// A structure's load or shape has changed, and it is near to failing.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Creak {
    /// The entity with the [`Destructible`](crate::Destructible).
    pub destructible: Entity,
    /// The destructible or one of its pieces.
    pub body: Entity,
    /// Its centre of mass, in world space.
    pub position: Vec3,
    /// The share of its strength that the worst bond bears. Above 1, that breaks.
    pub utilisation: f32,
    /// The material of the fragment nearest to that centre.
    pub material: Material,
}

/// A destructible or a piece landed, or met another body hard.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct HardContact {
    /// The destructible, the piece or the ordinary rigid body on each side. A client knows no ordinary ones.
    pub bodies: [Option<Entity>; 2],
    /// The [`id`](Material::id) of the material on each side.
    pub material_ids: [Option<u32>; 2],
    /// In world space.
    pub position: Vec3,
    /// How fast they were closing.
    pub speed: f32,
    /// The energy that they lost.
    pub energy: f32,
    /// Whether one broke through the other.
    pub broke_through: bool,
}

/// A piece of rubble landed hard.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RubbleLanded {
    /// The entity with the [`Destructible`](crate::Destructible) that it came from, if that is still there.
    pub destructible: Option<Entity>,
    /// In world space.
    pub position: Vec3,
    /// How fast it came down.
    pub speed: f32,
    /// In world space.
    pub volume: f32,
    /// The [`id`](Material::id) of its material.
    pub material_id: Option<u32>,
}

/// A piece came off.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct PieceDetached {
    /// The entity with the [`Destructible`](crate::Destructible).
    pub destructible: Entity,
    /// What it came off: the destructible or an earlier piece.
    pub parent: Entity,
    /// Its new entity, or `None` if the [budget](crate::Destruction::set_budget) refused it, and it is rubble.
    pub piece: Option<Entity>,
    /// Its centre of mass, in world space.
    pub position: Vec3,
    /// Its mass, if the graph has volumes.
    pub mass: Option<f32>,
}

/// A fragment was crushed or removed, and is no longer drawn or solid.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct FragmentRemoved {
    /// The entity with the [`Destructible`](crate::Destructible).
    pub destructible: Entity,
    /// What had the fragment. A piece is despawned with its last one.
    pub body: Entity,
    /// Its id in the graph.
    pub fragment: u32,
    /// Its centre, in world space.
    pub position: Vec3,
    /// The [`id`](Material::id) of its material.
    pub material_id: Option<u32>,
    /// Why it is gone.
    pub cause: Removal,
}

/// Where a shot went: the places for decals and sparks.
#[derive(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ShotTraced {
    /// Its muzzle, in world space.
    pub from: Vec3,
    /// The end of its range, in world space.
    pub to: Vec3,
    /// Where it entered each solid of a destructible, nearest first.
    pub entries: Vec<ShotHit>,
    /// Where it entered ordinary colliders, nearest first.
    pub cover: Vec<CoverHit>,
    /// Where it was spent, or `None` if it got to its end.
    pub stop: Option<Vec3>,
}

/// A point where a shot entered a fragment.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ShotHit {
    /// The entity with the [`Destructible`](crate::Destructible).
    pub destructible: Entity,
    /// What had the fragment before the shot.
    pub body: Entity,
    /// The fragment's id in the graph.
    pub fragment: u32,
    /// In world space.
    pub position: Vec3,
    /// The outward normal of the face there, in world space.
    pub normal: Vec3,
    /// The material that the fragment had in effect.
    pub material: Material,
}

/// A point where a shot entered an ordinary collider.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CoverHit {
    /// The entity with the collider. A client does not know it.
    pub collider: Option<Entity>,
    /// In world space.
    pub position: Vec3,
    /// The outward normal of the face there, in world space.
    pub normal: Vec3,
    /// That of its [`Cover`](crate::Cover).
    pub material_id: Option<u32>,
}
