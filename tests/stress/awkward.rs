//! Graphs that have a right answer or an error, and never a false collapse.

use shockfront::{Bond, Error, Graph, Material, Placement, Unsolved};

use crate::support::scenes::Dice;
use crate::support::structures::{strength, tower, with_bonds};
use crate::{assert_near, cantilever, dense, overloads, pieces, settle, world_of};

fn edited(graph: &Graph, edit: impl FnMut(Bond) -> Option<Bond>) -> Graph {
    with_bonds(graph, graph.bonds().iter().copied().filter_map(edit))
}

/// A tower that is cut through, but for this many bonds of this area.
fn on_slivers(count: usize, area: f32) -> Graph {
    let spots = [[0.0, 0.0], [3.0, 1.0], [1.0, 3.0]];
    edited(&tower([4, 14, 4]), |bond| match bond.centroid {
        [x, 2.5, z] => spots[..count].contains(&[x, z]).then_some(Bond { area, ..bond }),
        _ => Some(bond),
    })
}

#[track_caller]
fn assert_unsolved(graph: Graph, material: Material, reason: Unsolved) {
    let (mut world, object) = world_of(graph, material);
    let error = Error::Unsolved(object, reason);
    assert_eq!(world.stress(object), Err(error.clone()));
    assert_eq!(settle(&mut world), []);
    assert_eq!(world.changes().solved(), [(object, Err(reason))]);
    assert!(world.unsolved().eq([(object, reason)]));
    let save = world.save().unwrap();
    world.load(&save).unwrap();
    assert_eq!(world.utilisation(object), Err(error));
}

#[test]
fn what_cannot_be_solved_stands_and_says_why() {
    let beam = cantilever(3);
    let bare = Graph::new(beam.fragments().iter().copied(), beam.bonds()).unwrap();
    assert_unsolved(bare.with_anchors([0]).unwrap(), strength(1.0), Unsolved::NoVolumes);
    let thin = edited(&beam, |bond| Some(Bond { area: f32::from(bond.a != 1), ..bond }));
    assert_unsolved(thin, strength(1e9), Unsolved::ZeroArea(1));
    let heavy = beam.clone().with_volumes([1e30; 4]).unwrap();
    assert_unsolved(heavy, strength(1.0).with_density(1e30), Unsolved::OutOfRange);
}

#[test]
fn stiffnesses_may_be_any_distance_apart() {
    let rigid = Material::default().with_stiffness(1e30);
    let graph = tower([3, 6, 3]).with_bond_materials([(40, rigid), (41, rigid)]).unwrap();
    let (mut world, object) = world_of(graph, strength(1000.0).with_stiffness(1e-30));
    assert_eq!(settle(&mut world), []);
    assert_near(world.utilisation(object).unwrap().unwrap(), 0.05, 0.5);
}

#[test]
fn what_is_beyond_an_exact_solve_is_solved_in_a_step_with_its_springs_evened() {
    for (stress, falls) in [(1e20, false), (1e6, true)] {
        let (mut world, object) = world_of(on_slivers(2, 1e-8), strength(stress));
        assert_eq!(world.stress(object), Err(Error::Unsolved(object, Unsolved::NotConverged)));
        assert_eq!(!pieces(&settle(&mut world)).is_empty(), falls);
        assert!(world.utilisation(object).is_ok() && world.unsolved().next().is_none());
    }
}

#[test]
fn bonds_of_no_area_and_slivers_carry_nothing_and_bring_nothing_down() {
    for least in [0.0, 1e-30, 1e-12, 1e-7] {
        let dice = &mut Dice::new(7);
        let graph = edited(&tower([4, 8, 4]), |bond| {
            Some(if dice.below(8) == 0 { Bond { area: least, ..bond } } else { bond })
        });
        let (mut world, object) = world_of(graph.clone(), strength(1000.0));
        assert!(dense::error(&graph, &world.stress(object).unwrap()) < 0.01, "{least}");
        assert_eq!(settle(&mut world), [], "{least}");
    }
}

#[test]
fn a_block_that_hangs_on_slivers_is_solved_and_falls() {
    for (count, area) in [(1, 1e-8), (2, 1e-5), (3, 1e-8)] {
        let graph = on_slivers(count, area);
        let (mut world, object) = world_of(graph.clone(), strength(1e6));
        let stress = world.stress(object).unwrap();
        let slivers = stress.bonds.iter().filter(|own| graph.bonds()[own.bond as usize].area < 1.0);
        assert_near(slivers.map(|own| own.force[1]).sum(), -1760.0, 0.01);
        let events = settle(&mut world);
        assert_eq!(
            (overloads(&events).len(), pieces(&events).len()),
            (count, 1),
            "{count} of {area}"
        );
    }
}

#[test]
fn fragments_with_one_centre_are_joined_rigidly() {
    let graph = tower([2, 4, 2]);
    let centres = graph.fragments().iter().map(|&[x, y, z]| [x, if y == 2.0 { 1.0 } else { y }, z]);
    let graph = Graph::new(centres, graph.bonds()).unwrap().with_volumes([1.0; 16]).unwrap();
    let (mut world, object) = world_of(graph.with_anchors([0, 1, 8, 9]).unwrap(), strength(31.0));
    assert_near(world.stress(object).unwrap().utilisation, 30.0 / 31.0, 0.01);
    assert_eq!(settle(&mut world), []);
}

#[test]
fn no_weight_breaks_nothing_however_weak() {
    let (mut world, object) = world_of(tower([3, 4, 3]), strength(0.0).with_density(0.0));
    assert_eq!(settle(&mut world), []);
    assert_eq!(world.utilisation(object), Ok(Some(0.0)));
}

#[test]
fn the_units_make_no_difference() {
    let graph = tower([4, 9, 3]);
    for (length, density, modulus) in [(1e-3, 1e-6, 1e-20), (1e4, 1e6, 1e30), (100.0, 1.0, 3e10)] {
        let sized = |point: [f32; 3]| point.map(|part| part * length + 50.0 * length);
        let bonds = graph.bonds().iter().map(|own| Bond {
            centroid: sized(own.centroid),
            area: length * length,
            ..*own
        });
        let large =
            Graph::new(graph.fragments().iter().map(|&own| sized(own)), Vec::from_iter(bonds))
                .unwrap();
        let large = large.with_volumes(vec![length.powi(3); 108]).unwrap();
        let material = strength(160.0 * density).with_density(density).with_stiffness(modulus);
        let (mut world, object) =
            world_of(large.with_anchors(graph.anchors().to_vec()).unwrap(), material);
        world.move_object(object, Placement::IDENTITY.with_scale(1.0 / length)).unwrap();
        assert_near(world.stress(object).unwrap().utilisation, 0.5, 0.01);
    }
}
