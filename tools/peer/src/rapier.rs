//! A tower's pieces falling into a heap, as Rapier's bodies and as rubble, each on one thread.
//!
//! Both have the same hulls, friction and restitution, and take each step in turn.

use std::time::Duration;

use rapier3d::prelude::*;
use serde_json::{Value, json};
use shockfront::author::Fracture;
use shockfront::bench::add_time;
use shockfront::{Budget, Graph, Material, Placement, Query, RubbleSettings, World};

use crate::{Result, engine};

const PIECES: usize = 10_000;
const HALF_EXTENTS: [f32; 3] = [2.0, 8.0, 2.0];
/// Until the last piece has landed and the heap is spreading. Most rubble is still moving then.
const STEPS: u32 = 150;
/// Cells fit each other exactly, and Rapier's would jam.
const COLLIDER_SCALE: f32 = 0.97;

pub fn compare() -> Result<Vec<Value>> {
    let graph = Fracture::cuboid(HALF_EXTENTS).with_pieces(PIECES + 1).build()?.graph().clone();
    let settings = RubbleSettings::default().with_ground(0.0);
    let mut world = shattered(&graph, settings)?;
    let mut physics = bodies_like(&mut world, &graph, &settings)?;
    let [mut ours, mut theirs] = [Duration::ZERO; 2];
    for _ in 0..STEPS {
        add_time(&mut ours, || world.step(&[]).map(drop))?;
        add_time(&mut theirs, || physics.step());
    }
    let [ours, theirs] = [ours, theirs].map(|time| time.as_secs_f64() * 1e3 / f64::from(STEPS));
    let moving = world.rubble_in_motion()?;
    let heights =
        world.rubble()?.into_iter().flat_map(|view| view.pieces()).map(|it| it.position[1]);
    let our_height = heights.sum::<f32>() / PIECES as f32;
    let heights = physics.bodies.iter().map(|(_, body)| body.translation().y);
    let their_height = heights.sum::<f32>() / PIECES as f32;
    eprintln!("a step: rubble {ours:.3} ms, Rapier {theirs:.1} ms, ratio {:.0}", theirs / ours);
    eprintln!(
        "at the end: {moving} pieces of rubble move; mean heights {our_height:.2} and {their_height:.2}"
    );
    Ok(vec![
        json!({"pieces": PIECES, "shockfront_ms": ours, "rapier_ms": theirs, "moving": moving}),
    ])
}

fn shattered(graph: &Graph, settings: RubbleSettings) -> Result<World> {
    let mut world = World::new(engine(1)?);
    world.set_material(Material::toughness(1.0).with_density(2400.0))?;
    world.set_budget(Budget::default().with_pieces_alive(0))?;
    world.set_rubble(Some(settings))?;
    let graph = world.add_graph(graph.clone())?;
    let tower = world.add_object(graph, Placement::at([0.0, HALF_EXTENTS[1], 0.0]))?;
    world.step(&[Query::radial([0.0; 3], 99.0, 99.0).with_damage(2.0)])?;
    world.remove_object(tower)?;
    Ok(world)
}

/// A body for each piece, with its pose and velocity.
fn bodies_like(
    world: &mut World,
    graph: &Graph,
    settings: &RubbleSettings,
) -> Result<PhysicsWorld> {
    let mut physics = PhysicsWorld::new();
    let rough = |shape: ColliderBuilder| {
        shape.friction(settings.friction).restitution(settings.restitution)
    };
    physics
        .colliders
        .insert(rough(ColliderBuilder::cuboid(100.0, 1.0, 100.0)).translation(-Vector::Y));
    for piece in world.rubble()?.ok_or("there is no rubble")?.pieces() {
        let fragment = piece.source.fragment as usize;
        let centre = Vector::from(graph.fragments()[fragment]);
        let points = graph.solids()[fragment].points.iter();
        let points = Vec::from_iter(points.map(|&it| (Vector::from(it) - centre) * COLLIDER_SCALE));
        let hull = ColliderBuilder::convex_hull(&points).ok_or("a solid has no hull")?;
        let body = RigidBodyBuilder::dynamic().translation(piece.position.into());
        physics.insert(body.linvel(piece.velocity.into()), rough(hull));
    }
    Ok(physics)
}
