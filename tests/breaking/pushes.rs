//! The impulses that a step reports.

use shockfront::{Backend, Budget, Material, Placement, Push, Query, World};

use crate::support::scenes::Dice;
use crate::support::{engine, solids};
use crate::{cubes, world_of};

#[track_caller]
fn assert_near(actual: [f32; 3], expected: [f32; 3]) {
    let is_near = (0..3).all(|axis| (actual[axis] - expected[axis]).abs() < 2e-3);
    assert!(is_near, "{actual:?} is not {expected:?}");
}

fn pushes(world: &mut World, queries: &[Query]) -> Vec<Push> {
    world.step(queries).unwrap().pushes().to_vec()
}

#[test]
fn every_piece_flies_away_from_the_blast_and_so_does_debris() {
    let graph = solids::solid_lattice(&mut Dice::new(1), [6, 6, 2], true);
    let (mut world, wall) = world_of(graph.with_anchors([0]).unwrap());
    world.set_budget(Budget::default().with_pieces_alive(10)).unwrap();
    let turned = Placement::at([40.0, 0.0, 0.0]).with_rotation([0.5; 4]).with_scale(2.0);
    world.move_object(wall, turned).unwrap();
    let center = turned.to_world([0.1, 0.2, 0.05]);
    let pushes =
        pushes(&mut world, &[Query::radial(center, 9.0, 19.0).with_damage(99.0).with_impulse(5.0)]);
    let pieces = &world.events().last().unwrap().as_split().unwrap().pieces;
    assert_eq!((pushes.len(), pieces.len()), (71, 71));
    for (at, (push, piece)) in pushes.iter().zip(pieces).enumerate() {
        assert_eq!((push.parent, push.piece, push.object), (wall, Some(at), piece.object));
        assert_eq!(push.center_of_mass, turned.to_world(piece.island.center_of_mass));
        let away = [0, 1, 2].map(|axis| push.center_of_mass[axis] - center[axis]);
        let distance = away.iter().map(|x| x * x).sum::<f32>().sqrt();
        assert_near(push.linear, away.map(|x| x / distance * 5.0 * 4.0));
        assert_near(push.angular, [0.0; 3]);
    }
}

#[test]
fn a_blast_on_one_end_turns_a_loose_object_about_its_centre_of_mass() {
    let heavy = Material::default().with_density(3.0);
    let graph = cubes(2).with_volumes([8.0, 8.0]).unwrap();
    let (mut world, bar) = world_of(graph.with_fragment_materials([None, Some(heavy)]).unwrap());
    let blast = Query::radial([0.0, -1.0, 0.0], 0.8, 1.2).with_impulse(10.0);
    let [push] = pushes(&mut world, &[blast])[..] else { panic!() };
    assert_eq!((push.object, push.piece, push.center_of_mass), (Some(bar), None, [0.75, 0.0, 0.0]));
    assert_near(push.linear, [0.0, 20.0, 0.0]);
    assert_near(push.angular, [0.0, 0.0, -15.0]);

    let beam = Query::capsule([-9.0, 0.0, 2.0], [9.0, 0.0, 2.0], 3.0, 3.0).with_impulse(1.0);
    assert_near(pushes(&mut world, &[beam])[0].linear, [0.0, 0.0, -8.0]);
    world.set_anchors(bar, [1]).unwrap();
    assert_eq!(pushes(&mut world, &[blast, beam]), []);
}

#[test]
fn cover_lessens_a_push() {
    let (mut world, front) = world_of(cubes(1));
    let graph = world.scene().graph_of(front).unwrap();
    world.add_object(graph, Placement::at([3.0, 0.0, 0.0])).unwrap();
    let blast = Query::radial([-2.0, 0.0, 0.0], 9.0, 9.0).with_impulse(8.0).with_penetration(4.0);
    let pushes = pushes(&mut world, &[blast]);
    assert_near(pushes[0].linear, [8.0, 0.0, 0.0]);
    assert_near(pushes[1].linear, [6.0, 0.0, 0.0]);
}

#[test]
fn a_shot_shares_its_momentum_among_what_stops_it() {
    let (mut world, front) = world_of(cubes(1));
    let graph = world.scene().graph_of(front).unwrap();
    let larger = Placement::at([3.0, 0.0, 0.0]).with_rotation([0.5; 4]).with_scale(2.0);
    world.add_object(graph, larger).unwrap();
    world.add_object(graph, Placement::at([6.0, 0.0, 0.0])).unwrap();
    let shot = Query::shot([-2.0, 0.25, 0.0], [9.0, 0.25, 0.0], 2.5).with_impulse(10.0);
    let [first, second] = pushes(&mut world, &[shot])[..] else { panic!() };
    for (push, share) in [(first, 4.0), (second, 6.0)] {
        assert_near(push.linear, [share, 0.0, 0.0]);
        assert_near(push.angular, [0.0, 0.0, -0.25 * share]);
    }
}

#[test]
fn the_order_of_the_queries_changes_no_push() {
    let dice = &mut Dice::new(4);
    let scene = solids::yard(dice, 12, [0.0; 3], 3.0);
    let mut batch = solids::covered_batch(dice, &scene, 40);
    batch.iter_mut().for_each(|query| query.impulse = dice.between(1.0, 99.0));
    let [forwards, backwards] = [(); 2].map(|()| {
        batch.reverse();
        pushes(&mut World::from_scene(engine(Backend::Cpu), scene.clone()), &batch)
    });
    assert!(forwards.len() > 5 && forwards == backwards);
}
