//! Colliders, bodies and players that are no destructibles.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::{self, Material};

use crate::game::*;

fn screen() -> (RigidBody, Transform) {
    (RigidBody::Static, Transform::from_xyz(0.0, 0.0, 2.0))
}

#[test]
fn a_collider_of_any_shape_is_cover_until_it_is_despawned() {
    let corners = [[-9.0, -9.0, 0.0], [9.0, -9.0, 0.0], [0.0, 9.0, 0.0]].map(Vec3::from);
    let lying = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let shapes = [
        (Collider::cuboid(9.0, 9.0, 1.0), Quat::IDENTITY),
        (Collider::sphere(1.2), Quat::IDENTITY),
        (
            Collider::compound(vec![(Vec3::ZERO, lying, Collider::cylinder(3.0, 1.0))]),
            Quat::IDENTITY,
        ),
        (Collider::trimesh(corners.into(), vec![[0, 1, 2]]), Quat::IDENTITY),
        (Collider::heightfield(vec![vec![0.0; 12]; 12], Vec3::new(9.0, 1.0, 9.0)), lying),
        (Collider::half_space(Vec3::Z), Quat::IDENTITY),
    ];
    let mut game = Game::new();
    let blast = Blast::new(Vec3::Z * 4.0, 20.0, 1e4).with_impulse(0.0).with_penetration(0.4);
    for (shape, rotation) in shapes {
        let thin = Fractured::brick_wall([1.0, 0.5, 0.05], [1.0, 1.0, 0.1]).unwrap();
        let pair = game.spawn((Destructible::cells(thin), RigidBody::Static));
        let cover = game.spawn((
            shape,
            screen().0,
            screen().1.with_rotation(rotation),
            Cover::of(Material::CONCRETE),
        ));
        game.send(blast);
        game.send(Shot::new(Vec3::new(0.1, 0.1, 4.0), Vec3::new(0.1, 0.1, -4.0), 1e4));
        let shot = game.heard::<ShotTraced>().remove(0);
        assert!(shot.entries.is_empty() && shot.stop.is_some() && !game.has::<Pieces>(pair));
        assert_eq!(
            (shot.cover[0].collider, shot.cover[0].material_id),
            (Some(cover), Material::CONCRETE.id)
        );
        game.world_mut().despawn(cover);
        game.send(blast);
        assert!(game.has::<Pieces>(pair));
        game.world_mut().despawn(pair);
    }
    game.check();
    assert_eq!(game.destruction().scene().graphs().count(), 0);
}

#[test]
fn sensors_and_what_has_no_cover_stop_nothing_and_a_bad_cover_is_one_error() {
    let mut game = Game::new();
    let shape = || (Collider::cuboid(9.0, 9.0, 1.0), screen());
    game.spawn((shape(), Sensor));
    game.spawn((shape(), NoCover));
    game.spawn((shape(), Cover::new(0.0)));
    let bad = game.spawn((shape(), Cover::new(f32::NAN)));
    game.send(Shot::new(Vec3::Z * 4.0, Vec3::ZERO, 1.0));
    assert_eq!(game.heard::<ShotTraced>()[0].stop, None);
    let [(about, error)] = &game.errors()[..] else { panic!("not one error") };
    assert!(*about == Some(bad) && error.to_string().contains("resistance"));
}

#[test]
fn a_blast_pushes_a_barrel_that_is_not_in_cover_and_a_shot_gives_it_its_momentum() {
    let mut game = Game::new();
    game.spawn((Collider::cuboid(9.0, 9.0, 1.0), screen()));
    let barrel = |game: &mut Game, at, density| {
        let shape = (Collider::cylinder(0.3, 1.0), ColliderDensity(density));
        game.spawn((RigidBody::Dynamic, shape, Transform::from_translation(at)))
    };
    let [open, hidden] = [-3.0, 3.0].map(|z| barrel(&mut game, Vec3::Z * z, 500.0));
    let light = barrel(&mut game, Vec3::X * 3.0, 1.0);
    game.send(Blast::new(Vec3::ZERO, 12.0, 0.0).with_impulse(1000.0).with_penetration(0.2));
    // 0.6 m² of 141 kg.
    assert_near(game.velocity(open), Vec3::Z * -4.2, 1.4);
    assert_eq!(game.velocity(hidden), Vec3::ZERO);
    assert_near(game.velocity(light), Vec3::X * 30.0, 0.5);
    game.send(
        Shot::new(Vec3::new(-5.0, 0.0, 3.0), Vec3::new(5.0, 0.0, 3.0), 1.0).with_momentum(141.0),
    );
    assert_near(game.velocity(hidden), Vec3::X, 0.02);
}

fn player(game: &mut Game, at: Vec3) -> Entity {
    let body = (RigidBody::Kinematic, Collider::capsule(0.3, 1.2), Transform::from_translation(at));
    game.spawn((body, DamageReceiver::default()))
}

fn received(game: &mut Game) -> Vec<(Entity, f32, Option<Entity>)> {
    let all = game.heard::<DamageReceived>().into_iter();
    all.map(|it| (it.receiver, it.damage.round(), it.dealer)).collect()
}

#[test]
fn a_player_receives_what_reaches_it_with_who_dealt_it() {
    let mut game = Game::new();
    let [shooter, near, behind] = [0.0, -5.0, -7.0].map(|z| player(&mut game, Vec3::Z * z));
    let shot = Shot::new(Vec3::Y * 0.5, Vec3::new(0.0, 0.5, -50.0), 100.0).dealt_by(shooter);
    game.send(shot);
    assert_eq!(
        received(&mut game),
        [(near, 100.0, Some(shooter))],
        "and it leaves the shooter's collider"
    );
    let pane = game.spawn((
        Collider::cuboid(9.0, 9.0, 0.05),
        RigidBody::Static,
        Transform::from_xyz(0.0, 0.0, -3.0),
    ));
    game.send(shot);
    assert_eq!(received(&mut game), [(near, 50.0, Some(shooter))]);

    game.insert(pane, Cover::new(f32::INFINITY));
    game.send(Blast::new(Vec3::Z * -1.0, 18.0, 80.0).with_penetration(0.2).dealt_by(behind));
    assert_eq!(received(&mut game), [(shooter, 80.0, Some(behind))]);
    let point = game.spawn((DamageReceiver::default(), Transform::from_xyz(40.0, 0.0, 0.0)));
    game.send(Blast::new(Vec3::X * 42.0, 3.0, 80.0));
    assert_eq!(received(&mut game), [(point, 40.0, None)]);
    let blade = [[-2.0, 0.0, -6.0], [2.0, 0.0, -6.0], [0.0, 0.0, -9.0]];
    game.send(Damage(shockfront::Query::swept_triangle(blade).with_damage(7.0)));
    assert_eq!(received(&mut game), [(behind, 7.0, None)]);
}

#[test]
fn a_player_is_hurt_by_a_slab_that_falls_on_it_and_a_break_names_its_dealer() {
    let mut game = Game::new();
    let victim = player(&mut game, Vec3::ZERO);
    let slab =
        game.spawn((slab(), Transform::from_xyz(0.0, 2.0, 0.0), LinearVelocity(Vec3::NEG_Y * 5.0)));
    game.step(STEPS_PER_SECOND / 2);
    let (receiver, damage, dealer) = received(&mut game)[0];
    assert!((receiver, dealer) == (victim, Some(slab)) && damage > 100.0);

    game.spawn((cubes(2), Transform::from_xyz(50.0, 0.0, 0.0)));
    game.heard::<BondBroken>();
    game.send(shatter(Vec3::X * 50.0).dealt_by(victim));
    assert_eq!(game.heard::<BondBroken>()[0].dealer, Some(victim));
}
