//! Setting materials, and asking what is in effect.

use super::World;
use crate::state::{ObjectSetting, Setting};
use crate::{GraphId, Material, ObjectId, Result};

impl World {
    /// Sets the material of whatever has none of its own.
    ///
    /// At every level, bonds keep the damage that they have. One that is now past its toughness
    /// breaks in the next step, and one that is now unbreakable is mended.
    ///
    /// # Errors
    /// A field is negative or NaN, or the threshold or the density is infinite.
    pub fn set_material(&mut self, material: Material) -> Result<()> {
        self.set(Setting::Material(material))
    }

    /// Sets the material of a graph's objects, and of their finer fragments.
    ///
    /// # Errors
    /// The handle is stale or is that of a finer graph, or the material is one that [`Self::set_material`] refuses.
    pub fn set_graph_material(&mut self, graph: GraphId, material: Material) -> Result<()> {
        self.set(Setting::GraphMaterial(graph, material))
    }

    /// Sets one object's material. Its later pieces inherit it. The materials of its graph's
    /// fragments and bonds come first: to protect all of it, make it
    /// [invulnerable](Self::set_invulnerable).
    ///
    /// # Errors
    /// The handle is stale, or the material is one that [`Self::set_material`] refuses.
    pub fn set_object_material(&mut self, object: ObjectId, material: Material) -> Result<()> {
        self.set(Setting::Object(object, ObjectSetting::Material(material)))
    }

    /// Sets the material of one bond of one object, in whichever
    /// [piece has it](Self::bond_holder).
    ///
    /// # Errors
    /// The handle is stale, the graph has no such bond, or the material is one that
    /// [`Self::set_material`] refuses.
    pub fn set_bond_material(
        &mut self,
        object: ObjectId,
        bond: u32,
        material: Material,
    ) -> Result<()> {
        self.complete_step()?;
        self.state.require_bond(object, bond)?;
        let holder = self.state.bond_holder(object, bond).unwrap_or(object);
        self.set(Setting::Object(holder, ObjectSetting::BondMaterial(bond, material)))
    }

    /// The material that an object has in effect, with its graph's and the world's folded in.
    /// Where its fragments and intact bonds differ, each strength is the lowest of theirs, and the
    /// rest is that of its least tough fragment.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn material(&self, object: ObjectId) -> Result<Material> {
        let (found, graph) = self.scene().object_and_graph(object)?;
        let (set, layout) = (&found.fragment_set, &graph.layout);
        Ok(self.scene().resolver(found).weakest(
            graph,
            set.fragment_ids(layout),
            set.subgraph(layout),
        ))
    }

    /// The material that one of an object's fragments has in effect, with the wider levels folded in.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such fragment.
    pub fn fragment_material(&self, object: ObjectId, fragment: u32) -> Result<Material> {
        self.state.require_fragment_id(object, fragment)?;
        Ok(self.state.resolver_of(object)?.fragment(self.state.graph_of(object)?, fragment))
    }

    /// The material that one of an object's bonds has in effect, with the wider levels folded in.
    /// What was [set on the bond](Self::set_bond_material) counts only while it is intact.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn bond_material(&self, object: ObjectId, bond: u32) -> Result<Material> {
        self.state.require_bond(object, bond)?;
        let mut materials = self.state.resolver_of(object)?;
        // A save keeps only those of intact bonds.
        materials.bond_materials.take_if(|_| !self.state.is_intact(object, bond));
        Ok(materials.bond(self.state.graph_of(object)?, bond))
    }
}
