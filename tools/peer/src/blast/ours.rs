//! The structures that Blast is given, in a shockfront world.

use std::time::Duration;

use shockfront::bench::add_time;
use shockfront::{Graph, Material, ObjectId, Placement, World};

use super::GRAVITY;
use crate::{Result, engine};

/// So high that nothing breaks. With infinite strengths a step would solve nothing.
const STRENGTH: f32 = 1e15;
const MAX_STEPS: usize = 1000;

/// The time to solve the intact graph, set-up included.
pub fn from_cold(graph: &Graph) -> Result<Duration> {
    let (mut world, object) = standing(graph)?;
    let mut time = Duration::ZERO;
    add_time(&mut time, || world.stress(object).map(drop))?;
    Ok(time)
}

/// The time of the steps that take these bonds out of the solved graph, and solve it again.
pub fn after_hole(graph: &Graph, hole: &[u32]) -> Result<Duration> {
    let (mut world, object) = standing(graph)?;
    settle(&mut world)?;
    hole.iter().try_for_each(|&bond| world.sever(object, bond))?;
    let mut time = Duration::ZERO;
    add_time(&mut time, || settle(&mut world))?;
    world.utilisation(object)?.ok_or("the steps solved nothing")?;
    Ok(time)
}

fn standing(graph: &Graph) -> Result<(World, ObjectId)> {
    // A clone would share whatever the graph has worked out already.
    let fresh = Graph::new(graph.fragments().iter().copied(), graph.bonds())?
        .with_volumes(graph.volumes().ok_or("the graph has no volumes")?)?
        .with_anchors(graph.anchors().iter().copied())?;
    let mut material = Material::CONCRETE;
    [material.compression, material.tension, material.shear] = [Some(STRENGTH); 3];
    let mut world = World::new(engine(1)?);
    world.set_material(material)?;
    world.set_gravity(Some(GRAVITY))?;
    let graph = world.add_graph(fresh)?;
    let object = world.add_object(graph, Placement::IDENTITY)?;
    Ok((world, object))
}

fn settle(world: &mut World) -> Result<()> {
    for _ in 0..MAX_STEPS {
        world.step(&[])?;
        if world.is_at_rest() {
            return Ok(());
        }
    }
    Err("the world does not come to rest".into())
}
