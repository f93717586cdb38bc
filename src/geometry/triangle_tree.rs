//! A tree of triangles' boxes, for rays and for the pairs of triangles that may cross.

use std::ops::ControlFlow;

use glam::DVec3;
use smallvec::{SmallVec, smallvec};

use super::Bounds;

const TRIANGLES_PER_LEAF: usize = 4;

pub(crate) struct TriangleTree {
    /// Each is followed by its first child.
    nodes: Vec<Node>,
    /// Each triangle's box and id, leaf by leaf.
    leaves: Vec<(Bounds, u32)>,
}

struct Node {
    bounds: Bounds,
    /// Its share of [`TriangleTree::leaves`].
    span: [u32; 2],
    /// 0 for a leaf.
    second_child: u32,
}

/// How many times `step` it is from `start` to a triangle, if that ray meets it, and 1 if it
/// leaves by it or -1 if it enters. No ray slips between two triangles that share an edge.
pub(crate) fn crossing(corners: [DVec3; 3], start: DVec3, step: DVec3) -> Option<(f64, i64)> {
    let [a, b, c] = corners.map(|corner| corner - start);
    let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|across| across.dot(step) > 0.0);
    if sides[0] != sides[1] || sides[1] != sides[2] {
        return None;
    }
    let normal = (b - a).cross(c - a);
    let steps = a.dot(normal) / step.dot(normal);
    (steps > 0.0 && steps.is_finite()).then_some((steps, if sides[0] { 1 } else { -1 }))
}

impl TriangleTree {
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        let boxes: Vec<Bounds> = triangles.map(Bounds::of).collect();
        let middle =
            |(bounds, id): (&Bounds, u32)| ((bounds.min + bounds.max).as_vec3().into(), id);
        let mut middles: Vec<([f32; 3], u32)> = boxes.iter().zip(0..).map(middle).collect();
        let mut tree = Self { nodes: Vec::new(), leaves: Vec::with_capacity(boxes.len()) };
        tree.add(&mut middles, &boxes);
        tree
    }

    fn add(&mut self, middles: &mut [([f32; 3], u32)], boxes: &[Bounds]) -> Bounds {
        let (id, first) = (self.nodes.len(), self.leaves.len());
        let span = [first, first + middles.len()].map(|at| at as u32);
        self.nodes.push(Node { bounds: Bounds::EMPTY, span, second_child: 0 });
        self.nodes[id].bounds = if middles.len() <= TRIANGLES_PER_LEAF {
            self.leaves.extend(middles.iter().map(|&(_, id)| (boxes[id as usize], id)));
            self.leaves[first..].iter().fold(Bounds::EMPTY, |all, leaf| all.joined(leaf.0))
        } else {
            let samples = middles.iter().step_by(middles.len().div_ceil(32));
            let spread = Bounds::of(samples.map(|&(middle, _)| super::widen(middle)));
            let (axis, half) = ((spread.max - spread.min).max_position(), middles.len() / 2);
            middles.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
            let (low, high) = middles.split_at_mut(half);
            let low = self.add(low, boxes);
            self.nodes[id].second_child = self.nodes.len() as u32;
            low.joined(self.add(high, boxes))
        };
        self.nodes[id].bounds
    }

    fn leaves(&self, node: &Node) -> &[(Bounds, u32)] {
        &self.leaves[node.span[0] as usize..node.span[1] as usize]
    }

    /// Visits each triangle whose box a ray meets, in an order that no result may depend on.
    pub fn along(&self, start: DVec3, step: DVec3, mut visit: impl FnMut(usize)) {
        let inverse = step.map(|x| if x == 0.0 { 1e200 } else { 1.0 / x });
        let meets = |bounds: Bounds| {
            let (low, high) = ((bounds.min - start) * inverse, (bounds.max - start) * inverse);
            low.min(high).max_element().max(0.0) <= low.max(high).min_element() * (1.0 + 1e-12)
        };
        let mut pending: SmallVec<[usize; 64]> = smallvec![0];
        while let Some(id) = pending.pop() {
            let node = &self.nodes[id];
            match node.second_child {
                _ if !meets(node.bounds) => {}
                0 => self.leaves(node).iter().for_each(|leaf| visit(leaf.1 as usize)),
                second => pending.extend([id + 1, second as usize]),
            }
        }
    }

    /// Visits each two triangles whose boxes meet, the lower id first, in no particular order.
    pub fn pairs(&self, mut visit: impl FnMut([u32; 2]) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut pending = vec![(0, 0)];
        while let Some((a, b)) = pending.pop() {
            let (first, second) = (&self.nodes[a], &self.nodes[b]);
            if !first.bounds.meets(second.bounds) {
                continue;
            }
            match (first.second_child as usize, second.second_child as usize) {
                (0, 0) => {
                    for (at, ours) in self.leaves(first).iter().enumerate() {
                        let others = &self.leaves(second)[if a == b { at + 1 } else { 0 }..];
                        for theirs in others.iter().filter(|theirs| ours.0.meets(theirs.0)) {
                            visit([ours.1.min(theirs.1), ours.1.max(theirs.1)])?;
                        }
                    }
                }
                (child, _) if a == b => {
                    pending.extend([(a + 1, a + 1), (a + 1, child), (child, child)])
                }
                (child, _)
                    if child > 0 && self.leaves(first).len() >= self.leaves(second).len() =>
                {
                    pending.extend([(a + 1, b), (child, b)]);
                }
                (_, child) => pending.extend([(a, b + 1), (a, child)]),
            }
        }
        ControlFlow::Continue(())
    }
}
