//! Finer fragments from a fracture or a file, and through kits, baked assets and levels.

use serde_json::{Value, json};
use shockfront::author::{Assembly, Asset, Fracture, Import, Mesh, Part, Warning};
use shockfront::level::{Level, graph_to_json};
use shockfront::{Graph, Material, Placement};

use crate::commands::Folder;
use crate::common::{assert_near, assert_refused, cuboid, path, volume};

fn tee() -> Fracture {
    let post = cuboid("post", [-0.5, 0.0, -0.5], [0.5, 3.0, 0.5]);
    let beam = cuboid("beam", [-2.0, 2.0, -0.5], [2.0, 3.0, 0.5]);
    Fracture::mesh(&[post, beam]).with_pieces(6).with_seed(3)
}

/// Each fragment that has finer ones has their volume and their centre of mass, and their meshes.
#[track_caller]
fn assert_filled(asset: &Asset) {
    let (graph, Some(finer)) = (asset.graph(), asset.finer()) else { return };
    let (volumes, centres) = (finer.graph().volumes().unwrap(), finer.graph().fragments());
    for (id, centre) in (0..).zip(graph.fragments()) {
        let parts = || graph.finer_fragments(id).map(|part| part as usize);
        let total: f32 = parts().map(|part| volumes[part]).sum();
        if parts().len() > 0 {
            assert_near([total / graph.volumes().unwrap()[id as usize]], [1.0], 2e-4);
            let moment =
                |axis: usize| parts().map(|at| centres[at][axis] * volumes[at]).sum::<f32>();
            assert_near([0, 1, 2].map(|axis| moment(axis) / total), centre, 1e-3);
        }
    }
    for ((id, mesh), &volume) in (0..).zip(finer.meshes().iter()).zip(volumes) {
        assert_near([mesh.volume() / volume], [1.0], 0.01);
        assert!(finer.graph().solids().iter().any(|solid| solid.fragment == id));
    }
    assert_filled(&finer);
}

fn counts(graph: &Graph) -> Vec<usize> {
    let levels = std::iter::successors(Some(graph), |graph| graph.finer());
    levels.map(|level| level.fragments().len()).collect()
}

fn outer_area(meshes: &[Mesh]) -> f32 {
    let area = |mesh: &Mesh| -> f32 {
        let outer = crate::common::corners(mesh).enumerate().filter(|&(id, _)| !mesh.is_inner(id));
        let area = |[a, b, c]: [glam::Vec3; 3]| (b - a).cross(c - a).length() / 2.0;
        outer.map(|(_, corners)| area(corners.map(Into::into))).sum()
    };
    meshes.iter().map(area).sum()
}

#[test]
fn each_level_of_a_fracture_fills_the_one_before_and_leaves_it_as_it_was() {
    let cuboid = Fracture::cuboid([0.3, 1.5, 0.3]).with_pieces(6);
    for recipe in [cuboid.clone(), tee(), cuboid.with_roughness(0.02)] {
        let (plain, asset) = (
            recipe.build().unwrap(),
            recipe.with_finer(5).with_finer(3).build().unwrap().to_asset(),
        );
        assert_eq!(
            (asset.graph().bonds(), asset.graph().solids()),
            (plain.graph().bonds(), plain.graph().solids())
        );
        let [first, _, last] = counts(asset.graph())[..] else {
            panic!("there are not three levels")
        };
        assert!((14 * first..=16 * first).contains(&last), "{last} from {first}");
        assert_filled(&asset);
        let finest = asset.finer().unwrap().finer().unwrap();
        assert_near([volume(finest.graph())], [volume(plain.graph())], 1e-3);
        assert_near([outer_area(finest.meshes())], [outer_area(&plain.meshes())], 1e-3);
        let slots =
            shockfront::drawing::Mesh::from_model(finest.graph(), finest.meshes()).unwrap().1;
        let mut names = Vec::from_iter(slots.iter().map(|slot| slot.name()));
        names.sort_unstable();
        assert_eq!(names, ["inner", "outer"]);
    }
}

#[test]
fn finer_levels_are_the_same_at_any_thread_count_and_report_progress() {
    let build = |threads| {
        let shares = std::sync::Mutex::new(Vec::new());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let report = |share| shares.lock().unwrap().push(share);
        let built = pool.install(|| tee().with_finer(4).build_with_progress(report)).unwrap();
        let shares = shares.into_inner().unwrap();
        assert!(shares.is_sorted() && shares.iter().filter(|&&share| share > 0.5).count() > 3);
        assert_eq!(shares.last(), Some(&1.0));
        built.to_asset().to_bytes()
    };
    assert!(build(1) == build(3));
}

#[test]
fn too_many_finer_pieces_are_refused_before_any_is_cut() {
    assert_refused(tee().with_finer(1).build(), "at least 2");
    assert_refused(tee().with_finer(1000).with_finer(1000).build(), "250000");
    assert_refused(tee().with_finer(100_000).build(), "250000");
    assert_refused((0..8).fold(tee(), |recipe, _| recipe.with_finer(2)).build(), "levels");
}

#[test]
fn import_keeps_a_files_hierarchy_below_its_unbroken_original() {
    let imported = Import::new().with_finer().file(path("nested.glb")).unwrap();
    assert_eq!((counts(&imported.graph), imported.graph.bonds().len()), (vec![2, 10], 1));
    assert!(matches!(&imported.warnings[..], [Warning::LeftOut(names)] if names.len() == 1));
    assert_filled(&imported.into_asset().unwrap());

    let flat = Import::new().with_finer().file(path("wall.glb")).unwrap();
    assert_eq!(flat.graph, crate::common::file("wall.glb").graph);
}

#[test]
fn levels_survive_a_baked_file_a_model_and_a_level() {
    let asset = tee().with_finer(4).with_finer(2).build().unwrap().to_asset();
    let baked = Asset::from_bytes(&asset.to_bytes()).unwrap();
    assert!(baked.graph() == asset.graph() && baked.to_bytes() == asset.to_bytes());
    assert_filled(&baked);

    let mut model = Vec::new();
    asset.write_glb(&mut model).unwrap();
    let imported = Import::new().with_finer().bytes(&model).unwrap().into_asset().unwrap();
    assert_eq!(counts(imported.graph()), counts(asset.graph()));
    assert_filled(&imported);

    let graph = graph_to_json("tee", asset.graph());
    let other = r#"{"fragments": [[0, 0, 0]], "bonds": [], "material": "glass"}"#;
    let text =
        format!(r#"{{"version": 1, "graphs": [{graph}, {other}], "objects": [{{"graph": 1}}]}}"#);
    let level = Level::from_json(&text).unwrap();
    assert_eq!(level.graphs[0].graph, *asset.graph());
    assert_filled(&level.graphs[0].to_asset().unwrap());
    let world = level.world(crate::support::engine(shockfront::Backend::Cpu)).unwrap();
    assert_eq!(world.material(world.scene().objects().next().unwrap()), Ok(Material::GLASS));

    let bare =
        Vec::from_iter(asset.meshes().iter().map(|mesh| mesh.clone().with_finer([]).unwrap()));
    assert_refused(Asset::new(asset.graph().clone(), bare), "fragment 0: finer");
}

#[test]
fn a_kit_moves_scales_and_mirrors_finer_fragments_and_an_opening_ends_them() {
    let wall =
        Fracture::cuboid([2.0, 1.0, 0.1]).with_pieces(12).with_finer(3).build().unwrap().to_asset();
    assert_filled(&wall.scaled([2.0, -1.0, 0.5]).unwrap());
    let (mut room, part) = (Assembly::new(), Part::from_asset(&wall, Material::BRICK));
    room.add(&part, Placement::IDENTITY);
    room.add(&Part::block([0.1; 3], 2, Material::TIMBER).unwrap(), Placement::at([0.0, 1.1, 0.0]));
    room.add(&part, Placement::at([3.0, 0.0, 0.0]).with_scale(-0.5));
    let welded = room.weld().unwrap();
    assert_eq!(counts(&welded.graph), [26, 72]);
    assert_filled(&welded.to_asset().unwrap());

    let pane = Part::block([0.2, 0.2, 0.2], 1, Material::GLASS).unwrap().cutting_its_opening();
    room.add(&pane, Placement::IDENTITY);
    let welded = room.weld().unwrap();
    assert!((40..72).contains(&counts(&welded.graph)[1]));
    assert_filled(&welded.to_asset().unwrap());
}

#[test]
fn the_commands_make_keep_and_crush_finer_levels() {
    let folder = Folder::new();
    let cut = folder.graph("fracture --box 1,2,1 --pieces 3 --finer 4,2 -o cut.glb");
    assert_eq!(counts(&cut), [3, 12, 24]);
    assert_eq!(counts(&folder.graph("import cut.glb --finer")), [3, 12, 24]);
    folder.run("bake cut.glb --finer -o cut.shock", 0);
    assert_eq!(counts(Asset::from_bytes(&folder.read("cut.shock")).unwrap().graph()), [3, 12, 24]);
    assert!(folder.run("fracture --box 1,2,1 --pieces 3 --finer 1", 2).1.contains("finer"));

    let blast = json!({"kind": "radial", "center": [0, 0, 0], "min_radius": 9, "max_radius": 9, "fragments": true});
    let level = json!({
        "version": 1,
        "material": {"toughness": 0.5, "crush": 0.5},
        "budget": {"min_fragments": 2},
        "rubble": {},
        "graphs": [{"model": "cut.glb", "keep_finer": true}],
        "objects": [{"graph": 0}],
        "frames": [{"queries": [blast]}],
    });
    folder.write("level.json", level.to_string());
    let out = folder.run("simulate level.json --backend cpu --verify", 0).0;
    let lines = Vec::<Value>::from_iter(out.lines().map(|line| line.parse().unwrap()));
    assert_eq!(out.matches(r#""crushed":"#).count(), 3, "{out}");
    let rubble = lines[lines.len() - 2]["rubble"].as_array().unwrap();
    assert!(rubble.len() == 12 && rubble.iter().all(|piece| piece["finer"] == 1), "{out}");
}
