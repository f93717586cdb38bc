//! Which nodes of a scene become which fragments.

use serde_json::{Value, json};
use shockfront::Graph;
use shockfront::author::{Face, Fracture, Fractured, Import, Mesh, Split, Warning};

use crate::common::*;
use crate::model::Model;

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|x| x.to_le_bytes()).collect()
}

fn joined(pieces: &Fractured) -> Mesh {
    soup("all", pieces.faces().iter().flatten().flat_map(|face| face.triangles()))
}

#[test]
fn a_single_mesh_is_split_by_loose_part_or_by_bone() {
    for (name, first, bone) in [("joined.glb", "wall.0", None), ("skinned.glb", "bone_0", Some(0))]
    {
        let imported = file(name);
        assert_wall(&imported);
        assert_eq!((&*imported.graph.names().unwrap()[0], imported.sources[0].bone), (first, bone));
        let whole = Import::new().with_split(Split::None).file(path(name)).unwrap();
        for (source, mesh) in imported.sources.iter().zip(&imported.meshes) {
            let all = Vec::from_iter(corners(&whole.meshes[0]));
            let own = source.triangles.iter().flatten().map(|&id| all[id as usize]);
            assert!(own.eq(corners(mesh)));
        }
    }
}

#[test]
fn joined_pieces_that_touch_exactly_are_told_apart_even_in_a_mirror() {
    let bricks = Fractured::brick_wall([1.0, 0.5, 0.2], [0.5, 0.25, 0.2]).unwrap();
    for pieces in [bricks, Fracture::cuboid([1.0; 3]).with_pieces(30).build().unwrap()] {
        for mirror in [1.0, -1.0] {
            let mesh = moved(&joined(&pieces), |[x, y, z]| [x * mirror, y, z]);
            let imported = Model::of_meshes(&[mesh]).import().unwrap();
            assert_eq!(
                (pairs(&imported.graph), imported.warnings),
                (pairs(pieces.graph()), vec![])
            );
        }
    }
}

/// The pieces in one mesh, each scaled about its centre, with the chosen faces reversed.
fn miswound(pieces: &Fractured, scale: f32, is_reversed: FaceChoice) -> Mesh {
    let mut triangles = Vec::new();
    for (id, faces) in pieces.faces().iter().enumerate() {
        let centre = glam::Vec3::from(pieces.graph().fragments()[id]);
        let scaled = |point: [f32; 3]| centre.lerp(point.into(), scale).into();
        for (at, face) in faces.iter().enumerate() {
            let wound = |[a, b, c]: [_; 3]| match is_reversed(id, at, face) {
                true => [c, b, a],
                false => [a, b, c],
            };
            triangles.extend(face.triangles().map(|own| wound(own.map(scaled))));
        }
    }
    soup("all", triangles)
}

/// Takes a piece's id, and a face with its position in the piece.
type FaceChoice = fn(usize, usize, &Face) -> bool;

#[test]
fn joined_pieces_with_reversed_faces_are_told_apart_or_warned_of() {
    let choices: [FaceChoice; 5] = [
        |_, _, face| face.is_inner,
        |id, _, face| id == 1 && face.is_inner,
        |id, at, _| id == 1 && at == 0,
        |id, _, _| id == 1,
        |id, _, _| id % 2 == 0,
    ];
    for pieces in [
        Fractured::brick_wall([1.5, 0.5, 0.5], [1.0; 3]).unwrap(),
        Fractured::brick_wall([1.0, 0.5, 0.2], [0.5, 0.25, 0.2]).unwrap(),
        Fracture::cuboid([1.0; 3]).with_pieces(30).build().unwrap(),
    ] {
        let expected = pairs(pieces.graph());
        for (choice, is_reversed) in choices.into_iter().enumerate() {
            let [touching, apart] = [1.0, 0.998].map(|scale| {
                Model::of_meshes(&[miswound(&pieces, scale, is_reversed)]).import().unwrap()
            });
            let is_warned = touching.warnings.contains(&Warning::Miswound(vec!["all".into()]));
            // Two reversed faces that match can change owners, which only renumbers the pieces.
            let counts = |graph: &Graph| (graph.fragments().len(), graph.bonds().len());
            let is_misread = counts(&touching.graph) != counts(pieces.graph());
            assert_eq!(is_warned, is_misread, "choice {choice} of {:?}", counts(pieces.graph()));
            assert_eq!((&pairs(&apart.graph), apart.warnings), (&expected, vec![]));
        }
    }
}

#[test]
fn a_cavity_is_not_a_loose_part() {
    let cavity = cube_mesh("", [1.0; 3]);
    let outside = cuboid("", [0.0; 3], [3.0; 3]);
    let hollow = soup("", corners(&outside).chain(corners(&cavity).map(|[a, b, c]| [c, b, a])));
    assert_near(
        Model::of_meshes(&[hollow]).import().unwrap().graph.volumes().unwrap(),
        [26.0],
        1e-5,
    );
}

#[test]
fn a_mesh_among_others_is_split_if_its_parts_fit_or_on_request() {
    let wall = Fractured::brick_wall([1.0, 0.5, 0.1], [1.0, 0.5, 0.2]).unwrap();
    let model = Model::of_meshes(&[joined(&wall), cuboid("floor", [-2.0; 3], [2.0, -0.5, 2.0])]);
    let apart = [0.0, 2.0, 4.0, 6.0].map(|x| cube_mesh("", [x, 0.0, 0.0]));
    let scattered = Model::of_meshes(&[
        crate::pieces::merged("all", &apart),
        cuboid("floor", [-9.0; 3], [9.0, 0.0, 9.0]),
    ]);
    assert_eq!(scattered.import().unwrap().warnings, [Warning::Unsplit(vec!["all".into()])]);
    for (split, fragments) in
        [(Split::Auto, 6), (Split::None, 2), (Split::Bones, 2), (Split::Parts, 6)]
    {
        let imported = Import::new().with_split(split).bytes(&model.glb()).unwrap();
        assert_eq!((imported.graph.fragments().len(), imported.warnings), (fragments, vec![]));
    }
}

#[test]
fn bones_place_their_vertices() {
    let graph = file("posed.gltf").graph;
    assert_near(graph.fragments().concat(), [0.5, 0.5, 0.5, 1.5, 0.5, 0.5], 1e-6);
    assert_near(areas(&graph), [1.0], 1e-6);

    let nodes = json!([{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"translation": [0, 5, 0]}]);
    let mut model = Model::of_cubes(nodes).with("/scenes/0/nodes", json!([0]));
    let joints = model.accessor("VEC4", 5121, 8, [0; 32]);
    let weights = model.accessor("VEC4", 5126, 8, floats(&[1.0, 0.0, 0.0, 0.0].repeat(8)));
    let bind = glam::Mat4::from_translation(glam::Vec3::new(0.0, -3.0, 0.0)).to_cols_array();
    let bind = model.accessor("MAT4", 5126, 1, floats(&bind));
    for primitive in model.json["meshes"][0]["primitives"].as_array_mut().unwrap() {
        primitive["attributes"] = json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
    }
    let model = model.with("/skins", json!([{"joints": [1], "inverseBindMatrices": bind}]));
    assert_eq!(model.import().unwrap().graph.fragments(), [[0.5, 2.5, 0.5]]);
    for (pointer, value, words) in [
        ("/skins/0/joints", json!([]), "joint 0 of 0"),
        ("/skins/0/joints", json!([7]), "node 7"),
        ("/skins/0/joints", json!([1, 0]), "1 elements where 2"),
        ("/accessors/4/count", json!(7), "7 elements where 8"),
        ("/nodes/0/skin", json!(3), "skin 3"),
    ] {
        assert_refused(model.clone().with(pointer, value).import(), words);
    }
}

#[test]
fn each_instance_is_a_fragment() {
    let mut model = Model::of_cubes(json!([{"name": "brick", "mesh": 0, "scale": [2, 1, 1]}]));
    let places = model.accessor("VEC3", 5126, 2, floats(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]));
    let sizes = model.accessor("VEC3", 5126, 2, floats(&[1.0, 1.0, 1.0, 3.0, 1.0, 1.0]));
    let attributes = json!({"attributes": {"TRANSLATION": places, "SCALE": sizes}});
    let model = model.with("/nodes/0/extensions", json!({"EXT_mesh_gpu_instancing": attributes}));
    let imported = model.import().unwrap();
    assert_eq!(imported.graph.names().unwrap(), ["brick[0]", "brick[1]"]);
    assert_eq!(imported.graph.fragments(), [[1.0, 0.5, 0.5], [5.0, 0.5, 0.5]]);
    assert_eq!((&imported.sources[1].nodes[..], imported.sources[1].instance), (&[0][..], Some(1)));
    assert_refused(model.with("/accessors/3/count", json!(1)).import(), "elements where");
}

#[test]
fn the_inside_and_outside_of_a_piece_are_one_fragment() {
    let imported = file("per_material.glb");
    assert_eq!((imported.graph.fragments().len(), imported.graph.bonds().len()), (20, 50));
    assert_eq!(
        (&*imported.graph.names().unwrap()[1], &imported.sources[1].nodes[..]),
        ("chunk1", &[4, 5][..])
    );

    // With no telling names or parents, by their materials and rims.
    let sides = |corner: [f32; 3]| {
        let cube = cube_mesh("", corner);
        [true, false].map(|is_cut| {
            soup("", corners(&cube).filter(|own| own.iter().all(|p| p[2] == 0.0) == is_cut))
        })
    };
    let mut model = Model::of_meshes(&[sides([0.0; 3]), sides([1.0, 0.0, 0.0])].concat());
    model.json["materials"] = json!([{}, {}]);
    (0..4).for_each(|id| model.json["meshes"][id]["primitives"][0]["material"] = (id % 2).into());
    assert_near(model.import().unwrap().graph.volumes().unwrap(), [1.0; 2], 1e-6);
}

#[test]
fn a_parent_is_left_out_only_if_its_children_fill_it() {
    let imported = file("nested.glb");
    assert_eq!(imported.graph.fragments().len(), 10);
    assert_near([volume(&imported.graph)], [1.2], 1e-5);
    assert!(matches!(&imported.warnings[..], [Warning::LeftOut(names)] if names.len() == 3));

    let attached = Model::pair().with("/nodes/0/children", json!([1]));
    let graph = attached.with("/scenes/0/nodes", json!([0])).import().unwrap().graph;
    assert_eq!(graph.names().unwrap(), ["left", "right"]);
}

#[test]
fn collision_meshes_and_lower_levels_of_detail_are_left_out_unless_they_are_all() {
    let names = |names: &[&str]| {
        let node = |(x, name)| json!({"name": name, "mesh": 0, "translation": [x, 0, 0]});
        let model = Model::of_cubes(Value::from_iter(names.iter().enumerate().map(node)));
        model.import().unwrap().graph.names().unwrap().to_vec()
    };
    assert_eq!(names(&["a_LOD0", "b_LOD1", "a_LOD1", "UCX_a", "a-colonly"]), ["a_LOD0", "b_LOD1"]);
    assert_eq!(names(&["UCX_a", "UCX_b"]), ["UCX_a", "UCX_b"]);
}

#[test]
fn an_unnamed_only_child_has_its_parents_name() {
    let model = Model::of_cubes(json!([{"name": "piece", "children": [1]}, {"mesh": 0}]));
    let imported = model.with("/scenes/0/nodes", json!([0])).import().unwrap();
    assert_eq!(imported.graph.names().unwrap(), ["piece"]);
}
