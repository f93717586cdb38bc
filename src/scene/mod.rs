//! Graphs placed in the world as objects.

mod bodies;
mod graphs;
mod object;
mod overrides;
mod placement;
mod records;
mod totals;

use std::fmt;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use bodies::Bodies;
pub(crate) use bodies::{FEW_FRAGMENTS, SOLID_ERROR};
pub(crate) use graphs::{SharedGraph, link_levels};
pub(crate) use object::{FragmentSet, Object};
pub(crate) use placement::PLACEMENT_ERROR;
pub use placement::Placement;
use records::NO_RECORD;
pub(crate) use records::{Record, Records};
use totals::Totals;

use crate::arena::Arena;
use crate::handles::FamilyId;
use crate::limits::{CEILING, require_within};
use crate::math::bounds::Aabb;
use crate::math::tree::BoxTree;
use crate::{Error, Graph, GraphId, Limits, Material, ObjectId, Result};

/// Graphs, and the objects that place them in the world. Change it freely between frames.
///
/// ```
/// use shockfront::{Graph, Placement, Scene};
///
/// let mut scene = Scene::new();
/// let rock = scene.add_graph(Graph::new([[0.0, 0.0, 0.0]], [])?)?;
/// let object = scene.add_object(rock, Placement::at([4.0, 0.0, 0.0]))?;
/// scene.move_object(object, Placement::at([5.0, 0.0, 0.0]).with_scale(2.0))?;
/// scene.remove_object(object)?;
/// assert!(scene.placement(object).is_err());
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Default)]
pub struct Scene {
    pub(crate) graphs: Arena<SharedGraph>,
    pub(crate) objects: Arena<Object>,
    /// Brought up to date by the next frame that has a query, which only borrows the scene.
    tree: RwLock<BoxTree>,
    bodies: Bodies,
    pub(crate) records: Records,
    /// The widest level of material.
    pub(crate) material: Material,
    limits: Limits,
    totals: Totals,
}

impl Scene {
    /// An empty scene with the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty scene with these limits, which also bound each frame evaluated on it.
    pub fn with_limits(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Places a graph in the world, on layer mask 1.
    ///
    /// # Errors
    /// The handle is stale or is that of a [finer](Self::finer_of) graph, the scene is full, or the
    /// placement has a number that is not finite, a scale of zero or less, or a zero quaternion.
    pub fn add_object(&mut self, graph: GraphId, placement: Placement) -> Result<ObjectId> {
        let placement = placement.validated()?;
        require_within("objects", self.objects.len() + 1, self.limits.objects)?;
        self.require_coarsest(graph)?;
        *self.users_of(graph)? += 1;
        let object = Object {
            graph,
            placement,
            layers: 1,
            record: NO_RECORD,
            fragment_set: FragmentSet::Whole,
        };
        let id = ObjectId(self.objects.insert(object));
        self.update_bounds(id)?;
        Ok(id)
    }

    /// Gives an object a new placement.
    ///
    /// # Errors
    /// The handle is stale, or the placement is one that [`Self::add_object`] refuses.
    pub fn move_object(&mut self, id: ObjectId, placement: Placement) -> Result<()> {
        let placement = placement.validated().map_err(|error| error.within(id))?;
        self.object_mut(id)?.placement = placement;
        self.update_bounds(id)
    }

    /// Sets an object's layers. A query reaches it only if their masks share a bit.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn set_layers(&mut self, id: ObjectId, layers: u32) -> Result<()> {
        self.object_mut(id)?.layers = layers;
        self.tree_mut().set_layers(id.0.index, layers);
        self.bodies.mark([id.0.index]);
        Ok(())
    }

    /// Removes an object.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn remove_object(&mut self, id: ObjectId) -> Result<()> {
        self.take_object(id).map(drop)
    }

    /// A graph.
    ///
    /// # Errors
    /// The handle is stale.
    #[inline]
    pub fn graph(&self, id: GraphId) -> Result<&Graph> {
        self.graphs.get(id.0).map(|shared| &shared.graph).ok_or(Error::StaleGraph(id))
    }

    /// The graph that an object places.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn graph_of(&self, id: ObjectId) -> Result<GraphId> {
        Ok(self.object(id)?.graph)
    }

    /// An object's placement, with its rotation normalised.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn placement(&self, id: ObjectId) -> Result<Placement> {
        Ok(self.object(id)?.placement)
    }

    /// An object's layer mask.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn layers(&self, id: ObjectId) -> Result<u32> {
        Ok(self.object(id)?.layers)
    }

    /// Whether the object is in the scene.
    pub fn contains(&self, id: ObjectId) -> bool {
        self.objects.get(id.0).is_some()
    }

    /// Every graph, ascending, the [finer](Self::finer_of) ones included.
    pub fn graphs(&self) -> impl Iterator<Item = GraphId> {
        self.graphs.iter().map(|(key, _)| GraphId(key))
    }

    /// Every object, ascending.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.iter().map(|(key, _)| ObjectId(key))
    }

    /// The number of objects.
    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    #[inline]
    pub(crate) fn object(&self, id: ObjectId) -> Result<&Object> {
        self.objects.get(id.0).ok_or(Error::StaleObject(id))
    }

    #[inline]
    pub(crate) fn object_and_graph(&self, id: ObjectId) -> Result<(&Object, &Graph)> {
        let object = self.object(id)?;
        Ok((object, self.graph(object.graph)?))
    }

    #[inline]
    pub(crate) fn family(&self, object: &Object) -> FamilyId {
        self.records.get(object.record).family
    }

    #[inline]
    pub(crate) fn object_mut(&mut self, id: ObjectId) -> Result<&mut Object> {
        self.objects.get_mut(id.0).ok_or(Error::StaleObject(id))
    }

    /// A scene of graphs that count no users yet, and of objects whose placements are validated.
    pub(crate) fn from_arenas(
        graphs: Arena<SharedGraph>,
        (objects, records): (Arena<Object>, Records),
        limits: Limits,
    ) -> Result<Self> {
        let mut scene = Self { graphs, objects, records, limits, ..Self::default() };
        for (_, SharedGraph { graph, .. }) in scene.graphs.iter() {
            scene.totals = scene.totals.with(graph, &limits)?;
        }
        for id in scene.objects().collect::<Vec<_>>() {
            let graph = scene.graph_of(id)?;
            *scene.users_of(graph)? += 1;
            scene.update_bounds(id)?;
        }
        Ok(scene)
    }

    /// How many more objects the limit allows.
    pub(crate) fn room_for_objects(&self) -> usize {
        self.limits.objects.min(CEILING).saturating_sub(self.objects.len())
    }

    /// Removes an object and hands it back, with its family if that has no member left.
    pub(crate) fn take_object(&mut self, id: ObjectId) -> Result<(Object, Option<FamilyId>)> {
        let object = self.objects.remove(id.0).ok_or(Error::StaleObject(id))?;
        *self.users_of(object.graph)? -= 1;
        self.tree_mut().remove(id.0.index);
        self.bodies.mark([id.0.index]);
        let ended = self.records.remove_member(object.record);
        Ok((object, ended))
    }

    /// Leaves an object with less of its graph, and counts its `pieces` among the graph's users.
    /// The caller puts those in [`Self::objects`], and [places](Self::place) any that has bonds.
    /// Returns the object's record.
    #[inline]
    pub(crate) fn shrink(
        &mut self,
        id: ObjectId,
        fragment_set: FragmentSet,
        pieces: usize,
    ) -> Result<u32> {
        let object = self.objects.get_mut(id.0).ok_or(Error::StaleObject(id))?;
        let shared = self.graphs.get_mut(object.graph.0).ok_or(Error::StaleGraph(object.graph))?;
        // An object of a finer graph is one fragment, so what splits is of the graph that counts.
        shared.users += pieces;
        let bounds = |fragment_set: &FragmentSet| {
            fragment_set.subgraph(&shared.graph.layout).map(|subgraph| subgraph.bounds)
        };
        let (before, after) = (bounds(&object.fragment_set), bounds(&fragment_set));
        object.fragment_set = fragment_set;
        let record = object.record;
        self.bodies.mark([id.0.index]);
        if after.is_none() {
            self.tree_mut().remove(id.0.index);
        } else if after != before {
            self.update_bounds(id)?;
        }
        Ok(record)
    }

    /// Must be called before this many pieces are put in [`Self::objects`].
    #[inline]
    pub(crate) fn expect_pieces(&mut self, count: usize) {
        self.bodies.mark(self.objects.next_keys().take(count).map(|key| key.index));
    }

    /// Tells the broadphase where an object is.
    #[inline]
    pub(crate) fn place(&mut self, id: ObjectId, bounds: Aabb, layers: u32) {
        self.tree_mut().place(id.0.index, bounds, layers);
    }

    #[inline]
    fn update_bounds(&mut self, id: ObjectId) -> Result<()> {
        self.bodies.mark([id.0.index]);
        let object = self.object(id)?;
        if let Some(bounds) =
            object.fragment_set.world_bounds(&self.graph(object.graph)?.layout, &object.placement)
        {
            self.place(id, bounds, object.layers);
        }
        Ok(())
    }

    /// The objects' boxes, up to date. Any number of threads can search them at once.
    pub(crate) fn tree(&self) -> RwLockReadGuard<'_, BoxTree> {
        if let Some(fresh) = Some(self.unrefreshed_tree()).filter(|tree| !tree.is_stale()) {
            return fresh;
        }
        self.tree.write().unwrap_or_else(PoisonError::into_inner).refresh();
        self.unrefreshed_tree()
    }

    /// The objects' boxes, which may not be fit to search.
    pub(crate) fn unrefreshed_tree(&self) -> RwLockReadGuard<'_, BoxTree> {
        self.tree.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn tree_mut(&mut self) -> &mut BoxTree {
        self.tree.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Scene {
    fn clone(&self) -> Self {
        Self {
            graphs: self.graphs.clone(),
            objects: self.objects.clone(),
            tree: RwLock::new(self.unrefreshed_tree().clone()),
            bodies: self.bodies.clone(),
            records: self.records.clone(),
            ..*self
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.graphs.clone_from(&source.graphs);
        self.objects.clone_from(&source.objects);
        self.tree_mut().clone_from(&source.unrefreshed_tree());
        self.bodies = source.bodies.clone();
        self.records.clone_from(&source.records);
        (self.material, self.limits, self.totals) = (source.material, source.limits, source.totals);
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene")
            .field("graphs", &self.graphs.len())
            .field("objects", &self.objects.len())
            .finish_non_exhaustive()
    }
}
