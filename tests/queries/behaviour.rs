//! Answers worked out by hand.

use shockfront::{Backend, Graph, Hits, Mismatch, ObjectId, Placement, Query, Scene};

use crate::support::scenes::{bonded, chain};
use crate::support::{assert_equal_to_reference, brute_force, engine};

fn alone(graph: Graph, placement: Placement) -> (Scene, ObjectId) {
    let mut scene = Scene::new();
    let graph = scene.add_graph(graph).unwrap();
    let object = scene.add_object(graph, placement).unwrap();
    (scene, object)
}

fn evaluate(scene: &Scene, queries: &[Query]) -> Hits {
    assert_equal_to_reference(&mut [engine(Backend::Cpu)], scene, queries);
    brute_force(scene, queries)
}

fn reached(scene: &Scene, query: Query) -> Vec<(u32, f32)> {
    evaluate(scene, &[query]).iter().map(|hit| (hit.bond, hit.severity)).collect()
}

#[test]
fn severity_falls_linearly_and_zero_is_no_hit() {
    let (scene, _) = alone(chain(8), Placement::IDENTITY);
    let blast = Query::radial([0.0; 3], 0.5, 4.5);
    assert_eq!(reached(&scene, blast), [(0, 1.0), (1, 0.75), (2, 0.5), (3, 0.25)]);
    assert_eq!(reached(&scene, blast.above(0.5)), [(0, 1.0), (1, 0.75), (2, 0.5)]);
}

#[test]
fn negative_and_crossed_radii_follow_the_formula() {
    let (scene, _) = alone(chain(8), Placement::IDENTITY);
    assert_eq!(reached(&scene, Query::radial([0.0; 3], 1.5, 0.1)), [(0, 1.0), (1, 1.0)]);
    assert_eq!(reached(&scene, Query::radial([0.0; 3], -2.5, 1.5)), [(0, 0.25)]);
    assert_eq!(reached(&scene, Query::radial([0.5, 0.0, 0.0], -2.0, -1.0)), []);
}

#[test]
fn a_query_is_moved_into_the_space_of_the_object() {
    let half_turn = Placement::at([10.0, 0.0, 0.0]).with_rotation([0.0, 3.0, 0.0, 0.0]);
    let (scene, _) = alone(chain(8), half_turn.with_scale(2.0));
    assert_eq!(
        reached(&scene, Query::radial([5.0, 0.0, 0.0], 0.0, 4.0)),
        [(1, 0.5), (2, 1.0), (3, 0.5)]
    );
}

#[test]
fn the_largest_radius_reaches_a_shrunken_object() {
    let (scene, _) = alone(chain(3), Placement::IDENTITY.with_scale(0.25));
    assert_eq!(reached(&scene, Query::radial([9.0; 3], f32::MAX, f32::MAX)), [(0, 1.0), (1, 1.0)]);
}

#[test]
fn a_directional_query_spares_bonds_that_are_edge_on_and_needs_a_direction() {
    let corner = bonded(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], [(0, 1), (0, 2)]);
    let (scene, _) = alone(corner, Placement::IDENTITY);
    assert_eq!(
        reached(&scene, Query::directional([0.0; 3], [0.0, -4.0, 0.0], 1.0, 2.0)),
        [(1, 1.0)]
    );
    assert_eq!(reached(&scene, Query::directional([0.0; 3], [0.0; 3], 1.0, 2.0)), []);
}

#[test]
fn a_spread_follows_bonds_and_does_not_jump_a_gap() {
    let horseshoe = vec![[0.0; 3], [4.0, 0.0, 0.0], [4.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let (scene, object) = alone(bonded(horseshoe, [(0, 1), (1, 2), (2, 3)]), Placement::IDENTITY);
    let from_afar = Query::spread(object, [-500.0, -1.0, 0.0], 0.0, 8.0);
    assert_eq!(reached(&scene, from_afar), [(0, 0.75), (1, 0.4375), (2, 0.125)]);
}

#[test]
fn a_quad_hits_a_bond_on_its_diagonal_once() {
    let (scene, _) = alone(chain(3), Placement::IDENTITY);
    let [a, b, c, d] =
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[y, z]| [1.5, y, z]);
    let halves = [Query::swept_triangle([a, b, c]), Query::swept_triangle([a, c, d])];
    assert_eq!(evaluate(&scene, &halves).len(), 2);
    assert_eq!(reached(&scene, Query::swept_quad([a, b, c, d])), [(1, 1.0)]);
}

#[test]
fn a_named_object_and_a_layer_mask_narrow_a_query() {
    let (mut scene, first) = alone(chain(2), Placement::IDENTITY);
    let second = scene.add_object(scene.graph_of(first).unwrap(), Placement::IDENTITY).unwrap();
    scene.set_layers(second, 0b110).unwrap();
    let blast = Query::radial([0.0; 3], 1.0, 2.0);
    let queries = [
        blast,
        blast.on_object(first),
        blast.on_layers(0b100),
        blast.on_object(first).on_layers(2),
    ];
    let touched: Vec<_> =
        evaluate(&scene, &queries).iter().map(|hit| (hit.query, hit.object)).collect();
    assert_eq!(touched, [(0, first), (0, second), (1, first), (2, second)]);
}

#[test]
fn a_reach_answers_for_one_query_on_one_object() {
    let (scene, object) = alone(chain(8), Placement::IDENTITY);
    let hits = evaluate(
        &scene,
        &[Query::radial([4.0, 0.0, 0.0], 0.5, 2.5), Query::radial([99.0; 3], 0.0, 1.0)],
    );
    let reach = hits.reach(0, object);
    assert_eq!(reach.iter().collect::<Vec<_>>(), [(2, 0.5), (3, 1.0), (4, 1.0), (5, 0.5)]);
    assert_eq!((reach.len(), reach.severity(5), reach.severity(6)), (4, 0.5, 0.0));
    assert_eq!(reach.above(1.0).collect::<Vec<_>>(), [3, 4]);
    assert_eq!(reach.strongest(), Some((3, 1.0)));
    assert!(hits.reach(1, object).is_empty() && hits.reach(1, object).strongest().is_none());
}

#[test]
fn empty_graphs_scenes_and_batches_are_valid() {
    let blast = Query::radial([0.0; 3], 1.0, 2.0);
    assert!(evaluate(&Scene::new(), &[blast]).is_empty());
    let (scene, object) = alone(chain(0), Placement::IDENTITY);
    assert!(evaluate(&scene, &[blast, Query::spread(object, [0.0; 3], 1.0, 2.0)]).is_empty());
    assert!(evaluate(&alone(chain(2), Placement::IDENTITY).0, &[]).is_empty());
}

#[test]
fn a_mismatch_names_the_first_difference_and_both_values() {
    let (scene, _) = alone(chain(8), Placement::IDENTITY);
    let blast = Query::radial([0.0; 3], 0.5, 4.5);
    let [all, strong, wider] = [blast, blast.above(0.5), Query::radial([0.0; 3], 0.5, 8.5)]
        .map(|query| evaluate(&scene, &[query]));
    let describe = |expected, actual| Mismatch::between(expected, actual).map(|m| m.to_string());
    assert_eq!(describe(&all, &all), None);
    assert_eq!(
        describe(&all, &wider).unwrap(),
        "query 0, object 0, bond 1: the reference gives 0.75 (0x3f400000), the backend gave 0.875 (0x3f600000)"
    );
    let (lost, extra) =
        (Mismatch::between(&all, &strong).unwrap(), Mismatch::between(&strong, &all).unwrap());
    assert_eq!((lost.element, lost.expected, lost.actual), (extra.element, 0.25, 0.0));
    assert_eq!((extra.expected, extra.actual), (0.0, 0.25));
    assert_eq!(extra.element, shockfront::Element::Bond(3));
    assert_ne!(all.hash(), strong.hash());
}
