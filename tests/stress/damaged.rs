//! Damaged objects, whose solves patch the model of their whole graph.

use glam::Vec3;
use shockfront::{Backend, Graph, Material, ObjectId, Placement, Stress, StressSettings, World};

use crate::support::engine;
use crate::support::scenes::Dice;
use crate::support::structures::{cubes, roughened, strength, tower, with_bonds};
use crate::{assert_near, dense, settle, world_of};

fn rough_tower() -> Graph {
    roughened(&tower([6, 20, 6]), &mut Dice::new(4))
}

/// The bonds that a saw meets between two storeys, as it goes this share of the way through.
fn sawn(graph: &Graph, storey: f32, share: f32) -> Vec<u32> {
    let cell = |id: u32| graph.fragments()[id as usize];
    let ([left, bottom, _], [right, ..]) = (cell(0), cell(graph.fragments().len() as u32 - 1));
    let is_met = |a: [f32; 3], b: [f32; 3]| {
        (a[1] < bottom + storey) != (b[1] < bottom + storey) && a[0] < left + share * (right - left)
    };
    let met = (0..).zip(graph.bonds()).filter(|(_, bond)| is_met(cell(bond.a), cell(bond.b)));
    met.map(|(id, _)| id).collect()
}

fn sever(world: &mut World, object: ObjectId, bonds: &[u32]) {
    bonds.iter().for_each(|&bond| world.sever(object, bond).unwrap());
    world.step(&[]).unwrap();
}

/// The stress and the iterations of an object that has lost these bonds, and of one that never had them.
fn damaged_and_built(graph: &Graph, cut: &[u32]) -> [(Stress, u64); 2] {
    let kept = (0..).zip(graph.bonds()).filter(|(id, _)| !cut.contains(id));
    let built = with_bonds(graph, kept.map(|(_, &bond)| bond));
    [(graph.clone(), cut), (built, &[])].map(|(graph, cut)| {
        let (mut world, id) = world_of(graph, strength(1e9));
        world.set_stress_settings(StressSettings::default().with_budget(0)).unwrap();
        sever(&mut world, id, cut);
        // One iteration a step, after the same set-up.
        world.set_stress_settings(StressSettings::default().with_budget(1)).unwrap();
        settle(&mut world);
        (world.stress(id).unwrap(), world.frame() - 16)
    })
}

#[test]
fn a_sawn_tower_carries_what_one_built_that_way_does_in_about_as_many_steps() {
    let graph = rough_tower();
    for (storey, share) in [(2.5, 0.5), (4.5, 0.7), (9.5, 0.9)] {
        let cut = sawn(&graph, storey, share);
        assert!(cut.len() >= 12);
        let [damaged, built] = damaged_and_built(&graph, &cut);
        assert_near(damaged.0.utilisation, built.0.utilisation, 0.01);
        assert!(3 * damaged.1 <= 4 * built.1, "{} iterations against {}", damaged.1, built.1);
    }
}

#[test]
fn a_chipped_house_carries_what_one_built_that_way_does_in_far_fewer_steps() {
    let is_wall_or_floor = |[x, y, z]: [u32; 3]| x % 11 == 0 || z % 11 == 0 || y % 4 == 0;
    let house = cubes([12, 9, 12], is_wall_or_floor, |[_, y, _]| y == 0);
    let graph = roughened(&house, &mut Dice::new(4));
    let upright = sawn(&graph, 1.5, 1.0);
    for chips in [&upright[20..21], &upright[3..6]] {
        let [(damaged, few), (built, many)] = damaged_and_built(&graph, chips);
        let largest = built.bonds.iter().map(|bond| bond.force[1].abs()).fold(0.0, f32::max);
        assert_eq!(damaged.bonds.len(), built.bonds.len());
        for (one, other) in damaged.bonds.iter().zip(&built.bonds) {
            let error = Vec3::from(one.force).distance(other.force.into());
            assert!(error < largest / 100.0, "{one:?} is not {other:?}");
        }
        assert!(3 * few <= 2 * many, "{few} iterations against {many}");
    }
}

#[test]
fn a_wall_that_has_lost_bonds_all_over_carries_what_elimination_gives() {
    for (seed, one_in) in (0..6).zip([40, 20, 12, 6, 5, 4]) {
        let dice = &mut Dice::new(seed);
        let graph = roughened(&tower([9, 7, 3]), dice);
        let all = 0..graph.bonds().len() as u32;
        let cut = Vec::from_iter(all.filter(|_| dice.below(one_in) == 0));
        let (mut world, id) = world_of(graph.clone(), Material::default());
        sever(&mut world, id, &cut);
        let kept = (0..).zip(graph.bonds()).filter(|(id, _)| !cut.contains(id));
        let built = with_bonds(&graph, kept.map(|(_, &bond)| bond));
        let error = dense::error(&built, &world.stress(id).unwrap());
        assert!(error < 0.01, "seed {seed}: {error}");
    }
}

#[test]
fn stress_follows_from_what_is_broken_and_not_from_the_order_or_other_objects() {
    let graph = rough_tower();
    let (first, second) = (sawn(&graph, 3.5, 0.6), sawn(&graph, 11.5, 0.4));
    let (mut world, one) = world_of(graph, strength(1e9));
    let other =
        world.add_object(world.scene().graph_of(one).unwrap(), Placement::IDENTITY).unwrap();
    for (object, cuts) in [(one, [&first, &second]), (other, [&second, &first])] {
        for cut in cuts {
            sever(&mut world, object, cut);
            settle(&mut world);
        }
    }
    let mut loaded = World::new(engine(Backend::Reference));
    loaded.load(&world.save().unwrap()).unwrap();
    let expected = loaded.stress(other).unwrap();
    assert!(world.stress(one).unwrap() == expected && world.stress(other).unwrap() == expected);
}

#[test]
fn objects_of_one_graph_with_other_anchors_or_materials_do_not_share_a_model() {
    let graph = rough_tower();
    let changes: [fn(&mut World, ObjectId); 3] = [
        |world, id| world.set_anchors(id, [0, 1, 2, 3, 4, 5]).unwrap(),
        |world, id| world.set_object_material(id, strength(7e8)).unwrap(),
        |world, id| {
            let soft = Material::default().with_stiffness(1e-3);
            (0..300).for_each(|bond| world.set_bond_material(id, bond, soft).unwrap());
        },
    ];
    for change in changes {
        let [(mut used, id), (mut fresh, _)] =
            [0; 2].map(|_| world_of(graph.clone(), strength(1e9)));
        let before = used.stress(id).unwrap();
        change(&mut used, id);
        change(&mut fresh, id);
        let after = used.stress(id).unwrap();
        assert!(after != before && after == fresh.stress(id).unwrap());
    }
}

#[test]
fn a_solve_that_outlives_a_bond_with_its_own_material_survives_a_save() {
    let (mut world, id) = world_of(roughened(&tower([3, 8, 3]), &mut Dice::new(2)), strength(1e9));
    world.set_bond_material(id, 30, Material::default().with_stiffness(500.0)).unwrap();
    world.set_stress_settings(StressSettings::default().with_budget(1)).unwrap();
    world.step(&[]).unwrap();
    sever(&mut world, id, &[30]);
    let mut loaded = World::new(engine(Backend::Cpu));
    loaded.load(&world.save().unwrap()).unwrap();
    while !world.is_at_rest() {
        assert_eq!(world.step(&[]).unwrap().solved(), loaded.step(&[]).unwrap().solved());
    }
}
