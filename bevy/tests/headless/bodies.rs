//! What a shape and its pieces are given.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::{Graph, Material, Solid};

use crate::game::*;

fn paints(game: &mut Game, body: Entity) -> Vec<&'static str> {
    let mut paints = Vec::from_iter(game.drawn(body).iter().map(|own| game.get::<Paint>(own.0).0));
    paints.sort();
    paints
}

#[test]
fn a_shape_gets_a_body_with_its_mass() {
    let mut game = Game::new();
    let loose = game.spawn((slab(), Transform::from_xyz(0.0, 5.0, 0.0)));
    let fixed = game.spawn(wall());
    game.step(1);
    assert_eq!(
        [loose, fixed].map(|own| *game.get::<RigidBody>(own)),
        [RigidBody::Dynamic, RigidBody::Static]
    );
    assert!((game.mass(loose) - SLAB_MASS).abs() < 0.1);
    assert_near(game.center(loose), Vec3::Y * 5.0, 1e-4);
    let about_z = (game.get::<ComputedAngularInertia>(loose).tensor() * Vec3::Z).z;
    assert!((about_z / (SLAB_MASS * 5.0 / 12.0) - 1.0).abs() < 0.03, "{about_z}");
    assert_near(game.get::<ColliderAabb>(fixed).size(), Vec3::new(2.0, 1.0, 0.2), 0.1);
    assert_eq!(game.destruction().scene().graphs().count(), 1);
    game.check();
}

#[test]
fn pieces_share_out_the_fragments_and_the_mass() {
    let mut game = Game::new();
    let whole = game.spawn((slab(), Friction::new(0.9)));
    game.send(shatter(Vec3::ZERO));
    let bodies = game.all::<DestructibleBody>();
    let mut fragments: Vec<u32> = bodies.iter().flat_map(|&own| game.fragments(own)).collect();
    fragments.sort();
    assert_eq!((bodies.len(), fragments), (12, Vec::from_iter(0..12)));
    assert!((bodies.iter().map(|&own| game.mass(own)).sum::<f32>() - SLAB_MASS).abs() < 0.1);
    assert_eq!(game.get::<Pieces>(whole).len(), 11);
    for body in bodies {
        let hull = game.get::<Collider>(body).mass_properties(2400.0);
        assert!((0.9..1.0).contains(&(hull.mass / game.mass(body))), "loose hulls are drawn in");
        assert_near(game.get::<Position>(body).0 + hull.center_of_mass, game.center(body), 0.01);
        assert_eq!(*game.get::<Friction>(body), Friction::new(0.9));
    }
    game.check();
}

#[test]
fn pieces_keep_the_velocity_that_they_had_in_the_whole() {
    let mut game = Game::new();
    let whole =
        game.spawn((cubes(2), LinearVelocity(Vec3::Z * 3.0), AngularVelocity(Vec3::Y * 0.2)));
    game.send(shatter(Vec3::ZERO));
    for (body, speed) in [(whole, 3.1), (game.get::<Pieces>(whole)[0], 2.9)] {
        assert_near(game.get::<LinearVelocity>(body).0, Vec3::Z * speed, 0.01);
        assert_near(game.get::<AngularVelocity>(body).0, Vec3::Y * 0.2, 0.01);
    }
}

#[test]
fn outer_and_inner_faces_have_their_own_looks() {
    let mut game = Game::new();
    let both = game.spawn(cubes(2).with_outer(Paint("outer")).with_inner(Paint("inner")));
    let one = game.spawn((cubes(2).with_outer(Paint("outer")), Transform::from_xyz(0.0, 2.0, 0.0)));
    assert_eq!(paints(&mut game, both), ["outer"], "unbroken glass would show inner faces");
    game.send(shatter(Vec3::ZERO));
    let piece = game.get::<Pieces>(one)[0];
    assert_eq!(paints(&mut game, piece), ["outer", "outer"]);
    for body in [both, game.get::<Pieces>(both)[0]] {
        assert_eq!(paints(&mut game, body), ["inner", "outer"]);
        for (mesh, corners) in game.drawn(body) {
            let is_at_the_cut = corners.iter().all(|(_, corner)| corner.x.abs() < 1e-3);
            assert_eq!(is_at_the_cut, *game.get::<Paint>(mesh) == Paint("inner"));
        }
    }
}

#[test]
fn fragments_of_a_graph_have_the_look_and_the_density_of_their_material() {
    let pair = Fractured::brick_wall([1.0, 0.5, 0.5], [1.0; 3]).unwrap().graph().clone();
    let pair = pair.with_fragment_materials([None, Some(Material::TIMBER.with_id(7))]).unwrap();
    let pair = Destructible::graph(pair).with_outer(Paint("stone"));
    let mut game = Game::new();
    let stone = game.spawn(pair.with_faces_of(7, Paint("bark"), Paint("wood")));
    assert_near(game.center(stone), Vec3::X * (420.0 - 2400.0) / 2820.0 / 2.0, 1e-4);
    game.send(shatter(Vec3::ZERO));
    let timber = game.get::<Pieces>(stone)[0];
    assert_eq!(
        (paints(&mut game, stone), paints(&mut game, timber)),
        (vec!["stone"; 2], vec!["bark", "wood"])
    );
    assert_eq!([stone, timber].map(|own| game.mass(own).round()), [2400.0, 420.0]);
    game.check();
}

#[test]
fn a_graph_with_no_volumes_weighs_what_its_solids_do() {
    let solid = Solid::cuboid(0, [-1.0; 3], [1.0; 3]);
    let rock = Graph::new([[0.0; 3]], []).unwrap().with_solids([solid]).unwrap();
    let mut game = Game::new();
    let rock = game.spawn(Destructible::graph(rock));
    game.step(1);
    assert!((game.mass(rock) - 8.0 * 2400.0).abs() < 1.0);
}

#[test]
fn clones_share_their_meshes() {
    let (mut game, wall) = (Game::new(), wall());
    game.spawn(wall.clone());
    game.step(1);
    let count = game.world().resource::<Assets<Mesh>>().len();
    game.spawn((wall, Transform::from_xyz(5.0, 0.0, 0.0)));
    game.step(1);
    assert!(count == 3 && game.world().resource::<Assets<Mesh>>().len() == count);
}

#[test]
fn a_server_needs_no_assets() {
    let mut game = Game::with(|_| {});
    game.spawn(slab());
    game.send(shatter(Vec3::ZERO));
    assert_eq!((game.all::<Collider>().len(), game.all::<Mesh3d>().len()), (12, 0));
}

#[test]
fn a_parent_and_a_stretched_scale_are_followed() {
    let mut game = Game::new();
    let turned = Transform::from_xyz(10.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(1.0));
    let parent = game.spawn(turned.with_scale(Vec3::splat(2.0)));
    let own = Transform::from_xyz(0.0, 1.0, 0.0).with_scale(Vec3::new(1.0, 3.0, 0.5));
    let whole = game.spawn((cubes(2), own, ChildOf(parent)));
    game.send(shatter(Vec3::new(10.0, 2.0, 0.0)));
    let piece = game.get::<Pieces>(whole)[0];
    for (body, x) in [(whole, -1.0), (piece, 1.0)] {
        assert!((game.mass(body) - 12_000.0).abs() < 1.0);
        assert_near(game.center(body), turned * Vec3::new(x, 2.0, 0.0), 1e-3);
        assert_near(game.get::<Collider>(body).scale(), Vec3::new(2.0, 6.0, 1.0), 1e-3);
    }
    game.check();
}

#[test]
fn a_moved_destructible_is_hit_where_it_now_stands() {
    let (mut game, there) = (Game::new(), Vec3::X * 50.0);
    let wall = game.spawn(wall());
    game.insert(wall, Transform::from_translation(there));
    game.send(shatter(Vec3::ZERO));
    assert_eq!(game.heard::<BondBroken>(), []);
    game.send(shatter(there));
    assert_eq!(game.get::<Pieces>(wall).len(), 11);

    game.insert(wall, Transform::IDENTITY);
    game.step(2);
    let mut kinds = [0; 2];
    for &piece in game.get::<Pieces>(wall).as_slice() {
        let is_anchored = game.get::<DestructibleBody>(piece).is_anchored();
        assert_near(game.center(piece), if is_anchored { Vec3::ZERO } else { there }, 1.2);
        kinds[usize::from(is_anchored)] += 1;
    }
    assert!(kinds[0] > 0 && kinds[1] > 0);
    game.check();
}

#[test]
fn a_new_scale_changes_the_mass_and_new_proportions_are_refused_once() {
    let mut game = Game::new();
    let pair = game.spawn(cubes(2));
    game.insert(pair, Transform::from_scale(Vec3::splat(2.0)));
    game.step(2);
    assert!((game.mass(pair) - 16_000.0).abs() < 1.0);
    game.check();
    let scale = Vec3::new(1.0, 2.0, 1.0);
    game.insert(pair, (Transform::from_scale(scale), LinearVelocity(Vec3::X)));
    game.step(5);
    assert_eq!(game.errors(), [(Some(pair), bevy_shockfront::Error::Stretched(scale))]);
}

#[test]
fn a_body_of_the_games_own_kind_keeps_it_until_it_loses_its_anchors() {
    let mut game = Game::new();
    let held = game.spawn((cubes(2), RigidBody::Static));
    let lift = (cubes(2).with_anchors_below(0.0), RigidBody::Kinematic);
    let lift = game.spawn((lift, Transform::from_xyz(0.0, 20.0, 0.0)));
    game.send(shatter(Vec3::ZERO));
    let piece = game.get::<Pieces>(held)[0];
    let kinds = [held, piece, lift].map(|own| *game.get::<RigidBody>(own));
    assert_eq!(kinds, [RigidBody::Static, RigidBody::Dynamic, RigidBody::Kinematic]);

    let object = game.get::<DestructibleBody>(lift).object();
    game.destruction().set_anchors(object, [0]).unwrap();
    game.destruction().remove_fragment(object, 0).unwrap();
    game.step(2);
    assert_eq!(*game.get::<RigidBody>(lift), RigidBody::Dynamic);
    game.check();
}

#[test]
fn a_piece_has_its_transform_at_itself_and_keeps_it_there_as_it_shrinks() {
    let mut game = Game::new();
    let row = game.spawn(cubes(20));
    game.send(Blast::new(Vec3::X * 2.0, 0.9, 150.0).with_impulse(0.0));
    let piece = game.get::<Pieces>(row)[0];
    assert_near(game.get::<Transform>(piece).translation, Vec3::X * 6.0, 1e-3);
    game.send(Blast::new(Vec3::X * 5.0, 0.9, 150.0).with_impulse(0.0));
    assert_near(game.get::<Transform>(piece).translation, Vec3::X * 7.5, 1e-3);
    assert_near(game.get::<ColliderAabb>(piece).center(), Vec3::X * 7.5, 0.01);
    game.check();
}

#[test]
fn no_ray_passes_an_unbroken_brick_wall_and_a_crate_slides_over_a_floor() {
    let mut game = Game::new();
    let bricks = Fractured::brick_wall([3.0, 1.5, 0.1], [0.4, 0.2, 0.2]).unwrap();
    let wall = game.spawn((
        Destructible::cells(bricks).with_anchors_below(-1.5),
        Transform::from_xyz(0.0, 9.0, 0.0),
    ));
    let collider = game.get::<Collider>(wall);
    for at in 0..1000 {
        let from = Vec3::new((at % 40) as f32 * 0.1 - 2.0, (at / 40) as f32 * 0.1 - 1.3, 1.0);
        assert!(collider.intersects_ray(Vec3::ZERO, Quat::IDENTITY, from, Vec3::NEG_Z, 2.0));
    }
    game.insert_resource(Gravity::default());
    game.spawn(
        Destructible::shape(Fracture::cuboid([6.0, 0.1, 2.0]).with_pieces(100))
            .with_anchors_below(0.0),
    );
    let slippery = Friction::ZERO.with_combine_rule(CoefficientCombine::Min);
    let sliding = (Transform::from_xyz(-5.0, 0.35, 0.0), LinearVelocity(Vec3::X * 5.0), slippery);
    let sliding = game.spawn((RigidBody::Dynamic, Collider::cuboid(0.5, 0.5, 0.5), sliding));
    game.step(STEPS_PER_SECOND * 3 / 2);
    assert_near(game.velocity(sliding), Vec3::X * 5.0, 0.02);
}

#[test]
fn a_chip_rebuilds_one_collider_and_adds_few_entities() {
    let mut game = Game::with_rubble();
    let bricks = Fractured::brick_wall([6.0, 3.0, 0.1], [0.4, 0.2, 0.2]).unwrap();
    let layers = CollisionLayers::from_bits(2, 7);
    let wall = game.spawn((
        Destructible::cells(bricks).with_anchors_below(-3.0),
        Transform::from_xyz(0.0, 3.0, 0.0),
    ));
    game.destruction().set_gravity(None).unwrap();
    let (object, before) = (game.object(wall), game.all::<Transform>().len());
    (0..900)
        .step_by(50)
        .for_each(|brick| game.destruction().remove_fragment(object, brick).unwrap());
    game.step(2);
    game.insert(wall, layers);
    let shapes = |game: &Game| {
        let colliders = game.get::<RigidBodyColliders>(wall).iter();
        Vec::from_iter(colliders.map(|it| (it, game.get::<Collider>(it).shape().clone())))
    };
    let old = shapes(&game);
    game.destruction().remove_fragment(object, 475).unwrap();
    game.step(2);
    let new = shapes(&game);
    let rebuilt = old.iter().zip(&new).filter(|(a, b)| !std::sync::Arc::ptr_eq(&a.1.0, &b.1.0));
    assert!(old.len() > 2 && rebuilt.count() == 1, "of {}", old.len());
    assert!(new.iter().all(|it| *game.get::<CollisionLayers>(it.0) == layers));
    assert!(game.all::<Transform>().len() < before + 10);
}

#[test]
fn a_hidden_piece_is_not_drawn_and_the_meshes_bounds_hold_pieces_and_rubble() {
    let mut game = Game::with_rubble();
    let row = game.spawn((cubes(2), Transform::from_xyz(30.0, 0.5, 0.0)));
    let wall = game.spawn(large_wall(Material::BRICK, 0.2));
    game.world_mut().write_message(shatter(Vec3::X * 30.0));
    game.send(Blast::new(Vec3::new(0.0, 2.0, 0.5), 1.5, 8000.0));
    let piece = game.get::<Pieces>(row)[0];
    game.insert(piece, (Transform::from_xyz(40.0, 0.5, 9.0), Visibility::Hidden));
    game.step(STEPS_PER_SECOND / 2);
    assert!(game.drawn(piece).is_empty() && !game.drawn(row).is_empty());
    let rubble = Vec::from_iter(game.destruction().rubble().unwrap().unwrap().pieces());
    assert!(rubble.iter().any(|piece| piece.position[2] < -2.0));
    let inside =
        rubble.iter().map(|it| (wall, it.position.into())).chain([(row, game.center(piece))]);
    for (destructible, point) in inside {
        let bounds = game.get::<bevy::camera::primitives::Aabb>(game.shown(destructible)[0]);
        let local: Vec3 = point - game.get::<Transform>(destructible).translation;
        assert_eq!(local.clamp(bounds.min().into(), bounds.max().into()), local);
        assert!(bounds.half_extents.max_element() < 20.0);
    }
}

#[test]
fn a_chunk_shatters_into_finer_fragments_where_it_lands() {
    let mut game = Game::on_ground();
    let chunk = Destructible::shape(Fracture::cuboid([0.5; 3]).with_pieces(1).with_finer(6));
    let chunk =
        game.spawn((chunk, Transform::from_xyz(0.0, 2.0, 0.0), LinearVelocity(Vec3::NEG_Y * 25.0)));
    game.step(10);
    assert!(!game.has::<DestructibleBody>(chunk) && game.get::<Pieces>(chunk).len() == 6);
    let mass: f32 = game.get::<Pieces>(chunk).iter().map(|piece| game.mass(piece)).sum();
    assert!((mass - 2400.0).abs() < 1.0);
    game.check();
}
