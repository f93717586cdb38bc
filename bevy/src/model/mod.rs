//! What all the copies of one shape, file or kit share. It is built off the frame.

mod file;
mod hulls;
mod meshes;
mod palette;
mod source;

use std::sync::{Arc, Weak};

use bevy::math::bounding::Aabb3d;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
pub(crate) use hulls::Hulls;
#[cfg(feature = "render")]
pub(crate) use meshes::FRAGMENT_AND_BOND;
pub(crate) use meshes::{Part, Surface};
pub(crate) use palette::Palette;
use shockfront::{Bond, Graph, Solid};
pub(crate) use source::Source;

use crate::error::Error;
use crate::job::Job;

pub(crate) struct Model {
    /// An object's scale is uniform, so the rest of an entity's is baked into the graphs and the meshes.
    pub stretch: Vec3,
    /// That of the unstretched graph's earlier form, by which saves of every release know it.
    pub hash: u64,
    pub content_hash: u64,
    /// The graph, and then each graph of finer fragments.
    pub levels: Vec<Level>,
    pub palette: Palette,
}

pub(crate) struct Level {
    pub graph: Graph,
    pub hulls: Hulls,
    /// By fragment.
    pub bounds: Vec<Aabb3d>,
    /// The longest diagonal of those.
    pub max_size: f32,
    /// Empty on a server that has no mesh assets.
    pub parts: Vec<Part>,
}

/// The models of each living source, by its address, which the weak pointer keeps from being reused.
#[derive(Resource, Default)]
pub(crate) struct Models(HashMap<(usize, [u32; 3]), (Weak<Source>, Progress)>);

enum Progress {
    Building(Job<Model>),
    Done(Result<Arc<Model>, Error>),
}

impl Models {
    pub fn forget_unused(&mut self) {
        self.0.retain(|_, (source, _)| source.strong_count() > 0);
    }
}

/// `None` while it is being built.
pub(crate) fn get(
    world: &mut World,
    source: &Arc<Source>,
    stretch: Vec3,
    waits: bool,
) -> Result<Option<Arc<Model>>, Error> {
    let server = world.get_resource::<AssetServer>().cloned();
    let is_drawn = world.contains_resource::<Assets<Mesh>>();
    let start = || {
        let (weak, source) = (Arc::downgrade(source), source.clone());
        let build = async move || Model::new(&source, stretch, server.as_ref(), is_drawn).await;
        (weak, Progress::Building(Job::spawn(build)))
    };
    let key = (Arc::as_ptr(source).addr(), stretch.to_array().map(f32::to_bits));
    let (_, progress) =
        world.resource_mut::<Models>().into_inner().0.entry(key).or_insert_with(start);
    if let Progress::Building(job) = progress
        && let Some(built) = job.result(waits)
    {
        *progress = Progress::Done(built.map(Arc::new));
    }
    match progress {
        Progress::Building(_) => Ok(None),
        Progress::Done(model) => model.clone().map(Some),
    }
}

impl Model {
    async fn new(
        source: &Source,
        stretch: Vec3,
        server: Option<&AssetServer>,
        is_drawn: bool,
    ) -> Result<Self, Error> {
        let meshes_to = server.filter(|_| is_drawn);
        let built = source.build(server, meshes_to.is_some()).await?;
        let hash = built.graph.earlier_form().content_hash();
        let built = built.scaled(stretch)?;
        let (mut asset, mut slots, mut levels) = (built.asset, Vec::new(), Vec::new());
        for graph in std::iter::successors(Some(&built.graph), |graph| graph.finer()) {
            let drawn = asset.as_ref().zip(meshes_to);
            let parts = drawn.map(|(asset, to)| meshes::parts(asset, levels.len(), &mut slots, to));
            levels.push(Level::new(graph, stretch, parts.transpose()?.unwrap_or_default())?);
            asset = asset.and_then(|asset| asset.finer());
        }
        let palette = Palette::new(&slots)?;
        Ok(Self { stretch, hash, content_hash: built.graph.content_hash(), levels, palette })
    }

    pub fn graph(&self) -> &Graph {
        &self.levels[0].graph
    }

    /// Whether a graph from a save or a server is this one, as this release or an earlier one makes it.
    pub fn has_graph(&self, graph: &Graph) -> bool {
        graph == self.graph()
            || graph.content_hash() == self.graph().earlier_form().content_hash()
            || self.has_same_fragments(graph)
    }

    /// Releases fit other solids to a concave or open mesh, and may find more bonds, but keep the ids.
    fn has_same_fragments(&self, graph: &Graph) -> bool {
        let Level { graph: own, bounds, .. } = &self.levels[0];
        let is_inside = |(&center, bounds): (&[f32; 3], &Aabb3d)| {
            bounds.closest_point(Vec3::from(center)) == center.into()
        };
        let ends = |bond: &Bond| (bond.a, bond.b);
        let own_ends = own.bonds().iter().take(graph.bonds().len()).map(ends);
        (graph.fragments().len(), graph.finer()) == (bounds.len(), own.finer())
            && graph.fragments().iter().zip(bounds).all(is_inside)
            && graph.bonds().iter().map(ends).eq(own_ends)
    }

    /// The graph's anchors, and the fragments that reach down to a height in the entity's space.
    pub fn anchors(&self, height: f32) -> Result<Vec<u32>, Error> {
        if height.is_nan() {
            return Err(Error::AnchorHeight);
        }
        let reaches = |solid: &&Solid| {
            let Aabb3d { min, max } = bounds_of(&solid.points);
            min.y <= height * self.stretch.y + 1e-3 * min.distance(max)
        };
        let below = self.graph().solids().iter().filter(reaches).map(|solid| solid.fragment);
        Ok(self.graph().anchors().iter().copied().chain(below).collect())
    }
}

impl Level {
    fn new(graph: &Graph, stretch: Vec3, parts: Vec<Part>) -> Result<Self, Error> {
        graph.prepare_cover()?;
        let mut bounds = Vec::from_iter(graph.fragments().iter().map(|&at| bounds_of(&[at])));
        for solid in graph.solids() {
            let (all, Aabb3d { min, max }) =
                (&mut bounds[solid.fragment as usize], bounds_of(&solid.points));
            *all = Aabb3d { min: all.min.min(min), max: all.max.max(max) };
        }
        let max_size = bounds.iter().map(|it| it.min.distance(it.max)).fold(0.0, f32::max);
        Ok(Self {
            graph: graph.clone(),
            hulls: Hulls::new(graph, stretch)?,
            bounds,
            max_size,
            parts,
        })
    }

    /// Which of some fragments is nearest to a point of the graph, and how near.
    pub fn nearest(&self, fragments: &[u32], point: Vec3) -> Option<(u32, f32)> {
        let distance = |&id: &u32| {
            let to_box = self.bounds.get(id as usize)?.closest_point(point).distance(point.into());
            // Boxes overlap, and then the centres decide.
            Some((id, to_box + point.distance(self.graph.fragments()[id as usize].into()) / 1024.0))
        };
        fragments.iter().filter_map(distance).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

fn bounds_of(points: &[[f32; 3]]) -> Aabb3d {
    Aabb3d::from_point_cloud(Isometry3d::IDENTITY, points.iter().copied().map(Vec3::from))
}
