//! Clearing pieces away.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::{Budget, Material};

use crate::game::*;

#[test]
fn small_loose_pieces_go_when_their_time_is_up_unless_they_are_kept() {
    let mut game = Game::new();
    game.settings().debris_lifetime = Duration::from_secs(1) / 8;
    game.spawn(wall());
    game.spawn((cubes(2), Transform::from_xyz(0.0, 2.0, 0.0)));
    game.send(shatter(Vec3::ZERO));
    let (debris, bodies) = (game.all::<Debris>(), game.all::<DestructibleBody>());
    for &body in &bodies {
        let is_small_and_loose =
            game.mass(body) < 999.0 && game.get::<RigidBody>(body).is_dynamic();
        assert_eq!(debris.contains(&body), is_small_and_loose);
    }
    game.world_mut().entity_mut(debris[0]).remove::<Debris>();
    game.step(6);
    assert_eq!(game.all::<DestructibleBody>().len(), 14);
    game.step(2);
    assert!(debris.len() > 2 && game.has::<DestructibleBody>(debris[0]));
    assert_eq!(game.all::<DestructibleBody>().len(), 14 - debris.len() + 1);
    game.check();
}

#[test]
fn the_oldest_debris_goes_when_there_is_too_much() {
    let mut game = Game::new();
    game.settings().max_debris = 15;
    let [old, new] = [0.0, 50.0].map(|x| {
        let slab = game.spawn((slab(), Transform::from_xyz(x, 0.0, 0.0)));
        game.send(shatter(Vec3::X * x));
        slab
    });
    game.step(1);
    assert_eq!([old, new].map(|own| game.get::<Pieces>(own).len()), [4, 11]);
    game.check();
}

#[test]
fn debris_does_not_age_while_the_physics_is_paused() {
    let mut game = Game::new();
    game.spawn(slab());
    game.send(shatter(Vec3::ZERO));
    game.world_mut().resource_mut::<Time<Physics>>().pause();
    let piece = game.all::<Debris>()[0];
    let before = *game.get::<Debris>(piece);
    game.step(5);
    assert_eq!(*game.get::<Debris>(piece), before);
}

#[test]
fn a_large_piece_goes_when_it_falls_out_of_the_world() {
    let mut game = Game::new();
    game.settings().min_height = -1.0;
    let pair = game.spawn((cubes(2), LinearVelocity(Vec3::NEG_Y * 8.0)));
    game.send(shatter(Vec3::ZERO));
    assert!(game.has::<Pieces>(pair));
    game.step(10);
    assert_eq!(game.all::<DestructibleBody>(), [pair]);
    game.check();
}

#[test]
fn pieces_that_the_budget_refuses_are_reported() {
    let mut game = Game::new();
    game.destruction().set_budget(Budget::default().with_pieces_per_split(3)).unwrap();
    game.spawn(slab());
    game.send(shatter(Vec3::ZERO));
    let pieces = game.heard::<PieceDetached>();
    assert_eq!((pieces.len(), pieces.iter().filter_map(|own| own.piece).count()), (11, 3));
    game.check();
}

#[test]
fn small_pieces_are_rubble_that_lands_on_an_ordinary_collider_and_stays() {
    let mut game = Game::with_rubble();
    let wall = game.spawn(large_wall(Material::BRICK, 0.2));
    game.send(Blast::new(Vec3::new(0.0, 2.5, 0.5), 1.2, 6000.0).with_impulse(1000.0));
    let thrown = game.rubble_count();
    game.step(12 * STEPS_PER_SECOND);
    let rubble = Vec::from_iter(game.destruction().rubble().unwrap().unwrap().pieces());
    assert!(thrown > 3 && rubble.len() == thrown && !game.has::<Pieces>(wall));
    assert!(rubble.iter().all(|piece| piece.at_rest && piece.position[1] > 0.0));
    let landed = game.heard::<RubbleLanded>()[0];
    assert_eq!((landed.destructible, landed.material_id), (Some(wall), Material::BRICK.id));

    game.insert(wall, game.get::<Destructible>(wall).clone());
    game.step(1);
    assert_eq!(game.rubble_count(), 0);
}

#[test]
fn a_large_piece_falls_though_small_ones_have_filled_the_budget() {
    let mut game = Game::new();
    game.destruction().set_budget(Budget::default().with_pieces_alive(5)).unwrap();
    game.spawn((slab(), Transform::from_xyz(0.0, 50.0, 0.0)));
    let row = game.spawn(cubes(24));
    game.send(shatter(Vec3::Y * 50.0));
    game.send(Blast::new(Vec3::ZERO, 0.9, 150.0).with_impulse(0.0));
    assert_eq!(game.fragments(game.get::<Pieces>(row)[0]).len(), 12);
    game.step(1);
    assert_eq!(game.all::<PieceOf>().len(), 5);
    game.check();
}
