//! A physics step's bodies and contacts, as a game hands them over.

use crate::error::{require_finite, require_id, require_non_negative};
use crate::math::wide::{Wide, advance, cross, length, sub, widen};
use crate::{Error, ObjectId, Result};

/// How a body moves, in world space.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Velocity {
    /// That of its centre of mass.
    pub linear: [f32; 3],
    /// In radians a second.
    pub angular: [f32; 3],
}

/// What moves a body.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum BodyKind {
    /// Nothing. A frozen piece is one.
    #[default]
    Fixed,
    /// The game, whatever is in its way.
    Kinematic,
    /// Forces and contacts.
    Dynamic,
}

/// A rigid body that has a contact.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Body {
    /// A number of yours that names it from one step to the next.
    pub id: u64,
    /// What moves it.
    pub kind: BodyKind,
    /// Whether it is an object's own body, which may be frozen once it is at rest.
    pub can_freeze: bool,
    /// It is read for a dynamic body and for a frozen piece.
    pub mass: f32,
    /// Its centre of mass after the step, in world space.
    pub center: [f32; 3],
    /// Its velocity before the step, which the contacts had yet to change.
    pub before: Velocity,
    /// Its velocity after the step.
    pub after: Velocity,
}

/// One side of a [`Contact`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Side {
    /// A position in the list of bodies.
    pub body: u32,
    /// The object whose collider this is, if any.
    pub object: Option<ObjectId>,
    /// The point on this side's surface, in world space, as the body stands after the step.
    pub point: [f32; 3],
}

/// A point where two bodies touch, or are within about 10 cm of it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Contact {
    /// The two bodies.
    pub sides: [Side; 2],
    /// A number that is shared by the points between the same two convex shapes. They outline an area.
    pub manifold: u32,
    /// A unit vector from the first side to the second.
    pub normal: [f32; 3],
    /// What the step gave the second side along the normal, without friction. It may be zero.
    pub impulse: f32,
}

impl Velocity {
    fn at(&self, arm: Wide) -> Wide {
        advance(widen(self.linear), cross(widen(self.angular), arm), 1.0)
    }
}

impl Body {
    /// The velocities of a point of it, before and after the step.
    pub(super) fn velocities_at(&self, point: [f32; 3]) -> [Wide; 2] {
        let arm = sub(widen(point), widen(self.center));
        [self.before.at(arm), self.after.at(arm)]
    }

    pub(super) fn is_dynamic(&self) -> bool {
        self.kind == BodyKind::Dynamic
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self { before, after, .. } = self;
        require_non_negative("mass", self.mass)?;
        require_finite("center", &self.center)?;
        require_finite("before", [before.linear, before.angular].as_flattened())?;
        require_finite("after", [after.linear, after.angular].as_flattened())
    }
}

impl Contact {
    pub(super) fn validate(&self, bodies: usize) -> Result<()> {
        for side in &self.sides {
            require_id("body", side.body, bodies)?;
            require_finite("point", &side.point)?;
        }
        require_finite("normal", &self.normal)?;
        let length = length(widen(self.normal));
        if (length - 1.0).abs() > 0.01 {
            return Err(Error::invalid("normal", format!("its length is {length}, not 1")));
        }
        require_non_negative("impulse", self.impulse)
    }
}
