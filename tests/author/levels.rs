use serde_json::{Value, json};
use shockfront::level::Level;
use shockfront::{Limits, Result};

use crate::common::*;
use crate::model::Model;

/// Loads a level of these graphs from a folder that has `props/pair.glb`.
fn load(graphs: Value, limits: Limits) -> Result<Level> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.json");
    std::fs::create_dir(folder.path().join("props")).unwrap();
    std::fs::write(folder.path().join("props/pair.glb"), Model::pair().glb()).unwrap();
    std::fs::write(&path, json!({"version": 1, "graphs": graphs}).to_string()).unwrap();
    Level::load_with_limits(path, limits)
}

#[test]
fn a_level_names_a_model_relative_to_itself() {
    let graphs = json!([
        {"model": "props/pair.glb"},
        {"model": "props/pair.glb", "scale": [1, 2, 3], "anchors": [1]},
        {"model": "props/pair.glb", "gap": 0.001},
    ]);
    let Level { graphs, warnings, .. } = load(graphs, Limits::default()).unwrap();
    assert_eq!(graphs[0].graph, Model::pair().import().unwrap().graph);
    assert_eq!((graphs[1].graph.bonds()[0].area, graphs[1].graph.anchors()), (6.0, &[1][..]));
    assert_eq!(graphs[2].graph.bonds(), []);
    assert!(
        matches!(&warnings[..], [only] if only.contains("pair.glb: the pieces form 2 islands"))
    );
}

#[test]
fn bad_model_entries_are_refused() {
    for (graph, words) in [
        (json!({"model": "lost.glb"}), "lost.glb"),
        (json!({"model": "props"}), "not a regular file"),
        (json!({"model": "props/pair.glb", "bonds": []}), "graph 0: fields"),
        (json!({"fragments": []}), "`bonds`"),
        (json!({"fragments": [], "bonds": [], "gap": 1}), "graph 0: fields"),
        (json!({"fragments": [], "bonds": [], "scale": [1, 0, 1]}), "graph 0: scale"),
    ] {
        assert_refused(load(json!([graph]), Limits::default()), words);
    }
    let in_memory = Level::from_json(r#"{"version": 1, "graphs": [{"model": "pair.glb"}]}"#);
    assert_refused(in_memory, "loaded from a file");
}

#[test]
fn models_count_towards_the_limits() {
    let (model, mut limits) = (json!({"model": "props/pair.glb"}), Limits::default());
    limits.fragments = 3;
    assert_eq!(load(json!([model]), limits).unwrap().graphs.len(), 1);
    assert_refused(load(json!([model, model]), limits), "`fragments` limit");
}
