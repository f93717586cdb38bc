//! Textures on their way through fracture, files and baked assets.

use serde_json::json;
use shockfront::Limits;
use shockfront::author::{Asset, Fracture, Mesh, Warning};
use shockfront::level::Level;
use xxhash_rust::xxh3::xxh3_64;

use crate::commands::Folder;
use crate::common::*;
use crate::model::Model;
use crate::pieces::*;

const IMAGE: &[u8] = b"\x89PNG and so on";

/// A folder with `wall.glb`, whose material has a texture beside it.
fn folder() -> Folder {
    let wall = painted(&wall_with_window([-0.8, 0.9], [0.8, 2.3], 0.25), "Stone");
    let mut model =
        Model::from_glb(&Fracture::mesh(&[wall]).with_pieces(1).build().unwrap().to_glb());
    let texture = json!({"index": 1, "extensions": {"KHR_texture_transform": {"scale": [2, 2]}}});
    model.json["materials"][0] = json!({"name": "Stone", "doubleSided": true, "normalTexture": {"index": 1},
        "pbrMetallicRoughness": {"baseColorTexture": texture, "roughnessFactor": 0.25}});
    model.json["textures"] = json!([{}, {"source": 0, "sampler": 0}]);
    model.json["samplers"] = json!([{"magFilter": 9728}]);
    model.json["images"] = json!([{"uri": "stone%20wall.png"}]);
    let folder = Folder::new();
    folder.write("wall.glb", model.glb());
    folder.write("stone wall.png", IMAGE);
    folder
}

fn asset(folder: &Folder) -> Asset {
    let meshes = Mesh::from_file(folder.path("wall.glb")).unwrap();
    Fracture::mesh(&meshes).with_pieces(3).build().unwrap().to_asset()
}

#[test]
fn fracture_writes_a_model_with_the_sources_materials_textures_and_vertices() {
    let folder = folder();
    for name in ["out.glb", "out.gltf"] {
        let graph = folder.graph(&format!("fracture --mesh wall.glb --pieces 3 -o {name}"));
        assert_eq!(&graph, asset(&folder).graph());
        gltf::Gltf::from_slice(&folder.read(name)).unwrap();
        for mesh in Mesh::from_file(folder.path(name)).unwrap() {
            assert_eq!(mesh.slots()[0].texture(), Some(IMAGE));
            let outer = mesh.triangles().iter().enumerate().filter(|&(id, _)| !mesh.is_inner(id));
            for id in outer.flat_map(|(_, ids)| ids.map(|id| id as usize)) {
                let (vertex, expected) = (mesh.vertices()[id], paint(mesh.points()[id]));
                assert_near(
                    [vertex.uv, vertex.second_uv].concat(),
                    [expected.uv, expected.second_uv].concat(),
                    1e-5,
                );
                assert_near(vertex.color, expected.color, 1e-5);
            }
        }
    }
    let file = Model::from_glb(&folder.read("out.glb")).json;
    assert_eq!(file["materials"][0]["pbrMetallicRoughness"]["roughnessFactor"], 0.25);
    assert_eq!(file["materials"][0]["normalTexture"], json!({"index": 0}));
    assert_eq!(
        (&file["samplers"], &file["extensionsUsed"]),
        (&json!([{"magFilter": 9728}]), &json!(["KHR_texture_transform"]))
    );

    std::fs::remove_file(folder.path("stone wall.png")).unwrap();
    assert!(
        folder
            .run("fracture --mesh wall.glb -o out.glb", 0)
            .1
            .contains(r#"left out: image 0: "stone wall.png""#)
    );
    gltf::Gltf::from_slice(&folder.read("out.glb")).unwrap();
    assert!(folder.run("fracture --mesh wall.glb --slot Oak=0.2,web:0,0,0", 2).1.contains("Stone"));
}

#[test]
fn an_obj_file_keeps_its_coordinates_and_the_colours_and_textures_of_its_library() {
    let folder = folder();
    let points = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0.5 0.25\n";
    let faces = "usemtl a\nf 1/1 3/1 2/1\nf 1/1 2/1 4/1\nusemtl b\nf 2/1 3/1 4/1\nf 1/1 4/1 3/1\n";
    folder.write("a.obj", format!("mtllib a.mtl\n{points}{faces}"));
    let warnings = || {
        Fracture::mesh(&Mesh::from_file(folder.path("a.obj")).unwrap())
            .build()
            .unwrap()
            .warnings()
            .to_vec()
    };
    assert!(matches!(&warnings()[..], [Warning::Textures(faults)] if faults[0].contains("a.mtl")));
    folder.write("a.png", IMAGE);
    folder.write("a.mtl", "newmtl a\nKd 1 0.5 0\nnewmtl b\nmap_Kd C:\\art\\a.png\n");
    let mesh = Mesh::from_file(folder.path("a.obj")).unwrap().remove(0);
    let slot = |triangle: usize| &mesh.slots()[mesh.triangle_slots()[triangle] as usize];
    assert_eq!(
        (slot(0).color(), slot(3).texture(), mesh.vertices()[0].uv),
        ([1.0, 0.5, 0.0, 1.0], Some(IMAGE), [0.5, 0.75])
    );
    assert_eq!(warnings(), []);
}

#[test]
fn a_baked_asset_reads_back_as_it_was_and_a_level_can_name_it() {
    let folder = folder();
    let (asset, model) = (asset(&folder), |asset: &Asset| {
        let mut file = Vec::new();
        asset.write_glb(&mut file).map(|()| file).unwrap()
    });
    folder.run("fracture --mesh wall.glb --pieces 3 -o wall.shock", 0);
    assert_eq!(folder.read("wall.shock"), asset.to_bytes());
    let again = Asset::load(folder.path("wall.shock")).unwrap();
    assert_eq!(
        (again.graph(), again.to_bytes(), model(&again)),
        (asset.graph(), asset.to_bytes(), model(&asset))
    );
    assert_eq!(&folder.graph("import wall.shock"), asset.graph());

    let parts = json!([{"graph": 0}, {"graph": 1, "translation": [4, 0, 0], "scale": [-1, 1, 1]}]);
    let graphs = json!([{"model": "wall.shock"}, {"model": "wall.glb", "fracture": {"pieces": 3}}, {"assembly": {"parts": parts}}]);
    folder.write("kit.json", json!({"version": 1, "graphs": graphs}).to_string());
    let level = Level::load(folder.path("kit.json")).unwrap();
    assert_eq!([&level.graphs[0].graph, &level.graphs[1].graph], [asset.graph(); 2]);
    assert!(folder.run("bake kit.json -o kit.glb", 0).1.contains("1 island"));
    let kit = Model::from_glb(&folder.read("kit.glb")).json;
    assert_eq!(
        ["nodes", "materials", "images"].map(|list| kit[list].as_array().unwrap().len()),
        [2 * asset.meshes().len(), 2, 1]
    );
    assert!(folder.run("run wall.shock", 2).1.contains("it is a baked asset, not a level"));
    assert!(folder.run("bake kit.json --graph 3 -o kit.glb", 2).1.contains("has 3 graphs"));
}

#[test]
fn a_damaged_asset_is_refused_and_one_that_was_sealed_again_does_no_harm() {
    let bytes = asset(&folder()).to_bytes();
    assert_refused(Asset::from_bytes(b"glTF"), "not a baked");
    assert_refused(
        Asset::from_bytes(&[&bytes[..8], &[2, 0, 0, 0], &bytes[12..]].concat()),
        "version 2 is unknown",
    );
    let mut limits = Limits::default();
    limits.solids = 1;
    assert_refused(Asset::from_bytes_within(&bytes, &limits), "solids");
    let mut refused = 0;
    for at in (12..bytes.len() - 8).step_by(23) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0xc1;
        assert_refused(Asset::from_bytes(&damaged), "checksum");
        assert_refused(Asset::from_bytes(&bytes[..at]), "checksum");
        damaged.truncate(bytes.len() - 8);
        damaged.extend(xxh3_64(&damaged).to_le_bytes());
        match Asset::from_bytes(&damaged) {
            Ok(asset) => asset.write_glb(std::io::sink()).unwrap(),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 50);
}

#[test]
fn an_asset_that_version_1_wrote_still_reads() {
    let stored = Asset::load(path("wall_v1.shock")).unwrap();
    assert_near([volume(stored.graph())], [2.44], 1e-5);
    assert_eq!((stored.meshes().len(), stored.meshes()[0].slots()[0].name()), (2, "outer"));
    assert_eq!(stored.to_bytes(), std::fs::read(path("wall_v1.shock")).unwrap());
}
