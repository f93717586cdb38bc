//! The binary, run as a user runs it.

#[path = "cli/bench.rs"]
mod bench;
#[path = "cli/cover.rs"]
mod cover;
#[path = "cli/notes.rs"]
mod notes;
#[path = "cli/numbering.rs"]
mod numbering;
#[cfg(unix)]
#[path = "cli/outputs.rs"]
mod outputs;
#[path = "cli/rubble.rs"]
mod rubble;
#[path = "cli/stress.rs"]
mod stress;
#[path = "cli/stress_pictures.rs"]
mod stress_pictures;
mod support;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use support::cases;

const BINARY: &str = env!("CARGO_BIN_EXE_shockfront");

struct Run {
    status: Option<i32>,
    out: String,
    err: String,
}

fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code(), out, err }
}

fn run(args: &[&str]) -> Run {
    finish(Command::new(BINARY).args(args))
}

fn succeed(args: &[&str]) -> String {
    let run = run(args);
    assert_eq!(run.status, Some(0), "{args:?}: {}", run.err);
    run.out
}

fn without_adapters(args: &[&str]) -> Run {
    finish(Command::new(BINARY).args(args).env("WGPU_ADAPTER_NAME", "no such adapter"))
}

fn case(name: &str) -> String {
    cases::path(name).display().to_string()
}

fn write(folder: &Path, level: impl ToString) -> String {
    let path = folder.join("level.json");
    std::fs::write(&path, level.to_string()).unwrap();
    path.display().to_string()
}

fn edited(folder: &Path, name: &str, edit: impl FnOnce(&mut Value)) -> String {
    let mut level: Value = serde_json::from_slice(&std::fs::read(case(name)).unwrap()).unwrap();
    edit(&mut level);
    write(folder, level)
}

fn backends() -> Vec<&'static str> {
    let probe = run(&["run", &case("coplanar.json"), "--backend", "gpu"]);
    if !probe.err.contains("unavailable") {
        return vec!["reference", "cpu", "auto", "gpu"];
    }
    assert!(std::env::var_os("SHOCKFRONT_REQUIRE_GPU").is_none(), "{}", probe.err);
    // Written past the test harness, which would hide it.
    _ = write!(std::io::stderr(), "SKIPPED the gpu backend: {}", probe.err);
    vec!["reference", "cpu", "auto"]
}

#[test]
fn run_prints_the_answers_of_the_cases_byte_for_byte_on_every_backend() {
    let placed = succeed(&["run", &case("placed.json"), "--backend", "reference"]);
    for backend in backends() {
        let hits = |name: &str| succeed(&["run", &case(name), "--backend", backend, "--verify"]);
        for name in ["baked", "ties", "coplanar"] {
            let expected = std::fs::read_to_string(case(&format!("{name}.csv"))).unwrap();
            assert!(
                hits(&format!("{name}.json")).lines().eq(expected.lines()),
                "{name} on {backend}"
            );
        }
        assert!(hits("placed.json") == placed, "{backend}");
    }
}

#[test]
fn above_keeps_exactly_the_hits_that_reach_it() {
    let mut expected = cases::answers("ties");
    expected.retain(|_, severity| *severity >= 0.5);
    assert!(expected.values().any(|&severity| severity == 0.5));
    let actual = succeed(&["run", &case("ties.json"), "--above", "0.5", "--threads", "2"]);
    assert_eq!(cases::parse_csv(&actual), expected);
}

#[test]
fn islands_equal_those_of_bevy_carnage() {
    let actual = succeed(&["islands", &case("baked.json"), "--above", "0.5"]);
    assert_eq!(actual.trim(), std::fs::read_to_string(case("baked.islands.json")).unwrap().trim());
}

#[test]
fn simulate_prints_the_same_bytes_on_every_backend() {
    let folder = tempfile::tempdir().unwrap();
    let level = edited(folder.path(), "placed.json", |level| {
        level["material"] = json!({"toughness": 1.5, "threshold": 0.1});
        level["graphs"][1]["material"] = json!({"toughness_per_area": 8});
        level["objects"][0]["material"] = json!({"toughness": 0.5});
        level["frames"][0]["queries"][0]["damage"] = json!(3);
    });
    let outputs: Vec<_> = backends()
        .iter()
        .map(|backend| succeed(&["simulate", &level, "--backend", backend, "--verify"]))
        .collect();
    assert!(outputs[0].matches("object_split").count() > 3);
    assert!(outputs.iter().all(|output| *output == outputs[0]));
}

#[test]
fn simulate_spells_each_event_as_documented() {
    let bond = |a: u32| json!({"a": a, "b": a + 1, "centroid": [a as f32 + 0.5, 0, 0], "normal": [1, 0, 0], "area": 1});
    let blast = |damage: u32| json!({"kind": "radial", "center": [0.5, 0, 0], "min_radius": 0.1, "max_radius": 0.2, "damage": damage});
    let folder = tempfile::tempdir().unwrap();
    let level = write(
        folder.path(),
        json!({
            "version": 1,
            "material": {"toughness": 10, "max_force": 5},
            "graphs": [{"fragments": [[0, 0, 0], [1, 0, 0], [2, 0, 0]], "bonds": [bond(0), bond(1)], "volumes": [2, 1, 1]}],
            "objects": [{"graph": 0, "anchors": [0, 1, 2]}],
            "frames": [{"queries": [blast(3)]}, {"queries": [blast(20)], "forces": [{"object": 0, "bond": 1, "force": 6}]}],
        }),
    );
    let output = succeed(&["simulate", &level]);
    let lines: Vec<&str> = output.lines().collect();
    assert_eq!(lines[0], r#"{"frame":1,"event":"bond_broken","object":0,"bond":0}"#);
    assert_eq!(lines[1], r#"{"frame":1,"event":"joint_broken","object":0,"bond":1,"force":6.0}"#);
    let split: Value = serde_json::from_str(lines[2]).unwrap();
    let piece = json!({"object": 1, "fragments": [1], "anchored": true, "mass": 1.0,
        "center_of_mass": [1.0, 0.0, 0.0], "burst_velocity": [0.0, 0.0, 0.0]});
    assert_eq!((&split["event"], &split["pieces"][0]), (&json!("object_split"), &piece));
    assert!(lines[3].starts_with(r#"{"state_hash":""#) && lines.len() == 4);
}

#[test]
fn moves_take_effect_before_their_frame() {
    let folder = tempfile::tempdir().unwrap();
    let level = edited(folder.path(), "ties.json", |level| {
        let queries =
            json!([{"kind": "radial", "center": [0, 0, 0], "min_radius": 1, "max_radius": 2}]);
        let away = json!([{"object": 0, "translation": [900, 0, 0]}]);
        level["objects"] = json!([{"graph": 0}]);
        level["frames"] = json!([{"queries": queries}, {"moves": away, "queries": queries}]);
    });
    let hits = cases::parse_csv(&succeed(&["run", &level]));
    assert!(hits.keys().any(|key| key[..2] == [0, 0]) && hits.keys().all(|key| key[0] == 0));
}

#[test]
fn the_demo_runs_with_no_arguments_and_no_adapter() {
    let demo = without_adapters(&[]);
    assert_eq!(demo.status, Some(0), "{}", demo.err);
    // A driver may write to standard error first.
    assert!(demo.err.lines().any(|line| line.starts_with("backend: cpu")), "{}", demo.err);
    assert!(
        demo.out.contains("10,000 pre-fractured") && demo.out.contains("equal the plain reference")
    );
    let count = |label: &str| -> usize {
        let (_, rest) = demo.out.split_once(label).unwrap();
        rest.split_whitespace().next().unwrap().replace(',', "").parse().unwrap()
    };
    assert!((1..count("in range")).contains(&count("in cover")), "{}", demo.out);
    assert!(count("gave way") > 0 && count("fell    ") > 3000, "{}", demo.out);
}

#[test]
fn a_missing_gpu_fails_only_where_it_was_asked_for() {
    let refused = without_adapters(&["run", &case("ties.json"), "--backend", "gpu"]);
    assert_eq!((refused.status, refused.out.as_str()), (Some(1), ""));
    assert!(refused.err.contains("unavailable"), "{}", refused.err);
    let devices = without_adapters(&["devices"]);
    assert!(devices.status == Some(0) && devices.out.contains("No graphics adapter"));
}

#[test]
fn the_report_has_every_section() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.md");
    succeed(&["report", file.to_str().unwrap(), "--quick", "--seconds", "0"]);
    let report = std::fs::read_to_string(file).unwrap();
    for wanted in ["## Devices", "city: ", "hits equal the reference", "## Timings", "barrage/4"] {
        assert!(report.contains(wanted), "{wanted} is missing from {report}");
    }
    let (_, steps) = report.split_once("## Steps").unwrap();
    assert!(steps.contains("pieces") && steps.contains("skirmish"), "{steps}");
    assert!(report.contains("state after a collapse"), "{report}");
    for (section, level) in [("## Cover", "district"), ("## Stress", "demolition")] {
        let (_, rest) = report.split_once(section).unwrap();
        for backend in backends().into_iter().filter(|name| ["cpu", "gpu"].contains(name)) {
            let mut rows = rest.split("##").next().unwrap().lines();
            assert!(rows.any(|row| row.starts_with(level) && row.contains(backend)), "{rest}");
        }
    }
}

#[test]
fn bad_input_exits_with_2_names_the_cause_and_prints_no_data() {
    let folder = tempfile::tempdir().unwrap();
    let level =
        edited(folder.path(), "ties.json", |level| level["objects"][0]["scale"] = json!(-1));
    let ties = case("ties.json");
    for (args, cause) in [
        (&["run", &level][..], "level.json: object 0: scale: -1 is not above zero"),
        (&["simulate", "missing.json"], "missing.json: "),
        (&["bench", "citty"], "citty: "),
        (&["run", &ties, "--above", "nan"], "expected a finite number"),
        (&["run", &ties, "--backend", "cuda"], "invalid value 'cuda'"),
        (
            &["run", &ties, "--limit", "bonds=3"],
            "over the `bonds` limit of 3; raise it with --limit bonds=N",
        ),
    ] {
        let run = run(args);
        assert_eq!((run.status, run.out.as_str()), (Some(2), ""), "{args:?}");
        assert!(run.err.contains(cause), "{}", run.err);
    }
}

#[test]
fn output_into_a_closed_pipe_ends_quietly() {
    let mut command = Command::new(BINARY);
    command.args(["run", &case("placed.json"), "--backend", "cpu"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut header = String::new();
    BufReader::with_capacity(64, child.stdout.take().unwrap()).read_line(&mut header).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(header, "frame,query,object,bond,severity\n");
    assert!(output.status.success());
    assert_eq!(String::from_utf8(output.stderr).unwrap().lines().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn levels_past_a_default_limit_are_refused_within_2_gb() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |level: &str| {
        let script = r#"ulimit -v 2000000 && exec "$0" run "$1" --backend cpu --threads 2"#;
        let run = finish(Command::new("sh").args(["-c", script, BINARY, level]));
        assert_eq!(run.status, Some(2), "{}", run.err);
        run.err
    };
    let many = |entry: &str, count| vec![entry; count].join(",");
    let crowd = |bonds: u32, blasts| {
        let graph = shockfront::level::graph_to_json("", &support::scenes::chain(bonds + 1));
        let blast = r#"{"kind":"radial","center":[0,0,0],"min_radius":1e6,"max_radius":1e6}"#;
        let (objects, queries) = (many(r#"{"graph":0}"#, 10_000), many(blast, blasts));
        format!(r#""graphs":[{graph}],"objects":[{objects}],"frames":[{{"queries":[{queries}]}}]"#)
    };
    for (fields, limit) in [
        (format!(r#""graphs":{}"#, "[".repeat(1_000_000)), "nesting"),
        (format!(r#""objects":[{}]"#, many("{}", 2_000_001)), "objects"),
        (format!(r#""graphs":[{{"bonds":[{}]}}]"#, many("0", 4_000_001)), "bonds"),
        (format!(r#""frames":[{{"queries":[{}]}}]"#, many("0", 1_000_001)), "queries"),
        (crowd(1, 801), "pairs"),
        (crowd(1000, 11), "hits"),
    ] {
        let error = refusal(&write(folder.path(), format!(r#"{{"version":1,{fields}}}"#)));
        assert!(error.contains(&format!("over the `{limit}` limit")), "{error}");
    }
    assert!(refusal("/dev/zero").contains("over the `file_bytes` limit"));
}
