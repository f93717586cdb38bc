use std::fmt;

use crate::{Exposure, Hits, ObjectId, RayHit, Reach, ShotPath};

/// What a [`Mismatch`] compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantity {
    /// One hit's severity. A severity of 0 is no hit.
    Severity,
    /// A bond's accumulated damage after a step. Infinity means that it broke.
    Damage,
    /// The severity of a hit on a fragment.
    FragmentSeverity,
    /// How far along a shot or a ray a solid is met. Infinity means that none is.
    Distance,
    /// A part of a bond's force or moment. Where those agree, it is the object's worst utilisation.
    Stress,
    /// How much of a blast reaches a hitbox.
    Exposure,
    /// Where a step leaves a part of an object: -1 if it stays, the lowest fragment of the piece that
    /// takes a fragment, or infinity for a bond that the object loses.
    Island,
    /// A word of a [packed piece](crate::PackedRubble) of rubble. Its slot stands in place of a query.
    Rubble,
}

/// The part of an object on which a [`Mismatch`] was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// A bond, by its id.
    Bond(u32),
    /// A fragment, by its id.
    Fragment(u32),
    /// A hitbox, by its position in its list.
    Hitbox(u32),
}

/// The first hit, or the first bond of a step, on which a backend and the reference disagree.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// What `expected` and `actual` are.
    pub quantity: Quantity,
    /// The query's position in its batch. For damage and islands, the first that came near the object, or 0.
    pub query: usize,
    /// The object that has the element. For a hitbox it is a handle that no scene has.
    pub object: ObjectId,
    /// What differs.
    pub element: Element,
    /// The reference's value.
    pub expected: f32,
    /// The backend's value.
    pub actual: f32,
}

impl Mismatch {
    /// The first difference between two frames' hits, if there is one.
    pub fn between(expected: &Hits, actual: &Hits) -> Option<Self> {
        if expected == actual {
            return None;
        }
        let shots = || {
            expected.shots.iter().zip(&actual.shots).find_map(|(expected, actual)| {
                let entry = |path: &ShotPath, at| path.entries.get(at).copied();
                let entries = (0..expected.entries.len().max(actual.entries.len()))
                    .map(|at| (entry(expected, at), entry(actual, at)));
                let mut points = entries.chain([(expected.stop, actual.stop)]);
                points.find_map(|(wanted, got)| Self::of_ray(expected.query, wanted, got))
            })
        };
        let fragments = || {
            let quantity = Quantity::FragmentSeverity;
            Self::of_reaches(quantity, expected.fragment_reaches(), actual.fragment_reaches())
        };
        let bonds = Self::of_reaches(Quantity::Severity, expected.reaches(), actual.reaches());
        bonds.or_else(fragments).or_else(shots)
    }

    pub(crate) fn of_ray(
        query: usize,
        expected: Option<RayHit>,
        actual: Option<RayHit>,
    ) -> Option<Self> {
        let RayHit { object, fragment, .. } = expected.or(actual).filter(|_| expected != actual)?;
        let [expected, actual] =
            [expected, actual].map(|hit| hit.map_or(f32::INFINITY, |hit| hit.distance));
        let element = Element::Fragment(fragment);
        Some(Self { quantity: Quantity::Distance, query, object, element, expected, actual })
    }

    pub(crate) fn of_exposures(expected: &[Exposure], actual: &[Exposure]) -> Option<Self> {
        let keyed = |it: &Exposure| ((it.query, it.hitbox as u32), it.severity);
        let ((query, hitbox), [expected, actual]) =
            first_difference(expected.iter().map(keyed), actual.iter().map(keyed))?;
        let object = ObjectId::NONE;
        let element = Element::Hitbox(hitbox);
        Some(Self { quantity: Quantity::Exposure, query, object, element, expected, actual })
    }

    fn of_reaches<'a>(
        quantity: Quantity,
        expected: impl Iterator<Item = Reach<'a>>,
        actual: impl Iterator<Item = Reach<'a>>,
    ) -> Option<Self> {
        let keyed = |reach: Reach<'a>| {
            reach.iter().map(move |(id, severity)| ((reach.query(), reach.object(), id), severity))
        };
        let ((query, object, id), [expected, actual]) =
            first_difference(expected.flat_map(keyed), actual.flat_map(keyed))?;
        let element =
            if quantity == Quantity::Severity { Element::Bond(id) } else { Element::Fragment(id) };
        Some(Self { quantity, query, object, element, expected, actual })
    }
}

/// The first key whose severity differs between two ascending lists, and the two severities.
fn first_difference<K: Copy + Ord>(
    mut expected: impl Iterator<Item = (K, f32)>,
    mut actual: impl Iterator<Item = (K, f32)>,
) -> Option<(K, [f32; 2])> {
    let (wanted, got) = std::iter::repeat_with(|| (expected.next(), actual.next()))
        .find(|(wanted, got)| wanted != got || wanted.is_none())?;
    let first = wanted.iter().chain(&got).map(|hit| hit.0).min()?;
    Some((
        first,
        [wanted, got].map(|hit| hit.filter(|hit| hit.0 == first).map_or(0.0, |hit| hit.1)),
    ))
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { quantity, query, object, element, expected, actual } = self;
        match quantity {
            Quantity::Severity | Quantity::FragmentSeverity => {
                write!(f, "query {query}, {object}")?
            }
            Quantity::Exposure => write!(f, "query {query}")?,
            Quantity::Stress => write!(f, "the stress of {object}")?,
            Quantity::Island => write!(f, "the islands of {object}")?,
            Quantity::Rubble => write!(f, "the rubble in slot {query}, from {object}")?,
            Quantity::Damage => write!(f, "the damage of {object}")?,
            Quantity::Distance => write!(f, "the distance along line {query} to {object}")?,
        }
        match element {
            Element::Bond(id) => write!(f, ", bond {id}")?,
            Element::Fragment(id) => write!(f, ", fragment {id}")?,
            Element::Hitbox(index) => write!(f, ", hitbox {index}")?,
        }
        write!(
            f,
            ": the reference gives {expected} ({:#010x}), \
             the backend gave {actual} ({:#010x})",
            expected.to_bits(),
            actual.to_bits()
        )
    }
}
