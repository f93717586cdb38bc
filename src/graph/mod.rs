//! A pre-fractured asset: fragments, and the bonds between them.

mod adjacency;
mod blocks;
mod bond_materials;
mod earlier_form;
mod finer;
mod layout;
mod materials;
mod nearest;
mod ranked;
mod resolver;
mod section;
mod solids;
mod subgraph;
mod weak;

use std::fmt;
use std::sync::Arc;

pub(crate) use adjacency::Adjacency;
pub(crate) use blocks::{BLOCK, BondBlocks, VectorBlock};
pub(crate) use bond_materials::{BondMaterials, MaterialBlock};
pub(crate) use layout::GraphLayout;
pub(crate) use materials::{GraphMaterials, StoredStrength, StrengthBlock, ToughnessKinds};
pub(crate) use ranked::{MAX_RANKED, RankedEdges};
pub(crate) use resolver::{Overrides, Resolver};
pub use section::Section;
#[cfg(feature = "gpu")]
pub(crate) use solids::Hulls;
pub use solids::Solid;
pub(crate) use solids::{EightPlanes, FragmentBox, FragmentBoxes, Hull, HullPlanes, Solids};
pub(crate) use subgraph::{
    BondWord, Lists, SpareSubgraphs, Subgraph, Word, WordCounts, position_of,
};
pub(crate) use weak::WeakGraph;

use crate::error::{require_finite, require_id, require_non_negative};
use crate::limits::{CEILING, require_within};
use crate::math::float_mode;
use crate::math::vector::{self, Vec3};
use crate::{Error, Result};

/// How far a normal's length may be from 1. It admits components rounded to two decimals.
pub(crate) const NORMAL_TOLERANCE: f32 = 0.01;

/// The face that two fragments share, in the graph's space.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Bond {
    /// One fragment's id.
    pub a: u32,
    /// The other fragment's id.
    pub b: u32,
    /// The centre of the face.
    pub centroid: [f32; 3],
    /// The face's unit normal, used as given.
    pub normal: [f32; 3],
    /// The face's area.
    pub area: f32,
}

impl Bond {
    fn validate(&self, fragments: usize) -> Result<()> {
        require_id("fragment", self.a, fragments)?;
        require_id("fragment", self.b, fragments)?;
        if self.a == self.b {
            return Err(Error::invalid(format!("fragment {}", self.a), "it is bonded to itself"));
        }
        require_finite("centroid", &self.centroid)?;
        require_finite("normal", &self.normal)?;
        let length = vector::dot(self.normal, self.normal).sqrt();
        if (length - 1.0).abs() > NORMAL_TOLERANCE {
            return Err(Error::invalid("normal", format!("its length is {length}, not 1")));
        }
        require_non_negative("area", self.area)
    }
}

/// One pre-fractured asset in its own space. Clones share their memory.
///
/// The id of a fragment or a bond is its position in the list that the graph was built from.
///
/// ```
/// use shockfront::{Bond, Graph};
///
/// let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
/// let graph = Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?;
/// assert_eq!(graph.islands(), [[0, 1]]);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone)]
pub struct Graph {
    pub(crate) layout: Arc<GraphLayout>,
    volumes: Option<Arc<[f32]>>,
    pub(crate) sections: Option<Arc<[Option<Section>]>>,
    pub(crate) anchors: Arc<[u32]>,
    names: Option<Arc<[String]>>,
    pub(crate) materials: Option<Arc<GraphMaterials>>,
    pub(crate) solids: Option<Arc<Solids>>,
    /// `None` if there are no solids.
    pub(crate) boxes: Option<Arc<FragmentBoxes>>,
    finer: Option<Arc<finer::Finer>>,
    /// Each solid that welding gave more points, and how many it had. It is no part of the contents.
    pub(crate) extended_solids: Arc<[(usize, usize)]>,
}

impl Graph {
    /// Builds a graph from its fragments' centres and its bonds.
    ///
    /// # Errors
    /// A number is not finite, an area is negative, a normal is more than 1% from unit length, or
    /// a bond joins a fragment to itself or to one that does not exist.
    pub fn new(
        fragments: impl IntoIterator<Item = impl Into<[f32; 3]>>,
        bonds: impl Into<Vec<Bond>>,
    ) -> Result<Self> {
        Self::bake(fragments.into_iter().map(Into::into).collect(), bonds.into())
    }

    fn bake(fragments: Vec<Vec3>, bonds: Vec<Bond>) -> Result<Self> {
        float_mode::require_default()?;
        require_within("fragments", fragments.len(), CEILING)?;
        require_within("bonds", bonds.len(), CEILING)?;
        for (id, centre) in fragments.iter().enumerate() {
            require_finite("centre", centre).map_err(|e| e.within(format!("fragment {id}")))?;
        }
        for (id, bond) in bonds.iter().enumerate() {
            bond.validate(fragments.len()).map_err(|e| e.within(format!("bond {id}")))?;
        }
        Ok(Self::from_layout(Arc::new(GraphLayout::new(fragments, bonds))))
    }

    pub(crate) fn empty() -> Self {
        Self::from_layout(Arc::new(GraphLayout::new(Vec::new(), Vec::new())))
    }

    pub(crate) fn from_layout(layout: Arc<GraphLayout>) -> Self {
        Self {
            layout,
            volumes: None,
            sections: None,
            anchors: Arc::default(),
            names: None,
            materials: None,
            solids: None,
            boxes: None,
            finer: None,
            extended_solids: Arc::default(),
        }
    }

    /// Gives each fragment a volume, so that pieces have a mass.
    ///
    /// # Errors
    /// There is not one volume for each fragment, or one is negative or not finite.
    pub fn with_volumes(mut self, volumes: impl Into<Vec<f32>>) -> Result<Self> {
        let volumes = volumes.into();
        self.require_one_each("volumes", volumes.len())?;
        for (id, &volume) in volumes.iter().enumerate() {
            require_non_negative("volume", volume)
                .map_err(|e| e.within(format!("fragment {id}")))?;
        }
        self.volumes = Some(volumes.into());
        Ok(self)
    }

    /// Gives each bond the shape of its face, for stress. A bond with none is a square of its area.
    ///
    /// # Errors
    /// There is not one entry for each bond, an axis is not a unit vector in its face, or the sides
    /// are negative, not finite or in the wrong order.
    pub fn with_sections(
        mut self,
        sections: impl IntoIterator<Item = impl Into<Option<Section>>>,
    ) -> Result<Self> {
        let sections: Arc<[_]> = sections.into_iter().map(Into::into).collect();
        let (count, bonds) = (sections.len(), self.bonds().len());
        if count != bonds {
            return Err(Error::invalid(
                "sections",
                format!("there are {count}, for {bonds} bonds"),
            ));
        }
        for (id, (section, bond)) in sections.iter().zip(self.bonds()).enumerate() {
            let checked = section.map_or(Ok(()), |section| section.validate(bond.normal));
            checked.map_err(|e| e.within("section").within(format!("bond {id}")))?;
        }
        self.sections = sections.iter().any(Option::is_some).then_some(sections);
        Ok(self)
    }

    /// Fixes these fragments to the world in every object of this graph.
    ///
    /// # Errors
    /// A fragment does not exist.
    pub fn with_anchors(mut self, fragments: impl IntoIterator<Item = u32>) -> Result<Self> {
        self.anchors = self.anchor_set(fragments)?;
        Ok(self)
    }

    /// Gives each fragment a name, such as that of its mesh.
    ///
    /// # Errors
    /// There is not one name for each fragment.
    pub fn with_names(mut self, names: impl Into<Vec<String>>) -> Result<Self> {
        let names = names.into();
        self.require_one_each("names", names.len())?;
        self.names = Some(names.into());
        Ok(self)
    }

    /// Each fragment's centre.
    pub fn fragments(&self) -> &[[f32; 3]] {
        &self.layout.fragments
    }

    /// The bonds, in the order they were given.
    pub fn bonds(&self) -> &[Bond] {
        &self.layout.bonds
    }

    /// Each fragment's volume, if known.
    pub fn volumes(&self) -> Option<&[f32]> {
        self.volumes.as_deref()
    }

    /// Each bond's section, if any bond has one.
    pub fn sections(&self) -> Option<&[Option<Section>]> {
        self.sections.as_deref()
    }

    /// One bond's section, if the bond exists and has one.
    pub fn section(&self, bond: u32) -> Option<Section> {
        *self.sections()?.get(bond as usize)?
    }

    /// The anchored fragments, ascending.
    pub fn anchors(&self) -> &[u32] {
        &self.anchors
    }

    /// Each fragment's name, if known.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The sets of fragments that bonds hold together: ids ascending, islands by lowest id.
    pub fn islands(&self) -> Vec<Vec<u32>> {
        self.islands_without(|_| false)
    }

    /// The [islands](Self::islands) that remain without the bonds for which `severed` is true.
    pub fn islands_without(&self, severed: impl Fn(u32) -> bool) -> Vec<Vec<u32>> {
        let (labels, count) = self.layout.adjacency.label_islands(severed);
        let mut islands = vec![Vec::new(); count];
        for (fragment, label) in (0..).zip(labels) {
            islands[label as usize].push(fragment);
        }
        islands
    }

    /// Adds whichever of the two is given.
    pub(crate) fn with_optional(
        mut self,
        volumes: Option<Vec<f32>>,
        names: Option<Vec<String>>,
    ) -> Result<Self> {
        if let Some(volumes) = volumes {
            self = self.with_volumes(volumes)?;
        }
        match names {
            Some(names) => self.with_names(names),
            None => Ok(self),
        }
    }

    /// The ids checked, sorted and without repeats.
    pub(crate) fn anchor_set(&self, ids: impl IntoIterator<Item = u32>) -> Result<Arc<[u32]>> {
        let mut ids: Vec<u32> = ids.into_iter().collect();
        ids.sort_unstable();
        ids.dedup();
        if let Some(&last) = ids.last() {
            require_id("fragment", last, self.fragments().len())
                .map_err(|e| e.within("anchors"))?;
        }
        Ok(ids.into())
    }

    fn require_one_each(&self, field: &str, count: usize) -> Result<()> {
        let fragments = self.fragments().len();
        if count != fragments {
            let cause = format!("there are {count}, for {fragments} fragments");
            return Err(Error::invalid(field, cause));
        }
        Ok(())
    }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        (self.fragments(), self.bonds(), self.volumes(), self.anchors(), self.names())
            == (other.fragments(), other.bonds(), other.volumes(), other.anchors(), other.names())
            && (&self.materials, self.solids(), self.sections(), &self.finer)
                == (&other.materials, other.solids(), other.sections(), &other.finer)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("fragments", &self.fragments().len())
            .field("bonds", &self.bonds().len())
            .finish_non_exhaustive()
    }
}
