//! Seeded scenes of solids, and batches with cover.

use std::array::from_fn;

use shockfront::{Engine, Graph, Material, ObjectId, Placement, Query, Ray, Scene, Solid};

use super::scenes::{Dice, Vec3, chain, lattice};

/// A lattice whose cells are solid: cubes that touch, or else hulls of every shape that overlap,
/// slivers among them. Some fragments have two solids, some none, and some a material.
pub fn solid_lattice(dice: &mut Dice, size: [u32; 3], are_cubes: bool) -> Graph {
    let graph = lattice(dice, size, if are_cubes { 0.0 } else { 0.15 });
    let mut solids = Vec::new();
    for (id, &centre) in (0..).zip(graph.fragments()) {
        if are_cubes {
            solids.push(Solid::cuboid(id, centre.map(|x| x - 0.25), centre.map(|x| x + 0.25)));
            continue;
        }
        for _ in 0..dice.pick(&[0, 1, 1, 1, 2]) {
            let (count, thickness) = (dice.pick(&[4, 6, 12, 30]), dice.pick(&[1.0, 1.0, 1e-3]));
            let point = |_| {
                let [x, y, z] = dice.near([0.0; 3], 0.35);
                [centre[0] + x, centre[1] + y, centre[2] + 0.5 * x + z * thickness]
            };
            solids.push(Solid::new(id, (0..count).map(point)));
        }
    }
    let choices = [None, None, Some(0.0), Some(0.25), Some(3.0)];
    let material = |_| dice.pick(&choices).map(|own| Material::default().with_resistance(own));
    let materials: Vec<_> = graph.fragments().iter().map(material).collect();
    graph.with_solids(solids).unwrap().with_fragment_materials(materials).unwrap()
}

/// Objects with and without solids and bonds, turned and scaled, within `spread` of a point.
pub fn yard(dice: &mut Dice, objects: usize, around: Vec3, spread: f32) -> Scene {
    let mut scene = Scene::new();
    let graphs = [
        solid_lattice(dice, [1, 1, 1], true),
        solid_lattice(dice, [3, 3, 3], false),
        solid_lattice(dice, [7, 5, 1], true),
        lattice(dice, [3, 2, 2], 0.1),
        solid_lattice(dice, [7, 7, 5], false),
    ];
    let graphs = graphs.map(|graph| scene.add_graph(graph).unwrap());
    for index in 0..objects {
        let graph = if index % 8 == 0 { graphs[4] } else { dice.pick(&graphs[..4]) };
        let id = scene.add_object(graph, dice.placement(around, spread)).unwrap();
        scene.set_layers(id, dice.pick(&[1, 1, 2, 3])).unwrap();
        scene.set_resistance(id, dice.pick(&[None, None, Some(0.5)])).unwrap();
    }
    scene
}

/// Blasts, beams and shots near the scene's objects: most with cover, some with fragments or a push.
pub fn covered_batch(dice: &mut Dice, scene: &Scene, count: usize) -> Vec<Query> {
    let objects: Vec<ObjectId> = scene.objects().collect();
    let aimed = |kind: usize| {
        let object = dice.pick(&objects);
        let Placement { translation, scale, .. } = scene.placement(object).unwrap();
        let (at, radius) = (dice.near(translation, scale), scale * dice.between(0.5, 3.0));
        let reach = scale * dice.pick(&[2.0, 4.0, 60.0]);
        let (from, depth) = (dice.near(at, reach), scale * dice.between(0.1, 2.0));
        let to: Vec3 = from_fn(|axis| 2.0 * at[axis] - from[axis]);
        let query = match kind % 5 {
            0 => Query::radial(at, radius / 4.0, radius).with_penetration(depth),
            1 => Query::directional(at, dice.unit(), radius / 4.0, radius).with_penetration(depth),
            2 => Query::capsule(from, to, radius / 8.0, radius / 3.0).with_penetration(depth),
            3 => Query::shot(from, to, depth),
            _ => Query::radial(at, 0.0, radius).with_fragments(),
        };
        match dice.below(8) {
            0 => query.on_object(object),
            1 => query.on_layers(2),
            2 => query.above(dice.between(0.0, 0.7)),
            3 | 4 => query.with_fragments(),
            5 => query.with_impulse(10.0),
            _ => query,
        }
    };
    (0..count).map(aimed).collect()
}

/// What [`golden_cover_hash`] gives on every backend, SIMD level, thread count and machine.
pub const GOLDEN_COVER_HASH: u64 = 0x151a_d6e9_488c_7f43;

pub fn golden_cover_hash(engine: &mut Engine) -> u64 {
    let (scene, queries, rays) = golden_cover_frame();
    let hash = engine.evaluate(&scene, &queries).unwrap().hash();
    hash_with_rays(hash, engine, &scene, &rays)
}

pub fn golden_cover_frame() -> (Scene, Vec<Query>, Vec<Ray>) {
    let dice = &mut Dice::new(13);
    let scene = yard(dice, 16, [0.0; 3], 5.0);
    let queries = covered_batch(dice, &scene, 30);
    let rays: Vec<_> =
        (0..40).map(|_| Ray::new(dice.near([0.0; 3], 6.0), dice.near([0.0; 3], 6.0))).collect();
    (scene, queries, rays)
}

pub fn hash_with_rays(hash: u64, engine: &mut Engine, scene: &Scene, rays: &[Ray]) -> u64 {
    let met = engine.cast_rays(scene, rays).unwrap().iter().flatten();
    let numbers = met.flat_map(|hit| hit.point.into_iter().chain(hit.normal));
    numbers.fold(hash, |hash, number| hash.rotate_left(7) ^ u64::from(number.to_bits()))
}

/// A sheet of this material, 1 mm thick, at this distance, and a bond with no solid just behind it.
/// Gives a shot, a beam and a blast from near the origin, and the length of their line in the sheet.
pub fn distant_sheet(
    dice: &mut Dice,
    distance: f32,
    material: Material,
) -> (Scene, [Query; 3], f32) {
    let sheet = Graph::new([[0.0; 3]], []).unwrap();
    let sheet = sheet.with_solids([Solid::cuboid(0, [0.0, -2.0, -2.0], [0.001, 2.0, 2.0])]);
    let sheet = sheet.unwrap().with_fragment_materials([material]).unwrap();
    let [x, y, z] = dice.near([0.0; 3], 0.3);
    let placement = Placement::at(dice.near([distance, 0.0, 0.0], 0.3));
    let placement = placement.with_rotation([x, y, z, 1.0]);
    let (mut scene, behind) = (Scene::new(), [distance + 1.5, 0.0, 0.0]);
    let graphs = [sheet, chain(2)].map(|graph| scene.add_graph(graph).unwrap());
    let object = scene.add_object(graphs[0], placement).unwrap();
    scene.add_object(graphs[1], Placement::at([behind[0] - 0.5, 0.0, 0.0])).unwrap();
    let turned = Placement { translation: [0.0; 3], ..scene.placement(object).unwrap() };
    let queries = [
        Query::shot([0.0; 3], behind, 1.0),
        Query::capsule([0.0; 3], behind, 0.1, 0.1),
        Query::radial([0.0; 3], 2.0 * distance, 2.0 * distance),
    ];
    (scene, queries, 0.001 / turned.to_world([1.0, 0.0, 0.0])[0])
}
