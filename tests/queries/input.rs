//! Bad input gets an error that names it, and changes nothing.

use shockfront::{Backend, Bond, Error, Graph, Limits, Placement, Query, Region, Scene};

use crate::support::scenes::chain;
use crate::support::{cpu_engines, engine};

#[test]
fn a_bad_bond_is_named_with_its_cause() {
    let good = chain(2).bonds()[0];
    for (bond, message) in [
        (Bond { b: 2, ..good }, "fragment 2: it does not exist: the graph has 2 fragments"),
        (Bond { b: 0, ..good }, "fragment 0: it is bonded to itself"),
        (Bond { normal: [0.0, 2.0, 0.0], ..good }, "normal: its length is 2, not 1"),
        (Bond { normal: [f32::NAN; 3], ..good }, "normal: NaN is not a finite number"),
        (Bond { centroid: [f32::INFINITY; 3], ..good }, "centroid: inf is not a finite number"),
        (Bond { area: -1.0, ..good }, "area: -1 is negative"),
    ] {
        let error = Graph::new([[0.0; 3]; 2], [good, bond]).unwrap_err();
        assert_eq!(error.to_string(), format!("bond 1: {message}"));
    }
}

#[test]
fn bad_fragment_data_is_named() {
    let errors = [
        Graph::new([[0.0; 3], [f32::NAN; 3]], []),
        chain(2).with_volumes([1.0]),
        chain(2).with_volumes([1.0, -1.0]),
        chain(2).with_anchors([0, 2]),
        chain(2).with_names([]),
    ];
    let items =
        ["fragment 1: centre", "volumes", "fragment 1: volume", "anchors: fragment 2", "names"];
    for (error, wanted) in errors.into_iter().zip(items) {
        assert!(matches!(error, Err(Error::Invalid { item, .. }) if item == wanted), "{wanted}");
    }
}

#[test]
fn a_bad_placement_leaves_the_scene_unchanged() {
    let mut scene = Scene::new();
    let graph = scene.add_graph(chain(2)).unwrap();
    let start = Placement::at([1.0, 2.0, 3.0]);
    let object = scene.add_object(graph, start).unwrap();
    for (placement, field) in [
        (start.with_scale(0.0), "scale"),
        (start.with_scale(-1.0), "scale"),
        (start.with_scale(f32::INFINITY), "scale"),
        (start.with_rotation([0.0; 4]), "rotation"),
        (start.with_rotation([f32::NAN; 4]), "rotation"),
        (Placement::at([f32::NAN; 3]), "translation"),
    ] {
        assert!(scene.add_object(graph, placement).unwrap_err().to_string().starts_with(field));
        let error = scene.move_object(object, placement).unwrap_err().to_string();
        assert!(error.starts_with(&format!("object 0: {field}")), "{error}");
        assert_eq!((scene.object_count(), scene.placement(object)), (1, Ok(start)));
    }
}

#[test]
fn a_quaternion_is_normalised_once() {
    let mut scene = Scene::new();
    let graph = scene.add_graph(chain(2)).unwrap();
    for part in [0.707, 1e-30, 1e30] {
        let typed = Placement::IDENTITY.with_rotation([0.0, part, 0.0, part]);
        let object = scene.add_object(graph, typed).unwrap();
        let stored = scene.placement(object).unwrap();
        assert_eq!(stored.rotation, [0.0, 0.5_f32.sqrt(), 0.0, 0.5_f32.sqrt()]);
        scene.move_object(object, stored).unwrap();
        assert_eq!(scene.placement(object), Ok(stored));
    }
}

#[test]
fn a_stale_handle_is_an_error_even_after_its_slot_is_reused() {
    let mut scene = Scene::new();
    let graph = scene.add_graph(chain(2)).unwrap();
    let old = scene.add_object(graph, Placement::IDENTITY).unwrap();
    assert_eq!(scene.remove_graph(graph), Err(Error::GraphInUse(graph, 1)));
    scene.remove_object(old).unwrap();
    let new = scene.add_object(graph, Placement::IDENTITY).unwrap();
    assert_eq!(new.index(), old.index());

    let stale = Err(Error::StaleObject(old));
    assert_eq!(scene.move_object(old, Placement::IDENTITY), stale);
    assert_eq!(scene.remove_object(old), stale);
    let query = Query::spread(old, [0.0; 3], 1.0, 2.0);
    assert_eq!(engine(Backend::Cpu).evaluate(&scene, &[query]).map(|_| ()), stale);

    scene.remove_object(new).unwrap();
    assert_eq!(scene.remove_graph(graph), Ok(chain(2)));
    scene.add_graph(chain(3)).unwrap();
    assert_eq!(scene.add_object(graph, Placement::IDENTITY), Err(Error::StaleGraph(graph)));
}

#[test]
fn a_bad_query_is_named_on_every_backend() {
    let good = Query::radial([0.0; 3], 1.0, 2.0);
    let Region::Radial { falloff, .. } = good.region else { unreachable!() };
    let nan = [f32::NAN; 3];
    for (query, item) in [
        (Query::radial(nan, 1.0, 2.0), "center"),
        (Query::radial([0.0; 3], 1.0, f32::INFINITY), "max_radius"),
        (Query::capsule([0.0; 3], nan, 1.0, 2.0), "b"),
        (Query::directional([0.0; 3], nan, 1.0, 2.0), "direction"),
        (Query::swept_triangle([[0.0; 3], [1.0; 3], nan]), "corners"),
        (Region::Spread { point: [0.0; 3], falloff, stop_at_broken: false }.into(), "object"),
        (good.above(f32::NAN), "above"),
        (good.with_damage(-1.0), "damage"),
    ] {
        for backend in [Backend::Cpu, Backend::Reference] {
            let error = engine(backend).evaluate(&Scene::new(), &[good, query]).unwrap_err();
            assert!(error.to_string().starts_with(&format!("query 1: {item}: ")), "{error}");
        }
    }
}

fn limited(set: impl Fn(&mut Limits)) -> Scene {
    let mut limits = Limits::default();
    set(&mut limits);
    Scene::with_limits(limits)
}

#[test]
fn a_scene_takes_up_to_its_limits_and_no_more() {
    let mut scene = limited(|l| (l.graphs, l.fragments, l.bonds, l.objects) = (2, 12, 9, 1));
    let graph = scene.add_graph(chain(10)).unwrap();
    assert_eq!(scene.add_graph(chain(3)), Err(Error::Limit { name: "fragments", limit: 12 }));
    assert_eq!(scene.add_graph(chain(2)), Err(Error::Limit { name: "bonds", limit: 9 }));
    scene.add_graph(chain(1)).unwrap();
    assert_eq!(scene.add_graph(chain(0)), Err(Error::Limit { name: "graphs", limit: 2 }));
    let object = scene.add_object(graph, Placement::IDENTITY).unwrap();
    let refused = scene.add_object(graph, Placement::IDENTITY);
    assert_eq!(refused, Err(Error::Limit { name: "objects", limit: 1 }));
    scene.remove_object(object).unwrap();
    scene.remove_graph(graph).unwrap();
    scene.add_graph(chain(10)).unwrap();
}

#[test]
fn a_frame_takes_up_to_its_limits_and_the_engine_recovers() {
    let blast = Query::radial([0.0; 3], 1e6, 1e6);
    let cases = [
        ("queries", 8, 8, limited(|limits| limits.queries = 8)),
        ("pairs", 8, 8, limited(|limits| limits.pairs = 8)),
        ("hits", 400_000, 8, limited(|limits| limits.hits = 400_000)),
        // Batches this large are planned on several threads.
        ("pairs", 100, 100, limited(|limits| limits.pairs = 100)),
        ("hits", 400_000, 100, limited(|limits| limits.hits = 400_000)),
    ];
    for (name, limit, queries, mut scene) in cases {
        let graph = scene.add_graph(chain(400_000 / queries as u32 + 1)).unwrap();
        scene.add_object(graph, Placement::IDENTITY).unwrap();
        for mut engine in cpu_engines() {
            let refused = engine.evaluate(&scene, &vec![blast; queries + 1]).unwrap_err();
            assert_eq!(refused, Error::Limit { name, limit });
            assert_eq!(engine.evaluate(&scene, &vec![blast; queries]).unwrap().len(), 400_000);
        }
    }
}
