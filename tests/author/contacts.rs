//! Bonds between thin, large, sunk and arched pieces.

use shockfront::author::{Cell, Fractured, Import, Mesh, Warning};

use crate::common::*;

fn tilted(meshes: &[Mesh]) -> Vec<Mesh> {
    meshes.iter().map(|mesh| moved(mesh, tilt)).collect()
}

#[test]
fn the_wall_keeps_its_released_ids() {
    let graph = file("wall.glb").graph;
    let ends = pairs(&graph).into_iter().flat_map(|(a, b)| [a as u8, b as u8]);
    assert_eq!((graph.fragments().len(), Vec::from_iter(ends)), (20, WALL_BONDS.to_vec()));
    assert_near([volume(&graph)], [1.191], 1e-3);
}

const WALL_BONDS: [u8; 100] = [
    0, 2, 0, 3, 0, 11, 0, 14, 0, 15, 0, 19, 1, 2, 1, 3, 1, 6, 1, 16, 1, 17, 1, 18, 2, 3, 2, 6, 2,
    9, 2, 10, 2, 16, 2, 19, 3, 5, 3, 11, 3, 17, 3, 18, 3, 19, 4, 14, 4, 15, 4, 19, 5, 7, 5, 8, 5,
    11, 5, 12, 5, 17, 6, 9, 6, 10, 6, 16, 7, 8, 7, 17, 8, 12, 8, 13, 9, 10, 9, 16, 10, 19, 11, 12,
    11, 15, 12, 13, 12, 15, 13, 15, 14, 15, 14, 19, 16, 18, 17, 18,
];

#[test]
fn thin_pieces_are_not_bonded_through_their_neighbours() {
    assert_near(areas(&file("planks.glb").graph), [0.6; 9], 1e-4);
    assert_near(areas(&file("rods.glb").graph), [200.0; 180], 1e-2);
    let wide = Import::new().with_gap(0.07).file(path("planks.glb")).unwrap();
    assert_near(areas(&wide.graph), [0.6; 9], 1e-4);

    // These are thinner than any gap that is measured.
    let height = |id: u8| f32::from(id) * 5e-4;
    let sheets = (0..6).map(|id| cuboid("", [0.0, height(id), 0.0], [1.0, height(id + 1), 1.0]));
    let graph = import(&tilted(&Vec::from_iter(sheets))).graph;
    assert_eq!(pairs(&graph), [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]);
    assert_near(areas(&graph), [1.0; 5], 1e-3);
}

#[test]
fn the_spaces_in_a_fence_are_not_joints() {
    let plank = |x: f32| cuboid("", [x, 0.0, 0.0], [x + 0.15, 4.0, 0.02]);
    assert_eq!(import(&[0.0, 0.17, 0.34].map(plank)).graph.bonds(), []);
}

#[test]
fn a_large_floor_does_not_widen_the_gap_of_what_stands_on_it() {
    assert_near(areas(&file("floor_40m.glb").graph), [0.09; 8], 1e-5);
    let floor = cuboid("", [-200.0, -2.0, -200.0], [200.0, 0.0, 200.0]);
    let [a, b] = [0.0, 1.1].map(|x| cube_mesh("", [x, 0.0, 0.0]));
    let hanging = cube_mesh("", [5.0, 0.2, 0.0]);
    assert_eq!(pairs(&import(&[floor, a, b, hanging]).graph), [(0, 1), (0, 2)]);
}

#[test]
fn a_sunk_piece_is_bonded_by_its_cross_section() {
    assert_near(areas(&file("sunk_post.glb").graph), [0.04; 4], 1e-6);
    assert_near(areas(&file("overlap_1cm.glb").graph), [0.04], 1e-6);
    let beam = cuboid("", [-2.0, 0.0, -0.2], [2.0, 1.0, 0.2]);
    // In the middle, flush with a side, and flush with both and the end.
    for (low, high) in
        [([0.0, -0.1], [0.2, 0.1]), ([0.0, 0.0], [0.2, 0.2]), ([1.9, -0.2], [2.0, 0.2])]
    {
        let post = cuboid("", [low[0], -3.0, low[1]], [high[0], 0.3, high[1]]);
        for (meshes, up) in [([post.clone(), beam.clone()], 1.0), ([beam.clone(), post], -1.0)] {
            let graph = import(&tilted(&meshes)).graph;
            assert_near(areas(&graph), [0.04], 1e-4);
            assert_near(graph.bonds()[0].normal, tilt([0.0, up, 0.0]), 1e-3);
        }
    }
}

#[test]
fn cells_that_overlap_are_bonded() {
    let torso = Cell::cuboid([-0.3, 0.0, -0.15], [0.3, 0.7, 0.15]).unwrap();
    let head = Cell::cuboid([-0.1, 0.69, -0.1], [0.1, 0.9, 0.1]).unwrap();
    assert_near(areas(Fractured::from_cells([torso, head]).unwrap().graph()), [0.04], 1e-6);
}

#[test]
fn swollen_blocks_are_not_bonded_across_their_edges() {
    let blocks = block_corners(-0.05).map(|corner| cube_mesh("", corner));
    assert_near(areas(&import(&tilted(&Vec::from_iter(blocks))).graph), [1.0; 12], 1e-3);
}

#[test]
fn pieces_that_touch_in_several_places_have_a_bond_at_each() {
    let mut feet = Vec::from_iter(file("arch.glb").graph.bonds().iter().map(|bond| bond.centroid));
    feet.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_near(feet.concat(), [0.15, 0.3, 0.15, 2.85, 0.3, 0.15], 1e-5);

    // Long walls close together, standing on a floor or sunk into it.
    for foot in [0.0, -0.1] {
        let walls = [0.0, 1.0, 2.0].map(|x| cuboid("", [x, foot, 0.0], [x + 0.2, 1.0, 9.0]));
        let roof = cuboid("", [0.0, 1.0, 0.0], [2.2, 1.2, 9.0]);
        let tunnels = soup("", walls.iter().chain([&roof]).flat_map(corners));
        let floor = cuboid("", [-1.0, -1.0, -1.0], [4.0, 0.0, 10.0]);
        let graph = import(&tilted(&[floor, tunnels, cube_mesh("", [2.5, 0.0, 0.0])])).graph;
        assert_eq!(pairs(&graph), [(0, 1), (0, 2), (0, 1), (0, 1)]);
        assert_near(areas(&graph), [1.8, 1.0, 1.8, 1.8], 1e-3);
    }
}

#[test]
fn wide_joints_are_reported_with_a_gap_that_closes_them() {
    let imported = file("margin_5mm.glb");
    assert!(matches!(&imported.warnings[..], [Warning::Islands(_)]));
    assert!(imported.messages().all(|text| text.ends_with("a gap of 0.012 gives one island")));
    let joined = Import::new().with_gap(imported.wider_gap.unwrap().gap);
    assert_eq!(joined.file(path("margin_5mm.glb")).unwrap().graph.islands().len(), 1);
    assert_eq!(import(&[cube_mesh("", [0.0; 3]), cube_mesh("", [5.0; 3])]).wider_gap, None);
}
