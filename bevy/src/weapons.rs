//! The messages that deal damage.

use bevy::prelude::*;
use shockfront::{ObjectId, Query};

/// An explosion, which breaks bonds and pushes loose pieces and ordinary bodies away.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Blast {
    /// In world space.
    pub center: Vec3,
    /// It has full strength to a third of this distance, and none at this distance.
    pub radius: f32,
    /// What it deals to a bond at full strength.
    pub damage: f32,
    /// Its push on a unit of area at full strength.
    pub impulse: f32,
    /// The depth of cover that stops it, in metres of concrete. With `None`, nothing is cover.
    pub penetration: Option<f32>,
    /// Who is to blame, as the messages about what it does will say.
    pub dealer: Option<Entity>,
}

impl Blast {
    /// A blast that ignores cover, with an impulse of half its damage.
    pub fn new(center: Vec3, radius: f32, damage: f32) -> Self {
        Self { center, radius, damage, impulse: damage / 2.0, penetration: None, dealer: None }
    }

    /// Sets [`Self::dealer`].
    pub fn dealt_by(self, dealer: Entity) -> Self {
        Self { dealer: Some(dealer), ..self }
    }

    /// Sets [`Self::impulse`].
    pub fn with_impulse(self, impulse: f32) -> Self {
        Self { impulse, ..self }
    }

    /// Turns cover on. A wall shields its own bonds too, so give more than the depth that should break.
    pub fn with_penetration(self, penetration: f32) -> Self {
        Self { penetration: Some(penetration), ..self }
    }
}

impl From<Blast> for Query {
    fn from(blast: Blast) -> Self {
        let radial = Query::radial(blast.center, blast.radius / 3.0, blast.radius);
        let query = radial.with_damage(blast.damage).with_impulse(blast.impulse);
        blast.penetration.map_or(query, |depth| query.with_penetration(depth))
    }
}

/// A bullet, which damages, crushes and pushes the fragments that it crosses until it is spent.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// The muzzle, in world space.
    pub from: Vec3,
    /// The end of its range, in world space.
    pub to: Vec3,
    /// What it deals to the first fragment and its bonds.
    pub damage: f32,
    /// Shared among the fragments that stop it.
    pub momentum: f32,
    /// The depth of cover that stops it, in metres of concrete.
    pub penetration: f32,
    /// Who is to blame, as the messages about what it does will say.
    pub dealer: Option<Entity>,
}

impl Shot {
    /// A shot with a rifle's momentum of 8 kg m/s and its penetration of 0.1 m.
    pub fn new(from: Vec3, to: Vec3, damage: f32) -> Self {
        Self { from, to, damage, momentum: 8.0, penetration: 0.1, dealer: None }
    }

    /// Sets [`Self::dealer`].
    pub fn dealt_by(self, dealer: Entity) -> Self {
        Self { dealer: Some(dealer), ..self }
    }

    /// Sets [`Self::momentum`].
    pub fn with_momentum(self, momentum: f32) -> Self {
        Self { momentum, ..self }
    }

    /// Sets [`Self::penetration`].
    pub fn with_penetration(self, penetration: f32) -> Self {
        Self { penetration, ..self }
    }
}

impl From<Shot> for Query {
    fn from(shot: Shot) -> Self {
        let query = Query::shot(shot.from, shot.to, shot.penetration);
        query.with_damage(shot.damage).with_impulse(shot.momentum)
    }
}

/// Any of the library's queries: a blade, a beam, or a blast that crushes.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
pub struct Damage(pub Query);

/// One of a step's queries.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Weapon {
    pub query: Query,
    pub dealer: Option<Entity>,
    /// If not, it is the plugin's, and no [`ShotTraced`](crate::ShotTraced) tells of it.
    pub is_games: bool,
}

impl Weapon {
    /// For an object that was not there when it was fired.
    pub fn repeated_on(self, object: ObjectId) -> Self {
        Self { query: self.query.on_object(object), is_games: false, ..self }
    }
}
