use crate::damage::bond_materials::BondMaterials;
use std::sync::Arc;

use crate::arena::Arena;
use crate::damage::strength::Strength;
use crate::damage::sums::BondDamage;
use crate::damage::sums::DamageTarget;
use crate::damage::sums::FamilyId;
use crate::error::require_id;
use crate::{Budget, Error, Graph, Joint, Link, Material, ObjectId, Result, Scene};

/// What was set on one object. Its pieces share it until one of them is changed.
#[derive(Debug, Clone, Default)]
pub(super) struct Overrides {
    pub material: Material,
    pub bond_materials: Option<Arc<BondMaterials>>,
    /// In place of the graph's; ascending.
    pub anchors: Option<Arc<[u32]>>,
}

/// What the world knows of an object that the scene does not.
#[derive(Debug, Clone, Default)]
pub(super) struct ObjectState {
    pub traits: Option<Arc<Overrides>>,
    pub family: FamilyId,
    pub is_piece: bool,
}

/// What the caller asked for since the last step. The next one carries it out.
#[derive(Debug, Clone, Default)]
pub(super) struct Pending {
    pub damage: Vec<BondDamage>,
    pub severed: Vec<(ObjectId, u32)>,
    pub snapped: Vec<(Joint, f32)>,
}

impl Pending {
    pub(super) fn forget(&mut self, object: ObjectId) {
        self.damage.retain(|direct| direct.object != object);
        self.severed.retain(|&(owner, _)| owner != object);
        self.snapped
            .retain(|(joint, _)| !matches!(*joint, Joint::Bond(owner, _) if owner == object));
    }
}

/// All that a rollback restores, apart from the sums of damage.
#[derive(Debug, Clone, Default)]
pub(super) struct State {
    pub scene: Scene,
    pub material: Material,
    /// By graph slot.
    pub graph_materials: Vec<Material>,
    /// By object slot.
    pub bodies: Vec<ObjectState>,
    pub links: Arena<Link>,
    pub budget: Budget,
    pub seed: u64,
    pub frame: u64,
    pub pieces_alive: u32,
    pub pending: Pending,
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
    pub(super) fn graph_of(&self, id: ObjectId) -> Result<&Graph> {
        self.scene.graph(self.scene.graph_of(id)?)
    }

    pub(super) fn body(&self, id: ObjectId) -> Result<&ObjectState> {
        self.scene.object(id)?;
        Ok(&self.bodies[id.index()])
    }

    pub(super) fn traits_mut(&mut self, id: ObjectId) -> Result<&mut Overrides> {
        self.scene.object(id)?;
        Ok(Arc::make_mut(self.bodies[id.index()].traits.get_or_insert_default()))
    }

    /// The object's material, with the wider levels folded in.
    pub(super) fn material_of(&self, id: ObjectId) -> Result<Material> {
        let wider = self.graph_materials[self.scene.graph_of(id)?.index()].or(self.material);
        Ok(self.bodies[id.index()].traits.as_ref().map_or(wider, |own| own.material.or(wider)))
    }

    pub(super) fn material_of_bond(&self, id: ObjectId, bond: u32) -> Result<Material> {
        let (wider, graph) = (self.material_of(id)?, &self.graph_of(id)?.baked);
        let own = self.bodies[id.index()]
            .traits
            .as_ref()
            .and_then(|own| own.bond_materials.as_ref()?.get(graph, bond));
        Ok(own.map_or(wider, |own| own.or(wider)))
    }

    pub(super) fn strength_of(&self, id: ObjectId) -> Result<Strength> {
        let material = self.material_of(id)?;
        let mut strength = Strength::new(material);
        strength.bond_materials =
            self.bodies[id.index()].traits.as_ref().and_then(|own| own.bond_materials.clone());
        Ok(strength)
    }

    pub(super) fn victim(&self, id: ObjectId) -> Option<DamageTarget<'_>> {
        let strength = self.strength_of(id).ok().filter(|strength| !strength.is_unbreakable())?;
        let graph = &self.graph_of(id).ok()?.baked;
        Some(DamageTarget { family: self.bodies[id.index()].family, graph, strength })
    }

    /// Ascending. They may include fragments that the object has lost.
    pub(super) fn anchors_of(&self, id: ObjectId) -> Result<&[u32]> {
        let own = self.body(id)?.traits.as_ref().and_then(|own| own.anchors.as_deref());
        Ok(own.unwrap_or(self.graph_of(id)?.anchors()))
    }

    /// The mass of a unit of the graph's own volume.
    pub(super) fn density_of(&self, id: ObjectId) -> Result<f64> {
        let density = f64::from(self.material_of(id)?.density.unwrap_or(1.0));
        Ok(density * cube(self.scene.placement(id)?.scale))
    }

    pub(super) fn require_bond(&self, id: ObjectId, bond: u32) -> Result<()> {
        require_id("bond", bond, self.graph_of(id)?.bonds().len()).map_err(|error| error.within(id))
    }

    pub(super) fn require_fragment(&self, id: ObjectId, fragment: u32) -> Result<()> {
        let count = self.graph_of(id)?.fragments().len();
        require_id("fragment", fragment, count).map_err(|error| error.within(id))?;
        if !self.has_fragment(id, fragment) {
            let item = format!("{id}: fragment {fragment}");
            return Err(Error::invalid(item, "it is in another piece"));
        }
        Ok(())
    }

    pub(super) fn has_fragment(&self, id: ObjectId, fragment: u32) -> bool {
        let object = self.scene.object(id);
        object.is_ok_and(|object| {
            object.subgraph.as_ref().is_none_or(|subgraph| subgraph.has_fragment(fragment))
        })
    }

    /// Whether the object is there and has the bond unbroken. The bond must be one of its graph's.
    pub(super) fn is_intact(&self, id: ObjectId, bond: u32) -> bool {
        let object = self.scene.object(id);
        object.is_ok_and(|object| {
            object.subgraph.as_ref().is_none_or(|subgraph| subgraph.is_intact(bond))
        })
    }
}

pub(super) fn cube(scale: f32) -> f64 {
    f64::from(scale) * f64::from(scale) * f64::from(scale)
}
