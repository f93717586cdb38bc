//! Sections, friction and cracked joints, in closed form.

use shockfront::{Bond, Failure, Force, Graph, Material, ObjectId, Section, World};

use crate::support::structures::strength;
use crate::{assert_near, overloads, settle, world_of};

const UP: [f32; 3] = [0.0, 1.0, 0.0];
/// Four long, along x, and a quarter wide.
const STRIP: Section = Section { axis: [1.0, 0.0, 0.0], sides: [4.0, 0.25] };

/// A weightless block on an anchor, joined at the origin by bonds of area 1 with these sections.
fn block(sections: &[Option<Section>], material: Material) -> (World, ObjectId) {
    let bond = Bond { a: 0, b: 1, centroid: [0.0; 3], normal: UP, area: 1.0 };
    let graph =
        Graph::new([[0.0, -0.5, 0.0], [0.0, 0.5, 0.0]], vec![bond; sections.len()]).unwrap();
    let graph = graph.with_sections(sections.to_vec()).unwrap().with_volumes([0.0; 2]).unwrap();
    world_of(graph.with_anchors([0]).unwrap(), material)
}

fn push(world: &mut World, block: ObjectId, point: [f32; 3], force: [f32; 3]) {
    world.apply_force(block, Force::at(point, force).on_fragment(1)).unwrap();
}

/// Loads the block with a moment and no force.
fn turn(world: &mut World, block: ObjectId, [x, y, z]: [f32; 3]) {
    for sign in [0.5, -0.5] {
        push(world, block, [sign, 0.0, 0.0], [0.0, z * 2.0 * sign, -y * 2.0 * sign]);
        push(world, block, [0.0, sign, 0.0], [0.0, 0.0, x * 2.0 * sign]);
    }
}

#[test]
fn a_rectangle_has_its_own_section_moduli_and_twist() {
    let weak = 6.0 / (4.0 * 0.25 * 0.25);
    let strong = 6.0 / (0.25 * 4.0 * 4.0);
    let cases = [
        ([1.0, 0.0, 0.0], [weak, 0.0]),
        ([0.0, 0.0, 1.0], [strong, 0.0]),
        ([1.0, 0.0, 12.0], [f32::hypot(weak, 12.0 * strong), 0.0]),
        ([0.0, 1.0, 0.0], [0.0, (3.0 + 1.8 / 16.0) / 0.25]),
    ];
    for (moment, [bending, shear]) in cases {
        let (mut world, object) = block(&[Some(STRIP)], Material::default());
        turn(&mut world, object, moment);
        let bond = world.stress(object).unwrap().bonds[0];
        assert_eq!(bond.moment, moment);
        assert_near(bond.tension, bending, 1e-5);
        assert_near(bond.compression, bending, 1e-5);
        assert_near(bond.shear, shear, 1e-5);
    }
}

#[test]
fn a_rectangle_and_a_square_share_a_moment_by_their_stiffnesses() {
    let twist = |long: f32, short: f32| (long * short).powi(2) / (long * long + short * short);
    for (axis, ratio) in
        [1.0 / 16.0, twist(4.0, 0.25) / twist(1.0, 1.0), 16.0].into_iter().enumerate()
    {
        let (mut world, object) = block(&[Some(STRIP), None], Material::default());
        turn(&mut world, object, std::array::from_fn(|at| f32::from(at == axis)));
        let bonds = world.stress(object).unwrap().bonds;
        assert_near(bonds[0].moment[axis] / bonds[1].moment[axis], ratio, 1e-3);
    }
}

#[test]
fn friction_adds_to_the_shear_strength_only_under_pressure() {
    let rough = strength(1e6).with_shear(10.0).with_friction(0.5);
    // Twice the same bond goes through the solver's kernels, and not through statics alone.
    for (count, pressure, utilisation) in
        [(1, 20.0, 0.75), (2, 20.0, 0.75), (1, -20.0, 1.5), (2, -20.0, 1.5)]
    {
        let (mut world, object) = block(&vec![None; count], rough);
        world.set_time_step(1.0).unwrap();
        push(&mut world, object, [0.0; 3], [15.0, -pressure, 0.0].map(|part| part * count as f32));
        let stress = world.stress(object).unwrap();
        assert_near(stress.utilisation, utilisation, 1e-4);
        assert_near(stress.safety_factor, 10.0 / (15.0 - 0.5 * f32::max(pressure, 0.0)), 1e-4);
        let failures =
            Vec::from_iter(overloads(&settle(&mut world)).into_iter().map(|(_, how)| how));
        assert_eq!(failures, vec![Failure::Shear; count * usize::from(utilisation > 1.0)]);
    }
}

#[test]
fn a_bond_between_two_materials_has_the_lower_friction() {
    for (other, expected) in [(Some(0.2), Some(0.2)), (None, None)] {
        let (world, object) = block(&[None], Material::default());
        let graph = world.scene().graph(world.scene().graph_of(object).unwrap()).unwrap().clone();
        let materials = [Some(0.9), other]
            .map(|friction| friction.map(|friction| Material::default().with_friction(friction)));
        let (mut world, object) = world_of(
            graph.with_fragment_materials(materials).unwrap(),
            strength(1e6).with_shear(1.0),
        );
        assert_eq!(world.bond_material(object, 0).unwrap().friction, expected);
        push(&mut world, object, [0.0; 3], [1.0, -10.0, 0.0]);
        assert_near(
            world.stress(object).unwrap().utilisation,
            1.0 / (1.0 + 10.0 * other.unwrap_or(0.0)),
            1e-5,
        );
    }
}

#[test]
fn a_dry_joint_stands_while_the_thrust_is_inside_it() {
    let dry = strength(1000.0).with_tension(0.0);
    // The joint's edge is at 2, and a tenth of it is needed to bear the thrust.
    for (count, offset, stands) in
        [(1, 1.75, true), (2, 1.75, true), (1, 1.85, false), (2, 1.85, false)]
    {
        let (mut world, object) = block(&vec![Some(STRIP); count], dry);
        world.set_time_step(1.0).unwrap();
        push(&mut world, object, [offset, 0.0, 0.0], [0.0, -100.0 * count as f32, 0.0]);
        let stress = world.stress(object).unwrap();
        assert_near(stress.utilisation, offset / 2.0 + 0.1, 1e-4);
        assert_near(stress.safety_factor, (1.0 - offset / 2.0) / 0.1, 1e-3);
        let failures = overloads(&settle(&mut world));
        assert_eq!(failures.first().map(|&(_, how)| how), (!stands).then_some(Failure::Tension));
    }
}

#[test]
fn a_safety_factor_holds_where_friction_carries_part_of_the_load() {
    let (mut world, object) = block(&[None], strength(1e6).with_shear(1.0).with_friction(0.5));
    push(&mut world, object, [0.0; 3], [15.0, -20.0, 0.0]);
    assert_near(world.set_safety_factor(object, 2.0).unwrap(), 10.0, 1e-3);
    assert_near(world.stress(object).unwrap().safety_factor, 2.0, 1e-3);
}

#[test]
fn a_bad_friction_or_time_step_is_refused_by_name() {
    let (mut world, _) = block(&[None], Material::default());
    let before = world.state_hash();
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        let error = world.set_material(Material::default().with_friction(bad)).unwrap_err();
        assert!(error.to_string().contains("friction"), "{error}");
    }
    for bad in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(world.set_time_step(bad).unwrap_err().to_string().contains("time_step"));
    }
    assert_eq!((world.state_hash(), world.time_step()), (before, 1.0 / 60.0));
}
