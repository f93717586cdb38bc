//! An object as the solver sees it: what is left of its graph, its anchors and its materials.

use std::collections::BTreeSet;
use std::sync::Arc;

use fearless_simd::Level;

use super::parts::{Fragment, Member, Parts};
use super::{Model, Slivers};
use crate::damage::BondMaterials;
use crate::graph::Subgraph;
use crate::math::bits::ones;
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
    /// In effect.
    pub material: Material,
    pub bond_materials: Option<Arc<BondMaterials>>,
}

/// What a material says of a bond's stress.
#[derive(Clone, Copy, PartialEq)]
struct Elasticity {
    modulus: f32,
    weakness: [f32; 3],
}

impl Elasticity {
    const UNSET: Self = Self { modulus: 1.0, weakness: [0.0; 3] };

    fn with(self, material: &Material) -> Self {
        let strengths = [material.compression, material.tension, material.shear];
        let weakness = |at: usize| strengths[at].map(|own| (1.0 / own.abs()).min(WEAKEST));
        Self {
            modulus: material.stiffness.unwrap_or(self.modulus),
            weakness: std::array::from_fn(|at| weakness(at).unwrap_or(self.weakness[at])),
        }
    }

    #[inline]
    fn between(a: Self, b: Self) -> Self {
        if a == b {
            return a;
        }
        let modulus = 2.0 / (1.0 / f64::from(a.modulus) + 1.0 / f64::from(b.modulus));
        let weakness = std::array::from_fn(|at| a.weakness[at].max(b.weakness[at]));
        Self { modulus: modulus as f32, weakness }
    }
}

impl Structure {
    fn extent(&self) -> &Subgraph {
        self.subgraph.as_deref().unwrap_or(&self.graph.layout.whole)
    }

    /// Ascending.
    pub(crate) fn bond_ids(&self) -> impl Iterator<Item = u32> {
        let words = self.extent().bonds().iter();
        words.flat_map(|word| ones(word.intact).map(|at| word.index * 32 + at))
    }

    fn all_anchors(&self) -> &[u32] {
        self.anchors.as_deref().unwrap_or(self.graph.anchors())
    }

    pub(crate) fn is_anchored(&self) -> bool {
        self.all_anchors().iter().any(|&anchor| self.extent().has_fragment(anchor))
    }

    /// The lowest fragment of each of its graph's own islands that it has no anchor in.
    pub(crate) fn unanchored_islands(&self) -> Vec<u32> {
        let (graph, extent) = (&self.graph.layout, self.extent());
        if graph.islands.is_none() {
            return Vec::new();
        }
        let held = self.all_anchors().iter().filter(|&&anchor| extent.has_fragment(anchor));
        let mut seen: BTreeSet<u32> = held.map(|&anchor| graph.island_of(anchor)).collect();
        extent.fragment_ids().filter(|&id| seen.insert(graph.island_of(id))).collect()
    }

    /// The fragment whose centre is nearest a point of the graph; the lowest on a tie.
    pub(crate) fn nearest_fragment(&self, point: Vec3) -> Option<u32> {
        let distance = |id: u32| wide_distance(self.graph.fragments()[id as usize], point);
        let all = self.extent().fragment_ids().map(|id| (distance(id), id));
        all.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
    }

    pub(crate) fn has_fragment(&self, fragment: u32) -> bool {
        self.extent().has_fragment(fragment)
    }

    pub(crate) fn fragment_count(&self) -> usize {
        self.extent().fragment_count()
    }

    pub(crate) fn intact_bonds(&self) -> usize {
        self.extent().bonds().iter().map(|word| word.intact.count_ones() as usize).sum()
    }

    /// Whether any of its materials has a finite strength.
    pub(crate) fn can_fail(&self) -> bool {
        let is_weak = |own: &Material| Elasticity::UNSET.with(own).weakness != [0.0; 3];
        is_weak(&self.material)
            || self.graph.materials.as_ref().is_some_and(|own| own.any(is_weak))
            || self.own_materials().iter().any(|own| is_weak(&own.1))
    }

    fn own_materials(&self) -> Vec<(u32, Material)> {
        let own = self.bond_materials.as_ref();
        own.map(|own| own.of_intact(&self.graph.layout, self.extent())).unwrap_or_default()
    }

    pub(crate) fn model(&self, simd: Level, slivers: Slivers) -> Result<Model, Unsolved> {
        let is_whole = self.intact_bonds() == self.graph.bonds().len();
        Model::of_parts(simd, self.parts()?, is_whole, slivers)
    }

    fn parts(&self) -> Result<Parts, Unsolved> {
        let (graph, extent) = (&self.graph, self.extent());
        let volumes = graph.volumes().ok_or(Unsolved::NoVolumes)?;
        let anchors = self.all_anchors();
        let (stored, wider) = (graph.materials.as_deref(), Elasticity::UNSET.with(&self.material));
        let (mut positions, mut elasticities) = (vec![0; volumes.len()], Vec::new());
        let mut parts = Parts {
            fragments: Vec::with_capacity(extent.fragment_count()),
            members: Vec::with_capacity(self.intact_bonds()),
        };
        for (position, id) in (0..).zip(extent.fragment_ids()) {
            positions[id as usize] = position;
            let own = stored.and_then(|stored| stored.of_fragment(id));
            let density = own.and_then(|own| own.density).or(self.material.density).unwrap_or(1.0);
            elasticities.extend(stored.map(|_| own.map_or(wider, |own| wider.with(own))));
            parts.fragments.push(Fragment {
                id,
                centre: graph.fragments()[id as usize],
                mass: f64::from(volumes[id as usize]) * f64::from(density),
                is_anchor: anchors.binary_search(&id).is_ok(),
            });
        }
        let mut overrides = self.own_materials().into_iter().peekable();
        for id in self.bond_ids() {
            let bond = &graph.bonds()[id as usize];
            let ends = [bond.a, bond.b].map(|end| positions[end as usize]);
            let mut elasticity = stored.map_or(wider, |stored| {
                let [a, b] = ends.map(|end| elasticities[end as usize]);
                let between = Elasticity::between(a, b);
                stored.of_bond(id).map_or(between, |own| between.with(own))
            });
            if overrides.peek().is_some_and(|own| own.0 == id) {
                elasticity = overrides.next().map_or(elasticity, |own| elasticity.with(&own.1));
            }
            let Elasticity { modulus, mut weakness } = elasticity;
            if let Some(scale) = self.material.strength_scale {
                weakness = weakness.map(|own| (own / scale).min(WEAKEST));
            }
            let (centroid, normal, area) = (bond.centroid, bond.normal, bond.area);
            parts.members.push(Member { id, ends, centroid, normal, area, modulus, weakness });
        }
        Ok(parts)
    }
}
