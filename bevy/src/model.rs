//! What all the copies of one shape or scene share.

use avian3d::prelude::*;
use bevy::prelude::*;
use shockfront::{Graph, Solid};

use crate::destructible::Surface;
use crate::error::Error;

/// Fragments fit each other exactly, and would jam in the holes that they leave.
const COLLIDER_SCALE: f32 = 0.97;
/// What is added round a solid that is too flat for Avian, as a share of its size.
const PADDING: f32 = 0.004;

pub(crate) struct Model {
    pub graph: Graph,
    /// That of the graph's earlier form, by which saves of every release know it.
    pub hash: u64,
    /// By fragment.
    pub hulls: Vec<Vec<Collider>>,
    pub meshes: Meshes,
}

#[derive(Default)]
pub(crate) struct Meshes {
    /// A shape's, while it is unbroken. A scene brings its own.
    pub whole: Vec<(Surface, Handle<Mesh>)>,
    /// By fragment.
    pub parts: Vec<Vec<Part>>,
}

/// One of a fragment's meshes. It is drawn by a copy of the entity that drew it in the whole.
pub(crate) struct Part {
    /// A position among those entities.
    pub template: usize,
    pub mesh: Handle<Mesh>,
}

impl Model {
    pub fn new(graph: Graph, meshes: Meshes) -> Result<Self, Error> {
        if graph.solids().is_empty() {
            return Err(Error::NoSolids);
        }
        graph.prepare_cover()?;
        let scale = if graph.bonds().is_empty() { 1.0 } else { COLLIDER_SCALE };
        let mut hulls = vec![Vec::new(); graph.fragments().len()];
        for solid in graph.solids() {
            hulls[solid.fragment as usize].extend(hull(solid, scale));
        }
        Ok(Self { hash: graph.earlier_form().content_hash(), graph, hulls, meshes })
    }

    /// The fragments that reach down to a height.
    pub fn fragments_below(&self, height: f32) -> impl Iterator<Item = u32> {
        let reaches = move |solid: &&Solid| {
            let (least, most) = bounds(solid);
            least.y <= height + 1e-3 * least.distance(most)
        };
        self.graph.solids().iter().filter(reaches).map(|solid| solid.fragment)
    }
}

fn bounds(solid: &Solid) -> (Vec3, Vec3) {
    let widen = |(least, most): (Vec3, Vec3), point: Vec3| (least.min(point), most.max(point));
    solid.points.iter().copied().map(Vec3::from).fold((Vec3::MAX, Vec3::MIN), widen)
}

fn hull(solid: &Solid, scale: f32) -> Option<Collider> {
    let points = solid.points.iter().copied().map(Vec3::from);
    let center = points.clone().sum::<Vec3>() / solid.points.len() as f32;
    let points = points.map(|point| center.lerp(point, scale));
    let plain = Collider::convex_hull(points.clone().collect());
    plain.filter(|hull| hull.mass(1.0) > 0.0).or_else(|| {
        let (least, most) = bounds(solid);
        let steps = Vec3::AXES.map(|axis| axis * PADDING * least.distance(most));
        let around = |point: Vec3| steps.map(|step| [point + step, point - step]);
        Collider::convex_hull(points.flat_map(around).flatten().collect())
    })
}
