//! Every format, whole and damaged.

use serde_json::json;
use shockfront::author::{Import, Up, Warning};

use crate::common::*;
use crate::model::Model;

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

const TETRAHEDRON: &str = "v 0 0 0\nv 4 0 0\nv 0 8 0\nv 0 0 12\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4";

/// A tetrahedron whose edges are 100 units along each axis, in a text file with z up and inches.
const TEXT_FBX: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension:  {
  FBXVersion: 7400
}
GlobalSettings:  {
  Properties70:  {
    P: "UpAxis", "int", "Integer", "",2
    P: "UpAxisSign", "int", "Integer", "",1
    P: "FrontAxis", "int", "Integer", "",1
    P: "FrontAxisSign", "int", "Integer", "",-1
    P: "CoordAxis", "int", "Integer", "",0
    P: "CoordAxisSign", "int", "Integer", "",1
    P: "UnitScaleFactor", "double", "Number", "",2.54
  }
}
Objects:  {
  Geometry: 1, "Geometry::", "Mesh" {
    Vertices: *12 {
      a: 0,0,0,100,0,0,0,100,0,0,0,100
    }
    PolygonVertexIndex: *12 {
      a: 0,2,-2,0,1,-4,1,2,-4,2,0,-4
    }
  }
  Model: 2, "Model::corner", "Mesh" {
    Properties70:  {
      P: "UDP3DSMAX", "KString", "", "U", "anchor = true&cr;&lf;density = 3"
    }
  }
}
Connections:  {
  C: "OO",2,0
  C: "OO",1,2
}"#;

#[test]
fn the_wall_is_the_same_in_every_format() {
    for name in ["wall.obj", "wall_draco.glb"] {
        assert_wall(&file(name));
        assert_wall(&Import::new().bytes(&bytes(name)).unwrap());
    }
}

/// The text in UTF-8, and in UTF-16 with each order of bytes.
pub fn with_byte_order_marks(text: &str) -> [Vec<u8>; 3] {
    let text = format!("\u{feff}{text}");
    let wide = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    [text.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
}

#[test]
fn every_text_format_is_read_with_any_byte_order_mark() {
    let obj = format!("# units: cm\no caf\u{e9}\n{TETRAHEDRON}");
    for text in [&obj, TEXT_FBX, str::from_utf8(&bytes("posed.gltf")).unwrap()] {
        let expected = Import::new().bytes(text.as_bytes()).unwrap().graph;
        for file in with_byte_order_marks(text) {
            assert_eq!(Import::new().bytes(&file).unwrap().graph, expected);
        }
    }
    let latin_1 = Vec::from_iter(obj.chars().map(|letter| letter as u8));
    assert_eq!(Import::new().bytes(&latin_1).unwrap().graph.names().unwrap(), ["caf\u{fffd}"]);
}

#[test]
fn an_obj_file_may_end_its_lines_in_any_way() {
    let read = |end: &str| Import::new().bytes(TETRAHEDRON.replace('\n', end).as_bytes());
    for end in ["\r", "\r\n"] {
        assert_eq!(read(end).unwrap().graph, read("\n").unwrap().graph);
    }
}

#[test]
fn a_warning_about_splitting_names_the_setting_and_no_flag() {
    for warning in [Warning::Unsplit(vec![]), Warning::Miswound(vec![])] {
        let text = warning.to_string();
        assert!(text.contains("`split`") && !text.contains("--"), "{text}");
    }
}

#[test]
fn a_skinned_fbx_is_split_by_bone() {
    let graph = file("rig.fbx").graph;
    assert_eq!(graph.names().unwrap(), ["bone0", "bone1", "bone2", "bone3"]);
    assert_near(graph.fragments().concat(), file("pillar.glb").graph.fragments().concat(), 1e-5);
}

#[test]
fn units_and_axes_are_the_files_unless_they_are_given() {
    let centre =
        |import: Import, file: &str| import.bytes(file.as_bytes()).unwrap().graph.fragments()[0];
    assert_near(centre(Import::new(), TEXT_FBX), [0.635, 0.635, -0.635], 1e-6);
    assert_near(centre(Import::new().with_unit(1.0).with_up(Up::Y), TEXT_FBX), [25.0; 3], 1e-6);
    let graph = Import::new().bytes(TEXT_FBX.as_bytes()).unwrap().graph;
    assert_eq!(
        (graph.anchors(), graph.fragment_material(0).unwrap().density),
        (&[0][..], Some(3.0))
    );

    let obj = TETRAHEDRON;
    assert_near(centre(Import::new(), obj), [1.0, 2.0, 3.0], 1e-6);
    assert_near(centre(Import::new().with_up(Up::Z).with_unit(2.0), obj), [2.0, 6.0, -4.0], 1e-6);
    let maya =
        format!("# This file uses centimeters as units for non-parametric coordinates.\n{obj}");
    assert_near(centre(Import::new(), &maya), [0.01, 0.02, 0.03], 1e-6);
    assert_refused(Import::new().with_unit(0.0).bytes(obj.as_bytes()), "unit: 0");
}

#[test]
fn an_obj_files_unit_is_a_whole_word_of_a_comment() {
    for (comment, metres) in [
        ("File units = kilometers", 1000.0),
        ("Units: Decimetres", 0.1),
        ("units (mm)", 0.001),
        ("parameters and units: inches", 0.0254),
        ("units follow\n# units: yards", 0.9144),
        ("a model of two feet", 1.0),
    ] {
        let imported = Import::new().bytes(format!("# {comment}\n{TETRAHEDRON}").as_bytes());
        let expected = [1.0, 2.0, 3.0].map(|x| x * metres);
        assert_near(imported.unwrap().graph.fragments()[0], expected, 1e-5 * metres);
    }
}

#[test]
fn whatever_the_specification_allows_is_read() {
    for name in [
        "accessor_without_view",
        "dot_segments",
        "duplicate_key",
        "integer_as_decimal",
        "node_visibility",
    ] {
        let graph = file(&format!("{name}.gltf")).graph;
        assert_eq!((graph.names().unwrap().concat(), areas(&graph)), ("ab".into(), vec![1.0]));
    }
    let model = Model::pair().with("/extensionsRequired", json!(["ACME_glitter"]));
    let uses = json!({"ACME_glitter": {}});
    let model = model.with("/materials", json!([{"extensions": uses}]));
    assert_eq!(model.import().unwrap().graph.bonds().len(), 1);
    assert_refused(model.with("/meshes/0/primitives/0/extensions", uses).import(), "ACME_glitter");
}

#[test]
fn a_file_that_is_no_model_is_called_what_it_is() {
    assert_refused(Import::new().file(path("min_version.gltf")), "needs glTF 2.9");
    assert_refused(Import::new().file(path("lfs_pointer.glb")), "git lfs pull");
    assert_refused(Import::new().bytes(b"BLENDER-v304"), "File > Export");
}

#[test]
fn a_file_of_any_format_is_refused_when_cut_short() {
    let refuses = |file: &[u8]| Import::new().bytes(file).is_err();
    // The last 200 bytes of a binary FBX file are padding.
    for (file, spare) in
        [(bytes("pillar.fbx"), 200), (bytes("posed.gltf"), 2), (TEXT_FBX.into(), 0)]
    {
        for length in (0..file.len() - spare).rev().step_by(file.len() / 300) {
            assert!(refuses(&file[..length]), "{length} of {}", file.len());
        }
    }
    // An OBJ file that is cut after a whole face is a valid file of fewer faces.
    let file = bytes("pillar.obj");
    for length in (0..file.len()).step_by(3).filter(|&length| !refuses(&file[..length])) {
        let lines = file[..length].split(|&byte| byte == b'\n');
        let last = lines.rev().find(|line| line.starts_with(b"f ") || line.starts_with(b"v "));
        assert!(last.unwrap().starts_with(b"f "), "{length}");
    }
    assert_refused(
        Import::new().bytes(&TETRAHEDRON.as_bytes()[..TETRAHEDRON.len() - 2]),
        "truncated",
    );
    assert_refused(Import::new().bytes(b"v 0 0 0\nv 1 0 0\nf 1 2 3\n"), "does not exist");

    let packed = Model::from_glb(&bytes("pillar_meshopt.glb"));
    let view = "/bufferViews/0/extensions/EXT_meshopt_compression";
    for (field, value) in [("byteLength", 40), ("byteStride", 3), ("count", 1 << 30), ("buffer", 9)]
    {
        assert!(
            packed.clone().with(&format!("{view}/{field}"), value.into()).import().is_err(),
            "{field}"
        );
    }
    let draco = Model::from_glb(&bytes("wall_draco.glb"));
    for length in 0..draco.json["bufferViews"][0]["byteLength"].as_u64().unwrap() - 4 {
        assert_refused(
            draco.clone().with("/bufferViews/0/byteLength", length.into()).import(),
            "draco",
        );
    }
}

#[test]
fn an_open_obj_needs_no_line_end_after_its_last_face() {
    let square = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvn 0 0 1\n";
    for faces in ["f 1 2 3 4", "f 1 2 3\nf 1 3 4", "f 1/1/1 2/1/1 3/1/1", "f -3 -2 -1 # last"] {
        let [bare, ended] = ["", "\n"].map(|end| format!("{square}{faces}{end}"));
        let meshes = |file: &String| Import::new().meshes_in_bytes(file.as_bytes()).unwrap();
        assert_eq!(meshes(&bare), meshes(&ended));
        assert_eq!(Import::new().bytes(bare.as_bytes()).unwrap().graph.fragments().len(), 1);
    }
    // The last index of this tetrahedron was 12.
    let spare = "v 9 9 9\n".repeat(8);
    let cut =
        format!("v 0 0 0\nv 4 0 0\nv 0 8 0\n{spare}v 0 0 9\nf 1 3 2\nf 1 2 12\nf 3 1 12\nf 2 3 1");
    for file in [cut, format!("{square}f 1 2 3\nf 1/1/1 3/1/1 4/1")] {
        assert_refused(Import::new().bytes(file.as_bytes()), "truncated");
    }
}

#[test]
fn an_obj_may_give_normals_and_texture_coordinates_to_only_some_faces() {
    let file = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvn 0 0 -1\n\
                f 1/1/1 3/1/1 2/1/1\nf 1 2 4\nf 3/1 1/1 4/1\nf 2 3 4\n";
    for import in [Import::new(), Import::new().with_appearance()] {
        let graph = import.bytes(file.as_bytes()).unwrap().graph;
        assert_near([graph.volumes().unwrap()[0]], [1.0 / 6.0], 1e-5);
        assert_refused(import.bytes(format!("{file}f 1 2 9\n").as_bytes()), "does not exist");
    }
}

#[test]
fn no_changed_byte_in_any_format_causes_a_panic() {
    let draco = Model::from_glb(&bytes("wall_draco.glb")).with("/scenes/0/nodes", json!([1]));
    let draco = draco.with("/nodes/0/children", json!([]));
    let compressed = draco.json["bufferViews"][0]["byteLength"].as_u64().unwrap() as usize;
    let start = draco.glb().len() - draco.buffer.len();
    let files = ["pillar.fbx", "rig.fbx", "pillar.obj", "pillar_meshopt.glb"].map(bytes);
    let whole = files.into_iter().chain([TEXT_FBX.into()]).map(|file| (0..file.len(), file));
    for (range, file) in whole.chain([(start..start + compressed, draco.glb())]) {
        let changed = |at: usize| {
            let mut file = file.clone();
            file[at] ^= [0x01, 0x08, 0xff][at % 3];
            Import::new().bytes(&file).is_err()
        };
        assert!(
            range.clone().step_by(range.len().div_ceil(150)).filter(|&at| changed(at)).count() > 0
        );
    }
}
