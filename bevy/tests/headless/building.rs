//! A building that stands, and then collapses.

use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::author::{Assembly, Part};
use bevy_shockfront::shockfront::{Cause, Material, StressSettings};

use crate::game::*;

/// Two storeys of 3 m, each a slab on four columns.
fn building() -> Destructible {
    let column = Part::block([0.2, 1.4, 0.2], 3, Material::CONCRETE).unwrap();
    let slab = Part::block([2.2, 0.1, 2.2], 6, Material::CONCRETE).unwrap();
    let mut building = Assembly::new().with_anchors_below(0.0);
    building.add_grid(&column, &[-2.0, 2.0], &[1.4, 4.4], &[-2.0, 2.0]);
    building.add_grid(&slab, &[0.0], &[2.9, 5.9], &[0.0]);
    Destructible::graph(building.weld().unwrap().graph)
}

fn height(game: &mut Game) -> f32 {
    let meshes = game.all::<DestructibleBody>().into_iter().flat_map(|own| game.drawn(own));
    meshes.flat_map(|mesh| mesh.1).map(|(_, corner)| corner.y).fold(0.0, f32::max)
}

#[test]
fn a_building_stands_until_it_loses_two_columns() {
    let mut game = Game::on_ground();
    // So that only its weight can bring it down.
    let settings = StressSettings::default().with_push_time(f32::INFINITY);
    game.destruction().set_stress_settings(settings).unwrap();
    let building = game.spawn(building());
    game.step(STEPS_PER_SECOND);
    let object = game.get::<DestructibleBody>(building).object();
    let utilisation = game.destruction().utilisation(object).unwrap().unwrap();
    assert!(0.05 < utilisation && utilisation < 1.0, "{utilisation}");
    assert_eq!((game.heard::<BondBroken>(), height(&mut game).round()), (vec![], 6.0));

    for z in [-2.0, 2.0] {
        // The impulse throws the stumps clear, which would otherwise prop the storey up.
        let blast = Blast::new(Vec3::new(1.4, 1.4, z), 2.2, 20_000.0).with_impulse(30_000.0);
        game.world_mut().write_message(blast);
    }
    game.step(2);
    let blasted = game.heard::<BondBroken>();
    assert!(blasted.iter().all(|own| own.position.x > 0.0 && own.position.y < 3.1));
    assert!(game.fragments(building).len() > 24, "the blasts alone must not bring it down");

    // Their anchored feet would prop it up too.
    for piece in game.get::<Pieces>(building).to_vec() {
        game.world_mut().despawn(piece);
    }
    game.step(STEPS_PER_SECOND / 4);
    let is_overload = |own: &BondBroken| matches!(own.cause, Cause::Overload(_));
    assert!(game.heard::<BondBroken>().iter().any(|own| is_overload(own) && own.position.x < 0.0));
    game.step(4 * STEPS_PER_SECOND);
    let landed = game.heard::<BondBroken>();
    assert!(landed.iter().any(|own| own.body != building));
    // The upper storey has tipped over, and lies on the wreck of the lower.
    let bodies = game.all::<DestructibleBody>();
    let storey = bodies.into_iter().max_by_key(|&body| game.fragments(body).len()).unwrap();
    let tilt = game.get::<Transform>(storey).up().angle_between(Vec3::Y);
    assert!(storey != building && tilt > 0.2 && height(&mut game) < 5.8, "{tilt} rad");
    assert!(game.all::<DestructibleBody>().into_iter().all(|own| game.center(own).y > -0.1));
    game.check();
}
