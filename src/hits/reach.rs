use std::iter::{Copied, Zip};
use std::slice;

use crate::ObjectId;

/// The bonds that one query reached on one object, ascending, each with its severity.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reach<'a> {
    pub(super) query: usize,
    pub(super) object: ObjectId,
    pub(super) bonds: &'a [u32],
    pub(super) severities: &'a [f32],
}

impl<'a> Reach<'a> {
    /// The query's position in its batch.
    pub fn query(self) -> usize {
        self.query
    }

    /// The object.
    pub fn object(self) -> ObjectId {
        self.object
    }

    /// The ids of the bonds.
    pub fn bonds(self) -> &'a [u32] {
        self.bonds
    }

    /// The severity of each of [`Self::bonds`].
    pub fn severities(self) -> &'a [f32] {
        self.severities
    }

    /// Each (bond, severity).
    pub fn iter(self) -> <Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// A bond's severity: 0 if it was not touched.
    pub fn severity(self, bond: u32) -> f32 {
        self.bonds.binary_search(&bond).map_or(0.0, |found| self.severities[found])
    }

    /// The bonds with a severity of `threshold` or more.
    pub fn above(self, threshold: f32) -> impl Iterator<Item = u32> + 'a {
        self.iter().filter(move |&(_, severity)| severity >= threshold).map(|(bond, _)| bond)
    }

    /// The (bond, severity) with the highest severity, and the lowest id on a tie.
    pub fn strongest(self) -> Option<(u32, f32)> {
        self.iter().reduce(|best, next| if next.1 > best.1 { next } else { best })
    }

    /// The number of bonds.
    pub fn len(self) -> usize {
        self.bonds.len()
    }

    /// Whether no bond was touched.
    pub fn is_empty(self) -> bool {
        self.bonds.is_empty()
    }
}

impl<'a> IntoIterator for Reach<'a> {
    type Item = (u32, f32);
    type IntoIter = Zip<Copied<slice::Iter<'a, u32>>, Copied<slice::Iter<'a, f32>>>;

    fn into_iter(self) -> Self::IntoIter {
        self.bonds.iter().copied().zip(self.severities.iter().copied())
    }
}
