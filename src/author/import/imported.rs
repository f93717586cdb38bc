//! What an import gives.

use super::{Warning, WiderGap};
use crate::author::{Mesh, presets, solids};
use crate::{Graph, Material, Result, Solid};

/// A model's graph, what a game needs to draw its fragments, and what its author should know.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// One fragment for each piece, in order, with its name, volume, solids, anchor and material.
    pub graph: Graph,
    /// The gap that was used, whether given or measured. A measured one is less for small pieces.
    pub gap: f32,
    /// Likely mistakes in the model.
    pub warnings: Vec<Warning>,
    /// With [`Warning::Islands`], a gap that would join them all, or at least halve their number.
    pub wider_gap: Option<WiderGap>,
    /// Each fragment's triangles as modelled, in the graph's space.
    pub meshes: Vec<Mesh>,
    /// Where each fragment came from.
    pub sources: Vec<Source>,
}

/// The part of a model that a fragment was made from.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Source {
    /// The positions among the file's nodes of those that hold its triangles: one, unless its inside
    /// and outside are separate. For meshes in memory, the mesh's position.
    pub nodes: Vec<usize>,
    /// Which of the node's instances it is, if it has some.
    pub instance: Option<usize>,
    /// The node of the bone that moves it, if it was split by bone.
    pub bone: Option<usize>,
    /// If the mesh was split, the positions among its triangles of this fragment's.
    pub triangles: Option<Vec<u32>>,
    /// The name of its material: a custom property `material`, or else its main slot's.
    pub material: Option<String>,
    /// The fields that custom properties set, which win over the named material's.
    pub fields: Material,
}

impl Imported {
    /// Gives each fragment the material that `find` has for its [name](Source::material), or else
    /// the preset that the name stands for.
    ///
    /// # Errors
    /// A material has a field that is negative or NaN.
    pub fn with_materials(self, find: impl Fn(&str) -> Option<Material>) -> Result<Self> {
        let find = |name: &str| find(name).or_else(|| presets::for_name(name));
        let material = |source: &Source| {
            let named = source.material.as_deref().and_then(find).unwrap_or_default();
            Some(source.fields.or(named)).filter(|&material| material != Material::default())
        };
        let graph = self.graph.with_fragment_materials(self.sources.iter().map(material))?;
        Ok(Self { graph, ..self })
    }

    /// A fragment's solids as points about its centre, each for a physics engine's convex hull.
    /// One that is too flat for Rapier or Avian is thickened by 0.4% of its length.
    pub fn colliders(&self, fragment: u32) -> impl Iterator<Item = Vec<[f32; 3]>> {
        let all = self.graph.solids();
        let first = all.partition_point(|solid| solid.fragment < fragment);
        let solids = all[first..].iter().take_while(move |solid| solid.fragment == fragment);
        solids.map(|Solid { fragment, points }| {
            let centre = self.graph.fragments()[*fragment as usize];
            let local = |point: &[f32; 3]| [0, 1, 2].map(|axis| point[axis] - centre[axis]);
            solids::collider(&Vec::from_iter(points.iter().map(local)))
        })
    }

    /// The warnings as text, with the wider gap after that about islands.
    pub fn messages(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().map(|warning| match (warning, self.wider_gap) {
            (Warning::Islands(_), Some(WiderGap { gap, islands: 1 })) => {
                format!("{warning}: a gap of {gap} gives one island")
            }
            (Warning::Islands(_), Some(WiderGap { gap, islands })) => {
                format!("{warning}: a gap of {gap} gives at most {islands} islands")
            }
            _ => warning.to_string(),
        })
    }
}
