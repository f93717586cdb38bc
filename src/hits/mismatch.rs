use std::fmt;

use crate::{Hit, Hits, ObjectId};

/// The first hit on which a backend and the reference disagree. A severity of 0 is no hit.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The query's position in its batch.
    pub query: usize,
    /// The object that has the bond.
    pub object: ObjectId,
    /// The bond's id.
    pub bond: u32,
    /// The reference's severity.
    pub expected: f32,
    /// The backend's severity.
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
        Some(Self { query, object, bond, expected: severity(wanted), actual: severity(got) })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { query, object, bond, expected, actual } = self;
        write!(
            f,
            "query {query}, {object}, bond {bond}: the reference gives {expected} ({:#010x}), \
             the backend gave {actual} ({:#010x})",
            expected.to_bits(),
            actual.to_bits()
        )
    }
}
