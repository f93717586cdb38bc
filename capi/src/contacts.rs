//! The contact rules: impacts, breaking through, loads, crushing and freezing
//!
//! docs/contacts.md explains them. Each world has its own. They are in its snapshots, and not in its saves,
//! packets or hashes.

use std::mem::MaybeUninit;

use shockfront::physics::{
    Body, BodyKind, Contact, ContactSettings, FollowThrough, Impact, Side, Velocity,
};

use crate::boundary::Outcome;
use crate::boundary::layout::Mirror;
use crate::boundary::pointers::{array, check, input, lend, start_of, variant};
use crate::world::{StoredWorld, with_stored_world};
use crate::{
    ShockObject, ShockOptionalFloat, ShockOptionalObject, ShockOptionalUint, ShockQuery,
    ShockStatus, ShockVec3, ShockWorld,
};

/// How contacts do harm. The defaults suit metres, kilograms, seconds and the presets.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockContactSettings {
    /// A contact that closes this fast is an impact. Infinity turns impacts off.
    pub impact_speed: ShockOptionalFloat,
    /// So is a slower one with this much energy.
    pub impact_energy: ShockOptionalFloat,
    /// An impact's damage for each square root of its energy.
    pub impact_damage: ShockOptionalFloat,
    /// The most that it deals.
    pub max_impact_damage: ShockOptionalFloat,
    /// An impact's reach for each cube root of its energy.
    pub impact_reach: ShockOptionalFloat,
    /// The furthest that it reaches.
    pub max_impact_reach: ShockOptionalFloat,
    /// The energy that a body pays for each unit of toughness that it breaks through. With infinity, none does.
    pub break_energy: ShockOptionalFloat,
    /// Two bodies that press with less force are no load. Infinity turns loads off.
    pub min_load: ShockOptionalFloat,
    /// A piece that lies still for this long is frozen. Infinity freezes none.
    pub freeze_time: ShockOptionalFloat,
}

/// Sets how later contacts do harm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_contacts_set_settings(
    world: ShockWorld,
    settings: *const ShockContactSettings,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        let (given, mut settings) = (input(settings, "settings")?, ContactSettings::default());
        take_if_set!(given => settings: impact_speed, impact_energy, break_energy, min_load);
        take_if_set!(given => settings: impact_damage, max_impact_damage, freeze_time);
        take_if_set!(given => settings: impact_reach, max_impact_reach);
        Ok(stored.contacts.set_settings(settings)?)
    })
}

/// How a body moves, in world space.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ShockVelocity {
    /// That of its centre of mass.
    pub linear: ShockVec3,
    /// In radians a second.
    pub angular: ShockVec3,
}

mirror!(ShockVelocity = Velocity { linear, angular });

impl From<ShockVelocity> for Velocity {
    fn from(ShockVelocity { linear, angular }: ShockVelocity) -> Self {
        Self { linear: linear.into(), angular: angular.into() }
    }
}

/// What moves a body.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockBodyKind {
    /// Nothing. A frozen piece is one.
    Fixed = 0,
    /// The game, whatever is in its way.
    Kinematic = 1,
    /// Forces and contacts.
    Dynamic = 2,
}

/// A rigid body of your physics engine's that has a contact.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockBody {
    /// A number of your own that names it from one step to the next.
    pub id: u64,
    /// What moves it.
    pub kind: MaybeUninit<ShockBodyKind>,
    /// Whether it is an object's own body, which may be frozen once it is at rest.
    pub can_freeze: bool,
    /// It is read for a dynamic body and for a frozen piece.
    pub mass: f32,
    /// Its centre of mass after the physics step, in world space.
    pub center: ShockVec3,
    /// Its velocity before that step.
    pub before: ShockVelocity,
    /// Its velocity after that step.
    pub after: ShockVelocity,
}

impl ShockBody {
    unsafe fn get(&self) -> Outcome<Body> {
        let kind = match variant(&self.kind, ShockBodyKind::Dynamic, "kind")? {
            ShockBodyKind::Fixed => BodyKind::Fixed,
            ShockBodyKind::Kinematic => BodyKind::Kinematic,
            ShockBodyKind::Dynamic => BodyKind::Dynamic,
        };
        let Self { id, can_freeze, mass, center, before, after, .. } = *self;
        let (center, before, after) = (center.into(), before.into(), after.into());
        Ok(Body { id, kind, can_freeze, mass, center, before, after })
    }
}

/// One side of a contact.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockSide {
    /// A position in the array of bodies.
    pub body: u32,
    /// The object whose collider this is, if any. One that has been removed counts as none.
    pub object: ShockOptionalObject,
    /// The point on this side's surface, in world space, as the body stands after the physics step.
    pub point: ShockVec3,
}

/// A point where two bodies touch, or nearly do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockContact {
    /// One side.
    pub a: ShockSide,
    /// The other side.
    pub b: ShockSide,
    /// A number that is shared by the points between the same two convex shapes. They outline an area.
    pub manifold: u32,
    /// A unit vector from `a` to `b`.
    pub normal: ShockVec3,
    /// What the physics step gave `b` along the normal, without friction. It may be 0.
    pub impulse: f32,
}

impl From<&ShockContact> for Contact {
    fn from(&ShockContact { a, b, manifold, normal, impulse }: &ShockContact) -> Self {
        let sides = [a, b].map(|ShockSide { body, object, point }| Side {
            body,
            object: object.get(),
            point: point.into(),
        });
        Self { sides, manifold, normal: normal.into(), impulse }
    }
}

/// A body that the solver stopped against something that has given way.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockFollowThrough {
    /// Its position in the array of bodies.
    pub body: u32,
    /// What it goes on with.
    pub velocity: ShockVelocity,
}

mirror!(ShockFollowThrough = FollowThrough { body, velocity });

/// Two bodies met hard: the time for a sound, or for harm to a player.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockImpact {
    /// One side's position in the array of bodies.
    pub body_a: u32,
    /// The other side's.
    pub body_b: u32,
    /// The object on the first side, if any.
    pub object_a: ShockOptionalObject,
    /// That on the second.
    pub object_b: ShockOptionalObject,
    /// The id of the material that was touched on the first side.
    pub material_id_a: ShockOptionalUint,
    /// That on the second.
    pub material_id_b: ShockOptionalUint,
    /// The centre of pressure, in world space.
    pub position: ShockVec3,
    /// How fast they were closing.
    pub speed: f32,
    /// The energy that they lost.
    pub energy: f32,
    /// What that energy deals at one point.
    pub damage: f32,
    /// Whether one broke through the other.
    pub broke_through: bool,
}

// C# has no inline array of structs, so each pair is two fields.
mirror!(
    ShockImpact = Impact {
        body_a: bodies,
        object_a: objects,
        material_id_a: material_ids,
        position,
        speed,
        energy,
        damage,
        broke_through,
    }
);

/// What you must do about a physics step's contacts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockContactOutcome {
    /// Add these to the world's next step.
    pub queries: *const ShockQuery,
    /// Their number.
    pub query_count: usize,
    /// Give these bodies these velocities now, so that their pieces inherit them.
    pub velocities: *const ShockFollowThrough,
    /// Their number.
    pub velocity_count: usize,
    /// Make these objects' bodies fixed.
    pub frozen: *const ShockObject,
    /// Their number.
    pub frozen_count: usize,
    /// Make these objects' bodies dynamic again.
    pub thawed: *const ShockObject,
    /// Their number.
    pub thawed_count: usize,
    /// The hard contacts, for effects.
    pub impacts: *const ShockImpact,
    /// Their number.
    pub impact_count: usize,
}

#[derive(Default)]
pub(crate) struct ContactLists {
    bodies: Vec<Body>,
    contacts: Vec<Contact>,
    queries: Vec<ShockQuery>,
}

/// Takes the contacts of one physics step, those of sleeping bodies included. Call it once the objects have
/// been moved, and before the world's next step. The pointers last until the world's next such call, restore
/// or load, or until it is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_contacts_resolve(
    world: ShockWorld,
    bodies: *const ShockBody,
    body_count: usize,
    contacts: *const ShockContact,
    contact_count: usize,
    outcome: *mut ShockContactOutcome,
) -> ShockStatus {
    with_stored_world(
        world,
        |StoredWorld { world, contacts: rules, contact_lists: lists, .. }| {
            check(outcome, 1, "outcome")?;
            lists.bodies.clear();
            for (at, body) in array(bodies, body_count, "bodies")?.iter().enumerate() {
                lists.bodies.push(body.get().map_err(|why| why.within("body", at))?);
            }
            lists.contacts.clear();
            lists
                .contacts
                .extend(array(contacts, contact_count, "contacts")?.iter().map(Contact::from));
            let resolved = rules.resolve(world, &lists.bodies, &lists.contacts)?;
            lists.queries.clear();
            lists.queries.extend(resolved.queries.iter().map(ShockQuery::from));
            outcome.write(ShockContactOutcome {
                queries: start_of(&lists.queries),
                query_count: lists.queries.len(),
                velocities: start_of(Mirror::of_list(&resolved.velocities)),
                velocity_count: resolved.velocities.len(),
                frozen: start_of(Mirror::of_list(&resolved.frozen)),
                frozen_count: resolved.frozen.len(),
                thawed: start_of(Mirror::of_list(&resolved.thawed)),
                thawed_count: resolved.thawed.len(),
                impacts: start_of(Mirror::of_list(&resolved.impacts)),
                impact_count: resolved.impacts.len(),
            });
            Ok(())
        },
    )
}

/// Call it after each step. It gives the frozen pieces, ascending, whose bodies must be dynamic again before
/// they get their pushes. The list lasts until the world's next such call, restore or load, or until it is
/// destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_contacts_thaw_disturbed(
    world: ShockWorld,
    items: *mut *const ShockObject,
    count: *mut usize,
) -> ShockStatus {
    with_stored_world(world, |StoredWorld { world, contacts, .. }| {
        // The rules give each piece once, so a bad pointer must be found first.
        check(items, 1, "items").and(check(count, 1, "count"))?;
        lend(Mirror::of_list(contacts.thaw_disturbed(world)), items, count)
    })
}

/// Forgets that a piece is frozen, when you have made its body dynamic yourself.
#[unsafe(no_mangle)]
pub extern "C" fn shock_contacts_thaw(world: ShockWorld, object: ShockObject) -> ShockStatus {
    with_stored_world(world, |StoredWorld { world, contacts, .. }| {
        world.scene().graph_of(object.into())?;
        contacts.thaw(object.into());
        Ok(())
    })
}

/// Says whether a piece is frozen, as you need to know after a restore.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_contacts_is_frozen(
    world: ShockWorld,
    object: ShockObject,
    is_frozen: *mut bool,
) -> ShockStatus {
    with_stored_world(world, |StoredWorld { world, contacts, .. }| {
        world.scene().graph_of(object.into())?;
        output!(is_frozen, contacts.is_frozen(object.into()))
    })
}
