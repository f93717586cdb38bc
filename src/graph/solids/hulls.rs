//! A graph's solids as planes, under a tree of boxes.

use std::ops::ControlFlow;

use super::Solid;
use super::joints::{MAX_NEIGHBOURS, share_planes};
use super::planes::{RoundedPlane, blunt, fitted_hull};
use crate::geometry::Face;
use crate::math::bits::ones;
use crate::math::bounds::{Aabb, Bound, EightBoxes, sort_by_place};
use crate::math::stamp::next_stamp;

/// The levels of a tree over 2^32 solids.
const MAX_LEVELS: usize = 11;

/// Planes by component: the points `p` with `dot(normal, p) + offset <= 0`.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct EightPlanes {
    pub normals: [[f32; 8]; 3],
    pub offsets: [f32; 8],
    /// 0 where the solids on both sides have exactly this plane. Otherwise 1: the plane is moved
    /// out past any rounding, so that whatever touches it leaves no gap.
    pub widened: [f32; 8],
}

/// Where to find the planes of one solid.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hull {
    pub fragment: u32,
    /// Its position among the graph's solids as given.
    pub solid: u32,
    /// A position in [`Hulls::planes`].
    first: u32,
    pub plane_count: u32,
}

#[derive(Debug)]
pub(crate) struct Hulls {
    /// Unique in this process: the key of the copy on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    /// The solids, in an order that makes every aligned run of 8, 64, ... compact in space.
    pub hulls: Vec<Hull>,
    planes: Vec<EightPlanes>,
    /// The tree of boxes, leaves first. Hull `i` is in lane `i % 8` of entry `i / 8`. Each further
    /// level holds the entries of the one before in the same way, and the last has a single entry.
    pub levels: Vec<Vec<EightBoxes>>,
    /// Fragment `f` has the hulls `by_fragment[starts[f]..starts[f + 1]]`.
    starts: Vec<u32>,
    by_fragment: Vec<u32>,
}

impl Hulls {
    pub(super) fn new(given: &[Solid], fragments: usize) -> Self {
        let bounds =
            Vec::from_iter(given.iter().map(|solid| Aabb::around(solid.points.iter().copied())));
        let mut solids =
            Vec::from_iter((0..given.len()).map(|id| fitted_hull(&given[id].points, bounds[id])));
        let hull =
            |(solid, &Solid { fragment, .. })| Hull { fragment, solid, first: 0, plane_count: 0 };
        let mut hulls: Vec<_> = (0..).zip(given).map(hull).collect();
        sort_by_place(&mut hulls, |hull| bounds[hull.solid as usize].centre());
        let mut by_fragment: Vec<u32> = (0..hulls.len() as u32).collect();
        by_fragment.sort_by_key(|&at| hulls[at as usize].fragment);
        let start = |id| by_fragment.partition_point(|&at| hulls[at as usize].fragment < id) as u32;
        let mut new = Self {
            stamp: next_stamp(),
            levels: levels(hulls.iter().map(|hull| bounds[hull.solid as usize]).collect()),
            starts: (0..=fragments as u32).map(start).collect(),
            planes: Vec::new(),
            by_fragment,
            hulls,
        };
        let near = |id: usize| Bound::new(bounds[id], 8.0 * solids[id].tolerance as f32);
        let neighbours =
            Vec::from_iter((0..given.len()).map(|id| new.neighbours(id as u32, near(id))));
        let is_shared = share_planes(&mut solids, &neighbours);
        for hull in &mut new.hulls {
            let (id, solid) = (hull.solid as usize, &mut solids[hull.solid as usize]);
            blunt(solid, bounds[id]);
            (hull.first, hull.plane_count) = (new.planes.len() as u32, solid.faces.len() as u32);
            let mut is_shared = is_shared[id].chunks(8);
            let pack = |faces| EightPlanes::new(faces, is_shared.next().unwrap_or_default());
            new.planes.extend(solid.faces.chunks(8).map(pack));
        }
        new
    }

    /// A hull's planes. The lanes past its [count](Hull::plane_count) cut nothing off.
    #[inline]
    pub(crate) fn planes(&self, hull: &Hull) -> &[EightPlanes] {
        &self.planes[hull.first as usize..][..hull.plane_count.div_ceil(8) as usize]
    }

    /// A fragment's solids, as positions in [`Self::hulls`].
    #[inline]
    pub(crate) fn of_fragment(&self, fragment: u32) -> &[u32] {
        let (start, end) = (self.starts[fragment as usize], self.starts[fragment as usize + 1]);
        &self.by_fragment[start as usize..end as usize]
    }

    /// Shows `found` the position of each hull whose boxes, from the top down, all pass `test`,
    /// which gives a bit for each of eight and must fail an empty one.
    #[inline(always)]
    pub(crate) fn search(
        &self,
        mut test: impl FnMut(&EightBoxes) -> u32,
        mut found: impl FnMut(u32) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        // Each level leaves at most seven entries waiting.
        let (mut waiting, mut count) = ([(0_u32, 0_u32); 7 * MAX_LEVELS + 1], 1);
        waiting[0].0 = self.levels.len() as u32 - 1;
        while count > 0 {
            count -= 1;
            let (level, entry) = waiting[count];
            for lane in ones(test(&self.levels[level as usize][entry as usize])) {
                if level == 0 {
                    found(8 * entry + lane)?;
                } else {
                    waiting[count] = (level - 1, 8 * entry + lane);
                    count += 1;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// The solids but for `index` whose boxes `near` touches, ascending; none if there are too many.
    fn neighbours(&self, index: u32, near: Bound) -> Vec<u32> {
        let mut found = Vec::new();
        let touched = |boxes: &EightBoxes| {
            (0..8).fold(0, |bits, lane| bits | u32::from(near.touches(&boxes.get(lane))) << lane)
        };
        let search = self.search(touched, |at| {
            found.extend(Some(self.hulls[at as usize].solid).filter(|&other| other != index));
            if found.len() > MAX_NEIGHBOURS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        found.sort_unstable();
        if search.is_break() { Vec::new() } else { found }
    }
}

impl EightPlanes {
    /// Faces past the end of `is_shared` are not shared.
    fn new(faces: &[Face<RoundedPlane>], is_shared: &[bool]) -> Self {
        let mut new = Self { normals: [[0.0; 8]; 3], offsets: [-1.0; 8], widened: [0.0; 8] };
        for (lane, Face { plane, .. }) in faces.iter().enumerate() {
            (0..3).for_each(|axis| new.normals[axis][lane] = plane.normal[axis]);
            new.offsets[lane] = plane.offset;
            new.widened[lane] = f32::from(is_shared.get(lane) != Some(&true));
        }
        new
    }

    #[inline]
    pub(crate) fn normal(&self, lane: usize) -> [f32; 3] {
        [self.normals[0][lane], self.normals[1][lane], self.normals[2][lane]]
    }
}

fn levels(mut boxes: Vec<Aabb>) -> Vec<Vec<EightBoxes>> {
    let mut levels = Vec::new();
    while levels.is_empty() || boxes.len() > 1 {
        let level: Vec<_> =
            boxes.chunks(8).map(|eight| EightBoxes::of(eight.iter().copied())).collect();
        boxes = level.iter().map(EightBoxes::union).collect();
        levels.push(level);
    }
    levels
}
