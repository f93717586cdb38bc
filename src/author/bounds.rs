//! Axis-aligned boxes, and the search for those that meet.

use glam::DVec3;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::with)
    }

    pub fn around(boxes: impl IntoIterator<Item = Self>) -> Self {
        Self::of(boxes.into_iter().flat_map(|bounds| [bounds.min, bounds.max]))
    }

    pub fn with(self, point: DVec3) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn contains(self, point: DVec3) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    pub fn diagonal(self) -> f64 {
        self.min.distance(self.max)
    }

    /// How far a point in the box may have moved in a few f32 operations.
    pub fn rounding(self) -> f64 {
        self.min.abs().max(self.max.abs()).max_element() * 4.0 * f64::from(f32::EPSILON)
    }

    fn envelope(self) -> AABB<[f64; 3]> {
        AABB::from_corners(self.min.to_array(), self.max.to_array())
    }
}

/// Finds boxes by position. Answers are sorted, so that no result depends on the tree's layout.
pub(super) struct BoundsTree(RTree<GeomWithData<Rectangle<[f64; 3]>, usize>>);

impl BoundsTree {
    pub fn new(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let entry = |(id, bounds): (usize, Bounds)| GeomWithData::new(bounds.envelope().into(), id);
        Self(RTree::bulk_load(boxes.into_iter().enumerate().map(entry).collect()))
    }

    /// Replaces `found` with the positions of the boxes that meet `bounds`, ascending.
    pub fn find(&self, bounds: Bounds, found: &mut Vec<usize>) {
        found.clear();
        let meeting = self.0.locate_in_envelope_intersecting(bounds.envelope());
        found.extend(meeting.map(|entry| entry.data));
        found.sort_unstable();
    }
}

/// The pairs `(a, b)` of boxes that meet, with `a < b`, ascending.
pub(super) fn meeting_pairs(boxes: &[Bounds]) -> Vec<(usize, usize)> {
    let tree = BoundsTree::new(boxes.iter().copied());
    let (mut pairs, mut found) = (Vec::new(), Vec::new());
    for (a, &bounds) in boxes.iter().enumerate() {
        tree.find(bounds, &mut found);
        pairs.extend(found.iter().filter(|&&b| a < b).map(|&b| (a, b)));
    }
    pairs
}
