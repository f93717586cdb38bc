//! The levels whose answers come from `bevy_carnage`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use shockfront::Engine;
use shockfront::level::Level;

/// Severity by (frame, query, object, bond).
pub type Table = BTreeMap<[usize; 4], f32>;

pub fn path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(file)
}

pub fn parse_csv(text: &str) -> Table {
    let rows: Vec<_> = (text.lines().skip(1))
        .map(|line| {
            let cells: Vec<&str> = line.split(',').collect();
            ([0, 1, 2, 3].map(|at| cells[at].parse().unwrap()), cells[4].parse().unwrap())
        })
        .collect();
    assert!(rows.is_sorted_by(|a, b| a.0 < b.0), "hits are repeated or out of order");
    rows.into_iter().collect()
}

pub fn answers(case: &str) -> Table {
    parse_csv(&std::fs::read_to_string(path(&format!("{case}.csv"))).unwrap())
}

pub fn run(engine: &mut Engine, case: &str) -> Table {
    let level = Level::load(path(&format!("{case}.json"))).unwrap();
    let scene = level.scene().unwrap();
    let mut table = Table::new();
    for (index, frame) in level.frames.iter().enumerate() {
        for hit in engine.evaluate(&scene, &frame.queries).unwrap().iter() {
            let key = [index, hit.query, hit.object.index(), hit.bond as usize];
            assert!(table.last_key_value().is_none_or(|(last, _)| *last < key), "out of order");
            table.insert(key, hit.severity);
        }
    }
    table
}

pub fn assert_gives_the_answers(engine: &mut Engine) {
    for case in ["baked", "ties", "coplanar"] {
        assert!(run(engine, case) == answers(case), "{case} on {}", engine.description());
    }
    // These answers came through another rotation formula, so they bound ours and are not its bits.
    let (expected, actual) = (answers("placed"), run(engine, "placed"));
    for key in expected.keys().chain(actual.keys()) {
        let [wanted, got] = [&expected, &actual].map(|table| table.get(key).unwrap_or(&0.0));
        assert!((wanted - got).abs() <= 1e-4, "placed {key:?}: {wanted} against {got}");
    }
}
