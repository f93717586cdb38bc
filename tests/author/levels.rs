use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use shockfront::level::Level;
use shockfront::{Limits, Result};
use tempfile::TempDir;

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
        {"model": "props/pair.glb", "unit": 2, "up": "z", "split": "parts"},
    ]);
    let Level { graphs, warnings, .. } = load(graphs, Limits::default()).unwrap();
    assert_eq!(graphs[0].graph, Model::pair().import().unwrap().graph);
    assert_eq!((graphs[1].graph.bonds()[0].area, graphs[1].graph.anchors()), (6.0, &[1][..]));
    assert_eq!(graphs[2].graph.bonds(), []);
    assert_eq!(graphs[3].graph.fragments()[0], [1.0, 1.0, -1.0]);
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
        (json!({"model": "props/pair.glb", "split": "some"}), "graph 0: split"),
        (json!({"fragments": [], "bonds": [], "up": "z"}), "graph 0: fields"),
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

/// A folder with `pair.glb`, and a folder `level` in it whose `level.json` names `model`.
fn level_naming(model: impl Fn(&Path) -> String) -> (TempDir, PathBuf) {
    let outer = tempfile::tempdir().unwrap();
    let path = outer.path().join("level/level.json");
    std::fs::create_dir_all(outer.path().join("level/props")).unwrap();
    for copy in ["pair.glb", "level/props/pair.glb"] {
        std::fs::write(outer.path().join(copy), Model::pair().glb()).unwrap();
    }
    let level = json!({"version": 1, "graphs": [{"model": model(outer.path())}]});
    std::fs::write(&path, level.to_string()).unwrap();
    (outer, path)
}

#[test]
fn a_file_that_is_no_model_is_not_quoted() {
    let (outer, level) = level_naming(|_| "../other".into());
    for text in [
        r#""private 7531""#,
        "7531",
        "private 7531",
        r#"["private 7531"]"#,
        r#"{"scene": "private 7531"}"#,
        r#"{"asset": "private 7531"}"#,
        r#"{"asset": {"version": "private 7531"}}"#,
        r#"{"nodes": "private 7531", "asset": {"version": "5"}}"#,
    ] {
        std::fs::write(outer.path().join("other"), text).unwrap();
        let error = Level::load(&level).unwrap_err().to_string();
        let (_, cause) = error.split_once("other: file: it is").unwrap();
        assert!(!cause.contains("private") && !cause.contains("7531"), "{error}");
    }
}

#[test]
fn a_confined_level_names_only_files_inside_its_folder() {
    let absolute = |outer: &Path| outer.join("pair.glb").display().to_string();
    for (_outer, level) in [level_naming(|_| "../pair.glb".into()), level_naming(absolute)] {
        assert!(Level::load(&level).is_ok());
        assert_refused(Level::load_confined(&level, Limits::default()), "not a file inside");
    }
    for model in ["../missing.glb", "missing.glb", "../level/props/pair.glb"] {
        let (_outer, level) = level_naming(|_| model.into());
        assert_refused(Level::load_confined(&level, Limits::default()), "not a file inside");
    }
    let (_outer, level) = level_naming(|_| "./props/pair.glb".into());
    assert!(Level::load_confined(&level, Limits::default()).is_ok());
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_confined_level_out_of_its_folder() {
    use std::os::unix::fs::symlink;

    for (target, is_inside) in [("../pair.glb", false), ("props/pair.glb", true)] {
        let (outer, level) = level_naming(|_| "model".into());
        let [model, buffer] = ["level/model", "level/buffer"].map(|name| outer.path().join(name));
        let confined = || Level::load_confined(&level, Limits::default()).map(drop);
        symlink(target, &model).unwrap();
        assert_eq!((Level::load(&level).is_ok(), confined().is_ok()), (true, is_inside));

        std::fs::remove_file(&model).unwrap();
        symlink(target, buffer).unwrap();
        let buffers = json!([{"uri": "buffer", "byteLength": 4}]);
        let file = json!({"asset": {"version": "2.0"}, "buffers": buffers});
        std::fs::write(&model, file.to_string()).unwrap();
        // This model is refused either way, but for its empty scene only once its buffer is read.
        assert_refused(confined(), if is_inside { "no node" } else { "not a file inside" });
    }
}
