//! Despawning, mending and refusing.

use avian3d::prelude::*;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_shockfront::Error;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::{Graph, Material};

use crate::game::*;

#[track_caller]
fn assert_nothing_is_left(game: &mut Game) {
    game.step(2);
    assert_eq!((game.all::<Collider>(), game.all::<Mesh3d>()), (vec![], vec![]));
    assert_eq!(game.destruction().scene().graphs().count(), 0);
    game.check();
}

#[test]
fn despawning_takes_the_pieces_the_graph_and_the_meshes() {
    let mut game = Game::new();
    let wall = game.spawn(wall());
    game.send(shatter(Vec3::ZERO));
    game.world_mut().despawn(wall);
    assert_nothing_is_left(&mut game);
    game.step(2);
    assert_eq!(game.world().resource::<Assets<Mesh>>().len(), 0);
}

#[test]
fn despawning_while_the_step_that_breaks_it_is_in_flight_leaves_nothing() {
    let mut game = Game::new();
    let wall = game.spawn(wall());
    game.world_mut().write_message(shatter(Vec3::ZERO));
    game.step(1);
    game.world_mut().despawn(wall);
    assert_nothing_is_left(&mut game);
    assert_eq!(game.heard::<PieceDetached>(), []);
}

#[test]
fn removing_the_component_leaves_a_plain_entity() {
    let mut game = Game::new();
    let wall = game.spawn(wall());
    game.send(shatter(Vec3::ZERO));
    game.world_mut().entity_mut(wall).remove::<Destructible>();
    assert_nothing_is_left(&mut game);
    assert!(game.has::<Transform>(wall) && !game.has::<RigidBody>(wall));
}

#[test]
fn inserting_the_component_again_mends_it() {
    let mut game = Game::new();
    let entity = game.spawn(wall());
    game.send(shatter(Vec3::ZERO));
    game.insert(entity, wall());
    game.step(2);
    assert_eq!((game.all::<DestructibleBody>(), game.fragments(entity).len()), (vec![entity], 12));
    assert_eq!(game.all::<Mesh3d>().len(), 1);
    game.check();
}

#[test]
fn a_piece_can_be_removed_from_either_world() {
    let mut game = Game::new();
    let row = game.spawn(cubes(3));
    game.send(shatter(Vec3::ZERO));
    let [first, second] = game.get::<Pieces>(row)[..] else { panic!("not two pieces") };
    let object = game.get::<DestructibleBody>(second).object();
    game.world_mut().despawn(first);
    game.destruction().remove_object(object).unwrap();
    game.step(1);
    assert_eq!(game.all::<DestructibleBody>(), [row]);
    game.check();
}

#[test]
fn an_observer_finds_a_new_piece_complete_and_may_despawn_it() {
    let mut game = Game::new();
    game.add_observer(
        |add: On<Add, PieceOf>,
         bodies: Query<&DestructibleBody, With<Collider>>,
         destruction: Res<Destruction>,
         mut commands: Commands| {
            let object = bodies.get(add.entity).unwrap().object();
            assert_eq!(destruction.entity(object), Some(add.entity));
            commands.entity(add.entity).despawn();
        },
    );
    let slab = game.spawn(slab());
    game.send(Blast::new(Vec3::Z, 9.0, 1e4));
    assert_eq!(game.all::<DestructibleBody>(), [slab]);
    game.check();
}

#[test]
fn a_bad_destructible_is_one_error_and_leaves_nothing() {
    let mut game = Game::new();
    let cases = [
        (
            Destructible::shape(Fracture::cuboid([1.0; 3]).with_pieces(0)),
            Transform::IDENTITY,
            "pieces",
        ),
        (Destructible::graph(Graph::new([[0.0; 3]], []).unwrap()), Transform::IDENTITY, "solids"),
        (slab().with_material(Material::toughness(-1.0)), Transform::IDENTITY, "toughness"),
        (slab().with_anchors_below(f32::NAN), Transform::IDENTITY, "height"),
        (slab(), Transform::from_scale(Vec3::new(1.0, 0.0, 1.0)), "scale"),
        (slab(), Transform::from_scale(Vec3::new(1.0, -1.0, 1.0)), "scale"),
        (slab(), Transform::from_translation(Vec3::NAN), "translation"),
    ];
    for (destructible, transform, cause) in cases {
        let entity = game.spawn((destructible, transform));
        game.step(2);
        let [(about, error)] = &game.errors()[..] else { panic!("not one error for {cause}") };
        assert!(*about == Some(entity) && error.to_string().contains(cause), "{error}");
        assert_nothing_is_left(&mut game);
    }
}

#[test]
fn a_missing_plugin_is_an_error() {
    let mut app = App::new();
    assert_eq!(bevy_shockfront::save(app.world_mut()), Err(Error::NoPlugin("ShockfrontPlugin")));
    app.add_plugins((MinimalPlugins, ShockfrontPlugin::default())).finish();
    app.world_mut().run_schedule(FixedPostUpdate);
    let errors = app.world().resource::<Messages<DestructionError>>();
    let error = errors.iter_current_update_messages().next().unwrap();
    assert_eq!(error.error, Error::NoPlugin("PhysicsPlugins"));
}

#[test]
fn a_body_that_is_mended_in_its_sleep_still_moves() {
    let mut game = Game::new();
    let pair = game.spawn(cubes(2));
    game.step(STEPS_PER_SECOND);
    assert!(game.has::<Sleeping>(pair));
    game.insert(pair, (cubes(2), Transform::from_xyz(0.0, 9.0, 0.0)));
    game.insert_resource(Gravity::default());
    game.step(STEPS_PER_SECOND);
    assert_near(game.center(pair), Vec3::Y * (9.0 - 9.81 / 2.0), 0.2);
    game.check();
}

#[test]
fn a_disabled_wall_is_inert_until_it_is_enabled() {
    let mut game = Game::new();
    let (front, back) =
        (game.spawn(cubes(3)), game.spawn((cubes(2), Transform::from_xyz(0.0, 0.0, -20.0))));
    game.send(Blast::new(Vec3::X * 0.5, 0.9, 150.0).with_impulse(0.0));
    let piece = game.get::<Pieces>(front)[0];
    game.heard::<PieceDetached>();
    game.insert(front, Disabled);
    game.world_mut().write_message(shatter(Vec3::ZERO));
    game.send(Shot::new(Vec3::new(0.7, 0.0, 5.0), Vec3::new(0.7, 0.0, -30.0), 1.0));
    assert_eq!(game.heard::<ShotTraced>()[0].entries[0].body, back);
    assert!(game.heard::<PieceDetached>().is_empty() && game.has::<Disabled>(piece));
    assert!(game.drawn(front).is_empty() && game.drawn(piece).is_empty());

    game.world_mut().entity_mut(front).remove::<Disabled>();
    game.send(shatter(Vec3::ZERO));
    assert_eq!(game.get::<Pieces>(front).len(), 2);
    game.check();
}

#[test]
fn a_model_is_built_off_the_frame_and_then_takes_the_blasts_that_it_missed() {
    use bevy_shockfront::shockfront::Placement;
    use bevy_shockfront::shockfront::author::Assembly;

    let mut game = Game::new();
    game.settings().waits_for_models = false;
    let (open, gate) = std::sync::mpsc::channel::<()>();
    let gate = std::sync::Mutex::new(gate);
    let slow = game.spawn(Destructible::kit([slab()], move |[slab]| {
        gate.lock().unwrap().recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        let mut kit = Assembly::new();
        kit.add(slab, Placement::IDENTITY);
        kit
    }));
    game.send(shatter(Vec3::ZERO));
    assert!(!game.has::<DestructibleBody>(slow));
    open.send(()).unwrap();
    game.settings().waits_for_models = true;
    game.step(2);
    assert_eq!(game.get::<Pieces>(slow).len(), 11);

    let broken = game.spawn(Destructible::kit([], |[]| panic!("a fault of the game's")));
    assert_eq!(game.errors(), [(Some(broken), Error::Panicked)]);
}

#[test]
fn public_components_are_reflected() {
    let mut game = Game::new();
    let row = game.spawn((cubes(2), DestructibleId(3), DamageReceiver::default()));
    game.send(shatter(Vec3::ZERO));
    let registry = game.world().resource::<AppTypeRegistry>().read();
    let component = |name| registry.get_with_short_type_path(name)?.data::<ReflectComponent>();
    for name in ["Destructible", "DestructibleId", "DestructibleBody", "Pieces", "DamageReceiver"] {
        assert!(component(name).unwrap().reflect(game.world().entity(row)).is_some(), "{name}");
    }
    for name in
        ["PieceOf", "Debris", "Frozen", "Cover", "NoCover", "BreakableJoint", "DestructibleMesh"]
    {
        assert!(component(name).is_some(), "{name}");
    }
}
