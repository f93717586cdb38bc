//! `stress`, and `simulate` under gravity.

use serde_json::{Value, json};

use super::{backends, run, succeed, write};

/// A cube of 2 kg that sticks out from an anchor, and whose bond can take a tension of 120.
fn bracket() -> Value {
    let bond = json!({"a": 0, "b": 1, "centroid": [0.5, 0, 0], "normal": [1, 0, 0], "area": 1});
    let graph = json!({"fragments": [[0, 0, 0], [1, 0, 0]], "bonds": [bond], "volumes": [1, 1], "anchors": [0]});
    json!({
        "version": 1, "gravity": [0, -10, 0], "material": {"density": 2, "tension": 60, "strength_scale": 2},
        "graphs": [graph], "objects": [{"graph": 0}, {"graph": 0, "anchors": []}],
    })
}

#[test]
fn stress_prints_every_bond_alike_on_every_backend() {
    let folder = tempfile::tempdir().unwrap();
    let level = write(folder.path(), bracket());
    let expected = "object,bond,fx,fy,fz,mx,my,mz,compression,tension,shear\n\
                    0,0,0,-20,0,0,0,-10,60,60,20\n1,0,0,0,0,0,0,0,0,0,0\n";
    for backend in backends() {
        assert_eq!(succeed(&["stress", &level, "--verify", "--backend", backend]), expected);
    }
    let worst = succeed(&["stress", &level, "--worst", "--backend", "cpu"]);
    assert!(worst.starts_with("object,bond,utilisation\n0,0,0.5"), "{worst}");
}

#[test]
fn a_level_that_cannot_be_solved_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (field, cause) in [("/gravity", "gravity"), ("/graphs/0/volumes", "no volumes")] {
        let mut level = bracket();
        *level.pointer_mut(field).unwrap() = Value::Null;
        let run = run(&["stress", &write(folder.path(), level), "--backend", "cpu"]);
        assert!(run.status == Some(2) && run.err.contains(cause), "{}", run.err);
    }
}

#[test]
fn simulate_breaks_a_bond_in_the_frame_that_overloads_it() {
    let (folder, mut level) = (tempfile::tempdir().unwrap(), bracket());
    let load =
        |down: i32| json!({"loads": [{"object": 0, "point": [1.5, 0, 0], "force": [0, -down, 0]}]});
    // Each frame is long enough for a load to reach its force.
    level["time_step"] = json!(0.25);
    level["frames"] = json!([{}, load(9), load(11)]);
    let out = succeed(&["simulate", &write(folder.path(), level), "--backend", "cpu"]);
    let second: Value = serde_json::from_str(out.lines().nth(1).unwrap()).unwrap();
    let expected = json!({"frame": 2, "event": "bond_overloaded", "object": 0, "bond": 0, "failure": "tension"});
    assert_eq!(second, expected);
}

#[test]
fn a_bad_time_step_or_friction_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (field, value, name) in [
        ("time_step", json!(0), "time_step"),
        ("time_step", json!(null), "time_step"),
        ("material", json!({"friction": -1}), "friction"),
    ] {
        let mut level = bracket();
        level[field] = value;
        let run = run(&["simulate", &write(folder.path(), level), "--backend", "cpu"]);
        assert!(run.status == Some(2) && run.err.contains(name), "{}", run.err);
    }
}

#[test]
fn the_safety_factor_of_a_bracket_is_its_strength_over_its_stress() {
    let folder = tempfile::tempdir().unwrap();
    let out =
        succeed(&["stress", &write(folder.path(), bracket()), "--safety", "--backend", "cpu"]);
    assert_eq!(out, "object,safety_factor\n0,2\n1,inf\n");
}
