//! The materials that a graph carries for all its objects and their pieces.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{BLOCK, Graph, GraphLayout};
use crate::error::require_id;
use crate::material::Property;
use crate::math::stamp::next_stamp;
use crate::{Material, Result, Toughness};

/// A toughness or a threshold as the graph's materials give it. With its sign set, some of the bond
/// has none of its own, and the object's applies if that is lower.
pub(crate) type StoredStrength = f32;

#[derive(Debug)]
pub(crate) struct GraphMaterials {
    /// Unique in this process: the key of the copy on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    fragments: Palette,
    bonds: Palette,
    /// By block of places; empty if no material says anything of damage.
    pub strengths: Vec<StrengthBlock>,
    /// By block of places; empty if no toughness is per area. Only scaled objects read it.
    pub toughness_kinds: Vec<ToughnessKinds>,
    /// By fragment, negative where unset; empty if all are.
    pub resistances: Vec<f32>,
    pub has_densities: bool,
    pub has_crush: bool,
}

/// Toughness here is for the whole bond at a scale of 1, never per area.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct StrengthBlock {
    pub toughness: [StoredStrength; BLOCK],
    pub threshold: [StoredStrength; BLOCK],
}

/// Each bond's lowest toughness of either kind, infinite where it has none. Which of the two is less
/// depends on the object's scale.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct ToughnessKinds {
    pub per_area: [f32; BLOCK],
    pub per_bond: [f32; BLOCK],
}

/// A material, or none, for each id.
#[derive(Debug, Clone, Default, PartialEq)]
struct Palette {
    materials: Vec<Material>,
    /// By id; empty if there is no material.
    indices: Vec<u32>,
}

impl Palette {
    const NONE: u32 = u32::MAX;

    fn new(kind: &str, by_id: &[Option<Material>]) -> Result<Self> {
        let (mut palette, mut known) = (Self::default(), BTreeMap::new());
        for (id, material) in by_id.iter().enumerate() {
            let Some(material) = material else { continue };
            material.validate().map_err(|error| error.within(format!("{kind} {id}")))?;
            palette.indices.resize(by_id.len(), Self::NONE);
            palette.indices[id] = *known.entry(material.key()).or_insert_with(|| {
                palette.materials.push(*material);
                palette.materials.len() as u32 - 1
            });
        }
        Ok(palette)
    }

    #[inline]
    fn get(&self, id: u32) -> Option<&Material> {
        self.materials.get(*self.indices.get(id as usize)? as usize)
    }

    fn sets(&self, is_set: impl Fn(&Material) -> bool) -> bool {
        self.materials.iter().any(is_set)
    }
}

impl GraphMaterials {
    fn new(graph: &GraphLayout, fragments: Palette, bonds: Palette) -> Option<Arc<Self>> {
        if fragments.materials.is_empty() && bonds.materials.is_empty() {
            return None;
        }
        let mut new = Self {
            stamp: next_stamp(),
            strengths: Vec::new(),
            toughness_kinds: Vec::new(),
            resistances: Vec::new(),
            has_densities: fragments.sets(|material| material.density.is_some()),
            has_crush: fragments.sets(|material| material.crush.is_some()),
            fragments,
            bonds,
        };
        let has_strength =
            |material: &Material| material.toughness.is_some() || material.threshold.is_some();
        if new.fragments.sets(has_strength) || new.bonds.sets(has_strength) {
            new.fill_strengths(graph);
        }
        if new.fragments.sets(|material| material.resistance.is_some()) {
            let of = |id| {
                new.of_fragment(id).and_then(|material| material.resistance).map_or(-1.0, f32::abs)
            };
            new.resistances = (0..graph.fragments.len() as u32).map(of).collect();
        }
        Some(Arc::new(new))
    }

    /// With each material changed.
    pub(super) fn mapped(
        &self,
        graph: &GraphLayout,
        change: fn(Material) -> Material,
    ) -> Option<Arc<Self>> {
        let [fragments, bonds] = [&self.fragments, &self.bonds].map(|palette| Palette {
            materials: palette.materials.iter().copied().map(change).collect(),
            indices: palette.indices.clone(),
        });
        Self::new(graph, fragments, bonds)
    }

    #[inline]
    pub(crate) fn of_fragment(&self, fragment: u32) -> Option<&Material> {
        self.fragments.get(fragment)
    }

    #[inline]
    pub(crate) fn of_bond(&self, bond: u32) -> Option<&Material> {
        self.bonds.get(bond)
    }

    pub(crate) fn any(&self, holds: impl Fn(&Material) -> bool) -> bool {
        self.fragments.sets(&holds) || self.bonds.sets(&holds)
    }

    fn fill_strengths(&mut self, graph: &GraphLayout) {
        let has_per_area = self.any(|set| matches!(set.toughness, Some(Toughness::PerArea(_))));
        self.strengths.reserve_exact(graph.sorted.ids.len());
        self.toughness_kinds.reserve_exact(if has_per_area { graph.sorted.ids.len() } else { 0 });
        for ids in &graph.sorted.ids {
            let rows = ids.map(|bond| self.strength(graph, bond).values);
            let [toughness, threshold, per_area, per_bond] =
                [0, 1, 2, 3].map(|column| rows.map(|row| row[column]));
            self.strengths.push(StrengthBlock { toughness, threshold });
            if has_per_area {
                let [per_area, per_bond] = [per_area, per_bond].map(|kind| kind.map(f32::abs));
                self.toughness_kinds.push(ToughnessKinds { per_area, per_bond });
            }
        }
    }

    /// One bond's row of [`Self::strengths`] and [`Self::toughness_kinds`].
    fn strength(&self, graph: &GraphLayout, id: u32) -> PartialStrength {
        let bond = &graph.bonds[id as usize];
        let unset = PartialStrength { values: [f32::NEG_INFINITY; 4], area: bond.area };
        let ends = [bond.a, bond.b].map(|end| self.resolve_fragment(unset, end));
        self.resolve_bond(ends, id, bond.area)
    }
}

/// The strength of a bond of this area, resolved without its object's material.
#[derive(Clone, Copy)]
struct PartialStrength {
    /// The toughness, the threshold, and then the toughness per area and per bond.
    values: [StoredStrength; 4],
    area: f32,
}

impl Property for PartialStrength {
    fn with(self, narrower: &Material) -> Self {
        let (per_area, per_bond) = match narrower.toughness {
            Some(Toughness::PerArea(toughness)) => (Some(toughness), Some(f32::INFINITY)),
            Some(Toughness::PerBond(toughness)) => (Some(f32::INFINITY), Some(toughness)),
            None => (None, None),
        };
        let set = [narrower.toughness_at(self.area), narrower.threshold, per_area, per_bond];
        Self { values: from_fn(|at| set[at].map_or(self.values[at], f32::abs)), ..self }
    }

    fn between([a, b]: [Self; 2], area: f32) -> Self {
        let lower = |a: f32, b: f32| a.abs().min(b.abs()).copysign(a.signum().min(b.signum()));
        Self { values: from_fn(|at| lower(a.values[at], b.values[at])), area }
    }
}

impl PartialEq for GraphMaterials {
    fn eq(&self, other: &Self) -> bool {
        (&self.fragments, &self.bonds) == (&other.fragments, &other.bonds)
    }
}

impl Graph {
    /// Gives each fragment a material, or `None`, in place of any that it had. They are stored once
    /// for all the graph's objects and pieces, and equal ones are kept once.
    ///
    /// ```
    /// # use shockfront::{Graph, Material};
    /// let glass = Material::toughness(2.0).with_density(2500.0).with_id(7);
    /// let graph = Graph::new([[0.0; 3], [1.0; 3]], [])?;
    /// let graph = graph.with_fragment_materials([None, Some(glass)])?;
    /// assert_eq!(graph.fragment_material(1), Some(glass));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// There is not one for each fragment, or one has a field that is negative or NaN.
    pub fn with_fragment_materials(
        self,
        materials: impl IntoIterator<Item = impl Into<Option<Material>>>,
    ) -> Result<Self> {
        let by_id: Vec<_> = materials.into_iter().map(Into::into).collect();
        self.require_one_each("fragment_materials", by_id.len())?;
        let bonds = self.materials.as_ref().map(|stored| stored.bonds.clone()).unwrap_or_default();
        let materials = GraphMaterials::new(&self.layout, Palette::new("fragment", &by_id)?, bonds);
        Ok(Self { materials, ..self })
    }

    /// Gives these bonds a material of their own, such as mortar, and the others none. Of two for
    /// one bond, the later stands.
    ///
    /// # Errors
    /// A bond does not exist, or a material has a field that is negative or NaN.
    pub fn with_bond_materials(
        self,
        materials: impl IntoIterator<Item = (u32, Material)>,
    ) -> Result<Self> {
        let mut by_id = vec![None; self.bonds().len()];
        for (bond, material) in materials {
            require_id("bond", bond, by_id.len()).map_err(|e| e.within("bond_materials"))?;
            by_id[bond as usize] = Some(material);
        }
        let fragments = self.materials.as_ref().map(|stored| stored.fragments.clone());
        let bonds = Palette::new("bond", &by_id)?;
        let materials = GraphMaterials::new(&self.layout, fragments.unwrap_or_default(), bonds);
        Ok(Self { materials, ..self })
    }

    /// The material that the graph gives a fragment, if it has the fragment and gives it one.
    #[inline]
    pub fn fragment_material(&self, fragment: u32) -> Option<Material> {
        self.materials.as_ref()?.fragments.get(fragment).copied()
    }

    /// The material that the graph gives a bond, if it has the bond and gives it one.
    pub fn bond_material(&self, bond: u32) -> Option<Material> {
        self.materials.as_ref()?.bonds.get(bond).copied()
    }
}
