//! The rules for contacts, in the order in which they apply.

use super::impact::{Blow, Blows, Dealing, Impact, Verdict};
use super::input::{Body, Contact, Velocity};
use super::loads::{Load, Loads};
use super::pair::{Pair, limit_squeezed, narrow};
use super::rest::Rest;
use super::settings::ContactSettings;
use crate::math::float_mode;
use crate::math::wide::{Wide, advance, sub, widen};
use crate::{Error, ObjectId, Query, Result, World};

/// Turns each physics step's contacts into damage, loads and crushing.
///
/// It remembers the last tenth of a second, and which pieces are frozen. That is no part of a world's
/// state: clone it beside a snapshot, or start a new one and thaw every piece.
#[derive(Debug, Clone, Default)]
pub struct Contacts {
    settings: ContactSettings,
    blows: Blows,
    loads: Loads,
    rest: Rest,
    outcome: Outcome,
    thawed: Vec<ObjectId>,
}

/// What a game must do about a physics step's contacts.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Add these to the world's next step. The shots among them deal nothing, and only throw fragments.
    pub queries: Vec<Query>,
    /// Give these bodies these velocities now, so that their pieces inherit them. They ascend by body.
    pub velocities: Vec<FollowThrough>,
    /// Make these objects' bodies fixed.
    pub frozen: Vec<ObjectId>,
    /// Make these objects' bodies dynamic again.
    pub thawed: Vec<ObjectId>,
    /// The hard contacts, for effects.
    pub impacts: Vec<Impact>,
}

/// A body that the solver stopped against something that has given way.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct FollowThrough {
    /// Its position in the list of bodies.
    pub body: u32,
    /// What it goes on with.
    pub velocity: Velocity,
}

impl Contacts {
    /// Those in force.
    pub fn settings(&self) -> ContactSettings {
        self.settings
    }

    /// Sets how later contacts do harm.
    ///
    /// # Errors
    /// A setting is negative or NaN, or `impact_damage` or `impact_reach` is infinite.
    pub fn set_settings(&mut self, settings: ContactSettings) -> Result<()> {
        settings.validate()?;
        self.settings = settings;
        Ok(())
    }

    /// Takes the contacts of a physics step of the world's [time step](World::time_step), those of sleeping
    /// bodies included. Call it once the objects have been moved, and before the world's next step, which
    /// gets the loads and the crushing. Without gravity there are neither.
    ///
    /// # Errors
    /// A number is not finite, a mass or an impulse is negative, a normal is not of unit length, a contact
    /// names a missing body, or a step is in flight. Nothing is then changed.
    pub fn resolve(
        &mut self,
        world: &mut World,
        bodies: &[Body],
        contacts: &[Contact],
    ) -> Result<&Outcome> {
        validate(world, bodies, contacts)?;
        let Self { settings, blows, loads, rest, outcome, .. } = self;
        let Outcome { queries, velocities, frozen, thawed, impacts } = outcome;
        _ = (queries.clear(), velocities.clear(), frozen.clear(), thawed.clear(), impacts.clear());
        let step = world.time_step();
        let fall = widen(world.gravity().unwrap_or_default()).map(|part| part * f64::from(step));
        let mut pairs = Pair::all(world, bodies, contacts);
        limit_squeezed(&mut pairs, bodies, fall);
        blows.age(step);
        loads.fade(world);

        // For each body, the impulse that it gets back and all that it took.
        let mut impulses = vec![[0.0; 2]; bodies.len()];
        for pair in &mut pairs {
            let verdict = if let Some(piece) = rest.knocked(pair, bodies, fall) {
                // The two meet again in the next step, when both can move.
                thawed.push(piece);
                Verdict { returned: 1.0, borne: 0.0 }
            } else if let Some(blow) = Blow::of(pair).filter(|blow| blow.is_hard(settings)) {
                Dealing { world, settings, bodies, blows, queries, impacts }.deal(pair, blow)?
            } else {
                Verdict { returned: 0.0, borne: 1.0 }
            };
            let impulse = pair.impulse();
            for body in pair.bodies {
                impulses[body] =
                    [impulses[body][0] + verdict.returned * impulse, impulses[body][1] + impulse];
            }
            pair.scale_impulses(verdict.borne);
        }
        thawed.retain(|&piece| rest.thaw(piece));
        for (at, (body, [returned, taken])) in (0..).zip(bodies.iter().zip(impulses)) {
            if body.is_dynamic() && returned > 0.0 {
                velocities.push(FollowThrough {
                    body: at,
                    velocity: going_on(body, returned / taken, fall),
                });
            }
        }

        if world.gravity().is_some() {
            let mut all = rest.loads(world);
            for pair in &pairs {
                if loads.is_heavy(world, pair.key(bodies), pair.impulse(), settings.min_load) {
                    all.extend((0..2).flat_map(|side| Load::on(world, pair, side)));
                }
            }
            all.iter().try_for_each(|load| loads.apply(world, load))?;
        }
        rest.freeze(world, settings, (bodies, &pairs), frozen);
        Ok(outcome)
    }

    /// Call it after each of the world's steps. It gives the frozen pieces, ascending, that must be dynamic
    /// again: those that were pushed, broken or moved, and those whose supports have moved or gone.
    pub fn thaw_disturbed(&mut self, world: &World) -> &[ObjectId] {
        self.thawed.clear();
        self.rest.thaw_disturbed(world, &mut self.thawed);
        &self.thawed
    }

    /// Forgets that a piece is frozen, for a game that has made it dynamic itself.
    pub fn thaw(&mut self, object: ObjectId) {
        self.rest.thaw(object);
    }

    /// Whether a piece is frozen.
    pub fn is_frozen(&self, object: ObjectId) -> bool {
        self.rest.is_frozen(object)
    }
}

fn validate(world: &World, bodies: &[Body], contacts: &[Contact]) -> Result<()> {
    float_mode::require_default()?;
    if world.has_step_in_flight() {
        return Err(Error::StepInFlight);
    }
    for (at, body) in bodies.iter().enumerate() {
        body.validate().map_err(|error| error.within(format!("body {at}")))?;
    }
    for (at, contact) in contacts.iter().enumerate() {
        contact.validate(bodies.len()).map_err(|error| error.within(format!("contact {at}")))?;
    }
    Ok(())
}

/// The velocity that is a share of the way back to what a body would have had with no contacts.
fn going_on(body: &Body, share: f64, fall: Wide) -> Velocity {
    let towards = |from, to: Wide| narrow(advance(widen(from), sub(to, widen(from)), share));
    Velocity {
        linear: towards(body.after.linear, advance(widen(body.before.linear), fall, 1.0)),
        angular: towards(body.after.angular, widen(body.before.angular)),
    }
}
