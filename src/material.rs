//! What things are made of.

use crate::error::{require_non_negative, require_positive};
use crate::{Error, Result};

/// The damage that breaks a bond. Infinity means that none does.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Toughness {
    /// The same for every bond.
    // From 1, so that `None` is 0 and a material that C has zeroed sets nothing.
    PerBond(f32) = 1,
    /// Multiplied by the bond's area in the world, which goes with the square of the object's scale.
    PerArea(f32) = 2,
}

/// What something is made of. A field left unset comes from the next wider level: bond, fragment,
/// object, graph, world. Where none sets it, bonds have no threshold and never break.
///
/// A bond between fragments of two materials has the lower of each strength.
///
/// ```
/// use shockfront::Material;
///
/// let concrete = Material::toughness_per_area(400.0).with_threshold(5.0);
/// assert_eq!(concrete.max_force, None);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
#[repr(C)]
pub struct Material {
    /// A bond breaks when its accumulated damage reaches this.
    pub toughness: Option<Toughness>,
    /// Taken off each hit's damage, so that weak hits never add up.
    pub threshold: Option<f32>,
    /// A bond snaps when a reported force is above this.
    pub max_force: Option<f32>,
    /// Mass for each unit of volume: 1 where none sets it. A bond's is ignored.
    pub density: Option<f32>,
    /// The depth that a unit of world length inside a [solid](crate::Solid) adds to a line: 1 where
    /// none sets it, and infinity stops everything. A bond's is ignored.
    pub resistance: Option<f32>,
    /// One hit of at least this damage crushes a fragment. A bond's is ignored.
    pub crush: Option<f32>,
    /// A number of the game's own, to choose sounds and decals by. Those from 2³¹ up are the presets'.
    /// A bond between two materials has that of the less tough.
    pub id: Option<u32>,
    /// Young's modulus, of which only ratios matter: 1 where none sets it. A bond has the harmonic
    /// mean of its fragments', unless it sets its own.
    pub stiffness: Option<f32>,
    /// The compressive stress above which a bond is overloaded: infinite where none sets it.
    pub compression: Option<f32>,
    /// The tensile stress above which a bond is overloaded: infinite where none sets it.
    pub tension: Option<f32>,
    /// The shear stress above which a bond is overloaded: infinite where none sets it.
    pub shear: Option<f32>,
    /// Multiplies `compression`, `tension` and `shear` throughout an object: 1 where none sets it. A
    /// fragment's or a bond's is ignored.
    pub strength_scale: Option<f32>,
    /// The shear strength that each unit of pressure on a bond adds: 0 where none sets it.
    pub friction: Option<f32>,
}

/// A material, or the part of one that some work needs, as the [resolver](crate::graph::Resolver)
/// takes it from level to level.
pub(crate) trait Property: Copy {
    /// With the fields that a narrower level sets replaced.
    fn with(self, narrower: &Material) -> Self;

    /// That of a bond of this area between two fragments.
    fn between(ends: [Self; 2], area: f32) -> Self;

    #[inline]
    fn under(self, narrower: Option<&Material>) -> Self {
        narrower.map_or(self, |narrower| self.with(narrower))
    }
}

impl Property for Material {
    #[inline]
    fn with(self, narrower: &Material) -> Self {
        narrower.or(self)
    }

    fn between([a, b]: [Self; 2], area: f32) -> Self {
        let mean = || harmonic_mean([a, b].map(|end| end.stiffness.unwrap_or(1.0)));
        Self {
            threshold: a.threshold.zip(b.threshold).map(|(a, b)| a.min(b)),
            max_force: lower(a.max_force, b.max_force),
            stiffness: if a.stiffness == b.stiffness { a.stiffness } else { Some(mean()) },
            compression: lower(a.compression, b.compression),
            tension: lower(a.tension, b.tension),
            shear: lower(a.shear, b.shear),
            friction: a.friction.zip(b.friction).map(|(a, b)| a.min(b)),
            ..less_tough([a, b], area)
        }
    }
}

/// The stiffness of a bond between fragments of these two.
#[inline]
pub(crate) fn harmonic_mean([a, b]: [f32; 2]) -> f32 {
    (2.0 / (1.0 / f64::from(a) + 1.0 / f64::from(b))) as f32
}

/// Of two strengths, where an unset one is infinite.
fn lower(a: Option<f32>, b: Option<f32>) -> Option<f32> {
    a.into_iter().chain(b).reduce(f32::min)
}

fn less_tough([a, b]: [Material; 2], area: f32) -> Material {
    let toughness = |end: &Material| end.toughness_at(area).unwrap_or(f32::INFINITY);
    if toughness(&b) < toughness(&a) { b } else { a }
}

impl Material {
    /// What invulnerability lays over every other level.
    pub(crate) const INVULNERABLE: Self = Self {
        toughness: Some(Toughness::PerBond(f32::INFINITY)),
        threshold: None,
        max_force: Some(f32::INFINITY),
        density: None,
        resistance: None,
        crush: Some(f32::INFINITY),
        id: None,
        stiffness: None,
        compression: Some(f32::INFINITY),
        tension: Some(f32::INFINITY),
        shear: Some(f32::INFINITY),
        strength_scale: None,
        friction: None,
    };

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

    /// Sets [`Self::resistance`].
    #[must_use]
    pub fn with_resistance(self, resistance: f32) -> Self {
        Self { resistance: Some(resistance), ..self }
    }

    /// Sets [`Self::crush`].
    #[must_use]
    pub fn with_crush(self, damage: f32) -> Self {
        Self { crush: Some(damage), ..self }
    }

    /// Sets [`Self::id`].
    #[must_use]
    pub fn with_id(self, id: u32) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Sets [`Self::stiffness`].
    #[must_use]
    pub fn with_stiffness(self, modulus: f32) -> Self {
        Self { stiffness: Some(modulus), ..self }
    }

    /// Sets [`Self::compression`].
    #[must_use]
    pub fn with_compression(self, stress: f32) -> Self {
        Self { compression: Some(stress), ..self }
    }

    /// Sets [`Self::tension`].
    #[must_use]
    pub fn with_tension(self, stress: f32) -> Self {
        Self { tension: Some(stress), ..self }
    }

    /// Sets [`Self::shear`].
    #[must_use]
    pub fn with_shear(self, stress: f32) -> Self {
        Self { shear: Some(stress), ..self }
    }

    /// Sets [`Self::strength_scale`].
    #[must_use]
    pub fn with_strength_scale(self, scale: f32) -> Self {
        Self { strength_scale: Some(scale), ..self }
    }

    /// Sets [`Self::friction`].
    #[must_use]
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction: Some(friction), ..self }
    }

    /// The toughness of a bond of this area, if it sets one.
    pub(crate) fn toughness_at(&self, area: f32) -> Option<f32> {
        self.toughness.map(|toughness| match toughness {
            Toughness::PerArea(damage) if damage.is_finite() => damage * area,
            Toughness::PerArea(damage) | Toughness::PerBond(damage) => damage,
        })
    }

    /// The lowest strengths of these fragments and these (bond, area), with the other fields of the
    /// least tough fragment. `None` if there is no fragment.
    pub(crate) fn weakest(
        fragments: impl Iterator<Item = Self>,
        bonds: impl Iterator<Item = (Self, f32)>,
    ) -> Option<Self> {
        let weaker = |a: Self, b: Self| Self {
            crush: lower(a.crush, b.crush),
            stiffness: less_tough([a, b], 1.0).stiffness,
            ..Self::between([a, b], 1.0)
        };
        let fragment = fragments.reduce(weaker)?;
        let toughness =
            |(bond, area): &(Self, f32)| bond.toughness_at(*area).unwrap_or(f32::INFINITY);
        let bond = bonds.reduce(|a, b| {
            let (Self { toughness, .. }, area) = if toughness(&b) < toughness(&a) { b } else { a };
            (Self { toughness, ..weaker(a.0, b.0) }, area)
        });
        let Self { density, resistance, crush, id, stiffness, strength_scale, .. } = fragment;
        let bond = bond.map_or(fragment, |(bond, _)| bond);
        Some(Self { density, resistance, crush, id, stiffness, strength_scale, ..bond })
    }

    /// Equal for materials that are the same to the bit.
    pub(crate) fn key(&self) -> impl Ord + use<> {
        let Self { toughness, threshold, max_force, resistance, crush, id, .. } = *self;
        let per_area = matches!(toughness, Some(Toughness::PerArea(_)));
        let numbers = [self.toughness_at(1.0), threshold, max_force, resistance, crush];
        (per_area, numbers.map(|number| number.map(f32::to_bits)), self.stress_key(), id)
    }

    /// The bits of the fields that the stress solver reads.
    pub(crate) fn stress_key(&self) -> [Option<u32>; 7] {
        let Self { density, stiffness, compression, tension, shear, .. } = *self;
        [density, stiffness, compression, tension, shear, self.strength_scale, self.friction]
            .map(|number| number.map(f32::to_bits))
    }

    /// Fills the unset fields from a wider level.
    #[inline]
    pub(crate) fn or(self, wider: Self) -> Self {
        Self {
            toughness: self.toughness.or(wider.toughness),
            threshold: self.threshold.or(wider.threshold),
            max_force: self.max_force.or(wider.max_force),
            density: self.density.or(wider.density),
            resistance: self.resistance.or(wider.resistance),
            crush: self.crush.or(wider.crush),
            id: self.id.or(wider.id),
            stiffness: self.stiffness.or(wider.stiffness),
            compression: self.compression.or(wider.compression),
            tension: self.tension.or(wider.tension),
            shear: self.shear.or(wider.shear),
            strength_scale: self.strength_scale.or(wider.strength_scale),
            friction: self.friction.or(wider.friction),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if let Some(Toughness::PerBond(value) | Toughness::PerArea(value)) = self.toughness {
            require_rating("toughness", value)?;
        }
        require_rating("max_force", self.max_force.unwrap_or(0.0))?;
        require_rating("crush", self.crush.unwrap_or(0.0))?;
        require_rating("compression", self.compression.unwrap_or(0.0))?;
        require_rating("tension", self.tension.unwrap_or(0.0))?;
        require_rating("shear", self.shear.unwrap_or(0.0))?;
        require_positive("stiffness", self.stiffness.unwrap_or(1.0))?;
        require_positive("strength_scale", self.strength_scale.unwrap_or(1.0))?;
        require_rating("resistance", self.resistance.unwrap_or(0.0))?;
        require_non_negative("friction", self.friction.unwrap_or(0.0))?;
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
