//! The `bench` command.

use serde_json::{Value, json};

use crate::support::cases;
use crate::{backends, case, edited, succeed};

#[test]
fn bench_reports_the_same_hits_and_hash_for_each_backend() {
    let bench = |more: &[&str]| {
        succeed(&[&["bench", &case("baked.json"), "--seconds", "0"], more].concat())
    };
    let one: Value = serde_json::from_str(&bench(&["--json", "--backend", "cpu"])).unwrap();
    let frames = shockfront::level::Level::load(case("baked.json")).unwrap().frames.len();
    assert_eq!(one["hits"], cases::answers("baked").len() / frames);
    assert!(one["frame_ms"].is_f64() && one["best_frame_ms"].is_f64());
    let (table, hash) = (bench(&[]), one["hash"].as_str().unwrap());
    for backend in backends().into_iter().filter(|&backend| backend != "auto") {
        assert!(table.lines().any(|row| row.contains(backend) && row.ends_with(hash)), "{table}");
    }
}

#[test]
fn bench_steps_every_pass_from_the_unbroken_level_and_ends_as_simulate_does() {
    let folder = tempfile::tempdir().unwrap();
    let level = edited(folder.path(), "placed.json", |level| {
        level["material"] = json!({"toughness": 1.5, "max_force": 5});
        level["frames"][0]["forces"] = json!([{"object": 1, "bond": 0, "force": 6}]);
        level["frames"][0]["moves"] = json!([{"object": 0, "translation": [1, 0, 0]}]);
    });
    let frames = shockfront::level::Level::load(&level).unwrap().frames.len();
    let simulated = succeed(&["simulate", &level]);
    let end: Value = serde_json::from_str(simulated.lines().last().unwrap()).unwrap();
    let [breaks, pieces] = ["_broken", "fragments"].map(|word| simulated.matches(word).count());
    assert!(breaks > frames && pieces > frames);

    let bench = |more: &[&str]| succeed(&[&["bench", &level, "--step"], more].concat());
    for backend in backends() {
        let row = bench(&["--json", "--backend", backend, "--seconds", "0.05"]);
        let row: Value = serde_json::from_str(&row).unwrap();
        assert_eq!(row["hash"], end["state_hash"], "{backend}");
        assert!(row["breaks"] == breaks / frames && row["pieces"] == pieces / frames, "{row}");
        assert!(row["hits"].as_u64() > Some(0) && row["frame_ms"].is_f64(), "{row}");
    }
    let table = bench(&["--seconds", "0"]);
    assert!(table.contains("breaks") && table.contains(end["state_hash"].as_str().unwrap()));
}

#[test]
fn a_generated_level_breaks_when_it_is_stepped() {
    let args = ["bench", "skirmish", "--json", "--backend", "cpu", "--seconds", "0"];
    let row = |more| serde_json::from_str::<Value>(&succeed(&[&args[..], more].concat())).unwrap();
    assert!(row(&["--step"])["pieces"].as_u64() > Some(0));
    assert_eq!(row(&[]).get("pieces"), None);
}

#[test]
fn steps_have_a_host_time_and_those_on_the_gpu_a_ceiling() {
    for backend in backends().into_iter().filter(|&backend| backend != "reference") {
        let args =
            ["bench", "skirmish", "--step", "--json", "--seconds", "0", "--backend", backend];
        let row: Value = serde_json::from_str(&succeed(&args)).unwrap();
        assert!(row["host_ms"].is_f64(), "{row}");
        assert_eq!(row["ceiling"].is_f64(), backend == "gpu", "{row}");
    }
}

#[test]
fn a_level_that_is_written_out_is_the_same_work() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("written.json").display().to_string();
    let loaded = edited(folder.path(), "placed.json", |level| {
        level["gravity"] = json!([0, -1, 0]);
        level["graphs"][0]["material"] = json!({"toughness": 1.5, "max_force": 5});
        level["objects"][1]["bond_materials"] =
            json!([{"bond": 1, "material": {"toughness": 0.1}}]);
        level["frames"][0]["forces"] = json!([{"object": 1, "bond": 0, "force": 6}]);
        level["frames"][0]["moves"] = json!([{"object": 0, "translation": [1, 0, 0]}]);
    });
    for level in ["skirmish", &loaded] {
        let hash = |more: &[&str]| {
            let args = ["bench", "--step", "--json", "--backend", "cpu", "--seconds", "0"];
            let row: Value = serde_json::from_str(&succeed(&[&args, more].concat())).unwrap();
            row["hash"].clone()
        };
        succeed(&["bench", level, "--step", "--min-fragments", "2", "--write", &file]);
        assert_eq!(hash(&[&file]), hash(&[level, "--min-fragments", "2"]));
        assert_ne!(hash(&[&file]), hash(&[level]));
    }
}
