use std::io::Cursor;
use std::process::Command;

use serde_json::{Value, json};
use shockfront::Graph;
use shockfront::author::Fracture;
use shockfront::level::Level;
use tempfile::TempDir;

use crate::common::*;
use crate::formats::with_byte_order_marks;
use crate::model::Model;

/// The colours of full severity, of an untouched bond, and of the first loose island.
const STRONGEST: [u8; 3] = [0x4a, 0x0c, 0x6b];
const UNTOUCHED: [u8; 3] = [0xc9, 0xce, 0xd6];
const LOOSE: [u8; 3] = [0xee, 0x77, 0x33];

/// A folder to run commands in, which starts with `pair.glb`.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("pair.glb", Model::pair().glb());
        folder
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// Standard output and standard error of a command that must end with `status`.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> (String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shockfront"));
        let output = command.args(line.split(' ')).current_dir(&self.0).output().unwrap();
        let [out, notes] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}: {notes}");
        (out, notes)
    }

    #[track_caller]
    pub fn graph(&self, line: &str) -> Graph {
        let level = format!(r#"{{"version": 1, "graphs": [{}]}}"#, self.run(line, 0).0);
        Level::from_json(level).unwrap().graphs.remove(0).graph
    }

    /// Draws in both formats, and tells which of `colours` each shows above its key.
    #[track_caller]
    fn shows<const N: usize>(&self, arguments: &str, colours: [[u8; 3]; N]) -> [bool; N] {
        self.run(&format!("view {arguments} --backend cpu -o out.png"), 0);
        let mut png = png::Decoder::new(Cursor::new(self.read("out.png"))).read_info().unwrap();
        let mut pixels = vec![0; png.output_buffer_size().unwrap()];
        let frame = png.next_frame(&mut pixels).unwrap();
        pixels.truncate(pixels.len() - 30 * frame.line_size);
        let in_png = colours.map(|colour| pixels.as_chunks().0.contains(&colour));

        self.run(&format!("view {arguments} --backend cpu -o out.svg"), 0);
        let svg = String::from_utf8(self.read("out.svg")).unwrap();
        let marks: Vec<&str> = svg.lines().filter(|line| !line.contains(r#""10.0""#)).collect();
        let in_svg = colours.map(|[r, g, b]| {
            marks.iter().any(|mark| mark.contains(&format!("#{r:02x}{g:02x}{b:02x}")))
        });
        assert_eq!(in_png, in_svg);
        in_png
    }
}

#[test]
fn import_prints_a_graph_and_warns_on_standard_error() {
    let folder = Folder::new();
    assert_eq!(folder.graph("import pair.glb"), Model::pair().import().unwrap().graph);
    assert_eq!(folder.graph("import pair.glb --scale -1,2,3").bonds()[0].area, 6.0);
    let (_, notes) = folder.run("import pair.glb --gap 0.001", 0);
    for words in [r#"warning: the pieces form 2 islands: ["left"], ["right"]"#, "`import --gap "] {
        assert!(notes.contains(words), "{notes}");
    }
}

#[test]
fn import_reads_convex_cells() {
    let folder = Folder::new();
    let [a, b, c] = [0.0, 1.0, 2.002].map(|x| cube([x, 0.0, 0.0]));
    let with_faces = json!({"points": a.points(), "faces": a.faces()});
    let cells = json!({"cells": [with_faces, {"points": b.points()}, {"points": c.points()}]});
    folder.write("cells.json", format!("\u{feff}{cells}"));
    assert_eq!(pairs(&folder.graph("import cells.json")), [(0, 1)]);
    assert_eq!(pairs(&folder.graph("import cells.json --gap 0.003")), [(0, 1), (1, 2)]);
}

#[test]
fn a_face_of_a_cell_may_have_decimals_only_if_they_are_whole() {
    let (folder, cell) = (Folder::new(), cube([0.0; 3]));
    for (added, status) in [(0.0, 0), (0.5, 2), (-1.0, 2)] {
        let decimals = |face: &Vec<u32>| Vec::from_iter(face.iter().map(|&id| id as f32 + added));
        let faces = Vec::from_iter(cell.faces().iter().map(decimals));
        let cells = json!({"cells": [{"points": cell.points(), "faces": faces}]});
        folder.write("cells.json", cells.to_string());
        folder.run("import cells.json", status);
    }
}

#[test]
fn confine_keeps_a_level_to_its_folder() {
    let folder = Folder::new();
    std::fs::create_dir(folder.0.path().join("inner")).unwrap();
    folder.write("level.json", level(json!([])));
    folder.write("inner/level.json", level(json!([])).replace("pair.glb", "../pair.glb"));
    folder.run("run level.json --backend cpu --confine", 0);
    folder.run("run inner/level.json --backend cpu", 0);
    let (_, notes) = folder.run("run inner/level.json --backend cpu --confine", 2);
    assert!(notes.contains("../pair.glb: it is not a file inside the level's folder"), "{notes}");
}

#[test]
fn fracture_prints_the_graph_and_writes_its_pieces() {
    let folder = Folder::new();
    let recipe = Fracture::cuboid([2.0, 1.0, 0.5]).with_pieces(20).with_seed(5);
    let expected = recipe.with_cluster([-1.0, 0.0, 0.0], 0.8).build().unwrap();
    for file in ["wall.glb", "wall.gltf"] {
        let flags = "--box 4,2,1 --pieces 20 --seed 5 --cluster -1,0,0 --radius 0.8";
        assert_eq!(&folder.graph(&format!("fracture {flags} -o {file}")), expected.graph());
        assert_same_bonds(
            &folder.graph(&format!("import {file} --gap 0")),
            expected.graph(),
            1e-3,
            1e-3,
        );
    }
    let hull = folder.graph("fracture --hull pair.glb");
    assert_near([hull.volumes().unwrap().iter().sum()], [2.002], 1e-5);
    assert_eq!(folder.graph("fracture --box 2,1,1 --bricks 1,0.5,1").fragments().len(), 5);
}

fn level(frames: Value) -> String {
    let objects = json!([{"graph": 0}, {"graph": 0, "translation": [0, 3, 0]}]);
    json!({"version": 1, "graphs": [{"model": "pair.glb"}], "objects": objects, "frames": frames})
        .to_string()
}

#[test]
fn view_colours_bonds_by_severity_and_fragments_by_island() {
    let folder = Folder::new();
    let blast = |y| {
        let query =
            json!({"kind": "radial", "center": [1, y, 0], "min_radius": 1, "max_radius": 2});
        json!({"queries": [query]})
    };
    folder.write("level.json", level(json!([blast(9), blast(0), blast(9)])));
    let colours = [STRONGEST, UNTOUCHED, LOOSE];
    assert_eq!(folder.shows("level.json", colours), [false, true, false]);
    assert_eq!(folder.shows("level.json --frame 1", colours), [true, true, true]);
    assert_eq!(folder.shows("level.json --frame 1 --above 2", colours), [true, true, false]);
    assert_eq!(folder.shows("level.json --frame 1 --object 0", colours), [true, false, true]);
    assert_eq!(folder.shows("level.json --frame 2 --from top", colours), [false, true, true]);
}

#[test]
fn view_breaks_by_damage_and_follows_pieces_where_the_level_has_toughness() {
    let folder = Folder::new();
    let row: Vec<Value> = (0..5).map(|x| json!({"mesh": 0, "translation": [x, 0, 0]})).collect();
    folder.write("pair.glb", Model::of_cubes(row.into()).glb());
    let blast = |x| {
        let query = json!({"kind": "radial", "center": [x, 0.5, 0.5], "min_radius": 0.1,
                           "max_radius": 0.2, "damage": 6});
        json!({"queries": [query]})
    };
    let mut level: Value = level(json!([2, 2, 1, 1].map(blast))).parse().unwrap();
    level["material"] = json!({"toughness": 10});
    folder.write("level.json", level.to_string());
    for (frame, outcome) in [(0, "0 bonds"), (1, "1 bond"), (2, "1 bond"), (3, "2 bonds")] {
        let line = format!("view level.json --backend cpu --object 0 --frame {frame} -o out.svg");
        let (_, notes) = folder.run(&line, 0);
        assert!(notes.contains(&format!("{outcome} broken by damage")), "{notes}");
    }
}

#[test]
fn view_draws_models_graphs_and_empty_levels() {
    let folder = Folder::new();
    folder.write("apart.json", folder.run("import pair.glb --gap 0", 0).0);
    folder.write("empty.json", r#"{"version": 1}"#);
    for (input, has_loose_island) in
        [("pair.glb", false), ("apart.json", true), ("empty.json", false)]
    {
        assert_eq!(folder.shows(input, [LOOSE]), [has_loose_island], "{input}");
    }
}

#[test]
fn bad_input_ends_with_status_2_and_prints_no_data() {
    let folder = Folder::new();
    folder.write("graph.json", r#"{"fragments": [[0, 0]], "bonds": []}"#);
    folder.write("cut.glb", &Model::pair().glb()[..100]);
    folder.write("flat.json", r#"{"cells": [{"points": [[0, 0, 0]]}]}"#);
    folder.write("level.json", level(json!([])));
    for (line, words) in [
        ("import cut.glb", "cut.glb: file: it is truncated"),
        ("import lost.glb", "lost.glb"),
        ("import flat.json", "cells[0]"),
        ("import pair.glb --gap -1", "gap: -1"),
        ("fracture --pieces 0", "not 0"),
        ("fracture --box 1,2", "three numbers"),
        ("fracture -o pieces.obj", ".glb or .gltf"),
        ("view graph.json -o out.png", "graph.json: fragments[0]: invalid length 2"),
        ("view pair.glb -o out.jpg", ".png or .svg"),
        ("view pair.glb -o out.png --frame 1", "need a level"),
        ("view level.json -o out.png --frame 0", "has 0 frames"),
        ("view level.json -o out.png --object 2", "has 2 objects"),
    ] {
        let (out, notes) = folder.run(line, 2);
        assert!(out.is_empty() && notes.contains(words), "{line}: {notes}");
    }
}

#[test]
fn every_command_reads_a_file_or_says_what_kind_it_is() {
    let folder = Folder::new();
    let cells = [0.0, 1.0].map(|x| json!({"points": cube([x, 0.0, 0.0]).points()}));
    folder.write("cells.json", json!({"cells": cells}).to_string());
    folder.write("graph.json", folder.run("import pair.glb", 0).0);
    folder.write("level.json", level(json!([])));
    folder.write("wide.json", [b'{', 0, b'}', 0]);
    folder.run("view pair.glb -o picture.png", 0);
    folder.run("fracture --pieces 2 -o pieces.gltf", 0);
    folder.write("model.json", folder.read("pieces.gltf"));
    for name in ["pillar.fbx", "pillar.obj", "lfs_pointer.glb"] {
        folder.write(name, std::fs::read(path(name)).unwrap());
    }
    let (for_levels, for_models) = (&["run", "view"][..], &["import", "view", "fracture"][..]);
    for (name, kind, read_by) in [
        ("level.json", "a level", for_levels),
        ("graph.json", "a graph", &["view"]),
        ("cells.json", "a list of convex cells", &["import", "view"]),
        ("pair.glb", "a glTF model", for_models),
        ("model.json", "a glTF model", for_models),
        ("pillar.fbx", "an FBX model", for_models),
        ("pillar.obj", "an OBJ model", for_models),
        ("lfs_pointer.glb", "a Git LFS pointer", &[]),
        ("picture.png", "binary data", &[]),
        ("wide.json", "UTF-32, or UTF-16 with no byte-order mark", &[]),
    ] {
        let others = ["simulate", "stress", "islands --above 1", "bench"];
        let others = others.into_iter().filter(|_| name != "level.json");
        for command in others.chain(["run", "import", "view -o out.svg", "fracture --hull"]) {
            let line = format!("--backend cpu {command} {name}");
            let is_read = read_by.iter().any(|reader| command.starts_with(reader));
            let (_, notes) = folder.run(&line, if is_read { 0 } else { 2 });
            assert!(is_read || notes.contains(&format!("it is {kind}")), "{line}: {notes}");
        }
    }
    let (_, notes) = folder.run("stress pillar.fbx --limit file_bytes=9", 2);
    assert!(notes.contains("pillar.fbx: file: it is an FBX model, not a level"), "{notes}");
}

#[test]
fn graphs_and_cells_are_read_from_utf_16() {
    let folder = Folder::new();
    let cells = [0.0, 1.0].map(|x| json!({"points": cube([x, 0.0, 0.0]).points()}));
    let [_, cells, _] = with_byte_order_marks(&json!({"cells": cells}).to_string());
    folder.write("cells.json", cells);
    for graph in with_byte_order_marks(&folder.run("import cells.json", 0).0) {
        folder.write("graph.json", graph);
        let (_, notes) = folder.run("view graph.json -o out.svg", 0);
        assert!(notes.contains("2 fragments, 1 bond, 1 island"), "{notes}");
    }
}

#[test]
fn import_takes_every_option_and_writes_the_pieces() {
    let folder = Folder::new();
    folder.write("joined.glb", std::fs::read(path("joined.glb")).unwrap());
    assert_eq!(folder.graph("import joined.glb --split none").fragments().len(), 1);
    assert_eq!(folder.graph("import pair.glb --unit 2 --up z").fragments()[0], [1.0, 1.0, -1.0]);
    folder.run("import joined.glb --split some", 2);

    folder.run("import joined.glb --pieces pieces.json", 0);
    let pieces: Vec<Value> = serde_json::from_slice(&folder.read("pieces.json")).unwrap();
    let expected = file("joined.glb");
    assert_eq!((pieces.len(), &pieces[3]["nodes"]), (20, &json!([1])));
    assert_eq!(pieces[3]["triangles"], json!(expected.meshes[3].triangles()));
    let colliders: Vec<Vec<[f32; 3]>> =
        serde_json::from_value(pieces[3]["colliders"].clone()).unwrap();
    assert_eq!(colliders, Vec::from_iter(expected.colliders(3)));
}

#[test]
fn cells_that_stand_apart_and_a_hull_that_fills_a_model_in_are_warned_of() {
    let folder = Folder::new();
    let cells = [0.0, 1.01].map(|x| json!({"points": cube([x, 0.0, 0.0]).points()}));
    folder.write("cells.json", json!({"cells": cells}).to_string());
    assert!(folder.run("import cells.json", 0).1.contains("`import --gap 0.012` gives 1 island"));
    folder.write("arch.glb", std::fs::read(path("arch.glb")).unwrap());
    assert!(folder.run("fracture --hull arch.glb", 0).1.contains("its hull fills it in"));
    assert!(!folder.run("fracture --hull pair.glb", 0).1.contains("warning"));
}
