//! Draws the example's wall and a textured kit house, before and after their blasts. It needs an adapter, which may be a software one.

use std::path::Path;
use std::time::Duration;

use avian3d::prelude::*;
use bevy::app::PluginsState;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::ecs::system::RunSystemOnce;
use bevy::render::render_resource::{Extent3d, PipelineCache, TextureDimension, TextureFormat};
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::{RenderApp, RenderPlugin};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy_shockfront::DestructibleMesh;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::author::Assembly;
use bevy_shockfront::shockfront::{Material, Placement};
use serde_json::json;

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

#[allow(dead_code, reason = "the example's `main` opens a window")]
mod example {
    include!("../examples/wall.rs");

    pub fn scene(app: &mut App) {
        app.add_systems(Startup, setup);
    }

    pub fn explode(world: &mut World) {
        bevy::ecs::system::RunSystemOnce::run_system_once(world, blast).unwrap();
    }
}

use bevy::prelude::*;

#[derive(Resource)]
struct Captured(Image);

fn capture(app: &mut App, target: &Handle<Image>, name: &str) -> Image {
    let keep = |shot: On<ScreenshotCaptured>, mut commands: Commands| {
        commands.insert_resource(Captured(shot.image.clone()));
    };
    // Time stands still until the pipelines are ready and the picture has come back.
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    (0..5).for_each(|_| app.update());
    app.world_mut().spawn(Screenshot::image(target.clone())).observe(keep);
    let captured = (0..200).find_map(|_| {
        app.update();
        app.world_mut().remove_resource::<Captured>()
    });
    app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    let Captured(image) = captured.expect("no picture came back");
    let file = Path::new(FOLDER).join(name);
    image.clone().try_into_dynamic().unwrap().to_rgb8().save(&file).unwrap();
    println!("wrote {}", file.display());
    image
}

/// The share of the picture whose red, green and blue are so.
fn share(image: &Image, has: fn([u8; 3]) -> bool) -> f32 {
    let (pixels, _) = image.data.as_ref().unwrap().as_chunks::<4>();
    pixels.iter().filter(|&&[r, g, b, _]| has([r, g, b])).count() as f32 / pixels.len() as f32
}

/// An app whose scene has been set up, and the image that its camera draws to.
fn start(scene: fn(&mut App)) -> (App, Handle<Image>) {
    let mut app = App::new();
    let windows =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let renderer = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    let assets = AssetPlugin { file_path: FOLDER.into(), ..default() };
    let plugins = DefaultPlugins.set(windows).set(renderer).set(assets);
    #[cfg(feature = "window")]
    let plugins = plugins.disable::<bevy::winit::WinitPlugin>();
    app.add_plugins((plugins, PhysicsPlugins::default(), ShockfrontPlugin::default()));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 16));
    app.world_mut().resource_mut::<DestructionSettings>().waits_for_models = true;
    scene(&mut app);
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
    app.update();

    let target = Image::new_target_texture(800, 500, TextureFormat::Rgba8UnormSrgb, None);
    let target = app.world_mut().resource_mut::<Assets<Image>>().add(target);
    let view = (RenderTarget::from(target.clone()), Tonemapping::None);
    let aim = move |camera: Single<Entity, With<Camera3d>>, mut commands: Commands| {
        commands.entity(*camera).insert(view.clone());
    };
    app.world_mut().run_system_once(aim).unwrap();
    (app, target)
}

#[test]
fn a_blast_shows_the_inner_faces() {
    let (mut app, target) = start(example::scene);
    // With these, the prepass needs every output of the vertex shader.
    let add_prepass = |camera: Single<Entity, With<Camera3d>>, mut commands: Commands| {
        commands.entity(*camera).insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    };
    app.world_mut().run_system_once(add_prepass).unwrap();
    let before = capture(&mut app, &target, "wall-whole.png");
    let pipelines =
        |app: &App| app.sub_app(RenderApp).world().resource::<PipelineCache>().pipelines().count();
    let compiled = pipelines(&app);
    example::explode(app.world_mut());
    (0..6).for_each(|_| app.update());
    let after = capture(&mut app, &target, "wall.png");
    assert_eq!(pipelines(&app), compiled, "the wall would vanish while a new one was compiled");

    let outer = [&before, &after].map(|it| share(it, |[r, _, b]| r > 100 && r.abs_diff(b) < 10));
    let inner = [&before, &after].map(|it| share(it, |[r, _, b]| r / 2 > b.max(30)));
    assert!(outer[0] > 0.15 && outer[1] > 0.1, "{outer:?}");
    assert!(inner[0] < 0.001 && inner[1] > 0.005, "{inner:?}");
}

/// Writes a box in one piece, and beside it a texture of a metre's courses of blocks.
fn write_part(name: &str, size: Vec3, [across, courses]: [u32; 2], color: [u8; 3]) {
    let texel = |at: u32| {
        let (course, y) = (at / 128 * courses / 128, at / 128 * courses % 128);
        let x = at % 128 * across + course % 2 * 64;
        let shade = 100 - (x / 128 % across * 7 + course * 11) % 4 * 6;
        let [r, g, b] = color.map(|part| (u32::from(part) * shade / 100) as u8);
        if y < 2 * courses || x % 128 < 2 * across { [205, 200, 190, 255] } else { [r, g, b, 255] }
    };
    let (extent, texels) =
        (Extent3d { width: 128, height: 128, ..default() }, (0..128 * 128).flat_map(texel));
    let image = Image::new(
        extent,
        TextureDimension::D2,
        texels.collect(),
        TextureFormat::Rgba8UnormSrgb,
        default(),
    );
    image.try_into_dynamic().unwrap().save(format!("{FOLDER}/{name}.png")).unwrap();

    let mut buffer = Vec::new();
    for triangle in Mesh::from(Cuboid::from_size(size)).triangles().unwrap() {
        let axis = triangle.normal().unwrap().abs().max_position();
        let vertex = |at: Vec3| (at.to_array(), [at.zy(), at.xz(), at.xy()][axis].to_array());
        buffer.extend(
            triangle.vertices.map(vertex).into_iter().flat_map(|(at, uv)| at.into_iter().chain(uv)),
        );
    }
    let file = json!({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"name": name, "pbrMetallicRoughness": {
            "baseColorTexture": {"index": 0}, "metallicFactor": 0}}],
        "textures": [{"source": 0}], "images": [{"uri": format!("{name}.png")}],
        "accessors": [
            {"bufferView": 0, "count": 36, "componentType": 5126, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 12, "count": 36, "componentType": 5126, "type": "VEC2"}],
        "bufferViews": [{"buffer": 0, "byteLength": 720, "byteStride": 20}],
        "buffers": [{"uri": format!("{name}.bin"), "byteLength": 720}],
    });
    std::fs::write(format!("{FOLDER}/{name}.bin"), bytemuck::cast_slice::<f32, u8>(&buffer))
        .unwrap();
    std::fs::write(format!("{FOLDER}/{name}.gltf"), file.to_string()).unwrap();
}

fn spawn_house(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    write_part("brick", Vec3::new(5.75, 2.8, 0.25), [2, 6], [190, 70, 45]);
    write_part("concrete", Vec3::new(6.4, 0.2, 6.4), [1, 2], [110, 125, 150]);
    write_part("timber", Vec3::new(1.2, 1.4, 0.35), [5, 1], [50, 110, 170]);
    let part = |name: &str, pieces| {
        Destructible::fractured(format!("{name}.gltf"), move |it| it.with_pieces(pieces))
    };
    let parts = [part("brick", 70), part("concrete", 50), part("timber", 6)];
    let house = Destructible::kit(parts, |[wall, floor, shutter]| {
        let (mut house, shutter) =
            (Assembly::new().with_anchors_below(0.0), shutter.clone().cutting_its_opening());
        house.add_grid(floor, &[0.0], &[2.9, 5.9], &[0.0]);
        for (side, y) in (0..4).flat_map(|side| [(side, 1.4), (side, 4.4)]) {
            let turn = Quat::from_rotation_y(side as f32 * std::f32::consts::FRAC_PI_2);
            let at = |x| Placement::at(turn * Vec3::new(x, y, 2.875)).with_rotation(turn);
            house.add(wall, at(0.125));
            house.add(&shutter, at(-1.2));
        }
        house
    });
    commands.spawn(house.with_material(Material::BRICK));
    let lawn = (Mesh3d(meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(60.0)))), RigidBody::Static);
    let grass =
        MeshMaterial3d(materials.add(StandardMaterial {
            perceptual_roughness: 1.0,
            ..Color::srgb(0.4, 0.55, 0.3).into()
        }));
    commands.spawn((lawn, grass, Collider::half_space(Vec3::Y)));
    commands.spawn((
        Camera3d::default(),
        Transform::from_xyz(8.5, 5.5, 12.5).looking_at(Vec3::Y * 2.2, Vec3::Y),
    ));
    let sun = DirectionalLight { illuminance: 3500.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(-3.0, 7.0, 6.0).looking_at(Vec3::ZERO, Vec3::Y)));
    commands.insert_resource(GlobalAmbientLight { brightness: 300.0, ..default() });
    commands.insert_resource(ClearColor(Color::srgb(0.75, 0.85, 0.95)));
}

#[test]
fn a_kit_house_keeps_its_textures_and_its_shadow_when_it_breaks() {
    let (mut app, target) = start(|app| _ = app.add_systems(Startup, spawn_house));
    let mut meshes = app
        .world_mut()
        .query_filtered::<Has<MeshMaterial3d<StandardMaterial>>, With<DestructibleMesh>>();
    for _ in 0..1000 {
        app.update();
        if meshes.iter(app.world()).all(|has_material| has_material) {
            break;
        }
    }
    let before = capture(&mut app, &target, "house-whole.png");
    for center in [Vec3::new(2.3, 4.6, 2.3), Vec3::new(0.8, 1.3, 2.4)] {
        app.world_mut().write_message(Blast::new(center, 2.2, 6000.0).with_impulse(1800.0));
    }
    // Frames are slow to draw, so the rubble lands within a few.
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 4));
    (0..12).for_each(|_| app.update());
    let after = capture(&mut app, &target, "house.png");

    let brick = [&before, &after].map(|it| share(it, |[r, g, _]| r / 3 * 2 > g.max(30)));
    let shadow =
        [&before, &after].map(|it| share(it, |[r, g, b]| g < 100 && g > r + 10 && g > b + 10));
    let pixels = [&before, &after].map(|it| it.data.as_ref().unwrap().iter());
    let changed =
        pixels[0].clone().zip(pixels[1].clone()).filter(|(a, b)| a.abs_diff(**b) > 20).count();
    assert!(brick[0] > 0.08 && brick[1] > 0.7 * brick[0], "{brick:?}");
    assert!(shadow[0] > 0.003 && shadow[1] > 0.7 * shadow[0], "{shadow:?}");
    assert!(changed > 10_000, "{changed}");
}
