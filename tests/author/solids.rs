use shockfront::author::{Cell, Fracture, Import, Mesh, Warning, scaled};
use shockfront::{Graph, Material, Solid};

use crate::common::*;

fn hull_volume(graph: &Graph) -> f32 {
    graph.solids().iter().map(|solid| Cell::hull(solid.points.clone()).unwrap().volume()).sum()
}

/// The outer surface of some unit cubes.
fn voxels(cubes: &[[i32; 3]], turn: fn([f32; 3]) -> [f32; 3]) -> Mesh {
    let mut points = Vec::new();
    for corner in cubes {
        let cell = cube(corner.map(|x| x as f32));
        for face in cell.faces() {
            let at = |id: usize| cell.points()[face[id] as usize];
            let beyond = [0, 1, 2].map(|i| (at(0)[i] + at(2)[i]) as i32 - corner[i] - 1);
            if !cubes.contains(&beyond) {
                points.extend([0, 1, 2, 0, 2, 3].map(at).map(turn));
            }
        }
    }
    let triangles = (0..points.len() as u32 / 3).map(|id| [0, 1, 2].map(|at| 3 * id + at));
    Mesh::new("voxels", points, triangles).unwrap()
}

fn grid([x, y, z]: [i32; 3], keep: impl Fn([i32; 3]) -> bool) -> Vec<[i32; 3]> {
    (0..x * y * z).map(|id| [id % x, id / x % y, id / x / y]).filter(|&at| keep(at)).collect()
}

#[test]
fn each_cell_is_its_fragments_solid() {
    let block = Fracture::cuboid([1.0, 2.0, 0.5]).with_pieces(40).build().unwrap();
    let cells = (0..).zip(block.cells()).map(|(id, cell)| Solid::new(id, cell.points().to_vec()));
    assert_eq!(block.graph().solids(), Vec::from_iter(cells));
}

#[test]
fn a_convex_mesh_gets_one_solid_of_its_corners() {
    let graph = Import::new().meshes(&[voxels(&grid([4, 3, 2], |_| true), tilt)]).unwrap().graph;
    assert_eq!(graph.solids().len(), 1);
    assert_near([hull_volume(&graph)], [24.0], 1e-3);
    assert!(graph.solids()[0].points.len() < 16);
}

#[test]
fn tilted_boxes_that_touch_or_overlap_in_one_mesh_get_the_solids_and_volume_of_their_union() {
    // Each box is its corner and its size. Cuts along their faces leave spikes of no width, holes that
    // touch their outline, and hulls with slivers. In the last two, the boxes share an edge and so are one part.
    let sets: [(&[[u8; 6]], f32); 7] = [
        (&[[2, 3, 3, 3, 2, 3], [0, 3, 3, 3, 3, 2]], 32.0),
        (&[[0, 2, 3, 3, 1, 2], [3, 0, 3, 3, 3, 3]], 33.0),
        (&[[0, 0, 2, 3, 2, 1], [0, 1, 3, 1, 1, 1], [0, 2, 1, 2, 3, 1]], 13.0),
        (&[[3, 2, 1, 1, 1, 3], [0, 0, 0, 1, 1, 1], [2, 0, 3, 3, 3, 3], [3, 1, 3, 3, 3, 1]], 35.0),
        (
            &[
                [1, 3, 2, 3, 3, 1],
                [2, 3, 2, 1, 1, 2],
                [3, 2, 0, 1, 2, 1],
                [1, 2, 0, 3, 2, 3],
                [0, 0, 1, 2, 2, 1],
                [1, 0, 2, 1, 3, 1],
            ],
            31.0,
        ),
        (&[[2, 3, 2, 2, 2, 2], [2, 2, 3, 2, 3, 1]], 10.0),
        (&[[0, 1, 1, 2, 3, 3], [0, 3, 3, 2, 2, 1]], 20.0),
    ];
    for (boxes, volume) in sets {
        let mesh = |numbers: &[u8; 6]| {
            let [x, y, z, width, height, depth] = numbers.map(f32::from);
            moved(&cuboid("", [x, y, z], [x + width, y + height, z + depth]), tilt)
        };
        let meshes = Vec::from_iter(boxes.iter().map(mesh));
        let graph =
            Import::new().meshes(&[soup("", meshes.iter().flat_map(corners))]).unwrap().graph;
        assert_near([hull_volume(&graph), graph.volumes().unwrap()[0]], [volume; 2], 0.02);
        assert!(graph.solids().len() <= 12, "{} for {boxes:?}", graph.solids().len());
    }
}

#[test]
fn a_concave_mesh_gets_solids_that_leave_its_hollows_open() {
    let corner = grid([3, 3, 1], |[x, y, _]| x == 0 || y == 0);
    let frame = grid([5, 4, 1], |[x, y, _]| x % 4 == 0 || y % 3 == 0);
    let hollow_box = grid([6, 6, 6], |at| at.iter().any(|x| x % 5 == 0));
    // One hull would have 1.4 times the volume of each, or more.
    for cubes in [corner, frame, hollow_box] {
        for turn in [|point| point, tilt] {
            let imported = Import::new().meshes(&[voxels(&cubes, turn)]).unwrap();
            let share = hull_volume(&imported.graph) / cubes.len() as f32;
            assert!((0.999..=1.001).contains(&share), "{share} of {} cubes", cubes.len());
            assert_eq!(imported.warnings, []);
        }
    }
}

#[test]
fn a_lattice_gets_solids_that_fit_until_there_are_too_many_and_is_then_reported() {
    let is_strut = |at: [i32; 3]| at.iter().filter(|&x| x % 2 == 0).count() >= 2;
    let lattice = |side| Import::new().meshes(&[voxels(&grid([side; 3], is_strut), tilt)]).unwrap();
    assert_near([hull_volume(&lattice(5).graph)], [81.0], 0.01);
    assert_eq!(lattice(5).warnings, []);
    assert_eq!(lattice(13).warnings, [Warning::LooseSolids(vec!["voxels".into()])]);
}

#[test]
fn a_sheet_gets_a_plate_as_thick_as_the_gap_and_a_line_gets_nothing() {
    let corners = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let sheet = Mesh::new("sheet", corners.map(tilt), [[0, 1, 2], [0, 2, 3]]).unwrap();
    let line = Mesh::new("line", corners, [[0, 1, 1]]).unwrap();
    let graph = Import::new().with_gap(0.01).meshes(&[line, sheet]).unwrap().graph;
    assert!(matches!(graph.solids(), [Solid { fragment: 1, .. }]));
    assert_near([hull_volume(&graph)], [0.02], 1e-5);
}

#[test]
fn scaling_keeps_materials_and_stretches_solids_even_to_nothing() {
    let graph = Fracture::cuboid([1.0; 3]).with_pieces(3).build().unwrap().graph().clone();
    let graph = graph.with_fragment_materials([None, Some(Material::GLASS), None]).unwrap();
    let graph = graph.with_bond_materials([(1, Material::MORTAR)]).unwrap();
    assert_eq!(scaled(&graph, [1.0; 3]).unwrap().fragment_material(1), Some(Material::GLASS));
    let wide = scaled(&graph, [-2.0, 1.0, 3.0]).unwrap();
    assert_eq!([0, 1].map(|bond| wide.bond_material(bond)), [None, Some(Material::MORTAR)]);
    assert_near([hull_volume(&wide)], [48.0], 1e-3);

    let thin = graph.with_solids([Solid::cuboid(0, [0.0; 3], [1.0, 1.0, 1e-30])]).unwrap();
    assert_near([hull_volume(&scaled(&thin, [1.0, 1.0, 1e-30]).unwrap())], [1.414e-3], 1e-5);
}

#[test]
fn a_collider_is_thickened_where_its_solid_is_too_thin_for_a_physics_engine() {
    for (size, expected) in [([1.0, 1.0, 1e-4], 5.76e-3), ([1.0, 1e-4, 1e-4], 1.7e-5)] {
        let imported = import(&[cuboid("", [0.0; 3], size)]);
        let volumes =
            imported.colliders(0).map(|points| Cell::hull(points).unwrap().volume() / expected);
        assert_near(Vec::from_iter(volumes), [1.0], 0.05);
    }
}
