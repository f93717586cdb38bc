//! The game of the C, C++ and C# examples, through the Rust API. All four print the same.

use shockfront::author::Fracture;
use shockfront::{
    Backend, Budget, Engine, Material, Placement, Query, Result, RubbleSettings, World,
};

/// A grenade, and then a charge along the foot of the wall.
fn weapons(frame: u32) -> Option<Query> {
    let query = match frame {
        0 => Query::radial([0.0, 1.5, 0.3], 0.3, 1.2),
        30 => Query::capsule([-2.0, 0.4, 0.0], [2.0, 0.4, 0.0], 0.3, 0.5),
        _ => return None,
    };
    Some(query.with_damage(2000.0).with_impulse(500.0))
}

fn main() -> Result<()> {
    let wall = Fracture::cuboid([2.0, 1.5, 0.15]).with_pieces(200).build()?;
    let wall = wall.with_anchors_below(-1.5)?;

    let mut world = World::new(Engine::new(Backend::Cpu)?);
    let graph = world.add_graph(wall.graph().clone())?;
    world.add_object(graph, Placement::at([0.0, 1.5, 0.0]))?;
    world.set_material(Material::CONCRETE)?;
    world.set_gravity(Some([0.0, -9.81, 0.0]))?;
    world.set_budget(Budget::default().with_min_fragments(4))?;
    world.set_rubble(Some(RubbleSettings::default().with_ground(0.0)))?;

    for frame in 0..60 {
        for piece in world.step(weapons(frame).as_slice())?.pieces() {
            if let (Some(object), Some(mass)) = (piece.object, piece.mass) {
                println!("frame {frame}: {object} came off, of {mass:.0} kg");
            }
        }
    }
    println!("{} pieces of rubble", world.rubble_slots().map_or(0, |slots| slots.count()));
    println!("state hash {:016x}", world.state_hash()?);
    Ok(())
}
