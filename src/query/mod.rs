//! Regions of the world that reach bonds.

mod hitbox;
mod local;
mod ray;

pub use hitbox::Hitbox;
pub(crate) use local::LocalQuery;
pub use ray::Ray;

use crate::error::{require_finite, require_non_negative};
use crate::{Error, ObjectId, Result};

/// How severity falls with distance: 1 up to `min_radius`, then linearly to 0 at `max_radius`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Falloff {
    /// Severity is 1 at this distance and nearer.
    pub min_radius: f32,
    /// Severity is 0 at this distance and further, unless `min_radius` says 1.
    pub max_radius: f32,
}

impl Falloff {
    /// The severity at this distance.
    #[inline]
    pub(crate) fn at(self, distance: f32) -> f32 {
        let Self { min_radius, max_radius } = self;
        if distance <= min_radius {
            1.0
        } else if distance >= max_radius || max_radius <= min_radius {
            0.0
        } else {
            1.0 - (distance - min_radius) / (max_radius - min_radius)
        }
    }
}

/// The shape of a query, in world space.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's sentence names its fields")]
pub enum Region {
    /// Falls off with the distance from `center`.
    Radial { center: [f32; 3], falloff: Falloff },
    /// Falls off with the distance from the segment `a` to `b`.
    Capsule { a: [f32; 3], b: [f32; 3], falloff: Falloff },
    /// Falls off from `origin`, weighted by how squarely a bond faces `direction`.
    Directional { origin: [f32; 3], direction: [f32; 3], falloff: Falloff },
    /// Severity 1 where the line between two bonded fragments crosses the triangle.
    SweptTriangle { corners: [[f32; 3]; 3] },
    /// Severity 1, once, where it crosses the triangle of corners 0 1 2 or that of 0 2 3.
    SweptQuad { corners: [[f32; 3]; 4] },
    /// Falls off along the bonds from the fragment nearest to `point`, walking broken bonds too
    /// unless `stop_at_broken`.
    Spread { point: [f32; 3], falloff: Falloff, stop_at_broken: bool },
    /// Hits each fragment whose solid the segment from `a` to `b` crosses, and its bonds, with what
    /// is left of the query's penetration on entering it.
    Shot { a: [f32; 3], b: [f32; 3] },
}

impl Region {
    /// The ends of what a blast falls off from, and how. They are one point unless it is a capsule.
    #[inline]
    pub(crate) fn axis_and_falloff(&self) -> Option<([f32; 3], [f32; 3], Falloff)> {
        match *self {
            Self::Radial { center: at, falloff }
            | Self::Directional { origin: at, falloff, .. } => Some((at, at, falloff)),
            Self::Capsule { a, b, falloff } => Some((a, b, falloff)),
            _ => None,
        }
    }

    /// The same blast with another falloff.
    pub(crate) fn with_falloff(mut self, new: Falloff) -> Self {
        if let Self::Radial { falloff, .. }
        | Self::Directional { falloff, .. }
        | Self::Capsule { falloff, .. } = &mut self
        {
            *falloff = new;
        }
        self
    }
}

/// A region, and which objects and hits it is about. Numbers are checked when it is evaluated.
///
/// ```
/// use shockfront::Query;
///
/// let grenade = Query::radial([0.0, 1.0, 0.0], 0.5, 4.0).with_damage(80.0).on_layers(0b11);
/// assert_eq!(grenade.object, None);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// Its shape.
    pub region: Region,
    /// The only object that it may touch. A spread must have one.
    pub object: Option<ObjectId>,
    /// It touches objects whose layers share a bit with this mask: all by default.
    pub layers: u32,
    /// Hits with a lower severity are dropped where they are computed: 0 by default.
    pub above: f32,
    /// What a hit of severity 1 deals when the query is used to break things: 1 by default.
    pub damage: f32,
    /// The depth of solids that stops it. With one, a radial, directional or capsule query respects
    /// cover. A shot must have one.
    pub penetration: Option<f32>,
    /// Whether it hits fragments as well as bonds, and so can crush them. A shot always does.
    pub fragments: bool,
    /// How hard it pushes: see [`Self::with_impulse`]. 0 by default.
    pub impulse: f32,
    /// A number of the game's own, which comes back with whatever the query breaks: 0 by default.
    pub tag: u64,
}

impl From<Region> for Query {
    fn from(region: Region) -> Self {
        Self {
            region,
            object: None,
            layers: u32::MAX,
            above: 0.0,
            damage: 1.0,
            penetration: None,
            fragments: false,
            impulse: 0.0,
            tag: 0,
        }
    }
}

impl Query {
    /// A blast: see [`Region::Radial`].
    pub fn radial(center: impl Into<[f32; 3]>, min_radius: f32, max_radius: f32) -> Self {
        Region::Radial { center: center.into(), falloff: Falloff { min_radius, max_radius } }.into()
    }

    /// A beam: see [`Region::Capsule`].
    pub fn capsule(
        a: impl Into<[f32; 3]>,
        b: impl Into<[f32; 3]>,
        min_radius: f32,
        max_radius: f32,
    ) -> Self {
        let falloff = Falloff { min_radius, max_radius };
        Region::Capsule { a: a.into(), b: b.into(), falloff }.into()
    }

    /// A shear or a shaped charge: see [`Region::Directional`].
    pub fn directional(
        origin: impl Into<[f32; 3]>,
        direction: impl Into<[f32; 3]>,
        min_radius: f32,
        max_radius: f32,
    ) -> Self {
        let falloff = Falloff { min_radius, max_radius };
        Region::Directional { origin: origin.into(), direction: direction.into(), falloff }.into()
    }

    /// A blade: see [`Region::SweptTriangle`].
    pub fn swept_triangle(corners: [impl Into<[f32; 3]>; 3]) -> Self {
        Region::SweptTriangle { corners: corners.map(Into::into) }.into()
    }

    /// A blade's sweep between two frames, corners in order round it: see [`Region::SweptQuad`].
    pub fn swept_quad(corners: [impl Into<[f32; 3]>; 4]) -> Self {
        Region::SweptQuad { corners: corners.map(Into::into) }.into()
    }

    /// An impact that travels through one object: see [`Region::Spread`].
    pub fn spread(
        object: ObjectId,
        point: impl Into<[f32; 3]>,
        min_radius: f32,
        max_radius: f32,
    ) -> Self {
        let falloff = Falloff { min_radius, max_radius };
        Self::from(Region::Spread { point: point.into(), falloff, stop_at_broken: false })
            .on_object(object)
    }

    /// A bullet, which stops at this depth of solids: see [`Region::Shot`].
    pub fn shot(a: impl Into<[f32; 3]>, b: impl Into<[f32; 3]>, penetration: f32) -> Self {
        Self::from(Region::Shot { a: a.into(), b: b.into() }).with_penetration(penetration)
    }

    /// Turns cover on. A line's depth is each solid's resistance times the length inside it, and
    /// severity is multiplied by `max(0, 1 - depth / penetration)`.
    #[must_use]
    pub fn with_penetration(self, penetration: f32) -> Self {
        Self { penetration: Some(penetration), ..self }
    }

    /// Also hits fragments, whether or not they have bonds: at their surfaces, or at their centres if
    /// they have no solids. A blade and a spread cannot.
    #[must_use]
    pub fn with_fragments(self) -> Self {
        Self { fragments: true, ..self }
    }

    /// Makes a step report pushes on the loose things that it reaches. For a blast this is the
    /// impulse on a unit of frontal area at severity 1. For a shot it is the momentum, which the solids
    /// that it crosses share by how much of it each stops. A blade and a spread cannot push.
    #[must_use]
    pub fn with_impulse(self, impulse: f32) -> Self {
        Self { impulse, ..self }
    }

    /// Sets [`Self::tag`], for example to the player who fired.
    #[must_use]
    pub fn with_tag(self, tag: u64) -> Self {
        Self { tag, ..self }
    }

    /// Touches this object and no other.
    #[must_use]
    pub fn on_object(self, object: ObjectId) -> Self {
        Self { object: Some(object), ..self }
    }

    /// Touches only objects on one of these layers.
    #[must_use]
    pub fn on_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Keeps only the hits with at least this severity.
    #[must_use]
    pub fn above(self, severity: f32) -> Self {
        Self { above: severity, ..self }
    }

    /// Deals this much at severity 1.
    #[must_use]
    pub fn with_damage(self, damage: f32) -> Self {
        Self { damage, ..self }
    }

    /// Makes a spread neither walk nor hit broken bonds. Other regions do not walk, and ignore it.
    #[must_use]
    pub fn stop_at_broken(mut self) -> Self {
        if let Region::Spread { stop_at_broken, .. } = &mut self.region {
            *stop_at_broken = true;
        }
        self
    }

    #[inline]
    pub(crate) fn is_shot(&self) -> bool {
        matches!(self.region, Region::Shot { .. })
    }

    /// Whether a severity is enough to count.
    #[inline]
    pub(crate) fn is_hit(&self, severity: f32) -> bool {
        severity > 0.0 && severity >= self.above
    }

    /// Whether the severity at fragments is wanted, to list, to crush or to push.
    #[inline]
    pub(crate) fn reaches_fragments(&self) -> bool {
        self.fragments | (self.impulse > 0.0) | self.is_shot()
    }

    /// Whether it needs fragments or solids, and not only bonds.
    #[inline]
    pub(crate) fn needs_bodies(&self) -> bool {
        self.penetration.is_some() | self.reaches_fragments()
    }

    /// The query to apply to fragments. They have no normal, so a directional query becomes radial.
    pub(crate) fn for_fragments(mut self) -> Self {
        if let Region::Directional { origin, falloff, .. } = self.region {
            self.region = Region::Radial { center: origin, falloff };
        }
        self
    }

    fn validate_cover(&self) -> Result<()> {
        require_non_negative("impulse", self.impulse)?;
        require_finite("penetration", self.penetration.as_slice())?;
        let kind = match (self.region, self.penetration) {
            (_, Some(depth)) if depth <= 0.0 => {
                return Err(Error::invalid("penetration", format!("{depth} is not above zero")));
            }
            (Region::Shot { .. }, None) => {
                return Err(Error::invalid("penetration", "a shot needs one"));
            }
            (Region::SweptTriangle { .. } | Region::SweptQuad { .. }, _) => "a blade",
            (Region::Spread { .. }, _) => "a spread",
            _ => return Ok(()),
        };
        let (field, cause) = match self.penetration {
            Some(_) => ("penetration", "sends out no lines, so it cannot have cover"),
            None if self.fragments => ("fragments", "hits only bonds"),
            None => ("impulse", "has no direction to push in"),
        };
        Err(Error::invalid(field, format!("{kind} {cause}")))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.needs_bodies() | (self.impulse != 0.0) {
            self.validate_cover()?;
        }
        require_finite("above", &[self.above])?;
        require_non_negative("damage", self.damage)?;
        let falloff = match &self.region {
            Region::Radial { center, falloff } => {
                require_finite("center", center)?;
                falloff
            }
            Region::Capsule { a, b, falloff } => {
                require_finite("a", a)?;
                require_finite("b", b)?;
                falloff
            }
            Region::Directional { origin, direction, falloff } => {
                require_finite("origin", origin)?;
                require_finite("direction", direction)?;
                falloff
            }
            Region::SweptTriangle { corners } => {
                return require_finite("corners", corners.as_flattened());
            }
            Region::SweptQuad { corners } => {
                return require_finite("corners", corners.as_flattened());
            }
            Region::Shot { a, b } => return require_finite("a", a).and(require_finite("b", b)),
            Region::Spread { point, falloff, .. } => {
                require_finite("point", point)?;
                if self.object.is_none() {
                    return Err(Error::invalid("object", "a spread must name its object"));
                }
                falloff
            }
        };
        require_finite("min_radius", &[falloff.min_radius])?;
        require_finite("max_radius", &[falloff.max_radius])
    }
}
