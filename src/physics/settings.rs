//! What a game can tune about contacts.

use crate::error::require_non_negative;
use crate::{Error, Result};

/// How contacts do harm. The defaults suit metres, kilograms, seconds and the preset materials.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct ContactSettings {
    /// A contact that closes this fast is an impact: 2.5 by default. Infinity turns impacts off.
    pub impact_speed: f32,
    /// So is one at an eighth of that speed with this much energy: 20,000 by default.
    pub impact_energy: f32,
    /// An impact's damage for each square root of its energy: 25 by default.
    pub impact_damage: f32,
    /// The most that it deals: infinite by default.
    pub max_impact_damage: f32,
    /// An impact's reach for each cube root of its energy: 0.05 by default.
    pub impact_reach: f32,
    /// The furthest that it reaches: 1.2 by default.
    pub max_impact_reach: f32,
    /// The energy that a body pays for each unit of toughness that it breaks through: 2 by default.
    /// With infinity, nothing breaks through.
    pub break_energy: f32,
    /// Two bodies that press with less force are no load: 20,000 by default. Infinity turns loads off.
    pub min_load: f32,
    /// A piece that lies still for this long is frozen: 0.75 by default. Infinity freezes none.
    pub freeze_time: f32,
}

impl Default for ContactSettings {
    fn default() -> Self {
        Self {
            impact_speed: 2.5,
            impact_energy: 20_000.0,
            impact_damage: 25.0,
            max_impact_damage: f32::INFINITY,
            impact_reach: 0.05,
            max_impact_reach: 1.2,
            break_energy: 2.0,
            min_load: 20_000.0,
            freeze_time: 0.75,
        }
    }
}

impl ContactSettings {
    pub(super) fn validate(&self) -> Result<()> {
        require_non_negative("impact_damage", self.impact_damage)?;
        require_non_negative("impact_reach", self.impact_reach)?;
        let may_be_infinite = [
            ("impact_speed", self.impact_speed),
            ("impact_energy", self.impact_energy),
            ("max_impact_damage", self.max_impact_damage),
            ("max_impact_reach", self.max_impact_reach),
            ("break_energy", self.break_energy),
            ("min_load", self.min_load),
            ("freeze_time", self.freeze_time),
        ];
        match may_be_infinite.iter().find(|(_, value)| value.is_nan() || *value < 0.0) {
            Some((name, value)) => Err(Error::invalid(name, format!("{value} is not 0 or more"))),
            None => Ok(()),
        }
    }

    /// What an impact of this energy deals.
    pub(super) fn damage(&self, energy: f64) -> f32 {
        let damage = f64::from(self.impact_damage) * energy.sqrt();
        (damage as f32).min(self.max_impact_damage).min(f32::MAX)
    }

    /// How far an impact of this energy reaches.
    pub(super) fn reach(&self, energy: f64) -> f32 {
        let reach = f64::from(self.impact_reach) * cube_root(energy);
        (reach as f32).min(self.max_impact_reach).min(f32::MAX)
    }
}

/// Newton's method, since `cbrt` rounds differently from one platform to the next.
pub(super) fn cube_root(value: f64) -> f64 {
    if value <= 0.0 {
        return 0.0;
    }
    // A third of the exponent is within a few percent.
    let guess = f64::from_bits(value.to_bits() / 3 + (682 << 52));
    (0..5).fold(guess, |root, _| (2.0 * root + value / (root * root)) / 3.0)
}
