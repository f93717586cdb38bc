use std::sync::Arc;

use super::hash::Hashes;
use super::links::Links;
use super::pending::Pending;
use super::records::{ObjectState, Overrides, Records};
use super::statics::{Disturbance, Statics};
use super::work::recycle;
use crate::damage::{FamilyId, Strength};
use crate::error::require_id;
use crate::graph::{GraphLayout, SpareSubgraphs};
use crate::limits::require_within;
use crate::scene::Object;
use crate::{
    Budget, Edit, Error, Graph, GraphId, Hits, Material, ObjectId, Placement, Result, Scene,
};

/// All that a rollback restores, apart from the sums of damage.
#[derive(Debug, Clone, Default)]
pub(super) struct State {
    pub scene: Scene,
    pub material: Material,
    /// By graph slot.
    pub graph_materials: Vec<Material>,
    pub records: Records,
    pub links: Links,
    pub budget: Budget,
    pub seed: u64,
    pub frame: u64,
    pub pieces_alive: u32,
    pub pending: Pending,
    pub statics: Statics,
    /// Those since the last step, if the world records packets.
    pub edits: Option<Vec<Edit>>,
    /// Whatever changes a graph or an object must mark it here.
    pub hashes: Hashes,
}

/// Sets a slot's entry, growing the list to reach it.
#[inline]
pub(super) fn set_slot<T: Default>(list: &mut Vec<T>, slot: usize, value: T) {
    if list.len() <= slot {
        list.resize_with(slot + 1, T::default);
    }
    list[slot] = value;
}

impl State {
    pub(super) fn from_scene(scene: Scene) -> Self {
        let of = |resistance| Material { resistance, ..Material::default() };
        let slots = 0..scene.graphs.slot_count() as u32;
        let graph_materials = slots.map(|slot| of(scene.resistances.of_graph(slot))).collect();
        let material = of(scene.resistances.all);
        let mut state = Self { scene, material, graph_materials, ..Self::default() };
        for id in state.scene.objects().collect::<Vec<_>>() {
            let own = state.scene.resistances.of_object(id).map(|resistance| {
                Arc::new(Overrides { material: of(Some(resistance)), ..Overrides::default() })
            });
            let family = state.records.create_family();
            if let Ok(object) = state.scene.object_mut(id) {
                object.record = state.records.add_member(family, false, own);
            }
        }
        state
    }

    /// Gives a scene that has none the resistances of the materials.
    pub(super) fn share_resistances(&mut self) {
        let Scene { graphs, objects, resistances, .. } = &mut self.scene;
        resistances.all = self.material.resistance;
        for id in graphs.iter().map(|(key, _)| GraphId(key)) {
            resistances.set_graph(id, self.graph_materials[id.index()].resistance);
        }
        for (key, object) in objects.iter() {
            let own = self.records.get(object.record).overrides.as_ref();
            resistances.set_object(ObjectId(key), own.and_then(|own| own.material.resistance));
        }
    }

    pub(super) fn graph_of(&self, id: ObjectId) -> Result<&Graph> {
        self.scene.graph(self.scene.graph_of(id)?)
    }

    pub(super) fn object_state(&self, id: ObjectId) -> Result<&ObjectState> {
        Ok(self.records.get(self.scene.object(id)?.record))
    }

    /// What fetching the object's damage needs.
    pub(super) fn family_and_graph(&self, object: &Object) -> Option<(FamilyId, Arc<GraphLayout>)> {
        let graph = self.scene.graph(object.graph).ok()?;
        Some((self.records.get(object.record).family, Arc::clone(&graph.layout)))
    }

    pub(super) fn add_object(&mut self, graph: GraphId, placement: Placement) -> Result<ObjectId> {
        let id = self.scene.add_object(graph, placement)?;
        let family = self.records.create_family();
        self.scene.object_mut(id)?.record = self.records.add_member(family, false, None);
        self.hashes.mark_object(id);
        self.disturb(id, Disturbance::Altered);
        self.log_new_object(id).map(|()| id)
    }

    /// Removes an object and its links, and logs nothing. Returns its family if that has no member
    /// left, for the caller to remove from the store.
    pub(super) fn remove_object(
        &mut self,
        id: ObjectId,
        spares: &SpareSubgraphs,
    ) -> Result<Option<FamilyId>> {
        let object = self.scene.take_object(id)?;
        self.hashes.objects.mark_removal(&self.scene.objects);
        self.hashes.contents.mark(id.index());
        self.hashes.structure.mark(id.index());
        self.pieces_alive -= u32::from(self.records.get(object.record).is_piece);
        self.links.remove_all_on(id);
        if self.statics.gravity.is_some() {
            self.statics.set(id, None);
            self.pending.forces.remove(&id);
            self.pending.disturbed.remove(&id);
        }
        recycle(object.fragment_set, spares);
        Ok(self.records.remove_member(object.record))
    }

    pub(super) fn edit_overrides(
        &mut self,
        id: ObjectId,
        edit: impl FnOnce(&mut Overrides),
    ) -> Result<()> {
        self.records.edit(&mut self.scene.object_mut(id)?.record, edit);
        self.hashes.contents.mark(id.index());
        self.disturb(id, Disturbance::Altered);
        Ok(())
    }

    /// The object's material, with the wider levels folded in.
    #[inline]
    pub(super) fn material_in_effect(&self, object: &Object) -> Material {
        let wider = self.graph_materials[object.graph.index()].or(self.material);
        let own = self.records.get(object.record).overrides.as_ref();
        own.map_or(wider, |own| own.material.or(wider))
    }

    pub(super) fn material_of(&self, id: ObjectId) -> Result<Material> {
        Ok(self.material_in_effect(self.scene.object(id)?))
    }

    pub(super) fn material_of_bond(&self, id: ObjectId, bond: u32) -> Result<Material> {
        let graph = self.graph_of(id)?;
        let (wider, graph) = (graph.bond_material_in(self.material_of(id)?, bond), &graph.layout);
        // A save keeps only those of intact bonds.
        let own = self.object_state(id)?.overrides.as_ref().filter(|_| self.is_intact(id, bond));
        let own = own.and_then(|own| own.bond_materials.as_ref()?.get(graph, bond));
        Ok(own.map_or(wider, |own| own.or(wider)))
    }

    pub(super) fn strength_of(&self, id: ObjectId) -> Result<Strength> {
        Ok(self.object_state(id)?.strength(self.graph_of(id)?, self.material_of(id)?))
    }

    /// Ascending. They may include fragments that the object has lost.
    pub(super) fn anchors_of(&self, id: ObjectId) -> Result<&[u32]> {
        let own = self.object_state(id)?.overrides.as_ref().and_then(|own| own.anchors.as_deref());
        Ok(own.unwrap_or(self.graph_of(id)?.anchors()))
    }

    /// Holds a step's hits against [`Limits::step_bonds`](crate::Limits::step_bonds).
    pub(super) fn require_few_bonds(&self, hits: &Hits) -> Result<()> {
        let mut objects: Vec<_> = hits.reaches().map(|reach| reach.object()).collect();
        objects.sort_unstable();
        objects.dedup();
        let bonds_of = |id| {
            self.strength_of(id).ok().filter(|strength| !strength.is_unbreakable())?;
            let own = self
                .scene
                .object(id)
                .ok()?
                .fragment_set
                .subgraph(&self.graph_of(id).ok()?.layout)?;
            Some(own.bonds().iter().map(|word| word.members.count_ones() as usize).sum())
        };
        let bonds = objects.into_iter().filter_map(bonds_of).fold(0, usize::saturating_add);
        require_within("step_bonds", bonds, self.scene.limits().step_bonds)
    }

    pub(super) fn require_bond(&self, id: ObjectId, bond: u32) -> Result<()> {
        require_id("bond", bond, self.graph_of(id)?.bonds().len()).map_err(|error| error.within(id))
    }

    pub(super) fn require_fragment(&self, id: ObjectId, fragment: u32) -> Result<()> {
        let count = self.graph_of(id)?.fragments().len();
        require_id("fragment", fragment, count).map_err(|error| error.within(id))?;
        if !self.scene.object(id)?.fragment_set.has_fragment(fragment) {
            let item = format!("{id}: fragment {fragment}");
            return Err(Error::invalid(item, "it is in another piece, or is gone"));
        }
        Ok(())
    }

    /// Whether the object is there and has the fragment, which must be one of its graph's.
    pub(super) fn has_fragment(&self, id: ObjectId, fragment: u32) -> bool {
        self.scene.object(id).is_ok_and(|object| object.fragment_set.has_fragment(fragment))
    }

    /// Whether the object is there and has the bond unbroken. The bond must be one of its graph's.
    pub(super) fn is_intact(&self, id: ObjectId, bond: u32) -> bool {
        self.scene.object(id).is_ok_and(|object| object.fragment_set.is_intact(bond))
    }
}
