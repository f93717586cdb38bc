//! Toughness per area follows an object's scale.

use shockfront::{Bond, Graph, Material, ObjectId, Placement, Query, Toughness, World};

use crate::{broken_bonds, empty_world};

fn world_at(graph: Graph, scale: f32, material: Material) -> (World, ObjectId) {
    let mut world = empty_world();
    let graph = world.add_graph(graph).unwrap();
    world.set_material(material).unwrap();
    let object = world.add_object(graph, Placement::IDENTITY.with_scale(scale)).unwrap();
    (world, object)
}

/// One bond with an area of 1, at the origin.
fn pair() -> Graph {
    let bond = Bond { a: 0, b: 1, centroid: [0.0; 3], normal: [1.0, 0.0, 0.0], area: 1.0 };
    Graph::new([[-0.5, 0.0, 0.0], [0.5, 0.0, 0.0]], [bond]).unwrap()
}

fn hit(damage: f32) -> Query {
    Query::radial([0.0; 3], 1.0, 2.0).with_damage(damage)
}

fn hits_to_break(world: &mut World, damage: f32) -> Option<u32> {
    (1..100).find(|_| !world.step(&[hit(damage)]).unwrap().is_empty())
}

#[cfg(feature = "author")]
#[test]
fn a_wall_in_centimetres_breaks_as_the_same_wall_in_metres() {
    use shockfront::author::{Fracture, scaled};

    let wall = Fracture::cuboid([2.0, 1.5, 0.1]).with_pieces(150).build().unwrap();
    let of_brick = wall.graph().clone().with_fragment_materials([Material::BRICK; 150]).unwrap();
    let blast = Query::radial([0.0, 0.0, 0.3], 0.3, 2.5).with_damage(400.0).with_penetration(0.5);
    for (graph, material) in [(wall.graph(), Material::BRICK), (&of_brick, Material::default())] {
        let [metres, centimetres] = [1.0, 100.0].map(|unit| {
            let (mut world, _) = world_at(scaled(graph, [unit; 3]).unwrap(), 1.0 / unit, material);
            [(); 2].map(|()| broken_bonds(world.step(&[blast]).unwrap()))
        });
        assert!(metres.iter().all(|broken| (10..300).contains(&broken.len())), "{metres:?}");
        assert_eq!(centimetres, metres);
    }
}

#[test]
fn hits_that_add_up_to_the_scaled_toughness_break_a_bond_at_every_level_of_material() {
    let (per_area, unset) = (Material::toughness_per_area(10.0), Material::default());
    for scale in [0.5, 1.5, 3.0, 7.0, 11.0] {
        let of_fragments = pair().with_fragment_materials([per_area; 2]).unwrap();
        let of_bond = pair().with_bond_materials([(0, per_area)]).unwrap();
        let (mut of_one_object, object) = world_at(pair(), scale, unset);
        of_one_object.set_bond_material(object, 0, per_area).unwrap();
        let worlds = [(pair(), per_area), (of_fragments, unset), (of_bond, unset)];
        let worlds = worlds.map(|(graph, material)| world_at(graph, scale, material).0);
        for mut world in worlds.into_iter().chain([of_one_object]) {
            assert_eq!(hits_to_break(&mut world, scale * scale), Some(10), "at {scale}");
        }
        let (mut per_bond, _) = world_at(pair(), scale, Material::toughness(10.0));
        assert_eq!(hits_to_break(&mut per_bond, 1.0), Some(10));
    }
}

#[test]
fn the_scale_decides_which_of_two_fragments_is_less_tough() {
    let (per_area, per_bond) = (Material::toughness_per_area(8.0), Material::toughness(12.0));
    let ends = [[Some(per_area), Some(per_bond)], [Some(per_area), None], [None, Some(per_bond)]];
    for (ends, wider) in ends.into_iter().zip([Material::toughness(1.0), per_bond, per_area]) {
        let graph = pair().with_fragment_materials(ends).unwrap();
        for (scale, hits, toughness) in [
            (0.5, 2, Toughness::PerArea(8.0)),
            (1.0, 8, Toughness::PerArea(8.0)),
            (2.0, 12, Toughness::PerBond(12.0)),
        ] {
            let (mut world, object) = world_at(graph.clone(), scale, wider);
            assert_eq!(world.bond_material(object, 0).unwrap().toughness, Some(toughness));
            assert_eq!(hits_to_break(&mut world, 1.0), Some(hits));
        }
    }
}

#[test]
fn a_change_of_scale_keeps_the_share_of_damage_in_flight_and_through_a_save() {
    let (mut world, object) = world_at(pair(), 1.0, Material::toughness_per_area(8.0));
    world.submit_step(&[hit(6.0)]).unwrap();
    world.move_object(object, Placement::IDENTITY.with_scale(0.25)).unwrap();
    assert_eq!(world.finish_step().unwrap(), []);
    assert_eq!(world.step(&[]).unwrap(), []);
    assert_eq!(world.damage(object, 0), Ok(Some(6.0 / 16.0)));

    world.move_object(object, Placement::IDENTITY.with_scale(2.0)).unwrap();
    let mut loaded = empty_world();
    loaded.load(&world.save().unwrap()).unwrap();
    let damaged = loaded.damaged_bonds(object).unwrap()[0];
    assert_eq!((damaged.damage, damaged.fraction), (24.0, 0.75));
    assert_eq!(hits_to_break(&mut loaded, 1.0), Some(8));

    // A change of material keeps the damage itself.
    world.set_material(Material::toughness(30.0)).unwrap();
    assert_eq!(hits_to_break(&mut world, 1.0), Some(6));
}

#[test]
fn a_piece_has_the_toughness_of_its_scale() {
    let chain = crate::support::scenes::chain(5);
    let toughness = 4.0 * chain.bonds()[0].area * 9.0;
    let (mut world, object) = world_at(chain, 3.0, Material::toughness_per_area(4.0));
    crate::cut(&mut world, object, &[1]);
    assert_ne!(world.bond_holder(object, 0), Ok(Some(object)));
    for expected in [&[][..], &[0]] {
        world.damage_bond(object, 0, toughness / 2.0).unwrap();
        assert_eq!(broken_bonds(world.step(&[]).unwrap()), expected);
    }
}
