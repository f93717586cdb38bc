//! What a game can tune.

use std::time::Duration;

use bevy::prelude::*;
use shockfront::physics::ContactSettings;

/// How contacts do harm and how long debris stays. The defaults suit metres, kilograms and the preset materials.
#[derive(Resource, Reflect, Debug, Clone, PartialEq)]
#[reflect(Resource, Default, Debug, Clone)]
#[non_exhaustive]
pub struct DestructionSettings {
    /// Contacts that close more slowly deal no damage: 2.5 m/s by default. Infinity turns impacts off.
    pub impact_speed: f32,
    /// A contact at an eighth of that speed is an impact too, if it has this much energy: 20 kJ by default.
    pub impact_energy: f32,
    /// An impact's damage for each square root of a joule: 25 by default.
    pub impact_damage: f32,
    /// An impact's reach for each cube root of a joule: 0.05 m by default.
    pub impact_reach: f32,
    /// The furthest that an impact reaches: 1.2 m by default.
    pub max_impact_reach: f32,
    /// What a body pays for each unit of toughness that it breaks through: 2 J by default. With infinity none does.
    pub break_energy: f32,
    /// Two bodies that press on each other with less force are no load: 20 kN by default. Infinity turns loads off.
    pub min_load: f32,
    /// A piece that lies still for this long is [`Frozen`](crate::Frozen): 0.75 s by default. Infinity freezes none.
    pub freeze_time: f32,
    /// A loose piece with less volume is [`Debris`](crate::Debris): 0 by default, so that none is.
    pub debris_volume: f32,
    /// How long new debris stays: 10 s by default.
    pub debris_lifetime: Duration,
    /// The most debris at once: 1,000 by default. What has the least time left goes first.
    pub max_debris: usize,
    /// A loose piece of any size is despawned when it falls below this height: -1,000 m by default.
    pub min_height: f32,
    /// Whether to write [`BondBroken`](crate::BondBroken), which costs time for each break: true by default.
    pub reports_bonds: bool,
    /// The same for [`BondCracked`](crate::BondCracked), which also costs a server traffic: true by default.
    pub reports_cracks: bool,
    /// A structure whose worst bond bears this share of its strength gives a [`Creak`](crate::Creak): 0.75 by default.
    pub creak_utilisation: f32,
    /// The most that one step's weapons add to the speed of an ordinary body: 30 m/s by default.
    pub max_push_speed: f32,
    /// Whether a frame waits for the models of new destructibles, as a test or a replay may need: false by default.
    pub waits_for_models: bool,
}

impl Default for DestructionSettings {
    fn default() -> Self {
        let contacts = ContactSettings::default();
        Self {
            impact_speed: contacts.impact_speed,
            impact_energy: contacts.impact_energy,
            impact_damage: contacts.impact_damage,
            impact_reach: contacts.impact_reach,
            max_impact_reach: contacts.max_impact_reach,
            break_energy: contacts.break_energy,
            min_load: contacts.min_load,
            freeze_time: contacts.freeze_time,
            debris_volume: 0.0,
            debris_lifetime: Duration::from_secs(10),
            max_debris: 1000,
            min_height: -1000.0,
            reports_bonds: true,
            reports_cracks: true,
            creak_utilisation: 0.75,
            max_push_speed: 30.0,
            waits_for_models: false,
        }
    }
}

impl DestructionSettings {
    pub(crate) fn contacts(&self) -> ContactSettings {
        let mut rules = ContactSettings::default();
        (rules.impact_speed, rules.impact_energy) = (self.impact_speed, self.impact_energy);
        (rules.impact_damage, rules.break_energy) = (self.impact_damage, self.break_energy);
        (rules.impact_reach, rules.max_impact_reach) = (self.impact_reach, self.max_impact_reach);
        (rules.min_load, rules.freeze_time) = (self.min_load, self.freeze_time);
        rules
    }
}
