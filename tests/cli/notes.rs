//! What commands say on standard error.

use serde_json::{Value, json};

use crate::{run, write};

/// Two fragments, a blast of severity 1 on their bond, and these fields on top.
fn pair_with(fields: &Value) -> Value {
    let bond = json!({"a": 0, "b": 1, "centroid": [0.5, 0, 0], "normal": [1, 0, 0], "area": 1});
    let mut level = json!({
        "version": 1,
        "material": {"toughness": 10},
        "graphs": [{"fragments": [[0, 0, 0], [1, 0, 0]], "bonds": [bond]}],
        "objects": [{"graph": 0}],
        "frames": [{"queries": [blast(1)]}],
    });
    level.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    level
}

fn blast(damage: u32) -> Value {
    json!({"kind": "radial", "center": [0, 0, 0], "min_radius": 1, "max_radius": 2, "damage": damage})
}

fn force(force: u32) -> Value {
    json!([{"object": 0, "bond": 0, "force": force}])
}

#[test]
fn simulate_says_why_nothing_broke() {
    let folder = tempfile::tempdir().unwrap();
    let notes = |fields: &Value| {
        let run = run(&["simulate", &write(folder.path(), pair_with(fields)), "--backend", "cpu"]);
        assert_eq!(run.status, Some(0), "{}", run.err);
        run.err
    };
    let unbreakable = json!([{"bond": 0, "material": {"unbreakable": true}}]);
    for (fields, cause) in [
        (json!({}), "no bond's damage reached its `toughness`"),
        (json!({"material": {}}), "bonds are unbreakable until a `material` sets"),
        (json!({"frames": []}), "the level has no query and no force"),
        (json!({"objects": [{"graph": 0, "translation": [9, 0, 0]}]}), "no query hits a bond"),
        (json!({"objects": [{"graph": 0, "bond_materials": unbreakable}]}), "the bonds that are"),
        (json!({"frames": [{"queries": [blast(0)]}]}), "the queries that hit breakable bonds"),
        (json!({"objects": [{"graph": 0, "material": {"threshold": 1}}]}), "no hit deals more"),
        (
            json!({"frames": [{"forces": force(5)}]}),
            "no force is above a `max_force` of its bond\n",
        ),
        (
            json!({"frames": [{"forces": force(5), "queries": [blast(9)]}]}),
            "no force is above a `max_force` of its bond, and no bond's damage",
        ),
    ] {
        let notes = notes(&fields);
        assert!(notes.contains(&format!("nothing broke; {cause}")), "{fields}: {notes}");
    }
    assert!(!notes(&json!({"frames": [{"queries": [blast(10)]}]})).contains("nothing broke"));
}

#[test]
fn view_counts_a_bond_that_a_force_snapped() {
    let folder = tempfile::tempdir().unwrap();
    let material = json!({"toughness": 10, "max_force": 4});
    let level = pair_with(&json!({"material": material, "frames": [{"forces": force(5)}]}));
    let picture = folder.path().join("out.svg").display().to_string();
    let run = run(&["view", &write(folder.path(), level), "--backend", "cpu", "-o", &picture]);
    assert!(run.err.contains("1 bond broken"), "{}", run.err);
}

#[test]
fn nothing_that_a_file_holds_reaches_the_terminal_raw() {
    let (folder, text) = (tempfile::tempdir().unwrap(), "\u{1b}[2J\u{9b}\r\nok");
    for (command, file) in [
        ("run", json!({"version": 1, text: 0})),
        ("run", json!({"version": 1, "graphs": [{"model": text}]})),
        ("import", json!({"cells": [{text: 0}]})),
    ] {
        let notes = run(&[command, &write(folder.path(), file)]).err;
        assert!(notes.contains(r"\u{1b}[2J\u{9b}\r\nok"), "{notes:?}");
        assert!(!notes.trim_end().contains(char::is_control), "{notes:?}");
    }
}
