//! Children and joints, and destructibles that are children themselves.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::Material;

use crate::game::*;

fn place(game: &Game, entity: Entity) -> Vec3 {
    game.get::<GlobalTransform>(entity).translation()
}

fn cut(x: f32) -> Blast {
    Blast::new(Vec3::X * x, 0.9, 150.0).with_impulse(0.0)
}

#[test]
fn a_windscreen_rides_on_its_car_and_breaks_where_that_is() {
    let mut game = Game::new();
    let car = (RigidBody::Dynamic, Collider::cuboid(2.0, 1.0, 4.0), ColliderDensity(200.0));
    let car = game.spawn((car, LinearVelocity(Vec3::Z * 16.0)));
    let glass = slab().with_material(Material::GLASS).with_anchors_below(-0.5);
    let glass = game.spawn((glass, Transform::from_xyz(0.0, 1.0, 0.0), ChildOf(car)));
    game.step(STEPS_PER_SECOND);
    assert_near(game.velocity(car), Vec3::Z * 16.0, 1e-3);
    assert!(!game.has::<RigidBody>(glass) && game.get::<ColliderOf>(glass).body == car);

    game.send(shatter(place(&game, glass)));
    let (held, loose): (Vec<_>, Vec<_>) = game
        .get::<Pieces>(glass)
        .iter()
        .partition(|&it| game.get::<DestructibleBody>(it).is_anchored());
    assert!(!held.is_empty() && !loose.is_empty());
    loose.iter().for_each(|&piece| assert_near(game.velocity(piece), Vec3::Z * 16.0, 0.5));
    game.step(STEPS_PER_SECOND / 4);
    held.iter().for_each(|&piece| assert_near(place(&game, piece), place(&game, glass), 1.2));
    game.check();
}

#[test]
fn a_lamp_and_a_window_ride_on_their_wall_s_piece_and_come_back_with_it() {
    let mut game = Game::new();
    let row = game.spawn(cubes(4));
    let [near, far, camera] = [[-1.5, 0.6], [1.5, 0.6], [1.5, 5.0]]
        .map(|[x, y]| game.spawn((Transform::from_xyz(x, y, 0.0), ChildOf(row))));
    let window = slab().with_material(Material::default().with_density(1.0));
    let window = game.spawn((window, Transform::from_xyz(2.1, 0.0, 0.6), ChildOf(row)));
    let whole = Checkpoint::take(game.world_mut()).unwrap();
    game.send(cut(1.0));
    let piece = game.get::<Pieces>(row)[0];
    game.insert(piece, Transform::from_xyz(1.5, -10.0, 0.0));
    game.step(2);
    assert_eq!(
        [near, far, camera, window].map(|it| game.get::<ChildOf>(it).0),
        [row, piece, row, piece]
    );
    assert_near(place(&game, far), Vec3::new(1.5, -9.4, 0.0), 0.05);
    assert_eq!(game.get::<ColliderOf>(window).body, piece);
    game.check();

    whole.restore(game.world_mut()).unwrap();
    game.step(1);
    assert_near(place(&game, far), Vec3::new(1.5, 0.6, 0.0), 1e-3);
    assert_eq!(game.get::<ColliderOf>(window).body, row);
    let object = game.object(row);
    game.destruction().remove_fragment(object, 3).unwrap();
    game.step(2);
    assert!(
        *game.get::<Visibility>(far) == Visibility::Hidden
            && game.get::<RigidBody>(window).is_dynamic()
    );
}

#[test]
fn a_lamp_falls_with_the_rubble_of_its_brick() {
    let mut game = Game::with_rubble();
    let wall = game.spawn(large_wall(Material::BRICK, 0.2));
    let lamp =
        game.spawn((Transform::from_xyz(0.0, 1.2, -0.15), Visibility::default(), ChildOf(wall)));
    game.send(Blast::new(Vec3::new(0.0, 2.7, 0.5), 2.0, 8000.0).with_impulse(1500.0));
    game.step(4 * STEPS_PER_SECOND);
    assert!(place(&game, lamp).y < 1.2 && *game.get::<Visibility>(lamp) != Visibility::Hidden);
    game.insert(wall, game.get::<Destructible>(wall).clone());
    game.step(1);
    assert_near(place(&game, lamp), Vec3::new(0.0, 2.7, -0.15), 1e-3);
}

fn hang(game: &mut Game, from: Entity, x: f32, max_force: f32) -> [Entity; 2] {
    let weight =
        (RigidBody::Dynamic, Collider::sphere(0.2), Mass(100.0), Transform::from_xyz(x, -2.0, 0.0));
    let weight = game.spawn(weight);
    let rope = DistanceJoint::new(from, weight)
        .with_local_anchor1(Vec3::new(x, -0.5, 0.0))
        .with_limits(0.0, 1.5);
    [weight, game.spawn((rope, BreakableJoint::new(max_force)))]
}

#[test]
fn a_joint_breaks_under_too_great_a_force() {
    let mut game = Game::new();
    let beam = game.spawn(RigidBody::Static);
    let ([held, _], [dropped, weak]) =
        (hang(&mut game, beam, 0.0, 1500.0), hang(&mut game, beam, 2.0, 700.0));
    game.insert_resource(Gravity::default());
    game.step(STEPS_PER_SECOND);
    let [broken] = game.heard::<JointBroken>()[..] else { panic!("not one joint") };
    assert!(broken.joint == weak && broken.force.unwrap() > 700.0);
    assert!(game.center(held).y > -2.1 && game.center(dropped).y < -5.0);
}

#[test]
fn a_joint_follows_its_fragment_into_a_piece_and_breaks_when_that_is_crushed() {
    let mut game = Game::new();
    let row = game.spawn(cubes(4));
    let [_, rope] = hang(&mut game, row, 1.5, f32::INFINITY);
    game.send(cut(1.0));
    let (piece, joint) = (game.get::<Pieces>(row)[0], game.get::<DistanceJoint>(rope));
    assert_eq!(joint.body1, piece);
    assert_near(joint.local_anchor1().unwrap(), Vec3::NEG_Y * 0.5, 1e-3);
    let object = game.object(piece);
    game.destruction().remove_fragment(object, 3).unwrap();
    game.step(3);
    let [broken] = game.heard::<JointBroken>()[..] else { panic!("not one joint") };
    assert!((broken.joint, broken.force) == (rope, None) && game.has::<JointDisabled>(rope));
}
