use super::*;
use crate::author::{Fracture, Fractured};
use crate::math::random::Random;
use crate::{Backend, Engine, Placement, Query, Ray, World};

/// With nothing worked out, and turned before it is rounded, so that no two faces have one plane by luck.
fn turned(graph: &Graph) -> Graph {
    let turn = Placement::at([0.3, 1.0, -2.0]).with_rotation([0.1, 0.7, -0.1, 0.7]);
    let moved =
        |solid: &Solid| Solid::new(solid.fragment, solid.points.iter().map(|&p| turn.to_world(p)));
    graph.clone().with_solids(graph.solids().iter().map(moved)).unwrap()
}

fn hulls_of(graph: &Graph) -> &Hulls {
    graph.solids.as_ref().unwrap().hulls()
}

fn bricks(half_extents: [f32; 3]) -> Graph {
    Fractured::brick_wall(half_extents, [0.4, 0.2, 0.2]).unwrap().graph().clone()
}

fn widened_faces(graph: &Graph) -> usize {
    let hulls = hulls_of(graph);
    let lanes = hulls.all().flat_map(|hull| hulls.planes(hull).lanes());
    lanes.filter(|(eight, lane)| eight.widened[*lane] != 0.0).count()
}

#[test]
fn planes_do_not_depend_on_which_solids_came_first() {
    let cells = Fracture::cuboid([1.0; 3]).with_pieces(150).build().unwrap().graph().clone();
    // The second wall's courses are too long to share a plane, and it has more shapes than are kept.
    let mut random = Random::new(1);
    for graph in [cells, bricks([2.0, 0.6, 0.2]), bricks([20.0, 2.2, 0.2])] {
        let [in_order, shuffled] = [(); 2].map(|()| turned(&graph));
        in_order.prepare_cover().unwrap();
        let (expected, actual) = (hulls_of(&in_order), hulls_of(&shuffled));
        let mut hulls = Vec::from_iter(actual.all());
        while !hulls.is_empty() {
            let hull = hulls.swap_remove(random.below(hulls.len()));
            assert_eq!(actual.planes(hull), expected.planes(hull));
        }
    }
}

#[test]
fn only_the_outer_faces_of_a_wall_are_widened() {
    // Three courses of five bricks and three of six, with two faces each, and the ends, top and bottom.
    let (wall, outer) = (bricks([1.0, 0.6, 0.1]), 2 * 33 + 2 * 6 + 5 + 6);
    assert_eq!([widened_faces(&wall), widened_faces(&turned(&wall))], [outer; 2]);
}

#[test]
fn a_line_prepares_only_the_solids_near_it_and_a_load_keeps_them() {
    let tower = bricks([2.0, 10.0, 1.0]);
    let mut world = World::new(Engine::new(Backend::Cpu).unwrap());
    let graph = world.add_graph(tower.clone()).unwrap();
    world.add_object(graph, Placement::IDENTITY).unwrap();
    let save = world.save().unwrap();
    let (eye, far) = ([0.1, 0.1, 9.0], [0.1, 0.1, -9.0]);
    assert!(world.evaluate(&[Query::shot(eye, far, 0.5)]).unwrap().shots()[0].stop.is_some());
    assert_eq!((hulls_of(&tower).prepared(), tower.solids().len()), (10, 10_500));

    world.load(&save).unwrap();
    assert!(world.cast_rays(&[Ray::new(eye, far)]).unwrap()[0].is_some());
    let loaded = world.scene().graph(graph).unwrap();
    assert!(std::ptr::eq(hulls_of(loaded), hulls_of(&tower)));
    assert_eq!(hulls_of(loaded).prepared(), 10);
}
