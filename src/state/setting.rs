//! Everything that a caller can set. A call and a packet both say it this way.

use std::sync::Arc;

use super::{Budget, StressSettings};
use crate::error::{require_finite, require_non_negative, require_positive};
use crate::{GraphId, Material, ObjectId, Result, RubbleSettings};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Setting {
    Material(Material),
    Budget(Budget),
    Gravity(Option<[f32; 3]>),
    Stress(StressSettings),
    TimeStep(f32),
    Rubble(Option<RubbleSettings>),
    GraphMaterial(GraphId, Material),
    Object(ObjectId, ObjectSetting),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ObjectSetting {
    Material(Material),
    BondMaterial(u32, Material),
    Anchors(Arc<[u32]>),
    Layers(u32),
    Invulnerable(bool),
    UserData(u64),
}

/// Of two settings with the same key, the later replaces the earlier.
pub(super) type SettingKey = (u8, u64, u32);

impl Setting {
    /// The number that a packet gives its kind.
    pub(crate) fn kind(&self) -> u8 {
        match self {
            Self::Material(_) => 0,
            Self::Budget(_) => 1,
            Self::Gravity(_) => 2,
            Self::Stress(_) => 3,
            Self::GraphMaterial(..) => 4,
            Self::Object(_, ObjectSetting::Material(_)) => 5,
            Self::Object(_, ObjectSetting::BondMaterial(..)) => 6,
            Self::Object(_, ObjectSetting::Anchors(_)) => 7,
            Self::Object(_, ObjectSetting::Layers(_)) => 8,
            Self::Object(_, ObjectSetting::Invulnerable(_)) => 9,
            Self::Object(_, ObjectSetting::UserData(_)) => 10,
            Self::TimeStep(_) => 11,
            Self::Rubble(_) => 12,
        }
    }

    pub(super) fn key(&self) -> SettingKey {
        let (handle, bond) = match *self {
            Self::GraphMaterial(graph, _) => (graph.to_bits(), 0),
            Self::Object(object, ObjectSetting::BondMaterial(bond, _)) => (object.to_bits(), bond),
            Self::Object(object, _) => (object.to_bits(), 0),
            _ => (0, 0),
        };
        (self.kind(), handle, bond)
    }

    /// Whether a step in flight has its own copy of what this replaces, so that it need not wait.
    pub(crate) fn is_captured_by_step(&self) -> bool {
        matches!(
            self,
            Self::Budget(_)
                | Self::Stress(_)
                | Self::TimeStep(_)
                | Self::Object(_, ObjectSetting::Layers(_))
        )
    }

    /// Checks its numbers.
    pub(crate) fn validate(&self) -> Result<()> {
        match self {
            Self::Material(material)
            | Self::GraphMaterial(_, material)
            | Self::Object(
                _,
                ObjectSetting::Material(material) | ObjectSetting::BondMaterial(_, material),
            ) => material.validate(),
            Self::Budget(budget) => require_non_negative("min_volume", budget.min_volume),
            Self::Gravity(gravity) => require_finite("gravity", &gravity.unwrap_or_default()),
            Self::Stress(settings) => settings.validate(),
            Self::TimeStep(seconds) => require_positive("time_step", *seconds),
            Self::Rubble(Some(settings)) => settings.validate(),
            Self::Rubble(None) | Self::Object(..) => Ok(()),
        }
    }
}
