//! Rubble in a level file.

use serde_json::{Value, json};

use crate::{run, succeed, write};

/// The second of two cubes is knocked off, 2 m over a slab.
fn level(rubble: Value) -> Value {
    let corners = |half: [f32; 3]| {
        Vec::from_iter(
            (0..8).map(|at| [0, 1, 2].map(|axis| half[axis] * [-1.0, 1.0][at >> axis & 1])),
        )
    };
    let bond = json!({"a": 0, "b": 1, "centroid": [0.5, 0, 0], "normal": [1, 0, 0], "area": 1});
    let blast = json!({"kind": "radial", "center": [0, 2, 0], "min_radius": 1, "max_radius": 1});
    let mut frames = vec![json!({}); 180];
    frames[0] = json!({"queries": [blast]});
    json!({
        "version": 1,
        "material": {"toughness": 1},
        "budget": {"min_fragments": 2},
        "rubble": rubble,
        "graphs": [
            {"fragments": [[0, 0, 0]], "bonds": [], "solids": [{"fragment": 0, "points": corners([9.0, 0.05, 9.0])}]},
            {"fragments": [[0, 0, 0], [1, 0, 0]], "bonds": [bond], "volumes": [0.008, 0.008]},
        ],
        "objects": [{"graph": 0}, {"graph": 1, "translation": [0, 2, 0]}],
        "frames": frames,
    })
}

#[test]
fn simulate_prints_the_rubble_before_the_state_hash() {
    let folder = tempfile::tempdir().unwrap();
    let [with, without] = [json!({}), json!(null)].map(|rubble| {
        let out = succeed(&["simulate", &write(folder.path(), level(rubble)), "--verify"]);
        Vec::<Value>::from_iter(out.lines().map(|line| line.parse().unwrap()))
    });
    let [events @ .., rubble, hash] = &with[..] else { panic!("{with:?}") };
    assert_eq!([events, std::slice::from_ref(hash)].concat(), without);
    let [piece] = &rubble["rubble"].as_array().unwrap()[..] else { panic!("{rubble}") };
    assert_eq!([&piece["object"], &piece["fragment"]], [1, 1]);
    assert_eq!((&piece["at_rest"], piece["rotation"].as_array().unwrap().len()), (&json!(true), 4));
    assert!((piece["position"][1].as_f64().unwrap() - 0.15).abs() < 0.005, "{piece}");
}

#[test]
fn bad_settings_of_rubble_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("capacity", json!(1e9)),
        ("capacity", json!(2.5)),
        ("cell", json!(-1)),
        ("friction", json!(null)),
        ("bounce", json!(0.5)),
    ];
    for (field, value) in cases {
        let refused = run(&["simulate", &write(folder.path(), level(json!({field: value})))]);
        assert!(refused.status == Some(2) && refused.err.contains(field), "{}", refused.err);
    }
}
