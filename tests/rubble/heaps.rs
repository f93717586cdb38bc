//! Many pieces, at rest and disturbed.

use shockfront::{Placement, Query, RubblePiece, World};

use super::{BRICK, assert_near, corners, steps, still, world_with};
use crate::support::rubble::{bricks, crumble, hash, pieces, settle, slab};

fn pour(world: &mut World, counts: [u32; 3], at: [f32; 3]) {
    let graph = world.add_graph(bricks(counts, BRICK)).unwrap();
    crumble(world, graph, Placement::at(at));
    settle(world);
}

fn highest(pieces: &[RubblePiece]) -> f32 {
    pieces.iter().map(|piece| piece.position[1]).fold(f32::MIN, f32::max)
}

#[test]
fn a_column_of_bricks_falls_into_a_heap_of_its_own_volume_that_stays() {
    let mut world = world_with(still().with_burst(1.0));
    pour(&mut world, [4, 40, 8], [0.0, 3.2, 0.0]);
    let all = pieces(&mut world);
    let cells = (0..160 * 160).map(|at| [at % 160, at / 160].map(|it| (it - 80) as f32 * 0.125));
    let heights = Vec::from_iter(cells.map(|[x, z]| world.heap_height([x, 9.0, z]).unwrap()));
    let (volume, solid) = (heights.iter().sum::<f32>() / 64.0, 1280.0 * 0.012);
    assert_near(volume / solid, 1.25, 0.02);
    // A cone of that volume at the angle of repose is 2.1 m high.
    assert!((1.5..2.2).contains(&highest(&all)));
    let middle = (0..25).map(|at| heights[(78 + at / 5) * 160 + 78 + at % 5]);
    assert_near(middle.sum::<f32>() / 25.0, highest(&all), 0.3);

    // No piece is in the ground, or clear of both the ground and every piece under or beside it.
    for piece in &all {
        let lowest = corners(&world, piece).iter().map(|point| point[1]).fold(f32::MAX, f32::min);
        let is_under = |other: &RubblePiece| {
            let offset = glam::Vec3::from(piece.position) - glam::Vec3::from(other.position);
            other.slot != piece.slot && offset.y > -0.05 && offset.length() < 0.47
        };
        assert!(lowest > -0.1 && (lowest < 0.1 || all.iter().any(is_under)), "{piece:?}");
    }
    let versions = |world: &mut World| {
        Vec::from_iter(world.rubble().unwrap().unwrap().chunks().map(|(version, _)| version))
    };
    let before = versions(&mut world);
    steps(&mut world, 100);
    assert_eq!((versions(&mut world), pieces(&mut world)), (before, all));
}

#[test]
fn each_storey_has_its_own_heap_which_falls_when_the_floor_goes() {
    for removes_object in [false, true] {
        let mut world = world_with(still().with_burst(0.5));
        let floor = world.add_graph(bricks([6, 1, 6], [1.5, 0.1, 1.5])).unwrap();
        let floor = world.add_object(floor, Placement::at([0.0, 3.0, 0.0])).unwrap();
        pour(&mut world, [2, 10, 4], [0.0, 4.0, 0.0]);
        assert!(pieces(&mut world).iter().all(|piece| piece.position[1] > 3.05));
        assert!(world.heap_height([0.0, 5.0, 0.0]).unwrap() > 0.2);
        assert_eq!(world.heap_height([0.0, 2.0, 0.0]), Ok(0.0));

        match removes_object {
            true => world.remove_object(floor).unwrap(),
            false => (1..=36).for_each(|fragment| world.remove_fragment(floor, fragment).unwrap()),
        }
        settle(&mut world);
        assert!(highest(&pieces(&mut world)) < 1.0);
        assert!(world.heap_height([0.0, 2.0, 0.0]).unwrap() > 0.1);
    }
}

#[test]
fn a_hole_in_a_floor_wakes_only_what_lay_over_it() {
    let mut world = world_with(still());
    let floor = world.add_graph(bricks([2, 1, 1], [4.0, 0.1, 4.0])).unwrap();
    let floor = world.add_object(floor, Placement::at([0.0, 3.0, 0.0])).unwrap();
    [-1.0, 1.0].into_iter().for_each(|x| pour(&mut world, [2, 1, 4], [x, 3.3, 0.0]));
    let before = pieces(&mut world);
    world.remove_fragment(floor, 2).unwrap();
    settle(&mut world);
    let after = pieces(&mut world);
    assert_eq!(after[..8], before[..8]);
    assert!(highest(&after[8..]) < 0.5);
}

#[test]
fn a_blast_throws_what_it_reaches_unless_that_has_cover() {
    for has_cover in [false, true] {
        let mut world = world_with(still());
        slab(&mut world, [3.0, 0.05, 3.0], Placement::at([0.0, 1.0, 0.0]));
        for at in [[1.0, 1.2, 0.0], [1.0, 0.2, 0.0], [9.0, 0.2, 0.0]] {
            pour(&mut world, [1; 3], at);
        }
        let blast = Query::radial([0.0, 1.04, 0.0], 2.0, 4.0).with_impulse(1500.0);
        world.step(&[if has_cover { blast.with_penetration(0.01) } else { blast }]).unwrap();
        let [near, below, far] = pieces(&mut world)[..] else { panic!() };
        assert_eq!([near, below, far].map(|piece| piece.at_rest), [false, has_cover, true]);
        // The impulse on about 0.09 m², over 24 kg.
        assert_near(near.velocity[0], 5.7, 1.0);
        assert!(near.velocity[1] > 1.0);
    }
}

#[test]
fn what_lay_on_a_piece_falls_when_that_is_thrown() {
    let mut world = world_with(still());
    let graph = world.add_graph(bricks([1; 3], [0.8, 0.15, 0.8])).unwrap();
    crumble(&mut world, graph, Placement::at([0.0, 0.1, 0.0]));
    settle(&mut world);
    pour(&mut world, [1; 3], [0.0, 0.4, 0.0]);
    assert!(pieces(&mut world)[1].position[1] > 0.15);
    let under = Query::capsule([-0.02, 0.0, 0.0], [-0.02, 0.07, 0.0], 0.05, 0.06).with_impulse(5e3);
    world.step(&[under]).unwrap();
    settle(&mut world);
    let [plate, brick] = pieces(&mut world)[..] else { panic!() };
    assert!(plate.position[0] > 1.0, "{plate:?}");
    assert_near(brick.position[1], 0.075, 0.01);
}

#[test]
fn past_the_capacity_the_oldest_and_smallest_fade_first() {
    let mut world = world_with(still().with_capacity(40));
    let graph = world.add_graph(bricks([10, 1, 1], BRICK)).unwrap();
    let add = |world: &mut World, z: f32, scale| {
        crumble(world, graph, Placement::at([0.0, 0.5, z]).with_scale(scale))
    };
    let [old_small, old_large] =
        [(0.0, 1.0), (2.0, 2.0)].map(|(z, scale)| add(&mut world, z, scale));
    steps(&mut world, 30);
    let newer = [4.0, 6.0].map(|z| add(&mut world, z, 1.0));
    steps(&mut world, 120);
    let half = world.add_graph(bricks([5, 1, 1], BRICK)).unwrap();
    crumble(&mut world, half, Placement::at([0.0, 0.5, 8.0]));
    steps(&mut world, 30);
    let fading = Vec::from_iter(pieces(&mut world).into_iter().filter(|piece| piece.opacity < 1.0));
    assert_eq!(fading.len(), 5);
    for piece in fading {
        assert_eq!(piece.source.object, old_small);
        assert_near(piece.opacity, 0.5, 0.03);
    }
    settle(&mut world);
    steps(&mut world, 2);
    let left = pieces(&mut world);
    let count = |object| left.iter().filter(|piece| piece.source.object == object).count();
    assert_eq!([old_small, old_large, newer[0], newer[1]].map(count), [5, 10, 10, 10]);
    assert_eq!(world.rubble_slots().unwrap().count(), 40);
}

#[test]
fn a_flood_of_debris_stays_within_the_capacity_and_leaves_no_heap_behind() {
    let mut world = world_with(still().with_capacity(300).with_burst(1.0));
    pour(&mut world, [3, 6, 6], [0.0, 0.6, 0.0]);
    let graph = world.add_graph(bricks([10, 4, 10], BRICK)).unwrap();
    for _ in 0..20 {
        crumble(&mut world, graph, Placement::at([50.0, 1.0, 0.0]));
        steps(&mut world, 2);
        assert!(world.rubble_slots().unwrap().count() <= 338);
        assert_eq!(world.rubble().unwrap().unwrap().chunks().len(), 2);
    }
    settle(&mut world);
    assert_eq!(pieces(&mut world).len(), 300);
    assert_eq!(world.heap_height([0.0, 1.0, 0.0]), Ok(0.0));
    let before = hash(&mut world);
    world.set_rubble(Some(still().with_capacity(100))).unwrap();
    settle(&mut world);
    assert!(hash(&mut world) != before && (95..=100).contains(&pieces(&mut world).len()));
}
