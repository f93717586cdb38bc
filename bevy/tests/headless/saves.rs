//! Rollback and saves.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::Backend;
use bevy_shockfront::{Error, load, save};

use crate::game::*;

/// Each body of a destructible: its fragments, its place and its velocity, and whether it is debris.
fn state(game: &mut Game, destructible: Entity) -> Vec<(Vec<u32>, Vec3, Vec3, bool)> {
    let mut bodies = game.all::<DestructibleBody>();
    bodies.retain(|&own| game.get::<DestructibleBody>(own).destructible() == destructible);
    bodies.sort_by_key(|&own| game.fragments(own));
    let state = |own| {
        let (position, velocity) = (game.get::<Position>(own).0, game.get::<LinearVelocity>(own).0);
        (game.fragments(own), position, velocity, game.has::<Debris>(own))
    };
    bodies.into_iter().map(state).collect()
}

fn chip(x: f32) -> Blast {
    Blast::new(Vec3::new(x + 0.7, 0.4, 0.3), 1.0, 8000.0)
}

#[test]
fn a_checkpoint_brings_back_pieces_that_were_broken_or_cleared() {
    let mut game = Game::new();
    let wall = game.spawn(wall());
    let whole = Checkpoint::take(game.world_mut()).unwrap();
    game.world_mut().write_message(chip(0.0));
    game.step(1);
    let chipped = Checkpoint::take(game.world_mut()).unwrap();
    let (before, hash) = (state(&mut game, wall), game.destruction().state_hash());
    assert!(before.iter().any(|own| own.3 && own.2 != Vec3::ZERO));

    game.settings().max_debris = 0;
    game.send(shatter(Vec3::ZERO));
    game.settings().max_debris = 100;
    chipped.restore(game.world_mut()).unwrap();
    assert_eq!((state(&mut game, wall), game.destruction().state_hash()), (before, hash));
    game.step(1);
    game.check();

    let pieces = game.get::<Pieces>(wall).to_vec();
    chipped.restore(game.world_mut()).unwrap();
    assert_eq!(**game.get::<Pieces>(wall), pieces, "unchanged pieces keep their entities");
    whole.restore(game.world_mut()).unwrap();
    game.step(1);
    assert_eq!((game.all::<DestructibleBody>(), game.all::<Mesh3d>().len()), (vec![wall], 1));
    game.check();
}

#[test]
fn going_back_mends_what_is_newer_and_leaves_out_what_was_despawned() {
    let mut game = Game::new();
    let old = game.spawn(cubes(2));
    game.send(shatter(Vec3::ZERO));
    let checkpoint = Checkpoint::take(game.world_mut()).unwrap();
    game.world_mut().despawn(old);
    let new = game.spawn(wall());
    game.send(shatter(Vec3::ZERO));
    checkpoint.restore(game.world_mut()).unwrap();
    game.step(1);
    assert_eq!((game.all::<DestructibleBody>(), game.fragments(new).len()), (vec![new], 12));
    assert_eq!(game.destruction().scene().graphs().count(), 1);
    game.check();
}

#[test]
fn entities_follow_a_restore_of_the_librarys_world() {
    let mut game = Game::new();
    let wall = game.spawn(wall());
    let snapshot = game.destruction().snapshot().unwrap();
    game.send(shatter(Vec3::ZERO));
    game.destruction().restore(&snapshot);
    game.step(1);
    assert_eq!((game.all::<DestructibleBody>(), game.fragments(wall).len()), (vec![wall], 12));
    game.check();
}

#[test]
fn a_save_breaks_the_same_level_spawned_in_another_order() {
    let level = |game: &mut Game, xs: [f32; 2]| {
        xs.map(|x| game.spawn((wall(), Transform::from_xyz(x, 0.0, 0.0))))
    };
    let (mut first, mut second) = (Game::new(), Game::new());
    let [whole, broken] = level(&mut first, [0.0, 20.0]);
    first.send(chip(20.0));
    first.insert(whole, Transform::from_xyz(0.0, 7.0, 0.0));
    first.step(3);
    let bytes = save(first.world_mut()).unwrap();

    let [broken_again, whole_again] = level(&mut second, [20.0, 0.0]);
    load(second.world_mut(), &bytes).unwrap();
    assert!(first.has::<Pieces>(broken));
    assert_eq!(state(&mut second, broken_again), state(&mut first, broken));
    assert_eq!(state(&mut second, whole_again), state(&mut first, whole));
    second.send(shatter(Vec3::Y * 7.0));
    assert_eq!(second.get::<Pieces>(whole_again).len(), 11);
    second.check();
}

/// The fixture is never rewritten: players' saves must go on loading.
#[test]
fn a_save_of_version_1_loads() {
    let mut game = Game::of(on(Backend::Cpu), add_assets);
    let row = game.spawn((cubes(4), Transform::from_xyz(20.0, 0.0, 0.0)));
    load(game.world_mut(), include_bytes!("../fixtures/version-1.save")).unwrap();
    let body = |fragments: &[u32], x| (fragments.to_vec(), Vec3::X * x, Vec3::ZERO, false);
    assert_eq!(state(&mut game, row), [body(&[0, 1, 2], 20.0), body(&[3], 21.5)]);
    game.spawn(slab());
    game.send(shatter(Vec3::ZERO));
    assert_eq!(game.rubble_count(), 11, "it keeps the plugin's budget");
    game.check();
}

#[test]
fn a_damaged_save_is_refused_and_changes_nothing() {
    let mut game = Game::new();
    let pair = game.spawn(cubes(2));
    let bytes = save(game.world_mut()).unwrap();
    game.send(shatter(Vec3::ZERO));
    for at in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[at] ^= 1;
        assert!(
            load(game.world_mut(), &altered).is_err()
                && load(game.world_mut(), &bytes[..at]).is_err()
        );
    }
    assert_eq!(load(game.world_mut(), b"something else"), Err(Error::BadSave));
    game.step(1);
    assert_eq!(game.get::<Pieces>(pair).len(), 1);
    game.check();
}

#[test]
fn a_save_of_a_fracture_from_before_sections_and_friction_finds_its_destructible() {
    use bevy_shockfront::shockfront::{
        Material,
        author::{Assembly, Part},
    };
    let mut wall = Assembly::new();
    wall.add_grid(
        &Part::block([1.0, 1.0, 0.1], 5, Material::CONCRETE).unwrap(),
        &[0.0],
        &[0.0],
        &[0.0],
    );
    let graph = wall.weld().unwrap().graph;
    let (mut old, mut new) = (Game::new(), Game::new());
    old.spawn(Destructible::graph(graph.earlier_form()));
    old.send(shatter(Vec3::ZERO));
    old.step(2);
    let wall = new.spawn(Destructible::graph(graph));
    load(new.world_mut(), &save(old.world_mut()).unwrap()).unwrap();
    assert_eq!(new.get::<Pieces>(wall).len(), 4);
    new.check();
}

#[test]
fn a_save_finds_a_destructible_that_the_level_has_moved_a_little_or_that_has_an_id() {
    let level = |game: &mut Game, by: f32| {
        let named = (wall(), DestructibleId(7), Transform::from_xyz(0.0, 20.0, by * 1e4));
        [game.spawn((wall(), Transform::from_xyz(by, 0.0, 0.0))), game.spawn(named)]
    };
    let (mut first, mut second) = (Game::new(), Game::new());
    let (old, new) = (level(&mut first, 0.0), level(&mut second, 0.001));
    first.world_mut().write_message(shatter(Vec3::Y * 20.0));
    first.send(chip(0.0));
    load(second.world_mut(), &save(first.world_mut()).unwrap()).unwrap();
    for (old, new) in old.into_iter().zip(new) {
        let fragments =
            |state: Vec<(Vec<u32>, _, _, _)>| Vec::from_iter(state.into_iter().map(|it| it.0));
        assert!(second.has::<Pieces>(new));
        assert_eq!(fragments(state(&mut second, new)), fragments(state(&mut first, old)));
    }
    let twin = second.spawn((wall(), DestructibleId(7)));
    assert_eq!(second.errors(), [(Some(twin), Error::RepeatedId(7))]);

    let mut game = Game::new();
    let row = game.spawn((cubes(4), Transform::from_xyz(20.001, 0.0, 0.0)));
    load(game.world_mut(), include_bytes!("../fixtures/version-1.save")).unwrap();
    assert_eq!(game.fragments(row), [0, 1, 2]);
}

#[test]
fn a_load_despawns_what_was_despawned_and_asks_for_what_was_spawned_in_play() {
    let at = |x| (wall(), Transform::from_xyz(x, 5.0, 0.0));
    let (mut first, mut second) = (Game::on_ground(), Game::on_ground());
    let gone = first.spawn(at(0.0));
    first.spawn(at(20.0));
    first.world_mut().despawn(gone);
    let bytes = save(first.world_mut()).unwrap();

    let gone = second.spawn(at(0.0));
    second.send(shatter(Vec3::Y * 5.0));
    Checkpoint::take(second.world_mut()).unwrap();
    let hash = second.destruction().state_hash();
    assert_eq!(
        load(second.world_mut(), &bytes),
        Err(Error::NotInLevel(vec![Vec3::new(20.0, 5.0, 0.0)]))
    );
    assert!(second.destruction().state_hash() == hash && second.has::<Pieces>(gone));

    let built = second.world_mut().spawn(at(20.0)).id();
    load(second.world_mut(), &bytes).unwrap();
    assert_eq!(second.all::<DestructibleBody>(), [built]);
    second.check();
}
