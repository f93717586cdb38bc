//! Blasts and shots, and the messages that answer them.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::{self, Cause, Material, Removal};

use crate::game::*;

#[test]
fn a_blast_is_in_flight_for_one_step_and_then_reports_what_it_broke() {
    let mut game = Game::new();
    let row = game.spawn((cubes(4), Transform::from_xyz(0.0, 3.0, 0.0)));
    let blast = Blast::new(Vec3::new(1.0, 3.0, 0.0), 0.9, 150.0);
    game.world_mut().write_message(blast);
    game.step(1);
    assert!(game.destruction().has_step_in_flight() && !game.has::<Pieces>(row));
    game.step(1);

    let [broken] = game.heard::<BondBroken>()[..] else { panic!("not one bond") };
    assert_eq!((broken.destructible, broken.body, broken.area), (row, row, 1.0));
    assert_eq!((broken.position, broken.normal.abs()), (blast.center, Vec3::X));
    assert_eq!((broken.cause, broken.query), (Cause::Query(0), Some(blast.into())));
    let [detached] = game.heard::<PieceDetached>()[..] else { panic!("not one piece") };
    assert_eq!((detached.destructible, detached.parent, detached.mass), (row, row, Some(1000.0)));
    assert_near(detached.position, Vec3::new(1.5, 3.0, 0.0), 1e-5);
    assert_eq!(
        (game.fragments(row), game.fragments(detached.piece.unwrap())),
        (vec![0, 1, 2], vec![3])
    );
    game.check();
}

#[test]
fn a_piece_is_hit_where_it_has_flown_and_splits_again() {
    let mut game = Game::new();
    let row = game.spawn(cubes(4));
    game.send(Blast::new(Vec3::ZERO, 0.9, 150.0).with_impulse(0.0));
    let first = game.heard::<PieceDetached>()[0].piece.unwrap();
    game.insert(first, LinearVelocity(Vec3::Y * STEPS_PER_SECOND as f32));
    game.step(19);
    game.send(shatter(Vec3::Y * 20.0));
    let [second] = game.heard::<PieceDetached>()[..] else { panic!("not one piece") };
    assert_eq!((second.destructible, second.parent), (row, first));
    assert_near(game.center(second.piece.unwrap()), Vec3::new(1.5, 21.0, 0.0), 1e-2);
    game.check();
}

#[test]
fn weak_blasts_add_up() {
    let mut game = Game::new();
    game.spawn(cubes(2));
    let counts = [0; 2].map(|_| {
        game.send(Blast::new(Vec3::ZERO, 1.0, 60.0));
        game.heard::<BondBroken>().len()
    });
    assert_eq!(counts, [0, 1]);
}

#[test]
fn a_blast_pushes_new_pieces_apart_and_wakes_what_sleeps() {
    let mut game = Game::new();
    let pair = game.spawn(cubes(2));
    game.step(STEPS_PER_SECOND);
    assert!(game.has::<Sleeping>(pair));
    game.send(Blast::new(Vec3::ZERO, 3.0, 200.0).with_impulse(4000.0));
    // The impulse on a square metre of a tonne.
    let speed = -game.get::<LinearVelocity>(pair).0.x;
    assert!((speed / 4.0 - 1.0).abs() < 1.0 / 3.0, "{speed}");
    for (body, speed) in [(pair, -speed), (game.get::<Pieces>(pair)[0], speed)] {
        assert_near(game.get::<LinearVelocity>(body).0, Vec3::X * speed, 1e-3);
        assert_near(game.center(body), Vec3::X * (0.5_f32.copysign(speed) + speed / 64.0), 1e-3);
    }
}

#[test]
fn a_shot_off_centre_gives_its_momentum_and_a_spin() {
    let mut game = Game::new();
    let upright = Transform::from_rotation(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
    let row = game.spawn((cubes(3), upright));
    let (from, to) = (Vec3::new(0.0, 1.0, 5.0), Vec3::new(0.0, 1.0, -5.0));
    game.send(Shot::new(from, to, 1.0).with_momentum(300.0));
    assert_near(game.get::<LinearVelocity>(row).0, Vec3::Z * -0.1, 1e-4);
    let inertia = 3000.0 * (9.0 + 1.0) / 12.0;
    assert_near(game.get::<AngularVelocity>(row).0, Vec3::X * -300.0 / inertia, 2e-3);

    let [shot] = &game.heard::<ShotTraced>()[..] else { panic!("not one shot") };
    let [hit] = shot.entries[..] else { panic!("not one entry") };
    assert_eq!((shot.from, shot.to, hit.body, hit.fragment), (from, to, row, 2));
    assert_near(hit.position, Vec3::new(0.0, 1.0, 0.5), 1e-3);
    assert_near(hit.normal, Vec3::Z, 1e-3);
    assert_near(shot.stop.unwrap(), Vec3::new(0.0, 1.0, 0.4), 1e-3);
}

#[test]
fn shots_crush_fragments_until_only_the_entity_is_left() {
    let mut game = Game::new();
    let row = game.spawn(cubes(3).with_material(Material::default().with_crush(50.0).with_id(4)));
    let shot_at =
        |x| Shot::new(Vec3::new(x, 0.0, 5.0), Vec3::new(x, 0.0, -5.0), 100.0).with_momentum(0.0);
    game.send(shot_at(0.0));
    let [crushed] = game.heard::<FragmentRemoved>()[..] else { panic!("not one fragment") };
    assert_eq!((crushed.body, crushed.fragment, crushed.position), (row, 1, Vec3::ZERO));
    assert_eq!((crushed.cause, crushed.material_id), (Removal::Crushed, Some(4)));
    game.check();
    game.send(shot_at(1.0));
    game.send(shot_at(-1.0));
    assert!(game.has::<Destructible>(row) && game.shown(row).is_empty());
    assert_eq!((game.all::<Collider>(), game.all::<RigidBody>()), (vec![], vec![]));
    game.check();
}

#[test]
fn cover_stops_a_blast_and_a_shot_that_lack_the_penetration() {
    let mut game = Game::new();
    let cover = Destructible::shape(Fracture::cuboid([5.0, 5.0, 1.0]).with_pieces(1));
    game.spawn((cover.with_material(Material::default()), Transform::from_xyz(0.0, 0.0, 2.0)));
    let blast = Blast::new(Vec3::Z * 4.0, 20.0, 1e4).with_impulse(0.0);
    let shot = Shot::new(Vec3::new(0.2, 0.0, 4.0), Vec3::new(0.2, 0.0, -4.0), 1e4);
    for (penetration, count) in [(1.5, 0), (4.0, 1)] {
        for query in
            [blast.with_penetration(penetration).into(), shot.with_penetration(penetration).into()]
        {
            let pair = game.spawn(cubes(2));
            game.send(Damage(query));
            assert_eq!(game.heard::<BondBroken>().len(), count, "{query:?}");
            game.world_mut().despawn(pair);
        }
    }
}

#[test]
fn a_bad_blast_is_an_error_and_the_other_queries_go_on() {
    let mut game = Game::new();
    game.spawn(cubes(2));
    game.world_mut().write_message(Blast::new(Vec3::NAN, 1.0, 1.0));
    let blade = [[0.0, -5.0, -5.0], [0.0, -5.0, 5.0], [0.0, 5.0, 0.0]];
    let blade = shockfront::Query::swept_triangle(blade).with_damage(200.0);
    game.send(Damage(blade));
    let [(None, error)] = &game.errors()[..] else { panic!("not one error") };
    assert!(error.to_string().contains("center"), "{error}");
    assert_eq!(game.heard::<BondBroken>()[0].query, Some(blade));
}

#[test]
fn bond_messages_can_be_turned_off() {
    let mut game = Game::new();
    game.settings().reports_bonds = false;
    game.spawn(cubes(2));
    game.send(shatter(Vec3::ZERO));
    assert_eq!((game.heard::<BondBroken>().len(), game.heard::<PieceDetached>().len()), (0, 1));
}
