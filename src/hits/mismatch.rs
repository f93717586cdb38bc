use std::fmt;

use crate::{Hit, Hits, ObjectId};

/// What a [`Mismatch`] compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantity {
    /// One hit's severity. A severity of 0 is no hit.
    Severity,
    /// A bond's accumulated damage after a step. Infinity means that it broke.
    Damage,
}

/// The first hit, or the first bond of a step, on which a backend and the reference disagree.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// What `expected` and `actual` are.
    pub quantity: Quantity,
    /// The query's position in its batch. For damage, the first that came near the object, or 0.
    pub query: usize,
    /// The object that has the bond.
    pub object: ObjectId,
    /// The bond's id.
    pub bond: u32,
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
        let (mut expected, mut actual) = (expected.iter(), actual.iter());
        let (wanted, got) = std::iter::repeat_with(|| (expected.next(), actual.next()))
            .find(|(wanted, got)| wanted != got || wanted.is_none())?;
        let key = |hit: &Hit| (hit.query, hit.object, hit.bond);
        let first = wanted.iter().chain(&got).map(key).min()?;
        let severity =
            |hit: Option<Hit>| hit.filter(|hit| key(hit) == first).map_or(0.0, |hit| hit.severity);
        let (query, object, bond) = first;
        let (expected, actual) = (severity(wanted), severity(got));
        Some(Self { quantity: Quantity::Severity, query, object, bond, expected, actual })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { quantity, query, object, bond, expected, actual } = self;
        match quantity {
            Quantity::Severity => write!(f, "query {query}, ")?,
            Quantity::Damage => f.write_str("the damage of ")?,
        }
        write!(
            f,
            "{object}, bond {bond}: the reference gives {expected} ({:#010x}), \
             the backend gave {actual} ({:#010x})",
            expected.to_bits(),
            actual.to_bits()
        )
    }
}
