//! What an object's number means after the object has been crushed.

use serde_json::{Value, json};

use crate::{run, succeed, write};

/// Object 0 is crushed. Then a piece comes off object 1 and takes its slot, and then `later` happens.
fn level(later: Value) -> Value {
    let bond = json!({"a": 0, "b": 1, "centroid": [0.5, 0, 0], "normal": [1, 0, 0], "area": 1});
    json!({
        "version": 1,
        "material": {"toughness": 1, "crush": 1, "max_force": 1},
        "gravity": [0, 0, 0],
        "graphs": [{"fragments": [[0, 0, 0], [1, 0, 0]], "bonds": [bond], "volumes": [1, 1]}],
        "objects": [
            {"graph": 0},
            {"graph": 0, "translation": [50, 0, 0]},
            {"graph": 0, "translation": [90, 0, 0]},
        ],
        "frames": [{"queries": [blast(0.5, 1.0, true)]}, {"queries": [blast(50.5, 0.1, false)]}, later],
    })
}

fn blast(x: f32, radius: f32, crushes: bool) -> Value {
    json!({"kind": "radial", "center": [x, 0, 0], "min_radius": radius, "max_radius": radius,
           "damage": 5, "fragments": crushes})
}

fn simulate(level: &Value) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let out = succeed(&["simulate", &write(folder.path(), level), "--backend", "cpu", "--verify"]);
    out.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn a_piece_never_takes_the_number_of_a_crushed_object() {
    let queries = [blast(51.0, 0.1, true), blast(90.5, 0.1, false)];
    let lines = simulate(&level(json!({"queries": queries})));
    let numbers = |event: &str, pointer: &str| {
        let lines = lines.iter().filter(|line| line["event"] == event);
        Value::from_iter(lines.map(|line| line.pointer(pointer).unwrap().clone()))
    };
    assert_eq!(numbers("object_split", "/pieces/0/object"), json!([3, 4]));
    assert_eq!(numbers("fragment_crushed", "/object"), json!([0, 0, 3]));
}

#[test]
fn what_names_a_crushed_object_has_no_effect() {
    let miss = blast(900.0, 1.0, false);
    let shot = json!({"kind": "shot", "a": [0, 9, 0], "b": [1, 9, 0], "penetration": 1});
    let spread = json!({"kind": "spread", "object": 0, "point": [51, 0, 0], "min_radius": 9, "max_radius": 9});
    let mut aimed = blast(51.0, 99.0, true);
    aimed["object"] = 0.into();
    let naming = level(json!({
        "moves": [{"object": 0, "translation": [7, 0, 0]}],
        "forces": [{"object": 0, "bond": 0, "force": 9}],
        "loads": [{"object": 0, "point": [0, 0, 0], "force": [0, 9, 0]}],
        "queries": [spread, aimed, shot],
    }));
    let lines = simulate(&naming);
    assert_eq!(lines, simulate(&level(json!({"queries": [miss, miss, shot]}))));
    assert!(lines.iter().any(|line| line["query"] == 2));

    let folder = tempfile::tempdir().unwrap();
    let (file, picture) = (write(folder.path(), naming), folder.path().join("out.svg"));
    let picture = picture.to_str().unwrap();
    let view = run(&["view", &file, "--frame", "2", "--stress", "--backend", "cpu", "-o", picture]);
    assert!(view.status == Some(0) && view.err.contains("2 bonds broken"), "{}", view.err);
}
