//! Checks on assets that are not ours to ship. `.ci/run library` runs them.

use std::path::PathBuf;

use serde::Deserialize;
use shockfront::author::{Cell, Fracture, Fractured, Import, Mesh, Part};
use shockfront::{Backend, Bond, Graph, Placement, Query, Scene};

use crate::common::*;
use crate::support::{assert_equal_to_reference, cpu_engines, engine};
use crate::{kits, pieces};

/// Each model's file, pieces, least contacts and islands.
const MODELS: [(&str, usize, usize, usize); 5] = [
    ("jummit_cube_fragments.glb", 8, 17, 1),
    ("pumpkin_pieces.glb", 24, 62, 1),
    ("gdquest_destroyed_box.glb", 6, 10, 1),
    ("pmndrs_hello_fragments.glb", 150, 306, 7),
    // Its vertex colours and second texture coordinates number the pieces, and have 64 values each.
    ("houdini_one_mesh.fbx", 64, 326, 1),
];

/// For the first models, the bonds that version 0.1.0 found, and a checksum of their ends in order.
const RELEASED_BONDS: [(usize, u32); 4] =
    [(18, 1_520_718_046), (66, 3_391_676_948), (10, 467_327_601), (405, 3_330_110_767)];

/// Faces of `slab` that the crate misses or cuts short, where its welding warps a face or leaves a
/// tiny edge. The areas are those that Shapely gives for the overlap of the two cells' faces.
const SLAB_ERRATA: [(u32, u32, f32); 12] = [
    (29, 400, 0.0159),
    (32, 400, 0.1355),
    (32, 401, 0.0041),
    (64, 400, 0.0097),
    (256, 400, 0.0510),
    (257, 400, 0.0314),
    (304, 527, 0.0330),
    (322, 400, 0.0121),
    (322, 401, 0.0076),
    (323, 401, 0.0023),
    (400, 509, 0.0129),
    (474, 475, 0.2006),
];

fn asset(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SHOCKFRONT_ASSETS").expect("SHOCKFRONT_ASSETS")).join(path)
}

#[test]
#[ignore = "needs SHOCKFRONT_ASSETS"]
fn artists_models_import_into_their_islands() {
    for (file, pieces, contacts, islands) in MODELS {
        let imported = Import::new().file(asset(&format!("models/{file}"))).unwrap();
        let graph = &imported.graph;
        let found = (graph.fragments().len(), graph.islands().len());
        println!("{file}: {} bonds at a gap of {}", graph.bonds().len(), imported.gap);
        assert_eq!(found, (pieces, islands), "{file}");
        assert!(10 * graph.bonds().len() >= 9 * contacts, "{file}");
        // The box is of open shells, whose volumes are guesses.
        let warnings = usize::from(islands > 1) + usize::from(file.starts_with("gdquest"));
        assert_eq!(imported.warnings.len(), warnings, "{:?}", imported.warnings);
        let has_solid = |id| graph.solids().iter().any(|solid| solid.fragment == id);
        assert!((0..pieces as u32).all(has_solid), "{file}");
    }
}

#[test]
#[ignore = "needs SHOCKFRONT_ASSETS"]
fn artists_models_keep_their_released_bond_ids() {
    for ((file, ..), (bonds, checksum)) in MODELS.into_iter().zip(RELEASED_BONDS) {
        let graph = Import::new().file(asset(&format!("models/{file}"))).unwrap().graph;
        let add = |sum: u32, &(a, b): &(u32, u32)| sum.wrapping_mul(31).wrapping_add(1000 * a + b);
        assert_eq!(pairs(&graph)[..bonds].iter().fold(0, add), checksum, "{file}");
    }
}

#[test]
#[ignore = "needs SHOCKFRONT_ASSETS"]
fn explosions_on_artists_models_are_equal_on_every_backend() {
    let mut engines = cpu_engines();
    engines.extend(cfg!(feature = "gpu").then(|| engine(Backend::Gpu)));
    for (file, ..) in MODELS {
        let graph = Import::new().file(asset(&format!("models/{file}"))).unwrap().graph;
        let (at, bonds) = (graph.bonds()[0].centroid, graph.bonds().len());
        let mut scene = Scene::new();
        let graph = scene.add_graph(graph).unwrap();
        let object = scene.add_object(graph, Placement::IDENTITY).unwrap();
        let queries = [
            Query::radial(at, 0.1, 4.0),
            Query::directional(at, [1.0, 2.0, 3.0], 0.1, 1.0),
            Query::spread(object, at, 0.1, 2.0),
        ];
        assert!(assert_equal_to_reference(&mut engines, &scene, &queries) > bonds, "{file}");
    }
}

#[test]
#[ignore = "needs SHOCKFRONT_ASSETS"]
fn cells_baked_by_bevy_carnage_give_its_bonds() {
    #[derive(Deserialize)]
    struct Baked {
        fragments: Vec<[f32; 3]>,
        bonds: Vec<Bond>,
        cells: Vec<BakedCell>,
    }
    #[derive(Deserialize)]
    struct BakedCell {
        points: Vec<[f32; 3]>,
        faces: Vec<Vec<u32>>,
    }
    for name in ["crate", "pillar", "wall", "slab"] {
        let file = std::fs::read(asset(&format!("graphs/{name}.json"))).unwrap();
        let baked: Baked = serde_json::from_slice(&file).unwrap();
        let cells = baked.cells.into_iter().map(|cell| Cell::new(cell.points, cell.faces).unwrap());
        let ours = Fractured::from_cells(cells).unwrap();
        println!("{name}: {} bonds, against {}", ours.graph().bonds().len(), baked.bonds.len());
        let mut bonds = baked.bonds;
        for &(a, b, area) in if name == "slab" { &SLAB_ERRATA[..] } else { &[] } {
            let found = ours.graph().bonds().iter().find(|bond| (bond.a, bond.b) == (a, b));
            bonds.retain(|bond| (bond.a, bond.b) != (a, b));
            bonds.push(Bond { area, ..*found.unwrap() });
        }
        let theirs = Graph::new(baked.fragments, bonds).unwrap();
        assert_same_bonds(ours.graph(), &theirs, 1e-4, 1e-3);
    }
}

#[test]
#[ignore = "needs SHOCKFRONT_ASSETS"]
fn every_prop_fractures_into_closed_pieces_of_one_island_and_of_the_imported_weight() {
    let files = std::fs::read_dir(asset("props")).unwrap().map(|entry| entry.unwrap().path());
    for file in
        files.filter(|file| file.extension().is_some_and(|kind| kind == "glb" || kind == "fbx"))
    {
        let meshes = Mesh::from_file(&file).unwrap();
        let cut = Fracture::mesh(&meshes).build().unwrap();
        pieces::assert_sound(&cut, volume(cut.graph()));
        assert_eq!(cut.graph().islands().len(), 1, "{file:?}");
        if file.extension().is_some_and(|kind| kind == "glb") {
            assert!(cut.meshes()[0].slots()[0].texture().is_some(), "{file:?}");
            assert_near(
                [volume(&Import::new().file(&file).unwrap().graph) / volume(cut.graph())],
                [1.0],
                1e-3,
            );
        }
    }
}

#[test]
#[ignore = "needs SHOCKFRONT_ASSETS"]
fn a_room_from_an_artists_kit_stands_lets_a_shot_through_its_window_and_is_holed() {
    let file = |name: &str| asset(&format!("props/kaykit_{name}.glb"));
    let [floor, wall, window, door] =
        ["floor_tile_large", "wall", "wall_window_open", "wall_doorway"].map(|name| {
            let cut = Fracture::mesh(&Mesh::from_file(file(name)).unwrap()).build().unwrap();
            Part::from_asset(&cut.to_asset(), shockfront::Material::BRICK)
        });
    kits::assert_stands_has_a_window_and_is_holed(&kits::room(&floor, &wall, &window, &door), 2.0);
    let imported = Import::new().file(file("wall_window_open")).unwrap().graph;
    assert_eq!(pieces::stops(&imported, pieces::grid([-0.6, 1.4], [0.6, 2.5])), [false; 144]);
}
