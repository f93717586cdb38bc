//! An object as the solver sees it: what is left of its graph, its anchors and its materials.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::parts::{Fragment, Member, Parts};
use super::rating::MIN_STRENGTH;
use crate::graph::{BondMaterials, Resolver, Subgraph};
use crate::material::{Property, harmonic_mean};
use crate::{Graph, Material, Unsolved};

/// It shares all that it has, and no later change to the object reaches it.
#[derive(Debug, Clone)]
pub(crate) struct Structure {
    pub graph: Graph,
    /// `None` if it is whole.
    pub subgraph: Option<Arc<Subgraph>>,
    /// In place of the graph's.
    pub anchors: Option<Arc<[u32]>>,
    pub materials: Resolver,
}

/// What a material says of a bond's stress.
#[derive(Clone, Copy, PartialEq)]
struct Elasticity {
    modulus: f32,
    strengths: [f32; 3],
    friction: f32,
}

impl Elasticity {
    const UNSET: Self = Self { modulus: 1.0, strengths: [f32::INFINITY; 3], friction: 0.0 };
}

impl Property for Elasticity {
    fn with(self, material: &Material) -> Self {
        let strengths = [material.compression, material.tension, material.shear];
        Self {
            modulus: material.stiffness.unwrap_or(self.modulus),
            strengths: std::array::from_fn(|at| strengths[at].unwrap_or(self.strengths[at])),
            friction: material.friction.unwrap_or(self.friction),
        }
    }

    #[inline]
    fn between([a, b]: [Self; 2], _: f32) -> Self {
        if a == b {
            return a;
        }
        Self {
            modulus: harmonic_mean([a.modulus, b.modulus]),
            strengths: std::array::from_fn(|at| a.strengths[at].min(b.strengths[at])),
            friction: a.friction.min(b.friction),
        }
    }
}

impl Structure {
    pub(super) fn subgraph(&self) -> &Subgraph {
        self.subgraph.as_deref().unwrap_or(&self.graph.layout.whole)
    }

    /// Ascending.
    pub(crate) fn bond_ids(&self) -> impl Iterator<Item = u32> {
        self.subgraph().intact_bond_ids()
    }

    fn all_anchors(&self) -> &[u32] {
        self.anchors.as_deref().unwrap_or(self.graph.anchors())
    }

    pub(super) fn is_anchor(&self, fragment: u32) -> bool {
        self.all_anchors().binary_search(&fragment).is_ok()
    }

    pub(crate) fn is_anchored(&self) -> bool {
        self.all_anchors().iter().any(|&anchor| self.subgraph().has_fragment(anchor))
    }

    /// The lowest fragment of each of its graph's own islands that it has no anchor in.
    pub(crate) fn unanchored_islands(&self) -> Vec<u32> {
        let (graph, subgraph) = (&self.graph.layout, self.subgraph());
        if graph.islands.is_none() {
            return Vec::new();
        }
        let held = self.all_anchors().iter().filter(|&&anchor| subgraph.has_fragment(anchor));
        let mut seen: BTreeSet<u32> = held.map(|&anchor| graph.island_of(anchor)).collect();
        subgraph.fragment_ids().filter(|&id| seen.insert(graph.island_of(id))).collect()
    }

    pub(crate) fn is_intact(&self, bond: u32) -> bool {
        self.subgraph().is_intact(bond)
    }

    pub(crate) fn has_fragment(&self, fragment: u32) -> bool {
        self.subgraph().has_fragment(fragment)
    }

    pub(crate) fn fragment_count(&self) -> usize {
        self.subgraph().fragment_count()
    }

    pub(crate) fn intact_bonds(&self) -> usize {
        self.subgraph().bonds().iter().map(|word| word.intact.count_ones() as usize).sum()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.intact_bonds() == self.graph.bonds().len()
    }

    /// Whether an intact bond has a material of the object's that says anything of stress.
    pub(super) fn has_bond_elasticity(&self) -> bool {
        self.materials.bond_materials.as_ref().is_some_and(|table| {
            let set = table.of_intact(&self.graph.layout, self.subgraph());
            set.iter()
                .any(|(_, material)| material.stress_key() != Material::default().stress_key())
        })
    }

    /// Whether any of its materials has a finite strength.
    pub(crate) fn can_fail(&self) -> bool {
        let Self { graph, materials, .. } = self;
        let is_weak = |material: &Material| {
            Elasticity::UNSET.with(material).strengths != Elasticity::UNSET.strengths
        };
        let has_weak_bond = |table: &Arc<BondMaterials>| {
            table.of_intact(&graph.layout, self.subgraph()).iter().any(|(_, set)| is_weak(set))
        };
        !materials.is_invulnerable
            && (is_weak(&materials.object)
                || graph.materials.as_ref().is_some_and(|stored| stored.any(is_weak))
                || materials.bond_materials.as_ref().is_some_and(has_weak_bond))
    }

    /// A fragment's mass when the object's scale is 1; `None` if the graph has no volumes.
    #[inline]
    pub(super) fn mass(&self, fragment: u32) -> Option<f64> {
        let density = self.materials.fragment(&self.graph, fragment).density.unwrap_or(1.0);
        Some(f64::from(self.graph.volumes()?[fragment as usize]) * f64::from(density))
    }

    /// The least of a bond's three strengths.
    pub(super) fn least_strength(&self, id: u32) -> f32 {
        let (graph, object) = (&self.graph, Elasticity::UNSET.with(&self.materials.object));
        let ends = graph.layout.ends[id as usize];
        let ends = ends.map(|end| self.materials.fragment_property(graph, object, end));
        let [compression, tension, shear] = self.bond_elasticity(ends, id).strengths;
        compression.min(tension).min(shear)
    }

    #[inline]
    fn bond_elasticity(&self, ends: [Elasticity; 2], id: u32) -> Elasticity {
        let bond = self.materials.bond_property(&self.graph, ends, id);
        let scale = self.materials.object.strength_scale.unwrap_or(1.0);
        let strengths = bond.strengths.map(|strength| (strength * scale).max(MIN_STRENGTH));
        Elasticity { strengths, ..bond }
    }

    pub(super) fn parts(&self) -> Result<Parts, Unsolved> {
        let (graph, subgraph) = (&self.graph, self.subgraph());
        let (materials, object) = (&self.materials, Elasticity::UNSET.with(&self.materials.object));
        let (mut positions, mut elasticities) =
            (vec![0; graph.fragments().len()], Vec::with_capacity(subgraph.fragment_count()));
        let mut parts = Parts {
            fragments: Vec::with_capacity(subgraph.fragment_count()),
            members: Vec::with_capacity(self.intact_bonds()),
            sections: graph.sections.clone(),
        };
        for (position, id) in (0..).zip(subgraph.fragment_ids()) {
            positions[id as usize] = position;
            elasticities.push(materials.fragment_property(graph, object, id));
            parts.fragments.push(Fragment {
                id,
                centre: graph.fragments()[id as usize],
                mass: self.mass(id).ok_or(Unsolved::NoVolumes)?,
                is_anchor: self.is_anchor(id),
            });
        }
        for id in self.bond_ids() {
            let bond = &graph.bonds()[id as usize];
            let ends = [bond.a, bond.b].map(|end| positions[end as usize]);
            let of_ends = ends.map(|end| elasticities[end as usize]);
            let Elasticity { modulus, strengths, friction } = self.bond_elasticity(of_ends, id);
            let (centroid, normal, area) = (bond.centroid, bond.normal, bond.area);
            parts.members.push(Member {
                id,
                ends,
                centroid,
                normal,
                area,
                modulus,
                strengths,
                friction,
            });
        }
        Ok(parts)
    }
}
