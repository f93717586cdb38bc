//! A game loop that never waits: the GPU opens in the background, and each step runs while the
//! game renders.

use std::time::Duration;

use shockfront::author::Fracture;
use shockfront::{Backend, Config, Engine, Material, Placement, Query, World};

fn main() -> shockfront::Result<()> {
    let config = Config::from(Backend::Auto).with_gpu_opened_in_background(true);
    let mut world = World::new(Engine::new(config)?);
    let wall = Fracture::cuboid([2.0, 1.5, 0.15]).with_pieces(200).build()?;
    let wall = world.add_graph(wall.graph().clone())?;
    world.add_object(wall, Placement::IDENTITY)?;
    world.set_material(Material::toughness(10.0))?;

    for shot in 0..5 {
        let blast = Query::radial([shot as f32 * 0.8 - 1.6, 0.0, 0.2], 0.3, 0.6);
        world.submit_step(&[blast.with_damage(25.0)])?;
        while !world.poll_step() {
            render();
        }
        let changes = world.finish_step()?;
        println!(
            "{} bonds broke, and {} pieces fell",
            changes.broken_bond_count(),
            changes.piece_count()
        );
    }
    println!("{}", world.engine().description());
    Ok(())
}

fn render() {
    std::thread::sleep(Duration::from_millis(1));
}
