//! Level files, as each version wrote them, open whole.

use shockfront::level::{Level, graph_to_json};
use shockfront::{Backend, Hits, Material, Query, Toughness};

use crate::support::engine;

#[test]
fn a_level_with_every_field_of_the_first_release_opens_whole() {
    let level = Level::from_json(include_bytes!("../fixtures/version-1.json")).unwrap();
    let mut world = level.world(engine(Backend::Cpu)).unwrap();
    let [first, second] = world.scene().objects().collect::<Vec<_>>()[..] else { panic!() };
    let ring = Material::toughness_per_area(2.0).with_threshold(0.1).with_max_force(50.0);
    assert_eq!(world.material(first), Ok(ring.with_density(3.0)));
    assert_eq!(
        world.bond_material(first, 2).unwrap().toughness,
        Some(Toughness::PerBond(f32::INFINITY))
    );
    assert_eq!(
        (world.contents(second).unwrap().mass, world.scene().layers(second)),
        (Some(144.0), Ok(3))
    );
    assert_eq!((level.seed, level.budget.pieces_alive), (7, 4));
    // In the first release, toughness per area did not follow this object's scale of 2.
    world.set_object_material(second, Material::toughness_per_area(2.0 / 4.0)).unwrap();
    let events = level.frames.iter().map(|frame| frame.step(&mut world).unwrap().len());
    // The second frame's force snaps a bond that the first left in a piece.
    assert_eq!(Vec::from_iter(events), [6, 6]);
}

#[cfg(feature = "author")]
#[test]
fn a_level_with_solids_materials_and_an_assembly_opens_whole() {
    let level = Level::from_json(include_bytes!("../fixtures/version-1-solids.json")).unwrap();
    let mut world = level.world(engine(Backend::Cpu)).unwrap();
    let [pair, stack] = world.scene().objects().collect::<Vec<_>>()[..] else { panic!() };
    let pane = Material::GLASS.with_crush(8.0).with_resistance(0.1).with_id(2);
    assert_eq!(world.fragment_material(pair, 0), Ok(pane));
    assert_eq!(world.bond_material(stack, 3).unwrap().toughness, Some(Toughness::PerBond(1.0)));
    assert_eq!(world.contents(stack).unwrap().mass, Some(2500.0 + 7000.0 + 2500.0 + 1.0));
    assert_eq!((level.graphs[1].graph.anchors(), &level.warnings[..]), (&[0, 1][..], &[][..]));

    level.frames[0].step(&mut world).unwrap();
    let changes = world.changes();
    assert_eq!(changes.removed_fragments()[0].material_id, Some(2));
    assert!((changes.shots()[0].stop.unwrap().point[0] - 0.9).abs() < 1e-3);
    assert!((changes.pushes()[0].linear[0] - 4.0).abs() < 1e-2);
    level.frames[1].step(&mut world).unwrap();
    assert!(world.changes().pushes().iter().any(|own| own.parent == stack && own.linear[2] > 0.0));
}

#[test]
fn an_infinite_resistance_survives_a_level_a_save_and_a_packet() {
    let wall = crate::cubes(1)
        .with_fragment_materials([Material::default().with_resistance(f32::INFINITY)]);
    let graphs = [wall.unwrap(), crate::cubes(1)].map(|graph| graph_to_json("", &graph)).join(",");
    let objects = r#"{"graph": 0}, {"graph": 1, "translation": [0, 5, 0], "material": {"infinite": ["resistance"]}},
        {"graph": 1, "translation": [0, 10, 0]}"#;
    let text = format!(r#"{{"version": 1, "graphs": [{graphs}], "objects": [{objects}]}}"#);
    let level = Level::from_json(text.as_bytes()).unwrap();
    let shots = [0.0, 5.0, 10.0].map(|y| Query::shot([-3.0, y, 0.0], [3.0, y, 0.0], 1e30));
    let stopped = |hits: &Hits| hits.shots().iter().filter(|path| path.stop.is_some()).count();
    assert_eq!(stopped(engine(Backend::Cpu).evaluate(&level.scene().unwrap(), &shots).unwrap()), 2);

    let (mut owner, mut copy) = (level.world(engine(Backend::Cpu)).unwrap(), crate::empty_world());
    owner.record_packets(true).unwrap();
    copy.load(&owner.save().unwrap()).unwrap();
    assert_eq!(stopped(copy.evaluate(&shots).unwrap()), 2);
    owner.set_material(Material::default().with_resistance(f32::INFINITY)).unwrap();
    owner.step(&[]).unwrap();
    copy.apply_packet(&owner.packet().unwrap()).unwrap();
    assert_eq!(stopped(copy.evaluate(&shots).unwrap()), 3);
}
