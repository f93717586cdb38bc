//! Contacts as damage and as loads.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::Frozen;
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

/// A weightless slab on an anchored cube, with a weight of 5 tonnes on top.
fn loaded_post(game: &mut Game, compression: f32) -> [Entity; 2] {
    let cube = |y: f32, half: f32| Cell::cuboid([-half, y, -half], [half, y + 1.0, half]).unwrap();
    let post =
        Destructible::cells(Fractured::from_cells([cube(0.0, 0.5), cube(1.0, 1.0)]).unwrap());
    let material = Material::default().with_density(1e-3).with_compression(compression);
    let post = game.spawn(post.with_material(material).with_anchors_below(0.0));
    let weight = (RigidBody::Dynamic, Collider::cuboid(0.5, 0.5, 0.5), Mass(5000.0));
    [post, game.spawn((weight, Transform::from_xyz(0.0, 2.25, 0.0)))]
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
    assert!(game.has::<Sleeping>(weight) && (game.center(weight).y - 1.25).abs() < 0.02);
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

#[test]
fn a_car_goes_through_glass_almost_unslowed_and_through_brick_slowly_and_stops_at_concrete() {
    let cases = [
        (Material::GLASS, 0.006, 18.5..20.0),
        (Material::BRICK, 0.2, 2.0..12.0),
        (Material::CONCRETE, 0.6, -1.5..0.5),
    ];
    for (material, thickness, speeds) in cases {
        let mut game = Game::of(on(bevy_shockfront::shockfront::Backend::Cpu), add_assets);
        let wall = game.spawn(large_wall(material, thickness));
        let car =
            (RigidBody::Dynamic, Collider::cuboid(1.8, 1.2, 4.0), ColliderDensity(1500.0 / 8.64));
        let car = game.spawn((
            car,
            Transform::from_xyz(0.0, 0.9, 4.0),
            LinearVelocity(Vec3::NEG_Z * 20.0),
        ));
        game.step(STEPS_PER_SECOND);
        let (speed, is_through) = (-game.velocity(car).z, game.center(car).z < 0.0);
        assert!(
            speeds.contains(&speed) && is_through == (thickness < 0.5),
            "{speed} m/s at {thickness} m"
        );
        let first = game.heard::<HardContact>()[0];
        assert!(first.bodies.contains(&Some(car)) && first.bodies.contains(&Some(wall)));
        assert!(first.material_ids.contains(&material.id));
    }
}

#[test]
fn a_dropped_pillar_breaks_alike_in_slow_motion() {
    let counts = [1, 8].map(|slowing: u32| {
        let mut game = Game::on_ground();
        game.world_mut().resource_mut::<Time<Physics>>().set_relative_speed(1.0 / slowing as f32);
        let pillar = Destructible::shape(Fracture::cuboid([0.25, 1.5, 0.25]).with_pieces(24));
        let tilted = Transform::from_xyz(0.0, 1.9, 0.0).with_rotation(Quat::from_rotation_z(0.3));
        game.spawn((pillar, tilted, LinearVelocity(Vec3::NEG_Y * 9.0)));
        game.step(slowing * STEPS_PER_SECOND / 4);
        game.heard::<PieceDetached>().len() + game.heard::<FragmentRemoved>().len()
    });
    assert!(counts[0] > 0 && counts[0].abs_diff(counts[1]) <= 2.max(counts[0] / 3), "{counts:?}");
}

#[test]
fn a_kinematic_player_who_walks_a_block_into_a_wall_does_no_harm() {
    let mut game = Game::with_rubble();
    let bricks = Fractured::brick_wall([1.5, 1.0, 0.1], [0.4, 0.2, 0.2]).unwrap();
    let wall = Destructible::cells(bricks).with_material(Material::BRICK).with_anchors_below(-1.0);
    game.spawn((wall, Transform::from_xyz(0.0, 1.0, 0.0)));
    let block = (RigidBody::Dynamic, Collider::cuboid(0.8, 0.8, 0.8), ColliderDensity(500.0));
    game.spawn((block, Transform::from_xyz(0.0, 0.4, 0.7)));
    let player =
        (RigidBody::Kinematic, Collider::cuboid(0.6, 1.8, 0.6), LinearVelocity(Vec3::NEG_Z * 1.5));
    game.spawn((player, Transform::from_xyz(0.0, 0.95, 1.5)));
    game.step(STEPS_PER_SECOND / 2);
    assert_eq!((game.heard::<FragmentRemoved>(), game.heard::<BondBroken>()), (vec![], vec![]));
}

#[test]
fn a_shot_at_the_top_of_a_wall_leaves_what_lies_against_its_foot_asleep() {
    let mut game = Game::with_rubble();
    let wall = game.spawn(large_wall(Material::BRICK, 0.2));
    let leaning = (
        RigidBody::Dynamic,
        Collider::cuboid(0.4, 0.4, 0.4),
        Transform::from_xyz(-2.0, 0.2, 0.299),
    );
    let leaning = game.spawn(leaning);
    game.step(STEPS_PER_SECOND);
    let is_touching =
        game.world().resource::<ContactGraph>().get(wall, leaning).unwrap().1.is_touching();
    assert!(game.has::<Sleeping>(leaning) && is_touching);
    game.send(Shot::new(Vec3::new(2.0, 2.8, 5.0), Vec3::new(2.0, 2.8, -5.0), 5000.0));
    assert!(game.fragments(wall).len() < 120 && game.has::<Sleeping>(leaning));
}

#[test]
fn pieces_at_rest_freeze_and_thaw_when_their_support_goes_or_they_are_set_going() {
    let mut game = Game::on_ground();
    let table =
        (RigidBody::Static, Collider::cuboid(1.0, 1.0, 1.0), Transform::from_xyz(1.0, 0.5, 0.0));
    let table = game.spawn(table);
    let stack = |y| {
        Fractured::from_cells(
            [-3.0, 0.5, 3.0].map(|x| Cell::cuboid([x, y, -0.5], [x + 1.0, y + 1.0, 0.5]).unwrap()),
        )
    };
    let row = game
        .spawn(Destructible::graph(stack(1.0).unwrap().graph().clone().with_anchors([0]).unwrap()));
    game.step(2 * STEPS_PER_SECOND);
    let [high, low] = game.get::<Pieces>(row)[..] else { panic!("not two pieces") };
    assert!(
        [high, low]
            .iter()
            .all(|&it| game.has::<Frozen>(it) && game.get::<RigidBody>(it).is_static())
    );
    game.world_mut().despawn(table);
    game.step(STEPS_PER_SECOND / 2);
    assert!(game.center(high).y < 0.8 && game.has::<Frozen>(low));
    game.insert(low, LinearVelocity(Vec3::Y * 5.0));
    game.step(STEPS_PER_SECOND / 4);
    assert!(game.center(low).y > 1.2);
    game.check();
}

#[test]
fn a_weak_blast_cracks_and_a_heavy_load_creaks_with_their_materials() {
    let mut game = Game::on_ground();
    let [post, _] = loaded_post(&mut game, 55_000.0);
    game.step(2 * STEPS_PER_SECOND);
    let creak = *game.heard::<Creak>().last().unwrap();
    assert!(creak.body == post && (0.75..1.0).contains(&creak.utilisation));
    assert_eq!(creak.material.compression, Some(55_000.0));

    let row = game.spawn((cubes(2), Transform::from_xyz(9.0, 0.5, 0.0)));
    game.send(Blast::new(Vec3::new(9.0, 0.5, 0.0), 1.0, 60.0));
    let [crack] = game.heard::<BondCracked>()[..] else { panic!("not one crack") };
    assert_eq!((crack.body, crack.damage, crack.material.density), (row, 60.0, Some(1000.0)));
}
