//! Blows a hole in a wall, and lists what fell out.
//!
//!     cargo run --example first_explosion

use shockfront::author::Fracture;
use shockfront::{Backend, Engine, Event, Material, Placement, Query, World};

fn main() -> shockfront::Result<()> {
    let mut world = World::new(Engine::new(Backend::Auto)?);
    println!("running on {}", world.engine().description());

    // Concrete, 4 m by 3 m by 0.3 m, fixed along its foot.
    let cells = Fracture::cuboid([2.0, 1.5, 0.15]).with_pieces(120).build()?;
    let graph = world.add_graph(cells.with_anchors_below(-1.5)?.graph().clone())?;
    world.set_material(Material::toughness(10.0).with_density(2400.0))?;
    let wall = world.add_object(graph, Placement::at([0.0, 1.5, 0.0]))?;

    world.step(&[Query::radial([0.0, 1.5, 0.3], 0.4, 1.2).with_damage(25.0)])?;

    let mut fallen = 0.0;
    for split in world.events().iter().filter_map(Event::as_split) {
        for piece in &split.pieces {
            let mass = piece.island.mass.unwrap_or_default();
            let at = split.placement.to_world(piece.island.center_of_mass);
            println!("{mass:5.1} kg at {at:5.2?}: fragments {:?}", piece.island.fragments());
            fallen += mass;
        }
    }
    let rest = world.contents(wall)?;
    let standing = rest.mass.unwrap_or_default();
    println!("{fallen:.0} kg fell, and {standing:.0} kg still stands");

    assert!(rest.anchored && fallen > 0.0 && standing > fallen, "that is not a hole");
    assert!((fallen + standing - 4.0 * 3.0 * 0.3 * 2400.0).abs() < 1.0, "mass was lost");
    Ok(())
}
