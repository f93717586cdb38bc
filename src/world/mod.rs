//! A scene that takes damage: the step, splits, collapse, joints, events, rollback, saves and remote copies.

mod breaks;
mod budget;
mod changes;
mod collapse;
mod commit;
mod cracks;
mod event;
mod flight;
mod hash;
mod impulses;
mod joints;
mod lines;
mod links;
mod mass;
mod materials;
mod packet;
mod pending;
mod planning;
mod pushes;
mod reached;
mod records;
mod remote;
mod removal;
mod rollback;
mod save;
mod schedule;
mod severities;
mod slot_hashes;
mod split;
mod state;
mod statics;
mod step;
mod stress;
mod work;

use std::fmt;
use std::sync::OnceLock;

pub use breaks::{Break, Cause};
pub use budget::Budget;
pub use changes::{Changes, PieceRef, SplitRef};
pub use cracks::{Crack, DamagedBond};
pub use event::{Event, Island, Piece, Split};
use flight::Flight;
pub use joints::{Attachment, Joint, Link};
pub use packet::Edit;
pub use pushes::Push;
pub use removal::{Removal, RemovedFragment};
pub use rollback::Snapshot;
use state::{State, set_slot};
pub use statics::{Force, StressSettings};
pub use stress::{BondStress, Stress};
use work::StepWork;

use crate::error::require_non_negative;
use crate::math::float_mode;
use crate::threads::Background;
use crate::{Engine, Graph, GraphId, Material, ObjectId, Placement, Result, Scene};

/// A scene whose objects take damage, break and come apart.
///
/// ```
/// use shockfront::{Backend, Bond, Engine, Event, Graph, Material, Placement, Query, World};
///
/// let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
/// let mut world = World::new(Engine::new(Backend::Cpu)?);
/// let pair = world.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
/// let object = world.add_object(pair, Placement::IDENTITY)?;
/// world.set_material(Material::toughness(10.0))?;
///
/// let blast = Query::radial([0.0, 0.0, 0.0], 1.0, 2.0);
/// assert_eq!(world.step(&[blast.with_damage(3.0)])?, []);
/// assert_eq!(world.step(&[blast.with_damage(7.0)])?[0], Event::BondBroken { object, bond: 0 });
/// assert_eq!(world.scene().object_count(), 2);
/// # Ok::<(), shockfront::Error>(())
/// ```
pub struct World {
    state: State,
    engine: Engine,
    work: Background<StepWork>,
    flight: Flight,
    /// The results of the latest step that was collected, and the same as events once they are wanted.
    changes: Changes,
    events: OnceLock<Vec<Event>>,
    spare_events: Vec<Event>,
    /// The objects that may have damage, ascending, once a graph's material has been set.
    damaged_by_graph: Option<Vec<(GraphId, ObjectId)>>,
}

impl World {
    /// An empty world.
    pub fn new(engine: Engine) -> Self {
        Self::from_scene(engine, Scene::new())
    }

    /// A world that starts with a scene's graphs, objects and limits. Their handles stay good, and
    /// the scene's resistances become materials.
    pub fn from_scene(engine: Engine, scene: Scene) -> Self {
        Self {
            state: State::from_scene(scene),
            engine,
            work: Background::default(),
            flight: Flight::None,
            changes: Changes::default(),
            events: OnceLock::new(),
            spare_events: Vec::new(),
            damaged_by_graph: None,
        }
    }

    /// The graphs and the objects, pieces included.
    pub fn scene(&self) -> &Scene {
        &self.state.scene
    }

    /// The engine that runs the queries.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The engine, for its incidents or to bring its GPU back.
    pub fn engine_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }

    /// The steps taken so far.
    pub fn frame(&self) -> u64 {
        self.state.frame
    }

    /// The pieces that are objects now.
    pub fn piece_count(&self) -> usize {
        self.state.pieces_alive as usize
    }

    /// Sets the seed that each split's seed is derived from: 0 by default.
    pub fn set_seed(&mut self, seed: u64) {
        self.state.seed = seed;
    }

    /// Bounds the pieces of later steps.
    ///
    /// # Errors
    /// `min_volume` is negative or not finite.
    pub fn set_budget(&mut self, budget: Budget) -> Result<()> {
        require_non_negative("min_volume", budget.min_volume)?;
        self.state.budget = budget;
        Ok(())
    }

    /// Adds a graph for objects to share.
    ///
    /// # Errors
    /// As for [`Scene::add_graph`].
    pub fn add_graph(&mut self, graph: Graph) -> Result<GraphId> {
        let id = self.state.scene.add_graph(graph)?;
        set_slot(&mut self.state.graph_materials, id.index(), Material::default());
        self.state.hashes.mark_new_graph(id);
        Ok(id)
    }

    /// Removes a graph and hands it back.
    ///
    /// # Errors
    /// As for [`Scene::remove_graph`].
    pub fn remove_graph(&mut self, id: GraphId) -> Result<Graph> {
        let (state, ..) = self.settled()?;
        let graph = state.scene.remove_graph(id)?;
        state.hashes.graphs.mark_removal(&state.scene.graphs);
        Ok(graph)
    }

    /// Places a graph in the world, whole and undamaged.
    ///
    /// # Errors
    /// As for [`Scene::add_object`].
    pub fn add_object(&mut self, graph: GraphId, placement: Placement) -> Result<ObjectId> {
        self.complete_step()?;
        self.state.add_object(graph, placement)
    }

    /// Gives an object or a piece a new placement. A piece keeps its graph's origin.
    ///
    /// # Errors
    /// As for [`Scene::move_object`].
    pub fn move_object(&mut self, id: ObjectId, placement: Placement) -> Result<()> {
        let before = self.state.statics.gravity.and_then(|_| self.scene().placement(id).ok());
        self.state.scene.move_object(id, placement)?;
        before.into_iter().for_each(|before| self.state.note_move(id, before));
        self.state.hashes.objects.slots.mark(id.index());
        Ok(())
    }

    /// Sets an object's layers. Its later pieces inherit them.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn set_layers(&mut self, id: ObjectId, layers: u32) -> Result<()> {
        self.state.scene.set_layers(id, layers)?;
        self.state.hashes.objects.slots.mark(id.index());
        Ok(())
    }

    /// Fixes these fragments of one object to the world, in place of its graph's anchors.
    ///
    /// # Errors
    /// The handle is stale, or a fragment does not exist.
    pub fn set_anchors(
        &mut self,
        id: ObjectId,
        fragments: impl IntoIterator<Item = u32>,
    ) -> Result<()> {
        self.complete_step()?;
        let anchors = self.state.graph_of(id)?.anchor_set(fragments).map_err(|e| e.within(id))?;
        self.state.edit_overrides(id, |own| own.anchors = Some(anchors))
    }

    /// Removes an object or a piece, and its links.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn remove_object(&mut self, id: ObjectId) -> Result<()> {
        let (state, engine, mut work) = self.settled()?;
        if let Some(family) = state.remove_object(id, &work.spares)? {
            work.store.remove(engine, family);
        }
        state.log(Edit::ObjectRemoved(id));
        Ok(())
    }

    /// Whether the object has this bond, unbroken.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn is_intact(&self, id: ObjectId, bond: u32) -> Result<bool> {
        self.state.require_bond(id, bond)?;
        Ok(self.state.is_intact(id, bond))
    }

    /// The damage that an intact bond has accumulated, or `None` if it is not intact.
    /// On a GPU this waits for a readback.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn damage(&mut self, id: ObjectId, bond: u32) -> Result<Option<f32>> {
        let (state, engine, mut work) = self.settled()?;
        state.require_bond(id, bond)?;
        let is_intact = state.is_intact(id, bond);
        is_intact.then(|| Ok(state.damage(engine, &mut work.store, id, bond)? as f32)).transpose()
    }

    /// All that an object has now, taken as one island: what its rigid body is made of.
    ///
    /// ```
    /// # use shockfront::{Backend, Engine, Graph, Material, Placement, World};
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// let rock = world.add_graph(Graph::new([[0.0, 1.0, 0.0]], [])?.with_volumes([0.5])?)?;
    /// world.set_graph_material(rock, Material::default().with_density(2000.0))?;
    /// let object = world.add_object(rock, Placement::IDENTITY)?;
    /// let contents = world.contents(object)?;
    /// assert_eq!((contents.mass, contents.center_of_mass), (Some(1000.0), [0.0, 1.0, 0.0]));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// The handle is stale.
    pub fn contents(&self, id: ObjectId) -> Result<Island> {
        self.island_of(id, &self.fragments_of(id)?)
    }

    /// An object's islands, by lowest fragment id. There is one, unless its graph began as several.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn islands(&self, id: ObjectId) -> Result<Vec<Island>> {
        let (graph, mut fragments) = (self.state.graph_of(id)?, self.fragments_of(id)?);
        // Every step detaches what came loose, so only the graph's own islands are left.
        let label = |&fragment: &u32| graph.layout.island_of(fragment);
        fragments.sort_by_key(label);
        let mut islands: Vec<_> = fragments.chunk_by(|a, b| label(a) == label(b)).collect();
        islands.sort_by_key(|fragments| fragments[0]);
        islands.into_iter().map(|fragments| self.island_of(id, fragments)).collect()
    }

    /// Ascending.
    fn fragments_of(&self, id: ObjectId) -> Result<Vec<u32>> {
        let graph = &self.state.graph_of(id)?.layout;
        Ok(self.state.scene.object(id)?.fragment_set.fragment_ids(graph).collect())
    }

    fn island_of(&self, id: ObjectId, fragments: &[u32]) -> Result<Island> {
        let anchors = self.state.anchors_of(id)?;
        let anchored = fragments.iter().any(|fragment| anchors.binary_search(fragment).is_ok());
        float_mode::require_default()?;
        let density = self.state.material_of(id)?.density.unwrap_or(1.0);
        let scale = self.scene().placement(id)?.scale;
        let weight = mass::weigh(self.state.graph_of(id)?, fragments, density, scale);
        Ok(Island::new(fragments, anchored, weight))
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("frame", &self.state.frame)
            .field("scene", &self.state.scene)
            .finish_non_exhaustive()
    }
}
