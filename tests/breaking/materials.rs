//! Materials that a graph gives its fragments and bonds.

use shockfront::{Backend, Material, Placement, Query, Toughness};

use crate::support::scenes::chain;
use crate::support::{cpu_engines, engine, worlds};
use crate::{broken_bonds, cut, world_of};

fn everywhere(damage: f32) -> [Query; 1] {
    [Query::radial([0.0; 3], 99.0, 99.0).with_damage(damage)]
}

#[test]
fn a_bond_has_the_lower_strength_of_its_fragments_unless_it_has_its_own() {
    let [weak, strong] = [2.0, 30.0].map(|own| Some(Material::toughness(own)));
    let graph = chain(7).with_fragment_materials([weak, strong, strong, None, weak, weak, weak]);
    let graph =
        graph.unwrap().with_bond_materials([4, 5].map(|id| (id, Material::toughness(20.0))));
    let (mut world, object) = world_of(graph.unwrap());
    world.set_bond_material(object, 5, Material::toughness(40.0)).unwrap();
    for (bond, toughness) in (0..).zip([2.0, 30.0, 10.0, 2.0, 20.0, 40.0]) {
        let material = world.bond_material(object, bond).unwrap();
        assert_eq!(material.toughness, Some(Toughness::PerBond(toughness)));
    }
    // The later bonds break in pieces, which must have the graph's materials too.
    for (damage, bonds) in
        [(2.0, &[0, 3][..]), (8.0, &[2]), (10.0, &[4]), (10.0, &[1]), (10.0, &[5])]
    {
        assert_eq!(broken_bonds(world.step(&everywhere(damage)).unwrap()), bonds);
    }
}

#[test]
fn mass_and_its_centre_follow_each_fragment_s_density() {
    let of = |density| Some(Material::default().with_density(density));
    let graph = chain(4).with_volumes([1.0, 1.0, 2.0, 1.0]).unwrap().with_anchors([0]).unwrap();
    let (mut world, object) =
        world_of(graph.with_fragment_materials([of(6.0), None, of(0.5), of(3.0)]).unwrap());
    world.set_object_material(object, Material::default().with_density(2.0)).unwrap();
    world.move_object(object, Placement::IDENTITY.with_scale(2.0)).unwrap();
    let piece = cut(&mut world, object, &[1]).remove(0).pieces.remove(0).island;
    assert_eq!((piece.mass, piece.center_of_mass), (Some(32.0), [2.75, 0.0, 0.0]));
    let rest = world.contents(object).unwrap();
    assert_eq!((rest.mass, rest.center_of_mass), (Some(64.0), [0.25, 0.0, 0.0]));
}

#[test]
fn every_simd_level_deals_the_reference_s_damage_to_mixed_materials() {
    let play = |engine| {
        let (mut world, blasts) = worlds::mixed_materials(engine);
        (blasts.map(|blast| world.step(&[blast]).unwrap().to_vec()), world.state_hash())
    };
    let expected = play(engine(Backend::Reference));
    assert!(expected.0.iter().all(|events| !events.is_empty()));
    for engine in cpu_engines() {
        let name = engine.description();
        assert!(play(engine) == expected, "{name}");
    }
}

#[test]
fn a_save_holds_a_graph_s_materials_once_however_many_objects_it_has() {
    let materials = (0..500).map(|id| Material::PRESETS[id % 5].1);
    let graphs = [chain(500), chain(500).with_fragment_materials(materials).unwrap()];
    let [plain, mixed] = graphs.map(|graph| {
        let (mut world, object) = world_of(graph);
        let (one, graph) = (world.save().unwrap().len(), world.scene().graph_of(object).unwrap());
        (0..50).for_each(|_| _ = world.add_object(graph, Placement::IDENTITY).unwrap());
        world.save().unwrap().len() - one
    });
    assert_eq!(mixed, plain);
}
