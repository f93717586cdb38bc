use std::collections::BTreeMap;

use shockfront::level::Standard;
use shockfront::{Backend, Engine, Material, Region};

use crate::common::*;

#[path = "../../examples/building.rs"]
#[allow(dead_code, reason = "its `main`")]
mod example;

#[test]
fn the_district_is_fifty_of_the_examples_building() {
    let (level, welded) = (Standard::District.generate(1).unwrap(), example::building(3).unwrap());
    assert_eq!((level.graphs.len(), level.objects.len()), (1, 50));
    assert_eq!(level.graphs[0].graph, welded.weld().unwrap().graph);
    assert!(include_str!("../../examples/building.rs").lines().count() <= 40);
}

#[test]
fn the_building_weighs_what_its_dimensions_say() {
    let (slabs, columns) = (4.0 * 8.4 * 8.4 * 0.2, 27.0 * 0.4 * 0.4 * 2.8);
    let (windows, doors) = (22.0 * 1.2 * 1.35, 14.0 * 1.2 * 2.25);
    let expected: f32 = (slabs + columns) * 2400.0
        + (36.0 * 3.6 * 2.7 - windows - doors) * 0.2 * 1800.0
        + 36.0 * 3.6 * 0.1 * 0.2 * 7850.0
        + windows * 0.006 * 2500.0
        + doors * 0.04 * 420.0;
    let level = Standard::District.generate(1).unwrap();
    let world = level.world(Engine::new(Backend::Cpu).unwrap()).unwrap();
    let (graph, object) = (&level.graphs[0].graph, world.scene().objects().next().unwrap());
    let density = |id| world.fragment_material(object, id).unwrap().density.unwrap();
    let masses = (0..).zip(graph.volumes().unwrap()).map(|(id, volume)| volume * density(id));
    assert_near([masses.map(f64::from).sum::<f64>() as f32], [expected], 1.0);
    assert_eq!(expected.round(), 285_555.0);
}

#[test]
fn the_buildings_seams_have_the_areas_of_its_drawings() {
    let welded = example::building(3).unwrap().weld().unwrap();
    let graph = &welded.graph;
    assert_eq!((welded.parts.len(), graph.islands().len()), (151, 1));
    assert_eq!(welded.warnings, []);
    let name = |fragment| {
        let material = graph.fragment_material(fragment);
        Material::PRESETS.iter().find(|(_, preset)| Some(*preset) == material).unwrap().0
    };
    let mut areas = BTreeMap::new();
    for bond in &graph.bonds()[welded.seams.start as usize..] {
        let mut names = [name(bond.a), name(bond.b)];
        names.sort_unstable();
        *areas.entry(names).or_insert(0.0) += bond.area;
        assert!(bond.normal.iter().any(|x| x.abs() > 0.9999), "{bond:?}");
    }
    let expected = [
        // The foot of each wall less its doorway, and both its ends.
        (["brick", "concrete"], (36.0 * (3.6 + 2.0 * 2.7) - 14.0 * 1.2) * 0.2),
        (["brick", "glass"], 22.0 * 2.0 * (1.2 + 1.35) * 0.006),
        (["brick", "steel"], 36.0 * 3.6 * 0.2),
        (["brick", "timber"], 14.0 * (1.2 + 2.0 * 2.25) * 0.04),
        // Both ends of each column, and the joints between slabs.
        (["concrete", "concrete"], 54.0 * 0.16 + 4.0 * 2.0 * 8.4 * 0.2),
        (["concrete", "steel"], 36.0 * (3.6 + 2.0 * 0.1) * 0.2),
        (["concrete", "timber"], 14.0 * 1.2 * 0.04),
    ];
    assert_eq!(Vec::from_iter(areas.keys().copied()), expected.map(|(names, _)| names));
    for (names, area) in expected {
        assert_near([areas[&names] / area], [1.0], 2e-3);
    }
    // Only the ground slabs are anchored.
    let is_grounded = |&id: &u32| welded.origin(id).unwrap().part < 4;
    assert!(graph.anchors().len() > 100 && graph.anchors().iter().all(is_grounded));
}

#[test]
fn the_districts_grenades_break_bonds_and_its_shots_stop_in_walls() {
    let level = Standard::District.generate(1).unwrap();
    let mut world = level.world(Engine::new(Backend::Cpu).unwrap()).unwrap();
    let queries = &level.frames[0].queries;
    let shots = world.evaluate(queries).unwrap().shots().to_vec();
    let has =
        |wanted| shots.iter().flat_map(|shot| &shot.entries).any(|hit| hit.material == wanted);
    assert!([Material::BRICK, Material::GLASS, Material::TIMBER].into_iter().all(has));
    let stops = Vec::from_iter(shots.iter().filter_map(|shot| shot.stop));
    assert!(2 * stops.len() > shots.len());
    for grenade in queries.iter().filter(|query| matches!(query.region, Region::Radial { .. })) {
        let events = world.step(&[*grenade]).unwrap().len();
        assert!((1..500).contains(&events), "{events}");
    }
}

#[test]
fn a_save_that_names_the_building_as_it_was_first_welded_opens_with_today_s() {
    let mut world = shockfront::World::new(Engine::new(Backend::Cpu).unwrap());
    let house = example::building(3).unwrap().weld().unwrap().graph;
    world.load_with_graphs(include_bytes!("../fixtures/version-2-house.save"), [&house]).unwrap();
    assert_eq!(world.scene().object_count(), 13);
}
