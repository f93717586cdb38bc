//! Which material is in effect where. This is the only code that knows the order of the levels:
//! world, graph, object, fragment, bond, one object's bond, and last invulnerability.

use std::sync::Arc;

use super::{Bond, BondMaterials, Graph, GraphMaterials, Subgraph};
use crate::Material;
use crate::material::Property;

/// What was set on one object. Its pieces share it until one of them is changed.
#[derive(Debug, Clone, Default)]
pub(crate) struct Overrides {
    pub material: Material,
    pub bond_materials: Option<Arc<BondMaterials>>,
    /// In place of the graph's; ascending.
    pub anchors: Option<Arc<[u32]>>,
    pub is_invulnerable: bool,
    pub user_data: u64,
}

/// Resolves the materials of one object's fragments and bonds. No later change reaches it.
#[derive(Debug, Clone)]
pub(crate) struct Resolver {
    /// The object's material, with its graph's and the world's folded in.
    pub object: Material,
    pub bond_materials: Option<Arc<BondMaterials>>,
    pub is_invulnerable: bool,
    /// The square of the object's scale, held finite.
    pub area_scale: f32,
}

impl GraphMaterials {
    #[inline]
    pub(super) fn resolve_fragment<P: Property>(&self, object: P, fragment: u32) -> P {
        object.under(self.of_fragment(fragment))
    }

    /// `ends` are the bond's two fragments, resolved.
    #[inline]
    pub(super) fn resolve_bond<P: Property>(&self, ends: [P; 2], id: u32, area: f32) -> P {
        P::between(ends, area).under(self.of_bond(id))
    }
}

impl Resolver {
    #[inline]
    pub(crate) fn new(
        world: &Material,
        graph: &Material,
        object: Option<&Overrides>,
        scale: f32,
    ) -> Self {
        Self {
            object: world.under(Some(graph)).under(object.map(|set| &set.material)),
            bond_materials: object.and_then(|set| set.bond_materials.clone()),
            is_invulnerable: object.is_some_and(|set| set.is_invulnerable),
            area_scale: (scale * scale).min(f32::MAX),
        }
    }

    /// That of an unscaled object with this material, in a world and a graph with none.
    #[cfg_attr(not(any(feature = "gpu", feature = "author")), allow(dead_code))]
    pub(crate) fn of(object: Material) -> Self {
        Self { object, bond_materials: None, is_invulnerable: false, area_scale: 1.0 }
    }

    #[inline]
    pub(crate) fn fragment(&self, graph: &Graph, fragment: u32) -> Material {
        self.fragment_property(graph, self.object, fragment)
    }

    /// The bond must be one of the graph's.
    pub(crate) fn bond(&self, graph: &Graph, id: u32) -> Material {
        let Bond { a, b, .. } = graph.bonds()[id as usize];
        // Invulnerability comes last, so that it does not change which end is the less tough.
        let stored = graph.materials.as_ref();
        let end =
            |end| stored.map_or(self.object, |stored| stored.resolve_fragment(self.object, end));
        self.bond_property(graph, [a, b].map(end), id)
    }

    /// [`Self::fragment`] for a part of the material, given that part of [`Self::object`].
    #[inline]
    pub(crate) fn fragment_property<P: Property>(&self, graph: &Graph, object: P, id: u32) -> P {
        let stored = graph.materials.as_ref();
        self.shielded(stored.map_or(object, |stored| stored.resolve_fragment(object, id)))
    }

    /// [`Self::bond`] for a part of the material, given that part of the bond's two fragments.
    #[inline]
    pub(crate) fn bond_property<P: Property>(&self, graph: &Graph, ends: [P; 2], id: u32) -> P {
        let area = self.area(graph, id);
        let stored = graph.materials.as_ref();
        let wider = stored.map_or(ends[0], |stored| stored.resolve_bond(ends, id, area));
        let table = self.bond_materials.as_ref();
        self.shielded(wider.under(table.and_then(|table| table.get(&graph.layout, id))))
    }

    /// The weakest of what an object has, which is [`Self::object`] unless its parts differ.
    pub(crate) fn weakest(
        &self,
        graph: &Graph,
        fragments: impl Iterator<Item = u32>,
        subgraph: Option<&Subgraph>,
    ) -> Material {
        if graph.materials.is_none() && self.bond_materials.is_none() {
            return self.shielded(self.object);
        }
        let bonds = subgraph.into_iter().flat_map(Subgraph::intact_bond_ids);
        let bonds = bonds.map(|id| (self.bond(graph, id), self.area(graph, id)));
        let fragments = fragments.map(|id| self.fragment(graph, id));
        Material {
            strength_scale: self.object.strength_scale,
            ..Material::weakest(fragments, bonds).unwrap_or(self.object)
        }
    }

    /// A bond's area in the world.
    #[inline]
    fn area(&self, graph: &Graph, bond: u32) -> f32 {
        (graph.bonds()[bond as usize].area * self.area_scale).min(f32::MAX)
    }

    #[inline]
    fn shielded<P: Property>(&self, property: P) -> P {
        property.under(self.is_invulnerable.then_some(&Material::INVULNERABLE))
    }
}
