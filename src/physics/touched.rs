//! Which of an object's fragments a contact touches. A merged collider cannot say.

use super::pair::narrow;
use super::settings::cube_root;
use crate::graph::Resolver;
use crate::math::bounds::Aabb;
use crate::math::wide::{Wide, advance, cross, dot, length, sub, widen};
use crate::scene::Object;
use crate::{Graph, ObjectId, World};

/// An object with more fragments than this is searched from the nearest centre.
const MAX_SCANNED: usize = 128;
/// In metres: how near a fragment comes to an area that touches it.
const MAX_GAP: f64 = 0.02;
/// In metres: how far a fragment reaches into that area, so that a floor is not part of its wall.
const MIN_OVERLAP: f64 = 0.01;
/// Only so many of an area's corners are used for its edges.
const MAX_CORNERS: usize = 8;

/// An object, as contacts see it.
pub(super) struct Touched<'a> {
    pub id: ObjectId,
    pub object: &'a Object,
    pub graph: &'a Graph,
    pub anchors: &'a [u32],
    pub materials: Resolver,
}

impl<'a> Touched<'a> {
    pub(super) fn new(world: &'a World, id: ObjectId) -> Option<Self> {
        let scene = world.scene();
        let (object, graph) = scene.object_and_graph(id).ok()?;
        let (anchors, materials) = (scene.anchors(object, graph), scene.resolver(object));
        Some(Self { id, object, graph, anchors, materials })
    }

    pub(super) fn has_bonds(&self) -> bool {
        !self.object.fragment_set.is_lone() && !self.graph.bonds().is_empty()
    }

    /// Whether it has finer fragments to break into.
    pub(super) fn may_shatter(&self) -> bool {
        let mut fragments = self.object.fragment_set.fragment_ids(&self.graph.layout);
        fragments.any(|id| !self.graph.finer_fragments(id).is_empty())
    }

    pub(super) fn scale(&self) -> f64 {
        self.object.placement.scale.into()
    }

    /// In world space, or zero if the graph has no volumes.
    pub(super) fn volume(&self, fragment: u32) -> f64 {
        let volume = self.graph.volumes().map_or(0.0, |all| all[fragment as usize]);
        f64::from(volume) * self.scale() * self.scale() * self.scale()
    }

    /// The area of a face of a cube of a fragment's volume.
    pub(super) fn cross_section(&self, fragment: u32) -> Option<f64> {
        let side = cube_root(self.volume(fragment));
        self.graph.volumes().map(|_| side * side)
    }

    fn bounds(&self, fragment: u32) -> Aabb {
        let of_solids =
            self.graph.solids.as_ref().map(|all| all.fragment_bounds[fragment as usize]);
        let center = || Aabb::point(self.graph.fragments()[fragment as usize]);
        of_solids.filter(|bounds| bounds.min[0] <= bounds.max[0]).unwrap_or_else(center)
    }

    /// The fragment whose box is nearest to a world-space point, and of those the nearest centre.
    pub(super) fn fragment_at(&self, point: Wide) -> Option<u32> {
        let (set, layout) = (&self.object.fragment_set, &*self.graph.layout);
        let local = self.object.placement.to_local(narrow(point));
        let distance = |id: u32| {
            let Aabb { min, max } = self.bounds(id);
            let nearest = [0, 1, 2].map(|axis| local[axis].max(min[axis]).min(max[axis]));
            let from = |other| length(sub(widen(other), widen(local)));
            from(nearest) + from(layout.fragments[id as usize]) / 1024.0
        };
        let nearest = |ids: &mut dyn Iterator<Item = u32>| {
            ids.map(|id| (distance(id), id)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
        };
        if set.subgraph(layout).is_none_or(|subgraph| subgraph.fragment_count() <= MAX_SCANNED) {
            return nearest(&mut set.fragment_ids(layout));
        }
        // The nearest centre may be a small neighbour's, such as a pane's.
        let start = layout.nearest_fragment(local, |id| set.has_fragment(id))?;
        (0..2).try_fold(start, |best, _| {
            let around = layout.adjacency.of(best).iter().map(|edge| edge.neighbour);
            nearest(&mut around.filter(|&id| set.has_fragment(id)).chain([best]))
        })
    }

    /// Adds the fragments under the area that some world-space corners outline, given the way in.
    pub(super) fn add_fragments_under(
        &self,
        corners: &[Wide],
        inwards: Wide,
        found: &mut Vec<u32>,
    ) {
        let share = 1.0 / corners.len() as f64;
        let middle = corners.iter().fold([0.0; 3], |sum, &corner| advance(sum, corner, share));
        found.extend(self.fragment_at(advance(middle, inwards, MIN_OVERLAP / 8.0)));

        let placement = &self.object.placement;
        let (gap, overlap) = (MAX_GAP / self.scale(), MIN_OVERLAP / self.scale());
        let local = Vec::from_iter(corners.iter().map(|&at| placement.to_local(narrow(at))));
        let around = Aabb::around(local.iter().copied()).grown(gap as f32);
        let inwards = widen(placement.unrotate(narrow(inwards)));
        let range = |axis: Wide| {
            let along = local.iter().map(|&corner| dot(widen(corner), axis));
            along.fold([f64::MAX, f64::MIN], |[low, high], at| [low.min(at), high.max(at)])
        };
        // Every two corners may be an edge, which spares finding their hull.
        let mut slabs = Vec::new();
        for (at, &a) in local.iter().enumerate().take(MAX_CORNERS) {
            for across in local[..at].iter().map(|&b| cross(sub(widen(a), widen(b)), inwards)) {
                if length(across) > overlap {
                    let axis = across.map(|part| part / length(across));
                    let [low, high] = range(axis);
                    let inset = overlap.min((high - low) / 2.0);
                    slabs.push((axis, [low + inset, high - inset]));
                }
            }
        }
        if slabs.is_empty() {
            return;
        }
        let [low, high] = range(inwards);
        slabs.push((inwards, [low + overlap / 8.0, high + gap]));
        let is_under = |&id: &u32| {
            let bounds = self.bounds(id);
            let (center, half) = (widen(bounds.centre()), widen(bounds.half_extents()));
            let is_within = |&(axis, [low, high]): &(Wide, [f64; 2])| {
                let (at, reach) = (dot(center, axis), dot(half, axis.map(f64::abs)));
                at + reach >= low && at - reach <= high
            };
            (0..3).all(|k| bounds.max[k] >= around.min[k] && bounds.min[k] <= around.max[k])
                && slabs.iter().all(is_within)
        };
        found.extend(self.object.fragment_set.fragment_ids(&self.graph.layout).filter(is_under));
    }
}
