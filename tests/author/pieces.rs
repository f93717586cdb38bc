//! Measures of the fragments of a mesh, and meshes to fracture.

use std::collections::BTreeMap;

use glam::Vec3;
use shockfront::author::{Fractured, Mesh, Slot, Vertex};
use shockfront::{Backend, Graph, Placement, Ray, World};

use crate::common::*;
use crate::support::engine;

pub fn facing(triangle: [[f32; 3]; 3]) -> Vec3 {
    let [a, b, c] = triangle.map(Vec3::from);
    (b - a).cross(c - a) / 2.0
}

pub fn enclosed(mesh: &Mesh) -> f64 {
    let cone = |triangle: [[f32; 3]; 3]| {
        let [a, b, c] = triangle.map(|point| point.map(f64::from));
        (0..3)
            .map(|i| a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]))
            .sum::<f64>()
    };
    corners(mesh).map(cone).sum::<f64>() / 6.0
}

/// The area of the inner triangles, or of the outer.
pub fn area(meshes: &[Mesh], is_inner: bool) -> f32 {
    let of_mesh = |mesh: &Mesh| {
        let triangles = corners(mesh).enumerate().filter(|&(id, _)| mesh.is_inner(id) == is_inner);
        triangles.map(|(_, triangle)| f64::from(facing(triangle).length())).sum::<f64>()
    };
    meshes.iter().map(of_mesh).sum::<f64>() as f32
}

#[track_caller]
pub fn assert_closed(mesh: &Mesh) {
    let mut edges = BTreeMap::new();
    for [a, b, c] in corners(mesh).map(|triangle| triangle.map(|point| point.map(f32::to_bits))) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *edges.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
        }
    }
    assert!(edges.values().all(|&surplus| surplus == 0), "{} has a hole", mesh.name());
}

/// Every fragment is closed and weighs what its mesh does, and together they have `expected`.
#[track_caller]
pub fn assert_sound(pieces: &Fractured, expected: f32) {
    let (meshes, volumes) = (pieces.meshes(), pieces.graph().volumes().unwrap());
    assert_eq!(meshes.len(), volumes.len());
    for (mesh, &volume) in meshes.iter().zip(volumes) {
        assert_closed(mesh);
        assert_near([enclosed(mesh) as f32], [volume], 1e-5 * expected);
    }
    assert_near([volume(pieces.graph()) / expected], [1.0], 1e-4);
}

pub fn world_of(graph: &Graph) -> (World, shockfront::ObjectId) {
    let mut world = World::new(engine(Backend::Cpu));
    let graph = world.add_graph(graph.clone()).unwrap();
    let object = world.add_object(graph, Placement::IDENTITY).unwrap();
    (world, object)
}

/// Whether each line along z, from -3 to 3, meets a solid.
pub fn stops(graph: &Graph, lines: impl IntoIterator<Item = [f32; 2]>) -> Vec<bool> {
    let rays = Vec::from_iter(lines.into_iter().map(|[x, y]| Ray::new([x, y, 3.0], [x, y, -3.0])));
    world_of(graph).0.cast_rays(&rays).unwrap().iter().map(Option::is_some).collect()
}

pub fn grid([left, bottom]: [f32; 2], [right, top]: [f32; 2]) -> impl Iterator<Item = [f32; 2]> {
    let between = |low: f32, high: f32, step: u8| low + (high - low) * f32::from(step) / 11.0;
    (0..144).map(move |id| [between(left, right, id % 12), between(bottom, top, id / 12)])
}

/// A wall from x = -2 to 2 and y = 0 to 3, with a window between these corners.
pub fn wall_with_window([left, sill]: [f32; 2], [right, head]: [f32; 2], thickness: f32) -> Mesh {
    let outer = [[-2.0, 0.0], [2.0, 0.0], [2.0, 3.0], [-2.0, 3.0]];
    let inner = [[left, sill], [right, sill], [right, head], [left, head]];
    let rings = [(outer, -0.5), (outer, 0.5), (inner, 0.5), (inner, -0.5)];
    let points =
        rings.into_iter().flat_map(|(ring, side)| ring.map(|[x, y]| [x, y, side * thickness]));
    let quad = |id: u32| {
        let at = |[ring, corner]: [u32; 2]| (id / 4 + ring) % 4 * 4 + (id + corner) % 4;
        [[[0, 0], [0, 1], [1, 1]], [[0, 0], [1, 1], [1, 0]]].map(|triangle| triangle.map(at))
    };
    Mesh::new("wall", points, (0..16).flat_map(quad)).unwrap()
}

/// Without its triangles at y = 0, as kits leave out what stands on the floor.
pub fn without_base(mesh: &Mesh) -> Mesh {
    soup(mesh.name(), corners(mesh).filter(|triangle| triangle.iter().any(|point| point[1] != 0.0)))
}

pub fn inside_out(mesh: &Mesh) -> Mesh {
    soup(mesh.name(), corners(mesh).map(|[a, b, c]| [c, b, a]))
}

pub fn merged(name: &str, meshes: &[Mesh]) -> Mesh {
    soup(name, meshes.iter().flat_map(corners))
}

/// What [`painted`] gives a point: all of it is linear in the position.
pub fn paint([x, y, z]: [f32; 3]) -> Vertex {
    let color = [0.5 + x / 8.0, 0.5 + y / 8.0, 0.5 + z / 8.0, 1.0];
    Vertex { uv: [x + z, y - z], second_uv: [y, 2.0 * x], color, ..Vertex::default() }
}

pub fn painted(mesh: &Mesh, slot: &str) -> Mesh {
    let vertices = Vec::from_iter(mesh.points().iter().copied().map(paint));
    let slots = [Slot::new(slot, [0.8, 0.4, 0.2, 1.0])];
    mesh.clone()
        .with_vertices(vertices)
        .unwrap()
        .with_slots(slots, vec![0; mesh.triangles().len()])
        .unwrap()
}
