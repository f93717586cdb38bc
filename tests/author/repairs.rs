//! Pieces that are wound wrongly, open, or there twice.

use shockfront::author::{Face, Fracture, Fractured, Mesh, Warning};

use crate::common::*;

/// Each cell's faces, as `keep` has them.
fn redrawn(
    pieces: &Fractured,
    keep: impl Fn(&Face, [[f32; 3]; 3]) -> Option<[[f32; 3]; 3]>,
) -> Vec<Mesh> {
    let mesh = |faces: Vec<Face>| {
        soup(
            "",
            faces
                .iter()
                .flat_map(|face| face.triangles().filter_map(|corners| keep(face, corners))),
        )
    };
    pieces.faces().into_iter().map(mesh).collect()
}

#[test]
fn reversed_cut_faces_are_turned_over() {
    assert_wall(&file("flipped_caps.glb"));
    let block = Fracture::cuboid([1.0; 3]).with_pieces(20).build().unwrap();
    let meshes =
        redrawn(&block, |face, [a, b, c]| Some(if face.is_inner { [c, b, a] } else { [a, b, c] }));
    let graph = import(&meshes).graph;
    assert_same_bonds(&graph, block.graph(), 1e-5, 1e-4);
    assert_near(graph.volumes().unwrap(), block.graph().volumes().unwrap(), 1e-5);
}

#[test]
fn a_reversed_cap_that_shares_no_edge_and_doubled_faces_leave_the_volume_alone() {
    let cube = cube_mesh("", [0.0; 3]);
    let is_top = |corners: &[[f32; 3]; 3]| corners.iter().all(|point| point[1] == 1.0);
    let loose_cap = |corners: [[f32; 3]; 3]| match is_top(&corners) {
        true => [corners[2], corners[1], corners[0]].map(|[x, y, z]| [x, y + 1e-5, z]),
        false => corners,
    };
    let doubled = soup("", corners(&cube).chain(corners(&cube)));
    for mesh in [soup("", corners(&cube).map(loose_cap)), doubled] {
        assert_near([volume(&import(&[mesh]).graph)], [1.0], 1e-4);
    }
}

#[test]
fn missing_cut_faces_are_put_back() {
    let graph = file("uncapped.glb").graph;
    assert_near(graph.volumes().unwrap(), [1.0; 3], 1e-6);
    assert_near(areas(&graph), [1.0; 2], 1e-6);

    let wall = Fractured::brick_wall([1.0, 0.5, 0.1], [0.5, 0.25, 0.2]).unwrap();
    let meshes = redrawn(&wall, |face, corners| (!face.is_inner).then_some(corners));
    let imported = import(&meshes);
    assert_same_bonds(&imported.graph, wall.graph(), 0.0, 1e-5);
    assert_near([volume(&imported.graph)], [0.4], 1e-5);
    assert_eq!(imported.warnings, []);
}

#[test]
fn an_uncapped_pipe_gets_rings() {
    let sides = |low: f32, high: f32, y: f32| {
        let tube = cuboid("", [low, y, low], [high, y + 1.0, high]);
        Vec::from_iter(
            corners(&tube).filter(|corners| corners.iter().any(|point| point[1] != corners[0][1])),
        )
    };
    let pipe = |y| {
        let bore = sides(1.0, 2.0, y).into_iter().map(|[a, b, c]| [c, b, a]);
        soup("", sides(0.0, 3.0, y).into_iter().chain(bore).map(|corners| corners.map(tilt)))
    };
    let graph = import(&[pipe(0.0), pipe(1.0)]).graph;
    assert_near([areas(&graph), vec![volume(&graph)]].concat(), [8.0, 16.0], 1e-4);
}

#[test]
fn a_piece_whose_volume_is_a_guess_is_named() {
    let cube = cube_mesh("", [0.0; 3]);
    let is_at_origin =
        |corners: &[[f32; 3]; 3]| (0..3).any(|axis| corners.iter().all(|p| p[axis] == 0.0));
    let shard = soup("shard", corners(&cube).filter(is_at_origin));
    assert_eq!(import(&[shard]).warnings, [Warning::Open(vec!["shard".into()])]);
}

#[test]
fn an_original_is_found_though_open_or_one_of_several() {
    let imported = file("intact_open.glb");
    assert_eq!(imported.warnings, [Warning::Intact("original".into())]);
    assert!(imported.graph.bonds().iter().all(|bond| bond.a != 0));

    let mut meshes = Vec::from_iter(block_corners(0.0).map(|corner| cube_mesh("", corner)));
    meshes.push(cuboid("floor", [-9.0, -1.0, -9.0], [9.0, 0.0, 9.0]));
    let expected = pairs(&import(&meshes).graph);
    meshes.push(cuboid("whole", [0.0; 3], [2.0; 3]));
    let imported = import(&meshes);
    assert_eq!(imported.warnings, [Warning::Intact("whole".into())]);
    assert_eq!(pairs(&imported.graph), expected);
}

#[test]
fn cells_that_have_lost_corners_with_their_cut_faces_are_named() {
    let wall = Fracture::cuboid([1.0, 1.0, 0.15]).with_pieces(20).build().unwrap();
    let imported = import(&redrawn(&wall, |face, corners| (!face.is_inner).then_some(corners)));
    assert_near([volume(&imported.graph)], [1.2], 0.06);
    assert!(matches!(&imported.warnings[..], [Warning::Open(_)]));
}
