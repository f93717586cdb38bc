//! Turns bonds into springs and faces, in units that suit single precision.

use super::formulas::{SHEAR, Spring};
use super::matrix::power_below;
use super::parts::{Member, Parts};
use super::progress::MAX_ITERATIONS;
use super::rating::Face;
use crate::math::bounds::Aabb;
use crate::math::vector::{Vec3, cross, dot, per_axis, sub};
use crate::{Section, Unsolved};

/// Lengths are scaled by a power of two, so that the structure's longest side is at least this and
/// under twice it.
pub(super) const SPAN: f64 = 16.0;
/// The least side of a bond, in scaled lengths, so that one with no area acts as a very small one.
const MIN_LENGTH: f32 = 1.0 / (1 << 16) as f32;
/// The greatest side of a section, in scaled lengths.
const MAX_LENGTH: f32 = (1 << 10) as f32;
/// The least ratio of the distance between a bond's centres to its side.
const MIN_DISTANCE: f32 = 1.0 / (1 << 10) as f32;
/// The short side of an evened section, as a share of the distance between its bond's centres.
const THICKENED: f32 = 0.5;
/// A smaller coordinate is rounding error, whose products could be subnormal.
const NEGLIGIBLE: f32 = 1.0 / (1 << 26) as f32;

/// How far the springs' stiffnesses are evened out. A foil, or a stiff part on a hinge of slivers, is
/// beyond single precision as it is. Evened springs share the loads a little differently, but their
/// forces are still in equilibrium, and are rated on the bonds' true faces.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evening {
    #[default]
    None,
    /// Thin sections are thickened.
    Sheets,
    /// Slivers are widened too.
    Slivers,
    /// Every bond is about as stiff as a whole face of its fragments.
    All,
}

impl Evening {
    pub(crate) const IN_ORDER: [Self; 4] = [Self::None, Self::Sheets, Self::Slivers, Self::All];

    /// What to try after a solve has failed.
    pub(crate) fn next(self) -> Option<Self> {
        Self::IN_ORDER.get(self as usize + 1).copied()
    }

    /// The iterations after which a step gives a solve up.
    pub(crate) fn patience(self) -> u32 {
        if self.next().is_some() { 192 } else { MAX_ITERATIONS }
    }

    /// The least ratio of a bond's side to the distance between its centres.
    fn min_side(self) -> f32 {
        match self {
            Self::None | Self::Sheets => 1.0 / (1 << 15) as f32,
            Self::Slivers => 1.0 / 32.0,
            Self::All => 0.5,
        }
    }

    /// The most powers of two between one modulus and the next softer, and between any two.
    fn modulus_range(self) -> [u32; 2] {
        match self {
            Self::None | Self::Sheets => [14, 30],
            Self::Slivers => [10, 14],
            Self::All => [2, 2],
        }
    }
}

/// From the graph's space to the model's.
#[derive(Debug, Clone, Copy)]
pub(super) struct Units {
    origin: Vec3,
    /// A power of two.
    pub per_length: f32,
    /// By a modulus's biased exponent, the one that it has in the model.
    exponents: [u8; 256],
}

/// A bond's face in the model's lengths.
struct Shape {
    /// Zero for a square.
    axis: Vec3,
    sides: [f32; 2],
    area: f32,
}

impl Units {
    pub(super) fn of(parts: &Parts, evening: Evening) -> Result<Self, Unsolved> {
        let points = parts.fragments.iter().map(|fragment| fragment.centre);
        let mut bounds = points.map(Aabb::point).fold(Aabb::EMPTY, Aabb::union);
        let (mut is_used, mut widest) = ([false; 256], 0);
        for member in &parts.members {
            is_used[split_modulus(member.modulus).0] = true;
            // Positive floats sort as their bits do.
            widest = widest.max(member.area.abs().to_bits());
            bounds = bounds.union(Aabb::point(member.centroid));
        }
        let sides = per_axis(|axis| f64::from(bounds.max[axis]) - f64::from(bounds.min[axis]));
        let span = sides.into_iter().fold(f64::from(f32::from_bits(widest)).sqrt(), f64::max);
        let per_length = if span > 0.0 { (SPAN / power_below(span)) as f32 } else { 1.0 };
        if !(per_length * per_length).is_normal() {
            return Err(Unsolved::OutOfRange);
        }
        Ok(Self { origin: bounds.centre(), per_length, exponents: close_gaps(&is_used, evening) })
    }

    #[inline]
    pub(super) fn point(&self, point: Vec3) -> Vec3 {
        sub(point, self.origin).map(|part| flushed(part * self.per_length))
    }

    #[inline]
    fn area(&self, area: f32) -> f32 {
        at_least(area * (self.per_length * self.per_length), MIN_LENGTH * MIN_LENGTH)
    }

    #[inline]
    fn modulus(&self, modulus: f32) -> f32 {
        let (exponent, fraction) = split_modulus(modulus);
        f32::from_bits(u32::from(self.exponents[exponent]) << 23 | fraction)
    }

    /// With no side under `least`.
    #[inline]
    fn shape(&self, area: f32, section: Option<Section>, least: f32) -> Shape {
        let area = at_least(self.area(area), least * least);
        let Some(Section { axis, sides }) = section else {
            return Shape { axis: [0.0; 3], sides: [area.sqrt(); 2], area };
        };
        let (length, least) = (dot(axis, axis).sqrt(), at_least(least, MIN_LENGTH));
        let sides = sides.map(|side| at_least((side * self.per_length).min(MAX_LENGTH), least));
        Shape { axis: axis.map(|part| flushed(part / length)), sides, area }
    }

    #[inline]
    pub(super) fn bond(
        &self,
        parts: &Parts,
        member: &Member,
        evening: Evening,
    ) -> (Spring<f32>, Face<f32>) {
        let [a, b] = member.ends.map(|end| parts.fragments[end as usize].centre);
        let span = sub(b, a).map(|part| part * self.per_length);
        let turn = if dot(span, member.normal) < 0.0 { -1.0 } else { 1.0 };
        let normal @ [nx, ny, nz] = member.normal.map(|part| flushed(part * turn));
        let (distance, section) = (dot(span, span).sqrt(), parts.section(member));
        let shape =
            |evening: Evening| self.shape(member.area, section, distance * evening.min_side());

        let Shape { axis: [u, v, w], sides: [long, short], area } = shape(Evening::None);
        let [compression, tension, shear] = member.strengths;
        let face = [u, v, w, long, short, area, compression, tension, shear, member.friction];

        let Shape { axis, mut sides, area } = shape(evening);
        if evening > Evening::None {
            sides[1] = at_least(sides[1], sides[0].min(distance * THICKENED));
        }
        let stiffness =
            self.modulus(member.modulus) * area / at_least(distance, area.sqrt() * MIN_DISTANCE);
        let [long, short] = sides.map(|side| side * side);
        let bending = stiffness * short / 12.0;
        let twist = stiffness * (SHEAR / 3.0) * short * (long / (long + short)) - bending;
        let stiffer = (stiffness * (long - short) / 12.0).sqrt();
        let [sx, sy, sz] = cross(normal, axis).map(|part| flushed(part) * stiffer);
        let [x, y, z] = self.point(member.centroid);
        ([x, y, z, nx, ny, nz, stiffness, bending, twist, sx, sy, sz], face)
    }
}

/// Its biased exponent, and its fraction.
#[inline]
fn split_modulus(modulus: f32) -> (usize, u32) {
    let bits = at_least(modulus, f32::MIN_POSITIVE).to_bits();
    (usize::from((bits >> 23) as u8), bits & 0x7f_ffff)
}

/// Brings the stiffest modulus to just under 1, and narrows each wide gap below it. Beside a far
/// stiffer part, a soft one carries next to nothing whatever the gap.
fn close_gaps(is_used: &[bool; 256], evening: Evening) -> [u8; 256] {
    const TOP: u32 = 126;
    let ([widest_gap, range], mut exponents) = (evening.modulus_range(), [0; 256]);
    let (mut stiffer, mut depth) = (None, 0);
    for exponent in (0..256).rev().filter(|&exponent| is_used[exponent as usize]) {
        let gap = stiffer.replace(exponent).map_or(0, |stiffer: u32| stiffer - exponent);
        depth = range.min(depth + gap.min(widest_gap));
        exponents[exponent as usize] = (TOP - depth) as u8;
    }
    exponents
}

#[inline]
fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}

#[inline]
fn flushed(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}
