//! The authority of a lockstep game, built without wgpu. Pipe it into `rollback_client`.
//!
//! It writes a save after its length, then for each frame the other player's blast (x, y, z and
//! damage, which is 0 for none) and the state hash. All are little-endian.

use std::error::Error;
use std::io::Write;

use shockfront::author::Fracture;
use shockfront::{Backend, Engine, Material, Placement, Query, World};

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new(Engine::new(Backend::Cpu)?);
    let cells = Fracture::cuboid([2.0, 1.5, 0.2]).with_pieces(150).build()?;
    let wall = world.add_graph(cells.with_anchors_below(-1.5)?.graph().clone())?;
    world.set_material(Material::toughness(10.0))?;
    for x in [0.0, 4.0, 8.0] {
        world.add_object(wall, Placement::at([x, 1.5, 0.0]))?;
    }

    let mut client = std::io::stdout().lock();
    let save = world.save()?;
    client.write_all(&(save.len() as u64).to_le_bytes())?;
    client.write_all(&save)?;

    for frame in 0..60 {
        // No blast breaks a bond alone, so a client must get the partial damage right too.
        let damage = if frame % 5 == 0 { 9.0 } else { 0.0 };
        let [x, y, z] = [0.15 * frame as f32, 1.5, 0.3];
        world.step(&[Query::radial([x, y, z], 0.5, 1.5).with_damage(damage)])?;
        client.write_all([x, y, z, damage].map(f32::to_le_bytes).as_flattened())?;
        client.write_all(&world.state_hash()?.to_le_bytes())?;
    }
    client.flush()?;

    assert!(world.piece_count() > 0, "nothing broke");
    eprintln!("server: {} pieces on {}", world.piece_count(), world.engine().description());
    Ok(())
}
