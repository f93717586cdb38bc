//! What a world can be asked of its objects, with no change to them.

use super::World;
use crate::math::float_mode;
use crate::state::weigh;
use crate::{Exposure, Hitbox, Hits, Island, ObjectId, Query, Ray, RayHit, Result};

impl World {
    /// What the queries reach, with no damage done.
    ///
    /// # Errors
    /// As for [`Engine::evaluate`](crate::Engine::evaluate).
    pub fn evaluate(&mut self, queries: &[Query]) -> Result<&Hits> {
        self.engine.evaluate(self.state.scene(), queries)
    }

    /// The first solid along each ray, with its material in effect, or `None` where it meets none.
    ///
    /// # Errors
    /// As for [`Engine::cast_rays`](crate::Engine::cast_rays).
    pub fn cast_rays(&mut self, rays: &[Ray]) -> Result<&[Option<RayHit>]> {
        self.engine.cast_rays(self.state.scene(), rays)
    }

    /// How much of each blast reaches each hitbox, through the cover that the world has now. Ask before
    /// the step that deals the blasts, or while it is in flight.
    ///
    /// # Errors
    /// As for [`Engine::exposures`](crate::Engine::exposures).
    pub fn exposures(&mut self, blasts: &[Query], hitboxes: &[Hitbox]) -> Result<&[Exposure]> {
        self.engine.exposures(self.state.scene(), blasts, hitboxes)
    }

    /// Whether the object has this bond, unbroken.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn is_intact(&self, id: ObjectId, bond: u32) -> Result<bool> {
        self.state.require_bond(id, bond)?;
        Ok(self.state.is_intact(id, bond))
    }

    /// The object that has a fragment now: this one, or any other that came from the same original.
    /// `None` if the fragment is gone, as debris or with a piece that was removed.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Engine, Graph, Placement, World};
    /// # let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// # let pair = world.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
    /// let object = world.add_object(pair, Placement::IDENTITY)?;
    /// world.sever(object, 0)?;
    /// let piece = world.step(&[])?.pieces()[0].object;
    /// assert_eq!(world.fragment_holder(object, 1)?, piece);
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such fragment.
    pub fn fragment_holder(&self, id: ObjectId, fragment: u32) -> Result<Option<ObjectId>> {
        self.state.require_fragment_id(id, fragment)?;
        Ok(self.state.fragment_holder(id, fragment))
    }

    /// [`Self::fragment_holder`] for a bond. It is also `None` if the bond is broken.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn bond_holder(&self, id: ObjectId, bond: u32) -> Result<Option<ObjectId>> {
        self.state.require_bond(id, bond)?;
        Ok(self.state.bond_holder(id, bond))
    }

    /// An object's [user data](Self::set_user_data): 0 by default.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn user_data(&self, id: ObjectId) -> Result<u64> {
        Ok(self.scene().overrides(self.scene().object(id)?).map_or(0, |set| set.user_data))
    }

    /// Whether an object is [invulnerable](Self::set_invulnerable).
    ///
    /// # Errors
    /// The handle is stale.
    pub fn is_invulnerable(&self, id: ObjectId) -> Result<bool> {
        Ok(self.state.resolver_of(id)?.is_invulnerable)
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
    pub(super) fn fragments_of(&self, id: ObjectId) -> Result<Vec<u32>> {
        let (object, graph) = self.scene().object_and_graph(id)?;
        Ok(object.fragment_set.fragment_ids(&graph.layout).collect())
    }

    fn island_of(&self, id: ObjectId, fragments: &[u32]) -> Result<Island> {
        float_mode::require_default()?;
        let (object, graph) = self.scene().object_and_graph(id)?;
        let anchors = self.scene().anchors(object, graph);
        let anchored = fragments.iter().any(|fragment| anchors.binary_search(fragment).is_ok());
        let weight =
            weigh(graph, fragments, &self.scene().resolver(object), object.placement.scale);
        Ok(Island::new(fragments, anchored, weight))
    }
}
