//! Meshes, the table that places them, and pictures drawn with the shipped WGSL.

#[cfg(feature = "gpu")]
#[path = "../gpu/device.rs"]
mod device;
#[cfg(feature = "author")]
mod meshes;
#[cfg(feature = "gpu")]
mod pictures;
#[path = "../support/mod.rs"]
mod support;
mod table;

use shockfront::{Engine, Graph, Material, ObjectId, Placement, Solid, World};

/// A chain of unit cubes along x, the first about the origin.
fn cubes(count: u32) -> Graph {
    let cube = |id| Solid::cuboid(id, [id as f32 - 0.5, -0.5, -0.5], [id as f32 + 0.5, 0.5, 0.5]);
    let graph = support::scenes::chain(count).with_volumes(vec![1.0; count as usize]).unwrap();
    graph.with_solids((0..count).map(cube)).unwrap()
}

/// Objects of toughness 10, two units apart along y.
fn rows_of(engine: Engine, graph: Graph, count: u32) -> (World, Vec<ObjectId>) {
    let mut world = World::new(engine);
    let graph = world.add_graph(graph).unwrap();
    world.set_material(Material::toughness(10.0)).unwrap();
    let add = |row| world.add_object(graph, Placement::at([0.0, 2.0 * row as f32, 0.0])).unwrap();
    let objects = (0..count).map(add).collect();
    (world, objects)
}
