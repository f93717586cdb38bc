use crate::error::require_non_negative;
use crate::{Error, Result};

/// The damage that breaks a bond. Infinity means that none does.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Toughness {
    /// The same for every bond.
    PerBond(f32),
    /// Multiplied by the bond's area in its graph, whatever the object's scale.
    PerArea(f32),
}

/// How strong bonds are. A field left unset comes from the next wider level: bond, object, graph,
/// world. Where none sets it, bonds have no threshold and never break.
///
/// ```
/// use shockfront::Material;
///
/// let concrete = Material::toughness_per_area(400.0).with_threshold(5.0);
/// assert_eq!(concrete.max_force, None);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct Material {
    /// A bond breaks when its accumulated damage reaches this.
    pub toughness: Option<Toughness>,
    /// Taken off each hit's damage, so that weak hits never add up.
    pub threshold: Option<f32>,
    /// A bond snaps when a reported force is above this.
    pub max_force: Option<f32>,
    /// Mass for each unit of volume: 1 where none sets it. A bond's is ignored.
    pub density: Option<f32>,
}

impl Material {
    /// Sets [`Toughness::PerBond`] and nothing else.
    pub fn toughness(damage: f32) -> Self {
        Self { toughness: Some(Toughness::PerBond(damage)), ..Self::default() }
    }

    /// Sets [`Toughness::PerArea`] and nothing else.
    pub fn toughness_per_area(damage: f32) -> Self {
        Self { toughness: Some(Toughness::PerArea(damage)), ..Self::default() }
    }

    /// Sets [`Self::threshold`].
    #[must_use]
    pub fn with_threshold(self, damage: f32) -> Self {
        Self { threshold: Some(damage), ..self }
    }

    /// Sets [`Self::max_force`].
    #[must_use]
    pub fn with_max_force(self, force: f32) -> Self {
        Self { max_force: Some(force), ..self }
    }

    /// Sets [`Self::density`].
    #[must_use]
    pub fn with_density(self, density: f32) -> Self {
        Self { density: Some(density), ..self }
    }

    /// Fills the unset fields from a wider level.
    pub(crate) fn or(self, wider: Self) -> Self {
        Self {
            toughness: self.toughness.or(wider.toughness),
            threshold: self.threshold.or(wider.threshold),
            max_force: self.max_force.or(wider.max_force),
            density: self.density.or(wider.density),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if let Some(Toughness::PerBond(value) | Toughness::PerArea(value)) = self.toughness {
            require_rating("toughness", value)?;
        }
        require_rating("max_force", self.max_force.unwrap_or(0.0))?;
        require_non_negative("density", self.density.unwrap_or(0.0))?;
        require_non_negative("threshold", self.threshold.unwrap_or(0.0))
    }
}

/// Zero or more, infinity included.
pub(crate) fn require_rating(field: &str, value: f32) -> Result<()> {
    if value >= 0.0 {
        return Ok(());
    }
    Err(Error::invalid(field, format!("{value} is not zero or more")))
}
