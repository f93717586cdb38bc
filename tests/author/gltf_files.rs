use serde_json::{Value, json};
use shockfront::author::{Fracture, Import, Warning};

use crate::common::*;
use crate::model::Model;

#[test]
fn each_mesh_node_is_a_named_fragment_at_its_centre_of_mass() {
    let graph = Model::pair().import().unwrap().graph;
    assert_eq!(graph.names().unwrap(), ["left", "right"]);
    assert_near(graph.fragments().concat(), [0.5, 0.5, 0.5, 1.502, 0.5, 0.5], 1e-6);
    assert_near(graph.bonds()[0].centroid, [1.001, 0.5, 0.5], 1e-6);
}

#[test]
fn nested_scaled_mirrored_and_empty_nodes_are_placed_in_the_scene() {
    let model = Model::of_cubes(json!([
        {"name": "root", "children": [2, 1, 3], "scale": [2, 3, 1], "rotation": [0, 0, 0.707, 0.707]},
        {"mesh": 0},
        {"mesh": 0, "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]},
        {"name": "empty"},
        {"name": "in no scene", "mesh": 0},
    ]));
    let graph = model.with("/scenes/0/nodes", json!([0])).import().unwrap().graph;
    assert_eq!(graph.names().unwrap(), ["node 1", "node 2"]);
    assert_near(graph.fragments().concat(), [-1.5, 1.0, 0.5, -1.5, -1.0, 0.5], 1e-5);
    assert_near(graph.volumes().unwrap(), [6.0, 6.0], 1e-5);
    assert_near(graph.bonds()[0].normal, [0.0, -1.0, 0.0], 1e-5);
    assert_near([graph.bonds()[0].area], [3.0], 1e-5);
}

#[test]
fn strips_fans_and_quantised_and_sparse_positions_are_read() {
    // A unit square against the left cube, whose last corner comes from the sparse part.
    for (mode, square) in
        [(5, [0, 0, 255, 0, 0, 255, 255, 255]), (6, [0, 0, 255, 0, 255, 255, 0, 255])]
    {
        let mut model = Model::pair();
        let corners: Vec<u8> = square.chunks(2).flat_map(|yz| [0, yz[0], yz[1]]).collect();
        let positions = model.accessor("VEC3", 5121, 4, [&corners[..9], &[9; 3]].concat());
        let places = model.accessor("SCALAR", 5121, 1, [3]);
        let values = model.accessor("VEC3", 5121, 1, corners[9..].to_vec());
        model.json["accessors"][positions]["normalized"] = true.into();
        model.json["accessors"][positions]["sparse"] = json!({
            "count": 1, "indices": {"bufferView": places, "componentType": 5121},
            "values": {"bufferView": values},
        });
        let sheet = json!({"primitives": [{"attributes": {"POSITION": positions}, "mode": mode}]});
        model.json["meshes"].as_array_mut().unwrap().push(sheet);
        let model = model.with("/extensionsRequired", json!(["KHR_mesh_quantization"]));
        let bond = model.with("/nodes/1/mesh", json!(1)).import().unwrap().graph.bonds()[0];
        assert_near([bond.area], [1.0], 1e-6);
        assert_near(bond.centroid, [1.001, 0.5, 0.5], 1e-6);
    }
}

#[test]
fn a_node_of_lines_is_left_out_with_a_warning() {
    let mut model = Model::pair().with("/nodes/0/mesh", json!(1));
    let lines = json!({"primitives": [{"attributes": {"POSITION": 0}, "mode": 1}]});
    model.json["meshes"].as_array_mut().unwrap().push(lines);
    let imported = model.import().unwrap();
    assert_eq!(imported.graph.names().unwrap(), ["right"]);
    assert_eq!(
        imported.warnings,
        [Warning::NoTriangles(vec!["left".into()]), Warning::Unfractured("right".into())]
    );
}

#[test]
fn external_buffers_are_read_from_the_models_folder_only() {
    let (folder, model) = (tempfile::tempdir().unwrap(), Model::pair());
    let import = |uri: &str| Import::new().file(model.save(folder.path(), uri));
    assert_eq!(import("the%20data.bin").unwrap().graph, model.import().unwrap().graph);
    assert_refused(import("lost.bin"), r#"model.gltf: buffer 0: "lost.bin": it cannot be read"#);
    assert_refused(import("../the data.bin"), "outside the model's folder");
    assert_refused(import(folder.path().join("the data.bin").to_str().unwrap()), "outside");
    assert_refused(import("data:application/octet-stream;base64,AAAA"), "truncated");
    assert_refused(import("data:application/octet-stream;base64,!"), "base64");
    assert_refused(model.clone().with("/buffers/0/uri", json!("a.bin")).import(), "external");
}

#[test]
fn exported_pieces_are_valid_gltf_and_import_as_the_same_graph() {
    let wall = Fracture::cuboid([2.0, 1.0, 0.2]).with_pieces(60).with_seed(3).build().unwrap();
    for file in [wall.to_glb(), wall.to_gltf().into_bytes()] {
        let validated = gltf::Gltf::from_slice(&file).unwrap();
        assert_eq!(validated.nodes().nth(59).unwrap().name(), Some("piece_59"));
        let imported = Import::new().bytes(&file).unwrap();
        assert_same_bonds(&imported.graph, wall.graph(), 1e-4, 1e-3);
        assert_near(imported.graph.fragments().concat(), wall.graph().fragments().concat(), 1e-5);
        assert_near(imported.graph.volumes().unwrap(), wall.graph().volumes().unwrap(), 1e-5);
        assert_eq!(imported.warnings, []);
    }
}

#[test]
fn a_plain_copy_is_read_in_place_of_a_compressed_one() {
    let draco = json!({"KHR_draco_mesh_compression": {"bufferView": 1, "attributes": {}}});
    let model = Model::pair().with("/meshes/0/primitives/0/extensions", draco);
    assert_eq!(model.import().unwrap().graph.bonds().len(), 1);
    assert_refused(model.with("/accessors/0/bufferView", Value::Null).import(), "KHR_draco");
}

#[test]
fn inconsistent_files_are_refused() {
    for (pointer, value, words) in [
        ("/asset/version", json!("1.0"), "glTF 1.0"),
        ("/extensionsRequired", json!(["ACME_voxels"]), "ACME_voxels"),
        ("/scene", json!(4), "scene 4"),
        ("/scene", json!("0"), "expected usize at line 1 column"),
        ("/scenes/0/nodes", json!([]), "no node with triangles"),
        ("/nodes/0/children", json!([0]), "its own ancestor"),
        ("/nodes/0/children", json!([9]), "node 9"),
        ("/nodes/0/mesh", json!(9), "mesh 9"),
        ("/nodes/0/rotation", json!([0, 0, 0, 0]), "zero rotation"),
        ("/nodes/0/scale", json!([1e300, 1, 1]), "not a finite number"),
        ("/nodes/0/extensions", json!({"EXT_mesh_gpu_instancing": {}}), "EXT_mesh_gpu_instancing"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "accessor 9"),
        ("/meshes/0/primitives/0/mode", json!(9), "mode 9"),
        ("/accessors/0/count", json!(9), "9 elements, but view 0 holds 8"),
        ("/accessors/0/count", json!(3), "names vertex"),
        ("/accessors/0/count", json!(u32::MAX), "vertices and indices"),
        ("/accessors/0/type", json!("VEC2"), "VEC2"),
        ("/accessors/1/count", json!(11), "multiple of 3"),
        ("/accessors/1/componentType", json!(5126), "component type 5126"),
        ("/bufferViews/0/byteStride", json!(0), "0 bytes apart"),
        ("/bufferViews/0/byteLength", json!(9999), "runs past buffer 0"),
        ("/buffers/0/byteLength", json!(9999), "truncated"),
    ] {
        assert_refused(Model::pair().with(pointer, value).import(), words);
    }
}

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    let file = Model::pair().glb();
    for length in 0..file.len() {
        let words = if length < 4 { "not a glTF" } else { "truncated" };
        assert_refused(Import::new().bytes(&file[..length]), words);
    }
}

#[test]
fn no_changed_byte_or_number_causes_a_panic() {
    fn numbers(value: &Value, at: String) -> Vec<String> {
        let below = |key: &dyn std::fmt::Display, value| numbers(value, format!("{at}/{key}"));
        match value {
            Value::Array(items) => items.iter().zip(0..).flat_map(|(v, i)| below(&i, v)).collect(),
            Value::Object(fields) => fields.iter().flat_map(|(key, v)| below(key, v)).collect(),
            Value::Number(_) => vec![at],
            _ => Vec::new(),
        }
    }
    let model = Model::pair();
    let mut files = Vec::new();
    for pointer in numbers(&model.json, String::new()) {
        let extremes = [json!(0), json!(-1), json!(u32::MAX), json!(u64::MAX), json!(3e38)];
        files.extend(extremes.map(|value| model.clone().with(&pointer, value).glb()));
    }
    let whole = model.glb();
    for at in 0..whole.len() {
        files
            .extend([0, 0x7e, 0xff].map(|byte| [&whole[..at], &[byte], &whole[at + 1..]].concat()));
    }
    let accepted = files.iter().filter(|file| Import::new().bytes(file).is_ok()).count();
    assert!(0 < accepted && accepted < files.len() / 2, "{accepted} of {}", files.len());
}
