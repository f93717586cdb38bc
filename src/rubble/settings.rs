//! What a game can set of its rubble.

use crate::error::{require_finite, require_non_negative, require_positive};
use crate::{Error, Result};

/// How a world simulates its debris. The defaults suit masonry, in metres and seconds.
///
/// ```
/// # use shockfront::{Backend, Budget, Engine, RubbleSettings, World};
/// # let mut world = World::new(Engine::new(Backend::Cpu)?);
/// world.set_budget(Budget::default().with_min_fragments(8))?;
/// world.set_rubble(Some(RubbleSettings::default().with_ground(0.0)))?;
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct RubbleSettings {
    /// Past this many pieces, the oldest and smallest fade: 100,000 by default.
    pub capacity: u32,
    /// The width of the columns in which pieces meet solids and heaps: 0.125 by default.
    pub cell: f32,
    /// Without it, rubble has the world's gravity, or else 9.81 down the y axis.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub gravity: Option<[f32; 3]>,
    /// The height of an endless level floor, if there is one besides the objects' solids.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub ground: Option<f32>,
    /// Rubble meets the objects and the blasts on these layers: all by default.
    pub layers: u32,
    /// The coefficient of friction on solids, up to 2: 0.6 by default.
    pub friction: f32,
    /// The share of its speed that a piece bounces back with, up to 1: 0.25 by default.
    pub restitution: f32,
    /// The steepest slope of a heap as rise over run, from 0.1 to 2: 0.7 by default.
    pub repose: f32,
    /// The greatest speed of a new piece's [burst](crate::Piece::burst_velocity): 1 by default.
    pub burst: f32,
    /// A [landing](crate::World::rubble_landings) is at this speed or more: 3 by default. It
    /// shatters a piece that has [finer fragments](crate::Graph::with_finer).
    pub landing_speed: f32,
}

impl Default for RubbleSettings {
    fn default() -> Self {
        Self {
            capacity: 100_000,
            cell: 0.125,
            gravity: None,
            ground: None,
            layers: u32::MAX,
            friction: 0.6,
            restitution: 0.25,
            repose: 0.7,
            burst: 1.0,
            landing_speed: 3.0,
        }
    }
}

impl RubbleSettings {
    /// The greatest [capacity](Self::capacity), which fits one storage buffer of WebGPU's.
    pub const MAX_CAPACITY: u32 = 2_000_000;

    /// Sets [`Self::capacity`].
    #[must_use]
    pub fn with_capacity(self, capacity: u32) -> Self {
        Self { capacity, ..self }
    }

    /// Sets [`Self::cell`].
    #[must_use]
    pub fn with_cell(self, cell: f32) -> Self {
        Self { cell, ..self }
    }

    /// Sets [`Self::gravity`].
    #[must_use]
    pub fn with_gravity(self, gravity: impl Into<[f32; 3]>) -> Self {
        Self { gravity: Some(gravity.into()), ..self }
    }

    /// Sets [`Self::ground`].
    #[must_use]
    pub fn with_ground(self, height: f32) -> Self {
        Self { ground: Some(height), ..self }
    }

    /// Sets [`Self::layers`].
    #[must_use]
    pub fn on_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Sets [`Self::friction`].
    #[must_use]
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// Sets [`Self::restitution`].
    #[must_use]
    pub fn with_restitution(self, restitution: f32) -> Self {
        Self { restitution, ..self }
    }

    /// Sets [`Self::repose`].
    #[must_use]
    pub fn with_repose(self, repose: f32) -> Self {
        Self { repose, ..self }
    }

    /// Sets [`Self::burst`].
    #[must_use]
    pub fn with_burst(self, burst: f32) -> Self {
        Self { burst, ..self }
    }

    /// Sets [`Self::landing_speed`].
    #[must_use]
    pub fn with_landing_speed(self, landing_speed: f32) -> Self {
        Self { landing_speed, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let require_between = |field, value: f32, least: f32, most: f32| {
            let cause = || Error::invalid(field, format!("{value} is not from {least} to {most}"));
            (least..=most).contains(&value).then_some(()).ok_or_else(cause)
        };
        let checks = [
            require_between("capacity", self.capacity as f32, 1.0, Self::MAX_CAPACITY as f32),
            require_between("cell", self.cell, 1e-4, 1e4),
            require_finite("gravity", &self.gravity.unwrap_or_default()),
            require_finite("ground", self.ground.as_slice()),
            require_between("friction", self.friction, 0.0, 2.0),
            require_between("restitution", self.restitution, 0.0, 1.0),
            require_between("repose", self.repose, 0.1, 2.0),
            require_non_negative("burst", self.burst),
            require_positive("landing_speed", self.landing_speed),
        ];
        checks.into_iter().collect::<Result<()>>().map_err(|error| error.within("rubble"))
    }
}
