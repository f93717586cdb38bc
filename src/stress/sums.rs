//! The one order of a solve's long sums, which has two levels so that a device can share them out.
//!
//! Term `i` is added to partial sum `i` modulo their number. Each group of partial sums is halved down
//! to one, and then the groups' sums are added in the same way, as the terms of a single group.

use super::layout::{LANES, Row};

/// The partial sums in a group.
pub(crate) const GROUP: usize = 128;
/// A solve has a group for each so many of its springs.
const SPRINGS_PER_GROUP: usize = 4 * GROUP;

pub(crate) fn group_count(springs: usize) -> usize {
    springs.div_ceil(SPRINGS_PER_GROUP).max(1)
}

/// A sum that is being taken. It is zero between sums.
#[derive(Debug, Default)]
pub(crate) struct LongSum {
    partials: Vec<Row>,
    next: usize,
}

impl LongSum {
    pub(super) fn prepare(&mut self, springs: usize) {
        self.partials.resize(group_count(springs) * (GROUP / LANES), Row::default());
    }

    /// Adds the next eight terms.
    #[inline(always)]
    pub(crate) fn add(&mut self, terms: Row) {
        self.partials[self.next].add(&terms);
        self.next = if self.next + 1 == self.partials.len() { 0 } else { self.next + 1 };
    }

    #[inline(always)]
    pub(crate) fn take_total(&mut self) -> f32 {
        let (groups, mut totals) = (bytemuck::cast_slice_mut(&mut self.partials), [0.0; GROUP]);
        for (at, group) in groups.as_chunks_mut().0.iter_mut().enumerate() {
            totals[at % GROUP] += halved(std::mem::replace(group, [0.0; GROUP]));
        }
        self.next = 0;
        halved(totals)
    }
}

/// Adds the upper half to the lower, until one sum is left.
#[inline(always)]
fn halved(mut partials: [f32; GROUP]) -> f32 {
    for half in [64, 32, 16, 8, 4, 2, 1] {
        let (lower, upper) = partials.split_at_mut(half);
        lower.iter_mut().zip(upper).for_each(|(sum, more)| *sum += *more);
    }
    partials[0]
}
