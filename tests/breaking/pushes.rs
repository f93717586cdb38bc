//! The impulses that a step reports.

use shockfront::{Backend, Bond, Budget, Graph, Material, Placement, Push, Query, Solid, World};

use crate::support::scenes::{Dice, Vec3, bonded, distance};
use crate::support::{engine, solids};
use crate::{cubes, world_of};

#[track_caller]
fn assert_near(actual: [f32; 3], expected: [f32; 3]) {
    let is_near = (0..3).all(|axis| (actual[axis] - expected[axis]).abs() < 2e-3);
    assert!(is_near, "{actual:?} is not {expected:?}");
}

fn cosine(u: Vec3, v: Vec3) -> f32 {
    (0..3).map(|axis| u[axis] * v[axis]).sum::<f32>() / (size(u) * size(v))
}

fn size(v: Vec3) -> f32 {
    distance(v, [0.0; 3])
}

fn total(pushes: &[Push]) -> Vec3 {
    [0, 1, 2].map(|axis| pushes.iter().map(|push| push.linear[axis]).sum())
}

/// A cube of 1 m about the origin, cut into this many cubes along each edge.
fn diced_crate(count: u32) -> Graph {
    let (side, strides) = (1.0 / count as f32, [1, count, count * count]);
    let centre = |id: u32| strides.map(|stride| ((id / stride % count) as f32 + 0.5) * side - 0.5);
    let ids = || 0..count.pow(3);
    let joints = ids().flat_map(|a| strides.map(|stride| (a, stride)));
    let joints = joints.filter(|(a, stride)| a / stride % count + 1 < count);
    let plain = bonded(ids().map(centre).collect(), joints.map(|(a, stride)| (a, a + stride)));
    let bonds = plain.bonds().iter().map(|&bond| Bond { area: side * side, ..bond });
    let cube = |id| {
        Solid::cuboid(id, centre(id).map(|x| x - side / 2.0), centre(id).map(|x| x + side / 2.0))
    };
    let graph = Graph::new(ids().map(centre), Vec::from_iter(bonds)).unwrap();
    let graph = graph.with_volumes(Vec::from_iter(ids().map(|_| side.powi(3)))).unwrap();
    graph.with_solids(ids().map(cube)).unwrap()
}

/// That cube in 1, 64 and 4,096 pieces: diced, with no solids, and fractured.
fn crates() -> Vec<Graph> {
    let mut all = Vec::from([1, 4, 16].map(diced_crate));
    all.extend([1, 4, 16].map(|count| diced_crate(count).with_solids([]).unwrap()));
    #[cfg(feature = "author")]
    all.extend([8, 64, 4096].map(|pieces| {
        let recipe = shockfront::author::Fracture::cuboid([0.5; 3]).with_pieces(pieces);
        recipe.build().unwrap().graph().clone()
    }));
    all
}

fn pushes(world: &mut World, queries: &[Query]) -> Vec<Push> {
    world.step(queries).unwrap().pushes().to_vec()
}

#[test]
fn a_crate_gets_the_impulse_times_its_frontal_area_however_it_is_cut() {
    for graph in crates() {
        let name = format!("{graph:?} with {} solids", graph.solids().len());
        let (mut world, id) = world_of(graph);
        for scale in [1.0, 2.0] {
            world.move_object(id, Placement::IDENTITY.with_scale(scale)).unwrap();
            // Face on from near and far, touching, on its face, and at an edge and a corner.
            for (from, area) in [
                ([2.0, 0.0, 0.0], 1.0),
                ([0.0, 0.3, -8.0], 1.0),
                ([0.05, 0.55, 0.1], 1.0),
                ([0.05, 0.5, 0.1], 1.0),
                ([3.0, 3.0, 0.0], 1.414),
                ([-3.0, 3.0, 3.0], 1.732),
            ] {
                let open = Query::radial(from.map(|x| x * scale), 20.0, 20.0).with_damage(0.0);
                for blast in [open, open.with_penetration(0.15), open.with_penetration(0.03)] {
                    let [push] = pushes(&mut world, &[blast.with_impulse(100.0)])[..] else {
                        panic!()
                    };
                    let share = size(push.linear) / (100.0 * area * scale * scale);
                    assert!((share - 1.0).abs() < 1.0 / 3.0, "{share} for {name} and {blast:?}");
                    assert!(cosine(push.linear, from) < -0.95, "{push:?} for {name} and {blast:?}");
                }
            }
        }
    }
}

#[test]
fn the_pieces_of_a_shattered_crate_share_its_push_and_fly_alike() {
    for graph in crates().into_iter().filter(|graph| graph.fragments().len() >= 64) {
        let volumes = graph.volumes().unwrap().to_vec();
        let (mut world, _) = world_of(graph);
        let blast = Query::radial([-2.0, 0.0, 0.0], 9.0, 9.0).with_impulse(100.0);
        let intact = total(&pushes(&mut world, &[blast.with_damage(0.0)]));
        let found = pushes(&mut world, &[blast.with_damage(99.0)]);
        assert!(found.len() == volumes.len() && distance(total(&found), intact) < 0.1);
        let pieces = &world.events().last().unwrap().as_split().unwrap().pieces;
        // Each piece's speed, over that of the whole crate.
        let speed = |push: &Push| {
            let fragment = pieces[push.piece?].island.fragments()[0];
            Some(push.linear[0] / (intact[0] * volumes[fragment as usize]))
        };
        let speeds = Vec::from_iter(found.iter().filter_map(speed));
        let alike = speeds.iter().filter(|speed| (0.5..2.0).contains(*speed)).count();
        assert!(
            speeds.iter().all(|&speed| speed > 0.0) && alike > speeds.len() * 4 / 5,
            "{speeds:?}"
        );
    }
}

#[test]
fn a_charge_on_a_large_slab_crushes_it_or_pushes_the_part_that_it_reaches() {
    let slab = Solid::cuboid(0, [-2.0, 0.0, -0.1], [2.0, 4.0, 0.1]);
    let (mut world, id) =
        world_of(Graph::new([[0.0, 2.0, 0.0]], []).unwrap().with_solids([slab]).unwrap());
    world.set_object_material(id, Material::default().with_crush(100.0)).unwrap();
    let small = Query::radial([1.0, 1.0, 0.15], 0.0, 0.8).with_impulse(900.0);
    let [push] = pushes(&mut world, &[small])[..] else { panic!() };
    // Severity over the face is a cone.
    let share = -push.linear[2] / (900.0 * 0.64 * std::f32::consts::FRAC_PI_3);
    assert!((0.45..1.0).contains(&share), "{share}");
    assert_near(push.angular.map(|x| x / push.linear[2]), [-1.0, -1.0, 0.0]);

    let charge = Query::radial([1.5, 0.3, 0.15], 0.5, 2.0).with_penetration(0.15).with_damage(1e6);
    world.step(&[charge.with_fragments().with_impulse(900.0)]).unwrap();
    assert_eq!(world.changes().removed_fragments()[0].object, id);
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
        assert!(cosine(push.linear, away) > 0.5, "{push:?}");
    }
}

#[test]
fn a_blast_on_one_end_turns_a_loose_object_about_its_centre_of_mass() {
    let heavy = Material::default().with_density(3.0);
    let (mut world, bar) = world_of(cubes(2).with_fragment_materials([None, Some(heavy)]).unwrap());
    let blast = Query::radial([0.0, -1.0, 0.0], 0.7, 0.7).with_impulse(10.0);
    let [push] = pushes(&mut world, &[blast])[..] else { panic!() };
    assert_eq!((push.object, push.piece, push.center_of_mass), (Some(bar), None, [0.75, 0.0, 0.0]));
    assert!(push.linear[1] > 5.0, "{push:?}");
    assert_near(push.angular, [0.0, 0.0, -0.75 * push.linear[1]]);

    let beam = Query::capsule([-9.0, 0.0, 90.0], [9.0, 0.0, 90.0], 99.0, 99.0).with_impulse(1.0);
    assert_near(pushes(&mut world, &[beam])[0].linear, [0.0, 0.0, -2.0]);
    world.set_anchors(bar, [1]).unwrap();
    assert_eq!(pushes(&mut world, &[blast, beam]), []);
}

#[test]
fn cover_lessens_a_push() {
    let (mut world, front) = world_of(cubes(1));
    let graph = world.scene().graph_of(front).unwrap();
    world.add_object(graph, Placement::at([3.0, 0.0, 0.0])).unwrap();
    let blast =
        Query::radial([-90.0, 0.0, 0.0], 99.0, 99.0).with_impulse(8.0).with_penetration(4.0);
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
