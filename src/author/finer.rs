//! Finer fragments as trees, which can be moved from graph to graph.

use glam::DAffine3;

use super::solids::solid_of;
use crate::geometry::{narrow, widen};
use crate::{Graph, Material, Result, Solid};

/// A fragment without its bonds, and the finer fragments that it has.
#[derive(Clone)]
pub(super) struct FragmentTree {
    centre: [f32; 3],
    volume: Option<f32>,
    name: Option<String>,
    pub material: Option<Material>,
    solids: Vec<Solid>,
    pub finer: Vec<Self>,
}

impl FragmentTree {
    /// One for each of a graph's fragments.
    pub fn list(graph: &Graph) -> Vec<Self> {
        let describe = |((id, &centre), finer): ((usize, _), _)| Self {
            centre,
            volume: graph.volumes().map(|all| all[id]),
            name: graph.names().map(|all| all[id].clone()),
            material: graph.fragment_material(id as u32),
            solids: Vec::new(),
            finer,
        };
        let all = graph.fragments().iter().enumerate().zip(finer_of(graph));
        let mut all = Vec::from_iter(all.map(describe));
        graph
            .solids()
            .iter()
            .for_each(|solid| all[solid.fragment as usize].solids.push(solid.clone()));
        all
    }

    pub fn transform(&mut self, by: DAffine3) {
        let moved = |point: &mut [f32; 3]| *point = narrow(by.transform_point3(widen(*point)));
        moved(&mut self.centre);
        let growth = by.matrix3.determinant().abs();
        self.volume = self.volume.map(|volume| (f64::from(volume) * growth) as f32);
        self.solids.iter_mut().flat_map(|solid| &mut solid.points).for_each(moved);
        self.finer.iter_mut().for_each(|finer| finer.transform(by));
    }
}

/// By fragment, its finer fragments.
pub(super) fn finer_of(graph: &Graph) -> Vec<Vec<FragmentTree>> {
    let mut all = vec![Vec::new(); graph.fragments().len()];
    let finer = graph.finer().map(FragmentTree::list).unwrap_or_default();
    graph
        .finer_parents()
        .iter()
        .zip(finer)
        .for_each(|(&parent, tree)| all[parent as usize].push(tree));
    all
}

/// [`finer_of`] in another space.
pub(super) fn transformed_finer_of(graph: &Graph, by: DAffine3) -> Vec<Vec<FragmentTree>> {
    let mut all = finer_of(graph);
    all.iter_mut().flatten().for_each(|tree| tree.transform(by));
    all
}

/// The graph with these finer fragments, by fragment.
pub(super) fn attach(graph: Graph, finer: Vec<Vec<FragmentTree>>) -> Result<Graph> {
    let parents = (0..).zip(&finer).flat_map(|(parent, trees)| trees.iter().map(move |_| parent));
    let parents: Vec<u32> = parents.collect();
    if parents.is_empty() {
        return Ok(graph);
    }
    let mut trees = Vec::from_iter(finer.into_iter().flatten());
    let has_names = trees.iter().any(|tree| tree.name.is_some());
    let names = || trees.iter().map(|tree| tree.name.clone().unwrap_or_default()).collect();
    let solids = (0..).zip(&trees).flat_map(|(id, tree)| {
        tree.solids.iter().filter_map(move |solid| solid_of(id, solid.points.clone()))
    });
    let level = Graph::new(trees.iter().map(|tree| tree.centre), [])?
        .with_optional(trees.iter().map(|tree| tree.volume).collect(), has_names.then(names))?
        .with_solids(solids)?
        .with_fragment_materials(trees.iter().map(|tree| tree.material))?;
    let finer = trees.iter_mut().map(|tree| std::mem::take(&mut tree.finer)).collect();
    graph.with_finer(attach(level, finer)?, parents)
}
