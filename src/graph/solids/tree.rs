//! A tree of the boxes round a graph's solids.

use std::ops::ControlFlow;

use super::Solid;
use crate::math::bits::ones;
use crate::math::bounds::{Aabb, EightBoxes, sort_by_place};

/// The levels of a tree over 2^32 solids.
const MAX_LEVELS: usize = 11;

#[derive(Debug)]
pub(crate) struct SolidTree {
    /// Positions among the solids as given, in an order that makes every aligned run of 8, 64, ...
    /// compact in space. A solid's position here is its place.
    pub(super) solids: Vec<u32>,
    /// Leaves first. Place `i` is in lane `i % 8` of entry `i / 8`. Each further level holds the entries
    /// of the one before in the same way, and the last has a single entry.
    levels: Vec<Vec<EightBoxes>>,
}

impl SolidTree {
    pub(super) fn new(given: &[Solid]) -> Self {
        let bounds =
            Vec::from_iter(given.iter().map(|solid| Aabb::around(solid.points.iter().copied())));
        let mut centres = Vec::from_iter((0..).zip(bounds.iter().map(Aabb::centre)));
        sort_by_place(&mut centres, |&(_, centre)| centre);
        let solids: Vec<u32> = centres.into_iter().map(|(solid, _)| solid).collect();
        let mut boxes = Vec::from_iter(solids.iter().map(|&solid| bounds[solid as usize]));
        let mut levels = Vec::new();
        while levels.is_empty() || boxes.len() > 1 {
            let level: Vec<_> =
                boxes.chunks(8).map(|eight| EightBoxes::of(eight.iter().copied())).collect();
            boxes = level.iter().map(EightBoxes::union).collect();
            levels.push(level);
        }
        Self { solids, levels }
    }

    pub(super) fn bounds(&self) -> Aabb {
        self.levels[self.levels.len() - 1][0].union()
    }

    /// Round the solid at this place.
    pub(crate) fn bounds_at(&self, place: usize) -> Aabb {
        self.levels[0][place / 8].get(place % 8)
    }

    /// Shows `found` each place whose boxes, from the top down, all pass `test`, which gives a bit for
    /// each of eight and must fail an empty one.
    #[inline(always)]
    pub(crate) fn search(
        &self,
        test: impl FnMut(&EightBoxes) -> u32,
        found: impl FnMut(u32) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.search_level(0, test, found)
    }

    /// [`Self::search`] for the positions of the boxes on one of its levels.
    #[inline(always)]
    pub(crate) fn search_level(
        &self,
        lowest: u32,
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
                if level == lowest {
                    found(8 * entry + lane)?;
                } else {
                    waiting[count] = (level - 1, 8 * entry + lane);
                    count += 1;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Each solid that is [near](are_near) a box, with its own, ascending; `None` if there are over `most`.
    pub(super) fn near(&self, bounds: &Aabb, margin: f32, most: usize) -> Option<Vec<(u32, Aabb)>> {
        let mut found = Vec::new();
        let touched = |boxes: &EightBoxes| {
            let is_near = |lane| are_near(bounds, &boxes.get(lane), margin);
            (0..8).fold(0, |bits, lane| bits | u32::from(is_near(lane)) << lane)
        };
        let search = self.search(touched, |place| {
            let place = place as usize;
            found.push((self.solids[place], self.bounds_at(place)));
            if found.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        found.sort_unstable_by_key(|&(solid, _)| solid);
        search.is_continue().then_some(found)
    }
}

/// Whether two boxes are within `margin` along every axis. It rounds the same in either order.
pub(super) fn are_near(a: &Aabb, b: &Aabb, margin: f32) -> bool {
    (0..3).all(|axis| a.min[axis] - b.max[axis] <= margin && b.min[axis] - a.max[axis] <= margin)
}
