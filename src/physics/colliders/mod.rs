//! A graph's solids, merged into fewer hulls wherever their union is convex, and sorted into groups.

mod merge;
mod tree;

use std::ops::Range;

use super::settings::cube_root;
use crate::error::require_id;
use crate::math::bounds::Aabb;
use crate::math::float_mode;
use crate::{Graph, Result};

/// An object with no more hulls than this has them all in one group.
const MAX_UNGROUPED: usize = 32;
/// A loose hull is drawn in by this share of the width of its solids, and by at most a twentieth of its own.
const CLEARANCE: f64 = 0.015;

/// The convex hulls that a physics engine needs for any object or piece of one graph.
///
/// ```
/// use shockfront::{Graph, Solid, physics::Colliders};
///
/// let brick = |id| Solid::cuboid(id, [id as f32, 0.0, 0.0], [id as f32 + 1.0, 1.0, 1.0]);
/// let row = Graph::new([[0.5; 3]; 4], [])?.with_solids((0..4).map(brick))?;
/// let colliders = Colliders::new(&row)?;
/// assert_eq!(colliders.groups(&[0, 1, 2, 3])?[0].hulls.len(), 1);
/// assert_eq!(colliders.groups(&[0, 1, 3])?[0].hulls.len(), 2);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Colliders {
    hulls: Vec<Hull>,
    /// Each before the nodes below it.
    nodes: Vec<Node>,
    /// Fragment `f` has the solids at `places[starts[f]..starts[f + 1]]`, in the order of the tree.
    starts: Vec<u32>,
    places: Vec<u32>,
}

/// One solid, or several whose union is convex.
#[derive(Debug, Clone, PartialEq)]
pub struct Hull {
    points: Vec<[f32; 3]>,
    clearance: f32,
}

/// Hulls that are near each other, for one compound collider.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColliderGroup {
    /// It names the same part of the graph in every object.
    pub id: u32,
    /// Positions in [`Colliders::hulls`].
    pub hulls: Vec<u32>,
}

/// A hull's solids are a range of the tree's order.
#[derive(Debug, Clone)]
struct Node {
    solids: Range<u32>,
    /// The position of the next node that is not below it.
    next: u32,
    group: u32,
}

impl Colliders {
    /// Works them out, which takes about as long as fracturing did. Call it as a level loads, on any thread.
    ///
    /// # Errors
    /// This thread's floating-point mode is not the default.
    pub fn new(graph: &Graph) -> Result<Self> {
        float_mode::require_default()?;
        let tree::Tree { hulls, nodes, order } = tree::build(graph.solids())?;
        let fragment_at = |&place: &u32| graph.solids()[order[place as usize] as usize].fragment;
        let mut places = Vec::from_iter(0..order.len() as u32);
        places.sort_by_key(fragment_at);
        let start = |fragment| places.partition_point(|place| fragment_at(place) < fragment) as u32;
        let starts = (0..=graph.fragments().len() as u32).map(start).collect();
        Ok(Self { hulls, nodes, starts, places })
    }

    /// Every hull that a group can name. Make a shape for each, once.
    pub fn hulls(&self) -> &[Hull] {
        &self.hulls
    }

    /// The hulls that fill exactly the solids of these fragments, in groups of ascending id. After a chip
    /// most groups are as they were: rebuild only those that differ.
    ///
    /// # Errors
    /// The graph has no such fragment.
    pub fn groups(&self, fragments: &[u32]) -> Result<Vec<ColliderGroup>> {
        // At each place, how many of the solids before it are there.
        let mut counts = vec![0_u32; self.places.len() + 1];
        for &fragment in fragments {
            require_id("fragment", fragment, self.starts.len() - 1)?;
            let [start, end] = [fragment, fragment + 1].map(|id| self.starts[id as usize] as usize);
            self.places[start..end].iter().for_each(|&place| counts[place as usize + 1] = 1);
        }
        (1..counts.len()).for_each(|at| counts[at] += counts[at - 1]);

        let (mut found, mut at) = (Vec::new(), 0);
        while let Some(Node { solids, next, .. }) = self.nodes.get(at as usize) {
            let there = counts[solids.end as usize] - counts[solids.start as usize];
            let is_whole = there == solids.end - solids.start;
            found.extend(is_whole.then_some(at));
            at = if is_whole || there == 0 { *next } else { at + 1 };
        }
        let is_small = found.len() <= MAX_UNGROUPED;
        let id = |hull: &u32| if is_small { 0 } else { self.nodes[*hull as usize].group };
        let runs = found.chunk_by(|a, b| id(a) == id(b));
        Ok(runs.map(|run| ColliderGroup { id: id(&run[0]), hulls: run.to_vec() }).collect())
    }
}

impl Hull {
    fn new(points: Vec<[f32; 3]>, volume: f64, solids: usize) -> Self {
        Self { points, clearance: (CLEARANCE * cube_root(volume / solids as f64)) as f32 }
    }

    /// Its corners in the graph's space, for an object that is anchored or unbroken. They leave no gaps.
    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    /// Its corners drawn in a little, for a loose piece, which would otherwise jam in the hole that it leaves.
    pub fn loose_points(&self) -> impl ExactSizeIterator<Item = [f32; 3]> {
        let bounds = Aabb::around(self.points.iter().copied());
        let (middle, half) = (bounds.centre(), bounds.half_extents());
        let scale = half.map(|half| 1.0 - (self.clearance / half).min(0.1));
        let drawn_in = move |point: &[f32; 3]| {
            [0, 1, 2].map(|k| middle[k] + (point[k] - middle[k]) * scale[k])
        };
        self.points.iter().map(drawn_in)
    }
}
