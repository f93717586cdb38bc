//! Contacts as damage and as loads.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::author::Cell;
use bevy_shockfront::shockfront::{Cause, Material, Region};

use crate::game::*;

fn breaks_from_a_ball_at(speed: f32) -> Vec<BondBroken> {
    let mut game = Game::new();
    game.settings().min_load = f32::INFINITY;
    game.spawn(wall());
    let ball = (RigidBody::Dynamic, Collider::sphere(0.2), Mass(2000.0));
    game.spawn((ball, Transform::from_xyz(0.0, 0.2, 0.6), LinearVelocity(Vec3::NEG_Z * speed)));
    game.step(20);
    game.check();
    game.heard()
}

#[test]
fn a_fast_ball_breaks_a_wall_and_a_slow_one_does_not() {
    assert_eq!(breaks_from_a_ball_at(2.0), []);
    let breaks = breaks_from_a_ball_at(10.0);
    let Region::Spread { point, .. } = breaks[0].query.unwrap().region else { panic!("no impact") };
    assert_near(point.into(), Vec3::new(0.0, 0.2, 0.1), 0.15);
}

#[test]
fn a_slab_that_falls_breaks_on_landing() {
    let mut game = Game::on_ground();
    game.spawn((slab(), Transform::from_xyz(0.0, 2.0, 0.0), LinearVelocity(Vec3::NEG_Y * 12.0)));
    game.step(5);
    assert_eq!(game.heard::<BondBroken>(), []);
    game.step(10);
    assert!(!game.heard::<PieceDetached>().is_empty());
    game.check();
}

/// Two weightless cubes, the lower anchored, with a weight of 5 tonnes on top.
fn loaded_post(game: &mut Game, compression: f32) -> [Entity; 2] {
    let cube = |y: f32| Cell::cuboid([-0.5, y, -0.5], [0.5, y + 1.0, 0.5]).unwrap();
    let post = Destructible::cells(Fractured::from_cells([cube(0.0), cube(1.0)]).unwrap());
    let material = Material::default().with_density(1e-3).with_compression(compression);
    let post = game.spawn(post.with_material(material).with_anchors_below(0.0));
    let weight = (RigidBody::Dynamic, Collider::cuboid(0.5, 0.5, 0.5), Mass(5000.0));
    [post, game.spawn((weight, Transform::from_xyz(0.0, 2.235, 0.0)))]
}

#[test]
fn a_body_at_rest_is_a_load_of_its_weight_even_asleep() {
    let mut game = Game::on_ground();
    let [post, weight] = loaded_post(&mut game, 1e6);
    let object = game.get::<DestructibleBody>(post).object();
    // A load follows its force with a lag.
    for (steps, is_asleep, share) in
        [(20, false, 0.3..0.8), (2 * STEPS_PER_SECOND, true, 0.98..1.02)]
    {
        game.step(steps);
        assert_eq!(game.has::<Sleeping>(weight), is_asleep);
        let stress = game.destruction().stress(object).unwrap().utilisation * 1e6;
        assert!(share.contains(&(stress / (5000.0 * 9.81))), "{stress} Pa");
    }
}

#[test]
fn a_load_breaks_what_cannot_carry_it_unless_loads_are_off() {
    for (min_load, breaks) in [(20_000.0, true), (f32::INFINITY, false)] {
        let mut game = Game::on_ground();
        game.settings().min_load = min_load;
        loaded_post(&mut game, 30_000.0);
        game.step(20);
        let causes = game.heard::<BondBroken>().into_iter().map(|own| own.cause);
        assert_eq!(
            Vec::from_iter(causes.map(|own| matches!(own, Cause::Overload(_)))),
            [true][..breaks.into()]
        );
    }
}

#[test]
fn a_load_crushes_the_fragment_that_it_touches() {
    let mut game = Game::on_ground();
    loaded_post(&mut game, 5000.0);
    game.step(10);
    assert_eq!(Vec::from_iter(game.heard::<FragmentRemoved>().iter().map(|own| own.fragment)), [1]);
    game.check();
}

#[test]
fn what_sleeps_on_a_fragment_falls_when_that_goes() {
    let mut game = Game::on_ground();
    let [post, weight] = loaded_post(&mut game, f32::INFINITY);
    let object = game.get::<DestructibleBody>(post).object();
    game.step(STEPS_PER_SECOND);
    assert!(game.has::<Sleeping>(weight));
    game.destruction().remove_fragment(object, 1).unwrap();
    game.step(2 * STEPS_PER_SECOND);
    assert!(game.has::<Sleeping>(weight) && (game.center(weight).y - 1.235).abs() < 0.02);
    game.world_mut().despawn(post);
    game.step(STEPS_PER_SECOND);
    assert!((game.center(weight).y - 0.25).abs() < 0.02);
}

#[test]
fn gravity_is_avians_until_the_game_sets_its_own() {
    let mut game = Game::new();
    game.insert_resource(Gravity(Vec3::X)).update();
    assert_eq!(game.destruction().gravity(), Some([1.0, 0.0, 0.0]));
    game.destruction().set_gravity(None).unwrap();
    game.insert_resource(Gravity::default());
    loaded_post(&mut game, 5000.0);
    game.step(10);
    assert_eq!((game.destruction().gravity(), game.heard::<BondBroken>()), (None, vec![]));
    game.check();
}
