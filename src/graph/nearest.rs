//! Finds the fragment whose centre is nearest a point, without looking at them all.

use crate::math::bounds::{Aabb, sort_by_place};
use crate::math::vector::{Vec3, per_axis, wide_distance};

const LEAF: usize = 8;

/// A binary tree of boxes round the fragments' centres. Node `n` has the children `2n` and `2n + 1`.
#[derive(Debug)]
pub(super) struct CentreTree {
    centres: Vec<(u32, Vec3)>,
    /// The second half are the leaves. `None` where there is no centre.
    boxes: Vec<Option<Aabb>>,
}

impl CentreTree {
    pub(super) fn new(centres: &[Vec3]) -> Self {
        let mut centres: Vec<_> = (0..).zip(centres.iter().copied()).collect();
        sort_by_place(&mut centres, |&(_, centre)| centre);
        let leaves = centres.len().div_ceil(LEAF).next_power_of_two();
        let mut boxes = vec![None; 2 * leaves];
        for (bounds, leaf) in boxes[leaves..].iter_mut().zip(centres.chunks(LEAF)) {
            *bounds = Some(Aabb::around(leaf.iter().map(|&(_, centre)| centre)));
        }
        for node in (1..leaves).rev() {
            boxes[node] = boxes[2 * node..][..2].iter().flatten().copied().reduce(Aabb::union);
        }
        Self { centres, boxes }
    }

    /// Of the fragments that are `wanted`; the lowest on a tie.
    pub(super) fn nearest(&self, point: Vec3, wanted: impl Fn(u32) -> bool) -> Option<u32> {
        let mut best = None;
        self.search(1, point, &wanted, &mut best);
        best.map(|(_, id)| id)
    }

    fn search(
        &self,
        node: usize,
        point: Vec3,
        wanted: &impl Fn(u32) -> bool,
        best: &mut Option<(f64, u32)>,
    ) {
        if let Some(leaf) = node.checked_sub(self.boxes.len() / 2) {
            for &(id, centre) in self.centres.iter().skip(leaf * LEAF).take(LEAF) {
                let found = (wide_distance(centre, point), id);
                if best.is_none_or(|best| found < best) && wanted(id) {
                    *best = Some(found);
                }
            }
            return;
        }
        let gap = |bounds: Aabb| {
            wide_distance(
                per_axis(|axis| point[axis].clamp(bounds.min[axis], bounds.max[axis])),
                point,
            )
        };
        let mut children =
            [2 * node, 2 * node + 1].map(|child| (self.boxes[child].map(gap), child));
        if children[1].0 < children[0].0 {
            children.reverse();
        }
        for (gap, child) in children {
            if gap.is_some_and(|gap| best.is_none_or(|(least, _)| gap <= least)) {
                self.search(child, point, wanted, best);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Random;

    #[test]
    fn it_finds_what_a_search_of_every_centre_does() {
        let random = &mut Random::new(1);
        for count in [0, 1, 8, 9, 100, 1000] {
            // Whole numbers, so that there are ties.
            let mut point = || per_axis(|_| random.below(12) as f32);
            let centres: Vec<_> = (0..count).map(|_| point()).collect();
            let tree = CentreTree::new(&centres);
            for every in 1..50 {
                let (point, wanted) = (point(), |id: u32| id % every == every / 2);
                let distance = |id: &u32| wide_distance(centres[*id as usize], point);
                let all = (0..count).filter(|&id| wanted(id));
                assert_eq!(
                    tree.nearest(point, wanted),
                    all.min_by(|a, b| distance(a).total_cmp(&distance(b)))
                );
            }
        }
    }
}
