//! Axis-aligned boxes, and the search for those that meet.

use glam::{BVec3, DVec3};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, Envelope, RTree, RTreeObject, SelectionFunction};
use smallvec::SmallVec;

use super::Plane;
use crate::{Error, Result};

/// The pairs of boxes that may meet, for each box. A fracture has about twenty.
const PAIRS_PER_BOX: usize = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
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

    pub fn joined(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn contains(self, point: DVec3) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    pub fn holds(self, other: Self) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    pub fn meets(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|bits| {
            let upper = BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
            DVec3::select(upper, self.max, self.min)
        })
    }

    /// Facing outwards: the low and the high side along x, then along y and z.
    pub fn planes(self) -> impl Iterator<Item = Plane> {
        DVec3::AXES.into_iter().flat_map(move |axis| {
            [Plane { normal: -axis, point: self.min }, Plane { normal: axis, point: self.max }]
        })
    }

    /// The plane that halves its longest side.
    pub fn halving_plane(self) -> Plane {
        let Self { min, max } = self;
        Plane { normal: DVec3::AXES[(max - min).max_position()], point: min.midpoint(max) }
    }

    pub fn diagonal(self) -> f64 {
        self.min.distance(self.max)
    }

    /// How far a point in the box may have moved in a few f32 operations.
    pub fn rounding(self) -> f64 {
        self.min.abs().max(self.max.abs()).max_element() * 4.0 * f64::from(f32::EPSILON)
    }

    /// A share of its diagonal, but never so little that rounding could account for it.
    pub fn slack(self, share: f64) -> f64 {
        (share * self.diagonal()).max(2.0 * self.rounding())
    }

    fn envelope(self) -> AABB<[f64; 3]> {
        AABB::from_corners(self.min.to_array(), self.max.to_array())
    }
}

/// Finds boxes by position. Answers are sorted, so that no result depends on the tree's layout.
pub(crate) struct BoundsTree(RTree<IndexedBox>);

type IndexedBox = GeomWithData<Rectangle<[f64; 3]>, usize>;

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

    /// The positions of the boxes that meet `bounds` and reach below every plane, ascending.
    pub fn find_below(&self, bounds: Bounds, planes: &[Plane]) -> SmallVec<[usize; 16]> {
        let meeting = self.0.locate_with_selection_function(Below(bounds.envelope(), planes));
        let mut found: SmallVec<_> = meeting.map(|entry| entry.data).collect();
        found.sort_unstable();
        found
    }
}

struct Below<'a>(AABB<[f64; 3]>, &'a [Plane]);

impl SelectionFunction<IndexedBox> for Below<'_> {
    fn should_unpack_parent(&self, envelope: &AABB<[f64; 3]>) -> bool {
        let (low, high) = (envelope.lower().into(), envelope.upper().into());
        let lowest = |plane: &Plane| DVec3::select(plane.normal.cmpgt(DVec3::ZERO), low, high);
        self.0.intersects(envelope) && self.1.iter().all(|plane| plane.height(lowest(plane)) <= 0.0)
    }

    fn should_unpack_leaf(&self, entry: &IndexedBox) -> bool {
        self.should_unpack_parent(&entry.envelope())
    }
}

/// The pairs `(a, b)` of boxes that meet, with `a < b`, ascending.
///
/// # Errors
/// There are over `spare` pairs more than so many boxes should have.
pub(crate) fn meeting_pairs(boxes: &[Bounds], spare: usize) -> Result<Vec<(usize, usize)>> {
    let tree = BoundsTree::new(boxes.iter().copied());
    let (mut pairs, mut found) = (Vec::new(), Vec::new());
    let limit = spare + PAIRS_PER_BOX * boxes.len();
    for (a, &bounds) in boxes.iter().enumerate() {
        tree.find(bounds, &mut found);
        pairs.extend(found.iter().filter(|&&b| a < b).map(|&b| (a, b)));
        if pairs.len() > limit {
            let cause = format!(
                "over {limit} pairs of them are in the same place: look for copies, lost positions \
                 or too wide a gap"
            );
            return Err(Error::invalid("pieces", cause));
        }
    }
    Ok(pairs)
}
