//! Ordinary props, which were never fractured, on their way through import.

use serde_json::json;
use shockfront::Material;
use shockfront::author::{Cell, Fracture, Import, Mesh, Warning};
use shockfront::level::Level;

use crate::commands::Folder;
use crate::common::*;
use crate::model::Model;
use crate::pieces::*;

fn from_file(meshes: &[Mesh]) -> shockfront::author::Imported {
    Model::of_meshes(meshes).import().unwrap()
}

#[test]
fn solids_leave_doors_windows_and_bores_open_even_in_an_open_mesh() {
    // A door, a window, a bore of 6 cm, and a hole in a sheet of 4 mm.
    let holes = [
        ([-0.3, 0.01], [0.3, 1.0], 0.25),
        ([-0.8, 0.9], [0.8, 2.3], 0.25),
        ([1.0, 1.0], [1.06, 1.06], 0.25),
        ([1.0, 1.0], [1.2, 1.2], 0.004),
    ];
    for (low, high, thickness) in holes {
        let wall = wall_with_window(low, high, thickness);
        let floor = cuboid("floor", [-50.0, -1.0, -50.0], [50.0, 0.0, 50.0]);
        for meshes in
            [vec![wall.clone()], vec![without_base(&wall)], vec![without_base(&wall), floor]]
        {
            let graph = import(&meshes).graph;
            assert_eq!(
                stops(&graph, grid(low.map(|x| x + 0.002), high.map(|x| x - 0.002))),
                [false; 144]
            );
            assert_eq!(stops(&graph, grid([-1.99, 0.01], [low[0] - 0.002, 2.99])), [true; 144]);
        }
    }
}

#[test]
fn a_bore_that_is_narrower_than_the_fit_is_not_closed() {
    let graph = import(&[wall_with_window([1.0, 1.0], [1.02, 1.02], 0.25)]).graph;
    assert!(
        stops(&graph, grid([1.002; 2], [1.018; 2])).iter().filter(|&&stops| !stops).count() > 60
    );
}

#[test]
fn a_plinth_does_not_thicken_the_wall_above_it() {
    let parts = [
        cuboid("", [-2.0, 0.0, -0.25], [2.0, 4.0, 0.25]),
        cuboid("", [-2.0, 0.0, -0.5], [2.0, 0.5, 0.5]),
    ];
    let graph = from_file(&[without_base(&merged("wall", &parts))]).graph;
    let solids =
        graph.solids().iter().map(|solid| Cell::hull(solid.points.clone()).unwrap().volume());
    assert_near([solids.sum(), volume(&graph)], [9.0; 2], 1e-3);
}

#[test]
fn a_group_that_is_written_again_for_each_material_is_one_fragment() {
    let mut text = String::new();
    for id in 0..3 {
        text.extend(
            (0..8).map(|bits| format!("v {} {} {}\n", id + (bits >> 2), bits >> 1 & 1, bits & 1)),
        );
        let sides = [
            ("a", &["-6 -5 -1 -2"][..]),
            ("b", &["-7 -3 -1 -5"]),
            ("c", &["-8 -7 -5 -6", "-4 -2 -1 -3", "-8 -4 -3 -7", "-8 -6 -2 -4"]),
        ];
        text.extend(
            sides.map(|(slot, faces)| {
                format!("g cube{id}\nusemtl {slot}\nf {}\n", faces.join("\nf "))
            }),
        );
    }
    let graph = Import::new().bytes(text.as_bytes()).unwrap().graph;
    assert_eq!((graph.volumes(), pairs(&graph)), (Some(&[1.0; 3][..]), vec![(0, 1), (1, 2)]));
}

#[test]
fn a_slot_finds_its_material_whatever_its_case_and_by_a_plain_name() {
    let names = ["Concrete", " GLASS ", "Wood", "Metal.001", "OAK", "Cheese"];
    let part =
        |(id, name): (u8, &str)| painted(&cube_mesh("", [2.0 * f32::from(id), 0.0, 0.0]), name);
    let folder = Folder::new();
    let cubes =
        Fracture::mesh(&Vec::from_iter((0..).zip(names).map(part))).with_pieces(1).build().unwrap();
    folder.write("cubes.glb", cubes.to_glb());
    let printed: serde_json::Value =
        serde_json::from_str(&folder.run("import cubes.glb", 0).0).unwrap();
    let graphs = json!([{"model": "cubes.glb"}, printed]);
    folder.write(
        "level.json",
        json!({"version": 1, "materials": {"oak": "timber"}, "graphs": graphs}).to_string(),
    );
    let expected = [
        Material::CONCRETE,
        Material::GLASS,
        Material::TIMBER,
        Material::STEEL,
        Material::TIMBER,
        Material::default(),
    ];
    for entry in Level::load(folder.path("level.json")).unwrap().graphs {
        assert_eq!(
            [0, 1, 2, 3, 4, 5].map(|id| entry.graph.fragment_material(id).unwrap_or_default()),
            expected
        );
    }
}

#[test]
fn a_mesh_of_fitted_pieces_is_split_whatever_stands_beside_it() {
    let pieces = Fracture::cuboid([1.0; 3]).with_pieces(6).build().unwrap();
    let ground = soup("ground", [[[-9.0, -1.0, -9.0], [0.0, -1.0, 9.0], [9.0, -1.0, -9.0]]]);
    let imported = from_file(&[merged("rock", &pieces.meshes()), ground]);
    assert_eq!((imported.graph.fragments().len(), imported.warnings), (7, vec![]));
}

#[test]
fn overlapping_shells_are_one_fragment_with_the_volume_of_their_union() {
    let hoop = |y: f32| {
        let band = cuboid("", [-1.1, y, -1.1], [1.1, y + 0.5, 1.1]);
        soup("", corners(&band).filter(|&triangle| facing(triangle).y == 0.0))
    };
    let stud =
        moved(&without_base(&cuboid("", [0.0; 3], [0.2, 0.1, 0.2])), |[x, y, z]| [x, y + 3.0, z]);
    let barrel = merged(
        "barrel",
        &[cuboid("", [-1.0, 0.0, -1.0], [1.0, 3.0, 1.0]), hoop(0.5), hoop(2.0), stud],
    );
    let imported = from_file(std::slice::from_ref(&barrel));
    let expected = 12.0 + (2.2 * 2.2 - 4.0) + 0.004;
    assert_near(
        [imported.graph.volumes().unwrap(), &[barrel.volume()]].concat(),
        [expected; 2],
        1e-4,
    );
    assert_eq!(imported.warnings, [Warning::Unfractured("barrel".into())]);
}

#[test]
fn a_model_in_one_piece_is_fractured_on_request_and_otherwise_says_how() {
    let folder = Folder::new();
    folder.write("wall.glb", Model::of_meshes(&[cube_mesh("wall", [0.0; 3])]).glb());
    assert!(
        folder
            .run("import wall.glb", 0)
            .1
            .contains("cannot break; fracture it if it should, with `fracture --mesh`")
    );
    let level = |graph: serde_json::Value| {
        folder.write("level.json", json!({"version": 1, "graphs": [graph]}).to_string());
        Level::load(folder.path("level.json"))
    };
    assert!(
        level(json!({"model": "wall.glb"}))
            .unwrap()
            .warnings
            .concat()
            .contains(r#""fracture": {"pieces""#)
    );
    assert!(level(json!({"model": "wall.glb", "split": "none"})).unwrap().warnings.is_empty());
    let cut =
        level(json!({"model": "wall.glb", "fracture": {"pieces": 5, "pattern": "slices:0,1,0"}}))
            .unwrap();
    assert_eq!((cut.graphs[0].graph.bonds().len(), cut.warnings.len()), (4, 0));
    assert_refused(
        level(json!({"model": "wall.glb", "fracture": {"pieces": 5, "piece_size": 1}})),
        "either",
    );
}
