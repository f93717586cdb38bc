//! Setting materials, and asking what is in effect.

use std::sync::Arc;

use super::state::State;
use crate::damage::{FixedScale, SumsWriter};
use crate::engine::DamageStore;
use crate::error::require_id;
use crate::graph::GraphLayout;
use crate::math::float_mode;
use crate::{Engine, GraphId, Material, ObjectId, Result, World};

impl World {
    /// Sets the material of whatever has none of its own.
    ///
    /// At every level, bonds keep the damage that they have. One that is now past its toughness
    /// breaks in the next step, and one that is now unbreakable is mended.
    ///
    /// # Errors
    /// A field is negative or NaN, or the threshold, the density or the resistance is infinite.
    pub fn set_material(&mut self, material: Material) -> Result<()> {
        material.validate()?;
        self.complete_step()?;
        let affected = self.damaged_objects(|_, id| id);
        self.change_material(&affected, |state| {
            (state.material, state.scene.resistances.all) = (material, material.resistance);
            state.disturb_all(None);
            Ok(())
        })
    }

    /// Sets the material of a graph's objects.
    ///
    /// # Errors
    /// The handle is stale, or the material is one that [`Self::set_material`] refuses.
    pub fn set_graph_material(&mut self, graph: GraphId, material: Material) -> Result<()> {
        self.scene().graph(graph)?;
        material.validate()?;
        self.complete_step()?;
        let damaged = self.damaged_by_graph.take().unwrap_or_else(|| {
            let mut damaged = self.damaged_objects(|graph, id| (graph, id));
            damaged.sort_unstable();
            damaged
        });
        let own = damaged[damaged.partition_point(|own| own.0 < graph)..].iter();
        let own = own.take_while(|own| own.0 == graph).map(|own| own.1);
        let affected: Vec<_> = own.filter(|&id| self.scene().contains(id)).collect();
        self.damaged_by_graph = Some(damaged);
        self.change_material(&affected, |state| {
            state.graph_materials[graph.index()] = material;
            state.scene.resistances.set_graph(graph, material.resistance);
            state.disturb_all(Some(graph));
            state.hashes.graphs.slots.mark(graph.index());
            Ok(())
        })
    }

    /// Sets one object's material. Its later pieces inherit it.
    ///
    /// # Errors
    /// The handle is stale, or the material is one that [`Self::set_material`] refuses.
    pub fn set_object_material(&mut self, object: ObjectId, material: Material) -> Result<()> {
        material.validate()?;
        self.change_material(&[object], |state| {
            state.edit_overrides(object, |own| own.material = material)?;
            state.scene.set_resistance(object, material.resistance)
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
        let (state, engine, mut work) = self.settled()?;
        state.require_bond(object, bond)?;
        material.validate()?;
        let damage = state.damage(engine, &mut work.store, object, bond)?;
        let graph = Arc::clone(&state.graph_of(object)?.layout);
        state.edit_overrides(object, |own| {
            Arc::make_mut(own.bond_materials.get_or_insert_default()).set(&graph, bond, material);
        })?;
        if damage > 0.0 && state.is_intact(object, bond) {
            let scale = state.strength_of(object)?.scale(&graph, bond);
            work.store.edit(state.object_state(object)?.family, &graph, |sums| {
                state.convert((sums, &graph), (object, bond), damage, scale);
            });
        }
        Ok(())
    }

    /// The material that an object has in effect, with its graph's and the world's folded in.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn material(&self, object: ObjectId) -> Result<Material> {
        self.state.material_of(object)
    }

    /// The material that one of an object's fragments has in effect, with the wider levels folded in.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such fragment.
    pub fn fragment_material(&self, object: ObjectId, fragment: u32) -> Result<Material> {
        let graph = self.state.graph_of(object)?;
        require_id("fragment", fragment, graph.fragments().len()).map_err(|e| e.within(object))?;
        Ok(graph.fragment_material_in(self.state.material_of(object)?, fragment))
    }

    /// The material that one of an object's bonds has in effect, with the wider levels folded in.
    /// What was [set on the bond](Self::set_bond_material) counts only while it is intact.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn bond_material(&self, object: ObjectId, bond: u32) -> Result<Material> {
        self.state.require_bond(object, bond)?;
        self.state.material_of_bond(object, bond)
    }

    /// The objects that may have damage.
    fn damaged_objects<T>(&self, describe: impl Fn(GraphId, ObjectId) -> T) -> Vec<T> {
        let (work, records) = (self.work.get(), &self.state.records);
        let objects = self.state.scene.objects.iter();
        let damaged =
            objects.filter(|(_, own)| work.store.is_touched(records.get(own.record).family));
        damaged.map(|(key, object)| describe(object.graph, ObjectId(key))).collect()
    }

    /// A sum's unit follows its bond's toughness, so the sums of the affected objects are converted.
    fn change_material(
        &mut self,
        affected: &[ObjectId],
        change: impl FnOnce(&mut State) -> Result<()>,
    ) -> Result<()> {
        float_mode::require_default()?;
        let (state, engine, mut work) = self.settled()?;
        let describe = |&id: &ObjectId| {
            let graph = Arc::clone(&state.graph_of(id)?.layout);
            Ok((id, state.object_state(id)?.family, graph, state.strength_of(id)?))
        };
        let before = affected.iter().map(describe).collect::<Result<Vec<_>>>()?;
        work.store
            .fetch(engine, before.iter().map(|(_, family, graph, _)| (*family, Arc::clone(graph))));
        change(state)?;

        let mut damaged = Vec::new();
        for (id, family, graph, before) in before {
            let (after, fragment_set) =
                (state.strength_of(id)?, &state.scene.object(id)?.fragment_set);
            let Some(subgraph) =
                fragment_set.subgraph(&graph).filter(|_| after.base != before.base)
            else {
                continue;
            };
            damaged.extend(work.store.sums(family).damaged(&graph, subgraph));
            if damaged.is_empty() {
                continue;
            }
            work.store.edit(family, &graph, |sums| {
                for (bond, sum) in damaged.drain(..) {
                    let damage = state.damage_of_sum((id, bond), sum, before.scale(&graph, bond));
                    state.convert((sums, &graph), (id, bond), damage, after.scale(&graph, bond));
                }
            });
            state.hashes.contents.mark(id.index());
        }
        Ok(())
    }
}

impl State {
    /// The damage that a bond has accumulated. This may wait for a device.
    pub(super) fn damage(
        &self,
        engine: &mut Engine,
        store: &mut DamageStore,
        id: ObjectId,
        bond: u32,
    ) -> Result<f64> {
        float_mode::require_default()?;
        let (family, graph) = (self.object_state(id)?.family, &self.graph_of(id)?.layout);
        store.fetch(engine, std::iter::once_with(|| (family, Arc::clone(graph))));
        let sum = store.sums(family).of(graph, bond);
        Ok(self.damage_of_sum((id, bond), sum, self.strength_of(id)?.scale(graph, bond)))
    }

    pub(super) fn damage_of_sum(
        &self,
        bond: (ObjectId, u32),
        sum: u32,
        scale: Option<FixedScale>,
    ) -> f64 {
        let overdue = self.pending.overdue.get(&bond).copied();
        overdue.or(scale.map(|scale| scale.damage(sum))).unwrap_or(0.0)
    }

    /// Gives a bond this damage on a new scale.
    pub(super) fn convert(
        &mut self,
        (sums, graph): (&mut SumsWriter, &GraphLayout),
        bond: (ObjectId, u32),
        damage: f64,
        scale: Option<FixedScale>,
    ) {
        let (units, most) =
            scale.map_or((0, 0), |scale| (scale.units_of_sum(damage), scale.capacity - 1));
        if units > most {
            self.pending.overdue.insert(bond, damage);
        } else {
            self.pending.overdue.remove(&bond);
        }
        sums.set(graph, bond.1, units.min(most));
    }
}
