//! Destructible glTF scenes.

use std::path::Path;

use avian3d::prelude::*;
use bevy::asset::io::memory::{Dir, MemoryAssetReader};
use bevy::asset::io::{AssetSourceBuilder, AssetSourceId};
use bevy::gltf::convert_coordinates::GltfConvertCoordinates;
use bevy::gltf::{GltfMaterialName, GltfPlugin};
use bevy::prelude::*;
use bevy::world_serialization::WorldSerializationPlugin;
use bevy_shockfront::Error;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::author::Assembly;
use bevy_shockfront::shockfront::{Material, Placement};
use serde_json::{Value, json};

use crate::game::*;

fn game_with(gltf: GltfPlugin, files: &[(&str, Vec<u8>)]) -> Game {
    let root = Dir::default();
    files.iter().for_each(|(name, bytes)| root.insert_asset(Path::new(name), bytes.clone()));
    let source =
        AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
    Game::with(|app| {
        app.register_asset_source(AssetSourceId::Default, source);
        app.add_plugins((
            AssetPlugin::default(),
            bevy::mesh::MeshPlugin,
            WorldSerializationPlugin,
            gltf,
        ));
    })
}

fn root(game: &Game, path: &'static str) -> WorldAssetRoot {
    WorldAssetRoot(game.world().resource::<AssetServer>().load(path))
}

fn wait(game: &mut Game, mut is_done: impl FnMut(&mut Game) -> bool) {
    for _ in 0..5000 {
        game.step(1);
        if is_done(game) {
            return game.step(1);
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    panic!("it never loaded: {:?}", game.errors());
}

fn spawn(game: &mut Game, path: &'static str, transform: Transform) -> Entity {
    let root = root(game, path);
    let entity = game.spawn((root, Destructible::scene(), transform));
    wait(game, |game| game.has::<DestructibleBody>(entity));
    entity
}

fn wall_file() -> (&'static str, Vec<u8>) {
    ("wall.glb", Fracture::cuboid([1.0, 0.5, 0.1]).with_pieces(12).build().unwrap().to_glb())
}

/// A file with its buffer beside it. Mesh 0 is a cube from x = 0 to 1, and mesh 1 is that and the next three.
fn cube_files(scenes: Value, nodes: Value) -> [(&'static str, Vec<u8>); 2] {
    let cube = |x: f32| Mesh::from(Cuboid::from_length(1.0)).translated_by(Vec3::X * (x + 0.5));
    let triangles =
        [0.0, 1.001, 2.002, 3.003].map(|x| Vec::from_iter(cube(x).triangles().unwrap()));
    let corners = triangles.iter().flatten().flat_map(|triangle| triangle.vertices);
    let buffer: Vec<u8> =
        corners.flat_map(|own| own.to_array()).flat_map(f32::to_le_bytes).collect();
    let accessor = |first: usize, cubes: usize| {
        json!({"bufferView": 0, "byteOffset": first * 36 * 12, "count": cubes * 36, "componentType": 5126,
               "type": "VEC3", "min": [first, -0.5, -0.5], "max": [first + cubes, 0.5, 0.5]})
    };
    let primitive = |id: usize| json!({"attributes": {"POSITION": id}, "material": id});
    let file = json!({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": scenes, "nodes": nodes,
        "meshes": [{"primitives": [primitive(0)]}, {"primitives": [primitive(0), primitive(1)]}],
        "materials": [{"name": "timber"}, {"name": "brick"}],
        "accessors": [accessor(0, 1), accessor(1, 3)],
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}],
        "buffers": [{"uri": "the%20cubes.bin", "byteLength": buffer.len()}],
    });
    [("models/cubes.gltf", file.to_string().into()), ("models/the cubes.bin", buffer)]
}

fn material_names(game: &mut Game, body: Entity) -> Vec<String> {
    let drawn = game.drawn(body);
    let name = |own: &(Entity, _)| game.get::<GltfMaterialName>(own.0).0.clone();
    Vec::from_iter(drawn.iter().map(name))
}

#[test]
fn a_scene_breaks_into_pieces_that_keep_its_meshes_and_materials() {
    let mut game = game_with(default(), &[wall_file()]);
    let placed = Transform::from_xyz(0.0, 1.0, 0.0).with_rotation(Quat::from_rotation_y(0.5));
    let wall = spawn(&mut game, "wall.glb#Scene0", placed);
    let other = spawn(&mut game, "wall.glb#Scene0", Transform::from_xyz(30.0, 0.0, 0.0));
    assert!((game.mass(wall) - SLAB_MASS).abs() < 0.1);
    assert_eq!(game.destruction().scene().graphs().count(), 1);
    game.send(shatter(Vec3::ZERO));
    assert_eq!((game.get::<Pieces>(wall).len(), game.fragments(other).len()), (11, 12));
    for piece in game.get::<Pieces>(wall).to_vec() {
        assert_eq!(material_names(&mut game, piece), ["outer", "inner"]);
    }
    game.check();

    game.world_mut().entity_mut(wall).remove::<Destructible>();
    game.step(1);
    assert_eq!(
        (game.shown(wall).len(), material_names(&mut game, other)),
        (24, vec!["outer".into()])
    );
    game.check();
}

#[test]
fn the_named_scene_is_used_with_its_anchors_and_materials_and_without_its_collision_meshes() {
    let nodes = json!([
        {"mesh": 1},
        {"children": [3, 2, 4], "translation": [0, 2, 0]},
        {"name": "cube", "mesh": 0, "extras": {"anchor": true}},
        {"name": "cube", "mesh": 0, "translation": [1, 0, 0], "extras": {"material": "brick"}},
        {"name": "UCX_cube", "mesh": 0},
    ]);
    let mut game =
        game_with(default(), &cube_files(json!([{"nodes": [0]}, {"nodes": [1]}]), nodes));
    let pair = spawn(&mut game, "models/cubes.gltf#Scene1", Transform::IDENTITY);
    assert_eq!(
        (game.fragments(pair), *game.get::<RigidBody>(pair)),
        (vec![0, 1], RigidBody::Static)
    );
    game.send(shatter(Vec3::Y));
    let piece = game.get::<Pieces>(pair)[0];
    assert_eq!([pair, piece].map(|own| game.mass(own).round()), [420.0, 1800.0]);
    assert_near(game.center(piece), Vec3::new(1.5, 2.0, 0.0), 1e-3);
    game.check();
}

#[test]
fn one_mesh_is_divided_into_its_loose_parts_however_bevy_turns_it() {
    for is_turned in [false, true] {
        let convert_coordinates =
            GltfConvertCoordinates { rotate_scene_entity: is_turned, rotate_meshes: is_turned };
        let files = cube_files(json!([{"nodes": [0]}]), json!([{"mesh": 1}]));
        let mut game = game_with(GltfPlugin { convert_coordinates, ..default() }, &files);
        let row = spawn(&mut game, "models/cubes.gltf#Scene0", Transform::IDENTITY);
        assert_eq!(game.center(row).x < 0.0, is_turned);
        game.send(shatter(Vec3::ZERO));
        assert_eq!(
            (material_names(&mut game, row), game.get::<Pieces>(row).len()),
            (vec!["timber".into()], 3)
        );
        for piece in game.get::<Pieces>(row).to_vec() {
            assert_eq!(material_names(&mut game, piece), ["brick"]);
            assert_eq!(game.drawn(piece)[0].1.len(), 36);
        }
        game.check();
    }
}

#[test]
fn another_scene_on_the_same_entity_starts_it_again() {
    let [file, buffer] = cube_files(json!([{"nodes": [0]}]), json!([{"mesh": 1}]));
    let mut game = game_with(default(), &[wall_file(), file, buffer]);
    let entity = spawn(&mut game, "wall.glb#Scene0", Transform::IDENTITY);
    game.send(shatter(Vec3::ZERO));
    let cubes = root(&game, "models/cubes.gltf#Scene0");
    game.insert(entity, cubes);
    wait(&mut game, |game| {
        game.has::<DestructibleBody>(entity) && game.fragments(entity).len() == 4
    });
    assert_eq!(game.all::<DestructibleBody>(), [entity]);
    game.check();
}

#[test]
fn a_bad_scene_is_one_error_that_names_the_file() {
    let [empty, buffer] = cube_files(json!([{"nodes": [0]}]), json!([{"name": "nothing"}]));
    let cut = ("cut.glb", wall_file().1[..2000].to_vec());
    let mut game = game_with(default(), &[wall_file(), cut, empty, buffer]);
    for path in
        ["absent.glb#Scene0", "cut.glb#Scene0", "wall.glb#Scene7", "models/cubes.gltf#Scene0"]
    {
        let (root, mut errors) = (root(&game, path), Vec::new());
        let entity = game.spawn((root, Destructible::scene()));
        wait(&mut game, |game| {
            errors = game.errors();
            !errors.is_empty()
        });
        let [(about, Error::Scene(cause))] = &errors[..] else { panic!("{errors:?}") };
        assert!(
            *about == Some(entity) && cause.contains(path.split('#').next().unwrap()),
            "{cause}"
        );
    }
    game.spawn(Destructible::scene());
    assert!(game.errors()[0].1.to_string().contains("WorldAssetRoot"));
    game.check();
}

#[test]
fn a_save_is_not_loaded_before_the_scenes_are() {
    let mut game = game_with(default(), &[wall_file()]);
    let save = bevy_shockfront::save(game.world_mut()).unwrap();
    let root = root(&game, "wall.glb#Scene0");
    game.world_mut().spawn((root, Destructible::scene()));
    assert_eq!(bevy_shockfront::load(game.world_mut(), &save), Err(Error::StillLoading));
}

#[test]
fn a_model_is_fractured_on_load_or_baked_alone_or_in_a_kit() {
    let [file, buffer] = cube_files(json!([{"nodes": [0]}]), json!([{"mesh": 0}]));
    let baked = Fracture::cuboid([0.5; 3]).with_pieces(5).build().unwrap().to_asset().to_bytes();
    let mut game = game_with(default(), &[file, buffer, wall_file(), ("block.shock", baked)]);
    let timber = Destructible::fractured("models/cubes.gltf", |cube| cube.with_pieces(7));
    let brick = Destructible::file("block.shock").with_material(Material::BRICK);
    let kit = Destructible::kit([timber.clone(), brick.clone()], |[timber, brick]| {
        let mut pair = Assembly::new();
        pair.add(timber, Placement::IDENTITY);
        pair.add(brick, Placement::at([-0.5, 0.0, 0.0]));
        pair
    });
    let all = [
        (timber, 7, 420.0),
        (brick, 5, 1800.0),
        (Destructible::file("wall.glb"), 12, 960.0),
        (kit, 12, 2220.0),
    ];
    for (destructible, count, mass) in all {
        let entity = game.spawn(destructible);
        assert_eq!((game.fragments(entity).len(), game.mass(entity).round()), (count, mass));
        game.send(shatter(Vec3::ZERO));
        assert_eq!(game.get::<Pieces>(entity).len(), count - 1);
        game.check();
        game.world_mut().despawn(entity);
    }
    for path in ["absent.shock", "models/the cubes.bin", "../block.shock"] {
        game.spawn(Destructible::file(path));
        let [(_, Error::File(cause))] = &game.errors()[..] else { panic!("not one error") };
        assert!(cause.starts_with(path), "{cause}");
    }
}

/// Three concave pieces in a row along x. Each is a U, 3 m wide, with its notch at the top.
fn troughs_file() -> [(&'static str, Vec<u8>); 2] {
    let outline = [[0, 0], [3, 0], [3, 2], [2, 2], [2, 1], [1, 1], [1, 2], [0, 2]];
    let corner = |at: usize, z: f32| Vec3::new(outline[at][0] as f32, outline[at][1] as f32, z);
    let mut corners = Vec::new();
    for [a, b, c] in [[0, 1, 4], [1, 2, 4], [2, 3, 4], [0, 4, 5], [0, 5, 7], [5, 6, 7]] {
        corners.extend([a, b, c].map(|at| corner(at, 1.0)));
        corners.extend([a, c, b].map(|at| corner(at, 0.0)));
    }
    for (a, b) in (0..8).map(|at| (at, (at + 1) % 8)) {
        let side = [(a, 0.0), (b, 0.0), (b, 1.0), (a, 0.0), (b, 1.0), (a, 1.0)];
        corners.extend(side.map(|(at, z)| corner(at, z)));
    }
    let buffer = Vec::from_iter(corners.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes));
    let nodes = [0, 3, 6].map(|x| json!({"mesh": 0, "translation": [x, 0, 0]}));
    let file = json!({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0, 1, 2]}], "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "count": corners.len(), "componentType": 5126, "type": "VEC3",
                       "min": [0, 0, 0], "max": [3, 2, 1]}],
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}],
        "buffers": [{"uri": "troughs.bin", "byteLength": buffer.len()}],
    });
    [("troughs.gltf", file.to_string().into()), ("troughs.bin", buffer)]
}

/// The first release wrote the fixture, after the row had been moved. It fitted other solids to these meshes.
#[test]
fn a_save_of_version_1_finds_a_concave_model() {
    let mut game = game_with(default(), &troughs_file());
    let row = spawn(&mut game, "troughs.gltf#Scene0", Transform::from_xyz(0.0, 4.0, 0.0));
    let save = include_bytes!("../fixtures/version-1-concave.save");
    bevy_shockfront::load(game.world_mut(), save).unwrap();
    let piece = game.get::<Pieces>(row)[0];
    assert_eq!((game.fragments(row), game.fragments(piece)), (vec![0, 1], vec![2]));
    assert_near(game.center(piece), Vec3::new(7.5, 4.9, 30.5), 1e-3);
    game.check();
}
