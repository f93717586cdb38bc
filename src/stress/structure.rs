//! An object as the solver sees it: what is left of its graph, its anchors and its materials.

use std::collections::BTreeSet;
use std::sync::Arc;

use fearless_simd::Level;

use super::parts::{Fragment, Member, Parts};
use super::{Model, Slivers};
use crate::graph::{BondMaterials, Resolver, Subgraph};
use crate::material::{Property, harmonic_mean};
use crate::math::vector::{Vec3, wide_distance};
use crate::{Graph, Material, Unsolved};

/// One over a strength of zero. Any real load is then too much, and no load is not.
const WEAKEST: f32 = 1e30;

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
    weakness: [f32; 3],
}

impl Elasticity {
    const UNSET: Self = Self { modulus: 1.0, weakness: [0.0; 3] };
}

impl Property for Elasticity {
    fn with(self, material: &Material) -> Self {
        let strengths = [material.compression, material.tension, material.shear];
        let weakness =
            |at: usize| strengths[at].map(|strength| (1.0 / strength.abs()).min(WEAKEST));
        Self {
            modulus: material.stiffness.unwrap_or(self.modulus),
            weakness: std::array::from_fn(|at| weakness(at).unwrap_or(self.weakness[at])),
        }
    }

    #[inline]
    fn between([a, b]: [Self; 2], _: f32) -> Self {
        if a == b {
            return a;
        }
        let weakness = std::array::from_fn(|at| a.weakness[at].max(b.weakness[at]));
        Self { modulus: harmonic_mean([a.modulus, b.modulus]), weakness }
    }
}

impl Structure {
    fn subgraph(&self) -> &Subgraph {
        self.subgraph.as_deref().unwrap_or(&self.graph.layout.whole)
    }

    /// Ascending.
    pub(crate) fn bond_ids(&self) -> impl Iterator<Item = u32> {
        self.subgraph().intact_bond_ids()
    }

    fn all_anchors(&self) -> &[u32] {
        self.anchors.as_deref().unwrap_or(self.graph.anchors())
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

    /// The fragment whose centre is nearest a point of the graph; the lowest on a tie.
    pub(crate) fn nearest_fragment(&self, point: Vec3) -> Option<u32> {
        let distance = |id: u32| wide_distance(self.graph.fragments()[id as usize], point);
        let all = self.subgraph().fragment_ids().map(|id| (distance(id), id));
        all.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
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

    /// Whether any of its materials has a finite strength.
    pub(crate) fn can_fail(&self) -> bool {
        let Self { graph, materials, .. } = self;
        let is_weak = |material: &Material| Elasticity::UNSET.with(material).weakness != [0.0; 3];
        let has_weak_bond = |table: &Arc<BondMaterials>| {
            table.of_intact(&graph.layout, self.subgraph()).iter().any(|(_, set)| is_weak(set))
        };
        !materials.is_invulnerable
            && (is_weak(&materials.object)
                || graph.materials.as_ref().is_some_and(|stored| stored.any(is_weak))
                || materials.bond_materials.as_ref().is_some_and(has_weak_bond))
    }

    pub(crate) fn model(&self, simd: Level, slivers: Slivers) -> Result<Model, Unsolved> {
        let is_whole = self.intact_bonds() == self.graph.bonds().len();
        Model::of_parts(simd, self.parts()?, is_whole, slivers)
    }

    fn parts(&self) -> Result<Parts, Unsolved> {
        let (graph, subgraph) = (&self.graph, self.subgraph());
        let volumes = graph.volumes().ok_or(Unsolved::NoVolumes)?;
        let anchors = self.all_anchors();
        let (materials, object) = (&self.materials, Elasticity::UNSET.with(&self.materials.object));
        let (mut positions, mut elasticities) =
            (vec![0; volumes.len()], Vec::with_capacity(subgraph.fragment_count()));
        let mut parts = Parts {
            fragments: Vec::with_capacity(subgraph.fragment_count()),
            members: Vec::with_capacity(self.intact_bonds()),
        };
        for (position, id) in (0..).zip(subgraph.fragment_ids()) {
            positions[id as usize] = position;
            let density = materials.fragment(graph, id).density.unwrap_or(1.0);
            elasticities.push(materials.fragment_property(graph, object, id));
            parts.fragments.push(Fragment {
                id,
                centre: graph.fragments()[id as usize],
                mass: f64::from(volumes[id as usize]) * f64::from(density),
                is_anchor: anchors.binary_search(&id).is_ok(),
            });
        }
        for id in self.bond_ids() {
            let bond = &graph.bonds()[id as usize];
            let ends = [bond.a, bond.b].map(|end| positions[end as usize]);
            let of_ends = ends.map(|end| elasticities[end as usize]);
            let Elasticity { modulus, mut weakness } = materials.bond_property(graph, of_ends, id);
            if let Some(scale) = materials.object.strength_scale {
                weakness = weakness.map(|weakness| (weakness / scale).min(WEAKEST));
            }
            let (centroid, normal, area) = (bond.centroid, bond.normal, bond.area);
            parts.members.push(Member { id, ends, centroid, normal, area, modulus, weakness });
        }
        Ok(parts)
    }
}
