//! What a caller can ask of the next step, besides its queries.

use super::World;
use crate::error::require_non_negative;
use crate::state::{BondDamage, Request};
use crate::{ObjectId, Result};

impl World {
    /// Deals one bond this much damage in the next step, as a hit would, in whichever
    /// [piece has it](Self::bond_holder).
    ///
    /// # Errors
    /// The handle is stale, the graph has no such bond, or the damage is negative or not finite.
    pub fn damage_bond(&mut self, object: ObjectId, bond: u32, damage: f32) -> Result<()> {
        self.state.require_bond(object, bond)?;
        require_non_negative("damage", damage)?;
        self.state.request(Request::Damage(BondDamage { object, bond, damage, query: None }));
        Ok(())
    }

    /// Breaks one bond in the next step, however tough it is, in whichever
    /// [piece has it](Self::bond_holder).
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn sever(&mut self, object: ObjectId, bond: u32) -> Result<()> {
        self.state.require_bond(object, bond)?;
        self.state.request(Request::Sever { object, bond });
        Ok(())
    }

    /// Removes one fragment in the next step, anchored or not. Its bonds break, its links end, and
    /// what it held comes loose. An object that loses its last fragment is removed.
    ///
    /// ```
    /// # use shockfront::{Backend, Engine, Graph, Placement, World};
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// # let graph = world.add_graph(Graph::new([[0.0; 3]], [])?)?;
    /// let rock = world.add_object(graph, Placement::IDENTITY)?;
    /// world.remove_fragment(rock, 0)?;
    /// assert!(world.step(&[])?.removed_fragments()[0].was_last);
    /// assert!(!world.scene().contains(rock));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// The handle is stale, or the object does not have the fragment.
    pub fn remove_fragment(&mut self, object: ObjectId, fragment: u32) -> Result<()> {
        self.complete_step()?;
        self.state.require_fragment(object, fragment)?;
        self.state.pending.removed.push((object, fragment));
        Ok(())
    }

    /// [Removes](Self::remove_fragment) one fragment as a hit would crush it, so that any
    /// [finer fragments](crate::Graph::with_finer) take its place.
    ///
    /// # Errors
    /// The handle is stale, or the object does not have the fragment.
    pub fn crush_fragment(&mut self, object: ObjectId, fragment: u32) -> Result<()> {
        self.complete_step()?;
        self.state.require_fragment(object, fragment)?;
        self.state.pending.crushed.push((object, fragment));
        Ok(())
    }
}
