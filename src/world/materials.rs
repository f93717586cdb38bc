//! Setting materials, at each of the four levels.

use super::state::State;
use crate::{GraphId, Material, ObjectId, Result, World};

impl World {
    /// Sets the material of whatever has none of its own.
    ///
    /// At every level, bonds keep the damage that they have. One that is now past its toughness
    /// breaks in the next step, and one that is now unbreakable is mended.
    ///
    /// # Errors
    /// A field is negative or NaN, or the threshold or the density is infinite.
    pub fn set_material(&mut self, material: Material) -> Result<()> {
        let affected: Vec<_> = self.scene().objects().collect();
        self.change_material(material, &affected, |state| Ok(state.material = material))
    }

    /// Sets the material of a graph's objects.
    ///
    /// # Errors
    /// The handle is stale, or the material is one that [`Self::set_material`] refuses.
    pub fn set_graph_material(&mut self, graph: GraphId, material: Material) -> Result<()> {
        let scene = self.scene();
        scene.graph(graph)?;
        let affected: Vec<_> =
            scene.objects().filter(|&id| scene.graph_of(id) == Ok(graph)).collect();
        self.change_material(material, &affected, |state| {
            Ok(state.graph_materials[graph.index()] = material)
        })
    }

    /// Sets one object's material. Its later pieces inherit it.
    ///
    /// # Errors
    /// The handle is stale, or the material is one that [`Self::set_material`] refuses.
    pub fn set_object_material(&mut self, object: ObjectId, material: Material) -> Result<()> {
        self.change_material(material, &[object], |state| {
            Ok(state.traits_mut(object)?.material = material)
        })
    }

    /// Sets the material of one bond of one object.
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
        self.state.require_bond(object, bond)?;
        self.change_material(material, &[object], |state| {
            let graph = state.graph_of(object)?.baked.clone();
            let own = state.traits_mut(object)?.bond_materials.get_or_insert_default();
            std::sync::Arc::make_mut(own).set(&graph, bond, material);
            Ok(())
        })
    }

    /// The material that an object has in effect, with its graph's and the world's folded in.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn material(&self, object: ObjectId) -> Result<Material> {
        self.state.material_of(object)
    }

    /// A sum's unit follows its bond's toughness, so the sums of the affected objects are converted.
    fn change_material(
        &mut self,
        material: Material,
        affected: &[ObjectId],
        place: impl FnOnce(&mut State) -> Result<()>,
    ) -> Result<()> {
        material.validate()?;
        let Self { state, store, engine, .. } = self;
        if affected.len() > 1 {
            // One readback, and not one for each object.
            store.settle(engine)?;
        }
        let mut damaged = Vec::new();
        for &id in affected {
            let family = state.body(id)?.family;
            if store.read(engine, family)?.is_some() {
                damaged.push((id, family, state.strength_of(id)?));
            }
        }
        place(state)?;

        for (id, family, before) in damaged {
            let (after, graph) = (state.strength_of(id)?, state.graph_of(id)?.baked.clone());
            for (bond, sum) in (0..).zip(store.edit(family, graph.bonds.len())) {
                if *sum == 0 || !state.is_intact(id, bond) {
                    continue;
                }
                let damage = before.scale(&graph, bond).map_or(0.0, |scale| scale.damage(*sum));
                *sum = after.scale(&graph, bond).map_or(0, |scale| {
                    let units = scale.units_of_sum(damage);
                    if units >= scale.capacity {
                        state.pending.severed.push((id, bond));
                    }
                    units.min(scale.capacity - 1)
                });
            }
        }
        Ok(())
    }
}
