//! The convex hulls that give fragments a body: what shields, and what shots and rays meet.

mod boxes;
mod hulls;
mod joints;
mod planes;
mod shapes;
#[cfg(all(test, feature = "author"))]
mod tests;
mod tree;

use std::sync::{Arc, OnceLock};

pub(crate) use boxes::{FragmentBox, FragmentBoxes};
pub(crate) use hulls::{EightPlanes, Hull, HullPlanes, Hulls};

use super::Graph;
use crate::error::{require_finite, require_id};
use crate::geometry::is_flat;
use crate::limits::{CEILING, require_within};
use crate::math::bounds::Aabb;
use crate::math::float_mode;
use crate::math::vector::{largest_magnitude, sub};
use crate::{Error, Result};

/// A convex part of a fragment: the hull of some points in the graph's space.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Solid {
    /// The fragment that it belongs to, and moves with.
    pub fragment: u32,
    /// In any order. Those inside the hull make no difference.
    pub points: Vec<[f32; 3]>,
}

impl Solid {
    /// The most points in one solid.
    pub const MAX_POINTS: usize = 4096;
    /// The largest magnitude of a point's coordinate.
    pub const MAX_COORDINATE: f32 = 1e9;

    /// The hull of these points, for this fragment.
    pub fn new(fragment: u32, points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        Self { fragment, points: points.into_iter().map(Into::into).collect() }
    }

    /// The axis-aligned box between two opposite corners, for this fragment.
    pub fn cuboid(
        fragment: u32,
        corner: impl Into<[f32; 3]>,
        opposite: impl Into<[f32; 3]>,
    ) -> Self {
        let ends = [corner.into(), opposite.into()];
        Self::new(fragment, (0..8).map(|at| [0, 1, 2].map(|axis| ends[at >> axis & 1][axis])))
    }

    pub(crate) fn validate(&self, fragments: usize) -> Result<()> {
        require_id("fragment", self.fragment, fragments)?;
        let (count, refuse) = (self.points.len(), |cause| Err(Error::invalid("points", cause)));
        if !(4..=Self::MAX_POINTS).contains(&count) {
            return refuse(format!("there are {count}, and a solid has 4 to {}", Self::MAX_POINTS));
        }
        require_finite("points", self.points.as_flattened())?;
        if let Some(far) =
            self.points.iter().find(|&&p| largest_magnitude(p) > Self::MAX_COORDINATE)
        {
            return refuse(format!("{far:?} is beyond {:e}", Self::MAX_COORDINATE));
        }
        if is_flat(&self.points) {
            return refuse(
                "they lie in one plane, so the solid is flat: give it a thickness".into(),
            );
        }
        Ok(())
    }
}

/// A graph's solids, of which there is at least one.
#[derive(Debug)]
pub(crate) struct Solids {
    given: Arc<[Solid]>,
    pub bounds: Aabb,
    /// The box round each fragment's solids; empty if it has none.
    pub fragment_bounds: Vec<Aabb>,
    /// The furthest, along any axis, that a solid reaches from its fragment's centre.
    pub overhang: f32,
    hulls: OnceLock<Hulls>,
}

impl Solids {
    fn new(given: Vec<Solid>, centres: &[[f32; 3]]) -> Self {
        let (mut fragment_bounds, mut overhang) = (vec![Aabb::EMPTY; centres.len()], 0.0_f32);
        for Solid { fragment, points } in &given {
            let (bounds, centre) =
                (Aabb::around(points.iter().copied()), centres[*fragment as usize]);
            fragment_bounds[*fragment as usize] = bounds.union(fragment_bounds[*fragment as usize]);
            for corner in [bounds.min, bounds.max] {
                overhang = overhang.max(largest_magnitude(sub(corner, centre)));
            }
        }
        let bounds = fragment_bounds.iter().copied().fold(Aabb::EMPTY, Aabb::union);
        Self { given: given.into(), bounds, fragment_bounds, overhang, hulls: OnceLock::new() }
    }

    /// The largest magnitude of a coordinate.
    #[inline]
    pub(crate) fn size(&self) -> f32 {
        largest_magnitude(self.bounds.min).max(largest_magnitude(self.bounds.max))
    }

    /// Their tree is built at the first call, so that a game without cover never pays for it.
    #[inline]
    pub(crate) fn hulls(&self) -> &Hulls {
        self.hulls.get_or_init(|| Hulls::new(Arc::clone(&self.given), self.fragment_bounds.len()))
    }
}

impl Graph {
    /// Gives fragments convex solids, in place of any that they had. A fragment may have several, or
    /// none. A graph of solids and no bonds is level geometry: it shields, and has nothing to break.
    ///
    /// # Errors
    /// A solid's fragment does not exist, or its points are fewer than 4, more than
    /// [`Solid::MAX_POINTS`], in one plane, not finite, or beyond [`Solid::MAX_COORDINATE`].
    pub fn with_solids(self, solids: impl IntoIterator<Item = Solid>) -> Result<Self> {
        float_mode::require_default()?;
        let given: Vec<Solid> = solids.into_iter().collect();
        require_within("solids", given.len(), CEILING)?;
        for (index, solid) in given.iter().enumerate() {
            solid
                .validate(self.fragments().len())
                .map_err(|e| e.within(format!("solid {index}")))?;
        }
        let solids = (!given.is_empty()).then(|| Arc::new(Solids::new(given, self.fragments())));
        let boxes =
            solids.as_ref().map(|solids| Arc::new(FragmentBoxes::new(&self.layout, solids)));
        Ok(Self { solids, boxes, extended_solids: Arc::default(), ..self })
    }

    /// Works out now, for every solid, what the first query with cover, shot or ray to come near it would
    /// otherwise wait for. It changes no result. Call it while a level loads, on any thread.
    ///
    /// # Errors
    /// This thread's floating-point mode is not the default.
    pub fn prepare_cover(&self) -> Result<()> {
        float_mode::require_default()?;
        if let Some(solids) = &self.solids {
            solids.hulls().all().for_each(|hull| _ = solids.hulls().planes(hull));
        }
        if let Some(boxes) = &self.boxes {
            (0..self.fragments().len() as u32).for_each(|fragment| _ = boxes.of(fragment));
        }
        self.layout.centre_graph();
        Ok(())
    }

    /// The solids, in the order they were given.
    pub fn solids(&self) -> &[Solid] {
        self.solids.as_ref().map_or(&[], |solids| &solids.given)
    }
}
