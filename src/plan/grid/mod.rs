//! A coarse grid over blasts that crowd a scene.
//!
//! Where every object meets several blasts, a search of the tree mostly finds the same objects again. So a
//! job lists no pairs for those blasts. It has each object's cells, and whichever backend deals the damage
//! matches the two.

mod counts;
mod masks;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use counts::BlastCounts;
use masks::BlastMasks;
pub(super) use search::list_objects;

use super::reach;
use crate::Query;
use crate::math::bounds::{Aabb, Bound};

/// Cells along each of the grid's two axes.
const SIDE: usize = 128;
/// A device tests each blast against each object, in one invocation.
const MAX_BLASTS: usize = 8192;

/// A rectangle of cells. Its bytes are what `match.wgsl` reads, and each has its top bit free.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Cells {
    first: [u8; 2],
    last: [u8; 2],
}

/// An object's cells, and how many of the grid's blasts have one of them.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct GridPlace {
    pub cells: Cells,
    pub blasts: u32,
}

/// It is empty unless the step's blasts crowd the scene.
#[derive(Debug, Clone, Default)]
pub(crate) struct BlastGrid {
    /// Positions in the job, ascending. The next two lists are in the same order.
    pub queries: Vec<u32>,
    pub cells: Vec<Cells>,
    bounds: Vec<Bound>,
    /// Those of every blast in it.
    layers: u32,
    pub mean_radius: f32,
    extent: Extent,
    masks: BlastMasks,
}

/// The box round the blasts. The cells divide its two longest sides.
#[derive(Debug, Clone, Copy)]
struct Extent {
    bounds: Aabb,
    axes: [usize; 2],
    cells_per_length: [f32; 2],
}

impl Cells {
    pub(crate) fn to_bits(self) -> u32 {
        u32::from_le_bytes([self.first[0], self.first[1], self.last[0], self.last[1]])
    }

    pub(super) fn from_bits(bits: u32) -> Self {
        let [a, b, c, d] = bits.to_le_bytes();
        Self { first: [a, b], last: [c, d] }
    }

    fn overlap(self, other: Self) -> bool {
        (0..2).all(|axis| {
            self.first[axis] <= other.last[axis] && other.first[axis] <= self.last[axis]
        })
    }

    fn count(self) -> usize {
        (0..2).map(|axis| (self.first[axis]..=self.last[axis]).len()).product()
    }
}

impl Default for Extent {
    fn default() -> Self {
        Self::new(Aabb::EMPTY)
    }
}

impl Extent {
    fn new(bounds: Aabb) -> Self {
        let (half, mut axes) = (bounds.half_extents(), [0, 1, 2]);
        axes.sort_by(|&a, &b| half[b].total_cmp(&half[a]));
        let axes = [axes[0], axes[1]];
        Self { bounds, axes, cells_per_length: axes.map(|axis| 0.5 * SIDE as f32 / half[axis]) }
    }

    /// A cell never falls as its coordinate rises, however that rounds, so boxes that meet share one.
    #[inline]
    fn cells_of(&self, bounds: &Aabb) -> Cells {
        let cell = |point: [f32; 3]| {
            [0, 1].map(|side| {
                let along = point[self.axes[side]] - self.bounds.min[self.axes[side]];
                ((along * self.cells_per_length[side]) as u8).min(SIDE as u8 - 1)
            })
        };
        Cells { first: cell(bounds.min), last: cell(bounds.max) }
    }
}

impl BlastGrid {
    pub(crate) fn is_empty(&self) -> bool {
        self.queries.is_empty()
    }

    /// Keeps the buffers.
    pub(crate) fn clear(&mut self) {
        self.queries.clear();
        self.cells.clear();
        self.bounds.clear();
        self.masks.clear();
    }

    pub(crate) fn bytes(&self) -> usize {
        let Self { queries, cells, bounds, masks, .. } = self;
        size_of_val(&queries[..])
            + size_of_val(&cells[..])
            + size_of_val(&bounds[..])
            + masks.bytes()
    }

    /// Replaces its blasts with those of a batch that need nothing but a formula, and are on the layers
    /// that most of them are. [`Self::index`] must follow.
    pub(crate) fn lay(&mut self, batch: &[Query]) {
        self.clear();
        self.layers =
            majority(batch.iter().filter(|query| is_open(query)).map(|query| query.layers));
        for (number, query) in (0..).zip(batch).filter(|(_, query)| is_open(query)) {
            let whole = |a: Bound, b: Bound| Bound { core: a.core.union(b.core), ..a };
            if query.layers == self.layers {
                self.queries.push(number);
                self.bounds.extend(reach::bounds(&query.region).reduce(whole));
            }
            if self.queries.len() > MAX_BLASTS {
                return self.clear();
            }
        }
        let boxes = || self.bounds.iter().map(Bound::outer_box);
        self.extent = Extent::new(boxes().fold(Aabb::EMPTY, Aabb::union));
        self.cells.extend(boxes().map(|bounds| self.extent.cells_of(&bounds)));
        let radii = self.bounds.iter().map(|bound| bound.radius_squared.sqrt());
        self.mean_radius = radii.sum::<f32>() / self.bounds.len() as f32;
    }

    /// Readies it for [`Self::find_blasts`].
    pub(crate) fn index(&mut self) {
        self.masks.fill(&self.cells);
    }

    /// Whether a query of its batch is in it.
    #[inline]
    pub(super) fn has(&self, query: &Query) -> bool {
        !self.is_empty() && query.layers == self.layers && is_open(query)
    }

    /// The cells of an object with this box in the world, unless no blast can reach it.
    #[inline]
    pub(crate) fn cells_of(&self, bounds: &Aabb, layers: u32) -> Option<Cells> {
        let Aabb { min, max } = bounds.intersection(self.extent.bounds);
        let is_inside =
            (0..3).fold(layers & self.layers != 0, |all, at| all & (min[at] <= max[at]));
        is_inside.then(|| self.extent.cells_of(bounds))
    }

    /// Replaces `found` with the blasts that touch an object's box in the world, ascending.
    #[inline]
    pub(crate) fn find_blasts(&self, place: GridPlace, bounds: &Aabb, found: &mut Vec<u32>) {
        self.masks.list(place, found);
        // With no branch, as nothing predicts which of them miss.
        let mut count = 0;
        for at in 0..found.len() {
            let blast = found[at] as usize;
            found[count] = self.queries[blast];
            count += usize::from(self.bounds[blast].touches(bounds));
        }
        found.truncate(count);
    }
}

/// Whether it is a blast with no cover that may reach any object.
#[inline]
fn is_open(query: &Query) -> bool {
    query.region.axis_and_falloff().is_some()
        && query.penetration.is_none()
        && query.object.is_none()
}

/// The value that over half of these have, if there is one, and otherwise any of them.
fn majority(values: impl Iterator<Item = u32>) -> u32 {
    let vote = |(leader, lead): (u32, usize), value| match lead {
        0 => (value, 1),
        _ => (leader, if value == leader { lead + 1 } else { lead - 1 }),
    };
    values.fold((0, 0), vote).0
}
