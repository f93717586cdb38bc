//! What breaks under weight, and in what order.

use shockfront::{Bond, Cause, Event, Failure, Graph, Material, Placement};

use crate::support::structures::{GRAVITY, cubes, strength, tower, with_bonds};
use crate::{cantilever, overloads, pieces, settle, world_of};

#[test]
fn an_overloaded_cantilever_snaps_at_its_root_in_one_piece_and_says_why() {
    let (mut world, object) = world_of(cantilever(50), strength(1e9).with_tension(100.0));
    let events = world.step(&[]).unwrap().to_vec();
    let (bond, failure) = (0, Failure::Tension);
    assert_eq!(
        events[..2],
        [Event::BondBroken { object, bond }, Event::BondOverloaded { object, bond, failure }]
    );
    assert_eq!(world.changes().breaks()[0].cause, Cause::Overload(failure));
    assert_eq!(pieces(&events)[0].island.fragments().len(), 50);
    assert_eq!(settle(&mut world), []);
}

#[test]
fn a_thick_cantilever_comes_off_whole() {
    let graph = cubes([30, 3, 3], |_| true, |[x, ..]| x == 0);
    let (mut world, _) = world_of(graph, strength(1e9).with_tension(3000.0));
    let pieces = pieces(&settle(&mut world));
    assert!(pieces.iter().any(|piece| piece.island.fragments().len() >= 27 * 9), "{pieces:?}");
}

#[test]
fn each_kind_of_stress_has_its_own_strength() {
    let weak = [
        (Material::default().with_compression(29.0), Failure::Compression),
        (Material::default().with_tension(29.0), Failure::Tension),
        (Material::default().with_shear(9.0), Failure::Shear),
    ];
    for (material, failure) in weak {
        let (mut world, _) = world_of(cantilever(1), material.with_strength_scale(1.2));
        assert_eq!(settle(&mut world), []);
        world.set_material(material).unwrap();
        assert_eq!(overloads(&settle(&mut world)), [(0, failure)]);
    }
}

#[test]
fn the_weaker_of_two_hangers_fails_first_and_the_other_takes_its_load() {
    let hanger =
        |a| Bond { a, b: 2, centroid: [0.0, -0.5, 0.0], normal: [0.0, 1.0, 0.0], area: 1.0 };
    let graph = Graph::new([[0.0; 3], [0.0; 3], [0.0, -1.0, 0.0]], [hanger(0), hanger(1)]).unwrap();
    let graph = graph.with_volumes([1.0; 3]).unwrap().with_anchors([0, 1]).unwrap();
    for (stronger, later) in [(4.5, vec![0]), (9.0, vec![0]), (11.0, vec![])] {
        let (mut world, object) = world_of(graph.clone(), strength(stronger));
        world.set_bond_material(object, 1, strength(4.0)).unwrap();
        assert_eq!(overloads(world.step(&[]).unwrap()), [(1, Failure::Tension)]);
        assert_eq!(Vec::from_iter(overloads(&settle(&mut world)).iter().map(|own| own.0)), later);
    }
}

#[test]
fn a_bond_between_two_materials_has_the_lower_strength() {
    let materials = [strength(1e6), strength(1e6), strength(20.0), strength(1e6)];
    let (mut world, _) =
        world_of(cantilever(3).with_fragment_materials(materials).unwrap(), strength(1.0));
    assert_eq!(overloads(&settle(&mut world)).iter().map(|own| own.0).collect::<Vec<_>>(), [1]);
}

#[test]
fn a_tower_stands_until_it_is_undercut_and_then_falls_in_a_large_piece() {
    let graph = tower([6, 20, 4]);
    let (mut world, object) = world_of(graph.clone(), strength(3000.0).with_tension(300.0));
    assert_eq!(settle(&mut world), []);
    let is_cut = |bond: &Bond| bond.centroid[1] == 3.5 && bond.centroid[0] > 1.5;
    for (id, _) in (0..).zip(graph.bonds()).filter(|(_, bond)| is_cut(bond)) {
        world.sever(object, id).unwrap();
    }
    let largest = pieces(&settle(&mut world)).iter().map(|own| own.island.fragments().len()).max();
    assert!(largest >= Some(6 * 15 * 4), "{largest:?}");
    assert!(world.frame() < 20 && world.utilisation(object).unwrap() <= Some(1.0));
}

#[test]
fn islands_with_no_anchor_leave_an_anchored_object_only_under_gravity() {
    let graph = cantilever(6);
    let apart = with_bonds(&graph, [0, 2, 3].map(|bond| graph.bonds()[bond]));
    let (mut world, object) = world_of(apart.clone(), Material::default());
    world.set_gravity(None).unwrap();
    assert_eq!(settle(&mut world), []);
    world.set_gravity(Some(GRAVITY)).unwrap();
    let fallen = pieces(&settle(&mut world));
    assert_eq!(
        Vec::from_iter(fallen.iter().map(|own| own.island.fragments())),
        [&[2, 3, 4][..], &[5], &[6]]
    );
    assert_eq!(world.contents(object).unwrap().fragments(), [0, 1]);

    let (mut world, _) = world_of(apart.with_anchors([]).unwrap(), strength(0.0));
    assert_eq!(settle(&mut world), []);
}

#[test]
fn whatever_changes_a_structure_has_it_solved_again() {
    type Change = fn(&mut shockfront::World, shockfront::ObjectId) -> shockfront::Result<()>;
    let changes: [Change; 8] = [
        |world, id| world.move_object(id, Placement::IDENTITY.with_rotation([0.0, 0.0, 1.0, 1.0])),
        |world, id| world.move_object(id, Placement::IDENTITY.with_scale(3.0)),
        |world, _| world.set_gravity(Some([0.0, -30.0, 0.0])),
        |world, _| world.set_material(strength(10.0)),
        |world, id| world.set_graph_material(world.scene().graph_of(id)?, strength(10.0)),
        |world, id| world.set_object_material(id, Material::default().with_density(3.0)),
        |world, id| world.set_bond_material(id, 2, strength(1.0)),
        |world, id| world.set_anchors(id, [5]),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let (mut world, object) = world_of(tower([1, 6, 1]), strength(100.0).with_tension(20.0));
        assert_eq!(settle(&mut world), []);
        change(&mut world, object).unwrap();
        assert_eq!(overloads(world.step(&[]).unwrap()).len(), 1, "change {index}");
    }
}
