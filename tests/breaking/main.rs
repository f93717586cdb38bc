//! Strength, islands, pieces, joints, rollback and saves.

mod calls;
mod changes;
mod cover;
mod crowds;
mod finer;
mod flight;
mod float_mode;
mod joints;
#[cfg(feature = "level")]
mod levels;
mod materials;
mod model;
mod packets;
#[cfg(feature = "author")]
mod physics;
mod pieces;
mod pushes;
mod remote;
mod saves;
mod scale;
mod strength;
#[path = "../support/mod.rs"]
mod support;

use shockfront::{
    Backend, Event, Graph, Material, ObjectId, Placement, Query, Solid, Split, World,
};

fn empty_world() -> World {
    World::new(support::engine(Backend::Cpu))
}

/// One object at the origin, of toughness 10.
fn world_of(graph: Graph) -> (World, ObjectId) {
    let mut world = empty_world();
    let graph = world.add_graph(graph).unwrap();
    world.set_material(Material::toughness(10.0)).unwrap();
    let object = world.add_object(graph, Placement::IDENTITY).unwrap();
    (world, object)
}

/// A chain of unit cubes along x, the first about the origin.
fn cubes(count: u32) -> Graph {
    let cube = |id| Solid::cuboid(id, [id as f32 - 0.5, -0.5, -0.5], [id as f32 + 0.5, 0.5, 0.5]);
    let graph = support::scenes::chain(count).with_volumes(vec![1.0; count as usize]).unwrap();
    graph.with_solids((0..count).map(cube)).unwrap()
}

/// Severity 1 on one bond of a chain at the origin.
fn hit(bond: u32, damage: f32) -> Query {
    Query::radial([bond as f32 + 0.5, 0.0, 0.0], 0.1, 0.2).with_damage(damage)
}

fn broken_bonds(events: &[Event]) -> Vec<u32> {
    let bond = |event: &Event| match *event {
        Event::BondBroken { bond, .. } => Some(bond),
        _ => None,
    };
    events.iter().filter_map(bond).collect()
}

fn splits(events: &[Event]) -> Vec<Split> {
    events.iter().filter_map(Event::as_split).cloned().collect()
}

/// Severs the bonds in one step.
fn cut(world: &mut World, object: ObjectId, bonds: &[u32]) -> Vec<Split> {
    bonds.iter().for_each(|&bond| world.sever(object, bond).unwrap());
    splits(world.step(&[]).unwrap())
}
