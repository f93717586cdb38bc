//! How one piece moves.

use shockfront::{Material, Placement, Query, RubbleSettings, World};

use super::{BRICK, assert_near, corners, steps, still, world_with};
use crate::support::rubble::{bricks, crumble, pieces, settle, slab};

/// Has one brick leave an object that is at this placement and moves at this velocity.
fn throw(world: &mut World, size: [f32; 3], placement: Placement, velocity: [f32; 3]) {
    let graph = world.add_graph(bricks([1; 3], size)).unwrap();
    let before = [0, 1, 2].map(|at| placement.translation[at] - velocity[at] * world.time_step());
    let parent = world.add_object(graph, Placement { translation: before, ..placement }).unwrap();
    world.step(&[]).unwrap();
    world.move_object(parent, placement).unwrap();
    world.sever(parent, 0).unwrap();
    world.step(&[]).unwrap();
}

#[test]
fn a_piece_falls_alike_at_every_time_step() {
    for rate in [10, 30, 50, 60, 240] {
        let mut world = world_with(still());
        world.set_time_step(1.0 / rate as f32).unwrap();
        throw(&mut world, BRICK, Placement::at([0.0, 10.0, 0.0]), [3.0, 0.0, -2.0]);
        steps(&mut world, rate - 1);
        let [x, y, z] = pieces(&mut world)[0].position;
        assert_near(x, 3.0, 0.03);
        assert_near(y, 10.0 - 9.81 / 2.0, 0.13);
        assert_near(z, -2.0, 0.02);
    }
}

#[test]
fn air_stops_a_sheet_sooner_than_a_block() {
    let [sheet, block] = [0.006, 0.3].map(|thickness| {
        let mut world = world_with(still());
        throw(&mut world, [0.3, thickness, 0.3], Placement::at([0.0, 30.0, 0.0]), [50.0, 0.0, 0.0]);
        steps(&mut world, 120);
        pieces(&mut world)[0].position[0]
    });
    assert!((20.0..45.0).contains(&sheet) && (90.0..100.0).contains(&block), "{sheet} {block}");
}

#[test]
fn a_piece_has_its_parents_turning_but_not_its_teleporting() {
    for (turn, jump, speed) in [(0.01, 0.0, 1.2), (0.0, 100.0, 0.0)] {
        let mut world = world_with(still().with_gravity([0.0; 3]));
        let graph = world.add_graph(bricks([2, 1, 1], [2.0, 0.2, 0.2])).unwrap();
        let parent = world.add_object(graph, Placement::at([0.0, 5.0, 0.0])).unwrap();
        world.step(&[]).unwrap();
        let moved = Placement::at([jump, 5.0, 0.0]).with_rotation([0.0, 0.0, turn, 1.0]);
        world.move_object(parent, moved).unwrap();
        (0..2).for_each(|bond| world.sever(parent, bond).unwrap());
        world.step(&[]).unwrap();
        let [left, right] = pieces(&mut world)[..] else { panic!() };
        assert_near(left.velocity[1], -speed, 0.01);
        assert_near(right.velocity[1], speed, 0.01);
        assert_near(right.velocity[0], 0.0, 0.02);
    }
}

#[test]
fn a_piece_starts_with_its_push_and_its_burst() {
    let mut world = world_with(still().with_gravity([0.0; 3]).with_burst(2.0));
    let graph = world.add_graph(bricks([1; 3], BRICK)).unwrap();
    world.add_object(graph, Placement::at([0.0, 5.0, 0.0])).unwrap();
    let blast = Query::radial([-1.0, 4.5, 0.0], 2.0, 3.0).with_damage(9.0).with_impulse(3000.0);
    let changes = world.step(&[blast]).unwrap();
    let piece = changes.splits().flat_map(|split| split.pieces()).next().unwrap();
    let push = changes.pushes().iter().find(|push| push.piece == Some(0)).unwrap();
    let speed = |at: usize| push.linear[at] / piece.mass.unwrap() + 2.0 * piece.burst_velocity[at];
    let expected = [0, 1, 2].map(speed);
    assert!(push.linear[0] > 50.0);
    for (actual, expected) in pieces(&mut world)[0].velocity.into_iter().zip(expected) {
        assert_near(actual, expected, 0.01);
    }
}

#[test]
fn a_brick_of_any_size_comes_to_rest_lying_on_a_face() {
    for (at, scale) in [0.25, 1.0, 1.0, 1.0, 3.0, 8.0].into_iter().enumerate() {
        let mut world = world_with(RubbleSettings::default().with_burst(2.0));
        slab(&mut world, [20.0, 0.05, 20.0], Placement::at([0.0, 1.0, 0.0]));
        let turned = Placement::at([0.0, 4.0, 0.0]).with_rotation([0.3 * at as f32, 0.5, 0.6, 1.0]);
        throw(&mut world, BRICK, turned.with_scale(scale), [1.0, 0.0, at as f32]);
        assert!(settle(&mut world) < 300);
        let piece = pieces(&mut world)[0];
        let mut heights = Vec::from_iter(corners(&world, &piece).iter().map(|point| point[1]));
        heights.sort_by(f32::total_cmp);
        assert!(piece.at_rest);
        assert_near(heights[0], 1.05, 0.005);
        assert_near(heights[3], 1.05, 0.012 * scale.max(1.0));
    }
}

#[test]
fn a_piece_bounces_and_reports_its_landing() {
    let mut world = world_with(still().with_restitution(0.5));
    world.set_material(Material::toughness(1.0).with_id(7)).unwrap();
    throw(&mut world, BRICK, Placement::at([2.0, 5.075, 0.0]), [0.0; 3]);
    while world.rubble_landings().unwrap().is_empty() {
        world.step(&[]).unwrap();
    }
    let landing = world.rubble_landings().unwrap()[0];
    assert_near(landing.speed, (2.0 * 9.81 * 5.0_f32).sqrt(), 0.3);
    assert_near(landing.volume, BRICK.iter().product(), 1e-6);
    assert_near(landing.position[0], 2.0, 0.01);
    assert_eq!((landing.source.fragment, landing.source.material_id), (1, Some(7)));
    assert_near(pieces(&mut world)[0].velocity[1], landing.speed / 2.0, 0.1);
    world.step(&[]).unwrap();
    assert_eq!(world.rubble_landings().unwrap(), []);
}

#[test]
fn friction_stops_a_sliding_piece_and_holds_it_on_a_gentle_slope() {
    let mut world = world_with(still().with_friction(0.3));
    throw(&mut world, BRICK, Placement::at([0.0, 0.075, 0.0]), [4.0, 0.0, 0.0]);
    settle(&mut world);
    assert_near(pieces(&mut world)[0].position[0], 16.0 / (2.0 * 0.3 * 9.81), 0.3);

    for (degrees, stays) in [(20.0_f32, true), (40.0, false)] {
        let mut world = world_with(still());
        let tilt = glam::Quat::from_rotation_z(degrees.to_radians());
        let ramp = Placement::at([0.0, 3.0, 0.0]).with_rotation(tilt);
        slab(&mut world, [3.0, 0.05, 1.0], ramp);
        let on_ramp = Placement { translation: ramp.to_world([0.0, 0.14, 0.0]), ..ramp };
        throw(&mut world, BRICK, on_ramp, [0.0; 3]);
        settle(&mut world);
        let [along, above, _] = ramp.to_local(pieces(&mut world)[0].position);
        assert_eq!(along > -0.1 && (above - 0.125).abs() < 0.01, stays, "{along} {above}");
    }
}

#[test]
fn no_piece_passes_through_a_slab_at_any_speed_or_angle() {
    for case in 0..96 {
        let (half, speed) = [(0.05, 30.0), (0.002, 60.0)][case % 2];
        let mut world = world_with(RubbleSettings::default().with_burst(0.0));
        let tilt = glam::Quat::from_rotation_y(case as f32 * 0.7)
            * glam::Quat::from_rotation_z((case / 2 % 12) as f32 * std::f32::consts::PI / 12.0);
        let placement = Placement::at([0.3, 0.1, 0.2]).with_rotation(tilt);
        slab(&mut world, [50.0, half, 50.0], placement);
        let start = placement.to_world([0.0, 1.0 + case as f32 * 0.013, 0.0]);
        let velocity =
            tilt * glam::Vec3::new(0.0, -1.0, (case % 3) as f32 * 0.4).normalize() * speed;
        throw(
            &mut world,
            [0.04 + (case % 5) as f32 * 0.05; 3],
            Placement::at(start),
            velocity.into(),
        );
        for step in 0..20 {
            world.step(&[]).unwrap();
            let above = placement.to_local(pieces(&mut world)[0].position)[1];
            assert!(above > -0.02, "case {case}, step {step}: {above}");
        }
    }
}

#[test]
fn a_chip_leaves_its_wall_and_falls_to_the_foot_of_it() {
    for bond in [9, 20, 27, 38] {
        let mut world = world_with(still().with_burst(1.0));
        let wall = world.add_graph(bricks([8, 6, 1], [0.2, 0.2, 0.3])).unwrap();
        let wall = world.add_object(wall, Placement::at([0.0, 2.0, 0.0])).unwrap();
        world.sever(wall, bond).unwrap();
        settle(&mut world);
        let [_, y, z] = pieces(&mut world)[0].position;
        assert!(y < 0.2 && z.abs() < 1.5, "{y} {z}");
    }
}

#[test]
fn rubble_falls_along_gravity_whichever_way_that_points() {
    let mut world = world_with(still());
    world.set_gravity(Some([0.0, 0.0, -9.81])).unwrap();
    throw(&mut world, BRICK, Placement::at([1.0, 2.0, 3.0]), [0.0; 3]);
    settle(&mut world);
    for (actual, expected) in pieces(&mut world)[0].position.into_iter().zip([1.0, 2.0, 0.1]) {
        assert_near(actual, expected, 0.01);
    }
    world.set_gravity(Some([-9.81, 0.0, 0.0])).unwrap();
    settle(&mut world);
    for (actual, expected) in pieces(&mut world)[0].position.into_iter().zip([0.2, 2.0, 0.1]) {
        assert_near(actual, expected, 0.02);
    }
}

#[test]
fn a_piece_that_leaves_the_world_is_dropped_and_one_in_a_solid_stays_there() {
    let mut world = world_with(RubbleSettings::default());
    let graph = world.add_graph(bricks([20, 2, 20], BRICK)).unwrap();
    crumble(&mut world, graph, Placement::at([0.0, 1.0, 0.0]));
    crumble(&mut world, graph, Placement::at([3e30, 1.0, -1e9]));
    slab(&mut world, [30.0; 3], Placement::at([100.0, 0.0, 0.0]));
    let buried = crumble(&mut world, graph, Placement::at([100.0, 1.0, 0.0]));
    assert!(settle(&mut world) < 400);
    assert_eq!(world.rubble_slots().unwrap().count(), 800);
    for piece in pieces(&mut world) {
        assert!(piece.at_rest && piece.source.object == buried);
        assert_near(piece.position[1], 1.0, 0.1);
    }
    assert_eq!(world.heap_height([100.0, 31.0, 0.0]), Ok(0.0));
}
