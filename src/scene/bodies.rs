//! A second broadphase, of every object with its solids: for cover, rays and hits on fragments.
//!
//! Lone fragments and level geometry have no bond to hit, and would only slow the first. This one
//! is not built until a frame needs it.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use super::{FragmentSet, Object, Scene};
use crate::Graph;
use crate::arena::SlotList;
use crate::math::bounds::Aabb;
use crate::math::tree::BoxTree;

/// Up to this many fragments, going through them beats a search of their graph.
pub(crate) const FEW_FRAGMENTS: usize = 16;
/// As a share of a graph's size and of a line's length: more than cover widens any solid by.
pub(crate) const SOLID_ERROR: f32 = 1.0 / 512.0;

#[derive(Debug, Clone, Default)]
pub(crate) struct BodyTree {
    pub tree: BoxTree,
    is_built: bool,
    /// The slots that have changed since the last search.
    changed: SlotList,
}

#[derive(Debug, Default)]
pub(super) struct Bodies(RwLock<BodyTree>);

impl Bodies {
    /// Notes that a slot's object is new, gone or different.
    #[inline]
    pub(super) fn mark(&mut self, slots: impl IntoIterator<Item = u32>) {
        let bodies = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        if bodies.is_built {
            slots.into_iter().for_each(|slot| bodies.changed.mark(slot as usize));
        }
    }

    fn read(&self) -> RwLockReadGuard<'_, BodyTree> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Bodies {
    fn clone(&self) -> Self {
        Self(RwLock::new(self.read().clone()))
    }
}

impl Scene {
    /// Up to date. Any number of threads can search it at once.
    pub(crate) fn body_tree(&self) -> RwLockReadGuard<'_, BodyTree> {
        if let Some(bodies) =
            Some(self.bodies.read()).filter(|bodies| bodies.is_built && bodies.changed.is_empty())
        {
            return bodies;
        }
        let mut guard = self.bodies.0.write().unwrap_or_else(PoisonError::into_inner);
        let BodyTree { tree, is_built, changed } = &mut *guard;
        if !std::mem::replace(is_built, true) {
            self.objects.iter().for_each(|(key, _)| changed.mark(key.index as usize));
        }
        changed.drain(|slot| {
            let object = self.objects.at(slot).map(|(_, object)| object);
            match object.and_then(|object| {
                Some((object, object.body_bounds(self.graph(object.graph).ok()?)?))
            }) {
                Some((object, bounds)) => {
                    tree.place(slot, object.placement.world_bounds(&bounds), object.layers)
                }
                None => tree.remove(slot),
            }
        });
        tree.refresh();
        drop(guard);
        self.bodies.read()
    }
}

impl Object {
    /// Round its fragments' centres and their solids, in its graph's space.
    fn body_bounds(&self, graph: &Graph) -> Option<Aabb> {
        let centres = self.centre_bounds(graph);
        let solids = self.solid_bounds(graph).zip(graph.solids.as_ref());
        let solids = solids.map(|(bounds, all)| bounds.grown(all.size().max(1e-3) * SOLID_ERROR));
        (!graph.fragments().is_empty())
            .then(|| solids.map_or(centres, |solids| solids.union(centres)))
    }

    /// Round its fragments' centres, in its graph's space.
    pub(crate) fn centre_bounds(&self, graph: &Graph) -> Aabb {
        match &self.fragment_set {
            FragmentSet::Whole => graph.layout.bounds,
            FragmentSet::Fragment(only) => Aabb::point(graph.fragments()[*only as usize]),
            FragmentSet::Subgraph(subgraph) => subgraph.bounds,
        }
    }

    /// Round its solids, in its graph's space; `None` if it surely has none.
    pub(crate) fn solid_bounds(&self, graph: &Graph) -> Option<Aabb> {
        let solids = graph.solids.as_deref()?;
        let bounds = match &self.fragment_set {
            FragmentSet::Whole => solids.bounds,
            FragmentSet::Subgraph(subgraph) if subgraph.fragment_count() > FEW_FRAGMENTS => {
                subgraph.bounds.grown(solids.overhang * 1.001).intersection(solids.bounds)
            }
            few => {
                let boxes =
                    few.fragment_ids(&graph.layout).map(|id| solids.fragment_bounds[id as usize]);
                boxes.fold(Aabb::EMPTY, Aabb::union)
            }
        };
        (0..3).all(|axis| bounds.min[axis] <= bounds.max[axis]).then_some(bounds)
    }
}
